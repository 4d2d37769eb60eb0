"""The measure of each attribute, and the places where measures may not meet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from whyso.language.checks.fuzzy import as_output
from whyso.language.checks.mixtures import READ_AS, Mixing, measure_of, outside_readouts
from whyso.language.checks.problems import Problems
from whyso.language.checks.quantities import is_quantity, mark_quantities
from whyso.language.checks.vocabulary import GrowingVocabulary
from whyso.language.errors import ModelError
from whyso.language.expressions import Atom, Constant, Expression
from whyso.language.model import Attribute, Conclusion, Measure, Operators, Rule
from whyso.language.source import Span, new
from whyso.language.types import Number

CERTAIN, CHANCE = Measure.CERTAIN, Measure.CHANCE
AMOUNTS = {
    Measure.CHANCE: "a chance",
    Measure.CERTAINTY: "a certainty",
    Measure.FUZZY: "a weight",
    Measure.MASS: "a mass",
}


class Source(NamedTuple):
    """Something that gives an attribute a measure."""

    measure: Measure
    span: Span


def infer_measures(vocabulary: GrowingVocabulary, problems: Problems) -> None:
    attributes = vocabulary.attributes
    own = {name: sources[0].measure for name, each in attributes.items() if (sources := _own_sources(each))}
    has_terms = any(attribute.fuzziness for attribute in attributes.values())
    if not own and not has_terms:
        _check_no_operators(attributes, problems)
        return
    readers: dict[str, list[str]] = defaultdict(list)
    for name, attribute in attributes.items():
        for rule in _plain_rules(attribute):
            for part in outside_readouts(attributes, *_expressions(rule)):
                if isinstance(part, Atom):
                    readers[part.name].append(name)
    _spread(own, readers, attributes)
    if has_terms:
        # Beside another measure a term takes that on, so only what is left over is fuzzy.
        fuzzy = {
            name: Measure.FUZZY
            for name, attribute in attributes.items()
            if attribute.measure is Measure.CERTAIN
            and any(_measure(rule, attributes) is Measure.FUZZY for rule in _plain_rules(attribute))
        }
        _spread(fuzzy, readers, attributes)
    mark_quantities(vocabulary)
    mixing = Mixing(attributes)
    for name, attribute in attributes.items():
        with problems:
            attributes[name] = _checked(attribute, mixing)
    _check_no_operators(attributes, problems)


def _own_sources(attribute: Attribute) -> list[Source]:
    sources = []
    if attribute.asking and attribute.asking.with_certainty:
        sources.append(Source(Measure.CERTAINTY, attribute.span))
    if attribute.tables or attribute.in_factor or attribute.predicate:
        sources.append(Source(CHANCE, attribute.tables[0].span if attribute.tables else attribute.span))
    for rule in attribute.rules:
        if rule.measure is not CERTAIN:
            sources.append(Source(rule.measure, rule.span))
    return sources


def _plain_rules(attribute: Attribute) -> list[Rule]:
    rules = attribute.rules + attribute.defaults
    return [rule for rule in rules if rule.measure is CERTAIN] if rules else []


def _spread(
    origins: dict[str, Measure], readers: Mapping[str, list[str]], attributes: dict[str, Attribute]
) -> None:
    """Give each origin its measure, and pass that on through plain rules. Fuzzy ones go last."""
    fuzzy = Measure.FUZZY
    for is_fuzzy in (False, True):
        queue = [(name, m) for name, m in origins.items() if (m is fuzzy) is is_fuzzy]
        for name, measure in queue:
            attribute = attributes[name]
            is_defuzzified = is_fuzzy and isinstance(attribute.type, Number)
            if attribute.measure is CERTAIN and not is_defuzzified:
                attributes[name] = attribute.having(measure=measure)
                if name in readers:
                    queue += [(reader, measure) for reader in readers[name] if reader not in origins]


def _expressions(rule: Rule) -> list[Expression]:
    concluded = [part for each in rule.conclusions for part in (each.value, *each.atom.arguments)]
    return [rule.condition, *concluded] if rule.condition else concluded


def _measure(rule: Rule, attributes: Mapping[str, Attribute]) -> Measure:
    return (
        rule.measure if rule.measure is not Measure.CERTAIN else measure_of(attributes, *_expressions(rule))
    )


def _checked(attribute: Attribute, mixing: Mixing) -> Attribute:
    attributes, asking, fuzziness = mixing.attributes, attribute.asking, attribute.fuzziness
    if asking and asking.only_if:
        asking = asking._replace(only_if=mixing.certain(asking.only_if, 'what follows "only if"'))
    if asking and (assumption := asking.assumption):
        if attribute.measure is not Measure.CERTAIN or asking.with_certainty:
            cause = f"{attribute.name} is not certain, and what is not known of it is already weighed"
            raise ModelError(cause, assumption.span, 'remove "assume"')
        if assumption.condition:
            condition = mixing.certain(assumption.condition, 'the condition of "assume"')
            asking = asking._replace(assumption=assumption._replace(condition=condition))
    if fuzziness and fuzziness.clamped and not (asking or attribute.concluded):
        raise ModelError(
            f"only facts give {attribute.name}, so nothing is clamped", attribute.span, "remove it"
        )
    if fuzziness:
        terms = [
            term._replace(parameters=tuple([mixing.certain(each, "a term") for each in term.parameters]))
            for term in fuzziness.terms
        ]
        fuzziness = fuzziness._replace(terms=tuple(terms))
    for table in attribute.tables:
        for atom in (table.atom, *table.parents):
            mixing.under(CHANCE, atom, "this table holds chances")
    if not (attribute.rules or attribute.defaults or fuzziness or asking is not attribute.asking):
        by_measure = _by_measure(attribute, []) if asking and asking.with_certainty else None
        return attribute.having(by_measure=by_measure) if by_measure else attribute
    rules, defaults = ([_rule(r, mixing) for r in each] for each in (attribute.rules, attribute.defaults))
    plain = [Source(_measure(rule, attributes), rule.span) for rule in _plain_rules(attribute)]
    attribute = attribute.having(
        asking=asking,
        fuzziness=fuzziness,
        by_measure=_by_measure(attribute, [each for each in plain if each.measure is not Measure.CERTAIN]),
        rules=tuple(rules),
        defaults=tuple(defaults),
    )
    if attribute.by_measure is not Measure.FUZZY:
        return attribute
    if fuzzy_default := next((rule for rule in defaults if rule.measure is Measure.FUZZY), None):
        raise ModelError("a default cannot be fuzzy", fuzzy_default.span, "write a plain value, or a rule")
    return as_output(attribute)


def _by_measure(attribute: Attribute, through_conditions: list[Source]) -> Measure | None:
    name, own = attribute.name, _own_sources(attribute)
    if not own and not through_conditions:
        return None
    first, *others = own + through_conditions
    for other in others:
        if other.measure is not first.measure:
            there, here = READ_AS[first.measure][0], READ_AS[other.measure][0]
            cause = f"{name} {there} at {first.span.place}, but {here} here"
            readouts = " and ".join(f"{READ_AS[each.measure][1]}(...)" for each in (first, other))
            hint = f"use two names, and bring them together through {readouts}"
            if {first.measure, other.measure} == {Measure.CHANCE, Measure.FUZZY}:
                hint = f'add "with chance" to the fuzzy rule, or {hint}'
            raise ModelError(cause, other.span, hint)
    if first.measure is Measure.MASS and own and through_conditions:
        cause = f"{name} has masses of its own at {first.span.place}, so it cannot follow from others"
        raise ModelError(cause, through_conditions[0].span, 'conclude it "with mass belief(...)"')
    if first.measure is Measure.CHANCE:
        return None
    if attribute.asking and attribute.asking.is_list:
        cause = f"{name} is asked as a list, so it cannot also be weighed by {first.measure}"
        raise ModelError(cause, first.span, "ask for the list under another name")
    if attribute.asking and attribute.asking.with_certainty and not attribute.type.values:
        hint = "declare it as yes/no, or one of some values"
        raise ModelError(f"{name} is asked with certainty, so it must list its values", first.span, hint)
    return None if first.measure is Measure.MASS and not own else first.measure


def _rule(rule: Rule, mixing: Mixing) -> Rule:
    measure = _measure(rule, mixing.attributes)
    is_source, is_fuzzy = rule.measure is Measure.MASS, measure is Measure.FUZZY
    demand = f"this rule {READ_AS[measure][0]}"
    if is_source:
        condition = rule.condition and mixing.certain(rule.condition, "the condition of a source")
    else:
        condition = rule.condition and mixing.under(measure, rule.condition, demand)
    conclusions = []
    for atom, value, amount, span in rule.conclusions:
        atom = mixing.check_arguments(atom)
        if is_source or (is_fuzzy and isinstance(mixing.attributes[atom.name].type, Number)):
            value = mixing.certain(value, "a concluded value")
        else:
            value = mixing.under(measure, value, demand)
        if amount and type(amount) is not Constant:
            if rule.measure is CHANCE and is_quantity(mixing.attributes, amount):
                amount = mixing.under(CHANCE, amount, demand)
            else:
                amount = mixing.certain(amount, AMOUNTS[rule.measure])
        conclusions.append(new(Conclusion, (atom, value, amount, span)))
    return rule._replace(
        condition=condition,
        conclusions=tuple(conclusions),
        discount=rule.discount and mixing.certain(rule.discount, "a discount"),
        measure=measure if is_fuzzy else rule.measure,
    )


def _check_no_operators(attributes: Mapping[str, Attribute], problems: Problems) -> None:
    """Options that would do nothing."""
    usual = Operators()
    for attribute in attributes.values():
        if attribute.rules and attribute.by_measure is not Measure.FUZZY:
            for rule in attribute.rules:
                if rule.operators != usual and _measure(rule, attributes) is not Measure.FUZZY:
                    problems.add("only a fuzzy rule has operators to choose", rule.span, 'remove the "using"')
