"""Explanations are rebuilt on demand, by grounding once more beside the one case."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from whyso.engine.runs import Probe, Run
from whyso.engine.schedule import Step, schedule
from whyso.evaluate.logic import BLANK
from whyso.explain.tree import Explanation
from whyso.ground.backward.pins import Pinned
from whyso.ground.nodes import Distribution, Node, Readout, Silent, Term, cone, is_random
from whyso.ground.program import Program
from whyso.language.functions import as_printed
from whyso.language.limits import Limits
from whyso.language.model import Goal
from whyso.language.values import Instance, Type, Value
from whyso.tables.batch import Batch
from whyso.tables.columns import UNKNOWN

if TYPE_CHECKING:
    from whyso.measures.probability.posterior import Posterior
    from whyso.measures.probability.sensitivity import Slopes


class CaseWitness:
    def __init__(
        self, program: Program, goal: Goal, case: Batch, limits: Limits, is_full: bool = False
    ) -> None:
        self.case = case
        self.is_full = is_full
        self.probe = Probe(program, [goal], case, limits)
        self.probe.ground_evidence()
        self.grounder = self.probe.grounder
        self.evidence = self.probe.evidence
        self._read: set[Node] = set()
        self._steps: dict[Node, list[Step]] = {}
        # In this one, a rule that is silent for want of an input stays undecided.
        self._wary = Run(case)

    def details(self, lines: Iterable[Explanation]) -> list[Explanation]:
        marked = list(lines)
        for line in marked:
            line.is_detail = not self.is_full
        return marked

    def see(self, term: Term) -> Pinned:
        if isinstance(term, Node):
            return self.probe.pin(term)
        return Pinned(self.probe.run.column(term).state_at(0), None if term is None else as_printed(term))

    def is_open(self, term: Term) -> bool:
        self.see(term)
        wary, columns = self._wary, self.probe.run.columns
        for node in cone([term], wary.columns):
            if isinstance(node, Readout):
                wary.columns[node] = columns[node] if node in columns else BLANK[UNKNOWN]
            elif isinstance(node, Silent) and wary.column(node.children[0]).state_at(0) == UNKNOWN:
                wary.columns[node] = BLANK[UNKNOWN]
            elif not is_random(node):
                wary.evaluate(node)
        return wary.column(term).state_at(0) == UNKNOWN

    def chances(self, term: Term, declared: Type) -> Any:
        readout = self._readout(term)
        if readout not in self._read:
            # The causes of a term will be asked for next, and one pass gives them all.
            named = self.grounder.named_terms()
            causes = [self._readout(node) for node in cone([term]) if is_random(node) and node in named]
            self.probe.evaluate([readout, *causes])
            self._read.update([readout, *causes])
        return self.probe.run.posterior_of(readout).report(readout, declared, 0)

    def chances_without(
        self, term: Term, declared: Type, withheld: Sequence[Sequence[Instance]]
    ) -> list[Any]:
        posterior = self._without(term, withheld)
        return [posterior.report(self._readout(term), declared, row) for row in range(len(withheld))]

    def findings_beside(self, term: Term) -> list[Instance]:
        posterior = self._without(term, [()])
        if posterior.network.undecided_conditions(posterior.evaluation, 0):
            return []
        return [observation.instance for observation in posterior.network.evidence.observations]

    def log_weights_without(self, term: Term, withheld: Sequence[Sequence[Instance]]) -> list[float]:
        return list(map(float, self._without(term, withheld).log_weight))

    def slopes(self, term: Term, value: Value) -> list[Slopes]:
        from whyso.measures.probability.sensitivity import slopes

        return slopes(self._without(term, [()]), self._readout(term), value)

    def _without(self, term: Term, withheld: Sequence[Sequence[Instance]]) -> Posterior:
        readout = self._readout(term)
        if readout not in self._steps:
            self._steps[readout] = schedule(
                self.grounder, [readout], self.evidence, (), checks_evidence=False
            )
        cases = self.case.variations(0, [set(entries) for entries in withheld])
        return Run(cases, self._steps[readout]).posterior_of(readout)

    def _readout(self, term: Term) -> Node:
        return self.grounder.graph.node(Distribution, (term,))
