"""Adds the weight of each world to the entry that it selects in each of some scopes."""

cimport cython
from libc.stdint cimport int64_t


@cython.final
cdef class Tally:
    cdef const int64_t[::1] sizes, starts, variables, first_entry
    cdef readonly int64_t entries

    def __init__(self, sizes, starts, variables, first_entry):
        self.sizes, self.starts, self.variables, self.first_entry = sizes, starts, variables, first_entry
        self.entries = first_entry[len(first_entry) - 1]

    def add(self, const int[:, ::1] worlds, const double[::1] weights, double[::1] sums):
        cdef int64_t world, scope, place, entry, v
        with nogil:
            for world in range(worlds.shape[0]):
                for scope in range(self.starts.shape[0] - 1 if weights[world] else 0):
                    entry = 0
                    for place in range(self.starts[scope], self.starts[scope + 1]):
                        v = self.variables[place]
                        entry = entry * self.sizes[v] + worlds[world, v]
                    sums[self.first_entry[scope] + entry] += weights[world]
