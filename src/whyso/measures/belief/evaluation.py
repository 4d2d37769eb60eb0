"""Belief, plausibility and the pignistic probability (Smets, 1990) of whatever follows from some frames."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate import arithmetic, causes, logic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.logic import highest_state
from whyso.evaluate.operations import Numbers, OperationWith, folded, numeric, with_state
from whyso.evaluate.threads import stop_if_abandoned
from whyso.ground.nodes import Node, Operation
from whyso.language.builtins import BUILTINS
from whyso.language.errors import LimitError, Problem, listed
from whyso.language.graphs import reachable
from whyso.language.limits import past_limit
from whyso.language.model import Measure
from whyso.measures.belief.dempster import Combined, Masses, TooManySets, combine, memberships
from whyso.measures.belief.frames import FIELDS, Frame, Question
from whyso.tables.batch import Batch, Shape
from whyso.tables.columns import FAULT, KNOWN, UNKNOWN, Column, Form, States

Rows = NDArray[np.intp]
MASSES_AT_ONCE = 1 << 22
# A world is one value for each frame. Worlds are far cheaper than focal sets, since each is a few bytes and
# is evaluated once for all rows, so the limit `focal_sets` allows this many times more of them.
WORLDS_PER_SET = 50
CELLS_PER_SET = 2000


class Weighed(Column):
    """A column that only has states, and carries the figures from which other nodes pick."""

    __slots__ = ("figures", "undecided")

    def __init__(self, values: int, rows: int, state: States | None) -> None:
        super().__init__(Form.TRUTH, logic.NOWHERE, state)
        self.figures = {field: np.zeros((values, rows)) for field in FIELDS} | {
            "conflict": np.zeros((1, rows))
        }
        self.undecided = np.zeros(rows, np.bool_)
        """Where an unknown input leaves the outcome open in some world that holds mass."""


def _operands(
    question: Question, parts: Sequence[Column]
) -> tuple[list[list[Masses]], list[Column], States | None]:
    """The sources of each frame, the leaves, and the state that the operands give the result."""
    count = len(parts) - 2 * len(question.leaves)
    masses = [numeric(part) for part in parts[:count]]
    each = (np.where(mass.where(KNOWN), mass.data, 0.0) for mass in masses)
    sources: list[list[Masses]] = [
        [[(members, next(each)) for members in source.sets] for source in frame.sources]
        for frame in question.frames
    ]
    leaves, watches = parts[count : count + len(question.leaves)], parts[count + len(question.leaves) :]
    waiting = logic.anywhere(watch.where(UNKNOWN) for watch in watches)
    return sources, list(leaves), with_state(highest_state(masses), waiting, UNKNOWN)


def _weigh(question: Question, parts: Sequence[Column]) -> Column:
    sources, leaves, state = _operands(question, parts)
    rows = max((len(each) for part in parts for each in (part.data, part.where(KNOWN))), default=1)
    weighed = Weighed(len(question.values), rows, state)
    faulty = np.zeros(rows, np.bool_)
    for group in _alike(leaves, rows):
        outcomes = (
            None if isinstance(question.nodes[-1], Frame) else _outcomes(question, leaves, int(group[0]))
        )
        for part, combined in _combinations(question, sources, group):
            counts, sizes = _counts(question, outcomes, combined)
            masses = reduce(_joint, [each.masses for each in combined])
            found, undecided, broken = counts[:-2], counts[-2], counts[-1]
            weighed.figures["belief"][:, part] = (found == sizes) @ masses
            weighed.figures["plausibility"][:, part] = (found + undecided > 0) @ masses
            weighed.figures["pignistic"][:, part] = (found / sizes) @ masses
            weighed.figures["conflict"][0, part] = combined[0].conflict
            weighed.undecided[part] = undecided @ masses > 0
            faulty[part] = (broken @ masses > 0) | ~masses.any(axis=0)
    weighed.state = with_state(state, faulty, FAULT)
    return weighed


def _joint(one: Numbers, other: Numbers) -> Numbers:
    return (one[:, None] * other[None]).reshape(len(one) * len(other), one.shape[1])


def _alike(leaves: Sequence[Column], rows: int) -> list[Rows]:
    """The rows, in groups that agree on every leaf."""
    codes = np.zeros(rows, np.intp)
    for leaf in map(logic.coded, leaves):
        own = np.where(leaf.where(KNOWN), leaf.data + 4, 0 if leaf.state is None else leaf.state)
        codes = np.unique(codes * (len(leaf.labels) + 4) + own, return_inverse=True)[1]
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def _combinations(
    question: Question, sources: list[list[Masses]], rows: Rows
) -> Iterator[tuple[Rows, list[Combined]]]:
    """Rows with too many sets between them are split into parts, so that the limit applies to one case."""
    limit = question.frames[0].most_sets
    waiting = [rows]
    while waiting:
        stop_if_abandoned()
        part = waiting.pop()
        most = limit if len(part) == 1 else min(limit, MASSES_AT_ONCE // len(part))
        try:
            combined = [
                combine([_of_rows(source, part) for source in each], len(frame.values), len(part), most)
                for frame, each in zip(question.frames, sources, strict=True)
            ]
            if math.prod(len(each.sets) for each in combined) > most:
                raise TooManySets
        except TooManySets:
            if len(part) == 1:
                raise _too_large(question, f"give mass to more than {limit:,} sets of values") from None
            waiting += np.array_split(part, min(len(part), 4))[::-1]
        else:
            yield part, combined


def _of_rows(source: Masses, rows: Rows) -> Masses:
    return [(members, mass if len(mass) == 1 else mass[rows]) for members, mass in source]


def _too_large(question: Question, what: str) -> LimitError:
    names = listed((str(frame.instance) for frame in question.frames), most=6)
    otherwise = "use sets that are nested or apart, as in a hierarchy"
    if len(question.frames) > 1:
        otherwise = "let one condition tie fewer of them together"
    return past_limit("focal_sets", f"the sources for {names} {what}", question.frames[0].span, otherwise)


def _worlds(question: Question, leaves: Sequence[Column], row: int) -> Evaluation:
    """The certain rules, evaluated with a row for each combination of the frames' values."""
    sizes = [len(frame.values) for frame in question.frames]
    count, limit = math.prod(sizes), question.frames[0].most_sets
    if count > limit * WORLDS_PER_SET or count * (len(question.values) + 2) > limit * CELLS_PER_SET:
        raise _too_large(question, f"are about {count:,} combinations of values, which is too many to weigh")
    worlds = Evaluation(Batch(count, Shape(), {}, {}))
    for node, leaf in zip(question.leaves, leaves, strict=True):
        worlds.columns[node] = leaf.take(np.array([row]))
    for frame, codes in zip(question.frames, np.unravel_index(np.arange(count), sizes), strict=True):
        worlds.columns[frame] = Column.of(frame.values).take(codes)
    for node in question.nodes:
        if not isinstance(node, Frame):
            worlds.evaluate(node)
    return worlds


def _outcomes(question: Question, leaves: Sequence[Column], row: int) -> Numbers:
    """For each value, then for undecided and for faulty: a table over the worlds, with 1 where that holds."""
    worlds = _worlds(question, leaves, row)
    result = worlds.columns[question.nodes[-1]]
    masks = [
        logic.holds(arithmetic.apply(BUILTINS["="], (result, logic.constant(value))))
        for value in question.values
    ]
    masks += [result.where(UNKNOWN), result.where(FAULT)]
    table = np.array([np.broadcast_to(mask, worlds.batch.size) for mask in masks], np.float64)
    return table.reshape(len(masks), *(len(frame.values) for frame in question.frames))


def _counts(
    question: Question, outcomes: Numbers | None, combined: Sequence[Combined]
) -> tuple[Numbers, Numbers]:
    """For each choice of one set from each frame: its worlds with each outcome, and its worlds in all."""
    tables = [memberships(c.sets, len(f.values)) for c, f in zip(combined, question.frames, strict=True)]
    sizes = reduce(lambda a, b: np.outer(a, b).ravel(), [table.sum(axis=1) for table in tables])
    if outcomes is None:
        frame = question.frames[0].values
        asked = (
            tables[0].T if frame == question.values else tables[0].T[list(map(frame.index, question.values))]
        )
        return np.concatenate([asked, np.zeros((2, len(sizes)))]), sizes
    for table in tables:
        outcomes = np.tensordot(outcomes, table, (1, 1))
    return outcomes.reshape(len(outcomes), len(sizes)), sizes


def _fault(question: Question, parts: Sequence[Column]) -> Problem | None:
    sources, leaves, state = _operands(question, parts)
    if state is not None and state.any():
        return None
    ((_, combined),) = _combinations(question, sources, np.zeros(1, np.intp))
    for frame, each, result in zip(question.frames, sources, combined, strict=True):
        if not result.sets:
            return _total_conflict(frame, each)
    worlds = _worlds(question, leaves, 0)
    held = [memberships(c.sets, len(f.values)).any(0) for c, f in zip(combined, question.frames, strict=True)]
    top = question.nodes[-1]
    world = int((reduce(np.logical_and.outer, held).ravel() & worlds.columns[top].where(FAULT)).argmax())

    def faulty_parts(node: Node) -> list[Node]:
        inside = [part for part in causes.undecided_parts(worlds, node, world) if part not in question.leaves]
        return [part for part in inside if worlds.columns[part].state_at(world) == FAULT]

    return next(
        filter(None, (causes.own_fault(worlds, n, world) for n in reachable([top], faulty_parts))), None
    )


def _total_conflict(frame: Frame, sources: Sequence[Masses]) -> Problem:
    """The error for a conflict of 1. It names a set of sources that clash, from which none can be dropped."""
    size = len(frame.values)

    def allowed(source: Masses) -> int:
        held = combine([source], size, 1, frame.most_sets).sets
        return reduce(lambda a, b: a | b, held, 0)

    def clash(places: list[int]) -> bool:
        return not reduce(lambda a, b: a & b, [possible[place] for place in places], (1 << size) - 1)

    possible = [allowed(source) for source in sources]
    needed = list(range(len(sources)))
    for place in range(len(sources)):
        if clash(others := [other for other in needed if other != place]):
            needed = others
    culprits = [frame.sources[place].claim for place in needed]
    names = " and ".join(source.owner for source in culprits)
    cause = f"the sources for {frame.instance} are in total conflict: no value is left by {names}"
    hint = 'leave some mass to the whole frame, by lower masses or with "discounted by 0.1"'
    return Problem(cause, culprits[-1].span, hint)


class Weigh(OperationWith[Question]):
    """(the frames' masses..., leaves..., whether each leaf has a value...): every figure, as `Weighed`."""

    __slots__ = ()
    defined_by = Measure.MASS

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return _weigh(self.detail, parts)

    def fault(self, parts: Sequence[Column]) -> Problem | None:
        return _fault(self.detail, parts)


class Pick(OperationWith[tuple[str, int]]):
    """One figure of a `Weigh`, by its field and the place of its value."""

    __slots__ = ()
    defined_by = Measure.MASS

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        (field, place), (weighed,) = self.detail, parts
        assert isinstance(weighed, Weighed)
        state = (
            with_state(weighed.state, weighed.undecided, UNKNOWN) if field == "pignistic" else weighed.state
        )
        return Column.approximate(np.minimum(weighed.figures[field][place], 1), state)


class AllIndependent(Operation):
    """A figure for an `and` of conditions that share no frame."""

    __slots__ = ()
    defined_by = Measure.MASS
    settles_as = "and"

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return folded(np.multiply, parts, lambda part: part == 0)


class AnyIndependent(Operation):
    """A figure for an `or` of conditions that share no frame."""

    __slots__ = ()
    defined_by = Measure.MASS
    settles_as = "or"

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        return folded(lambda a, b: a + b * (1 - a), parts, lambda part: part == 1)
