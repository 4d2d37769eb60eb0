"""Runs one case on both models, by ordinary queries, and compares what comes out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from whyso.engine.answers import Answer, Answers
from whyso.language.errors import Error, LimitError
from whyso.language.functions import equal
from whyso.language.model import Measure
from whyso.tables.columns import UNKNOWN
from whyso.verify.case_space import Case
from whyso.verify.diff.pair import SharedCases
from whyso.verify.examples import Outcome, outcome_of
from whyso.verify.findings import Entry, as_json
from whyso.verify.small_cases import simplified

# Two orders of summing the same chances differ by far less than either.
RELATIVE_TOLERANCE, LEAST_TOLERANCE = 1e-9, 1e-13
# Estimates differ only if they are this many standard errors apart.
SIGNIFICANT_ERRORS = 4
Numbers = TypeVar("Numbers", float, NDArray[np.float64])


def share_tolerance(share: Numbers) -> Numbers:
    """For a chance or another measure. It shrinks towards 0 and 1, so that 1e-10 differs from 9e-10."""
    return LEAST_TOLERANCE + RELATIVE_TOLERANCE * abs(share * (1 - abs(share)))


def quantity_tolerance(mean: Numbers, sd: Numbers) -> Numbers:
    return RELATIVE_TOLERANCE * (abs(mean) + sd)


class Run(NamedTuple):
    """What one model makes of a case."""

    case: Mapping[str, Entry]
    """The entries that are inputs of this model."""
    outcome: Outcome
    """Its `Answers`, or the `Error` that it raised."""

    @property
    def kind(self) -> str:
        """`answer`, `undecided` or `error`."""
        if isinstance(self.outcome, Error):
            return "error"
        states = (self.outcome.run.state_at(goal.term, 0) for goal in self.outcome.goals.values())
        return "undecided" if UNKNOWN in states else "answer"

    def to_dict(self) -> dict[str, Any]:
        """The case and its outcome as JSON values."""
        case = {"case": {name: as_json(entry) for name, entry in self.case.items()}}
        if isinstance(self.outcome, Error):
            return case | {"error": self.outcome.problems[0].cause}
        return case | {"answers": self.outcome.to_dict()["answers"]}

    def __str__(self) -> str:
        if isinstance(self.outcome, Error):
            return f"error: {self.outcome.problems[0].cause}"
        return "\n".join(map(str, self.outcome.values())) or "no instance"


class Comparison(NamedTuple):
    goal: str
    case: Mapping[str, Entry]
    old: Run
    new: Run
    is_fair: bool
    """False if a model meets a limit on size, or waits for an input that every case must give."""

    @property
    def kinds(self) -> tuple[str, str]:
        return self.old.kind, self.new.kind

    @property
    def is_answered(self) -> bool:
        return self.kinds == ("answer", "answer")

    @property
    def is_estimated(self) -> bool:
        return any(isinstance(run.outcome, Answers) and not run.outcome.exact for run in (self.old, self.new))

    @property
    def differs(self) -> bool:
        old, new = self.old.outcome, self.new.outcome
        if not self.is_fair or isinstance(old, Error) or isinstance(new, Error):
            return self.is_fair and self.old.kind != self.new.kind
        return old.keys() != new.keys() or not all(_agree(old, new, key) for key in old)


def compared(space: SharedCases, goal: str, case: Case) -> Comparison:
    whole, *own = space.entries(case, goal)
    old, new = (
        Run(given, outcome_of(e, goal, given)) for e, given in zip(space.pair.engines, own, strict=True)
    )
    return Comparison(goal, whole, old, new, _is_fair(space, old) and _is_fair(space, new))


def _is_fair(space: SharedCases, run: Run) -> bool:
    if isinstance(run.outcome, Error) or run.kind == "answer":
        return not isinstance(run.outcome, LimitError)
    missing = {name.partition("(")[0] for answer in run.outcome.values() for name in answer.missing}
    return not missing.isdisjoint(space.omissible)


def smallest(space: SharedCases, found: Comparison, case: Case) -> Comparison:
    """A model that answers must go on answering, or any case would shrink to one that decides nothing."""

    def shows(case: Case) -> bool:
        tried = compared(space, found.goal, case)
        return tried.kinds == found.kinds and tried.differs

    small = simplified(space, case, lambda cases: map(shows, cases))
    return compared(space, found.goal, small) if shows(small) else found


def _agree(old: Answers, new: Answers, key: str) -> bool:
    goal, other = old.goals[key], new.goals[key]
    if goal.measure is not other.measure or old[key].fields != new[key].fields:
        return False
    margin = SIGNIFICANT_ERRORS * (_largest_error(old, key) + _largest_error(new, key))
    if goal.measure is not Measure.CERTAIN:
        return all(_are_close(old[key], new[key], field, margin) for field in old[key].fields)
    one, another = old.run.column(goal.term), new.run.column(other.term)
    a, b = one.value_at(0), another.value_at(0)
    if a is None or b is None:
        return one.state_at(0) == another.state_at(0)
    return equal(a, b) or (isinstance(a, int | float) and isinstance(b, int | float) and abs(a - b) < margin)


def _largest_error(answers: Answers, key: str) -> float:
    columns = () if answers.exact else answers.margins.of_goal(answers.goals[key]).values()
    errors = (column.value_at(0) for column in columns)
    return max((error for error in errors if isinstance(error, int | float)), default=0)


def _are_close(old: Answer, new: Answer, field: str, margin: float) -> bool:
    one, other = getattr(old, field), getattr(new, field)
    if one is None or other is None:
        return one is other
    if "mean" in old.fields:
        return bool(abs(one - other) <= margin + quantity_tolerance(old.mean or 0.0, old.sd or 0.0))
    one, other = (each if isinstance(each, dict) else {None: each} for each in (one, other))
    pairs = ((one.get(value, 0), other.get(value, 0)) for value in one.keys() | other)
    return all(abs(a - b) <= margin + share_tolerance(a) for a, b in pairs)
