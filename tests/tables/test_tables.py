import csv
import gzip
import json
import random
from datetime import date

import polars as pl
import pytest
from tables.workbooks import write_workbook

from whyso.language.errors import Error, LimitError
from whyso.language.limits import Limits
from whyso.language.types import ANY, DATE, NUMBER, TEXT, YES_NO, Number, OneOf
from whyso.tables.readers import Reading, Table, read_rows
from whyso.tables.readers.grid import cell_text

WHOLE = Number(whole=True)
COLUMNS = {"name": TEXT, "birth_date": DATE, "amount": NUMBER, "member": YES_NO}
ROWS = [("José Müller", date(2008, 3, 4), 1234, True), ("Ann", date(1990, 12, 25), -2.5, False)]
HEADER = "name,birth_date,amount,member\n"
BODY = "José Müller,2008-03-04,1234,yes\nAnn,1990-12-25,-2.5,no\n"
CLEAN = HEADER + BODY
SEMICOLONS = CLEAN.replace(",", ";")

FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", ").replace("1234", '"1,234"'),
    "decimal commas": SEMICOLONS.replace("2.5", "2,5").replace("1234", "1.234"),
    "spaced thousands": SEMICOLONS.replace("2.5", "2,5").replace("1234", "1\xa0234,00"),
    "accounts": CLEAN.replace("-2.5", "(2.50)").replace("1234", '"$1,234.00"'),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "mac line ends": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "titles": "Members, 2026\namount\n\nPrinted by;Bo\n" + SEMICOLONS,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n \n\n"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "header spelling": " NAME ,Birth Date,Amount,MEMBER\n" + BODY,
    "repeated header": CLEAN.replace("Ann", HEADER + "Ann"),
    "index column": "," + HEADER + "0," + BODY.replace("Ann", "1,Ann"),
    "single quotes": "".join("'" + line.replace(",", "','") + "'\n" for line in CLEAN.splitlines()),
    "commas in a heading": "notes, if any, in brief;" + SEMICOLONS.replace("\n", "\n;", 2),
    "every mark in a heading": "a, b; c|d\t" + CLEAN.replace(",", "\t").replace("\n", "\nx, y; z\t", 2),
    "code fence": f"```csv\n{CLEAN}```\n",
    "totals": CLEAN + "Total,,1231.5,\n",
    "truths": CLEAN.replace("yes", "TRUE").replace("no", "N"),
    "day first": CLEAN.replace("2008-03-04", "04.03.2008").replace("1990-12-25", "25.12.1990"),
    "month first": CLEAN.replace("2008-03-04", "3/4/2008").replace("1990-12-25", "12/25/1990 0:00"),
    "month names": CLEAN.replace("2008-03-04", '"March 4, 2008"').replace("1990-12-25", "25-Dec-1990"),
    "invisible differences": CLEAN.replace("é ", "e\u0301\xa0"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS, name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_rows(path, columns, Limits(), Reading(**options)).rows

    return read


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_read_as_the_clean_file(read, form):
    assert read(FORMS[form]) == ROWS
    assert read(FORMS[form], dict.fromkeys(["Name", "BirthDate", "Amount"], ANY)) == [row[:3] for row in ROWS]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
def test_encodings(read, encoding):
    assert (
        read(CLEAN.encode(encoding)) == read(gzip.compress(CLEAN.encode(encoding)), name="t.CSV.gz") == ROWS
    )


def test_the_first_accent_may_come_late(read):
    text = "name\n" + ("some words " * 100 + "\n") * 1000 + "José\n"
    assert read(text.encode("cp1252"), {"name": TEXT})[-1] == ("José",)


def test_any_cells_survive_any_dialect(tmp_path):
    chance = random.Random(0)
    cells = [
        "a",
        "a b",
        "O'Neil",
        "'tis",
        "'x'",
        'a "b"',
        "x,y",
        "x;y",
        "a|b",
        "C:\\",
        "l1\nl2",
        "1,5",
        "~a~",
        "",
    ]
    for _ in range(150):
        names = ["p", "q", "r"][: chance.randint(1, 3)]
        rows = [[chance.choice(cells) for _ in names] for _ in range(chance.randint(1, 5))]
        with (tmp_path / "t.csv").open("w", newline="") as file:
            csv.writer(file, delimiter=chance.choice(",;\t")).writerows([names, *rows])
        expected = [tuple(cell or None for cell in row) for row in rows if any(row)]
        assert read_rows(tmp_path / "t.csv", dict.fromkeys(names, TEXT), Limits()).rows == expected


@pytest.mark.parametrize(
    ("text", "declared", "options", "values"),
    [
        ("x\n1.234\n", NUMBER, {}, [1.234]),
        ("x\n1,234\n", NUMBER, {"decimal": ","}, [1.234]),
        ("x\n1,234\n", NUMBER, {"decimal": "."}, [1234]),
        ("x\n52,000\n48,500\n", WHOLE, {}, [52000, 48500]),
        ("x;y\n52.000;a\n48.500;b\n", WHOLE, {}, [52000, 48500]),
        ("x\n03/04/2026\n", DATE, {"date_order": "mdy"}, [date(2026, 3, 4)]),
        ("x\n16-Apr-49\n16-Apr-50\n", DATE, {"first_year": 1950}, [date(2049, 4, 16), date(1950, 4, 16)]),
        ("x\nNA\n#N/A\n-\n1\n", NUMBER, {}, [None, None, None, 1]),
        ("x\nNone\nNA\n", OneOf(("none", "some")), {}, ["none", None]),
        (
            "x\nNA\n00123\n10.100.100.100\n555 123 456\n",
            ANY,
            {},
            ["NA", "00123", "10.100.100.100", "555 123 456"],
        ),
        ("x\n16/04/2026 09:30\n", ANY, {}, ["16/04/2026 09:30"]),
        ("y:x\n1:2\n", NUMBER, {"delimiter": ":"}, [2]),
        ("y,z,x\n1,2,3\n1,2\n", NUMBER, {}, [3, None]),
        ("x\nŁódź\n".encode("cp1250"), TEXT, {"encoding": "cp1250"}, ["Łódź"]),
        ("x\n", NUMBER, {}, []),
    ],
)
def test_one_column(read, text, declared, options, values):
    assert read(text, {"x": declared}, **options) == [(value,) for value in values]


def test_other_columns_speak_only_for_one_that_is_silent(read):
    columns = {"x": NUMBER, "y": NUMBER}
    assert read("x;y\n1.234;2,5\n", columns) == [(1234, 2.5)]
    assert read("x;y\n1.234;2,5\n0.5;1\n", columns) == [(1.234, 2.5), (0.5, 1)]


@pytest.mark.parametrize(
    ("text", "declared", "says"),
    [
        ("Title\n\nX\n\n03/04/2026\n", DATE, ['t.csv:5, column "X"', "03/04/2026", "date_order"]),
        ("x\n13/04/2026\n04/13/2026\n03/04/2026\n", DATE, ["t.csv:4", "date_order"]),
        ('x,y\n1,"a\nb"\n"1,234",c\n', NUMBER, ["t.csv:4", "1,234", "decimal"]),
        ("x;y\n1.234;a\n", NUMBER, ["t.csv:2", "1234 or 1.234"]),
        ("x\n1,5\n2.5\n1.234\n", NUMBER, ["t.csv:4", "decimal"]),
        ("x\nabc\n1\ndef\n", NUMBER, ["t.csv:2", "t.csv:4"]),
        ("x\n#DIV/0!\n", ANY, ["t.csv:2", "#DIV/0!"]),
        ("x,y\n1,2\n1,5,2\n", NUMBER, ["t.csv:3", "3 cells"]),
        ("x,y\n1,2\nPrinted today\n", TEXT, ["t.csv:3", "1 cell"]),
        ("x,y\na,2\nTotal,2\n", TEXT, ["t.csv:3", "sum"]),
        ('x,y\n1,"a\n2,b\n3,"c"\n', NUMBER, ["t.csv:2", "where a cell ends"]),
        ("xs,y\n1,2\n", NUMBER, ['no column "x"', 'did you mean "xs"']),
        ("x,X\n1,2\n", NUMBER, ["several columns"]),
        ("", NUMBER, ["empty"]),
        ("x,name\n1,Ann Lee\0\n2,Bo\n", NUMBER, ["NUL"]),
        ("x\n46128\n", DATE, ["t.csv:2", "day number"]),
    ],
)
def test_refusals(read, text, declared, says):
    with pytest.raises(Error) as caught:
        read(text, {"x": declared})
    assert [words for words in says if words not in str(caught.value)] == []


def test_chunks_share_conventions_and_pass_other_columns_through(tmp_path):
    (tmp_path / "t.csv").write_text('id,X\n00123,1.234\n=1+1,oops\n1e5,"2,5"\n')
    table = Table(tmp_path / "t.csv", {"x": NUMBER, "absent": NUMBER})
    assert (table.names, table.positions) == (["id", "X"], {"x": 1})
    chunks = list(table.chunks(1))
    assert [list(map(cell_text, chunk.block.cells(0))) for chunk in chunks] == [["00123"], ["=1+1"], ["1e5"]]
    columns = [chunk.column("x") for chunk in chunks]
    assert [(column.value_at(0), list(errors)) for column, errors in columns] == [
        (1234, []),
        (None, [0]),
        (2.5, []),
    ]


def test_a_header_is_found_with_no_names_to_go_by(tmp_path):
    (tmp_path / "t.csv").write_text("Members\n\n" + SEMICOLONS)
    assert Table(tmp_path / "t.csv", {}).names == list(COLUMNS)
    (tmp_path / "t.csv").write_text("weight (kg, net);age;town\n" + "70,5;30;Oslo\n81;41;Bonn\n" * 3)
    assert Table(tmp_path / "t.csv", {}).names == ["weight (kg, net)", "age", "town"]


def test_workbooks(tmp_path):
    sheet = [[], [None, "Members"], *([None, *row] for row in [COLUMNS, ROWS[0], [], ROWS[1]])]
    path = write_workbook(tmp_path / "t.XLSX", Notes=[["see", "over"]], Empty=[], Data=sheet)
    assert read_rows(path, COLUMNS, Limits()).rows == ROWS
    path = write_workbook(path, A=[["x"], [1.234], ["1,5"], ["#N/A"]], B=[[], [], ["x"], ["#DIV/0!"]])
    assert read_rows(path, {"x": NUMBER}, Limits(), Reading(sheet="a")).rows == [(1.234,), (1.5,), (None,)]
    for name, says in [(None, "several sheets"), ("B", 'sheet "B", row 4, column "x"'), ("C", "no sheet")]:
        with pytest.raises(Error, match=says):
            read_rows(path, {"x": NUMBER}, Limits(), Reading(sheet=name))


def test_parquet(tmp_path):
    path = tmp_path / "t[1].parquet"
    pl.DataFrame(ROWS, list(COLUMNS), orient="row").with_columns(rate=pl.lit(0.1, pl.Float32)).write_parquet(
        path
    )
    assert read_rows(path, {**COLUMNS, "rate": NUMBER}, Limits()).rows == [(*row, 0.1) for row in ROWS]
    assert [list(map(cell_text, chunk.block.cells(2))) for chunk in Table(path, {}).chunks(1)] == [
        ["1234"],
        ["-2.5"],
    ]


def test_json_lines(read):
    lines = [json.dumps(dict(zip(COLUMNS, row, strict=True)), default=str) for row in ROWS]
    assert read("\n\n".join(lines), name="t.jsonl") == ROWS
    assert repr(read('{}\n{"x": 1}\n{"x": true}', {"x": ANY}, "t.jsonl")) == "[(None,), (1,), (True,)]"


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.jsonl", "t.csv.gz"])
def test_a_file_that_is_not_what_its_name_says(read, name):
    with pytest.raises(Error, match=name):
        read(CLEAN, name=name)


def test_size_limits(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"x\n" + b"1\n" * 2**20))
    write_workbook(tmp_path / "t.xlsx", A=[["x"], ["a" * 2**21]])
    pl.DataFrame({"x": ["a" * 2**21]}).write_parquet(tmp_path / "t.parquet")
    for path in tmp_path.iterdir():
        with pytest.raises(LimitError):
            read_rows(path, {"x": ANY}, Limits(file_mb=1))
