"""Instances and values as they are typed in a goal or a test, so that odd ones read back the same."""

from __future__ import annotations

from whyso.formats.kb_text import Speller, quoted
from whyso.language.checks.vocabulary import TRUTHS
from whyso.language.model import Knowledge
from whyso.language.types import Compound, Ratio, Value, written
from whyso.language.types.containers import text_of
from whyso.language.values import Instance


class Spelling:
    def __init__(self, knowledge: Knowledge) -> None:
        self._speller = Speller({name: attribute.type for name, attribute in knowledge.attributes.items()})

    def word(self, name: str) -> str:
        return self._speller.name(name)

    def instance(self, instance: Instance) -> str:
        arguments = f"({', '.join(map(self.value, instance.arguments))})" if instance.arguments else ""
        return self.word(instance.name) + arguments

    def value(self, value: Value) -> str:
        if isinstance(value, Compound):
            return text_of(value, self.value)
        if type(value) is Ratio and not value.ends:
            return f"{value.numerator} / {value.denominator}"
        if not isinstance(value, str):
            return repr(value) if isinstance(value, float) else written(value)
        return quoted(value) if value in (*TRUTHS, "unknown") else self._speller.value(value)
