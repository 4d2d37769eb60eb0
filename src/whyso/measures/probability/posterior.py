"""What a network says of a batch of cases: probabilities, expectations, and where it cannot say."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate import arithmetic, logic
from whyso.evaluate.evaluation import Evaluation
from whyso.ground.nodes import Expected, Node, Term
from whyso.language.builtins import BUILTINS
from whyso.language.functions import as_printed
from whyso.language.values import Kind, Type, Value, values_in_order
from whyso.measures.probability.lowering import View
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, UNKNOWN, Column, Form, Mask, States

if TYPE_CHECKING:
    from whyso.measures.probability.methods import Report
    from whyso.measures.probability.network import Network

Weights = NDArray[np.float64]


class Solution(NamedTuple):
    marginals: Weights
    log_weight: Weights
    errors: Weights | None = None
    """The standard error of each marginal, from a method that samples."""
    reports: Sequence[Report] = ()


class Solver(Hashable, Protocol):
    """Stands in for the junction tree."""

    @property
    def exact(self) -> bool: ...

    def solve(self, network: Network, weights: Weights) -> Solution: ...


class Posterior:
    def __init__(self, network: Network, evaluation: Evaluation, solution: Solution) -> None:
        self.network = network
        self.evaluation = evaluation
        self.marginals, self.log_weight, self.errors, self.reports = solution
        self.blocked = self._blocked() if network.conditions else {}
        """The state of each readout that depends, in some row, on a certain node that is undecided."""

    @property
    def impossible(self) -> Mask:
        return np.equal(self.log_weight, -np.inf)

    def chances(self, view: View) -> Weights:
        if view.variable is None:
            return np.ones((len(self.marginals), 1))
        return self.marginals[:, self.network.output_slices[view.variable]]

    def outcomes(self, view: View) -> Iterator[tuple[Term, Column, Weights]]:
        for outcome, chance in zip(view.outcomes, self.chances(view).T, strict=True):
            yield outcome, self.evaluation.column(outcome), chance

    def faults(self, view: View) -> Iterator[tuple[Node, Mask]]:
        """Each outcome that can be a fault, and the rows where it has a chance."""
        for outcome, column, chance in self.outcomes(view):
            if isinstance(outcome, Node):
                yield outcome, column.where(FAULT) & (chance > 0)

    def state(self, readout: Node) -> States | None:
        state = self.blocked.get(readout)
        if readout in self.network.fragile:
            broken = logic.anywhere(rows for _, rows in self.faults(self.network.views[readout]))
            state = (
                logic.states((broken, FAULT))
                if state is None
                else np.where(state == KNOWN, broken * np.uint8(FAULT), state)
            )
        return state

    def number(self, readout: Node) -> Column:
        """A probability or an expectation. There is none where the value itself may be lacking."""
        total = logic.constant(0)
        for _, column, chance in self.outcomes(self.network.views[readout]):
            if not isinstance(readout, Expected):
                share = Column(Form.NUMBER, chance * logic.holds(column))
            else:
                share = arithmetic.apply(BUILTINS["*"], (Column(Form.NUMBER, chance), column))
                share = logic.select(chance > 0, share, logic.constant(0))
            total = arithmetic.apply(BUILTINS["+"], (total, share))
        if not isinstance(readout, Expected):
            total = Column(Form.NUMBER, np.minimum(total.data, 1))
        state = self.state(readout)
        return (
            total
            if state is None
            else logic.select(state == KNOWN, total, Column(Form.TRUTH, logic.NOWHERE, state))
        )

    def distribution(self, readout: Node) -> dict[Value, Weights]:
        """The chance of each value that occurs."""
        chances: dict[Value, Weights] = {}
        for outcome, column, chance in self.outcomes(self.network.views[readout]):
            if not isinstance(outcome, Node):
                if outcome is not None:
                    value = as_printed(outcome)
                    chances[value] = np.minimum(chances[value] + chance, 1) if value in chances else chance
                continue
            values = logic.coded(arithmetic.as_printed(column))
            for code in np.unique(values.data).tolist():
                rows = (values.data == code) & column.where(KNOWN)
                if rows.any():
                    value = values.labels[code]
                    chances[value] = np.minimum(chances.get(value, 0) + chance * rows, 1)
        return chances

    def report(self, readout: Node, declared: Type, row: int) -> float | dict[Value, float] | None:
        """One case's answer: one number for yes/no, and otherwise a number for each value."""
        variable, outcomes = self.network.views[readout]
        if self.blocked or readout in self.network.fragile:
            state = self.state(readout)
            if state is not None and state[row if len(state) > 1 else 0] != KNOWN:
                return None
        if outcomes is declared.values and variable is not None:
            chances = dict(
                zip(
                    declared.values,
                    self.marginals[row, self.network.output_slices[variable]].tolist(),
                    strict=True,
                )
            )
        else:
            found = {value: float(chance[row]) for value, chance in self.distribution(readout).items()}
            chances = {value: found.get(value, 0.0) for value in values_in_order(declared, found)}
        return chances[True] if declared.kind is Kind.YES_NO else chances

    def error(self, readout: Node, declared: Type, row: int) -> float | dict[Value, float] | None:
        """The standard errors, laid out as `report` does. Those of merged states add up, at worst."""
        if self.errors is None or self.network.views[readout].variable is None:
            return None
        errors = copy(self)
        errors.marginals = self.errors
        return errors.report(readout, declared, row)

    def _blocked(self) -> dict[Node, States]:
        network, evaluation = self.network, self.evaluation
        batch = evaluation.batch
        columns = [evaluation.columns[node] for node in network.conditions]
        undecided = logic.anywhere(c.where(UNKNOWN) | c.where(FAULT) for c in columns if c.state is not None)
        if not undecided.any():
            return {}
        rows = np.flatnonzero(np.broadcast_to(undecided, batch.size))
        marks: list[NDArray[Any]] = [
            logic.holds(c) * np.uint8(NO_VALUE + 1) + (0 if c.state is None else c.state) for c in columns
        ]
        for instance, *_ in network.evidence.observations:
            column = batch.columns[instance]
            marks += [column.where(KNOWN), logic.holds(column), batch.given(instance)]
        table = np.stack([np.broadcast_to(mark, batch.size)[rows].astype(np.uint8) for mark in marks], axis=1)
        _, firsts, patterns = np.unique(
            table.view(f"V{len(marks)}").ravel(), return_index=True, return_inverse=True
        )
        by_pattern = np.zeros((len(network.views), len(firsts)), np.uint8)
        for pattern, row in enumerate(rows[firsts].tolist()):
            relevance = network.relevance(evaluation, row)
            sources = dict.fromkeys((UNKNOWN, FAULT), 0)
            for node in network.undecided_conditions(evaluation, row):
                sources[evaluation.columns[node].state_at(row)] |= relevance.sources(node)
            for place, readout in enumerate(network.views):
                own = relevance.sources(readout.children[0])
                by_pattern[place, pattern] = next((state for state in sources if own & sources[state]), KNOWN)
        blocked = {}
        for readout, states in zip(network.views, by_pattern, strict=True):
            if states.any():
                blocked[readout] = np.zeros(batch.size, np.uint8)
                blocked[readout][rows] = states[patterns]
        return blocked
