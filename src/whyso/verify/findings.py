"""What `check` finds, as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from whyso.language.errors import Problem
from whyso.language.source import Span
from whyso.language.types import Value, type_of_value, written

Entry = Value | list[list[Value]] | None


class Severity(StrEnum):
    """How much a finding matters. A fault makes `check` fail, as does running out of time."""

    FAULT = "fault"
    NOTE = "note"
    """It is so, but may well be meant."""
    UNDECIDED = "undecided"
    """It could be neither shown nor ruled out."""


class Topic(StrEnum):
    """The kinds of finding. The manual's page on checking describes each."""

    CONFLICT = "conflict"
    ERROR = "error"
    TABLE_GAP = "table_gap"
    TERM_GAP = "term_gap"
    NO_VALUE = "no_value"
    NEVER_FIRES = "never_fires"
    OVERRIDDEN = "overridden"
    SUBSUMED = "subsumed"
    UNUSED_INPUT = "unused_input"
    UNSEEN = "unseen"
    OUTSIDE_RANGE = "outside_range"
    UNIT = "unit"
    WORDING = "wording"
    TABLE_FILE = "table_file"
    MERGED_ROWS = "merged_rows"
    UNCHECKED_KEY = "unchecked_key"
    NO_CASE = "no_case"
    UNEXAMINED = "unexamined"
    OUT_OF_TIME = "out_of_time"


class Finding(NamedTuple):
    """One thing that `check` found."""

    severity: Severity
    """Whether it is a fault, a note or undecided."""
    kind: Topic
    """What was found, such as `conflict` or `table_gap`."""
    attribute: str
    """The name of the attribute that it is about."""
    message: str
    """What is wrong, in a sentence."""
    span: Span
    """Where it is in the model."""
    hint: str
    """How to mend it."""
    related: tuple[Span, ...] = ()
    """The other rules that it is about."""
    goal: str | None = None
    """The goal to query in order to see it, if there is a `case`."""
    case: Mapping[str, Entry] | None = None
    """A case for which `query(goal, given=case)` shows the finding. It has been run."""

    @property
    def case_text(self) -> str:
        """The case as one line of text."""
        return case_text(self.case or {})

    def to_dict(self) -> dict[str, Any]:
        """The finding as JSON values."""
        return {
            "severity": str(self.severity),
            "kind": str(self.kind),
            "attribute": self.attribute,
            "message": self.message,
            **location(self.span),
            "hint": self.hint,
            "related": [location(span) for span in self.related],
            "goal": self.goal,
            "case": None if self.case is None else {name: as_json(e) for name, e in self.case.items()},
        }

    def __str__(self) -> str:
        shown = str(Problem(f"{self.severity}: {self.message}", self.span, self.hint))
        return shown if self.case is None else f"{shown}\n  case: {self.case_text or 'any'}"


class AttributeSummary(NamedTuple):
    """One line of the table of attributes that `whyso check` prints."""

    name: str
    """Its name, with its parameters."""
    type: str
    """Its type, as the language writes it."""
    measure: str
    """How its uncertainty is measured, or `certain`."""
    role: str
    """`input`, `concluded` or `facts`."""


class CheckReport(NamedTuple):
    """What `KnowledgeBase.check` found."""

    attributes: tuple[AttributeSummary, ...]
    """A summary of each attribute."""
    findings: tuple[Finding, ...]
    """Faults, then notes, then what was not decided; each in the order of writing."""
    scope: tuple[str, ...]
    """What the search left out, in sentences."""

    @property
    def faults(self) -> list[Finding]:
        """The findings that are faults, without the notes and the undecided ones."""
        return [finding for finding in self.findings if finding.severity is Severity.FAULT]

    @property
    def finished(self) -> bool:
        """Whether the search came to its end within the time allowed."""
        return all(finding.kind is not Topic.OUT_OF_TIME for finding in self.findings)

    @property
    def ok(self) -> bool:
        """Whether the search finished and found no fault. Some findings may still be undecided."""
        return self.finished and not self.faults

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON values, as `whyso check --json` prints it."""
        return {
            "ok": self.ok,
            "finished": self.finished,
            "findings": [finding.to_dict() for finding in self.findings],
            "attributes": [attribute._asdict() for attribute in self.attributes],
            "scope": list(self.scope),
        }


def location(span: Span) -> dict[str, Any]:
    start = span.start - span.column + 1
    end = span.source.text.find("\n", start)
    line = span.source.text[start : None if end < 0 else end]
    return {
        "file": span.source.name,
        "line": span.line,
        "column": span.column,
        "source": line,
        "place": span.place,
    }


def as_json(entry: object) -> Any:
    if isinstance(entry, list):
        return [as_json(part) for part in entry]
    return type_of_value(entry).to_entry(entry) if isinstance(entry, Value) else entry


def case_text(case: Mapping[str, Entry]) -> str:
    """`age = 70, member = {a, b}`, as it would stand in a test."""
    return ", ".join(f"{name} = {entry_text(entry)}" for name, entry in case.items())


def entry_text(entry: Entry) -> str:
    if entry is None:
        return "no value"
    if not isinstance(entry, list):
        return str(as_json(entry)) if isinstance(entry, float) else written(entry)
    members = [", ".join(map(entry_text, member)) for member in entry]
    return "{" + ", ".join(f"({m})" if len(entry[0]) > 1 else m for m in members) + "}"
