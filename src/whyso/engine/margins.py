"""The error of an answer that rests on numerical inference, directly or through rules.

Each estimate is moved within its error, in several ways, and whatever reads it is worked out again. Estimates
from the same worlds move together, so a difference or a ratio of them gets the small error that it deserves.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from whyso.engine.readings import plain, reader_of
from whyso.engine.runs import Run
from whyso.evaluate import arithmetic, logic
from whyso.evaluate.answers import Figure
from whyso.evaluate.inference import Posterior
from whyso.ground.backward.goals import GroundGoal
from whyso.ground.graph import EQUALS
from whyso.ground.nodes import Node, Term
from whyso.language.types import Form, Value
from whyso.tables.columns import KNOWN, UNKNOWN, Column, Mask

Key = TypeVar("Key")


class _Overlay(dict[Node, Column]):
    def __init__(self, columns: Mapping[Node, Column]) -> None:
        self._columns = columns

    def __missing__(self, node: Node) -> Column:
        return self._columns[node]

    def __contains__(self, node: object) -> bool:
        return super().__contains__(node) or node in self._columns


class Margins:
    def __init__(self, run: Run, steps: Sequence[object]) -> None:
        self._run = run
        self._moved: set[Node] = set()
        """The readouts that are estimates, and the nodes that rest on them."""
        shares = next(([s for s, _ in each.variants()] for each in run.posteriors if not each.exact), [])
        self._variants = [(share, Run(run.batch, solver=run.solver)) for share in shares]
        for _, variant in self._variants:
            variant.columns = _Overlay(run.columns)
        posteriors = iter(run.posteriors)
        for step in steps if shares else ():
            if not isinstance(step, Node):
                self._vary(next(posteriors))
            elif not self._moved.isdisjoint(step.below):
                self._moved.add(step)
                for _, variant in self._variants:
                    variant.evaluate(step)

    def _vary(self, posterior: Posterior) -> None:
        step = posterior.inference
        is_fed = not self._moved.isdisjoint(step.needs)
        if is_fed or not posterior.exact:
            self._moved.update(step.readouts)
        for place, (_, variant) in enumerate(self._variants):
            own = step.run(variant) if is_fed else posterior
            own = own if own.exact else [each for _, each in own.variants()][place]
            variant.posteriors.append(own)
            if is_fed or not own.exact:
                variant.columns.update({readout: own.number(readout) for readout in step.numeric_readouts})

    def of_goal(self, goal: GroundGoal) -> dict[Figure, Column]:
        """For each figure of the answer. Empty if it is exact."""
        if goal.term not in self._moved:
            return {}
        return self._errors(lambda run: reader_of(goal).columns(run, goal))

    def of_answer(self, goal: GroundGoal, figures: Mapping[str, Any]) -> Any:
        """For one case, laid out like the answer's `figures`, or like its field if it has only one."""
        if not (errors := self.of_goal(goal)):
            if "probability" not in figures or not isinstance(term := goal.term, Node):
                return None
            # A sampling method that the query names reports its own errors.
            return plain(self._run.posterior_of(term).error(term, goal.type, 0))

        def error(field: str, value: Value | None) -> float:
            column = errors.get((field, value)) or errors.get((field, None))
            return float(column.data[0]) if column else 0.0

        found = {
            field: plain({value: error(field, value) for value in own})
            if isinstance(own, dict)
            else error(field, True)
            for field, own in figures.items()
        }
        return found if len(found) > 1 else next(iter(found.values()))

    def of_payoffs(self, payoffs: Mapping[Value, Term]) -> dict[Value, float] | None:
        """For one case, the error of each option's payoff. None if all are exact."""
        errors = {option: self.of_term(payoff) for option, payoff in payoffs.items()}
        if not any(errors.values()):
            return None
        return {option: float(error.data[0]) if error else 0.0 for option, error in errors.items()}

    def of_term(self, term: Term) -> Column | None:
        return self._errors(lambda run: {0: run.column(term)})[0] if term in self._moved else None

    def _errors(self, read: Callable[[Run], Mapping[Key, Column]]) -> dict[Key, Column]:
        """A number gets its standard error, and any other value the share of the variants that differ."""
        found = read(self._run)
        totals = dict.fromkeys(found, np.zeros(1))
        for share, variant in self._variants:
            moved = read(variant)
            for key, own in found.items():
                other = moved.get(key, own)
                if own.form is other.form is Form.NUMBER:
                    # The square of a large deviation would overflow.
                    deviation = np.where(other.where(KNOWN), other.data - own.data, 0)
                    totals[key] = np.hypot(totals[key], share**0.5 * deviation)
                else:
                    totals[key] = totals[key] + _differ(own, other) / len(self._variants)
        return {
            key: Column.approximate(totals[key], own.state)
            if own.form is Form.NUMBER
            else Column.approximate(totals[key], logic.states((own.where(UNKNOWN), UNKNOWN)))
            for key, own in found.items()
        }

    def is_close(self, term: Term) -> bool:
        """For one case: whether the term is otherwise within the error."""
        own = self._run.column(term)
        return term in self._moved and any(_differ(own, v.column(term))[0] for _, v in self._variants)


def _differ(one: Column, other: Column) -> Mask:
    return ~logic.holds(arithmetic.apply(EQUALS, (one, other))) & (one.where(KNOWN) | other.where(KNOWN))
