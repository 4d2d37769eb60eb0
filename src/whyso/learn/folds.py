"""Cross-validation: learn without some rows, and judge the result on those."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from whyso.language.errors import CaseError, Error, counted
from whyso.language.types import YES_NO
from whyso.learn.features import MISSING, Codes, Feature, Numbers
from whyso.learn.learned import check_seed, document, percent, unwatched
from whyso.tables.columns import Mask

if TYPE_CHECKING:
    from whyso.learn.training_table import TableOptions
    from whyso.verify.validation.metrics import Kind
    from whyso.verify.validation.report import Validation

Predictor: TypeAlias = Callable[[Codes], Numbers]
"""For some rows of the table, the chance of each class. A row that gets no answer has only zeros."""
Chances: TypeAlias = Callable[[Feature, Codes], Numbers]
"""A predictor for any column, from the others."""

USUAL_FOLDS = 5
# Unless folds are asked for, no further one is learned once so many rows have been held out.
ENOUGH_ROWS = 1000


class HeldOut(NamedTuple):
    report: list[str]
    """The lines that also head the file."""
    details: Sequence[str] = ()
    validation: Validation | None = None


class Folds:
    """`asked` is the user's number of folds: 0 for none, and None for a quick estimate of the accuracy."""

    def __init__(self, asked: int | None, seed: int, options: TableOptions) -> None:
        check_seed(seed)
        if asked is not None and not (isinstance(asked, Integral) and (asked == 0 or asked >= 2)):
            raise Error(f"the folds cannot be {asked!r}", hint="give a whole number from 2, or 0 for none")
        self.asked = asked
        self._seed = seed
        self._progress = options.get("progress") or unwatched

    def split(self, strata: Codes) -> Iterator[Mask]:
        """The rows that each fold holds out. Each stratum is dealt evenly, and MISSING is never held out."""
        rows = np.random.default_rng(self._seed).permutation(np.flatnonzero(strata != MISSING))
        if self.asked and self.asked > len(rows):
            cause = f"{counted(len(rows), 'row')} cannot make {self.asked:,} folds"
            raise CaseError(cause, hint="ask for no more folds than there are rows to test on")
        count = min(USUAL_FOLDS, len(rows)) if self.asked is None else self.asked
        if count < 2:
            return
        folds = np.full(len(strata), MISSING)
        folds[rows[np.argsort(strata[rows], kind="stable")]] = np.arange(len(rows)) % count
        needed = self.asked or min(count, -(-ENOUGH_ROWS * count // len(rows)))
        for fold in range(needed):
            self._progress("testing on held-out rows", fold / needed)
            yield folds == fold

    def of_classes(
        self, classes: Feature, whole: Predictor, learn: Callable[[Mask], Predictor], kind: Kind = "chance"
    ) -> HeldOut:
        """`whole` was learned from all the rows, and `learn` learns from some."""
        if self.asked:
            from whyso.verify.validation.metrics import require_metrics

            require_metrics()
        labelled = np.flatnonzero(classes.codes != MISSING)
        right, usual = _right(whole(labelled), classes.codes[labelled]), classes.counts().argmax()
        those = "those rows" if len(labelled) == len(classes.codes) else f"the rows that have {classes.name}"
        fit = f"Right on {percent(right, len(labelled))} of {those}"
        held = [(np.flatnonzero(fold), learn(~fold)) for fold in self.split(classes.codes)]
        rows = np.concatenate([own for own, _ in held] or [labelled])
        actual = classes.codes[rows]
        baseline = f"against {percent((actual == usual).sum(), len(rows))} for the commonest class."
        if not held:
            return HeldOut([f"{fit}, {baseline} Expect less on new rows."])
        chances = np.vstack([predict(own) for own, predict in held])
        share = percent(_right(chances, actual), len(rows))
        report = [f"{fit}, and on {share} of {counted(len(rows), 'held-out row')}, {baseline}"]
        if not self.asked:
            return HeldOut(report)
        from whyso.verify.validation.report import Validation

        validation = Validation.of(classes.name, classes.values, actual, chances, kind)
        return HeldOut(report, ["", f"Held out in {self.asked} folds:", *validation.lines()], validation)

    def of_columns(self, columns: Sequence[Feature], learn: Callable[[Mask], Chances]) -> HeldOut:
        """With no target, each column in turn is predicted from the others, if folds were asked for."""
        if not self.asked:
            return HeldOut([])
        right = np.zeros(len(columns))
        for fold in self.split(np.zeros_like(columns[0].codes)):
            chances = learn(~fold)
            for place, column in enumerate(columns):
                if len(rows := np.flatnonzero(fold & (column.codes != MISSING))):
                    right[place] += _right(chances(column, rows), column.codes[rows])
        tallies = np.array([right, [c.counts().max() for c in columns], [c.counts().sum() for c in columns]])
        found, usual, cells = tallies.sum(axis=1)
        line = (
            f"Right on {percent(found, cells)} of {counted(int(cells), 'held-out cell')} from the rest of"
            f" the row, against {percent(usual, cells)} for the commonest value."
        )
        details = [
            f"  {column.name}: {percent(found, cells)}, against {percent(usual, cells)}"
            for column, (found, usual, cells) in zip(columns, tallies.T, strict=True)
        ]
        return HeldOut([line], details)


def _right(chances: Numbers, actual: Codes) -> int:
    return int(np.count_nonzero((chances.argmax(axis=1) == actual) & chances.any(axis=1)))


class Scorer:
    """A learned model of chances, which is given the table's own cells as a user would give them."""

    def __init__(self, statements: Sequence[Sequence[str]], columns: Sequence[Feature]) -> None:
        from whyso.api import loads

        self._model = loads(document([], *statements), "learned.kb")
        self._columns = [each for each in columns if each.name in self._model._engine.knowledge.attributes]

    def __call__(self, goal: Feature, rows: Codes) -> Numbers:
        import polars as pl

        cells = [
            pl.Series(each.name, [*each.as_categories().values, None], strict=False).gather(each.codes)
            for each in (own.take(rows).compacted() for own in self._columns if own.name != goal.name)
        ]
        scores = self._model.score(pl.DataFrame(cells or {" ": rows}), f"`{goal.name}`", errors="column")
        chances: Numbers = scores[:, : 1 if goal.type is YES_NO else goal.size].to_numpy().astype(np.float64)
        return np.nan_to_num(np.hstack([1 - chances, chances]) if goal.type is YES_NO else chances)
