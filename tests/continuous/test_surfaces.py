"""Quantities in explanations, consultations, joint questions, `check`, tests and a working memory."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

import whyso

LAB = """
chance disease: 0.1
chance lab given disease
  yes -> normal(8, 2)
  no  -> normal(5, 1)
chance sign given disease
  yes -> 0.8
  no  -> 0.3
if lab > 7 then flagged
"""
ILL, WELL = stats.norm(8, 2), stats.norm(5, 1)
EXAMPLE = Path(__file__).parents[2] / "examples" / "anaemia.kb"


def test_an_explanation_shows_the_reading_and_its_likelihood_ratio():
    answer = whyso.loads(LAB).query("disease", given={"lab": 7.5, "sign": True})["disease"]
    ratio = ILL.pdf(7.5) / WELL.pdf(7.5)
    assert f"given lab = 7.5, with a likelihood ratio of {ratio:.4g}; without that" in str(answer.explain())
    assert f"such a reading is {ratio:.2g} times as likely if that is so" in str(answer.explain(plain=True))


def test_a_quantity_is_explained_by_its_findings_and_distributions():
    answer = whyso.loads(LAB).query("lab", given={"disease": True})["lab"]
    full = str(answer.explain(full=True))
    assert "given disease = yes; without that: mean 5.3, sd 1.453" in full
    assert "by the table row, normal with mean 8 and sd 2" in full
    assert answer.sentence == "The lab is about 8, give or take 2."


def test_a_chance_that_is_itself_uncertain_is_explained():
    answer = whyso.loads("chance rate: beta(2, 2)\nchance fails: rate").query("fails")["fails"]
    assert "with chance rate" in str(answer.explain(full=True))
    assert "The rate is about 0.5, give or take 0.22" in str(answer.explain(plain=True))


def test_sensitivity_with_a_reading_is_the_slope():
    def posterior(prior):
        kb = whyso.loads(LAB.replace("disease: 0.1", f"disease: {prior}"))
        return kb.query("disease", given={"lab": 7})["disease"]

    (found,) = posterior(0.1).sensitivities()
    slope = (posterior(0.100001).probability - posterior(0.099999).probability) / 2e-6
    assert found.slope == pytest.approx(slope, rel=1e-5)


def bits_of_the_lab():
    def density(x):
        joint = np.array([0.1 * ILL.pdf(x), 0.9 * WELL.pdf(x)])
        return joint @ np.log2(joint / joint.sum() / [0.1, 0.9])

    return quad(density, -5, 22)[0]


def test_a_consultation_weighs_a_measurement_against_a_sign():
    def consultation(cost):
        return whyso.loads(f"ask sign: yes/no\nask lab: number cost {cost}\n{LAB}").consult("disease")

    talk = consultation(1)
    why = str(talk.question.why)
    bits = float(why.removeprefix("lab tells most about disease: ").split()[0])
    assert bits == pytest.approx(bits_of_the_lab(), rel=0.005)
    assert "(a high reading)" in why
    assert consultation(10).question.name == "sign"
    assert talk.answer(9).answer(False).question is None


def test_a_consultation_on_a_quantity_asks_for_the_best_gauge_and_no_stranger():
    kb = whyso.loads(
        "ask rough: number\nask fine: number\nask other: number\nchance x: normal(0, 3)\n"
        "chance rough: normal(x, 4)\nchance fine: normal(x, 1)\nchance other: normal(0, 1)"
    )
    talk = kb.consult("x")
    assert f"fine tells most about x: {np.log2(10) / 2:.3g} bits" in str(talk.question.why)
    assert talk.answer(1).answer(2).question is None


def test_a_consultation_without_a_closed_form():
    kb = whyso.loads(
        "ask few: whole number\nask many: whole number\nchance rate: beta(1, 1)\n"
        "chance few: binomial(2, rate)\nchance many: binomial(50, rate)"
    )
    assert kb.consult("rate").question.name == "many"


@pytest.mark.parametrize("assay", ["normal(level, 0.1)", "lognormal(level, 0.1)"])
def test_a_measurement_is_asked_for_although_its_distribution_waits_for_an_input(assay):
    kb = whyso.loads(
        "ask age: number\nask lab: number\nchance ill: 0.1\n"
        f"chance level: normal(if ill then age else 3, 1)\nchance lab: {assay}"
    )
    talk = kb.consult("ill")
    assert talk.question.name == "lab"
    assert talk.answer(4).question.name == "age"


@pytest.mark.parametrize(
    "chain",
    [
        "chance x(T): normal(x(T - 1), 1)",
        "chance x(T): normal(x(T - 1), 1)\nchance x(9): normal(0, 1)",
        "chance x(T) given x(T - 1)\n  yes -> 0.9\n  no -> 0.1",
    ],
)
def test_a_chain_without_a_first_step_is_refused_early(chain):
    with pytest.raises(whyso.Error, match=r"model.kb:1:1: x has no first step.* -1000\n"):
        whyso.loads(chain).query("x(3)")


def test_a_chain_may_begin_far_below_zero():
    kb = whyso.loads("chance x(-1021): normal(0, 1)\nchance x(T): normal(x(T - 1), 1)")
    assert kb.query("x(2)")["x(2)"].sd == pytest.approx(32)


def test_plain_reasons_for_a_choice_by_expected_value():
    kb = whyso.loads(
        "fact offer(a), offer(b)\nchance cost(P): normal(if P = a then 9 else 5, 1)\n"
        "let best = first(P where offer(P) by expected(cost(P)))"
    )
    assert "is b" in str(kb.query("best")["best"].explain(plain=True))


def test_joint_questions_take_readings_and_refuse_quantities():
    kb = whyso.loads(LAB)
    assert kb.joint("disease", "flagged")[True, True] == pytest.approx(0.1 * ILL.sf(7))
    assert dict(kb.most_likely("disease", "sign", given={"lab": 10})) == {"disease": True, "sign": True}
    with pytest.raises(whyso.ModelError, match="needs discrete chances, but lab has a normal distribution"):
        kb.joint("disease", "lab")


def test_the_bounds_of_a_reading_do_not_bind_what_is_made_from_it():
    kb = whyso.loads("ask x: number from 0\nchance x: normal(3, 1)\nlet copy = x")
    answers = kb.query("copy")
    assert answers.exact and (answers["copy"].mean, answers["copy"].sd) == (3, 1)
    with pytest.raises(whyso.CaseError):
        kb.query("copy", given={"x": -1})


def test_check_finds_a_parameter_that_a_case_can_spoil():
    def messages(text):
        return [finding.message for finding in whyso.loads(text).check().findings]

    (message,) = messages("ask spread: number\nchance x: normal(0, spread)")
    assert "needs an sd of 0 or more" in message
    assert not messages("ask spread: number from 0\nchance x: normal(0, spread)")
    assert not messages("chance p: beta(1, 1)\nchance n: binomial(9, p)")


def test_a_memory_takes_readings():
    memory, alarms = (
        whyso.loads(f"ask lab: number\n{LAB}if probability(disease) > 0.5 then alarm").memory(),
        [],
    )
    memory.on("alarm", appears=alarms.append)
    memory.tell({"lab": 5})
    assert not alarms
    memory.tell({"lab": 9})
    assert len(alarms) == 1


def test_the_example_passes_its_tests_and_checks():
    kb = whyso.load(EXAMPLE)
    assert kb.test().ok and not kb.check().findings


def test_a_discrete_model_imports_nothing_for_quantities():
    code = (
        "import sys, whyso; whyso.loads('chance a: 0.3').query('a')['a'].explain().to_dict();"
        "print([m for m in sys.modules if 'scipy' in m or m.endswith(('continuous', 'distributions'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
