"""What the checks refuse, and what they make of the rest."""

from pathlib import Path

import pytest
from formats.support import bad_programs, complaint, form, load
from numpy.testing import assert_allclose

from whyso.formats import read_text
from whyso.language.errors import LimitError
from whyso.language.limits import Limits
from whyso.language.model import Measure, Origin

INPUTS = """
ask fever: ordered none, mild, high
ask worst: ordered none, mild, high
ask reply: one of yes, no, maybe
ask part: one of "1", battery
ask battery: yes/no
ask town: text
ask age: number from 0 to 120
ask born: date
fact likes("Ann", battery)
fact bird(tweety)
"""


def out(text):
    return load(INPUTS + text).attributes["out"]


def outcomes(rule):
    return [(form(each.value), form(each.amount)) for each in rule.conclusions]


@pytest.mark.parametrize(("program", "message"), bad_programs(Path(__file__).parent / "bad_programs.txt"))
def test_bad_programs(program, message):
    assert complaint(program) == message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "part = battery and battery = part and battery",
            "(and (= part 'battery) (= 'battery part) battery)",
        ),
        ("part = 1", "(= part '1)"),
        ('fever = "HIGH" and aGE > 1', "(and (= fever 'high) (> age 1))"),
        ("reply = yes and battery = true", "(and (= reply 'yes) (= battery yes))"),
        ("fever >= mild", "(in fever 'mild 'high)"),
        ("mild > fever", "(in fever 'none)"),
        ("fever > high", "(> (rank fever 'none 'mild 'high) 2)"),
        ("fever < worst", "(< (rank fever 'none 'mild 'high) (rank worst 'none 'mild 'high))"),
        ("L > mild and L = fever", "(and (in L 'high) (= L fever))"),
        ("fever in none to mild", "(and (in fever 'none 'mild 'high) (in fever 'none 'mild))"),
        ('town = "Bath" or town != bath', "(or (same_text town 'Bath) (not (same_text town 'Bath)))"),
        ("town in {ely, no}", "(or (same_text town 'ely) (same_text town 'no))"),
        ("T = town and T = ely", "(and (= T town) (same_text T 'ely))"),
        ("likes(ann, battery)", "likes('Ann, 'battery)"),
        ("likes(age, bird)", "likes(age, 'bird)"),
        ("likes(X, _) and not bird(X) and X != ann", "(and likes(X, _) (not bird(X)) (!= X 'Ann))"),
        ("M = N + 1 and N in 1 to age and M > 2", "(and (= M (+ N 1)) (between N 1 age) (> M 2))"),
    ],
)
def test_meaning_of_words(text, expected):
    assert form(out(f"if {text} then out").rules[0].condition) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("if battery then out", "yes/no"),
        ("let out = age > 5", "yes/no"),
        ("let out = red", "one of red"),
        ("let out = fever", "ordered none, mild, high"),
        ("let out = fever\ndefault out = absent", "one of none, mild, high, absent"),
        ("let out = town\ndefault out = ely", "text"),
        ("let out = max(born, 2000-01-01)", "date"),
        ("let out = min(age, -1)", "number"),
        ("let out = count(X where bird(X))", "whole number from 0"),
        ("if N = age * 2 then out = N", "number"),
        ("if bird(X) then out = X", "any value"),
        ("if battery then out = yes\ndefault out = perhaps", "one of yes, perhaps"),
        ("if battery then out = other\nif battery then other = out\ndefault other = born", "date"),
        ("chance out: 1 1/4, 2 3/4", "one of 1, 2"),
        ("chance out: yes 0.2, no 0.8", "yes/no"),
        ("factor out\n  red -> 1\n  green or blue -> 2", "one of red, green, blue"),
    ],
)
def test_inferred_types(text, expected):
    assert str(out(text).type) == expected


def test_a_definition_of_a_condition_is_a_rule_for_yes():
    [rule] = out("let out = age > 5").rules
    assert (rule.origin, form(rule.condition), form(rule.conclusions[0].value)) == (
        Origin.LET,
        "(> age 5)",
        "yes",
    )


def test_conclusions_are_split_and_overrides_follow_them():
    attributes = load('rule usual "why" then a and b = 1\nrule special overrides USUAL then not a').attributes
    (first, special), [second] = attributes["a"].rules, attributes["b"].rules
    assert (second.name, second.reason) == ("usual", "why")
    assert special.overrides == (first.number, second.number)


def test_a_choice_is_listed_under_each_attribute():
    attributes = load("rule r then a with chance 0.5 or b with chance 1 / 4").attributes
    assert attributes["a"].rules == attributes["b"].rules
    assert outcomes(attributes["a"].rules[0]) == [("yes", "0.5"), ("yes", "0.25")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 0.3333, b 0.6666", [("'a", "0.333333333333"), ("'b", "0.666666666667")]),
        ("no 0.75, yes 0.25", [("yes", "0.25")]),
        ("a (age / 120), b (1 - age / 120)", [("'a", "(/ age 120)"), ("'b", "(+ 1 (negative (/ age 120)))")]),
        ("probability(battery given age > 1)", [("yes", "(probability battery (> age 1))")]),
    ],
)
def test_priors(text, expected):
    assert outcomes(out(f"chance out: {text}").rules[0]) == expected


def test_a_table_of_fixed_numbers_is_dense():
    [table] = out(
        "chance out given fever, battery\n  < high, any -> a 1/4, b 3/4\n"
        "  high, yes -> b 1\n  high, no -> a 1"
    ).tables
    usual = [[0.25, 0.75], [0.25, 0.75]]
    assert_allclose(table.weights, [usual, usual, [[1, 0], [0, 1]]])


@pytest.mark.parametrize(
    "text",
    [
        "chance out given age\n  0 to 17 -> 0.1\n  > 17 and <= 120 -> 0.2",
        "chance out given born\n  <= 2000-01-01 -> 0.1\n  >= 2000-01-02 -> 0.2",
        "chance out given town\n  ely -> 0.1\n  not ely -> 0.2",
        "chance out given battery\n  yes -> age / 120\n  no -> 0",
        "chance out given bird(X)\n  yes -> 0.1\n  no -> 0.2",
        "chance out given count(X where bird(X))\n  0 -> 0.1\n  >= 1 -> 0.2",
        "let limit = 5\nchance out given age\n  < limit -> 0.1\n  >= limit -> 0.2",
    ],
)
def test_any_other_table_is_a_rule_for_each_row(text):
    attribute = out(text)
    assert not attribute.tables
    rows = [rule for rule in attribute.rules if rule.origin is not Origin.GAP]
    assert [(rule.origin, rule.measure) for rule in rows] == [(Origin.ROW, Measure.CHANCE)] * 2


def test_a_wide_table_is_refused_before_it_is_built():
    names = [f"p{number}" for number in range(20)]
    text = "".join(f"chance {name}: 0.5\n" for name in names)
    text += f"chance out given {', '.join(names)}\n  {', '.join(['any'] * 20)} -> 0.5"
    with pytest.raises(LimitError, match="memory_mb"):
        read_text(text, "m.kb", Limits(memory_mb=1))


def test_factor_weights_follow_the_order_of_values():
    [factor] = load("factor a, b(1)\n  yes, any -> 2\n  no, yes -> 3\n  no, no -> 1 / 2").factors
    assert_allclose(factor.weights, [[0.5, 3], [2, 2]])


def test_chance_spreads_through_rules_but_not_through_readouts():
    attributes = load(
        "chance a: 0.5\nif not a then b\nlet n = count(N where N in 1 to 3 and b)\n"
        "let mean_n = expected(n)\nif probability(b) > mean_n then act"
    ).attributes
    assert [name for name, each in attributes.items() if each.measure is Measure.CHANCE] == ["a", "b", "n"]


def test_a_long_chain_needs_no_recursion():
    links = "".join(f"let x{number + 1} = x{number}\n" for number in reversed(range(3000)))
    last = load(links + "chance x0: a 0.5, b 0.5").attributes["x3000"]
    assert (last.type.values, last.measure) == (("a", "b"), Measure.CHANCE)
