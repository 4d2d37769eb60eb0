"""A distribution that contradicts the declared range of its quantity, and numbers too large for a float."""

import polars as pl
import pytest
from scipy import stats

import whyso

LAB = """
ask lab: number from 0 "What is the lab value?"
chance disease: 0.1
chance lab given disease
  yes -> normal(8, 2)
  no  -> normal(1, 1)
chance echo: normal(lab, 1)
"""
REFUSAL = r"lab is a number from 0, but this distribution has 15.9% of its chance outside that range"


@pytest.mark.parametrize("goal", ["lab", "lab < 3", "quantile(lab, 0.1)", "echo", "lab * lab"])
@pytest.mark.parametrize("method", [None, "weighting"])
def test_an_answer_that_would_count_forbidden_values_is_refused(goal, method):
    with pytest.raises(whyso.ModelError, match=REFUSAL) as refusal:
        whyso.loads(LAB).query(goal, method=method)
    assert refusal.value.problems[0].span.text == "normal(1, 1)"


def test_so_are_samples_and_evidence_that_rest_on_them():
    kb = whyso.loads(LAB)
    with pytest.raises(whyso.ModelError, match=REFUSAL):
        kb.sample(10, "lab")
    with pytest.raises(whyso.ModelError, match=REFUSAL):
        kb.query("disease", given={"echo": 2})


def test_a_reading_is_weighed_by_the_density_as_written_and_a_blank_is_not_weighed():
    kb, ill, well = whyso.loads(LAB), 0.1 * stats.norm(8, 2).pdf(3), 0.9 * stats.norm(1, 1).pdf(3)
    scored = kb.score(pl.DataFrame({"lab": [3, None]}), "disease")
    assert scored["disease"].to_list() == pytest.approx([ill / (ill + well), 0.1])
    assert kb.query("echo", given={"lab": 3})["echo"].mean == 3
    assert "if 0 (a low reading)" in str(kb.consult("disease").question.why)


def test_parameters_from_the_case_are_judged_row_by_row_where_their_row_applies():
    kb = whyso.loads(
        "ask rate: number from 0\nask is_open: yes/no\nlet seats: whole number from 0 to 10\n"
        "chance seats given is_open\n  yes -> poisson(rate)\n  no -> binomial(10, 0.5)"
    )
    cases = pl.DataFrame({"rate": [2, 9, 9], "is_open": [True, True, False]})
    assert kb.score(cases, "seats", errors="column")["seats_mean"].to_list() == [2, None, 5]


def test_a_variance_that_overflows_is_not_taken_for_0():
    answers = whyso.loads("chance x: normal(0, 1e200)").query("x", "probability(x > 1)")
    assert answers["x"].sd == pytest.approx(1e200, rel=0.01)
    assert 0 < answers["x"].error["sd"] < 1e198
    assert answers["probability(x > 1)"].value == pytest.approx(0.5, abs=0.01)


def test_a_lognormal_that_is_given_its_own_mean_is_refused():
    with pytest.raises(whyso.ModelError, match="the mean and the sd of its natural log"):
        whyso.loads("chance pay: lognormal(50000, 10000)").query("pay")


LEVEL = """
let level(T): number from 0
chance level(0): normal(1, 1)
chance level(T): normal(level(T - 1), 0.01)
"""
NOISE = """
ask noise(T): number from 0
chance worn(0): 0.5
chance worn(T) given worn(T - 1)
  yes -> 0.5
  no -> 0.5
chance noise(T) given worn(T)
  yes -> normal(2, 1)
  no -> normal(1, 1)
"""


def test_track_refuses_what_query_does():
    with pytest.raises(whyso.ModelError, match=r"step 0.*level.0. is a number from 0, but .* 15.9%"):
        whyso.loads(LEVEL).track(None, "level(T)", ahead=2)
    kb, table = whyso.loads(NOISE), pl.DataFrame({"noise": [1.5, 1.5, None]})
    assert kb.track(table, "worn").table["worn"].to_list() == pytest.approx([0.5] * 3)
    with pytest.raises(whyso.ModelError, match=r"step 2.*noise.2. is a number from 0"):
        kb.track(table, "noise(T)")


@pytest.mark.parametrize(("goal", "severity"), [("echo", "fault"), ("disease", "note")])
def test_check_reports_it_as_a_fault_if_a_goal_rests_on_it(goal, severity):
    (found,) = (f for f in whyso.loads(f"{LAB}goal {goal}").check().findings if f.kind == "outside_range")
    assert (found.severity, found.span.text) == (severity, "normal(1, 1)")
    assert found.message == REFUSAL


def test_a_variance_that_underflows_is_not_taken_for_0():
    answers = whyso.loads("chance x: normal(0, 1e-170)").query("x", "probability(x > 0)")
    assert answers["x"].sd * 1e170 == pytest.approx(1, rel=0.01)
    assert answers["probability(x > 0)"].value == pytest.approx(0.5, abs=0.01)
    with pytest.raises(whyso.ModelError, match="an sd between 0 and"):
        whyso.loads("chance x(0): normal(0, 1e-170)\nchance x(T): normal(x(T - 1), 1)").track(
            None, "x(T)", ahead=2
        )


def test_a_reading_too_far_out_to_be_weighed_is_refused():
    kb = whyso.loads(NOISE)
    assert kb.query("worn(0)", given={"noise(0)": 1e12})["worn(0)"].probability == 1
    with pytest.raises(whyso.CaseError, match="no chance of noise"):
        kb.query("worn(0)", given={"noise(0)": 1e17})
    with pytest.raises(whyso.CaseError, match=r"step 1.*no chance of noise"):
        kb.track(pl.DataFrame({"noise": [1e12, 1e17]}), "worn(T)")


@pytest.mark.parametrize(("shape", "sd"), [(3001, stats.weibull_min(3001).std()), (1e9, 1.28254983e-9)])
def test_the_sd_of_a_narrow_weibull(shape, sd):
    """It tends to pi / sqrt(6) / shape."""
    assert whyso.loads(f"chance x: weibull({shape}, 1)").query("x")["x"].sd / sd == pytest.approx(1, rel=1e-7)


@pytest.mark.parametrize(
    ("chances", "cells", "findings"),
    [
        ("0.1", ("yes", "no"), [True, False, None]),
        ("a 0.1, b 0.2, c 0.7", ("a", "not a"), ["a", "c", None]),
        ("a 0.1, b 0.9", ("a", "b"), ["a", "b", None]),
    ],
)
def test_a_row_that_the_findings_rule_out_does_not_count(chances, cells, findings):
    table = "chance lab given disease\n  {} -> normal(8, 2)\n  {} -> normal(1, 1)".format(*cells)
    kb = whyso.loads(f"let lab: number from 0\nchance disease: {chances}\n{table}")
    assert kb.query("lab", given={"disease": findings[0]})["lab"].mean == 8
    simulated = kb.query("lab", given={"disease": findings[0]}, method="weighting")
    assert simulated["lab"].mean == pytest.approx(8, abs=0.1)
    scored = kb.score(pl.DataFrame({"disease": findings}), "lab", errors="column")
    assert scored["lab_mean"].to_list() == [8, None, None]
