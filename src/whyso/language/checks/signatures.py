"""The typing rules: what each operator, function and aggregate takes and gives.

Those that work on plain values have their signatures in `language.builtins`. The rest are here.
"""

from __future__ import annotations

from whyso.language.builtins import BUILTINS, Signature
from whyso.language.builtins.library import MODULE_OF
from whyso.language.expressions import BEST, DISTRIBUTIONS, SORTED, Apply, Expression
from whyso.language.source import Span, new
from whyso.language.types import ANY, NUMBER, YES_NO, Number, Type

PROBABILITY = Number(low=0, high=1)
CERTAINTY = Number(low=-1, high=1)
CONNECTIVE = Signature((YES_NO,), YES_NO, repeats=True)
TEST = Signature((ANY,), YES_NO, repeats=True)


class _Signatures(dict[str, Signature]):
    """It starts with those of the operators that have no `Builtin`, and adds each other on first use."""

    def __missing__(self, name: str) -> Signature:
        return self.setdefault(name, BUILTINS[name].signature)

    def __contains__(self, name: object) -> bool:
        return dict.__contains__(self, name) or name in BUILTINS


SIGNATURES = _Signatures()
SIGNATURES |= {
    **dict.fromkeys(("and", "or", "not"), CONNECTIVE),
    **dict.fromkeys(("in", "between", "is"), TEST),
    **dict.fromkeys(("term", "any_of", "none_of"), Signature((ANY,), ANY, repeats=True)),
    **{
        readout: Signature((YES_NO,), PROBABILITY, f"{readout}(condition)")
        for readout in ("probability", "degree", "belief", "plausibility", "pignistic")
    },
    "certainty": Signature((YES_NO,), CERTAINTY, "certainty(condition)"),
    "expected": Signature((NUMBER,), NUMBER, "expected(x)"),
    "quantile": Signature((NUMBER, NUMBER), NUMBER, "quantile(x, 0.95)"),
    **dict.fromkeys(DISTRIBUTIONS, Signature((NUMBER,), NUMBER, repeats=True)),
    "conflict": Signature((ANY,), PROBABILITY, "conflict(x)"),
    "concluded": Signature((YES_NO,), YES_NO, "concluded(power is low)"),
    "banded": Signature((NUMBER,), NUMBER, "banded(tax_rate(income))"),
    "known": Signature((ANY,), YES_NO, "known(age)"),
    "no value": Signature((), ANY),
    BEST: Signature((NUMBER,), ANY),
}

AGGREGATES: dict[str, Signature] = {
    "count": Signature((ANY,), Number(whole=True, low=0), "count(X where condition)", repeats=True),
    **{name: Signature((YES_NO,), YES_NO, f"{name}(test(X) where condition)") for name in ("every", "some")},
    **{name: Signature((NUMBER,), NUMBER, f"{name}(amount(X) where condition)") for name in ("sum", "mean")},
    **{
        name: Signature((ANY,), ANY, f"{name}(amount(X) where condition)", alike=True)
        for name in ("min", "max")
    },
    **{name: Signature((ANY,), ANY, f"{name}(X where condition by key)", repeats=True) for name in SORTED},
}
"""The operands of an aggregate are what stands before `where`."""

BUILT_IN = frozenset(name for name in (*BUILTINS, *SIGNATURES) if SIGNATURES[name].usage).union(
    AGGREGATES, MODULE_OF
)
"""The names that an author can call."""

ONCE_RESERVED = frozenset(
    """abs round floor ceil sqrt exp log log10 sin cos tan asin acos atan sinh cosh tanh min max
    count sum mean years_between days_between add_days add_months known concluded
    probability expected certainty degree belief plausibility pignistic conflict""".split()  # noqa: SIM905
)
"""Stored files set an attribute apart from one of these with backticks or capitals, and call both.

Never add to it: a stored file that calls any other name means its own attribute, however that is declared.
"""


def gives_operand_type(signature: Signature) -> bool:
    """Whether the result has the type of the operands, as that of `max` has."""
    return signature.alike and signature.result is ANY


def applied(operator: str, operands: tuple[Expression, ...], span: Span, result: Type | None = None) -> Apply:
    """A checked `Apply`. Its type is that of the operator's signature, unless the operands decide it."""
    return new(Apply, (operator, operands, span, result or SIGNATURES[operator].result_of(len(operands))))
