"""Every row is read, refused, or named in a note."""

import pytest
from tables.workbooks import write_workbook

import whyso
from whyso import learn
from whyso.language.errors import Error
from whyso.language.limits import Limits
from whyso.language.types import NUMBER, TEXT
from whyso.tables.readers import Reading, Table, delimited, read_rows
from whyso.tables.readers.grid import cell_text

COLUMNS = {"name": TEXT, "amount": NUMBER}
SHOPS = "name,amount,age\nShell,5,70\nBP,7,30\n"


@pytest.fixture(params=["csv", "xlsx"])
def saved(request, tmp_path):
    def saved(text):
        path = tmp_path / f"t.{request.param}"
        if request.param == "csv":
            path.write_text(text)
            return path
        cells = [line.split(",") for line in text.splitlines()]
        return write_workbook(
            path, A=[[int(c) if c.isdecimal() else c or None for c in row] for row in cells]
        )

    return saved


@pytest.mark.parametrize(
    ("text", "names", "note"),
    [
        (SHOPS, "Shell BP", None),
        (SHOPS + "Total,12,\n", "Shell BP", "4 was left out, as it is the total"),
        (SHOPS + "\nSUM:,12,100\n", "Shell BP", "5 was left out, as it is the total"),
        (SHOPS + "Total,100,\n", "Shell BP Total", "4 was read as data"),
        (SHOPS + "Sum,3,41\n", "Shell BP Sum", "4 was read as data"),
        (SHOPS + "Total,12,100\nEsso,1,2\n", "Shell BP Total Esso", None),
        (SHOPS + "Subtotal,12,\nEsso,1,2\nAral,2,2\nSubtotal,3,\nTotal,15,\n", "Shell BP Esso Aral", "7, 8"),
        ("name,amount\na,0.33\nb,0.33\nc,0.33\nTotal,1.00\n", "a b c", "5 was left out"),
        ("Claims\nAmount,in euros\nPrinted by,Bo\n" + SHOPS, "Shell BP", "1 was left out, as it is above"),
        (SHOPS + SHOPS, "Shell BP Shell BP", "4 was left out, as it repeats the header"),
    ],
)
def test_rows_that_may_not_be_data(saved, text, names, note):
    table = read_rows(saved(text), COLUMNS, Limits())
    assert [name for name, _ in table.rows] == names.split()
    assert [note in each for each in table.notes] == ([True] if note else [])


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("id,amount\nfirst,5\n" + SHOPS, "3: this is a second header"),
        (SHOPS + "name,age,amount\nEsso,50,1\n", "4: this is a second header"),
        (SHOPS + "Total,12,50\n", "4: the row .Total. could be data or a sum"),
    ],
)
def test_rows_that_leave_a_doubt(saved, text, says):
    with pytest.raises(Error, match=says):
        read_rows(saved(text), COLUMNS, Limits())


def test_headings_that_are_also_values(saved):
    table = read_rows(saved("A,B\nA,B\nB,A\nB,B\n"), {"A": TEXT, "B": TEXT}, Limits())
    assert (table.rows, table.notes) == ([("A", "B"), ("B", "A"), ("B", "B")], ())
    assert read_rows(saved("A,B\n1,2\nA,B\n3,4\n"), {"A": NUMBER}, Limits()).rows == [(1,), (3,)]


def test_a_total_adds_up_with_a_decimal_comma(tmp_path):
    (tmp_path / "t.csv").write_text("name;amount\na;1.000,50 €\nb;2,25 €\nSumme;1.002,75 €\n", "utf-8")
    assert read_rows(tmp_path / "t.csv", COLUMNS, Limits()).rows == [("a", 1000.5), ("b", 2.25)]


def test_every_sheet_that_could_serve_is_offered(tmp_path):
    claims, example = [["id", "amount"], ["real", 1]], [["amount", "age"], [3, 4]]
    path = write_workbook(tmp_path / "t.xlsx", Claims=claims, Example=example, About=[["by", "Bo"]])
    with pytest.raises(Error, match='"Claims", "Example"'):
        Table(path, {}, header_names=["amount", "age"])
    assert Table(path, {}, Reading(sheet="Claims"), header_names=["amount", "age"]).notes == []
    table = read_rows(path, {"amount": NUMBER, "age": NUMBER}, Limits())
    assert table.rows == [(3, 4)]
    assert table.notes == (f'{path}: only the sheet "Example" was read, and not "Claims", "About".',)


@pytest.mark.parametrize("look_ahead", [1, 100])
def test_a_remark_with_no_heading(tmp_path, monkeypatch, look_ahead):
    monkeypatch.setattr(delimited, "LOOK_AHEAD", look_ahead)
    (tmp_path / "t.csv").write_text("id,amount,\n1,120,\n2,95,paid already\n3,1,5,\n")
    table = Table(tmp_path / "t.csv", {"amount": NUMBER})
    (chunk,) = table.chunks(keeps_ragged=True)
    assert (table.names, list(map(cell_text, chunk.block.cells(2)))[:2]) == (
        ["id", "amount", ""],
        ["", "paid already"],
    )
    assert list(chunk.block.faults) == [2]


def test_a_ragged_row_keeps_its_cells_and_gives_no_evidence(tmp_path):
    (tmp_path / "t.csv").write_text("id;amount\na;1.500\nb;2.5;x\nnote\nc;0,5\n")
    (chunk,) = Table(tmp_path / "t.csv", {"amount": NUMBER}).chunks(keeps_ragged=True)
    assert list(map(cell_text, chunk.block.cells(1))) == ["1.500", "2.5;x", "", "0,5"]
    assert list(chunk.block.faults) == [1, 2]
    assert chunk.values("amount")[0][0] == 1500


def test_check_notes_what_a_table_of_facts_left_out(tmp_path):
    (tmp_path / "t.csv").write_text(SHOPS + "Total,12,\n")
    (tmp_path / "a.kb").write_text('facts owes(Name) = Amount from "t.csv"\ngoal owes("BP")\n')
    report = whyso.load(tmp_path / "a.kb").check()
    assert report.ok
    assert [(each.kind, "t.csv:4 was left out" in each.message) for each in report.findings] == [
        ("table_file", True)
    ]


@pytest.mark.parametrize("learner", ["rules", "bayes", "network", "parameters", "relations"])
def test_learners_note_what_was_left_out(tmp_path, learner):
    table, options = "wet,slip\n" + "yes,yes\nno,no\n" * 20, {"target": "slip"}
    if learner == "parameters":
        (tmp_path / "a.kb").write_text("chance wet: 0.2\nchance slip: 0.2\n")
        options = {"model": tmp_path / "a.kb"}
    elif learner == "relations":
        table = "relation,a,b\n" + "".join(f"wet,p{n},q{n}\nslip,q{n},p{n}\n" for n in range(9))
    (tmp_path / "t.csv").write_text("Accidents\n" + table)
    notes = getattr(learn, learner)(tmp_path / "t.csv", **options).notes
    assert sum("t.csv:1 was left out" in note for note in notes) == 1
