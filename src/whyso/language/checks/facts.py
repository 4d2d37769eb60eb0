"""Stated facts, from statements and from tables: fixed, of the right type and not contradictory."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeAlias, cast

from whyso.language.checks.codes import VALUE, unify_codes
from whyso.language.checks.constants import folded
from whyso.language.checks.problems import Problems
from whyso.language.checks.resolver import Resolver
from whyso.language.checks.vocabulary import TRUTHS, GrowingVocabulary, Vocabulary
from whyso.language.checks.words import is_truth, quote
from whyso.language.draft import DraftFact, FactFile, Statement
from whyso.language.errors import ModelError
from whyso.language.expressions import Atom, Constant, Expression, Variable, is_bare
from whyso.language.limits import Limits
from whyso.language.model import Attribute, Fact
from whyso.language.source import Span
from whyso.language.table_rows import Row, TableRows
from whyso.language.types import ANY, Text, Type, Value, written
from whyso.language.values import Instance

Rows: TypeAlias = list[tuple[FactFile, TableRows]]
RowReader: TypeAlias = Callable[[FactFile, Mapping[str, Type], Limits], TableRows]
Facts: TypeAlias = dict[tuple[Value, ...], Fact]


def read_fact_files(
    statements: list[Statement],
    vocabulary: GrowingVocabulary,
    read_rows: RowReader,
    limits: Limits,
    problems: Problems,
) -> Rows:
    """The rows of each table, whose text joins the symbols."""
    tables: dict[FactFile, tuple[dict[str, Type], TableRows]] = {}
    files = [statement for statement in statements if isinstance(statement, FactFile)]
    for file in files:
        with problems:
            columns = _columns(file, vocabulary.subject(file.atom))
            tables[file] = columns, read_rows(file, columns, limits)
    quantities = unify_codes(statements, [(file, each) for file, (_, each) in tables.items()], vocabulary)
    rows: dict[FactFile, TableRows] = {}
    for file, (read_as, table) in tables.items():
        with problems:
            attribute = vocabulary.subject(file.atom)
            columns = _columns(file, attribute)
            for position, name in zip([*range(len(attribute.parameters)), VALUE], columns, strict=False):
                columns[name] = quantities.get((attribute.name, position), columns[name])
            if columns != read_as:
                # A column's type is settled only now, and only the file still has the zeros of its codes.
                notes = _notes_on_text(table, read_as, columns)
                table = _read_again(file, columns, read_rows, limits)
                table = table._replace(notes=(*table.notes, *notes))
            table = table._replace(rows=_respelt(table.rows, list(columns.values()), vocabulary))
            _note_blanks(file, table, vocabulary)
            rows[file] = table
    vocabulary.doubtful.update(file.atom.name.casefold() for file in files if file not in rows)
    return list(rows.items())


def _notes_on_text(table: TableRows, read_as: dict[str, Type], columns: dict[str, Type]) -> list[str]:
    """A few texts that turn a column of numbers into text may be slips."""
    notes = []
    for position, (name, settled) in enumerate(columns.items()):
        if read_as[name] is ANY and isinstance(settled, Text):
            if pair := table.merged.get(position):
                notes.append(
                    f'the column "{name}" has both {pair[0]} and {pair[1]}, so it was read as text.'
                    " Declare it as a number if they are the same."
                )
            texts = [number for number, row in enumerate(table.rows) if isinstance(row[position], str)]
            if 0 < 2 * len(texts) < len(table.rows):
                cell, place = written(table.rows[texts[0]][position] or ""), table.place(texts[0], position)
                notes.append(f"{place}: {cell} is not a number, so the whole column was read as text.")
    return notes


def _read_again(file: FactFile, columns: dict[str, Type], read_rows: RowReader, limits: Limits) -> TableRows:
    try:
        return read_rows(file, columns, limits)
    except ModelError as error:
        way_out = ", or declare the column as text if it holds codes"
        raise ModelError.of(each._replace(hint=each.hint + way_out) for each in error.problems) from None


def _note_blanks(file: FactFile, table: TableRows, vocabulary: GrowingVocabulary) -> None:
    """Refuse a blank argument, and keep the place of each blank value for when a rule needs it."""
    attribute = vocabulary.subject(file.atom)
    blanks = dict(attribute.blanks)
    for number, row in enumerate(table.rows):
        if None in row:
            place = table.place(number, position := row.index(None))
            if position < len(attribute.parameters):
                column = file.atom.arguments[position]
                cause = f"{place}: this row has no {quote(column)}"
                raise ModelError(cause, column.span, "fill in that cell, or delete the row")
            blanks.setdefault(cast(tuple[Value, ...], row[:position]), place)
    vocabulary.attributes[attribute.name] = attribute._replace(blanks=blanks)


def _columns(file: FactFile, attribute: Attribute) -> dict[str, Type]:
    names = [argument.name for argument in file.atom.arguments if isinstance(argument, Variable)]
    columns = dict(zip(names, attribute.parameter_types, strict=True))
    return columns | {file.value_column: attribute.type} if file.value_column else columns


def _respelt(rows: list[Row], types: list[Type], vocabulary: GrowingVocabulary) -> list[Row]:
    columns: list[Row] = list(zip(*rows, strict=True))
    for place, (cells, declared) in enumerate(zip(columns, types, strict=False)):
        texts = [cell for cell in dict.fromkeys(cells) if isinstance(cell, str)]
        if declared.values or not texts:
            continue
        spelt: Mapping[str, Value]
        if declared is ANY and all(cell is None or str(cell).lower() in TRUTHS for cell in set(cells)):
            spelt = {text: TRUTHS[text.lower()] for text in texts}
        else:
            spelt = vocabulary.add_cells(texts)
        columns[place] = tuple([spelt[cell] if isinstance(cell, str) else cell for cell in cells])
    return list(zip(*columns, strict=True))


def check_facts(
    statements: list[Statement], rows: Rows, vocabulary: GrowingVocabulary, problems: Problems
) -> None:
    stated: dict[str, Facts] = {}
    sources: dict[str, list[TableRows]] = defaultdict(list)
    amendments: list[tuple[frozenset[str], Instance, Fact]] = []
    for statement in statements:
        if isinstance(statement, DraftFact):
            with problems:
                attribute = vocabulary.subject(statement.atom)
                arguments = fixed_arguments(statement.atom, attribute, vocabulary)
                value = fixed(statement.value, attribute.type, attribute.name, vocabulary)
                fact = Fact(value, statement.span)
                if statement.amends is not None:
                    amendments.append((statement.amends, Instance(attribute.name, arguments), fact))
                    continue
                _state(attribute, arguments, fact, stated.setdefault(attribute.name, {}))
                sources[attribute.name].append(TableRows([arguments], partial(_place, statement.span)))
    for file, table in rows:
        with problems:
            attribute = vocabulary.subject(file.atom)
            _state_rows(file, table, attribute, stated.setdefault(attribute.name, {}), vocabulary)
            sources[attribute.name].append(table)
    for name, facts in stated.items():
        attribute = vocabulary.attributes[name]
        blanks = {key: place for key, place in attribute.blanks.items() if key not in facts}
        may_repeat = sum(len(source.rows) for source in sources[name]) > len(facts)
        repeats = _repeats(sources[name], len(attribute.parameters)) if may_repeat else {}
        vocabulary.attributes[name] = attribute._replace(facts=facts, blanks=blanks, repeats=repeats)
    for used, instance, fact in sorted(amendments, key=lambda each: len(each[0])):
        with problems:
            vocabulary.attributes[instance.name] = _amended(
                vocabulary.attributes[instance.name], instance, fact, used
            )


def _amended(attribute: Attribute, instance: Instance, fact: Fact, used: frozenset[str]) -> Attribute:
    from whyso.language.amendments import check_replaces

    key = instance.arguments
    if key in attribute.facts:
        check_replaces(str(instance), fact.span, attribute.facts[key].span, used)
    elif key not in attribute.blanks:
        hint = 'check its arguments; to add it as a new fact, leave out "amend"'
        raise ModelError(f"no used file has a fact for {instance}", fact.span, hint)
    return attribute._replace(
        facts={**attribute.facts, key: fact},
        blanks={other: place for other, place in attribute.blanks.items() if other != key},
        repeats={other: places for other, places in attribute.repeats.items() if other != key},
    )


def _place(span: Span, row: int, column: int | None) -> str:
    return span.place


def _repeats(sources: Sequence[TableRows], arity: int) -> dict[tuple[Value, ...], list[str]]:
    """The places of each key that several rows state. A row whose value is blank states nothing."""
    counts = Counter(row[:arity] for source in sources for row in source.rows if None not in row)
    places: dict[tuple[Value, ...], list[str]] = {}
    for source in sources:
        for number, row in enumerate(source.rows):
            if counts[row[:arity]] > 1 and None not in row:
                places.setdefault(cast(tuple[Value, ...], row[:arity]), []).append(source.place(number, None))
    return places


def fixed_arguments(atom: Atom, attribute: Attribute, vocabulary: Vocabulary) -> tuple[Value, ...]:
    """Here a word is never an attribute, since the arguments cannot depend on a case."""
    values = []
    for argument, name, declared in zip(
        atom.arguments, attribute.parameters, attribute.parameter_types, strict=True
    ):
        if is_bare(argument) and not is_truth(argument):
            argument = Constant(argument.name, argument.span)
        values.append(fixed(argument, declared, f"the {name} of {attribute.name}", vocabulary))
    return tuple(values)


def fixed(expression: Expression, wanted: Type, owner: str, vocabulary: Vocabulary) -> Value:
    if isinstance(expression, Variable):
        shown = expression.span.text
        hint = f'write {shown.lower()} or "{shown}" for a value; what holds of everything is a rule'
        raise ModelError(f"{shown} is a variable, but a fixed value is needed here", expression.span, hint)
    resolver = Resolver(vocabulary)
    resolved = resolver.fitting(expression, wanted, owner)
    if not isinstance(resolved, Constant):
        resolved = folded(resolved)
        if not isinstance(resolved, Constant):
            hint = 'use "let" or a rule for what depends on something else, and quotes for a plain word'
            raise ModelError(f"{quote(expression)} is not a fixed value", expression.span, hint)
        return fixed(resolved, wanted, owner, vocabulary)
    return resolved.value


def _state_rows(
    file: FactFile, table: TableRows, attribute: Attribute, facts: Facts, vocabulary: Vocabulary
) -> None:
    count, span, before_line = len(attribute.parameters), file.span, table.before_line
    value: Value | None = None
    if not file.value_column:
        value = fixed(Constant(True, file.atom.span), attribute.type, attribute.name, vocabulary)
    for row, line in zip(table.rows, table.lines, strict=True):
        if file.value_column and (value := row[count]) is not None and not attribute.type.admits(value):
            value = fixed(Constant(value, file.path.span), attribute.type, attribute.name, vocabulary)
        if value is not None:
            fact = Fact(value, span, before_line, line)
            _state(attribute, cast(tuple[Value, ...], row[:count]), fact, facts)


def _state(attribute: Attribute, arguments: tuple[Value, ...], fact: Fact, facts: Facts) -> None:
    earlier = facts.setdefault(arguments, fact)
    if earlier.value != fact.value:
        here = f"at {fact.place}" if fact.table else "here"
        instance = Instance(attribute.name, arguments)
        cause = f"{instance} is {written(fact.value)} {here}, but {written(earlier.value)} at {earlier.place}"
        raise ModelError(
            cause, fact.span, "keep one of the two; for several values, make the value an argument"
        )
