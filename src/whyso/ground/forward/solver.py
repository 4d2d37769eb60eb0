"""Solves conditions for many bindings at once, by the same steps that the backward solver takes for one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Final

import numpy as np

from whyso.ground.forward import arithmetic
from whyso.ground.forward.codes import FAULT, NO, NOTHING, SMALL, YES, Codebook, truths
from whyso.ground.forward.effort import Effort, Unsuited
from whyso.ground.forward.forecast import Forecast
from whyso.ground.forward.relations import Places, Relation
from whyso.ground.forward.rows import Codes, Numbers, Rows, RowSet, distinct, spans, stacked
from whyso.ground.join_order import Body, Do, JoinStep, Scope, place_of
from whyso.ground.look_ups import LookUps
from whyso.ground.rate_tables import RateTable
from whyso.language.builtins import BUILTINS
from whyso.language.expressions import (
    SORTED,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    arms,
    variables_in,
)
from whyso.language.rewriting import SHORTHAND
from whyso.language.types import YES_NO

Frame = dict[Any, Any]
"""A column of codes for each variable, by name; and by an atom's `id`, the values found while listing it."""
ORIGIN: Final = 0
"""Every frame has this column, which says from which row of the first frame each row comes."""
DOUBTFUL: Final = 1
"""The rows that a condition has no result for. A later condition may yet rule them out."""

# Passing over repeated bindings only saves time, so it may forget them.
MOST_REMEMBERED = 1 << 21


def frame_of(count: int, columns: Iterable[tuple[str, Codes]] = ()) -> Frame:
    return {ORIGIN: np.arange(count, dtype=np.int32), **dict(columns)}


def size_of(frame: Frame) -> int:
    return len(frame[ORIGIN])


def taken(frame: Frame, rows: Numbers) -> Frame:
    return {name: column[rows] for name, column in frame.items()}


def sound(codes: Codes) -> Codes:
    """The codes, unless one is a fault. Only backward chaining can tell whether that reaches an answer."""
    if (codes == FAULT).any():
        raise Unsuited
    return codes


class Solver(ABC):
    """Evaluates conditions and expressions. The instances of an attribute are left to a subclass."""

    def __init__(self, book: Codebook, effort: Effort, look_ups: LookUps) -> None:
        self.look_ups = look_ups
        self.book = book
        self.effort = effort

    @abstractmethod
    def relation(self, name: str, places: Places, keys: Rows) -> Relation:
        """At least the instances that have one of the keys in these places."""

    @abstractmethod
    def rate_table(self, name: str) -> RateTable | None:
        """That of an attribute with `from` arguments."""

    def solve(self, body: Body, frame: Frame) -> Iterator[Frame]:
        """Batches of the ways in which the body holds."""
        return self._solve(body, frame, Forecast(self.effort, body, frame, self._extensions))

    def _extensions(self, body: Body, frame: Frame) -> Iterator[Frame]:
        return self._take(body.step, body, frame)

    def _solve(self, body: Body, frame: Frame, forecast: Forecast) -> Iterator[Frame]:
        if not size_of(frame):
            return
        step, scope = body.step, body.scope
        self.effort.pass_along(size_of(frame), scope)
        forecast.review()
        if step.do is Do.FINISH:
            if DOUBTFUL in frame and frame[DOUBTFUL].any():
                raise Unsuited
            yield frame
        elif step.do is Do.BRANCH:
            for branch in step.then:
                yield from self._solve(branch, frame, forecast)
        else:
            for extended in self._take(step, body, frame):
                yield from self._solve(step.then[0], extended, forecast)

    def _take(self, step: JoinStep, body: Body, frame: Frame) -> Iterator[Frame]:
        scope = body.scope
        if step.do is Do.TEST:
            for test in step.expressions:
                frame = _passing(frame, self.value(test, frame, scope))
            yield frame
        elif step.do in (Do.MATCH, Do.LOOK_UP):
            yield from self._match(step, body, frame)
        elif step.do is Do.RANGE:
            yield from self._individuals(step, body, frame)
        elif step.do is Do.ASSIGN:
            values = self.value(step.expressions[0], frame, scope)
            if step.variable in scope.concrete:
                values = self._plain(values)
            yield taken(frame | {step.variable: values}, np.flatnonzero(values != NOTHING))
        else:
            yield from self._each(step, scope, frame)

    def _plain(self, values: Codes) -> Codes:
        return self.book.printed(sound(values))

    def _call(
        self, atom: Atom, body: Body, frame: Frame
    ) -> tuple[Relation, Iterator[tuple[Numbers, Numbers]]]:
        """The atom's relation, and batches of pairs of a row and an instance that fits what the row binds."""
        places = tuple(p for p, a in enumerate(atom.arguments) if body.supplies(a))
        keys = self._keys([atom.arguments[place] for place in places], frame, body.scope)
        relation = self.relation(atom.name, places, keys)
        return relation, relation.join(places, keys)

    def _keys(self, arguments: Sequence[Expression], frame: Frame, scope: Scope) -> Rows:
        return stacked([self._plain(self.value(a, frame, scope)) for a in arguments], size_of(frame))

    def _match(self, step: JoinStep, body: Body, frame: Frame) -> Iterator[Frame]:
        atom, _, free, named, keeps_term = body.pattern
        relation, pairs = self._call(atom, body, frame)
        seen = RowSet(1 + len(named))
        for rows, numbers in pairs:
            self.effort.pass_along(len(rows), body.scope)
            arguments = relation.arguments.rows
            fits = relation.values(numbers) == YES if step.do is Do.MATCH else np.ones(len(rows), np.bool_)
            found: Frame = {}
            for place, name in free:
                column = arguments[place][numbers]
                if found.setdefault(name, column) is not column:
                    fits &= found[name] == column
            if keeps_term:
                found[id(atom)] = relation.values(numbers)
            kept = np.flatnonzero(fits)
            if len(named) < len(free):
                telling = [rows[kept], *(arguments[place][numbers[kept]] for place in named)]
                seen = seen if seen.size < MOST_REMEMBERED else RowSet(len(telling))
                before = seen.size
                different, firsts = np.unique(seen.add(stacked(telling, len(kept))), return_index=True)
                kept = kept[firsts[different >= before]]
            if len(kept) < len(rows):
                rows, found = rows[kept], taken(found, kept)
            yield taken(frame, rows) | found

    def _individuals(self, step: JoinStep, body: Body, frame: Frame) -> Iterator[Frame]:
        if not step.expressions:
            # The variable then stands for whoever the goal and the case name.
            raise Unsuited
        seen = RowSet(2)
        for atom in step.expressions:
            assert isinstance(atom, Atom)
            place = place_of(step.variable, atom.arguments)
            relation, pairs = self._call(atom, body, frame)
            for rows, numbers in pairs:
                self.effort.pass_along(len(rows), body.scope)
                before = seen.size
                seen.add(stacked([rows, relation.arguments.rows[place][numbers]], len(rows)))
                self.effort.hold(seen.size - before, body.scope)
                origins, individuals = seen.rows[:, before:]
                yield taken(frame, origins) | {step.variable: individuals}
        self.effort.hold(-seen.size, body.scope)

    def _each(self, step: JoinStep, scope: Scope, frame: Frame) -> Iterator[Frame]:
        source = step.expressions[0]
        assert isinstance(source, Apply)
        options = self._keys(source.operands[1:], frame, scope)
        if source.operator == "in list":
            rows, items = arithmetic.items(self.book, options[0])
            yield taken(frame, rows) | {step.variable: items}
            return
        if source.operator == "in":
            for values in options:
                yield taken(frame | {step.variable: values}, np.flatnonzero(values != NOTHING))
            return
        valued = np.flatnonzero((options != NOTHING).all(0))
        low, high = (self.book.small_wholes(end[valued]) for end in options)
        if low is None or high is None or (high - low > min(SMALL, self.effort.limits.grounding)).any():
            raise Unsuited
        for rows, numbers in spans(low, np.maximum(high - low + 1, 0)):
            yield taken(frame, valued[rows]) | {step.variable: self.book.encode_whole(numbers)}

    def value(self, expression: Expression, frame: Frame, scope: Scope, is_needed: bool = True) -> Codes:
        """The value in each row of an expression whose variables are all bound."""
        if not size_of(frame):
            return np.zeros(0, np.int32)
        if isinstance(expression, Constant):
            return self.constant(expression.value, frame)
        if isinstance(expression, Variable):
            return frame[expression.name]  # type: ignore[no-any-return]
        if isinstance(expression, Aggregate):
            if expression.function in SHORTHAND:
                return self._apply(scope.in_core(expression), frame, scope)
            return self._aggregate(expression, frame, scope)
        if isinstance(expression, Apply):
            return self._apply(expression, frame, scope)
        if id(expression) in frame:
            return frame[id(expression)]  # type: ignore[no-any-return]
        keys = self._keys(expression.arguments, frame, scope)
        if table := self.rate_table(expression.name):
            values = self._rates(table, keys)
        else:
            values = self.relation(expression.name, tuple(range(len(keys))), keys).look_up(keys)
        if is_needed and self.look_ups.must_exist(expression, scope):
            values[(values == NOTHING) & (keys != NOTHING).all(0)] = FAULT
        return values

    def _rates(self, table: RateTable, keys: Rows) -> Codes:
        values = arithmetic.apply(self.book, table.rate, list(keys))
        if table.default is None:
            values[arithmetic.apply(self.book, table.has_rate, list(keys)) == NO] = NOTHING
        values[(keys == NOTHING).any(0)] = self.book.code(table.attribute.type.when_unstated)
        return values

    def constant(self, value: object, frame: Frame) -> Codes:
        return np.full(size_of(frame), self.book.code(value), np.int32)

    def _apply(self, expression: Apply, frame: Frame, scope: Scope) -> Codes:
        operator, book = expression.operator, self.book
        if operator in SHORTHAND:
            return self._apply(scope.in_core(expression), frame, scope)
        if operator == "not" and not all(name in frame for name in variables_in(expression)):
            return self._none(expression, frame, scope)
        if operator in ("and", "or"):
            return self._short_circuit(expression, frame, scope)
        if operator == "if":
            return self._conditional(expression, frame, scope)
        if operator == "banded" and isinstance(atom := expression.operands[0], Atom):
            table = self.rate_table(atom.name)
            assert table is not None
            return arithmetic.apply(book, table.banded, [self.value(a, frame, scope) for a in atom.arguments])
        if not expression.operands:
            return self.constant(None if operator == "no value" else BUILTINS[operator](), frame)
        first, *others = operands = [
            self.value(operand, frame, scope, operator not in ("known", "has_value"))
            for operand in expression.operands
        ]
        match operator:
            case "not":
                return np.where(first == FAULT, first, truths(first != YES))
            case "known":
                return truths(sound(first) != NOTHING)
            case "when":
                return np.where(first == YES, others[0], np.where(first == FAULT, first, np.int32(NOTHING)))
        if operator not in BUILTINS:
            raise Unsuited
        return arithmetic.apply(book, BUILTINS[operator], operands)

    def _short_circuit(self, gate: Apply, frame: Frame, scope: Scope) -> Codes:
        decisive = YES if gate.operator == "or" else NO
        result = np.full(size_of(frame), NO + YES - decisive, np.int32)
        for operand in gate.operands:
            rows = np.flatnonzero(result != decisive)
            values = self.value(operand, taken(frame, rows), scope)
            values = np.where(values == FAULT, values, truths(values == YES))
            result[rows] = _gate([result[rows], values], decisive)
        return result

    def _conditional(self, conditional: Apply, frame: Frame, scope: Scope) -> Codes:
        result = np.full(size_of(frame), FAULT, np.int32)
        rows = np.arange(size_of(frame))
        for condition, branch in arms(conditional):
            chosen = rows
            if condition is not None:
                holds = sound(self.value(condition, taken(frame, rows), scope)) == YES
                chosen, rows = rows[holds], rows[~holds]
            result[chosen] = self.value(branch, taken(frame, chosen), scope)
        if conditional.type is YES_NO:
            result[result == NOTHING] = NO
        return result

    def _subquery(self, body: Body, frame: Frame) -> tuple[Frame, Codes]:
        """A frame with each distinct binding of the outer variables, and the row of it for each outer row."""
        names = sorted(body.bound)
        bindings, places = distinct(stacked([sound(frame[name]) for name in names], size_of(frame)))
        return frame_of(bindings.shape[1], zip(names, bindings, strict=True)), places

    def _none(self, negation: Apply, frame: Frame, scope: Scope) -> Codes:
        body = scope.subquery(negation)
        outer, places = self._subquery(body, frame)
        result = np.full(size_of(outer), YES, np.int32)
        for solutions in self.solve(body, outer):
            result[solutions[ORIGIN]] = NO
        return result[places]

    def _aggregate(self, aggregate: Aggregate, frame: Frame, scope: Scope) -> Codes:
        body = scope.subquery(aggregate)
        outer, places = self._subquery(body, frame)
        inner = body.own_variables
        if aggregate.function in SORTED:
            return self._sorted(aggregate, body, outer)[places]
        # Only a choice among branches or members can come upon one binding twice.
        seen = RowSet(len(inner) + 2) if _may_repeat(body) else None
        batches = [np.zeros((2, 0), np.int32)]
        for found in self.solve(body, outer):
            for term in aggregate.terms:
                values = sound(self.value(term, found, body.scope, aggregate.function != "count"))
                if (values == NOTHING).any():
                    rows = np.flatnonzero(values != NOTHING)
                    found, values = taken(found, rows), values[rows]
            members = stacked([found[ORIGIN], values], len(values))
            if seen is not None:
                before, unbound = seen.size, self.constant(None, found)
                binding = [sound(found.get(name, unbound)) for name in inner]
                seen.add(stacked([*members, *binding], len(values)))
                members = seen.rows[:2, before:].copy()
            batches.append(members)
            self.effort.hold(members.shape[1], scope)
        groups, values = np.concatenate(batches, axis=1)
        self.effort.hold(-len(groups), scope)
        return arithmetic.aggregate(self.book, aggregate.function, groups, values, size_of(outer))[places]

    def _sorted(self, aggregate: Aggregate, body: Body, outer: Frame) -> Codes:
        terms = body.sort_terms(aggregate)
        members = RowSet(1 + len(terms))
        for found in self.solve(body, outer):
            before = members.size
            whole = dict.fromkeys(body.scope.variables, self.constant(None, found)) | found
            columns = [sound(self.value(term, whole, body.scope)) for term in terms]
            members.add(stacked([found[ORIGIN], *columns], size_of(found)))
            self.effort.hold(members.size - before, body.scope)
        self.effort.hold(-members.size, body.scope)
        return arithmetic.in_order(self.book, aggregate, members.rows, size_of(outer))


def _may_repeat(body: Body) -> bool:
    while body.step.do in (Do.TEST, Do.ASSIGN, Do.MATCH):
        body = body.step.then[0]
    return body.step.do is not Do.FINISH


def _passing(frame: Frame, outcomes: Codes) -> Frame:
    if (faulty := outcomes == FAULT).any():
        frame = frame | {DOUBTFUL: faulty | frame.get(DOUBTFUL, False)}
    return taken(frame, np.flatnonzero(faulty | (outcomes == YES)))


def _gate(parts: Sequence[Codes], decisive: int) -> Codes:
    """`or` if one yes decides, and `and` if one no does. A fault stands only where nothing decides."""
    table = np.array(parts)
    undecided = np.where((table == FAULT).any(0), FAULT, NO + YES - decisive)
    return np.where((table == decisive).any(0), decisive, undecided).astype(np.int32)
