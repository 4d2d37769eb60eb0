"""What the numbers of one case say about a factor graph: which variables are barren, and which determined."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from whyso.measures.probability.junction.stages import Floats, Potential, Scope

# Rows that miss 1 by less than this do so by rounding alone.
ROUNDING = 1e-12

PotentialTest = Callable[[Potential], bool]


def each_case(
    sizes: Sequence[int], potentials: Sequence[Potential], inputs: Sequence[Scope], weights: Floats
) -> Iterator[list[Potential]]:
    """The potentials, followed by those inputs of the case that say anything."""
    shapes = [[sizes[variable] for variable in scope] for scope in inputs]
    ends = np.cumsum([0, *map(math.prod, shapes)]).tolist()
    weights = np.asarray(weights, np.float64)
    if weights.ndim != 2 or weights.shape[1] != ends[-1]:
        raise ValueError(f"weights must have shape (cases, {ends[-1]}), not {weights.shape}")
    if not ((weights >= 0) & (weights < np.inf)).all():
        raise ValueError("weights must be finite and not negative")
    for case in weights:
        tables = (
            case[start:end].reshape(shape) for start, end, shape in zip(ends, ends[1:], shapes, strict=False)
        )
        yield [*potentials, *(p for p in map(Potential, inputs, tables) if (p.weights != 1).any())]


def once_for_each_table(test: Callable[[Floats], bool]) -> PotentialTest:
    """Whether a potential ends in its latest variable, and passes the test. Gates share a few tables."""
    known: dict[int, bool] = {}

    def passes(potential: Potential) -> bool:
        scope, table = potential
        if not scope or scope[-1] != max(scope):
            return False
        if id(table) not in known:
            known[id(table)] = test(table)
        return known[id(table)]

    return passes


def conditional_test() -> PotentialTest:
    """Whether a potential gives the chances of its latest variable."""
    return once_for_each_table(
        lambda table: bool(table.max() <= 1 + ROUNDING and (abs(table.sum(axis=-1) - 1) <= ROUNDING).all())
    )


def is_function(table: Floats) -> bool:
    """No row leaves a choice."""
    return bool((np.count_nonzero(table, axis=-1) <= 1).all())


def split_barren(
    potentials: Sequence[Potential], kept: Iterable[int] = (), conditional: PotentialTest | None = None
) -> tuple[list[Potential], list[Potential]]:
    """The potentials that matter to the kept variables, and the barren ones.

    A variable is *barren* if nothing below it is observed or asked for. Its table then sums to 1, so it can
    be left out (Shachter, 1986). A caller with many cases passes one `conditional_test` for all of them.
    """
    mentions = Counter(chain(kept, *[potential.scope for potential in potentials]))
    conditional = conditional or conditional_test()
    barren = set()
    for number in sorted(range(len(potentials)), key=lambda n: potentials[n].scope[-1:], reverse=True):
        scope = potentials[number].scope
        if scope and mentions[scope[-1]] == 1 and conditional(potentials[number]):
            barren.add(number)
            mentions.subtract(scope)
    return [p for n, p in enumerate(potentials) if n not in barren], [potentials[n] for n in sorted(barren)]


def prune(
    sizes: Sequence[int], potentials: Sequence[Potential], kept: Collection[int]
) -> tuple[list[int], list[Potential]]:
    """Drop what is barren. Its variables keep their numbers, but have one state, so the total is the same."""
    needed, barren = split_barren(potentials, kept)
    remaining = list(sizes)
    for scope, _ in barren:
        remaining[scope[-1]] = 1
    return remaining, needed


def determined_by(given: Collection[int], potentials: Sequence[Potential]) -> set[int]:
    """The given variables, and all that have only one possible state once those are fixed."""
    known = set(given)
    function = once_for_each_table(is_function)
    for potential in sorted(potentials, key=lambda potential: potential.scope[-1:]):
        if known.issuperset(potential.scope[:-1]) and function(potential):
            known.add(potential.scope[-1])
    return known
