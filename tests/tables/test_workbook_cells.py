"""A workbook's cells are read as a spreadsheet shows them."""

from zipfile import ZipFile

import pytest
import xlsxwriter

from whyso.language.errors import Error
from whyso.language.limits import Limits
from whyso.language.types import ANY, NUMBER, TEXT
from whyso.tables.readers import read_rows


def test_a_merged_cell_is_the_value_of_each_row_and_column_under_it(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:D2", "id")
        sheet.write_row("B3", ["id", "low", "high"])
        sheet.write_column("B4", ["a", "b", "c"])
        sheet.merge_range("C4:C5", 70)
        sheet.merge_range("C6:D6", 5)
        for cells, value in [("B7:B8", "tall"), ("C7:C8", 1), ("D7:D8", 2)]:
            sheet.merge_range(cells, value)
        sheet.write_row("B9", ["Total", 76])
    rows = read_rows(tmp_path / "t.xlsx", dict.fromkeys(["id", "low", "high"], ANY), Limits()).rows
    assert rows == [("a", 70, None), ("b", 70, None), ("c", 5, 5), ("tall", 1, 2)]


def test_a_code_keeps_the_zeros_that_it_is_shown_with(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet()
        sheet.write("AB3", "code")
        for row, form in enumerate(["00000", "00", r"000\-00", "0.00"], 4):
            sheet.write(f"AB{row}", 123, book.add_format({"num_format": form}))
    rows = read_rows(tmp_path / "t.xlsx", {"code": TEXT}, Limits()).rows
    assert rows == [("00123",), ("123",), ("001-23",), ("123",)]


@pytest.mark.parametrize("declared", [NUMBER, TEXT, ANY])
@pytest.mark.parametrize("result", [0, "", 2])
def test_a_formula_needs_its_saved_result(tmp_path, declared, result):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["id", "x"])
        sheet.write("A2", "a")
        sheet.write_formula("B2", "=1+1", None, result)
    if result:
        assert read_rows(tmp_path / "t.xlsx", {"x": declared}, Limits()).rows == [(declared.parse(2),)]
    else:
        with pytest.raises(Error, match='row 2, column "x": this formula has no saved result'):
            read_rows(tmp_path / "t.xlsx", {"x": declared}, Limits())


def test_opendocument(tmp_path):
    def text(words):
        return f'<table:table-cell office:value-type="string"><text:p>{words}</text:p></table:table-cell>'

    code = 'office:value-type="float" office:value="123" table:number-rows-spanned="2"'
    rows = [
        text("id") + text("code") + text("x"),
        text("a") + f"<table:table-cell {code}><text:p>00123</text:p></table:table-cell>",
        text("b") + '<table:covered-table-cell/><table:table-cell table:formula="of:=1+1"/>',
    ]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    spaces = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    with ZipFile(path := tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            f'<table:table table:name="A">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert read_rows(path, {"id": TEXT, "code": TEXT}, Limits()).rows == [("a", "00123"), ("b", "00123")]
    with pytest.raises(Error, match="no saved result"):
        read_rows(path, {"x": NUMBER}, Limits())


def test_a_number_has_the_fifteen_digits_that_are_shown(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "pay")
        sheet.write_formula("A2", "=1.1*100", None, 1.1 * 100)
        sheet.write_formula("A3", "=0.1+0.2", None, 0.1 + 0.2)
        sheet.write("A4", 1234567890123.45)
    rows = read_rows(tmp_path / "t.xlsx", {"pay": NUMBER}, Limits()).rows
    assert rows == [(110,), (0.3,), (1234567890123.45,)]
