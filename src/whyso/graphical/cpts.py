"""An attribute's conditional probability table (CPT), as the columns of a frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import TypeAlias

import numpy as np

from whyso.engine.case_tables import chances_by_case, free, only, tidied
from whyso.engine.engine import Engine
from whyso.formats import kb
from whyso.formats.loader import suffix_of
from whyso.formats.networks.network import Variable
from whyso.graphical.dependencies import uses_of_rule
from whyso.graphical.outline import Outline
from whyso.language.dependencies import read_by
from whyso.language.draft import ChanceTable
from whyso.language.errors import ModelError
from whyso.language.expressions import Constant, is_apply, walk
from whyso.language.graphs import reachable
from whyso.language.model import Attribute, Conclusion, Measure, Origin
from whyso.language.types import YES_NO, Value, shown

Columns: TypeAlias = dict[str, list[Value | None]]


def check_has_table(attribute: Attribute) -> None:
    """Refuse what no table of chances can stand for."""
    for reason, hint in _obstacles(attribute):
        raise ModelError(f"{attribute.name} has no table of chances, since {reason}", hint=hint)


def _obstacles(attribute: Attribute) -> Iterator[tuple[str, str]]:
    name = attribute.name
    if attribute.forced:
        yield "an intervention has set it", "ask the model from before do"
    if attribute.is_decision:
        yield "it is a decision", "query it, and read the answer's payoffs or policy"
    if attribute.is_quantity:
        yield (
            "it is a continuous quantity",
            "query it for its mean and sd, or edit its distribution in the text",
        )
    if attribute.predicate:
        yield "it is a predicate of a logic program", "query it with its causes given"
    if attribute.measure not in (Measure.CERTAIN, Measure.CHANCE):
        yield f"its measure is {attribute.measure}", "score a frame of cases instead"
    if any(table.network for table in attribute.tables):
        yield "a neural network gives them", "query it instead"
    if other := next(
        (c.atom.name for r in attribute.rules for c in r.conclusions if c.atom.name != name), None
    ):
        yield (
            f"it shares one choice with {other}",
            "save the model as .bif, which gives each a table, and load that",
        )


def cpt(engine: Engine, name: str) -> Columns:
    outline = Outline(engine)
    attribute = outline.attribute(name)
    check_has_table(attribute)
    name, attributes = attribute.name, engine.knowledge.attributes
    if attribute.measure is Measure.CERTAIN:
        raise ModelError(
            f"{name} has no table of chances, since it is certain", hint="score a frame of cases instead"
        )
    if not (attribute.tables or attribute.rules):
        raise ModelError(
            f"{name} has no table of chances, since only factors weigh it", hint="ask kb.joint instead"
        )
    dependencies = engine.program.dependencies

    def is_folded(each: str) -> bool:
        """Constants are worked into the numbers."""
        behind = (attributes[other] for other in dependencies.behind([each]))
        return each in outline.helpers or (
            attributes[each].measure is Measure.CERTAIN
            and not any(a.asking or a.is_decision or a.measure is not Measure.CERTAIN for a in behind)
        )

    def read_for_chances(each: str) -> list[str]:
        """Unlike its parents, these leave out what only says when it is asked."""
        own = attributes[each]
        names = [parent.name for table in own.tables for parent in table.parents]
        return names + [use.name for rule in (*own.rules, *own.defaults) for use in uses_of_rule(rule)]

    reached = reachable(
        [name], lambda each: read_for_chances(each) if each == name or is_folded(each) else ()
    )
    parents = [attributes[each] for each in reached[1:] if not is_folded(each)]
    obstacle = next(_not_enumerable(attribute, parents, name in outline.descendants(name)), None)
    if obstacle is not None:
        if written := _as_written(engine, attribute):
            return written
        hint = "give its causes in a frame to score, or write its chances as one table of numbers"
        raise ModelError(f"the chances of {name} make no table, since {obstacle}", attribute.span, hint)
    variables = [Variable(each, each.type.values) for each in parents]
    values = attribute.type.values
    axes = [[parent.name for parent in table.parents] for table in attribute.tables]
    if axes == [[each.name for each in parents]] and not attribute.rules:
        weights = attribute.tables[0].weights.reshape(-1, len(values))
    else:
        local = {each: attributes[each] for each in reached} | {each.name: free(each) for each in variables}
        local = {
            n: each._replace(asking=None) if each.measure is Measure.CHANCE else each
            for n, each in local.items()
        }
        part = Engine(only(engine.knowledge._replace(requirements=()), local), engine.limits)
        values, weights = chances_by_case(Variable(attribute, values), variables, part)
        weights[~weights.any(axis=1)] = np.nan
    cases = zip(*product(*(each.values for each in variables)), strict=True)
    columns: Columns = {each.name: list(cells) for each, cells in zip(variables, cases, strict=True)}
    return columns | dict(zip(_headings(name, values), tidied(weights).T.tolist(), strict=True))


def _headings(name: str, values: Sequence[Value]) -> list[str]:
    return [f"{name}={shown(value)}" for value in values]


def _not_enumerable(attribute: Attribute, parents: Sequence[Attribute], is_recursive: bool) -> Iterator[str]:
    for each in (attribute, *parents):
        if each.parameters:
            yield f"{each.name} has arguments, and they are not one statement of plain numbers"
    for each in parents:
        if not each.type.values:
            yield f"{each.name} does not list its values"
    if is_recursive:
        yield "it is among its own causes"
    for rule in (*attribute.rules, *attribute.defaults):
        if any(use.readout for use in uses_of_rule(rule)) or any(
            is_apply(p, "known") for p in walk(*read_by(rule))
        ):
            yield "they depend on what the case leaves unknown"


def _as_written(engine: Engine, attribute: Attribute) -> Columns | None:
    """The rows of its one `chance` statement, with each cell as text, if its chances are plain numbers."""
    rules = [rule for rule in attribute.rules if rule.origin is not Origin.GAP]
    rows = [(row.span, row.outcomes) for table in attribute.tables for row in table.rows]
    rows += [(rule.span, rule.conclusions) for rule in rules]
    chances = [_numbers(outcomes, attribute) for _, outcomes in rows]
    if not (rows and all(chances)) or attribute.facts or suffix_of(rows[0][0].source.name) != ".kb":
        return None
    columns: Columns = {}
    if not (len(rows) == len(rules) == 1 and rules[0].origin is Origin.CHANCE):
        statements = kb.parse(rows[0][0].source, engine.limits).statements
        starts = [span.start for span, _ in rows]
        tables = (each for each in statements if isinstance(each, ChanceTable))
        table = next((each for each in tables if [row.span.start for row in each.rows] == starts), None)
        if table is None:
            return None
        for place, column in enumerate(table.columns):
            cells = (row.cells[place] for row in table.rows)
            columns[column.span.text] = ["any" if cell is None else cell.span.text for cell in cells]
    values = attribute.type.values or tuple({value: None for own in chances for value in own})
    headings = _headings(attribute.name, values)
    return columns | {h: [own.get(v, 0.0) for own in chances] for h, v in zip(headings, values, strict=True)}


def _numbers(outcomes: Sequence[Conclusion], attribute: Attribute) -> dict[Value, float]:
    """Empty unless they are all constants."""
    found = {}
    for _, value, amount, _ in outcomes:
        if not (
            isinstance(value, Constant)
            and isinstance(amount, Constant)
            and isinstance(amount.value, int | float)
        ):
            return {}
        found[value.value] = float(amount.value)
    if attribute.type is YES_NO:
        found.setdefault(False, round(1 - found.get(True, 0), 15))
    return found
