"""What a sheet shows and calamine does not report: zeros in front, uncalculated formulas, ODS's merges."""

from __future__ import annotations

import re
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from io import BytesIO, StringIO
from posixpath import join, normpath
from typing import TYPE_CHECKING, NamedTuple
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineSheet

from whyso.tables.conventions import NO_RESULT
from whyso.tables.readers import xlsb

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# Number formats such as 00000 and 000-00-0000, once their quotes and backslashes are gone.
CODE_FORMAT = r"0+[- ]?0[-0 ]*"
BAD_RECORD = (struct.error, AssertionError, AttributeError, TypeError, ArithmeticError)
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


class Merge(NamedTuple):
    """Rows and columns count from 0, and the ends are included."""

    top: int
    left: int
    bottom: int
    right: int


class Markup(NamedTuple):
    merges: list[Merge]
    shown: dict[int, dict[int, str]]
    """By row and column, the text that takes the place of a cell's value."""


def is_opendocument(content: BytesIO) -> bool:
    return _has_part(content, "content.xml")


def read_markup(content: BytesIO, sheet: CalamineSheet) -> Markup:
    if is_opendocument(content):
        return _ods_markup(ZipFile(content), sheet)
    shown = {}
    if _has_part(content, "xl/workbook.xml"):
        shown = _xlsx_shown(ZipFile(content), sheet.name)
    elif _has_part(content, "xl/workbook.bin"):
        shown = _xlsb_shown(ZipFile(content), sheet.name)
    elif not is_zipfile(content):
        shown = _xls_shown(content, sheet.name)
    return Markup([Merge(*start, *end) for start, end in sheet.merged_cell_ranges], shown)


def _has_part(content: BytesIO, part: str) -> bool:
    return is_zipfile(content) and part in ZipFile(content).namelist()


def _xlsx_shown(archive: ZipFile, title: str) -> dict[int, dict[int, str]]:
    book = _tree(archive, "xl/workbook.xml")
    entry = {each.get("name"): each for each in book.iterfind(".//{*}sheet")}[title]
    link = {key.rpartition("}")[2]: value for key, value in entry.items()}["id"]
    part = _sheet_part(archive, "workbook.xml", link)
    formats = {str(style): form for style, form in _code_formats(_xlsx_formats(archive)).items()}
    if not formats and not re.search(rb"[<:]f[ />]", archive.read(part)):
        return {}
    shown: dict[int, dict[int, str]] = defaultdict(dict)
    zeros, has_results = [], False
    for row, column, cell in _xlsx_cells(archive, part):
        value, kind = cell.findtext("{*}v"), cell.get("t", "n")
        if cell.find("{*}f") is not None:
            if value is None or (not value and kind != "str"):
                shown[row][column] = NO_RESULT
            elif value == "0":
                zeros.append((row, column))
            else:
                has_results = True
        if kind == "n" and value and (form := formats.get(cell.get("s", "0"))):
            if (digits := value.removesuffix(".0")).isdecimal():
                shown[row][column] = _padded(digits, form)
    # XlsxWriter saves 0 for every formula, and asks the spreadsheet to calculate when it opens the file.
    if not has_results and any(
        each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr")
    ):
        for row, column in zeros:
            shown[row][column] = NO_RESULT
    return shown


def _xlsb_shown(archive: ZipFile, title: str) -> dict[int, dict[int, str]]:
    shown: dict[int, dict[int, str]] = defaultdict(dict)
    styles = archive.read("xl/styles.bin") if "xl/styles.bin" in archive.namelist() else b""
    if formats := _code_formats(xlsb.style_formats(styles)):
        part = _sheet_part(archive, "workbook.bin", xlsb.sheet_links(archive.read("xl/workbook.bin"))[title])
        for row, column, style, value in xlsb.numbers(archive.read(part)):
            if style in formats and (digits := str(value).removesuffix(".0")).isdecimal():
                shown[row][column] = _padded(digits, formats[style])
    return shown


def _xls_shown(content: BytesIO, title: str) -> dict[int, dict[int, str]]:
    import xlrd  # type: ignore[import-untyped]

    shown: dict[int, dict[int, str]] = defaultdict(dict)
    try:
        book = xlrd.open_workbook(
            file_contents=content.getvalue(),
            logfile=StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
        )
        formats = _code_formats(book.format_map[style.format_key].format_str or "" for style in book.xf_list)
        for row, cells in enumerate(book.sheet_by_name(title).get_rows() if formats else ()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_NUMBER and (form := formats.get(cell.xf_index)):
                    if (digits := str(cell.value).removesuffix(".0")).isdecimal():
                        shown[row][column] = _padded(digits, form)
    # Besides its own errors, xlrd lets through those of unpacking a damaged record.
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, xlrd.formula.FormulaError, *BAD_RECORD) as error:
        raise ValueError(error) from None
    return shown


def _bare(form: str) -> str:
    """A number format's part for positive numbers, without its quotes and backslashes."""
    return re.sub(r'[\\"]|;.*', "", form)


def _code_formats(formats: Iterable[str]) -> dict[int, str]:
    """The formats that pad a number with zeros, by the number of each cell style that has one."""
    return {style: form for style, form in enumerate(map(_bare, formats)) if re.fullmatch(CODE_FORMAT, form)}


def _sheet_part(archive: ZipFile, workbook: str, link: str) -> str:
    targets = {each.get("Id"): each.get("Target", "") for each in _tree(archive, f"xl/_rels/{workbook}.rels")}
    part = normpath(join("/xl", targets[link].replace("\\", "/")))[1:]
    return {name.lower(): name for name in archive.namelist()}[part.lower()]


def _xlsx_formats(archive: ZipFile) -> list[str]:
    """The number format of each cell style, or "" for one that is built in."""
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = _tree(archive, "xl/styles.xml")
    codes = {
        each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return [codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf")]


def _padded(digits: str, form: str) -> str:
    """The digits in the places of the format's zeros. Any that are left over go in front."""
    remaining = list(digits.zfill(form.count("0")))
    filled = [remaining.pop() if mark == "0" else mark for mark in reversed(form)]
    return "".join([*remaining, *reversed(filled)])


def _xlsx_cells(archive: ZipFile, part: str) -> Iterator[tuple[int, int, Element]]:
    """A row or a cell that does not state its place follows the one before it."""
    row = -1
    for element in _elements(archive, part):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element.iterfind("{*}c"):
                letters = cell.get("r", "").rstrip("0123456789").upper()
                number = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters[:-4:-1]))
                column = number - 1 if letters else column + 1
                yield row, column, cell
            element.clear()


def _ods_markup(archive: ZipFile, sheet: CalamineSheet) -> Markup:
    markup, row = Markup([], defaultdict(dict)), 0
    last_row, last_column = sheet.end or (0, 0)
    for element in _elements(archive, "content.xml"):
        if element.tag == f"{TABLE}table":
            if element.get(f"{TABLE}name") == sheet.name:
                break
            markup, row = Markup([], defaultdict(dict)), 0
        elif element.tag == f"{TABLE}table-row":
            rows, column = range(row, row + _count(element, "rows-repeated")), 0
            for cell in element:
                columns = range(column, column + _count(cell, "columns-repeated"))
                height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if height * width > 1:
                    markup.merges.append(Merge(row, column, row + height - 1, column + width - 1))
                if text := _ods_shown(cell):
                    for each in range(row, min(rows.stop, last_row + 1)):
                        markup.shown[each] |= dict.fromkeys(
                            range(column, min(columns.stop, last_column + 1)), text
                        )
                column = columns.stop
            row = rows.stop
            element.clear()
    return markup


def _ods_shown(cell: Element) -> str:
    kind, paragraph = cell.get(f"{OFFICE}value-type"), cell.find("{*}p")
    if paragraph is None:
        return NO_RESULT if kind is None and cell.get(f"{TABLE}formula") else ""
    text = paragraph.text or ""
    is_code = kind == "float" and re.fullmatch(r"0[-\d ]+|\d+-[-\d]+", text)
    return text if is_code and re.sub(r"\D", "", text).lstrip("0") == cell.get(f"{OFFICE}value") else ""


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{TABLE}number-{what}", 1))


def _tree(archive: ZipFile, part: str) -> Element:
    from defusedxml.ElementTree import fromstring

    return fromstring(archive.read(part))


def _elements(archive: ZipFile, part: str) -> Iterator[Element]:
    """Each element as it ends, so that the caller can drop what it has seen."""
    from defusedxml.ElementTree import iterparse

    with archive.open(part) as stream:
        for _, element in iterparse(stream):
            yield element
