"""Goals that are too wide together, answered in groups. Each group needs only its own ancestors."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from whyso.measures.probability.junction import Potential, TooLarge
from whyso.measures.probability.junction.stages import Floats, Scope
from whyso.measures.probability.junction.structure import prune
from whyso.measures.probability.race import Exact, Job

# A group is halved unless it fits in this much.
GROUP_BYTES = 32 << 20
STEPS_PER_POTENTIAL = 50
BYTES_PER_STEP = 32
# A goal that needs more than this share of the potentials is no easier alone.
MOST_SHARE = 0.9


class Groups:
    """Answers as a `JunctionTree` does."""

    def __init__(self, parts: Sequence[Exact]) -> None:
        self._parts = parts
        self.rows = sum(part.rows for part in parts)
        self.nbytes = sum(part.nbytes for part in parts)

    def run(self, weights: Floats) -> tuple[Floats, Floats]:
        posteriors, log_totals = zip(*(part.run(weights) for part in self._parts), strict=True)
        return np.concatenate(posteriors, axis=1), log_totals[0]


def in_groups(
    sizes: Sequence[int],
    potentials: Sequence[Potential],
    inputs: Sequence[Scope],
    outputs: Sequence[Scope],
    memory_bytes: int,
    compiled: Callable[..., Exact],
) -> Job[Exact]:
    """A group is twice as large after one that fits, and half as large after one that does not."""
    parts: list[Exact] = []
    waiting, count = list(outputs), 1
    while waiting:
        yield STEPS_PER_POTENTIAL * len(potentials)
        group = waiting[-count:]
        own_sizes, own = prune(sizes, potentials, list(chain(*inputs, *group)))
        is_easier = len(own) <= MOST_SHARE * len(potentials)
        room = memory_bytes - sum(part.nbytes for part in parts)
        try:
            part = compiled(own_sizes, own, inputs, group, min(room, GROUP_BYTES))
        except TooLarge:
            yield GROUP_BYTES // BYTES_PER_STEP
            if len(group) > 1:
                count = len(group) // 2
                continue
            if not is_easier or room <= GROUP_BYTES:
                raise
            yield room // BYTES_PER_STEP
            part = compiled(own_sizes, own, inputs, group, room)
        else:
            count *= 2
        yield part.rows
        parts.insert(0, part)
        del waiting[-len(group) :]
    return Groups(parts)
