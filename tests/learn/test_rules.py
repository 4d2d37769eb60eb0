"""Rule lists, as the engine runs them."""

import re
from itertools import product

import numpy as np
import polars as pl
import pytest
from learn.support import odd_table, planted

import whyso
from whyso.learn import rule_lists, rules
from whyso.learn.examples import read_labelled
from whyso.learn.folds import Folds
from whyso.learn.learned import unwatched


def accuracy(learned, table):
    return (learned.load().score(table, "class")["class"] == table["class"]).mean()


@pytest.mark.parametrize("noise", [0, 0.1])
def test_planted_rules_are_found_and_noise_is_not(noise):
    learned = rules(planted(0, 2000, noise))
    assert len(re.findall(r"(?m)^rule ", learned.text)) <= (3 if noise else 2)
    assert accuracy(learned, planted(1, 2000)) > (0.98 if noise else 0.998)


def test_pure_noise_gives_hardly_a_rule():
    learned = rules(planted(0, 600, noise=0.5))
    assert learned.text.count("\nrule ") <= 1


def test_many_classes():
    table = pl.DataFrame(
        [(a, b, f"c{a}{b}") for a, b in product(range(5), "wxyz")] * 6, ["a", "b", "class"], orient="row"
    )
    assert accuracy(rules(table), table) == 1


def test_one_class_needs_only_a_default():
    table = pl.DataFrame({"a": [1, 2], "class": ["x", "x"]})
    assert accuracy(rules(table), table) == accuracy(rules(table, method="oner"), table) == 1


def test_a_seed_gives_the_same_rules():
    assert rules(planted(2, 500, 0.2), seed=3).text == rules(planted(2, 500, 0.2), seed=3).text


def test_a_large_table_is_sampled_and_judged_whole(monkeypatch):
    monkeypatch.setattr(rule_lists, "MOST_ROWS_SEARCHED", 500)
    learned = rules(planted(0, 2000))
    assert "sample of 500" in learned.notes[-1]
    assert sum(int(n.replace(",", "")) for n in re.findall(r"Support ([\d,]+)", learned.text)) == 2000


@pytest.mark.parametrize(("seed", "method"), list(product(range(14), ["ripper", "oner"])))
def test_the_file_decides_as_the_learner_does(seed, method):
    table = odd_table(seed)
    examples, classes = read_labelled(table, None, {})
    fitted = rule_lists.fit(examples, classes, method, 0, unwatched, Folds(0, 0, {}))
    deciders = fitted.found.deciders(len(table), examples.features.__getitem__)
    waits = fitted.found.undecided(deciders, examples.features.__getitem__)
    outcomes = np.where(waits, -1, fitted.found.outcomes()[deciders])
    scores = fitted.learned().load().score(table, classes.name).to_series()
    assert scores.to_list() == [(*classes.values, None)[outcome] for outcome in outcomes]
    assert (scores == table[:, -1]).mean() > (0.9 if method == "ripper" else 0.7)


def test_a_missing_input_is_waited_for_and_is_not_the_default():
    table = pl.DataFrame({"x": [1, 2, 8, 9, 9] * 10 + [None], "class": [*"aabbb"] * 10 + ["b"]})
    learned = rules(table)
    answer = learned.load().query()["class"]
    assert (answer.value, list(answer.missing)) == (None, ["x"])
    assert learned.report[1].startswith("Right on 98.0%") and "leaves 1 row undecided" in learned.notes[-1]


def test_an_empty_cell_decides_where_the_table_shows_that_it_tells():
    table = pl.DataFrame({"x": [1, 9, 9, 9, None, None] * 10, "class": [*"abbbcc"] * 10})
    assert rules(table).load().score(table)["class"].equals(table["class"])


def test_a_column_with_rare_words_accepts_new_ones():
    table = pl.DataFrame({"town": ["Ayr"] * 30 + ["Bath"] * 30 + ["Cork"], "class": ["n"] * 30 + ["s"] * 31})
    assert rules(table).load().query(given={"town": "Derry"})["class"].value == "s"


def test_oner_covers_every_row_and_then_makes_exceptions():
    cases = (
        [("yes", "m", "ill")] * 8
        + [("no", "m", "well")] * 9
        + [("no", "f", "ill")] * 3
        + [("no", "f", "well")]
    )
    learned = rules(pl.DataFrame(cases, ["thirst", "sex", "class"], orient="row"), method="oner")
    assert learned.report[1:3] == [
        "Step 1: 2 rules, coverage 100%, 3 errors in 21 rows.",
        "Step 2: 3 rules, coverage 100%, 1 error in 21 rows.",
    ]
    assert (
        'rule ill_2 overrides well_1 "Support 4 rows, accuracy 75.0%"\n  if not thirst and sex = f\n'
        in learned.text
    )


def test_drools_rules_keep_their_order_and_guard_against_null(tmp_path):
    table = pl.DataFrame({"Size (cm)": [1, 2, 8, 9] * 9, "class": ['a"', 'a"', "b", "b"] * 9})
    rules(table).save(tmp_path / "rules.drl")
    text = (tmp_path / "rules.drl").read_text()
    assert "size_cm : Double" in text and 'setClass_value("a\\"")' in text
    assert "Example(class_value == null, size_cm != null, size_cm <= 5.0)" in text
    assert "Example(class_value == null, size_cm != null)" in text
    assert re.findall(r"salience (\d)", text) == ["1", "0"]
    with pytest.raises(whyso.Error, match=r"\.kb or \.drl"):
        rules(table).save(tmp_path / "rules.bif")
