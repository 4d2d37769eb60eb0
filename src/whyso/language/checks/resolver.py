"""What each word of an expression means, and the type of each part."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import cast

from whyso.language.builtins import Signature
from whyso.language.builtins.entry import WHOLE
from whyso.language.checks import lists
from whyso.language.checks.codes import as_stated
from whyso.language.checks.comparisons import COMPARISONS, resolve_comparison
from whyso.language.checks.conditionals import alike_branches, conditional
from whyso.language.checks.constants import constant
from whyso.language.checks.fuzzy_terms import term_test
from whyso.language.checks.levels import as_number
from whyso.language.checks.problems import MOST_PROBLEMS, Excused
from whyso.language.checks.scope import Scope, Typed
from whyso.language.checks.signatures import AGGREGATES, SIGNATURES, applied, gives_operand_type
from whyso.language.checks.vocabulary import TRUTHS, Vocabulary
from whyso.language.checks.words import Owner, is_truth, quote, quoted
from whyso.language.errors import ModelError, Problem, listed, suggestion
from whyso.language.expressions import (
    BINDERS,
    GIVEN,
    SORTED,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    exposed_variables,
    is_apply,
    is_bare,
    parts,
    variables_in,
)
from whyso.language.model import Attribute
from whyso.language.source import new
from whyso.language.types import (
    ANY,
    DATE,
    EXACT_TEXT,
    LIST,
    NUMBER,
    TEXT,
    YES_NO,
    Number,
    Quantity,
    Type,
    Value,
    shown,
    written,
)

INSTEAD_OF_ARITHMETIC: dict[Type, str] = {
    DATE: "for dates, use days_between, years_between, add_days or add_months",
    YES_NO: "give each case its number with rules, or use count(...)",
}


class Resolver(Scope):
    """Each method takes an expression of a draft, and gives it with exact names and with types."""

    enclosing: tuple[Expression, ...] = ()
    """The parts of the aggregates around what is being read."""

    def value(self, expression: Expression) -> Typed:
        resolved: Apply | Aggregate
        if type(expression) is Atom:
            if expression.arguments and expression.name in self.vocabulary.functions:
                resolved = self._python_call(expression)
            elif expression.arguments and type(call := self.vocabulary.as_call(expression)) is Apply:
                return self._computed(call, self._call)
            elif expression.name in TRUTHS and is_truth(expression):
                return new(Constant, (TRUTHS[expression.name], expression.span)), YES_NO
            else:
                attribute = self.vocabulary.used(expression)
                return self.atom(expression, attribute), attribute.type
        elif type(expression) is Apply:
            if expression.operator in COMPARISONS:
                resolved = term_test(expression, self) or resolve_comparison(expression, self)
            else:
                return self._computed(expression, self._apply)
        elif isinstance(expression, Constant):
            return self.constant(expression.value, expression.span)
        elif isinstance(expression, Variable):
            return expression, self.variables.get(expression.name, ANY)
        else:
            resolved = self._aggregate(cast(Aggregate, expression))
        return resolved, resolved.type

    def _computed(self, call: Apply, resolve: Callable[[Apply], Apply]) -> Typed:
        """An operator or a built-in. All but the first few forms are left to `resolve`."""
        if call.operator == ".":
            return lists.field(call, self)
        if call.operator == "untyped" and len(call.operands) == 1:
            return self.value(call.operands[0])[0], ANY
        resolved = self._over_list(call) if lists.is_over_list(call) else resolve(call)
        return resolved, resolved.type

    def atom(self, atom: Atom, attribute: Attribute) -> Atom:
        arguments = atom.arguments
        if arguments:
            arguments = tuple([self._argument(each, attribute, at) for at, each in enumerate(arguments)])
        return new(Atom, (attribute.name, arguments, atom.span))

    def compound(self, expression: Apply | Atom, wanted: Type, owner: Owner) -> Apply | None:
        if isinstance(expression, Atom):
            function = self.vocabulary.functions.get(expression.name)
            if function and wanted == EXACT_TEXT and function.result in (ANY, TEXT):
                return self._python_call(expression, wanted)
        elif expression.operator == "if" and wanted is not ANY:
            return conditional(expression, self, lambda branch: self.beside(branch, wanted, owner))
        elif lists.LITERALS.get(expression.operator) is wanted.base:
            return lists.literal(expression, wanted, quoted(owner), self)
        return None

    def condition(self, expression: Expression) -> Expression:
        if type(expression) is Atom and (function := self.vocabulary.functions.get(expression.name)):
            if function.result is ANY:
                return self._python_call(expression, YES_NO)
        resolved, found = self.value(expression)
        if found is YES_NO:
            return resolved
        if (state := self.vocabulary.state_for_yes(found)) is not None:
            return applied("=", (resolved, Constant(state, resolved.span)), resolved.span)
        if isinstance(resolved, Variable) and found is ANY:
            raise self._variable_as_condition(resolved)
        if is_apply(resolved, ".", "item") and found is ANY:
            return applied("=", (resolved, Constant(True, resolved.span)), resolved.span)
        if found.values:
            example = f"= {written(found.values[0])}"
        else:
            example = "> 0" if found.base is NUMBER else "= ..."
        cause = f"{quote(expression)} is {found.description}, but a condition must be yes or no"
        raise ModelError(cause, expression.span, f"compare it, as in {quote(expression)} {example}")

    def operand(self, expression: Expression, wanted: Type, is_averaged: bool = False) -> Expression:
        """An operand that must be a number, or must be a date."""
        if type(expression) is Apply and expression.operator == "if":
            return conditional(expression, self, lambda branch: (self.operand(branch, wanted), wanted.base))
        resolved, found = self.value(expression)
        if found.levels and wanted.base is NUMBER:
            return as_number(resolved, found, is_averaged)
        if found is not wanted and found.base is not wanted.base and found.base is not ANY:
            raise _wrong_operand(expression, found, wanted)
        if wanted.whole and isinstance(resolved, Constant) and not isinstance(resolved.value, int):
            raise ModelError(f"{quote(resolved)} is not a whole number", resolved.span, "round it")
        return resolved

    def fitting(self, expression: Expression, wanted: Type, owner: str) -> Expression:
        """A value that is given to something of this type, and so must be within its bounds."""
        if type(expression) is Apply and expression.operator == "if" and wanted is not ANY:
            return conditional(expression, self, lambda branch: (self.fitting(branch, wanted, owner), wanted))
        if wanted is YES_NO and is_bare(expression) and self.vocabulary.is_name(expression.name):
            return self.condition(expression)
        resolved, _ = self.beside(expression, wanted, owner)
        if type(resolved) is Constant and isinstance(wanted, Number) and not wanted.admits(resolved.value):
            cause = f"{shown(resolved.value)} is not a value of {owner}"
            raise ModelError(cause, resolved.span, f"it must be a {wanted}")
        return resolved

    def shown(self, expression: Expression) -> Expression:
        """What a pair of braces holds, in the form in which a sentence shows it."""
        resolved, _ = self.value(expression)
        attribute = self.vocabulary.attributes[resolved.name] if isinstance(resolved, Atom) else None
        if attribute is None or attribute.decimals is None:
            return resolved
        form = Constant(attribute.decimals, resolved.span), Constant(attribute.unit, resolved.span)
        return applied("figure", (resolved, *form), resolved.span)

    def _variable_as_condition(self, variable: Variable) -> ModelError:
        if names := self.vocabulary.names.matches(variable.name):
            hint = f"write {self.vocabulary.typed_name(names[0])} for the attribute"
        else:
            hint = f"write {variable.name} = yes to test it"
        return ModelError(f"{variable.name} starts with a capital, so it is a variable", variable.span, hint)

    def _argument(self, argument: Expression, attribute: Attribute, place: int) -> Expression:
        declared = attribute.parameter_types[place]
        if type(argument) is Variable and not declared.values:
            return argument
        if type(argument) is Constant:
            argument = as_stated(argument, attribute, place)
        if is_bare(argument) and not declared.values and declared.base in (ANY, TEXT):
            word = argument.name
            named = self.vocabulary.named(argument)
            # In `kind(tweety, bird)` the word cannot be the relation `bird`, which has arguments.
            is_relation = bool(named and named.parameters)
            if is_relation or (
                (named or word in TRUTHS) and self.vocabulary.is_stated(word, attribute, place)
            ):
                return self.constant(word, argument.span)[0]
        return self.fitting(argument, declared, f"the {attribute.parameters[place]} of {attribute.name}")

    def _apply(self, expression: Apply) -> Apply:
        operator, operands, span = expression.operator, expression.operands, expression.span
        if operator in ("and", "or", "not"):
            return new(Apply, (operator, self.conditions(operator, operands), span, YES_NO))
        if operator in lists.LITERALS:
            return lists.literal(expression, ANY, quote(expression), self)
        if operator == "in list":
            return lists.membership(expression, self)
        if operator == "item":
            whole, found = lists.of_kind(operands[0], LIST, self)
            return applied(operator, (whole, self.operand(operands[1], WHOLE)), span, lists.item_type(found))
        if operator == "length":
            whole, found = self.value(operands[0])
            if found.base not in (TEXT, LIST, ANY):
                cause = f"{quote(whole)} is {found.description}, which has no length"
                raise ModelError(cause, whole.span, f"write {SIGNATURES[operator].usage}")
            return applied(operator, (whole,), span)
        if operator == "if":
            return conditional(expression, self, alike_branches(expression, self))
        if operator == "text":
            pieces = [piece if isinstance(piece, Constant) else self.shown(piece) for piece in operands]
            return applied(operator, tuple(pieces), span)
        if operator == GIVEN:
            hint = "write probability(a given b) or expected(x given b)"
            raise ModelError('only a probability or an expected value takes "given"', span, hint)
        resolved, result = self._operands(operator, operands, SIGNATURES[operator])
        return new(Apply, (operator, resolved, span, result))

    def _over_list(self, call: Apply) -> Aggregate:
        name, (operand,) = call.operator, call.operands
        whole, found = self.value(operand)
        # In `sum(wage(P))` or `count(P)`, it is likelier that the `where` is missing.
        is_plain = isinstance(operand, Atom | Variable) and not self.equated >= set(variables_in(operand))
        if found.base is not LIST and (found.base is not ANY or is_plain):
            raise _wrong_count(call, SIGNATURES[name]) if name in SIGNATURES else _needs_where(call)
        item = lists.item_type(found).base
        if name != "count" and item not in (NUMBER, ANY, DATE if name in SIGNATURES else ANY):
            cause = f"{quote(operand)} is {found.description}, but {name} needs numbers"
            raise ModelError(cause, operand.span, f"write {name}(X.amount where X in {quote(operand)})")
        aggregate, signature = lists.over_list(call._replace(operands=(whole,))), AGGREGATES[name]
        result = item if gives_operand_type(signature) else signature.result
        return aggregate._replace(condition=lists.by_position(aggregate.condition, ()), type=result)

    def _call(self, call: Apply) -> Apply:
        """A built-in that the author has called by its name."""
        name, operands, span = call.operator, call.operands, call.span
        if name not in SIGNATURES:
            raise _needs_where(call)
        signature = SIGNATURES[name]
        if not signature.takes(len(operands)):
            raise _wrong_count(call, signature)
        if name == "probability" and is_apply(operands[0], GIVEN):
            return applied(name, self.conditions(name, operands[0].operands), span)
        if name == "expected" and is_apply(operands[0], GIVEN):
            amount, condition = operands[0].operands
            return applied(name, (self.operand(amount, NUMBER), *self.conditions(name, (condition,))), span)
        resolved = self._apply(call)
        if name == "known" and not isinstance(resolved.operands[0], Atom):
            raise ModelError("known takes one attribute", span, f"write {signature.usage}")
        if name == "quantile":
            constant(applied("level", resolved.operands[1:], operands[1].span))
        if name == "banded":
            _check_banded(resolved, self.vocabulary)
        if name == "concluded" and not is_apply(resolved.operands[0], "is"):
            raise ModelError("concluded takes one term", span, f"write {signature.usage}")
        return resolved

    def _operands(
        self, name: str, operands: tuple[Expression, ...], signature: Signature
    ) -> tuple[tuple[Expression, ...], Type]:
        """The operands as the signature wants them, and the type of the result."""
        if signature.alike and gives_operand_type(signature):
            return self._comparable(operands)
        if len(signature.operands) == 1 and signature.operands[0] is YES_NO:
            return self.conditions(name, operands), signature.result
        resolved = []
        types = signature.operands
        for place, operand in enumerate(operands):
            wanted = types[place if place < len(types) else -1]
            if isinstance(wanted, Quantity):
                resolved.append(self.operand(operand, wanted, name == "expected"))
            elif wanted.base is LIST:
                resolved.append(lists.of_kind(operand, LIST, self)[0])
            elif wanted is ANY:
                resolved.append(self.value(operand)[0])
            else:
                resolved.append(self.fitting(operand, wanted, f"what {name} takes"))
        return tuple(resolved), signature.result_of(len(operands))

    def conditions(self, operator: str, operands: tuple[Expression, ...]) -> tuple[Expression, ...]:
        """Each operand is checked even if another is at fault."""
        outside = self.variables, self.equated
        resolved = list(operands)
        faults: list[Problem] = []
        failed = False
        # What binds a variable comes first, so that its type is known wherever it is used.
        order: Iterable[int] = range(len(operands))
        if len(operands) > 1 and any(map(_may_bind, operands)):
            order = sorted(order, key=lambda place: not _may_bind(operands[place]))
        for place in order:
            if operator != "and":
                self.variables, self.equated = dict(outside[0]), set(outside[1])
            try:
                resolved[place] = self.condition(operands[place])
            except ModelError as error:
                failed = True
                faults += error.problems
                if len(faults) >= MOST_PROBLEMS:
                    break
        self.variables, self.equated = outside
        if failed:
            raise ModelError.of(faults) if faults else Excused()
        return tuple(resolved)

    def _comparable(self, operands: tuple[Expression, ...]) -> tuple[tuple[Expression, ...], Type]:
        """Operands that are all numbers or all dates, and which of the two, if any of them shows it."""
        typed = [self.value(operand) for operand in operands]
        bases = [found.base for _, found in typed]
        if all(base is NUMBER for base in bases):
            return tuple([resolved for resolved, _ in typed]), NUMBER
        wanted = DATE if DATE in bases else NUMBER
        for place, base in enumerate(bases):
            if base is not wanted and base is not ANY:
                raise _wrong_operand(operands[place], typed[place][1], wanted)
        return tuple([resolved for resolved, _ in typed]), wanted if wanted in bases else ANY

    def _python_call(self, call: Atom, result: Type | None = None) -> Apply:
        function = self.vocabulary.functions[call.name]
        if misfit := function.misfit(len(call.arguments)):
            raise ModelError(f"this does not fit the Python function {call.name}", call.span, misfit)
        function = function.giving(result) if result else function
        operands = [self.beside(argument, ANY, call.name)[0] for argument in call.arguments]
        callee = Constant(cast(Value, function), call.span)
        return applied("python", (callee, *operands), call.span, function.result)

    def _aggregate(self, aggregate: Aggregate) -> Aggregate:
        function, terms, condition, span, *_ = aggregate
        if function not in AGGREGATES:
            hint = suggestion(function, AGGREGATES) or f"those that do are {listed(AGGREGATES)}"
            raise ModelError(f'{function} takes no "where"', span, hint)
        if not AGGREGATES[function].takes(len(terms)):
            noun, joined = (
                ("test", "a and b") if AGGREGATES[function].result is YES_NO else ("amount", "a + b")
            )
            hint = f"write {function}({joined} where ...)"
            raise ModelError(f"{function} takes one {noun}", terms[1].span, hint)
        outside = self.variables, self.equated, self.enclosing
        outer = {name for each in (*self.whole, *self.enclosing) for name in exposed_variables(each)}
        self.variables, self.equated = dict(self.variables), set(self.equated)
        self.enclosing = (*self.enclosing, *parts(aggregate))
        try:
            self.note_typed_arguments([condition])
            condition = self.condition(condition)
            if AGGREGATES[function].result is not YES_NO:
                condition = lists.by_position(condition, outer)
            if function in SORTED:
                terms, result = lists.sorted_terms(aggregate, self)
            else:
                terms, result = self._operands(function, terms, AGGREGATES[function])
        finally:
            self.variables, self.equated, self.enclosing = outside
        return aggregate._replace(terms=terms, condition=condition, type=result)


def _check_banded(call: Apply, vocabulary: Vocabulary) -> None:
    (atom,) = call.operands
    attribute = vocabulary.attributes[atom.name] if isinstance(atom, Atom) else None
    if attribute is None or not attribute.has_bands:
        cause = 'banded needs a rate whose last argument is a number written after "from"'
        hint = "state fact rate(from 0) = 0, rate(from 1000) = 20%, and write banded(rate(income))"
        raise ModelError(cause, atom.span, hint)
    if attribute.before_starts:
        cause = f"the default of {attribute.name} has no start, so banded cannot say how much falls under it"
        raise ModelError(cause, atom.span, 'state that rate as a fact with "from", or make the default 0')


def _may_bind(condition: Expression) -> bool:
    if type(condition) is not Apply or condition.operator not in BINDERS:
        return False
    sides = condition.operands
    return type(sides[0]) is Variable or (condition.operator == "=" and type(sides[1]) is Variable)


def _wrong_operand(operand: Expression, found: Type, wanted: Type) -> ModelError:
    if wanted is DATE:
        hint = "give a date, such as 2026-04-06"
    else:
        hint = INSTEAD_OF_ARITHMETIC.get(found.base, "give each value its number with a table")
    cause = f"{quote(operand)} is {found.description}, but {wanted.description} is needed here"
    return ModelError(cause, operand.span, hint)


def _needs_where(call: Apply) -> ModelError:
    return ModelError(
        f'{call.operator} needs a "where"', call.span, f"write {AGGREGATES[call.operator].usage}"
    )


def _wrong_count(call: Apply, signature: Signature) -> ModelError:
    name, count = call.operator, len(call.operands)
    if signature.operands == (YES_NO,):
        return ModelError(f"{name} takes one condition", call.operands[1].span, 'join them with "and"')
    cause = (
        "needs at least two values" if signature.alike else f"cannot take {count} value{'s' * (count > 1)}"
    )
    return ModelError(f"{name} {cause}", call.span, f"write {signature.usage}")
