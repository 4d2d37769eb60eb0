"""The types that the author did not declare, from the values that each attribute is given.

This runs before names are resolved, because the meaning of a word depends on the type beside it.
It never complains of a mixture: it takes the most common kind, and the odd value is reported where it stands.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from whyso.language.checks.facts import Rows
from whyso.language.checks.lists import field_type, fields_written, is_over_list, item_type, over_list
from whyso.language.checks.problems import Problems
from whyso.language.checks.signatures import AGGREGATES, SIGNATURES, gives_operand_type
from whyso.language.checks.vocabulary import TRUTHS, GrowingVocabulary
from whyso.language.draft import ChanceTable, DraftFact, DraftRule, FactorTable, Statement
from whyso.language.expressions import (
    BINDERS,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    branches,
    conjuncts,
    is_apply,
    parts,
)
from whyso.language.graphs import components
from whyso.language.model import Origin
from whyso.language.types import (
    ANY,
    LIST,
    NUMBER,
    RECORD,
    TEXT,
    YES_NO,
    ListOf,
    OneOf,
    Record,
    Type,
    Value,
    common_type,
    shown,
    type_of_value,
)

# Lists that are joined along a chain of attributes would otherwise take quadratic space.
MOST_JOINED_VALUES = 1000


class SameAs(NamedTuple):
    """The values of another attribute."""

    name: str


class Outcome(NamedTuple):
    """A value that a distribution names. It is listed in the type even if it is a number."""

    value: Value


class Derived(NamedTuple):
    """A type that is made from others, as that of a list is from those of its items."""

    make: Callable[..., Type]
    operands: list[list[Clue]]


Clue: TypeAlias = Value | Type | SameAs | Outcome | Derived


def infer_types(
    statements: list[Statement], rows: Rows, vocabulary: GrowingVocabulary, problems: Problems
) -> None:
    attributes, untyped = vocabulary.attributes, vocabulary.untyped
    if not untyped:
        return
    clues: dict[str, list[Clue]] = defaultdict(list)
    for statement in statements:
        for atom, value, context in _assignments(statement):
            if (name := vocabulary.names.respell(atom.name)) in untyped:
                if isinstance(value, Outcome):
                    clues[name].append(value)
                elif type(value) is Constant:
                    clues[name].append(value.value)
                else:
                    clues[name] += _clues(value, context, vocabulary, problems)
    for file, table in rows:
        if (name := vocabulary.names.respell(file.atom.name)) in untyped:
            clues[name].append(_column_type([row[-1] for row in table.rows]) if file.value_column else YES_NO)

    copied = {name: [each for each in _sources(clues[name]) if each in untyped] for name in untyped}
    for component in components([name for name in attributes if name in untyped], copied.__getitem__):
        inferred = _component_type(component, clues, vocabulary)
        for name in component:
            attributes[name] = attributes[name].having(type=inferred)


def _component_type(
    component: list[str], clues: dict[str, list[Clue]], vocabulary: GrowingVocabulary
) -> Type:
    """The one type of attributes that copy their values from each other."""
    attributes, own = vocabulary.attributes, clues[component[0]]
    if len(component) == len(own) == 1 and isinstance(own[0], Type) and not own[0].values:
        return own[0]
    within = set(component)
    gathered = [
        _exact_type(clue, within, vocabulary) if type(clue) is Derived else clue
        for name in component
        for clue in clues[name]
    ]
    sources = [clue.name for clue in gathered if type(clue) is SameAs and clue.name not in within]
    types = [clue for clue in gathered if isinstance(clue, Type)]
    types += [attributes[name].type if name in attributes else ANY for name in sources]
    if any(name not in attributes or name.casefold() in vocabulary.doubtful for name in sources):
        vocabulary.doubtful.update(name.casefold() for name in component)
    return _joined(gathered, types, vocabulary)


def _sources(clues: list[Clue]) -> Iterator[str]:
    for clue in clues:
        if isinstance(clue, SameAs):
            yield clue.name
        elif isinstance(clue, Derived):
            yield from (name for operand in clue.operands for name in _sources(operand))


def _exact_type(clue: Clue, unsettled: Container[str], vocabulary: GrowingVocabulary) -> Type:
    """Inside a list or a record, values of several kinds are no mistake, so nothing is guessed."""
    if isinstance(clue, Derived):
        operands = ([_exact_type(each, unsettled, vocabulary) for each in part] for part in clue.operands)
        return clue.make(*map(common_type, operands))
    if isinstance(clue, SameAs):
        attribute = vocabulary.attributes.get(clue.name)
        return ANY if attribute is None or clue.name in unsettled else attribute.type
    return clue if isinstance(clue, Type) else YES_NO if clue in TRUTHS else type_of_value(clue)


def _assignments(statement: Statement) -> Iterator[tuple[Atom, Expression | Outcome, tuple[Expression, ...]]]:
    """Each value that a statement gives to an atom, and the conditions that bind its variables."""
    if isinstance(statement, DraftRule):
        for atom, value, _, _ in statement.conclusions:
            if statement.origin is Origin.CHANCE and isinstance(value, Constant):
                yield atom, Outcome(value.value), ()
            else:
                yield atom, value, (atom, statement.condition) if statement.condition else (atom,)
    elif isinstance(statement, DraftFact):
        yield statement.atom, statement.value, ()
    elif isinstance(statement, ChanceTable):
        for row in statement.rows:
            for outcome in row.outcomes:
                if isinstance(outcome.value, Constant):
                    yield statement.atom, Outcome(outcome.value.value), ()
                elif outcome.amount is None:
                    yield statement.atom, outcome.value, ()
    elif isinstance(statement, FactorTable):
        for cells, _, _ in statement.rows:
            for column, cell in zip(statement.columns, cells, strict=True):
                for named in _named_in(cell, column):
                    yield column, Outcome(named), ()


def _named_in(cell: Expression | None, column: Atom) -> Iterator[Value]:
    for part in parts(cell) if cell else ():
        if isinstance(part, Constant):
            yield part.value
        elif isinstance(part, Apply):
            yield from _named_in(part, column)
        elif isinstance(part, Atom) and part is not column and not part.arguments:
            yield part.name


def _clues(
    value: Expression,
    context: tuple[Expression, ...],
    vocabulary: GrowingVocabulary,
    problems: Problems,
    enclosing: Collection[str] = (),
) -> Iterator[Clue]:
    pending = [value]
    followed = set(enclosing)

    def inner(*operands: Expression) -> list[Clue]:
        return [
            clue
            for each in operands
            for clue in (
                [type_of_value(each.value)]
                if isinstance(each, Constant)
                else _clues(each, context, vocabulary, problems, followed)
            )
        ]

    while pending:
        value = vocabulary.as_call(pending.pop())
        value = over_list(value) if is_over_list(value) else value
        if isinstance(value, Constant):
            yield value.value
        elif isinstance(value, Atom):
            yield _atom_clue(value, vocabulary, problems)
        elif isinstance(value, Variable):
            binders = [] if value.name in followed else _binders(value.name, context, vocabulary)
            followed.add(value.name)
            if isinstance(binders, Type):
                yield binders
            elif binders:
                pending += reversed(binders)
            else:
                yield ANY
        elif isinstance(value, Aggregate):
            signature = AGGREGATES.get(value.function)
            if value.function == "list":
                context = (*context, value.condition)
                yield Derived(ListOf, [inner(value.terms[0])])
            elif value.function == "first" or (signature and gives_operand_type(signature)):
                context = (*context, value.condition)
                pending.append(value.terms[0])
            else:
                yield signature.result if signature else ANY
        elif value.operator == "if":
            pending += reversed(branches(value))
        elif value.operator == "[]":
            yield Derived(ListOf, [inner(*value.operands)])
        elif value.operator == "{}":
            fields = {name: inner(each) for name, _, each in fields_written(value)}
            yield Derived(partial(_record, list(fields)), list(fields.values()))
        elif value.operator == "." and isinstance(key := value.operands[1], Constant):
            yield Derived(partial(field_type, name=str(key.value)), [inner(value.operands[0])])
        elif value.operator == "item":
            yield Derived(item_type, [inner(value.operands[0])])
        elif value.operator == "no value":
            pass
        elif value.operator not in SIGNATURES:
            yield ANY
        elif gives_operand_type(SIGNATURES[value.operator]):
            pending += reversed(value.operands)
        else:
            yield SIGNATURES[value.operator].result_of(len(value.operands))


def _record(names: list[str], *types: Type) -> Type:
    return Record(zip(names, types, strict=True))


def _atom_clue(atom: Atom, vocabulary: GrowingVocabulary, problems: Problems) -> Clue:
    if atom.arguments and atom.name in vocabulary.functions:
        return vocabulary.functions[atom.name].result
    is_word = not atom.arguments and "`" not in atom.span.text
    if is_word and atom.name in TRUTHS:
        return atom.name
    if names := vocabulary.names.matches(atom.name):
        return SameAs(names[0])
    if is_word and not vocabulary.is_name(atom.name):
        return atom.name
    with problems:
        raise vocabulary.unknown(atom)
    return SameAs(atom.name)


def _binders(
    name: str, context: tuple[Expression, ...], vocabulary: GrowingVocabulary
) -> Type | list[Expression]:
    """The declared type of a variable, or else the expressions from which it takes its values."""
    found: list[Expression] = []
    for part in (conjunct for condition in context for conjunct in conjuncts(condition)):
        for variable, declared in vocabulary.typed_arguments(part):
            if variable == name:
                return declared
        if is_apply(part, *BINDERS) and not found:
            left, *others = part.operands
            if _is_variable(left, name):
                found = [Apply("item", tuple(others), part.span)] if part.operator == "in list" else others
            elif part.operator == "=" and _is_variable(others[0], name):
                found = [left]
    return found


def _is_variable(expression: Expression, name: str) -> bool:
    return isinstance(expression, Variable) and expression.name == name


def _column_type(cells: list[Value | None]) -> Type:
    """Text rather than a list of values, so that a rule is not at fault for naming one that no row has."""
    bases = {
        type_of_value(cell) for cell in {type(cell): cell for cell in cells if cell is not None}.values()
    }
    return bases.pop() if len(bases) == 1 else ANY


def _joined(clues: Sequence[Clue], types: list[Type], vocabulary: GrowingVocabulary) -> Type:
    """One type for the values among the clues, and for the types of what else is assigned."""
    plain = (clue for clue in clues if not isinstance(clue, (Type, SameAs, Derived)))
    values = [clue.value if isinstance(clue, Outcome) else clue for clue in plain]
    bases = [each.base for each in types] + [YES_NO if v in TRUTHS else type_of_value(v) for v in values]
    if not bases:
        return ANY
    if all(base is YES_NO for base in bases):
        return YES_NO
    has_outcomes = any(isinstance(clue, Outcome) for clue in clues)
    if has_outcomes and not types and not any(isinstance(value, bool) for value in values):
        return _listed(values, vocabulary)
    if TEXT in bases:
        # Beside other words, yes and no are words too.
        bases[len(types) :] = map(type_of_value, values)
    if not types and all(base is NUMBER for base in bases):
        return NUMBER
    counts = Counter(base for base in bases if base is not ANY)
    commonest = max(counts, key=lambda base: (counts[base], base is not TEXT), default=ANY)
    if ANY in bases:
        # A variable of no known type is taken to agree with the numbers, dates or truths beside it.
        is_settled = len(counts) == 1 and commonest not in (TEXT, LIST, RECORD)
        return commonest if is_settled else ANY
    types = [each for each in types if each.base is commonest]
    values = [value for value in values if type_of_value(value) is commonest]
    return _narrowest(commonest, types, values, vocabulary)


def _narrowest(base: Type, types: list[Type], values: list[Value], vocabulary: GrowingVocabulary) -> Type:
    """A type that holds all of these types and values, which have the same base."""
    if base is YES_NO:
        return YES_NO
    if base is LIST or base is RECORD:
        return base if values else common_type(types)
    is_one_type = bool(types) and all(each == types[0] for each in types)
    if is_one_type and all(_has(types[0], value, vocabulary) for value in values):
        return types[0]
    is_listed = base is TEXT and all(each.values for each in types)
    if not is_listed or sum(len(each.values) for each in types) > MOST_JOINED_VALUES:
        return base
    return _listed([*(value for each in types for value in each.values), *values], vocabulary)


def _has(declared: Type, value: Value, vocabulary: GrowingVocabulary) -> bool:
    return vocabulary.listing(declared).find(value) is not None if declared.values else declared.admits(value)


def _listed(values: list[Value], vocabulary: GrowingVocabulary) -> Type:
    spelt = (
        vocabulary.add_symbol(shown(value)) if isinstance(value, str | bool) else value for value in values
    )
    return OneOf(dict.fromkeys(spelt))
