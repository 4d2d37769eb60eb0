"""`table`, `chance` and `factor`: statements with rows."""

from __future__ import annotations

from itertools import pairwise

from whyso.formats.decision_rows import DecisionRow, table_rules
from whyso.formats.kb.cursor import Cursor
from whyso.formats.kb.expressions import (
    COMPARISONS,
    arithmetic,
    chance_amount,
    comparison_with,
    expression,
    label,
    membership,
    starts_operand,
    subject,
)
from whyso.formats.kb.figures import dashed, not_dashed
from whyso.formats.kb.lexer import Token
from whyso.formats.kb.paths import file_path, reading_options
from whyso.language.draft import (
    Cells,
    ChanceRow,
    ChanceTable,
    DraftRule,
    FactorRow,
    FactorTable,
    Statement,
    TableFile,
    Text,
)
from whyso.language.errors import ModelError, listed
from whyso.language.expressions import (
    DISTRIBUTIONS,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    variables_in,
)
from whyso.language.model import Conclusion, Measure, Origin
from whyso.language.source import Span

UNFINISHED = frozenset({",", "given", "and", "or", "+", "-", "*", "/", "(", "{", "["})
CONTINUING = frozenset({"given", "and", "or", "->", ")", "}", "]"})
COMPUTING = frozenset({"(", "+", "*", "/", "^", "mod", ""})
# In a shorter table each cell keeps its own place, so that a slip is reported wherever it is repeated.
MANY_ROWS = 100

SharedCells = dict[tuple[int, str], Expression | None]
"""By column and text. Rows that repeat a cell share its expression, so later stages deal with it once."""


def table(cursor: Cursor) -> list[Statement]:
    heading, rows = _lines(cursor)
    atoms = heading.separated(subject)
    heading.expect("given", f"name the columns, as in table {atoms[0].name} given a, b")
    columns = heading.separated(expression)
    is_first = heading.accept("first")
    if heading.accept("from"):
        path, reading = file_path(heading), reading_options(heading)
        heading.finish()
        if rows:
            cause = "this table takes its rows from a file, so it cannot have rows here too"
            raise ModelError(cause, rows[0].span_of(rows[0].token), "move the row into the file")
        return [
            TableFile(atoms, columns, is_first, path, heading.span_from(heading.tokens[0].start), reading)
        ]
    return decision_rules(atoms, columns, rows, _finish_heading(heading, rows), is_first)


def decision_rules(
    atoms: tuple[Atom, ...], columns: tuple[Expression, ...], rows: list[Cursor], span: Span, is_first: bool
) -> list[Statement]:
    variables = set(variables_in(*atoms, *columns))
    seen: SharedCells | None = {} if len(rows) >= MANY_ROWS else None
    read = [
        DecisionRow(
            _cells(row, columns, variables, seen), _results(row, atoms), _reason(row), _finish_row(row)
        )
        for row in rows
    ]
    return list(table_rules(atoms, columns, read, span, is_first))


def _reason(row: Cursor) -> Text | None:
    return row.sentence("a reason") if row.accept("because") else None


def _results(row: Cursor, atoms: tuple[Atom, ...]) -> tuple[Expression, ...]:
    if len(atoms) == 1:
        return (expression(row),)
    start = row.token.start
    values = row.separated(expression)
    if len(values) != len(atoms):
        cause = f"this row has {len(values)} result{'s' * (len(values) > 1)}, but the table has {len(atoms)}"
        hint = f"give one for each of {listed(atom.name for atom in atoms)}, with no thousands separators"
        raise ModelError(cause, row.span_from(start), hint)
    return values


def chance(cursor: Cursor) -> list[Statement]:
    if not _has_columns(cursor):
        atom = subject(cursor)
        if cursor.accept("from"):
            cursor.expect("network", f"write chance {atom.span.text} from network reader")
            network = cursor.name("the name of a network").text
            return [ChanceTable(atom, (), (), cursor.span_from(cursor.tokens[0].start), network)]
        if cursor.token.text in ("~", "=") and cursor.peek().text in DISTRIBUTIONS:
            hint = f"write chance {atom.span.text}: {cursor.peek().text}(...)"
            raise ModelError("a distribution follows a colon", cursor.span_of(cursor.token), hint)
        cursor.expect(":", f"write chance {atom.name}: 0.3, or chance {atom.name} given a, b above some rows")
        chances = outcomes(cursor, atom)
        return [
            DraftRule(Origin.CHANCE, None, chances, Measure.CHANCE, cursor.span_from(cursor.tokens[0].start))
        ]
    heading, rows = _lines(cursor)
    atom = subject(heading)
    heading.expect("given", f"name the columns, as in chance {atom.name} given a, b")
    columns = heading.separated(expression)
    span = _finish_heading(heading, rows)
    variables = set(variables_in(atom, *columns))
    read = [ChanceRow(_cells(row, columns, variables), outcomes(row, atom), _finish_row(row)) for row in rows]
    return [ChanceTable(atom, columns, tuple(read), span)]


def _has_columns(cursor: Cursor) -> bool:
    """A `given` after the colon belongs to a probability(...) in the chance."""
    return next((token.text for token in cursor.tokens if token.text in (":", "given")), ":") == "given"


def factor(cursor: Cursor) -> list[Statement]:
    heading, rows = _lines(cursor)
    columns = heading.separated(subject)
    span = _finish_heading(heading, rows)
    read = [FactorRow(_cells(row, columns, set()), arithmetic(row), _finish_row(row)) for row in rows]
    return [FactorTable(columns, tuple(read), span)]


def outcomes(cursor: Cursor, atom: Atom) -> tuple[Conclusion, ...]:
    """`0.3`, which is the chance of yes, or `a 0.2, b 0.8`."""
    found: list[Conclusion] = []
    while True:
        start = cursor.token.start
        value = label(cursor) if _at_label(cursor) else None
        if value is not None:
            cursor.accept(":")
        amount = chance_amount(cursor)
        if value is None and (found or cursor.token.text == ","):
            hint = "write each value before its chance, as in wet 0.2, dry 0.8; decimals take a point"
            raise ModelError("this is not a value followed by its chance", amount.span, hint)
        found.append(Conclusion(atom, value or Constant(True, amount.span), amount, cursor.span_from(start)))
        if not cursor.accept(","):
            return tuple(found)


def _at_label(cursor: Cursor) -> bool:
    """Whether a value stands before the chance. `wet (1 - p)` differs from `rate(x)` by its space."""
    signed = int(cursor.token.text == "-")
    value, following = cursor.peek(signed), cursor.peek(signed + 1)
    if value.kind in ("sign", "end", "stray"):
        return False
    if following.text == "(":
        return following.start > value.end
    return following.text in (":", "~") or starts_operand(following)


def _lines(cursor: Cursor) -> tuple[Cursor, list[Cursor]]:
    """The heading, just after its keyword, and the rows. A line that is plainly unfinished runs on."""
    lines: list[list[Token]] = [[cursor.tokens[0]]]
    for token, following in pairwise(cursor.tokens[1:]):
        if token.starts_line and lines[-1][-1].text not in UNFINISHED and token.text not in CONTINUING:
            if token.text != "from" or following.kind != "text":
                lines.append([])
        lines[-1].append(token)
    heading = cursor.over(lines[0], "heading")
    heading.take()
    rows = [cursor.over(line, "row") for line in lines[1:]]
    cursor.skip_to(len(cursor.tokens) - 1)
    return heading, rows


def _finish_heading(heading: Cursor, rows: list[Cursor]) -> Span:
    heading.accept(":")
    heading.finish("put commas between the columns, and each row on a line of its own")
    span = heading.span_from(heading.tokens[0].start)
    if not rows:
        raise _no_rows(span)
    return span


def _no_rows(span: Span) -> ModelError:
    return ModelError("this table has no rows", span, "indent each row below it, as in yes, no -> 0.5")


def _finish_row(row: Cursor) -> Span:
    row.finish()
    return row.span_from(row.tokens[0].start)


def _cells(
    row: Cursor, columns: tuple[Expression, ...], variables: set[str], seen: SharedCells | None = None
) -> Cells:
    start = row.token.start
    cells: list[Expression | None] = []
    while not cells or row.accept(","):
        place = min(len(cells), len(columns) - 1)
        if seen is None or not (last := _end_of_plain_cell(row)):
            cells.append(_cell(row, columns[place], variables))
        elif (key := (place, row.source.text[row.token.start : row.tokens[last].end])) in seen:
            cells.append(cell := seen[key])
            if row.source.repeats is not None and cell:
                row.source.repeats.setdefault(cell.span[1:], []).append(row.token.start)
            row.skip_to(last)
        else:
            cells.append(seen.setdefault(key, _cell(row, columns[place], variables)))
    end = row.last_end
    row.expect("->", 'a row is its cells, with commas between, then "->" and its result')
    if len(cells) != len(columns):
        cause = f"this row has {len(cells)} cell{'s' * (len(cells) > 1)}, but the table has {len(columns)}"
        hint = 'write "any" where a column does not matter, and numbers without thousands separators'
        raise ModelError(f"{cause} column{'s' * (len(columns) > 1)}", Span(row.source, start, end), hint)
    return tuple(cells)


def _end_of_plain_cell(row: Cursor) -> int:
    """The index of the sign after the cell. It is 0 if the cell's own place may be needed for an error."""
    in_set = False
    for index in range(row.index, len(row.tokens)):
        token = row.tokens[index]
        if token.text in COMPUTING:
            break
        if token.text in ("{", "}"):
            in_set = token.text == "{"
        elif token.text in (",", "->") and not in_set:
            # In 1,000 the comma may be a separator of thousands, which only reading the cell finds out.
            return 0 if row.source.text[token.end : token.end + 1].isdigit() else index
    return 0


def _cell(row: Cursor, column: Expression, variables: set[str]) -> Expression | None:
    if row.accept("any"):
        return None
    alternatives = []
    while True:
        tests = [_test(row, column, variables)]
        while row.accept("and"):
            tests.append(_test(row, column, variables))
        alternatives.append(_joined("and", tests))
        if not row.accept("or"):
            return _joined("or", alternatives)


def _test(row: Cursor, column: Expression, variables: set[str]) -> Expression:
    start = row.token.start
    if row.token.text == "not" and row.peek().text != "in":
        row.take()
        test = _match(row, column, variables, start)
        return test._replace(operator="!=") if test.operator == "=" else Apply("not", (test,), test.span)
    if row.token.text in COMPARISONS:
        return Apply(row.take().text, (column, not_dashed(_cell_value(row, variables))), row.span_from(start))
    if row.token.text in ("is", "in", "not") and row.peek().text not in (",", "->"):
        return comparison_with(row, column, start)
    return _match(row, column, variables, start)


def _match(row: Cursor, column: Expression, variables: set[str], start: int) -> Apply:
    """A set, a range or a value."""
    if row.token.text == "{":
        return membership(row, column, start)
    value = _cell_value(row, variables)
    if row.accept("to"):
        return Apply("between", (column, value, _cell_value(row, variables)), row.span_from(start))
    if type(value) is Apply and (pair := dashed(value)):
        if not pair.rises:
            raise pair.error()
        return Apply("between", (column, pair.low, pair.high), row.span_from(start))
    return Apply("=", (column, value), row.span_from(start))


def _cell_value(row: Cursor, variables: set[str]) -> Expression:
    """A capitalised word that the heading does not have is a value: as a variable it would match anything."""
    value = arithmetic(row)
    if isinstance(value, Variable) and not value.anonymous and value.name not in variables:
        row.quoted.append(value.name)
        return Constant(value.name, value.span)
    return value


def _joined(operator: str, operands: list[Expression]) -> Expression:
    if len(operands) == 1:
        return operands[0]
    return Apply(operator, tuple(operands), operands[0].span.through(operands[-1].span))
