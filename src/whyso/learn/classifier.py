"""The rule learner as a scikit-learn estimator."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from whyso.language.errors import CaseError
from whyso.language.extras import require_extra
from whyso.language.types import ANY, YES_NO, OneOf, Text, Value
from whyso.learn.examples import Examples, useful
from whyso.learn.features import NO_CODES, NO_LEVELS, Codes, Feature, of_type, tally
from whyso.learn.folds import Folds
from whyso.learn.learned import Learned, check_choice, unwatched
from whyso.learn.rule_lists import METHODS, fit, with_open_vocabularies
from whyso.learn.training_table import TableOptions, TrainingTable
from whyso.tables.cells import parse_value
from whyso.tables.frames import Frame

require_extra("learn", "RuleClassifier", "sklearn", otherwise="use whyso.learn.rules")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils import assert_all_finite, check_random_state  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data  # noqa: E402


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Readable rules from a data frame or an array. Text, dates and empty cells need no encoding.

    After `fit`, `n_rules_` counts the rules besides the default, and `save` writes a `.kb` file that
    agrees with `predict` wherever it gives an answer. The columns of an array are called x0, x1 and so on.
    """

    def __init__(self, method: str = "ripper", *, categorical: Sequence[str] = (), random_state: Any = 0):
        self.method = method
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn rules that predict `y` from the columns of `X`."""
        check_choice("method", self.method, METHODS)
        source = TrainingTable(self._frame(X, is_new=True), [], TableOptions(categorical=self.categorical))
        columns = source.read(dict.fromkeys(source.headings, ANY))
        self._headings = {c.name: heading for c, heading in zip(columns, source.headings, strict=True)}
        self._order = source.headings
        target = self._target(y, len(columns[0].codes))
        examples = with_open_vocabularies(Examples(source.name, *useful(source, source.headings, columns)))
        seed = self.random_state
        seed = seed if isinstance(seed, int) else check_random_state(seed).randint(2**31)
        fitted = fit(examples, target, self.method, seed, unwatched, Folds(0, seed, {}))
        found = fitted.found
        # A pickled estimator must not carry the training rows.
        features = [feature.take(NO_CODES)._replace(levels=NO_LEVELS) for feature in found.features]
        self._fit = fitted._replace(found=found._replace(features=features, target=target.take(NO_CODES)))
        self.n_rules_ = len(found.rules)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """A class for every row. A rule does not apply where a cell that it tests is empty."""
        deciders = self._deciders(X)
        classes: NDArray[Any] = self.classes_[self._fit.found.outcomes()[deciders]]
        return classes

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The share of each class among the training rows of the rule that decides, smoothed towards it."""
        deciders = self._deciders(X)
        counts = self._fit.counts + 1.0
        counts[np.arange(len(counts)), self._fit.found.outcomes()] += 0.5
        shares: NDArray[np.float64] = (counts / counts.sum(axis=1, keepdims=True))[deciders]
        return shares

    @property
    def learned_(self) -> Learned:
        """The rules as knowledge: see its `text`, `report` and `load()`."""
        check_is_fitted(self)
        return self._fit.learned()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rules as `.kb` or `.drl`."""
        self.learned_.save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _frame(self, table: Any, is_new: bool) -> Any:
        if hasattr(table, "columns"):
            if is_new:
                validate_data(self, table, skip_check_array=True)
            return table
        import polars as pl

        if isinstance(table, list | tuple):
            table = np.array(table, object)
        array = validate_data(self, table, reset=is_new, dtype=None, ensure_all_finite="allow-nan")
        names = [f"x{place}" for place in range(array.shape[1])] if is_new else self._order
        if array.dtype != object:
            return pl.DataFrame(dict(zip(names, array.T, strict=True)))
        cells = ([parse_value(cell, ANY) for cell in column] for column in array.T)
        return pl.DataFrame([pl.Series(n, c, strict=False) for n, c in zip(names, cells, strict=True)])

    def _target(self, y: Any, rows: int) -> Feature:
        if y is None:
            raise ValueError("RuleClassifier requires y to be passed, but the target y is None")
        name = getattr(y, "name", None)
        name = name.strip() if isinstance(name, str) and name.strip() else "class"
        while name in self._headings:
            name += "_"
        labels = column_or_1d(y, warn=True)
        if len(labels) != rows:
            raise ValueError(f"X has {rows} rows, but y has {len(labels)}: give one class for each row")
        # Sorting and checking every label of text would take longer than learning.
        places: dict[Any, int] = {}
        codes = np.array([places.setdefault(label, len(places)) for label in labels.tolist()], np.intp)
        distinct = labels[np.unique(codes, return_index=True)[1]]
        if distinct.dtype == object and any(parse_value(label, ANY) is None for label in distinct):
            raise ValueError("y has an empty cell: leave out the rows that have no class")
        if distinct.dtype.kind == "f":
            assert_all_finite(distinct, input_name="y")
        check_classification_targets(distinct.repeat(3))
        self.classes_, ranks = np.unique(distinct, return_inverse=True)
        values = tuple(map(_as_value, self.classes_))
        is_truth = len(values) == 2 and all(isinstance(value, bool) for value in values)
        return Feature(name, YES_NO if is_truth else OneOf(values), ranks[codes], values)

    def _deciders(self, table: Any) -> Codes:
        check_is_fitted(self)
        frame, found = Frame(self._frame(table, is_new=False)), self._fit.found

        def column(place: int) -> Feature:
            feature = found.features[place]
            return _as_scored(frame, self._headings[feature.name], feature)

        return found.deciders(frame.size, column)


def _as_value(label: object) -> Value:
    value = str(label) if isinstance(label, str) else parse_value(label, ANY)
    assert value is not None
    return value


def _as_scored(frame: Frame, heading: str, feature: Feature) -> Feature:
    """The column as `KnowledgeBase.score` reads it, except that a new category is one that no rule names."""
    column, errors = frame.column(heading, feature.type)
    codes, values = tally(column)
    if feature.is_measured:
        if errors:
            error: CaseError = errors[min(errors)]
            raise error.at(f'row {min(errors) + 1}, column "{heading}"')
        return of_type(feature.name, feature.type, codes, values)
    if isinstance(feature.type, Text):
        spellings = {str(value).casefold(): value for value in feature.values}
        values = [spellings.get(str(value).casefold(), value) for value in values]
    codes[list(errors)] = len(values)
    return feature._replace(codes=codes, values=(*values, ""))
