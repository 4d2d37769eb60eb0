"""The types and functions that FEEL needs, as a .kb file uses them."""

import pickle
import subprocess
import sys
from datetime import UTC, datetime, time, timedelta
from importlib import import_module
from random import Random
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

import whyso
from whyso.language.builtins.library import MODULE_OF
from whyso.language.types import moments

SHIFT = """
ask start: date and time
ask length: duration
ask closes: time
ask code: exact text
let end = plus(start, length)
let late = to_time(end) > closes
let is_night = code = "N"
"""


def test_the_index_of_the_library_names_every_function():
    found = {
        entry.name: module for module in set(MODULE_OF.values()) for entry in import_module(module).ENTRIES
    }
    assert found == MODULE_OF


def test_a_model_that_calls_none_imports_none():
    program = "import whyso, sys; whyso.loads('let x = abs(1)').query('x'); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert "whyso.engine" in modules and "library." not in modules and "moments" not in modules


@pytest.mark.parametrize(
    "given",
    [
        {"start": "2026-04-06T14:30:00", "length": "PT8H", "closes": "22:00:00"},
        {"start": "2026-04-06 14:30", "length": "PT480M", "closes": "22:00"},
        {"start": datetime(2026, 4, 6, 14, 30), "length": timedelta(hours=8), "closes": time(22)},
    ],
)
def test_times_are_given_as_text_or_as_pythons_own(given):
    answers = (
        pickle.loads(pickle.dumps(whyso.loads(SHIFT))).query("end", "late", given=given).to_dict()["answers"]
    )
    assert [answer["value"] for answer in answers.values()] == ["2026-04-06T22:30:00", True]


@pytest.mark.parametrize("given", [{"length": "P1Y"}, {"closes": "noon"}, {"start": 5}, {"code": 5}])
def test_a_value_of_another_type_is_refused(given):
    with pytest.raises(whyso.CaseError, match="is not"):
        whyso.loads(SHIFT).query("late", given=given)


def test_a_nullable_input_of_any_type_is_scored_with_regard_to_case():
    import polars as pl

    kb = whyso.loads('ask code: any value\n  nullable\nlet is_night = code = "N"')
    assert kb.score(pl.DataFrame({"code": ["N", "n"]}), "is_night")["is_night"].to_list() == [True, False]


def test_exact_text_is_scored_with_regard_to_case():
    import polars as pl

    scored = whyso.loads(SHIFT).score(pl.DataFrame({"code": ["N", "n", "N ", None]}), "is_night")
    assert scored["is_night"].to_list() == [True, False, False, None]


def test_moments_move_as_pythons_do():
    random, zone = Random(1), ZoneInfo("Europe/London")
    for _ in range(300):
        start = datetime(2025, random.choice([3, 10]), 25, tzinfo=UTC) + timedelta(
            minutes=random.randrange(9000)
        )
        step = timedelta(minutes=random.randrange(-3000, 3000), microseconds=random.randrange(10**6))
        before, after = (moments.from_python(each.astimezone(zone)) for each in (start, start + step))
        length = moments.from_python(step)
        assert before.after(length.nanos) == after and moments.distance(before, after) == length.nanos
        assert moments.read_duration(str(length)) == length


def test_check_finds_a_conflict_between_times_and_calls_no_rule_idle():
    rules = (
        'ask d: duration\nif d >= to_duration("PT1H") then fee = 1\nif d {} to_duration("PT1H") then fee = 2'
    )
    assert not whyso.loads(rules.format("<")).check().faults
    (fault,) = whyso.loads(rules.format("<=")).check().faults
    assert "PT1H" in str(fault)


def test_times_that_are_left_to_chance_are_listed_in_order():
    kb = whyso.loads('chance c: 0.25\nlet at = if c then to_time("10:00:00") else to_time("09:00:00")')
    chances = kb.query("at")["at"].to_dict()["probability"]
    assert list(chances.items()) == [("09:00:00", 0.75), ("10:00:00", 0.25)]


def test_the_second_pass_through_a_repeated_hour_reads_back_as_the_same_moment():
    kb, case = whyso.loads(SHIFT), {"start": "2026-10-25T01:30:00@Europe/London", "length": "PT1H"}
    assert str(kb.query("end", given=case)["end"].value) == "2026-10-25T01:30:00Z"


def test_nanoseconds_from_pandas_are_kept():
    case = {"start": pd.Timestamp("2026-01-01 00:00:00.000000500"), "length": pd.Timedelta(-1)}
    assert str(whyso.loads(SHIFT).query("end", given=case)["end"].value) == "2026-01-01T00:00:00.000000499"


@pytest.mark.parametrize(
    "test",
    ['code in ["ab", "cd"]', "code in codes", "word in codes", "count(C where C in codes and C = code) > 0"],
)
def test_letter_case_counts_in_a_list_of_exact_text(test):
    kb = whyso.loads(f"{SHIFT}ask word: text\nask codes: list of exact text\nlet found = {test}")
    for text, found in ("ab", True), ("AB", False):
        answer = kb.query("found", given={"code": text, "word": text, "codes": ["ab"]})["found"]
        assert answer.value is found
        assert answer.explain().text == f"found = {'yes' if found else 'no'}"


def test_a_time_is_text_in_a_frame():
    assert whyso.loads('let at = to_time("10:00:00")').query().to_frame().rows() == [("at", "10:00:00")]


def test_a_case_with_times_is_written_as_a_test():
    text = whyso.loads(SHIFT).write_test("t", "end", given={"start": "2026-04-06T14:30", "length": "PT1H"})
    assert 'expect end = to_date_time("2026-04-06T15:30:00")' in text
