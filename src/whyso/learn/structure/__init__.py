"""A Bayesian network from a table: its ranges, its arcs, and then its chances."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import NamedTuple, Unpack

import numpy as np

from whyso.language.arc_notes import arc_note
from whyso.language.errors import CaseError, Error, counted, listed
from whyso.learn.count_tables import chance_lines, check_smoothing, declarations, separated
from whyso.learn.cuts import StatedCuts, cut_like, with_stated_cuts
from whyso.learn.examples import read_examples
from whyso.learn.features import MISSING, Codes, Feature, Numbers, place_among
from whyso.learn.folds import Chances, Folds, Scorer
from whyso.learn.gaps import Counts, Families, narrow_tree
from whyso.learn.learned import (
    Learned,
    Progress,
    check_choice,
    document,
    sentence,
    speller_of,
    unwatched,
    with_sources,
    wrapped,
)
from whyso.learn.structure.arcs import Search, families_of
from whyso.learn.structure.blanks import unidentified, unverified
from whyso.learn.structure.constraints import Arc, Tier, read_constraints
from whyso.learn.structure.ranges import fixed_for_folds, ranged
from whyso.learn.training_table import TableOptions
from whyso.tables.columns import Mask
from whyso.tables.readers.grid import folded


@with_sources
def network(
    table: object,
    target: str | None = None,
    *,
    method: str = "tabu",
    score: str = "bdeu",
    require: Sequence[Arc] = (),
    forbid: Sequence[Arc] = (),
    tiers: Sequence[Tier] = (),
    cuts: StatedCuts | None = None,
    max_parents: int = 4,
    smoothing: float = 1,
    bootstrap: int = 0,
    folds: int | None = None,
    seed: int = 0,
    **options: Unpack[TableOptions],
) -> Learned:
    """A network over the columns. The `target`, if any, is its goal, and the root of a Chow-Liu tree.

    No arc leads to an earlier one of the `tiers`. `bootstrap` resamples give each arc a confidence.
    """
    method, score = {"chowliu": "chow-liu", "hillclimbing": "tabu"}.get(folded(method), method), score.lower()
    check_choice("method", method, ["tabu", "chow-liu"])
    check_choice("score", score, ["bic", "bdeu"])
    check_smoothing(smoothing)
    if not isinstance(bootstrap, Integral) or isinstance(bootstrap, bool) or bootstrap < 0:
        raise Error(f"the bootstrap cannot be {bootstrap!r}", hint="give a number of resamples, such as 100")
    testing, progress = Folds(folds, seed, options), options.get("progress") or unwatched
    source, cells, notes = read_examples(table, target, options)
    if not cells:
        raise CaseError(f"{source} has no column to learn from", hint=" ".join(notes))
    goal = None if target is None else place_among(target, cells)
    columns = [
        fixed_for_folds(each, place == goal) for place, each in enumerate(with_stated_cuts(cells, cuts))
    ]
    search = Search(
        method, score, read_constraints(columns, require, forbid, tiers, max_parents), goal or 0, seed
    )
    found = _learned(columns, goal, search, smoothing, progress)
    notes += [] if goal is None else _check_verification(found, goal)
    confidence = search.confidence(found.variables, bootstrap, progress) if bootstrap else None
    statements = found.statements(confidence)

    def chances(own: Sequence[Feature], rows: Mask) -> Chances:
        part = [each.take(rows).compacted() for each in own]
        return _learned(part, goal, search, smoothing, unwatched).chances(cells, own, seed)

    if goal is None:
        # Each column is predicted as one of its ranges, so all folds must have the same ones.
        held_out = testing.of_columns(found.variables, partial(chances, found.variables))
    else:
        whole = partial(found.chances(cells, columns, seed), classes := columns[goal])
        held_out = testing.of_classes(classes, whole, lambda rows: partial(chances(columns, rows), classes))
    notes += _remarks(cells, found)
    how = (
        "the Chow-Liu method"
        if method == "chow-liu"
        else f"hill climbing under {'BIC' if score == 'bic' else 'BDeu'}"
    )
    arcs = sum(len(family) - 1 for family in found.families)
    report = [
        f"A network of {counted(len(columns), 'variable')} and {counted(arcs, 'arc')},"
        f" learned by {how} from {counted(len(columns[0].codes), 'row')} of {source}.",
        *held_out.report,
    ]
    if confidence is not None:
        report.append(
            f"An arc's confidence is the share of {counted(bootstrap, 'resample')} that join its two ends."
        )
        notes += _confidence_notes(found, confidence)
    text = document(
        [*report, *notes, "An arc shows dependence. A table alone seldom shows which end is the cause."],
        [f"title {sentence(f'A network from {source}')}"],
        *statements,
    )
    return Learned(text, [*report, *held_out.details], notes, validation=held_out.validation)


class _Network(NamedTuple):
    variables: list[Feature]
    goal: int | None
    families: list[list[int]]
    counts: Counts
    smoothing: float

    def statements(self, confidence: Numbers | None = None) -> list[list[str]]:
        speller, names = speller_of(self.variables), [each.name for each in self.variables]
        target = None if self.goal is None else names[self.goal]
        paragraphs = declarations(self.variables, target, speller)
        for (*parents, child), counts in zip(self.families, self.counts.tables, strict=True):
            family = [self.variables[place] for place in (*parents, child)]
            note = ""
            if confidence is not None:
                note = arc_note(
                    {speller.name(names[parent]): confidence[parent, child] for parent in parents}
                )
            paragraphs.append(chance_lines(family, counts, self.smoothing, speller, False, note))
        goals = separated(list(map(speller.name, names if target is None else [target])))
        return [*paragraphs, wrapped(["goal", *goals], "", "    ")]

    def chances(self, cells: Sequence[Feature], columns: Sequence[Feature], seed: int) -> Chances:
        """By the engine, unless the network is so wide that exact answers would take too long."""
        sizes = [each.size for each in self.variables]
        if narrow_tree(sizes, list(map(tuple, self.families))):
            return Scorer(self.statements(), cells)
        codes = np.array([cut_like(*pair).codes for pair in zip(columns, self.variables, strict=True)])

        def sampled(goal: Feature, rows: Codes) -> Numbers:
            own, place = codes[:, rows], place_among(goal.name, self.variables)
            own[place] = MISSING
            return Families(own, sizes, self.families).posterior(
                place, self.counts.tables, self.smoothing, seed
            )

        return sampled


def _learned(
    columns: Sequence[Feature], goal: int | None, search: Search, smoothing: float, progress: Progress
) -> _Network:
    variables = ranged(columns, goal)
    search.constraints.check_sizes(variables)
    families = families_of(search.parents(variables, progress))
    codes, sizes = np.array([each.codes for each in variables]), [each.size for each in variables]
    return _Network(
        variables, goal, families, Families(codes, sizes, families).counts(smoothing, search.seed), smoothing
    )


def _check_verification(found: _Network, goal: int) -> list[str]:
    """Where a test decides who is diagnosed, only a sign that is independent of it shows what it misses."""
    classes, cases = found.variables[goal], []
    for place, variable in enumerate(found.variables):
        if own := unverified(variable, classes):
            signs = {each for family in found.families if goal in family for each in family}
            if not signs.difference([goal], *(family for family in found.families if place in family)):
                raise unidentified(classes, own)
            cases += own
    note = (
        f"{classes.name} is hardly ever filled in where {listed(cases)}, so its chances there are inferred"
        " from the other columns. To check them, fill it in for a sample of such rows."
    )
    return [note] if cases else []


def _remarks(cells: Sequence[Feature], found: _Network) -> list[str]:
    cut = [c.name for c, v in zip(cells, found.variables, strict=True) if c.is_measured and v.type.is_ordered]
    gaps = sum(each.blanks for each in cells)
    notes = [f"Cut into ranges: {listed(cut)}. To choose the cuts, use --cuts."] if cut else []
    notes += [f"The chances allow for {counted(gaps, 'empty cell')}, by EM."] if gaps else []
    if not found.counts.has_settled:
        notes.append("EM had not settled, so some chances rest on few cells.")
    if found.goal is not None and all(found.goal not in each for each in found.families if len(each) > 1):
        notes.append(
            f"No arc joins {cells[found.goal].name} to another column, so every case gets the same answer."
        )
    return notes


def _confidence_notes(found: _Network, confidence: Numbers) -> list[str]:
    names = [each.name for each in found.variables]
    arcs = [(parent, child) for *parents, child in found.families for parent in parents]
    weak = [f"{names[a]} -> {names[b]} ({confidence[a, b]:.0%})" for a, b in arcs if confidence[a, b] < 0.5]
    absent = [
        f"{names[a]} with {names[b]} ({confidence[a, b]:.0%})"
        for a, b in np.argwhere(np.triu(confidence > 0.5)).tolist()
        if (a, b) not in arcs and (b, a) not in arcs
    ]
    notes = [f"Found in fewer than half of the resamples: {listed(weak)}."] if weak else []
    return notes + ([f"Joined in most resamples, but not here: {listed(absent)}."] if absent else [])
