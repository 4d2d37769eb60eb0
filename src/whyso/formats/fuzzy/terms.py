"""From a shape and its numbers, as controller files give them, to a term."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from whyso.formats.fuzzy.formulas import read_formula
from whyso.formats.fuzzy.spellings import SHAPE_CLASSES, choose
from whyso.formats.fuzzy.tokens import Tokens, constant
from whyso.language.errors import ModelError
from whyso.language.expressions import Constant
from whyso.language.fuzzy import SHAPES
from whyso.language.model import FuzzyTerm
from whyso.language.source import Span

LINEAR = "linear"
"""The shape of a term that holds a coefficient for each input, until all the inputs are known."""

# These shapes square or mirror their widths, and training often leaves one negative.
WIDTHS = {"gaussian": (1,), "gaussian_product": (1, 3), "bell": (1,), "spike": (1,)}


class Form(NamedTuple):
    """A file's way of writing a shape."""

    shape: str
    """One of whyso's, or linear, constant, function, or a step: binary, rising or falling."""
    order: tuple[int, ...] = ()
    """Where the file has each of whyso's parameters, if it has them in another order."""


FUZZYLITE_FORMS = {
    **{spelling: Form(shape) for spelling, shape in SHAPE_CLASSES.items()},
    **{spelling: Form(spelling.lower()) for spelling in ("Binary", "Constant", "Linear", "Function")},
}
OTHER_PARAMETERS = {
    "constant": ("value",),
    "binary": ("start", "direction"),
    "rising": ("start", "end"),
    "falling": ("start", "end"),
}


def read_term(name: str, first: Span, tokens: Tokens, forms: dict[str, Form]) -> FuzzyTerm:
    """`Triangle 0 1 2` or `Function 2 * a`. One number more than a shape takes is its height."""
    form = choose(tokens.name("a shape", "write one such as Triangle 0 1 2"), forms, "shape")
    if form.shape == "function":
        return FuzzyTerm(name, "", (read_formula(tokens),), tokens.since(first))
    numbers = tokens.numbers()
    if tokens.key == ",":
        raise tokens.unexpected("a number", "put spaces between numbers and points in decimals")
    span = tokens.since(first)
    count = len(numbers) // 2 * 2 if form.shape == "points" else len(parameter_names(form))
    if form.shape in (LINEAR, "constant") or len(numbers) != count + 1:
        return make_term(name, form, numbers, span)
    height = numbers.pop()
    term = make_term(name, form, numbers, span)
    if height == 1:
        return term
    if not 0 <= height <= 1 or (scaled := rescaled(term, 0, height)) is None:
        hint = "leave the last number out; only a straight-sided term may have a height, from 0 to 1"
        raise ModelError(f"whyso cannot give this term the height {height:g}", span, hint)
    return scaled


def parameter_names(form: Form) -> list[str]:
    """In the file's order. Empty where their number is free."""
    names = SHAPES[form.shape].parameters if form.shape in SHAPES else OTHER_PARAMETERS.get(form.shape, ())
    return [names[form.order.index(place)] for place in range(len(form.order))] or list(names)


def make_term(name: str, form: Form, numbers: Sequence[float], span: Span) -> FuzzyTerm:
    shape = form.shape
    if (names := parameter_names(form)) and len(numbers) != len(names):
        cause = f"this shape takes {len(names)} number{'s' * (len(names) > 1)}, but has {len(numbers)}"
        raise ModelError(cause, span, f"give its {', '.join(names)}")
    numbers = [numbers[place] for place in form.order] or list(numbers)
    for place in WIDTHS.get(shape, ()):
        numbers[place] = abs(numbers[place])
    if shape == "binary":
        start, direction = numbers
        shape, numbers = "rising" if direction > start else "falling", [start, start]
    if shape in ("rising", "falling") or (shape != "ramp" and any(map(math.isinf, numbers))):
        if outline := _outline(shape, numbers):
            shape, numbers = "points", outline
    parameters = tuple(constant(number, span) for number in numbers)
    return FuzzyTerm(name, "" if shape == "constant" else shape, parameters, span)


def fixed_parameters(term: FuzzyTerm) -> list[float] | None:
    """None if one of them is not a plain number."""
    values = [parameter.value if isinstance(parameter, Constant) else None for parameter in term.parameters]
    numbers = [value for value in values if isinstance(value, int | float)]
    return numbers if len(numbers) == len(values) else None


def outline_of(term: FuzzyTerm) -> list[float] | None:
    """The x, degree pairs of a term with straight sides that never move."""
    numbers = fixed_parameters(term)
    return None if numbers is None else _outline(term.shape, numbers)


def rescaled(term: FuzzyTerm, floor: float, top: float) -> FuzzyTerm | None:
    """A straight-sided term with `floor` in place of degree 0, and `top` in place of 1."""
    if (outline := outline_of(term)) is None:
        return None
    outline[1::2] = [floor + degree * (top - floor) for degree in outline[1::2]]
    return make_term(term.name, Form("points"), outline, term.span)


def _outline(shape: str, numbers: list[float]) -> list[float] | None:
    match shape, numbers:
        case "points", _:
            return list(numbers)
        case "triangle", [left, peak, right]:
            return _sides(left, peak, peak, right)
        case "trapezoid", _:
            return _sides(*numbers)
        case "rectangle", [left, right]:
            return _sides(left, left, right, right)
        case "ramp", [start, end]:
            return [start, 0, end, 1] if start <= end else [end, 1, start, 0]
        case "rising", [start, end]:
            return [start, 0, end, 1]
        case "falling", [start, end]:
            return [start, 1, end, 0]
    return None


def _sides(left: float, top_left: float, top_right: float, right: float) -> list[float]:
    """A side whose foot is at infinity never comes down."""
    rising = [] if left == -math.inf else [left, 0, top_left, 1]
    falling = [] if right == math.inf else [top_right, 1, right, 0]
    return rising + falling or [0, 1, 1, 1]
