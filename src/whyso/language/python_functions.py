"""Functions that the caller hands to `load`. A knowledge file can name one, but never supply one."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from copy import copy
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from math import isfinite
from numbers import Integral
from typing import Any, SupportsFloat

import numpy as np

from whyso.language.errors import Undefined
from whyso.language.functions import LARGEST, as_printed
from whyso.language.types import (
    ANY,
    DATE,
    EXACT_TEXT,
    NUMBER,
    TEXT,
    YES_NO,
    Compound,
    Number,
    Type,
    Value,
    normalised,
    tidy,
    written,
)
from whyso.language.types.exact import exact_number, quotient, ratio_of
from whyso.language.values import Spellings

RESULTS = {
    "bool": YES_NO,
    "int": Number(whole=True),
    "float": NUMBER,
    "Decimal": NUMBER,
    "Fraction": NUMBER,
    "str": TEXT,
    "date": DATE,
}


class PythonFunction:
    """It stands as the first operand of the operator `python`."""

    def __init__(self, name: str, function: Callable[..., object], symbols: Spellings) -> None:
        self.name = name
        self.function = function
        self.symbols = symbols
        signature = self._signature()
        annotation = signature and signature.return_annotation
        self.result = RESULTS.get(_name_of(annotation), ANY)
        parameters = signature.parameters.values() if signature else ()
        # Further arguments go to `*args`, which is the last of these.
        positional = (each for each in parameters if each.kind not in (each.KEYWORD_ONLY, each.VAR_KEYWORD))
        self._exact_classes = [_exact_class(each.annotation) for each in positional] or [""]

    def giving(self, result: Type) -> PythonFunction:
        """The same function, where its result must be of this type."""
        narrowed = copy(self)
        narrowed.result = result
        return narrowed

    def misfit(self, count: int) -> str:
        """Why it cannot be called with so many values, if it cannot."""
        try:
            if signature := self._signature():
                signature.bind(*range(count))
        except TypeError as error:
            return str(error)
        return ""

    def __call__(self, *values: Value) -> Value:
        classes = self._exact_classes
        arguments = [_argument(value, classes[min(at, len(classes) - 1)]) for at, value in enumerate(values)]
        try:
            result = self.function(*arguments)
        except Exception as error:
            # The caller's code may raise anything. Like a division by zero, that must spoil only the cases
            # that need the result, since functions are also called for values that turn out not to matter.
            said = f" ({error})" if str(error) else ""
            raise Undefined(f"{self._call_text(values)} raised {type(error).__name__}{said}") from error
        value = _as_value(result)
        if isinstance(value, str) and self.result != EXACT_TEXT:
            value = self.symbols.respell(normalised(value))
        if value is None or not self.result.admits(value):
            wanted = "yes/no, a number, text or a date" if self.result is ANY else self.result
            raise Undefined(f"{self._call_text(values)} returned {result!r:.60} instead of {wanted}")
        return value

    def _call_text(self, values: tuple[Value, ...]) -> str:
        return f"the Python function {self.name}({', '.join(map(written, values))})"

    def _signature(self) -> inspect.Signature | None:
        try:
            return inspect.signature(self.function)
        except (TypeError, ValueError):
            return None


def _name_of(annotation: object) -> str:
    return str(getattr(annotation, "__name__", annotation)).rpartition(".")[2]


def _exact_class(annotation: object) -> str:
    """`Decimal` or `Fraction`, wherever it stands in the annotation, as in `list[Decimal] | None`."""
    found = re.search(r"\b(Decimal|Fraction)\b", str(annotation))
    return found[0] if found else ""


def _argument(value: Value, exact_class: str) -> object:
    """A number as an int or the nearest float, unless the parameter asks for an exact class."""
    value = as_printed(value)
    if isinstance(value, Compound):
        return value.to_python(lambda item: _argument(item, exact_class))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    if exact_class == "Fraction":
        return Fraction(*ratio_of(value))
    if exact_class == "Decimal":
        return Decimal(value if isinstance(value, int) else repr(value))
    return float(value) if isinstance(value, float) else value


def _as_value(result: Any) -> Value | None:
    if getattr(result, "ndim", None) == 0:
        # A float32 0.1 is one tenth, as it is in a case.
        result = float(str(result)) if isinstance(result, np.floating) else result.item()
    if isinstance(result, bool) or (isinstance(result, date) and not isinstance(result, datetime)):
        return result
    if isinstance(result, str):
        return str.__str__(result)
    if isinstance(result, Integral):
        return int(result)
    if isinstance(result, Decimal):
        return exact_number(str(result)) if result.is_finite() else None
    if isinstance(result, Fraction):
        return quotient(result.numerator, result.denominator) if abs(result) < LARGEST else None
    is_number = (
        isinstance(result, SupportsFloat) and not hasattr(result, "ndim") and not isinstance(result, complex)
    )
    return tidy(float(result)) if is_number and isfinite(result) else None
