"""What stood for an empty cell in training is never taken for a real value by the learned model."""

import random
from datetime import date

import polars as pl
import pytest

import whyso
from whyso.language.errors import CaseError, ModelError
from whyso.learn import bayes, network, rules

MARKERS = {"age": 999, "born": date(1900, 1, 1), "home": "unsaid"}
MISSING = list(map(str, MARKERS.values()))
CASE = {"age": 60, "born": date(1960, 1, 1), "home": "own"}


def table(markers):
    chooser, rows = random.Random(0), []
    for place in range(200):
        age, year, home = (
            chooser.randint(20, 80),
            chooser.randint(1950, 2000),
            chooser.choice(["own", "rent"]),
        )
        row = {"age": age, "born": date(year, 1, 1), "home": home}
        row["risk"] = "high" if (age > 50 and home == "own") or year > 1990 else "low"
        rows.append(row | {name: markers.get(name) for name in list(MARKERS)[place % 20 :][:1]})
    return pl.DataFrame(rows)


@pytest.mark.parametrize("learner", [rules, bayes, network])
def test_a_marker_is_refused_in_a_case_a_frame_and_a_file(tmp_path, learner):
    marked, empty = table(MARKERS), table({})
    learned, plain = learner(marked, "risk", missing=MISSING), learner(empty, "risk")
    assert learned.report == plain.report
    model, unguarded = learned.load(), plain.load()
    for name, marker in MARKERS.items():
        with pytest.raises(CaseError, match=str(marker)):
            model.query(given=CASE | {name: marker})
    assert model.score(empty).equals(unguarded.score(empty))
    assert (
        model.query(given=CASE | {"age": 1000}).to_dict()
        == unguarded.query(given=CASE | {"age": 1000}).to_dict()
    )
    refused = [place % 20 < 3 for place in range(200)]
    assert model.score(marked, errors="column")["error"].is_not_null().to_list() == refused
    marked.drop("risk").write_csv(tmp_path / "t.csv")
    model.score_file(tmp_path / "t.csv", output=tmp_path / "out.csv", errors="column")
    assert pl.read_csv(tmp_path / "out.csv")["error"].is_not_null().to_list() == refused


def test_the_refusal_asks_nothing():
    model = rules(table(MARKERS), "risk", missing=MISSING, folds=0).load()
    assert model.consult(given={"born": date(1999, 1, 1), "home": "rent"}).question is None


def test_a_marker_among_the_real_numbers():
    frame = pl.DataFrame({"x": list(range(-20, 20)), "y": ["low"] * 10 + ["high"] * 30})
    model = bayes(frame, missing=["0", "-9"], folds=0).load()
    refused = frame.filter(model.score(frame, errors="column")["error"].is_not_null())
    assert refused["x"].to_list() == [-9, 0]


def test_an_exception_to_an_experts_rule_refuses_it(tmp_path):
    policy = 'ask age: number "Age?"\nlet risk: one of low, high\ndefault risk = low\ngoal risk\n'
    (tmp_path / "policy.kb").write_text(policy)
    model = rules(table(MARKERS), model=tmp_path / "policy.kb", missing=MISSING, folds=0).load()
    for name in ("age", "born"):
        with pytest.raises(CaseError, match=f"stands for an unknown {name}"):
            model.query(given=CASE | {name: MARKERS[name]})


def test_no_drools_rule_fires_on_it():
    text = rules(table(MARKERS), "risk", missing=MISSING, folds=0).drools()
    assert text.count("(age == null || age != 999.0)") == text.count("salience") > 1


def test_a_saved_network_keeps_its_exceptions(tmp_path):
    network(table(MARKERS), "risk", missing=MISSING, folds=0).load().save(tmp_path / "n.kb")
    with pytest.raises(CaseError, match="999 stands for an unknown value"):
        whyso.load(tmp_path / "n.kb").query(given={"age": "999.0"})


@pytest.mark.parametrize(
    ("declared", "cause"),
    [("number", "only ranges"), ('ordered "<= 1", "> 1"', "1900-01-01 is not a number")],
)
def test_an_exception_must_fit_the_type(declared, cause):
    with pytest.raises(ModelError, match=cause):
        whyso.loads(f'ask x: {declared} "X?"\n  except 1900-01-01')
