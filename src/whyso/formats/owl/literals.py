"""Literals as values, and whether one belongs to a datatype."""

from __future__ import annotations

from datetime import date, datetime
from decimal import Decimal
from math import inf, isfinite

from rdflib import OWL, RDF, RDFS, XSD, Literal
from rdflib.term import Node

from whyso.formats.owl.triples import Unsupported
from whyso.language.functions import as_printed
from whyso.language.types import Value, normalised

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
TEXTS = (XSD.string, RDF.langString, RDF.PlainLiteral)
AS_WRITTEN = (XSD.boolean, XSD.date, XSD.dateTime, XSD.time, XSD.duration, XSD.anyURI)


def value_of(literal: Literal) -> Value:
    value = literal.value
    if isinstance(value, int) or (isinstance(value, date) and not isinstance(value, datetime)):
        return value
    if isinstance(value, Decimal | float) and isfinite(value):
        # An argument is looked up by its printed digits.
        return int(value) if value == int(value) else as_printed(float(value))
    return normalised(str(literal))


def fits(thing: Node, datatype: Node) -> bool:
    if not isinstance(thing, Literal):
        return False
    value = value_of(thing)
    if datatype in WHOLE_NUMBERS:
        low, high = WHOLE_NUMBERS[datatype]
        return type(value) is int and low <= value <= high
    if datatype in NUMBERS:
        return type(value) in (int, float) or thing.datatype in NUMBERS
    if datatype in TEXTS:
        return thing.datatype in (None, *TEXTS, XSD.token, XSD.normalizedString, XSD.language)
    if datatype in AS_WRITTEN:
        return thing.datatype == datatype or (thing.datatype, datatype) == (XSD.dateTimeStamp, XSD.dateTime)
    if datatype == RDFS.Literal:
        return True
    raise Unsupported
