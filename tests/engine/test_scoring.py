"""`score` gives each row what `query` gives its case."""

from datetime import date
from random import Random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from oracles.certain import CASES, CertainModel, as_answer, as_given, partial_case
from oracles.chance import ChanceModel
from oracles.standings import FAULT
from pytest import approx

import whyso

TABLES = {
    "polars": lambda rows: pl.DataFrame(rows, infer_schema_length=None),
    "pandas": pd.DataFrame,
    "arrow": pa.Table.from_pylist,
}
STRUCTURAL = """
ask region: one of north, south, west
ask years: whole number from 0
ask amount: number
ask start: date
require amount != 13 "Unlucky"
fact rate(north) = 0.1, rate(south) = 0.25
rule opening then balance(0) = amount
if Y in 1 to years then balance(Y) = balance(Y - 1) * (1 + rate(region))
let final = balance(years)
let yearly = final / years
let end = add_months(start, 12 * years)
let steps = count(Y where Y in 1 to years and balance(Y) > 50)
if amount > 20 then size = large
if amount < 30 then size = small
chance lost: rate(region)
if not lost then payout = final
default payout = 0
"""


def rows_of(table):
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False)
    return table.to_dicts() if isinstance(table, pl.DataFrame) else table.to_pylist()


def assert_rows_match_queries(kb, goals, cases, kind):
    names = list(dict.fromkeys(name for case in cases for name in case))
    table = TABLES[kind]([{name: case.get(name) for name in names} for case in cases])
    scores = kb.score(table, *goals, errors="column")
    assert type(scores) is type(table)
    for case, row in zip(cases, rows_of(scores), strict=True):
        error = row.pop("error")
        try:
            answers = kb.query(*goals, given=case).to_dict()["answers"]
        except whyso.Error as refusal:
            assert sorted(error.replace(",", "").split()) == sorted(
                refusal.problems[0].cause.replace(",", "").split()
            ), case
            assert set(row.values()) <= {None}
            continue
        assert error is None, case
        for goal, answer in answers.items():
            if "value" in answer:
                cell = row[goal]
                assert (cell.isoformat()[:10] if isinstance(cell, date) else cell) == answer["value"], (
                    goal,
                    case,
                )
            elif goal in row:
                assert row[goal] == approx(answer["probability"]), (goal, case)
            else:
                cells = {
                    name.removeprefix(f"{goal}="): p for name, p in row.items() if name.startswith(f"{goal}=")
                }
                wanted = answer["probability"]
                assert cells == approx(
                    dict.fromkeys(cells, None if wanted is None else 0) | (wanted or {})
                ), case


@pytest.mark.filterwarnings("ignore:the table has no column")
@pytest.mark.parametrize("seed", range(30))
def test_certain_rules_with_blanks(seed):
    model, random = CertainModel(6000 + seed, asks_known=True, has_faults=seed % 2), Random(seed)
    cases = [as_given(case) for _ in range(8) for case in partial_case(random)]
    assert_rows_match_queries(whyso.loads(model.text), model.goals, cases, list(TABLES)[seed % 3])


@pytest.mark.parametrize("seed", range(15))
def test_each_row_has_the_value_of_the_rules_and_names_one_that_won(seed):
    model = CertainModel(14_000 + seed, asks_known=True, has_faults=seed % 3)
    kb, cases = whyso.loads(model.text), Random(seed).sample(CASES, 20)
    table, judged = pl.DataFrame(list(map(as_given, cases))), list(map(model.outcomes, cases))
    for goal in model.goals:
        rows = kb.score(table, goal, add=["rule"], errors="column").to_dicts()
        for case, row, outcomes in zip(cases, rows, judged, strict=True):
            value, winners, _ = outcomes[goal]
            assert (FAULT if row["error"] else row[goal]) == as_answer(value), (goal, case)
            rule = row[f"{goal}_rule"]
            if rule is None:
                assert not winners, (goal, case)
            elif ":" in rule:
                line = model.line_at(rule)
                assert line in winners or line.startswith(f"let {goal} ="), (goal, case)
            else:
                start = "default " if rule == "default" else f"rule {rule} "
                assert any(line.startswith(start) for line in winners), (goal, case)


@pytest.mark.parametrize("seed", range(30))
def test_chance_models_with_blanks_and_impossible_rows(seed):
    model, random = ChanceModel(7000 + seed, has_inputs=seed % 2), Random(seed)
    goals = [*list(model.steps)[-2:], f"probability({model.condition().text})"]
    cases = [
        {
            n: None if isinstance(v, dict) or random.random() < 0.15 else v
            for n, v in model.case(random).items()
            if n not in goals
        }
        for _ in range(20)
    ]
    cases.append({"v0": model.domains["v0"][0]})
    assert_rows_match_queries(whyso.loads(model.text), goals, cases, list(TABLES)[seed % 3])


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(
    "goals",
    [["final", "end", "steps"], ["yearly", "size"], ["lost", "payout", "expected(payout)"], ["balance(Y)"]],
)
def test_inputs_that_decide_which_atoms_exist(kind, goals):
    random = Random(1)
    cases = [
        {
            "region": random.choice(["north", "south", "west", None]),
            "years": random.choice([0, 1, 2, 5, None]),
            "amount": random.choice([10, 13, 25, 40.5, None]),
            "start": random.choice([date(2024, 2, 29), None]),
        }
        for _ in range(40)
    ]
    assert_rows_match_queries(whyso.loads(STRUCTURAL), goals, cases, kind)


def test_an_absent_column_is_reported():
    kb = whyso.loads("ask amount: number\nlet double = 2 * amount")
    with pytest.warns(UserWarning, match="no column for amount"):
        assert kb.score(pl.DataFrame({"id": [1]}), "double")["double"].to_list() == [None]
    with pytest.raises(whyso.CaseError, match="ammount"):
        kb.score(pl.DataFrame({"ammount": [1]}), "double")


def test_a_faulty_row_is_named_with_its_column():
    table = pl.DataFrame({"amount": ["1", "2", "lots"]})
    with pytest.raises(whyso.CaseError, match=r"row 3.*amount"):
        whyso.loads(STRUCTURAL).score(table, "size")


def test_the_first_faulty_row_is_the_one_reported():
    table = pl.DataFrame({"amount": [1, 25, 13]})
    with pytest.raises(whyso.Error, match=r"row 2.*size"):
        whyso.loads(STRUCTURAL).score(table, "size")


def test_a_column_named_like_a_goal_is_not_evidence():
    table = pl.DataFrame({"amount": [1], "region": ["north"], "Size": ["large"], "lost": [True]})
    assert whyso.loads(STRUCTURAL).score(table, "size", "lost").to_dicts() == [
        {"size": "small", "lost": approx(0.1)}
    ]


def test_a_table_without_rows_still_has_the_answer_columns():
    kb = whyso.loads("ask n: number\nlet double = 2 * n\nchance sky: clear 0.5, grey 0.5")
    scores = kb.score(pl.DataFrame(schema={"n": pl.Float64}), "double", "sky")
    assert (scores.columns, scores.height) == (["double", "sky=clear", "sky=grey"], 0)


def test_pandas_keeps_its_index():
    table = pd.DataFrame({"amount": [40, 1]}, index=["b", "a"])
    assert whyso.loads(STRUCTURAL).score(table, "size")["size"].to_dict() == {"b": "large", "a": "small"}


def test_rows_keep_their_order_across_chunks_and_plans():
    count = 150_000
    table = pl.select(n=pl.int_range(count)).with_columns(k=pl.col("n") % 2)
    kb = whyso.loads("ask n: number\nask k: whole number\nfact f(0) = 2, f(1) = 3\nlet y = n * f(k)")
    assert kb.score(table, "y")["y"].to_list() == [n * (2 + n % 2) for n in range(count)]
