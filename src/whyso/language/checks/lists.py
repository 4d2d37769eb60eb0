"""Lists and records in expressions: how their parts are read, and the types that they have."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TypeGuard

from whyso.language.checks.comparisons import binds, sortable
from whyso.language.checks.scope import SYMBOL, Scope, Typed
from whyso.language.checks.signatures import applied
from whyso.language.checks.words import quote
from whyso.language.errors import ModelError, listed, suggestion
from whyso.language.expressions import (
    BINDERS,
    WALKED,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    conjuncts,
    is_apply,
    is_bare,
    parts,
)
from whyso.language.source import Source, Span
from whyso.language.types import (
    ANY,
    EXACT_TEXT,
    LIST,
    RECORD,
    TEXT,
    YES_NO,
    ListOf,
    Record,
    Type,
    common_type,
)
from whyso.language.values import Spellings

LITERALS = {"[]": LIST, "{}": RECORD}
OVER_LISTS = frozenset({"count", "sum", "mean", "min", "max"})
UNWRITTEN = Span(Source("", "_"), 0, 1)
"""The place of a variable that the author did not write."""


def item_type(whole: Type) -> Type:
    return whole.item if isinstance(whole, ListOf) else ANY


def field_type(whole: Type, name: str) -> Type:
    fields = whole.fields if isinstance(whole, Record) else {}
    return fields.get(Spellings(fields).respell(name), ANY)


def fields_written(record: Apply) -> Iterator[tuple[str, Span, Expression]]:
    for name, value in zip(record.operands[::2], record.operands[1::2], strict=True):
        assert isinstance(name, Constant)
        yield str(name.value), name.span, value


def literal(written: Apply, wanted: Type, owner: str, scope: Scope) -> Apply:
    """`[a, b]` or `{name: a}`, whose words are read by the type of what it is given to."""

    def read(part: Expression, declared: Type, place: str) -> Typed:
        resolved, found = scope.beside(part, declared, f"{place} of {owner}")
        return resolved, TEXT if found == SYMBOL else found

    if written.operator == "[]":
        items = [read(item, item_type(wanted), "an item") for item in written.operands]
        found = common_type([each for item, each in items if not is_apply(item, "no value")])
        return applied("[]", tuple([item for item, _ in items]), written.span, ListOf(found))
    operands: list[Expression] = []
    types: dict[str, Type] = {}
    for name, span, value in fields_written(written):
        if (name := _field_name(name, span, wanted, owner)) in types:
            raise ModelError(f"the field {name} is written twice", span, "keep one")
        resolved, types[name] = read(value, field_type(wanted, name), f"the {name}")
        operands += [Constant(name, span), resolved]
    return applied("{}", tuple(operands), written.span, Record(types.items()))


def field(access: Apply, scope: Scope) -> Typed:
    """A field of a structured input is an attribute of its own."""
    whole, key = access.operands
    assert isinstance(key, Constant) and isinstance(key.value, str)
    resolved, found = of_kind(whole, RECORD, scope)
    name = _field_name(key.value, key.span, found, quote(whole))
    attributes = scope.vocabulary.attributes
    if isinstance(resolved, Atom) and attributes[resolved.name].is_structured:
        part = attributes[f"{resolved.name}.{name}"]
        return Atom(part.name, resolved.arguments, access.span), part.type
    declared = field_type(found, name)
    return applied(".", (resolved, Constant(name, key.span)), access.span, declared), declared


def _field_name(name: str, span: Span, record: Type, owner: str) -> str:
    fields = record.fields if isinstance(record, Record) else {}
    if not fields or name in fields:
        return name
    if (spelt := Spellings(fields).respell(name)) not in fields:
        hint = suggestion(name, fields) or f"its fields are {listed(fields)}"
        raise ModelError(f'{owner} has no field "{name}"', span, hint)
    return spelt


def of_kind(operand: Expression, wanted: Type, scope: Scope, hint: str = "") -> Typed:
    """An operand that must be a list, or must be a record."""
    resolved, found = scope.value(operand)
    if found.base not in (wanted, ANY):
        if found.base is LIST:
            hint = "take one item with item(list, 1), or each with X in list"
        cause = f"{quote(operand)} is {found.description}, but {wanted.description} is needed here"
        raise ModelError(
            cause, operand.span, hint or f"write it as {'[a, b]' if wanted is LIST else '{a: 1}'}"
        )
    return resolved, found


def membership(test: Apply, scope: Scope) -> Apply:
    subject, whole = test.operands
    items: Expression
    if is_apply(whole, "[]") and not _is_new(subject, scope) and not _is_symbol(subject, scope):
        resolved, found = scope.value(subject)
        wanted = ListOf(found if found.values else found.base)
        items, types = literal(whole, wanted, f"a list for {quote(subject)}", scope), [found]
    else:
        items, listed = of_kind(whole, LIST, scope, "write in {a, b} for a set, or in 1 to 5 for a range")
        resolved, found = scope.beside(subject, item_type(listed), f"an item of {quote(whole)}")
        binds(resolved, item_type(listed), scope)
        types = [found, item_type(listed)]
    keeps_case = [Constant(True, test.span)] if EXACT_TEXT in types else []
    return applied("in list", (resolved, items, *keeps_case), test.span)


def _is_new(subject: Expression, scope: Scope) -> bool:
    return isinstance(subject, Variable) and subject.name not in scope.variables


def _is_symbol(subject: Expression, scope: Scope) -> bool:
    return isinstance(subject, Constant) or (is_bare(subject) and not scope.vocabulary.is_name(subject.name))


def is_over_list(call: Expression) -> TypeGuard[Apply]:
    return type(call) is Apply and call.operator in OVER_LISTS and len(call.operands) == 1


def over_list(call: Apply) -> Aggregate:
    """`sum(amounts)` is `sum(X where X in amounts)`."""
    (whole,) = call.operands
    item = Variable(f"_item at {call.span.start}", UNWRITTEN)
    return Aggregate(call.operator, (item,), Apply("in list", (item, whole), whole.span), call.span)


def by_position(condition: Expression, outer: Collection[str]) -> Expression:
    """The checked condition of an aggregate, with a variable for the position in each list that it walks.

    Equal items then stay apart. `X in list` walks the list unless something before it gives X its values.
    """
    bound, rewritten = set(outer), list[Expression]()
    for test in conjuncts(condition):
        subject, whole = test.operands[:2] if is_apply(test, "in list") else (None, test)
        if isinstance(subject, Variable) and subject.name not in bound:
            position, span = Variable(f"_position of {subject.name}", UNWRITTEN), test.span
            items = Variable(f"{WALKED} {subject.name}", UNWRITTEN)
            rewritten += [
                applied("=", (items, whole), whole.span),
                applied("between", (position, Constant(1, span), applied("length", (items,), span)), span),
                applied("=", (subject, applied("item", (items, position), span)), span),
            ]
        else:
            rewritten.append(test)
        if isinstance(test, Atom) or is_apply(test, *BINDERS):
            bound.update(part.name for part in parts(test) if isinstance(part, Variable))
    if len(rewritten) == len(conjuncts(condition)):
        return condition
    return Apply("and", tuple(rewritten), condition.span, YES_NO)


def sorted_terms(aggregate: Aggregate, scope: Scope) -> tuple[tuple[Expression, ...], Type]:
    """The item and the keys of a `list` or a `first`, and the type of the result."""
    item, found = scope.beside(aggregate.terms[0], ANY, "")
    keys = [sortable(*scope.value(key)) for key in aggregate.terms[1:]]
    return (item, *keys), ListOf(found) if aggregate.function == "list" else found
