"""An input with fields becomes an input for each, such as `applicant.age`, and the record of them.

Each field is then asked for, or missing, only where it matters.
"""

from __future__ import annotations

from collections.abc import Iterator

from whyso.language.checks.problems import Problems
from whyso.language.draft import Declaration, Draft, DraftRule, Question, Statement, subjects
from whyso.language.errors import suggestion
from whyso.language.expressions import Apply, Atom, Constant, Expression, Variable
from whyso.language.model import Attribute, Conclusion, Measure, Origin
from whyso.language.source import Span
from whyso.language.types import Record


def split_structured_inputs(draft: Draft, problems: Problems) -> list[str]:
    """Changes the draft, and gives the names of the inputs and the fields that have fields."""
    declarations = [each for each in draft.statements if isinstance(each, Declaration)]
    worded = {each.name.casefold(): each for each in declarations if each.question and each.type is None}
    structured: list[str] = []
    fields: list[str] = []

    def split(whole: Declaration) -> Iterator[Statement]:
        if not (whole.question and isinstance(whole.type, Record) and whole.type.pairs):
            yield whole
            return
        structured.append(whole.name)
        if assumption := whole.question.assumption:
            hint = f"write it under each field, as in ask {whole.name}.{whole.type.pairs[0][0]}"
            problems.add(f"{whole.name} is asked field by field", assumption.span, hint)
        yield whole._replace(question=None)
        for name, declared in whole.type.pairs:
            fields.append(f"{whole.name}.{name}")
            question = Question(cost=whole.question.cost, only_if=whole.question.only_if)
            part = Declaration(
                fields[-1], whole.span, declared, whole.parameters, whole.parameter_types, question
            )
            if own := worded.pop(part.name.casefold(), None):
                part = _worded(part, own, problems)
            yield from split(part._replace(is_nullable=part.is_nullable or whole.is_nullable))
        yield _definition(whole, whole.type, whole.question.only_if)

    stated = list(draft.statements)
    if worded or any(isinstance(each.type, Record) for each in declarations):
        wordings = set(map(id, worded.values()))
        draft.statements = [
            part
            for statement in stated
            if id(statement) not in wordings
            for part in (split(statement) if isinstance(statement, Declaration) else [statement])
        ]
    _check_names(stated, structured, fields, draft, problems)
    return structured


def mark_split(attributes: dict[str, Attribute]) -> None:
    for name, attribute in attributes.items():
        fields = attribute.type.fields if isinstance(attribute.type, Record) else ()
        if fields and all(f"{name}.{field}" in attributes for field in fields):
            attributes[name] = attribute._replace(is_split=True)


def _worded(part: Declaration, own: Declaration, problems: Problems) -> Declaration:
    """With the question and the options of `ask applicant.age "..."`."""
    assert part.question and own.question
    if own.parameters != part.parameters:
        cause = f"{part.name} has other arguments at {part.span.place}"
        problems.add(cause, own.span, "write them as they stand there")
        return part
    conditions = tuple(filter(None, (part.question.only_if, own.question.only_if)))
    only_if = Apply("and", conditions, conditions[1].span) if len(conditions) > 1 else None
    question = own.question._replace(only_if=only_if or next(iter(conditions), None))
    return own._replace(
        name=part.name, type=part.type, parameter_types=part.parameter_types, question=question
    )


def _definition(whole: Declaration, declared: Record, only_if: Expression | None) -> DraftRule:
    span = whole.span
    arguments = tuple([Variable(name, Span(span.source, span.end, span.end)) for name in whole.parameters])
    operands: list[Expression] = []
    for name in declared.fields:
        operands += [Constant(name, span), Atom(f"{whole.name}.{name}", arguments, span)]
    conclusion = Conclusion(Atom(whole.name, arguments, span), Apply("{}", tuple(operands), span), None, span)
    return DraftRule(Origin.LET, only_if, (conclusion,), Measure.CERTAIN, span)


def _check_names(
    statements: list[Statement],
    structured: list[str],
    fields: list[str],
    draft: Draft,
    problems: Problems,
) -> None:
    """Only a field of an input may be named with a dot, and only a field can be given a value."""
    wholes, parts = set(map(str.casefold, structured)), set(map(str.casefold, fields))
    for statement in statements:
        for subject in [statement] if isinstance(statement, Declaration) else subjects(statement):
            name, span = subject.name, subject.span
            if wholes and name.casefold() in wholes and isinstance(subject, Atom):
                example = next(
                    field for field in fields if field.casefold().startswith(f"{name.casefold()}.")
                )
                problems.add(
                    f"{name} is asked field by field", span, f"give a value to each, as to {example}"
                )
            elif "." in name and name.casefold() not in parts and _is_dotted(subject, draft):
                if name.partition(".")[0].casefold() not in draft.doubtful:
                    hint = (
                        suggestion(name, fields) or "write the whole record, as in let name = {field: value}"
                    )
                    problems.add(f"{name} is not a field of an input", span, hint)


def _is_dotted(subject: Declaration | Atom, draft: Draft) -> bool:
    """Whether a `.kb` file has it with a dot outside backticks. Other formats have dots in plain names."""
    if isinstance(subject, Declaration) and subject.question and subject.type is None:
        return True
    outside_backticks = "".join(subject.span.text.split("(")[0].split("`")[::2])
    return subject.span.source in draft.braced and "." in outside_backticks
