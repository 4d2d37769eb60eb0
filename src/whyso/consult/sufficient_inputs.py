"""The cheapest sets of inputs that could settle some terms, if the replies are favourable.

Each test is assumed to be able to come out either way. So a set may turn out not to suffice, but a node that
has no set can never be settled, because it waits for an input that was declined.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import partial, reduce
from operator import or_
from typing import NamedTuple, TypeAlias

from whyso.engine.missing_inputs import MissingInputs
from whyso.evaluate.logic import at
from whyso.evaluate.verdicts import Contender
from whyso.ground.backward.goals import Finding
from whyso.ground.nodes import (
    And,
    FunctionCall,
    Input,
    Known,
    Node,
    Not,
    Operation,
    Or,
    Readout,
    Report,
    Silent,
    Stated,
    TableVerdict,
    Term,
    Undecided,
    Verdict,
    When,
    identity,
    is_call,
    is_comparison,
)
from whyso.language.graphs import reachable
from whyso.language.values import Instance
from whyso.tables.columns import FAULT, UNKNOWN

Sets: TypeAlias = Sequence[int]
"""Alternatives, cheapest first. Each has a bit for each input that it needs."""
Part: TypeAlias = Term | Finding

NEVER: Sets = ()
FREE: Sets = (0,)
# More than one set is kept for each node, since a dearer one may share its inputs with other nodes.
MOST_SETS = 8
MANY_NODES = 2000


class Outcomes(NamedTuple):
    """The sets that could make a node yes, no, or without a value. A number counts as both yes and no."""

    yes: Sets
    no: Sets
    lacking: Sets = NEVER


class SufficientInputs:
    """Works out the sets of each undecided node below some terms, from those of its parts."""

    def __init__(
        self,
        missing: MissingInputs,
        terms: Iterable[Term],
        costs: Mapping[Instance, float],
        lists: Container[str],
    ) -> None:
        """`costs` has the inputs that may be asked, in written order. `lists` names each `ask all`."""
        roots = [term for term in terms if isinstance(term, Node) and missing.is_undecided(term)]
        nodes = sorted(reachable(roots, partial(_waits_for, missing)), key=lambda node: node.number)
        self.missing = missing
        self._costs = costs
        self._lists = lists
        self._most = MOST_SETS if len(nodes) < MANY_NODES else 1
        self._bits = {instance: 1 << place for place, instance in enumerate(costs)}
        self._priced: dict[float, int] = {}
        for instance, cost in costs.items():
            self._priced[cost] = self._priced.get(cost, 0) | self._bits[instance]
        self._outcomes: dict[Node, Outcomes] = {}
        self._parts: dict[Part, Sequence[Part]] = {}
        self._useful: dict[Part, int] = {}
        """For each undecided node, a bit for each input below it that can still matter."""
        for node in nodes:
            self._weigh(node)
        # A readout waits for the `only if` of its findings, which may come after it in this order.
        while missing.plan.inferences and sum(map(self._gather, nodes)):
            pass

    def useful(self, terms: Iterable[Term]) -> list[Instance]:
        """The inputs that can still matter."""
        return self._inputs_in(self._below(terms))

    def cheapest(self, terms: Sequence[Term]) -> list[Instance]:
        """A cheapest set that could settle the terms."""
        return self._inputs_in(self._cheapest(terms, False))

    def first(
        self, terms: Sequence[Term], expects_yes: bool = False, besides: Iterable[Instance] = ()
    ) -> Instance | None:
        """The input of a cheapest set that backward chaining meets first, or else the first useful one."""
        allowed = self._below(terms) & ~sum(self._bits[instance] for instance in besides)
        wanted = self._cheapest(terms, expects_yes) & allowed or allowed
        stack, seen = list[Part](reversed(terms)), set[Part]()
        while stack:
            part = stack.pop()
            if self._useful.get(part, 0) & wanted and part not in seen:
                if isinstance(part, Input | Finding):
                    return part.instance
                seen.add(part)
                stack += reversed(self._parts[part])
        return None

    def _weigh(self, node: Node) -> None:
        self._parts[node] = parts = self.missing.parts(node)
        self._useful.update((p, self._bits.get(p.instance, 0)) for p in parts if isinstance(p, Finding))
        self._outcomes[node] = self._of_node(node, parts)
        self._gather(node)

    def _gather(self, node: Node) -> bool:
        """Note the useful inputs below a node, and return whether they have changed."""
        own = self._bits.get(node.instance, 0) if type(node) is Input else 0
        before = self._useful.get(node)
        self._useful[node] = own | self._below(self._parts[node]) if any(self._outcomes[node]) else 0
        return self._useful[node] != before

    def _below(self, parts: Iterable[Part]) -> int:
        return reduce(or_, (self._useful.get(part, 0) for part in parts), 0)

    def _inputs_in(self, bits: int) -> list[Instance]:
        lowest_first = reversed(f"{bits:b}")
        return [instance for instance, bit in zip(self._costs, lowest_first, strict=False) if bit == "1"]

    def _cheapest(self, terms: Sequence[Term], expects_yes: bool) -> int:
        """With `expects_yes`, as for requirements, it is a set that could make every term yes."""
        roots = (term for term in terms if term in self._outcomes)
        needs = ((expects_yes and self._of(root).yes) or self._settled(root) or FREE for root in roots)
        return next(filter(None, self._all(*needs)), 0) & self._below(terms)

    def _best(self, sets: Iterable[int]) -> Sets:
        def rank(bits: int) -> tuple[float, int, int]:
            cost = sum(price * (bits & members).bit_count() for price, members in self._priced.items())
            return round(cost, 9), bits & -bits, bits

        kept: list[int] = []
        for bits in sorted(set(sets), key=rank):
            if len(kept) < self._most and not any(other & bits == other for other in kept):
                kept.append(bits)
        return kept

    def _either(self, *options: Sets) -> Sets:
        present = [sets for sets in options if sets]
        return present[0] if len(present) == 1 else self._best(bits for sets in present for bits in sets)

    def _all(self, *needs: Sets) -> Sets:
        def both(ours: Sets, theirs: Sets) -> Sets:
            unions = [one | other for one in ours for other in theirs]
            return unions if len(unions) < 2 else self._best(unions)

        return reduce(both, needs, FREE)

    def _of(self, term: Term) -> Outcomes:
        if isinstance(term, Node) and term in self._outcomes:
            return self._outcomes[term]
        if isinstance(term, Node):
            column = self.missing.evaluation.columns[term]
            if column.state_at(0) == FAULT:
                return Outcomes(FREE, FREE)
            # An undecided part that cannot affect the terms, such as the value of a rule that is overridden.
            if column.state_at(0) == UNKNOWN:
                return Outcomes(FREE, FREE, FREE)
            term = column.value_at(0)
        if term is None:
            return Outcomes(NEVER, NEVER, FREE)
        return Outcomes(NEVER if term is False else FREE, NEVER if term is True else FREE)

    def _settled(self, term: Term) -> Sets:
        return self._either(*self._of(term))

    def _of_node(self, node: Node, parts: Sequence[Node | Finding]) -> Outcomes:
        settles_as = node.settles_as if isinstance(node, Operation) else None
        below = [part for part in parts if not isinstance(part, Finding)]
        outcomes = list(map(self._of, below))
        if isinstance(node, Input):
            sets = [self._bits[node.instance]] if node.instance in self._bits else NEVER
            return Outcomes(sets, sets)
        if isinstance(node, And) or settles_as == "and":
            return Outcomes(self._all(*(w.yes for w in outcomes)), self._either(*(w.no for w in outcomes)))
        if isinstance(node, Or) or settles_as == "or":
            return Outcomes(self._either(*(w.yes for w in outcomes)), self._all(*(w.no for w in outcomes)))
        if isinstance(node, Not):
            return Outcomes(outcomes[0].no, outcomes[0].yes)
        if (isinstance(node, Stated) or settles_as == "operand") and outcomes:
            return outcomes[0]
        if isinstance(node, When):
            condition, value = map(self._of, node.children)
            lacking = self._either(condition.no, value.lacking)
            return Outcomes(self._all(condition.yes, value.yes), self._all(condition.yes, value.no), lacking)
        if isinstance(node, Silent | Known):
            # These have a value whatever is declined.
            settled = self._settled(node.children[0]) or FREE
            yes, no, lacking = (
                outcomes[0] if outcomes and isinstance(node, Silent) else Outcomes(settled, settled)
            )
            return Outcomes(yes or settled, self._either(no, lacking) or settled)
        if isinstance(node, Verdict | TableVerdict):
            sets = self._verdict(node)
        elif isinstance(node, Undecided) and any(map(self._is_declined_list, below)):
            sets = NEVER
        elif isinstance(node, Operation | Report | Undecided | Readout):
            findings = [p.instance for p in parts if isinstance(p, Finding) and p.instance in self._bits]
            one = [self._bits[min(findings, key=self._costs.__getitem__)]] if findings else FREE
            sets = self._all(one, *(self._settled(part) or FREE for part in below))
        else:
            return self._function(node, below, outcomes)
        return Outcomes(sets, sets, sets if node.may_lack or isinstance(node, Undecided) else NEVER)

    def _is_declined_list(self, node: Node) -> bool:
        """What ranges over its members cannot even be grounded, whatever else is answered."""
        return (
            isinstance(node, Input) and node.instance.name in self._lists and node.instance not in self._bits
        )

    def _function(self, node: Node, below: list[Node], outcomes: list[Outcomes]) -> Outcomes:
        sets = self._all(*map(self._settled, below)) if below else NEVER
        if isinstance(node, FunctionCall) and not node.function.is_strict:
            return Outcomes(sets, sets, sets if node.may_lack else NEVER)
        lacking = self._either(*(w.lacking for w in outcomes))
        if not is_comparison(node):
            gives_none = isinstance(node, FunctionCall) and node.function.may_lack
            return Outcomes(sets, sets, self._either(lacking, sets) if gives_none else lacking)
        if is_call(node, "=") and node.children[1] is True and outcomes:
            return Outcomes(outcomes[0].yes, self._either(outcomes[0].no, lacking))
        return Outcomes(sets, self._either(sets, lacking))

    def _verdict(self, verdict: Verdict | TableVerdict) -> Sets:
        """Each rule must fail, or give way to one that fires and overrides it or agrees with it."""
        live = dict(enumerate(c for c in self.missing.evaluation.contenders(verdict) if at(c.offer.live, 0)))
        tests = {place: self._fires(contender) for place, contender in live.items()}
        fires = {p: self._all(tests[p].yes, self._settled(c.value)) for p, c in live.items()}
        said = {p: identity(c.offer.value.value_at(0)) for p, c in live.items()}
        groups: dict[tuple[type, Term], list[Sets]] = {}
        for place, value in said.items():
            groups.setdefault(value, []).append(fires[place])
        agreeing = {value: self._either(*group) for value, group in groups.items()}
        any_fires, unforeseen = self._either(*agreeing.values()), identity(None)

        needs = [self._either(any_fires, self._settled(verdict.otherwise))]
        earlier = NEVER
        for place, contender in live.items():
            beaten = self._of(contender.beaten).yes
            if isinstance(verdict, TableVerdict) and verdict.rows.is_first and contender.rows is not None:
                beaten, earlier = earlier, self._either(earlier, tests[place].yes)
            if said[place] == unforeseen:
                agrees = self._all(any_fires, self._settled(contender.value))
            else:
                agrees = self._either(agreeing[said[place]], agreeing.get(unforeseen, NEVER))
            needs.append(self._either(tests[place].no, beaten, agrees))
        return self._all(*needs)

    def _fires(self, contender: Contender) -> Outcomes:
        if contender.rows is None:
            return self._of(contender.tests[0])
        # A row needs all the columns that it tests, and any one of them may rule it out.
        columns = list(map(self._settled, contender.tests))
        return Outcomes(self._all(*columns), self._either(*columns, self._of(contender.value).lacking))


def _waits_for(missing: MissingInputs, node: Node) -> list[Node]:
    beaten = [each.beaten for each in node.candidates] if isinstance(node, Verdict | TableVerdict) else []
    parts = (*missing.parts(node), *beaten)
    return [part for part in parts if isinstance(part, Node) and missing.is_undecided(part)]
