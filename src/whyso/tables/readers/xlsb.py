"""The number formats of an .xlsb workbook, from its binary records as [MS-XLSB] lays them out."""

from __future__ import annotations

from collections.abc import Iterator
from struct import unpack, unpack_from

# The records BrtRowHdr, BrtCellRk, BrtCellReal, BrtFmlaNum, BrtFmt, BrtXF, BrtBundleSh and BrtBeginCellXFs.
ROW, PACKED_NUMBER, NUMBER, FORMULA, FORMAT, STYLE, SHEET, CELL_STYLES = 0, 2, 5, 9, 44, 47, 156, 617


def sheet_links(workbook: bytes) -> dict[str, str]:
    """By each sheet's name, the id of the relationship that leads to its part."""
    links = {}
    for kind, body in _records(workbook):
        if kind == SHEET:
            link, end = _text(body, 8)
            links[_text(body, end)[0]] = link
    return links


def style_formats(styles: bytes) -> list[str]:
    """The number format of each cell style, or "" for one that is built in."""
    codes, formats = {}, list[str]()
    for kind, body in _records(styles):
        if kind == FORMAT:
            codes[body[:2]] = _text(body, 2)[0]
        elif kind == CELL_STYLES:
            # The records so far were those of named styles, which cells do not refer to.
            formats.clear()
        elif kind == STYLE:
            formats.append(codes.get(body[2:4], ""))
    return formats


def numbers(sheet: bytes) -> Iterator[tuple[int, int, int, float]]:
    """The row, column, style and value of each cell that holds a number."""
    row = 0
    for kind, body in _records(sheet):
        if kind == ROW:
            (row,) = unpack_from("<I", body)
        elif kind in (PACKED_NUMBER, NUMBER, FORMULA):
            column, style = unpack_from("<II", body)
            value = _unpacked(body[8:12]) if kind == PACKED_NUMBER else unpack_from("<d", body, 8)[0]
            yield row, column, style & 0xFFFFFF, value


def _unpacked(packed: bytes) -> float:
    """An RkNumber: 30 bits of an integer or of a float, a bit that says which, and a bit for hundredths."""
    (bits,) = unpack("<i", packed)
    number: float = (
        bits >> 2 if bits & 2 else unpack("<d", (bits >> 2 << 34).to_bytes(8, "little", signed=True))[0]
    )
    return number / 100 if bits & 1 else number


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    end = 0
    while end < len(part):
        kind, end = _varint(part, end)
        size, start = _varint(part, end)
        yield kind, part[start : (end := start + size)]


def _varint(part: bytes, start: int) -> tuple[int, int]:
    """A number of up to four bytes, with seven bits in each, and where it ends."""
    number = 0
    for place in range(4):
        number |= ((byte := part[start + place]) & 127) << 7 * place
        if byte < 128:
            break
    return number, start + place + 1


def _text(body: bytes, start: int) -> tuple[str, int]:
    """An XLWideString, and where it ends."""
    end = start + 4 + 2 * unpack_from("<I", body, start)[0]
    return body[start + 4 : end].decode("utf-16-le", "replace"), end
