"""A cell is read by the evidence of its whole file, and each column has one type."""

import io
from datetime import date

import polars as pl
import pytest

import whyso
from whyso import learn
from whyso.language.errors import Error
from whyso.language.limits import Limits
from whyso.language.types import DATE, NUMBER, TEXT, Number
from whyso.tables.cells import parse_value
from whyso.tables.readers import bulk, read_rows

WHOLE = Number(whole=True)


@pytest.fixture
def read(tmp_path):
    def read(text, declared):
        (tmp_path / "t.csv").write_text(text, "utf-8")
        return [value for (value,) in read_rows(tmp_path / "t.csv", {"x": declared}, Limits()).rows]

    return read


@pytest.mark.parametrize(
    ("text", "declared", "values"),
    [
        ("x\tvat\n1.500 €\t19,5\n800 €\t0,5\n", NUMBER, [1500, 800]),
        ("x\tvat\n1.500\t19,5\n", NUMBER, [1500]),
        ('x,vat\n"1,500",19.5\n', NUMBER, [1500]),
        ("x\tsee\n1.500\t1,2\n3\tthe rest\n", NUMBER, [1.5, 3]),
        ("x\n1.500 €\n2.000 €\n", WHOLE, [1500, 2000]),
        ("x;y\n1,200;a\n", WHOLE, [1200]),
        ("x;y\n1,200;a\n", Number(high=10), [1.2]),
        ("x,paid\n03.04.2026,25.04.2026\n", DATE, [date(2026, 4, 3)]),
        (
            "x\n3.4.2026\n25.4.2026\n3/4/2026\n4/25/2026\n",
            DATE,
            [date(2026, *d) for d in [(4, 3), (4, 25), (3, 4), (4, 25)]],
        ),
        ("x\n'+ve\n'tis\n", TEXT, ["+ve", "'tis"]),
    ],
)
def test_what_the_file_settles(read, text, declared, values):
    assert read(text, declared) == values


@pytest.mark.parametrize(
    ("text", "declared"),
    [
        ("x\n1.500 €\n", NUMBER),
        ('x,list\n1.500,"1,2"\n', NUMBER),
        ("x;version\n1.500;1.2\n", NUMBER),
        ("x\ta\tb\n1.500\t1,5\t2.5\n", NUMBER),
        ("x\n5,000\n", WHOLE),
        ("x,paid\n03.04.2026,04/25/2026\n", DATE),
        ("x\n03.04.2026\n04/25/2026\n", DATE),
    ],
)
def test_what_stays_ambiguous(read, text, declared):
    with pytest.raises(Error, match=r"t\.csv:2.*could be"):
        read(text, declared)


def test_a_type_settles_a_typed_value():
    assert parse_value("1,200", WHOLE) == parse_value("1.200 €", WHOLE) == 1200
    assert parse_value("1,200", Number(low=0, high=10)) == 1.2
    for text, declared in [("1,200", NUMBER), ("1.200 €", NUMBER), ("1,000", WHOLE), ("2.125", WHOLE)]:
        with pytest.raises(Error):
            parse_value(text, declared)


@pytest.fixture
def answer(tmp_path):
    def answer(table, model, **given):
        (tmp_path / "t.csv").write_text(table)
        (tmp_path / "a.kb").write_text(model)
        return whyso.load(tmp_path / "a.kb").query("a", given=given)["a"].value

    return answer


PARTS = 'facts part(Code) from "t.csv"\n'
PRICES = 'facts price(Item) = Price from "t.csv"\n'


def test_a_column_of_codes_is_text_throughout(answer):
    table = "Code\n1.10\n1.1\nA.1\n2.50\n7\nNA\n"
    assert answer(table, PARTS + "let a = count(C where part(C))") == 6
    assert answer(table, PARTS + 'let a = part(7) and part(2.50) and part("NA") and not part(2.5)') is True
    assert answer(table, PARTS + "ask code: text\nlet a = part(code)", code="2.50") is True
    assert (
        answer(table, PARTS + "ask all used(C)\nlet a = count(C where used(C) and part(C))", used=[7, "A.1"])
        == 2
    )


@pytest.mark.parametrize(
    ("cells", "rule", "value"),
    [
        ("10,N/A", "count(I where price(I) != 10)", 0),
        ("10,-", "sum(price(I) where price(I) > 0)", 10),
        ("007,.5,2", "sum(price(I) where price(I) > 0)", 9.5),
        ("１２．５,2", "count(I where price(I) = 12.5)", 1),
        ("yes,none,no", "count(I where price(I) = none)", 1),
        ("yes,n/a,no", "count(I where price(I))", 1),
    ],
)
def test_a_column_of_amounts_has_no_text(answer, cells, rule, value):
    rows = "".join(f"i{n},{cell}\n" for n, cell in enumerate(cells.split(",")))
    assert answer("Item,Price\n" + rows, f"{PRICES}let a = {rule}") == value


@pytest.mark.parametrize(
    ("cells", "rule"),
    [("10.00,call us", "price(i) = 10"), ("10,1O", "price(i) > 5"), ("2026-01-31,2026-02-31", "price(i)")],
)
def test_a_slip_in_a_column_is_located(answer, cells, rule):
    with pytest.raises(Error, match=r't\.csv:3, column "Price"'):
        answer("Item,Price\ni,{}\nj,{}\n".format(*cells.split(",")), f"{PRICES}let a = {rule}")


def test_a_few_texts_among_numbers_are_noted(tmp_path):
    (tmp_path / "t.csv").write_text("Code,y\n" + "1,a\n2,b\n3,a\nabout 4,b\n" * 5)
    (tmp_path / "a.kb").write_text(PARTS)
    (finding,) = whyso.load(tmp_path / "a.kb").check().findings
    assert 't.csv:5, column "Code": "about 4" is not a number' in finding.message
    assert any('"about 4" is text' in note for note in learn.rules(tmp_path / "t.csv", target="y").notes)


def test_a_learner_keeps_codes_apart(tmp_path):
    (tmp_path / "t.csv").write_text("code,y\n" + "1.1,a\n1.10,b\nA.1,c\n" * 20)
    model = whyso.loads(learn.rules(tmp_path / "t.csv", target="y").text)
    assert [model.query("y", given={"code": code})["y"].value for code in ("1.1", "1.10", "A.1")] == list(
        "abc"
    )


UNSURE = "ask a: yes/no\n  with certainty\nif not a then b with certainty 0.9\ngoal b"


@pytest.mark.parametrize(("cells", "first"), [([0, 0, 1], 0.9), ([0, 1, 0.5], 0), ([0, 1, -1], 0)])
def test_zero_among_flags_is_no(tmp_path, monkeypatch, cells, first):
    monkeypatch.setattr(bulk, "CHUNK_CELLS", 1)
    model, frame, output = whyso.loads(UNSURE), pl.DataFrame({"a": cells}, strict=False), io.BytesIO()
    frame.write_csv(tmp_path / "t.csv")
    model.score_file(tmp_path / "t.csv", output=output)
    assert pl.read_csv(output.getvalue())[0, -1] == model.score(frame)[0, -1] == first


def test_a_column_of_zeros_is_ambiguous():
    with pytest.raises(Error, match="could be no or a certainty of 0"):
        whyso.loads(UNSURE).score(pl.DataFrame({"a": [0, 0]}))
