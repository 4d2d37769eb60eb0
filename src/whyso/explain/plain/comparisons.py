"""A comparison as a sentence that is true of the case, whichever way it came out."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date
from functools import partial
from math import inf
from typing import Any, NamedTuple

from whyso.explain.plain.phrasing import MATCHES, RELATIONS, Phrasing
from whyso.explain.tree import Claim
from whyso.explain.words import name_words, series
from whyso.language.expressions import Apply, Constant, Variable

COMPARISONS = (*RELATIONS, *MATCHES, "between")
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
DAYS_IN_YEAR = 365


class Comparison(NamedTuple):
    subject: Claim
    head: str
    """Such as "the delay is 59 minutes"."""
    tail: str
    """Such as "less than 60 minutes". Empty where the head says it all."""
    side: str
    """Of two tails with the same head and side, one is enough."""
    miss: float


def compared(phrasing: Phrasing, claim: Claim) -> Comparison:
    test, term_of = claim.expression, phrasing.derivations.term
    assert isinstance(test, Apply)
    operator, operands = test.operator, [phrasing.taken(claim.of(part)) for part in test.operands]
    if len(operands) == 2 and operator not in ("in", "in list"):
        if isinstance(operands[0].expression, Constant | Variable) and not isinstance(
            operands[1].expression, Constant
        ):
            operator, operands = MIRRORED.get(operator, operator), operands[::-1]
    subject, *limits = operands
    # A look-up and the instance that it finds are two terms. Sentences about one figure must use the same.
    terms = [phrasing.term(own) if (own := phrasing.instance(each)) else term_of(*each) for each in operands]
    wording = phrasing.wording(subject)
    for each, term in zip(operands, terms, strict=True):
        if not phrasing.has_value(term):
            return Comparison(each, _head(phrasing, each, ""), "", "", inf)
    holds, value = phrasing.derivations.truth(term_of(*claim)), phrasing.value(terms[0])
    is_fixed = all(isinstance(each.expression, Constant) for each in limits)
    head = _head(phrasing, subject, phrasing.show(partial(_apart, wording), *terms))
    if (
        is_fixed
        and operator not in (*RELATIONS, "between")
        and (isinstance(value, str | bool) or holds is (operator != "!="))
    ):
        return Comparison(subject, head, "", "", inf)
    if is_fixed and operator in RELATIONS and terms[1] == 0:
        return Comparison(subject, head, "", "", inf)
    words = [
        _limit(phrasing, each, wording, [term, terms[0]])
        for each, term in zip(limits, terms[1:], strict=True)
    ]
    if operator in RELATIONS:
        # "Not less than" names the test that failed, and is still true at the limit itself.
        is_denied = not holds and operator == "<"
        said = operator if holds or is_denied else RELATIONS[operator][2]
        relation = RELATIONS[said][isinstance(value, date)]
        if said == "<=" and re.match(r"[^(]*\b(limit|cap|ceiling|allowance)\b.*\)$", words[0]):
            relation = "within"
        tail, side = f"{'not ' * is_denied}{relation} {words[0]}", "<" if ("<" in operator) is holds else ">"
    elif operator == "between":
        tail, side = f"{'within' if holds else 'outside'} the range from {words[0]} to {words[1]}", "range"
    elif operator == "in list":
        tail, side = f"{'not ' * (not holds)}among {words[0]}", ""
    else:
        is_equal = holds is (operator != "!=")
        tail, side = ("the same as " if is_equal else "not ") + series(words, "or"), "="
        tail = tail.replace("the same as", "one of", 1) if words[1:] else tail
    miss = min(phrasing.miss(_miss, terms[0], term) for term in terms[1:])
    return Comparison(subject, head, tail, side if is_fixed else tail, miss)


def _head(phrasing: Phrasing, subject: Claim, figure: str) -> str:
    instance = phrasing.instance(subject)
    if instance and not phrasing.attributes[instance.name].is_hidden:
        return phrasing.statement(instance, figure)
    if not figure:
        return "a figure that is needed has no value"
    words = phrasing.amount(subject)
    if isinstance(subject.expression, Variable) and subject.expression.name.isalpha():
        return f"{name_words(subject.expression.name) if subject.expression.name[1:] else 'value'}: {figure}"
    return equation(
        f"a value that depends on {phrasing.names_in(subject)}" if words == figure else words, figure
    )


def equation(words: str, figure: str) -> str:
    has_aside = re.search(", (but|rounded)\\b", words)
    return f"{words}{',' if has_aside else ''} is {figure}"


def _limit(phrasing: Phrasing, limit: Claim, wording: Callable[..., str], terms: list[Any]) -> str:
    instance = phrasing.instance(limit)
    attribute = phrasing.attributes[instance.name] if instance else None
    if attribute and (attribute.unit or attribute.decimals is not None):
        wording = phrasing.wording(limit)
    figure = phrasing.show(partial(_apart, wording), *terms)
    if instance and attribute and not attribute.is_hidden:
        return f"{phrasing.noun(instance)} ({figure})"
    if isinstance(limit.expression, Constant | Variable) or instance:
        return figure
    words = phrasing.amount(limit)
    return figure if words == figure else f"{figure} ({words})"


def _apart(wording: Callable[..., str], value: Any, *others: Any) -> str:
    """With every digit, where rounding could hide on which side of a limit it lies."""
    is_close = any(value != other and _miss(value, other) < 0.05 for other in others)
    return wording(value, is_exact=is_close)


def _miss(value: Any, limit: Any) -> float:
    """How far apart two values are, as a share of the larger. For dates it is a share of a year."""
    if type(value) is date and type(limit) is date:
        return abs((value - limit).days) / DAYS_IN_YEAR
    if all(isinstance(each, int | float) and not isinstance(each, bool) for each in (value, limit)):
        return float(abs(value - limit) / max(abs(value), abs(limit))) if limit else 1
    return inf
