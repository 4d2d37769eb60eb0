"""What certainties and degrees share as formulas for z3."""

from __future__ import annotations

from collections.abc import Sequence

from whyso.evaluate.symbolic.formulas import ONE, REAL, Formula
from whyso.evaluate.symbolic.values import Symbolic, Values


def settled(values: Values, operands: Sequence[Symbolic], sign: str, limit: Formula) -> Formula:
    """That some operand is known, and compares so with the limit."""
    return values.any(
        *(values.all(values.known(o), values.test(sign, values.amount(o), limit)) for o in operands)
    )


def folded(values: Values, operands: Sequence[Symbolic], number: Formula, decisive: Formula) -> Symbolic:
    """The number, unless a known operand has the `decisive` value, which is then the result."""
    is_settled = settled(values, operands, "=", decisive)
    return values.unless(
        is_settled, operands, Symbolic(amount=values.choose(REAL, is_settled, decisive, number))
    )


def indicator(values: Values, condition: Symbolic, no: Formula) -> Symbolic:
    return Symbolic(amount=values.choose(REAL, condition.having(True), ONE, no)).in_state_of(condition)
