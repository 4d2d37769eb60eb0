"""Replaces placeholders by their definitions, and cycles by acyclic terms with the same least fixpoint."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from whyso.ground.elimination import Sum, TooManyProducts, add, eliminate, multiply
from whyso.ground.graph import Graph
from whyso.ground.limits import foresee
from whyso.ground.nodes import (
    And,
    DeferredRead,
    Fault,
    FunctionCall,
    Input,
    Known,
    Logic,
    Node,
    Not,
    Operation,
    Or,
    Placeholder,
    QuantityDraw,
    Readout,
    TableDraw,
    Term,
    Verdict,
    When,
    identity,
    is_call,
    is_comparison,
    is_condition,
)
from whyso.language.builtins.lists import Sorting
from whyso.language.errors import ErrorKind, ModelError
from whyso.language.graphs import components, shortest_path
from whyso.language.limits import Limits

# Towards the grounding limit. A gate takes about 500 bytes, and as much again in the plan.
STEPS_PER_GATE = 4
# Unrolling goes on for this share of the limit before its rounds are taken to show how the rest will go.
TELLING_SHARE = 1 / 100


class CycleResolver:
    def __init__(self, graph: Graph, limits: Limits) -> None:
        self.graph = graph
        self.limits = limits
        self.resolved: dict[Node, Term] = {}
        self._definitions: dict[Node, Term] = {}

    def resolve(self, term: Term) -> Term:
        if not isinstance(term, Node) or not term.pending:
            return term
        if term not in self.resolved:
            for component in components([term], self._unresolved_parts):
                node = component[0]
                if len(component) > 1 or node in self._parts(node):
                    self._solve(sorted(component, key=lambda member: member.number))
                else:
                    self.resolved[node] = self._substitute(node, self.resolved)
            self._definitions.clear()
        return self.resolved[term]

    def _parts(self, node: Node) -> tuple[Term, ...]:
        if not isinstance(node, Placeholder):
            return node.children
        if node not in self._definitions:
            self._definitions[node] = node.answer.definition()
        return (self._definitions[node],)

    def _unresolved_parts(self, node: Node) -> list[Node]:
        return [p for p in self._parts(node) if isinstance(p, Node) and p.pending and p not in self.resolved]

    def _substitute(self, node: Node, values: dict[Node, Term]) -> Term:
        parts = tuple(
            (values[part] if part in values else self.resolved[part])
            if isinstance(part, Node) and part.pending
            else part
            for part in self._parts(node)
        )
        return parts[0] if isinstance(node, Placeholder) else self.graph.rebuild(node, parts)

    def _solve(self, cycle: list[Node]) -> None:
        members = set(cycle)
        # A measure's own nodes come first: it makes negations and aggregates that nobody wrote.
        for node in sorted(cycle, key=lambda member: not isinstance(member, DeferredRead | Operation)):
            if obstacle := _obstacle(node, members):
                raise self._refusal(node, obstacle, members)
        atoms = [node for node in cycle if isinstance(node, Placeholder)]
        inner: list[Node] = [node for node in cycle if not isinstance(node, Placeholder)]
        values: dict[Node, Term] | None = None
        span = next(filter(None, (atom.answer.describe()[1] for atom in atoms)), None)
        start = self.graph.size

        def afford(nodes: float) -> None:
            foresee(start + STEPS_PER_GATE * (self.graph.size - start + nodes), self.limits, span)

        is_logic = all(isinstance(node, Logic) for node in inner) and all(map(_is_condition, atoms))
        if is_logic and not self._reads_only_faults(members):
            with suppress(TooManyProducts):
                values = eliminate(self.graph, self._equations(atoms, inner), afford)
        self.resolved.update(values or self._unroll(atoms, inner, afford))
        for node in inner:
            self.resolved[node] = self._substitute(node, self.resolved)

    def _reads_only_faults(self, cycle: set[Node]) -> bool:
        """Gates over faults fold, so such a cycle unrolls in a few rounds, however dense it is."""
        parts = (part for node in cycle for part in self._parts(node) if isinstance(part, Node))
        outside = (self.resolved.get(part, part) for part in parts if part not in cycle)
        nodes = (term for term in outside if isinstance(term, Node))
        return isinstance(next(nodes, None), Fault) and all(isinstance(node, Fault) for node in nodes)

    def _equations(self, atoms: list[Placeholder], inner: list[Node]) -> dict[Node, Sum]:
        sums: dict[Node, Sum] = {atom: {frozenset([atom]): True} for atom in atoms}

        def as_sum(term: Term) -> Sum:
            if not isinstance(term, Node) or not term.pending:
                return {frozenset(): term}
            return sums[term] if term in sums else {frozenset(): self.resolved[term]}

        for node in inner:
            total: Sum = {frozenset(): isinstance(node, And)}
            for child in node.children:
                if isinstance(node, Or):
                    add(self.graph, total, as_sum(child))
                else:
                    total = multiply(self.graph, total, as_sum(child))
            sums[node] = total
        return {atom: dict(as_sum(self._definitions[atom])) for atom in atoms}

    def _unroll(
        self, atoms: list[Placeholder], inner: list[Node], afford: Callable[[float], None]
    ) -> dict[Node, Term]:
        """Each round decides at least one more atom in every case. A conflict takes as long to spread."""
        values: dict[Node, Term] = {atom: False if _is_condition(atom) else None for atom in atoms}
        rounds = sum(atom.answer.height for atom in atoms)
        rounds = rounds if all(isinstance(node, Logic) for node in inner) else 2 * rounds + 1
        sizes = [self.graph.size] * 2
        for rounds_left in reversed(range(rounds)):
            before = [_state(values[atom]) for atom in atoms]
            for node in (*inner, *atoms):
                values[node] = self._substitute(node, values)
            if before == [_state(values[atom]) for atom in atoms]:
                break
            sizes.append(self.graph.size)
            growth = sizes[-1] - sizes[-2]
            is_telling = sizes[-1] - sizes[0] > TELLING_SHARE * self.limits.grounding
            afford(growth * rounds_left if is_telling and growth == sizes[-2] - sizes[-3] else 0)
        return {atom: values[atom] for atom in atoms}

    def _refusal(self, node: Node, obstacle: str, members: set[Node]) -> ModelError:
        path = shortest_path(node, node, lambda at: [p for p in self._unresolved_parts(at) if p in members])
        atoms = [step.answer.describe() for step in reversed(path) if isinstance(step, Placeholder)]
        named = [(name, span) for name, span in atoms if name]
        names = [name for name, _ in named[:1] + named[:0:-1]]
        shown = [*names, names[0]] if len(names) < 12 else [*names[:6], "...", *names[-3:], names[0]]
        hint = "nothing may depend on itself in this way; add a condition that breaks the cycle"
        return ModelError(
            f"a cycle through {obstacle}: {' needs '.join(shown)}", named[0][1], hint, ErrorKind.CYCLE
        )


def _state(term: Term) -> object:
    """All faults count as one, since they could take each other's places round a cycle without end."""
    return Fault if isinstance(term, Fault) else identity(term)


def _is_condition(node: Node) -> bool:
    return node.answer.is_condition if isinstance(node, Placeholder) else is_condition(node)


def _obstacle(node: Node, members: set[Node]) -> str:
    """What to call a node that is not monotone in the cycle's members, and so leaves no least fixpoint."""
    match node:
        case Not():
            return "negation"
        case Known():
            return '"known"'
        case TableDraw():
            return "a table of chances"
        case QuantityDraw():
            return "a distribution"
        case Readout():
            return "a readout"
        case When() if isinstance(node.children[1], Input):
            return '"only if"'
        case DeferredRead():
            return node.reader.obstacle
        case Operation():
            return node.obstacle
        case Verdict():
            return _verdict_obstacle(node, members)
        case FunctionCall() if node.function.skips_lacking and not node.function.is_monotone:
            return "an aggregate"
        case FunctionCall() if isinstance(node.function, Sorting):
            return "an aggregate"
    if is_comparison(node) and any(child in members and _is_condition(child) for child in node.below):
        return "" if is_call(node, "=") and node.children[1] is True else "negation"
    return ""


def _verdict_obstacle(verdict: Verdict, members: set[Node]) -> str:
    """A rule in the cycle may add a conclusion, but not take one back."""
    inside = [each for each in verdict.candidates if each.fires in members or each.value in members]
    if verdict.otherwise in members or verdict.contest.has_default:
        return "a default"
    if all(each.value is True for each in inside):
        return ""
    if type(verdict.otherwise) is bool:
        return "a denial"
    is_overridden = any(each.beaten in members for each in verdict.candidates)
    return "an override" if is_overridden else ""
