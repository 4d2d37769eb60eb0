"""Answers and entries in the author's words."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import floor, log10

from whyso.ground.backward.goals import filled_in
from whyso.ground.program import Bindings
from whyso.language.expressions import Expression, Variable, variables_in
from whyso.language.figures import PLAIN, Style
from whyso.language.model import Attribute, Requirement
from whyso.language.sentences import Insert, pieces_of
from whyso.language.types import Value, shown, written
from whyso.language.types.compound import Temporal
from whyso.language.types.exact import tidy
from whyso.language.values import Instance
from whyso.tables.batch import Batch
from whyso.tables.single import entered_in


def sentence(template: str, bindings: Bindings, value_of: Callable[[Expression, Bindings], object]) -> str:
    """Fill in `{Person}` and `{long_date(born(Person))}`. What has no plain value reads as it was written."""

    def filled(insert: Insert) -> str:
        expression = insert.expression
        if isinstance(expression, Variable):
            value: object = bindings.get(expression.name)
        else:
            value = value_of(expression, bindings)
        if isinstance(value, Value):
            return shown(value)
        is_about_someone = not isinstance(expression, Variable) and variables_in(expression)
        return filled_in(expression, bindings) if is_about_someone else insert.text

    return "".join(piece if isinstance(piece, str) else filled(piece) for piece in pieces_of(template))


def about(
    template: str,
    attribute: Attribute,
    instance: Instance,
    value_of: Callable[[Expression, Bindings], object],
) -> str:
    """A sentence about one instance, whose arguments the attribute's parameters stand for."""
    return sentence(template, dict(zip(attribute.parameters, instance.arguments, strict=False)), value_of)


def says_of(attribute: Attribute, value: Value | None) -> str:
    """The template of the `says` sentence for a value, or empty text. A general one is never for no."""
    if value is None:
        return ""
    return attribute.says.get(value) or ("" if value is False else attribute.says.get(None, ""))


def requirement_text(requirement: Requirement) -> str:
    if requirement.shows_proof:
        return f"whether {requirement.message}"
    return f"the requirement {' '.join(requirement.condition.span.text.split())}"


def statement(subject: object, value: Value | None, style: Style = PLAIN) -> str:
    if value is None:
        return f"{subject} has no value"
    # A time is written as a call, such as `to_time("09:00:00")`, which tells a reader nothing more.
    text = shown(value) if isinstance(value, Temporal) else written(value)
    return f"{subject} = {style.text(value, text)}"


def probability_text(p: float) -> str:
    """Four significant digits, but never 1 for what is short of certain."""
    text = f"{p:.4g}"
    return f"{p:.12g}" if text == "1" and p < 1 else text


def amount_text(amount: Value) -> str:
    """A payoff: to the hundredth, or to four significant digits if it is small."""
    if not isinstance(amount, float):
        return shown(amount)
    return shown(round(amount, 2)) if abs(amount) >= 1 else f"{amount:.4g}"


def spread_text(mean: float, sd: float, style: Style = PLAIN) -> str:
    """Both to the place of the sd's fourth digit, unless the attribute has its own `decimals`."""
    places = style.decimals if style.decimals is not None else 3 - floor(log10(sd)) if sd else 12
    first, second = (style.text(tidy(round(x, max(places, 0)) + 0.0)) for x in (mean, sd))
    return f"mean {first}, sd {second}"


def payoffs_text(
    payoffs: Mapping[Value, Value | None], are_costs: bool, errors: Mapping[Value, float]
) -> str:
    """Empty while no option has one."""
    margins = {option: f" ± {error:.2g}" for option, error in errors.items() if error}
    figures = ", ".join(
        f"{shown(o)} {amount_text(p)}{margins.get(o, '')}" for o, p in payoffs.items() if p is not None
    )
    return figures and f"expected {'costs' if are_costs else 'payoffs'}: {figures}"


def rounded(estimate: float, error: float, digits: int = 2) -> float:
    """To the place of so many digits of its error."""
    return round(estimate, digits - 1 - floor(log10(error))) + 0.0 if error else estimate


def estimate_text(estimate: float, error: float, style: Style = PLAIN) -> str:
    """`541.4 ± 0.17`."""
    number = rounded(estimate, error) if style.decimals is None else round(estimate, style.decimals)
    return style.text(tidy(number)) + (f" ± {shown(tidy(rounded(error, error)))}" if error else "")


def chances_text(chances: float | Mapping[Value, float], most: int = 6) -> str:
    if not isinstance(chances, Mapping):
        return f"probability {probability_text(chances)}"
    ranked = sorted(chances, key=chances.__getitem__, reverse=True)
    kept = list(chances) if len(chances) <= most else ranked[:most]
    text = ", ".join(f"{shown(value)} {probability_text(chances[value])}" for value in kept)
    return (text or "no value") + (", ..." if len(kept) < len(chances) else "")


def entry_text(batch: Batch, instance: Instance, row: int) -> str:
    value = batch.columns[instance].value_at(row)
    if (entered := entered_in(batch.columns[instance])) is not None:
        return f"{statement(instance, entered)} ({value})"
    if value is not None:
        return statement(instance, value)
    return f"{instance} weighted {' : '.join(f'{weight:g}' for weight in batch.weights[instance][row])}"
