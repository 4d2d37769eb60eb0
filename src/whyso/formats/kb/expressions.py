"""Conditions and expressions, by precedence climbing."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date

from whyso.formats.kb.cursor import RESERVED, Cursor
from whyso.formats.kb.figures import dashed, not_dashed
from whyso.formats.kb.lexer import Token, unquote
from whyso.language.draft import Text
from whyso.language.errors import ModelError
from whyso.language.expressions import (
    DISTRIBUTIONS,
    GIVEN,
    SORTED,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    is_bare,
    parts,
)
from whyso.language.functions import divide
from whyso.language.fuzzy import HEDGES
from whyso.language.limits import NESTING
from whyso.language.source import Span, new
from whyso.language.types import ANY, normalised
from whyso.language.types.exact import exact_number

# Python refuses to read or print a whole number that is much longer.
MOST_DIGITS = 4000

OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER = range(8)
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
LEVELS = {
    "or": OR,
    "and": AND,
    **dict.fromkeys((*COMPARISONS, "is", "in", "not"), COMPARISON),
    **dict.fromkeys(("+", "-"), SUM),
    **dict.fromkeys(("*", "/", "mod"), PRODUCT),
    "^": POWER,
}


def expression(cursor: Cursor, loosest: int = OR) -> Expression:
    """An expression whose operators, outside brackets, bind at least as tightly as `loosest`."""
    first, token = cursor.index, cursor.token
    cursor.depth += 1
    if cursor.depth > NESTING:
        raise _too_deep(cursor.span_of(token))
    left = OPERANDS.get(token.kind, _signed)(cursor)
    if cursor.token.text == "." and at_field(cursor):
        left = _fields(cursor, left, token.start)
    while cursor.token.text in LEVELS and (level := LEVELS[cursor.token.text]) >= loosest:
        if level == COMPARISON:
            left = comparison_with(cursor, left, left.span.start)
            if cursor.token.text in COMPARISONS:
                hint = 'join two comparisons with "and", or write x in 1 to 5'
                raise ModelError("one comparison follows another", cursor.span_of(cursor.token), hint)
        elif level in (OR, AND, SUM):
            left = _chain(cursor, left, level)
        else:
            operator = cursor.take().text
            left = _apply(cursor, operator, (left, expression(cursor, SIGN)), left.span.start)
    cursor.depth -= 1
    # Every level of the tree takes a token, so a short expression cannot be too deep.
    if cursor.index - first > NESTING and cursor.depth == 0:
        _check_depth(left)
    return left


def _apply(cursor: Cursor, operator: str, operands: tuple[Expression, ...], start: int) -> Apply:
    """One that reaches from `start` to the last token that was read."""
    return new(Apply, (operator, operands, new(Span, (cursor.source, start, cursor.last_end)), ANY))


def definition(cursor: Cursor) -> Expression:
    """An expression where nothing can follow that would be read as part of it, so `if` needs no brackets."""
    if cursor.token.text != "if":
        return expression(cursor)
    start, operands = cursor.token.start, list[Expression]()
    cursor.depth += 1
    while cursor.accept("if"):
        operands.append(expression(cursor))
        cursor.expect("then", "write if condition then a else b")
        operands.append(long_text(cursor) or definition(cursor))
        cursor.expect("else", "say what the value is otherwise, as in if condition then a else b")
    operands.append(long_text(cursor) or expression(cursor))
    cursor.depth -= 1
    whole = _apply(cursor, "if", tuple(operands), start)
    if cursor.depth == 0:
        _check_depth(whole)
    return whole


def long_text(cursor: Cursor) -> Constant | None:
    """Text that goes on in further quoted pieces, each on a line of its own. Only a result may be so written.

    In a list or among arguments, it would hide a missing comma.
    """
    if not (cursor.token.kind == cursor.peek().kind == "text" and cursor.peek().starts_line):
        return None
    text, span = cursor.sentence("text")
    cursor.quoted.append(normalised(text))
    return Constant(cursor.quoted[-1], span)


def arithmetic(cursor: Cursor) -> Expression:
    """An expression that stops before a comparison, `and` or `or`."""
    return expression(cursor, SUM)


def chance_amount(cursor: Cursor) -> Expression:
    """Any expression, or `~0.3`: a number that is to be learned, whose span keeps its mark."""
    if cursor.token.text == "~":
        return _marked(cursor)
    cursor.may_mark = cursor.token.text in DISTRIBUTIONS
    amount = arithmetic(cursor)
    cursor.may_mark = False
    return amount


def _marked(cursor: Cursor) -> Constant:
    start = cursor.take().start
    if cursor.token.kind != "number" and not (cursor.may_mark and cursor.token.text == "-"):
        raise cursor.unexpected("a number", "a chance to be learned is a first guess, such as ~0.5")
    return Constant(signed_number(cursor), cursor.span_from(start))


def _check_depth(whole: Expression) -> None:
    level = [whole]
    for _ in range(NESTING):
        level = [part for above in level for part in parts(above)]
    if level:
        raise _too_deep(level[0].span)


def _too_deep(span: Span) -> ModelError:
    return ModelError(f"this is nested more than {NESTING} deep", span, 'give a part of it a name with "let"')


def _chain(cursor: Cursor, first: Expression, level: int) -> Expression:
    operator = "+" if level == SUM else cursor.token.text
    operands = [first]
    while LEVELS.get(cursor.token.text) == level:
        sign = cursor.take()
        operand = expression(cursor, level + 1)
        operands.append(_apply(cursor, "negative", (operand,), sign.start) if sign.text == "-" else operand)
    return _apply(cursor, operator, tuple(operands), first.span.start)


def comparison_with(cursor: Cursor, left: Expression, start: int) -> Expression:
    """The rest of a comparison whose left side is known. Its span begins at `start`."""
    if cursor.token.text in COMPARISONS:
        operator = cursor.take().text
        return _apply(cursor, operator, (left, not_dashed(expression(cursor, SUM))), start)
    said_is = cursor.accept("is")
    if said_is and (words := hedged_term(cursor)):
        return _apply(cursor, "is", (left, *words), start)
    negated = cursor.accept("not")
    # In `direction is in`, the word is a value.
    if cursor.token.text == "in" and (
        not said_is or starts_operand(cursor.peek()) or cursor.peek().text == "{"
    ):
        cursor.take()
        inside = membership(cursor, left, start)
        return Apply("not", (inside,), inside.span) if negated else inside
    if not said_is:
        raise cursor.unexpected('"in"', 'to join two conditions, write "and not" or "or not"')
    return _apply(cursor, "!=" if negated else "=", (left, not_dashed(arithmetic(cursor))), start)


def hedged_term(cursor: Cursor) -> tuple[Constant, ...]:
    """`not very young` as the term and then its hedges. Nothing is read unless a hedge makes it a term."""
    if cursor.token.text not in HEDGES:
        return ()
    count = 0
    while cursor.peek(count).text in HEDGES and _continues_phrase(cursor.peek(count + 1)):
        count += 1
    if all(cursor.peek(at).text == "not" for at in range(count)):
        return ()
    hedges = [Constant(token.text, cursor.span_of(token)) for token in [cursor.take() for _ in range(count)]]
    return (Constant(*cursor.name("a term")), *hedges)


def _continues_phrase(token: Token) -> bool:
    is_word = token.kind in ("word", "name") and not token.starts_line
    return is_word and (token.text == "not" or starts_operand(token))


def membership(cursor: Cursor, left: Expression, start: int) -> Apply:
    """`{a, b}`, `low to high` or a list."""
    if cursor.accept("{"):
        members = [not_dashed(member) for member in cursor.separated(arithmetic)]
        cursor.expect("}", "put commas between the values")
        return _apply(cursor, "in", (left, *members), start)
    hint = "write in {a, b} for a set, or in 1 to 5 for a range"
    if not starts_operand(cursor.token) and cursor.token.text != "-":
        raise cursor.unexpected("a set, a range or a list", hint)
    low = arithmetic(cursor)
    if cursor.token.text != "to" and (pair := dashed(low)):
        raise pair.error()
    if cursor.token.text != "to" and not isinstance(low, Constant):
        return _apply(cursor, "in list", (left, low), start)
    cursor.expect("to", hint)
    return _apply(cursor, "between", (left, low, arithmetic(cursor)), start)


def starts_operand(token: Token) -> bool:
    if token.kind == "word":
        return token.text not in RESERVED and token.text not in LEVELS
    return token.kind in ("number", "date", "text", "name") or token.text in ("(", "[")


def _fields(cursor: Cursor, whole: Expression, start: int) -> Expression:
    """The rest of `whole.a.b`."""
    labels = []
    while at_field(cursor):
        cursor.take()
        labels.append(Constant(*field_label(cursor)))
    # `person.age(ann)` is `person(ann).age`. It is how answers name a field of an input with arguments.
    opening = cursor.token
    if is_bare(whole) and opening.text == "(" and opening.start == cursor.last_end:
        cursor.take()
        whole = whole._replace(arguments=cursor.separated(definition))
        _close(cursor, opening)
    for name in labels:
        end = cursor.last_end if name is labels[-1] else name.span.end
        whole = Apply(".", (whole, name), Span(cursor.source, start, end))
    return whole


def at_field(cursor: Cursor) -> bool:
    """A dot with no space on either side, and then a name."""
    dot = cursor.token
    if dot.text != "." or dot.start != cursor.last_end:
        return False
    return cursor.peek().start == dot.end and cursor.peek().kind in ("word", "name")


def field_label(cursor: Cursor) -> Text:
    """Any word, or anything between backticks."""
    token = cursor.token
    if token.kind not in ("word", "name"):
        raise cursor.unexpected("the name of a field", "put a name of several words between backticks")
    return Text(cursor.take().text.strip("`"), cursor.span_of(token))


def _field(cursor: Cursor) -> tuple[Expression, Expression]:
    name = Constant(*field_label(cursor))
    cursor.expect(":", "write a record as {name: value}, and a list as [a, b]")
    return name, definition(cursor)


def _signed(cursor: Cursor) -> Expression:
    """An operand that starts with a bracket, a sign or a reserved word."""
    token = cursor.token
    if cursor.accept("["):
        items = () if cursor.token.text == "]" else cursor.separated(definition)
        cursor.expect("]", "put commas between the items")
        return _apply(cursor, "[]", items, token.start)
    if cursor.accept("{"):
        fields = () if cursor.token.text == "}" else cursor.separated(_field)
        cursor.expect("}", "put commas between the fields")
        return _apply(cursor, "{}", tuple([part for pair in fields for part in pair]), token.start)
    if cursor.accept("not"):
        return _apply(cursor, "not", (expression(cursor, NOT),), token.start)
    if token.text == "~" and cursor.may_mark:
        return _marked(cursor)
    if cursor.accept("-"):
        operand = expression(cursor, SIGN)
        is_marked = cursor.may_mark and "~" in operand.span.text
        if isinstance(operand, Constant) and isinstance(operand.value, int | float) and not is_marked:
            return Constant(-operand.value, cursor.span_from(token.start))
        return _apply(cursor, "negative", (operand,), token.start)
    if cursor.accept("("):
        inside = definition(cursor)
        _close(cursor, token)
        return inside._replace(span=cursor.span_from(token.start))
    hint = "put it in brackets, as in (if condition then a else b)" if token.text == "if" else ""
    raise cursor.unexpected("a name or a value", hint)


def _close(cursor: Cursor, opening: Token) -> None:
    if cursor.token.kind == "end" or cursor.token.text == "then":
        raise ModelError("this bracket is never closed", cursor.span_of(opening), 'add the missing ")"')
    if cursor.token.text != ")" and (word := cursor.tokens[cursor.index - 1]).text == "from":
        hint = "to read such a rate, give the date or the number alone"
        raise ModelError('"from" marks a start only in a "fact" or "facts"', cursor.span_of(word), hint)
    cursor.expect(")")


def _named(cursor: Cursor) -> Expression:
    """An operand that starts with a word, or with a name between backticks."""
    token = cursor.token
    if token.text in RESERVED:
        return _signed(cursor)
    if token.text == "_":
        return Variable(f"_{token.start}", cursor.span_of(cursor.take()))
    name = cursor.word()
    opening = cursor.token
    if token.text == "no" and opening.text == "value" and not opening.starts_line:
        cursor.take()
        return _apply(cursor, "no value", (), token.start)
    if opening.text != "(" or opening.starts_line:
        span = new(Span, (cursor.source, token.start, token.end))
        return new(Variable, (name, span)) if token.text[0].isupper() else new(Atom, (name, (), span))
    cursor.take()
    arguments = cursor.separated(definition)
    if cursor.accept("where"):
        condition = expression(cursor)
        if name in SORTED and len(arguments) > 1:
            raise ModelError(f"{name} takes one item", arguments[1].span, "put several in a record or a list")
        keys = cursor.separated(_key) if name in SORTED and cursor.accept("by") else ()
        _close(cursor, opening)
        terms = (*arguments, *(key for key, _ in keys))
        descending = frozenset(place for place, (_, is_down) in enumerate(keys, 1) if is_down)
        return Aggregate(name, terms, condition, cursor.span_from(token.start), descending=descending)
    if cursor.accept("given"):
        *others, last = arguments
        arguments = (*others, _apply(cursor, GIVEN, (last, expression(cursor)), last.span.start))
    _close(cursor, opening)
    # Whether this calls a built-in depends on the names that the whole model declares.
    return new(Atom, (name, arguments, cursor.span_from(token.start)))


def _key(cursor: Cursor) -> tuple[Expression, bool]:
    """A key of `list` or `first`, and whether it is descending."""
    return expression(cursor), not cursor.accept("ascending") and cursor.accept("descending")


def subject(cursor: Cursor, argument: Callable[[Cursor], Expression] = expression) -> Atom:
    """The attribute to which a statement gives a value."""
    start = cursor.token.start
    name = subject_name(cursor)
    arguments: tuple[Expression, ...] = ()
    if (opening := cursor.token).text == "(" and not opening.starts_line:
        cursor.take()
        arguments = cursor.separated(argument)
        _close(cursor, opening)
    return new(Atom, (name, arguments, cursor.span_from(start)))


def subject_name(cursor: Cursor) -> str:
    token = cursor.token
    name = cursor.word()
    if token.text in ("yes", "no", "true", "false"):
        cause = f'"{name}" is a value, so it cannot be a name'
        raise ModelError(cause, cursor.span_of(token), "choose another name")
    while at_field(cursor):
        cursor.take()
        name += f".{field_label(cursor).text}"
    if cursor.token.text == "-" and cursor.token.start == cursor.last_end:
        hint = "join the words with _, or put the whole name between backticks"
        raise ModelError("a name cannot have a hyphen in it", cursor.span_of(cursor.token), hint)
    return name


def label(cursor: Cursor) -> Constant:
    """A value where nothing else can stand, so that any word is one."""
    token = cursor.token
    if token.kind in ("word", "name"):
        word = normalised(cursor.take().text.strip("`"))
        if word[:1].isupper():
            cursor.quoted.append(word)
        return Constant(word, cursor.span_of(token))
    if token.kind in ("date", "text"):
        return literal(cursor)
    return Constant(signed_number(cursor, "a value"), cursor.span_from(token.start))


def signed_number(cursor: Cursor, wanted: str = "a number") -> int | float:
    is_negative = cursor.accept("-")
    if cursor.token.kind != "number":
        raise cursor.unexpected(wanted)
    number = _number(cursor)
    return -number if is_negative else number


def literal(cursor: Cursor) -> Constant:
    token = cursor.token
    span = new(Span, (cursor.source, token.start, token.end))
    if token.kind == "number":
        return new(Constant, (_number(cursor), span))
    cursor.take()
    if token.kind == "text":
        cursor.quoted.append(normalised(unquote(token.text)))
        return Constant(cursor.quoted[-1], span)
    try:
        return Constant(date(*map(int, token.text.split("-"))), span)
    except ValueError:
        raise ModelError(f"there is no date {token.text}", span, "write a date as year-month-day") from None


def _number(cursor: Cursor) -> int | float:
    text = (token := cursor.take_number()).text
    if text.isdecimal() and len(text) < 20:
        return int(text)
    number = exact_number(text.removesuffix("%"))
    if number is None or len(text) > MOST_DIGITS:
        raise ModelError("this number is too large", cursor.span_of(token), "use a larger unit")
    return divide(number, 100) if text.endswith("%") else number


OPERANDS: dict[str, Callable[[Cursor], Expression]] = {
    **dict.fromkeys(("word", "name"), _named),
    **dict.fromkeys(("number", "date", "text"), literal),
}
"""What reads an operand, by the kind of its first token."""
