"""SVG text: the palette, the few shapes in use, and the page that frames every picture.

There are no ids, style sheets or links, so any number of pictures can stand inline in one web page.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple, TypeAlias
from unicodedata import combining, east_asian_width

Point: TypeAlias = tuple[float, float]

FONTS = "Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', 'Noto Sans', sans-serif"
INK, MUTED, LINE, FAINT, WASH, PAPER = "#1f2933", "#5a6673", "#87929e", "#dfe3e8", "#f2f4f6", "#ffffff"
# After Okabe and Ito's palette for colour-blind readers, darkened to serve as text. Colour is never the
# only sign of anything.
BLUE, ORANGE, GREEN, PURPLE, RED, OLIVE = "#0072b2", "#b06e00", "#00805e", "#a34d86", "#c44e00", "#6b6b1f"
AMBER = "#fde7b0"

MARGIN = 20
NARROWEST_PAGE = 360
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Drawing(NamedTuple):
    """Shapes that lie between the origin and (width, height)."""

    shapes: str
    width: float
    height: float


class Page(NamedTuple):
    title: str
    summary: str
    """What the picture shows, in a sentence."""
    notes: Sequence[str] = ()
    """What it leaves out, and why."""


def printable(words: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", " ".join(words.split()))


def escaped(words: str) -> str:
    return escape(printable(words))


def text_width(words: str, size: float, bold: bool = False) -> float:
    """Enough for the widest of the fonts, since the reader's machine picks one."""
    return sum(map(_letter_width, printable(words))) * size * (1.13 if bold else 1)


def _letter_width(letter: str) -> float:
    if letter in "ijlI.,:;'| ":
        return 0.31
    if letter in 'frt()[]-/\\"!':
        return 0.4
    if letter in "mwMW%@…→" or east_asian_width(letter) in "WF":
        return 1
    if letter in "<>=+&":
        return 0.84
    return 0 if combining(letter) else 0.71 if letter.isupper() else 0.63


def shortened(words: str, most: int) -> str:
    words = printable(words)
    return words if len(words) <= most else f"{words[: most - 1]}…"


def wrapped(words: str, width: float, size: float) -> list[str]:
    """Lines that break after a space or an underscore where they can, and anywhere where they must."""
    lines = [""]
    for word in re.findall(r"[^ _]+[ _]?|.", printable(words)):
        for piece in word if text_width(word, size) > width else [word]:
            if lines[-1] and text_width(lines[-1] + piece, size) > width:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def element(name: str, inside: str = "", /, **attributes: str | float) -> str:
    """`inside` is markup. An attribute that is empty is left out."""
    written = "".join(
        f' {key.replace("_", "-")}="{escape(value) if isinstance(value, str) else _number(value)}"'
        for key, value in attributes.items()
        if value != ""
    )
    return f"<{name}{written}>{inside}</{name}>" if inside else f"<{name}{written}/>"


def _number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def text(x: float, y: float, words: str, size: float, fill: str = INK, **style: str | float) -> str:
    return element("text", escaped(words), x=x, y=y, font_size=size, fill=fill, **style) if words else ""


def rectangle(x: float, y: float, width: float, height: float, fill: str, **style: str | float) -> str:
    return element("rect", x=x, y=y, width=width, height=height, fill=fill, **style)


def coordinates(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def line(points: Iterable[Point], stroke: str, width: float = 1, dashes: str = "") -> str:
    return element(
        "polyline",
        points=coordinates(points),
        fill="none",
        stroke=stroke,
        stroke_width=width,
        stroke_dasharray=dashes,
    )


def polygon(points: Iterable[Point], fill: str, **style: str | float) -> str:
    return element("polygon", points=coordinates(points), fill=fill, **style)


def moved(shapes: str, x: float, y: float) -> str:
    return element("g", shapes, transform=f"translate({x:.1f} {y:.1f})")


def flowed(drawings: Sequence[Drawing], width: float, gap: float, row_gap: float) -> Drawing:
    """Side by side, in as many rows as it takes to keep within the width."""
    shapes = []
    x = y = right = bottom = 0.0
    for drawing in drawings:
        if x and x + drawing.width > width:
            x, y = 0, bottom + row_gap
        shapes.append(moved(drawing.shapes, x, y))
        right, bottom = max(right, x + drawing.width), max(bottom, y + drawing.height)
        x += drawing.width + gap
    return Drawing("\n".join(shapes), right, bottom)


def key_entry(sample: str, sample_width: float, meaning: str) -> Drawing:
    """One entry of a key. The sample is 14 high."""
    start = sample_width + 6
    return Drawing(sample + text(start, 11, meaning, 11, MUTED), start + text_width(meaning, 11), 14)


def document(page: Page, drawing: Drawing, key: Sequence[Drawing] = ()) -> str:
    width = max(drawing.width, NARROWEST_PAGE)
    shapes = []
    y: float = MARGIN
    for words in wrapped(shortened(page.title, 200), width / 1.13, 16):
        shapes.append(text(MARGIN, y + 14, words, 16, font_weight="bold"))
        y += 21
    for paragraph, colour in [(page.summary, MUTED), *((f"Note: {note}", RED) for note in page.notes)]:
        for words in wrapped(paragraph, width, 12):
            shapes.append(text(MARGIN, y + 13, words, 12, colour))
            y += 17
    shapes.append(moved(drawing.shapes, MARGIN + (width - drawing.width) / 2, y + 16))
    y += 16 + drawing.height
    if key:
        entries = flowed(key, width, 18, 6)
        shapes += [line([(MARGIN, y + 16), (MARGIN + width, y + 16)], FAINT)]
        shapes += [moved(entries.shapes, MARGIN, y + 26)]
        y += 26 + entries.height
    page_width, page_height = round(width + 2 * MARGIN), round(y + MARGIN)
    head = [
        element("title", escaped(page.title)),
        element("desc", escaped(" ".join([page.summary, *page.notes]))),
        rectangle(0, 0, page_width, page_height, PAPER),
    ]
    return element(
        "svg",
        "\n".join(["", *head, *shapes, ""]),
        xmlns="http://www.w3.org/2000/svg",
        width=page_width,
        height=page_height,
        viewBox=f"0 0 {page_width} {page_height}",
        role="img",
        font_family=FONTS,
    )
