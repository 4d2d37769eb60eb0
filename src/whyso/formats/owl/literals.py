"""Literals as values, and whether one belongs to a datatype."""

from __future__ import annotations

import re
from datetime import date, datetime
from decimal import Decimal
from math import inf, isfinite
from typing import NamedTuple

from rdflib import OWL, RDF, RDFS, XSD, Literal
from rdflib.term import Node

from whyso.formats.owl.triples import is_reserved
from whyso.language.functions import as_printed
from whyso.language.types import Approximate, Value, normalised

WHOLE_NUMBERS: dict[Node, tuple[float, float]] = {
    XSD.integer: (-inf, inf),
    XSD.nonNegativeInteger: (0, inf),
    XSD.positiveInteger: (1, inf),
    XSD.nonPositiveInteger: (-inf, 0),
    XSD.negativeInteger: (-inf, -1),
}
for _bits, _name in ((8, "Byte"), (16, "Short"), (32, "Int"), (64, "Long")):
    WHOLE_NUMBERS[XSD[_name.lower()]] = -(2 ** (_bits - 1)), 2 ** (_bits - 1) - 1
    WHOLE_NUMBERS[XSD[f"unsigned{_name}"]] = 0, 2**_bits - 1
NUMBERS = (XSD.decimal, XSD.double, XSD.float, OWL.real, OWL.rational)
# The characters of names in XML 1.0, fifth edition, without the colon.
_START = (
    r"A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f"
    r"\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_REST = rf"{_START}\-.0-9\xb7\u0300-\u036f\u203f\u2040"
TEXTS: dict[Node, str] = {
    **dict.fromkeys((XSD.string, RDF.langString, RDF.PlainLiteral), r"(?s).*"),
    XSD.normalizedString: r"[^\t\n\r]*",
    XSD.token: r"(?:[^ \t\n\r]++(?: [^ \t\n\r]++)*+)?",
    XSD.language: r"[a-zA-Z]{1,8}(?:-[a-zA-Z0-9]{1,8})*",
    XSD.NMTOKEN: rf"[:{_REST}]+",
    XSD.Name: rf"[:{_START}][:{_REST}]*",
    **dict.fromkeys((XSD.NCName, XSD.ID, XSD.IDREF, XSD.ENTITY), rf"[{_START}][{_REST}]*"),
}
"""The datatypes whose values are strings, each with the pattern of those that it admits."""
PRIMITIVE: dict[Node, Node] = {
    **dict.fromkeys(TEXTS, XSD.string),
    XSD.dateTimeStamp: XSD.dateTime,
    **dict.fromkeys((XSD.dayTimeDuration, XSD.yearMonthDuration), XSD.duration),
}
AS_WRITTEN = (XSD.boolean, XSD.date, XSD.dateTime, XSD.time, XSD.duration, XSD.anyURI)


class Wording(NamedTuple):
    """A literal that becomes text. Two are one value if their wordings are equal."""

    text: str
    language: str
    datatype: Node
    """The primitive one, since "a"^^xsd:token is the same value as "a"."""


def wording_of(literal: Literal) -> Wording:
    text, language, datatype = str(literal), literal.language or "", literal.datatype or XSD.string
    if datatype == RDF.PlainLiteral and "@" in text:
        text, _, language = text.rpartition("@")
    return Wording(normalised(text), language.lower(), PRIMITIVE.get(datatype, datatype))


def value_of(literal: Literal) -> Value:
    value = literal.value
    if isinstance(value, int) or (isinstance(value, date) and not isinstance(value, datetime)):
        return value
    if isinstance(value, Decimal | float) and isfinite(value):
        # An argument is looked up by its printed digits.
        return int(value) if value == int(value) else as_printed(Approximate(value))
    return wording_of(literal).text


def fits(thing: Node, datatype: Node) -> bool | None:
    """None where whyso cannot tell."""
    if not isinstance(thing, Literal):
        return False
    if datatype in (RDFS.Literal, thing.datatype):
        return True
    # A datatype of the author's own may be derived from any other.
    if thing.datatype and not is_reserved(thing.datatype):
        return None
    value, primitive = value_of(thing), wording_of(thing).datatype
    if datatype in WHOLE_NUMBERS:
        low, high = WHOLE_NUMBERS[datatype]
        return type(value) is int and low <= value <= high
    if datatype in NUMBERS:
        return not isinstance(value, bool | str | date) or thing.datatype in NUMBERS
    if datatype in TEXTS:
        text = str(value if thing.datatype == RDF.PlainLiteral else thing)
        return primitive == XSD.string and bool(re.fullmatch(TEXTS[datatype], text))
    if datatype in AS_WRITTEN:
        return primitive == datatype
    return None
