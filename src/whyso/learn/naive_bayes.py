"""Naive Bayes: each column is evidence about the class, independent of the others."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Unpack

import numpy as np

from whyso.language.errors import counted, listed
from whyso.language.types import shown
from whyso.learn.count_tables import chance_lines, check_smoothing, declarations
from whyso.learn.cuts import (
    StatedCuts,
    banded,
    gaps,
    has_few_whole_numbers,
    supervised_cuts,
    with_stated_cuts,
)
from whyso.learn.examples import check_classes, examples_of
from whyso.learn.features import MISSING, NO_CODES, Codes, Feature, place_among
from whyso.learn.folds import Folds, Predictor, Scorer
from whyso.learn.gaps import Families
from whyso.learn.learned import Learned, document, in_words, sentence, speller_of, with_sources
from whyso.learn.structure.blanks import behind_blanks, blankness, unidentified, unverified
from whyso.learn.training_table import TableOptions, TrainingTable
from whyso.tables.columns import Mask


@with_sources
def bayes(
    table: object,
    target: str | None = None,
    *,
    cuts: StatedCuts | None = None,
    smoothing: float = 1,
    folds: int | None = None,
    seed: int = 0,
    **options: Unpack[TableOptions],
) -> Learned:
    """The chance of each class of the column `target`, by default the last, given the others.

    `smoothing` is added to the count of each value within each class.
    """
    check_smoothing(smoothing)
    testing = Folds(folds, seed, options)
    source = TrainingTable(table, [] if target is None else [target], options)
    heading, remarks = source.target(target)
    name, columns, notes = examples_of(source, heading)
    features = with_stated_cuts(columns, cuts)
    classes = features.pop(place_among(heading, columns))
    check_classes(classes)
    classes = classes.as_categories()
    features = [_coded(each) if has_few_whole_numbers(each) else each for each in features]
    paragraphs, own_notes, selecting = _model(features, classes, smoothing)
    if cases := [case for each in selecting for case in unverified(each, classes)]:
        raise unidentified(classes, cases, ", or use learn network, which also draws on the other columns")
    notes = remarks + notes + own_notes

    def learn(rows: Mask) -> Predictor:
        statements, *_ = _model(
            [each.take(rows).compacted() for each in features], classes.take(rows), smoothing
        )
        return partial(Scorer(statements, columns), classes)

    held_out = testing.of_classes(classes, partial(Scorer(paragraphs, columns), classes), learn)
    report = [
        f"Naive Bayes for {classes.name}, learned from {counted(len(classes.codes), 'row')} of {name}.",
        *held_out.report,
    ]
    counting = f"Each chance is a count of rows plus {shown(smoothing)}, over the total of such counts."
    title = [f"title {sentence(f'Chances of {in_words(classes.name)}')}"]
    text = document([*report, *notes, counting], title, *paragraphs)
    return Learned(text, [*report, *held_out.details], notes, validation=held_out.validation)


def _coded(feature: Feature) -> Feature:
    """Two numbers are values, such as 0 and 1. More are a range each, so that a new number is accepted."""
    return feature.as_categories() if feature.size <= 2 else banded(feature, gaps(feature))


def _model(
    features: Sequence[Feature], classes: Feature, smoothing: float
) -> tuple[list[list[str]], list[str], list[Feature]]:
    """The statements, notes on them, and the columns that predict whether a row has a class."""
    selecting = _selecting(features, classes)
    cut = list(features)
    for place, feature in enumerate(features):
        if feature.is_measured:
            cuts = supervised_cuts(feature, classes)
            cut[place] = banded(feature, np.union1d(cuts, selecting.get(place, cuts)))
    # In a row with no class, only the columns that predict its absence are read. That removes the bias,
    # whereas on all columns EM would find clusters in place of the classes, since naive Bayes is seldom true
    # (Cozman and Cohen, 2002).
    is_blank = classes.codes == MISSING
    variables = [classes] + [
        each if place in selecting else each._replace(codes=np.where(is_blank, MISSING, each.codes))
        for place, each in enumerate(cut)
        if each.size > 1
    ]
    families = [[0], *([0, place] for place in range(1, len(variables)))]
    codes, sizes = np.array([each.codes for each in variables]), [each.size for each in variables]
    counts, speller = Families(codes, sizes, families).counts(smoothing, 0).tables, speller_of(variables)
    tables = [
        chance_lines([variables[place] for place in family], own, smoothing * (family != [0]), speller, True)
        for family, own in zip(families, counts, strict=True)
    ]
    paragraphs = [
        *declarations(variables, classes.name, speller),
        *tables,
        [f"goal {speller.name(classes.name)}"],
    ]
    flat = [each.name for each in cut if each.size <= 1]
    notes = [f"Left out, as no cut says anything about the class: {listed(flat)}."] if flat else []
    if classes.blanks:
        notes.append(f"The class of {counted(classes.blanks, 'row')} is empty, and is estimated by EM.")
    return paragraphs, notes, [cut[place] for place in selecting]


def _selecting(features: Sequence[Feature], classes: Feature) -> dict[int, Codes]:
    """The columns that predict whether a row has a class, by their places, with the cuts at which they do."""
    if not (classes.blanks and features):
        return {}
    cuts = [supervised_cuts(each, blankness(classes)) if each.is_measured else NO_CODES for each in features]
    columns = [banded(f, own) if f.is_measured else f for f, own in zip(features, cuts, strict=True)]
    codes = np.array([np.where(each.codes == MISSING, each.size, each.codes) for each in columns])
    return {place: cuts[place] for place in behind_blanks(codes, classes)}
