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
