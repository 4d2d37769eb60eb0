"""Codes such as 90210, which are text in one place and look like numbers in another.

The number 90210 is not the text "90210", so the two would never join. This check groups the arguments and
values that the statements match with each other. Where a group meets text, the numbers in its undeclared
places become their digits. Where it meets numbers, digits in quotes become numbers. A column of a table
that has both, such as 1.10 and A.1, is text throughout, unless its group needs numbers. So is a column
of percentages, since 20% may be a label, and a column of keys that has both 1.1 and 1.10.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from whyso.language.builtins import Signature
from whyso.language.checks.signatures import SIGNATURES
from whyso.language.checks.vocabulary import TRUTHS, GrowingVocabulary, usage
from whyso.language.checks.words import quote
from whyso.language.dependencies import read_by
from whyso.language.draft import (
    Declaration,
    DraftFact,
    DraftRequirement,
    DraftRule,
    DraftTest,
    FactFile,
    Statement,
)
from whyso.language.errors import ModelError
from whyso.language.expressions import (
    SORTED,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    atoms_in,
    branches,
    is_bare,
    parts,
)
from whyso.language.graphs import components
from whyso.language.model import Attribute, Goal, Place
from whyso.language.source import Span
from whyso.language.table_rows import Row, TableRows
from whyso.language.types import ANY, DATE, NUMBER, TEXT, Text, Type, type_of_value
from whyso.language.types.notation import is_percentage
from whyso.language.types.text import Code

Slot: TypeAlias = Place | tuple[int, str]
"""A place, or the number of a statement and one of its variables."""

VALUE = -1
"""The position, in a `Place`, of the attribute's own value."""
EQUALITIES = ("=", "!=", "in")
# These take a value of any type. Any other operator needs a number, a date or a condition.
INDIFFERENT = ("known", "if", "has_value", "text", "[]", "{}")


class Mixture(NamedTuple):
    """A column with no declared type, whose cells look like several."""

    usual: Type
    """What it is if it is not text."""
    has_only_words: bool
    """None of its texts has a digit."""
    has_fractions: bool


def is_code(value: object) -> bool:
    """Whether this is text that an undeclared column or argument would take for a number."""
    return isinstance(value, str) and NUMBER.admits(ANY.parse(value))


def unify_codes(
    statements: list[Statement], tables: Sequence[tuple[FactFile, TableRows]], vocabulary: GrowingVocabulary
) -> dict[Place, Type]:
    """Declare as text the places that hold codes, and rewrite the constants that are matched with them.

    The result has the columns that mix types but must be read as numbers or as dates.
    """
    if not (_may_have_codes(statements, vocabulary) or any(_is_in_doubt(table) for _, table in tables)):
        return {}
    links = Links(vocabulary)
    for number, statement in enumerate(statements):
        links.add(number, statement)
    for file, table in tables:
        links.add_table(file, table)
    rewritten: dict[int, Constant] = {}
    quantities: dict[Place, Type] = {}
    for group in components(links.in_doubt(), links.neighbours.__getitem__):
        needed = {each for slot in group for each in links.needed[slot]}
        held = {each for slot in group for each in links.held[slot]}
        # Beside a declared type, a constant of another type is the author's slip, for the resolver to report.
        constants = [each for slot in group if not links.needed[slot] for each in links.constants[slot]]
        codes = [constant for constant in constants if is_code(constant.value)]
        mixed = {place: links.mixed[place] for place in links.mixed.keys() & group}
        if needed == {NUMBER}:
            # Where a key is only looked up by a number, the rows with other keys are never found.
            mixed = {place: each for place, each in mixed.items() if place[1] == VALUE or each.has_fractions}
        # A word among values that are compared with a number is a slip, and no code.
        is_compared = any(NUMBER.admits(constant.value) for constant in constants)
        if (needed or is_compared) and needed <= {ANY, NUMBER} and links.searched.isdisjoint(group):
            shares = links.percentages.intersection(group)
            quantities |= dict.fromkeys(shares, NUMBER)
            mixed = {place: each for place, each in mixed.items() if place not in shares}
        if TEXT not in needed and any(
            needed or each.usual is DATE or (is_compared and place[1] == VALUE and each.has_only_words)
            for place, each in mixed.items()
        ):
            quantities |= {place: DATE if DATE in needed else each.usual for place, each in mixed.items()}
            mixed = {}
        are_keys = any(isinstance(position, int) and position != VALUE for _, position in group)
        would_merge = are_keys and not needed and not links.merged.isdisjoint(group)
        if needed - {ANY} == {NUMBER}:
            rewritten |= {id(code): code._replace(value=ANY.parse(code.value)) for code in codes}
        elif (
            mixed
            or would_merge
            or ((needed == {TEXT} or (codes and not needed)) and held - {TEXT} == {NUMBER})
        ):
            numbers = (constant for constant in constants if NUMBER.admits(constant.value))
            rewritten |= {id(number): number._replace(value=digits_of(number)) for number in numbers}
            for place in links.undeclared.intersection(group):
                _declare_text(place, vocabulary)
    if rewritten:
        done: dict[int, Any] = {}
        statements[:] = [_rewritten(statement, rewritten, done) for statement in statements]
    return quantities


def _mixture(cells: Row) -> Mixture | None:
    counts = Counter(map(type, cells))
    types = Counter[Type]()
    for kind, sample in dict(zip(map(type, cells), cells, strict=True)).items():
        if sample is not None:
            types[type_of_value(sample)] += counts[kind]
    if len(types.keys() & {TEXT, NUMBER, DATE}) < 2:
        return None
    texts = (cell for cell in set(cells) if isinstance(cell, str))
    usual = DATE if 2 * types[DATE] >= types.total() or NUMBER not in types else NUMBER
    return Mixture(usual, not any(letter.isdigit() for text in texts for letter in text), float in counts)


def _has_percentages(cells: Row) -> bool:
    return any(isinstance(cell, str) and is_percentage(cell) for cell in cells)


def _is_in_doubt(table: TableRows) -> bool:
    columns = zip(*table.rows, strict=True)
    return bool(table.merged) or any(_mixture(cells) or _has_percentages(cells) for cells in columns)


def digits_of(number: Constant) -> str:
    """A number as it was written, with any zeros at its ends."""
    return number.span.text if number.span.text.replace(".", "", 1).isdecimal() else str(number.value)


def as_stated(constant: Constant, attribute: Attribute, position: int) -> Constant:
    """An argument that is a code, as the text or the number that the attribute has in that position."""
    value, declared = constant.value, attribute.parameter_types[position]
    if isinstance(declared, Text) and NUMBER.admits(value):
        return constant._replace(value=digits_of(constant))
    if declared is ANY and is_code(value):
        stated = {arguments[position] for arguments in attribute.facts}
        if value not in stated and (number := ANY.parse(value)) in stated:
            return constant._replace(value=number)
    return constant


def check_goal_codes(goal: Expression, attributes: Mapping[str, Attribute]) -> None:
    """A goal comes after the facts were read, so it cannot turn their numbers into text."""
    for attribute, position, argument in _text_arguments([goal], attributes):
        if any(NUMBER.admits(arguments[position]) for arguments in attribute.facts):
            raise _mismatch(attribute, position, argument, "put this goal in the model")


def check_rule_codes(attributes: Mapping[str, Attribute], conditions: Sequence[Expression]) -> None:
    """Numbers that the model computes with stay numbers, so a rule would never find text among them."""
    has_keys = any(each.parameters and each.facts for each in attributes.values())
    if not (has_keys and any(isinstance(each.type, Text) for each in attributes.values())):
        return
    rules = (rule for each in attributes.values() for rule in (*each.rules, *each.defaults))
    expressions = [*conditions, *(expression for rule in rules for expression in read_by(rule))]
    checked: set[Place] = set()
    for attribute, position, argument in _text_arguments(expressions, attributes):
        if attribute.facts and (attribute.name, position) not in checked:
            checked.add((attribute.name, position))
            stated = [arguments[position] for arguments in attribute.facts]
            if any(map(NUMBER.admits, stated)) and not any(isinstance(each, str) for each in stated):
                way_out = f"declare {quote(argument)} as a number if the model uses these as numbers"
                raise _mismatch(attribute, position, argument, way_out)


def _text_arguments(
    expressions: Sequence[Expression], attributes: Mapping[str, Attribute]
) -> Iterator[tuple[Attribute, int, Atom]]:
    """Each argument that is an attribute of free text, with the attribute and position that take it."""
    for atom in atoms_in(*expressions):
        for position, argument in enumerate(atom.arguments):
            if isinstance(argument, Atom) and isinstance(attributes[argument.name].type, Text):
                yield attributes[atom.name], position, argument


def _mismatch(attribute: Attribute, position: int, argument: Atom, way_out: str) -> ModelError:
    cause = f"{quote(argument)} is text, but the facts of {usage(attribute)} have numbers there"
    hint = f'declare the argument as "{attribute.parameters[position]}: text", or {way_out}'
    return ModelError(cause, argument.span, hint)


class Links:
    """Which slots must hold the same value, and what is known of each."""

    def __init__(self, vocabulary: GrowingVocabulary) -> None:
        self._vocabulary = vocabulary
        self._statement = 0
        self.neighbours: dict[Slot, list[Slot]] = {}
        self.needed: dict[Slot, set[Type]] = defaultdict(set)
        """The base types that are declared, and `ANY` where an operator computes with the value."""
        self.held: dict[Slot, set[Type]] = defaultdict(set)
        """The base types of the values that are stated there, or that a case may give."""
        self.constants: dict[Slot, list[Constant]] = defaultdict(list)
        self.undeclared: set[Place] = set()
        self.mixed: dict[Place, Mixture] = {}
        self.percentages: set[Place] = set()
        """The undeclared columns that have a cell such as 20%."""
        self.merged: set[Place] = set()
        """The undeclared columns that spell one number in two ways."""
        self.searched: set[Slot] = set()
        """The operands of functions of text, such as `contains`."""

    def add(self, number: int, statement: Statement) -> None:
        self._statement = number
        if isinstance(statement, Declaration) and statement.question:
            # A case that gives digits for an undeclared argument gives a number.
            for position, declared in enumerate(statement.parameter_types):
                self.held[statement.name, position].update([NUMBER] if declared is ANY else [])
        pending = list(_expressions(statement))
        while pending:
            expression = pending.pop()
            if type(expression) is Constant or is_bare(expression):
                continue
            expression = self._vocabulary.as_call(expression)
            pending += parts(expression)
            if isinstance(expression, Atom) and (attribute := self._attribute(expression)):
                for position, argument in enumerate(expression.arguments):
                    self._join(self._place(attribute, position), argument)
            elif isinstance(expression, Apply) and expression.operator in EQUALITIES:
                for slot in filter(None, map(self._slot, expression.operands)):
                    for operand in expression.operands:
                        self._join(slot, operand)
            elif not isinstance(expression, Atom) and _computes(expression):
                operands = expression.operands if isinstance(expression, Apply) else parts(expression)[:1]
                for slot in filter(None, map(self._slot, operands)):
                    self.needed[slot].add(ANY)
                    if _takes_text(expression):
                        self.searched.add(slot)

    def add_table(self, file: FactFile, table: TableRows) -> None:
        if attribute := self._attribute(file.atom):
            positions = [*range(len(attribute.parameters)), VALUE]
            for position, cells in zip(positions, zip(*table.rows, strict=True), strict=False):
                samples = {cell.__class__: cell for cell in cells if cell is not None}.values()
                self.held[place := self._place(attribute, position)].update(map(type_of_value, samples))
                if place in self.undeclared and (mixture := _mixture(cells)):
                    self.mixed[place] = mixture
                if place in self.undeclared and _has_percentages(cells):
                    self.percentages.add(place)
            self.merged.update((attribute.name, positions[column]) for column in table.merged)

    def in_doubt(self) -> list[Slot]:
        """The slots with text or digits in quotes. A group without any has nothing to settle."""
        return [
            *(slot for slot, types in self.needed.items() if TEXT in types),
            *(slot for slot, own in self.constants.items() if any(is_code(each.value) for each in own)),
            *self.mixed,
            *self.percentages,
            *self.merged,
        ]

    def _attribute(self, atom: Atom) -> Attribute | None:
        found = self._vocabulary.attributes.get(self._vocabulary.names.respell(atom.name))
        return found if found and len(found.parameters) == len(atom.arguments) else None

    def _place(self, attribute: Attribute, position: int) -> Place:
        place = attribute.name, position
        if place not in self.neighbours:
            self.neighbours[place] = []
            declared = attribute.type if position == VALUE else attribute.parameter_types[position]
            if declared is ANY or (position == VALUE and attribute.name in self._vocabulary.untyped):
                self.undeclared.add(place)
            elif declared.base is not TEXT or not declared.values or any(map(is_code, declared.values)):
                self.needed[place].add(declared.base)
        return place

    def _slot(self, expression: Expression) -> Slot | None:
        if isinstance(expression, Variable):
            self.neighbours.setdefault(slot := (self._statement, expression.name), [])
            return slot
        attribute = self._attribute(expression) if type(expression) is Atom else None
        is_attribute = attribute and self._vocabulary.as_call(expression) is expression
        return self._place(attribute, VALUE) if attribute and is_attribute else None

    def _join(self, slot: Slot, expression: Expression) -> None:
        expression = self._vocabulary.as_call(expression)
        if isinstance(expression, Constant):
            self.constants[slot].append(expression)
            self.held[slot].add(type_of_value(expression.value))
        elif isinstance(expression, Apply) and expression.operator == "if":
            for branch in branches(expression):
                self._join(slot, branch)
        elif other := self._slot(expression):
            self.neighbours[slot].append(other)
            self.neighbours[other].append(slot)
        elif isinstance(expression, Atom) and expression.name not in self._vocabulary.functions:
            self.held[slot].add(type_of_value(TRUTHS.get(expression.name, expression.name)))
        elif isinstance(expression, Atom):
            self.needed[slot].add(self._vocabulary.functions[expression.name].result.base)
        elif _gives_number(expression):
            # A slot of its own, since a computed number does not declare the type of the place that it fills.
            computed = self._statement, f"number at {expression.span.start}"
            self.needed[computed].add(NUMBER)
            self.neighbours.setdefault(computed, []).append(slot)
            self.neighbours[slot].append(computed)
        else:
            is_text = isinstance(expression, Apply) and expression.operator == "text"
            self.needed[slot].add(TEXT if is_text else ANY)


def _signature(expression: Expression) -> Signature | None:
    if isinstance(expression, Apply) and expression.operator in SIGNATURES:
        return SIGNATURES[expression.operator]
    return None


def _gives_number(expression: Expression) -> bool:
    return (signature := _signature(expression)) is not None and signature.result.base is NUMBER


def _takes_text(expression: Expression) -> bool:
    return (signature := _signature(expression)) is not None and TEXT in signature.operands


def _computes(expression: Expression) -> bool:
    if isinstance(expression, Apply):
        return expression.operator not in INDIFFERENT
    return not isinstance(expression, (Atom, Constant, Variable)) and expression.function not in (
        "count",
        *SORTED,
    )


def _may_have_codes(statements: list[Statement], vocabulary: GrowingVocabulary) -> bool:
    """Most models have neither free text nor digits in quotes, and are spared the search."""
    declared = [each for a in vocabulary.attributes.values() for each in (a.type, *a.parameter_types)]
    values = {value for each in declared for value in each.values}
    if any(isinstance(each, Text) for each in declared) or any(map(is_code, values)):
        return True
    stated = (part for s in statements if isinstance(s, DraftFact) for part in (*s.atom.arguments, s.value))
    return any(isinstance(part, Constant) and is_code(part.value) for part in stated)


def _expressions(statement: Statement) -> Iterator[Expression]:
    """Those of a statement. Giving a value to an atom counts as comparing the two."""
    if isinstance(statement, DraftFact):
        yield Apply("=", (statement.atom, statement.value), statement.span)
    elif isinstance(statement, DraftRule):
        yield from (Apply("=", (each.atom, each.value), statement.span) for each in statement.conclusions)
        yield from filter(None, [statement.condition])
    elif isinstance(statement, DraftRequirement):
        yield statement.condition
    elif isinstance(statement, Goal):
        yield statement.expression
    elif isinstance(statement, DraftTest):
        yield from statement.expect
        yield from (atom for given in statement.given for atom in given.members or [given.atom])
    elif isinstance(statement, Declaration) and (question := statement.question):
        yield from filter(None, (question.only_if, question.assumption and question.assumption.condition))


def _declare_text(place: Place, vocabulary: GrowingVocabulary) -> None:
    name, position = place
    attribute = vocabulary.attributes[name]
    if position == VALUE:
        vocabulary.untyped.discard(name)
        vocabulary.attributes[name] = attribute._replace(type=Code())
    else:
        types = [Code() if at == position else each for at, each in enumerate(attribute.parameter_types)]
        vocabulary.attributes[name] = attribute._replace(parameter_types=tuple(types))


def _rewritten(part: Any, constants: Mapping[int, Constant], done: dict[int, Any]) -> Any:
    """A statement with some of its constants, which are known by their identity, replaced."""
    if id(part) in constants:
        return constants[id(part)]
    if not isinstance(part, tuple) or isinstance(part, Span):
        return part
    if id(part) not in done:
        inner = [_rewritten(each, constants, done) for each in part]
        is_same = all(new is old for new, old in zip(inner, part, strict=True))
        done[id(part)] = part if is_same else tuple.__new__(type(part), inner)
    return done[id(part)]
