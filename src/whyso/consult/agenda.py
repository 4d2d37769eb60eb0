"""The next question of a long consultation, at a cost that does not grow with the number of its questions.

An agenda has the sufficient inputs of every node of the plan, and after an answer revisits only the nodes
that read that input. It is the same whether it is built afresh or carried forward.
"""

from __future__ import annotations

from collections.abc import Collection, Container, Mapping, Sequence
from copy import copy

from whyso.consult.sufficient_inputs import MANY_NODES, MOST_SETS, SufficientInputs
from whyso.engine.answers import Answers
from whyso.engine.missing_inputs import MissingInputs
from whyso.ground.nodes import And, FunctionCall, Given, Input, Node, Or, Terms
from whyso.language.graphs import reachable
from whyso.language.values import Instance

WIDEST = 4


class Agenda(SufficientInputs):
    """For a plan without chances."""

    def __init__(
        self,
        answers: Answers,
        answered: Collection[Instance],
        costs: Mapping[Instance, float],
        lists: Container[str],
    ) -> None:
        """`costs` has the inputs that may be asked, in the order in which they were grounded."""
        plan = answers.plan
        super().__init__(MissingInputs(plan, answers.run, 0, answered), (), costs, lists)
        self._most = MOST_SETS if 2 * len(plan.inputs) < MANY_NODES else 1
        self._stand_ins: dict[Node, Node] = {}
        """For a wide gate or sum, the root of a tree of narrow ones that comes to the same."""
        self._readers: dict[Node | Instance, list[Node]] = {}
        self._places: dict[Node, int] = {}
        for step in plan.steps:
            assert isinstance(step, Node)
            if len(step.children) > WIDEST and _can_be_split(step):
                self._stand_ins[step] = self._narrowed(step, step.children)
            self._add(step)

    def _narrowed(self, wide: Node, parts: Terms) -> Node:
        if len(parts) > WIDEST:
            size = -(-len(parts) // WIDEST)
            runs = (parts[start : start + size] for start in range(0, len(parts), size))
            parts = tuple([self._narrowed(wide, run) if len(run) > 1 else run[0] for run in runs])
        node: Node = type(wide)(parts, *wide.details)  # type: ignore[arg-type]
        self.missing.evaluate(node)
        self._add(node)
        return node

    def _add(self, node: Node) -> None:
        self._places[node] = len(self._places)
        for part in [self._stand_ins[node]] if node in self._stand_ins else node.below:
            self._readers.setdefault(part, []).append(node)
        if isinstance(node, Input | Given):
            self._readers.setdefault(node.instance, []).append(node)
        self._weigh(node)

    def _weigh(self, node: Node) -> None:
        if not self.missing.is_undecided(node):
            self._outcomes.pop(node, None)
            self._useful.pop(node, None)
        elif stand_in := self._stand_ins.get(node):
            self._parts[node], self._outcomes[node] = [stand_in], self._of(stand_in)
            self._gather(node)
        else:
            super()._weigh(node)

    def after(self, answers: Answers, answered: Collection[Instance], news: Sequence[Instance]) -> Agenda:
        """For answers by the same plan, which differ only in that these inputs have been answered."""
        later = copy(self)
        later.missing = missing = self.missing.copied(answers.run, answered)
        later._bits, later._outcomes = self._bits.copy(), self._outcomes.copy()
        later._parts, later._useful = self._parts.copy(), self._useful.copy()
        for instance in news:
            later._bits.pop(instance, None)
        starts = [node for instance in news for node in self._readers[instance]]
        reached = reachable(starts, lambda node: self._readers.get(node, ()))
        for node in sorted(reached, key=self._places.__getitem__):
            if stand_in := self._stand_ins.get(node):
                missing.evaluation.columns[node] = missing.evaluation.columns[stand_in]
            else:
                missing.evaluate(node)
            later._weigh(node)
        return later


def _can_be_split(node: Node) -> bool:
    if isinstance(node, FunctionCall):
        return node.function.is_associative or node.function.step is not None
    return isinstance(node, And | Or)
