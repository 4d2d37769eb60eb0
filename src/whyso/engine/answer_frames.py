"""The answers to one case as a data frame, with a row for each goal and value."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from whyso.tables.small_frames import frame_of

OF_THE_GOAL = ("value", "mean", "sd", "conflict")
"""The fields that have one figure for the whole goal, and not one for each of its values."""


def answers_frame(answers: Mapping[str, Mapping[str, Any]], library: str) -> Any:
    """From the fields of each answer, which may include `error`, and a decision's `payoff`."""
    rows = [{"goal": goal, **row} for goal, fields in answers.items() for row in _rows(fields)]
    names = dict.fromkeys(["goal", "value", *(name for row in rows for name in row)])
    return frame_of({name: [row.get(name) for row in rows] for name in names}, library)


def _rows(fields: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    shared: dict[str, Any] = {}
    by_value: dict[str, Mapping[Any, Any]] = {}
    for name, measure, figure in _columns(fields):
        if measure in OF_THE_GOAL or figure is None:
            shared[name] = figure
        elif isinstance(figure, dict):
            by_value[name] = figure
        elif measure == "probability":
            by_value[name] = {False: round(1 - figure, 15) if name == measure else figure, True: figure}
        else:
            by_value[name] = {True: figure}
    if "payoff" in by_value:
        by_value["chosen"] = {option: option == shared["value"] for option in by_value["payoff"]}
    values = dict.fromkeys(value for figures in by_value.values() for value in figures)
    for value in values:
        yield {**{name: figures.get(value) for name, figures in by_value.items()}, **shared, "value": value}
    if not values:
        yield dict.fromkeys(by_value) | shared


def _columns(fields: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Each column, the field that it is laid out like, and its figures."""
    measures = [name for name in fields if name not in ("error", "payoff")]
    for name, figure in fields.items():
        if name != "error":
            yield name, name, figure
        elif len(measures) == 1:
            yield name, measures[0], figure
        else:
            yield from ((f"{measure}_error", measure, figure[measure]) for measure in measures)
