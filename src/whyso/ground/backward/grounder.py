"""Backward chaining: from a call of an attribute to the terms of its answers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from whyso.ground.backward import look_ups, open_calls
from whyso.ground.backward.answer_tables import AttributeTable
from whyso.ground.backward.base_cases import is_base_case
from whyso.ground.backward.chances import Chances
from whyso.ground.backward.decisions import Foresight, best_option, payoffs_of, taken
from whyso.ground.backward.inputs import InputSolver
from whyso.ground.backward.pins import Pin
from whyso.ground.backward.repeats import Repeats
from whyso.ground.backward.solver import Conditions, Solver
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.graph import Graph
from whyso.ground.join_order import Scope
from whyso.ground.nodes import Node, Report, Term, has_nodes, may_lack
from whyso.ground.program import MANY_ROWS, Bindings, Clause, Definition, Program
from whyso.ground.standings import Standing, Support, merged, rule_of, standings
from whyso.ground.tabling import Consumer, Table, Tables, Task, in_order, run
from whyso.language.expressions import READOUTS, Aggregate, Apply, Atom
from whyso.language.limits import Limits
from whyso.language.model import Attribute, Fact, Measure, Origin, Rule
from whyso.language.types import YES_NO, Type, Value
from whyso.language.values import Instance
from whyso.tables.batch import Shape

if TYPE_CHECKING:
    from whyso.ground.backward.ontologies import Twins
    from whyso.ground.forward.handover import Handover
    from whyso.ground.forward.relations import Relation
    from whyso.ground.ground_rows import GroundRows
    from whyso.ground.prolog.predicates import Predicates

# After this many steps forward chaining is considered even if there are few facts.
LONG_SEARCH = 5000
Derived = Callable[[Call, Clause, Bindings, Term, Any], None]
"""Takes the arguments of a conclusion, its clause, its bindings, its condition and its value or Firing."""


class Conditional(Protocol):
    @property
    def condition(self) -> Term: ...


class MeasureGrounding(Protocol):
    """What grounding asks of certainty, degree or mass. `measures.calculus.Calculus` implements it."""

    def table(self, grounder: Grounder, definition: Definition) -> AttributeTable:
        """The table for a call of an attribute whose rules are under the measure."""

    def firings(
        self, grounder: Grounder, clause: Clause, key: Call, bindings: Bindings, conditions: Conditions
    ) -> Task[Sequence[Conditional]]:
        """What one solution of a rule's condition concludes. Each becomes the value of a support."""

    def standings(self, grounder: Grounder, instance: Instance) -> list[Standing]: ...

    def term_test(self, grounder: Grounder, test: Apply, bindings: Bindings, scope: Scope) -> Task[Term]:
        """A condition on a term that the measure defines, such as `speed is high`."""

    def readout(self, graph: Graph, name: str, term: Term) -> Term:
        """A readout of the language, such as `belief(c)`."""

    def report(self, grounder: Grounder, term: Term, declared: Type, scope: Scope) -> Report:
        """The node that answers a goal."""


class Grounder(InputSolver):
    def __init__(
        self,
        program: Program,
        shape: Shape,
        limits: Limits,
        pin: Pin,
        goal_atoms: Sequence[Sequence[Atom]],
        logic: Predicates | None,
        calculus_of: Callable[[Measure], MeasureGrounding],
        graph: Graph | None = None,
    ) -> None:
        tables = logic.tables if logic else Tables(graph or Graph(), limits)
        super().__init__(program, tables, pin, shape, goal_atoms)
        self.logic = logic
        self.calculus_of = calculus_of
        self.measure_state: dict[Hashable, Any] = {}
        """What a measure must remember about the graph, under keys of its own. Suppositions share it."""
        self.chances = Chances()
        self.actual: Grounder | None = None
        """For a counterfactual, the grounder of the world in which the case was observed."""
        self.supposed: dict[Instance, Value] = {}
        """The decisions taken for granted while one option is weighed."""
        self.is_branch = False
        """It weighs options, so later decisions are open in it."""
        self.suppositions: list[Grounder] = []
        """The grounder of each option that has been weighed."""
        self.may_skip_tables = True
        """Forward chaining and formulas leave no table of the rules that they apply."""
        self.payoffs: dict[Instance, dict[Value, Term]] = {}
        """For each decision, the expected payoff of each option."""
        self.foresight: Foresight[Grounder] | None = None
        """Set if the knowledge has decisions in sequence."""
        self._repeats = Repeats(program, shape.lists)

    def supposing(self, decision: Instance, option: Value) -> Grounder:
        self.suppositions.append(other := self.branch({**self.supposed, decision: option}))
        return other

    def branch(self, supposed: dict[Instance, Value]) -> Grounder:
        """One that adds to the same graph, and so shares all that the decisions do not affect."""
        other = copy(self)
        Solver.__init__(
            other, self.program, Tables(self.graph, self.tables.limits), self.settle.pin, self.slots
        )
        other.is_branch = True
        vars(other).pop("twins", None)
        other.supposed, other.payoffs, other.cut_short = supposed, {}, set()
        return other

    @cached_property
    def twins(self) -> Twins[Grounder]:
        from whyso.ground.backward.ontologies import Twins

        return Twins(self, self._twin)

    def _twin(self, program: Program) -> Grounder:
        twin = self.branch(self.supposed)
        twin.program, twin.is_branch = program, self.is_branch
        vars(twin).pop("_handover", None)
        return twin

    def used(self, atom: Atom, arguments: Call, scope: Scope) -> Task[Term]:
        if self.program.decisions:
            return self._used_beside_decisions(atom, arguments, scope)
        return self.instance(atom.name, arguments)

    def _used_beside_decisions(self, atom: Atom, arguments: Call, scope: Scope) -> Task[Term]:
        foresight, name = self.foresight, atom.name
        if (
            foresight
            and name in self.program.sequenced
            and None not in arguments
            and not has_nodes(arguments)
        ):
            term = yield from foresight.used(self, Instance(name, arguments))
        else:
            term = yield from self.instance(name, arguments)
            term = taken(self, term, scope) if name in self.program.decisions else term
        return self.certain(term) if foresight and self._must_be_certain(atom, scope) else term

    def _must_be_certain(self, atom: Atom, scope: Scope) -> bool:
        """Only chance can follow a decision that is not due. Under another measure, a rule waits for it."""
        attributes, clause = self.program.knowledge.attributes, self.clause_of.get(scope)
        if attributes[atom.name].measure is not Measure.CERTAIN:
            return False
        beside = [attributes[name] for name in (*scope.names, *([clause.atom.name] if clause else ()))]
        return any(
            each.by_measure or each.measure not in (Measure.CERTAIN, Measure.CHANCE) for each in beside
        )

    def required(self, instance: Instance, term: Term, atom: Atom, scope: Scope) -> Task[Term]:
        return look_ups.required(self, instance, term, atom, scope)

    def rate(self, expression: Atom | Apply, bindings: Bindings, scope: Scope, is_needed: bool) -> Task[Term]:
        return look_ups.rate(self, expression, bindings, scope, is_needed)

    def by_open_keys(self, atom: Atom, keys: Sequence[Term], scope: Scope, is_needed: bool) -> Task[Term]:
        # What the case states of single instances wins over the facts, so it takes the plain key.
        if not self.program.uses_indexes or atom.name in self.entries:
            return None
        if self.may_skip_tables and (term := (yield from open_calls.applied(self, atom.name, keys, scope))):
            return term
        return (yield from look_ups.by_open_keys(self, atom, keys, scope, is_needed))

    def grounded_instances(self) -> list[Instance]:
        """Each instance that some call has answered so far. An argument may be an undecided node."""
        tables = (table for table in self.tables.by_call.values() if isinstance(table, AttributeTable))
        found = (Instance(t.definition.attribute.name, key) for t in tables for key in t.results or ())
        return list(dict.fromkeys(found))

    def named_terms(self) -> dict[Node, Instance]:
        """For each node that is the term of some instance, one such instance."""
        return {
            term: Instance(table.definition.attribute.name, arguments)
            for table, arguments, term in self.tables.answers()
            if isinstance(table, AttributeTable)
        }

    def instance(self, name: str, arguments: Call) -> Task[Term]:
        table = self.tables.by_call.get((name, arguments))
        if table is None:
            if name in self.nulls:
                return None
            definition = self.program.definition(name)
            if None in arguments:
                return definition.attribute.type.when_unstated
            if self.slots:
                self.slots.note_call(definition, arguments)
            attribute = definition.attribute
            if arguments and (undecided := self._undecided(name, arguments)):
                # `when` marks it as possibly having no value, so that a rule which reads it may yet not fire.
                return self.graph.when(undecided, undecided) if definition.may_lack else undecided
            if attribute.predicate and self.logic:
                return (yield from self.logic.instance(attribute.predicate, arguments))
            if attribute.starts:
                return look_ups.rate_of(self.graph, definition, arguments)
            if not (attribute.asking or attribute.concluded or name in self.entries):
                fact = attribute.facts.get(arguments)
                return fact.value if fact else attribute.type.when_unstated
            if (relation := self._chained_forward(attribute, arguments)) is not None:
                return self._handover.store.value(relation, arguments)
            table = yield from self._table(definition, arguments)
        return self.tables.term(table, arguments)

    def answers(self, name: str, call: Call, consumer: Consumer) -> Task[None]:
        definition = self.program.definition(name)
        attribute = definition.attribute
        if attribute.asking:
            self.known.enumerated.add(name)
        if self.slots:
            self.slots.note_call(definition, call)
        if undecided := self._undecided(name, call):
            yield from consumer(tuple(undecided if a is ANYTHING else a for a in call), undecided)
        elif attribute.predicate and self.logic:
            yield from self.logic.answers(attribute.predicate, call, consumer)
        elif not (attribute.concluded or attribute.asking or name in self.entries):
            for arguments in definition.facts.fitting(call):
                yield from consumer(arguments, attribute.facts[arguments].value)
        else:
            table, found = self.tables.by_call.get((name, call)), None
            if table is None and (relation := self._chained_forward(attribute, call)) is not None:
                found = self._handover.store.instances(relation, call)
            else:
                table = table or (yield from self._table(definition, call))
                if table.results is None:
                    yield from self.tables.subscribe(table, consumer)
                    return
                found = iter(table.results.items())
            # The order of discovery depends on the direction taken, and that on earlier questions.
            is_ordered = self.tables.is_idle and self._may_pay(call)
            for arguments, value in in_order(found) if is_ordered else found:
                yield from consumer(arguments, value)

    def has_no_repeat(self, aggregate: Aggregate, bindings: Bindings, scope: Scope) -> Task[Term]:
        return self._repeats.absent(self, aggregate, bindings, scope)

    def forward_aggregate(self, aggregate: Aggregate, scope: Scope) -> tuple[Value | None] | None:
        is_candidate = self.may_skip_tables and self.program.is_large
        return self._handover.aggregate(aggregate, scope) if is_candidate else None

    def _may_pay(self, call: Call) -> bool:
        return self.program.is_large or (bool(call) and self.tables.work > LONG_SEARCH)

    def _chained_forward(self, attribute: Attribute, call: Call) -> Relation | None:
        is_candidate = self.may_skip_tables and not attribute.asking and attribute.measure is Measure.CERTAIN
        if not (is_candidate and (self._may_pay(call) or attribute.name in self.program.upper_bound)):
            return None
        relation = self._handover.relation(attribute.name, call)
        if relation is not None and self.slots:
            book = self._handover.store.book
            self.slots.reserve_all(book, book.known, call)
        return relation

    @cached_property
    def _handover(self) -> Handover:
        from whyso.ground.forward.handover import Handover

        return Handover(self.program, self.tables, self.entries)

    def _undecided(self, name: str, call: Call) -> Node | None:
        causes = [argument for argument in call if isinstance(argument, Node)]
        if not causes:
            return None
        return self.graph.undecided([*causes, *map(self.graph.input, self._unlisted_inputs(name))])

    def _unlisted_inputs(self, name: str) -> list[Instance]:
        return [behind for behind in self.program.inputs_behind(name) if behind.name not in self.lists]

    def _table(self, definition: Definition, call: Call) -> Task[Table]:
        measure = definition.attribute.by_measure
        table = (
            self.calculus_of(measure).table(self, definition)
            if measure
            else AttributeTable(self.program, definition)
        )
        self.tables.by_call[definition.attribute.name, call] = table
        self.tables.spend(definition.attribute.span)
        yield self.tables.kept(call, self.tables.evaluate(table, self.produce(table, call)))
        return table

    def produce(self, table: AttributeTable, call: Call) -> Task[None]:
        """Fill the table with what the case, the facts and the rules say of the call."""
        definition, graph = table.definition, self.graph
        attribute = definition.attribute
        is_ground = ANYTHING not in call
        if is_ground:
            table.supports[call] = []
        listed = (yield from self._enter_case(table, call)) if attribute.name in self.entries else ()
        sure: list[Rule | None] = []

        def support(key: Call, source: Clause | Fact, _: Bindings, condition: Term, value: Term) -> None:
            if key in listed or (key in attribute.forced and not isinstance(source, Fact)):
                return
            if is_ground and condition is True and not may_lack(value):
                sure.append(rule_of(source))
            if not table.is_disjunction:
                self.tables.add(table, key, Support(source, condition, value))
            elif key in table.stated:
                unstated = graph.negation(graph.given(Instance(attribute.name, key)))
                self.tables.add(table, key, graph.all_of((unstated, condition)))
            else:
                self.tables.add(table, key, condition)

        for key in [call] if is_ground else definition.facts.fitting(call):
            if fact := attribute.facts.get(key):
                support(key, fact, {}, True, fact.value)
        asking = attribute.asking
        if asking and not (asking.implied or (is_ground and (call in attribute.facts or listed))):
            yield from self.ask(table, call)
        if is_ground and (listed or call in attribute.forced):
            return

        def take(rows: GroundRows) -> None:
            if table.is_disjunction:
                support(call, rows.table.clauses[0], {}, rows.alone(graph, False), True)
            else:
                table.rows = rows

        if is_ground and self.has_index(definition):
            from whyso.ground.backward.indexed_rows import ground_rows

            yield from ground_rows(
                self, definition, call, take, lambda each: self.derive(each, call, support)
            )
            return

        def prove(key: Call, term: Term) -> tuple[()]:
            support(key, Fact(True, attribute.span), {}, graph.truth(term), True)
            return ()

        clauses = definition.clauses_for(call)
        if (
            self.may_skip_tables
            and table.is_disjunction
            and attribute.name in self.program.proven_without_guards
        ):
            clauses = yield from self.twins.settle(attribute.name, call, clauses, prove)
        for clause in clauses:
            if call and is_ground and is_base_case(self.program, clause, call, sure, self.tables.limits):
                self.cut_short.add((clause, call))
            else:
                yield from self.derive(clause, call, support)

    def has_index(self, definition: Definition) -> bool:
        is_large = self.program.uses_indexes and len(definition.clauses) >= MANY_ROWS
        return is_large and bool(definition.outline(MANY_ROWS).tables)

    def _enter_case(self, table: AttributeTable, call: Call) -> Task[set[Call]]:
        """Note what the case states, which wins over the rules. Returns the answers that its lists settle."""
        attribute = table.definition.attribute
        entries = self.entries[attribute.name]
        listed: set[Call] = set()
        if attribute.measure is Measure.CHANCE:
            return listed
        for key in entries.fitting(call):
            instance = Instance(attribute.name, key)
            if instance in self.supposed or key in attribute.forced:
                continue
            supports = table.supports.setdefault(key, [])
            if key in self.lists.get(attribute.name, ()):
                listed.add(key)
                applies = yield from self.applies(attribute, key)
                supports.append(
                    applies if table.is_disjunction else Support(Fact(True, attribute.span), applies, True)
                )
                continue
            table.stated[key] = self.graph.input(instance)
            if table.is_disjunction:
                supports.append(self.graph.all_of((self.graph.given(instance), table.stated[key])))
        return listed

    def derive(self, clause: Clause, call: Call, derived: Derived) -> Task[None]:
        """Find each instance of the clause whose conclusion fits the call."""
        bindings = clause.bind(call)
        if bindings is None:
            return
        attribute = self.program.knowledge.attributes[clause.atom.name]
        measure = attribute.by_measure

        def emit(bindings: Bindings, conditions: Conditions) -> Task[None]:
            key = clause.arguments(call, bindings)
            if measure:
                calculus = self.calculus_of(measure)
                for firing in (yield from calculus.firings(self, clause, key, bindings, conditions)):
                    derived(key, clause, bindings, firing.condition, firing)
                return
            if clause.rule is None:
                value = yield from self.chances.from_table(self, clause, key, bindings)
                if attribute.type is YES_NO:
                    conditions, value = (self.graph.truth(value),), True
            elif clause.is_draw:
                value = yield from self.chances.from_distribution(self, clause, key, bindings, conditions)
            elif clause.rule.origin is Origin.DECISION:
                value = yield from self._decided(clause, Instance(clause.atom.name, key), bindings)
            else:
                value = yield from self.concluded(clause, bindings)
                if clause.rule.conclusions[clause.outcome].amount is not None:
                    outcome = Instance(clause.atom.name, key), value
                    chosen = yield from self.chances.chosen(self, clause, bindings, outcome, conditions)
                    conditions = (*conditions, chosen)
            derived(key, clause, bindings, not conditions or self.graph.all_of(conditions), value)

        self.clause_of[clause.scope] = clause
        yield from self.solve(clause.body(bindings), bindings, (), emit)

    def _decided(self, clause: Clause, decision: Instance, bindings: Bindings) -> Task[Term]:
        if decision in self.supposed:
            return self.supposed[decision]
        foresight = self.foresight
        if foresight and decision.name in self.program.sequenced:
            if (term := foresight.unweighed(decision)) is not None:
                return term
        payoffs = yield from payoffs_of(self.supposing, foresight, clause, decision, bindings)
        self.payoffs[decision] = payoffs
        return best_option(self.graph, clause, decision, payoffs)

    def known_now(self, atom: Atom, term: Term) -> Term:
        is_certain = self.program.knowledge.attributes[atom.name].measure is Measure.CERTAIN
        return self.graph.known(self.certain(term) if is_certain and not self.is_branch else term)

    def certain(self, term: Term) -> Term:
        """The term of something that the checks found certain, for an answer or a test of the case."""
        return self.foresight.certain(term) if self.foresight else term

    def readout(self, name: str, term: Term) -> Term:
        return self.calculus_of(Measure(READOUTS[name])).readout(self.graph, name, term)

    def about_attribute(self, test: Apply, bindings: Bindings, scope: Scope) -> Task[Term]:
        if test.operator != "answered":
            return (yield from self.calculus_of(Measure.FUZZY).term_test(self, test, bindings, scope))
        graph, (atom,) = self.graph, test.operands
        assert isinstance(atom, Atom)
        attribute = self.program.knowledge.attributes[atom.name]
        instance = Instance(atom.name, (yield from self.arguments(atom, bindings, scope)))
        if self.slots:
            self.slots.note_call(self.program.definition(atom.name), instance.arguments)
        if None in instance.arguments or instance.arguments in attribute.facts:
            return None not in instance.arguments
        if undecided := self._undecided(*instance):
            return graph.known(undecided)
        # This is unknown, not no, until the case gives it, so that a consultation asks first.
        reply = graph.any_of((graph.given(instance), graph.apply("has_value", (self.graph.input(instance),))))
        return graph.known(graph.when((yield from self.applies(attribute, instance.arguments)), reply))

    def supports(self, instance: Instance, clauses: Sequence[Clause] | None = None) -> list[Support]:
        """The fact and the rule instances that bear on an instance, winners before what they override.

        Complete tables do not keep them, so they are derived again. The graph shares the nodes.
        With `clauses`, no others are looked at.
        """
        run(self.instance(*instance))
        definition, key = self.program.definition(instance.name), instance.arguments
        fact = definition.attribute.facts.get(key)
        found = [Support(fact, True, fact.value)] if fact else []

        def note(_: Call, clause: Clause, bindings: Bindings, condition: Term, value: Term) -> None:
            found.append(Support(clause, condition, value, bindings))

        clauses = definition.clauses_for(key) if clauses is None else clauses
        for clause in () if key in definition.attribute.forced else clauses:
            if (clause, key) not in self.cut_short:
                run(self.derive(clause, key, note))
        return found

    def standings(
        self, instance: Instance, by_binding: bool = True, clauses: Sequence[Clause] | None = None
    ) -> list[Standing]:
        """How each rule instance fares; without `by_binding`, each pair of a rule and a value."""
        graph, measure = self.graph, self.program.knowledge.attributes[instance.name].by_measure
        if measure:
            return self.calculus_of(measure).standings(self, instance)
        supports = self.supports(instance, clauses)
        return standings(
            graph, self.program.precedence, instance, supports if by_binding else merged(graph, supports)
        )
