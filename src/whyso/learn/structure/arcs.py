"""The arcs of a network from a table that may have empty cells, and how often resamples of it agree."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from whyso.learn.count_tables import joint_counts
from whyso.learn.features import MISSING, Codes, Feature, Numbers
from whyso.learn.gaps import Families, roughly_filled
from whyso.learn.learned import Progress, unwatched
from whyso.learn.structure.blanks import behind_blanks
from whyso.learn.structure.constraints import Constraints
from whyso.learn.structure.scores import Members, Scores, ancestors_of, members, parents_of
from whyso.learn.structure.search import TabuSearch, tree
from whyso.tables.columns import Mask

FILLINGS = 4
SWEEPS = 4
# The chances that cells are drawn from need not be as close to their optimum as those that are written.
ROUGH_GAIN_A_ROW = 1e-3


class Search(NamedTuple):
    method: str
    score: str
    constraints: Constraints
    root: int
    seed: int

    def parents(self, variables: Sequence[Feature], progress: Progress = unwatched) -> list[Members]:
        """Gaps take structural EM in its stochastic form (Friedman, 1997): draw them, and search again."""
        codes, sizes = np.array([each.codes for each in variables]), [each.size for each in variables]
        if not (codes == MISSING).any():
            return self._of_whole(variables, codes, progress)
        random = np.random.default_rng(self.seed)
        filled = roughly_filled(codes, random)
        # If a test decides whether a diagnosis is filled in, the rows that have both understate their link.
        # Such a pair starts joined, and only the search on all the rows may part it.
        selected = np.zeros((len(variables), len(variables)), np.bool_)
        for place, variable in enumerate(variables):
            selected[place, behind_blanks(filled, variable)] = True
        selected |= selected.T
        # A tree needs only pairs of cells, so it gives the first draws without any bias from earlier ones.
        weights = information(variables)
        found = tree(weights + selected * weights.max(), self.constraints, self.root)
        for done in range(FILLINGS):
            progress("filling empty cells", done / FILLINGS)
            families = Families(codes, sizes, families_of(found))
            counts = families.counts(0.5, self.seed, ROUGH_GAIN_A_ROW).tables
            filled = families.drawn(filled, counts, SWEEPS, random)
            found = self._of_whole(variables, filled, unwatched)
            found = self._pruned(found, codes, filled, sizes, selected | self.constraints.required)
        return found

    def _pruned(
        self, parents: Sequence[Members], codes: Codes, filled: Codes, sizes: Sequence[int], spared: Mask
    ) -> list[Members]:
        """Drawn cells repeat the arcs that they came from, so each must pay in the rows with both ends."""
        kept = list(parents)
        for child in range(len(kept)) if self.method == "tabu" else ():
            for parent in members(kept[child]):
                rows = (codes[parent] != MISSING) & (codes[child] != MISSING)
                if rows.all() or spared[parent, child]:
                    continue
                family = [child, parent, *members(kept[child] ^ 1 << parent)]
                scores = Scores(filled[family][:, rows], [sizes[v] for v in family], self.score)
                others = (1 << len(family)) - 4
                if not rows.any() or scores.family(0, others | 2) <= scores.family(0, others):
                    kept[child] ^= 1 << parent
        return kept

    def confidence(self, variables: Sequence[Feature], resamples: int, progress: Progress) -> Numbers:
        """For each pair, the share of resamples in which an arc joins them (Friedman et al., 1999)."""
        random, rows = np.random.default_rng(self.seed), len(variables[0].codes)
        arcs = np.zeros((len(variables), len(variables)))
        for done in range(resamples):
            progress("resampling", done / resamples)
            drawn, search = random.integers(rows, size=rows), self._replace(seed=self.seed + done + 1)
            for child, parents in enumerate(search.parents([each.take(drawn) for each in variables])):
                arcs[list(members(parents)), child] += 1
        return (arcs + arcs.T) / resamples

    def _of_whole(self, variables: Sequence[Feature], codes: Codes, progress: Progress) -> list[Members]:
        if self.method == "chow-liu":
            whole = [each._replace(codes=own) for each, own in zip(variables, codes, strict=True)]
            return tree(information(whole), self.constraints, self.root)
        scores = Scores(codes, [each.size for each in variables], self.score)
        return TabuSearch(scores, self.constraints, parents_of(self.constraints.required)).search(
            self.seed, progress
        )


def families_of(parents: Sequence[Members]) -> list[list[int]]:
    """Each variable after its parents, in an order that has the families of those before its own."""
    ancestors = ancestors_of(parents)
    order = sorted(range(len(parents)), key=lambda child: ancestors[child].bit_count())
    return [[*members(parents[child]), child] for child in order]


def information(variables: Sequence[Feature]) -> Numbers:
    """The mutual information of each pair, from the rows that have both."""
    found = np.zeros((len(variables), len(variables)))
    for a, b in combinations(range(len(variables)), 2):
        counts = joint_counts([variables[a], variables[b]])
        seen, total = counts > 0, max(int(counts.sum()), 1)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / total
        found[a, b] = found[b, a] = counts[seen] @ np.log(counts[seen] / expected[seen]) / total
    return found.round(12)
