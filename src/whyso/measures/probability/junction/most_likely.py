"""The most probable joint states of chosen variables: the most probable explanation, and marginal MAP."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whyso.measures.probability.junction.descent import Descent, States
from whyso.measures.probability.junction.stages import Floats, Potential
from whyso.measures.probability.junction.structure import each_case, prune


class MostLikely(NamedTuple):
    """A line for each case. An impossible one has states of -1, and both logs are -inf."""

    states: States
    log_probabilities: Floats
    """Of those states given the case. A log, because a long explanation is less likely than any float."""
    log_totals: Floats


def most_likely(
    sizes: Sequence[int],
    potentials: Sequence[Potential],
    inputs: Sequence[tuple[int, ...]],
    chosen: Sequence[int],
    weights: Floats,
    memory_bytes: int,
) -> MostLikely:
    """Sum out the other variables and maximise over the chosen ones, or raise TooLarge.

    Each case gets a tree of its own. Its evidence decides what is barren and what is determined, and ties
    then fall the same way whatever else is in the batch.
    """
    distinct, columns = np.unique(np.array(chosen, np.int64), return_inverse=True)
    variables = distinct.tolist()
    cases = len(weights)
    found = MostLikely(np.full((cases, len(chosen)), -1, np.intc), *np.full((2, cases), -np.inf))
    for case, factors in enumerate(each_case(sizes, potentials, inputs, weights)):
        tree = Descent(*prune(sizes, factors, variables), variables, memory_bytes, maximising=True)
        if tree.log_total > -np.inf:
            states, log_weight = tree.best()
            found.states[case] = states[columns]
            found.log_probabilities[case] = min(0, log_weight - tree.log_total)
            found.log_totals[case] = tree.log_total
        # Two trees at once could pass the memory limit.
        del tree
    return found
