"""FEEL's syntax tree to operands. Nothing is evaluated here: the result is rules for the one engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import assert_never

from whyso.formats.dmn.feel import library, operators, syntax
from whyso.formats.dmn.feel.calls import Calls
from whyso.formats.dmn.feel.conversions import as_list, conformed, instance_of
from whyso.formats.dmn.feel.loops import Loop
from whyso.formats.dmn.feel.names import Names
from whyso.formats.dmn.feel.operands import (
    Closure,
    Computed,
    Items,
    Native,
    Operand,
    Range,
    Record,
    Scope,
    Truth,
    applied,
    computed,
    connected,
    is_present,
    joined,
    literal,
    negated,
    null,
    opposite,
    truth_of,
)
from whyso.formats.dmn.feel.operators import chosen, compared, where
from whyso.formats.dmn.feel.parser import COMPARISONS, parse_expression
from whyso.formats.dmn.feel.paths import path
from whyso.formats.dmn.feel.scopes import ItemScope, NeedsPartial, PartialScope, layered
from whyso.formats.dmn.feel.types import ANYTHING, PLAIN, FeelType, Kind, list_of
from whyso.language.errors import ModelError, suggestion
from whyso.language.expressions import Expression
from whyso.language.source import Source, Span
from whyso.language.types import ANY

# Functions are written out at each call, so a small model can stand for a vast one.
MOST_STEPS = 200_000
DEEPEST = 110
LITERAL_FUNCTIONS = ("date", "time", "date and time", "duration")


class Translator(Calls):
    def __init__(self, types: Mapping[str, FeelType], fresh: Callable[[str], str]) -> None:
        super().__init__(types, fresh)
        self._depth = 0
        self.steps_left = MOST_STEPS
        self._natives: dict[str, Operand] = {}
        self._functions = library.FUNCTIONS | {
            "sort": [
                library.form("list: list", library.core("sorted")),
                library.form("list: list, precedes", self._sort),
            ],
            "list replace": [
                library.form("list: list, position, newItem", self._list_replace),
                library.form("list: list, match: function, newItem", self._list_replace),
            ],
            "range": [library.form("from: string", self._range)],
        }

    def condition(self, operand: Operand) -> Expression:
        return self.written(truth_of(operand).holds)

    def passes(self, tests: syntax.Tests, subject: Operand, scope: Scope) -> Expression | None:
        self.columns.add(id(subject.core))
        return self.condition(self.tested(tests, subject, scope)) if tests.tests else None

    def call(self, name: str, operands: Sequence[Operand], span: Span) -> Operand:
        return library.call(name, self._functions[name], operands, (), span)

    def value(self, node: syntax.Node, scope: Scope) -> Operand:
        self.steps_left -= 1
        if self.steps_left < 0 or self._depth > DEEPEST:
            cause = "too large" if self.steps_left < 0 else f"nested more than {DEEPEST} deep"
            raise ModelError(
                f"with its functions written out, this is {cause}", node.span, "split it into decisions"
            )
        self._depth += 1
        try:
            return self._value(node, scope)
        finally:
            self._depth -= 1

    def _value(self, node: syntax.Node, scope: Scope) -> Operand:
        span = node.span
        match node:
            case syntax.Literal():
                return literal(node.value, span)
            case syntax.AtLiteral():
                return library.at_literal(node.text, span)
            case syntax.Name():
                return self._named(node.name, scope, span)
            case syntax.Path():
                return path(self.value(node.base, scope), node.name, span)
            case syntax.ListOf():
                return Items([self.value(item, scope) for item in node.items], span)
            case syntax.Filter():
                return self._filter(node, scope)
            case syntax.Context():
                return self._context(node, scope)
            case syntax.Function():
                return Closure(node, scope)
            case syntax.Call():
                return self._call(node, scope)
            case syntax.If():
                return self._if(node, scope)
            case syntax.For():
                return self._for(node, node.iterations, scope)
            case syntax.Quantified():
                return self._quantified(node, node.iterations, scope)
            case syntax.Chain():
                return self._chain(node, scope)
            case syntax.Negation():
                return operators.negative(self.value(node.operand, scope), span)
            case syntax.Between():
                subject, low, high = (self.value(part, scope) for part in (node.subject, node.low, node.high))
                return operators.within(subject, Range((low, high), (True, True), span), span)
            case syntax.Interval():
                ends = self.value(node.low, scope), self.value(node.high, scope)
                return Range(ends, (node.includes_low, node.includes_high), span)
            case syntax.Bound():
                return _bound(node.operator, self.value(node.end, scope), span)
            case syntax.In():
                return self._tested(
                    node.tests, self.value(node.subject, scope), scope, span, "?" not in scope
                )
            case syntax.InstanceOf():
                return instance_of(self.value(node.subject, scope), self.type_of(node.type), span)
            case syntax.Converted():
                return self.converted(self.value(node.value, scope), node.type, span)
            case syntax.Custom():
                translated: Operand = node.translate(scope)
                return translated
            case syntax.Tests() | syntax.Predicate():
                raise ModelError(
                    'values in round brackets can only follow "in"', span, "write a list as [a, b]"
                )
        assert_never(node)

    def _named(self, name: str, scope: Scope, span: Span) -> Operand:
        if name in scope:
            return scope[name]
        if name in self._functions:
            return self._natives.setdefault(
                name, Native(partial(library.call, name, self._functions[name]), span)
            )
        if name in ("now", "today"):
            cause = f"{name}() is not supported, since an answer must depend on the case alone"
            raise ModelError(cause, span, "add an input for the date")
        hint = suggestion(name, [*scope, *self._functions]) or "add it to the requirements of the decision"
        raise ModelError(f'"{name}" is not known here', span, hint)

    def _call(self, node: syntax.Call, scope: Scope) -> Operand:
        callee = self.value(node.callee, scope)
        if isinstance(node.callee, syntax.Name) and callee.kind is not Kind.FUNCTION:
            # An input or a field called `date` does not hide the function.
            callee = (
                self._named(node.callee.name, {}, node.span)
                if node.callee.name in self._functions
                else callee
            )
        return self.invoked(
            callee, [self.value(each, scope) for each in node.arguments], node.names, node.span
        )

    def _chain(self, node: syntax.Chain, scope: Scope) -> Operand:
        result, *others = operands = [self.value(operand, scope) for operand in node.operands]
        if node.operators[0] in ("and", "or"):
            return connected(node.operators[0], operands, node.span)
        for operator, operand, written in zip(node.operators, others, node.operands[1:], strict=True):
            span = node.span if written is node.operands[-1] else node.span.through(written.span)
            result = (compared if operator in COMPARISONS else operators.arithmetic)(
                operator, result, operand, span
            )
        return result

    def tested(self, tests: syntax.Tests, subject: Operand, scope: Scope) -> Operand:
        return Truth(self._tested(tests, subject, scope, tests.span, True).holds)

    def _tested(self, tests: syntax.Tests, subject: Operand, scope: Scope, span: Span, binds: bool) -> Truth:
        """`binds` is whether `?` is this subject, and not that of a table's cell around it."""

        def passes(test: syntax.Node) -> Truth:
            place = test.span if tests.tests[1:] else span
            if isinstance(test, syntax.Predicate) and binds:
                found = self.value(test.test, layered({"?": subject}, scope))
                return (
                    truth_of(found)
                    if found.kind is Kind.BOOLEAN
                    else operators.satisfies(subject, found, place)
                )
            found = self.value(test.test if isinstance(test, syntax.Predicate) else test, scope)
            if _is_test(test) and subject.kind not in (Kind.BOOLEAN, Kind.ANY, Kind.NULL):
                return truth_of(found)
            return operators.satisfies(subject, found, place)

        result = (
            operators.any_test(list(map(passes, tests.tests)), span)
            if tests.tests
            else truth_of(literal(True, span))
        )
        return opposite(result, span) if tests.is_negated else result

    def _if(self, node: syntax.If, scope: Scope) -> Operand:
        arms: list[tuple[Expression, Operand]] = []
        rest: syntax.Node = node
        while isinstance(rest, syntax.If):
            test = self.value(rest.test, scope)
            if rest.is_boxed:
                arms.append((negated(_is_boolean(test)), null(rest.span)))
            arms.append((truth_of(test).holds, self.value(rest.then, scope)))
            rest = rest.otherwise
        return operators.first_of(arms, self.value(rest, scope), node.span)

    def _context(self, node: syntax.Context, scope: Scope) -> Operand:
        entries: dict[str, Operand] = {}
        for each in node.entries:
            name, written, span = each.name, each.value, each.span
            if name in entries:
                raise ModelError(f'the context has two entries called "{name}"', span, "rename one")
            # A function sees itself, and no later entry, although its body is translated after those.
            earlier = entries.copy()
            inner = layered(earlier, scope)
            if isinstance(function := _unconverted(written), syntax.Function):
                entry: Operand = Closure(replace(function, name=function.name or name), inner)
                earlier[name] = entry
            else:
                entry = self.value(written, inner)
            is_shown = node.is_boxed and isinstance(entry, Computed | Truth)
            entries[name] = self.named(entry, name, span) if is_shown else entry
        return self.value(node.result, layered(entries, scope)) if node.result else Record(entries, node.span)

    def _source(self, iteration: syntax.Iteration, scope: Scope) -> Operand:
        source, span = self.value(iteration.source, scope), iteration.span
        if iteration.end:
            return _steps(source, self.value(iteration.end, scope), span)
        if (
            isinstance(source, Range)
            and all(source.includes)
            and (low := source.ends[0])
            and (high := source.ends[1])
        ):
            return where(compared("<=", low, high, span).holds, _steps(low, high, span))
        return source

    def _for(self, node: syntax.For, iterations: Sequence[syntax.Iteration], scope: Scope) -> Operand:
        first, *others = iterations
        with self.loop(self._source(first, scope), first.span) as loop:
            inner = layered({first.name: loop.item}, scope)
            if others:
                each = self._for(node, others, inner)
                return where(loop.always(is_present(each, node.span)), loop.concatenated(each, node.span))
            try:
                return loop.mapped(self.value(node.body, PartialScope(inner, node)), node.span)
            except NeedsPartial as need:
                if need.args[0] is not node:
                    raise
            if node.iterations[1:]:
                raise ModelError(
                    "partial is not supported in a loop over several lists", node.span, "nest the loops"
                )
            return self._accumulated(node, loop, inner)

    def _accumulated(self, node: syntax.For, loop: Loop, scope: Scope) -> Operand:
        """An attribute holds the results up to each position."""
        span, atom = node.span, self.atom("partial", node.span)

        def up_to(position: Expression) -> Operand:
            return Computed(atom._replace(arguments=(*atom.arguments[:-1], position)), list_of(ANYTHING))

        earlier = up_to(applied("+", span, loop.position, -1))
        longer = self.call(
            "append", (earlier, self.value(node.body, layered({"partial": earlier}, scope))), span
        )
        results = chosen(applied(">", span, loop.position, 0), longer, Items([], span), span)
        self.conclude(atom, self.expression(results), ANY)
        return where(is_present(loop.source, span), up_to(loop.length.expression))

    def _quantified(
        self, node: syntax.Quantified, iterations: Sequence[syntax.Iteration], scope: Scope
    ) -> Operand:
        first, *others = iterations
        with self.loop(self._source(first, scope), first.span) as loop:
            inner = layered({first.name: loop.item}, scope)
            test = self._quantified(node, others, inner) if others else self.value(node.test, inner)
            result = loop.quantified(node.every, truth_of(test), node.span)
            return where(loop.always(_is_boolean(test)), result) if node.is_boxed else result

    def _filter(self, node: syntax.Filter, scope: Scope) -> Operand:
        whole, span = as_list(self.value(node.base, scope)), node.span
        index = None
        if not _is_test(node.test) and not node.is_boxed:
            # It is a position if it gives a number without the names of the item.
            with suppress(ModelError):
                index = self.value(node.test, ItemScope(None, whole.type.element, scope))
        if index and index.kind is Kind.NUMBER:
            return _item(whole, index, span)
        with self.loop(whole, span) as loop:
            test = self.value(node.test, ItemScope(loop.item, loop.item.type, scope))
            kept = loop.filtered(truth_of(test).holds, span)
        if index and index.kind is Kind.ANY:
            position = operators.number(index)
            return chosen(is_present(position, span), _item(whole, position, span), kept, span)
        return where(loop.always(_is_boolean(test)), kept) if node.is_boxed else kept

    def _sort(self, span: Span, whole: Operand, precedes: Operand) -> Operand:
        if precedes.kind is not Kind.FUNCTION:
            return null(span)
        if isinstance(precedes, Closure) and (by := _sort_key(precedes.function)):
            key, is_descending = by
            with self.loop(whole, span) as loop:
                keys = loop.mapped(self.invoked(Closure(key, precedes.scope), [loop.item], (), span), span)
            return computed("sorted", whole.type, span, whole, keys, is_descending)
        # An item's key is the number of those that precede it, less the number that it precedes.
        with self.loop(whole, span) as loop:
            with self.loop(whole, span) as other:
                pairs = (other.item, loop.item), (loop.item, other.item)
                before, after = (
                    other.count(truth_of(self.invoked(precedes, pair, (), span)).holds) for pair in pairs
                )
            keys = loop.mapped(operators.arithmetic("-", before, after, span), span)
        return computed("sorted", whole.type, span, whole, keys)

    def _list_replace(self, span: Span, whole: Operand, match: Operand, item: Operand) -> Operand:
        if match.kind is not Kind.FUNCTION:
            return library.REPLACE_AT.build(span, whole, conformed(match, PLAIN[Kind.NUMBER], span), item)
        with self.loop(whole, span) as loop:
            test = self.invoked(match, (loop.item, item), (), span)
            replaced = loop.mapped(chosen(truth_of(test).holds, item, loop.item, span), span)
        return where(loop.always(_is_boolean(test)), replaced)

    def _range(self, span: Span, text: Operand) -> Operand:
        if not isinstance(written := text.constant, str):
            raise ModelError("range() needs a text that is written out", span, "write [low..high]")
        refusal = ModelError("this text is not a range of two literals", span, 'write it as "[1..5]"')
        try:
            node = parse_expression(Span(Source("", written), 0, len(written)), Names())
        except ModelError:
            raise refusal from None
        if (
            not isinstance(node, syntax.Interval)
            or not (low := _literal_at(node.low, span))
            or not (high := _literal_at(node.high, span))
        ):
            raise refusal
        ends = self.value(low, {}), self.value(high, {})
        if ends[0].kind is not ends[1].kind or ends[0].kind not in operators.ORDERED:
            raise refusal
        in_order = compared("<=", *ends, span).holds
        return Range(
            (where(in_order, ends[0]), where(in_order, ends[1])),
            (node.includes_low, node.includes_high),
            span,
        )


def _bound(operator: str, end: Operand, span: Span) -> Range:
    low, high = None if "<" in operator else end, None if ">" in operator else end
    is_closed = operator in ("<=", ">=", "=")
    return Range((low, high), (is_closed and bool(low), is_closed and bool(high)), span, operator)


def _steps(first: Operand, last: Operand, span: Span) -> Operand:
    return computed("steps", list_of(first.type), span, first, last)


def _item(whole: Operand, position: Operand, span: Span) -> Operand:
    if isinstance(whole, Items) and type(n := position.constant) is int:
        return whole.items[n - (n > 0)] if 0 < abs(n) <= len(whole.items) else null(span)
    if isinstance(position.constant, float):
        return null(span)
    if position.constant is None:
        position = where(applied("=", span, position, applied("floor", span, position)), position)
    return computed("item", whole.type.element, span, whole, position)


def _is_boolean(operand: Operand) -> Expression:
    """The condition that it is a boolean or null."""
    span = operand.span
    if operand.kind is Kind.BOOLEAN:
        return truth_of(literal(True, span)).holds
    truth = truth_of(operand)
    return joined("or", (truth.holds, truth.fails, negated(is_present(operand, span))), span)


def _is_test(node: syntax.Node) -> bool:
    """Whether its form alone shows that it is a boolean."""
    if isinstance(node, syntax.Chain):
        return node.operators[0] in (*COMPARISONS, "and", "or")
    return isinstance(node, syntax.In | syntax.Between | syntax.InstanceOf | syntax.Quantified)


def _unconverted(node: syntax.Node) -> syntax.Node:
    if isinstance(node, syntax.Converted) and node.type.kind in (Kind.FUNCTION, Kind.ANY):
        return node.value
    return node


def _sort_key(function: syntax.Function) -> tuple[syntax.Function, bool] | None:
    """For `function(x, y) x.a < y.a`: the function that gives `x.a`, and whether the order is descending."""
    body = function.body
    if not isinstance(body, syntax.Chain) or body.operators not in (("<",), (">",), ("<=",), (">=",)):
        return None
    left, right = body.operands
    while isinstance(left, syntax.Path) and isinstance(right, syntax.Path) and left.name == right.name:
        left, right = left.base, right.base
    if not isinstance(left, syntax.Name) or not isinstance(right, syntax.Name):
        return None
    names = [parameter.name for parameter in function.parameters]
    if left.name == right.name or sorted(names) != sorted((left.name, right.name)):
        return None
    place = names.index(left.name)
    key = replace(function, parameters=(function.parameters[place],), body=body.operands[0])
    return key, (">" in body.operators[0]) != bool(place)


def _literal_at(node: syntax.Node, span: Span) -> syntax.Node | None:
    """The same literal, said to stand at `span`. None if it is no literal."""
    if isinstance(node, syntax.Literal | syntax.AtLiteral):
        return replace(node, span=span)
    if isinstance(node, syntax.Negation) and isinstance(node.operand, syntax.Literal):
        return syntax.Negation(replace(node.operand, span=span), span)
    if (
        isinstance(node, syntax.Call)
        and isinstance(callee := node.callee, syntax.Name)
        and len(node.arguments) == 1
    ):
        if callee.name in LITERAL_FUNCTIONS and isinstance(text := node.arguments[0], syntax.Literal):
            return syntax.Call(replace(callee, span=span), (replace(text, span=span),), (), span)
    return None
