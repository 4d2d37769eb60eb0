"""Calls. A function is written out where it is called, since an attribute needs a plan for each argument.

Only a function that calls itself becomes an attribute. Its arguments are one list, which can hold null.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from whyso.formats.dmn.feel import syntax
from whyso.formats.dmn.feel.attributes import Attributes, unwritten
from whyso.formats.dmn.feel.conversions import as_list, conformed, is_surely_among
from whyso.formats.dmn.feel.loops import Loop
from whyso.formats.dmn.feel.operands import (
    Closure,
    Computed,
    Items,
    Native,
    Operand,
    Scope,
    applied,
    computed,
    is_present,
    is_value,
    joined,
    negated,
    null,
)
from whyso.formats.dmn.feel.operators import first_of, where
from whyso.formats.dmn.feel.paths import path
from whyso.formats.dmn.feel.scopes import layered
from whyso.formats.dmn.feel.types import (
    ANYTHING,
    BUILT_IN_TYPES,
    FeelType,
    Kind,
    context_of,
    has_allowed_values,
)
from whyso.language.errors import ModelError, listed, suggestion
from whyso.language.expressions import Atom, Constant, Expression, Variable
from whyso.language.source import Span
from whyso.language.types import ANY


class Recursion(Exception):
    """A function was called while it was being written out. The outer call starts again, as an attribute."""


class Calls(Attributes, ABC):
    def __init__(self, types: Mapping[str, FeelType], fresh: Callable[[str], str]) -> None:
        super().__init__(fresh)
        self.types = types
        self.variables: tuple[Variable, ...] = ()
        self._variable_count = 0
        # For each function that is being translated, its attribute if it has one.
        self._open: dict[Hashable, Atom | None] = {}
        self._results: dict[Hashable, Operand] = {}

    @abstractmethod
    def value(self, node: syntax.Node, scope: Scope) -> Operand: ...

    @abstractmethod
    def tested(self, tests: syntax.Tests, subject: Operand, scope: Scope) -> Operand: ...

    def atom(self, hint: str, span: Span) -> Atom:
        """A new attribute, with an instance for each value of the variables in force."""
        return Atom(self.helper_name(hint), self.variables, span)

    @contextmanager
    def variable(self, letter: str, span: Span) -> Iterator[Variable]:
        self._variable_count += 1
        outside = self.variables
        self.variables += (unwritten(f"{letter}{self._variable_count}", span),)
        try:
            yield self.variables[-1]
        finally:
            self.variables = outside

    @contextmanager
    def loop(self, source: Operand, span: Span) -> Iterator[Loop]:
        # Unnamed, the list would be built again for each position.
        source = self.named(as_list(source), "list", span)
        with self.variable("Position", span) as position:
            yield Loop(source, position, span)

    def type_of(self, written: syntax.TypeNode | FeelType | None) -> FeelType:
        if not isinstance(written, syntax.TypeNode):
            return written or ANYTHING
        if written.fields:
            return context_of({name: self.type_of(part) for name, part in written.fields})
        if written.item:
            return FeelType(BUILT_IN_TYPES[written.name].kind, self.type_of(written.item))
        if not (found := self.types.get(written.name) or BUILT_IN_TYPES.get(written.name)):
            hint = suggestion(written.name, [*self.types, *BUILT_IN_TYPES])
            raise ModelError(f'there is no type "{written.name}"', written.span, hint)
        return found

    def converted(self, operand: Operand, wanted: FeelType, span: Span) -> Operand:
        """The operand as a value of the type, or null if it does not conform or is not an allowed value."""
        if operand.type is wanted:
            return operand
        operand = conformed(operand, wanted, span)
        if not is_value(operand):
            return operand
        allowed = where(self._is_allowed(operand, wanted, ()), operand)
        if wanted.allowed and isinstance(allowed, Computed) and allowed.kind is wanted.kind is Kind.STRING:
            # Later conversions to this type, or to a wider one, then need no test.
            return Computed(allowed.core, wanted, allowed.declared)
        return allowed

    def _is_allowed(self, operand: Operand, wanted: FeelType, around: tuple[FeelType, ...]) -> Expression:
        span = operand.span
        if operand.type is wanted or wanted in around or not has_allowed_values(wanted):
            return Constant(True, span)
        is_open = wanted.allowed and not is_surely_among(operand, wanted.allowed)
        tests = [self.tested(wanted.allowed, operand, {}).expression] if is_open else []
        for name, part in (wanted.fields or {}).items():
            tests.append(self._is_allowed(path(operand, name, span), part, (*around, wanted)))
        if wanted.kind is Kind.LIST:
            with self.loop(operand, span) as loop:
                tests.append(loop.always(self._is_allowed(loop.item, wanted.element, (*around, wanted))))
        return joined("or", (negated(is_present(operand, span)), joined("and", tests, span)), span)

    def invoked(
        self, callee: Operand, arguments: Sequence[Operand], names: Sequence[str], span: Span
    ) -> Operand:
        if isinstance(callee, Native):
            return callee.call(arguments, names, span)
        if not isinstance(callee, Closure):
            if callee.kind in (Kind.ANY, Kind.FUNCTION):
                raise ModelError(
                    "this calls a function that only the case can supply, which is not supported", span
                )
            return null(span)
        # The operands are part of the key, and so are kept alive.
        key = (id(callee.function), callee, *arguments, *names, *(each.name for each in self.variables))
        if key not in self._results:
            given = _by_name(callee.function, arguments, names, span)
            self._results[key] = self._checked(callee, given, span)
        return self._results[key]

    def _checked(self, callee: Closure, given: dict[str, Operand], span: Span) -> Operand:
        """An argument of the wrong type is an error. Engines differ on whether it or the result is null."""
        arguments, misfits = {}, list[tuple[Expression, Expression]]()
        for parameter in callee.function.parameters:
            name, wanted = parameter.name, self.type_of(parameter.type)
            fitted = conformed(given[name], wanted, span)
            arguments[name] = self.converted(fitted, wanted, span)
            if fitted is not given[name]:
                is_lost = joined(
                    "and", (is_present(given[name], span), negated(is_present(fitted, span))), span
                )
                cause = f"the argument for {name} does not have the declared type"
                misfits.append((is_lost, applied("untranslated", span, cause)))
        result = self._result(callee, arguments, span)
        arms = [
            (is_lost, Computed(refusal, ANYTHING if result.kind is Kind.NULL else result.type))
            for is_lost, refusal in misfits
        ]
        return first_of(arms, result, span) if is_value(result) else result

    def _result(self, callee: Closure, arguments: dict[str, Operand], span: Span) -> Operand:
        values = {name: each for name, each in arguments.items() if is_value(each)}
        key = (
            id(callee.function),
            id(callee.scope),
            *(each for each in arguments.values() if not is_value(each)),
        )
        if key in self._open:
            if not (atom := self._open[key]):
                raise Recursion(key)
            return self._instance(atom, callee.function, values, span)
        try:
            self._open[key] = None
            try:
                return self.value(callee.function.body, layered(arguments, callee.scope))
            except Recursion as recursion:
                if recursion.args[0] != key:
                    raise
            with self.variable("Arguments", span) as packed:
                atom = self._open[key] = self.atom(callee.function.name or "function", callee.span)
                types = {each.name: self.type_of(each.type) for each in callee.function.parameters}
                unpacked = {
                    name: computed("item", types[name], span, packed, n) for n, name in enumerate(values, 1)
                }
                body = self.value(callee.function.body, layered(arguments | unpacked, callee.scope))
                self.conclude(atom, self.expression(body), ANY)
            return self._instance(atom, callee.function, values, span)
        finally:
            del self._open[key]

    def _instance(self, atom: Atom, function: syntax.Function, values: Scope, span: Span) -> Operand:
        found = function.body.type if isinstance(function.body, syntax.Converted) else ANYTHING
        packed = Items(values.values(), span).expression
        return Computed(Atom(atom.name, (*atom.arguments[:-1], packed), span), found)


def _by_name(
    function: syntax.Function, arguments: Sequence[Operand], names: Sequence[str], span: Span
) -> dict[str, Operand]:
    """A named call may leave parameters out, and those are null."""
    expected = [parameter.name for parameter in function.parameters]
    if not set(names) <= set(expected) or (arguments and not names and len(arguments) != len(expected)):
        hint = f"its parameters are {listed(expected)}" if expected else "it has no parameters"
        raise ModelError(f"{function.name or 'the function'} cannot take these arguments", span, hint)
    return dict.fromkeys(expected, null(span)) | dict(zip(names or expected, arguments, strict=False))
