"""Fuzzy terms: their shapes, and the method by which each output gets its value."""

from __future__ import annotations

from collections.abc import Sequence

from whyso.language.checks.constants import constant, folded
from whyso.language.checks.problems import Problems
from whyso.language.checks.resolver import Resolver
from whyso.language.checks.variables import check_variables
from whyso.language.checks.vocabulary import GrowingVocabulary
from whyso.language.checks.words import quote
from whyso.language.errors import ModelError, suggestion
from whyso.language.expressions import Aggregate, Atom, Constant, Variable, is_apply, parts
from whyso.language.fuzzy import SHAPES, WEIGHTED
from whyso.language.model import Attribute, Fuzziness, FuzzyTerm, Measure, Operators, Rule
from whyso.language.source import Span
from whyso.language.types import NUMBER, Number

USUAL_OPERATORS = Operators("min", "max", "min")


def check_terms(vocabulary: GrowingVocabulary, problems: Problems) -> None:
    for name, attribute in vocabulary.attributes.items():
        if attribute.fuzziness is None:
            continue
        with problems:
            fuzziness = _with_range(attribute, attribute.fuzziness)
            terms: dict[str, FuzzyTerm] = {}
            for term in fuzziness.terms:
                if term.name in terms:
                    problems.add(f"{name} already has a term {term.name}", term.span, "rename one")
                terms[term.name] = term._replace(parameters=())
                with problems:
                    terms[term.name] = _term(term, attribute, Resolver(vocabulary, term.parameters))
            attribute = attribute._replace(fuzziness=fuzziness._replace(terms=tuple(terms.values())))
        vocabulary.attributes[name] = attribute


def _with_range(attribute: Attribute, fuzziness: Fuzziness) -> Fuzziness:
    name, declared = attribute.name, attribute.type
    if not isinstance(declared, Number):
        if fuzziness.terms or fuzziness.range or fuzziness.clamped or fuzziness.defuzzifier:
            cause = f"{name} is {declared.description}, but only a number has terms, a range or a defuzzifier"
            raise ModelError(cause, attribute.span, f"declare it as {name}: number from 0 to 10")
    elif fuzziness.range is None and declared.low is not None and declared.high is not None:
        return fuzziness._replace(range=(declared.low, declared.high))
    elif fuzziness.range is None and fuzziness.clamped:
        raise ModelError(f"{name} is clamped, but has no range", attribute.span, "add range 0 to 10")
    return fuzziness


def _term(term: FuzzyTerm, attribute: Attribute, resolver: Resolver) -> FuzzyTerm:
    vocabulary = resolver.vocabulary
    first = vocabulary.as_call(term.parameters[0])
    if not term.shape and isinstance(first, Atom) and first.arguments:
        if not vocabulary.is_name(first.name) and first.name not in vocabulary.functions:
            hint = suggestion(first.name, SHAPES) or f"the shapes are {', '.join(SHAPES)}"
            raise ModelError(f'there is no shape called "{first.name}"', first.span, hint)
    resolver.variables.update(zip(attribute.parameters, attribute.parameter_types, strict=True))
    resolver.equated.update(attribute.parameters)
    parameters = tuple([folded(resolver.operand(each, NUMBER)) for each in term.parameters])
    pending = list(parameters)
    while pending:
        part = pending.pop()
        if isinstance(part, Variable) and part.name not in attribute.parameters:
            cause = f"{quote(part)} is not an argument of {attribute.name}"
            raise ModelError(cause, part.span, "a term may use only the arguments of its attribute")
        pending += () if isinstance(part, Aggregate) else parts(part)
    check_variables(parameters, vocabulary, set(attribute.parameters))
    if term.shape:
        _check_shape(term._replace(parameters=parameters))
    return term._replace(parameters=parameters)


def _check_shape(term: FuzzyTerm) -> None:
    shape, count = SHAPES[term.shape], len(term.parameters)
    usage = f"write {term.shape}({', '.join(shape.parameters) or 'x1, degree1, x2, degree2, ...'})"
    if count != len(shape.parameters) if shape.parameters else count % 2:
        raise ModelError(f"{term.shape} cannot take {count} value{'s' * (count > 1)}", term.span, usage)
    numbers = [each.value for each in term.parameters if isinstance(each, Constant)]
    if len(numbers) == count and not shape.holds(*numbers):
        raise ModelError(f"the term {term.name} has no such shape: {shape.demand}", term.span, usage)


def as_output(attribute: Attribute) -> Attribute:
    """An attribute that fuzzy rules conclude, with every choice that the author left open filled in."""
    fuzziness = attribute.fuzziness or _with_range(attribute, Fuzziness())
    fuzzy = [rule for rule in attribute.rules if rule.measure is Measure.FUZZY]
    defuzzifier = _defuzzifier(attribute, fuzziness, fuzzy) if isinstance(attribute.type, Number) else ""
    aggregation = fuzziness.aggregation or ("sum" if defuzzifier in WEIGHTED else "max")
    for rule in fuzzy:
        value = rule.conclusions[0].value
        if isinstance(value, Constant) and value.value is False:
            hint = f'conclude another name, and write "not" where {attribute.name} is used'
            raise ModelError('a fuzzy rule cannot conclude "not"', rule.conclusions[0].span, hint)
    if aggregation == "sum" and not defuzzifier:
        cause = f"a plain sum could take the degree of {attribute.name} above 1"
        raise ModelError(cause, attribute.span, "write aggregation bounded")

    def filled_in(rule: Rule) -> Rule:
        layers = zip(rule.operators, fuzziness.operators, USUAL_OPERATORS, strict=True)
        return rule._replace(operators=Operators(*(own or shared or usual for own, shared, usual in layers)))

    return attribute._replace(
        fuzziness=fuzziness._replace(aggregation=aggregation, defuzzifier=defuzzifier),
        rules=tuple([filled_in(rule) if rule.measure is Measure.FUZZY else rule for rule in attribute.rules]),
    )


def _defuzzifier(attribute: Attribute, fuzziness: Fuzziness, rules: Sequence[Rule]) -> str:
    name = attribute.name
    shapes: list[tuple[str, Span]] = []
    for rule in rules:
        _, value, _, span = rule.conclusions[0]
        term = fuzziness.term(constant(value.operands[0])) if is_apply(value, "term") else None
        shapes.append((term.shape if term else "", span))
    method = fuzziness.defuzzifier or ("centroid" if shapes[0][0] else "weighted_average")
    for shape, span in shapes:
        if method in WEIGHTED and shape and not SHAPES[shape].monotone:
            monotone = ", ".join(each for each in SHAPES if SHAPES[each].monotone)
            cause = f"{name} is a {method.replace('_', ' ')}, but a {shape} gives no single value to weigh"
            raise ModelError(
                cause, span, f"conclude only shapes and use the centroid, or use one of {monotone}"
            )
        if method not in WEIGHTED and not shape:
            cause = f"{name} is the {method.replace('_', ' ')} of shapes, but this concludes a plain number"
            raise ModelError(cause, span, "conclude a term with a shape, or numbers in every rule")
    if method not in WEIGHTED and (fuzziness.range is None or fuzziness.range[0] >= fuzziness.range[1]):
        cause = f"{name} needs a range in which to find the {method.replace('_', ' ')} of its terms"
        raise ModelError(cause, attribute.span, "write number from 0 to 10")
    if attribute.type.whole:
        cause = f"{name} is a whole number, but fuzzy rules give fractions"
        raise ModelError(cause, attribute.span, f"declare a plain number, and use round({name})")
    return method
