"""LibreOffice saves a table, whyso scores it, and LibreOffice opens the result.

The filter options are those of https://help.libreoffice.org/latest/en-US/text/shared/guide/csv_params.html.
"""

import os
import subprocess
from datetime import date
from zipfile import ZipFile

import pytest
from python_calamine import CalamineWorkbook
from xlsxwriter import Workbook

from whyso.apps.cli import main

MODEL = """
ask amount: number
ask due: date
let half = amount / 2
let next = add_days(due, 1)
goal half, next
"""
CSV = "Text - txt - csv (StarCalc)"
# The locale and its code, the delimiter, the encoding as LibreOffice and Python call it, and a person.
SAVED_AS = [
    ("en_US", 1033, ",", 76, "utf-8", "José Núñez"),
    ("de_DE", 1031, ";", 1, "cp1252", "Jürgen Weiß"),
    ("fr_FR", 1036, "\t", 65535, "utf-16", "Hélène Cœur"),
    ("cs_CZ", 1029, ";", 33, "cp1250", "Jiří Dvořák"),
    ("ru_RU", 1049, ";", 34, "cp1251", "Иван Петров"),
    ("ja_JP", 1041, ",", 64, "shift_jis", "山田 はなこ"),
]


def rows(person, formula="=1+1"):
    """The table's own four columns, and then the answers."""
    return [
        ["Name", "Remark", "Amount", "Due", "half", "next"],
        [person, formula, 1234.5, date(2026, 4, 25), 617.25, date(2026, 4, 26)],
        ["Smith; Jones, Ltd", 'a "b"\nc', -5, date(2026, 3, 4), -2.5, date(2026, 3, 5)],
        [person, "", 0.25, date(2025, 12, 31), 0.125, date(2026, 1, 1)],
    ]


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")

    def convert(path, kind, *options, locale="en_US"):
        folder = tmp_path_factory.mktemp("saved")
        command = ["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless", *options]
        subprocess.run(
            [*command, "--convert-to", kind, "--outdir", folder, path],
            env=os.environ | {"LC_ALL": f"{locale}.UTF-8"},
            check=True,
            capture_output=True,
        )
        (saved,) = folder.iterdir()
        return saved

    return convert


def typed_in(folder, person):
    with Workbook(path := folder / "table.xlsx", {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        # These built-in formats, #,##0.00 and the short date, follow the locale.
        sheet.set_column(2, 2, 20, book.add_format({"num_format": 4}))
        day = book.add_format({"num_format": 14})
        for place, (*cells, due, _, _) in enumerate(rows(person)):
            sheet.write_row(place, 0, cells)
            sheet.write(place, 3, due, day)
    return path


def scored(table, output, *options):
    (model := output.with_name("model.kb")).write_text(MODEL)
    assert main(["score", str(model), str(table), "-o", str(output), *options]) == 0
    return output


def cells(book):
    return CalamineWorkbook.from_path(book).get_sheet_by_index(0).to_python()


def has_formula(book):
    return b"table:formula" in ZipFile(book).read("content.xml")


@pytest.mark.parametrize(("locale", "language", "delimiter", "charset", "encoding", "person"), SAVED_AS)
def test_a_csv_file(office, tmp_path, locale, language, delimiter, charset, encoding, person):
    options = f"{ord(delimiter)},34,{charset},1,,{language},false,true"
    table = office(typed_in(tmp_path, person), f"csv:{CSV}:{options},true", locale=locale)
    text = table.read_text(encoding)
    assert person in text and ("234.50" if delimiter == "," else "234,50") in text
    output = scored(table, tmp_path / "scored.csv")
    opened = office(output, "ods", f"--infilter={CSV}:{options}", locale=locale)
    assert cells(opened) == rows(person, "'=1+1") and not has_formula(opened)


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_a_workbook(office, tmp_path, kind):
    table = office(typed_in(tmp_path, "00123"), kind)
    opened = office(scored(table, tmp_path / "scored.xlsx"), "ods")
    assert cells(opened) == rows("00123") and not has_formula(opened)


@pytest.mark.parametrize("kind", ["xls", "xlsx", "ods"])
def test_a_code_keeps_the_zeros_that_it_is_shown_with(office, tmp_path, kind):
    with Workbook(path := tmp_path / "table.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", ["code", "amount", "due"])
        sheet.write_row("B3", [123, 4], book.add_format({"num_format": "00000"}))
        sheet.write_row("B4", [123, 6])
    output = scored(office(path, kind), tmp_path / "scored.csv")
    assert output.read_text().splitlines()[1:] == ["00123,00004,,2,", "123,6,,3,"]


def test_a_formula_that_is_not_escaped_would_run(office, tmp_path):
    output = scored(typed_in(tmp_path, "Ann"), tmp_path / "scored.csv", "--no-escape-formulas")
    opened = office(output, "ods", f"--infilter={CSV}:44,34,76,1,,1033,false,true")
    assert cells(opened)[1][1] == 2 and has_formula(opened)
