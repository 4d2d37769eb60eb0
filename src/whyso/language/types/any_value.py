"""The type `any value`, and the type of a single value, which goes by its Python class."""

from __future__ import annotations

from datetime import date
from typing import Any

from whyso.language.types.base import Type, Value
from whyso.language.types.dates import DATE, iso_date
from whyso.language.types.exact import NUMBER_CLASSES
from whyso.language.types.notation import Reading, plain_number
from whyso.language.types.numbers import NUMBER, fraction_in
from whyso.language.types.text import TEXT, normalised
from whyso.language.types.yes_no import YES_NO

TYPES: dict[type, Type] = {bool: YES_NO, str: TEXT, date: DATE} | dict.fromkeys(NUMBER_CLASSES, NUMBER)
"""The base type of each Python class of values. `containers` adds lists and records, whose items need it."""


def type_of_value(value: object) -> Type:
    """Its base type, such as `NUMBER` or `LIST`; and `ANY` for an object that is not a value."""
    try:
        return TYPES[value.__class__]
    except KeyError:
        return next((found for parent, found in TYPES.items() if isinstance(value, parent)), ANY)


def shown(value: Value) -> str:
    """A value as it reads in a sentence."""
    return type_of_value(value).show(value)


def written(value: Value) -> str:
    """A value as it is typed in a `.kb` file or a goal."""
    return type_of_value(value).write(value)


def written_alone(value: Value) -> str:
    """As `written`, where no type says how to read it back. The text "no" then needs its quotes."""
    return f'"{value}"' if value in ("yes", "no", "true", "false") else written(value)


class AnyValue(Type):
    """There is one instance, `ANY`. To show or compare one of its values, ask `type_of_value` first."""

    name = "any value"

    def __new__(cls) -> AnyValue:
        return ANY

    def admits(self, value: Value) -> bool:
        return True

    def parse(self, value: Value, reading: Reading | None = None) -> Value:
        """Text that a program would print for a number or a date is that number or date."""
        if not isinstance(value, str):
            return value
        if value[:1] not in "-0123456789":
            return normalised(value)
        number = fraction_in(value) if "÷" in value else plain_number(value)
        return (iso_date(value) or normalised(value)) if number is None else number

    @property
    def description(self) -> str:
        return "of no declared type"

    def json_schema(self) -> dict[str, Any]:
        return {"type": ["string", "number", "boolean", "array", "object"]}


ANY = AnyValue._with()
