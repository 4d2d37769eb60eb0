"""`expected` of a sum is worked out term by term."""

import random

import pytest

import whyso
from whyso.ground.backward import expressions
from whyso.ground.nodes import Expected

HOUSEHOLD = """
ask all member(Person)
ask wage(Person): number
ask rent: number
chance laid_off(Person): 0.1
let pay(P) = if laid_off(P) then 80 else wage(P)
let gross = sum(pay(P) where member(P))
if rent > 0 then net = 0.8 * (gross - rent) / 2
if rent <= 0 then net = gross
"""


def test_a_household_of_sixty_needs_no_table_of_its_income():
    wages = {f"p{n}": 1000 + 1.37**n for n in range(60)}
    case = {"member": list(wages), "rent": 500, **{f"wage({name})": w for name, w in wages.items()}}
    answer = whyso.loads(HOUSEHOLD).query("expected(net)", given=case)["expected(net)"]
    assert answer.value == pytest.approx(0.4 * (sum(8 + 0.9 * w for w in wages.values()) - 500))


def test_a_shared_part_is_split_once():
    kb = whyso.loads("""
        chance win(T): 0.5
        let wealth(T) = if T = 0 then 0 else wealth(T - 1) + 0.1 * wealth(T - 1) + (if win(T) then 2 else 0)
    """)
    (answer,) = kb.query("expected(wealth(80))").values()
    assert answer.value == pytest.approx((1.1**80 - 1) / 0.1)


def number(draw, depth):
    if not depth:
        return draw.choice([*"abn2" * 4, "gap", "(6 / a)", "(1 / n)", "(if c then 3 else 1)"])
    x, y = number(draw, depth - 1), number(draw, draw.randrange(depth))
    test = draw.choice(["c", "not c", "a > 0", "n > 0", "gap > 1", "1 / a > 0"])
    forms = [f"{x} + {y}", f"{x} - {y}", f"{x} * {y}", f"{x} / {y}", f"if {test} then {x} else {y}"]
    return f"({draw.choice([*forms, forms[0], f'sum({x} where I in 1 to 2 and {test})'])})"


def outcome(text, case):
    try:
        return whyso.loads(text).query("expected(x)", given=case)["expected(x)"].value
    except whyso.Error as error:
        return type(error)


@pytest.mark.parametrize("seed", range(3))
def test_the_terms_agree_with_the_table_of_the_whole(seed, monkeypatch):
    draw, seen = random.Random(seed), []
    for _ in range(25):
        text = f"""
            ask n: number
            chance c: 0.4
            chance a: 0 0.2, 1 0.5, 3 0.3
            chance b given c
              yes -> 1 0.5, 2 0.5
              no  -> 2 0.1, 5 0.9
            if b > 1 then gap = b
            rule one if {draw.choice(["c", "a = 1", "n < 1"])} then x = {number(draw, 2)}
            rule two {draw.choice(["", "overrides one"])}
              if {draw.choice(["not c", "a = 3", "n >= 1"])} then x = {number(draw, 2)}
            {draw.choice(["", "default x = 0", "default x = a + b"])}
        """
        case = {"n": draw.choice([0, 2]), **draw.choice([{}, {"a": 1}, {"b": 2}, {"a": 3, "b": 2}])}
        split = outcome(text, case)
        with monkeypatch.context() as patch:
            patch.setattr(expressions, "expectation", lambda graph, term, _: graph.readout(Expected, term))
            whole = outcome(text, case)
        assert split == (pytest.approx(whole) if isinstance(whole, float) else whole), (text, case)
        seen.append(split)
    assert sum(isinstance(each, int | float) for each in seen) > 3


def test_a_wide_sum_is_explained_by_its_means():
    wages = {f"wage(p{n})": 1000 + 1.37**n for n in range(30)}
    case = {"member": [f"p{n}" for n in range(30)], "rent": 500, **wages}
    answer = whyso.loads(HOUSEHOLD + "let outlook = expected(net)").query("outlook", given=case)["outlook"]
    assert f"gross: mean {sum(8 + 0.9 * w for w in wages.values()):.2f}" in answer.explain().to_text(depth=9)
    assert "outlook" in answer.explain(plain=True).to_text().lower()
