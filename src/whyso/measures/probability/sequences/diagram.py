"""The influence diagram of some open decisions, as dense tables that are fed by each batch of cases."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from whyso.evaluate import logic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.threads import stop_if_abandoned
from whyso.ground.backward.decisions import Payoff
from whyso.ground.backward.goals import Evidence
from whyso.ground.backward.grounder import Grounder
from whyso.ground.graph import Graph
from whyso.ground.join_order import Scope
from whyso.ground.nodes import Node, Term, Terms, Verdict, cone, is_call, is_fault, is_random
from whyso.ground.sums import additive_terms
from whyso.language.errors import LimitError
from whyso.language.graphs import reachable
from whyso.language.limits import past_limit
from whyso.language.source import Span
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.measures.probability.junction import TooLarge
from whyso.measures.probability.lowering import Switch, View, is_open
from whyso.measures.probability.network import Likelihood, observed, switch_weights
from whyso.measures.probability.posterior import floats
from whyso.measures.probability.sequences.elimination import Decision, Elimination, Unordered
from whyso.measures.probability.sequences.lowering import DiagramGraph
from whyso.measures.probability.sequences.quantities import Discretiser, quantities_in, substituted
from whyso.measures.probability.sequences.stages import Seen, Stage, unordered
from whyso.measures.probability.sequences.tables import Algebra, Array, Table, constant, evaluate, steps_for
from whyso.tables.columns import FAULT, NO_VALUE, UNKNOWN, Column, Mask, States

BYTES_PER_ENTRY = 32
"""A step holds its operands, its result and a copy or two."""
CHUNK_ENTRIES = 1 << 22
MOST_AXES = 30


class Diagram:
    def __init__(
        self,
        grounder: Grounder,
        stages: Sequence[Stage],
        payoffs: Sequence[Payoff],
        evidence: Evidence,
        given: Sequence[Seen],
        values: Mapping[Term, Sequence[Value]],
    ) -> None:
        """`given` is what the case settles of the things known, and `values` has those of each such thing."""
        graph, limits = grounder.graph, grounder.tables.limits
        self._stages = stages
        self._limits = limits
        self._span = payoffs[0].site.span
        self._feeds: dict[Table, Callable[[Evaluation], Array]] = {}
        self._conditions: dict[Node, None] = {}
        """The certain nodes that the chances need."""
        self.roots = [*(each.term for each in payoffs), *values]
        """The payoffs and the things known."""
        parts = {each: _parts(graph, each) for each in payoffs}
        roots = [*(term for own in parts.values() for term in own), *values]
        discrete: Mapping[Term, Term] = {}
        if quantities_in([*roots, *evidence.terms]):
            scope = Scope(payoffs[0].site.owner, self._span, [], grounder.program.closed)
            discretiser = Discretiser(grounder.settle, scope, roots, evidence)
            discrete = discretiser.replacements
            if discretiser.weighs_evidence:
                evidence, given = Evidence(), []
        self.instances = [observation.instance for observation in evidence.observations]
        values = {discrete.get(term, term): own for term, own in values.items()}
        self.factors = factors = DiagramGraph(grounder.settle, limits.memory_mb << 20, values)

        def view_of(term: Term) -> View:
            return factors.view(discrete.get(term, term))

        try:
            factors.lower_in_order([*(discrete.get(term, term) for term in roots), *evidence.terms])
            views = {payoff: list(map(view_of, own)) for payoff, own in parts.items()}
            decisions = {_decision(stage, view_of): stage for stage in stages}
            self._network(evidence, given)
        except TooLarge as refusal:
            raise self._too_large(refusal.needed_bytes, None) from None
        known = {each.term: each.instance for stage in stages for each in stage.known}
        known.update((stage.node, stage.instance) for stage in stages)
        self.seen = {view.variable: (known[t], view.outcomes) for t in known for view in [view_of(t)]}
        """For the variable of each thing known, its instance and its outcome in each state."""
        amounts = [(view, payoff) for payoff, own in views.items() for view in own]
        self._doubtful = [each for each in amounts if not all(isinstance(o, Value) for o in each[0].outcomes)]
        stage_of = {decision.variable: stage for decision, stage in decisions.items()}
        terms = {payoff.term: list(map(self._utility, own[1:])) for payoff, own in views.items()}
        try:
            policies, self._terms = self._algebra.solve(decisions, terms)
        except Unordered as fault:
            raise unordered(*map(stage_of.__getitem__, fault.variables)) from None
        self.policies = {stage_of[variable].instance: policy for variable, policy in policies.items()}
        outcomes = (o for view, _ in self._doubtful for o in view.outcomes if is_open(o))
        self.needs = tuple([n for n in dict.fromkeys((*self._conditions, *outcomes)) if isinstance(n, Node)])

    def mean(self, payoff: Term) -> Table:
        """Of a payoff, when every decision follows its policy."""
        return self._algebra.mean(self._terms[payoff])

    def rows(self, decision: Instance) -> int:
        """Of its policy."""
        return self._algebra.entries(self.policies[decision].scope)

    def possible(self, scope: tuple[int, ...], evaluation: Evaluation) -> Array:
        """For each case and combination of states, whether some course of action can lead to it."""
        table = (
            self._states[scope[0]] if scope and scope[0] in self._states else self._algebra.possible(scope)
        )
        return self.run(self.steps([table]), [table], evaluation)[0] > 0

    def steps(self, targets: Sequence[Table]) -> list[Table]:
        """The steps that make the tables, unless one of them is too large."""
        steps = steps_for(targets)
        size = sum(self._algebra.entries(step.scope) * 8 for step in steps)
        size = max(size, *(step.work * BYTES_PER_ENTRY for step in steps))
        if size > self._limits.memory_mb << 20 or any(len(step.scope) > MOST_AXES for step in steps):
            policies = self.policies.items()
            raise self._too_large(size, max(policies, key=lambda pair: pair[1].work, default=None))
        return steps

    def run(self, steps: Sequence[Table], targets: Sequence[Table], evaluation: Evaluation) -> list[Array]:
        """The array of each target, with a row for each case or one for all."""
        fed = {step: self._feeds[step](evaluation) for step in steps if step.make is None}
        rows = max(map(len, fed.values()), default=1)
        size = max(1, CHUNK_ENTRIES // (sum(step.work for step in steps) + 1))
        if rows <= size:
            arrays = evaluate(steps, fed.__getitem__)
            return [arrays[target] for target in targets]
        chunks = []
        for start in range(0, rows, size):
            stop_if_abandoned()
            part = {table: a if len(a) == 1 else a[start : start + size] for table, a in fed.items()}
            arrays, count = evaluate(steps, part.__getitem__), min(size, rows - start)
            chunks.append([np.broadcast_to(arrays[t], (count, *arrays[t].shape[1:])) for t in targets])
        return [np.concatenate(own) for own in zip(*chunks, strict=True)]

    def state(self, evaluation: Evaluation) -> States | None:
        unknown, faulty = ([self.conditions_in(state, evaluation)] for state in (UNKNOWN, FAULT))
        for rows, state, *_ in self.flaws(evaluation):
            (unknown if state == UNKNOWN else faulty).append(rows)
        return logic.states((logic.anywhere(unknown), UNKNOWN), (logic.anywhere(faulty), FAULT))

    def conditions_in(self, state: int, evaluation: Evaluation) -> Mask:
        """The rows in which some chance rests on a certain node that is in this state."""
        columns = map(evaluation.column, self._conditions)
        return logic.anywhere(column.where(state) for column in columns if column.state is not None)

    def flaws(self, evaluation: Evaluation) -> Iterator[tuple[Mask, int, Term, Payoff]]:
        """The rows in which some course of action leads to a payoff that is unknown, lacking or at fault."""
        for (variable, outcomes), payoff in self._doubtful:
            possible = None
            for place, outcome in enumerate(outcomes):
                column = _column(evaluation, outcome)
                for state in () if column.state is None else (UNKNOWN, FAULT, NO_VALUE):
                    if (rows := column.where(state)).any():
                        if variable is not None and possible is None:
                            possible = self.possible((variable,), evaluation)
                        yield rows if possible is None else rows & possible[:, place], state, outcome, payoff

    def _network(self, evidence: Evidence, given: Sequence[Seen]) -> None:
        factors, graph = self.factors, self.factors.graph
        settled = {each.instance for each in given}
        weights: list[Table] = []
        for observation in evidence.observations:
            if observation.instance not in settled:
                view, weighing = observed(factors, observation)
                weights.append(
                    self._switch(weighing)
                    if isinstance(weighing, Switch)
                    else self._likelihood(view, weighing)
                )
        for factor, terms, types in evidence.factors:
            factors.weigh(terms, [declared.values for declared in types], factor.weights)
            weights.append(constant(*factors.potentials.pop()))
        weights += [constant(*factors.assume(assumption.term)) for assumption in evidence.assumptions]
        tables = [constant(*potential) for potential in factors.potentials]
        tables += [*map(self._switch, factors.switches), *map(self._function, factors.functions)]
        # A variable whose state the case gives is taken out of every table, and its own becomes evidence.
        self._states: dict[int, Table] = {}
        for each in given:
            variable, outcomes = factors.view(each.term)
            if variable is not None:
                tests = [graph.apply("=", (graph.input(each.instance), outcome)) for outcome in outcomes]
                self._states[variable] = self._switch(
                    Switch((variable,), [t if not is_fault(t) else False for t in tests])
                )
        chances = {table.scope[-1]: self._within_case(table) for table in tables}
        weights = [*map(self._within_case, weights), *(chances.pop(v) for v in self._states if v in chances)]
        self._algebra = Elimination(factors.sizes, chances, weights)

    def _within_case(self, table: Table) -> Table:
        for variable in table.scope:
            if variable in self._states:
                table = Algebra(self.factors.sizes).contracted([table, self._states[variable]], variable)
        return table

    def _function(self, variable: int) -> Table:
        scope = (*self.factors.functions[variable][0], variable)
        states, size = self.factors.functions[variable][1], self.factors.sizes[variable]
        return Table(
            scope, lambda: (states[None, ..., None] == np.arange(size)) * 1.0, (), states.size * size
        )

    def _fed(self, scope: tuple[int, ...], feed: Callable[[Evaluation], Array]) -> Table:
        table, shape = Table(scope, None), [self.factors.sizes[variable] for variable in scope]
        self._feeds[table] = lambda evaluation: feed(evaluation).reshape(-1, *shape)
        return table

    def _switch(self, switch: Switch) -> Table:
        self._conditions.update(dict.fromkeys(entry for entry in switch.entries if isinstance(entry, Node)))
        width = self.factors.sizes[switch.scope[-1]]
        return self._fed(switch.scope, partial(switch_weights, switch=switch, width=width))

    def _likelihood(self, view: View, likelihood: Likelihood) -> Table:
        assert view.variable is not None
        if isinstance(likelihood.applies, Node):
            self._conditions[likelihood.applies] = None
        return self._fed((view.variable,), likelihood.weights)

    def _utility(self, view: View) -> Table:
        variable, outcomes = view
        scope = () if variable is None else (variable,)
        if all(isinstance(outcome, int | float) for outcome in outcomes):
            table = constant(scope, np.array(outcomes, np.float64).reshape([-1] * len(scope)))
        else:
            table = self._fed(scope, partial(_amounts, outcomes))
        if variable in self.factors.functions and variable not in self.seen:
            table = self._algebra.gathered(table, *self.factors.functions[variable])
        return self._within_case(table)

    def _too_large(self, size: int, largest: tuple[Instance, Table] | None) -> LimitError:
        cause = (
            f"these decisions need {size / (1 << 20):.3g} MB, and the limit is {self._limits.memory_mb:,} MB"
        )
        span: Span = self._span
        if largest and largest[1].work * BYTES_PER_ENTRY > self._limits.memory_mb << 16:
            instance, policy = largest
            rows = self._algebra.entries(policy.scope)
            cause = (
                f"the policy of {instance} would have {rows:.3g} rows, one for each combination of the"
                f" {len(policy.scope)} things that it must know: {cause}"
            )
            span = next(stage.rule.span for stage in self._stages if stage.instance == instance)
        hint = "use fewer decisions or findings, or let each decision know the present state"
        return past_limit("memory_mb", cause, span, hint)


def _parts(graph: Graph, payoff: Payoff) -> list[Term]:
    """A term that has no value where the payoff has none, and then the terms that add up to the payoff."""
    terms, has_value = additive_terms(graph, payoff.term, payoff.site)
    if not isinstance(has_value, Node):
        return [graph.when(has_value, 0), *terms]

    def needed(node: Node) -> list[Node]:
        """The parts whose lack of a value no default makes up for."""
        if isinstance(node, Verdict):
            parts = node.children[3::3] if node.otherwise is None else ()
        else:
            parts = node.children if any(is_call(node, name) for name in ("+", "negative", "*", "/")) else ()
        return [part for part in parts if isinstance(part, Node) and is_random(part)]

    # A gap is an error, so the terms need not be tied to each other by the tests that the split has added.
    written = set(cone([payoff.term]))
    assert isinstance(payoff.term, Node)
    tests = [t for node in reachable([payoff.term], needed) if (t := graph.has_value(node)) not in written]
    holding: dict[Term, Term] = {test: True for test in (has_value, *tests) if isinstance(test, Node)}
    plain = substituted(graph, cone(terms, written), holding)
    return [graph.when(has_value, 0), *(plain.get(term, term) for term in terms)]


def _decision(stage: Stage, view_of: Callable[[Term], View]) -> Decision:
    variable = view_of(stage.node).variable
    assert variable is not None
    known = frozenset(v for each in stage.known if (v := view_of(each.term).variable) is not None)
    return Decision(variable, known, stage.payoff.term, stage.rule.minimises)


def _column(evaluation: Evaluation, outcome: Term) -> Column:
    """A fault is no child of a solution, or it would be taken for the cause even where it cannot happen."""
    return logic.BLANK[FAULT] if is_fault(outcome) else evaluation.column(outcome)


def _amounts(outcomes: Terms, evaluation: Evaluation) -> Array:
    """An outcome with no number counts as 0. If it can happen, the diagram has a flaw."""
    numbers = (floats(_column(evaluation, outcome)) for outcome in outcomes)
    return np.asarray(np.nan_to_num(np.stack(np.broadcast_arrays(*numbers), axis=1)))
