"""Reading, editing and building a model with data frames."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import whyso
from whyso import learn

EXAMPLES = Path(__file__).parents[2] / "examples"
CLINIC = """
title "Clinic"
ask age: whole number from 0 "How old?"
ask smoker: yes/no "Do you smoke?"
ask cough: yes/no "Any cough?"
  cost 2
let fever: ordered none, mild, high
let leak = 0.05

# Age matters.
chance flu given age, smoker
  < 50,  any -> 0.1
  >= 50, yes -> 0.3
  >= 50, no  -> 0.2  # a guess
chance cold: 0.3
chance sky: a 0.2, b 0.2, c 0.2, d 0.2, e 0.2

if flu  then cough with chance 0.8
rule drip "Colds drip" if cold then cough with chance 0.6
if smoker then cough with chance leak
if flu  then fever = high with chance 0.6 or fever = mild with chance 0.3

if probability(flu) > 0.5 then stay_home
require age < 130 "Too old"
goal flu

test "young"
  given age = 20, smoker = no
  expect not stay_home
"""
KB = whyso.loads(CLINIC)


def test_the_outline():
    assert KB.parents("cough") == ["flu", "cold", "smoker", "leak"]
    assert KB.children("Flu") == ["cough", "fever", "stay_home"]
    roles = {name: each.role for name, each in KB.attributes.items()}
    assert [roles[n] for n in ("age", "cough", "flu", "stay_home")] == [
        "input",
        "finding",
        "chance",
        "derived",
    ]
    assert KB.attributes["fever"][:3] == ("fever", "ordered", ("none", "mild", "high"))
    assert KB.attributes["flu"].is_goal and KB.attributes["age"].question == "How old?"
    program = whyso.loads("0.3::a. 0.2::b. c :- a, \\+b.", "m.pl")
    assert (program.parents("c"), program.children("a")) == (["a", "b"], ["c"])
    with pytest.raises(whyso.Error, match='did you mean "cough"'):
        KB.parents("couhg")


def test_causal_rules_are_worked_out():
    for flu, cold, smoker, no, yes in KB.cpt("cough").rows():
        assert no == approx((1 - 0.8 * flu) * (1 - 0.6 * cold) * (1 - 0.05 * smoker)) == 1 - yes
    assert KB.cpt("fever").rows() == [(False, 1, 0, 0), (True, 0.1, 0.3, 0.6)]


def test_ranges_stay_as_written():
    table = KB.cpt("flu", "pandas")
    assert table.to_numpy().tolist() == [
        ["< 50", "any", 0.9, 0.1],
        [">= 50", "yes", 0.7, 0.3],
        [">= 50", "no", 0.8, 0.2],
    ]
    table["age"] = ["< 60", ">= 60", ">= 60"]
    assert KB.with_cpt("flu", table).query(given={"age": 55, "smoker": True})["flu"].probability == approx(
        0.1
    )
    table.loc[0, "age"] = "< 40"
    with pytest.raises(whyso.ModelError, match="no row"):
        KB.with_cpt("flu", table)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("name", ["flu", "cold", "cough", "fever", "sky"])
def test_a_table_put_back_changes_nothing(name, library):
    case, goals = {"age": 60, "smoker": True, "cough": True}, ("flu", "cold", "fever", "sky")
    new = KB.with_cpt(name, KB.cpt(name, library))
    old, same = (kb.query(*goals, given=case).to_frame()["probability"].to_list() for kb in (KB, new))
    assert same == approx(old)
    assert new.attributes == KB.attributes


def test_an_edit_is_saved_with_all_the_rest(tmp_path):
    table = pl.DataFrame({"cold": [True, False], "cough": [0.7, 0.01]})
    new = KB.with_cpt("cough", table).with_cpt("sky", {"a": 1, "b": 0, "c": 0, "d": 0})
    assert pickle.loads(pickle.dumps(new)).save(tmp_path / "m.kb") == []
    text = (tmp_path / "m.kb").read_text()
    kept = [line for line in CLINIC.splitlines() if "then cough" not in line and "sky" not in line]
    assert [line for line in text.splitlines() if line in kept] == kept
    again = whyso.load(tmp_path / "m.kb")
    assert again.parents("cough") == ["cold"] and again.test().ok
    assert again.attributes["sky"].values == tuple("abcde")
    assert KB.parents("cough") != ["cold"]


def test_a_network_file_and_a_model_that_uses_it(tmp_path):
    whyso.load(EXAMPLES / "alarm.kb").save(tmp_path / "a.bif")
    (tmp_path / "top.kb").write_text('  use "a.bif"\n  let twice = double(2)\n  goal burglary')
    (tmp_path / "out").mkdir()
    functions = {"double": lambda n: 2 * n}
    for source in ("a.bif", "top.kb"):
        kb = whyso.load(tmp_path / source, functions=functions)
        new = kb.with_cpt("burglary", 0.25).with_cpt("burglary", 0.5)
        new.save(tmp_path / "out/m.kb")
        again = whyso.load(tmp_path / "out/m.kb", functions=functions)
        assert again.query("burglary")["burglary"].probability == approx({"no": 0.5, "yes": 0.5})
        assert again.cpt("alarm").equals(kb.cpt("alarm"))
        with pytest.raises(whyso.Error):
            new.save(tmp_path / source)
    new.do({"burglary": "yes"})
    assert kb.cpt("burglary").row(0)[1] < 0.1


def test_a_decision_may_be_a_parent():
    kb = whyso.load(EXAMPLES / "wildcatter.kb")
    assert "result" in kb.parents("drill") and kb.attributes["drill"].role == "decision"
    new = kb.with_cpt("result", kb.cpt("result"))
    assert new.query("test")["test"].payoffs == approx(kb.query("test")["test"].payoffs)


def test_an_attribute_with_arguments():
    kb = whyso.loads("chance ill(P): 0.1\nchance hot(P) given ill(P)\n  yes -> 0.9\n  no -> 0.2")
    table = kb.cpt("hot").with_columns(pl.Series("hot=yes", [1, 0])).drop("hot=no")
    assert kb.with_cpt("hot", table).with_cpt("ill", 0.4).query("hot(ann)")["hot(ann)"].probability == approx(
        0.4
    )


@pytest.mark.parametrize(
    ("name", "table", "words"),
    [
        ("cough", {"cold": [True], "cough": [0.5]}, "no row is for cold = no"),
        ("cough", {"cold": [True, True], "cough": [0.5, 0.1]}, "row 2: row 1 is also for cold = yes"),
        ("cough", {"cold": [True, "maybe"], "cough": [0.5, 0.1]}, "row 2: in .cold."),
        ("cough", {"colt": [True, False], "cough": [0.5, 0.1]}, "neither a parent nor a value"),
        ("cough", {"cold": [True, False], "cough": [0.5, np.nan]}, "is empty"),
        ("cold", {"yes": 0.5, "no": 0.4}, "add up to 0.9"),
        ("cold", 30, "from 0 to 1"),
        ("fever", {"high": 1}, "no column has the chance of none"),
        ("cold", {"cough": [True, False], "cold": [0.5, 0.1]}, "cannot be its parent"),
        ("flu", {"age": ["any -> 1 #"], "flu": [0.5]}, "cannot be a cell"),
        ("age", 0.5, "does not list its values"),
    ],
)
def test_a_bad_table_is_refused(name, table, words):
    with pytest.raises(whyso.ModelError, match=words):
        KB.with_cpt(name, table)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("chance x: normal(0, 1)", "continuous"),
        ("chance a: 0.5\nlet pay = if a then 1 else 2\ndecide x: one of p, q maximising pay", "decision"),
        ("ask n: number\nchance x: n / 10", "n does not list its values"),
        ("ask a: yes/no\nif a then x with certainty 0.5", "certainty"),
        ("ask a: yes/no\nif a then x", "certain"),
        ("chance a: 0.5\nif a then x with chance 0.2 or y with chance 0.3", "shares one choice with y"),
        ("let x: yes/no\nfactor x\n  yes -> 2\n  no -> 1", "factors"),
    ],
)
def test_what_has_no_table(model, words):
    with pytest.raises(whyso.ModelError, match=words):
        whyso.loads(model).cpt("x")


def test_a_network_from_arcs_and_crosstabs(tmp_path):
    rows = pd.DataFrame(
        {"Sky": list("aabbb"), "dots": [1, 2, 1, 1, 2], "wet": [True, False, True, True, False]}
    )
    tables = {
        "Sky": rows["Sky"].value_counts(normalize=True),
        "dots": pd.crosstab(rows["Sky"], rows["dots"], normalize="index"),
        "wet": pd.crosstab([rows["Sky"], rows["dots"]], rows["wet"], normalize="index"),
    }
    arcs = [("Sky", "dots"), ("Sky", "wet"), ("dots", "wet")]
    kb = whyso.network(arcs, tables, goals=["Sky"])
    assert kb.query(given={"wet": True})["Sky"].probability == approx({"a": 1 / 3, "b": 2 / 3})
    assert kb.consult().question.name in ("dots", "wet")
    kb.save(tmp_path / "m.bif")
    assert (
        whyso.network(arcs, {name: kb.cpt(name) for name in tables}, goals="Sky").attributes == kb.attributes
    )
    for wrong, words in [
        (arcs[1:], "no arc makes its parent"),
        ([*arcs, ("wet", "Sky")], "cycle"),
        ([*arcs, ("sky", "wet")], "no table for sky"),
    ]:
        with pytest.raises(whyso.ModelError, match=words):
            whyso.network(wrong, tables)


def test_an_estimate_keeps_its_value_in_a_frame_and_has_its_error_beside_it():
    kb = whyso.loads(
        "chance x: gamma(2, 3)\nchance y: weibull(2, 3)\nlet z = x * y\n"
        "decide go: one of a, b maximising (if go = a then z else 5)"
    )
    answers = kb.query("probability(z > 4)", "z > 4", "z", "go")
    number, chance, amount, _ = answers.values()
    frame = answers.to_frame("pandas")
    assert frame["value"].tolist() == [number.value, False, True, None, "a", "b"]
    assert frame["error"].tolist()[:3] == [number.error, chance.error, chance.error]
    assert [frame["mean_error"][3], frame["sd_error"][3]] == list(amount.error.values())


def test_answers_as_a_frame():
    answers = KB.query("cold", "fever", "leak", given={"flu": False})
    assert answers.to_frame().rows()[:3] == [("cold", "no", 0.7), ("cold", "yes", 0.3), ("fever", "none", 1)]
    assert answers.to_frame("pandas")["value"].tolist() == [False, True, "none", "mild", "high", 0.05]
    kb = whyso.loads(
        "chance x: normal(3, 2)\ndecide go: one of a, b maximising (if go = a then x else 1)\n"
        "ask s: yes/no\nif s then t with certainty 0.5\nif s then u with mass 0.5"
    )
    assert kb.query("x").to_frame().rows() == [("x", None, 3, 2)]
    assert kb.query("go").to_frame().rows() == [("go", "a", 3, True), ("go", "b", 1, False)]
    frame = kb.query("t", "u", given={"s": True}).to_frame()
    assert frame.select("value", "certainty", "belief").rows() == [(True, 0.5, None), (True, None, 0.5)]


def test_a_row_is_read_as_score_reads_it():
    table = pd.DataFrame({"id": [7], "Age": [60], "smoker": [1], "cough": [np.nan], "flu": [1]})
    row = table.iloc[0]
    assert KB.query(given=row)["flu"].probability == KB.score(table)["flu"][0] == approx(0.3)
    assert KB.consult(given=row).question.name == "cough"
    assert KB.query_many([row]) == [KB.query(given=row).to_dict()]
    assert KB.likelihood(row).probability == approx(0.3)
    with pytest.raises(whyso.CaseError, match='did you mean "cough"'):
        KB.query(given=row.rename({"cough": "coughs"}))


def test_a_named_tuple_and_a_frame_of_one_row_are_rows():
    table = pd.DataFrame({"id": [7], "Age": [60], "smoker": [1], "cough": [np.nan], "flu": [1]})
    tuples = [next(each.itertuples()) for each in (table, table.convert_dtypes())]
    for row in (*tuples, table, pl.DataFrame(table.to_dict("list"))):
        assert KB.query(given=row)["flu"].probability == approx(0.3)
    with pytest.raises(whyso.CaseError, match="this table has 2"):
        KB.query(given=pd.concat([table, table]))


def test_a_heading_that_itertuples_changes_is_not_lost():
    kb = whyso.loads("ask heart_rate: number\nask index: number\nlet twice = 2 * heart_rate\ngoal twice")
    table = pd.DataFrame({"Heart rate": [70], "index": [3]})
    with pytest.raises(whyso.CaseError, match="may be the one for heart_rate"):
        kb.query(given=next(table.itertuples(index=False)))
    with pytest.raises(whyso.CaseError, match="label of the row"):
        kb.query(given=next(table.itertuples()))


def test_a_row_says_which_earlier_decision_was_taken():
    kb = whyso.loads("""
        decide first: yes/no maximising gain
        decide second: yes/no knowing first maximising gain
        let gain = if first and second then 2 else if first or second then 0 else 1
        goal first, second
    """)
    table = pd.DataFrame({"first": [False], "second": [True]})
    assert kb.query(given=table.iloc[0])["second"].value is False
    assert kb.score(table)["second"].tolist() == [False]


@pytest.mark.parametrize(
    ("declaration", "is_right_closed"),
    [
        ('ordered "<= 20", "> 20 and <= 40", "> 40"', True),
        ('ordered "(0, 20]", "(20, 40]", "(40, 99]"', True),
        ("ordered low, mid, high\n  levels 0, 20, 40, 100", False),
        ("one of high, mid, low\n  levels 100, 40, 20, 0", False),
    ],
)
def test_an_interval_selects_the_range_that_holds_it(declaration, is_right_closed):
    kb = whyso.loads(f"ask age: {declaration}\nlet band = age")
    ages = pd.DataFrame({"age": [5, 20, 30, 40, 70, None]})
    cut = ages.assign(age=pd.cut(ages["age"], [0.0, 10, 20, 40, 99], right=is_right_closed))
    assert kb.score(cut).equals(kb.score(ages))
    assert kb.query(given=cut.iloc[2])["band"].value == kb.score(ages)["band"][2]
    with pytest.raises(whyso.CaseError, match="within any one"):
        kb.query(given={"age": pd.Interval(20, 40, "left" if is_right_closed else "right")})


@pytest.mark.parametrize("learner", ["network", "bayes", "rules"])
def test_learners_keep_declared_categories(learner):
    ages = np.arange(120) % 60 + 1
    table = pd.DataFrame(
        {
            "age": pd.cut(ages, [0, 9, 30, 100, 200]),
            "ward": pd.Categorical(np.where(ages % 20 < 17, "west", "east"), ["west", "north", "east"]),
            "ill": pd.Categorical(
                np.where((ages > 30) | (ages % 20 > 16), "ill", "well"), ["well", "ill", "dead"]
            ),
        }
    )
    kb = getattr(learn, learner)(table, "ill").load()
    assert kb.attributes["age"][1:3] == ("ordered", ("(0, 9]", "(9, 30]", "(30, 100]", "(100, 200]"))
    assert kb.attributes["ward"].values == ("west", "north", "east")
    assert kb.attributes["ill"].values == ("well", "ill", "dead")
    assert kb.score(table).equals(kb.score(table.assign(age=ages)))
