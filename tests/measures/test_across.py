import re
import subprocess
import sys
from pathlib import Path

import pytest
from measures.support import assert_consults_as_queried, assert_scores_as_queried, one, refusal

import whyso
from whyso.formats import read_text

ROOT = Path(__file__).parents[2]
AGE = "ask age: number\n  term old = ramp(60, 80)\n  term aged = ramp(60, 80)\n"
EXAMPLES = [ROOT / "examples" / f"{name}.kb" for name in ("houseplant", "greenhouse", "birdwatch", "frost")]
MODELS = {path.stem: path.read_text(encoding="utf-8") for path in EXAMPLES} | {
    f"measures.md {number}": text
    for number, text in enumerate(
        re.findall(r"```kb\n(.*?)```", (ROOT / "docs" / "measures.md").read_text(encoding="utf-8"), re.DOTALL)
    )
}


@pytest.mark.parametrize("name", MODELS)
def test_examples_pass_their_own_tests(name):
    kb, tests = whyso.loads(MODELS[name]), read_text(MODELS[name], "m.kb", whyso.Limits()).tests
    assert tests
    for test in tests:
        goals = [condition.span.text for condition in test.expect]
        assert {goal: a.value for goal, a in kb.query(*goals, given=test.given).items()} == dict.fromkeys(
            goals, True
        )
        assert_consults_as_queried(kb, goals, test.given)
        gaps = [{**test.given, left_out: None} for left_out in test.given]
        assert_scores_as_queried(kb, goals, [test.given, *gaps])


@pytest.mark.parametrize(
    ("condition", "wanted"),
    [
        ("age is old and age is old", 0.75),
        ("age is old and age is aged", 0.75**2),
        ("age is old and age is not old", 0),
        ("age is very old and age is old", 0.75**2),
        ("age is old and not age is very old", 0.75 - 0.75**2),
        ("age is very old or age is somewhat old or age is old", 0.75**0.5),
        ("age is somewhat old and age is not very old and not age is old", 0.75**0.5 - 0.75),
        ("age is very not old", 0.25**2),
        ("age is very not old and age is old", 0),
    ],
)
def test_each_term_has_one_threshold(condition, wanted):
    assert one(AGE, f"probability({condition})", age=75).value == pytest.approx(wanted)


def test_a_term_beside_chances_learns_from_evidence():
    text = AGE + "if age is old then deaf with chance 0.5\nif age is old then frail with chance 0.4"
    assert one(text, "frail", age=70, deaf=True).probability == pytest.approx(0.4)
    assert one(text, "frail", age=70).probability == pytest.approx(0.2)
    assert one(text, "frail").to_dict() == {"probability": None, "missing": ["age"]}


def test_a_term_in_a_certainty_rule():
    text = AGE + "if age is old then frail with certainty 0.5\nif frail and age is not old then odd"
    assert [one(text, "frail", age=age).certainty for age in (64, 70, None)] == [0, 0.25, 0]
    assert one(text, "frail").missing == ["age"]
    assert one(text, "odd", age=72).certainty == 0.3


def test_readouts_feed_every_other_measure():
    text = AGE + (
        "ask wet: yes/no\nif age is old then frail\n"
        "if wet then slips with certainty degree(frail)\n"
        "rule r then falls with mass certainty(slips)\n"
        "chance hurt: belief(falls) / 2\n"
        "let risk = probability(hurt)\n  term high = ramp(0, 0.5)\nif risk is high then visit"
    )
    assert one(text, "visit", age=70, wet=True).to_dict() == {"degree": 0.5, "missing": []}
    assert one(text, "visit", age=70).to_dict() == {"degree": 0, "missing": ["wet"]}
    assert_consults_as_queried(whyso.loads(text), ["visit"], {"age": 70, "wet": True})


@pytest.mark.parametrize(
    "text",
    [
        "if certainty(p) < 0.5 then p with certainty 0.9",
        "if degree(p) < 0.5 then p with weight 0.9",
        "if belief(p) < 0.5 then p with mass 0.9",
        "rule r then p with mass certainty(q)\nif plausibility(p) > 0 then q with certainty 0.5",
    ],
)
def test_a_readout_may_not_feed_what_it_reads(text):
    assert "a cycle through" in refusal(text, "p")


def test_plain_rules_load_no_calculus():
    script = (
        "import sys, whyso; whyso.loads('ask a: yes/no\\nif a then b').query('b').to_dict();"
        "print([m for m in sys.modules if 'whyso.measures.' in m or 'evaluate.operations' in m])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
