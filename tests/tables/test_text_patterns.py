"""The `pattern` option, with Python's own regular expressions as the judge."""

import random
import re

import polars as pl
import pytest

import whyso
from whyso.language.text_patterns import TextPattern


def model(pattern, kind="text"):
    return whyso.loads(f'ask code: {kind} "Which?"\n  pattern "{pattern}"\nlet same = code = code\ngoal same')


def random_pattern(dice, depth=2):
    def part():
        atom = dice.choice(["a", "B", "[ab]", r"\d", ".", "[^a]"])
        if depth and dice.random() < 0.3:
            atom = f"({random_pattern(dice, depth - 1)})"
        return atom + dice.choice(["", "", "?", "*", "+", "{2}", "{0,2}", "{1,3}", "{2,}"])

    return "|".join("".join(part() for _ in range(dice.randint(0, 2))) for _ in range(dice.randint(1, 2)))


def test_it_agrees_with_backtracking():
    dice = random.Random(0)
    for _ in range(400):
        source = random_pattern(dice)
        pattern = TextPattern(source)
        for _ in range(20):
            text = "".join(dice.choices("ab1", k=dice.randint(0, 5)))
            assert pattern.matches(text) == bool(re.fullmatch(source, text, re.I)), (source, text)


def test_a_pattern_that_backtracking_would_never_finish():
    with pytest.raises(whyso.CaseError, match="right form"):
        model("(a+)+(a|aa)*b").query(given={"code": "a" * 5000})


def test_it_holds_for_cases_and_tables():
    kb = model(r"^[A-Z]{2}\d+$")
    assert kb.query(given={"code": " kv204 "})["same"].value is True
    with pytest.raises(whyso.CaseError, match="right form"):
        kb.query(given={"code": 204})
    with pytest.raises(whyso.CaseError, match="right form"):
        kb.score(pl.DataFrame({"code": ["KV1", "nope"]}))


@pytest.mark.parametrize(
    "pattern",
    ["", "(a", "a)", "*", "a**", "[a", "[z-a]", r"(a)\1", "(?=a)", "a{3,1}", "(a{99}){99}", "(" * 99],
)
def test_a_bad_pattern_is_placed(pattern):
    with pytest.raises(whyso.ModelError, match=r"model\.kb:2:"):
        model(pattern)


def test_only_text_has_one():
    with pytest.raises(whyso.ModelError, match="only text"):
        model("1", "number")


def test_it_holds_in_a_table_file(tmp_path):
    (tmp_path / "codes.csv").write_text("code\nKV1\nnope\n")
    with pytest.raises(whyso.CaseError, match="right form"):
        model(r"[A-Z]{2}\d+").score_file(tmp_path / "codes.csv", output=tmp_path / "out.csv")


CLASSES = [f"\\{letter}" for letter in "dDwWsS"]


@pytest.mark.parametrize(
    "source",
    [
        *CLASSES,
        *(f"[{each}]" for each in CLASSES),
        *(f"[^{each}]" for each in CLASSES),
        *(".", r"[^\W\d_]", r"[\w-]", "[A-Z]", "é", "İ", r"\€", r"[\u00c0-\u00ff]", r"[{\]]", r"\{"),
    ],
)
def test_classes_reach_beyond_ascii(source):
    pattern = TextPattern(source)
    for text in "aZ7_-{] \t\n\x0b\x1f\x85\u2003\u200b\u0301éÉßжİıK中٣²½‿€😀":
        assert pattern.matches(text) == bool(re.fullmatch(source, text, re.I)), text


def test_long_counts_of_letters():
    assert TextPattern(r"\w{1,300}").matches("é" * 300)


@pytest.mark.parametrize("pattern", ["(a", "a{,3}", r"\bx", "(?<!a)b"])
def test_a_bad_pattern_is_refused_quietly(pattern, capfd):
    with pytest.raises(whyso.ModelError, match="the pattern cannot"):
        model(pattern)
    assert capfd.readouterr() == ("", "")
