"""What the built-in operators and functions take and give."""

from __future__ import annotations

from whyso.language.expressions import BEST, READOUTS
from whyso.language.functions import TRIGONOMETRY
from whyso.language.values import ANY, DATE, NUMBER, YES_NO, Kind, Type

WHOLE = Type(Kind.NUMBER, whole=True)
COUNT = Type(Kind.NUMBER, whole=True, low=0)
PROBABILITY = Type(Kind.NUMBER, low=0, high=1)

ARITHMETIC = frozenset({"+", "negative", "*", "/", "mod", "^"})
AGGREGATES = frozenset({"count", "sum", "min", "max", "mean"})
EXTREMES = frozenset({"min", "max"})

SIGNATURES: dict[str, tuple[tuple[Type, ...], Type, str]] = {
    "abs": ((NUMBER,), NUMBER, "abs(x)"),
    "round": ((NUMBER, WHOLE), NUMBER, "round(x) or round(x, decimals)"),
    "floor": ((NUMBER,), WHOLE, "floor(x)"),
    "ceil": ((NUMBER,), WHOLE, "ceil(x)"),
    "sqrt": ((NUMBER,), NUMBER, "sqrt(x)"),
    "exp": ((NUMBER,), NUMBER, "exp(x)"),
    "log": ((NUMBER,), NUMBER, "log(x)"),
    **{name: ((NUMBER,), NUMBER, f"{name}(x)") for name in ("log10", *TRIGONOMETRY)},
    "years_between": ((DATE, DATE), WHOLE, "years_between(start, end)"),
    "days_between": ((DATE, DATE), WHOLE, "days_between(start, end)"),
    "add_days": ((DATE, WHOLE), DATE, "add_days(date, days)"),
    "add_months": ((DATE, WHOLE), DATE, "add_months(date, months)"),
    "expected": ((NUMBER,), NUMBER, "expected(x)"),
    BEST: ((NUMBER,), ANY, "maximising x"),
}
"""The operands, the result and how a call is written."""

FUNCTIONS = frozenset(SIGNATURES) - {BEST} | EXTREMES
ON_CONDITIONS = {
    **dict.fromkeys(READOUTS.keys() - {"expected"}, PROBABILITY),
    "certainty": Type(Kind.NUMBER, low=-1, high=1),
    "concluded": YES_NO,
}
"""What each of the functions that take a condition gives."""
BUILT_IN = FUNCTIONS | AGGREGATES | {*READOUTS, "known", "concluded"}
