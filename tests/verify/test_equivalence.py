"""`diff` without a table: each verdict on a rewrite, and that a case which it gives shows the difference."""

from pathlib import Path

import pytest

import whyso

EXAMPLES = Path(__file__).parents[2] / "examples"
INPUTS = """ask all member(Person) "?"
ask age(Person): whole number from 0 "?"
ask wage(Person): number from 0 "?"
ask all payslip(Person, Slip) "?"
ask gross(Person, Slip): number from 0 "?"
ask x: number "?"
ask y: number "?"
ask n: whole number from 0 "?"
ask t: text "?"
ask d: date "?"
goal g
"""
WAGES = "let g = sum(wage(P) where member(P))"
SIZE = "let g = count(P where member(P))"
RATES = "fact rate(from 2024-04-01) = 10, rate(from 2025-04-01) = {}\n"
MONTHLY = "let g = sum({} where M in months(d, 2030-01-01))"
ANCESTORS = "if payslip(A, B) then {0}(A, B)\nif payslip(A, B) and {0}(B, C) then {0}(A, C)\n"

SAME = [
    ("let g = x + y", "let h = y\nlet g = h + x"),
    ("let g = round(x * 0.55, 2)", "let g = round(x - 45% * x, 2)"),
    ("let g = years_between(d, 2025-01-01) >= 18", "let g = d <= 2007-01-01"),
    ("table g given n\n  < 3 -> 1\n  >= 3 -> 2", "let g = if n > 2 then 2 else 1"),
    (
        "table g given n first\n  < 3 -> 1\n  < 9 -> 2\n  any -> 3",
        "let g = if n < 3 then 1 else if n < 9 then 2 else 3",
    ),
    ("let f(X) = X * 2\nlet g = f(x)", "let g = x + x"),
    ("fact f(3) = 1\ndefault f(X) = 2\nlet g = f(n)", "let g = if n = 3 then 1 else 2"),
    ("let g = 1 / x", 'let g = 1 / x + 0\nrequire x != 0 "not 0"'),
    ("let g = sqrt(abs(x + y))", "let z = y + x\nlet g = sqrt(abs(z + 0))"),
    ('let g = "{x} for {t}"', 'let z = x * 1\nlet g = "{z} for {t}"'),
    ('if t = "red" then g = 1\nif t = "blue" then g = 2', 'table g given t\n  "Blue" -> 2\n  "red" -> 1'),
    ("let g = if known(x) then x else 0", "if known(x) then g = x\ndefault g = 0"),
    ("chance r: 0.3\nlet g = probability(r) * x", "chance r: 0.3\nlet g = x * probability(r)"),
    (WAGES, "let w(Q) = wage(Q) * 2\nlet g = sum(w(Q) where member(Q)) / 2"),
    (
        "let g = sum(wage(P) - 1 / age(P) where member(P))",
        "let g = sum(wage(P) where member(P)) - sum(1 / age(P) where member(P))",
    ),
    (SIZE, "let g = count(P where member(P) and age(P) < 18) + count(P where member(P) and age(P) > 17)"),
    ("if member(P) and age(P) > 65 then g", "let g = count(P where member(P) and age(P) >= 66) > 0"),
    ("let g = every(age(P) > 65 where member(P))", "let g = not some(age(P) <= 65 where member(P))"),
    (
        "let g = some(age(P) > 65 or wage(P) = 0 where member(P))",
        "if member(P) and age(P) > 65 then g\nif member(P) and wage(P) = 0 then g",
    ),
    (
        "let pay(P) = sum(gross(P, S) where payslip(P, S))\n"
        "let g = sum(floor(pay(P) * 0.2, 2) where member(P))",
        "let g = sum(floor(sum(gross(P, S) / 5 where payslip(P, S)), 2) where member(P))",
    ),
    (
        "let g = max(age(P) where member(P))",
        "if member(P) then a(P) = age(P)\nlet g = max(a(P) where member(P))",
    ),
    (
        "let g = list(P where member(P) and age(P) < 18 by age(P))",
        "if member(P) and age(P) <= 17 then child(P)\nlet g = list(P where child(P) by age(P))",
    ),
    ("let g = sum(I where I in 1 to n)", "let g = sum(2 * I where I in 1 to n) / 2"),
    (RATES.format(12) + MONTHLY.format("2 * rate(M)"), RATES.format(12) + MONTHLY.format("rate(M)") + " * 2"),
    ('let g = x\nrequire wage(P) < 1000 "no"', 'let g = x + 0\nrequire wage(Q) < 1000 "never"'),
    (
        ANCESTORS.format("up") + "let g = some(up(P, P) where member(P))",
        ANCESTORS.format("above") + "if member(P) and above(P, P) then g",
    ),
]
DIFFERENT = [
    ("let g = x > 1283.08", "let g = x >= 1283.08"),
    ("let g = x * 3 + y = 1000.01 and y = x", "let g = x < x"),
    ("table g given x first\n  < 3 -> 1\n  < 9 -> 2", "table g given x first\n  < 9 -> 2\n  < 3 -> 1"),
    (
        "let g = sum(round(wage(N) / 3) where N in 1 to 20)",
        "let g = sum(floor(wage(N) / 3) where N in 1 to 20)",
    ),
    ("let g = x / y * y", "let g = x"),
    ("if x > 0 then g = 1", "if x > 0 then g = 1\ndefault g = 0"),
    ("let g = x", 'let g = x\nrequire y * 7 != 1234 "no"'),
    ("let g = sqrt(abs(x)) + 1e20 - 1e20", "let g = sqrt(abs(x))"),
    ("let g = if known(x) then x else 0", "let g = x"),
    ('let g = t = "Red" and x = 2 * y + 77', "let g = x < x"),
    ("fact f(3) = 1\nlet g = f(n) + 0", "let g = 1"),
    ("chance r: 0.3\nlet g = probability(r)", "chance r: 0.31\nlet g = probability(r)"),
    ("chance a: 0.5\nchance b: 0.5\nlet g = a and b", "chance a: 0.5\nchance b: 0.5\nlet g = a and a"),
    (SIZE, "let g = min(2, count(P where member(P)))"),
    (SIZE, "let g = min(9, count(P where member(P)))"),
    (WAGES, "let g = sum(wage(P) where member(P) and wage(P) != x + 1234.5)"),
    (SIZE, "let g = count(P where member(P) and P != ann)"),
    (WAGES, "fact w(ann) = 0\ndefault w(P) = wage(P)\nlet g = sum(w(P) where member(P))"),
    ("let g = list(P where member(P) by age(P))", "let g = list(P where member(P) by age(P) descending)"),
    (
        "let g = count(P, Q where member(P) and member(Q) and P != Q)",
        "let g = count(P, Q where member(P) and member(Q))",
    ),
    (
        "let g = some(age(P) = 1 where member(P)) and some(age(P) = 77 where member(P))",
        "let g = some(age(P) = 1 and age(P) = 77 where member(P))",
    ),
    ('let g = x\nrequire wage(P) < 1000 "no"', 'let g = x\nrequire wage(P) <= 1000 "no"'),
    (RATES.format(12) + MONTHLY.format("rate(M)"), RATES.format(13) + MONTHLY.format("rate(M)")),
]
# Each pair does differ, but only in cases that the search does not reach.
BEYOND_REACH = [
    (SIZE, "let g = min(30, count(P where member(P)))"),
    ("let g = length(t) > 20", "let g = length(t) > 21"),
    ("let g = sqrt(x * x + 2) = 1234.5678", "let g = sqrt(x * x + 2) = 1234.5679"),
]


def models(old, new, inputs=INPUTS):
    return whyso.loads(inputs + old), whyso.loads(inputs + new)


def outcome(kb, goal, case):
    try:
        return kb.query(goal, given=case).to_dict()
    except whyso.Error:
        return "error"


@pytest.mark.parametrize(("old", "new"), SAME)
def test_a_rewrite_is_proved_the_same(old, new):
    one, other = models(old, new)
    assert one.diff(other).same is True


@pytest.mark.parametrize(("old", "new"), DIFFERENT)
def test_a_difference_comes_with_a_case_that_shows_it(old, new):
    one, other = models(old, new)
    found = one.diff(other).to_dict()
    assert found["same"] is False
    assert outcome(one, "g", found["case"]) != outcome(other, "g", found["case"])


@pytest.mark.parametrize(("old", "new"), BEYOND_REACH)
def test_what_is_not_proved_is_not_called_the_same(old, new):
    one, other = models(old, new)
    found = one.diff(other)
    assert found.same is None and not found and "No proof for g" in str(found)


TAPERED = """fact rate(from 0) = 20%, rate(from 37_700) = 40%
let income(P) = max(0, sum(gross(P, S) where payslip(P, S)) - wage(P))
let allowance(P) = {}
let g = sum(floor(banded(rate(max(0, floor(income(P)) - allowance(P)))), 2) where member(P))
"""


@pytest.mark.parametrize(("shift", "same"), [("50_000", True), ("50_000.5", False)])
def test_a_rewritten_helper_that_rounds_inside_a_sum(shift, same):
    one, other = models(
        TAPERED.format("12_570 - floor(max(0, income(P) - 100_000) / 2)"),
        TAPERED.format(f"if income(P) <= 100_000 then 12_570 else 12_570 - floor(income(P) / 2) + {shift}"),
    )
    assert one.diff(other).same is same


def test_an_undecided_verdict_says_up_to_what_size_they_agree():
    one, other = models(*BEYOND_REACH[0])
    assert "proved to agree on g with up to 3 individuals" in str(one.diff(other))


def test_the_case_is_small_and_round():
    one, other = models(WAGES, "let g = sum(min(wage(P), 2400) where member(P))")
    case = one.diff(other).case
    assert case.keys() == {"member", "wage(a)"} and case["member"] == [["a"]] and case["wage(a)"] % 1 == 0


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ('ask v: number from 0 "?"', 'ask v: number from 0 to 120.5 "?"', False),
        ('ask v: number from 0 "?"', 'ask v: whole number from 0 "?"', False),
        ('ask v: number from 0 "?"', 'ask v: number "?"\nrequire v >= 0 "no"', True),
        ('ask v: one of 1, 2, 3 "?"', 'ask v: whole number from 1 to 3 "?"', True),
        ('ask v: one of a, b "?"', 'ask v: one of b, a "?"', True),
        ('ask v: one of a, b "?"', 'ask v: one of a, b, c "?"', False),
        ('ask v: date "?"', 'ask v: number "?"', False),
        ('ask v: number "?"', 'ask v: number "?"\n  only if w\nask w: yes/no "?"', False),
        ('ask v: number "?"', 'ask v: number "?"\n  nullable', False),
        ('ask v: number "?"', 'ask v: number "?"\n  assume 0', False),
        ('ask v: number "?"\n  assume 1', 'ask v: number "?"\n  assume 0', False),
        (
            "ask w: number\nask v: number\n  assume 0 if w > 7.7",
            "ask w: number\nask v: number\n  assume 0 if w >= 7.7",
            False,
        ),
        (
            "ask w: number\nask v: number\n  assume 0 if w > 7",
            "ask w: number\nask v: number\n  assume 0 if 7 < w",
            True,
        ),
        (
            "ask all m(P)\nlet v = count(P where m(P))",
            "ask all m(P)\n  assume {}\nlet v = count(P where m(P))",
            False,
        ),
        ('ask v: number "?"', 'ask v: number "?"\nask spare: number "?"', True),
    ],
)
def test_inputs_that_differ(old, new, same):
    one, other = models(old, new, "let g = v\ngoal g\n")
    assert one.diff(other).same is same


def test_a_null_is_a_case_of_a_nullable_input():
    one, other = models("let g = v > 0 or v <= 0", "let g = yes", 'ask v: number "?"\n  nullable\ngoal g\n')
    assert one.diff(other).case == {"v": None}


def test_each_model_is_given_only_its_own_inputs():
    one, other = models("let g = x", 'ask bonus: number "?"\nlet g = x + bonus')
    found = one.diff(other)
    assert "bonus" in found.case and "bonus" not in found.old.case
    assert outcome(one, "g", found.old.case) != outcome(other, "g", found.new.case)


def test_few_findings_are_compared_in_every_combination():
    table = "chance a: 0.3\nchance b given a\n  yes -> 0.9\n  no -> 0.2\n"
    rules = "chance a: 0.3\nif a then b with chance 0.9\nif not a then b with chance {}\n"
    assert whyso.loads(table).diff(whyso.loads(rules.format(0.2)), "a").same is True
    assert whyso.loads(table).diff(whyso.loads(rules.format(0.21)), "a").case.keys() == {"b"}


def test_goals_are_chosen_or_shared():
    one, other = (
        whyso.loads("let a = 1\nlet b = 2\nlet c = 3"),
        whyso.loads("let a = 1\nlet b = 5\nlet d = 4"),
    )
    assert (one.diff(other).goals, one.diff(other).goal, one.diff(other, "a").same) == (("a", "b"), "b", True)
    with pytest.raises(whyso.ModelError, match="in the new model"):
        one.diff(other, "c")


def test_a_goal_with_a_variable():
    one, other = models("let g(P) = wage(P) * 2", "let g(P) = wage(P) + wage(P)")
    assert one.diff(other).same is True
    one, other = models("let g(P) = wage(P)", "let g(P) = min(wage(P), 123456)")
    assert one.diff(other).same is False


@pytest.mark.parametrize(
    "path",
    [p for p in sorted(EXAMPLES.glob("*.kb")) if "\ngoal " in p.read_text() and ".ttl" not in p.read_text()],
    ids=lambda path: path.name,
)
def test_an_example_is_the_same_as_itself(path):
    assert whyso.load(path).diff(whyso.load(path)).same is True


SKEWED = "chance a(N): lognormal(0, 1)\nchance b(N): gamma(2, 1)\n"
LARGE = "chance a: normal(1e9 / 3, 1e7)\n"


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("chance g: 1e-10", "chance g: 9e-10", False),
        ("chance g: 1 - 1e-10", "chance g: 1 - 9e-10", False),
        ("chance g: normal(1e-12, 1e-13)", "chance g: normal(2e-12, 1e-13)", False),
        (LARGE + "let g = a * 3 + a / 7", LARGE + "let g = a * 22 / 7", None),
        (SKEWED + "let g = a(1) * b(1) > 2", SKEWED + "let g = a(1) * b(1) > 3", False),
        (
            SKEWED + "let g = a(1) * b(1) > 2",
            SKEWED + "let g = 2 < b(1) * a(1)",
            None,
        ),
    ],
)
def test_only_rounding_and_the_error_of_an_estimate_are_overlooked(old, new, same):
    one, other = models(old, new, "goal g\n")
    assert one.diff(other, seconds=float("inf")).same is same


@pytest.mark.parametrize(
    ("model", "suffix", "same"),
    [
        (
            "chance g: 0.1\nchance lab given g\n  yes -> normal({}, 1)\n  no -> normal(0, 1)\ngoal g",
            "kb",
            False,
        ),
        ("chance g: 0.1\nchance test(N) given g\n  yes -> {}\n  no -> 0.1\ngoal g", "kb", None),
        ("0.1::g. {}::test(1) :- g. query(g).", "pl", None),
    ],
)
def test_models_that_agree_only_without_some_findings_are_not_the_same(model, suffix, same, tmp_path):
    paths = [tmp_path / f"{chance}.{suffix}" for chance in ("0.5", "0.9")]
    for path in paths:
        path.write_text(model.format(path.stem))
    assert whyso.load(paths[0]).diff(whyso.load(paths[1])).same is same
