"""`ask` and `let`, with their types and options."""

from __future__ import annotations

from math import inf

from whyso.formats.kb.cursor import Cursor
from whyso.formats.kb.expressions import (
    arithmetic,
    definition,
    expression,
    field_label,
    label,
    long_text,
    signed_number,
    subject,
    subject_name,
)
from whyso.formats.kb.fuzzy import FUZZY_OPTIONS, fuzzy_option
from whyso.formats.kb.lexer import unquote
from whyso.language import types
from whyso.language.draft import Declaration, DraftRule, Question, Statement, Text, decision_rule
from whyso.language.errors import ModelError, suggestion
from whyso.language.expressions import Atom, Constant, Expression, Variable
from whyso.language.figures import MOST_DECIMALS
from whyso.language.model import Assumption, Conclusion, Fuzziness, Measure, Origin
from whyso.language.source import new
from whyso.language.types import (
    ANY,
    DATE,
    EXACT_TEXT,
    TEXT,
    YES_NO,
    Listed,
    ListOf,
    Number,
    OneOf,
    Ordered,
    Record,
    Type,
    Value,
    written,
)
from whyso.language.types.compound import DEEPEST
from whyso.language.types.levels import levels_fault

TYPES = ("yes/no", "one of", "ordered", "number", "whole number", "text", "date", "list of", "any value")
TEMPORAL = ("time", "date and time", "duration", "months duration")
AIMS = ("maximising", "maximizing", "minimising", "minimizing")
AFTER_VALUES = ("with", "knowing", *AIMS)
QUESTION_OPTIONS = (
    "cost",
    "help",
    "page",
    "only if",
    "assume",
    "with certainty",
    "pattern",
    "except",
    "nullable",
)
WORDING_OPTIONS = ("says", "label", "unit", "decimals", "hidden")


def ask(cursor: Cursor) -> list[Statement]:
    is_list = cursor.token.text == "all" and cursor.peek().kind in ("word", "name") and cursor.accept("all")
    declaration, _ = _heading(cursor)
    name = declaration.name
    if not is_list and "." in name and cursor.token.text != ":":
        pass  # A field has its type from the input that it belongs to.
    elif not is_list:
        cursor.expect(":", f'say what kind of answer it takes, as in ask {name}: yes/no "...?"')
        declaration = declaration._replace(type=_type(cursor))
    elif declaration.parameters:
        declaration = declaration._replace(type=YES_NO)
    else:
        raise ModelError("a list needs to say what it lists", declaration.span, f"write ask all {name}(Item)")
    text = cursor.sentence("a question") if cursor.token.kind == "text" else None
    return [_options(cursor, declaration._replace(question=Question(text, is_list)))]


def let(cursor: Cursor) -> list[Statement]:
    declaration, atom = _heading(cursor)
    if cursor.accept(":"):
        declaration = declaration._replace(type=_type(cursor))
    elif cursor.token.text not in ("=", *WORDING_OPTIONS):
        raise cursor.unexpected('":" and a type, or "=" and a definition')
    if not cursor.accept("="):
        return [_options(cursor, declaration)]
    value = long_text(cursor) or definition(cursor)
    conclusion = new(Conclusion, (atom, value, None, cursor.span_from(atom.span.start)))
    rule = DraftRule(
        Origin.LET, None, (conclusion,), Measure.CERTAIN, cursor.span_from(cursor.tokens[0].start)
    )
    return [_options(cursor, declaration), rule]


def decide(cursor: Cursor) -> list[Statement]:
    declaration, atom = _heading(cursor)
    usage = f"write decide {declaration.name}: one of a, b maximising payoff"
    cursor.expect(":", usage)
    declared = _type(cursor)
    if not declared.values:
        raise ModelError("a decision needs a list of options", cursor.span_from(atom.span.start), usage)
    knowing = cursor.separated(subject) if cursor.accept("knowing") else ()
    if cursor.token.text not in AIMS:
        if knowing:
            usage = "write the names of what it knows with commas between them, and then the aim"
        elif cursor.token.text == "given":
            usage = 'for what is seen before the decision, write "knowing"'
        raise cursor.unexpected('"maximising" or "minimising"', usage)
    minimises = cursor.take().text.startswith("min")
    payoff = expression(cursor)
    if cursor.token.text == "knowing":
        raise ModelError(
            '"knowing" comes before the aim',
            cursor.span_of(cursor.token),
            f"write decide {declaration.name}: one of a, b knowing result maximising payoff",
        )
    rule = decision_rule(atom, payoff, cursor.span_from(cursor.tokens[0].start), knowing, minimises)
    return [_options(cursor, declaration._replace(type=declared)), rule]


def _heading(cursor: Cursor) -> tuple[Declaration, Atom]:
    first = cursor.token
    name = subject_name(cursor)
    span = cursor.span_from(first.start)
    if not cursor.accept("("):
        return Declaration(name, span, None), new(Atom, (name, (), span))
    parameters: dict[str, tuple[Variable, Type]] = {}
    for variable, declared in cursor.separated(_parameter):
        if variable.name in parameters:
            raise ModelError(f"two arguments are called {variable.name}", variable.span, "rename one")
        parameters[variable.name] = variable, declared
    cursor.expect(")")
    types = tuple(declared for _, declared in parameters.values())
    atom = Atom(name, tuple(variable for variable, _ in parameters.values()), cursor.span_from(first.start))
    return Declaration(name, span, None, tuple(parameters), types), atom


def _parameter(cursor: Cursor) -> tuple[Variable, Type]:
    token = cursor.token
    if token.kind != "word" or not token.text[0].isupper():
        hint = 'it starts with a capital, as in Person; use "fact" to give one instance a value'
        raise cursor.unexpected("the name of an argument", hint)
    variable = Variable(token.text, cursor.span_of(cursor.take()))
    return variable, _type(cursor, among_parameters=True) if cursor.accept(":") else ANY


def _type(cursor: Cursor, among_parameters: bool = False) -> Type:
    if cursor.accept("yes"):
        cursor.expect("/", "write yes/no")
        cursor.expect("no", "write yes/no")
        return YES_NO
    if cursor.accept("one"):
        cursor.expect("of")
        return OneOf(_values(cursor, among_parameters))
    if cursor.accept("ordered"):
        return Ordered(_values(cursor, among_parameters))
    if cursor.token.text in ("list", "{"):
        return _container(cursor, among_parameters)
    if cursor.accept("any"):
        cursor.expect("value", "write any value")
        return ANY
    if cursor.accept("text"):
        return TEXT
    if cursor.accept("exact"):
        cursor.expect("text", "write exact text")
        return EXACT_TEXT
    for name in TEMPORAL:
        if name.startswith(cursor.token.text) and all(
            cursor.peek(ahead).text == word for ahead, word in enumerate(name.split())
        ):
            from whyso.language.types.times import TEMPORAL_TYPES

            cursor.skip_to(cursor.index + len(name.split()))
            return TEMPORAL_TYPES[name]
    if cursor.accept("date"):
        return DATE
    start = cursor.token.start
    whole = cursor.accept("whole")
    if not cursor.accept("number"):
        hint = suggestion(cursor.token.text, TYPES + TEMPORAL) or f"the types are {', '.join(TYPES)}"
        raise cursor.unexpected("a type", hint)
    low = signed_number(cursor) if cursor.accept("from") else None
    high = signed_number(cursor) if cursor.accept("to") else None
    if low is not None and high is not None and low > high:
        raise ModelError("no number is in this range", cursor.span_from(start), "put the lower bound first")
    return Number(whole, low, high)


def _container(cursor: Cursor, among_parameters: bool) -> Type:
    cursor.depth += 1
    if cursor.depth > DEEPEST:
        cause = f"lists and records are nested more than {DEEPEST} deep"
        raise ModelError(cause, cursor.span_of(cursor.token), "use any value for the inner part")
    found: Type
    if cursor.take().text == "list":
        cursor.expect("of", "write list of number, or list of any value")
        found = ListOf(_type(cursor, among_parameters))
    else:
        fields: dict[str, Type] = {}
        while cursor.token.text != "}":
            if fields:
                cursor.expect(",", "write {name: type, other: type}")
            name, span = field_label(cursor)
            if name in fields:
                raise ModelError(f"the field {name} is written twice", span, "keep one")
            cursor.expect(":", "write {name: type, other: type}")
            fields[name] = _type(cursor)
        cursor.take()
        found = Record(fields.items())
    cursor.depth -= 1
    return found


def _values(cursor: Cursor, among_parameters: bool) -> tuple[Value, ...]:
    values: dict[Value, None] = {}
    while True:
        value, span = label(cursor)
        if value in values:
            raise ModelError(f"the value {written(value)} is listed twice", span, "remove one")
        values[value] = None
        following = cursor.token
        runs_on = (
            following.kind == "word" and not following.starts_line and following.text not in AFTER_VALUES
        )
        if runs_on or following.text == "-":
            hint = "put commas between values, and double quotes around a value of several words"
            raise cursor.unexpected('","', hint)
        # In `(Size: one of small, large, Person)`, a capital starts the next argument.
        # In a record, a name and a colon start the next field.
        is_last = (among_parameters and cursor.peek().text[:1].isupper()) or cursor.peek(2).text == ":"
        if is_last or not cursor.accept(","):
            return tuple(values)


def _options(cursor: Cursor, declaration: Declaration) -> Declaration:
    if cursor.token.kind == "end":
        return declaration
    question, fuzziness = declaration.question, None
    says: list[tuple[Expression | None, Text]] = []
    labels: list[tuple[Expression | None, Text]] = []
    seen: set[str] = set()
    while (option := cursor.token).kind != "end":
        if cursor.accept("says"):
            has_value = cursor.token.kind != "text" or (
                cursor.peek().kind == "text" and not cursor.peek().starts_line
            )
            says.append((label(cursor) if has_value else None, cursor.sentence("a sentence")))
        elif cursor.accept("label"):
            has_value = cursor.token.kind != "text" or cursor.peek().kind == "text"
            labels.append((label(cursor) if has_value else None, cursor.sentence("a label")))
        elif option.text in seen:
            raise ModelError(f'"{option.text}" is written twice', cursor.span_of(option), "keep one")
        elif option.text in FUZZY_OPTIONS:
            seen.update({option.text} - {"term"})
            fuzziness = fuzzy_option(cursor, fuzziness or Fuzziness())
        elif question and option.text == "pattern":
            seen.add(option.text)
            declaration = declaration._replace(type=_patterned(cursor, declaration.type))
        elif question and option.text == "except":
            seen.add(option.text)
            declaration = declaration._replace(type=_excepting(cursor, declaration.type))
        elif question and option.text == "nullable":
            if declaration.parameters:
                hint = 'say when it has no value with "only if"'
                raise ModelError("an input with arguments cannot be nullable", cursor.span_of(option), hint)
            seen.add(cursor.take().text)
            declaration = declaration._replace(is_nullable=True)
        elif option.text == "levels":
            seen.add(option.text)
            declaration = declaration._replace(type=_levelled(cursor, declaration.type))
        elif cursor.accept("hidden"):
            seen.add(option.text)
            declaration = declaration._replace(is_hidden=True)
        elif cursor.accept("unit"):
            seen.add(option.text)
            declaration = declaration._replace(unit=_unit(cursor))
        elif cursor.accept("decimals"):
            seen.add(option.text)
            declaration = declaration._replace(decimals=_decimals(cursor))
        elif question and option.text in ("cost", "help", "page", "only", "assume", "with"):
            seen.add(option.text)
            question = _question_option(cursor, question)
        else:
            options = (*(QUESTION_OPTIONS if question else ()), *WORDING_OPTIONS, "levels", "term")
            near = suggestion(option.text, (*options, *FUZZY_OPTIONS))
            hint = near or f"the options here are {', '.join(options)}"
            if (
                option.text in ("from", "to")
                and declaration.type
                and not isinstance(declaration.type, Number)
            ):
                hint = 'only a number has bounds; for others write require condition "message"'
            raise cursor.unexpected("an option or the end of the statement", hint)
    return declaration._replace(
        question=question, says=tuple(says), labels=tuple(labels), fuzziness=fuzziness
    )


def _question_option(cursor: Cursor, question: Question) -> Question:
    option = cursor.take()
    if option.text == "with":
        cursor.expect("certainty", "only a certainty can be asked for with an answer")
        return question._replace(with_certainty=True)
    if option.text == "help":
        return question._replace(help=cursor.sentence("the help"))
    if option.text == "page":
        return question._replace(page=cursor.sentence("the heading of the page"))
    if option.text == "cost":
        if (cost := signed_number(cursor)) < 0:
            raise ModelError("a cost cannot be negative", cursor.span_from(option.start), "use 0 or more")
        return question._replace(cost=cost)
    if option.text == "assume":
        return question._replace(assumption=_assumption(cursor, option.start, question.is_list))
    cursor.expect("if")
    return question._replace(only_if=expression(cursor))


def _assumption(cursor: Cursor, start: int, is_list: bool) -> Assumption:
    value: Expression
    if is_list:
        for sign in "{}":
            cursor.expect(sign, "a list can only be assumed to be empty: write assume {}")
        value = Constant(False, cursor.span_from(start))
    else:
        value = arithmetic(cursor)
    condition = expression(cursor) if cursor.accept("if") else None
    return Assumption(value, condition, cursor.span_from(start))


def _levelled(cursor: Cursor, declared: Type | None) -> Type:
    start = cursor.take().start
    levels = cursor.separated(_level)
    if not isinstance(declared, Listed) or declared.base is not TEXT:
        hint = "write one of low, high before it, or remove the levels"
        raise ModelError("only a list of words can have levels", cursor.span_from(start), hint)
    if fault := levels_fault(levels, len(declared.values)):
        hint = "give a number for each value, or the bounds of their intervals in order"
        raise ModelError(fault, cursor.span_from(start), hint)
    return type(declared)(declared.values, levels, declared.excepted)


def _level(cursor: Cursor) -> float:
    is_negative = cursor.token.text == "-"
    if cursor.peek(is_negative).text != "infinity":
        return signed_number(cursor)
    cursor.skip_to(cursor.index + 1 + is_negative)
    return -inf if is_negative else inf


def _excepting(cursor: Cursor, declared: Type | None) -> Type:
    option = cursor.span_of(cursor.take())
    if not (isinstance(declared, Listed) and declared.ranges):
        hint = 'for other types write require condition "message"'
        raise ModelError('only ranges, such as "<= 20" and "> 20", can have exceptions', option, hint)
    members, excepted = declared.ranges.members, cursor.separated(label)
    for value, span in excepted:
        if not members.admits(value):
            raise ModelError(
                f"{written(value)} is not a {members}", span, f"write a {members}, as in the ranges"
            )
    return type(declared)(declared.values, declared.levels, tuple(value for value, _ in excepted))


def _patterned(cursor: Cursor, declared: Type | None) -> Type:
    from whyso.language.text_patterns import text_pattern

    option = cursor.span_of(cursor.take())
    if declared != TEXT:
        raise ModelError("only text can have a pattern", option, "make the type text, or remove the pattern")
    if cursor.token.kind != "text" or not unquote(cursor.token.text):
        raise cursor.unexpected("a pattern in double quotes", r'as in pattern "[A-Z]{2}\d+"')
    written_as = cursor.take()
    try:
        text_pattern(source := unquote(written_as.text))
    except ModelError as error:
        raise ModelError.of(p._replace(span=cursor.span_of(written_as)) for p in error.problems) from None
    return types.Text(source)


def _decimals(cursor: Cursor) -> int:
    start = cursor.token.start
    count = signed_number(cursor, "the number of decimals")
    if not isinstance(count, int) or not 0 <= count <= MOST_DECIMALS:
        hint = f"write a whole number from 0 to {MOST_DECIMALS}"
        raise ModelError("this is not a number of decimals", cursor.span_from(start), hint)
    return count


def _unit(cursor: Cursor) -> str:
    """Quoted text, or the rest of the line as written: `km/h`, `°C`, `%`."""
    first = cursor.token
    if first.kind == "text":
        return unquote(cursor.take().text)
    while cursor.token.kind not in ("end", "text") and not cursor.token.starts_line:
        # Without a heading after it, the word is part of a unit such as `words per page`.
        if cursor.token.text == "page" and cursor.peek().kind == "text":
            break
        if cursor.token is not first and cursor.token.text in (
            "cost",
            "help",
            "only",
            "assume",
            "pattern",
            "term",
            "says",
            "label",
            "unit",
            "decimals",
        ):
            # The word is part of a unit such as `kg, to 2 decimals`.
            if cursor.token.text != "decimals" or cursor.peek().kind == "number":
                break
        cursor.take()
    if cursor.token is first:
        raise cursor.unexpected("a unit")
    return cursor.span_from(first.start).text
