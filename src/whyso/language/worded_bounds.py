"""Bounds as a law words them, such as `65 and over`, and the comparison to write instead.

The words are not reserved, so they are looked for only around something that is already an error.
"""

from __future__ import annotations

import re

from whyso.language.source import Span

FIGURE = r"(-?\d[\d_.-]*)"
WORDINGS = {
    rf"{FIGURE} (?:and|or) (?:over|above|more|older|up|upwards|greater|higher|later)\b": ">=",
    rf"{FIGURE} ?\+(?= *(?:,|->))": ">=",
    rf"{FIGURE} (?:and|or) (?:under|below|less|fewer|younger|lower|earlier)\b": "<=",
    rf"\b(?:at least|not? (?:less|fewer) than) {FIGURE}": ">=",
    rf"\b(?:up to(?: and including)?|at most|not? more than|not exceeding) {FIGURE}": "<=",
    rf"\b(?:under|below|before|(?:less|fewer|younger) than) {FIGURE}": "<",
    rf"\b(?:over|above|after|exceeding|(?:more|greater|older) than) {FIGURE}": ">",
}
REACH = 60


def comparison_hint(span: Span) -> str:
    """How to write the bound that the span is in or just after, if there is one."""
    for wording, sign in WORDINGS.items():
        pattern = re.compile(wording + " *", re.IGNORECASE)
        for found in pattern.finditer(span.source.text, max(span.start - REACH, 0), span.end + REACH):
            if found.start() <= span.start <= found.end():
                return f'for "{found[0].strip()}" write {sign} {found[1]}'
    return ""
