"""Naive Bayes: each column is evidence about the class, independent of the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from whyso.formats.kb_text import Speller, aligned, comment, quoted
from whyso.language.errors import listed
from whyso.language.types import NUMBER, WORD, YES_NO, shown
from whyso.learn.count_tables import (
    chance_lines,
    check_smoothing,
    fraction,
    joint_counts,
    outcomes_of,
    smoothed,
)
from whyso.learn.cuts import banded, gaps, has_few_whole_numbers, supervised_cuts
from whyso.learn.examples import TableOptions, read_labelled
from whyso.learn.features import Feature
from whyso.learn.learned import (
    Learned,
    asking,
    counted,
    document,
    fit_to_rows,
    in_words,
    sentence,
    speller_of,
    unused_name,
    unwatched,
    with_sources,
    wrapped,
)

HELPERS = ("prior", "log_odds", "odds", "total_odds")


@with_sources
def bayes(
    table: object, target: str | None = None, *, smoothing: float = 1, **options: Unpack[TableOptions]
) -> Learned:
    """The chance of each class of the column `target`, by default the last, given the others.

    `smoothing` is added to the count of each value within each class.
    """
    check_smoothing(smoothing)
    examples, classes = read_labelled(table, target, options)
    progress = options.get("progress") or unwatched
    inputs, words, ranges, flat = [], [], [], []
    for done, feature in enumerate(examples.features):
        progress("counting", done / len(examples.features))
        if feature.is_measured:
            cuts = gaps(feature) if has_few_whole_numbers(feature) else supervised_cuts(feature, classes)
            if not len(cuts):
                flat.append(feature.name)
                continue
            ranges.append(banded(feature, cuts))
        else:
            words.append(feature)
        inputs.append(feature)
    notes = examples.notes + [f"Left out, as no cut says anything about the class: {listed(flat)}."] * bool(
        flat
    )
    rows = counted(len(classes.codes), "row")
    report = [
        f"Naive Bayes for {classes.name}, learned from {rows} of {examples.source}.",
        fit_to_rows(_right(words + ranges, classes, smoothing), classes),
    ]
    speller = speller_of([*inputs, classes])
    counting = f"Each chance is a count of rows plus {shown(smoothing)}, over the total of such counts."
    text = document(
        [*report, *notes, counting],
        [f"title {sentence(f'Chances of {in_words(classes.name)}')}"],
        [line for feature in inputs for line in asking(feature, speller)],
        speller.declaration("let", classes.name),
        *(
            _prior_given_numbers(ranges, classes, smoothing, speller)
            if ranges
            else [chance_lines([classes], 0, speller, exact=True)]
        ),
        *(chance_lines([classes, feature], smoothing, speller, exact=True) for feature in words),
        [f"goal {speller.name(classes.name)}"],
    )
    return Learned(text, report, notes)


def _right(features: Sequence[Feature], classes: Feature, smoothing: float) -> int:
    """The rows whose own class is the likeliest."""
    with np.errstate(divide="ignore"):
        scores = np.tile(np.log(classes.counts()), (len(classes.codes), 1))
        for feature in features:
            weights = smoothed(joint_counts([classes, feature]), smoothing)
            likelihoods = np.log(weights / weights.sum(axis=1, keepdims=True)).T
            scores += np.vstack([likelihoods, np.zeros(classes.size)])[feature.codes]
    return int(np.count_nonzero(scores.argmax(axis=1) == classes.codes))


def _prior_given_numbers(
    ranges: Sequence[Feature], classes: Feature, smoothing: float, speller: Speller
) -> list[list[str]]:
    """A number cannot be observed as a chance attribute is, so Bayes' rule for those is written out."""
    types, helpers = dict(speller.types), []
    likelihoods = (f"{f.name}_likelihood" if WORD.fullmatch(f.name) else "likelihood" for f in ranges)
    for wanted in (*HELPERS, *likelihoods):
        helpers.append(unused_name(wanted.lower(), [*types, *map(shown, classes.values)]))
        types[helpers[-1]] = NUMBER
    speller = Speller(types)
    prior, log_odds, odds, total, *tables = map(speller.name, helpers)
    members = [quoted(value) if isinstance(value, str) else speller.value(value) for value in classes.values]
    rows = len(classes.codes)
    priors = [
        f"fact {prior}({c}) = {fraction(n, rows)}" for c, n in zip(members, classes.counts(), strict=True)
    ]
    shares = [f"{odds}({member}) / {total}" for member in members]
    outcomes = shares[1:] if classes.type is YES_NO else outcomes_of(classes, shares, speller)
    return [
        *(
            _likelihood_table(name, feature, classes, members, smoothing, speller)
            for name, feature in zip(tables, ranges, strict=True)
        ),
        [
            *comment("Bayes' rule for the numbers, in logarithms so that many small chances do not vanish."),
            *priors,
            *wrapped(
                [f"let {log_odds}(Class) = log({prior}(Class))", *(f"+ log({t}(Class))" for t in tables)],
                "",
                "    ",
            ),
            f"let {odds}(Class) = exp({log_odds}(Class) - max({log_odds}(Other) where {prior}(Other) > 0))",
            f"let {total} = sum({odds}(Class) where {prior}(Class) > 0)",
            *wrapped([f"chance {speller.name(classes.name)}:", *outcomes], "", "    "),
        ],
    ]


def _likelihood_table(
    name: str, feature: Feature, classes: Feature, members: Sequence[str], smoothing: float, speller: Speller
) -> list[str]:
    counts = joint_counts([classes, feature])
    rows = [
        # With no smoothing a chance may be 0, which has no logarithm.
        [
            "yes,",
            f"{member},",
            str(band),
            "->",
            fraction(weight or 1e-300, weights.sum()),
            f" # {counted(n, 'row')}",
        ]
        for member, seen, weights in zip(members, counts.tolist(), smoothed(counts, smoothing), strict=True)
        for band, n, weight in zip(feature.values, seen, weights, strict=True)
    ]
    column = speller.name(feature.name)
    lines = aligned([*rows, ["no,", "any,", "any", "->", "1"]])
    return [f"table {name}(Class) given known({column}), Class, {column}", *(f"  {line}" for line in lines)]
