"""A fault reaches an answer only if no way of completing the case avoids it."""

from itertools import combinations
from random import Random

import pytest

import whyso

INPUTS = """ask a: yes/no
ask b: yes/no
ask n: whole number from 0 to 2
ask m: whole number from 0 to 2
  only if a
ask p: whole number from 0 to 2
  only if b
fact rate(0) = 2, rate(1) = 0
default rate(N) = p
fact price(0) = 1, price(2) = 0
"""
CONFLICT = "rule one if n = 0 then k = 1\nrule two if n < 1 then k = 2\n"


def number(random, names, depth=2):
    if depth == 0 or random.random() < 0.35:
        return random.choice([*names, *names, "1", "2"])
    one, other = number(random, names, depth - 1), number(random, names, depth - 1)
    form = random.choice(
        [
            "({} + {})",
            "({} / {})",
            "({} mod {})",
            "min({}, {})",
            "({} + rate({}))",
            "({} * price({}))",
            "sum({} where I in 1 to 2 and {} > I)",
        ]
    )
    return form.format(one, other)


def condition(random, names, depth=1):
    if depth and random.random() < 0.4:
        one, other = condition(random, names, 0), condition(random, names, 0)
        return random.choice(["({} and {})", "({} or {})", "({} and not {})"]).format(one, other)
    if random.random() < 0.25:
        return random.choice("ab")
    return f"{number(random, names, 1)} {random.choice(['<', '=', '>=', '!='])} {random.choice(names)}"


def rule_set(random):
    lines, names = [], ["n", "m", "p"]
    for layer in range(3):
        for place in range(random.randint(1, 3)):
            overrides = f" overrides r{layer}_0" if place and random.random() < 0.4 else ""
            lines.append(
                f"rule r{layer}_{place}{overrides} if {condition(random, names)}"
                f" then x{layer} = {number(random, names)}"
            )
        if random.random() < 0.6:
            lines.append(f"default x{layer} = {number(random, names, 1)}")
        names += [f"x{layer}"] * 2
    return INPUTS + "\n".join(lines)


def complete_case(random):
    case = {"a": random.random() < 0.5, "b": random.random() < 0.5, "n": random.randrange(3)}
    return case | {name: random.randrange(3) for name, guard in ("ma", "pb") if case[guard]}


def consulted(kb, goal, case):
    talk = kb.consult(goal)
    while talk.question:
        talk = talk.answer(case[talk.question.name])
    return talk.answers[goal].value


@pytest.mark.parametrize("seed", range(60))
def test_a_partial_case_and_a_consultation_agree_with_the_complete_case(seed):
    random = Random(seed)
    text = rule_set(random)
    kb = whyso.loads(text)
    for case in (complete_case(random) for _ in range(5)):
        try:
            whole = kb.query("x2", given=case)["x2"].value
        except whyso.ModelError:
            with pytest.raises(whyso.ModelError):
                consulted(kb, "x2", case)
            continue
        for names in (names for size in range(len(case)) for names in combinations(case, size)):
            part = kb.query("x2", given={name: case[name] for name in names})["x2"]
            assert part.value == whole or (part.value is None and part.missing), (text, case, names)
        assert consulted(kb, "x2", case) == whole, (text, case)


@pytest.mark.parametrize(
    ("goal", "value"),
    [
        ("k + n < m", False),
        ("k * m", None),
        ("sum(m where I in 1 to 2 and k > I)", 0),
        ("k < rate(m)", False),
        ("pair(k, m)", False),
    ],
)
def test_a_conflict_waits_for_an_operand_that_may_have_no_value(goal, value):
    kb = whyso.loads(INPUTS + CONFLICT + "fact pair(1, 1)")
    assert "a" in kb.query(goal, given={"n": 0})[goal].missing
    assert kb.query(goal, given={"n": 0, "a": False})[goal].value == value
    with pytest.raises(whyso.ModelError, match="makes k"):
        kb.query(goal, given={"n": 0, "a": True, "m": 1, "b": False})


def test_a_fault_that_nothing_can_avoid_is_reported_at_once():
    with pytest.raises(whyso.ModelError, match="makes k"):
        whyso.loads(INPUTS + CONFLICT + "ask z: number").query("k < z", given={"n": 0})


def test_a_consultation_goes_on_past_a_conflict_that_turns_out_not_to_matter():
    kb = whyso.loads(INPUTS + CONFLICT + "if k + n < m then out = blue\ndefault out = red")
    assert consulted(kb, "out", {"n": 0, "a": False}) == "red"
