"""Learning with the expert in charge."""

from itertools import product

import polars as pl
import pytest

import whyso
from whyso.learn import rules

ASKING = """ask age: number from 0
ask income: number from 0
let decision: one of approve, decline
default decision = decline
goal decision
"""
EARNER = "if income > 50 then decision = approve\n"


def applications(decide):
    cases = list(product([16, 30, 45, 70], [20, 40, 60, 80], [False, True], [False, True])) * 2
    rows = [(*case, "approve" if decide(*case) else "decline") for case in cases]
    return pl.DataFrame(rows, ["age", "income", "arrears", "guarantor", "decision"], orient="row")


PRACTICE = applications(lambda age, income, arrears, guarantor: not arrears and (income > 50 or guarantor))


def revised(tmp_path, text, table=PRACTICE):
    (tmp_path / "policy.kb").write_text(text)
    return rules(table, model=tmp_path / "policy.kb")


def test_exceptions_and_additions_mend_the_wrong_rows(tmp_path):
    learned = revised(tmp_path, ASKING + EARNER)
    assert learned.load().score(PRACTICE)["decision"].equals(PRACTICE["decision"])
    assert learned.report[0].endswith("Errors in decision: 48 before, 0 now.")
    assert learned.text.startswith(f"{ASKING}rule expert_1 {EARNER}")
    assert "+  if arrears" in learned.report


def test_an_exception_waits_for_its_input(tmp_path):
    answer = revised(tmp_path, ASKING + EARNER).load().query(given={"income": 90})["decision"]
    assert (answer.value, list(answer.missing)) == (None, ["arrears", "guarantor"])


def test_right_rules_are_left_alone(tmp_path):
    assert (
        revised(tmp_path, ASKING + EARNER, applications(lambda _, income, *__: income > 50)).text
        == ASKING + EARNER
    )


@pytest.mark.parametrize(
    ("guard", "objection"),
    [
        ('require not (age < 18 and income < 50 and decision = approve) "Too young"', "(Too young)"),
        (
            'test "poor"\n  given income = 20, age = 30, guarantor, not arrears\n  expect decision = decline',
            '"poor"',
        ),
    ],
)
def test_a_rule_that_the_expert_forbids_is_dropped(tmp_path, guard, objection):
    learned = revised(tmp_path, f"{ASKING}ask guarantor: yes/no\nask arrears: yes/no\n{EARNER}{guard}\n")
    assert "Dropped: if " in learned.notes[0] and objection in learned.notes[0]
    assert learned.report[0].endswith("48 before, 16 now.")


def test_numbers_and_truths_as_targets(tmp_path):
    table = PRACTICE.with_columns(ok=pl.col("decision") == "approve").drop("decision")
    start = "ask income: number\nrule usual if income > 50 then "
    assert revised(tmp_path, start + "ok\n", table).load().score(table)["ok"].equals(table["ok"])
    table = table.with_columns(pl.col("ok") * 2.5)
    assert (
        revised(tmp_path, start + "ok = 2.5\ndefault ok = 0\n", table)
        .load()
        .score(table)["ok"]
        .equals(table["ok"])
    )


def test_used_files_are_still_found_from_another_folder(tmp_path):
    (tmp_path / "asking.kb").write_text(ASKING)
    (tmp_path / "out").mkdir()
    revised(tmp_path, f'use "asking.kb"\n{EARNER}').save(tmp_path / "out" / "new.kb")
    assert whyso.load(tmp_path / "out" / "new.kb").score(PRACTICE)["decision"].equals(PRACTICE["decision"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ASKING + "table decision given income\n  > 50 -> approve\n", "has no name"),
        ("chance decision: approve 0.5, decline 0.5\n", "not decided by certain rules"),
        ("let decision: one of approve, refer\ndefault decision = refer\n", 'row 1, column "decision"'),
        ("let a = 1\nlet b = 2\n", "name one with --target: a, b"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(whyso.Error, match=message):
        revised(tmp_path, text)


@pytest.mark.parametrize("marker", ["999", "refused"])
@pytest.mark.parametrize("is_file", [False, True])
def test_missing_also_covers_the_columns_that_the_model_declares(tmp_path, marker, is_file):
    (tmp_path / "policy.kb").write_text(ASKING + EARNER)
    table = pl.DataFrame(
        {"income": ["20", "60", marker] * 9, "decision": ["decline", "approve", "approve"] * 9}
    )
    table.write_csv(tmp_path / "t.csv")
    source = tmp_path / "t.csv" if is_file else table
    assert "9 before" in rules(source, model=tmp_path / "policy.kb", missing=[marker]).report[0]
