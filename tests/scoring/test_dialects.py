"""A delimited file comes back as it was saved, and no cell changes without a note."""

import io
import warnings
from zipfile import ZipFile

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

import whyso

TWICE = "ask amount: number\nlet twice = 2 * amount\ngoal twice\n"

pytestmark = pytest.mark.usefixtures("tiny_chunks")


@pytest.fixture
def score(tmp_path):
    """From the bytes of a table to those of the result, and the notes."""

    def score(data, source="t.csv", target="out.csv", model=TWICE, goals=(), **options):
        (tmp_path / source).write_bytes(data)
        output = tmp_path / target if target else io.BytesIO()
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always")
            whyso.loads(model).score_file(tmp_path / source, *goals, output=output, **options)
        return output.read_bytes() if target else output.getvalue(), [str(note.message) for note in notes]

    return score


@pytest.mark.parametrize(
    ("delimiter", "mark", "end"), [(",", ".", "\n"), (";", ",", "\r\n"), ("\t", ",", "\r")]
)
@pytest.mark.parametrize(
    ("encoding", "start", "name"),
    [
        ("utf-8", "", "José"),
        ("utf-8", "\ufeff", "José"),
        ("utf-16-le", "\ufeff", "José"),
        ("utf-16-be", "\ufeff", "José"),
        ("cp1250", "", "Jiří Dvořák"),
        ("cp1251", "", "Иван Петров"),
        ("cp932", "", "山田 太郎です"),
    ],
)
def test_a_file_comes_back_as_it_was_saved(score, encoding, start, name, delimiter, mark, end):
    def saved(width):
        rows = [["name", "amount", "twice"], ["v1.5", "3", "6"], ["b", "-4", "-8"]]
        rows.append([name, f"1{mark}25", f"2{mark}5"])
        return (start + "".join(delimiter.join(row[:width]) + end for row in rows)).encode(encoding)

    scored, notes = score(saved(2))
    assert scored == saved(3) and len(notes) == (not encoding.startswith("utf"))


def test_a_stream_gets_utf8_and_commas(score):
    data = "name;amount\r\nJosé;1,25\r\n".encode("utf-16")
    assert score(data, target=None) == ('name,amount,twice\nJosé,"1,25",2.5\n'.encode(), [])


def test_only_numbers_take_the_decimal_comma(score):
    model = 'ask amount: number\nlet code = "1.10"\nlet tiny = amount / 100'
    assert score(b"amount;v\n1,5;2.5\n", model=model)[0] == b"amount;v;code;tiny\n1,5;2.5;1.10;0,015\n"


@pytest.mark.parametrize(
    ("source", "had", "target", "has"),
    [
        ("t.csv", ";", "o.tsv", "\t"),
        ("t.tsv", "\t", "o.csv", ","),
        ("t.txt", "\t", "o.txt", "\t"),
        ("t.txt", "|", "o.csv", "|"),
    ],
)
def test_a_suffix_may_name_another_delimiter(score, source, had, target, has):
    scored, notes = score(f"\ufeffid{had}amount\r\na{had}1\r\n".encode(), source, target)
    assert scored.decode() == "\ufeffid,amount,twice\r\na,1,2\r\n".replace(",", has)
    assert len(notes) == (had != has)


@pytest.mark.parametrize(("encoding", "letter"), [("cp1251", "ř"), ("shift_jis", "¥")])
def test_an_answer_that_the_encoding_lacks_is_refused(score, tmp_path, encoding, letter):
    model = f'ask amount: number\nif amount > 0 then word = "{letter}"'
    with pytest.raises(whyso.Error, match=f'"{letter}".*does not have'):
        score("id,amount\nИ,1\n".encode(encoding), model=model, reading=whyso.Reading(encoding=encoding))
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_formulas_are_escaped_once_and_counted(score):
    runs = ["=1+1", "@SUM(A1)", "+A1", "-2+3", " =A1", "\t=A1", "-A1", "-1 A1", "-SUM(1)"]
    safe = ["-5", "+5", "-1.5e-7", "-1.234,50 €", "-$3", "-12%", "-4 kg", "-", "a=b", "'=1"]
    data = pl.DataFrame({"=head": runs + safe}).with_columns(amount=-1).write_csv().encode()
    once, notes = score(data)
    assert pl.read_csv(once)["'=head"].to_list() == [f"'{cell}" for cell in runs] + safe
    assert len(notes) == 1 and f"{len(runs) + 1} cells" in notes[0]
    assert pl.read_csv(score(once)[0])[:, :2].equals(pl.read_csv(once)[:, :2])


def test_a_workbook_shows_every_cell_as_it_was(score):
    data = b"amount;id\n1,10;=A1\n007;007\n1.500;\n12345678901234567;\n-3;\n"
    book, notes = score(data, target="o.xlsx")
    rows = CalamineWorkbook.from_filelike(io.BytesIO(book)).get_sheet_by_index(0).to_python()
    assert [row[0] for row in rows[1:]] == [1.1, "007", "1.500", "12345678901234567", -3]
    assert (rows[1][1], rows[3][2], notes) == ("=A1", 3000, [])
    assert b'"0.00"' in ZipFile(io.BytesIO(book)).read("xl/styles.xml")


def test_a_workbook_keeps_the_seventeenth_digit(score):
    book, _ = score(b'{"amount": 1, "x": 0.30000000000000004}\n', "t.jsonl", "o.xlsx")
    assert b"<v>0.30000000000000004</v>" in ZipFile(io.BytesIO(book)).read("xl/worksheets/sheet1.xml")


def test_a_long_decimal_keeps_every_digit(score):
    data = b"id;amount\na;1234567890123456,789\nb;0,1\n"
    assert score(data)[0] == b"id;amount;twice\na;1234567890123456,789;2469135780246913,578\nb;0,1;0,2\n"
    book = CalamineWorkbook.from_filelike(io.BytesIO(score(data, target="o.xlsx")[0]))
    assert [row[2] for row in book.get_sheet_by_index(0).to_python()[1:]] == ["2469135780246913.578", 0.2]


def test_a_ragged_row_is_an_error_row(score):
    data = b"id,amount\na,1\nb,2\nSmith, John,3\nd,4\n"
    table = pl.read_csv(score(data, errors="column")[0])
    assert table["twice"].to_list() == [2, 4, None, 8] and "3 cells" in table["error"][2]
    with pytest.raises(whyso.Error, match=r"t\.csv:4: .*3 cells"):
        score(data)


def test_a_remark_under_no_heading_is_passed_through(score):
    assert score(b"id,amount,\n1,5,\n2,6,paid\n")[0] == b"id,amount,,twice\n1,5,,10\n2,6,paid,12\n"


def test_what_is_left_out_is_named(score):
    scored, notes = score(b"Claims in May\nid,amount\na,1\nb,2\nTotal,3\n")
    assert scored == b"id,amount,twice\na,1,2\nb,2,4\n"
    assert len(notes) == 2 and "t.csv:1 " in notes[0] and "t.csv:5 " in notes[1]


def test_an_escaped_input_means_the_same_when_it_is_scored_again(score):
    model = 'ask test: text\nlet is_positive = (test = "+ve")'
    once, _ = score(b"id,test\na,+ve\n", model=model)
    assert score(once, model=model)[0].endswith(b"\na,'+ve,true,true\n")
