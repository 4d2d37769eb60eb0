cimport cython
from libc.stdint cimport int64_t


@cython.final
cdef class Budget:
    cdef readonly int64_t limit, used
    cpdef check(self, double extra)


@cython.final
@cython.no_gc
cdef class Block:
    cdef Budget budget
    cdef void* data
    cdef int64_t size
    cdef int reserve(self, int64_t size) except -1
    cdef int resize(self, int64_t size) except -1


cdef int breathe() except -1
