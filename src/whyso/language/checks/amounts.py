"""The conclusions of rules with a certainty, a weight or a mass."""

from __future__ import annotations

import math

from whyso.language.builtins import BUILTINS
from whyso.language.checks.vocabulary import GrowingVocabulary
from whyso.language.checks.words import quote
from whyso.language.errors import ModelError, Undefined
from whyso.language.expressions import Constant, Expression, is_apply
from whyso.language.functions import AMOUNTS
from whyso.language.model import Conclusion, Measure
from whyso.language.source import Span
from whyso.language.types import YES_NO, shown

NOUNS = {Measure.CERTAINTY: "certainty", Measure.FUZZY: "weight", Measure.MASS: "mass"}


def check_amounts(
    conclusions: tuple[Conclusion, ...], measure: Measure, vocabulary: GrowingVocabulary
) -> None:
    for _, value, amount, span in conclusions:
        if is_apply(value, "any_of", "none_of") and measure is not Measure.MASS:
            against = measure is Measure.CERTAINTY and value.operator == "none_of"
            hint = "write = with a certainty below 0" if against else 'conclude one value, or add "with mass"'
            raise ModelError("only a mass can be given to a set of values", span, hint)
        if is_apply(value, "term") and measure is not Measure.FUZZY:
            raise ModelError(f"a term cannot be concluded with {measure}", span, 'write "with weight"')
        if amount and measure in NOUNS:
            check_amount(amount, NOUNS[measure])
    if measure is Measure.MASS:
        _check_source(conclusions, vocabulary)


def check_amount(amount: Expression, noun: str) -> None:
    if isinstance(amount, Constant) and isinstance(amount.value, int | float):
        is_percentage = AMOUNTS[noun] <= amount.value / 100 <= 1
        hint = f"for a percentage, write {shown(amount.value / 100)}" if is_percentage else "write a fraction"
        _check(f"as_{noun}", (amount.value,), amount.span, hint)


def _check(function: str, numbers: tuple[float, ...], span: Span, hint: str) -> None:
    try:
        BUILTINS[function](*numbers)
    except Undefined as undefined:
        raise ModelError(str(undefined), span, hint) from None


def _check_source(conclusions: tuple[Conclusion, ...], vocabulary: GrowingVocabulary) -> None:
    first = conclusions[0]
    attribute = vocabulary.attributes[first.atom.name]
    is_guessed = attribute.name in vocabulary.untyped and attribute.type is not YES_NO
    if is_guessed or not attribute.type.values:
        # Guessing the frame from the values that rules mention would rule out all the others.
        hint = f"write let {attribute.name}: one of a, b, c"
        raise ModelError(f"masses need every value that {attribute.name} can have", first.span, hint)
    for other in conclusions[1:]:
        if (
            "".join(other.atom.span.text.split()).casefold()
            != "".join(first.atom.span.text.split()).casefold()
        ):
            cause = f"one source shares its mass among values of {quote(first.atom)}, not {quote(other.atom)}"
            raise ModelError(cause, other.span, 'join them with "and" for two sources')
    masses = [getattr(each.amount, "value", 0) for each in conclusions]
    hint = 'lower them, or join the conclusions with "and" for separate sources'
    _check("mass_left", (math.fsum(masses),), first.span.through(conclusions[-1].span), hint)
