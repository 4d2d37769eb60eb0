"""Decision tables whose rows are in a table file, and the workbook that `convert` writes."""

import csv
import pickle
from datetime import date, datetime, time
from itertools import product

import pytest
from xlsxwriter import Workbook

import whyso
from whyso.api import load_bundle
from whyso.formats.bundles import Bundle
from whyso.language.errors import ModelError

INPUTS = """
ask age: whole number from 0 to 120
ask share: number
ask day: date
ask zone: one of home, europe, far_east, "Trinidad and Tobago", "18-64"
ask size: ordered small, medium, large
ask town: text
ask member: yes/no
let older = age + 1
"""
TRIED = {
    "age": [0, 1, 2, 17, 18, 64, 65, 66],
    "older": [0, 1, 2, 17, 18, 64, 65, 66],
    "share": [-5, -1, 0.05, 0.1, 0.2, 1.5, 1000, 12570],
    "day": [date(2024, 4, 5), date(2024, 4, 6), date(2025, 4, 5), date(2025, 4, 6)],
    "zone": ["home", "europe", "far_east", "Trinidad and Tobago", "18-64"],
    "size": ["small", "medium", "large"],
    "town": ["Leeds", "York", "1-5", "007", "Smith, John", "Not known", "age", "any"],
    "member": [True, False],
}
FEES = 'table fee given age, zone from "t.xlsx"'


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_csv(rows, delimiter=","):
    with open("t.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def save_xlsx(rows, merges=()):
    """The table starts at B2."""
    with Workbook("t.xlsx", {"default_date_format": "d-mmm", "strings_to_formulas": False}) as book:
        sheet = book.add_worksheet("Fees")
        for cells in merges:
            sheet.merge_range(cells, "")
        for number, row in enumerate(rows, 1):
            sheet.write_row(number, 1, row)


def load(statement, inputs=INPUTS):
    with open("model.kb", "w", encoding="utf-8") as file:
        file.write(inputs + statement)
    return whyso.load("model.kb")


def answer(kb, goal, **given):
    return kb.query(goal, given=given)[goal]


def with_cell(column, cell, kind):
    (save_csv if kind == "csv" else save_xlsx)([[column.title(), "Hit"], [cell, "yes"]])
    return load(f'table hit given {column} from "t.{kind}"')


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("column", "cells", "admitted"),
    [
        (
            "age",
            ["18-64", "18 – 64", "18 to 64", "[18..65)", "(17..64]", "]17; 65[", "[18, 65)", "18..64"],
            [18, 64],
        ),
        (
            "age",
            [">=18 and <65", ">=18 <65", "between 18 and 64", "18 to under 65", "over 17 but under 65"],
            [18, 64],
        ),
        ("age", [">=65", "≥ 65", "65+", "65 and over", "65 or older", "Over 64", "at least 65"], [65, 66]),
        ("age", ["<18", "under 18", "up to 17", "17 or less", "not more than 17"], [0, 1, 2, 17]),
        ("age", ["1, 2", "1,2", "1; 2", "1 or 2", "1\n2", "{1, 2}"], [1, 2]),
        ("age", ["<1, 65 or over", "0; 65-66", ">=65, <1", "not 1-64", "not(1 to 64)"], [0, 65, 66]),
        ("age", [18, "18", "= 18", " 18 "], [18]),
        ("age", [None, "-", "–", "any", "Any", "*"], TRIED["age"]),
        ("older", ["18-64", "[18..65)"], [18, 64]),
        ("share", ["10%", "10 %", 0.1], [0.1]),
        ("share", ["10-20%", "10% to 20%", "10 to under 21%", "0.1-0.2", "0,1 - 0,2"], [0.1, 0.2]),
        ("share", ["0.1 to under 20%"], [0.05, 0.1]),
        ("share", ["-5 to -1", "-5 - -1", "-5--1", "<0"], [-5, -1]),
        ("share", ["£1,000.00 - £12,570.00", ">= 1 000"], [1000, 12570]),
        (
            "day",
            ["2024-04-06 to 2025-04-05", "6 April 2024 - 5 April 2025", "[2024-04-06..2025-04-06)"],
            TRIED["day"][1:3],
        ),
        ("day", ["from 2025-04-06", "after 5 Apr 2025", ">= 06/04/2025 and < 31/12/2025"], TRIED["day"][3:]),
        ("day", [date(2024, 4, 6), "April 6, 2024"], [date(2024, 4, 6)]),
        ("zone", ["Europe, Far East", "europe or FAR_EAST", '"Europe","far_east"'], ["europe", "far_east"]),
        ("zone", ["not Home", "!= home", "<>home", "except Home"], TRIED["zone"][1:]),
        ("zone", ["Trinidad and Tobago, 18-64"], TRIED["zone"][3:]),
        ("size", [">= Medium", "medium to large", "medium or above", "medium-large"], ["medium", "large"]),
        ("town", ["leeds, York", "Leeds or York"], ["Leeds", "York"]),
        ("town", ["1-5, 007"], ["1-5", "007"]),
        ("town", ['"Smith, John"; "Not known"'], ["Smith, John", "Not known"]),
        ("town", ['age, "any"'], ["age", "any"]),
        ("member", ["Yes", "TRUE", "y", True, "not no"], [True]),
    ],
)
def test_cells_read_as_people_write_them(column, cells, admitted, kind):
    for cell in cells:
        kb = with_cell(column, cell, kind)
        assert [each for each in TRIED[column] if answer(kb, "hit", **{column: each}).value] == admitted, cell


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("age", date(2026, 5, 1), "turns 1-5 into a date"),
        ("town", date(2026, 5, 1), "turns 1-5 into a date"),
        ("older", date(2026, 5, 1), "is a date"),
        ("age", "01-May", "not a number"),
        ("age", "64-18", "ends before it starts"),
        ("age", "65-", "not a number or a range"),
        ("age", ">=18, <65", "admit every value"),
        ("age", "> older", "not a comparison"),
        ("age", "10 + 8", "not a number"),
        ("age", "n/a", "not a value"),
        ("age", "not < 5", "only values and a plain range"),
        ("age", "otherwise", "does not say which values"),
        ("share", "1,250", "one number or several"),
        ("share", "< 1,250", "could be 1250 or 1.25"),
        ("day", "< 03/04/2026", "could be"),
        ("zone", "Home, Europ", 'did you mean "europe"'),
        ("zone", "home, not europe", "one of several values"),
        ("zone", "< europe", "have no order"),
        ("size", "large to small", "ends before it starts"),
        ("size", ">= small, < large", "admit every value"),
        ("town", "Not known", "a value or a negation"),
        ("town", "#REF!", "spreadsheet's error"),
    ],
)
def test_a_doubtful_cell_is_refused_by_its_sheet_and_cell(column, cell, message):
    with pytest.raises(ModelError, match=message) as caught:
        with_cell(column, cell, "xlsx")
    assert 't.xlsx: sheet "Fees", cell B3' in str(caught.value)


def test_titles_semicolons_decimal_commas_and_reasons():
    rows = [["Postage"], [], ["Zone", "AGE", "Unit fee", "Notes", "Rate"]]
    rows += [["", "0-17", "0", "Children {age}", "0%"], ["home", "18+", "1.204,50", "-", "12,5 %"]]
    save_csv(rows, ";")
    kb = load('table unit_fee, rate given age, zone\n  from "t.csv"\n  cite "Postal Act"')
    assert [answer(kb, goal, age=30, zone="home").value for goal in ("unit_fee", "rate")] == [1204.5, 0.125]
    text = str(answer(kb, "rate", age=3, zone="home").explain())
    assert "Children {age}  (Postal Act)  (t.csv:4)" in text
    assert "age in 0 to 17" in text


def test_a_list_of_texts_is_explained_as_one():
    kb = with_cell("town", "Leeds, York", "csv")
    assert 'town in {"Leeds", "York"}' in str(answer(kb, "hit", town="York").explain())


def test_text_in_a_cell_is_never_code():
    texts = ["age", "Dear {age}", "age + 1", 'a" -> "b\\', "line\nuse x # y", "=1+1"]
    save_xlsx([["Age", "Word"], *enumerate(texts)])
    kb = load('table word given age from "t.xlsx"')
    assert [answer(kb, "word", age=age).value for age in range(len(texts))] == texts


def test_a_merged_cell_holds_for_each_of_its_rows():
    rows = [["Age", "Zone", "Fee"], ["<18", "home", 1], [None, "europe", 2], [">=18", None, 3]]
    save_xlsx(rows, merges=["B3:B4"])
    kb = load(FEES)
    assert [answer(kb, "fee", age=age, zone="europe").value for age in (5, 50)] == [2, 3]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["Age", "Zone", "Fee"], ["-", "-", None], ["-", "home", 1]], "cell D3: this row has no result"),
        ([["Age", "Zone", "Fee"], [1, "-", 5], [2, "-", "free"]], "cell D[34]"),
        ([["Age", "Zone", "Fee"], [1, "-", 5], [2, "-", date(2026, 5, 4)]], "cell D[34]"),
        ([["Age", "Zones", "Fee"], [1, "-", 5]], 'no column "zone"'),
        ([["Age", "Zone", "Fee"]], "has no rows"),
        ([["Age", "Zone", "Member", "Fee"], [1, "-", "yes", 5]], 'a column for the input "Member"'),
    ],
)
def test_a_faulty_table_is_refused_once(rows, message):
    save_xlsx(rows)
    with pytest.raises(ModelError, match=message) as caught:
        load(FEES + "\nlet twice = 2 * fee")
    assert len(caught.value.problems) == 1


def test_findings_name_the_rows():
    save_xlsx([["Id", "Age", "Zone", "Fee"], [1, "0-18", "-", 1], [2, "18-64", "-", 2], [3, "130+", "-", 2]])
    report = load(FEES + "\ngoal fee * 2").check()
    places = {each["kind"]: each["place"] for each in report.to_dict()["findings"]}
    assert places["conflict"] == 't.xlsx: sheet "Fees", row 4'
    assert places["never_fires"].startswith('t.xlsx: sheet "Fees", row 5')
    assert "table_gap" in places
    assert 'does not read "Id"' in str(report)


def test_first_and_arguments():
    save_csv([["Age", "Age(P) > 60", "Band"], ["<18", "", "Child"], ["", "yes", "Senior"], ["", "", "Adult"]])
    kb = load('table band(P) given age(P), age(P) > 60 first from "t.csv"', "ask age(P): whole number\n")
    assert [answer(kb, "band(a)", **{"age(a)": age}).value for age in (5, 30, 70)] == [
        "Child",
        "Adult",
        "Senior",
    ]


def test_the_file_belongs_to_the_model():
    save_xlsx([["Age", "Zone", "Fee"], ["-", "-", 1]])
    kb = load(FEES)
    bundle, saved = Bundle.of("model.kb"), kb.consult("fee").to_dict()
    with pytest.raises(whyso.Error, match="would be overwritten"):
        kb.save("t.xlsx")
    save_xlsx([["Age", "Zone", "Fee"], ["-", "-", 2]])
    assert Bundle.of("model.kb").digest != bundle.digest
    for kept in (load_bundle(bundle), pickle.loads(pickle.dumps(kb))):
        assert '(t.xlsx: sheet "Fees", row 3)' in str(answer(kept, "fee").explain())
        assert answer(kept, "fee").value == 1
    with pytest.raises(whyso.Error, match="changed"):
        whyso.load("model.kb").resume(saved)


def test_a_variant_replaces_a_table_from_or_by_a_file():
    save_xlsx([["Age", "Zone", "Fee", "Tax"], ["-", "-", 1, 2]])
    variant = 'use "model.kb"\namend '
    load(FEES)
    assert answer(whyso.loads(variant + "table fee given age\n  any -> 7"), "fee").value == 7
    load("table fee given age\n  any -> 7")
    assert answer(whyso.loads(variant + FEES), "fee").value == 1
    load(FEES.replace("fee", "fee, tax"))
    with pytest.raises(ModelError, match="also concludes tax"):
        whyso.loads(variant + FEES)


TABLES = {
    "table rate, word given age, zone, member first": """
  < 18,           any,                      any -> 0,     "none" because "Children, \\"all\\" of them"
  18 to 64,       {europe, "18-64"},        any -> 12.5%, "007"
  > 64 and <= 65, not home,                 any -> -1.234, "12"
  1 or >= 66,     not {home, far_east},     any -> 0.1234567890123456789, "=1+1"
  not 18 to 64,   "Trinidad and Tobago",    any -> 1e20,  "May 1 2024"
  any,            any,                      any -> 1000,  "yes"
""",
    "table due, late given day, size, share first": """
  < 2024-04-06,             >= medium, 10% to 20% -> 2024-04-06, yes
  2024-04-06 to 2025-04-05, small,     {-5, 1.5, 1000} -> 1850-01-01, no
  any,                      any,       >= 1.234 -> 2026-01-01, yes
""",
    "table place given town, member first": """
  {"Smith, John", "any"}, yes -> a
  "Not known" or "1-5",   any -> b
  != "007",               no  -> c
  any,                    any -> d
""",
}


def test_a_written_workbook_reads_back_with_the_same_answers():
    written = load("".join(heading + rows for heading, rows in TABLES.items()))
    statements = [note.partition("; write ")[2] for note in written.save("out.xlsx")]
    assert [each.partition(" from ")[0] for each in statements] == list(TABLES)
    read = load("\n".join(statements))
    for heading in TABLES:
        goals, columns = (part.split(", ") for part in heading[6:-6].split(" given "))
        for values in product(*map(TRIED.get, columns)):
            given = dict(zip(columns, values, strict=True))
            one, other = (
                [(each.value, each.exact) for each in kb.query(*goals, given=given).values()]
                for kb in (written, read)
            )
            assert one == other, given
    assert 'Children, "all" of them' in str(answer(read, "rate", age=1).explain())


def test_a_table_that_computes_is_not_written():
    computing = "table fee given age\n  > 5 -> 2 * age\n"
    with pytest.raises(ModelError, match=r"cannot hold 2 \* age"):
        load(computing).save("out.xlsx")
    notes = load(computing + "table tax given age\n  > 5 -> 2").save("out.xlsx")
    assert "cannot hold 2 * age" in notes[0]
    with pytest.raises(whyso.Error, match="no decision table"):
        load("").save("out.xlsx")


TIMED = "ask at: time\nask wait: duration\nask start: date and time\n"
MOMENTS = {
    "at": ["08:59", "09:00", "17:00", "17:01"],
    "wait": ["PT1H", "PT2H", "P1D"],
    "start": ["2026-04-06T08:00", "2026-04-06T09:00"],
}


@pytest.mark.parametrize(
    ("column", "cell", "admitted"),
    [
        ("at", "09:00-17:00", ["09:00", "17:00"]),
        ("at", "[09:00..17:00)", ["09:00"]),
        ("at", "before 09:00, after 17:00", ["08:59", "17:01"]),
        ("at", "not 09:00 to 17:00", ["08:59", "17:01"]),
        ("at", time(9), ["09:00"]),
        ("wait", "under PT2H", ["PT1H"]),
        ("wait", "PT1H, PT24H", ["PT1H", "P1D"]),
        ("start", ">= 2026-04-06 08:30", ["2026-04-06T09:00"]),
        ("start", datetime(2026, 4, 6, 8), ["2026-04-06T08:00"]),
    ],
)
def test_a_column_may_hold_times_or_durations(column, cell, admitted):
    save_xlsx([[column, "Hit"], [cell, "yes"]])
    kb = load(f'table hit given {column} from "t.xlsx"', TIMED)
    assert [each for each in MOMENTS[column] if answer(kb, "hit", **{column: each}).value] == admitted


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("at", "22:00-06:00", "ends before it starts"),
        ("at", "09:00Z to 17:00", "no fixed offset"),
        ("age", "18 - 64 years", "not a number or a range"),
    ],
)
def test_a_faulty_range_is_refused_as_a_range(column, cell, cause):
    save_xlsx([[column, "Hit"], [cell, "yes"]])
    with pytest.raises(ModelError, match=f"cell B3: .*{cause}"):
        load(f'table hit given {column} from "t.xlsx"', TIMED + INPUTS)
