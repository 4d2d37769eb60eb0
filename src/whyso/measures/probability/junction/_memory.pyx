"""Growable memory that is charged to a budget before it is allocated."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc

from whyso.measures.probability.junction.stages import TooLarge


@cython.final
cdef class Budget:
    def __init__(self, limit):
        self.limit = min(limit, 2**62)

    cpdef check(self, double extra):
        """Refuse unless so many more bytes would fit."""
        if self.used + extra > self.limit:
            raise TooLarge(self.used + int(extra))


@cython.final
@cython.no_gc
cdef class Block:
    """Bytes that keep their contents, though not their address, as they grow. NumPy can view them."""

    def __cinit__(self, Budget budget not None):
        self.budget = budget

    def __dealloc__(self):
        PyMem_RawFree(self.data)
        if self.size:
            self.budget.used -= self.size

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.data, self.size, True, flags)

    cdef int reserve(self, int64_t size) except -1:
        """Hold at least `size` bytes. Spare room makes growth cheap, but shrinks as the budget runs out."""
        cdef int64_t left = self.budget.limit - self.budget.used - (size - self.size)
        if size > self.size:
            self.resize(size + max(0, min(self.size // 2, left // 16)))
        return 0

    cdef int resize(self, int64_t size) except -1:
        self.budget.check(size - self.size)
        cdef void* moved = PyMem_RawRealloc(self.data, size)
        if moved == NULL:
            raise MemoryError
        self.budget.used += size - self.size
        self.data, self.size = moved, size
        return 0


cdef int breathe() except -1:
    """Let other threads and Ctrl-C in. Building holds the GIL, because it allocates as it goes."""
    with nogil:
        pass
    return PyErr_CheckSignals()
