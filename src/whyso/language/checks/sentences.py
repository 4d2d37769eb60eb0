"""Questions, sentences and labels, and the names that they show in braces."""

from __future__ import annotations

from collections.abc import Collection

from whyso.language.checks.facts import fixed
from whyso.language.checks.placeholders import checked_text
from whyso.language.checks.problems import Problems
from whyso.language.checks.resolver import Resolver
from whyso.language.checks.variables import check_variables
from whyso.language.checks.vocabulary import GrowingVocabulary, Vocabulary
from whyso.language.draft import Declaration, Question, Text
from whyso.language.errors import ModelError
from whyso.language.expressions import Aggregate, Constant, Expression, Variable, parts
from whyso.language.model import Asking, Assumption, Attribute
from whyso.language.sentences import Insert, Sentence
from whyso.language.types import ANY, NUMBER, Value


def check_wording(
    declarations: dict[str, Declaration], vocabulary: GrowingVocabulary, problems: Problems
) -> None:
    for name, declaration in declarations.items():
        attribute = vocabulary.attributes[name]
        if declaration.decimals is not None and attribute.type.base not in (NUMBER, ANY):
            with problems:
                cause = f"{name} is {attribute.type.description}, so it has no decimals"
                raise ModelError(cause, declaration.span, 'remove the option "decimals"')
        question = declaration.question
        if question:
            attribute = attribute.having(asking=_asking(question, attribute, vocabulary, problems))
        if declaration.unit or declaration.decimals is not None or declaration.is_hidden:
            attribute = attribute.having(
                unit=declaration.unit, decimals=declaration.decimals, is_hidden=declaration.is_hidden
            )
        if declaration.says or declaration.labels:
            with problems:
                says = _by_value(declaration.says, attribute, vocabulary)
                labels = _by_value(declaration.labels, attribute, vocabulary)
                valued = {value: text for value, text in labels.items() if value is not None}
                attribute = attribute._replace(says=says, labels=valued, label=labels.get(None, ""))
        vocabulary.attributes[name] = attribute


def _asking(
    question: Question, attribute: Attribute, vocabulary: GrowingVocabulary, problems: Problems
) -> Asking:
    text, help_text, only_if = plain_question(attribute, question.is_list), "", None
    if question.text:
        with problems:
            text = checked_text(question.text, attribute.parameters, vocabulary)
    if question.help:
        with problems:
            help_text = checked_text(question.help, attribute.parameters, vocabulary)
    page = ""
    if question.page:
        with problems:
            page = checked_text(question.page, attribute.parameters, vocabulary)
    if question.only_if:
        with problems:
            only_if = _condition(question.only_if, attribute, vocabulary)
    assumption = None
    if question.assumption:
        with problems:
            value, condition, span = question.assumption
            assumed = Constant(fixed(value, attribute.type, attribute.name, vocabulary), value.span)
            assumption = Assumption(assumed, condition and _condition(condition, attribute, vocabulary), span)
    return Asking(
        text,
        question.is_list,
        question.cost,
        help_text,
        only_if,
        question.implied,
        question.with_certainty,
        assumption,
        page,
        question.purpose,
    )


def plain_question(attribute: Attribute, is_list: bool) -> str:
    if is_list or not attribute.parameters:
        return f"What is {attribute.name}?"
    pieces: list[str | Insert] = []
    for name in attribute.parameters:
        pieces += [
            ", " if pieces else f"What is {attribute.name}(",
            Insert(Variable(name, attribute.span), name),
        ]
    return Sentence.of([*pieces, ")?"])


def _condition(condition: Expression, attribute: Attribute, vocabulary: Vocabulary) -> Expression:
    parameters = [Variable(name, attribute.span) for name in attribute.parameters]
    resolver = Resolver(vocabulary, [condition, *parameters])
    resolver.variables.update(zip(attribute.parameters, attribute.parameter_types, strict=True))
    resolver.equated.update(attribute.parameters)
    resolved = resolver.condition(condition)
    pending = [resolved]
    while pending:
        part = pending.pop()
        if isinstance(part, Variable) and not part.anonymous and part.name not in attribute.parameters:
            hint = 'use the name that it has after "ask", or _ for anything'
            raise ModelError(f"{part.name} is not an argument of {attribute.name}", part.span, hint)
        if not isinstance(part, Aggregate):
            pending += parts(part)
    check_variables([resolved], vocabulary, set(attribute.parameters))
    return resolved


def _by_value(
    sentences: Collection[tuple[Expression | None, Text]], attribute: Attribute, vocabulary: GrowingVocabulary
) -> dict[Value | None, str]:
    found: dict[Value | None, str] = {}
    for written, text in sentences:
        value = None if written is None else fixed(written, attribute.type, attribute.name, vocabulary)
        if value in found:
            raise ModelError(f"{attribute.name} already has words for this", text.span, "keep one of the two")
        found[value] = checked_text(text, attribute.parameters, vocabulary)
    return found
