"""SplitMix64 (Steele, Lea and Flood, 2014): one word of state, and the same stream on every platform."""

from libc.stdint cimport uint64_t


cdef inline uint64_t scramble(uint64_t word) noexcept nogil:
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9ULL
    word = (word ^ (word >> 27)) * 0x94D049BB133111EBULL
    return word ^ (word >> 31)


cdef inline uint64_t random_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    return scramble(state[0])


cdef inline double uniform(uint64_t* state) noexcept nogil:
    """At least 0 and less than 1."""
    return (random_bits(state) >> 11) / 9007199254740992.0
