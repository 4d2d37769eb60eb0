"""FEEL expressions as models of the core, without the XML around them."""

from itertools import count

from whyso.api import USUAL_LIMITS, KnowledgeBase
from whyso.formats.dmn import feel
from whyso.language.checks import check
from whyso.language.draft import Declaration, Draft, Question
from whyso.language.expressions import Atom
from whyso.language.source import Source, Span


def span(text):
    return Span(Source("model.dmn", text), 0, len(text))


def model(text, limits=USUAL_LIMITS, **inputs):
    """It concludes `result`. Each input comes with the name of its FEEL type."""
    numbers, names, draft, scope = count(), feel.Names(inputs), Draft(), {}
    translator = feel.Translator({}, lambda hint: f"{hint} ({next(numbers)})")
    for name, written in inputs.items():
        found = translator.type_of(feel.parse_type(span(written), names))
        declared = feel.core_type(found)
        draft.statements.append(
            Declaration(name, span(name), declared, question=Question(), is_nullable=True)
        )
        scope[name] = feel.Computed(Atom(name, (), span(name)), found, declared)
    translator.define(
        "result", translator.value(feel.parse_expression(span(text), names), scope), span("result")
    )
    draft.statements += translator.statements
    draft.quoted += translator.texts
    return KnowledgeBase(check(draft, limits, None, None), limits)


def result(kb, **given):
    return kb.query("result", given=given).to_dict()["answers"]["result"]["value"]
