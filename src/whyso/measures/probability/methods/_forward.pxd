cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

cdef enum Manner:
    BY_WEIGHT  # Draw each state in proportion to its weight.
    EVENLY  # Draw each state that has any weight equally often.
    AS_GIVEN  # Draw nothing, and only weigh the world.


@cython.final
cdef class Forward:
    cdef const int64_t[::1] sizes, first_state, starts, variables, buckets, origin, order
    cdef const uint8_t[::1] possible
    cdef const double[::1] weights, logs
    cdef double[::1] chances
    cdef uint64_t random
    cdef double log_odds
    cdef double walk(self, int* world, Manner manner) noexcept nogil
    cdef int64_t row(self, int64_t factor, const int* world) noexcept nogil
    cdef double weigh_states(self, int64_t v, const int* world, double* log_scale) noexcept nogil
    cdef double leave_logs(self, int64_t size, double* log_scale) noexcept nogil
    cdef int pick(self, int64_t size, double total) noexcept nogil
    cdef int pick_evenly(self, int64_t size, double total) noexcept nogil
