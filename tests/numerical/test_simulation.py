"""Answers with no closed form: their errors, their refusals, and how they show."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from oracles.closed_forms import KINDS, misses
from scipy import stats

import whyso
from whyso.evaluate import arithmetic
from whyso.language.distributions import FAMILIES
from whyso.measures.probability.numerical import estimation
from whyso.measures.probability.numerical.draws import quantity
from whyso.measures.probability.numerical.engine import Simulation

PROJECT = Path(__file__).parents[2] / "examples" / "project.kb"
PAIR = "chance a: exponential(1)\nchance b: exponential(1)\n"


@pytest.fixture(autouse=True)
def few_worlds(monkeypatch):
    monkeypatch.setattr(estimation, "MOST_WORLDS", estimation.USUAL_WORLDS)


def ask(text, goal, **given):
    return whyso.loads(text).query(goal, given=given)[goal]


def test_errors_cover_the_truth_as_often_as_they_claim():
    random = np.random.default_rng(1)
    sizes, errors = np.abs([miss for kind in KINDS * 3 for miss in misses(kind(random))]).T
    assert len(sizes) > 70
    assert 0.55 < np.mean(sizes < 1) < 0.85
    assert np.mean(sizes < 2) > 0.9
    assert sizes.max() < 4
    assert np.median(errors) < 0.003


@pytest.mark.parametrize(
    ("name", "parameters", "judge"),
    [
        ("gamma", (2, 3), stats.gamma(2, scale=3)),
        ("weibull", (1.5, 9), stats.weibull_min(1.5, scale=9)),
        ("exponential", (2,), stats.expon(scale=0.5)),
        ("beta", (2, 300), stats.beta(2, 300)),
        ("triangular", (1, 2, 5), stats.triang(0.25, 1, 4)),
        ("uniform", (1, 5), stats.uniform(1, 4)),
        ("poisson", (7,), stats.poisson(7)),
        ("binomial", (40, 0.1), stats.binom(40, 0.1)),
    ],
)
@pytest.mark.parametrize("varies", [False, True])
def test_a_score_becomes_the_quantile_of_its_tail(name, parameters, judge, varies):
    scores = np.linspace(-6, 6, 50)
    columns = [np.full(len(scores) if varies else 1, float(each)) for each in parameters]
    wanted = np.where(scores > 0, judge.isf(stats.norm.sf(scores)), judge.ppf(stats.norm.cdf(scores)))
    assert quantity(FAMILIES[name], scores, columns) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("formula", "value", "mean"),
    [
        ("a + b", 3, 1.5),
        ("a - b", 1, 1.5),
        ("a / b", 1, 1),
        ("log(a + b)", 0, 0.5),
        ("max(0, a - b)", 0, 0.5),
        ("max(0, a - b)", 2, 2.5),
        ("if a > 1 then 2 * b else 0", 3, 2),
        ("floor(a + b)", 0, (1 - 2.5 / np.e) / (1 - 2 / np.e)),
    ],
)
def test_a_derived_quantity_is_evidence(formula, value, mean):
    answer = ask(f"{PAIR}let x = {formula}", "a", x=value)
    assert answer.mean == pytest.approx(mean, abs=4 * answer.error["mean"])
    assert answer.error["mean"] < 0.01


THYROID = """
chance thyroid: normal 0.93, hypo 0.05, hyper 0.02
chance level given thyroid
  normal -> normal(0.45, 0.55)
  hypo -> normal(2.6, 0.8)
  hyper -> normal(-3, 1)
chance tsh: lognormal(level, 0.1)
"""


@pytest.mark.parametrize("tsh", [6.1, 9, 30])
@pytest.mark.parametrize("searches", [0, 4])
def test_the_error_covers_a_rare_listed_value(tsh, searches, monkeypatch):
    monkeypatch.setattr(estimation, "MOST_TARGETS", searches)
    joint = [0.93, 0.05, 0.02] * stats.norm.pdf(np.log(tsh), [0.45, 2.6, -3], np.hypot([0.55, 0.8, 1], 0.1))
    answer, truth = ask(THYROID, "thyroid", tsh=tsh), joint[2] / joint.sum()
    assert abs(answer.probability["hyper"] - truth) < 4 * answer.error["hyper"]
    assert not searches or answer.error["hyper"] < 0.02 * truth


def test_a_stated_value_shows_no_error():
    answers = whyso.loads(THYROID).query("thyroid", "tsh", given={"tsh": 6.1})
    assert str(answers["tsh"]) == "tsh: mean 6.1, sd 0"


def test_a_reading_that_is_not_taken_costs_no_exactness():
    kb = whyso.loads(f"ask tsh: number\n{THYROID}")
    scored = kb.score(pl.DataFrame({"tsh": [None, 6.1, None]}), "thyroid")
    assert scored["thyroid=hypo"][0] == pytest.approx(0.05, abs=1e-15)
    assert (scored["thyroid=hypo_error"].fill_null(0) > 0).to_list() == [False, True, False]
    assert kb.consult("thyroid").answers.exact


def test_check_simulates_few_cases(monkeypatch):
    estimate, rows = Simulation.estimate, []
    monkeypatch.setattr(Simulation, "estimate", lambda *own: rows.append(own[2]) or estimate(*own))
    text = "ask n: number from 1 to 9\nask m: number from 0 to 9\nif expected(max(a, n * b) + m) > 2 then x"
    assert not whyso.loads(PAIR + text).check().findings
    assert 0 < len(rows) < 30


def test_a_sharp_measurement_of_a_sum_is_followed():
    answer = ask(f"{PAIR}chance y: normal(a + b, 0.000001)", "a", y=4)
    assert (answer.mean, answer.sd) == pytest.approx((2, 4 / 12**0.5), abs=0.01)


@pytest.mark.parametrize(
    ("text", "given", "cause"),
    [
        ("chance a: normal(0, 1)\nchance b: normal(0, 1)\nlet x = a / b", {}, "no useful error"),
        (f"{PAIR}let y = a + b\nlet x = a * b", {"y": -1}, "impossible, or nearly so"),
        (f"{PAIR}let y = sin(a)\nlet x = a * b", {"y": 0.5}, "cannot be solved"),
        ("chance x: gamma(2, 1)\nchance k: poisson(x)", {"k": 5000}, "too far into the tail"),
        ("chance s: normal(1, 0.4)\nchance x: normal(0, s)", {}, "needs an sd of 0 or more"),
        (f"{PAIR}let x = sqrt(a - b)", {}, "sqrt is not defined"),
    ],
)
def test_what_cannot_be_estimated_is_refused(text, given, cause):
    with pytest.raises(whyso.Error, match=cause):
        ask(text, "x", **given)


def test_an_unknown_input_leaves_the_answer_open():
    answer = ask(f"{PAIR}ask n: number\nlet x = n * a * b", "x")
    assert (answer.mean, answer.error, answer.missing) == (None, None, ["n"])


def test_a_row_of_a_table_is_answered_as_a_query_is():
    rows = [{"budget": 400, "total": None}, {"budget": 500, "total": 420}, {"budget": 500, "total": None}]
    goals = "design", "late", "reserve"
    table = whyso.load(PROJECT).score(pl.DataFrame(rows), *goals, stated=["total"])
    for row, scored in zip(rows, table.iter_rows(named=True), strict=True):
        answers = whyso.load(PROJECT).query(*goals, given={k: v for k, v in row.items() if v})
        design, late, reserve = answers.values()
        assert (scored["design_mean"], scored["design_sd_error"]) == (design.mean, design.error["sd"])
        assert (scored["late"], scored["late_error"]) == (late.probability, pytest.approx(late.error))
        assert (scored["reserve"], scored["reserve_error"]) == (reserve.value, pytest.approx(reserve.error))


def test_the_error_shows_wherever_the_answer_does():
    answers = whyso.load(PROJECT).query()
    found = answers.to_dict()
    assert not found["exact"]
    assert all("error" in each for each in found["answers"].values())
    assert all("±" in str(answers[goal]) for goal in ("total", "overrun", "reserve"))
    assert found["answers"]["contract"]["payoff_errors"]["fixed_price"] == 0
    assert 0 < found["answers"]["contract"]["payoff_errors"]["cost_plus"] < 1
    assert "numerical estimate" in answers["reserve"].explain().to_text()
    assert "numerical estimate" in answers["reserve"].sentence


def test_a_rule_within_the_error_is_too_close_to_call():
    kb = whyso.loads(f"{PAIR}ask limit: number\nif probability(a * a > b * b) > limit then warn")
    assert kb.query("warn", given={"limit": 0.4})["warn"].error == 0
    answers = kb.query("warn", given={"limit": 0.5})
    assert answers["warn"].error > 0
    assert "too close to call" in str(answers["warn"])
    assert "too close to call" in answers.method["warning"]


def test_an_estimate_that_feeds_a_chance_passes_its_error_on():
    answers = whyso.loads(f"{PAIR}chance c: probability(a * b > 1) / 2").query("c", "a * b > 1")
    assert answers["c"].error == pytest.approx(answers["a * b > 1"].error / 2, rel=0.01)


@pytest.mark.filterwarnings("ignore:these cases")
@pytest.mark.parametrize(("given", "judge"), [({}, stats.expon()), ({"x": 3}, stats.uniform(0, 3))])
def test_cases_follow_the_distribution(given, judge):
    kb = whyso.loads(f"{PAIR}let x = a + b")
    cases = kb.sample(3000, given=given, seed=2)
    assert stats.kstest(cases["a"], judge.cdf).pvalue > 0.01
    assert (cases["a"] + cases["b"]).to_numpy() == pytest.approx(cases["x"].to_numpy())
    assert cases.equals(kb.sample(3000, given=given, seed=2))


COSTS = "".join(
    f"chance {name}: {', '.join(f'{1.1**n + place / 7:.4f} 0.05' for n in range(20))}\n"
    for place, name in enumerate("abcde")
)
WIDE = f"""{COSTS}chance alarm: 0.3
chance bell given alarm
  yes -> 0.9
  no  -> 0.1
let total = a + b + c + d + e + (if alarm then 100 else 0)
"""
ALARM = 0.27 / 0.34


def test_a_wide_sum_is_sampled_without_its_table():
    cases = whyso.loads(WIDE, limits=whyso.Limits(memory_mb=8)).sample(4000, given={"bell": True})
    assert cases["bell"].all()
    assert (cases["total"] > 100).mean() == pytest.approx(ALARM, abs=0.025)


@pytest.mark.parametrize("method", ["weighting", "gibbs"])
def test_a_method_that_samples_needs_no_table_either(method):
    kb = whyso.loads(WIDE, limits=whyso.Limits(memory_mb=8))
    with pytest.raises(whyso.Error, match=r"expected\(\.\.\.\), or accept .* --method weighting,"):
        kb.query("total")
    answer = kb.query("total > 100", given={"bell": True}, method=method)["total > 100"]
    assert answer.probability == pytest.approx(ALARM, abs=4 * answer.error)
    assert answer.error < 0.01


def test_a_discrete_model_imports_no_scipy():
    code = "import sys, whyso; kb = whyso.load(sys.argv[1]); kb.query(method='weighting'); kb.sample(2)\n"
    code += "kb.query()['burglary'].explain().to_text(); sys.exit('scipy' in sys.modules)"
    assert not subprocess.run([sys.executable, "-c", code, PROJECT.with_name("alarm.kb")]).returncode


def test_a_chance_that_is_uncertain_is_explained():
    kb = whyso.loads("chance p: beta(2, 2)\nchance rain: 0.5\nif rain then wet with chance p")
    answer = kb.query("wet")["wet"]
    assert "with chance p" in answer.explain(full=True).to_text()
    assert "25%" in answer.explain(plain=True).to_text()


def test_a_number_that_is_exact_in_some_worlds_is_still_worked_on_in_bulk(monkeypatch):
    monkeypatch.setattr(arithmetic, "_by_distinct_rows", None)
    answer = ask(f"{PAIR}let x = (if a > 1 then a else 0.5) * b", "x")
    assert answer.mean == pytest.approx(0.5 + 1.5 / np.e, abs=4 * answer.error["mean"])


def test_more_samples_than_fit_in_memory_are_refused_at_once():
    with pytest.raises(whyso.LimitError, match="simulated worlds do not fit"):
        whyso.loads("chance x: gamma(2, 1)").query("x", method=whyso.Method("weighting", samples=10**10))


@pytest.mark.parametrize("setting", [{"samples": 2e4}, {"seed": "1"}, {"most_sweeps": None}])
def test_a_setting_of_the_wrong_type_is_a_case_error(setting):
    with pytest.raises(whyso.CaseError, match="but must be a whole number"):
        whyso.loads("chance a: 0.3").query("a", method=whyso.Method("weighting", **setting))
