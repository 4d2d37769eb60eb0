"""Text from outside a model that refers to it: a goal, or the key of an entry in a case."""

from __future__ import annotations

import re

from whyso.language.checks.vocabulary import TRUTHS, usage, whole_attribute
from whyso.language.errors import CaseError, listed, nearest
from whyso.language.model import Attribute, Goal, Knowledge
from whyso.language.source import Source, Span
from whyso.language.types import ANY, Text, Value
from whyso.language.values import Instance
from whyso.tables.cells import parse_value

ARGUMENT = r'\s*+(?:("(?:[^"\\]|\\.)*+"|“[^”]*+”)\s*+|([^,]*+))(,|\Z)'


def read_goal(text: str, knowledge: Knowledge) -> Goal:
    """An attribute's name, whatever characters it has, or else any condition or expression."""
    names = knowledge.names.matches(text) or knowledge.names.matches(text.strip())
    if len(names) == 1:
        span = Span(Source("goal", text), 0, len(text))
        return Goal(text, whole_attribute(names[0], span, knowledge))

    if knowledge.logic and knowledge.logic.stands_alone:
        from whyso.formats.problog import read_call

        if goal := read_call(text):
            return goal

    from whyso.formats.kb import parse_goal
    from whyso.language.checks.goals import check_typed_goal

    return Goal(text, check_typed_goal(parse_goal(Source("goal", text)), knowledge))


def read_instance(
    text: str, knowledge: Knowledge, as_fact: bool = False, may_be_part: bool = False
) -> Instance:
    """The instance that a key names. A name alone has no arguments, even if it is that of a relation.

    An attribute with `from` arguments is refused, unless the key is read `as_fact` and has those words.
    If it `may_be_part`, a list may have only its first arguments.
    """
    key = text if text in knowledge.attributes else text.strip()
    if knowledge.names.matches(key) or ("(" not in key and not (knowledge.logic and key.startswith("'"))):
        return Instance(_attribute(key, knowledge, as_fact).name)
    if knowledge.logic:
        from whyso.formats.problog import read_fact

        if instance := read_fact(key, knowledge.logic):
            return instance
    name, _, inside = key.partition("(")
    attribute = _attribute(name.strip(), knowledge, as_fact)
    if not inside.endswith(")"):
        raise CaseError(f'"{key}" does not end with a closing bracket', hint=f"write {usage(attribute)}")
    arguments = _split(inside[:-1])
    fewest = 1 if may_be_part and attribute.asking and attribute.asking.is_list else len(attribute.parameters)
    if not fewest <= len(arguments) <= len(attribute.parameters):
        raise CaseError(f'"{key}" has the wrong number of arguments', hint=f"write {usage(attribute)}")
    for place in attribute.starts:
        word, _, start = arguments[place][0].partition(" ")
        if word != "from":
            raise needs_from(attribute)
        arguments[place] = start, False
    try:
        values = [
            read_argument(*written, attribute, place, knowledge) for place, written in enumerate(arguments)
        ]
    except CaseError as error:
        raise error.at(key) from None
    return Instance(attribute.name, tuple(values))


def needs_from(attribute: Attribute) -> CaseError:
    keys = ("from " * (place in attribute.starts) + "..." for place in range(len(attribute.parameters)))
    cause = f"each fact of {attribute.name} holds from its start up to the next one"
    return CaseError(cause, hint=f'write it as the text "{attribute.name}({", ".join(keys)})"')


def _attribute(name: str, knowledge: Knowledge, as_fact: bool) -> Attribute:
    found = knowledge.names.matches(name) or knowledge.names.matches(name.strip("`"))
    if len(found) == 1:
        if knowledge.attributes[found[0]].starts and not as_fact:
            cause = f'{found[0]} has facts with "from", so a case cannot give it a value'
            raise CaseError(
                cause, hint='to try another value, write "amend fact" in a file that uses this one'
            )
        return knowledge.attributes[found[0]]
    if found:
        raise CaseError(
            f'"{name}" could be any of {listed(found)}', hint="use the same capitals as the model"
        )
    if near := nearest(name, knowledge.attributes):
        hint = f'did you mean "{near}"?'
    else:
        inputs = [attribute.name for attribute in knowledge.attributes.values() if attribute.asking]
        hint = f"the inputs are {listed(inputs)}" if inputs else "the model asks for nothing"
    raise CaseError(f'the model has nothing called "{name}"', hint=hint)


def _split(inside: str) -> list[tuple[str, bool]]:
    """Each argument's text, and whether it was in quotes."""
    arguments: list[tuple[str, bool]] = []
    if not inside.strip():
        return arguments
    for match in re.finditer(ARGUMENT, inside, re.DOTALL):
        quoted, bare, comma = match.groups()
        if quoted:
            from whyso.formats.kb.lexer import unquote

            arguments.append((unquote(quoted), True))
        else:
            arguments.append((bare.strip(), False))
        if not comma:
            break
    return arguments


def read_argument(text: str, quoted: bool, attribute: Attribute, place: int, knowledge: Knowledge) -> Value:
    declared = attribute.parameter_types[place]
    value: Value | None
    if quoted and (declared is ANY or isinstance(declared, Text)):
        value = text
    elif declared is ANY and text in TRUTHS:
        # As in a rule, a word that the facts have in this very place is that word.
        value = text if any(stated[place] == text for stated in attribute.facts) else TRUTHS[text]
    else:
        value = parse_value(text, declared)
    if value is None:
        raise CaseError(f"its {attribute.parameters[place]} is left empty", hint=f"write {usage(attribute)}")
    return knowledge.symbols.resolve(value) if isinstance(value, str) and not declared.values else value
