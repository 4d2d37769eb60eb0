"""The built-ins that take goals: negation, disjunction, `call`, `findall`, `clause` and `subquery`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from whyso.ground.nodes import Node, Term
from whyso.ground.prolog import clauses
from whyso.ground.prolog.builtins import items_of
from whyso.ground.prolog.clauses import BodyGoal
from whyso.ground.prolog.findall import possible_lists
from whyso.ground.prolog.resolution import (
    PROOF_COST,
    Answer,
    Conditions,
    Context,
    Proofs,
    Resolution,
    placed,
)
from whyso.ground.prolog.unification import (
    Bindings,
    Misuse,
    Terms,
    brought_in,
    canonical,
    instantiated,
    unify_all,
    value_of,
)
from whyso.ground.tabling import Table, Tables, Task
from whyso.language.errors import ErrorKind, ModelError
from whyso.language.source import Span
from whyso.language.term_text import written_term
from whyso.language.terms import (
    DIRECTIVES,
    NIL,
    Compound,
    LogicProgram,
    LogicTerm,
    Real,
    Var,
    arguments_of,
    compound,
    real,
    signature_of,
    unchain,
)

Option = tuple[Terms, Bindings, Term]
"""Values to unify with a step's arguments, the bindings to do it in, and the condition."""
CALLS = frozenset({"call", "call_nc", "try_call", "once"})


class Control(Resolution):
    def __init__(self, program: LogicProgram, tables: Tables, prior: Callable[[Node], float]) -> None:
        """`prior` gives the probability of a random term, before any evidence."""
        super().__init__(program, tables)
        self._prior = prior

    def control(
        self, step: BodyGoal, bindings: Bindings, conditions: Conditions, context: Context
    ) -> Task[None]:
        (name, from_library), arguments, span = step.action, step.arguments, step.span
        steps = self.database.steps
        self.tables.spend(span, PROOF_COST)
        with placed(span):
            if name == ";":
                for branch in unchain(Compound(";", arguments), ";"):
                    first = steps(branch, step.next, span, from_library)
                    yield self.solve(first, bindings.copy(), conditions, context)
            elif name in CALLS:
                first = steps(_extended(arguments, bindings), step.next, span)
                is_undefined = first is not step.next and first is not None and first.kind is clauses.UNKNOWN
                if not (name == "try_call" and is_undefined):
                    yield self.solve(first, bindings, conditions, context)
            else:
                for values, own, term in (yield from self._options(name, step, bindings)):
                    self.tables.spend(span)
                    if term is not False and unify_all(arguments, values, own):
                        now = conditions if term is True else (*conditions, term)
                        yield self.solve(step.next, own, now, context)

    def _options(self, name: str, step: BodyGoal, bindings: Bindings) -> Task[Iterable[Option]]:
        if name in ("\\+", "not", "forall"):
            return (yield from self._negation(step, bindings))
        if name in ("findall", "all", "all_or_none"):
            return (yield from self._collections(name, step, bindings))
        if name == "subquery":
            return (yield from self._subquery(step, bindings))
        if name == "possible":
            instances = yield from self._instances_of(step, bindings)
            return [(values, own, True) for values, own, _ in instances]
        return self._clauses(step.arguments, bindings)

    def _negation(self, step: BodyGoal, bindings: Bindings) -> Task[list[Option]]:
        """`forall(A, B)` is `\\+ (A, \\+ B)`."""
        goal, *consequence = step.arguments
        if consequence:
            goal = Compound(",", (goal, Compound("\\+", tuple(consequence))))
        _, from_library = step.action
        found = yield from self.exists(self.database.steps(goal, None, step.span, from_library), bindings)
        return [(step.arguments, bindings, self.graph.negation(found))]

    def _instances_of(self, step: BodyGoal, bindings: Bindings) -> Task[list[Option]]:
        """The instances of the step's first argument that have a proof."""
        found = yield from self.solutions_of(step.arguments[0], step.arguments[:1], bindings, step.span)
        options: list[Option] = []
        for (values, size), term in found.items():
            if term is not False:
                own = bindings.copy()
                options.append((brought_in(values, size, own), own, term))
        return options

    def _subquery(self, step: BodyGoal, bindings: Bindings) -> Task[list[Option]]:
        goal, _, *rest = step.arguments
        given: Term = True
        for finding in items_of(rest[0], bindings, "the evidence of subquery") if rest else ():
            found = yield from self.solutions_of(finding, (), bindings, step.span)
            given = self.graph.all_of((given, self.graph.any_of(found.values())))
        instances = (yield from self._instances_of(step, bindings)) or [((goal,), bindings, False)]
        return [
            ((*values, real(self._conditional(term, given)), *rest), own, True)
            for values, own, term in instances
        ]

    def _conditional(self, term: Term, given: Term) -> float:
        both, evidence = (
            self._prior(t) if isinstance(t, Node) else float(t is True)
            for t in (self.graph.all_of((term, given)), given)
        )
        if not evidence:
            raise Misuse("the evidence of this subquery is impossible", "correct or withdraw some of it")
        return both / evidence

    def solutions_of(
        self, goal: LogicTerm, wanted: Terms, bindings: Bindings, span: Span
    ) -> Task[dict[Answer, Term]]:
        """Each distinct instance of `wanted` that the goal gives, with its term."""
        table = Table()

        def emit(solved: Bindings, conditions: Conditions) -> None:
            values, free = canonical(wanted, solved)
            self.tables.add(table, (values, len(free)), self.graph.all_of(conditions))

        first = self.database.steps(goal, None, span)
        yield self.tables.evaluate(table, self.solve(first, bindings.copy(), (), Context(emit)))
        if table.results is None:
            text = written_term(instantiated(goal, bindings))
            cause = f"a cycle through findall or its like: all solutions of {text}"
            raise ModelError(
                f"{cause} are needed to find one of them",
                span,
                "collect from another predicate",
                ErrorKind.CYCLE,
            )
        return table.results

    def _collections(self, name: str, step: BodyGoal, bindings: Bindings) -> Task[Iterable[Option]]:
        """One list for each set of solutions that can hold together."""
        template, goal, _ = step.arguments
        distinct = yield from self.solutions_of(goal, (template, goal), bindings, step.span)
        solutions = list(distinct.items())
        if name == "findall" and solutions:
            solutions = (yield from self._by_proof(step, bindings)) or solutions
        own = bindings.copy()
        members = [(brought_in(values, size, own)[0], term) for (values, size), term in solutions]
        return (
            ((template, goal, found), own.copy(), condition)
            for found, condition in possible_lists(members, self.tables, step.span).items()
            if name != "all" or found != NIL
        )

    def _by_proof(self, step: BodyGoal, bindings: Bindings) -> Task[list[tuple[Answer, Term]]]:
        """Each solution once a proof, in Prolog's order; or nothing, if a cycle gives endless proofs."""
        template, goal, _ = step.arguments
        proofs = Proofs()
        solutions: list[tuple[Answer, Term]] = []

        def emit(solved: Bindings, conditions: Conditions) -> None:
            values, free = canonical([template], solved)
            solutions.append(((values, len(free)), self.graph.all_of(conditions)))

        yield self.solve(
            self.database.steps(goal, None, step.span), bindings.copy(), (), Context(emit, proofs)
        )
        return [] if proofs.is_cyclic else solutions

    def _clauses(self, arguments: Terms, bindings: Bindings) -> Iterator[Option]:
        predicates = self.database.program.predicates
        signature = signature_of(value_of(arguments[0], bindings))
        for name in [signature] if signature else [name for name in predicates if name not in DIRECTIVES]:
            for clause, outcome in predicates.get(name, ()):
                own = bindings.copy()
                chance = clause.chances[outcome] if clause.chances else Real(1)
                parts = clause.heads[outcome], clause.body, chance
                yield brought_in(parts, clause.size, own)[: len(arguments)], own, True


def _extended(arguments: Terms, bindings: Bindings) -> LogicTerm:
    """The goal of `call(Goal, More...)`."""
    goal = value_of(arguments[0], bindings)
    signature = signature_of(goal)
    if signature is None:
        found = "an unbound variable" if type(goal) is Var else written_term(goal)
        raise Misuse(f"{found} cannot be called", "bind it to a goal earlier in the clause")
    return compound(signature[0], (*arguments_of(goal), *arguments[1:]))
