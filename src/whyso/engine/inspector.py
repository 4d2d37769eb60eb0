"""Grounds and evaluates one case again, on demand, to give an explanation the values that it needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from whyso.engine.runs import GroundCase, Run
from whyso.engine.schedule import PlanStep, groups_of, schedule
from whyso.evaluate.logic import BLANK
from whyso.explain.tree import Explanation
from whyso.ground.backward.goals import GroundGoal, goal_scope
from whyso.ground.backward.pins import Pinned
from whyso.ground.nodes import Distribution, Node, Readout, Silent, Spread, Term, cone, has_nodes, is_random
from whyso.ground.program import Program
from whyso.ground.quantities import is_quantity
from whyso.ground.tabling import run
from whyso.language.expressions import Atom
from whyso.language.functions import as_printed
from whyso.language.limits import Limits
from whyso.language.model import Goal
from whyso.language.values import Instance
from whyso.measures import MEASURES
from whyso.tables.batch import Batch
from whyso.tables.columns import UNKNOWN, Column

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from whyso.evaluate.inference import Posterior
    from whyso.explain.policies import Policy
    from whyso.explain.proofs import Explainer


class CaseInspector:
    def __init__(
        self, program: Program, goal: Goal, case: Batch, limits: Limits, is_full: bool = False
    ) -> None:
        self.case = case
        self.is_full = is_full
        self.ground_case = GroundCase(program, [goal], case, limits)
        self.ground_case.ground_evidence()
        self.grounder = self.ground_case.grounder
        self.evidence = self.ground_case.evidence
        self._has_quantities = any(each.is_quantity for each in program.knowledge.attributes.values())
        self._read: set[Node] = set()
        self._steps: dict[Node, list[PlanStep]] = {}
        self._strict = Run(case)
        """A run in which a rule that is silent for want of an input stays undecided."""

    def explainer(self) -> Explainer:
        from whyso.explain.proofs import Explainer

        return Explainer(self, lambda measure, explainer: MEASURES[measure].explanation(explainer))

    def details(self, lines: Iterable[Explanation]) -> list[Explanation]:
        marked = list(lines)
        for line in marked:
            line.is_detail = not self.is_full
        return marked

    def see(self, term: Term) -> Pinned:
        return self.relied_on(term)

    def class_of(self, term: Term, classes: Callable[[Column], NDArray[Any]]) -> int:
        return int(classes(self.column(term))[0])

    def relied_on(self, term: Term) -> Pinned:
        if isinstance(term := self.grounder.certain(term), Node):
            return self.ground_case.pin(term)
        return Pinned(
            self.ground_case.run.column(term).state_at(0), None if term is None else as_printed(term)
        )

    def column(self, term: Term) -> Column:
        self.see(term)
        return self.ground_case.run.column(term)

    def is_open(self, term: Term) -> bool:
        self.see(term)
        strict, columns = self._strict, self.ground_case.run.columns
        for node in cone([term], strict.columns):
            if isinstance(node, Readout):
                strict.columns[node] = columns[node] if node in columns else BLANK[UNKNOWN]
            elif isinstance(node, Silent) and strict.column(node.children[0]).state_at(0) == UNKNOWN:
                strict.columns[node] = BLANK[UNKNOWN]
            elif not is_random(node):
                strict.evaluate(node)
        return strict.column(term).state_at(0) == UNKNOWN

    def posterior(self, term: Term) -> Posterior:
        readout = self.readout(term)
        if readout not in self._read:
            # The causes of a term will be asked for next, and one pass gives them all.
            named = self.grounder.named_terms()
            causes = [self.readout(node) for node in cone([term]) if is_random(node) and node in named]
            if self._has_quantities:
                # A cause with no closed form must not cost the term its own.
                self.ground_case.evaluate([readout])
            self.ground_case.evaluate([readout, *causes])
            self._read.update([readout, *causes])
        return self.ground_case.run.posterior_of(readout)

    def posteriors_without(
        self, term: Term, withheld: Sequence[Sequence[Instance]]
    ) -> list[tuple[Posterior, int]]:
        readout = self.readout(term)
        if readout not in self._steps:
            self._steps[readout] = schedule(
                self.grounder, [readout], self.evidence, (), checks_evidence=False
            )
        cases, found = self.case.variations(0, [set(entries) for entries in withheld]), {}
        for rows in groups_of(self._steps[readout], cases, np.arange(cases.size)):
            posterior = Run(cases.take(rows), self._steps[readout]).posterior_of(readout)
            found.update({row: (posterior, place) for place, row in enumerate(rows.tolist())})
        return [found[row] for row in range(cases.size)]

    def posterior_by_choices(self, term: Term) -> Posterior:
        readout = self.readout(term)
        if logic := self.grounder.logic:
            # Otherwise the choices behind a family of atoms are merged into one table.
            for draw in logic.choices.values():
                draw.choice.is_open = True
            self._steps.pop(readout, None)
        return self.posteriors_without(term, [()])[0][0]

    def instance(self, goal: GroundGoal) -> Instance | None:
        """For a goal that is an attribute. None if the case leaves one of its arguments undecided."""
        atom, grounder = goal.goal.expression, self.grounder
        assert isinstance(atom, Atom)
        arguments = run(grounder.arguments(atom, goal.bindings, goal_scope(grounder, goal.goal)))
        return None if None in arguments or has_nodes(arguments) else Instance(atom.name, arguments)

    def policy(self, decision: Instance) -> Policy | None:
        from whyso.engine.policies import policy_of

        return policy_of(self.ground_case, decision)

    def readout(self, term: Term) -> Node:
        return self.grounder.graph.node(
            Spread if self._has_quantities and is_quantity(term) else Distribution, (term,)
        )
