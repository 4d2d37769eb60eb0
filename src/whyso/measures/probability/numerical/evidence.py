"""The evidence of one case, as the weight that each piece gives to each world."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from whyso.evaluate import arithmetic, logic
from whyso.evaluate.evaluation import Evaluation
from whyso.explain.phrases import entry_text
from whyso.ground.backward.goals import Evidence
from whyso.ground.graph import EQUALS
from whyso.ground.nodes import Node, Term
from whyso.language.distributions import Floats
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.measures.probability.numerical.draws import codes_of
from whyso.measures.probability.numerical.inversion import Inversion, Route
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, UNKNOWN, Mask


class Fit(NamedTuple):
    logs: Floats
    """NaN where what was observed is unknown or at fault."""
    is_density: Mask = logic.NOWHERE
    solved: Sequence[tuple[Node, Mask, Floats]] = ()
    """Draws that must take these values in these worlds."""


class EvidenceItem(NamedTuple):
    """A stated value of one term, or else a table of weights over the values of several."""

    text: str
    terms: Sequence[Term]
    value: Value | None = None
    instance: Instance | None = None
    axes: Sequence[Sequence[Value]] = ()
    weights: Floats = np.ones(())
    otherwise: float = 0
    """The weight where a term has no value."""
    route: Route | None = None

    def fit(self, worlds: Evaluation) -> Fit:
        columns = list(map(worlds.column, self.terms))
        is_open = logic.anywhere(each.where(UNKNOWN) | each.where(FAULT) for each in columns)
        if self.value is None:
            codes = list(map(codes_of, columns, self.axes))
            weights = np.where(
                logic.anywhere(c < 0 for c in codes), self.otherwise, self.weights[tuple(codes)]
            )
            with np.errstate(divide="ignore"):
                return Fit(np.where(is_open, np.nan, np.log(weights)))
        is_equal = logic.holds(arithmetic.apply(EQUALS, (columns[0], logic.constant(self.value))))
        logs = np.where(is_equal, 0, -np.inf)
        if self.route is None or not isinstance(self.value, int | float):
            return Fit(np.where(is_open, np.nan, logs))
        found = Inversion(worlds, self.route, float(self.value))
        logs = np.where(columns[0].where(NO_VALUE), -np.inf, np.where(found.is_solved, found.logs, logs))
        return Fit(np.where(is_open, np.nan, logs), found.is_solved & ~found.is_count, found.values)


def evidence_items(evidence: Evidence, evaluation: Evaluation, row: int) -> Iterator[EvidenceItem]:
    batch = evaluation.batch
    for assumption in evidence.assumptions:
        yield EvidenceItem(assumption.text, [assumption.term], True)
    for factor, terms, types in evidence.factors:
        yield EvidenceItem(
            "a factor", terms, axes=[t.values for t in types], weights=factor.weights, otherwise=1
        )
    for instance, term, declared, applies in evidence.observations:
        if evaluation.column(applies).value_at(row) is False or not logic.at(batch.given(instance), row):
            continue
        text, column = entry_text(batch, instance, row), batch.columns[instance]
        if column.state_at(row) == KNOWN:
            yield EvidenceItem(text, [term], column.value_at(row), instance)
        else:
            soft = batch.weights[instance][row]
            yield EvidenceItem(text, [term], axes=[declared.values], weights=soft / soft.max())
