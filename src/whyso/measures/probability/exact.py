"""The exact engine for a factor graph: one junction tree, decision diagrams, or the goals in groups."""

from collections.abc import Sequence
from functools import partial

from whyso.measures.probability.junction import JunctionTree, Potential
from whyso.measures.probability.junction.stages import Scope
from whyso.measures.probability.race import HEAD_START, Exact, Rival, race, with_diagrams


def compiled(
    sizes: Sequence[int],
    potentials: Sequence[Potential],
    inputs: Sequence[Scope],
    outputs: Sequence[Scope],
    memory_bytes: int,
    may_split: bool = True,
) -> Exact:
    """Takes what a `JunctionTree` does, and raises TooLarge only if no engine fits."""
    model = sizes, potentials, inputs, outputs, memory_bytes

    def rivals() -> list[Rival[Exact]]:
        from whyso.measures.probability.diagrams.questions import diagram
        from whyso.measures.probability.goal_groups import in_groups

        found: list[Rival[Exact]] = [with_diagrams(diagram(*model), potentials, memory_bytes)]
        if may_split and len(outputs) > 1:
            found.append(Rival(in_groups(*model, partial(compiled, may_split=False)), HEAD_START))
        return found

    return race(partial(JunctionTree, *model), rivals)
