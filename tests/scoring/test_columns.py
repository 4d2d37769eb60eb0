"""Which columns are read: evidence by default, and a conclusion only on request."""

import io

import pandas as pd
import polars as pl
import pytest
from pytest import approx

import whyso
from whyso.apps.cli import main

NETWORK = """network n {}
variable a { type discrete [2] {t, f}; }
variable b { type discrete [2] {t, f}; }
probability (a) { table 0.2, 0.8; }
probability (b | a) { (t) 0.8, 0.2; (f) 0.2, 0.8; }
"""
PAY = """
ask income: number
fact limit = 1000
let tax = min(income * 0.2, limit)
let net = income - tax
goal net
"""


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_with_no_goal_the_columns_of_a_network_are_evidence(frame):
    scores = whyso.loads(NETWORK, "n.bif").score(frame({"B": ["t", "f", None]}))
    assert list(scores.columns) == ["a=t", "a=f"]
    assert scores["a=t"].to_list() == approx([0.16 / 0.32, 0.04 / 0.68, 0.2])


def test_with_no_goal_a_file_is_evidence_too(tmp_path):
    (tmp_path / "t.csv").write_text("id,b\np1,t\n")
    whyso.loads(NETWORK, "n.bif").score_file(tmp_path / "t.csv", output=(stream := io.BytesIO()))
    assert pl.read_csv(stream.getvalue()).to_dicts() == [
        {"id": "p1", "b": "t", "a=t": approx(0.5), "a=f": approx(0.5)}
    ]


def test_with_no_goal_chances_that_nobody_asks_for_are_findings():
    kb = whyso.loads("chance rain: 0.2\nif rain then wet with chance 0.9")
    assert kb.score(pl.DataFrame({"wet": [True]})).to_dicts() == [{"rain": approx(1)}]


def test_a_column_for_every_variable_leaves_nothing_to_answer():
    with pytest.raises(whyso.CaseError, match="name a goal"):
        whyso.loads(NETWORK, "n.bif").score(pl.DataFrame({"a": ["t"], "b": ["t"]}))


def test_a_stray_column_overrides_neither_a_rule_nor_a_fact():
    table = pl.DataFrame({"income": [100], "Tax": ["see below"], "Limit": [1]})
    with pytest.warns(UserWarning, match='"Tax", "Limit".*not read'):
        assert whyso.loads(PAY).score(table).rows() == [(80,)]


@pytest.mark.parametrize("name", ["tax", "Tax"])
def test_a_stated_column_overrides_where_it_has_a_value(name, recwarn):
    table = pl.DataFrame({"income": [100, 100], "Tax": [0, None]})
    assert whyso.loads(PAY).score(table, "net", "tax", stated=[name]).rows() == [(100, 0), (80, 20)]
    assert not recwarn


def test_a_stated_name_covers_its_instances():
    kb = whyso.loads(
        "ask n: number\nfact fee(ann) = 1\nfact fee(bob) = 2\nlet total = n + fee(ann) + fee(bob)"
    )
    table = pl.DataFrame({"n": [0], "fee(ann)": [10], "fee(bob)": [20]})
    assert kb.score(table, "total", stated=["fee"]).rows() == [(30,)]
    with pytest.warns(UserWarning, match=r"fee\(bob\)"):
        assert kb.score(table, "total", stated=["fee(ann)"]).rows() == [(12,)]


@pytest.mark.parametrize(
    ("name", "says"), [("taxx", 'did you mean "tax"'), ("limit", "no column that states")]
)
def test_a_stated_name_must_be_in_the_model_and_the_table(name, says):
    with pytest.raises(whyso.CaseError, match=says):
        whyso.loads(PAY).score(pl.DataFrame({"income": [1], "tax": [1]}), stated=[name])


def test_the_answers_of_an_earlier_run_are_not_read(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pay.kb").write_text(PAY)
    (tmp_path / "t.csv").write_text("income,tax,net\n200,20,80\n")
    assert main(["score", "pay.kb", "t.csv"]) == 0
    printed, said = capsys.readouterr()
    assert printed == "income,tax,net_given,net\n200,20,80,160\n" and "--stated" in said
    assert main(["score", "pay.kb", "t.csv", "--stated", "tax"]) == 0
    assert capsys.readouterr().out.endswith(",180\n")


WEATHER = """
chance rain: 0.2
chance sky: dull 0.5, clear 0.5
if rain then wet with chance 0.9
if wet then slip with chance 0.5
let bad = rain and slip
"""


def test_a_definition_over_chances_is_no_finding():
    kb, table = whyso.loads(WEATHER), pl.DataFrame({"Bad": [True]})
    with pytest.warns(UserWarning, match='"Bad".*not read'):
        assert kb.score(table, "rain")["rain"].to_list() == approx([0.2])
    assert kb.score(table, "rain", stated=["bad"])["rain"].to_list() == approx([1])


@pytest.mark.parametrize("text", ["wet,slip\nyes,0\nyes,0.5\n", "wet,slip,sky=dull\nyes,0,0.5\n"])
def test_old_probabilities_are_not_findings(tmp_path, text):
    kb = whyso.loads(WEATHER)
    (path := tmp_path / "t.csv").write_text(text)
    with pytest.raises(whyso.CaseError, match='"slip" may hold probabilities'):
        kb.score_file(path, output=io.BytesIO(), errors="column")
    with pytest.raises(whyso.CaseError, match='"slip" may hold probabilities'):
        kb.score(pd.read_csv(path), errors="column")
    assert kb.score(pl.read_csv(path), "slip")["slip"][0] == approx(0.5)


def test_findings_may_be_0_and_1():
    assert whyso.loads(WEATHER).score(pl.DataFrame({"wet": [1, 0]}))["slip"].to_list() == approx([0.5, 0])


GATE = "chance a: 0.5\nchance b: 0.5\nchance both given a, b\n yes, yes -> 1\n yes, no -> 0\n no, any -> 0\n"


def test_old_answers_of_0_and_1_are_not_taken_for_findings(tmp_path):
    kb = whyso.loads(GATE + "chance c given both\n  yes -> 0.9\n  no -> 0.1")
    (tmp_path / "t.csv").write_text("a,b\n1,1\n1,0\n")
    kb.score_file(tmp_path / "t.csv", "both", output=tmp_path / "once.csv")
    with pytest.raises(whyso.CaseError, match="earlier scoring"):
        kb.score_file(tmp_path / "once.csv", output=io.BytesIO())
    assert kb.score(pl.read_csv(tmp_path / "once.csv"), "c")["c"].to_list() == approx([0.9, 0.1])


def test_0_and_1_are_findings_where_no_answer_could_be_certain():
    kb = whyso.loads("chance a: 0.5\nchance b: 0.5\nchance c given b\n  yes -> 0.9\n  no -> 0.1")
    assert kb.score(pl.DataFrame({"a": [1, 0], "b": [1, 0]}))["c"].to_list() == approx([0.9, 0.1])


@pytest.mark.parametrize("goal", ["member(a)", "wage(a) > 1", "chosen(b)"])
def test_letter_case_matters_in_a_row_as_little_as_in_a_query(goal):
    kb = whyso.loads(
        "ask all member(P)\nask a: text\nask b: text\nask wage(Who): number\nif X = a then chosen(X)"
    )
    rows = [
        {"a": a, "b": b, "member": [member], "wage(ann)": 2, "wage(bob)": 2}
        for a, b, member in [("Ann", "ann", "ANN"), ("bob", "bob", "bob"), ("Bob", "BOB", "Bob")]
    ]
    for kept in (list(rows[0]), ["a", "b", "member"], ["a", "b"], ["a", "wage(ann)", "wage(bob)"]):
        expected = [kb.query(goal, given={key: row[key] for key in kept})[goal].value for row in rows]
        if None not in expected:
            assert kb.score(pl.DataFrame(rows)[kept], goal)[goal].to_list() == expected == [True] * 3


def test_a_list_inside_a_member_clashes_only_with_a_cell_that_is_filled_in():
    kb = whyso.loads("ask all member(P)\nask all slip(P, S)\nlet slips = count(P, S where slip(P, S))")
    nested = '[{"p": "ann", "slip": [1, 2]}]'
    table = pl.DataFrame({"member": [nested, '["bo"]', nested], "slip": [None, '[["bo", 1]]', "[]"]})
    scores = kb.score(table, "slips", errors="column")
    assert scores["slips"].to_list() == [2, 1, None] and "also beside it" in scores["error"][2]


def test_two_sets_of_weights_for_one_finding_are_refused():
    with pytest.raises(whyso.CaseError, match="given twice"):
        whyso.loads(NETWORK, "n.bif").query("a", given={"b": {"t": 1, "f": 2}, "B": {"t": 2, "f": 1}})


def test_an_amount_in_another_currency_is_refused(tmp_path):
    kb = whyso.loads("ask pay: number\n  unit £ a week\nlet twice = 2 * pay\ngoal twice")
    with pytest.raises(whyso.CaseError, match='"€5" is in another'):
        kb.query(given={"pay": "€5"})
    cells = {"pay": ["£5", "€5", "5"]}
    for frame in (pl.DataFrame(cells), pl.DataFrame(cells).cast(pl.Categorical), pd.DataFrame(cells)):
        assert pl.DataFrame(kb.score(frame, errors="column"))["twice"].to_list() == [10, None, 10]
    pl.DataFrame(cells).write_csv(tmp_path / "t.csv")
    with pytest.raises(whyso.CaseError, match=r't\.csv:3, column "pay": "€5" is in another'):
        kb.score_file(tmp_path / "t.csv", output=io.BytesIO())
