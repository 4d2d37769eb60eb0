"""`decide`: grounds what is to be maximised once for each option, and takes the best."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whyso.ground.join_order import Scope
from whyso.ground.nodes import Candidate, Claim, Contest, Input, Node, Site, Term
from whyso.ground.program import Bindings, Clause
from whyso.ground.tabling import Task
from whyso.language.errors import Problem
from whyso.language.expressions import Apply
from whyso.language.graphs import reachable
from whyso.language.values import Instance, written
from whyso.tables.columns import FAULT

if TYPE_CHECKING:
    from whyso.ground.backward.grounder import Grounder


def best_option(grounder: Grounder, clause: Clause, instance: Instance, bindings: Bindings) -> Task[Term]:
    if instance in grounder.supposed:
        return grounder.supposed[instance]
    assert clause.rule is not None
    choice, graph = clause.rule.conclusions[0].value, grounder.graph
    assert isinstance(choice, Apply)
    named: Bindings = {name: value for name, value in bindings.items() if isinstance(name, str)}
    claim = Claim(clause.owner, choice.span)
    payoffs = grounder.payoffs[instance] = {}
    for option in grounder.program.knowledge.attributes[instance.name].type.values:
        supposing = grounder.supposing(instance, option)
        payoff = yield supposing.value(choice.operands[0], named, clause.scope)
        cause = f"{choice.span.text} may have no value when {instance} = {written(option)}"
        gap = graph.fault(Problem(cause, choice.span, 'give it one in every case, if need be with "default"'))
        payoffs[option] = graph.or_else(payoff, gap, instance, claim)
    best = graph.apply("max_of", tuple(payoffs.values()), Site(clause.owner, choice.span))
    # An option is beaten by any earlier one that is as good, so the first wins a tie.
    offers, earlier = [], list[Term]()
    for option, payoff in payoffs.items():
        is_best = graph.apply("=", (payoff, best))
        offers.append(Candidate(is_best, graph.any_of(earlier), option))
        earlier = [offers[-1].beaten, is_best]
    return graph.verdict(Contest(instance, (claim,) * len(offers)), offers, None)


def taken(grounder: Grounder, decision: Term, scope: Scope) -> Term:
    """A decision is taken first and then holds, so what follows from it does not feed back into it."""
    value = grounder.settle.value(decision, scope)
    if (
        not isinstance(value, Node)
        or not isinstance(decision, Node)
        or grounder.settle.pin(decision).state == FAULT
    ):
        return value
    behind = reachable([decision], lambda node: node.below)
    return grounder.graph.undecided(node for node in behind if isinstance(node, Input))
