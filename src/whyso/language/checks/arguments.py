"""Instances are looked up by their arguments, where yes would be taken for 1 and no for 0."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

from whyso.language.checks.problems import Problems
from whyso.language.checks.vocabulary import TRUTHS, Vocabulary
from whyso.language.draft import DraftFact, Statement
from whyso.language.expressions import Atom, Constant, Variable, atoms_in
from whyso.language.graphs import components
from whyso.language.model import Attribute, Place
from whyso.language.source import Span
from whyso.language.types import ANY, NUMBER, YES_NO, Type, type_of_value
from whyso.language.types.any_value import TYPES


def check_argument_kinds(statements: list[Statement], vocabulary: Vocabulary, problems: Problems) -> None:
    """Refuse yes or no as an argument where numbers stand too, or in a place that a variable joins to one."""
    attributes = {name: each for name, each in vocabulary.attributes.items() if each.parameters}
    held: dict[Place, dict[Type, Span]] = defaultdict(dict)
    for place, found, span in (*_stated(attributes), *_written(statements, vocabulary)):
        held[place].setdefault(found, span)
    if not any(YES_NO in found for found in held.values()):
        return
    links: dict[Place, list[Place]] = defaultdict(list)
    for atoms in _atoms_by_rule(vocabulary.attributes):
        first: dict[str, Place] = {}
        for atom in atoms:
            for position, argument in enumerate(atom.arguments):
                place = atom.name, position
                if isinstance(argument, Constant):
                    held[place].setdefault(type_of_value(argument.value), argument.span)
                elif (
                    isinstance(argument, Variable)
                    and (other := first.setdefault(argument.name, place)) != place
                ):
                    links[place].append(other)
                    links[other].append(place)
    for joined in components([place for place in held if YES_NO in held[place]], links.__getitem__):
        truth, number = (next((p for p in joined if k in held[p]), None) for k in (YES_NO, NUMBER))
        if truth and number:
            where = "the same place" if truth == number else f"{number[0]}, which a rule joins to it,"
            cause = f"{truth[0]} has yes or no as an argument, but {where} holds numbers"
            problems.add(cause, held[truth][YES_NO], 'write "yes" and "no" in quotes, or use 1 and 0')


def _stated(attributes: Mapping[str, Attribute]) -> Iterator[tuple[Place, Type, Span]]:
    for name, attribute in attributes.items():
        for position, declared in enumerate(attribute.parameter_types):
            yield (
                (name, position),
                declared.base if declared is YES_NO or not declared.values else ANY,
                attribute.span,
            )
            if declared is ANY:
                for found in {type(arguments[position]) for arguments in attribute.facts}:
                    yield (name, position), TYPES.get(found, ANY), attribute.span


def _written(statements: list[Statement], vocabulary: Vocabulary) -> Iterator[tuple[Place, Type, Span]]:
    """Of `p(1)` and `p(yes)`, the facts have kept only the first."""
    for statement in statements:
        if isinstance(statement, DraftFact):
            name = vocabulary.names.respell(statement.atom.name)
            for position, argument in enumerate(statement.atom.arguments):
                types = vocabulary.attributes[name].parameter_types if name in vocabulary.attributes else ()
                if position >= len(types) or types[position] is not ANY:
                    continue
                if isinstance(argument, Constant):
                    yield (name, position), type_of_value(argument.value), argument.span
                elif isinstance(argument, Atom) and argument.name in TRUTHS:
                    yield (name, position), YES_NO, argument.span


def _atoms_by_rule(attributes: Mapping[str, Attribute]) -> Iterator[list[Atom]]:
    for attribute in attributes.values():
        for rule in (*attribute.rules, *attribute.defaults):
            written = [part for each in rule.conclusions for part in (each.atom, each.value)]
            yield atoms_in(*written, *filter(None, [rule.condition]))
