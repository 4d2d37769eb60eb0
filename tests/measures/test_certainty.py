import random
from functools import reduce

import polars as pl
import pytest
from measures.conditions import evaluate, random_condition, text_of
from measures.support import assert_consults_as_queried, assert_scores_as_queried, one, refusal

import whyso

GATES = {"and": min, "or": max, "not": lambda certainty: -certainty}
COLOURS = ("red", "green", "blue")
INPUTS = """
ask a: yes/no
ask b: yes/no
ask c: yes/no
  with certainty
ask colour: one of red, green, blue
  with certainty
let kind: one of x, y
"""
LAYERS = (["p"], ["kind = x", "kind = y"], ["q"])


def mycin_combine(a, b):
    if a >= 0 and b >= 0:
        return a + b - a * b
    if a <= 0 and b <= 0:
        return a + b + a * b
    return (a + b) / (1 - min(abs(a), abs(b)))


def mycin(rules, case):
    def certainty(claim):
        if claim in ("a", "b", "c"):
            said = case[claim]
            return 0 if said is None else (1 if said else -1) if isinstance(said, bool) else said
        if claim.startswith("colour"):
            said, value = case["colour"] or {}, claim.split()[-1]
            return said.get(value, 0) if isinstance(said, dict) else 1 if said == value else -1
        premises = [
            (evaluate(condition, certainty, GATES), cf) for condition, head, cf in rules if head == claim
        ]
        return reduce(mycin_combine, [premise * cf for premise, cf in premises if premise > 0.2 + 1e-9], 0)

    return certainty


@pytest.mark.parametrize("seed", range(15))
def test_agrees_with_a_plain_mycin(seed):
    draw = random.Random(seed)
    leaves, rules = ["a", "b", "c", *(f"colour = {colour}" for colour in COLOURS)], []
    for layer in LAYERS:
        for head in layer * 3:
            rules.append((random_condition(draw, leaves), head, round(draw.uniform(-0.6, 0.95), 2)))
        leaves += layer * 2
    kb = whyso.loads(
        INPUTS + "\n".join(f"if {text_of(c)} then {h} with certainty {cf}" for c, h, cf in rules)
    )
    cases = [
        {
            "a": draw.choice([True, False, None]),
            "b": draw.choice([True, True, False]),
            "c": draw.choice([True, False, None, 0.2, 0.7, -0.5]),
            "colour": draw.choice([*COLOURS, None, {"red": 0.8, "green": 0.3}, {"blue": -0.9}]),
        }
        for _ in range(8)
    ]
    for case in cases:
        answers, judge = kb.query("p", "kind", "q", "p and not q", given=case), mycin(rules, case)
        assert answers["q"].certainty == pytest.approx(judge("q"))
        assert answers["p and not q"].certainty == pytest.approx(min(judge("p"), -judge("q")))
        wanted = {value: judge(f"kind = {value}") for value in "xy"}
        assert answers["kind"].certainty == pytest.approx(
            {v: cf for v, cf in wanted.items() if abs(cf) > 1e-12}
        )
    assert_scores_as_queried(kb, ["p", "kind", "q"], cases)
    assert_consults_as_queried(kb, ["q", "kind"], cases[0])


LIGHTS = "ask dim: yes/no\n  with certainty\nif dim then flat with certainty 0.5"


@pytest.mark.parametrize(
    ("said", "wanted"),
    [
        (True, 1),
        ("no", -1),
        (0.8, 0.8),
        ("0.8", 0.8),
        ("yes 0.8", 0.8),
        ("No: .3", -0.3),
        ({"no": 1}, -1),
    ],
)
def test_ways_to_say_a_certainty(said, wanted):
    assert one(LIGHTS, "certainty(dim)", dim=said).value == wanted
    assert whyso.loads(LIGHTS).score(pl.DataFrame({"dim": [said]}), "certainty(dim)").item() == wanted


def test_zero_is_no_idea_where_it_is_clearly_a_certainty():
    assert one(LIGHTS, "certainty(dim)", dim=0).value == 0
    scores = whyso.loads(LIGHTS).score(pl.DataFrame({"dim": [0.0, 0.8]}), "certainty(dim)")
    assert scores.to_series().to_list() == [0, 0.8]


def test_certainties_of_values_in_text():
    text = 'ask stage: one of "grade 1", "grade 2"\n  with certainty'
    assert one(text, "stage", stage="grade 2").certainty == {"grade 1": -1, "grade 2": 1}
    assert one(text, "stage", stage="grade 2 0.8, grade 1 0.2").certainty == {"grade 1": 0.2, "grade 2": 0.8}
    assert "from -1 to 1, but this is 80" in refusal(text, "stage", stage="grade 2 80")
    assert "cannot each have" in refusal(LIGHTS, "flat", dim="yes 0.8, no 0.4")


def test_an_unknown_input_is_silent_but_missing():
    text = LIGHTS + "\nif certainty(flat) > 0.3 then van\nif not known(dim) then unsure"
    assert one(text, "flat").to_dict() == {"certainty": 0, "missing": ["dim"]}
    assert one(text, "van").to_dict() == {"value": False, "missing": ["dim"]}
    assert (one(text, "unsure").value, one(text, "unsure", dim=0.5).value) == (True, False)


@pytest.mark.parametrize("reply", [None, "no", 0.2])
def test_a_rule_that_cannot_fire_asks_no_more(reply):
    kb = whyso.loads("ask a: yes/no\n  with certainty\nask b: yes/no\nif a and b then p with certainty 0.5")
    assert kb.consult("p").answer(reply).question is None
    assert kb.consult("p").answer("yes 0.3").question.name == "b"


def test_each_named_binding_counts_once():
    text = """
        fact saw(ann, fox), saw(bo, fox), heard(ann, fox)
        if saw(W, A) then by_each(A) with certainty 0.5
        if saw(_, A) then by_any(A) with certainty 0.5
        if saw(W, A) or heard(W, A) then either(A) with certainty 0.5
    """
    answers = whyso.loads(text).query("by_each", "by_any", "either", "by_any(owl)")
    assert {goal: answer.certainty for goal, answer in answers.items()} == {
        "by_each(fox)": 0.75,
        "by_any(fox)": 0.5,
        "either(fox)": 0.75,
        "by_any(owl)": 0,
    }


def test_values_pass_through_variables_and_comparisons():
    text = """
        ask limit: number
        fact treats(penicillin, strep), treats(gentamicin, coli)
        rule one then germ = strep with certainty 0.8 and dose = 5 with certainty 0.9
        rule two then germ = coli with certainty 0.1 and dose = 9 with certainty 0.4
        if germ = G and treats(D, G) then drug = D with certainty 0.5
        let copy = germ
    """
    assert one(text, "drug").certainty == {"penicillin": 0.4}
    assert one(text, "copy").certainty == {"strep": 0.8}
    assert [one(text, "dose * 2 > limit", limit=n).certainty for n in (1, 12, 20, None)] == [0.9, 0.4, 0, 0]


def test_recursion_without_a_cycle_is_allowed():
    text = """
        if link(X, Y) then near(X, Y) with certainty 0.9
        if near(X, Y) and link(Y, Z) then near(X, Z) with certainty 0.5
        fact link(a, b), link(b, c)"""
    assert {g: a.certainty for g, a in whyso.loads(text).query("near(a, Z)").items()} == {
        "near(a, b)": 0.9,
        "near(a, c)": 0.45,
    }
    assert "a cycle through certainty rules: near(a" in refusal(text + ", link(c, b)", "near(a, c)")


def test_overrides_defaults_and_the_case():
    text = """
        ask bird: yes/no
        ask penguin: yes/no
        rule usual if bird then flies with certainty 0.9
        rule odd overrides usual if penguin then not flies with certainty 0.5
        default flies = no
    """
    cases = [{"bird": True}, {"bird": True, "penguin": True}, {}, {"bird": True, "flies": 0.3}]
    assert [one(text, "flies", **case).certainty for case in cases] == [0.9, -0.5, -1, 0.3]


def test_many_strong_rules_are_no_contradiction():
    text = "if N in 1 to 400 then p with certainty 0.9\nif N in 1 to 399 then p with certainty -0.9"
    text = text.replace("N in 1 to 400", "n(N)").replace("N in 1 to 399", "n(N) and N > 1")
    assert one(text + "\nif N in 1 to 400 then n(N)", "p").certainty == pytest.approx(0.9)


def test_faults_name_their_rules():
    text = "ask x: number\nrule pro if x > 0 then p with certainty x\nrule con if x > 0 then not p"
    assert "rule pro (m.kb:2) makes p certain, but rule con (m.kb:3) rules it out" in refusal(text, "p", x=1)
    assert "a certainty must be from -1 to 1, but this is 2 in rule pro" in refusal(text, "p", x=2)
    assert one(text, "p", x=-5).certainty == 0
    assert_scores_as_queried(whyso.loads(text), ["p"], [{"x": x} for x in (1, 2, 0.5, -5, None)])


def test_a_value_that_is_not_known_yet_is_missing():
    text = "ask n: number\nrule r then k = n with certainty 0.5\nrule s then k = 4 with certainty 0.3"
    assert one(text, "k").to_dict() == {"certainty": {"4": 0.3}, "missing": ["n"]}
    assert one(text, "k = 4").to_dict() == {"certainty": 0.3, "missing": ["n"]}
    assert one(text, "k = 3").to_dict() == {"certainty": 0, "missing": ["n"]}
    assert_scores_as_queried(whyso.loads(text), ["k"], [{"n": n} for n in (3, 4, None)])
