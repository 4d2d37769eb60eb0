"""The terms of a large decision table for one instance, and the verdicts that they make."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from whyso.ground.decision_tables import DecisionTable
from whyso.ground.graph import Graph
from whyso.ground.nodes import Candidate, Contest, TableVerdict, Term, Terms
from whyso.ground.precedence import Precedence
from whyso.ground.program import Clause
from whyso.language.model import Rule
from whyso.language.values import Instance


class GroundRows(NamedTuple):
    table: DecisionTable[Clause]
    instance: Instance
    columns: Terms
    computed: Terms

    def verdict(
        self, graph: Graph, contest: Contest, rivals: Sequence[tuple[Candidate, int]], otherwise: Term
    ) -> TableVerdict:
        """Each rival is the candidate of another rule or a fact, with its `place` among the rows."""
        kept = [place for place, (rival, _) in enumerate(rivals) if rival.fires is not False]
        contest = contest._replace(claims=tuple([contest.claims[place] for place in kept]))
        others = (term for place in kept for term in rivals[place][0])
        children = (otherwise, *others, *self.columns, *self.computed)
        return graph.node(TableVerdict, children, contest, self.table, tuple([rivals[p][1] for p in kept]))

    def alone(self, graph: Graph, otherwise: Term) -> TableVerdict:
        return self.verdict(graph, Contest(self.instance, ()), (), otherwise)

    def support(self, graph: Graph) -> Term:
        """Of a yes/no table: whether a row holds that does not say no."""
        return self._replace(computed=tuple([None if v is False else True for v in self.computed])).alone(
            graph, False
        )

    def place(self, precedence: Precedence, rule: Rule | None) -> int:
        """How many of the rows come before a rule or a fact in a verdict."""
        numbers = self.table.numbers
        if rule is None:
            return 0
        return (
            len(numbers)
            if precedence.rank(rule) > precedence.rank(None)
            else bisect_left(numbers, rule.number)
        )
