"""A Markov chain over worlds: resample each free variable, with all that it determines, and then try a jump.

A jump is a fresh forward draw, accepted by the Metropolis-Hastings rule (Liu, 1996). It can reach any world,
so zeros that wall in the single steps do not wall in the chain.
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int64_t, uint8_t

from ..junction._random cimport uniform
from ._forward cimport AS_GIVEN, BY_WEIGHT, EVENLY, Forward
from ._pace cimport pace

import numpy as np


@cython.final
cdef class Chain:
    cdef Forward forward
    cdef const int64_t[::1] free, first_mention, mentions
    cdef const uint8_t[::1] defines
    cdef int[::1] world, proposal
    cdef double[::1] factor_logs
    # The factors that a change has reached wait in a heap, so that each is visited after its inputs.
    cdef int64_t[::1] heap
    cdef uint8_t[::1] queued
    # What a trial changed, so that it can be undone.
    cdef int64_t[::1] changed
    cdef int[::1] former
    cdef int64_t waiting, changes, unchecked, walk_work
    cdef readonly int64_t jumps

    def __init__(self, Forward forward, free, first_mention, mentions, defines):
        """`mentions` lists the factors of each variable. `defines` marks those that set their last one."""
        self.forward, self.free, self.defines = forward, free, defines
        self.first_mention, self.mentions = first_mention, mentions
        variables, factors = forward.sizes.shape[0], len(defines)
        self.world, self.proposal, self.former = np.zeros((3, variables + 1), np.intc)
        self.changed, self.heap = np.empty(variables, np.int64), np.empty(factors, np.int64)
        self.factor_logs, self.queued = np.zeros(factors), np.zeros(factors, np.uint8)
        self.walk_work = 1 + forward.order.shape[0] + len(mentions)

    def start(self, int64_t tries, bint evenly):
        """Begin afresh at the first possible world drawn. False if there was none."""
        cdef bint found = False
        with nogil:
            while tries and not found:
                found = self.forward.walk(&self.world[0], EVENLY if evenly else BY_WEIGHT) > -INFINITY
                tries -= 1
                pace(&self.unchecked, self.walk_work)
            if found:
                self.weigh_factors()
        return found

    def run(self, int[:, ::1] worlds):
        """One sweep for each line, which is left holding the world after it."""
        cdef int64_t sweep, place
        with nogil:
            for sweep in range(worlds.shape[0]):
                for place in range(self.free.shape[0]):
                    self.resample(self.free[place])
                self.jump()
                for place in range(worlds.shape[1]):
                    worlds[sweep, place] = self.world[place]

    cdef int jump(self) except -1 nogil:
        cdef double there = self.forward.walk(&self.proposal[0], BY_WEIGHT)
        cdef int64_t v
        if there > -INFINITY:
            if log(uniform(&self.forward.random)) < there - self.forward.walk(&self.world[0], AS_GIVEN):
                for v in range(self.world.shape[0]):
                    self.world[v] = self.proposal[v]
                self.weigh_factors()
                self.jumps += 1
        return pace(&self.unchecked, self.walk_work)

    cdef void weigh_factors(self) noexcept nogil:
        cdef int64_t place, v, factor, row
        for place in range(self.forward.order.shape[0]):
            v = self.forward.order[place]
            for factor in range(self.forward.buckets[v], self.forward.buckets[v + 1]):
                row = self.forward.row(factor, &self.world[0])
                self.factor_logs[factor] = self.forward.logs[row + self.world[v]]

    cdef int resample(self, int64_t v) except -1 nogil:
        cdef int state, size = self.forward.sizes[v]
        cdef double log_scale = 0
        for state in range(size):
            if state == self.world[v]:
                self.forward.chances[state] = 0
            elif self.forward.possible[self.forward.first_state[v] + state]:
                self.forward.chances[state] = self.move(v, state, False)
            else:
                self.forward.chances[state] = -INFINITY
        state = self.forward.pick(size, self.forward.leave_logs(size, &log_scale))
        if state != self.world[v]:
            self.move(v, state, True)
        return 0

    cdef double move(self, int64_t v, int state, bint for_good) except? -2 nogil:
        """Set a free variable and recompute what it determines. Returns the change in the log weight."""
        cdef int64_t factor, row, child, visited = 0
        cdef double factor_log, gain = 0
        self.changes = 0
        self.assign(v, state)
        while self.waiting:
            factor = self.pop()
            if gain > -INFINITY:
                row = self.forward.row(factor, &self.world[0])
                child = self.forward.variables[self.forward.starts[factor + 1] - 1]
                if self.defines[factor] and self.forward.weights[row + self.world[child]] == 0:
                    self.recompute(child, row)
                factor_log = self.forward.logs[row + self.world[child]]
                gain += factor_log - self.factor_logs[factor]
                if for_good:
                    self.factor_logs[factor] = factor_log
            self.queued[factor] = False
            visited += 1
        while self.changes and not for_good:
            self.changes -= 1
            self.world[self.changed[self.changes]] = self.former[self.changes]
        pace(&self.unchecked, visited)
        return gain

    cdef void recompute(self, int64_t v, int64_t row) noexcept nogil:
        """If the row allows no possible state, the variable stays as it is, and so weighs nothing."""
        cdef int64_t first = self.forward.first_state[v]
        cdef int state
        for state in range(self.forward.sizes[v]):
            if self.forward.weights[row + state] and self.forward.possible[first + state]:
                self.assign(v, state)
                return

    cdef void assign(self, int64_t v, int state) noexcept nogil:
        cdef int64_t place
        self.changed[self.changes], self.former[self.changes] = v, self.world[v]
        self.changes += 1
        self.world[v] = state
        for place in range(self.first_mention[v], self.first_mention[v + 1]):
            if not self.queued[self.mentions[place]]:
                self.push(self.mentions[place])

    cdef inline void push(self, int64_t factor) noexcept nogil:
        cdef int64_t place = self.waiting
        self.waiting += 1
        self.queued[factor] = True
        while place and self.heap[(place - 1) // 2] > factor:
            self.heap[place] = self.heap[(place - 1) // 2]
            place = (place - 1) // 2
        self.heap[place] = factor

    cdef inline int64_t pop(self) noexcept nogil:
        cdef int64_t first = self.heap[0], last = self.heap[self.waiting - 1], place = 0, child = 1
        self.waiting -= 1
        while child < self.waiting:
            child += child + 1 < self.waiting and self.heap[child + 1] < self.heap[child]
            if self.heap[child] >= last:
                break
            self.heap[place] = self.heap[child]
            place, child = child, 2 * child + 1
        self.heap[place] = last
        return first
