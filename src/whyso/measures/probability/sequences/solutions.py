"""The nodes of the ground graph that solve an influence diagram for each case."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np

from whyso.evaluate import logic
from whyso.evaluate.evaluation import Evaluation
from whyso.ground.nodes import Node, Operation, Terms, is_fault
from whyso.language.errors import Problem
from whyso.language.model import Measure
from whyso.language.types import Form
from whyso.measures.probability.sequences.diagram import Diagram
from whyso.measures.probability.sequences.tables import Array, Table
from whyso.tables.batch import Batch, Shape
from whyso.tables.columns import FAULT, NO_VALUE, UNKNOWN, Column
from whyso.tables.given import UNSTATED

FIRST_LETTER = 0xF0000
"""From a range for private use, so that a pinned policy is never taken for a name in the case."""


class Solution(Operation):
    """(what the diagram needs..., readouts...): a result of solving it for each case.

    The readouts have no part in that. They make the result wait for the findings that could change it.
    """

    __slots__ = ("_steps", "diagram", "targets")
    defined_by = Measure.CHANCE
    own_lack = False

    def __init__(self, children: Terms, diagram: Diagram, targets: tuple[Table, ...]) -> None:
        super().__init__(children)
        self.diagram = diagram
        self.targets = targets
        self._steps = diagram.steps(targets)

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        waits = logic.anywhere(part.where(UNKNOWN) for part in parts[len(self.diagram.needs) :])
        if waits.all():
            return logic.BLANK[UNKNOWN]
        evaluation = self.evaluation(parts, batch)
        column = self._column(self.diagram.run(self._steps, self.targets, evaluation))
        column.state = self.diagram.state(evaluation)
        return logic.select(waits, logic.BLANK[UNKNOWN], column)

    def fault(self, parts: Sequence[Column]) -> Problem | None:
        no_findings = Batch(1, Shape(), dict.fromkeys(self.diagram.instances, UNSTATED), {})
        evaluation = self.evaluation(parts, no_findings)
        if self.diagram.conditions_in(FAULT, evaluation).any():
            return None
        for rows, state, outcome, payoff in self.diagram.flaws(evaluation):
            if rows.any() and state == NO_VALUE:
                return payoff.gap
            if rows.any() and is_fault(outcome):
                values = [None if isinstance(child, Node) else child for child in outcome.children]
                if problem := outcome.problem_with(values):
                    return problem
        return None

    def evaluation(self, parts: Sequence[Column], batch: Batch) -> Evaluation:
        evaluation = Evaluation(batch)
        evaluation.columns = dict(zip(self.diagram.needs, parts, strict=False))
        return evaluation

    def _column(self, arrays: Sequence[Array]) -> Column:
        raise NotImplementedError


class BestPayoff(Solution):
    """The expected payoff when every open decision follows its policy."""

    __slots__ = ()

    def _column(self, arrays: Sequence[Array]) -> Column:
        return Column.approximate(arrays[0])


class Policies(Solution):
    """The policies as one text, so that grounding can pin them. Each letter is the place of an option."""

    __slots__ = ()

    def _column(self, arrays: Sequence[Array]) -> Column:
        rows = max(map(len, arrays))
        flat = [np.broadcast_to(array.reshape(len(array), -1), (rows, array[0].size)) for array in arrays]
        letters = np.ascontiguousarray(np.concatenate(flat, axis=1) + FIRST_LETTER, np.uint32)
        texts, codes = np.unique(letters.view(f"U{letters.shape[1]}").ravel(), return_inverse=True)
        return Column(Form.CODED, codes, None, texts.tolist())

    def choices(self, text: str, policy: Table) -> Array:
        sizes = self.diagram.factors.sizes
        shapes = [[sizes[variable] for variable in table.scope] for table in self.targets]
        place = self.targets.index(policy)
        start = sum(map(prod, shapes[:place]))
        letters = np.array([text[start : start + prod(shapes[place])]]).view(np.uint32)
        return (letters - FIRST_LETTER).reshape(shapes[place])
