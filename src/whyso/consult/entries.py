"""The entries of a case in one spelling and as plain JSON, so that they can be compared, shown and saved."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

from whyso.language.errors import CaseError
from whyso.language.model import Attribute
from whyso.language.types import YES_NO, Number, Value, shown, type_of_value
from whyso.language.values import Instance, Spellings
from whyso.tables.cells import check_currency, entered, parse_value
from whyso.tables.given import CaseReader, holds_records


class Reply(NamedTuple):
    """One answer in a consultation's history."""

    name: str
    """The input's key in a case, such as `age("Ann")`."""
    text: str
    """The question as it was put."""
    value: Any
    """Plain JSON. None is "don't know"."""
    shown: str
    """The value in words, with its label or unit."""


class Names:
    """Finds the instance that a name stands for. An individual is spelt as the case first spells it."""

    def __init__(self, cases: CaseReader, symbols: Sequence[str], case: Mapping[str, Any]) -> None:
        self._cases = cases
        self._newcomers = Spellings(symbols)
        self.entries: dict[Instance, str] = {}
        """The key of each entry of the case."""
        self._enter(case)

    def _enter(self, case: Mapping[str, Any]) -> None:
        for key, value in case.items():
            self.entries[self.adopt(key)] = key
            for word in words_in(value):
                self._cases.spelling(word, self._newcomers)

    def extended(self, more: Mapping[str, Any]) -> Names:
        """A copy, for the case with further entries."""
        other = copy(self)
        other._newcomers, other.entries = self._newcomers.copy(), self.entries.copy()
        other._enter(more)
        return other

    def has_met(self, word: str) -> bool:
        return bool(self._newcomers.matches(word))

    def instance(self, name: str) -> Instance:
        found = self._cases.subject(name)[0]
        spelt = (self._cases.spelling(argument, None) for argument in found.arguments)
        arguments = (self._newcomers.respell(each) if isinstance(each, str) else each for each in spelt)
        return Instance(found.name, tuple(arguments))

    def adopt(self, name: str) -> Instance:
        """As `instance`, and a new individual keeps this spelling from then on."""
        return self._cases.respelt(self._cases.subject(name)[0], self._newcomers)


def folded(word: Value) -> str:
    """A name as it is compared."""
    return shown(word).casefold()


def words_in(value: Any) -> list[Any]:
    """What a plain value may name: itself, or the parts of its members."""
    if isinstance(value, list):
        return [word for member in value for word in words_in(member)]
    return [] if value is None or isinstance(value, bool | dict) else [value]


def plain(cases: CaseReader, instance: Instance, raw: object) -> Any:
    """What `raw` stands for, as JSON that reads back as the same. None is "don't know"."""
    try:
        return _plain(cases, instance, cases.knowledge.attributes[instance.name], raw)
    except CaseError as error:
        raise error.at(str(instance)) from None


def _plain(cases: CaseReader, instance: Instance, attribute: Attribute, raw: object) -> Any:
    owner = instance.arguments
    if size := len(attribute.parameters) - len(owner):
        if isinstance(raw, str):
            raw = read_list(raw, size) if raw.strip() else None
        if raw is None:
            return None
        members = [
            list(map(_entry, row[-size:])) for row in cases.members(attribute, raw, Spellings(), owner)
        ]
        return [member[0] if len(member) == 1 else member for member in members]
    if isinstance(attribute.type, Number):
        check_currency(raw, attribute.unit)
    values = attribute.type.values
    if (certainties := cases.certainties(attribute, raw)) is not None:
        if attribute.type is YES_NO:
            return {"yes": float(certainties[1])}
        return {shown(v): c for v, c in zip(values, certainties.tolist(), strict=True) if c}
    if isinstance(raw, Mapping) and not holds_records(attribute):
        return dict(zip(map(shown, values), cases.weights(attribute, raw).tolist(), strict=True))
    value, member = parse_value(raw, attribute.type), entered(raw, attribute.type)
    return _entry(value if member is None else member)


def _entry(value: Value | None) -> Any:
    return type_of_value(value).to_entry(value)


def refuse_namesakes(value: Any, attribute: Attribute) -> None:
    """A case takes members of one name for the same, where a person who lists both means two."""
    if not (attribute.asking and attribute.asking.is_list) or attribute.parameter_types[-1].values:
        return
    seen = set()
    for member in value or ():
        if (key := tuple(map(folded, words_in(member)))) in seen:
            hint = "give each a name of their own, such as with a surname or a number"
            raise CaseError(f"{_parts(member)} is on the list twice", hint=hint)
        seen.add(key)


def in_words(value: Any, attribute: Attribute) -> str:
    """A plain value as a person would say it, with the author's label or unit."""
    if value is None:
        return "don't know"
    if isinstance(value, list | dict) and holds_records(attribute):
        return shown(parse_value(value, attribute.type) or "")
    if isinstance(value, list):
        return ("; " if any(isinstance(m, list) for m in value) else ", ").join(map(_parts, value)) or "none"
    if isinstance(value, dict):
        return (
            ", ".join(f"{name} {shown(number)}" for name, number in as_said(value, attribute).items())
            or "no idea"
        )
    return attribute.labels.get(value) or attribute.style.text(value)


def as_said(figures: dict[str, float], attribute: Attribute) -> dict[str, float]:
    """A case has only the certainty of yes, where a person says no with the opposite one."""
    return {"no": -figures["yes"]} if attribute.type is YES_NO and figures["yes"] < 0 else figures


def _parts(member: Any) -> str:
    """As `read_list` takes them: a name with a comma or a semicolon is in quotes."""
    texts = map(shown, member if isinstance(member, list) else [member])
    quoted = ('"' + text.replace('"', '""') + '"' if re.search("[,;]", text) else text for text in texts)
    return ", ".join(quoted)


def read_list(text: str, size: int) -> list[list[str]]:
    """`ann, bo`, or `ann, bo; ann, cy` where each member has several parts; `none` for an empty list."""
    if text.strip().casefold() in ("none", "nobody", "nothing", "[]"):
        return []
    try:
        members = list(_split(text))
    except csv.Error as error:
        raise CaseError(
            f"the list cannot be read: {error}", hint="separate its members with commas"
        ) from None
    return [[part] for member in members for part in member] if size == 1 else members


def _split(text: str) -> Iterator[list[str]]:
    # As in CSV, a quote mark counts only at the start of a name, and so not in `5" nail`.
    rows = re.findall(r'(?:(?<![^,;\r\n]) *(?:"[^"]*")+|[^;\r\n])+', text)
    for row in csv.reader(rows, skipinitialspace=True):
        if parts := [part.strip() for part in row if part.strip()]:
            yield parts
