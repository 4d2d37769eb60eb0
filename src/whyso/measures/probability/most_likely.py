"""The most probable joint states of chosen variables: the most probable explanation, and marginal MAP."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whyso.measures.probability.junction.descent import Descent
from whyso.measures.probability.junction.search import Pause
from whyso.measures.probability.junction.stages import Floats, Potential
from whyso.measures.probability.junction.structure import each_case, prune
from whyso.measures.probability.race import Rival, race, with_diagrams

Best = tuple[Sequence[int], float, float]
"""The heaviest states, the log of their weight, and the log of the total weight."""


class MostLikely(NamedTuple):
    """For an impossible case the states are -1, and both logs are -inf."""

    states: list[int]
    log_probability: float
    """Of those states given the case. A log, because a long explanation is less likely than any float."""
    log_total: float


def most_likely(
    sizes: Sequence[int],
    potentials: Sequence[Potential],
    inputs: Sequence[tuple[int, ...]],
    chosen: Sequence[int],
    weights: Floats,
    memory_bytes: int,
) -> MostLikely:
    """Sum out the other variables and maximise over the chosen ones, for one case. Raises TooLarge."""
    distinct, columns = np.unique(np.array(chosen, np.int64), return_inverse=True)
    variables = distinct.tolist()
    (factors,) = each_case(sizes, potentials, inputs, weights)
    states, log_weight, log_total = _best(*prune(sizes, factors, variables), variables, memory_bytes)
    if log_total == -np.inf:
        return MostLikely([-1] * len(chosen), log_total, log_total)
    return MostLikely([states[at] for at in columns], min(0, log_weight - log_total), log_total)


def _best(
    sizes: Sequence[int], potentials: Sequence[Potential], variables: Sequence[int], memory_bytes: int
) -> Best:
    def by_tree(pause: Pause) -> Best:
        tree = Descent(sizes, potentials, variables, memory_bytes, maximising=True, pause=pause)
        if tree.log_total == -np.inf:
            return (), -np.inf, -np.inf
        states, log_weight = tree.best()
        return states.tolist(), log_weight, tree.log_total

    def rivals() -> list[Rival[Best]]:
        from whyso.measures.probability.diagrams.questions import best_states

        job = best_states(sizes, potentials, variables, memory_bytes)
        return [with_diagrams(job, potentials, memory_bytes)]

    return race(by_tree, rivals)
