"""A test's `given member = [{person: ann, age: 40}]`, as the lists and objects that a case would have."""

from __future__ import annotations

from whyso.language.checks.facts import fixed, fixed_arguments
from whyso.language.checks.vocabulary import Vocabulary
from whyso.language.checks.words import is_truth
from whyso.language.expressions import Apply, Atom, Constant, Expression, is_bare
from whyso.language.types import ANY, YES_NO
from whyso.language.values import Instance


def given_list(atom: Atom, value: Expression, vocabulary: Vocabulary) -> tuple[str, object] | None:
    """The key and the members, if it gives a list or one owner's part of it."""
    attribute = vocabulary.attributes.get(vocabulary.names.respell(atom.name))
    size = len(atom.arguments)
    if not (attribute and attribute.type is YES_NO and size < len(attribute.parameters)):
        return None
    owner = attribute._replace(
        parameters=attribute.parameters[:size], parameter_types=attribute.parameter_types[:size]
    )
    return str(Instance(attribute.name, fixed_arguments(atom, owner, vocabulary))), _plain(value, vocabulary)


def _plain(value: Expression, vocabulary: Vocabulary, key: str = "") -> object:
    """The types are left to the reader of cases, whose errors say where in the nesting they are."""
    if isinstance(value, Apply) and value.operator == "[]":
        return [_plain(item, vocabulary) for item in value.operands]
    if isinstance(value, Apply) and value.operator == "{}":
        keys = [str(each.value) for each in value.operands[::2] if isinstance(each, Constant)]
        return {k: _plain(each, vocabulary, k) for k, each in zip(keys, value.operands[1::2], strict=True)}
    if not is_bare(value):
        return fixed(value, ANY, "a member", vocabulary)
    attribute = vocabulary.attributes.get(vocabulary.names.respell(key))
    if value.name in (attribute.type.values if attribute else ()):
        return value.name
    if value.name == "unknown":
        return None
    return fixed(value, YES_NO, "a member", vocabulary) if is_truth(value) else value.name
