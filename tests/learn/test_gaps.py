"""Empty cells, against EM by listing every way to fill them, and against the chances that made the table."""

import re
from itertools import product

import numpy as np
import polars as pl
import pytest

import whyso
from whyso.learn import bayes, gaps, network, structure
from whyso.learn.features import MISSING
from whyso.learn.gaps import Families

SIZES, FAMILIES = [2, 3, 2, 2], [[0], [0, 1], [0, 1, 2], [2, 3]]


def screened(size=20_000):
    """The diagnosis is mostly confirmed after a positive test. The rash does not depend on that."""
    random = np.random.default_rng(0)
    ill = random.random(size) < 0.05
    positive, rash = (random.random(size) < np.where(ill, *chances) for chances in [(0.9, 0.1), (0.6, 0.2)])
    is_confirmed = random.random(size) < np.where(positive, 0.95, 0.1)
    table = pl.DataFrame({"positive": positive, "rash": rash, "ill": ill})
    return table.with_columns(pl.when(pl.Series(is_confirmed)).then("ill").alias("ill"))


def gappy_codes():
    random = np.random.default_rng(1)
    codes = np.array([random.integers(size, size=150) for size in SIZES])
    codes[2] = np.where(random.random(150) < 0.7, codes[0], codes[2])
    codes[:3][random.random((3, 150)) < [[0], [0.3], [0.3]]] = MISSING
    return codes


def test_the_counts_are_a_fixed_point_of_em_by_listing():
    codes = gappy_codes()
    found = Families(codes, SIZES, FAMILIES).counts(1, 0, 1e-13).tables
    chances = [(table + 1) / (table + 1).sum(axis=-1, keepdims=True) for table in found]
    expected = [np.zeros_like(table) for table in found]
    for row in codes.T:
        ways = np.array(
            list(product(*(range(s) if c == MISSING else [c] for c, s in zip(row, SIZES, strict=True))))
        )
        weights = np.prod([t[tuple(ways.T[f])] for t, f in zip(chances, FAMILIES, strict=True)], axis=0)
        for table, family in zip(expected, FAMILIES, strict=True):
            np.add.at(table, tuple(ways.T[family]), weights / weights.sum())
    for table, wanted in zip(found, expected, strict=True):
        assert table == pytest.approx(wanted, abs=1e-4)


def test_a_network_too_wide_for_exact_em_gets_nearly_the_same_counts(monkeypatch):
    codes = np.tile(gappy_codes(), 20)
    exact = Families(codes, SIZES, FAMILIES).counts(1, 0).tables
    monkeypatch.setattr(gaps, "MOST_TREE_ROWS", 0)
    for table, wanted in zip(Families(codes, SIZES, FAMILIES).counts(1, 0).tables, exact, strict=True):
        assert table == pytest.approx(wanted, abs=10)


def test_a_wide_network_is_tested_by_sampling_with_nearly_the_same_result(monkeypatch):
    random = np.random.default_rng(0)
    ill = random.random(600) < 0.4
    labs = np.where(random.random((2, 600)) < 0.2, np.nan, random.normal(2.0 * ill, 1, (2, 600)))
    table = pl.DataFrame({"a": labs[0], "b": labs[1], "ill": ill}).fill_nan(None)

    def accuracies():
        return [float(share) for share in re.findall(r"([\d.]+)%", network(table, "ill").report[1])]

    exact = accuracies()
    monkeypatch.setattr(structure, "narrow_tree", lambda *_: None)
    assert accuracies() == pytest.approx(exact, abs=1)


@pytest.mark.parametrize(
    ("learner", "keywords"),
    [(bayes, {}), (network, {}), (network, {"method": "chow-liu"}), (network, {"require": ["ill,positive"]})],
)
def test_a_diagnosis_confirmed_after_a_positive_test_is_not_inflated(learner, keywords):
    model = learner(screened(), "ill", folds=0, **keywords).load()
    assert model.query("ill")["ill"].probability == pytest.approx(0.05, abs=0.005)
    assert model.query("positive", given={"ill": False})["positive"].probability == pytest.approx(
        0.1, abs=0.01
    )


def verified(share_of, size=10_000):
    """A disease of 5%, with three signs. `share_of` gives each row's chance of having its diagnosis."""
    random = np.random.default_rng(0)
    ill = random.random(size) < 0.05
    positive, rash = (random.random(size) < np.where(ill, *chances) for chances in [(0.9, 0.1), (0.7, 0.2)])
    lab = random.normal(2.0 * ill)
    is_confirmed = random.random(size) < share_of(positive, rash, lab)
    table = pl.DataFrame({"positive": positive, "rash": rash, "lab": lab, "ill": ill})
    return table.with_columns(pl.when(pl.Series(is_confirmed)).then("ill"))


@pytest.mark.parametrize(
    "share_of",
    [
        lambda positive, rash, lab: np.where(positive | rash, 0.9, 0.03),
        lambda positive, rash, lab: np.where(positive, 0.95, 0.01),
        lambda positive, rash, lab: positive,
        lambda positive, rash, lab: lab > 1.3,
    ],
    ids=["either sign", "seldom after a negative", "never after a negative", "only above a threshold"],
)
def test_the_network_keeps_the_arcs_that_selection_hides(share_of):
    model = network(verified(share_of), "ill", folds=0).load()
    assert model.query()["ill"].probability == pytest.approx(0.05, abs=0.01)
    sensitivity = model.query("positive", given={"ill": True})["positive"].probability
    assert sensitivity == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize(("learner", "features"), [(bayes, None), (network, ["positive"])])
@pytest.mark.parametrize("share", [0, 0.003])
def test_a_prevalence_that_the_table_cannot_show_is_refused(learner, features, share):
    table = verified(lambda positive, rash, lab: np.where(positive, 1, share))
    with pytest.raises(whyso.CaseError, match="ill is hardly ever filled in where positive is no,"):
        learner(table, "ill", folds=0, features=features)


def test_a_network_says_where_it_infers_the_class_from_other_signs():
    never = network(verified(lambda positive, rash, lab: positive, 2000), "ill", folds=0)
    assert "ill is hardly ever filled in where positive is no," in " ".join(never.notes)


@pytest.mark.parametrize("learner", [bayes, network])
def test_a_fair_sample_of_classes_is_enough(learner):
    for table in (screened(2000), verified(lambda *_: 0.02, 2000)):
        assert "hardly" not in " ".join(learner(table, "ill", folds=0).notes)


def test_written_chances_add_up_to_1_and_so_are_read_back_as_they_are():
    learned = network(verified(lambda *_: 0.5, 2000), "ill", folds=0)
    chances = learned.load().cpt("lab").select("^lab=.*$").to_numpy().ravel().tolist()
    assert len(chances) >= 3 and all(f" {chance}" in learned.text for chance in chances)


def test_confirming_by_a_threshold_of_a_number_does_not_bias_naive_bayes():
    random = np.random.default_rng(0)
    ill = random.random(20_000) < 0.1
    lab = random.normal(ill * 1.5)
    is_confirmed = random.random(20_000) < np.where(lab > 1, 0.95, 0.1)
    table = pl.DataFrame({"lab": lab, "ill": ill}).with_columns(pl.when(pl.Series(is_confirmed)).then("ill"))
    for learner in (bayes, network):
        assert learner(table, "ill", folds=0).load().query()["ill"].probability == pytest.approx(
            0.1, abs=0.012
        )


def test_rows_with_no_class_do_not_turn_the_classes_into_clusters():
    random = np.random.default_rng(0)
    ill, tall = random.random((2, 4000)) < 0.5
    table = pl.DataFrame(
        dict.fromkeys("abcd", tall) | {"rash": ill ^ (random.random(4000) < 0.1), "ill": ill}
    )
    model = bayes(table.with_columns(pl.when(pl.int_range(4000) < 1000).then("ill")), folds=0).load()
    assert model.query(given={"rash": True, "a": False})["ill"].probability == pytest.approx(0.9, abs=0.04)


def test_drawn_cells_do_not_keep_up_arcs_between_unrelated_columns():
    random = np.random.default_rng(0)
    cells = np.where(random.random((6, 3000)) < 0.8, None, random.choice(list("xyz"), (6, 3000)))
    assert " 0 arcs" in network(pl.DataFrame(dict(zip("abcdef", cells.tolist(), strict=True)))).report[0]


@pytest.mark.parametrize("learner", [bayes, network])
def test_a_constant_column_with_blanks_is_left_out(learner):
    table = screened(200).with_columns(ward=pl.Series(["A", None] * 100), floor=pl.Series([0, None] * 100))
    learned = learner(table, "ill", folds=0)
    assert "ask ward" not in learned.text and "ask floor" not in learned.text
    assert "not empty: ward, floor" in learned.notes[0]
