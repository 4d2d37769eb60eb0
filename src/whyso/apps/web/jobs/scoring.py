"""An uploaded table: scored, and summed up."""

from __future__ import annotations

import re
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import whyso
from whyso.apps.web.refusals import Refusal
from whyso.apps.web.settings import MEGABYTE
from whyso.tables.readers.reader import FORMATS

if TYPE_CHECKING:
    import polars as pl

    from whyso.engine.scoring.files import Tally

SUFFIX = re.compile(r"(\.[a-z]{1,7})?(\.gz)?\Z")
MOST_SCORED_BYTES = 200 * MEGABYTE
PREVIEW_ROWS, MOST_COLUMNS, MOST_VALUES, MOST_ERRORS = 10, 40, 6, 5


class Upload(NamedTuple):
    name: str
    content: bytes
    goals: Sequence[str]
    stated: Sequence[str]
    reading: whyso.Reading | None = None
    output_suffix: str = ""
    """With none, the output is UTF-8 with commas."""

    @property
    def suffixes(self) -> Sequence[str]:
        """That of the format and that of gzip. Either may be empty."""
        found = SUFFIX.search(self.name.lower())
        return found.groups("") if found else ("", "")

    @property
    def text_suffix(self) -> str:
        """The suffix under which a delimited upload keeps its delimiter."""
        own = self.suffixes[0]
        return own if own in (".csv", ".tsv") else ".csv" if own in FORMATS else ".txt"


class ColumnSummary(NamedTuple):
    name: str
    figures: list[tuple[str, str]]
    counts: list[tuple[str, int]]
    unknown: int


class Summary(NamedTuple):
    rows: int
    faulty: int
    errors: list[str]
    notes: list[str]
    columns: list[ColumnSummary]
    heading: list[str]
    preview: list[tuple[Any, ...]]


def score_csv(kb: whyso.KnowledgeBase, upload: Upload, folder: str) -> tuple[bytes, list[str]]:
    """The scored table as standard output would have it, and the notes."""
    scored, _, notes = _scored(kb, upload, folder)
    return scored, notes


def scored_file(kb: whyso.KnowledgeBase, upload: Upload, folder: str) -> bytes:
    return _scored(kb, upload, folder)[0]


def summarize(kb: whyso.KnowledgeBase, upload: Upload, folder: str) -> Summary:
    import polars as pl

    scored, tally, notes = _scored(kb, upload, folder)
    # As a row, the header may repeat a name or leave one out.
    cells = pl.read_csv(scored, infer_schema=False, has_header=False)
    heading, table = [name or "" for name in cells.row(0)], cells.slice(1)
    *answers, errors = table.get_columns()[-len(tally.added) :]
    shown = len(heading) if tally.errors else len(heading) - 1
    return Summary(
        tally.rows,
        tally.errors,
        errors.drop_nulls().head(MOST_ERRORS).to_list(),
        notes,
        [_summary(each.alias(name)) for each, name in zip(answers[:MOST_COLUMNS], tally.added, strict=False)],
        heading[:shown],
        [row[:shown] for row in table.head(PREVIEW_ROWS).rows()],
    )


def _scored(kb: whyso.KnowledgeBase, upload: Upload, folder: str) -> tuple[bytes, Tally, list[str]]:
    """Only the suffix of the upload's name is used, to say its format."""
    path = Path(f"upload{''.join(upload.suffixes)}")
    output = Path(f"scored{upload.output_suffix}")
    with _working_in(folder), warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", UserWarning)
        path.write_bytes(upload.content)
        try:
            tally = kb.score_file(
                path,
                *upload.goals,
                output=output,
                errors="column",
                reading=upload.reading,
                stated=upload.stated,
            )
        except whyso.Error as error:
            problems = (p._replace(cause=p.cause.replace(str(path), upload.name)) for p in error.problems)
            raise error.of(problems) from None
        if output.stat().st_size > MOST_SCORED_BYTES:
            cause = f"the scored table holds more than {MOST_SCORED_BYTES // MEGABYTE} MB"
            raise Refusal(422, cause, 'split it, or use "whyso score"')
        scored = output.read_bytes()
    return scored, tally, [str(note.message).replace(str(path), upload.name) for note in notes]


@contextmanager
def _working_in(folder: str) -> Iterator[None]:
    """Keep temporary files in the folder, and its path out of messages. A worker has one job at a time."""
    usual, tempfile.tempdir = tempfile.tempdir, folder
    try:
        with chdir(folder):
            yield
    finally:
        tempfile.tempdir = usual


def _summary(column: pl.Series) -> ColumnSummary:
    known = column.drop_nulls()
    numbers = known.cast(float, strict=False)
    if len(known) and not numbers.null_count():
        found: dict[str, Any] = {"Least": numbers.min(), "Median": numbers.median(), "Mean": numbers.mean()}
        found |= {"Greatest": numbers.max(), "Total": numbers.sum()}
        return ColumnSummary(
            column.name, [(n, _figure(f)) for n, f in found.items()], [], column.null_count()
        )
    counts = known.rename("value").value_counts().sort("count", "value", descending=[True, False])
    return ColumnSummary(column.name, [], counts.head(MOST_VALUES).rows(), column.null_count())


def _figure(number: float) -> str:
    return f"{number:,.2f}".removesuffix(".00") if abs(number) >= 10 else f"{number:.4g}"
