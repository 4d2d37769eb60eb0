"""Cliques by weighted min-fill (Kjaerulff, 1990): eliminate the variable that adds the lightest edges.

Scores are kept up to date edge by edge, so a hub costs no more than its edges do.
"""

cimport cython
from libc.math cimport INFINITY, exp2
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from ._memory cimport Block, Budget, breathe

import numpy as np

from whyso.measures.probability.junction.stages import Cliques

cdef enum:
    # Effort is counted in look-ups of an edge, and keeping the heap in order is worth a good many.
    EFFORT_PER_UPDATE = 12
    EFFORT_PER_BREATH = 1 << 22

cdef struct Vertex:
    int64_t start  # Of its neighbours in the pool. Eliminated ones linger there until the next scan.
    int length, capacity, degree
    int place  # In the heap; -1 once eliminated.
    bint stale
    bint summed, waits  # For marginal MAP: one that waits stays until no summed one is left.
    double weight, neighbour_weight
    double fill  # The sum of weight * weight over the pairs of its neighbours that are not adjacent.
    double bits, clique_bits  # log2 of its states, and of the rows of the clique that it would form.
    double bias

cdef struct Entry:
    double score, clique_bits
    int vertex


def min_fill(graph, weights, biases, double most_rows, double most_effort, Budget budget):
    """Returns the cliques, their dense rows and the effort spent. There are no cliques past either limit.

    A new edge costs the product of the `weights` of its ends, and `biases` multiply the scores.
    """
    cdef Eliminator eliminator = Eliminator(graph, weights, biases, budget)
    eliminator.most_effort = most_effort
    if eliminator.connect_scopes() and eliminator.eliminate_all(most_rows):
        return eliminator.cliques(), eliminator.rows, eliminator.effort
    return None, INFINITY, eliminator.effort


cdef inline bint precedes(Entry a, Entry b) noexcept:
    if a.score != b.score:
        return a.score < b.score
    if a.clique_bits != b.clique_bits:
        return a.clique_bits < b.clique_bits
    return a.vertex < b.vertex


@cython.final
cdef class EdgeSet:
    """An open-addressed set of pairs. Zero marks a free cell, since no vertex is its own neighbour."""

    cdef Block cells
    cdef int bits
    cdef int64_t count

    def __init__(self, Budget budget):
        self.cells = Block(budget)
        self.rehash(4)

    cdef inline uint64_t* cell(self, uint64_t edge) noexcept:
        cdef uint64_t* cells = <uint64_t*>self.cells.data
        cdef uint64_t at = (edge * 0x9E3779B97F4A7C15ULL) >> (64 - self.bits)
        while cells[at] != edge and cells[at] != 0:
            at = (at + 1) & ((1ULL << self.bits) - 1)
        return &cells[at]

    cdef inline bint has(self, uint64_t a, uint64_t b) noexcept:
        return self.cell(min(a, b) << 32 | max(a, b))[0] != 0

    cdef int add(self, uint64_t a, uint64_t b) except -1:
        cdef uint64_t edge = min(a, b) << 32 | max(a, b)
        self.cell(edge)[0] = edge
        self.count += 1
        return self.rehash(self.bits + 2) if 3 * self.count > 1LL << self.bits else 0

    cdef int rehash(self, int bits) except -1:
        cdef Block old = self.cells
        cdef uint64_t edge
        self.cells, self.bits = Block(old.budget), bits
        self.cells.resize(8LL << bits)
        memset(self.cells.data, 0, self.cells.size)
        for edge in (<uint64_t*>old.data)[:old.size // 8]:
            if edge:
                self.cell(edge)[0] = edge
        return 0


@cython.final
cdef class Eliminator:
    cdef const int64_t[::1] starts, variables
    cdef Block vertex_block, heap_block, pool
    cdef Vertex* vertices
    cdef Entry* heap
    cdef EdgeSet edges
    cdef int count, remaining, stale_count, summed_left, summing
    cdef int64_t pooled, effort, next_breath
    cdef int[::1] stale, members
    cdef int64_t[::1] top
    cdef double rows, most_effort

    def __init__(self, graph, const double[::1] weights, const double[::1] biases, Budget budget):
        cdef const double[::1] bits = np.log2(graph.sizes)
        cdef int v
        self.starts, self.variables = graph.starts, graph.variables
        self.count = len(graph.sizes)
        self.vertex_block, self.heap_block, self.pool = Block(budget), Block(budget), Block(budget)
        self.vertex_block.resize(self.count * sizeof(Vertex))
        self.heap_block.resize(self.count * sizeof(Entry))
        self.vertices, self.heap = <Vertex*>self.vertex_block.data, <Entry*>self.heap_block.data
        memset(self.vertices, 0, self.vertex_block.size)
        self.edges = EdgeSet(budget)
        self.stale, self.members = np.empty((2, self.count), np.intc)
        self.top = np.empty(self.count, np.int64)
        for v in range(self.count):
            self.vertices[v].weight, self.vertices[v].bias = weights[v], biases[v]
            self.vertices[v].bits = self.vertices[v].clique_bits = bits[v]
        if graph.precedence:
            summed, chosen = graph.precedence
            for v in summed.nonzero()[0]:
                self.vertices[v].summed = True
                self.summed_left += 1
            for v in chosen.nonzero()[0]:
                self.vertices[v].waits = True

    cdef bint connect_scopes(self) except -1:
        cdef int64_t factor, i, j
        for factor in range(self.starts.shape[0] - 1):
            for i in range(self.starts[factor], self.starts[factor + 1]):
                for j in range(self.starts[factor], i):
                    self.connect(self.variables[i], self.variables[j])
            if self.is_spent():
                return False
        return True

    cdef bint eliminate_all(self, double most_rows) except -1:
        cdef int v, clique
        for v in range(self.count):
            self.vertices[v].place = self.remaining
            self.remaining += 1
            self.rescore(v)
        self.stale_count = 0
        for clique in range(self.count):
            v = self.pop()
            self.top[v] = clique
            self.rows += exp2(min(self.vertices[v].clique_bits, 900))
            if self.rows >= most_rows or not self.eliminate(v):
                return False
            if self.vertices[v].summed:
                self.summed_left -= 1
                if self.summed_left == 0:
                    self.summing = clique + 1
                    self.end_waiting()
            while self.stale_count:
                self.stale_count -= 1
                self.rescore(self.stale[self.stale_count])
        return True

    cdef void end_waiting(self) noexcept:
        cdef int v
        for v in range(self.count):
            if self.vertices[v].waits:
                self.vertices[v].waits = False
                self.mark_stale(v)

    cdef bint is_spent(self) except -1:
        if self.effort > self.next_breath:
            self.next_breath = self.effort + EFFORT_PER_BREATH
            breathe()
        return self.effort > self.most_effort

    # The graph.

    cdef bint eliminate(self, int v) except -1:
        """Make the neighbours of v a clique, and then take v away. False if the effort ran out."""
        cdef Vertex* vertex = &self.vertices[v]
        cdef Vertex* other
        cdef int* neighbours = self.neighbours(v)
        cdef int i, j
        # Connecting may move the pool.
        for i in range(vertex.degree):
            self.members[i] = neighbours[i]
        for i in range(vertex.degree if vertex.fill else 0):
            for j in range(i):
                self.connect(self.members[i], self.members[j])
            if self.is_spent():
                return False
        vertex.place = -1
        for i in range(vertex.degree):
            other = &self.vertices[self.members[i]]
            other.neighbour_weight -= vertex.weight
            other.fill -= vertex.weight * (other.neighbour_weight - vertex.neighbour_weight + other.weight)
            other.clique_bits -= vertex.bits
            other.degree -= 1
            self.mark_stale(self.members[i])
        return True

    cdef int connect(self, int a, int b) except -1:
        cdef double shared_weight = 0
        cdef int c
        self.effort += 1
        if self.edges.has(a, b):
            return 0
        if self.vertices[a].degree > self.vertices[b].degree:
            a, b = b, a
        for c in self.neighbours(a)[:self.vertices[a].degree]:
            if self.edges.has(b, c):
                shared_weight += self.vertices[c].weight
                self.vertices[c].fill -= self.vertices[a].weight * self.vertices[b].weight
                self.mark_stale(c)
        self.effort += self.vertices[a].degree + EFFORT_PER_UPDATE
        self.edges.add(a, b)
        self.attach(a, b, shared_weight)
        return self.attach(b, a, shared_weight)

    cdef int attach(self, int v, int neighbour, double shared_weight) except -1:
        cdef Vertex* vertex = &self.vertices[v]
        cdef Vertex* other = &self.vertices[neighbour]
        cdef int* pool
        if vertex.length == vertex.capacity:
            vertex.capacity = 2 * vertex.capacity + 6
            self.pool.reserve((self.pooled + vertex.capacity) * sizeof(int))
            pool = <int*>self.pool.data
            memcpy(pool + self.pooled, pool + vertex.start, vertex.length * sizeof(int))
            vertex.start = self.pooled
            self.pooled += vertex.capacity
        (<int*>self.pool.data)[vertex.start + vertex.length] = neighbour
        vertex.length += 1
        vertex.degree += 1
        vertex.fill += other.weight * (vertex.neighbour_weight - shared_weight)
        vertex.neighbour_weight += other.weight
        vertex.clique_bits += other.bits
        self.mark_stale(v)
        return 0

    cdef int* neighbours(self, int v) noexcept:
        """The `degree` neighbours of a vertex that has not been eliminated."""
        cdef Vertex* vertex = &self.vertices[v]
        cdef int* listed = <int*>self.pool.data + vertex.start
        cdef int i, kept = 0
        if vertex.length > vertex.degree:
            for i in range(vertex.length):
                listed[kept] = listed[i]
                kept += self.vertices[listed[i]].place >= 0
            vertex.length = kept
        return listed

    # The heap.

    cdef inline void mark_stale(self, int v) noexcept:
        if not self.vertices[v].stale:
            self.vertices[v].stale = True
            self.stale[self.stale_count] = v
            self.stale_count += 1

    cdef void rescore(self, int v) noexcept:
        cdef Vertex* vertex = &self.vertices[v]
        cdef double score = INFINITY if vertex.waits else vertex.fill * vertex.bias
        vertex.stale = False
        if vertex.place >= 0:
            self.effort += EFFORT_PER_UPDATE
            self.sift(vertex.place, Entry(score, vertex.clique_bits, v))

    cdef int pop(self) noexcept:
        cdef int v = self.heap[0].vertex
        self.remaining -= 1
        self.sift(0, self.heap[self.remaining])
        return v

    cdef void sift(self, int place, Entry entry) noexcept:
        """Fill the hole at `place`, moving it up or down until the entry fits."""
        cdef int child
        while place and precedes(entry, self.heap[(place - 1) // 2]):
            self.put(place, self.heap[(place - 1) // 2])
            place = (place - 1) // 2
        while 2 * place + 1 < self.remaining:
            child = 2 * place + 1
            child += child + 1 < self.remaining and precedes(self.heap[child + 1], self.heap[child])
            if not precedes(self.heap[child], entry):
                break
            self.put(place, self.heap[child])
            place = child
        self.put(place, entry)

    cdef inline void put(self, int place, Entry entry) noexcept:
        self.heap[place] = entry
        self.vertices[entry.vertex].place = place

    # The tree. An eliminated vertex keeps the neighbours that it had at the time: its separator.

    cdef cliques(self):
        # A last, empty clique takes the factors that have no variables.
        parents = np.full(self.count + 1, -1, np.int64)
        homes = np.full(self.starts.shape[0] - 1, self.count, np.int64)
        cdef int64_t[::1] parent = parents, home = homes
        cdef int[::1] smallest = np.arange(self.count, dtype=np.intc)
        cdef int64_t factor, place, clique
        cdef int v, other
        for v in range(self.count):
            clique = self.top[v]
            for other in (<int*>self.pool.data + self.vertices[v].start)[:self.vertices[v].degree]:
                if parent[clique] < 0 or self.top[other] < parent[clique]:
                    parent[clique] = self.top[other]
                if self.vertices[v].clique_bits < self.vertices[smallest[other]].clique_bits:
                    smallest[other] = v
        for factor in range(home.shape[0]):
            for place in range(self.starts[factor], self.starts[factor + 1]):
                home[factor] = min(home[factor], self.top[self.variables[place]])
            # Findings and read-outs of one variable are cheapest in the smallest clique that holds it.
            if self.starts[factor + 1] - self.starts[factor] == 1:
                home[factor] = self.top[smallest[self.variables[self.starts[factor]]]]
        return Cliques(parents, homes, np.asarray(self.top), self.summing)
