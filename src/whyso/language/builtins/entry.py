"""What the table records about one operator or function."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.language.errors import ErrorKind, Undefined
from whyso.language.functions import LARGEST
from whyso.language.types import NUMBER_CLASSES, Number, Ratio, Type, Value, written
from whyso.language.types.exact import tidy

WHOLE = Number(whole=True)


class Signature(NamedTuple):
    operands: tuple[Type, ...]
    result: Type
    usage: str = ""
    """How an author writes a call, such as "abs(x)". Empty if authors cannot call it by name."""
    optional: int = 0
    """How many of the last operands may be left out."""
    repeats: bool = False
    """Whether the last operand may be given any number of times more."""
    alike: bool = False
    """Whether the operands must be comparable with each other. A result of any value then has their type."""
    bare_result: Type | None = None
    """The narrower result where the optional operands are left out."""

    def result_of(self, count: int) -> Type:
        return self.bare_result if self.bare_result and count < len(self.operands) else self.result

    def takes(self, count: int) -> bool:
        return count >= len(self.operands) - self.optional and (self.repeats or count <= len(self.operands))

    def operand_types(self, count: int) -> tuple[Type, ...]:
        return self.operands[:count] + self.operands[-1:] * (count - len(self.operands))


class Relation(NamedTuple):
    """One of the six comparisons. They are most of what rules do, so evaluators have short paths for them."""

    test: Callable[..., NDArray[np.bool_]]
    lean: int
    """Which way to round a limit for whole numbers: -1 is up (< and >=), 1 is down, and 0 is for = and !=."""


class Floats(Enum):
    """How far a function's `array` can be trusted on the floats of exact numbers."""

    EXACT = "it only picks an operand, changes a sign or counts"
    ROUNDED = "it does float arithmetic, so it serves only where an operand is approximate"
    APPROXIMATE = "the result is approximate whatever the operands are"


@dataclass(frozen=True, eq=False, repr=False)
class Builtin:
    """An operator or a function. `meaning` defines it, and the optional forms must agree with that."""

    name: str
    signature: Signature
    meaning: Callable[..., Any]
    """The result for plain values. It raises `Undefined` where there is none."""
    _: KW_ONLY
    array: Callable[..., NDArray[Any] | None] | None = None
    """The results for whole columns, or None to leave these columns to `meaning`.

    Numbers come as float64, dates as int64 ordinals and yes/no as bool. An array of length 1 stands for the
    same entry in every row. Without this, `meaning` is called once for each distinct row.
    """
    floats: Floats = Floats.EXACT
    marks_undefined: bool = False
    """Whether `array` gives NaN or infinity just where there is no result. If not, `meaning` decides."""
    kernel: str = ""
    """Its name in `OPERATIONS` of `evaluate/compiled/_kernel.pyx`. Without one it is not compiled."""
    kernel_constants: tuple[Value, ...] = ()
    """Further operands for that operation."""
    on_wholes: np.ufunc | None = None
    """An operation that is exact on integers. Forward chaining applies it to decimals that it has scaled."""
    formula: Callable[..., Any] | None = None
    """The result for z3, from an `Smt` and the operands. Without this, it is any value of its type."""
    nodes: Callable[..., Any] | None = None
    """The same function as other nodes, from the ground `Graph`, the site of the call and the operands."""
    relation: Relation | None = None
    step: Builtin | None = None
    """For an aggregate: the function that combines two members."""
    is_comparison: bool = False
    """Whether it gives no where an operand has no value."""
    sees_lacking: bool = False
    """Whether `meaning` is called even so, with None for each operand that has no value."""
    may_lack: bool = False
    """Whether `meaning` may give None, which is no value."""
    is_total: bool = False
    """Whether it has a result for any operands of its types. Without a `formula`, z3 must be told so."""
    is_associative: bool = False
    """Whether a call with many operands may be split into steps of two."""
    is_monotone: bool = False
    """Whether it may stand in a cycle of rules."""

    @cached_property
    def skips_lacking(self) -> bool:
        """Whether it leaves out the operands that have no value."""
        return self.step is not None

    @cached_property
    def is_strict(self) -> bool:
        """Whether one operand with no value settles the result."""
        return self.step is None and not self.sees_lacking

    @cached_property
    def _takes_numbers(self) -> bool:
        return all(isinstance(operand, Number) for operand in self.signature.operands)

    def __call__(self, *operands: Any) -> Value | None:
        """None stands for no value, in the operands and in the result."""
        if self.is_strict and None in operands:
            return False if self.is_comparison else None
        if self._takes_numbers:
            for operand in operands:
                if operand is not None and type(operand) not in NUMBER_CLASSES:
                    cause = f"{written(operand)} is not a number"
                    raise Undefined(cause, "", ErrorKind.WRONG_TYPE, (operand,))
        try:
            result: Value | None = self.meaning(*operands)
        except ZeroDivisionError:
            hint = 'add a condition that rules this out, such as "n > 0 and ..."'
            raise Undefined("division by zero", hint) from None
        except OverflowError:
            raise Undefined("the result is too large") from None
        except (ValueError, TypeError, AttributeError, IndexError):
            cause = f"{self.name} is not defined for {', '.join(map(written, operands))}"
            raise Undefined(cause, "", ErrorKind.WRONG_TYPE, operands) from None
        if isinstance(result, (int, float)) and type(result) is not Ratio:
            if not abs(result) < LARGEST:
                raise Undefined("the result is too large")
            return tidy(result)
        return result

    def __repr__(self) -> str:
        return f"<built-in {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Entries are compared by identity, so a pickle refers to the table instead of copying from it."""
        return _entry_named, (self.name,)


def aggregate(
    name: str, step: Builtin, of_nothing: Value | None = None, is_monotone: bool = False
) -> Builtin:
    """`step` over those operands that have a value."""

    def meaning(*members: Value | None) -> Any:
        present = [member for member in members if member is not None]
        return step.meaning(*present) if present else of_nothing

    signature = step.signature._replace(usage="", optional=len(step.signature.operands))
    return Builtin(
        name,
        signature,
        meaning,
        kernel=f"{step.kernel}_all",
        step=step,
        is_associative=True,
        is_monotone=is_monotone,
    )


def _entry_named(name: str) -> Builtin:
    entry: Builtin = import_module(__package__).BUILTINS[name]
    return entry
