"""The few rows of a decision table worth showing: those that match or may yet, or else the nearest."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from whyso.evaluate.indexed_nodes import classes
from whyso.explain.inspector import Inspector
from whyso.ground.backward.indexed_rows import fit_the_index
from whyso.ground.nodes import may_lack
from whyso.ground.program import Bindings, Clause
from whyso.ground.row_index import Numbers, RowIndex, position
from whyso.ground.tabling import run
from whyso.language.types import Value
from whyso.language.values import Instance

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from whyso.ground.decision_tables import DecisionTable

MOST_ROWS = 3


class Shortlist(NamedTuple):
    clauses: list[Clause]
    notes: list[str]
    """How many rows are left out of each table, and how those fare."""


def shortlist(inspector: Inspector, instance: Instance) -> Shortlist:
    """The clauses about an instance, with only a few rows of each table."""
    outline = inspector.grounder.program.definition(instance.name).outline(MOST_ROWS + 1)
    found = Shortlist([], [])
    for clause in outline.clauses_for(instance.arguments):
        if clause not in outline.tables:
            found.clauses.append(clause)
        elif (bindings := clause.bind(instance.arguments)) is not None:
            table = outline.tables[clause]
            rows, note = _telling_rows(inspector, table, bindings)
            found.clauses.extend(table.clauses[row] for row in rows)
            found.notes.extend(filter(None, [note]))
    if outline.tables:
        found.clauses.sort(key=lambda clause: clause.order)
    return found


def _telling_rows(
    inspector: Inspector, table: DecisionTable[Clause], bindings: Bindings
) -> tuple[Numbers, str]:
    terms = [
        run(inspector.grounder.value(expression, bindings, table.clauses[row].scope)) if row >= 0 else None
        for row, expression in table.columns
    ]
    if not fit_the_index(table, terms):
        return np.arange(len(table.clauses)), ""
    index, columns = table.index, list(map(inspector.column, terms))
    case = [inspector.class_of(t, partial(classes, axis)) for axis, t in zip(index.axes, terms, strict=True)]
    failures = index.failures(case)
    live = np.flatnonzero(~failures.any(axis=1))
    if not len(live):
        nearest = _nearest(index, failures, case, [column.value_at(0) for column in columns])
        others = len(table.clauses) - len(nearest)
        return (
            nearest,
            f"{others:,} more row{' does' if others == 1 else 's do'} not apply, and none is nearer",
        )
    waits = index.tested[live] & sum(1 << axis for axis, found in enumerate(case) if found < 0)
    if table.is_first:
        # The rows after one that holds, and surely has a value, cannot win.
        ends = (
            at
            for at in np.flatnonzero(waits == 0)
            if _has_value(inspector, table.clauses[live[at]], bindings)
        )
        last = next(ends, len(live))
        live, waits = live[: last + 1], waits[: last + 1]
    holding, waiting = live[waits == 0], live[waits != 0]
    # Each value that is proposed is shown, and each column that is waited for.
    shown = np.union1d(waiting[:MOST_ROWS], _firsts(waiting, waits[waits != 0]))
    more = len(waiting) - len(shown)
    note = f"{more:,} more row{'s' * (more > 1)} may apply" if more else ""
    return np.union1d(shown, _firsts(holding, index.outcomes[holding])), note


def _has_value(inspector: Inspector, row: Clause, bindings: Bindings) -> bool:
    assert row.rule is not None
    term = run(inspector.grounder.concluded(row, bindings, row.rule.conclusions[0].value))
    return not may_lack(term) or inspector.see(term).value is not None


def _firsts(rows: Numbers, keys: Numbers) -> Numbers:
    return rows[np.unique(keys, return_index=True)[1]]


def _nearest(
    index: RowIndex, failures: NDArray[np.bool_], case: list[int], values: list[Value | None]
) -> Numbers:
    """Of the rows that fail on the fewest columns, those that fail by the least share of a column's range."""
    counts = failures.sum(axis=1)
    rows = np.flatnonzero(counts == counts.min())
    misses = np.zeros(len(rows))
    for place, (axis, value) in enumerate(zip(index.axes, values, strict=True)):
        shares = np.ones(len(rows))
        if axis.bounds is not None and value is not None and axis.is_on_line(value):
            below, above = index.neighbours(index.cells[rows, place], case[place])
            # A class between two points ends at the one nearer to the value. The ends stand for no class.
            points = np.concatenate([[-np.inf], axis.bounds, [np.inf]])
            lower, upper = points.take((below + 1) // 2, mode="clip"), points.take(above // 2, mode="clip")
            at = position(value)
            shares = np.minimum(abs(at - lower), abs(upper - at)) / (np.ptp(axis.bounds) or 1)
        misses += np.where(failures[rows, place], shares, 0)
    return rows[misses.argsort(kind="stable")[:MOST_ROWS]]
