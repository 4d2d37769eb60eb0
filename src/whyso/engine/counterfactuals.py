"""The fewest changes of answers that give a certain goal another value. Each is found by running it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from whyso.engine.plans import Planner
from whyso.engine.runs import Run
from whyso.engine.schedule import PlanStep
from whyso.engine.suppositions import Supposition, Trials, supposing
from whyso.evaluate import logic
from whyso.ground.backward.goals import GroundGoal
from whyso.ground.nodes import Input, Node, cone, is_comparison
from whyso.ground.program import Program
from whyso.language.functions import ceil, divide, equal, floor, multiply, round_half_away
from whyso.language.limits import Limits
from whyso.language.types import Ordered, Quantity, Type, Value, type_of_value
from whyso.language.values import Instance
from whyso.tables.batch import Batch
from whyso.tables.columns import KNOWN, NO_VALUE

MOST_TRIALS = 20_000
MOST_BOUNDARIES = 8
MOST_DECIMALS = 6
FARTHEST_STEPS = 2**40
OTHER_TEXT = "something else"


class Change(NamedTuple):
    """A change to the case that would alter an answer."""

    entries: dict[str, Value]
    """What to give in place of, or beside, the entries of the case."""
    value: Value | None
    """What the goal then comes to. None is no value."""


class Found(NamedTuple):
    changes: list[Change]
    size: int
    """How many answers each one changes; if there is none, the most that were changed at once."""


def smallest_changes(program: Program, limits: Limits, case: Batch, goal: GroundGoal) -> Found:
    """One for each smallest set of inputs, as near to the case as can be. Lists are left as they are."""
    planner = Planner(program, limits)

    def outcomes(suppositions: Sequence[Supposition]) -> Iterator[tuple[int, Value | None] | None]:
        trials = Trials(planner, (), [goal.goal], supposing(program.knowledge, case, suppositions))
        for is_sound, (state, value) in zip(trials.is_sound, trials.values(goal.key), strict=True):
            yield (state, value) if is_sound and state in (KNOWN, NO_VALUE) else None

    now = next(outcomes([{}]))
    if now is None:
        return Found([], 0)
    # The values worth trying come from the comparisons, which an index hides.
    spelt_out = Planner(program.spelt_out(), limits)
    options = Options(
        spelt_out, case, goal, is_amount=isinstance(type_of_value(now[1]), Quantity)
    ).of_inputs()
    # The coefficients of the product of (1 + n x) count the trials of each size.
    counts = [1]
    for values in options.values():
        counts = [a + b * len(values) for a, b in zip([*counts, 0], [0, *counts], strict=True)]
    for size in range(1, len(counts)):
        if size > 1 and sum(counts[: size + 1]) > MOST_TRIALS:
            return Found([], size - 1)
        tried = [
            dict(zip(inputs, values, strict=True))
            for inputs in combinations(options, size)
            for values in product(*map(options.__getitem__, inputs))
        ]
        found: dict[tuple[Instance, ...], Change] = {}
        for entries, then in zip(tried, outcomes(tried), strict=True):
            if then and (then[0] != now[0] or (then[0] == KNOWN and not equal(then[1], now[1]))):
                found.setdefault(tuple(entries), Change({str(i): v for i, v in entries.items()}, then[1]))
        if found:
            return Found(list(found.values()), size)
    return Found([], len(options))


def _decimals(value: Value | None) -> int:
    if not isinstance(value, float):
        return 0
    return next((places for places in range(MOST_DECIMALS) if round(value, places) == value), MOST_DECIMALS)


class Options:
    """The other values worth trying for each input, nearest first."""

    def __init__(self, planner: Planner, case: Batch, goal: GroundGoal, is_amount: bool) -> None:
        self._plan = plan = next(plan for plan, rows in planner.assign((), [goal.goal], case) if len(rows))
        self._knowledge = planner.program.knowledge
        self._case = case
        self._run = Run(case, plan.steps)
        self._is_amount = is_amount
        self._guarded = set(cone((node for node, _ in plan.guards), ()))
        self._goal = plan.goals[goal.key].term if goal.key in plan.goals else None

    def of_inputs(self) -> dict[Instance, list[Value]]:
        nodes = cone([self._goal, *self._guarded], ())
        inputs: dict[Instance, Input | None] = {
            node.instance: node for node in nodes if isinstance(node, Input)
        }
        for inference in self._plan.inferences:
            inputs.update((o.instance, None) for o in inference.evidence.observations if o.type.values)
        found = {}
        for instance, node in inputs.items():
            attribute = self._knowledge.attributes[instance.name]
            if len(instance.arguments) == len(attribute.parameters):
                held = column.value_at(0) if (column := self._case.columns.get(instance)) else None
                values = self._values(attribute.type, node, held)
                if others := [v for v in dict.fromkeys(values) if v != held and attribute.type.admits(v)]:
                    found[instance] = others
        return found

    def _values(self, declared: Type, node: Input | None, held: Value | None) -> Sequence[Value]:
        if declared.values or node is None:
            if not isinstance(declared, Ordered) or held is None:
                return declared.values
            places = declared.positions
            return sorted(declared.values, key=lambda value: abs(places[value] - places[held]))
        steps = self._steps_above(node)
        tests = [s for s in steps if isinstance(s, Node) and is_comparison(s)]
        operands = [self._run.column(child).value_at(0) for test in tests for child in test.children]
        constants = [operand for operand in dict.fromkeys(operands) if operand is not None]
        if not isinstance(declared, Quantity):
            return [*constants, *([OTHER_TEXT] if tests or held is None else [])]
        written = [child for test in tests for child in test.children if isinstance(child, int | float)]
        scale = Scale(declared, held, constants, max(map(_decimals, (held, *written))))
        points = self._boundaries(node.instance, scale, steps, tests) if tests else []
        if node in self._guarded:
            # This input decides which atoms exist, so a distant value could take very long to ground.
            return scale.values([p for p in points if abs(p - scale.origin) <= 1000] + scale.neighbours)
        # Nearly any change moves an amount, so only those that change a comparison are worth reporting.
        return scale.values([*points, scale.origin, *([] if self._is_amount else scale.landmarks)])

    def _steps_above(self, node: Node) -> list[PlanStep]:
        moved, steps = {node}, list[PlanStep]([node])
        for step in self._plan.steps:
            if not moved.isdisjoint(step.below if isinstance(step, Node) else step.needs):
                moved.update([step] if isinstance(step, Node) else step.readouts)
                steps.append(step)
        return steps

    def _boundaries(
        self, instance: Instance, scale: Scale, steps: list[PlanStep], tests: list[Node]
    ) -> list[int]:
        """The points just past those where some comparison changes, found by repeated division."""
        points = scale.seeds()
        while True:
            run = Run(supposing(self._knowledge, self._case, [{instance: v} for v in scale.values(points)]))
            run.columns.update(self._run.columns)
            run.perform(steps)
            holds = np.array([np.broadcast_to(logic.holds(run.columns[test]), len(points)) for test in tests])
            gaps = [(points[at], points[at + 1]) for at in np.flatnonzero(np.diff(holds).any(axis=0))]
            gaps.sort(key=lambda gap: min(abs(end - scale.origin) for end in gap))
            del gaps[MOST_BOUNDARIES:]
            if all(high - low == 1 for low, high in gaps):
                return [high if low >= scale.origin else low for low, high in gaps]
            between = (low + (high - low) * part // 32 for low, high in gaps for part in range(32))
            points = sorted({*points, *between})


class Scale:
    """Numbers or dates as whole steps. A step is the last decimal place that the entry or a limit has."""

    def __init__(
        self, declared: Quantity, held: Value | None, constants: Sequence[Value], decimals: int
    ) -> None:
        self._type = declared
        self._per_unit = 1 if declared.is_discrete else 10**decimals
        named = [value for value in (held, *constants) if type_of_value(value) is declared.base]
        marks = [round_half_away(multiply(declared.position(value), self._per_unit)) for value in named]
        low, high = declared.limits
        start = marks[0] if marks else round(declared.origin * self._per_unit)
        self._low = (
            min(marks, default=start) - FARTHEST_STEPS if low is None else ceil(multiply(low, self._per_unit))
        )
        self._high = (
            max(marks, default=start) + FARTHEST_STEPS
            if high is None
            else floor(multiply(high, self._per_unit))
        )
        self.origin = min(max(start, self._low), self._high)
        self.neighbours = [self.origin - 1, self.origin + 1]
        ends = [
            end
            for end, bound in ((self._low, declared.low), (self._high, declared.high))
            if bound is not None
        ]
        self._marks = marks
        self.landmarks = [*marks[:MOST_BOUNDARIES], *ends]
        """The points to try when no one input can change a comparison, but several together can."""

    def seeds(self) -> list[int]:
        ladder = [self.origin + sign * 4**power for sign in (-1, 1) for power in range(21)]
        near = [mark + step for mark in (self.origin, *self._marks) for step in (-1, 0, 1)]
        return sorted({min(max(point, self._low), self._high) for point in (*ladder, *near)})

    def values(self, points: Sequence[int]) -> list[Value]:
        inside = (point for point in points if self._low <= point <= self._high)
        return [self._type.at(divide(point, self._per_unit)) for point in inside]
