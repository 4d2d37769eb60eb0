"""Exact, independent samples of whole cases, given the evidence.

What the evidence depends on is drawn down a junction tree or a decision diagram, and the rest forwards from
its own tables. So a network with no evidence needs no tree, however wide it is.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from whyso.measures.probability.junction.descent import Descent, States
from whyso.measures.probability.junction.stages import Floats, Potential, Scope
from whyso.measures.probability.junction.structure import each_case, prune, split_barren
from whyso.measures.probability.methods._forward import Forward
from whyso.measures.probability.methods.interface import Settings
from whyso.measures.probability.methods.layout import lay_out, streams
from whyso.measures.probability.race import Rival, race, with_diagrams


class Source(Protocol):
    """See `Descent`."""

    log_total: float

    def draw(self, count: int, random: int) -> tuple[States, int]: ...


class Samples(NamedTuple):
    states: States
    """By sample and chosen variable. All are -1 for an impossible case."""
    log_total: float


def sample(
    sizes: Sequence[int],
    potentials: Sequence[Potential],
    inputs: Sequence[Scope],
    chosen: Sequence[int],
    weights: Floats,
    count: int,
    seed: int,
    memory_bytes: int,
) -> Samples:
    """Draw `count` worlds for one case. Raises TooLarge if the evidence needs a tree that does not fit."""
    Settings(seed=seed, samples=count).check()
    (factors,) = each_case(sizes, potentials, inputs, weights)
    sizes, potentials = prune(sizes, factors, chosen)
    states = np.full((count, len(chosen)), -1, np.intc)
    core, barren = split_barren(potentials)
    later = {scope[-1] for scope, _ in barren}
    earlier = sorted({*chosen, *(variable for scope, _ in barren for variable in scope)} - later)
    core_sizes = [1 if variable in later else size for variable, size in enumerate(sizes)]

    def rivals() -> list[Rival[Source]]:
        from whyso.measures.probability.diagrams.questions import sampler

        return [with_diagrams(sampler(core_sizes, core, earlier, memory_bytes), core, memory_bytes)]

    tree = race(
        lambda pause: Descent(core_sizes, core, earlier, memory_bytes, maximising=False, pause=pause), rivals
    )
    layout = lay_out(sizes, barren, memory_bytes)
    if layout is None or tree.log_total == -math.inf:
        return Samples(states, -math.inf)
    forward_random, tree_random = streams(2, seed, 0)
    forward = Forward(layout, np.array(sorted(later), np.int64), forward_random)
    done = 0
    for worlds in layout.blocks(count):
        worlds[:, earlier], tree_random = tree.draw(len(worlds), tree_random)
        forward.draw(worlds, np.empty(len(worlds)))
        states[done : done + len(worlds)] = worlds[:, list(chosen)]
        done += len(worlds)
    return Samples(states, tree.log_total)
