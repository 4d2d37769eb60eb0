"""From potentials to flat arrays, less every state and factor that cannot affect an answer."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from whyso.measures.probability.junction._consistency import strike_out
from whyso.measures.probability.junction._memory import Budget
from whyso.measures.probability.junction.stages import Flags, Graph, Ints, Potential, Tables

# A step folds at most four weights into one, and this to the fourth power is still a normal float.
EXTREME = 1e75
# A table is copied, and then listed as positions and weights.
BYTES_PER_ENTRY = 24


def flatten(
    sizes: Sequence[int], potentials: Sequence[Potential], buffered: Sequence[tuple[int, ...]], budget: Budget
) -> Tables:
    """List the non-zero entries of each distinct table once, however many potentials share it."""
    scopes = [*buffered, *[potential.scope for potential in potentials]]
    starts = offsets(np.fromiter(map(len, scopes), np.int64, len(scopes)))
    variables = np.fromiter(chain.from_iterable(scopes), np.int64, starts[-1])
    states = np.array(sizes, np.int64)
    if (states < 1).any() or ((variables < 0) | (variables >= len(states))).any():
        raise ValueError("every variable needs a size of at least 1")
    owners = np.arange(len(scopes)).repeat(np.diff(starts))
    if not np.diff(np.sort(owners * len(states) + variables)).all():
        raise ValueError("a scope names a variable twice")

    arrays = [potential.weights for potential in potentials]
    identities = np.fromiter(map(id, arrays), np.uint64, len(arrays))
    _, examples, shared = np.unique(identities, return_index=True, return_inverse=True)
    distinct = [arrays[example] for example in examples.tolist()]
    buffered_entries = [math.prod([int(sizes[variable]) for variable in scope]) for scope in buffered]
    entries = buffered_entries + [array.size for array in distinct]
    budget.check(min(BYTES_PER_ENTRY * (sum(entries) + sum(states.tolist())), 2**1000))

    values = np.concatenate([np.ones(sum(buffered_entries)), *distinct], axis=None, dtype=np.float64)
    positions = (values != 0).nonzero()[0]
    weights = values[positions]
    if not ((weights > 0) & (weights < np.inf)).all():
        raise ValueError("weights must be finite and not negative")
    table = np.concatenate([np.arange(len(buffered)), len(buffered) + shared])
    origins = offsets(np.array(entries, np.int64))
    combinations = np.exp(np.bincount(owners, np.log(states)[variables], len(scopes)))
    if (abs(combinations - np.diff(origins)[table]) > 0.5).any():
        raise ValueError("a potential needs one weight for each combination of states")
    bounds = positions.searchsorted(origins)
    first, last = bounds[table], bounds[table + 1]
    return Tables(states, offsets(states), starts, variables, origins[table], first, last, positions, weights)


def simplify(tables: Tables, inputs: int, outputs: int) -> Graph | None:
    """Propagate zeros, then drop settled variables and satisfied constraints. None if nothing is possible."""
    possible = np.ones(tables.first_state[-1], np.bool_)
    restrictive = np.zeros(len(tables.origin), np.bool_)
    if not strike_out(tables, possible, restrictive):
        return None
    earlier = offsets(possible)
    sizes = np.diff(earlier[tables.first_state])
    ranks = np.where(possible, earlier[:-1] - earlier[tables.first_state[:-1]].repeat(tables.sizes), -1)

    weighted = has_any(tables, tables.weights != 1)
    extreme = has_any(tables, (tables.weights < 1 / EXTREME) | (tables.weights > EXTREME))
    matters = weighted | restrictive
    matters[: inputs + outputs] = True
    source = matters.nonzero()[0]
    stays = matters.repeat(np.diff(tables.starts)) & (sizes[tables.variables] > 1)
    entries = tables.last - tables.first
    return Graph(
        sizes=sizes,
        ranks=ranks,
        starts=offsets(np.diff(offsets(stays)[tables.starts])[source]),
        variables=tables.variables[stays],
        source=source,
        buffered=source < inputs + outputs,
        wanted=(source >= inputs) & (source < inputs + outputs),
        weighted=weighted[source],
        extreme=extreme[source],
        restrictive=restrictive[source],
        input_entries=int(entries[:inputs].sum()),
        output_entries=int(entries[inputs : inputs + outputs].sum()),
    )


def log_unmentioned(graph: Graph) -> float:
    """A variable in no factor multiplies the total weight by its number of states."""
    return float(np.log(np.delete(graph.sizes, graph.variables)).sum())


def has_any(tables: Tables, marked: Flags) -> Flags:
    """Which factors have a marked entry."""
    earlier = offsets(marked)
    return earlier[tables.last] > earlier[tables.first]


def offsets(lengths: Ints | Flags) -> Ints:
    """Where each of several slices starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts
