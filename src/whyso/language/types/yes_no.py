"""The type of conditions."""

from __future__ import annotations

from typing import Any

from whyso.language.errors import CaseError
from whyso.language.types.base import Dtype, Form, Type, Value, quoted
from whyso.language.types.notation import Reading

TRUTHS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), False),
}


class YesNo(Type):
    """There is one instance, `YES_NO`."""

    name = "yes/no"
    form = Form.TRUTH
    when_unstated = False
    values = (False, True)

    def __new__(cls) -> YesNo:
        return YES_NO

    def admits(self, value: Value) -> bool:
        return isinstance(value, bool)

    def parse(self, value: Value, reading: Reading | None = None) -> Value:
        truth = value if isinstance(value, bool) else as_truth(value)
        if truth is None:
            raise CaseError(
                f"{quoted(value)} is not yes or no", hint="write yes, no, y, n, true, false, 1 or 0"
            )
        return truth

    def show(self, value: bool) -> str:
        return "yes" if value else "no"

    @property
    def description(self) -> str:
        return "yes or no"

    @property
    def dtype(self) -> Dtype:
        return "bool"

    def json_schema(self) -> dict[str, Any]:
        return {"type": "boolean"}


YES_NO = YesNo._with()


def as_truth(value: Value) -> bool | None:
    if isinstance(value, str):
        return TRUTHS.get(value.lower())
    return bool(value) if value in (0, 1) else None
