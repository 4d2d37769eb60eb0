"""`decide`: grounds what is to be maximised once for each option, and takes the best."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whyso.ground.backward.solver import Bindings
from whyso.ground.graph import INPUT, Claim, Node, Ranking, Site, Term
from whyso.ground.join_order import Scope
from whyso.ground.program import Clause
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
    payoffs = grounder.payoffs[instance] = {}
    for option in grounder.program.knowledge.attributes[instance.name].type.values:
        supposing = grounder.supposing(instance, option)
        payoff = yield supposing.value(choice.operands[0], named, clause.scope)
        cause = f"{choice.span.text} may have no value when {instance} = {written(option)}"
        gap = graph.fault(Problem(cause, choice.span, 'give it one in every case, if need be with "default"'))
        claim = Claim(clause.owner, choice.span)
        payoffs[option] = graph.priority(Ranking(instance, (claim,)), [(True, payoff)], gap)
    best = graph.apply("max_of", tuple(payoffs.values()), Site(clause.owner, choice.span))
    # Each option is overridden by the one before it, so the first wins a tie.
    claims = tuple(
        Claim(clause.owner, choice.span, (place - 1,) if place else ()) for place in range(len(payoffs))
    )
    candidates = [(graph.apply("=", (payoff, best)), option) for option, payoff in payoffs.items()]
    return graph.priority(Ranking(instance, claims), candidates, None)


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
    return grounder.graph.undecided(node for node in behind if node.op == INPUT)
