"""How the answer to a goal is read from a run under each measure, and given as Python's values or JSON."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

from whyso.evaluate import arithmetic, logic
from whyso.evaluate.answers import AnswerReader, Figure, Share
from whyso.explain.phrases import statement
from whyso.ground.backward.goals import GroundGoal
from whyso.language.figures import Style
from whyso.language.functions import as_printed
from whyso.language.model import Measure
from whyso.language.types import YES_NO, Compound, Ratio, Type, Value, shown, type_of_value
from whyso.measures import MEASURES
from whyso.tables.columns import NO_VALUE, UNKNOWN, Column

if TYPE_CHECKING:
    from whyso.evaluate.inference import Results


class CertainReader:
    fields: tuple[str, ...] = ("value",)

    def field(self, run: Results, goal: GroundGoal, name: str) -> Any:
        value = run.column(goal.term).value_at(0)
        return None if value is None else as_printed(value)

    def text(self, run: Results, goal: GroundGoal, style: Style) -> str:
        if run.state_at(goal.term, 0) == UNKNOWN:
            return f"{goal.key} is not decided"
        return statement(goal.key, self.field(run, goal, "value"), style)

    def shares(self, run: Results, goal: GroundGoal) -> list[Share]:
        return []

    def is_no(self, run: Results, goal: GroundGoal) -> bool:
        column = run.column(goal.term)
        return column.state_at(0) == NO_VALUE or (goal.type is YES_NO and column.value_at(0) is False)

    def columns(self, run: Results, goal: GroundGoal) -> dict[Figure, Column]:
        return {("value", None): arithmetic.as_printed(run.column(goal.term))}

    def layout(self, key: str, declared: Type, occurring: Collection[Value]) -> dict[str, Figure]:
        return {key: ("value", None)}

    def absent(self, declared: Type) -> Column:
        return logic.constant(declared.when_unstated)


class Measurable(Protocol):
    @property
    def measure(self) -> Measure: ...

    @property
    def is_quantity(self) -> bool: ...


CERTAIN = CertainReader()


def reader_of(goal: Measurable) -> AnswerReader:
    return reader_for(goal.measure, goal.is_quantity)


@cache
def reader_for(measure: Measure, is_quantity: bool) -> AnswerReader:
    if is_quantity:
        from whyso.measures.probability.answers import QuantityReader

        return QuantityReader()
    return CERTAIN if measure is Measure.CERTAIN else MEASURES[measure].answers


def plain(value: Any) -> Any:
    """As Python's own values. A `Ratio` becomes its nearest float, so that it can be looked up by one."""
    if type(value) is dict:
        for key in value:
            if type(key) is Ratio:
                return rekeyed(value, plain)
        return value
    if isinstance(value, Compound):
        return value.to_python(plain)
    return float(value) if type(value) is Ratio else value


def rekeyed(figures: Mapping[Any, Any], key_of: Callable[[Any], Any]) -> dict[Any, Any]:
    """With each key changed. The figures of keys that become the same are added."""
    merged: dict[Any, Any] = {}
    for key, figure in zip(map(key_of, figures), figures.values(), strict=True):
        merged[key] = merged[key] + figure if key in merged else figure
    return merged


def as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return rekeyed(value, lambda key: shown(as_json(key) if type(key) is Ratio else key))
    return type_of_value(value).to_json(value) if isinstance(value, Value) else value
