"""The ground graph: acyclic, shared wherever two parts are alike, and folded wherever they are constant."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Final, NamedTuple, Protocol, TypeAlias

from whyso.language import functions
from whyso.language.errors import Problem, Undefined
from whyso.language.model import Measure
from whyso.language.source import Span
from whyso.language.values import Instance, Value, written

# Any other `op` names one of `language.functions`, and its `data` is a Site.
INPUT: Final = "input"  # data: Instance
GIVEN: Final = "given"  # data: Instance. Whether the case says anything of it.
STATED: Final = "stated"  # (input, what the rules conclude); data: whether the input can be asked
AND: Final = "and"
OR: Final = "or"
NOT: Final = "not"
KNOWN: Final = "known"
WHEN: Final = "when"  # (condition, value): no value where the condition is no
PRIORITY: Final = "priority"  # (default, condition, value, condition, value...); data: Ranking
UNDECIDED: Final = "undecided"  # Stands for what cannot be grounded until its children are known.
FAULT: Final = "fault"  # data: Problem
PENDING: Final = "pending"  # An answer whose table is not complete. None outlives its grounding.
CHOICE: Final = "choice"  # (chance of each outcome..., chance of none); data: Choice. The outcome's number.
TABLE: Final = "table"  # (parents...); data: GroundTable
FREE: Final = "free"  # data: (Instance, values). Only factors weigh it.
PROBABILITY: Final = "probability"
EXPECTED: Final = "expected"
DISTRIBUTION: Final = "distribution"  # The readout that answers a goal.
MEASURED: Final = "measured"  # (plain numbers...): an attribute under certainty, degree or mass
READ: Final = "read"  # (pending term); data: Reader. None outlives its grounding.
OPERATE: Final = "operate"  # data: Operation
SILENT: Final = "silent"  # (term, constant): the constant where the term is unknown or has no value
REPORT: Final = "report"  # (figures...); data: Report. It answers a goal under those three measures.

RANDOM_SOURCES = frozenset({CHOICE, TABLE, FREE})
READOUTS = frozenset({PROBABILITY, EXPECTED, DISTRIBUTION})
LOGIC = frozenset({AND, OR, NOT})
_NEVER_LACKING = LOGIC | {
    GIVEN,
    KNOWN,
    CHOICE,
    PROBABILITY,
    MEASURED,
    READ,
    SILENT,
    "sum_of",
    *functions.COMPARISONS,
}
_MAY_LACK = frozenset({WHEN, EXPECTED, "min_of", "max_of", "highest"})


class Node:
    """Children have lower numbers than their parents."""

    __slots__ = ("children", "data", "may_lack", "measure", "number", "op", "pending")

    def __init__(self, number: int, op: str, children: tuple[Term, ...], data: Any) -> None:
        self.number = number
        self.op = op
        self.children = children
        self.data = data
        self.measure = Measure.CHANCE if op in RANDOM_SOURCES else Measure.CERTAIN
        self.pending = op == PENDING
        self.may_lack = op in _MAY_LACK

    @property
    def below(self) -> list[Node]:
        return [child for child in self.children if type(child) is Node]

    def __repr__(self) -> str:
        parts = (f"#{child.number}" if type(child) is Node else repr(child) for child in self.children)
        return f"#{self.number} {self.op}({', '.join(parts)})"


Term: TypeAlias = Node | Value | None
"""A node, or the constant that it would be. None is no value."""


class Site(NamedTuple):
    """Where a function is applied, for the day that it has no result."""

    owner: str
    span: Span

    def problem(self, undefined: Undefined) -> Problem:
        return undefined.problem._replace(cause=f"{undefined} in {self.owner}", span=self.span)


class Claim(NamedTuple):
    """One candidate of a priority node: who makes it, and which earlier candidates override it."""

    owner: str
    span: Span
    overridden_by: tuple[int, ...] = ()


class Ranking(NamedTuple):
    instance: Instance
    claims: tuple[Claim, ...]
    has_default: bool = False
    """What holds when no claim does was written as a `default`."""

    def conflict(self, first: int, a: Value, second: int, b: Value) -> Problem:
        one, other = self.claims[first], self.claims[second]
        if one.span == other.span:
            cause = f"{one.owner} gives {self.instance} two values, {written(a)} and {written(b)}"
            return Problem(
                cause, one.span, "narrow its condition, or combine the values with sum, min or max"
            )
        cause = f"{one.owner} makes {self.instance} {written(a)}, but {other.owner} makes it {written(b)}"
        return Problem(cause, other.span, 'say which wins with "rule NAME overrides OTHER"')


class Operation(NamedTuple):
    """A step that the calculus of a measure evaluates, from certain operands to a certain result."""

    measure: Measure
    name: str
    detail: Any = None
    obstacle: str = ""
    """What to call it in the error, if it may not stand in a cycle."""
    may_lack: bool = False


class Reader(Protocol):
    """Turns a condition under some measure into the term of a plain number. It is hashable."""

    @property
    def obstacle(self) -> str: ...

    def __call__(self, graph: Graph, term: Term) -> Term: ...


class Choice:
    """One independent choice of a rule. `outcomes` says what each makes true, for as many as are grounded."""

    __slots__ = ("is_open", "outcomes", "span")

    def __init__(self, span: Span, is_open: bool = False) -> None:
        self.span = span
        self.is_open = is_open
        """Its chances will be replaced, so it must keep a variable of its own."""
        self.outcomes: dict[int, object] = {}


class GroundTable:
    """A table of chances for one instance: the values along each axis, and the weights."""

    __slots__ = ("instance", "parent_values", "values", "weights")

    def __init__(
        self,
        instance: Instance,
        parent_values: Sequence[Sequence[Value]],
        values: tuple[Value, ...],
        weights: Any,
    ) -> None:
        self.instance = instance
        self.parent_values = parent_values
        self.values = values
        self.weights = weights


def is_random(term: Term) -> bool:
    return type(term) is Node and term.measure is Measure.CHANCE


def is_uncertain(term: Term) -> bool:
    return type(term) is Node and term.measure is not Measure.CERTAIN


def is_fault(term: Term) -> bool:
    return type(term) is Node and term.op == FAULT


def may_lack(term: Term) -> bool:
    return term.may_lack if type(term) is Node else term is None


def identity(term: Term) -> tuple[type, Term]:
    """A key that keeps yes apart from 1, which Python takes for equal."""
    return type(term), term


class Graph:
    """Makes nodes. Each method may give a constant or an older node instead."""

    def __init__(self) -> None:
        self.size = 0
        self._shared: dict[tuple[Any, ...], Node] = {}

    def fresh(self, op: str, children: tuple[Term, ...] = (), data: Any = None) -> Node:
        self.size += 1
        node = Node(self.size, op, children, data)
        lacks = op not in _NEVER_LACKING
        for child in children:
            if type(child) is Node:
                if child.pending:
                    node.pending = True
                if child.measure is not Measure.CERTAIN and op not in READOUTS:
                    node.measure = child.measure
                if lacks and child.may_lack:
                    node.may_lack = True
            elif lacks and child is None:
                node.may_lack = True
        if op == MEASURED:
            node.measure = data.measure
        elif op == READ:
            node.measure = Measure.CERTAIN
        elif op == OPERATE and data.may_lack:
            node.may_lack = True
        return node

    def node(self, op: str, children: tuple[Term, ...] = (), data: Any = None) -> Node:
        key = (op, data, children, *map(type, children))
        found = self._shared.get(key)
        if found is None:
            found = self._shared[key] = self.fresh(op, children, data)
        return found

    def all_of(self, parts: Iterable[Term]) -> Term:
        return self._gate(AND, parts, False)

    def any_of(self, parts: Iterable[Term]) -> Term:
        return self._gate(OR, parts, True)

    def _gate(self, op: str, parts: Iterable[Term], decisive: bool) -> Term:
        nodes: dict[Node, None] = {}
        for part in parts:
            if type(part) is Node:
                nodes[part] = None
            elif part is decisive:
                return decisive
        if not nodes:
            return not decisive
        children = tuple(nodes)
        if len(children) == 1 or (children[0].op == FAULT and all(map(is_fault, children))):
            return children[0]
        key = (op, frozenset(children))
        found = self._shared.get(key)
        if found is None:
            found = self._shared[key] = self.fresh(op, children)
        return found

    def negation(self, term: Term) -> Term:
        if type(term) is not Node:
            return not term
        if term.op == NOT and not term.pending:
            return term.children[0]
        return term if term.op == FAULT else self.node(NOT, (term,))

    def truth(self, term: Term) -> Term:
        """A yes/no value as a condition: having no value counts as no."""
        if type(term) is not Node:
            return term is True
        return self.node("=", (term, True)) if term.may_lack else term

    def has_value(self, term: Term) -> Term:
        return self.apply("has_value", (term,)) if may_lack(term) else True

    def apply(self, op: str, operands: tuple[Any, ...], site: Site | None = None) -> Term:
        nodes = [operand for operand in operands if type(operand) is Node]
        if not nodes:
            try:
                return functions.call(op, operands)
            except Undefined as undefined:
                return self.fault(site.problem(undefined) if site else undefined.problem)
        if op in functions.AGGREGATES:
            constants = tuple(operand for operand in operands if type(operand) is not Node)
            folded = self.apply(op, constants, site)
            operands = (*nodes, folded) if folded is not None else tuple(nodes)
        elif None in operands:
            return False if op in functions.COMPARISONS else None
        if nodes[0].op == FAULT and all(map(is_fault, nodes)):
            return nodes[0]
        return self.node(op, operands, None if op in ("=", "!=", "has_value") else site)

    def fault(self, problem: Problem) -> Node:
        return self.node(FAULT, (), problem)

    def when(self, condition: Term, value: Term) -> Term:
        if condition is False or value is None:
            return None
        if condition is True:
            return value
        return condition if is_fault(condition) else self.node(WHEN, (condition, value))

    def known(self, term: Term) -> Term:
        if type(term) is not Node:
            return term is not None
        return self.has_value(term) if is_uncertain(term) else self.node(KNOWN, (term,))

    def undecided(self, causes: Iterable[Node]) -> Node:
        flat = {
            part: None for cause in causes for part in (cause.below if cause.op == UNDECIDED else [cause])
        }
        key = (UNDECIDED, frozenset(flat))
        if key not in self._shared:
            self._shared[key] = self.fresh(UNDECIDED, tuple(flat))
        return self._shared[key]

    def readout(self, op: str, term: Term) -> Term:
        if op == DISTRIBUTION or (type(term) is Node and (term.pending or is_random(term))):
            return self.node(op, (term,))
        return term if op == EXPECTED else self.apply("indicator", (term,))

    def read(self, reader: Reader, term: Term) -> Term:
        """What a pending term is made of is not known yet, so it is read when that is rebuilt."""
        return self.node(READ, (term,), reader) if type(term) is Node and term.pending else reader(self, term)

    def operate(self, operation: Operation, operands: Iterable[Term]) -> Node:
        return self.node(OPERATE, tuple(operands), operation)

    def silent(self, term: Term, otherwise: Value) -> Term:
        if type(term) is not Node:
            return otherwise if term is None else term
        return self.node(SILENT, (term, otherwise))

    def clamped(self, term: Term, low: float, high: float, site: Site) -> Term:
        return self.apply("min", (self.apply("max", (term, low), site), high), site)

    def priority(self, ranking: Ranking, candidates: Sequence[tuple[Term, Term]], default: Term) -> Term:
        """The value that the candidates agree on once overrides are applied, or else the default."""
        if not candidates:
            return default
        if len(candidates) == 1:
            condition, value = candidates[0]
            if condition is False or value is None:
                return default
            if condition is True and (default is None or not may_lack(value)):
                return value
        flat = tuple(term for candidate in candidates for term in candidate)
        if any(type(term) is Node for term in flat):
            node = self.node(PRIORITY, (default, *flat), ranking)
            node.may_lack = may_lack(default) and not any(
                c is True and not may_lack(v) for c, v in candidates
            )
            return node
        silenced: list[bool] = []
        winner: tuple[int, Any] | None = None
        for place, (claim, (condition, value)) in enumerate(zip(ranking.claims, candidates, strict=True)):
            fires = condition is True and value is not None
            beaten = any(silenced[other] for other in claim.overridden_by)
            silenced.append(fires or beaten)
            if fires and not beaten and not isinstance(value, Node) and value is not None:
                if winner and not functions.equal(winner[1], value):
                    return self.fault(ranking.conflict(*winner, place, value))
                winner = winner or (place, value)
        return default if winner is None else winner[1]

    def rebuild(self, node: Node, children: tuple[Term, ...]) -> Term:
        """The same operation on other children."""
        op = node.op
        if op == AND:
            return self.all_of(children)
        if op == OR:
            return self.any_of(children)
        if op == NOT:
            return self.negation(children[0])
        if op == WHEN:
            return self.when(*children)
        if op == KNOWN:
            return self.known(*children)
        if op == PRIORITY:
            return self.priority(node.data, candidates_of(children), children[0])
        if op == READ:
            return self.read(node.data, *children)
        if op in READOUTS:
            return self.readout(op, *children)
        if op in functions.FUNCTIONS:
            return self.apply(op, children, node.data)
        return self.node(op, children, node.data)


def candidates_of(children: Sequence[Any]) -> list[tuple[Any, Any]]:
    """The (condition, value) pairs among the children of a priority node."""
    return list(zip(children[1::2], children[2::2], strict=True))
