"""The steps of enumeration or variable elimination, in the model's own names."""

from __future__ import annotations

from collections.abc import Iterator

from whyso.engine.engine import Engine, Goals
from whyso.engine.runs import GroundCase, Run
from whyso.engine.schedule import schedule
from whyso.ground.backward.goals import ground_goal
from whyso.ground.nodes import Node, Term
from whyso.language.types import shown
from whyso.measures.probability import methods
from whyso.measures.probability.junction import TooLarge
from whyso.measures.probability.network import Network, discrete
from whyso.measures.probability.solvers import Method, model_of
from whyso.tables.batch import Batch


def working(engine: Engine, goals: Goals, case: Batch, method: Method) -> Iterator[str]:
    ground_case = GroundCase(engine.program, goals.goals, case, engine.limits)
    ground_case.ground_evidence()
    grounded = [ground for goal in goals.goals for ground in ground_goal(ground_case.grounder, goal)]
    terms = [goal.term for goal in grounded]
    steps = schedule(ground_case.grounder, terms, ground_case.evidence, (), checks_evidence=False)
    named: dict[Term, str] = {
        term: table.describe(key)[0] for table, key, term in ground_case.grounder.tables.answers()
    }
    named = {
        goal.term.children[0]: goal.key
        for goal in grounded
        if isinstance(goal.term, Node) and goal.term.children
    } | named
    run = Run(case, steps, method)
    for network in (discrete(step) for step in steps if not isinstance(step, Node)):
        trees, names = network.trees, _names(network, named)
        try:
            for step in methods.steps(
                method.name, model_of(trees), network.weights(run), method.settings(trees.limits)
            ):
                yield from step.lines(names)
        except TooLarge as refusal:
            raise trees.too_large(refusal) from None


def _names(network: Network, named: dict[Term, str]) -> methods.Names:
    """A variable that no attribute stands for is a rule's own choice, or a step in combining causes."""
    sizes = network.trees.sizes
    variables = [f"step{variable}" for variable in range(len(sizes))]
    states = [[str(state) for state in range(size)] for size in sizes]
    for node, (variable, outcomes) in reversed(network.lowered.items()):
        if variable is not None and node in named and len(set(outcomes)) == len(outcomes):
            variables[variable] = named[node]
            states[variable] = [
                "none" if o is None else "varies" if isinstance(o, Node) else shown(o) for o in outcomes
            ]
    return methods.Names(variables, states)
