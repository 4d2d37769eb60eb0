"""The operations on masses as formulas for z3."""

from __future__ import annotations

from collections.abc import Sequence

from whyso.evaluate.symbolic.values import Symbolic, Values
from whyso.ground.nodes import Operation


def formula(values: Values, operation: Operation, operands: Sequence[Symbolic]) -> Symbolic:
    """Each gives some number from 0 to 1, unless an operand is at fault."""
    fault = values.any(*(operand.fault for operand in operands))
    return Symbolic(amount=values.some_number(0, 1), fault=fault)
