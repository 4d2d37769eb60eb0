"""Lets Ctrl-C into a kernel that runs without the GIL."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t

cdef enum:
    WORK_PER_SIGNAL_CHECK = 1 << 21


cdef inline int pace(int64_t* unchecked, int64_t work) except -1 nogil:
    unchecked[0] += work
    if unchecked[0] > WORK_PER_SIGNAL_CHECK:
        unchecked[0] = 0
        with gil:
            PyErr_CheckSignals()
    return 0
