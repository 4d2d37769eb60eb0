"""Where numbers are cut, and how a learned model is then consulted, explained and updated."""

import math
from datetime import date, timedelta
from itertools import combinations, pairwise

import numpy as np
import polars as pl
import pytest

import whyso
from whyso.apps.cli import main
from whyso.language.types import NUMBER, OneOf
from whyso.learn import bayes, network, parameters
from whyso.learn.cuts import predictive_cuts
from whyso.learn.features import Feature, measured


def clinic(size=5000, seed=0):
    random = np.random.default_rng(seed)
    ill = random.random(size) < 0.03
    tsh = random.lognormal(np.where(ill, 3.5, 0.3), 0.5).round(2)
    rash = random.random(size) < np.where(ill, 0.8, 0.1)
    return pl.DataFrame({"tsh": tsh, "rash": rash, "ill": np.where(ill, "Yes", "No")})


@pytest.mark.parametrize("target", ["ill", None])
def test_a_long_tail_is_cut_where_it_matters(target):
    model = network(clinic(), target, folds=0).load()
    low, high = (model.query("ill", given={"tsh": tsh})["ill"].probability for tsh in (3, 50))
    assert low < 0.01 and high > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_the_cuts_are_the_best_of_all_sets(seed):
    random = np.random.default_rng(seed)
    x = random.integers(7, size=300)
    y = (random.random(300) < random.random(7)[x]).astype(np.intp)

    def score(cuts):
        total = -len(cuts) * math.log(6)
        for low, high in pairwise([-1, *cuts, 6]):
            counts = np.bincount(y[(x > low) & (x <= high)], minlength=2)
            total += sum(math.lgamma(n + 0.5) - math.lgamma(0.5) for n in counts) - math.lgamma(
                counts.sum() + 1
            )
        return total

    best = max((cuts for size in range(7) for cuts in combinations(range(6), size)), key=score)
    found = predictive_cuts(measured("x", NUMBER, x * 1.0), [Feature("y", OneOf("ab"), y, ("a", "b"))])
    assert tuple(found) == best


@pytest.mark.parametrize("learner", [bayes, network])
def test_stated_cuts_are_kept_and_a_cut_is_in_the_range_below(learner):
    days = [date(2026, 1, 1) + timedelta(n % 10) for n in range(100)]
    table = pl.DataFrame({"x": [0.1, 0.3, 0.5, 0.7] * 25, "day": days, "y": [True, True, False, False] * 25})
    text = learner(table, "y", cuts={"X": [9, 0.3], "day": "2026-01-04"}, folds=0).text
    assert 'ordered "<= 0.3", "> 0.3 and <= 9", "> 9"' in text and '"<= 2026-01-04", "> 2026-01-04"' in text
    assert whyso.loads(text).query(given={"x": 0.3})["y"].probability > 0.95


@pytest.mark.parametrize(
    ("cuts", "message"),
    [
        ({"rash": [1]}, "rash cannot be cut"),
        ({"tsh": ["high"]}, "the cuts of tsh"),
        ({"tsh": []}, "a cut of tsh is missing"),
        ({"thsh": [1]}, "tsh"),
        ([1, 2], "a mapping"),
    ],
)
def test_bad_cuts_are_refused(cuts, message):
    with pytest.raises(whyso.Error, match=message):
        network(clinic(100), cuts=cuts)


def test_a_thinly_filled_count_accepts_a_new_number():
    table = pl.DataFrame({"births": [0] * 50 + [1] * 30 + [2] * 19 + [4], "ill": [False] * 50 + [True] * 50})
    assert network(table, "ill", folds=0).load().query(given={"births": 3})["ill"].probability > 0.9


def test_both_learners_name_a_yes_no_column_alike():
    table = clinic(300)
    assert [learner(table, "ill", folds=0).load().score(table).columns for learner in (bayes, network)] == [
        ["ill"]
    ] * 2


@pytest.mark.parametrize("target", ["ill", None])
def test_a_consultation_asks_for_findings_and_keeps_the_entered_number(target):
    consultation = (
        network(clinic(), target, cuts={"tsh": [10]}, require=["ill,*"], folds=0).load().consult("ill")
    )
    assert consultation.question.name == "tsh" and consultation.question.expects.startswith("number, or")
    consultation = consultation.answer("300")
    assert consultation.history[0].shown == "300" and consultation.question.name == "rash"
    assert "given tsh = 300 (> 10)" in str(consultation.answers["ill"].explain())
    assert consultation.answer(True).question is None


def test_the_command_takes_cuts_and_a_plain_reason_shows_the_number(tmp_path, capsys):
    clinic(500).write_csv(table := str(tmp_path / "t.csv"))
    assert (
        main(["learn", "bayes", table, "--cuts", "tsh=4.5, 10", "-o", (model := str(tmp_path / "m.kb"))]) == 0
    )
    assert main(["explain", model, "--given", "tsh=300", "--plain"]) == 0
    assert "300" in capsys.readouterr().out
    assert main(["learn", "bayes", table, "--cuts", "4.5"]) == 2


@pytest.mark.parametrize(
    ("learner", "keywords"), [(bayes, {}), (network, {"require": ["ill,*"], "max_parents": 0})]
)
def test_an_update_uses_the_counts_that_the_learner_wrote(learner, keywords):
    table, keywords = clinic(2000), keywords | {"cuts": {"tsh": [2, 10]}, "folds": 0}
    updated = parameters(table[1500:], model=learner(table[:1500], "ill", **keywords).load(), update=True)
    assert "# support 2000\n" in updated.text
    whole = learner(table, "ill", **keywords).load().score(table)["ill"].to_list()
    assert updated.load().score(table)["ill"].to_list() == pytest.approx(whole, rel=0.01)


@pytest.mark.parametrize("cells", [[-1.5, 0.3, 0.1 + 0.2, None, 9.0, 9.5], [0, 1, 9, None, 10]])
def test_a_column_of_numbers_selects_the_same_ranges_as_single_cases(cells):
    model = bayes(clinic(500), cuts={"tsh": [0.3, 9]}, folds=0).load()
    singly = [model.query(given={"tsh": cell})["ill"].probability for cell in cells]
    assert model.score(pl.DataFrame({"tsh": cells}))["ill"].to_list() == pytest.approx(singly)
