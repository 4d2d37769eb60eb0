"""Conditions and conclusions that name a fuzzy term, such as `age is very young`."""

from __future__ import annotations

from collections.abc import Sequence

from whyso.language.checks.scope import Scope
from whyso.language.checks.signatures import applied
from whyso.language.checks.vocabulary import Vocabulary
from whyso.language.checks.words import quote
from whyso.language.errors import ModelError, listed, nearest
from whyso.language.expressions import Apply, Atom, Constant, Expression, Variable, is_bare
from whyso.language.model import FuzzyTerm
from whyso.language.source import Span
from whyso.language.values import Spellings


def _terms_of(expression: Expression, vocabulary: Vocabulary) -> Sequence[FuzzyTerm]:
    attribute = vocabulary.named(expression)
    return attribute.fuzziness.terms if attribute and attribute.fuzziness else ()


def _term_name(word: object, span: Span, subject: Expression, vocabulary: Vocabulary) -> Constant:
    names = [term.name for term in _terms_of(subject, vocabulary)]
    found = [str(word)] if word in names else Spellings(names).matches(str(word))
    if len(found) == 1 or (names and word == "any"):
        return Constant(found[0] if found else "any", span)
    if not names:
        hint = f"declare it as a number, with a line such as term {word} = triangle(0, 5, 10)"
        raise ModelError(f"{quote(subject)} has no terms", span, hint)
    near = nearest(str(word), names)
    hint = (
        f'did you mean "{near}"? The terms are {listed(names)}.' if near else f"the terms are {listed(names)}"
    )
    raise ModelError(f'"{word}" is not a term of {quote(subject)}', span, hint)


def _names_a_term(word: Expression, subject: Expression, vocabulary: Vocabulary) -> bool:
    """Beside an attribute that has terms, a word is one of them unless it can only be another attribute."""
    if type(word) is Constant or not (terms := _terms_of(subject, vocabulary)):
        return False
    names = [term.name for term in terms]
    if isinstance(word, Variable) and Spellings(names).matches(word.name):
        cause = f"{word.name} starts with a capital, so it is a variable that matches any value"
        raise ModelError(cause, word.span, f"write {word.name.lower()} for that term")
    if not is_bare(word):
        return False
    return not vocabulary.is_name(word.name) or bool(Spellings(names).matches(word.name))


def term_test(comparison: Apply, scope: Scope) -> Apply | None:
    """The comparison as an `is`, if it names a term."""
    operator, operands, span = comparison.operator, comparison.operands, comparison.span
    subject, word = operands[0], operands[1]
    hedges: Sequence[Expression]
    if operator == "is":
        assert isinstance(word, Constant)
        name: object = word.value
        hedges = operands[2:]
    elif operator in ("=", "!=") and _names_a_term(word, subject, scope.vocabulary):
        assert isinstance(word, Atom)
        name, hedges = word.name, [Constant("not", span)] * (operator == "!=")
    else:
        return None
    resolved = scope.value(subject)[0]
    return applied("is", (resolved, _term_name(name, word.span, subject, scope.vocabulary), *hedges), span)


def concluded_term(atom: Atom, value: Expression, vocabulary: Vocabulary) -> Apply | None:
    """The value of a conclusion as a `term`, if it names one."""
    operands = value.operands if isinstance(value, Apply) else ()
    operator = value.operator if isinstance(value, Apply) else ""
    word, *hedges = operands if operator in ("term", "not") else (value,)
    if operator == "term":
        assert isinstance(word, Constant)
        name: object = word.value
    elif _names_a_term(word, atom, vocabulary):
        assert isinstance(word, Atom)
        name, hedges = word.name, [Constant("not", value.span)] * (operator == "not")
    else:
        return None
    term = _term_name(name, word.span, atom, vocabulary)
    if all(each.name != term.value for each in _terms_of(atom, vocabulary)):
        raise ModelError('"any" cannot be concluded', word.span, "name one of the terms")
    return applied("term", (term, *hedges), value.span)
