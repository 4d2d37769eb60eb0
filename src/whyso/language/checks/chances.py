"""Distributions, tables of chances and factors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from whyso.language.checks.constants import constant, folded
from whyso.language.checks.coverage import Column, check_coverage, sample_columns
from whyso.language.checks.facts import fixed, fixed_arguments
from whyso.language.checks.fuzzy_terms import concluded_term
from whyso.language.checks.problems import Excused, Problems
from whyso.language.checks.quantities import check_not_misnamed, checked_distribution
from whyso.language.checks.resolver import Resolver
from whyso.language.checks.scope import Typed
from whyso.language.checks.signatures import applied
from whyso.language.checks.variables import check_variables
from whyso.language.checks.vocabulary import Vocabulary
from whyso.language.checks.words import quote
from whyso.language.draft import Cells, ChanceRow, ChanceTable, FactorTable
from whyso.language.errors import ModelError
from whyso.language.expressions import DISTRIBUTIONS, Apply, Atom, Constant, Expression, variables_in
from whyso.language.functions import CHANCE_SLACK, LARGEST, add, divide
from whyso.language.limits import Limits, past_limit
from whyso.language.model import Conclusion, Factor, Measure, Origin, Rule, Table, TableRow
from whyso.language.source import Span, new
from whyso.language.types import ANY, NUMBER, TOLERANCE, YES_NO, Type, shown

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# NumPy cannot index an array with many more.
MOST_AXES = 60
# The measured peak while a table is checked and joined into a tree, of which the numbers take only 8.
BYTES_PER_ENTRY = 160


def conclusion(draft: Conclusion, resolver: Resolver) -> Conclusion:
    atom, value, amount, span = draft
    attribute = resolver.vocabulary.subject(atom)
    declared = attribute.type
    # In a draft, only `then fever` and `chance fever: 0.3` have a value that is already yes or no.
    is_implicit = type(value) is Constant and type(value.value) is bool
    if is_implicit and amount:
        check_not_misnamed(amount, resolver.vocabulary)
    if is_implicit and declared is not ANY and resolver.vocabulary.state_for_yes(declared) is None:
        is_prior = amount is not None and value.span == amount.span
        hint = "name a value before each chance" if is_prior else f"write {quote(atom)} = ..."
        if is_prior and declared.base is NUMBER and not declared.values:
            hint += ", or give a distribution: normal(5, 0) is the constant 5"
        raise ModelError(
            f"{attribute.name} is {declared.description}, but this gives it no value", span, hint
        )
    resolved = resolver.atom(atom, attribute)
    if type(value) is Apply and value.operator in ("any_of", "none_of"):
        members = [resolver.fitting(member, declared, attribute.name) for member in value.operands]
        value = value._replace(operands=tuple(members))
    elif type(value) is Apply and value.operator in DISTRIBUTIONS:
        value = checked_distribution(value, attribute, resolver)
    else:
        may_be_term = attribute.fuzziness or (type(value) is Apply and value.operator == "term")
        term = concluded_term(atom, value, resolver.vocabulary) if may_be_term else None
        value = term or resolver.fitting(value, declared, attribute.name)
    return new(Conclusion, (resolved, value, amount and folded(resolver.operand(amount, NUMBER)), span))


def checked_prior(outcomes: tuple[Conclusion, ...], vocabulary: Vocabulary) -> tuple[Conclusion, ...]:
    """One of several values may be given a chance alone, as a cause that always operates."""
    declared = vocabulary.attributes[outcomes[0].atom.name].type
    if len(outcomes) == 1 and vocabulary.state_for_yes(declared) is None:
        return checked_outcomes(outcomes, False, vocabulary)
    return _checked_distribution(outcomes, vocabulary)


def _checked_distribution(outcomes: tuple[Conclusion, ...], vocabulary: Vocabulary) -> tuple[Conclusion, ...]:
    """Outcomes that leave nothing over, unless they give only the chance of yes."""
    first, *others = outcomes
    declared = vocabulary.attributes[first.atom.name].type
    if others or not _is_chance_of_yes(first, vocabulary):
        return checked_outcomes(outcomes, True, vocabulary)
    _chance(first)
    no = vocabulary.listing(declared).find(False)
    if declared is YES_NO or no is None or first.amount is None:
        return outcomes
    # A state that is only spelt no does not hold by itself, so it is given the rest.
    span = first.amount.span
    rest = folded(applied("+", (Constant(1, span), applied("negative", (first.amount,), span)), span))
    return first, first._replace(value=Constant(no, span), amount=rest)


def _is_chance_of_yes(outcome: Conclusion, vocabulary: Vocabulary) -> bool:
    declared = vocabulary.attributes[outcome.atom.name].type
    yes = vocabulary.state_for_yes(declared)
    return isinstance(outcome.value, Constant) and outcome.value.value == yes


def checked_outcomes(
    outcomes: tuple[Conclusion, ...], complete: bool, vocabulary: Vocabulary
) -> tuple[Conclusion, ...]:
    """The outcomes of one choice. Their chances add up to 1 if they are `complete`, and never to more."""
    chances = [_chance(outcome) for outcome in outcomes]
    span = outcomes[0].span.through(outcomes[-1].span)
    total = reduce(add, [chance for chance in chances if chance is not None], 0.0)
    name = outcomes[0].atom.name
    if complete:
        values = set()
        for outcome in outcomes:
            if (value := constant(outcome.value)) in values:
                raise ModelError(f"{quote(outcome.value)} has two chances", outcome.span, "keep one")
            values.add(value)
    if complete and None not in chances and abs(total - 1) > CHANCE_SLACK + TOLERANCE:
        raise wrong_sum(name, total, span)
    if total > 1 + CHANCE_SLACK + TOLERANCE:
        cause = f"these chances add up to {shown(total)}, which is more than 1"
        raise ModelError(cause, span, 'at most one outcome occurs; use "and" for independent ones')
    if None not in chances and (complete or total > 1) and abs(total - 1) > TOLERANCE:
        outcomes = tuple(
            outcome._replace(amount=Constant(divide(chance or 0, total), (outcome.amount or outcome).span))
            for outcome, chance in zip(outcomes, chances, strict=True)
        )
    if complete and vocabulary.attributes[name].type is YES_NO:
        # No is what is left. As an outcome it would conflict with any other cause of yes.
        never = outcomes[0]._replace(value=Constant(True, span), amount=Constant(0, span))
        return (next((outcome for outcome in outcomes if _is_chance_of_yes(outcome, vocabulary)), never),)
    return outcomes


def wrong_sum(subject: str, total: float, span: Span) -> ModelError:
    return ModelError(
        f"the chances of {subject} add up to {shown(total)}, not 1", span, "change them so that they do"
    )


def _chance(outcome: Conclusion) -> float | None:
    amount = outcome.amount
    if type(amount) is not Constant or not isinstance(amount.value, (int, float)):
        return None
    if not 0 <= amount.value <= 1 + TOLERANCE:
        hint = (
            f"for a percentage, write {shown(divide(amount.value, 100))}"
            if 1 < amount.value <= 100
            else "write a fraction"
        )
        raise ModelError(
            f"a chance must be from 0 to 1, but this is {shown(amount.value)}", amount.span, hint
        )
    return min(amount.value, 1)


def check_chance_table(
    draft: ChanceTable, first_number: int, vocabulary: Vocabulary, limits: Limits, problems: Problems
) -> Table | list[Rule]:
    """A dense table where that is possible, and otherwise a rule for each row."""
    attribute = vocabulary.subject(draft.atom)
    heading = Resolver(vocabulary, [draft.atom, *draft.columns])
    atom = heading.atom(draft.atom, attribute)
    if draft.network:
        return _network_table(draft, atom, attribute.type)
    headings = [heading.value(column) for column in draft.columns]
    parents = [column for column, _ in headings]
    _check_distinct(parents)
    check_variables([atom, *parents], vocabulary)
    rows = []
    for row in draft.rows:
        with problems:
            rows.append(_chance_row(row, draft, vocabulary))
    if len(rows) < len(draft.rows):
        raise Excused
    columns = sample_columns(headings, [row.cells for row in rows])
    if columns:
        check_coverage(columns, [row.span for row in rows], draft.span, limits)

    atoms = tuple(column for column, found in headings if isinstance(column, Atom) and found.values)
    is_fixed = all(isinstance(outcome.amount, Constant) for row in rows for outcome in row.outcomes)
    is_closed = set(variables_in(*parents)) <= set(variables_in(atom))
    if columns and is_fixed and is_closed and attribute.type.values and len(atoms) == len(parents):
        distributions = [_distribution(row.outcomes, vocabulary) for row in rows]
        covered = zip(*(column.covered for column in columns), strict=True)
        written = [TableRow(cells, row.outcomes, row.span) for cells, row in zip(covered, rows, strict=True)]
        weights = _dense(columns, distributions, vocabulary, limits, draft.span)
        return Table(atom, atoms, weights, draft.span, tuple(written))
    rules = [_row_rule(row, number) for number, row in enumerate(rows, first_number)]
    for rule in rules:
        amounts = [outcome.amount for outcome in rule.conclusions if outcome.amount]
        amounts += [rule.conclusions[0].value] * rule.is_draw
        check_variables([atom, *amounts, *([rule.condition] if rule.condition else [])], vocabulary)
    conditions = [rule.condition for rule in rules if rule.condition]
    if not columns and len(conditions) == len(rules):
        rules.append(
            _gap_rule(rules[0], conditions, parents, draft.span)._replace(number=first_number + len(rules))
        )
    return rules


def _network_table(draft: ChanceTable, atom: Atom, declared: Type) -> Table:
    import numpy as np

    if not atom.arguments:
        hint = f"name what the network looks at, as in {atom.name}(Image)"
        raise ModelError(f"{atom.name} has no argument to hand to a network", atom.span, hint)
    if (count := len(declared.values)) < 2:
        hint = f"write let {quote(atom)}: one of a, b, c, in the order of its outputs, or yes/no"
        raise ModelError(f"a network needs the values of {atom.name} listed", atom.span, hint)
    return Table(atom, (), np.full(count, 1 / count), draft.span, network=draft.network)


def _gap_rule(row: Rule, conditions: list[Expression], columns: list[Expression], span: Span) -> Rule:
    """Where cells depend on the case, a last rule catches what the rows leave. Its chance is an error."""
    named = [applied("entry", (Constant(quote(column), span), column), span) for column in columns]
    outcome = row.conclusions[0]._replace(amount=applied("gap", tuple(named), span))
    if row.is_draw:
        outcome = outcome._replace(value=Constant(0, span))
    uncovered = applied("not", (applied("or", tuple(conditions), span),), span)
    return row._replace(origin=Origin.GAP, condition=uncovered, conclusions=(outcome,), span=span)


def _check_distinct(columns: Sequence[Expression]) -> None:
    seen = set()
    for column in columns:
        key = (
            column.name
            if isinstance(column, Atom) and not column.arguments
            else "".join(column.span.text.split())
        )
        if key in seen:
            raise ModelError(f"{quote(column)} is a column twice", column.span, "keep one")
        seen.add(key)


def _chance_row(row: ChanceRow, table: ChanceTable, vocabulary: Vocabulary) -> ChanceRow:
    resolver = Resolver(vocabulary, [table.atom, *table.columns])
    cells = _cells(row.cells, resolver)
    outcomes = tuple([conclusion(outcome, resolver) for outcome in row.outcomes])
    return ChanceRow(cells, _checked_distribution(outcomes, vocabulary), row.span)


def _cells(cells: Cells, resolver: Resolver) -> Cells:
    return tuple([cell and resolver.condition(cell) for cell in cells])


def _row_rule(row: ChanceRow, number: int) -> Rule:
    cells = tuple(cell for cell in row.cells if cell)
    condition = (
        applied("and", cells, cells[0].span.through(cells[-1].span))
        if len(cells) > 1
        else next(iter(cells), None)
    )
    return Rule(number, Origin.ROW, condition, row.outcomes, Measure.CHANCE, row.span)


def _distribution(outcomes: tuple[Conclusion, ...], vocabulary: Vocabulary) -> list[float]:
    declared = vocabulary.attributes[outcomes[0].atom.name].type
    positions = vocabulary.listing(declared).positions
    chances = [0.0] * len(positions)
    for outcome in outcomes:
        if isinstance(outcome.value, Constant):
            chances[positions[outcome.value.value]] = _chance(outcome) or 0
    if declared is YES_NO:
        chances[positions[False]] = 1 - chances[positions[True]]
    return chances


def check_factor(draft: FactorTable, vocabulary: Vocabulary, limits: Limits, problems: Problems) -> Factor:
    headings: list[Typed] = []
    atoms = []
    for column in draft.columns:
        attribute = vocabulary.subject(column)
        values = fixed_arguments(column, attribute, vocabulary)
        if not attribute.type.values:
            cause = f"{attribute.name} is {attribute.type.description}, but a factor needs a list of values"
            raise ModelError(cause, column.span, 'declare it with "let" as yes/no or one of some values')
        arguments = tuple(
            Constant(value, each.span) for value, each in zip(values, column.arguments, strict=True)
        )
        atoms.append(Atom(attribute.name, arguments, column.span))
        headings.append(Resolver(vocabulary).value(column))
    _check_distinct(atoms)
    cells, weights = [], []
    for row in draft.rows:
        with problems:
            cells.append(_cells(row.cells, Resolver(vocabulary)))
            weight = fixed(row.weight, NUMBER, "a weight", vocabulary)
            if not isinstance(weight, int | float) or not 0 <= weight < LARGEST:
                raise ModelError(
                    f"a weight cannot be {quote(row.weight)}", row.weight.span, "use a number from 0 up"
                )
            weights.append([float(weight)])
    if len(weights) < len(draft.rows):
        raise Excused
    columns = sample_columns(headings, cells)
    if columns is None:
        raise ModelError(
            "the cells of a factor must be fixed values", draft.span, "make what varies a column"
        )
    check_coverage(columns, [row.span for row in draft.rows], draft.span, limits)
    if not any(weight for [weight] in weights):
        raise ModelError("every weight is 0, so no case is possible", draft.span, "give some row a weight")
    dense = _dense(columns, weights, vocabulary, limits, draft.span)
    return Factor(tuple(atoms), dense.reshape(dense.shape[:-1]), draft.span)


def check_table_size(shape: Sequence[int], limits: Limits, span: Span, filled_in: int = 0) -> None:
    """`filled_in` counts the entries of earlier tables that were not written out, as under a default row."""
    if len(shape) > MOST_AXES:
        raise ModelError(
            f"this table has {MOST_AXES} columns or more", span, "write it as rules with chances"
        )
    if (size := math.prod(shape)) * BYTES_PER_ENTRY > limits.memory_mb * 2**20:
        cause = f"this table has {size:,} entries, which take more than {limits.memory_mb} MB"
        raise past_limit("memory_mb", cause, span, "write it as rules with chances")
    if (size + filled_in) * BYTES_PER_ENTRY > limits.memory_mb * 2**20:
        cause = (
            f"the tables so far have {size + filled_in:,} entries, which take more than {limits.memory_mb} MB"
        )
        raise past_limit("memory_mb", cause, span, "write them as rules with chances")


def _dense(
    columns: list[Column], rows: list[list[float]], vocabulary: Vocabulary, limits: Limits, span: Span
) -> NDArray[np.float64]:
    import numpy as np

    shape = [*(len(column.points) for column in columns), len(rows[0])]
    check_table_size(shape, limits, span, vocabulary.entries_filled_in)
    vocabulary.entries_filled_in += math.prod(shape) - len(rows) * shape[-1]
    weights = np.zeros(shape)
    for row, numbers in enumerate(rows):
        covered = [column.covered[row] for column in columns]
        if all(len(points) == 1 for points in covered):
            weights[tuple(points[0] for points in covered)] = numbers
        elif all(covered):
            weights[np.ix_(*covered)] = numbers
    return weights
