"""A decision table as tables and rules of the core (DMN 1.5, section 10.3.2.10).

The core's rows may overlap where they agree, and one whose result has no value does not apply. Where that
would differ from DMN, the table picks a row's number, and a second table gives the results of that row.
"""

from __future__ import annotations

from collections.abc import Sequence

from whyso.formats.decision_rows import DecisionRow, condition_of, table_rules
from whyso.formats.dmn import feel
from whyso.formats.dmn.cells import CellReader
from whyso.formats.dmn.documents import line_of_text
from whyso.formats.dmn.feel import FeelType, Kind, Operand, Scope, syntax
from whyso.formats.dmn.feel.conversions import is_surely_among, keyed, listed_values
from whyso.formats.dmn.feel.operands import (
    Computed,
    applied,
    computed,
    is_present,
    joined,
    literal,
    negated,
    null,
)
from whyso.formats.dmn.feel.operators import chosen, first_of, where
from whyso.formats.dmn.feel.scopes import layered
from whyso.formats.dmn.overlaps import are_disjoint
from whyso.formats.dmn.tables import AGGREGATIONS, SINGLE_HIT, Column, Output, Table
from whyso.language.draft import Cells, DraftRule, Text
from whyso.language.expressions import Aggregate, Atom, Constant, Expression, Variable
from whyso.language.model import Conclusion, Measure, Origin
from whyso.language.source import Span
from whyso.language.types import ANY, NUMBER, Record, Type

NUMBERS = feel.BUILT_IN_TYPES["number"]
# The number of the row that stands for the default outputs.
DEFAULT_ROW = 0
VALID = "valid"
NO_ROW = "the default"


def translated(
    table: Table,
    translator: feel.Translator,
    scope: Scope,
    name: str = "",
    declared: FeelType = feel.ANYTHING,
) -> Operand:
    """The table's result. If it is all of a decision, its rows conclude the `name` wherever they can."""
    writer = _Writer(table, translator, scope)
    return writer.single_hit(name, declared) if table.policy in SINGLE_HIT else writer.multiple_hit()


class _Writer:
    def __init__(self, table: Table, translator: feel.Translator, scope: Scope) -> None:
        self.table, self.t, self.span = table, translator, table.span
        subjects = [self._subject(column, scope) for column in table.columns]
        self.columns = list(map(translator.expression, subjects))
        scopes = [
            layered({column.variable: subject}, scope) if column.variable else scope
            for column, subject in zip(table.columns, subjects, strict=True)
        ]
        columns = list(map(CellReader, [translator] * len(subjects), subjects, scopes))
        self.cells: list[Cells] = [tuple(map(CellReader.read, columns, row.cells)) for row in table.rows]
        self.results = [
            [
                self._result(node, output, scope)
                for node, output in zip(row.results, table.outputs, strict=True)
            ]
            for row in table.rows
        ]
        self.defaults = [
            translator.value(output.default, scope) if output.default else null(self.span)
            for output in table.outputs
        ]
        self.has_default = any(output.default for output in table.outputs)
        self.valid = self._validity(subjects, scope)
        self.is_disjoint = table.policy in SINGLE_HIT and are_disjoint(self.cells)
        if self.valid and table.policy in SINGLE_HIT:
            self.columns.append(self.valid)
            test = applied("=", self.valid.span, self.valid, VALID)
            self.cells = [(*cells, test) for cells in self.cells]

    def _subject(self, column: Column, scope: Scope) -> Operand:
        return self.t.named(self.t.value(column.node, scope), column.title, column.node.span)

    def _result(self, node: syntax.Node, output: Output, scope: Scope) -> Operand:
        """A text or a number that the output does not list is an error where its row applies."""
        value, span = self.t.value(node, scope), node.span
        if not (self.table.checks_outputs and output.values and listed_values(output.values)):
            return value
        if value.kind not in (Kind.STRING, Kind.NUMBER) or is_surely_among(value, output.values):
            return value
        is_listed = self.t.tested(output.values, value, scope).expression
        is_allowed = joined("or", (is_listed, negated(is_present(value, span))), span)
        cause = (
            f"this result is not among the output values of {self.table.title}\nadd it to them, or change it"
        )
        return chosen(
            is_allowed, value, Computed(applied("untranslated", span, cause), FeelType(value.kind)), span
        )

    def _validity(self, subjects: Sequence[Operand], scope: Scope) -> Expression | None:
        """VALID where each column is null or one of its input values.

        Elsewhere the table gives null, and this has no value, so that `check` takes the case for no gap.
        """
        tests = []
        for column, subject in zip(self.table.columns, subjects, strict=True):
            if column.values and not is_surely_among(subject, column.values):
                place = column.values.span
                passes = self.t.tested(column.values, subject, scope).expression
                tests.append(joined("or", (passes, negated(is_present(subject, place))), place))
        if not tests:
            return None
        span = line_of_text("each input is among its input values", self.span)
        valid = where(joined("and", tests, span), literal(VALID, span))
        atom = self.t.named(valid, "inputs", span).expression
        return atom._replace(span=self._label(atom.name)) if isinstance(atom, Atom) else atom

    def _label(self, text: str) -> Span:
        return line_of_text(text, self.span)

    def _if_valid(self, value: Operand) -> Operand:
        return where(applied("=", self.valid.span, self.valid, VALID), value) if self.valid else value

    def single_hit(self, name: str, declared: FeelType) -> Operand:
        table, t = self.table, self.t
        is_compound = len(table.outputs) > 1
        wanted = [
            (declared.fields or {}).get(o.name, feel.ANYTHING) if is_compound else declared
            for o in table.outputs
        ]
        if not is_compound:
            self.results = [[t.converted(value, declared, value.span)] for (value,) in self.results]
            self.defaults = [t.converted(self.defaults[0], declared, self.span)]
        whole = Atom(name, (), line_of_text(name, self.span)) if name else self._atom(table.title)
        atoms = [whole._replace(name=t.fresh(f"{whole.name}.{o.name}")) for o in table.outputs if is_compound]
        atoms = [atom._replace(span=line_of_text(atom.name, self.span)) for atom in atoms] or [whole]
        outputs = []
        for place, atom in enumerate(atoms):
            found = feel.common_type(row[place].type for row in (*self.results, self.defaults))
            found = wanted[place] if not is_compound and declared.kind is not Kind.ANY else found
            outputs.append(
                self._declared(atom, _with_values(found, [r[place] for r in (*self.results, self.defaults)]))
            )
        has_row = self._conclude(atoms, outputs)
        if not is_compound:
            return outputs[0]
        entries = {output.name: operand for output, operand in zip(table.outputs, outputs, strict=True)}
        record = feel.Record(entries, whole.span)
        value = t.converted(where(has_row, record), declared, whole.span)
        is_as_written = t.converted(record, declared, whole.span) is record
        fields = Record((field, ANY) for field in entries)
        t.conclude(whole, t.expression(value), fields if is_as_written and name else ANY)
        return feel.Structure(entries, whole, record.type) if is_as_written else Computed(whole, value.type)

    def _conclude(self, atoms: Sequence[Atom], outputs: Sequence[Operand]) -> Expression:
        """Gives the condition that a row or the default applies."""
        policy, span = self.table.policy, self.span
        order = list(range(len(self.cells)))
        is_first = policy == "FIRST" or (policy == "PRIORITY" and not self.is_disjoint)
        if policy == "PRIORITY" and is_first:
            ranks = list(map(self._rank, self.results))
            if any(rank.constant is None for rank in ranks):
                return self._by_number(atoms, self._highest(ranks))
            order.sort(key=lambda row: ranks[row].constant)  # type: ignore[arg-type, return-value]
        sure = [p for p in range(len(atoms)) if all(_is_sure(row[p]) for row in self.results)]
        is_plain = len(sure) == len(atoms)
        if self.is_disjoint:
            is_direct = is_plain or (not self.has_default and (len(atoms) == 1 or bool(sure)))
        else:
            is_direct = is_plain and policy != "UNIQUE"
        if not is_direct and (policy != "ANY" or self.is_disjoint):
            return self._by_number(atoms, self._number(order, is_first))
        if not is_direct:
            return self._agreeing(atoms)
        self._rows(atoms, [(row, self.results[row]) for row in order], is_first)
        for atom, default in zip(atoms, self.defaults, strict=True):
            self._default(atom, self._if_valid(default))
        marker = outputs[sure[0]] if sure else outputs[0]
        return is_present(self._if_valid(literal(1, span)) if self.has_default else marker, span)

    def _agreeing(self, atoms: Sequence[Atom]) -> Expression:
        """For ANY. A row that gives null does not apply, so another attribute shows that it disagrees."""
        span = self.span
        atom = self._atom("outcome")
        outcome = self._declared(atom, feel.BUILT_IN_TYPES["string"])
        self._rows([atom], [(at, [_nulls_among(row, span)]) for at, row in enumerate(self.results)], False)
        self._default(atom, self._if_valid(literal(NO_ROW, span)) if self.has_default else null(span))
        has_row = is_present(outcome, span)
        self._rows(
            atoms, [(at, [where(has_row, v) for v in row]) for at, row in enumerate(self.results)], False
        )
        for each, default in zip(atoms, self.defaults, strict=True):
            self._default(each, where(applied("=", span, outcome, NO_ROW), default))
        return has_row

    def _number(self, order: Sequence[int], is_first: bool) -> Operand:
        """That of the row that the hit policy picks."""
        atom = self._atom("row")
        number = self._declared(atom, NUMBERS)
        self._rows([atom], [(row, [literal(row + 1, self.table.rows[row].span)]) for row in order], is_first)
        self._default(atom, self._default_row())
        return number

    def _default_row(self) -> Operand:
        return self._if_valid(literal(DEFAULT_ROW, self.span)) if self.has_default else null(self.span)

    def _highest(self, ranks: Sequence[Operand]) -> Operand:
        """The number of the matching row whose outputs have the highest priority."""
        rank, row, matches = self._hits("priority", ranks, NUMBER)
        best = Computed(
            Aggregate(
                "first", (row, rank, row), matches, self._label("the matching row of highest priority")
            ),
            NUMBERS,
        )
        number = first_of([(is_present(best, self.span), best)], self._default_row(), self.span)
        return self.t.named(number, "row", self.span)

    def _by_number(self, atoms: Sequence[Atom], number: Operand) -> Expression:
        column = self.t.expression(number)
        numbered = [(at + 1, row.span, self.results[at]) for at, row in enumerate(self.table.rows)]
        numbered += [(DEFAULT_ROW, self.span, self.defaults)] * self.has_default
        rows = [
            DecisionRow(
                (applied("=", line_of_text(f"row {n}", span), column, n),), self._written(values), None, span
            )
            for n, span, values in numbered
        ]
        self.t.statements += table_rules(atoms, [column], rows, self.span, False)
        for atom in atoms:
            self._default(atom, null(self.span))
        return is_present(number, self.span)

    def multiple_hit(self) -> Operand:
        t, policy = self.t, self.table.policy
        values = list(map(self._joined, self.results))
        found = feel.common_type(value.type for value in values)
        is_plain = all(map(_is_sure, values))
        # A rule cannot conclude null, so an output that may be null is concluded as a list of one.
        hits = values if is_plain else [feel.Items([value], value.span) for value in values]
        hit, row, matches = self._hits("output", hits, feel.declared_type(found) if is_plain else ANY)
        keys: tuple[Expression, ...] = (row,)
        if policy == "OUTPUT ORDER":
            rank, _, _ = self._hits("priority", list(map(self._rank, self.results)), NUMBER)
            keys = (rank._replace(arguments=hit.arguments), row)
        span = self._label("the outputs of the matching rows")
        outputs: Expression = Aggregate("list", (hit, *keys), matches, span)
        outputs = outputs if is_plain else applied("concatenated", span, outputs)
        result: Operand = Computed(outputs, feel.list_of(found))
        count = Aggregate("count", (row,), matches, self._label("the number of matching rows"))
        if policy == "COUNT":
            result = Computed(count, NUMBERS)
        elif policy in AGGREGATIONS:
            span = self._label(f"the {policy.lower()} of their outputs")
            if is_plain and found.kind is Kind.NUMBER:
                result = Computed(Aggregate(policy.lower(), (hit,), matches, span), NUMBERS)
            else:
                result = t.call(policy.lower(), [result], span)
        if self.has_default or policy not in ("COLLECT", "COUNT", "MIN", "MAX"):
            otherwise = self._joined(self.defaults) if self.has_default else null(span)
            result = chosen(applied(">", self._label("some row matches"), count, 0), result, otherwise, span)
        result = self._if_valid(result)
        return result if t.owner == self.table.title else t.named(result, self.table.title, self.span)

    def _hits(
        self, words: str, values: Sequence[Operand], declared: Type
    ) -> tuple[Atom, Variable, Expression]:
        """An attribute with each matching row's value by its number, that variable, and its condition."""
        with self.t.variable("Row", self.span) as row:
            atom = self._atom(words)
        self.t.declare(atom, declared)
        for at, written in enumerate(self.table.rows):
            own = atom._replace(arguments=(*atom.arguments[:-1], Constant(at + 1, written.span)))
            conclusions = (Conclusion(own, self.t.expression(values[at]), None, values[at].span),)
            condition = condition_of(self.cells[at], written.span)
            rule = DraftRule(Origin.RULE, condition, conclusions, Measure.CERTAIN, written.span)
            self.t.statements.append(rule._replace(reason=written.reason))
        if not values:
            self._default(atom, null(self.span))
        # An explanation writes the number where the variable's span stands.
        span = self._label(f"row {row.name}")
        row = row._replace(span=span._replace(start=len("row ")))
        each_row = applied("between", span, row, 1, len(values))
        return (
            atom,
            row,
            applied("and", span, each_row, applied("has_value", self._label("it matches"), atom)),
        )

    def _rank(self, values: Sequence[Operand]) -> Operand:
        """Lower for a higher priority. Outputs count from left to right, and an unlisted value comes last."""
        span, fixed, terms = self.span, 0, list[Operand]()
        weight = 1
        for output, value in reversed(list(zip(self.table.outputs, values, strict=True))):
            if output.values is None:
                continue
            choices = output.values.tests
            listed = listed_values(output.values)
            if listed is not None and value.constant is not None:
                keys, key = list(map(keyed, listed)), keyed(value.constant)
                fixed += weight * (keys.index(key) if key in keys else len(choices))
            else:
                tests = (
                    self.t.tested(syntax.Tests((c,), False, c.span), value, {}).expression for c in choices
                )
                arms = [(test, literal(weight * place, span)) for place, test in enumerate(tests)]
                terms.append(first_of(arms, literal(weight * len(choices), span), span))
            weight *= len(choices) + 1
        return computed("+", Kind.NUMBER, span, fixed, *terms) if terms else literal(fixed, span)

    def _joined(self, values: Sequence[Operand]) -> Operand:
        names = (output.name for output in self.table.outputs)
        return feel.Record(dict(zip(names, values, strict=True)), values[0].span) if values[1:] else values[0]

    def _atom(self, hint: str) -> Atom:
        atom = self.t.atom(hint, self.span)
        return atom._replace(span=line_of_text(atom.name, self.span))

    def _declared(self, atom: Atom, found: FeelType) -> Operand:
        self.t.declare(atom, declared := feel.declared_type(found))
        return Computed(atom, found, declared)

    def _written(self, values: Sequence[Operand]) -> tuple[Expression, ...]:
        return tuple(map(self.t.expression, values))

    def _rows(
        self, atoms: Sequence[Atom], rows: Sequence[tuple[int, Sequence[Operand]]], is_first: bool
    ) -> None:
        written = self.table.rows
        read = [
            DecisionRow(self.cells[at], self._written(values), written[at].reason, written[at].span)
            for at, values in rows
        ]
        self.t.statements += table_rules(atoms, self.columns, read, self.span, is_first)

    def _default(self, atom: Atom, value: Operand) -> None:
        """Even where it is null: the table would otherwise be a look-up, in which a gap is an error."""
        conclusions = (Conclusion(atom, self.t.expression(value), None, value.span),)
        words = "its default output" if self.has_default else "no row matches"
        reason = Text(f"{self.table.title}: {words}", self.span)
        self.t.statements.append(
            DraftRule(Origin.DEFAULT, None, conclusions, Measure.CERTAIN, self.span, None, reason)
        )


def _nulls_among(values: Sequence[Operand], span: Span) -> Operand:
    """Such as "a value, null" for two outputs."""
    words = [
        chosen(is_present(v, v.span), literal("a value", span), literal("null", span), span) for v in values
    ]
    return computed("joined", Kind.STRING, span, feel.Items(words, span), ", ") if words[1:] else words[0]


def _is_sure(value: Operand) -> bool:
    """Whether it is never null."""
    return isinstance(is_there := is_present(value, value.span), Constant) and is_there.value is True


def _with_values(found: FeelType, values: Sequence[Operand]) -> FeelType:
    """The type, narrowed to the texts that the rows give if those are all written out."""
    present = [value for value in values if value.kind is not Kind.NULL]
    if found.allowed or found.kind is not Kind.STRING or any(value.constant is None for value in present):
        return found
    texts = {str(value.constant): value.span for value in present}
    tests = tuple([syntax.Literal(text, span) for text, span in texts.items()])
    return FeelType(Kind.STRING, allowed=syntax.Tests(tests, False, tests[0].span)) if tests else found
