"""The ranges into which a network cuts its columns of numbers and dates."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from whyso.learn.cuts import banded, has_few_whole_numbers, predictive_cuts, quantile_cuts
from whyso.learn.features import NO_CODES, Feature
from whyso.learn.structure.arcs import information
from whyso.learn.structure.blanks import blankness
from whyso.learn.structure.constraints import Constraints
from whyso.learn.structure.search import tree

BANDS = 4
PASSES = 2
# Beside a whole number with fewer rows than this, there will be others that the table lacks.
FEWEST_ROWS_A_CODE = 5


def fixed_for_folds(column: Feature, is_target: bool) -> Feature:
    """Codes become values, and a target of numbers becomes ranges, so that every fold has the same ones."""
    if has_few_whole_numbers(column) and (
        is_target or column.size <= 2 or column.counts().min() >= FEWEST_ROWS_A_CODE
    ):
        return column.as_categories()
    return banded(column, quantile_cuts(column, BANDS)) if is_target and column.is_measured else column


def ranged(columns: Sequence[Feature], target: int | None) -> list[Feature]:
    """Each column is cut where the target changes, or else where its neighbours do, or else evenly."""
    variables, undecided = list(columns), []
    # A threshold that decides whether the target is filled in must be a cut too, or EM cannot allow for it.
    guides = [] if target is None else [columns[target]]
    guides += [blankness(each) for each in guides if each.blanks]
    for place, column in enumerate(columns):
        if column.is_measured:
            cuts = predictive_cuts(column, guides) if guides else NO_CODES
            variables[place] = banded(column, cuts if len(cuts) else quantile_cuts(column, BANDS))
            undecided += [] if len(cuts) else [place]
    no_arcs = np.zeros((len(columns), len(columns)), np.bool_)
    for _ in range(PASSES if undecided else 0):
        parents = tree(
            information(variables), Constraints(no_arcs, no_arcs, 1, np.zeros(len(columns), np.intp)), 0
        )
        for place in undecided:
            near = [v for p, v in enumerate(variables) if parents[place] >> p & 1 or parents[p] >> place & 1]
            if len(cuts := predictive_cuts(columns[place], near)):
                variables[place] = banded(columns[place], cuts)
    return variables
