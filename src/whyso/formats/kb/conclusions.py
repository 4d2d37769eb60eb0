"""What follows `then`."""

from __future__ import annotations

from collections.abc import Callable

from whyso.formats.kb.cursor import Cursor
from whyso.formats.kb.expressions import (
    arithmetic,
    chance_amount,
    expression,
    hedged_term,
    long_text,
    subject,
)
from whyso.formats.kb.fuzzy import operators
from whyso.language.draft import DraftRule
from whyso.language.errors import ModelError, suggestion
from whyso.language.expressions import Apply, Constant, Expression
from whyso.language.model import Conclusion, Measure, Operators, Origin
from whyso.language.source import new

MEASURES = {
    "chance": Measure.CHANCE,
    "certainty": Measure.CERTAINTY,
    "weight": Measure.FUZZY,
    "mass": Measure.MASS,
}
"""The words that may follow `with` in a conclusion."""
UNCHOSEN = Operators()
SHARED_OUT = (Measure.CHANCE, Measure.MASS)


def consequences(cursor: Cursor, condition: Expression | None) -> list[DraftRule]:
    """A rule for each conclusion that `and` joins."""
    cursor.expect("then", 'join conditions with "and" or "or", and end with "then" and a conclusion')
    choices = [_choice(cursor)]
    while cursor.accept("and"):
        choices.append(_choice(cursor))
    first = choices[0]
    for conclusions, measure in choices:
        if measure is not first[1]:
            word = next(word for word, each in MEASURES.items() if each in (measure, first[1]))
            hint = f"give each its own {word}; for one {word} of both, conclude a new name that implies both"
            cause = (
                'only some of these conclusions have a "with"'
                if Measure.CERTAIN in (measure, first[1])
                else "these conclusions have different measures"
            )
            raise ModelError(cause, first[0][0].span.through(conclusions[-1].span), hint)
    discount = _discount(cursor, first[1])
    chosen = operators(cursor) if cursor.accept("using") else UNCHOSEN
    span = cursor.span_from(cursor.tokens[0].start)
    return [
        DraftRule(Origin.RULE, condition, conclusions, measure, span, operators=chosen, discount=discount)
        for conclusions, measure in choices
    ]


def _discount(cursor: Cursor, measure: Measure) -> Expression | None:
    if cursor.token.text != "discounted":
        return None
    if measure is not Measure.MASS:
        hint = 'conclude "with mass", or lower the number itself'
        raise ModelError("only masses can be discounted", cursor.span_of(cursor.token), hint)
    cursor.take()
    cursor.expect("by", "write discounted by 0.1")
    return arithmetic(cursor)


def _choice(cursor: Cursor) -> tuple[tuple[Conclusion, ...], Measure]:
    """One conclusion, or several that `or` joins, each with its amount."""
    conclusions: list[Conclusion] = []
    earlier = "chance"
    while True:
        token = cursor.token
        if token.kind == "word" and token.text[0].isupper() and cursor.peek().text != "(":
            cause = f"{token.text} starts with a capital, so it is a variable and cannot be concluded"
            raise ModelError(cause, cursor.span_of(token), f"write {token.text.lower()}")
        conclusion = _conclusion(cursor)
        if not cursor.accept("with"):
            if conclusions or cursor.token.text == "or":
                hint = (
                    f'write then a with {earlier} 0.6 or b with {earlier} 0.3, or use "and" to conclude both'
                )
                cause = f'each side of an "or" in a conclusion needs a {earlier}'
                raise ModelError(cause, conclusion.span, hint)
            return (conclusion,), Measure.CERTAIN
        word = cursor.token.text
        if word not in MEASURES or (conclusions and word != earlier):
            words = [earlier] if conclusions else list(MEASURES)
            hint = suggestion(word, words) or f"write with {earlier} 0.3"
            raise cursor.unexpected(f'"{earlier}"' if conclusions else f"one of {', '.join(words)}", hint)
        earlier = cursor.take().text
        amount = chance_amount(cursor) if word == "chance" else arithmetic(cursor)
        conclusions.append(conclusion._replace(amount=amount, span=cursor.span_from(token.start)))
        if cursor.token.text == "or" and MEASURES[word] not in SHARED_OUT:
            cause = f"a {word} is not shared out between conclusions"
            raise ModelError(cause, cursor.span_of(cursor.token), 'join them with "and"')
        if not cursor.accept("or"):
            return tuple(conclusions), MEASURES[word]


def _conclusion(cursor: Cursor) -> Conclusion:
    """An assignment, `x is very low`, `x in {a, b}`, `x not in {a, b}` or `x != a`."""
    start = cursor.token.start
    plain = assignment(cursor)
    if plain.span != plain.atom.span:
        return plain
    members: tuple[Expression, ...]
    if cursor.accept("!="):
        operator, members = "none_of", (arithmetic(cursor),)
    elif cursor.token.text == "in" or (cursor.token.text, cursor.peek().text) == ("not", "in"):
        operator = "none_of" if cursor.accept("not") else "any_of"
        cursor.take()
        cursor.expect("{", "write the values between braces, as in {a, b}")
        members = cursor.separated(arithmetic)
        cursor.expect("}", "put commas between the values")
    else:
        return plain
    span = cursor.span_from(start)
    return Conclusion(plain.atom, Apply(operator, members, span), None, span)


def assignment(cursor: Cursor, argument: Callable[[Cursor], Expression] = expression) -> Conclusion:
    """`p`, `not p`, `x = value` or `x is value`."""
    start = cursor.token.start
    negated = cursor.accept("not")
    atom = subject(cursor, argument)
    if not negated and (cursor.accept("=") or cursor.accept("is")):
        first = cursor.token.start
        words = hedged_term(cursor)
        value = (
            Apply("term", words, cursor.span_from(first))
            if words
            else long_text(cursor) or arithmetic(cursor)
        )
        return new(Conclusion, (atom, value, None, cursor.span_from(start)))
    span = cursor.span_from(start)
    return new(Conclusion, (atom, new(Constant, (not negated, span)), None, span))
