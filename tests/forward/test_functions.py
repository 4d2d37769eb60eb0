"""Python functions that are handed to `load`."""

import pickle
from datetime import date
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from forward.directions import backward, forward, store_of

import whyso


def is_prime(n) -> bool:
    return n > 1 and all(n % d for d in range(2, n))


def inverse(x: float) -> float:
    return 1 / x


FUNCTIONS = {"is_prime": is_prime, "inverse": inverse}


def value(text, goal, given=None, **functions):
    return whyso.loads(text, functions=FUNCTIONS | functions).query(goal, given=given)[goal].value


@pytest.mark.parametrize("direction", [forward, backward])
def test_either_direction_calls_them(direction):
    text = "if N in 0 to 30 and is_prime(N) and inverse(N) < 0.3 then prime(N)\n"
    with direction():
        kb = whyso.loads(text, functions=FUNCTIONS)
        assert sorted(kb.query("prime")) == sorted(f"prime({n})" for n in (5, 7, 11, 13, 17, 19, 23, 29))
        assert ("prime" in store_of(kb).concluded) is (direction is forward)
        assert "is_prime(7)" in str(kb.query("prime(7)")["prime(7)"].explain())
        with pytest.raises(whyso.ModelError, match=r"inverse\(0\) raised ZeroDivisionError"):
            kb.query("sum(inverse(N) where N in 0 to 3)")


def test_query_and_score_agree_and_unknown_stays_unknown():
    kb = whyso.loads("ask n: number\nif is_prime(n) then share = inverse(n)\n", functions=FUNCTIONS)
    kb = pickle.loads(pickle.dumps(kb))
    assert kb.score(pl.DataFrame({"n": [2, 0, None, 5]}), "share")["share"].to_list() == [
        0.5,
        None,
        None,
        0.2,
    ]
    assert kb.query("share", given={"n": 5})["share"].value == 0.2
    assert kb.query("share")["share"].missing == ["n"]


def test_one_that_raises_gives_a_located_error():
    kb = whyso.loads("ask n: number\nrule r if n < 9 then x = inverse(n)\n", "m.kb", functions=FUNCTIONS)
    with pytest.raises(
        whyso.ModelError, match=r"m.kb:2:26: the Python function inverse\(0\) raised Zero.* rule r"
    ):
        kb.query("x", given={"n": 0})
    with pytest.raises(whyso.Error, match=r"row .*inverse\(0\)"):
        kb.score(pl.DataFrame({"n": [2, 0]}), "x")


def test_under_chance():
    kb = whyso.loads(
        "chance die: 1 0.25, 2 0.25, 3 0.25, 4 0.25\nlet lucky = is_prime(die)\n", functions=FUNCTIONS
    )
    assert kb.query("lucky")["lucky"].probability == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("result", "wanted"),
    [
        (np.float32(0.5), 0.5),
        (np.bool_(True), True),
        (Decimal("2.0"), 2),
        ("TEA", "tea"),
        (date.min, date.min),
    ],
)
def test_results_become_values(result, wanted):
    found = value("fact drink(tea)\nlet x = f(1)\n", "x", f=lambda _: result)
    assert (found, type(found)) == (wanted, type(wanted))


def test_one_with_the_name_of_a_built_in_wins():
    assert value("let x = abs(-2)", "x", abs=lambda _: 9) == 9


def test_one_without_an_annotation_can_be_a_condition_and_take_symbols():
    assert value("if starts(green, g) then ok\n", "ok", starts=str.startswith) is True


@pytest.mark.parametrize(
    ("text", "functions", "words"),
    [
        ("let x = f(1)", {"f": lambda _: None}, "returned None"),
        ("let x = f(1)", {"f": lambda _: float("nan")}, "returned nan"),
        ("if f(1) then x", {"f": lambda _: 3}, "returned 3 instead of yes/no"),
        ("let x = inverse(1, 2)", {}, "too many positional"),
        ("if inverse(1) then x", {}, "must be yes or no"),
        ("let x = invrese(1)", {}, 'did you mean "inverse"'),
        ("fact inverse(1)\nfact x", {}, "also the name of a Python function"),
        ("if is_prime(N) then x", {}, "nothing says what N stands for"),
        ("fact x", {"f": 3}, "not a function"),
        ('let x = eval("1")', {}, "never asked, stated or concluded"),
        ('let x = python("print", 1)', {}, "never asked, stated or concluded"),
    ],
)
def test_misuse_is_refused(text, functions, words):
    with pytest.raises(whyso.Error, match=words):
        value(text, "x", **functions)


def test_decimals_are_passed_wherever_an_annotation_asks_for_them():
    def fee(base: Decimal | None, parts: list[Decimal], *more: Decimal, places: int = 2) -> Decimal:
        return round(base + sum(parts) + sum(more), places)

    kb = whyso.loads("let y = fee(0.1, [0.2], 0.3, 0.4, 0.5)", functions={"fee": fee})
    assert kb.query("y")["y"].value == 1.5


@pytest.mark.parametrize(
    ("declared", "result", "value"),
    [
        ("text", "e\u0301", "\xe9"),
        ("exact text", "ABC", "ABC"),
        ("one of abc, d", "ABC", "abc"),
        ("number", np.float32(0.1), 0.1),
    ],
)
def test_a_result_is_read_as_a_case_would_be(declared, result, value):
    kb = whyso.loads(f"fact word(abc)\nlet y: {declared} = f(1)", functions={"f": lambda _: result})
    assert kb.query("y")["y"].value == value
