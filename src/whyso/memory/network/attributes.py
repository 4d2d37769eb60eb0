"""Makes the table for each call of an attribute, as `Grounder.produce` does."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from whyso.ground.calls import ANYTHING, Call
from whyso.ground.join_order import Body
from whyso.ground.nodes import Node, Term, has_nodes, may_lack
from whyso.ground.program import MANY_ROWS, Clause, Definition, Program
from whyso.ground.tabling import run
from whyso.language.expressions import (
    Atom,
    Constant,
)
from whyso.language.limits import Limits
from whyso.language.model import Origin
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.memory.network.analysis import Analysis, is_entered, reads_tables
from whyso.memory.network.compiler import KEY, TERM, Compiler, Ending
from whyso.memory.network.conclusions import (
    ENTRY,
    ROWS,
    SURE,
    Conclusions,
    Offer,
    Recursion,
    Rederivation,
    Verdicts,
)
from whyso.memory.network.expressions import PLAIN, Calls, Evaluator
from whyso.memory.network.stages import Branch, Solution
from whyso.memory.network.tables import (
    OPEN,
    SHARED,
    Agenda,
    Bindings,
    Context,
    Rows,
    Stage,
    Table,
    Token,
    heading_at,
)
from whyso.memory.network.terms import MISSING


class Attributes(Calls):
    """Starts from the facts of the program, and from what is `told` of inputs and uncertain attributes."""

    def __init__(
        self, program: Program, told: Mapping[Instance, Value], limits: Limits, unshared: set[str]
    ) -> None:
        self._program = program
        self._attributes = program.knowledge.attributes
        self._agenda = Agenda()
        self._analysis = Analysis(program)
        self._evaluator = Evaluator(program, limits, self, self._analysis.input_dependent)
        self._graph = self._evaluator.graph
        self._compiler = Compiler(self._agenda, self._evaluator, self._analysis, self)
        self._rows = {
            name: Rows(self._agenda, {} if is_entered(each) else {k: f.value for k, f in each.facts.items()})
            for name, each in self._attributes.items()
        }
        for (name, key), value in told.items():
            self._rows[name].values[key] = value
        self._stated = {name for name, rows in self._rows.items() if rows.values}
        """The attributes that have had a fact. The tables of the others do not look for any."""
        self._unshared = unshared
        """The attributes whose instances depend on whom a goal names, so that goals share no tables."""
        self._tables: dict[str, dict[Hashable, Table]] = {name: {} for name in self._attributes}
        self._others: dict[Hashable, Table] = {}
        """Those of subqueries, and those that list individuals."""
        self._stages: dict[Hashable, Stage] = {}
        self._rederivations: dict[int, Rederivation] = {}
        self._verdicts = cache(lambda name: Verdicts(program, self._graph, program.definition(name)))

    def table(self, name: str, call: Call) -> Table:
        """The answers of a call."""
        if has_nodes(call):
            return self._undecided(call)
        if self._is_stored(name) and not (self._attributes[name].asking and self._context.is_open):
            return self._rows[name].table(call)
        return self._derived(name, call, False, self._context.wants_yes)

    def tables(self, name: str, places: tuple[int, ...]) -> Callable[[Call], Table]:
        """`table`, for the calls that bind these places."""
        if self._attributes[name].asking or not self._is_stored(name):
            return partial(self.table, name)
        table, heading = self._rows[name].index(places).table, heading_at(places)
        return lambda call: self._undecided(call) if has_nodes(call) else table(heading(call))

    def reader(self, name: str) -> Callable[[Call], Term]:
        agenda, attribute = self._agenda, self._attributes[name]
        absent: Term = attribute.type.when_unstated

        def concluded(call: Call) -> Term:
            table = self._derived(name, call, False)
            agenda.read(table)
            if call not in table.answers:
                return absent
            if type(table) is Recursion and table.order == agenda.token.table.order:
                agenda.rank = max(agenda.rank, table.cells[call].level)
            return table.answers[call]

        def stored(call: Call) -> Term:
            table = rows.single.get(call) or rows.table(call)
            agenda.read(table)
            return table.answers.get(call, absent)

        def told(call: Call) -> Term:
            table = rows.single.get(call) or rows.table(call)
            agenda.read(table)
            if agenda.token.table.context.is_open and call in table.answers:
                return self._graph.carrier(table.answers[call])
            return table.answers.get(call, absent)

        if not self._is_stored(name):
            return concluded
        rows = self._rows[name]
        if attribute.asking and not attribute.asking.is_list:
            absent = MISSING
        return told if attribute.asking else stored

    def answers(self, table: Table) -> list[tuple[Call, Term]]:
        self._agenda.read(table)
        return list(table.answers.items())

    def told(self, instance: Instance) -> Term:
        self._agenda.read(table := self._rows[instance.name].table(instance.arguments))
        term = table.answers.get(instance.arguments, MISSING)
        return self._graph.carrier(term) if self._context.is_open else term

    def has_facts(self, name: str) -> bool:
        return bool(self._rows[name].values)

    @property
    def _context(self) -> Context:
        return self._agenda.token.table.context

    def _is_stored(self, name: str) -> bool:
        """Whether its instances are just what is stated or told."""
        attribute = self._attributes[name]
        asking = attribute.asking
        if attribute.rules or attribute.defaults:
            return False
        return not asking or asking.is_list or not (attribute.facts or asking.only_if or asking.assumption)

    def _undecided(self, call: Call) -> Table:
        """The one answer of a call with an argument that is not decided."""
        if (table := self._others.get(key := (MISSING, call))) is None:
            table = Table(self._agenda, self._others, key)
            undecided = self._graph.undecided([each for each in call if isinstance(each, Node)])
            table.answers[tuple([undecided if each is ANYTHING else each for each in call])] = undecided
        return table

    def _derived(self, name: str, call: Call, lists_only: bool, wants_yes: bool = False) -> Table:
        """With `lists_only`, an answer is any instance that a rule speaks of, whatever its value."""
        home, agenda = self._tables[name], self._agenda
        context = agenda.token.table.context
        if name not in self._unshared:
            context = OPEN if context.is_open and name in self._analysis.input_dependent else SHARED
        if (wants_yes := wants_yes and name in self._analysis.joined_on_inputs) != context.wants_yes:
            context = context._replace(wants_yes=wants_yes)
        if (table := home.get(key := (call, lists_only, context))) is not None:
            return table
        definition, order = self._program.definition(name), self._analysis.order(name)
        conclude = self._any if lists_only else self._verdicts(name)
        if self._analysis.is_monotone(name):
            if order not in self._rederivations:
                self._rederivations[order] = Rederivation(agenda, order)
            table = Recursion(self._rederivations[order], home, key, conclude)
            table.queue()
        else:
            table = Conclusions(agenda, home, key, min(order, agenda.token.table.order - 1), conclude)
        table.call, table.context = call, context
        attribute, is_ground = definition.attribute, ANYTHING not in call
        if not (lists_only or context.is_open) and self._analysis.may_hide_cycle(name):
            self._start_cycle_check(table, name)
        if attribute.asking and not attribute.asking.is_list:
            if not lists_only:
                table.start(
                    self._stage(name, lambda: self._compiler.finish(partial(self._entry, definition))), {}
                )
                if fact := attribute.facts.get(call):
                    table.add(call, (self._verdicts(name).fact, True, fact.value, type(fact.value)), 0, 1)
        elif attribute.asking or name in self._stated:
            self._start_facts(table, name, lists_only)
        if is_ground and not lists_only and self._evaluator.has_index(definition):
            table.start(
                self._stage((name, ROWS), lambda: self._compiler.fork(partial(self._rows_of, definition))), {}
            )
            return table
        clauses = definition.clauses_for(call)
        if len(clauses) >= MANY_ROWS and not context.is_open and self._evaluator.has_index(definition):
            clauses = self._start_rows(table, clauses, lists_only)
        for clause in clauses:
            if not (lists_only and clause.is_denial) and (bindings := clause.bind(call)) is not None:
                table.start(self._clause(clause, call, bindings, lists_only), bindings)
        return table

    def _stage(self, key: Hashable, make: Callable[[], Stage]) -> Stage:
        if key not in self._stages:
            self._stages[key] = make()
        return self._stages[key]

    def _start_facts(self, table: Table, name: str, lists_only: bool) -> None:
        rows, source = self._rows[name], self._verdicts(name).fact
        is_told = bool(self._attributes[name].asking)

        def solution(token: Token, _: Term) -> tuple[Call, Offer]:
            value = self._graph.carrier(token.bindings[TERM]) if is_told else token.bindings[TERM]
            return token.bindings[KEY], SURE if lists_only else (source, True, value, type(value))

        stage = self._stage(
            (name, KEY, lists_only),
            lambda: self._compiler.relay(lambda _: rows.table(self._agenda.token.table.call), solution),
        )
        table.start(stage, {})

    def _start_cycle_check(self, table: Table, name: str) -> None:
        """Make the same call with the inputs open, as a query does, to meet any cycle that it would."""

        def solution(token: Token, _: Term) -> None:
            own = token.table
            context, own.context = own.context, own.context._replace(is_open=True)
            opened = self._derived(name, own.call, False)
            own.context = context
            self._agenda.read(opened)

        table.start(self._stage((name, OPEN), lambda: self._compiler.finish(solution)), {})

    def _entry(self, definition: Definition, token: Token, _: Term) -> tuple[Call, Offer]:
        stated, asked = self._evaluator.entry(definition, token.table.call)
        return token.table.call, (ENTRY, True, (stated, asked, type(stated), type(asked)), tuple)

    def _start_rows(self, table: Table, clauses: Sequence[Clause], lists_only: bool) -> Sequence[Clause]:
        """List the instances of a large table once, and ask its index about each. Gives the other clauses."""
        rows = [each for each in clauses if each.rule and each.rule.origin is Origin.ROW]
        bindings = rows[0].bind(table.call) if rows else None
        if bindings is None or not (steps := self._analysis.common_start(rows, bindings)):
            return clauses
        name, head = rows[0].atom.name, self._head(rows[0])
        source = self._verdicts(name).fact

        def solution(token: Token, _: Term) -> tuple[Call, Offer] | None:
            if lists_only:
                return head(token), SURE
            term = run(self._evaluator.instance(name, key := head(token)))
            return None if term is None else (key, (source, True, term, type(term)))

        make = partial(self._compiler.start, rows[0].body(bindings), steps, Ending(solution))
        table.start(self._stage((rows[0], ROWS, lists_only, *bindings), make), bindings)
        return [each for each in clauses if not (each.rule and each.rule.origin is Origin.ROW)]

    def _rows_of(self, definition: Definition, token: Token) -> Iterable[Branch]:
        """Of a large decision table, only the rows that its index finds are tried."""
        from whyso.ground.backward.indexed_rows import ground_rows

        call, ways = token.table.call, list[Branch]()
        whole = self._stage(
            ROWS,
            lambda: self._compiler.finish(lambda t, _: (t.table.call, (ROWS, True, t.bindings[ROWS], tuple))),
        )

        def spell_out(clause: Clause) -> tuple[()]:
            if (bindings := clause.bind(call)) is not None:
                ways.append((self._clause(clause, call, bindings, False), bindings, True))
            return ()

        def take(rows: Any) -> None:
            ways.append((whole, {ROWS: rows}, True))

        run(ground_rows(self._evaluator, definition, call, take, spell_out))
        return ways

    def _clause(self, clause: Clause, call: Call, bindings: Bindings, lists_only: bool) -> Stage:
        is_ground = ANYTHING not in call
        key = clause, lists_only, is_ground, *bindings
        if (stage := self._stages.get(key)) is None:
            head = (lambda token: token.table.call) if is_ground else self._head(clause)
            solution = (lambda token, _: (head(token), SURE)) if lists_only else self._offer(clause, head)
            is_pure = lists_only or not reads_tables(clause.formula)
            stage = self._solving(clause, bindings, solution, is_pure)
            if is_ground and not lists_only and call and clause.scope.recursion_variables:
                stage = self._unless_base_case(clause, stage)
            self._stages[key] = stage
        return stage

    def _solving(self, clause: Clause, bound: Iterable[str], solution: Solution, is_pure: bool) -> Stage:
        name, analysis = clause.atom.name, self._analysis
        group, is_monotone = set(analysis.group(name)), analysis.is_monotone(name)
        self._evaluator.clause_of[clause.scope] = clause
        body = clause.body(bound)
        if group and not is_monotone:
            # Its tables must not call themselves, so other relations get the first chance to bind variables.
            conditions = sorted(
                body.conditions, key=lambda each: isinstance(each, Atom) and each.name in group
            )
            body = Body(body.scope, conditions, body.wanted, body.bound)
        return self._compiler.stage(body, Ending(solution, body.bound, group, is_monotone, is_pure))

    def _head(self, clause: Clause) -> Callable[[Token], Call]:
        if clause.scope.recursion_variables:
            return lambda token: clause.arguments(token.table.call, token.bindings)
        arguments = self._evaluator.formulas(clause.head, clause.scope)
        return lambda token: arguments(token.bindings)

    def _offer(self, clause: Clause, head: Callable[[Token], Call]) -> Solution:
        evaluator, expression = self._evaluator, clause.formula
        if isinstance(expression, Constant):
            sure = clause, True, expression.value, type(expression.value)
            return lambda token, holds: (head(token), sure if holds is True else (clause, holds, *sure[2:]))
        formula = evaluator.formula(expression, clause.scope, is_needed=False)
        declared = self._attributes[clause.atom.name].type
        is_checked = declared.is_restricted

        def solution(token: Token, holds: Term) -> tuple[Call, Offer]:
            value: Any = formula(token.bindings)
            if is_checked and not (type(value) in PLAIN and declared.admits(value)):
                value = run(evaluator.concluded(clause, token.bindings))
            return head(token), (clause, holds, value, type(value))

        return solution

    def _unless_base_case(self, clause: Clause, stage: Stage) -> Stage:
        """A recursion ends where a fact, or a rule that is sure to fire, overrides its clause."""
        name, overrides = clause.atom.name, self._program.precedence.overrides
        definition = self._program.definition(name)
        winners = {other for other in definition.clauses if overrides(other.rule, clause.rule)}
        yields_to_facts = overrides(None, clause.rule)

        def ways(token: Token) -> Iterable[Branch]:
            call = token.table.call
            if yields_to_facts and self.answers(self._rows[name].table(call)):
                return ()
            rivals = (other for other in definition.clauses_for(call) if other in winners)
            return () if any(self._is_sure(other, call) for other in rivals) else [(stage, {}, True)]

        return self._compiler.fork(ways) if winners or yields_to_facts else stage

    def _is_sure(self, clause: Clause, call: Call) -> bool:
        caller, bindings = self._agenda.token.table, clause.bind(call)
        if bindings is None:
            return False
        if (table := self._others.get(key := (clause, call, caller.context))) is None:
            table = Conclusions(self._agenda, self._others, key, caller.order - 1, _is_any_sure)
            table.call, table.context = call, caller.context
            table.start(self._clause(clause, call, bindings, False), bindings)
        self._agenda.read(table)
        return table.answers.get(call) is True

    def _any(self, offers: Collection[Offer]) -> Term:
        return True if SURE in offers else self._graph.any_of([offer[1] for offer in offers])


def _is_any_sure(offers: Collection[Offer]) -> Term:
    return any(holds is True and not may_lack(value) for _, holds, value, _ in offers)
