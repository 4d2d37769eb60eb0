"""A goal and the targets of a batch, in the terms of the one plan that serves them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from whyso.engine.engine import Engine
from whyso.engine.plans import Plan
from whyso.ground.backward.goals import GroundGoal
from whyso.ground.nodes import Node, identity, is_fault
from whyso.language.errors import CaseError, Error, ModelError, listed
from whyso.language.expressions import variables_in
from whyso.language.model import Goal, Measure
from whyso.language.term_text import as_value
from whyso.language.terms import Var, arguments_of
from whyso.language.types import ANY, YES_NO, Form, Type, Value, shown, type_of_value
from whyso.language.values import Instance, values_in_order
from whyso.learn.neural.circuit import Event
from whyso.measures.probability.network import Network
from whyso.tables.batch import Batch, Shape
from whyso.tables.cells import parse_value
from whyso.tables.columns import KNOWN, UNKNOWN, Column
from whyso.tables.conventions import distinct
from whyso.tables.distinct_cells import spread

NO_CASE = Batch(1, Shape(), {}, {})


def plan_for(engine: Engine, goals: tuple[str, ...], batch: Batch) -> Plan:
    read = engine.goals(goals).goals if goals else ()
    plans = [plan for plan, rows in engine.planner.assign(goals or ("",), read, batch) if len(rows)]
    if len(plans) > 1:
        cause = "the examples of this batch differ in an input that decides which atoms exist"
        raise CaseError(cause, hint="put those with the same value of it in a batch of their own")
    if failure := plans[0].failure:
        raise failure.of(failure.problems)
    return plans[0]


def batch_of(engine: Engine, given: Mapping[str, Any], size: int) -> Batch:
    """Each entry has a value for each example, or one for all. None is unknown."""
    if not isinstance(given, Mapping):
        raise CaseError("what is given must map names to values", hint='write {"total": sums}')
    columns: dict[Instance, Column] = {}
    for key, raw in given.items():
        cells = raw.tolist() if hasattr(raw, "tolist") else raw
        cells = cells if isinstance(cells, list | tuple) else [cells] * size
        if len(cells) != size:
            raise CaseError(f"{key} has {len(cells)} values for {size} examples", hint="give one for each")
        if instances := _instances(engine, key):
            columns |= _selected(key, instances, cells)
            continue
        instance, attribute = engine.cases.instance(key)
        if attribute.parameters and not instance.arguments:
            raise CaseError(f"{key} needs arguments", hint=f"write {key}({', '.join(attribute.parameters)})")
        codes, values = _parsed(key, cells, attribute.type)
        spelt = [v if v is None or attribute.type.values else engine.cases.spelling(v, None) for v in values]
        columns[instance] = spread(codes, spelt, {}, attribute.type)[0]
    return Batch(size, Shape(tuple(columns)), columns, {})


def _parsed(key: str, cells: Sequence[object], declared: Type) -> tuple[list[int], list[Value | None]]:
    codes, found = distinct(cells)
    try:
        return codes, [parse_value(cell, declared) for cell in found]
    except CaseError as error:
        raise error.at(key) from None


def _selected(
    key: str, instances: Mapping[Value, Instance], cells: Sequence[object]
) -> dict[Instance, Column]:
    """Evidence that, in each example, the instance with its value holds."""
    codes, values = _parsed(key, cells, ANY)
    places = {value: place for place, value in enumerate(instances)}
    for value in values:
        if value is not None and value not in places:
            hint = f"it can hold for {listed(map(shown, instances), 20)}"
            raise CaseError(f"{key} never holds for {shown(value)}", hint=hint)
    chosen = np.array([-1 if value is None else places[value] for value in values])[codes]
    states = np.where(chosen == np.arange(len(places))[:, None], KNOWN, UNKNOWN).astype(np.uint8)
    yes = np.ones(len(cells), np.bool_)
    return {each: Column(Form.TRUTH, yes, own) for each, own in zip(instances.values(), states, strict=True)}


@lru_cache(maxsize=256)
def _instances(engine: Engine, key: str) -> dict[Value, Instance]:
    """Those of a relation with a variable, by its value. Any other key has none."""
    if not isinstance(key, str) or "(" not in key or not _has_variables(engine.goals((key,)).goals[0]):
        return {}
    labelled = _labelled(engine, key, plan_for(engine, (key,), NO_CASE))
    return {label: engine.cases.instance(ground.key)[0] for label, ground in labelled}


def _has_variables(goal: Goal) -> bool:
    return bool(goal.call.size if goal.call else variables_in(goal.expression))


def _labelled(engine: Engine, text: str, plan: Plan) -> list[tuple[Value, GroundGoal]]:
    """The instances of a goal with one variable, in the order of its values."""
    (goal,) = engine.goals((text,)).goals
    found = []
    for ground in plan.goals.values():
        values: list[Any] = list(ground.bindings.values())
        if goal.call and ground.goal.call:
            pairs = zip(arguments_of(goal.call.body), arguments_of(ground.goal.call.body), strict=False)
            values = [as_value(value) for argument, value in pairs if type(argument) is Var]
        if len(values) != 1 or ground.type is not YES_NO:
            hint = "leave at most one argument of a yes/no attribute open, as in addition(a, b, Sum)"
            raise Error(f"{text} does not have one value for each example", hint=hint)
        found.append((values[0], ground))
    return sorted(found, key=lambda pair: (type_of_value(pair[0]).name, pair[0]))


def events_of(engine: Engine, text: str, plan: Plan, network: Network | None) -> list[tuple[Value, Event]]:
    """What each column of the goal's probabilities stands for."""
    if network is None or any(ground.measure is not Measure.CHANCE for ground in plan.goals.values()):
        raise ModelError(f"{text} is not a matter of chance", hint="ask for what follows from a network")

    def outcomes(ground: GroundGoal) -> list[Any]:
        assert isinstance(ground.term, Node)
        found = network.views[ground.term].outcomes
        if any(isinstance(outcome, Node) and not is_fault(outcome) for outcome in found):
            hint = "give its value as evidence to log_likelihood, or ask whether it has a given value"
            raise ModelError(f"the values that {text} can take differ between examples", hint=hint)
        return list(found)

    def event(ground: GroundGoal, value: Value) -> Event:
        assert isinstance(ground.term, Node)
        states = np.array([identity(outcome) == identity(value) for outcome in outcomes(ground)])
        return Event(network.views[ground.term].variable, states)

    if _has_variables(engine.goals((text,)).goals[0]):
        return [(label, event(ground, True)) for label, ground in _labelled(engine, text, plan)]
    (ground,) = plan.goals.values()
    possible = {outcome for outcome in outcomes(ground) if outcome is not None and not is_fault(outcome)}
    values = (True,) if ground.type is YES_NO else values_in_order(ground.type, possible)
    return [(value, event(ground, value)) for value in values]
