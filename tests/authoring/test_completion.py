"""Completion at the end of text that does not load."""

import pytest

import whyso

MODEL = """ask zone: one of home, "far away"
ask about(Person): {band: one of low, high}
ask age: number
  term young = ramp(40, 20)
let fee(Day: one of mon, tue): one of free, full
rule usual then fee(mon) = free
"""
ZONES = ["home", '"far away"']


def offered(text, workspace=None):
    workspace = workspace or whyso.Workspace()
    workspace.set_text("unsaved.kb", text)
    return workspace.completions("unsaved.kb", text.count("\n") + 1, len(text.rpartition("\n")[2]) + 1)


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("if zone = ", ZONES),
        ("if zone is not h", ZONES),
        ("if zone not in {home, ", ZONES),
        ("if about(P).band != ", ["low", "high"]),
        ("if age is very ", ["young"]),
        ("if fee(", ["mon", "tue"]),
        ("if age > 1\n  then fee(mon) = ", ["free", "full"]),
        ('test "a"\n  given zone = ', ZONES),
        ("table fee(tue) given age, zone first\n  any, home -> free\n  > 1, ", ZONES),
        ("table fee(tue) given zone\n  ", ZONES),
        ("table fee(tue) given zone\n  home -> ", ["free", "full"]),
        ('require age > 1 "Not {zone = ', ZONES),
        ("if zone = home and not ", []),
    ],
)
def test_the_values_that_fit_come_before_the_names(typed, values):
    found = offered(MODEL + typed)
    assert [each.text for each in found[: len(values) + 1]] == [*values, "zone"]


@pytest.mark.parametrize("typed", ["# zone = ", 'title "zo', 'title "{zone} a', "if age > 1"])
def test_nothing_is_offered_in_comments_sentences_and_numbers(typed):
    assert offered(MODEL + typed) == []


def test_a_half_typed_word_is_not_offered_as_its_own_completion():
    def like(start, typed):
        text = f"{MODEL}if age > 9 then band = high\nif age < 2 then {typed}"
        return [each.text for each in offered(text) if each.text.startswith(start)]

    assert like("hi", "band = hi") == like("hi", "band = high") == ["high"]
    assert like("zo", "zo") == ["zone"]


def test_rules_keywords_functions_and_fields():
    assert [each.text for each in offered(MODEL + "rule b overrides usual, ")] == ["usual"]
    assert ("table", "keyword", "", 2) in offered(MODEL + "ta")
    assert {"about.band", "round", "count"} <= {each.text for each in offered(MODEL + "let x = about.b")}
    assert offered(MODEL + "let x = about.b")[0].typed == len("about.b")


def test_names_outlive_a_use_that_cannot_be_read():
    workspace = whyso.Workspace()
    assert offered(f'use "absent.kb"\n{MODEL}if zone = ', workspace)[0].text == "home"
    assert offered(f"use\n{MODEL}if zone = ", workspace)[0].text == "home"
