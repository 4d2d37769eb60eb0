"""A decision that cannot be translated, or that the checks reject, becomes an error in its own place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from whyso.language.checks import check
from whyso.language.draft import Declaration, Draft, DraftRule, Question, Statement
from whyso.language.errors import ModelError
from whyso.language.expressions import Apply, Atom, Constant, atoms_in
from whyso.language.limits import Limits
from whyso.language.model import Conclusion, Measure, Origin
from whyso.language.source import Span
from whyso.language.types import Type


class Part(NamedTuple):
    """The statements of one decision, and the texts in them."""

    name: str
    span: Span
    statements: Sequence[Statement]
    texts: Sequence[str] = ()
    is_refused: bool = False


def refusal(name: str, span: Span, declared: Type, error: ModelError, title: str = "") -> Part:
    problem = error.problems[0]
    place = problem.span or span
    cause = f"{title or name} cannot be decided: {problem.cause}\n{problem.hint}".strip()
    value = Apply("untranslated", (Constant(cause, place),), place)
    rule = DraftRule(
        Origin.LET, None, (Conclusion(Atom(name, (), span), value, None, place),), Measure.CERTAIN, place
    )
    return Part(name, span, [Declaration(name, span, declared), rule], [cause], is_refused=True)


def checked_parts(inputs: Part, parts: Sequence[Part], limits: Limits) -> list[Part]:
    """Every attribute has a declared type, so a part can be checked with only the others' declarations."""
    exact = [inputs, *parts]
    if _fault([s for part in exact for s in part.statements], exact, limits):
        declared = {s.name: s for part in parts for s in part.statements if isinstance(s, Declaration)}
        exact[1:] = [_checked(part, inputs, declared, limits) for part in parts]
    return [part._replace(statements=list(map(_exactly_named, part.statements))) for part in exact]


def _checked(part: Part, inputs: Part, declared: dict[str, Declaration], limits: Limits) -> Part:
    own = [each for each in part.statements if isinstance(each, Declaration)]
    rules = [each for each in part.statements if isinstance(each, DraftRule)]
    read = atoms_in(*(e for rule in rules for e in (rule.condition, rule.conclusions[0].value) if e))
    names = {atom.name for atom in read} & declared.keys() - {each.name for each in own}
    others = [declared[name]._replace(question=Question()) for name in sorted(names)]
    error = _fault([*inputs.statements, *others, *part.statements], [inputs, part], limits)
    if error is None:
        return part
    # Other decisions may read any of its attributes, such as one output of its table.
    refused = [refusal(d.name, d.span, d.type, error, part.name) for d in own if d.type and not d.parameters]
    statements = [statement for each in refused for statement in each.statements]
    return part._replace(statements=statements, texts=[t for r in refused for t in r.texts], is_refused=True)


def _fault(statements: Sequence[Statement], parts: Sequence[Part], limits: Limits) -> ModelError | None:
    draft = Draft()
    draft.statements = list(map(_exactly_named, statements))
    draft.quoted = [text for part in parts for text in part.texts]
    try:
        check(draft, limits, NotImplemented)
    except ModelError as error:
        return error
    return None


def _exactly_named(statement: Statement) -> Statement:
    """Letter case counts in the names of DMN."""
    return statement._replace(is_imported=True) if isinstance(statement, Declaration) else statement
