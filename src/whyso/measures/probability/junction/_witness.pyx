"""Draws worlds a thousand at a time, one to a bit, as witnesses that rows of a plan exist.

Each variable in turn takes a state that the factors ending in it allow. Weights are ignored.
"""

cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from ._layout cimport FAN_IN
from ._memory cimport breathe
from ._random cimport random_bits, scramble

import numpy as np

cdef enum:
    WORDS = 16
    FLIPS = 5

WORLDS = 64 * WORDS

cdef struct Worlds:
    uint64_t word[WORDS]


@cython.final
cdef class Witnesses:
    cdef const int64_t[::1] sizes, first_state, starts, variables, origin, first, last, positions
    cdef const int64_t[::1] ranks, source, bucket_starts, bucket_factors, scope_starts, scope_lengths
    cdef const int64_t[:, ::1] inputs
    cdef const int[::1] scope_variables
    cdef uint64_t[:, ::1] storage
    # The worlds in each state; those that break no factor beneath each item; and two sets for each state of
    # the variable in hand.
    cdef Worlds* having
    cdef Worlds* valid
    cdef Worlds* allowed
    cdef Worlds* supported
    cdef uint64_t random

    def __init__(self, tables, graph, plan, bucket_starts, bucket_factors):
        """The restrictive factors whose latest variable is v are the slice v of `bucket_factors`."""
        self.sizes, self.first_state = tables.sizes, tables.first_state
        self.starts, self.variables = tables.starts, tables.variables
        self.origin, self.positions = tables.origin, tables.positions
        self.first, self.last = tables.first, tables.last
        self.ranks, self.source = graph.ranks, graph.source
        self.bucket_starts, self.bucket_factors = bucket_starts, bucket_factors
        self.inputs, self.scope_variables = plan.inputs, plan.variables
        self.scope_starts, self.scope_lengths = plan.starts, plan.lengths
        cdef int64_t states = len(graph.ranks), items = len(graph.source) + len(plan.inputs)
        cdef int64_t widest = tables.sizes.max(), state
        self.storage = np.zeros((states + items + 2 * widest, WORDS), np.uint64)
        self.having = <Worlds*>&self.storage[0, 0]
        self.valid = self.having + states
        self.allowed = self.valid + items
        self.supported = self.allowed + widest
        memset(self.valid, -1, items * sizeof(Worlds))
        # A settled variable may be read before its turn.
        for state in range(states):
            if self.ranks[state] == 0:
                memset(&self.having[state], -1, sizeof(Worlds))

    def draw(self, int eighths, const int64_t[::1] items, uint64_t[:, ::1] digests):
        """For each item and world, an odd digest of the states in its scope, or 0 if it is no witness.

        Each allowed state takes a world from the earlier ones with a chance of so many eighths.
        """
        cdef int64_t v, step, item, number
        cdef int i, word
        cdef Worlds* message
        with nogil:
            for v in range(self.sizes.shape[0]):
                self.choose(v, eighths)
            for step in range(self.inputs.shape[0]):
                message = &self.valid[self.source.shape[0] + step]
                memset(message, -1, sizeof(Worlds))
                for i in range(FAN_IN):
                    item = self.inputs[step, i]
                    for word in range(WORDS if item >= 0 else 0):
                        message.word[word] &= self.valid[item].word[word]
            for number in range(items.shape[0]):
                self.digest(items[number], &digests[number, 0])
        breathe()

    cdef void choose(self, int64_t v, int eighths) noexcept nogil:
        cdef Worlds* having = self.having + self.first_state[v]
        cdef int64_t state, place, size = self.sizes[v], fallback = 0
        cdef uint64_t placed, taken, options
        cdef int word
        for state in range(size):
            memset(&self.allowed[state], -(self.ranks[self.first_state[v] + state] >= 0), sizeof(Worlds))
            if self.ranks[self.first_state[v] + state] == 0:
                fallback = state
        for place in range(self.bucket_starts[v], self.bucket_starts[v + 1]):
            self.restrict(v, self.source[self.bucket_factors[place]])
        for word in range(WORDS):
            placed = 0
            for state in range(size):
                options = self.allowed[state].word[word]
                having[state].word[word] = options & ~placed
                if options & placed:
                    having[state].word[word] |= options & self.biased_bits(eighths)
                placed |= options
            taken = 0
            for state in range(size - 1, -1, -1):
                having[state].word[word] &= ~taken
                taken |= having[state].word[word]
            having[fallback].word[word] |= ~placed
            for place in range(self.bucket_starts[v], self.bucket_starts[v + 1]):
                self.valid[self.bucket_factors[place]].word[word] = placed

    cdef void restrict(self, int64_t v, int64_t factor) noexcept nogil:
        cdef int64_t entry, position, place, other, state, own = 0
        cdef Worlds matching
        cdef int word
        memset(self.supported, 0, self.sizes[v] * sizeof(Worlds))
        for entry in range(self.first[factor], self.last[factor]):
            memset(&matching, -1, sizeof(Worlds))
            position = self.positions[entry] - self.origin[factor]
            for place in range(self.starts[factor + 1] - 1, self.starts[factor] - 1, -1):
                other = self.variables[place]
                state = position % self.sizes[other]
                position //= self.sizes[other]
                if other == v:
                    own = state
                else:
                    for word in range(WORDS):
                        matching.word[word] &= self.having[self.first_state[other] + state].word[word]
            for word in range(WORDS):
                self.supported[own].word[word] |= matching.word[word]
        for state in range(self.sizes[v]):
            for word in range(WORDS):
                self.allowed[state].word[word] &= self.supported[state].word[word]

    cdef inline uint64_t biased_bits(self, int eighths) noexcept nogil:
        cdef uint64_t bits = 0, fair
        cdef int digit
        for digit in range(3):
            fair = random_bits(&self.random)
            bits = bits | fair if eighths >> digit & 1 else bits & fair
        return bits

    cdef void digest(self, int64_t item, uint64_t* digests) noexcept nogil:
        """Each state flips a few bits. A clash between digests can only lower the count of rows."""
        cdef int64_t place, v, state
        cdef int word, bit, flip
        memset(digests, 0, 64 * WORDS * sizeof(uint64_t))
        for place in range(self.scope_starts[item], self.scope_starts[item] + self.scope_lengths[item]):
            v = self.scope_variables[place]
            for state in range(self.first_state[v] + 1, self.first_state[v + 1]):
                for flip in range(FLIPS):
                    bit = scramble(state) >> (6 * flip) & 63
                    for word in range(WORDS):
                        digests[64 * word + bit] ^= self.having[state].word[word]
        for word in range(WORDS):
            for bit in range(1, 64):
                digests[64 * word + bit] &= self.valid[item].word[word]
            digests[64 * word] = self.valid[item].word[word]
            transpose(digests + 64 * word)


cdef void transpose(uint64_t* square) noexcept nogil:
    """Turn 64 words of 64 bits about the diagonal (Warren, Hacker's Delight, 7-3)."""
    cdef uint64_t mask = 0xFFFFFFFFULL, swapped
    cdef int span = 32, row
    while span:
        row = 0
        while row < 64:
            swapped = (square[row] >> span ^ square[row + span]) & mask
            square[row] ^= swapped << span
            square[row + span] ^= swapped
            row = (row + span + 1) & ~span
        span >>= 1
        mask ^= mask << span
