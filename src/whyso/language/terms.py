"""The terms and clauses of logic programs. An atom is a `str`, and a whole number an `int`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from whyso.language.source import Span

NIL = "[]"
CONS = "."
DIRECTIVES = frozenset({("query", 1), ("evidence", 1), ("evidence", 2)})
STRING = "$string"
"""The functor around the text of a double-quoted string."""
AGAINST = "\\+"
"""Begins the name under which the negative heads of a predicate are kept."""
DECIMALS = 15
TINY = 1e-9


class Real(float):
    """A float that does not unify with the whole number of the same size."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return type(other) is Real and float.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = float.__hash__


def real(number: float) -> Real:
    """ProbLog keeps 15 decimals, so that 0.1 + 0.2 unifies with 0.3. Here a tiny number keeps 15 digits."""
    return Real(round(number, DECIMALS) if abs(number) >= TINY else float(f"{number:.{DECIMALS}g}"))


class Var:
    """The variable in a slot of a clause's bindings. There is one object for each slot: see `variable`."""

    __slots__ = ("slot",)

    def __init__(self, slot: int) -> None:
        self.slot = slot

    def __reduce__(self) -> tuple[Any, ...]:
        return variable, (self.slot,)

    def __repr__(self) -> str:
        return f"_{self.slot}"


_VARIABLES: dict[int, Var] = {}


def variable(slot: int) -> Var:
    return _VARIABLES.get(slot) or _VARIABLES.setdefault(slot, Var(slot))


class Compound:
    """Immutable. Nothing here recurses, since a list is as deep as it is long."""

    __slots__ = ("_hash", "arguments", "ground", "name", "open_size", "size")

    def __init__(self, name: str, arguments: tuple[LogicTerm, ...]) -> None:
        self.name = name
        self.arguments = arguments
        self._hash = hash((name, arguments))
        size, open_size = 1, 0
        for argument in arguments:
            if type(argument) is Compound:
                size += argument.size
                open_size += argument.open_size
            elif type(argument) is Var:
                open_size += 1
        self.size: int = size
        """The compounds in it as it would be written, which counts a shared part each time."""
        self.open_size: int = open_size and open_size + 1
        """The parts that a copy must make anew: the variables and all that holds one."""
        self.ground: bool = not open_size

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        pairs: list[tuple[object, object]] = [(self, other)]
        while pairs:
            a, b = pairs.pop()
            if a is b:
                continue
            if type(a) is Compound and type(b) is Compound:
                if a._hash != b._hash or a.name != b.name or len(a.arguments) != len(b.arguments):
                    return False
                pairs.extend(zip(a.arguments, b.arguments, strict=True))
            elif type(a) is not type(b) or a != b:
                return False
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        flat = [
            (part.name, len(part.arguments)) if type(part) is Compound else part for part in subterms(self)
        ]
        return _from_prefix_order, (flat,)

    def __repr__(self) -> str:
        return f"Compound({self.name}/{len(self.arguments)})"


LogicTerm: TypeAlias = str | int | Real | Var | Compound
Signature: TypeAlias = tuple[str, int]


def _from_prefix_order(flat: list[Any]) -> LogicTerm:
    built: list[LogicTerm] = []
    for part in reversed(flat):
        built.append(
            Compound(part[0], tuple(built.pop() for _ in range(part[1]))) if type(part) is tuple else part
        )
    return built[0]


def subterms(term: LogicTerm) -> Iterator[LogicTerm]:
    stack = [term]
    while stack:
        term = stack.pop()
        yield term
        if type(term) is Compound:
            stack.extend(reversed(term.arguments))


def is_ground(term: LogicTerm) -> bool:
    return term.ground if type(term) is Compound else type(term) is not Var


def is_compound(term: LogicTerm, name: str, arity: int) -> bool:
    return type(term) is Compound and term.name == name and len(term.arguments) == arity


def arguments_of(term: LogicTerm) -> tuple[LogicTerm, ...]:
    return term.arguments if type(term) is Compound else ()


def text_of(term: LogicTerm) -> str | None:
    """The text of an atom or of a string."""
    inside = arguments_of(term)[0] if is_compound(term, STRING, 1) else term
    return inside if type(inside) is str else None


def negated_in(term: LogicTerm) -> LogicTerm | None:
    """The goal that `\\+` or `not` denies."""
    return arguments_of(term)[0] if is_compound(term, "\\+", 1) or is_compound(term, "not", 1) else None


def signature_of(term: LogicTerm) -> Signature | None:
    """The predicate that a term calls, if it can be called."""
    if type(term) is Compound:
        return term.name, len(term.arguments)
    return (term, 0) if type(term) is str else None


def compound(name: str, arguments: Iterable[LogicTerm]) -> LogicTerm:
    given = tuple(arguments)
    return Compound(name, given) if given else name


def make_list(items: Iterable[LogicTerm], tail: LogicTerm = NIL) -> LogicTerm:
    for item in reversed(list(items)):
        tail = Compound(CONS, (item, tail))
    return tail


def unchain(term: LogicTerm, name: str) -> list[LogicTerm]:
    """The operands of `a, b, c` or `a ; b ; c`; or, for a list, its items and then its tail."""
    items = []
    while type(term) is Compound and term.name == name and len(term.arguments) == 2:
        items.append(term.arguments[0])
        term = term.arguments[1]
    return [*items, term]


def replace_variables(term: LogicTerm, replace: Callable[[Var], LogicTerm], again: bool = False) -> LogicTerm:
    """With `again`, the variables inside a replacement are replaced in their turn."""
    stack: list[tuple[Compound, list[LogicTerm]]] = []
    while True:
        is_final = False
        if type(term) is Var:
            term, is_final = replace(term), not again
        if type(term) is Compound and not term.ground and not is_final:
            stack.append((term, []))
        else:
            while stack and len(stack[-1][1]) + 1 == len(stack[-1][0].arguments):
                parent, done = stack.pop()
                term = Compound(parent.name, (*done, term))
            if not stack:
                return term
            stack[-1][1].append(term)
        parent, done = stack[-1]
        term = parent.arguments[len(done)]


class LogicClause(NamedTuple):
    """A clause. With `chances`, each ground instance is one independent choice among its heads."""

    heads: tuple[LogicTerm, ...]
    chances: tuple[LogicTerm, ...]
    body: LogicTerm
    size: int
    """The number of its variables."""
    span: Span
    is_open: bool = False
    """A learner will put other numbers in place of its chances."""


class LogicFile(NamedTuple):
    """What one file of a logic program holds, or the part of it up to a `consult`."""

    clauses: tuple[LogicClause, ...]
    library: tuple[LogicClause, ...]
    unknown_fails: bool
    is_module: bool
    spellings: Mapping[str, str]


class LogicProgram(NamedTuple):
    predicates: Mapping[Signature, list[tuple[LogicClause, int]]]
    """The clauses for each predicate, each with the number of the head."""
    library: Mapping[Signature, list[tuple[LogicClause, int]]]
    """Libraries see their own predicates first, and the program sees its own."""
    unknown_fails: bool
    spellings: Mapping[str, str]
    """The atoms that it writes only in quotes, as it writes them. Answers follow suit."""
    attribute_names: Mapping[Signature, str]
    stands_alone: bool
    """No `.kb` statement adds to it, so goals are read as Prolog."""
