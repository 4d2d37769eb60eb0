"""Every variable must have something that can say what it stands for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set

from whyso.language.checks.vocabulary import Vocabulary
from whyso.language.errors import ModelError, Problem
from whyso.language.expressions import BINDERS, Aggregate, Apply, Atom, Expression, Variable, parts


def check_variables(
    expressions: Sequence[Expression], vocabulary: Vocabulary, given: Set[str] = frozenset()
) -> None:
    """The expressions of one statement. A conclusion binds like any atom, since the goal can fill it in."""
    if has_variables(expressions) and (faults := list(_faults(expressions, given, vocabulary))):
        raise ModelError.of(faults)


def has_variables(expressions: Iterable[Expression]) -> bool:
    pending = list(expressions)
    for part in pending:
        if type(part) is Atom:
            pending += part.arguments
        elif type(part) is Apply:
            pending += part.operands
        elif type(part) is Variable:
            return True
        elif type(part) is Aggregate:
            pending += parts(part)
    return False


def _faults(expressions: Sequence[Expression], given: Set[str], vocabulary: Vocabulary) -> Iterator[Problem]:
    occurrences: list[tuple[Variable, bool]] = []
    aggregates: list[Aggregate] = []
    equations: list[tuple[Variable, tuple[Expression, ...]]] = []
    bound = set(given)
    pending = [(expression, False) for expression in reversed(expressions)]
    while pending:
        part, negated = pending.pop()
        if isinstance(part, Variable):
            occurrences.append((part, negated))
        elif isinstance(part, Aggregate):
            aggregates.append(part)
        elif isinstance(part, (Atom, Apply)):
            inner = parts(part)
            for variable, sources in _bindings(part):
                if variable.anonymous or not negated:
                    equations.append((variable, sources))
            negated = negated or _negates(part)
            pending += [(operand, negated) for operand in reversed(inner)]
    if not occurrences and not aggregates:
        return

    outer = {variable.name for variable, _ in occurrences} | set(given)
    _propagate(equations, bound, outer)
    reported = set(bound)
    only_negated = outer - {variable.name for variable, negated in occurrences if not negated}
    for variable, _ in occurrences:
        if variable.name not in reported:
            reported.add(variable.name)
            yield _unbound(variable, variable.name in only_negated, vocabulary)
    for aggregate in aggregates:
        yield from _faults(parts(aggregate), outer, vocabulary)


def _negates(part: Atom | Apply) -> bool:
    """`!=` on text is resolved to a `not` that the author never wrote."""
    if not isinstance(part, Apply) or part.operator != "not":
        return False
    inner = part.operands[0]
    return not (isinstance(inner, Apply) and inner.operator == "same_text" and inner.span == part.span)


def _bindings(part: Atom | Apply) -> Iterator[tuple[Variable, tuple[Expression, ...]]]:
    """Each variable that this part can bind, with what must be known first."""
    if isinstance(part, Atom):
        yield from ((argument, ()) for argument in part.arguments if isinstance(argument, Variable))
    elif part.operator in BINDERS:
        left, *others = part.operands
        if isinstance(left, Variable):
            yield left, tuple(others)
        if part.operator == "=" and isinstance(others[0], Variable):
            yield others[0], (left,)


def _propagate(
    equations: list[tuple[Variable, tuple[Expression, ...]]], bound: set[str], outer: set[str]
) -> None:
    """Bind each variable once all that its equation needs is bound."""
    needs = [(variable.name, _free(sources, outer) - bound) for variable, sources in equations]
    waiting: dict[str, list[tuple[str, set[str]]]] = {}
    for equation in needs:
        for name in equation[1]:
            waiting.setdefault(name, []).append(equation)
    ready = [name for name, needed in needs if not needed]
    for name in ready:
        bound.add(name)
        for other, needed in waiting.pop(name, ()):
            needed.discard(name)
            if not needed:
                ready.append(other)


def _free(expressions: Iterable[Expression], outer: set[str]) -> set[str]:
    names = set()
    pending = list(expressions)
    while pending:
        part = pending.pop()
        if isinstance(part, Variable) and part.name in outer:
            names.add(part.name)
        pending += parts(part)
    return names


def _unbound(variable: Variable, only_negated: bool, vocabulary: Vocabulary) -> Problem:
    name, span = variable
    if variable.anonymous:
        return Problem(
            "_ stands for anything, so it has no value here", span, "use it as an argument, as in p(_)"
        )
    is_word = len(name) > 1
    if names := vocabulary.names.matches(name) if is_word else []:
        hint = f"a capital makes it a variable; write {vocabulary.typed_name(names[0])} for the attribute"
    elif only_negated:
        cause = f'{name} appears only under "not", so nothing says what it stands for'
        return Problem(
            cause, span, 'write _ for "there is none", or mention it in a condition outside the "not"'
        )
    else:
        hint = f"make it an argument in a condition, or write {name} = ... or {name} in ..."
        hint += f'; for a value, write "{name}" in quotes' * is_word
    return Problem(f"nothing says what {name} stands for", span, hint)
