"""Prolog's operators, and terms written out as ProbLog writes them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from types import MappingProxyType

from whyso.language.terms import CONS, NIL, STRING, Compound, LogicTerm, Real, Signature, Var, unchain
from whyso.language.types import Phrase, Value

Operators = dict[str, tuple[int, str]]
"""The priority and the kind, such as `xfy`, of each operator."""

INFIX: Operators = {
    name: (priority, kind)
    for priority, kind, names in (
        (1200, "xfx", ":- <- -->"),
        (1100, "xfy", "; |"),
        (1050, "xfy", "-> *->"),
        (1000, "xfy", ","),
        (950, "xfx", ":: ~"),
        (700, "xfx", r"= \= == \== @< @> @=< @>= =.. is =:= =\= < > =< >= =@= \=@= ~= as"),
        (700, "yfx", "=>"),
        (600, "xfy", ":"),
        (500, "yfx", r"+ - /\ \/ xor # ><"),
        (400, "yfx", "* / // mod rem div rdiv << >>"),
        (200, "xfx", "**"),
        (200, "xfy", "^"),
    )
    for name in names.split()
}
PREFIX: Operators = {
    ":-": (1200, "fx"),
    "?-": (1200, "fx"),
    "\\+": (900, "fy"),
    "not": (900, "fy"),
    "-": (200, "fy"),
    "+": (200, "fy"),
    "\\": (200, "fy"),
}
Piece = str | tuple[LogicTerm, int]
"""Text, or a term with the highest priority that may stand in its place without brackets."""
WHOLE, ARGUMENT = 1200, 999
# ProbLog quotes the three results of compare/3, and no other run of symbols.
BARE = re.compile(r"\[\]|\$Var|(?![<=>]\Z)[-+*/\\^<>=~:.?@#&]+|[!;]")
ESCAPED = str.maketrans({"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"})


def _quoted(text: str, quote: str) -> str:
    return quote + text.translate(ESCAPED).replace(quote, "\\" + quote) + quote


def written_atom(name: str) -> str:
    is_word = name[:1].islower() and re.fullmatch(r"\w+", name)
    return name if is_word or BARE.fullmatch(name) else _quoted(name, "'")


def written_signature(signature: Signature) -> str:
    return f"{written_atom(signature[0])}/{signature[1]}"


def written_term(term: LogicTerm, spellings: Mapping[str, str] = MappingProxyType({})) -> str:
    text: list[str] = []
    stack: list[Piece] = [(term, WHOLE)]
    while stack:
        piece = stack.pop()
        if isinstance(piece, str):
            text.append(piece)
            continue
        part, room = piece
        if isinstance(part, Compound):
            stack.extend(reversed(_pieces(part, room, spellings)))
        elif isinstance(part, str):
            text.append(spellings.get(part) or written_atom(part))
        else:
            text.append(f"X{part.slot + 1}" if isinstance(part, Var) else repr(part))
    return "".join(text)


def _pieces(term: Compound, room: int, spellings: Mapping[str, str]) -> list[Piece]:
    name, arguments = term.name, term.arguments
    if name == STRING:
        return [_quoted(str(arguments[0]), '"')]
    if name == CONS and len(arguments) == 2:
        *items, tail = unchain(term, CONS)
        rest: list[Piece] = [] if tail == NIL else [" | ", (tail, ARGUMENT)]
        return ["[", *_separated(items, ", "), *rest, "]"]
    if name in INFIX and len(arguments) == 2 and name not in spellings:
        return _infix(name, *arguments, room)
    if len(arguments) == 1:
        (operand,) = arguments
        is_name = isinstance(operand, str | Var) or (isinstance(operand, Compound) and operand.name.isalnum())
        if name == "\\+" and room == WHOLE:
            return [name, (operand, PREFIX[name][0])]
        if name in ("-", "+", "\\") and is_name:
            return [name, (operand, 0)]
    return [(name, 0), "(", *_separated(list(arguments), ","), ")"]


def _infix(name: str, left: LogicTerm, right: LogicTerm, room: int) -> list[Piece]:
    priority, kind = INFIX[name]
    gap = f" {name} " if name.isalpha() else f"{name} " if name in (",", ";") else name
    pieces: list[Piece] = [(left, priority - (kind[0] == "x")), gap, (right, priority - (kind[2] == "x"))]
    if name == ";":
        # ProbLog brackets a conjunction inside a disjunction, and leaves a disjunction bare as an argument.
        pieces, priority = [(left, ARGUMENT), gap, (right, ARGUMENT)], ARGUMENT
    return ["(", *pieces, ")"] if priority > room else pieces


def _separated(terms: list[LogicTerm], gap: str) -> list[Piece]:
    return [piece for term in terms for piece in (gap, (term, ARGUMENT))][1:]


def as_value(term: LogicTerm) -> Value:
    """A term as an argument of an attribute."""
    if isinstance(term, Compound | Var):
        phrase = Phrase(written_term(term))
        phrase.term = term
        return phrase
    return float(term) if isinstance(term, float) else term


def as_term(value: Value) -> LogicTerm:
    if isinstance(value, Phrase):
        assert isinstance(value.term, Compound | Var)
        return value.term
    if isinstance(value, bool):
        return "true" if value else "false"
    return Real(value) if isinstance(value, float) else value if isinstance(value, int) else str(value)
