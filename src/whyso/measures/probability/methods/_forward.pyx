"""Draws variables in order, each in proportion to the product of the factors that end in it.

The weight of a world is the product of the totals that were divided out. For a Bayesian network that is the
likelihood of the evidence, and for any other factor graph it is still the right importance weight.
"""

cimport cython
from libc.math cimport INFINITY, exp, log

from ..junction._random cimport uniform

import numpy as np

# The product of two numbers within this factor of 1 is still a normal float.
cdef double RANGE = 1e150
# A possible state keeps some chance, however small, so that drawing evenly can find it.
cdef double LOWEST_LOG = -700


@cython.final
cdef class Forward:
    def __init__(self, layout, order, uint64_t random):
        """Only the variables in `order` are drawn. Any others that they depend on must be filled in first."""
        self.sizes, self.first_state, self.possible = layout.sizes, layout.first_state, layout.possible
        self.starts, self.variables, self.buckets = layout.starts, layout.variables, layout.buckets
        self.origin, self.weights, self.logs = layout.origin, layout.weights, layout.logs
        self.order, self.random = order, random
        self.chances = np.empty(layout.sizes.max(initial=1))

    def draw(self, int[:, ::1] worlds, double[::1] log_weights):
        """A world that turns out impossible is left unfinished, with a log weight of -inf."""
        cdef int64_t world
        with nogil, cython.boundscheck(False):
            for world in range(worlds.shape[0]):
                log_weights[world] = self.walk(&worlds[world, 0], BY_WEIGHT)

    def scout(self, int[:, ::1] worlds, double[::1] log_weights, double[::1] log_odds):
        """Draw evenly. Gives the weights that `draw` would, and its odds of drawing each world instead."""
        cdef int64_t world
        with nogil, cython.boundscheck(False):
            for world in range(worlds.shape[0]):
                log_weights[world] = self.walk(&worlds[world, 0], EVENLY)
                log_odds[world] = self.log_odds

    cdef double walk(self, int* world, Manner manner) noexcept nogil:
        cdef double total, weight = 1, log_scale = 0
        cdef int64_t place, v
        self.log_odds = 0
        for place in range(self.order.shape[0]):
            v = self.order[place]
            total = self.weigh_states(v, world, &log_scale)
            if total == 0:
                return -INFINITY
            if manner == BY_WEIGHT:
                world[v] = self.pick(self.sizes[v], total)
            elif manner == EVENLY:
                world[v] = self.pick_evenly(self.sizes[v], total)
            weight *= total
            if not 1 / RANGE < weight < RANGE:
                weight, log_scale = 1, log_scale + log(weight)
        return log_scale + log(weight)

    cdef int64_t row(self, int64_t factor, const int* world) noexcept nogil:
        """Where the weights of the factor's last variable begin, given the states of its others."""
        cdef int64_t place, offset = 0
        for place in range(self.starts[factor], self.starts[factor + 1] - 1):
            offset = (offset + world[self.variables[place]]) * self.sizes[self.variables[place + 1]]
        return self.origin[factor] + offset

    cdef double weigh_states(self, int64_t v, const int* world, double* log_scale) noexcept nogil:
        """Fill `chances`, and return their total. A lone table, the usual case, needs no logarithms."""
        cdef int64_t state, factor, row, size = self.sizes[v]
        cdef const uint8_t* possible = &self.possible[self.first_state[v]]
        cdef double* chances = &self.chances[0]
        cdef double total = 0
        if self.buckets[v + 1] - self.buckets[v] == 1:
            row = self.row(self.buckets[v], world)
            for state in range(size):
                chances[state] = self.weights[row + state] * possible[state]
                total += chances[state]
            if 1 / RANGE < total < RANGE:
                return total
        for state in range(size):
            chances[state] = 0 if possible[state] else -INFINITY
        for factor in range(self.buckets[v], self.buckets[v + 1]):
            row = self.row(factor, world)
            for state in range(size):
                chances[state] += self.logs[row + state]
        return self.leave_logs(size, log_scale)

    cdef double leave_logs(self, int64_t size, double* log_scale) noexcept nogil:
        """Turn `chances` from logarithms into numbers of which the largest is 1, and return their total."""
        cdef double log_chance, most = -INFINITY, total = 0
        cdef int64_t state
        for state in range(size):
            most = max(most, self.chances[state])
        if most == -INFINITY:
            return 0
        for state in range(size):
            log_chance = self.chances[state] - most
            self.chances[state] = exp(max(log_chance, LOWEST_LOG)) if log_chance > -INFINITY else 0
            total += self.chances[state]
        log_scale[0] += most
        return total

    cdef int pick(self, int64_t size, double total) noexcept nogil:
        """Counting spares a branch that cannot be predicted. Rounding must not pick a state of no weight."""
        cdef double point = uniform(&self.random) * total, running = 0
        cdef int state, picked = 0
        for state in range(size - 1):
            running += self.chances[state]
            picked += running <= point
        while self.chances[picked] == 0:
            picked -= 1
        return picked

    cdef int pick_evenly(self, int64_t size, double total) noexcept nogil:
        cdef int state, picked = 0, options = 0
        for state in range(size):
            if self.chances[state]:
                options += 1
                if uniform(&self.random) * options < 1:
                    picked = state
        self.log_odds += log(self.chances[picked]) + log(options / total)
        return picked
