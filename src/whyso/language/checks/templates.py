"""Concluded text that shows values, as in `then greeting = "Dear {name}"`."""

from __future__ import annotations

import re

from whyso.language.checks.vocabulary import Vocabulary
from whyso.language.draft import DraftRule, Statement
from whyso.language.expressions import Apply, Atom, Constant, Expression, Variable, variables_in
from whyso.language.model import Conclusion


def open_templates(statements: list[Statement], vocabulary: Vocabulary) -> None:
    """Braces stay as they are in a listed value, and around a word that names nothing."""
    for place, rule in enumerate(statements):
        if isinstance(rule, DraftRule) and any(_has_braces(each.value) for each in rule.conclusions):
            opened = tuple(_opened(conclusion, rule, vocabulary) for conclusion in rule.conclusions)
            statements[place] = rule._replace(conclusions=opened)


def _has_braces(value: Expression) -> bool:
    return isinstance(value, Constant) and isinstance(value.value, str) and "{" in value.value


def _opened(conclusion: Conclusion, rule: DraftRule, vocabulary: Vocabulary) -> Conclusion:
    text, span = conclusion.value, conclusion.value.span
    subject = vocabulary.attributes.get(vocabulary.names.respell(conclusion.atom.name))
    if not isinstance(text, Constant) or subject is None or subject.type.values:
        return conclusion
    variables = variables_in(conclusion.atom, *filter(None, [rule.condition]))
    pieces: list[Expression] = []
    for piece in re.split(r"(\{\w+\})", str(text.value)):
        word, start = piece[1:-1], span.start + span.text.find(piece) + 1
        inner = span._replace(start=start, end=start + len(word))
        if piece != f"{{{word}}}" or not (word in variables or vocabulary.names.matches(word)):
            pieces.append(Constant(piece, span))
        else:
            pieces.append(Variable(word, inner) if word in variables else Atom(word, (), inner))
    if all(isinstance(piece, Constant) for piece in pieces):
        return conclusion
    return conclusion._replace(value=Apply("text", tuple(pieces), span))
