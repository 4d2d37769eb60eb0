"""Sum-product message passing (Kschischang, Frey and Loeliger, 2001), one factor at a time.

Messages are logarithms. Arc consistency has struck out every state whose message would be zero, so a variable
can keep one sum of all its messages, and take out a factor's own by subtraction.
"""

cimport cython
from libc.math cimport INFINITY, exp, fabs, log, log1p
from libc.stdint cimport int64_t, uint8_t

from ._pace cimport pace

import numpy as np

# Sums below this may have lost terms to underflow.
cdef double TINY = 1e-250
cdef double LOG_TINY = log(TINY)
# Round a loop of gates a message can square itself without end, and would swamp the sum that holds it.
cdef double LOWEST_LOG = -1e6


@cython.final
cdef class Messages:
    cdef const int64_t[::1] sizes, first_state, starts, variables, origin, first_entry
    cdef const uint8_t[::1] possible
    cdef const double[::1] weights, logs
    cdef double[::1] messages, beliefs
    # For the factor in hand: what its variables tell it, plain and as logarithms; its belief about each of
    # them; and the entries of those that the current row of its table selects.
    cdef double[::1] incoming, incoming_logs, marginals
    cdef int64_t[::1] selected
    cdef int64_t unchecked

    def __init__(self, layout, first_entry, log_beliefs):
        """The message to the variable at place p of the scopes begins at `first_entry[p]`."""
        self.sizes, self.first_state, self.possible = layout.sizes, layout.first_state, layout.possible
        self.starts, self.variables, self.origin = layout.starts, layout.variables, layout.origin
        self.weights, self.logs = layout.weights, layout.logs
        self.first_entry, self.beliefs = first_entry, log_beliefs
        self.messages = np.zeros(first_entry[len(first_entry) - 1])
        widest = np.diff(first_entry[layout.starts]).max(initial=0)
        self.incoming, self.incoming_logs, self.marginals = np.empty((3, widest))
        self.selected = np.empty(widest, np.int64)

    def sweep(self, const int64_t[:] factors, double damping):
        """Update these factors in turn. Returns the largest change to a message, before damping."""
        cdef double residual = 0
        cdef int64_t place, factor, entries
        with nogil:
            for place in range(factors.shape[0]):
                factor = factors[place]
                entries = self.table_size(factor)
                if not (self.gather(factor) and self.marginalise(factor, entries)):
                    self.marginalise_logs(factor, entries)
                residual = max(residual, self.send(factor, damping))
                pace(&self.unchecked, entries)
        return residual

    cdef inline int64_t table_size(self, int64_t factor) noexcept nogil:
        cdef int64_t place, entries = 1
        for place in range(self.starts[factor], self.starts[factor + 1]):
            entries *= self.sizes[self.variables[place]]
        return entries

    cdef bint gather(self, int64_t factor) noexcept nogil:
        """False if some message is too lopsided for plain numbers."""
        cdef int64_t base = self.first_entry[self.starts[factor]], place, v, state, at
        cdef double most, told
        cdef bint plain = True
        for place in range(self.starts[factor], self.starts[factor + 1]):
            v, at, most = self.variables[place], self.first_entry[place] - base, -INFINITY
            for state in range(self.sizes[v]):
                told = self.beliefs[self.first_state[v] + state] - self.messages[base + at + state]
                self.incoming_logs[at + state], most = told, max(most, told)
            for state in range(at, at + self.sizes[v]):
                told = self.incoming_logs[state] - most
                self.incoming_logs[state], self.incoming[state] = told, exp(told)
                plain &= told > LOG_TINY or told == -INFINITY
        return plain

    cdef inline void rewind(self, const int64_t* bounds, int64_t axes) noexcept nogil:
        cdef int64_t axis
        for axis in range(axes):
            self.selected[axis] = bounds[axis] - bounds[0]

    cdef inline void advance(self, const int64_t* bounds, int64_t axes) noexcept nogil:
        """Select the next combination of states of the first few variables."""
        cdef int64_t axis
        for axis in range(axes - 1, -1, -1):
            self.selected[axis] += 1
            if self.selected[axis] < bounds[axis + 1] - bounds[0]:
                return
            self.selected[axis] = bounds[axis] - bounds[0]

    cdef bint marginalise(self, int64_t factor, int64_t entries) noexcept nogil:
        """Leave the logarithms of the factor's marginals. False if they left the range of a float."""
        cdef const int64_t* bounds = &self.first_entry[self.starts[factor]]
        cdef int64_t parents = self.starts[factor + 1] - self.starts[factor] - 1, axis, state, row
        cdef int64_t last = bounds[parents] - bounds[0], size = bounds[parents + 1] - bounds[parents]
        cdef const double* weights = &self.weights[self.origin[factor]]
        cdef double* incoming = &self.incoming[0]
        cdef double* marginals = &self.marginals[0]
        cdef double above, term, total
        for state in range(last + size):
            marginals[state] = 0
        self.rewind(bounds, parents)
        for row in range(entries // size):
            above, total = 1, 0
            for axis in range(parents):
                above *= incoming[self.selected[axis]]
            for state in range(size if above else 0):
                term = weights[row * size + state] * incoming[last + state] * above
                marginals[last + state] += term
                total += term
            for axis in range(parents):
                marginals[self.selected[axis]] += total
            self.advance(bounds, parents)
        for state in range(last + size):
            if incoming[state]:
                if not TINY < marginals[state] < INFINITY:
                    return False
                marginals[state] = log(marginals[state])
        return True

    cdef void marginalise_logs(self, int64_t factor, int64_t entries) noexcept nogil:
        cdef const int64_t* bounds = &self.first_entry[self.starts[factor]]
        cdef int64_t axes = self.starts[factor + 1] - self.starts[factor], axis, entry
        cdef double term, so_far
        for entry in range(bounds[axes] - bounds[0]):
            self.marginals[entry] = -INFINITY
        self.rewind(bounds, axes)
        for entry in range(entries):
            term = self.logs[self.origin[factor] + entry]
            for axis in range(axes):
                term += self.incoming_logs[self.selected[axis]]
            for axis in range(axes if term > -INFINITY else 0):
                so_far = self.marginals[self.selected[axis]]
                self.marginals[self.selected[axis]] = max(so_far, term) + log1p(exp(-fabs(so_far - term)))
            self.advance(bounds, axes)

    cdef double send(self, int64_t factor, double damping) noexcept nogil:
        cdef int64_t base = self.first_entry[self.starts[factor]], place, v, state, at
        cdef double most, old, new, residual = 0
        cdef const uint8_t* possible
        for place in range(self.starts[factor], self.starts[factor + 1]):
            v, at, most = self.variables[place], self.first_entry[place] - base, -INFINITY
            possible = &self.possible[self.first_state[v]]
            for state in range(self.sizes[v]):
                if possible[state]:
                    self.marginals[at + state] -= self.incoming_logs[at + state]
                    most = max(most, self.marginals[at + state])
            for state in range(self.sizes[v]):
                if possible[state]:
                    old = self.messages[base + at + state]
                    new = max(self.marginals[at + state] - most, LOWEST_LOG)
                    # The change in the logarithm bounds the change in the number, and is cheaper.
                    if fabs(new - old) > residual:
                        residual = max(residual, fabs(exp(new) - exp(old)))
                    new += damping * (old - new)
                    self.messages[base + at + state] = new
                    self.beliefs[self.first_state[v] + state] += new - old
        return residual
