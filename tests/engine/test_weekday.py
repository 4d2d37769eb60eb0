"""`weekday`, one entry in the table of built-ins, works on every path. The judge is `calendar`."""

import calendar
from datetime import date, timedelta
from random import Random

import polars as pl
import pytest

import whyso

SHIFTS = """
ask day: date
let number = weekday(day)
default rate = 1
rule weekend if weekday(day) >= 6 then rate = 2
"""
_random = Random(1)
DAYS = [
    date.min,
    date.max,
    *(date(year, 2, 25) + timedelta(days) for year in (1900, 2000, 2026) for days in range(7)),
    *(date.fromordinal(_random.randint(1, date.max.toordinal())) for _ in range(100)),
]


def judged(day):
    return calendar.weekday(day.year, day.month, day.day) + 1


def test_query():
    kb = whyso.loads(SHIFTS)
    assert [kb.query("number", given={"day": day})["number"].value for day in DAYS] == list(map(judged, DAYS))


def test_score():
    scored = whyso.loads(SHIFTS).score(pl.DataFrame({"day": [*DAYS, None]}), "number")
    assert scored["number"].to_list() == [*map(judged, DAYS), None]


def test_facts():
    facts = "".join(f"fact holiday({day})\n" for day in DAYS)
    kb = whyso.loads(facts + "let lost = count(D where holiday(D) and weekday(D) >= 6)")
    assert kb.query("lost")["lost"].value == sum(judged(day) >= 6 for day in DAYS)


def test_explain():
    sunday = date(2026, 4, 5)
    assert judged(sunday) == 7
    text = str(whyso.loads(SHIFTS).query("rate", given={"day": sunday})["rate"].explain())
    assert all(words in text for words in ("rate = 2", "weekend", "weekday(", "2026-04-05"))


@pytest.mark.parametrize(
    "condition", ["weekday(d) > 7", "weekday(d) < 1", "d = 2026-04-05 and weekday(d) < 7"]
)
def test_check_proves_that_a_rule_never_fires(condition):
    (finding,) = whyso.loads(f"ask d: date\nif {condition} then x").check().findings
    assert (finding.severity, finding.kind) == ("fault", "never_fires")


def test_check_finds_a_conflict_on_sundays_and_no_other():
    text = "ask d: date\nif weekday(d) >= 6 then rate = 2\nif weekday(d) {} then rate = 3"
    kb = whyso.loads(text.format("= 7"))
    (finding,) = kb.check().faults
    assert finding.kind == "conflict"
    assert judged(finding.case["d"]) == 7
    with pytest.raises(whyso.Error, match="rate"):
        kb.query(finding.goal, given=finding.case)
    assert whyso.loads(text.format("< 6")).check().findings == ()


@pytest.mark.parametrize(("call", "words"), [("weekday(3)", "date"), ("weekday(d, d)", r"weekday\(date\)")])
def test_misuse_is_refused(call, words):
    with pytest.raises(whyso.ModelError, match=words):
        whyso.loads(f"ask d: date\nlet x = {call}")


def test_a_file_that_already_uses_the_name_keeps_its_meaning():
    kb = whyso.loads("fact weekday(monday)\nif weekday(monday) then open")
    assert kb.query("open")["open"].value is True
