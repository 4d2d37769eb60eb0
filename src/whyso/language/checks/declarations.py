"""Which attributes there are, with their arguments and the types that the author declared."""

from __future__ import annotations

from whyso.language.checks.problems import Problems
from whyso.language.checks.vocabulary import GrowingVocabulary
from whyso.language.draft import Declaration, Draft, subjects
from whyso.language.errors import ModelError, listed
from whyso.language.expressions import Atom, Variable
from whyso.language.model import Attribute, Measure
from whyso.language.source import Span
from whyso.language.types import ANY, OneOf, Ordered, Type, written


def declare_attributes(
    draft: Draft, vocabulary: GrowingVocabulary, problems: Problems
) -> dict[str, Declaration]:
    """Add an empty attribute for each name that is declared or given a value, and give the declarations."""
    declarations = _merged_declarations(draft, vocabulary, problems)
    valued = {name for name, each in declarations.items() if each.question or each.is_imported}
    for statement in draft.statements:
        if isinstance(statement, Declaration):
            name = vocabulary.names.respell(statement.name)
            if name in declarations and name not in vocabulary.attributes:
                _add_declared(declarations[name], vocabulary)
            continue
        for atom in subjects(statement):
            names = vocabulary.names.matches(atom.name)
            if not names:
                _add_undeclared(atom, vocabulary)
            elif names[0] not in vocabulary.attributes:
                _add_declared(declarations[names[0]], vocabulary)
            valued.update(names or [atom.name])

    typed = {name.casefold() for name in vocabulary.attributes if name not in vocabulary.untyped}
    vocabulary.doubtful |= draft.doubtful - typed
    vocabulary.never_valued = {
        name for name in declarations.keys() - valued if name.casefold() not in draft.doubtful
    }
    return declarations


def _merged_declarations(
    draft: Draft, vocabulary: GrowingVocabulary, problems: Problems
) -> dict[str, Declaration]:
    every = [statement for statement in draft.statements if isinstance(statement, Declaration)]
    merged: dict[str, Declaration] = {}
    # Networks come first, since their spelling of a name holds.
    for declaration in sorted(every, key=lambda declaration: not _is_network(declaration)):
        name = declaration.name
        if not (declaration.is_imported or _is_network(declaration) or "`" in declaration.span.text):
            name = vocabulary.names.respell(name)
        vocabulary.names.add(name)
        if name not in merged:
            merged[name] = declaration
            continue
        with problems:
            merged[name] = _merge(merged[name], declaration, vocabulary)
    return merged


def _is_network(declaration: Declaration) -> bool:
    return declaration.question is not None and declaration.question.implied


def _merge(first: Declaration, second: Declaration, vocabulary: GrowingVocabulary) -> Declaration:
    name, place = first.name, first.span.place
    if len(first.parameters) != len(second.parameters):
        cause = f"{name} has a different number of arguments at {place}"
        raise ModelError(cause, second.span, "use the same number, or another name")
    if first.type and second.type:
        if _is_network(second) or not _is_network(first):
            raise ModelError(
                f"{name} is already declared, at {place}", second.span, "keep one, or rename one"
            )
        if not _fits_states(second.type, first.type, vocabulary):
            hint = f"write one of {listed(map(written, first.type.values), most=len(first.type.values))}"
            raise ModelError(
                f"this type does not fit the states that {name} has at {place}", second.span, hint
            )
    if first.fuzziness and second.fuzziness:
        raise ModelError(f"{name} already has terms, at {place}", second.span, "keep them all in one place")
    main, other = (second, first) if second.type and not first.type else (first, second)
    if first.parameters != second.parameters and (other.says or other.labels or other.fuzziness):
        cause = f"the arguments of {name} have other names at {place}"
        raise ModelError(cause, second.span, "use the same names in both")
    return main._replace(
        name=name,
        type=_ordered_as(first.type, second.type, second.span, vocabulary)
        if first.type and second.type
        else main.type,
        question=second.question or first.question,
        unit=second.unit or first.unit,
        is_nullable=first.is_nullable or second.is_nullable,
        decimals=first.decimals if second.decimals is None else second.decimals,
        is_hidden=first.is_hidden or second.is_hidden,
        says=first.says + second.says,
        labels=first.labels + second.labels,
        fuzziness=first.fuzziness or second.fuzziness,
    )


def _fits_states(declared: Type, network: Type, vocabulary: GrowingVocabulary) -> bool:
    found = {vocabulary.listing(network).find(value) for value in declared.values}
    return found == set(network.values) and len(found) == len(declared.values)


def _ordered_as(network: Type, declared: Type, span: Span, vocabulary: GrowingVocabulary) -> Type:
    """The network's type, whose order its tables rely on. It may be called ordered only in that order."""
    states = tuple(vocabulary.listing(network).find(value) for value in declared.values)
    if states != network.values:
        if declared.levels:
            hint = f"write one of {listed(map(written, network.values), most=len(states))}"
            raise ModelError("levels need the states in the order that the network has", span, hint)
        kind = Ordered if isinstance(network, Ordered) else OneOf
        return kind(network.values, network.levels, declared.excepted) if declared.excepted else network
    kind = Ordered if Ordered in (type(declared), type(network)) else OneOf
    return kind(network.values, declared.levels or network.levels, declared.excepted)


def _add_declared(declaration: Declaration, vocabulary: GrowingVocabulary) -> None:
    name, span, declared, parameters, parameter_types = declaration[:5]
    _add(name, parameters, parameter_types, declared, span, vocabulary)
    if declaration.is_nullable:
        vocabulary.attributes[name] = vocabulary.attributes[name]._replace(is_nullable=True)
    if declaration.fuzziness:
        vocabulary.attributes[name] = vocabulary.attributes[name]._replace(fuzziness=declaration.fuzziness)
    for each in (declared or ANY, *parameter_types):
        for value in each.values:
            if isinstance(value, str):
                vocabulary.symbols.add(value)


def _add_undeclared(atom: Atom, vocabulary: GrowingVocabulary) -> None:
    """Its parameters are named after the variables with which it first appears."""
    taken = {argument.name for argument in atom.arguments if isinstance(argument, Variable)}
    parameters: dict[str, None] = {}
    for place, argument in enumerate(atom.arguments, 1):
        name = argument.name if isinstance(argument, Variable) and not argument.anonymous else ""
        if not name[:1].isupper() or name in parameters:
            name = f"X{place}"
            while name in taken:
                name += "_"
        parameters[name] = None
    vocabulary.names.add(atom.name)
    _add(atom.name, tuple(parameters), (ANY,) * len(parameters), None, atom.span, vocabulary)


def _add(
    name: str,
    parameters: tuple[str, ...],
    parameter_types: tuple[Type, ...],
    declared: Type | None,
    span: Span,
    vocabulary: GrowingVocabulary,
) -> None:
    if declared is None:
        vocabulary.untyped.add(name)
    vocabulary.attributes[name] = Attribute(
        name,
        parameters,
        parameter_types,
        declared or ANY,
        Measure.CERTAIN,
        span,
        None,
        {},
        {},
        {},
        (),
        (),
        (),
    )
