"""Cells and rows as spreadsheets and accounting programs export them."""

import io
from datetime import datetime

import polars as pl
import pytest
from xlsxwriter import Workbook

import whyso

DOUBLE = "ask amount: number\nlet double = 2 * amount\ngoal double"


def scored(folder, text, model=DOUBLE):
    (folder / "t.csv").write_text(text, "utf-8")
    whyso.loads(model).score_file(folder / "t.csv", output=(stream := io.BytesIO()))
    return pl.read_csv(stream.getvalue())


@pytest.mark.parametrize(
    ("cell", "amount"),
    [
        ("1.200,- €", 1200),
        ("1 200,– Kč", 1200),
        ("1'200.-", 1200),
        ("-12,-", -12),
        ("12,50-", -12.5),
        ("12-", -12),
        ("3 706,25 zł", 3706.25),
        ("1,200,000円", 1_200_000),
    ],
)
@pytest.mark.filterwarnings("ignore:the CSV has")
def test_prices(tmp_path, cell, amount):
    assert scored(tmp_path, f"id;amount\na;{cell}\n")["double"].to_list() == [2 * amount]


@pytest.mark.parametrize("cell", ['="00123"', """'="00123\""""])
@pytest.mark.filterwarnings("ignore:the CSV has")
def test_a_code_that_is_kept_as_text_by_a_formula(tmp_path, cell):
    model = 'ask code: text\nlet blocked = code = "00123"\ngoal blocked'
    assert scored(tmp_path, f"id,code\na,{cell}\n", model)["blocked"].to_list() == [True]


@pytest.mark.parametrize("label", ["Gesamtergebnis", "Total général", "総計", "小計"])
def test_the_totals_that_excel_adds(tmp_path, label):
    with pytest.warns(UserWarning, match="4 was left out, as it is the total"):
        assert scored(tmp_path, f"name,amount\nAnn,10\nBob,20\n{label},30\n")["double"].to_list() == [20, 40]


@pytest.mark.parametrize("title", ["Claims Feb", "Claims Feb,"])
def test_a_joined_file_brings_its_title(tmp_path, title):
    text = f"Claims Jan\nname,amount\nAnn,\nBob,1\nCy,\n{title}\nname,amount\nDi,2\nEd,\n"
    with pytest.warns(UserWarning) as notes:
        assert scored(tmp_path, text)["name"].to_list() == ["Ann", "Bob", "Cy", "Di", "Ed"]
    assert str(notes[0].message).endswith("above the header. The same goes for 6.")


def test_times_pass_through(tmp_path):
    times = [datetime(2026, 1, 2), datetime(2026, 1, 2, 1, 30)]
    with Workbook(tmp_path / "t.xlsx", {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["amount", 1, 2])
        sheet.write_column("B1", ["at", *times])
        sheet.write_column("C1", ["took", 1.5, 0.0625], book.add_format({"num_format": "[h]:mm"}))
    for name in ("o.parquet", "o.csv"):
        whyso.loads(DOUBLE).score_file(tmp_path / "t.xlsx", output=tmp_path / name)
    assert pl.read_parquet(tmp_path / "o.parquet")["at"].to_list() == times
    assert pl.read_csv(tmp_path / "o.csv")["took"].to_list() == ["36:00:00", "1:30:00"]


def test_totals_above_a_footer_and_a_title(tmp_path):
    text = (
        "Claims Jan\nname,amount\nA,1\nB,2\nTotal,3\nClaims Feb,\nname,amount\nC,4\nD,5\nTotal,9\nBy Ann,\n"
    )
    with pytest.warns(UserWarning) as notes:
        assert scored(tmp_path, text)["double"].drop_nulls().to_list() == [2, 4, 8, 10]
    assert "5 was left out, as it is the total of the rows above. The same goes for 10." in str(
        notes[-1].message
    )


def test_totals_with_a_merged_label(tmp_path):
    with Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A4:B4", "Total")
        sheet.merge_range("A6:B6", "Total")
        for row, cells in [(0, ["name", "band"]), (1, "aA"), (2, "bA"), (4, "cA")]:
            sheet.write_row(row, 0, cells)
        sheet.write_column("C1", ["amount", 1, 2, 3, 5, 5])
    with pytest.warns(UserWarning, match="row 4 was left out.*goes for 6"):
        whyso.loads(DOUBLE).score_file(tmp_path / "t.xlsx", output=tmp_path / "o.csv")
    assert pl.read_csv(tmp_path / "o.csv")["double"].to_list() == [2, 4, 10]


def test_a_japanese_date(tmp_path):
    model = "ask due: date\nlet next = add_days(due, 1)\ngoal next"
    assert scored(tmp_path, "id,due\na,2026年7月3日\n", model)["next"].to_list() == ["2026-07-04"]


@pytest.mark.filterwarnings("ignore:.*was left out")
def test_a_bare_name_above_a_repeated_header_is_no_title(tmp_path):
    text = "Claims\nname,amount\nAnn,1\nBob,\nname,amount\nCy,2\n"
    assert scored(tmp_path, text)["name"].to_list() == ["Ann", "Bob", "Cy"]


def test_rows_under_a_first_header_that_lacks_the_input(tmp_path):
    with pytest.raises(whyso.Error, match="3: this is a second header, which differs from line 1"):
        scored(tmp_path, "name,band,amt\nAnn,A,1\nname,band,amount\nCy,B,2\n")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_breaks_in_a_cell_come_back(tmp_path, end):
    cells = '"a\r\nb","c\rd","e\nf",1'
    (tmp_path / "t.csv").write_bytes(f"x,y,z,amount{end}{cells}{end}".encode())
    whyso.loads(DOUBLE).score_file(tmp_path / "t.csv", output=tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_bytes().decode() == f"x,y,z,amount,double{end}{cells},2{end}"
