"""Cuts cliques into steps of few inputs, and gives each variable its bits in the key of a row."""

cimport cython
from libc.math cimport exp2
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport qsort

from ._layout cimport FAN_IN
from ._memory cimport Block, Budget, breathe

import numpy as np

from whyso.measures.probability.junction.stages import Plan, TooLarge

cdef enum:
    # Sizes are in bits: log2 of the rows there would be without zeros.
    SMALL_BITS = 5  # Below this, the overhead of another step outweighs any saving.
    SAVING_BITS = 2  # Items are joined beforehand if the result is this much smaller than their clique,
    PRODUCT_BITS = 12  # and if it is no larger than this, or than one of them: the clique may be sparse.
    LARGE_BITS = 16  # Above this, a link to a weight saves memory over a copy of it in every row.
    PARTNERS = 8  # How far to look for an item to join with, so that a hub takes linear time.
    HOPELESS = 1 << 20  # Planning stops at this multiple of the budget.
    NO_CLIQUE = -2
    VARIABLES_PER_BREATH = 1 << 22
    BYTES_PER_VARIABLE = 64  # For each place in a scope: to list it, to size the plan, and in some rows.

cdef struct Scope:
    int64_t start
    int length
    double bits

# Items that are to be joined in one step, which may yet take more.
cdef struct Group:
    Scope scope
    int count
    int64_t items[FAN_IN]


def plan(graph, cliques, Budget budget):
    """Raises TooLarge if even the rows that are sure to exist would not fit."""
    cdef Planner planner = Planner(graph, cliques, budget)
    planner.cut_cliques()
    budget.check(planner.least_bytes)
    return planner.finish(graph.sizes)


cdef int by_size(const void* first, const void* second) noexcept nogil:
    cdef const Group* a = <const Group*>first
    cdef const Group* b = <const Group*>second
    if a.scope.bits != b.scope.bits:
        return -1 if a.scope.bits < b.scope.bits else 1
    return -1 if a.items[0] < b.items[0] else 1


cdef inline uint64_t field(int64_t start, int64_t bits) noexcept:
    return ((1ULL << bits) - 1) << (start & 63)


@cython.final
cdef class Planner:
    cdef const int64_t[::1] parent, top
    cdef const uint8_t[::1] buffered, weighted, extreme, restrictive
    cdef const double[::1] bits
    cdef Budget budget
    cdef Block pool, group_block
    cdef Group* groups
    cdef int64_t factors, steps, pooled, stamp, summing_cliques, summing_steps
    cdef int64_t[:, ::1] inputs
    cdef int64_t[::1] starts, lengths
    # The items waiting in a clique form a linked list.
    cdef int64_t[::1] first_item, next_item
    cdef int64_t[::1] seen
    # Whether any step so far has restricted the variable. Until then it multiplies the rows in full.
    cdef uint8_t[::1] tied
    cdef double most_rows, least_bytes

    def __init__(self, graph, cliques, Budget budget):
        cdef const int64_t[::1] starts = graph.starts, variables = graph.variables, home = cliques.home
        cdef int64_t factor, place
        self.parent, self.top, self.budget = cliques.parent, cliques.top, budget
        self.buffered, self.weighted = graph.buffered, graph.weighted
        self.extreme, self.restrictive = graph.extreme, graph.restrictive
        self.bits = np.log2(graph.sizes)
        self.factors = home.shape[0]
        self.summing_cliques = cliques.summing
        # A step has a single factor for input, leaves fewer items than it found, or turns from sum to max.
        most_steps = (3 if cliques.summing else 2) * self.factors
        self.inputs = np.empty((most_steps, FAN_IN), np.int64)
        self.inputs[:, :] = -1
        self.starts, self.lengths, self.next_item = np.empty((3, self.factors + most_steps), np.int64)
        self.first_item = np.empty(len(cliques.parent), np.int64)
        self.first_item[:] = -1
        self.seen = np.zeros(len(graph.sizes), np.int64)
        self.tied = np.zeros(len(graph.sizes), np.uint8)
        self.pool, self.group_block = Block(budget), Block(budget)
        self.pooled = variables.shape[0]
        self.pool.resize(self.pooled * sizeof(int))
        for place in range(self.pooled):
            self.variables(0)[place] = variables[place]
        for factor in range(self.factors):
            self.starts[factor], self.lengths[factor] = starts[factor], starts[factor + 1] - starts[factor]
            self.send(factor, home[factor])

    cdef inline int* variables(self, int64_t start) noexcept:
        return <int*>self.pool.data + start

    cdef void send(self, int64_t item, int64_t clique) noexcept:
        self.next_item[item], self.first_item[clique] = self.first_item[clique], item

    cdef int cut_cliques(self) except -1:
        cdef int64_t clique, item, count, next_breath = VARIABLES_PER_BREATH
        for clique in range(self.parent.shape[0]):
            count, item = 0, self.first_item[clique]
            while item >= 0:
                self.group_block.reserve((count + 1) * sizeof(Group))
                self.groups = <Group*>self.group_block.data
                self.groups[count] = self.alone(item)
                count, item = count + 1, self.next_item[item]
            if count:
                self.cut(clique, count)
            if clique + 1 == self.summing_cliques:
                self.summing_steps = self.steps
            if self.least_bytes / HOPELESS > self.budget.limit:
                break
            if self.pooled > next_breath:
                # Scopes of thousands of variables would fill the memory before any row is joined.
                if self.pooled * BYTES_PER_VARIABLE > self.budget.limit:
                    raise TooLarge(self.pooled * BYTES_PER_VARIABLE)
                next_breath = self.pooled + VARIABLES_PER_BREATH
                breathe()
        return 0

    cdef int cut(self, int64_t clique, int64_t count) except -1:
        cdef Group last
        cdef int64_t i, item
        last.scope = self.union(self.groups, count)
        if count > FAN_IN or (count > 2 and last.scope.bits >= SMALL_BITS):
            count = self.pair_off(count, 2, last.scope.bits - SAVING_BITS, False)
        if count > FAN_IN:
            count = self.pair_off(count, FAN_IN, 0, True)
        if count == 1 and self.groups[0].count == 1:
            item = self.groups[0].items[0]
            # Nothing is joined here, so the step that made the message can sum out more as well,
            # unless that step adds and this clique maximises.
            if item >= self.factors + self.summing_steps:
                self.sum_out(item, clique)
            elif self.parent[clique] < 0 or self.sums_out_any(item, clique):
                item = self.add_step(self.groups[0], clique)
        else:
            last.count = count
            for i in range(count):
                last.items[i] = self.close(self.groups[i]).items[0]
            item = self.add_step(last, clique)
        if self.parent[clique] >= 0:
            self.send(item, self.parent[clique])
        return 0

    cdef int64_t pair_off(self, int64_t count, int64_t enough, double most_bits, bint forced) except -1:
        """Merge groups, smallest first, each into its best partner. Returns how many groups are left."""
        cdef int64_t i, j, partner, kept = 0
        cdef double bits, least
        qsort(self.groups, count, sizeof(Group), by_size)
        for i in range(count):
            partner, least = -1, 0
            for j in range(i + 1, min(i + 1 + PARTNERS, count) if kept + count - i > enough else 0):
                bits = self.joint_bits(self.groups[i].scope, self.groups[j].scope)
                if forced or bits <= min(most_bits, max(<double>PRODUCT_BITS, self.groups[j].scope.bits)):
                    if partner < 0 or bits < least:
                        partner, least = j, bits
            if partner < 0:
                self.groups[kept] = self.groups[i]
                kept += 1
            else:
                self.groups[partner] = self.merge(self.groups[i], self.groups[partner])
        return kept

    cdef Group merge(self, Group a, Group b) except *:
        """A group stays open only while it has room and its scope does not grow."""
        cdef Group pair[2]
        cdef int i
        pair[0], pair[1] = a, b
        cdef Scope scope = self.union(pair, 2)
        if a.scope.length < scope.length or a.count + b.count > FAN_IN:
            a = self.close(a)
        if b.scope.length < scope.length or a.count + b.count > FAN_IN:
            b = self.close(b)
        for i in range(a.count):
            b.items[b.count + i] = a.items[i]
        b.scope, b.count = scope, a.count + b.count
        return b

    cdef Group close(self, Group group) except *:
        return group if group.count == 1 else self.alone(self.add_step(group, NO_CLIQUE))

    cdef Group alone(self, int64_t item) noexcept:
        cdef Group group
        cdef int v
        group.scope = Scope(self.starts[item], self.lengths[item], 0)
        for v in self.variables(group.scope.start)[:group.scope.length]:
            group.scope.bits += self.bits[v]
        group.count, group.items = 1, [item, -1, -1, -1]
        return group

    cdef int64_t add_step(self, Group group, int64_t clique) except -1:
        """Join the group and sum out the variables whose top is this clique. Returns the message."""
        cdef int64_t item
        cdef int i, v, links = 1
        cdef double free_bits = 0
        for i in range(group.count):
            item = group.items[i]
            if item < self.factors and group.count > 1 and self.weighted[item]:
                if self.extreme[item] or group.scope.bits > LARGE_BITS:
                    item = group.items[i] = self.add_step(self.alone(item), NO_CLIQUE)
            if item >= self.factors or self.buffered[item]:
                links += 1
            elif self.restrictive[item]:
                for v in self.variables(self.starts[item])[:self.lengths[item]]:
                    self.tied[v] = True
        for v in self.variables(group.scope.start)[:group.scope.length]:
            free_bits += 0 if self.tied[v] else self.bits[v]
        self.least_bytes += exp2(min(free_bits, 900)) * links * sizeof(int)
        self.most_rows += exp2(min(group.scope.bits, 900))

        for i in range(group.count):
            self.inputs[self.steps, i] = group.items[i]
        item = self.factors + self.steps
        self.steps += 1
        group.scope = self.union(&group, 1)
        self.starts[item], self.lengths[item] = group.scope.start, group.scope.length
        self.sum_out(item, clique)
        return item

    # Scopes.

    cdef Scope union(self, Group* groups, int64_t count) except *:
        """A new scope, shared with no other."""
        cdef Scope scope = Scope(self.pooled, 0, 0)
        cdef int64_t i
        cdef int v
        self.stamp += 1
        for i in range(count):
            self.pool.reserve((self.pooled + scope.length + groups[i].scope.length) * sizeof(int))
            for v in self.variables(groups[i].scope.start)[:groups[i].scope.length]:
                if self.seen[v] != self.stamp:
                    self.seen[v] = self.stamp
                    self.variables(scope.start)[scope.length] = v
                    scope.length += 1
                    scope.bits += self.bits[v]
        self.pooled += scope.length
        return scope

    cdef double joint_bits(self, Scope a, Scope b) noexcept:
        cdef double bits = b.bits
        cdef int v
        self.stamp += 1
        for v in self.variables(b.start)[:b.length]:
            self.seen[v] = self.stamp
        for v in self.variables(a.start)[:a.length]:
            bits += 0 if self.seen[v] == self.stamp else self.bits[v]
        return bits

    cdef bint sums_out_any(self, int64_t item, int64_t clique) noexcept:
        cdef int v
        for v in self.variables(self.starts[item])[:self.lengths[item]]:
            if self.top[v] == clique:
                return True
        return False

    cdef void sum_out(self, int64_t message, int64_t clique) noexcept:
        cdef int* scope = self.variables(self.starts[message])
        cdef int i, kept = 0
        for i in range(self.lengths[message]):
            scope[kept] = scope[i]
            kept += self.top[scope[i]] != clique
        self.lengths[message] = kept

    # Keys.

    cdef finish(self, sizes):
        field_start, field_bits = np.empty((2, len(sizes)), np.int64)
        words = self.place_fields(sizes, field_start, field_bits)
        return Plan(
            inputs=np.asarray(self.inputs)[:self.steps],
            starts=np.asarray(self.starts),
            lengths=np.asarray(self.lengths),
            variables=np.frombuffer(self.pool, np.intc, self.pooled),
            field_start=field_start,
            field_bits=field_bits,
            words=words,
            most_rows=self.most_rows,
            summing=self.summing_steps,
        )

    cdef int place_fields(self, const int64_t[::1] sizes, int64_t[::1] start, int64_t[::1] bits) except -1:
        """Colour the variables from the roots down, so that no two in one step overlap. Returns the words.

        A variable keeps its field in every step, so rows are joined and projected by masks alone.
        """
        cdef uint64_t[::1] taken = np.zeros(start.shape[0] + 1, np.uint64)
        cdef int64_t step, item, at
        cdef int i, v, words = 1
        for v in range(sizes.shape[0]):
            start[v], bits[v] = -1, 0
            while sizes[v] - 1 >> bits[v] > 0:
                bits[v] += 1
        for step in range(self.steps - 1, -1, -1):
            for i in range(words):
                taken[i] = 0
            item = self.factors + step
            for v in self.variables(self.starts[item])[:self.lengths[item]]:
                taken[start[v] >> 6] |= field(start[v], bits[v])
            for i in range(FAN_IN):
                item = self.inputs[step, i]
                if item < 0:
                    break
                for v in self.variables(self.starts[item])[:self.lengths[item]]:
                    if start[v] >= 0:
                        continue
                    at = 0
                    while (at & 63) + bits[v] > 64 or taken[at >> 6] & field(at, bits[v]):
                        at += 1 if ~taken[at >> 6] else 64
                    start[v] = at
                    taken[at >> 6] |= field(at, bits[v])
                    words = max(words, (at >> 6) + 1)
        return words
