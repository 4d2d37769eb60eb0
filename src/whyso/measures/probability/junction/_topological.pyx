"""Cliques by a sweep through a circuit: take the gates in order, and sum out a variable after its last use.

The cliques are wide, but every variable arrives with the gate that determines it, so few rows are possible.
"""

from libc.stdint cimport int64_t

import numpy as np

from whyso.measures.probability.junction.stages import Cliques


def sweep(graph):
    """One clique for each factor. Parts of the circuit stay apart until a factor joins them."""
    cdef const int64_t[::1] starts = graph.starts, variables = graph.variables
    cdef int64_t count = starts.shape[0] - 1, clique, factor, place, part
    cdef int64_t[::1] latest = np.zeros(count, np.int64)
    for factor in range(count):
        for place in range(starts[factor], starts[factor + 1]):
            latest[factor] = max(latest[factor], variables[place])
    # Factors of one variable go first, and so wait to be taken in by the gate that introduces it.
    cdef int64_t[::1] order = np.lexsort((np.diff(graph.starts) > 1, latest))

    cliques = Cliques(np.full(count, -1, np.int64), np.empty(count, np.int64), np.full_like(graph.sizes, -1))
    cdef int64_t[::1] parent = cliques.parent, home = cliques.home, top = cliques.top
    cdef int64_t[::1] ancestor = np.arange(count, dtype=np.int64)
    for clique in range(count):
        factor = order[clique]
        home[factor] = clique
        for place in range(starts[factor], starts[factor + 1]):
            part = top[variables[place]]
            top[variables[place]] = clique
            if part < 0:
                continue
            while ancestor[part] != part:
                ancestor[part] = ancestor[ancestor[part]]
                part = ancestor[part]
            if part != clique:
                parent[part] = ancestor[part] = clique
    return postpone(cliques, graph.precedence[1]) if graph.precedence else cliques


cdef postpone(cliques, chosen):
    """Put a clique above each root, which alone takes out the chosen variables."""
    cdef int64_t count = len(cliques.parent), clique
    parents = np.concatenate([cliques.parent, np.full(count, -1)])
    cdef int64_t[::1] parent = parents, above = np.empty(count, np.int64)
    for clique in range(count - 1, -1, -1):
        if parent[clique] < 0:
            parent[clique] = above[clique] = count + clique
        else:
            above[clique] = above[parent[clique]]
    top = np.where(chosen & (cliques.top >= 0), np.asarray(above)[cliques.top], cliques.top)
    return Cliques(parents, cliques.home, top, count)
