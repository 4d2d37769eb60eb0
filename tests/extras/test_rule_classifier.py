"""The learners beside scikit-learn."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from learn.support import odd_table, planted
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils.estimator_checks import estimator_checks_generator

import whyso
from whyso.learn import RuleClassifier


def test_scikit_learns_conventions():
    for estimator, check in estimator_checks_generator(RuleClassifier()):
        # This one runs only where SciPy is set up for other kinds of array.
        if check.func.__name__ != "check_array_api_input":
            check(estimator)


@pytest.mark.parametrize(("seed", "library"), list(product(range(7), ["polars", "pandas"])))
def test_the_file_predicts_what_the_estimator_does(seed, library, tmp_path):
    table = odd_table(seed, 400)
    target = table.columns[-1]
    # Gaps that were never seen in training must be decided alike too.
    train = table.head(200).drop_nulls() if seed % 2 else table.head(200)
    X, y = train.drop(target), train[target]
    if library == "pandas":
        X, y, table = X.to_pandas(), y.to_pandas(), table.to_pandas()
    estimator = pickle.loads(pickle.dumps(RuleClassifier().fit(X, y)))
    estimator.save(tmp_path / "rules.kb")
    assert estimator.n_rules_ == (tmp_path / "rules.kb").read_text("utf-8").count("\nrule ") > 0
    scores = pl.DataFrame(whyso.load(tmp_path / "rules.kb").score(table, target))[target]
    decided = scores.is_not_null().to_numpy()
    assert scores.drop_nulls().to_list() == estimator.predict(table)[decided].tolist()
    assert decided[pl.DataFrame(table).select(pl.all_horizontal(pl.all().is_not_null())).to_series()].all()


def test_a_threshold_is_compared_exactly_as_in_the_file():
    estimator = RuleClassifier().fit(pd.DataFrame({"x": [1.5, 9.5] * 9}), ["a", "b"] * 9)
    table = pd.DataFrame({"x": [6.0, 6.0000000000001]})
    assert (
        estimator.predict(table).tolist()
        == estimator.learned_.load().score(table)["class"].tolist()
        == [*"ab"]
    )


def test_arrays_and_cross_validation():
    assert cross_val_score(RuleClassifier(), *load_iris(return_X_y=True)).mean() > 0.92
    cells = np.array([["a", 1], ["b", None], ["a", 3], ["b", 4]] * 5, object)
    assert RuleClassifier().fit(cells, [0, 1] * 10).predict([["b", 1], ["a", np.nan]]).tolist() == [1, 0]


def test_a_new_category_is_one_that_no_rule_names():
    estimator = RuleClassifier().fit(
        pd.DataFrame({"colour": ["red", "blue", "green"] * 9}), ["stop", "go", "go"] * 9
    )
    assert estimator.predict(pd.DataFrame({"colour": ["RED", "mauve", None]})).tolist() == [
        "stop",
        "go",
        "go",
    ]


def test_naive_bayes_matches_categorical_nb():
    table = planted(0, 300, 0.1).drop("x")
    codes = OrdinalEncoder().fit_transform(table.drop("class").to_numpy())
    expected = CategoricalNB(alpha=1).fit(codes, table["class"].to_numpy()).predict_proba(codes)
    assert whyso.learn.bayes(table).load().score(table).to_numpy() == pytest.approx(expected, abs=1e-12)
