"""What every type can be asked."""

from __future__ import annotations

from enum import Enum
from typing import Any, ClassVar, Literal, NoReturn, Self, TypeAlias

from whyso.language.types.compound import Value as Value
from whyso.language.types.notation import Reading

Dtype: TypeAlias = Literal["bool", "int64", "float64", "datetime64[D]", "text", "huge"]
"""A column of a data frame. "huge" is whole numbers beyond 64 bits."""

LONGEST_QUOTE = 60


class Form(Enum):
    """How a column holds its values."""

    TRUTH = "bool"
    NUMBER = "float64, finite: the nearest float to each number"
    DATE = "int64, as `date.toordinal` counts"
    CODED = "indices into `labels`, which may hold any values: symbols, huge whole numbers, a mixture"


class Type:
    """A set of values. Types are immutable, and equal if they were declared alike."""

    name: ClassVar[str]
    """Its keyword in a declaration, which is also the `kind` of a question."""
    form: ClassVar[Form] = Form.CODED
    is_ordered: ClassVar[bool] = False
    """Whether `<` applies."""
    is_timed: ClassVar[bool] = False
    """Whether it takes Python's `time`, `datetime` and `timedelta` as they are."""
    when_unstated: ClassVar[Value | None] = None
    """The value of an attribute that no fact or rule gives one. None is no value."""

    values: tuple[Value, ...] = ()
    """Every value, if the type lists them."""
    levels: tuple[float, ...] = ()
    """A number for each of the values, or with one more, the bounds of their intervals."""
    excepted: tuple[Value, ...] = ()
    """The numbers or dates that select none of the ranges that the values name."""
    whole: bool = False
    low: float | None = None
    high: float | None = None
    pattern: str = ""
    """What the whole of a text must match."""

    @classmethod
    def _with(cls, **fields: object) -> Self:
        """An instance with these fields, which are the arguments of the class in their order."""
        made = object.__new__(cls)
        fields["_arguments"] = tuple(fields.values())
        for name, value in fields.items():
            object.__setattr__(made, name, value)
        return made

    _arguments: tuple[object, ...] = ()

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a type cannot be changed")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self.name == other.name and self._arguments == other._arguments

    def __hash__(self) -> int:
        return hash((self.name, self._arguments))

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._arguments))})"

    # Its values

    @property
    def base(self) -> Type:
        """The widest type of such values: `NUMBER`, `TEXT`, `LIST`, `ANY` and so on. Test it with `is`."""
        return self

    @property
    def is_restricted(self) -> bool:
        """Whether it admits only some values of its base, so that a computed value needs a check."""
        return self != self.base

    def admits(self, value: Value) -> bool:
        raise NotImplementedError

    def parse(self, value: Value, reading: Reading | None = None) -> Value:
        """What a user means by this value, or a `CaseError`. Text comes stripped, and is not empty.

        A `reading` is for a cell of a table. It settles ambiguous spellings, or the error names its option.
        """
        raise NotImplementedError

    @property
    def notation(self) -> Type | None:
        """`NUMBER` or `DATE` if cells are read as such, so that a table's local conventions matter."""
        return None

    def equal(self, a: Any, b: Any) -> bool:
        return bool(a == b)

    def less(self, a: Any, b: Any) -> bool:
        return bool(a < b)

    @property
    def typical(self) -> Value | None:
        """An unremarkable value for a trial case. None if the type cannot invent one."""
        return self.values[-1] if self.values else None

    def around(self, value: Any) -> list[Value]:
        """The value and its neighbours, with which to try both sides of a comparison."""
        return [value]

    # Writing values

    def show(self, value: Any) -> str:
        """A value as it reads in a sentence."""
        return str(value)

    def write(self, value: Any) -> str:
        """A value as it is typed in a `.kb` file or a goal."""
        return self.show(value)

    def to_json(self, value: Any) -> Any:
        return value

    def to_entry(self, value: Any) -> Any:
        """As JSON that a case reads back as the very same value."""
        return self.to_json(value)

    # Describing the type

    def __str__(self) -> str:
        """As it is declared."""
        return self.name

    @property
    def description(self) -> str:
        """What completes "x is ..." in a message to an author."""
        return self.name

    @property
    def expects(self) -> str:
        """What to tell someone who is asked for a value."""
        return str(self)

    @property
    def dtype(self) -> Dtype | None:
        """None if only the values can tell."""
        return None

    def json_schema(self) -> dict[str, Any]:
        raise NotImplementedError

    def control(self) -> dict[str, Any]:
        """The attributes of an HTML `input`. A type that lists its values is offered as a choice instead."""
        return {"type": "text"}


class Quantity(Type):
    """A type whose values lie on the number line: numbers and dates."""

    is_ordered = True
    sort: ClassVar[Literal["Real", "Int"]]
    """The SMT sort of a value's position."""
    origin: ClassVar[int] = 0
    """The position at which to start a search that has nothing else to go by."""

    @property
    def notation(self) -> Type:
        return self.base

    def position(self, value: Any) -> float:
        """Where a value lies on the line."""
        raise NotImplementedError

    def at(self, position: float) -> Value:
        """The inverse of `position`."""
        raise NotImplementedError

    @property
    def limits(self) -> tuple[float | None, float | None]:
        """The lowest and the highest position, where there is one."""
        return self.low, self.high

    @property
    def is_discrete(self) -> bool:
        """Whether values lie at whole positions only."""
        return self.whole or self.sort == "Int"

    def series(self, count: int) -> list[Value]:
        """Consecutive values, to stand for arguments about which nothing is known."""
        raise NotImplementedError

    def round_values(self) -> list[Value]:
        """A spread of round values, from which to draw trial cases."""
        raise NotImplementedError

    def rounded(self, value: Any) -> list[Value]:
        """The value rounded in several ways, the coarsest first, for an example that is easy to read."""
        raise NotImplementedError

    def around(self, value: Any) -> list[Value]:
        low, high = self.limits
        here = self.position(value)
        near = (here + 1, here - 1)
        return [
            value,
            *(self.at(p) for p in near if (low is None or p >= low) and (high is None or p <= high)),
        ]


def quoted(value: Value) -> str:
    """A user's value as an error message shows it."""
    if not isinstance(value, str):
        return cut(in_full(value))
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in cut(value)) + '"'


def in_full(value: Value) -> str:
    """A value as text, with every digit."""
    if isinstance(value, bool):
        return "true" if value else "false"
    try:
        return str(value)
    except ValueError:
        # Python refuses to print an int of thousands of digits.
        from decimal import Decimal

        return str(Decimal(value)) if isinstance(value, int) else ""


def cut(text: str) -> str:
    return text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "..."
