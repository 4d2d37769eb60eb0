"""Functions on values of any type, which the checker and grounding write and authors cannot call."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whyso.language.builtins import arrays
from whyso.language.builtins.entry import WHOLE, Builtin, Signature
from whyso.language.builtins.smt import Formula, Smt
from whyso.language.errors import ErrorKind, Undefined
from whyso.language.functions import as_printed
from whyso.language.types import ANY, NUMBER, TEXT, YES_NO, Number, Type, Value, shown, written


class _Fitting(Builtin):
    def __reduce__(self) -> tuple[Any, ...]:
        return fitting, (self.signature.result,)


@lru_cache(maxsize=4096)
def fitting(declared: Type) -> Builtin:
    """The function that gives its operand back, and is undefined unless the type admits it."""

    def meaning(value: Value) -> Value:
        for candidate in (value, as_printed(value)):
            if declared.admits(candidate):
                return candidate
        raise Undefined(f"{written(value)} does not fit the type ({declared})")

    def array(entries: NDArray[Any]) -> NDArray[Any] | None:
        if entries.dtype != np.float64 or not isinstance(declared, Number):
            return None
        above = declared.low is None or entries.min() >= declared.low
        below = declared.high is None or entries.max() <= declared.high
        return entries if above and below and (not declared.whole or arrays.whole(entries).all()) else None

    def formula(smt: Smt, value: object) -> object:
        smt.require(smt.fits(value, declared))
        return value

    kernel, constants = "among" if declared.values else "", declared.values
    if isinstance(declared, Number):
        low, high = declared.low, declared.high
        kernel = "whole_within" if declared.whole else "within"
        constants = (-1e307 if low is None else low, 1e307 if high is None else high)
    signature = Signature((ANY,), declared)
    return _Fitting(
        "within", signature, meaning, array=array, kernel=kernel, kernel_constants=constants, formula=formula
    )


def _rank_formula(smt: Smt, value: object, *values: object) -> Formula:
    matches = [smt.equal(value, each) for each in values]
    smt.require(smt.test("or", *matches))
    return smt.number("+", *(f"(ite {match} {place}.0 0.0)" for place, match in enumerate(matches)))


def _gap(*entries: str) -> float:
    cause = f"no row covers {' and '.join(entries) or 'this case'}"
    raise Undefined(cause, "add a row for that case", ErrorKind.TABLE_GAP)


def _refuse(reason: str, kind: ErrorKind = ErrorKind.REFUSAL) -> Value:
    cause, _, hint = reason.partition("\n")
    raise Undefined(cause, hint, kind)


def _gap_formula(smt: Smt, *_: object) -> Formula:
    smt.require("false")
    return "0.0"


ENTRIES = (
    # The place of the first operand among the others, and the operand at a place.
    Builtin(
        "rank",
        Signature((ANY, ANY), WHOLE, repeats=True),
        lambda value, *values: values.index(value),
        formula=_rank_formula,
        kernel="rank",
    ),
    Builtin(
        "ranked",
        Signature((WHOLE, ANY), ANY, repeats=True),
        lambda place, *values: values[place],
        kernel="ranked",
    ),
    Builtin(
        "text",
        Signature((ANY,), TEXT, repeats=True),
        lambda *pieces: "".join(map(shown, pieces)),
        is_total=True,
    ),
    Builtin(
        "indicator",
        Signature((YES_NO,), WHOLE),
        int,
        array=lambda truths: truths.astype(np.float64),
        kernel="indicator",
    ),
    # The error for a case that a table of chances leaves out. An `entry` only words it, so z3 needs no text.
    Builtin("gap", Signature((TEXT,), NUMBER, optional=1, repeats=True), _gap, formula=_gap_formula),
    Builtin(
        "entry",
        Signature((TEXT, ANY), TEXT),
        lambda name, value: f"{name} = {written(value)}",
        formula=lambda smt, *_: smt.constant(""),
    ),
    Builtin("refuse", Signature((TEXT,), ANY, 'refuse("reason")'), _refuse),
    # The readers' own `refuse`. Its words quote the model, so the web pages do not show them to the public.
    Builtin("untranslated", Signature((TEXT,), ANY), lambda reason: _refuse(reason, ErrorKind.UNTRANSLATED)),
    # The first operand is a function that the caller handed to `load`.
    Builtin("python", Signature((ANY,), ANY, repeats=True), lambda function, *values: function(*values)),
)
