"""How the answer to a goal is read from a run, under each measure."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from whyso.engine.runs import Run
from whyso.evaluate import arithmetic, logic
from whyso.explain.phrases import chances_text, figures_shares, figures_text, probability_text, statement
from whyso.ground.backward.goals import GroundGoal
from whyso.ground.nodes import Node, Report
from whyso.language.functions import as_printed
from whyso.language.model import Measure
from whyso.language.values import Kind, Type, Value, shown, values_in_order
from whyso.tables.columns import NO_VALUE, UNKNOWN, Column, Form

Figure: TypeAlias = tuple[str, Value | None]
Share: TypeAlias = tuple[str, float, str]


class Reading:
    """That of a certain goal. A run of one case has fields; any run has columns."""

    fields: tuple[str, ...] = ("value",)

    def field(self, run: Run, goal: GroundGoal, name: str) -> Any:
        value = run.column(goal.term).value_at(0)
        return None if value is None else as_printed(value)

    def text(self, run: Run, goal: GroundGoal, unit: str) -> str:
        if run.state_at(goal.term, 0) == UNKNOWN:
            return f"{goal.key} is not decided"
        return statement(goal.key, self.field(run, goal, "value"), unit)

    def shares(self, run: Run, goal: GroundGoal) -> list[Share]:
        return []

    def is_no(self, run: Run, goal: GroundGoal) -> bool:
        """Whether this instance of a goal with variables is not worth listing, as the case stands."""
        column = run.column(goal.term)
        return column.state_at(0) == NO_VALUE or (
            goal.type.kind is Kind.YES_NO and column.value_at(0) is False
        )

    def columns(self, run: Run, goal: GroundGoal) -> dict[Figure, Column]:
        return {("value", None): arithmetic.as_printed(run.column(goal.term))}

    def layout(self, key: str, declared: Type, occurring: Collection[Value]) -> dict[str, Figure]:
        """The columns of a scored table, by name."""
        return {key: ("value", None)}

    def absent(self, declared: Type) -> Column:
        """For rows in which a goal with variables has no such instance."""
        return logic.constant(False if declared.kind is Kind.YES_NO else None)


class Chances(Reading):
    fields = ("probability",)

    def field(self, run: Run, goal: GroundGoal, name: str) -> Any:
        assert isinstance(goal.term, Node)
        return run.posterior_of(goal.term).report(goal.term, goal.type, 0)

    def text(self, run: Run, goal: GroundGoal, unit: str) -> str:
        chances = self.field(run, goal, "probability")
        return (
            f"{goal.key} has no probability yet"
            if chances is None
            else f"{goal.key}: {chances_text(chances)}"
        )

    def shares(self, run: Run, goal: GroundGoal) -> list[Share]:
        chances = self.field(run, goal, "probability")
        if chances is None:
            return []
        assert isinstance(goal.term, Node)
        errors: Any = run.posterior_of(goal.term).error(goal.term, goal.type, 0)

        def figure(p: float, error: float | None) -> str:
            return probability_text(p) + ("" if error is None else f" ± {error:.2g}")

        if isinstance(chances, dict):
            return [(shown(value), p, figure(p, errors and errors[value])) for value, p in chances.items()]
        return [("", chances, figure(chances, errors))]

    def is_no(self, run: Run, goal: GroundGoal) -> bool:
        return False

    def columns(self, run: Run, goal: GroundGoal) -> dict[Figure, Column]:
        """Under None is the column of any value that does not occur."""
        assert isinstance(goal.term, Node)
        posterior = run.posterior_of(goal.term)
        state = posterior.state(goal.term)
        chances = [(None, np.zeros(1)), *posterior.distribution(goal.term).items()]
        return {("probability", value): Column(Form.NUMBER, p, state) for value, p in chances}

    def layout(self, key: str, declared: Type, occurring: Collection[Value]) -> dict[str, Figure]:
        if declared.kind is Kind.YES_NO:
            return {key: ("probability", True)}
        return {f"{key}={shown(v)}": ("probability", v) for v in values_in_order(declared, occurring)}

    def absent(self, declared: Type) -> Column:
        return logic.constant(0)


class Figures(Reading):
    """That of a goal whose term is a REPORT. `support` is the field that is 0 where nothing speaks for it."""

    def __init__(self, fields: tuple[str, ...], support: str, absent: int | None = 0) -> None:
        self.fields = fields
        self._support = support
        self._absent = absent

    def field(self, run: Run, goal: GroundGoal, name: str) -> Any:
        return self._figures(run, goal)[name]

    def text(self, run: Run, goal: GroundGoal, unit: str) -> str:
        return figures_text(goal.key, self._figures(run, goal))

    def shares(self, run: Run, goal: GroundGoal) -> list[Share]:
        return figures_shares(self._figures(run, goal))

    def is_no(self, run: Run, goal: GroundGoal) -> bool:
        support = self.field(run, goal, self._support)
        return not any(support.values()) if isinstance(support, dict) else bool(support == 0)

    def columns(self, run: Run, goal: GroundGoal) -> dict[Figure, Column]:
        assert isinstance(goal.term, Report)
        columns = (arithmetic.as_printed(run.column(term)) for term in goal.term.children)
        figures = zip(goal.term.figures, columns, strict=True)
        return {(field, value): column for (field, value), column in figures if not isinstance(value, Node)}

    def layout(self, key: str, declared: Type, occurring: Collection[Value]) -> dict[str, Figure]:
        """Any field but the first is named as its readout would be written."""
        named: dict[str, Figure] = {}
        for field in self.fields:
            is_single = declared.kind is Kind.YES_NO or field == "conflict"
            for value in (None,) if is_single else values_in_order(declared, occurring):
                name = key if value is None else f"{key}={shown(value)}"
                named[name if field == self.fields[0] else f"{field}({name})"] = field, value
        return named

    def absent(self, declared: Type) -> Column:
        return logic.constant(self._absent)

    def _figures(self, run: Run, goal: GroundGoal) -> dict[str, Any]:
        from whyso.measures.calculus import fields_of

        assert isinstance(goal.term, Report)
        return fields_of(
            goal.term, self.fields, [run.column(term).value_at(0) for term in goal.term.children]
        )


READINGS = {
    Measure.CERTAIN: Reading(),
    Measure.CHANCE: Chances(),
    Measure.CERTAINTY: Figures(("certainty",), "certainty"),
    Measure.FUZZY: Figures(("degree",), "degree"),
    Measure.MASS: Figures(("belief", "plausibility", "pignistic", "conflict"), "plausibility", absent=None),
}
