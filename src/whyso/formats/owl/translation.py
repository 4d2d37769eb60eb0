"""From the triples of a model's ontologies to statements."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence

from whyso.formats import kb
from whyso.formats.kb_text import quoted
from whyso.formats.owl import doubts
from whyso.formats.owl.axioms import Axioms
from whyso.formats.owl.homonyms import distinct_spellings
from whyso.formats.owl.rules import CONTRADICTION, Written
from whyso.formats.owl.triples import Triples
from whyso.language.draft import (
    Declaration,
    Draft,
    DraftFact,
    DraftRequirement,
    DraftRule,
    Ontology,
    Statement,
    Text,
)
from whyso.language.expressions import Apply, Atom, Constant
from whyso.language.limits import Limits
from whyso.language.source import Source, Span
from whyso.language.types import ANY, YES_NO
from whyso.language.values import Instance

UNSUPPORTED = "unsupported_axiom"
MOST_LISTED = 10


def translate(ontologies: Sequence[Ontology], others: Sequence[Statement], limits: Limits) -> Draft:
    """What the `others` declare, such as a class whose members are asked for, stays the author's."""
    axioms = _axioms(Triples(ontologies))
    rules, top = axioms.rules, ontologies[0].span
    relations = {rules.names.of(*key): (key[1], span) for key, span in rules.first_used.items()}
    guards, helpers = ([], []) if doubts.are_ignored(others) else doubts.guards(rules)
    draft = _parsed([*rules.written, *guards], f"{top.source.name} (as rules)", limits)
    draft.statements += helpers

    relations[UNSUPPORTED] = 1, top
    theirs = {(s.name.casefold(), len(s.parameters)) for s in others if isinstance(s, Declaration)}
    for name, (arity, span) in relations.items():
        if (name.casefold(), arity) not in theirs:
            draft.statements.append(
                Declaration(name, span, YES_NO, ("X", "Y")[:arity], (ANY,) * arity, is_imported=True)
            )

    listed = {Instance(UNSUPPORTED, (text,)): span for text, span in rules.unsupported.items()}
    for (name, values), span in (axioms.facts | listed).items():
        atom = Atom(name, tuple([Constant(value, span) for value in values]), span)
        draft.statements.append(DraftFact(atom, Constant(True, span), span))
        draft.quoted += [value for value in values if isinstance(value, str)]

    if any(rule.conclusion == CONTRADICTION for rule in rules.written):
        consistent = Apply("not", (Atom(CONTRADICTION, (), top),), top)
        message = Text("the facts contradict the ontology", top)
        draft.statements.append(DraftRequirement(consistent, message, top, shows_proof=True))
    if count := len(rules.unsupported):
        heading = "1 axiom is" if count == 1 else f"{count:,} axioms are"
        heading += f" not used in full{', so answers that they could change are refused' * bool(guards)}:"
        _warn(heading, rules.unsupported, f"The goal {UNSUPPORTED} lists them all.")
    if rules.spellings:
        respelt = {quoted(text): rules.wordings[wording] for wording, text in rules.spellings.items()}
        heading = "different things have the same words, so in rules and answers these literals are written:"
        _warn(heading, respelt, f"{len(respelt):,} in all; the words alone do not match them.")
    return draft


def _axioms(triples: Triples) -> Axioms:
    """Only a first reading shows which literals and individuals become values, and so which of them clash."""
    axioms = Axioms(triples, {})
    individuals = set(axioms.rules.individuals.given.values())
    spellings = distinct_spellings(triples, axioms.rules.wordings, individuals)
    return Axioms(triples, spellings) if spellings else axioms


def _parsed(written: Sequence[Written], name: str, limits: Limits) -> Draft:
    """Rules go through text, so that explanations can quote them. Each is then placed at its axiom."""
    lines = [
        f"rule r {quoted(reason)} {'if ' * bool(conditions)}{' and '.join(conditions)} then {conclusion}"
        for conditions, conclusion, reason, _ in written
    ]
    draft = kb.parse(Source(name, "\n".join(lines)), limits)
    for place, rule in enumerate(draft.statements):
        assert isinstance(rule, DraftRule)
        draft.statements[place] = rule._replace(name=None, span=written[rule.span.line - 1].span)
    return draft


def _warn(heading: str, entries: Mapping[str, Span], ending: str) -> None:
    lines = [f"  {span.place}: {text}" for text, span in list(entries.items())[:MOST_LISTED]]
    first = next(iter(entries.values()))
    message = "\n".join([heading, *lines, ending])
    warnings.warn_explicit(message, UserWarning, first.source.name, first.line, module="whyso")
