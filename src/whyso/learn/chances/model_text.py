"""The model's own file with other numbers in it, and beside them the cases that they rest on."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from math import fsum
from typing import NamedTuple

import numpy as np

from whyso.api import KnowledgeBase, loads
from whyso.engine.engine import Engine
from whyso.engine.tabulation import tabulate
from whyso.formats import kb, problog
from whyso.formats.kb_edits import Edit, edited, path_from, seen_from
from whyso.formats.loader import suffix_of
from whyso.formats.networks import kb_writer
from whyso.formats.output import refuse_source, write_text
from whyso.language.draft import ChanceTable, DraftRule, NamesFile
from whyso.language.errors import Error
from whyso.language.limits import Limits
from whyso.language.model import KbText, Knowledge, Origin
from whyso.language.source import Source, Span
from whyso.learn.chances.marks import Distribution, Floats
from whyso.learn.supports import NOTE, support_note

DIGITS = 6


class Fitted(NamedTuple):
    """A model with learned chances. It is used as a `Learned` is."""

    text: str
    """The `.kb` or `.pl` file. That of a network is a `.kb`."""
    report: Sequence[str]
    """Lines that say what was learned, and from how many cases."""
    notes: Sequence[str]
    """What was left out or assumed."""
    log_likelihood: float
    """The natural logarithm of the probability of the cases under the learned model."""
    history: Sequence[float]
    """The log likelihood plus the log prior, at the start and after each round. It never falls."""
    name: str
    """The file that the text stands in for, from whose folder it names other files."""
    limits: Limits
    is_update: bool = False
    """The earlier numbers count towards the new ones, so the text may replace the file that it stands for."""
    sources: frozenset[str] = frozenset()
    """The files that were read, which `save` will not replace otherwise."""

    def load(self) -> KnowledgeBase:
        """The learned model, ready to query."""
        return loads(self._seen_from("."), f"learned{suffix_of(self.name)}", limits=self.limits)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the text, or for a network any format that `KnowledgeBase.save` writes."""
        name, own = os.fspath(path), suffix_of(self.name)
        refuse_source(path, self.sources - {os.path.realpath(self.name)} if self.is_update else self.sources)
        if suffix_of(name) == own:
            write_text(path, self._seen_from(os.path.dirname(name) or "."))
        elif own == ".pl":
            raise Error(f'a ProbLog program cannot be written as "{name}"', hint="end the name in .pl")
        else:
            self.load().save(path)

    def _seen_from(self, folder: str) -> str:
        source = Source(self.name, self.text)
        if suffix_of(self.name) != ".pl":
            return seen_from(KbText(source, os.path.abspath(self.name)), folder)
        edits = []
        for statement in problog.parse(source, self.limits).statements:
            if isinstance(statement, NamesFile) and not os.path.isabs(statement.path.text):
                name, span = statement.path
                path = path_from(folder, os.path.join(os.path.dirname(self.name), name))
                if path != name and (found := re.search(_as_named(name), span.text)):
                    quoted = "'" + path.replace("'", "''") + "'"
                    edits.append((span.start + found.start(), span.start + found.end(), quoted))
        return edited(self.text, edits)

    def __repr__(self) -> str:
        return f"<Fitted: {self.report[0]}>"


def _as_named(file: str) -> str:
    """A directive names a file with or without its suffix and quotes."""
    return rf"""(?<=[(\[,\s])(['"]?){re.escape(file.removesuffix(".pl"))}(?:\.pl)?\1(?=\s*[)\],])"""


def noted_supports(distributions: Sequence[Distribution]) -> list[float | None]:
    supports: list[float | None] = [None] * len(distributions)
    for (start, end), numbers in _by_line([_last_span(each) for each in distributions]).items():
        note = NOTE.search(distributions[numbers[0]].span.source.text[start:end])
        if note and len(figures := note[1].split(", ")) == len(numbers):
            for number, figure in zip(numbers, figures, strict=True):
                supports[number] = float(figure)
    return supports


def rewritten(
    distributions: Sequence[Distribution], parts: Floats, supports: Floats, is_new: Sequence[bool], sign: str
) -> str:
    """`sign` starts a comment. A distribution that is not new stays as it was written."""
    text = distributions[0].span.source.text
    edits = _notes(text, [_last_span(each) for each in distributions], supports, sign)
    for each in (each for each, changes in zip(distributions, is_new, strict=True) if changes):
        numbers = parts[each.places].tolist() if each.is_quantity else rounded(parts[each.places], each.total)
        for span, chance in zip(each.spans, numbers, strict=True):
            if span:
                form = "~{}" if span.text[0] == "~" else "t({})" if span.text[0] == "t" else "{}"
                digits = 15 if each.is_quantity else 12
                edits.append((span.start, span.end, form.format(f"{chance:.{digits}g}")))
    return edited(text, edits)


def network_text(
    knowledge: Knowledge,
    distributions: Sequence[Distribution],
    parts: Floats,
    supports: Floats,
    is_new: Sequence[bool],
    limits: Limits,
) -> str:
    rows: dict[str, list[Sequence[float]]] = {}
    noted: dict[str, list[float]] = {}
    for each, support, changes in zip(distributions, supports.tolist(), is_new, strict=True):
        rows.setdefault(each.subject, []).append(rounded(parts[each.places], 1) if changes else each.present)
        noted.setdefault(each.subject, []).append(support)
    attributes = dict(knowledge.attributes)
    for name, own in rows.items():
        (table,) = attributes[name].tables
        learned = table._replace(weights=np.reshape(own, table.weights.shape))
        attributes[name] = attributes[name]._replace(tables=(learned,))
    network = tabulate(Engine(knowledge._replace(attributes=attributes), limits), keeps_causes=True)
    text = kb_writer.write(network)
    tabled = [variable.name for variable in network.variables.values() if variable.weights is not None]
    written = [
        [row.span for row in statement.rows] if isinstance(statement, ChanceTable) else [statement.span]
        for statement in kb.parse(Source("learned.kb", text), limits).statements
        if isinstance(statement, ChanceTable)
        or (isinstance(statement, DraftRule) and statement.origin is Origin.CHANCE)
    ]
    pairs = [
        pair
        for name, spans in zip(tabled, written, strict=True)
        for pair in zip(spans, noted.get(name, ()), strict=False)
    ]
    return edited(text, _notes(text, [span for span, _ in pairs], [support for _, support in pairs], "#"))


def rounded(parts: Floats, total: float) -> list[float]:
    """Few digits. The largest takes up the difference, so the sum is kept and no chance is lost to 0."""
    chances = [float(f"{part * total:.{DIGITS}g}") for part in parts.tolist()]
    largest = int(parts.argmax())
    chances[largest] = round(total - fsum(chances[:largest] + chances[largest + 1 :]), 12)
    return chances


def _last_span(distribution: Distribution) -> Span:
    return max(filter(None, distribution.spans), key=lambda span: span.end, default=distribution.span)


def _by_line(spans: Sequence[Span]) -> dict[tuple[int, int], list[int]]:
    """By where their last line starts and ends, the numbers of the spans, from left to right."""
    lines: dict[tuple[int, int], list[int]] = {}
    for number in sorted(range(len(spans)), key=lambda number: spans[number].end):
        source, _, end = spans[number]
        stop = source.text.find("\n", end)
        line = source.text.rfind("\n", 0, end) + 1, len(source.text) if stop < 0 else stop
        lines.setdefault(line, []).append(number)
    return lines


def _notes(text: str, spans: Sequence[Span], supports: Sequence[float] | Floats, sign: str) -> list[Edit]:
    edits = []
    for (start, end), numbers in _by_line(spans).items():
        kept = NOTE.sub("", text[start:end]).rstrip()
        edits.append((start + len(kept), end, f"  {sign} {support_note(supports[n] for n in numbers)}"))
    return edits
