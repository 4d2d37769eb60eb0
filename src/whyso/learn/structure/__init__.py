"""A Bayesian network from a table: its arcs, and then its chances."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import combinations
from typing import TypeAlias, Unpack

import numpy as np

from whyso.language.errors import CaseError, Error, listed, suggestion
from whyso.learn.count_tables import chance_lines, check_smoothing, joint_counts, separated
from whyso.learn.cuts import banded, has_few_whole_numbers, quantile_cuts
from whyso.learn.examples import TableOptions, read_examples
from whyso.learn.features import MISSING, Feature, Numbers
from whyso.learn.learned import (
    Learned,
    Progress,
    asking,
    check_choice,
    check_seed,
    counted,
    document,
    sentence,
    speller_of,
    unwatched,
    with_sources,
    wrapped,
)
from whyso.learn.structure.gaps import redraw
from whyso.learn.structure.scores import MOST_CELLS, Members, Scores, members
from whyso.learn.structure.search import Climber, Constraints, ancestors_of, parents_of, tree
from whyso.tables.columns import Mask
from whyso.tables.readers.grid import folded

Arc: TypeAlias = str | tuple[str, str]
"""A parent and its child: a pair, or one text with `->` or a comma between them."""

BANDS = 4
FILLINGS = 6


@with_sources
def network(
    table: object,
    target: str | None = None,
    *,
    method: str = "tabu",
    score: str = "bdeu",
    require: Sequence[Arc] = (),
    forbid: Sequence[Arc] = (),
    max_parents: int = 4,
    smoothing: float = 1,
    seed: int = 0,
    **options: Unpack[TableOptions],
) -> Learned:
    """A network over the columns. The `target`, if any, is its goal, and the root of a Chow-Liu tree."""
    method, score = {"chowliu": "chow-liu", "hillclimbing": "tabu"}.get(folded(method), method), score.lower()
    check_choice("method", method, ["tabu", "chow-liu"])
    check_choice("score", score, ["bic", "bdeu"])
    check_smoothing(smoothing)
    check_seed(seed)
    source, columns, notes = read_examples(table, options, [] if target is None else [target])
    if not columns:
        raise CaseError(f"{source} has no column to learn from", hint=" ".join(notes))
    names = [column.name for column in columns]
    variables = [_variable(column, notes) for column in columns]
    constraints = _constraints(variables, names, require, forbid, max_parents)
    goals = list(range(len(names))) if target is None else _places(target, names)
    if method == "tabu":
        parents = _climbed(variables, score, constraints, seed, options.get("progress") or unwatched)
        how = f"hill climbing under {'BIC' if score == 'bic' else 'BDeu'}"
    else:
        parents, how = tree(_information(variables), constraints, goals[0]), "the Chow-Liu method"
    arcs, rows = sum(each.bit_count() for each in parents), len(variables[0].codes)
    report = [
        f"A network of {counted(len(variables), 'variable')} and {counted(arcs, 'arc')},"
        f" learned by {how} from {counted(rows, 'row')} of {source}."
    ]
    speller, ancestors = speller_of(variables), ancestors_of(parents)
    order = sorted(range(len(variables)), key=lambda child: ancestors[child].bit_count())
    families = ([variables[place] for place in (*members(parents[child]), child)] for child in order)
    text = document(
        [*report, *notes, "An arc shows dependence. A table alone seldom shows which end is the cause."],
        [f"title {sentence(f'A network from {source}')}"],
        [line for variable in variables for line in asking(variable, speller)],
        *(chance_lines(family, smoothing, speller, exact=False) for family in families),
        wrapped(["goal", *separated([speller.name(variables[goal].name) for goal in goals])], "", "    "),
    )
    return Learned(text, report, notes)


def _variable(column: Feature, notes: list[str]) -> Feature:
    if not column.is_measured or has_few_whole_numbers(column):
        return column.as_categories()
    notes.append(f"{column.name} is cut into ranges of about equal size.")
    return banded(column, quantile_cuts(column, BANDS))


def _climbed(
    variables: Sequence[Feature], score: str, constraints: Constraints, seed: int, progress: Progress
) -> list[Members]:
    codes, sizes = np.array([variable.codes for variable in variables]), [v.size for v in variables]
    empty, parents = codes == MISSING, parents_of(constraints.required)
    if empty.any():
        # A tree needs only pairs of cells, so it gives the first draws without any bias from earlier ones.
        random, guide = np.random.default_rng(seed), tree(_information(variables), constraints, 0)
        for row, gaps in zip(codes, empty, strict=True):
            row[gaps] = random.choice(row[~gaps], gaps.sum())
        for done in range(FILLINGS):
            progress("filling empty cells", done / FILLINGS)
            redraw(codes, empty, sizes, guide, random)
            guide = Climber(Scores(codes, sizes, score), constraints, parents).search(seed, unwatched)
        return guide
    return Climber(Scores(codes, sizes, score), constraints, parents).search(seed, progress)


def _information(variables: Sequence[Feature]) -> Numbers:
    """The mutual information of each pair, from the rows that have both."""
    information = np.zeros((len(variables), len(variables)))
    for a, b in combinations(range(len(variables)), 2):
        counts = joint_counts([variables[a], variables[b]])
        seen, total = counts > 0, max(int(counts.sum()), 1)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / total
        information[a, b] = information[b, a] = counts[seen] @ np.log(counts[seen] / expected[seen]) / total
    return information.round(12)


def _constraints(
    variables: Sequence[Feature],
    names: Sequence[str],
    require: Sequence[Arc],
    forbid: Sequence[Arc],
    most: int,
) -> Constraints:
    if not isinstance(most, int) or most < 0:
        raise Error(f"the most parents cannot be {most!r}", hint="give a whole number from 0")
    required, forbidden = _arcs(require, names), _arcs(forbid, names)
    for parent, child in np.argwhere(required & forbidden).tolist():
        raise Error(
            f"{names[parent]} -> {names[child]} is required and forbidden", hint="drop one of the two"
        )
    ancestors = ancestors_of(parents := parents_of(required))
    if circle := [name for place, name in enumerate(names) if ancestors[place] >> place & 1]:
        raise Error(
            f"the required arcs form a cycle through {listed(circle)}", hint="drop or turn one of them"
        )
    for child, each in enumerate(parents):
        if np.prod([float(variables[place].size) for place in members(each | 1 << child)]) > MOST_CELLS:
            cause = f"the required parents of {names[child]} make a table of over {MOST_CELLS:,} chances"
            raise Error(cause, hint="require fewer")
    return Constraints(required, forbidden, most)


def _arcs(arcs: Sequence[Arc], names: Sequence[str]) -> Mask:
    matrix = np.zeros((len(names), len(names)), np.bool_)
    for arc in [arcs] if isinstance(arcs, str) else arcs:
        ends = re.split("->" if "->" in arc else ",", arc) if isinstance(arc, str) else arc
        if len(ends) != 2:
            raise Error(
                f"{arc!r} is not an arc", hint='write the parent and then the child, as in "rain,wet"'
            )
        parents, children = (_places(end.strip(), names) for end in ends)
        if parents == children and len(parents) == 1 and "*" not in ends:
            raise Error(f"{arc!r} leads from a column to itself", hint="name two different columns")
        matrix[np.ix_(parents, children)] = True
    np.fill_diagonal(matrix, False)
    return matrix


def _places(name: str, names: Sequence[str]) -> list[int]:
    if name in names:
        return [names.index(name)]
    found = [place for place, each in enumerate(names) if name == "*" or folded(each) == folded(name)]
    if len(found) != 1 and name != "*":
        hint = suggestion(name, names) or f"the variables are {listed(names)}"
        raise CaseError(f'"{name}" is not a variable of the network', hint=hint)
    return found
