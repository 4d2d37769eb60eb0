"""`if c then a else b`: how its branches are read, and the type that they share."""

from __future__ import annotations

from collections.abc import Callable

from whyso.language.checks.scope import SYMBOL, Scope, Typed
from whyso.language.checks.words import is_truth, quote
from whyso.language.expressions import Apply, Constant, Expression, arms, branches, is_apply, is_bare
from whyso.language.types import ANY, TEXT, Text, Type, common_type


def conditional(written: Apply, scope: Scope, read_branch: Callable[[Expression], Typed]) -> Apply:
    operands: list[Expression] = []
    types: list[Type] = []
    for condition, branch in arms(written):
        if condition is not None:
            operands.append(scope.condition(condition))
        resolved, found = read_branch(branch)
        operands.append(resolved)
        types += [] if is_apply(resolved, "no value") else [found]
    return Apply("if", tuple(operands), written.span, _shared(types))


def alike_branches(written: Apply, scope: Scope) -> Callable[[Expression], Typed]:
    """Reads the branches where nothing around them gives a type: the one that says most gives it."""

    def vagueness(branch: Expression) -> int:
        if is_bare(branch):
            return 1 if is_truth(branch) else 0 if scope.vocabulary.is_name(branch.name) else 2
        return 3 if is_apply(branch, "no value") else isinstance(branch, Constant)

    first = min(branches(written), key=vagueness)
    anchor = _, wanted = scope.beside(first, ANY, "")

    def read(branch: Expression) -> Typed:
        if branch is first:
            return anchor
        word = branch.name if is_bare(branch) else branch.value if isinstance(branch, Constant) else None
        is_listed = (
            word is not None and wanted.values and scope.vocabulary.listing(wanted).find(word) is not None
        )
        return scope.beside(branch, wanted if is_listed else wanted.base, quote(first))

    return read


def _shared(types: list[Type]) -> Type:
    if (
        len(set(types)) > 1
        and {each.base for each in types} == {TEXT}
        and not any(isinstance(each, Text) for each in types)
    ):
        return SYMBOL
    return common_type(types)
