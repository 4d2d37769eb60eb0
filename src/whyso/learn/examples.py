"""Which columns and rows of a table are learned from, with notes on the others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

from whyso.language.errors import CaseError, counted, listed
from whyso.language.types import ANY, Value, shown
from whyso.language.types.base import quoted
from whyso.learn.features import (
    MISSING,
    MOST_NUMBERED_CATEGORIES,
    Feature,
    is_identifier,
)
from whyso.learn.training_table import TableOptions, TrainingTable
from whyso.tables.conventions import NOTHING


class Examples(NamedTuple):
    source: str
    """The file's name, or "a data frame"."""
    features: list[Feature]
    notes: list[str]
    """What was left out or assumed."""


def read_examples(table: object, target: str | None, options: TableOptions) -> Examples:
    """The wanted columns in the table's order, for a model of their chances. The target is always kept."""
    source = TrainingTable(table, [] if target is None else [target], options)
    return examples_of(source, None if target is None else source.heading(target))


def examples_of(source: TrainingTable, target: str | None) -> Examples:
    wanted = {target, *source.chosen()}
    headings = [heading for heading in source.headings if heading in wanted]
    columns = source.read(dict.fromkeys(headings, ANY))
    if target is not None and not columns[headings.index(target)].counts().any():
        check_classes(columns[headings.index(target)])
    return Examples(source.name, *useful(source, headings, columns, target, reads_gaps=False))


def read_labelled(table: object, target: str | None, options: TableOptions) -> tuple[Examples, Feature]:
    """The rows that have a class, and those classes. With no `target`, they are in the last column."""
    source = TrainingTable(table, [] if target is None else [target], options)
    heading, remarks = source.target(target)
    headings = [each for each in source.chosen() if each != heading]
    *columns, classes = source.read(dict.fromkeys([*headings, heading], ANY), as_spelt=[heading])
    labelled = classes.codes != MISSING
    check_classes(classes)
    features, notes = useful(source, headings, [column.take(labelled) for column in columns])
    classes = classes.as_categories()
    notes += unlabelled(classes) + _doubtful_values([classes])
    return Examples(source.name, features, remarks + notes), classes.take(labelled)


def unlabelled(classes: Feature) -> list[str]:
    rows = classes.blanks
    caution = "Support and accuracy describe the other rows, which may not be typical."
    return [f"Left out: {counted(rows, 'row')} with no {classes.name}. {caution}"] if rows else []


def useful(
    source: TrainingTable,
    headings: Sequence[str],
    columns: Iterable[Feature],
    kept: str | None = None,
    reads_gaps: bool = True,
) -> tuple[list[Feature], list[str]]:
    """The columns that can tell rows apart without merely naming them, and notes on the others.

    To a learner that `reads_gaps`, a column with one value still tells the rows that have it from the rest.
    """
    features = []
    left_out: dict[str, list[str]] = {}
    for heading, feature in zip(headings, columns, strict=True):
        counts = feature.counts()
        if heading == kept:
            features.append(feature)
        elif not counts.any() or counts.max() == len(feature.codes):
            left_out.setdefault("the same in every row", []).append(feature.name)
        elif counts.max() == counts.sum() and not reads_gaps:
            left_out.setdefault("the same in every cell that is not empty", []).append(feature.name)
        elif source.options.get("features") is None and is_identifier(
            feature, is_first=heading == source.headings[0]
        ):
            left_out.setdefault("different in nearly every row, like a name", []).append(feature.name)
        else:
            features.append(feature)
    notes = [f"Left out, as {reason}: {listed(names)}." for reason, names in left_out.items()]
    return features, source.notes + notes + _doubtful_values(features)


def check_classes(classes: Feature) -> None:
    rows = len(classes.codes) - classes.blanks
    hint = "name the column of classes with --target (target= in Python)"
    if not rows:
        raise CaseError(f'the target "{classes.name}" is empty in every row', hint=hint)
    if classes.size > max(rows / 2, MOST_NUMBERED_CATEGORIES):
        cause = f'the target "{classes.name}" has {classes.size:,} different values in {rows:,} rows'
        raise CaseError(cause, hint=f"{hint}, or group its values into a few classes first")


def _doubtful_values(features: Sequence[Feature]) -> list[str]:
    """Only the user knows whether NA is a value or a gap, and whether two similar words are one."""
    columns: dict[str, list[str]] = {}
    notes = []
    for feature in features:
        texts = [value for value in feature.values if isinstance(value, str)]
        if 0 < 2 * len(texts) < len(feature.values):
            notes.append(
                f"The values of {feature.name} are taken as mere labels, as {quoted(texts[0])} is text."
            )
        outlines: dict[str, Value] = {}
        for value in feature.values:
            if isinstance(value, str) and value.casefold() in NOTHING - {"none"}:
                columns.setdefault(value, []).append(feature.name)
            outline = normalize("NFKC", shown(value)).casefold().replace("_", " ").rstrip(".,;")
            if (twin := outlines.setdefault(" ".join(outline.split()), value)) != value:
                notes.append(f"{quoted(twin)} and {quoted(value)} are taken as two values of {feature.name}.")
    return notes + [
        f'"{value}" is taken as a value of {listed(names, 4)}. If it means unknown, say so with --missing.'
        for value, names in columns.items()
    ]
