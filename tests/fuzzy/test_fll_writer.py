"""A model written as .fll answers as it did, or is refused."""

import pytest
from formats.support import load
from fuzzy.controllers import SUFFIXES, answer, fan

from whyso.formats.fuzzy.fll_writer import write
from whyso.language.errors import ModelError

INPUTS = """
ask heat: number from 0 to 40 "How hot is it?"
  term low = ramp(30, 0)
  term `max` = s_shape(10, 40)
ask damp: number "How damp is it?"
  range 0 to 50
  clamped
  term high = points(0, 0, 50, 0.8, 60, 1)
"""
SPEED = """
let speed: number from 0 to 100
  term slow = triangle(0, 0, 60)
  term fast = gaussian(100, 20)
"""
MODELS = {
    **{f"fan.{suffix}": fan(suffix) for suffix in SUFFIXES},
    "negated.kb": INPUTS
    + SPEED
    + """
if not (heat is low or damp is very high and heat is `max`) then speed is fast with weight 0.7
if heat is low then speed is slow
  using implication product
""",
    "formulas.kb": INPUTS
    + """
if heat is low then speed = -base ^ 2 / 1000 + min(heat, damp, 20) * 0.00001
if damp is high then speed = 3 - 2 * (heat - damp)
if heat is `max` then base = sqrt(heat) - 9
default base = 4
""",
    "chained.kb": INPUTS
    + SPEED
    + """
if concluded(speed is slow) and damp is high then speed is fast
if heat is low then speed is slow
""",
}


@pytest.mark.parametrize("name", MODELS)
def test_a_round_trip_changes_no_answer(name):
    written = write(load(MODELS[name], name))
    for case in ({"heat": 3, "damp": 10}, {"heat": 17.5, "damp": 45}, {"heat": 28, "damp": 70}):
        expected = answer(MODELS[name], name[-3:].lstrip("."), "speed", **case)
        assert expected is not None
        assert answer(written, "fll", "speed", **case) == pytest.approx(expected, rel=1e-11)


def test_what_is_written_is_what_fuzzylite_reads():
    written = write(load(MODELS["formulas.kb"]))
    assert "term: max_ SShape 10 40" in written
    assert "Linear -2 2 3" in written
    assert "* 0.00001" in written
    assert written.index("OutputVariable: base") < written.index("OutputVariable: speed")
    assert "if heat is not low and (damp is not very high or heat is not max_)" in write(
        load(MODELS["negated.kb"])
    )


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ('ask open: yes/no "Is it open?"', "open, which is not a number"),
        ('ask `wind-chill`: number "How cold?"', 'the name "wind-chill"'),
        ('require heat > 1 "Too cold"', "a requirement"),
        ("let twice = 2 * heat", "which is not a plain fuzzy rule"),
        ("if heat is low and damp > 3 then speed is fast", "a condition that names no fuzzy term"),
        ("if speed is slow then noise = 1", "a condition on the value of speed"),
        ("if heat is low then speed is fast with weight damp / 50", "a weight that is not a plain number"),
        ("if heat is low then noise = heat mod 3", "this part of a formula"),
        ('ask age: number "How old?"\n  term old = ramp(0, heat)', "whose shape depends on the case"),
        (
            "if not (heat is low and damp is high) then speed is fast\n  using conjunction product",
            '"not" over "and" under product and max',
        ),
    ],
)
def test_what_fll_cannot_hold_is_refused_by_name(extra, cause):
    knowledge = load(f"{INPUTS}{SPEED}if heat is low then speed is slow\n{extra}\n")
    with pytest.raises(ModelError, match=r"m\.kb:\d+:\d+: a \.fll file cannot hold") as caught:
        write(knowledge)
    assert cause in str(caught.value)
