"""`score_file`: every format in and out, whatever the size of a chunk."""

import gzip
import io
import json
from datetime import date, datetime
from random import Random
from zipfile import ZipFile

import polars as pl
import pytest
from python_calamine import CalamineWorkbook
from tables.workbooks import write_workbook

import whyso
from whyso.language.types import NUMBER, TEXT, Number
from whyso.tables.readers import Table
from whyso.tables.readers.bulk import bulk_chunks
from whyso.tables.readers.grid import cell_text
from whyso.tables.writers import workbook

MODEL = """
ask amount: number from 0
ask start: date
let double = 2 * amount
let next = add_days(start, 1)
if amount > 20 then size = large
if amount < 30 then size = small
"""
ROWS = [
    {"id": "00123", "note": "=1+1", "amount": 1.5, "start": date(2026, 4, 16)},
    {"id": "1e5", "note": ' say "hi",\nthen go', "amount": None, "start": None},
    {"id": "7", "note": "<r>é</r>", "amount": 40.0, "start": date(1999, 12, 31)},
]
FORMATS = ["csv", "tsv", "xlsx", "parquet", "jsonl", "csv.gz"]

pytestmark = [pytest.mark.usefixtures("tiny_chunks"), pytest.mark.filterwarnings("ignore::UserWarning")]


def save(path, rows):
    frame = pl.DataFrame(rows)
    if path.suffix == ".xlsx":
        write_workbook(path, Data=[frame.columns, *map(list, frame.rows())])
    elif path.suffix == ".parquet":
        frame.write_parquet(path)
    elif path.suffix == ".jsonl":
        frame.write_ndjson(path)
    else:
        text = frame.write_csv(separator="\t" if path.suffix == ".tsv" else ",").encode()
        path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def sheet(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


@pytest.fixture
def score(tmp_path):
    """From the text of a CSV file to that of the result."""

    def score(text, *goals, model=MODEL, name="t.csv", **options):
        (tmp_path / name).write_text(text, "utf-8")
        whyso.loads(model).score_file(tmp_path / name, *goals, output=(stream := io.BytesIO()), **options)
        return stream.getvalue().decode()

    return score


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_any_format_to_any_other(tmp_path, source, target):
    table, output = save(tmp_path / f"in.{source}", ROWS), tmp_path / f"out.{target}"
    tally = whyso.loads(MODEL).score_file(table, "double", "next", output=output, escape_formulas=False)
    assert tally == (3, 0)
    result = Table(output, {"id": TEXT})
    assert result.names == ["id", "note", "amount", "start", "double", "next"]
    (chunk,) = result.chunks()
    assert [list(map(cell_text, chunk.block.cells(place))) for place in (0, 1, 3, 4, 5)] == [
        [row["id"] for row in ROWS],
        [row["note"] for row in ROWS],
        ["2026-04-16", "", "1999-12-31"],
        ["3", "", "80"],
        ["2026-04-17", "", "2000-01-01"],
    ]


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", ["csv", "parquet"])
def test_a_table_without_rows_keeps_its_header(tmp_path, source, target):
    table = save(tmp_path / f"in.{source}", pl.DataFrame(ROWS).clear())
    whyso.loads(MODEL).score_file(table, "size", output=(output := tmp_path / f"out.{target}"))
    assert Table(output, {}).names == ([] if target == "jsonl" else [*ROWS[0], "size"])


def test_typed_cells_pass_through(tmp_path):
    kb = whyso.loads(MODEL)
    frame = pl.DataFrame(
        {
            "amount": [1, 2, 3],
            "tags": [["a"], [], None],
            "at": [datetime(2026, 1, 2, 3)] * 3,
            "n": [2**60] * 3,
        }
    ).with_columns(kind=pl.lit("x", pl.Categorical), small=pl.lit(1, pl.Int8))
    kb.score_file(save(tmp_path / "t.parquet", frame), "size", output=tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").drop("size").equals(frame)
    kb.score_file(tmp_path / "t.parquet", "size", output=tmp_path / "out.xlsx")
    assert sheet(tmp_path / "out.xlsx")[1] == [
        1,
        '["a"]',
        datetime(2026, 1, 2, 3),
        str(2**60),
        "x",
        1,
        "small",
    ]
    records = [{"amount": 1, "x": x, "n": n} for x, n in [(1, 1), ("1", 2), ({"a": [None]}, 2.5)]]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, records)))
    for name in ("out.jsonl", "out.parquet"):
        kb.score_file(tmp_path / "t.jsonl", "size", output=tmp_path / name)
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == [record | {"size": "small"} for record in records]
    assert pl.read_parquet(tmp_path / "out.parquet").dtypes == [pl.Int64, pl.String, pl.Float64, pl.String]


def test_formulas_stay_text(tmp_path, score):
    rows = [{"note": note, "amount": 1} for note in ["=1+1", "@A1", "-2+3", "-5", "-"]]
    kb = whyso.loads(MODEL)
    kb.score_file(save(tmp_path / "t.csv", rows), "size", output=tmp_path / "out.xlsx")
    assert sheet(tmp_path / "out.xlsx")[1] == ["=1+1", 1, "small"]
    assert b"<f>" not in ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    kb.score_file(tmp_path / "out.xlsx", "double", output=tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["note"].to_list() == ["'=1+1", "'@A1", "'-2+3", "-5", "-"]
    echo = "ask note: text\nlet echo = note"
    assert score("note\n=A1\n", model=echo, escape_formulas=False) == "note,echo\n=A1,=A1\n"
    assert score("note\n=A1\n", model=echo) == "note,echo\n'=A1,'=A1\n"


def test_input_columns_make_way(score):
    text = "amount,Size,error,double_given,double,,x,x\n1,large,a,b,c,d,e,f\n"
    assert score(text, "size", "double", errors="column").splitlines() == [
        "amount,size_given,error_given,double_given,double_given_given,,x,x,size,double,error",
        "1,large,a,b,c,d,e,f,small,2,",
    ]


def test_every_chunk_has_the_same_columns(tmp_path):
    kb = whyso.loads(
        "ask n: whole number\nif K in 1 to n then step(K)\nchance coin: 0.5\n"
        "if coin then prize = n\nlet power: whole number\nlet power = 10 ^ (7 * n)"
    )
    frame, goals = pl.DataFrame({"n": [1, 1, None, None, 3, 2]}), ["step(K)", "prize", "power"]
    kb.score_file(save(tmp_path / "t.parquet", frame), *goals, output=tmp_path / "out.parquet")
    whole, chunked = kb.score(frame, *goals), pl.read_parquet(tmp_path / "out.parquet").drop("n")
    assert chunked.equals(whole) and chunked.schema == whole.schema
    assert {"step(3)", "prize=3"} < set(chunked.columns)


def test_lists_and_weights_are_json(score):
    model = "ask all pet(Name)\nlet pets = count(N where pet(N))\n"
    model += "ask wet: yes/no\nchance wet: 0.5\nif wet then mud"
    text = 'pet\twet\n["a", "b"]\t{"yes": 3, "no": 1}\n[]\tyes\nNA\tNA\nrex\t\n'
    scores = pl.read_csv(score(text, "pets", "mud", model=model, errors="column").encode())
    assert scores["pets", "mud"].rows() == [(2, 0.75), (0, 1), (None, 0.5), (None, None)]
    assert "not a list" in scores["error"][3]


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize(
    ("cell", "says"), [("lots", 't.csv:7, column "Amount": "lots"'), ("25", "t.csv:7: .* size large")]
)
def test_a_fault_leaves_the_folder_as_it_was(tmp_path, target, cell, says):
    (tmp_path / "t.csv").write_text(f"Title\n\nid,Amount\na,1\nb,2\nc,3\nd,{cell}\n")
    (output := tmp_path / f"out.{target}").write_text("precious")
    with pytest.raises(whyso.Error, match=says):
        whyso.loads(MODEL).score_file(tmp_path / "t.csv", "size", output=output)
    assert output.read_text() == "precious" and len(list(tmp_path.iterdir())) == 2


def test_errors_as_a_column(score):
    lines = score("amount\n1\n-1\n25\n", "size", errors="column").splitlines()
    assert lines[:3] == ["amount,size,error", "1,small,", '-1,,"column ""amount"": -1 is out of range"']
    assert lines[3].startswith("25,,") and "size large" in lines[3]


@pytest.mark.parametrize(
    ("text", "name", "says"),
    [
        ("amount\n1\n2\n3\n4\n", "out.xlsx", "holds 3 rows"),
        ("amount,x\n1," + "a" * 40_000, "out.xlsx", 'row 2 of the sheet, column "x"'),
        ("amount,x,x\n1,2,3\n", "out.parquet", 'named "x"'),
        ("amount\n1\n", "out.doc", ".parquet"),
        ("amount\n1\n", "t.csv", "is read by this job"),
        ("amount\n1\n", "nowhere/out.csv", "cannot write"),
        ("id,ammount\n1,2\n", "out.csv", 'did you mean "ammount"'),
        ("1,2\n3,4\n", "out.csv", "a header should name amount"),
    ],
    ids=range(8),
)
def test_refusals(tmp_path, monkeypatch, text, name, says):
    monkeypatch.setattr(workbook, "MOST_ROWS", 3)
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(whyso.Error, match=says):
        whyso.loads(MODEL).score_file(tmp_path / "t.csv", "size", output=tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


@pytest.mark.parametrize("seed", range(40))
def test_numbers_read_in_bulk_mean_what_they_do_one_by_one(tmp_path, seed):
    random = Random(seed)
    cells = random.sample(
        ["1.234", "2,5", "0.5", "007", "-3", "", "1.0", "9007199254740993", "1,234", "NA"], 5
    )
    mark = random.choice(";\t")
    (tmp_path / "t.csv").write_text(f"id{mark}x\n" + "".join(f"a{mark}{cell}\n" for cell in cells))
    declared = random.choice([NUMBER, Number(whole=True), Number(low=0)])
    reading = whyso.Reading(decimal=random.choice([None, None, ".", ","]))
    (whole,) = Table(tmp_path / "t.csv", {"x": declared}, reading).chunks()
    values, errors = whole.values("x")
    found = []
    for chunk in bulk_chunks(Table(tmp_path / "t.csv", {"x": declared}, reading)):
        column, bad = chunk.column("x", declared)
        found += [(column.value_at(row), row in bad) for row in range(chunk.size)]
    assert found == [(value, row in errors) for row, value in enumerate(values)]
