"""The three readers, by what their controllers answer and by what they refuse."""

import math
import random
import re

import numpy as np
import pytest
from formats.support import complaint, load
from fuzzy.controllers import SUFFIXES, answer, fan

import whyso
from whyso.language.errors import ModelError


def fan_by_hand(heat, damp):
    cool = np.interp(heat, [10, 20], [1, 0])
    warm = np.interp(heat, [10, 20, 30], [0, 1, 0])
    hot = 1 / (1 + math.exp(-0.5 * (heat - 30)))
    dry = math.exp(-(damp**2) / (2 * 25**2))
    very_humid = (1 + ((damp - 100) / 40) ** 4) ** -2
    fast = max(0.5 * warm * (1 - dry), hot + very_humid - hot * very_humid)
    x = np.arange(0.0005, 100, 0.001)
    shape = np.maximum(np.minimum(cool, 1 - x / 60).clip(0), np.minimum(fast, (x - 40) / 40))
    return x @ shape / shape.sum()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("heat", "damp"), [(0, 0), (13, 55), (19, 30), (28, 90), (55, 10)])
def test_each_format_gives_the_same_controller(suffix, heat, damp):
    assert answer(fan(suffix), suffix, "speed", heat=heat, damp=damp) == pytest.approx(
        fan_by_hand(heat, damp)
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_outputs_are_the_goals(suffix):
    knowledge = load(fan(suffix), f"m.{suffix}")
    assert (knowledge.title, [goal.text for goal in knowledge.goals]) == ("Fan", ["speed"])


def sugeno(term="Ramp 0 10", value="Constant 1", settings="", rules="if a is t then y is v"):
    """`y` is the strength of the rule times the value."""
    return f"""
        InputVariable: a
          range: 0 10
          term: t {term}
        InputVariable: b
        OutputVariable: y
          defuzzifier: WeightedSum
          {settings}
          term: v {value}
        RuleBlock:
          rule: {rules}"""


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("Triangle 0 8 10 0.5", 0.25),
        ("Triangle -inf 6 10", 1),
        ("Trapezoid 0 8 inf inf", 0.5),
        ("Discrete 0 0 8 1 0.5", 0.25),
        ("Binary 4 inf", 1),
        ("Binary 3 -inf", None),
        ("Gaussian 2 -2 1.000", math.exp(-0.5)),
        ("Function x / 10 + b / 100", 0.43),
    ],
)
def test_fll_terms(term, expected):
    assert answer(sugeno(term), "fll", "y", a=4, b=3) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("Linear 2 -1 0.5", 17.5),
        ("Linear 2 -1", 17),
        ("Function a-b-1", 6),
        ("Function a/2/b*6", 10),
        ("Function 2^b^2 + -b^2 + ~b**2", 512),
        ("Function max(fabs(b - a), 1e-3) + pow(b, 2) * cos(pi)", -2),
    ],
)
def test_fll_formulas(value, expected):
    assert answer(sugeno(value=value), "fll", "y", a=10, b=3) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("if a is not very t then y is v", 0.84),
        ("if a is very not t then y is v", 0.36),
        ("if a is any then y is v with 0.25", 0.25),
        ("if a is t then y is very v", 0.16),
        ("if a is any or a is t and a is very t then y is v", 1),
        ("if (a is any or a is t) and a is very t then y is v", 0.16),
    ],
)
def test_fll_rules(rule, expected):
    assert answer(sugeno(rules=rule), "fll", "y", a=4) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "a", "expected"),
    [
        ("", 0, None),
        ("lock-previous: true", 0, None),
        ("default: 7", 0, 7),
        ("range: 0 0.5\nlock-range: true", 9, 0.5),
        ("range: 0 0.5", 9, 0.9),
    ],
)
def test_fll_defaults_and_locks(settings, a, expected):
    assert answer(sugeno(settings=settings), "fll", "y", a=a) == pytest.approx(expected)


def test_a_disabled_block_is_passed_over():
    text = sugeno() + "\nRuleBlock:\nrule: if a is any then y is v\nenabled: false"
    assert answer(text, "fll", "y", a=4) == pytest.approx(0.4)


def test_an_output_in_a_condition_is_the_strength_of_its_term():
    text = sugeno(value="Constant 50") + "\nrule: if y is v then z is w\nOutputVariable: z"
    assert answer(text + "\ndefuzzifier: WeightedSum\nterm: w Function y", "fll", "z", a=4) == pytest.approx(
        8
    )


def test_fis_sugeno_rules_add_up_whatever_the_aggregation_says():
    text = fan(
        "fis",
        ("'centroid'", "'wtsum'"),
        ("'slow':'trimf',[0 0 60]", "'same':'constant',[1]"),
        ("'fast':'trapmf',[40 80 100 100]", "'same':'linear',[1 0 -5]"),
        ("2 -1, 2 (0.5)", "2 0, 2 (0.5)"),
        ("3 2.2, 2 (1) : 2", "1 0, 2 (1) : 1"),
    )
    assert answer(text, "fis", "speed", heat=15, damp=0) == pytest.approx(0.5 + 0.25 * 10 + 0.5 * 10)


def test_fis_not_in_a_conclusion_turns_the_term_over():
    negated = fan("fis", ("1 0, 1 (1)", "1 0, -1 (1)"))
    opposite = fan("fis", ("'trimf',[0 0 60]", "'linsmf',[0 60]"))
    case = {"heat": 12, "damp": 20}
    assert answer(negated, "fis", "speed", **case) == pytest.approx(answer(opposite, "fis", "speed", **case))


def valve(method, accumulation="ACCU : MAX;", terms="TERM shut := 0; TERM open := 100;"):
    return f"""
        FUNCTION_BLOCK valve
        VAR_INPUT level : REAL; END_VAR
        VAR_OUTPUT flow : REAL; END_VAR
        VAR full : REAL := 10; trust : REAL := 0.5; END_VAR
        FUZZIFY level TERM low := (0, 1) (full, 0); TERM high := (0, 0) (full, 1); END_FUZZIFY
        DEFUZZIFY flow {terms} METHOD : {method}; END_DEFUZZIFY
        RULEBLOCK
            {accumulation}
            RULE 1 : IF level IS high THEN flow IS shut;
            RULE 2 : IF level IS NOT high THEN flow IS open WITH trust, flow IS open;
        END_RULEBLOCK
        END_FUNCTION_BLOCK"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (valve("COGS"), 60),
        (valve("COG"), 60),
        (valve("COGS", "ACCU : BSUM;"), 90 / 1.3),
        (valve("LM"), 100),
        (valve("RM", terms="TERM shut := (0, 1) (5, 0); TERM open := (5, 0) (9, 1);"), 9),
    ],
)
def test_fcl_as_the_standard_spells_it(text, expected):
    assert answer(text, "fcl", "flow", level=4) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("suffix", "old", "new", "line", "cause"),
    [
        (
            "fll",
            "nan\n  lock-previous: false",
            "5\n  lock-previous: true",
            20,
            "cannot lock speed to its previous",
        ),
        ("fll", "General", "Highest 2", 27, 'no activation "Highest 2"'),
        ("fll", "AlgebraicSum", "DrasticSum", 25, 'no disjunction "DrasticSum"'),
        ("fll", "enabled: true", "enabled: false", 5, "cannot follow enabled: false"),
        ("fll", "Bell 100 40 2", "Arc 0 1", 14, 'no shape "Arc"'),
        ("fll", "Bell 100 40 2", "Bell 100 40 2 0.5", 14, "cannot give this term the height 0.5"),
        ("fll", "Bell 100 40 2", "Bell 100 40", 14, "takes 3 numbers, but has 2"),
        ("fll", "Bell 100 40 2", "Bell 100 40 2,5", 14, "points in decimals"),
        ("fll", "Bell 100 40 2", "Bell nan 40 2", 14, "nan cannot stand here"),
        ("fll", "Bell 100 40 2", "Function __import__(os)", 14, 'no function "__import__"'),
        ("fll", "Bell 100 40 2", "Function speed", 14, "speed has no value yet"),
        ("fll", "Bell 100 40 2", "Function " + "(" * 999, 14, "nested more than"),
        ("fll", "Bell 100 40 2", "Function x" + "*x" * 999, 14, "nested more than"),
        ("fll", "Triangle 0 0 60", "Function x", 21, "cannot take x in the formula of an output"),
        ("fll", "Triangle 0 0 60", "Linear 1", 21, "has 1 numbers, but needs 3"),
        ("fll", "if heat is cool", "if speed is fast", 29, "concluded after the rule at m.fll:28"),
        ("fll", "if heat is cool", "if haet is cool", 28, 'did you mean "heat"'),
        ("fll", "then speed is slow", "then damp is dry", 28, "damp is an input"),
        ("fll", "speed\n  range: 0 100", "speed", 15, "speed needs a range"),
        ("fis", "NumRules=3", "NumRules=4", 8, "NumRules is 4, but the file has 3"),
        ("fis", "Version=2.0", "TypeReductionMethod='karnikmendel'", 5, 'no setting "TypeReductionMethod"'),
        ("fis", "[0.5 30]", "[0.5]", 21, "give its slope, centre"),
        ("fis", "[10 20 30]", "[10,5 20 30]", 20, "takes 3 numbers, but has 4"),
        ("fis", "3 2.2", "3 2.3", 40, "cannot follow the hedge in 2.3"),
        ("fis", "3 2.2", "4 2", 40, "heat has no term 4"),
        ("fis", "3 2.2", "3", 40, "expected the number of a term of damp"),
        ("fis", "3 2.2", "0 0", 40, "names no input"),
        ("fcl", "NC;", "0 | NC;", 23, "cannot lock speed to its previous"),
        ("fcl", "Heat IS COOL THEN", "heat THEN", 29, "a variable alone"),
        ("fcl", "CoG", "COGX", 22, 'no defuzzifier "COGX"'),
        ("fcl", "Gaussian 0 25", "FUNCTION log(damp)", 16, "base of log"),
        ("fcl", "END_RULEBLOCK", "END_RULEBLOCK OPTION fast END_OPTION", 33, "OPTION block"),
        ("fcl", "END_FUNCTION_BLOCK", "END_FUNCTION_BLOCK FUNCTION_BLOCK", 34, "one function block"),
        ("fcl", "END_FUNCTION_BLOCK", "", 33, "the file ends here"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_what_cannot_be_followed_is_refused_at_its_line(suffix, old, new, line, cause):
    message = complaint(fan(suffix, (old, new)), f"m.{suffix}")
    assert message.startswith(f"m.{suffix}:{line}:")
    assert cause in message


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_damaged_files_give_located_errors(suffix):
    draws = random.Random(suffix)
    pieces = re.findall(r"\w+|\s+|.", fan(suffix))
    strays = [*pieces, "inf", "nan", "1e999", "²", "İ", "\0", "any", "Discrete", "Linear", "Function"]
    for _ in range(400):
        damaged = list(pieces)
        for _ in range(draws.randint(1, 3)):
            at = draws.randrange(len(damaged))
            damaged[at : at + draws.choice([0, 1, 1, 5])] = draws.choices(strays, k=draws.randint(0, 1))
        try:
            whyso.loads("".join(damaged), f"m.{suffix}")
        except ModelError as error:
            assert str(error).startswith(f"m.{suffix}:")


TWO_HILLS = """FUNCTION_BLOCK t
VAR_INPUT x : REAL; {declared} END_VAR
VAR_OUTPUT y : REAL; END_VAR
FUZZIFY x TERM lo := (0, 1) (10, 0); TERM hi := (0, 0) (10, 1); END_FUZZIFY
DEFUZZIFY y {output} END_DEFUZZIFY
RULEBLOCK r ACT : PROD; {accu}
  RULE 1 : IF x IS lo THEN y IS a; RULE 2 : IF x IS hi THEN y IS b; {between}
  RULE 3 : IF x IS hi THEN y IS a;
END_RULEBLOCK
END_FUNCTION_BLOCK"""
HILLS = "TERM a := trian 0 2 4; TERM b := trian 6 8 10; METHOD : COG;"
SUMMED, HIGHEST = (2 * 1 + 8 * 0.25) / 1.25, 2 * 0.75 + 8 * 0.25


def hills(**changes):
    return TWO_HILLS.format(**{"declared": "", "output": HILLS, "accu": "", "between": ""} | changes)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, SUMMED),
        ({"accu": "ACCU : MAX;"}, HIGHEST),
        ({"output": f"{HILLS} ACCU : MAX;"}, HIGHEST),
        ({"accu": "ACCU : SUM;", "between": "END_RULEBLOCK RULEBLOCK s ACT : PROD;"}, SUMMED),
        ({"output": "TERM a := 2; TERM b := 8; METHOD : COGS;"}, SUMMED),
        ({"declared": "RANGE := (0 .. 10);"}, SUMMED),
        ({"declared": "range : REAL; RANGE := (-1..1);"}, SUMMED),
        (
            {
                "output": "TERM a := FUNCTION (x * 2.0); TERM b := FUNCTION (x + 10.0); METHOD : COGF;",
                "accu": "ACCU : MAX;",
            },
            5 * 0.75 + 12.5 * 0.25,
        ),
    ],
)
def test_the_dialect_of_jfuzzylogic(changes, expected):
    assert answer(hills(**changes), "fcl", "y", x=2.5) == pytest.approx(expected)


def test_a_range_may_follow_a_declaration():
    assert load(hills(declared="RANGE := (0 .. 7);"), "m.fcl").attributes["x"].fuzziness.range == (0, 7)


def test_a_block_with_no_accumulation_does_not_borrow_another_blocks():
    with pytest.raises(ModelError, match=r"m.fcl:7:.*with no ACCU this block sums"):
        load(hills(accu="ACCU : MAX;", between="END_RULEBLOCK RULEBLOCK s"), "m.fcl")


def matlab(a="'trimf',[2 2 2]", b="'trapmf',[8 8 8 8]", method="centroid", aggregation="max"):
    return f"""[System]
        AggMethod='{aggregation}'\nImpMethod='prod'\nDefuzzMethod='{method}'
        [Input1]\nName='x'\nMF1='lo':'trimf',[-10 0 10]\nMF2='hi':'trimf',[0 10 20]
        [Output1]\nName='y'\nRange=[0 10]\nMF1='a':{a}\nMF2='b':{b}
        [Rules]\n1, 1 (1) : 1\n2, 2 (1) : 1\n-1, 1 (1) : 1"""


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, HIGHEST),
        ({"aggregation": "sum"}, SUMMED),
        ({"method": "mom"}, 2),
        ({"a": "'trimf',[0 2 4]", "b": "'trimf',[6 8 10]", "method": "centroid_integral"}, HIGHEST),
    ],
)
def test_matlab_outputs(changes, expected):
    assert answer(matlab(**changes), "fis", "y", x=2.5) == pytest.approx(expected)


def test_a_point_beside_a_wider_term_is_said_to_have_no_area():
    found = whyso.loads(matlab(b="'trimf',[6 8 10]"), "m.fis").query(given={"x": 0})["y"]
    assert found.value is None
    assert "has no area within the range" in str(found.explain())


def test_numbered_rules_are_explained_in_words():
    found = whyso.loads(fan("fis"), "m.fis").query(given={"heat": 19, "damp": 55})["speed"]
    explained = str(found.explain())
    assert "(m.fis:40)" in explained
    assert re.findall(r"─ ([^─]+): degree", explained)[:4] == [
        "heat is cool",
        "heat is warm",
        "damp is not under 25%",
        "heat is hot or damp is very humid",
    ]
