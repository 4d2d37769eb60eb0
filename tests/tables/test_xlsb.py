"""An .xlsb workbook is read as the other kinds are. No library writes one, so its records are made here."""

from struct import pack
from zipfile import ZipFile

import pytest

from whyso.language.errors import Error
from whyso.language.limits import Limits
from whyso.language.types import NUMBER, TEXT
from whyso.tables.readers import read_rows

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PLAIN, ZEROS, DASHED, PERCENT = range(4)


def record(kind, body=b""):
    def varint(number):
        return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)

    return varint(kind) + varint(len(body)) + body


def text(words):
    return pack("<I", len(words)) + words.encode("utf-16-le")


def links(*targets):
    each = (f'<Relationship Id="{to}" Type="{OFFICE}/{kind}" Target="{to}"/>' for kind, to in targets)
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{"".join(each)}</Relationships>'


def sheet(cells, merges=(), hidden=()):
    """The columns id and x, from B2. A cell of x is its kind of record, its style and its bytes."""
    part = record(129) + record(148, pack("<4I", 1, len(cells) + 1, 1, 2)) + record(145)
    for row, (kind, style, value) in enumerate([(6, PLAIN, text("x")), *cells], 1):
        part += record(0, pack("<IIHBB5x", row, 0, 300, 0, 16 * (row in hidden)))
        part += record(6, pack("<II", 1, 0) + text("id" if row == 1 else f"r{row}"))
        part += record(kind, pack("<II", 2, style) + value)
    merged = b"".join(record(176, pack("<4I", *merge)) for merge in merges)
    return part + record(146) + record(177, pack("<I", len(merges))) + merged + record(178) + record(130)


def write(path, part, tail=b""):
    def styles(kind, *formats):
        each = b"".join(record(47, pack("<HH12x", 0, number)) for number in formats)
        return record(kind, pack("<I", len(formats))) + each + record(kind + 1)

    formats = record(44, pack("<H", 164) + text("00000")) + record(44, pack("<H", 165) + text(r"000\-00"))
    formats = record(615, pack("<I", 2)) + formats + record(616)
    names = b"".join(
        record(156, pack("<II", 0, n) + text(f"worksheets/{n}.bin") + text(f"S{n}")) for n in (1, 2)
    )
    parts = {
        "_rels/.rels": links(("officeDocument", "xl/workbook.bin")),
        "xl/_rels/workbook.bin.rels": links(
            ("worksheet", "worksheets/1.bin"), ("worksheet", "worksheets/2.bin"), ("styles", "styles.bin")
        ),
        "xl/workbook.bin": record(131)
        + record(143)
        + names
        + record(144)
        + record(157, bytes(26))
        + record(132),
        "xl/styles.bin": record(278)
        + formats
        + styles(626, 0)
        + styles(617, 0, 164, 165, 9)
        + record(279)
        + tail,
        "xl/worksheets/1.bin": record(129) + record(148, bytes(16)) + record(145) + record(146) + record(130),
        "xl/worksheets/2.bin": part,
    }
    with ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def column(path, declared):
    return [x for _, x in read_rows(path, {"id": TEXT, "x": declared}, Limits()).rows]


def test_a_code_keeps_its_zeros_however_its_number_is_stored(tmp_path):
    stored = [
        (5, pack("<d", 123)),
        (2, pack("<i", 123 << 2 | 2)),
        (2, pack("<i", 12300 << 2 | 3)),
        (2, pack("<d", 123)[4:]),
        (9, pack("<dHIBHI", 123, 0, 3, 0x1E, 123, 0)),
    ]
    cells = [(kind, ZEROS, value) for kind, value in stored]
    cells += [(5, style, pack("<d", 123)) for style in (DASHED, PLAIN)] + [(2, ZEROS, pack("<d", -2)[4:])]
    assert column(write(tmp_path / "t.xlsb", sheet(cells)), TEXT) == [*["00123"] * 5, "001-23", "123", "-2"]


def test_merged_cells_hidden_rows_and_percentages(tmp_path):
    cells = [(5, ZEROS, pack("<d", 7)), (1, PLAIN, b""), (5, PERCENT, pack("<d", 0.25))]
    path = write(tmp_path / "t.xlsb", sheet(cells, merges=[(2, 3, 2, 2)], hidden=[4]))
    assert column(path, NUMBER) == [7, 7, 0.25]


@pytest.mark.parametrize("tail", [b"\xff", record(44, b"\0")])
def test_damaged_styles_are_an_error(tmp_path, tail):
    with pytest.raises(Error, match=r"cannot read .* as a workbook"):
        column(write(tmp_path / "t.xlsb", sheet([]), tail), TEXT)
