"""Inputs that nothing reads."""

from __future__ import annotations

from collections.abc import Iterator

from whyso.language.dependencies import DependencyGraph
from whyso.language.expressions import atoms_in
from whyso.language.model import Knowledge
from whyso.language.sentences import inserts_of
from whyso.verify.findings import Finding, Severity, Topic


def unused_inputs(knowledge: Knowledge, dependencies: DependencyGraph) -> Iterator[Finding]:
    """An input that has chances is evidence for its causes, and so is used."""
    conditions = [*(g.expression for g in knowledge.goals), *(r.condition for r in knowledge.requirements)]
    read = {atom.name for atom in atoms_in(*conditions)} | _named_in_sentences(knowledge)
    for name, attribute in knowledge.attributes.items():
        if attribute.asking and not attribute.asking.implied and not attribute.concluded:
            if name not in read and not set(dependencies.users(name)) - {name}:
                message = f"nothing uses the input {name}, so it is never asked"
                severity, hint = Severity.FAULT, "use it in a rule, or remove it"
                if knowledge.text and attribute.span.source.name != knowledge.text.source.name:
                    severity, hint = (
                        Severity.NOTE,
                        f"{hint} unless another model that uses this file needs it",
                    )
                yield Finding(severity, Topic.UNUSED_INPUT, name, message, attribute.span, hint)


def _named_in_sentences(knowledge: Knowledge) -> set[str]:
    sentences = [requirement.message for requirement in knowledge.requirements]
    for attribute in knowledge.attributes.values():
        sentences += [*attribute.says.values(), *(rule.reason for rule in attribute.rules)]
        sentences += attribute.asking.sentences if attribute.asking else []
    own = {(a.name, sentence) for a in knowledge.attributes.values() for sentence in a.says.values()}
    named = ((atom.name, s) for s in sentences for part, _ in inserts_of(s) for atom in atoms_in(part))
    return {name for name, sentence in named if (name, sentence) not in own}
