"""Tabled resolution: each call is solved once, and each answer gets a term of the ground graph."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable
from functools import partial
from math import isfinite
from typing import Any, NamedTuple

from whyso.ground.forecasts import Join, Probe
from whyso.ground.graph import EQUALS, Graph
from whyso.ground.limits import foresee
from whyso.ground.nodes import Choice, ChoiceDraw, FunctionCall, Node, Or, Term
from whyso.ground.prolog import clauses
from whyso.ground.prolog.arithmetic import evaluate
from whyso.ground.prolog.builtins import Between
from whyso.ground.prolog.clauses import BodyGoal, Database, Entry, Predicate
from whyso.ground.prolog.unification import (
    Bindings,
    Misuse,
    Terms,
    brought_in,
    canonical,
    instantiated,
    shifted,
    unify_all,
)
from whyso.ground.tabling import Table, Tables, Task
from whyso.language.builtins import BUILTINS
from whyso.language.errors import LimitError, ModelError, Undefined
from whyso.language.source import Span
from whyso.language.term_text import written_term
from whyso.language.terms import (
    AGAINST,
    Compound,
    LogicClause,
    LogicProgram,
    LogicTerm,
    Var,
    arguments_of,
    compound,
    replace_variables,
    signature_of,
    variable,
)

Conditions = tuple[Term, ...]
Answer = tuple[Terms, int]
"""The values of a call's variables, and how many variables they have themselves."""
Found = Callable[[Answer, Term], None]
# What each counts towards the grounding limit, roughly by its time and memory.
TABLE_COST, ANSWER_COST, PROOF_COST, COPY_COST = 10, 8, 3, 8
LARGEST_TERM = 10_000_000


class Proofs:
    """Stands in for the tables while `findall` lists an answer once for each of its proofs."""

    def __init__(self) -> None:
        self.by_call: dict[tuple[Predicate, Terms], list[tuple[Answer, Term]] | None] = {}
        self.is_cyclic = False


class Context(NamedTuple):
    """Where the solutions of a body go."""

    emit: Callable[[Bindings, Conditions], Iterable[Any] | None]
    proofs: Proofs | None = None
    join: Join | Probe | None = None
    """Set from the first loop of the body on."""


class CallTable(Table):
    __slots__ = ("call", "predicate")

    def __init__(self, predicate: Predicate, call: Terms) -> None:
        super().__init__()
        self.predicate = predicate
        self.call = call

    def conclude(self, graph: Graph, key: Answer, supports: list[Any]) -> Term:
        """Atoms of two predicates never share a node, so that each stays among its own family."""
        proofs = sorted({s for s in supports if isinstance(s, Node)}, key=lambda proof: proof.number)
        if True in supports or not proofs:
            return True in supports
        return graph.unordered(Or, tuple(proofs), self.predicate)

    def family(self, key: Answer) -> Hashable:
        """By custom, the last argument is the value."""
        values = key[0]
        return self.predicate, *[values[a.slot] if type(a) is Var else a for a in self.call[:-1]]

    def describe(self, key: Answer) -> tuple[str, Span | None]:
        atom = replace_variables(compound(self.predicate.signature[0], self.call), lambda v: key[0][v.slot])
        rules = [entry.clause for entry in self.predicate.entries if entry.clause.body != "true"]
        return written_term(atom), rules[-1].span if rules else None


class Resolution(ABC):
    def __init__(self, program: LogicProgram, tables: Tables) -> None:
        self.database = Database(program)
        self.tables = tables
        self.graph = tables.graph
        self.choices: dict[tuple[int, Terms], ChoiceDraw] = {}
        """By the heads of the clause, which stay the same where an intervention changes its body."""
        self.callers: list[Span] = []
        """The clause that made each call now under way."""

    @abstractmethod
    def control(
        self, step: BodyGoal, bindings: Bindings, conditions: Conditions, context: Context
    ) -> Task[None]:
        """Solve a goal that takes other goals, and the rest of the body."""

    def solve(
        self, step: BodyGoal | None, bindings: Bindings, conditions: Conditions, context: Context
    ) -> Task[None]:
        """Emit every solution of the steps. The bindings are this call's own to change."""
        try:
            while step is not None:
                kind = step.kind
                if kind is clauses.TEST:
                    if not step.action(bindings, *step.arguments):
                        return
                elif kind is clauses.CALL:
                    call, free = canonical(step.arguments, bindings)
                    answers = yield from self._answers(step, call, free, bindings, conditions, context)
                    if len(answers) != 1:
                        if answers:
                            context = self._looping(step, bindings, conditions, context)
                            yield self._each(step, answers, free, bindings, conditions, context)
                        return
                    ((answer, term),) = answers
                    if term is False:
                        return
                    # A single answer needs no copy of the bindings, and no new task.
                    _adopt(answer, free, bindings)
                    conditions = conditions if term is True else (*conditions, term)
                elif kind is clauses.UNKNOWN:
                    if refusal := self.database.undefined(step.action):
                        raise refusal
                    return
                else:
                    rest = self.control if kind is clauses.CONTROL else self._enumerate
                    yield rest(step, bindings, conditions, context)
                    return
                step = step.next
        except Misuse as misuse:
            assert step is not None
            raise misuse.at(step.span) from None
        yield from context.emit(bindings, conditions) or ()

    def _answers(
        self,
        step: BodyGoal,
        call: Terms,
        free: Collection[int],
        bindings: Bindings,
        conditions: Conditions,
        context: Context,
    ) -> Task[Any]:
        """The answers to a call, if they are all known. Otherwise the rest of the body waits for them."""
        predicate, count = step.action, len(free)
        if context.proofs:
            return (yield self.tables.kept((), self._proofs(step, call, count, context.proofs)))
        table = self.tables.by_call.get((predicate, call)) or (yield self._table(step, call, count))
        if table.results is not None:
            return table.results.items()
        if type(context.join) is Probe:
            return [(answer, True) for answer in table.supports]
        yield self.tables.subscribe(
            table, lambda *found: self._each(step, [found], free, bindings, conditions, context)
        )
        return ()

    def _each(
        self,
        step: BodyGoal,
        answers: Iterable[tuple[Answer, Term]],
        free: Iterable[int],
        bindings: Bindings,
        conditions: Conditions,
        context: Context,
    ) -> Task[None]:
        def go_on(answer: Answer, term: Term) -> Iterable[Any]:
            if term is False:
                return ()
            own = bindings.copy()
            _adopt(answer, free, own)
            self.tables.spend(step.span)
            return self.solve(step.next, own, conditions if term is True else (*conditions, term), context)

        return self._loop(answers, go_on, lambda item: item[0][0], step, context)

    def _loop(
        self,
        items: Iterable[Any],
        go_on: Callable[..., Iterable[Any]],
        picked: Callable[[Any], Terms],
        step: BodyGoal,
        context: Context,
    ) -> Task[None]:
        tables, join = self.tables, context.join
        if isinstance(join, Probe):
            yield from join.each(items, go_on, picked)
            return
        for item in items:
            yield from go_on(*item)
            if join and tables.work + tables.misses > join.due:
                yield from join.review(tables, step.span)

    def _looping(
        self, step: BodyGoal, bindings: Bindings, conditions: Conditions, context: Context
    ) -> Context:
        if context.join or context.proofs:
            return context

        def restart(probe: Probe) -> Task[None]:
            return self.solve(step, bindings.copy(), conditions, Context(lambda *_: None, None, probe))

        return Context(context.emit, None, Join(self.tables, restart))

    def _enumerate(
        self, step: BodyGoal, bindings: Bindings, conditions: Conditions, context: Context
    ) -> Task[None]:
        def go_on(*values: LogicTerm) -> Iterable[Any]:
            self.tables.spend(step.span, PROOF_COST)
            own = bindings.copy()
            return (
                self.solve(step.next, own, conditions, context) if unify_all(arguments, values, own) else ()
            )

        context = self._looping(step, bindings, conditions, context)
        with placed(step.span):
            arguments = [instantiated(argument, bindings) for argument in step.arguments]
            options = step.action(*arguments)
            if type(options) is Between:
                foresee(options.count * PROOF_COST, self.tables.limits, step.span)
            yield from self._loop(
                options, go_on, lambda item: item[-1:] if type(options) is Between else item, step, context
            )

    def _table(self, step: BodyGoal, call: Terms, count: int) -> Task[Table]:
        tables, predicate = self.tables, step.action
        table = tables.by_call[predicate, call] = CallTable(predicate, call)

        def found(answer: Answer, term: Term) -> None:
            if answer not in table.supports:
                tables.work += ANSWER_COST
            tables.add(table, answer, term)

        self._descend(call, step.span)
        yield from tables.kept(call, tables.evaluate(table, self._derive(predicate, call, count, found)))
        self.callers.pop()
        return table

    def _proofs(
        self, step: BodyGoal, call: Terms, count: int, proofs: Proofs
    ) -> Task[list[tuple[Answer, Term]]]:
        key = step.action, call
        if key not in proofs.by_call and not proofs.is_cyclic:
            proofs.by_call[key] = None
            found: list[tuple[Answer, Term]] = []
            self._descend(call, step.span)
            yield from self._derive(step.action, call, count, lambda *proof: found.append(proof), proofs)
            self.callers.pop()
            proofs.by_call[key] = found
        known = proofs.by_call.get(key)
        proofs.is_cyclic = proofs.is_cyclic or known is None
        return known or []

    def _descend(self, call: Terms, span: Span) -> None:
        self.callers.append(span)
        self.tables.spend(span, TABLE_COST + _cost_of(call, span))
        if len(self.callers) > self.tables.limits.recursion:
            raise self.tables.runaway()

    def _derive(
        self, predicate: Predicate, call: Terms, count: int, found: Found, proofs: Proofs | None = None
    ) -> Task[None]:
        for entry in predicate.entries_for(call):
            clause = entry.clause
            bindings: Bindings = [None] * (clause.size + count)
            try:
                if not unify_all(entry.head, shifted(call, clause.size) if count else call, bindings):
                    continue
            except Misuse as misuse:
                raise misuse.at(clause.span) from None
            self.tables.spend(clause.span)
            concluded = partial(_endless, clause.span) if count and entry.grows_without_end(call) else found
            yield from self.solve(
                entry.body, bindings, (), Context(self._concluder(entry, count, concluded), proofs)
            )

    def _concluder(self, entry: Entry, count: int, found: Found) -> Callable[[Bindings, Conditions], Any]:
        clause, graph, against = entry.clause, self.graph, entry.predicate.against
        wanted = list(map(variable, range(clause.size, clause.size + count)))

        def conclude(bindings: Bindings, conditions: Conditions) -> None:
            values, free = canonical(wanted, bindings)
            self.tables.spend(clause.span, PROOF_COST + _cost_of(values, clause.span))
            if clause.chances:
                conditions = (*conditions, self._chosen(entry, bindings))
            if (term := graph.all_of(conditions)) is not False:
                found((values, len(free)), term)

        def conclude_unless_denied(bindings: Bindings, conditions: Conditions) -> Task[None]:
            denial = BodyGoal(clauses.CALL, against, entry.head, None, clause.span)
            conclude(bindings, (*conditions, graph.negation((yield from self.exists(denial, bindings)))))

        return conclude_unless_denied if against else conclude

    def exists(self, step: BodyGoal | None, bindings: Bindings) -> Task[Term]:
        """That the steps have a solution. Inside a cycle this is a placeholder."""
        table = Table()
        table.supports[()] = []
        context = Context(lambda _, conditions: self.tables.add(table, (), self.graph.all_of(conditions)))
        yield self.tables.evaluate(table, self.solve(step, bindings.copy(), (), context))
        return self.tables.term(table, ())

    def _chosen(self, entry: Entry, bindings: Bindings) -> Term:
        """That the clause's one choice for these bindings falls on this head."""
        clause = entry.clause
        values, free = canonical(entry.choice_variables, bindings)
        if free:
            cause = "a clause with a chance is used while one of its variables is unbound"
            raise ModelError(cause, clause.span, "bind every variable in the body, or call it with values")
        choice = self.choices.get((id(clause.heads), values))
        if choice is None:
            made = Choice(clause.span, clause.is_open, clause)
            made.outcomes.update(enumerate(shown_head(instantiated(head, bindings)) for head in clause.heads))
            choice = self.graph.fresh(ChoiceDraw(_chances(clause, bindings), made))
            self.choices[id(clause.heads), values] = choice
        if choice.children[entry.outcome] in (0, 1) and sum(map(bool, choice.children)) == 1:
            return choice.children[entry.outcome] == 1
        return self.graph.node(FunctionCall, (choice, entry.outcome), EQUALS, None)


class placed:
    """Gives a misused built-in its place in the program."""

    def __init__(self, span: Span) -> None:
        self.span = span

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Misuse):
            raise error.at(self.span) from None


def _endless(span: Span, *_: object) -> None:
    cause = "this clause builds a larger answer from each of its own, so there is no end to them"
    raise LimitError(cause, span, "call it with that argument bound, or add a condition that ends it")


def _adopt(answer: Answer, free: Iterable[int], bindings: Bindings) -> None:
    values, size = answer
    for slot, value in zip(free, brought_in(values, size, bindings) if size else values, strict=True):
        bindings[slot] = value


def _cost_of(terms: Terms, span: Span) -> int:
    """A term with variables is copied at each step, so it counts by its size."""
    cost = 0
    for term in terms:
        if type(term) is Compound:
            if term.size > LARGEST_TERM:
                cause = f"this clause has built a term of more than {LARGEST_TERM:,} parts"
                raise LimitError(cause, span, "add a condition that stops it growing")
            cost += COPY_COST * term.open_size
    return cost


def _chances(clause: LogicClause, bindings: Bindings) -> tuple[float, ...]:
    """The chance of each head, and then that of none."""
    try:
        numbers = [float(evaluate(chance, bindings)) for chance in clause.chances]
        for number in numbers:
            if not isfinite(number):
                raise Undefined(f"a chance must be from 0 to 1, but this is {number}")
        chances = [max(0, BUILTINS["chance"].meaning(number)) for number in numbers]
        return *chances, BUILTINS["chance_of_none"].meaning(*chances)
    except (Undefined, OverflowError) as undefined:
        raise ModelError(str(undefined), clause.span, "correct its chances") from None
    except Misuse as misuse:
        raise misuse.at(clause.span) from None


def shown_head(head: LogicTerm) -> LogicTerm:
    """A head as its author wrote it."""
    name, _ = signature_of(head) or ("", 0)
    if not name.startswith(AGAINST):
        return head
    return Compound("\\+", (compound(name.removeprefix(AGAINST), arguments_of(head)),))
