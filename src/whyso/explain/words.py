"""Names, values and chances in everyday words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date

from whyso.language.builtins.texts import long_date
from whyso.language.figures import PLAIN, Style, currency_sign
from whyso.language.functions import equal, round_half_away
from whyso.language.model import Attribute
from whyso.language.types import Compound, Value, shown

MOST_LISTED = 6
MOST_DECIMALS = 4
COUNTED_UNITS = (
    r"^(second|minute|hour|day|week|month|year|point|mile|metre|meter|litre|liter|pound|dollar)s\b"
)


def name_words(name: str) -> str:
    """`gross_income`, `GrossIncome` and `Gross.Income` are all "gross income". `VAT` keeps its capitals."""
    words = re.sub(r"[_.:]|(?<=[a-z])(?=[A-Z])", " ", name).split()
    return " ".join(word.lower() if word[1:].islower() else word for word in words) or name


def article(noun: str) -> str:
    """What goes before it: "the ", unless it starts with a word such as "your" or "Ann's"."""
    determiners = r"(?i)(the|an?|your|our|their|his|her|its|this|each|what|how)\b|\S*(\{|'s|’s)"
    return "" if re.match(determiners, noun) else "the "


def is_or_are(noun: str) -> str:
    head = re.split(r" (?:of|for|in|to|from|on|per|after|before|beyond|that|you|up) ", noun)[0]
    return "are" if re.search(r"(?<![sui'’])s$|\b(children|people)$", head) else "is"


def goal_words(key: str) -> str:
    """A term of a logic program: `path(a,b)` is "path for a, b"."""
    words = re.sub(r",(?=\S)", ", ", key).replace("(", " for ").replace(")", "").replace("\\+", "not ")
    return words.replace("_", " ").replace(" = ", " is ")


def series(items: Sequence[str], last: str = "and", most: int = MOST_LISTED) -> str:
    """`a, b and c`."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def capitalised(text: str) -> str:
    """A first word with capitals of its own, such as `pH`, is left alone."""
    return text if any(map(str.isupper, text.partition(" ")[0])) else text[:1].upper() + text[1:]


def as_sentence(text: str) -> str:
    return capitalised(text) + ("" if re.search(r"[.?!。？！][”\"]?$|^$", text) else ".")


def percentage(chance: float) -> str:
    """With two significant digits of the chance, and of what it lacks of 100%."""
    from decimal import Decimal

    nearer = min(chance, 1 - chance) * 100
    if chance == 0 or (chance > 0.5 and nearer < 1e-10):
        return f"{chance:.0%}"
    if chance < 1e-12:
        return f"{chance * 100:.2g}%"
    places = max(0, 1 - Decimal(f"{nearer:.2g}").adjusted())
    text = f"{chance * 100:.{places}f}"
    return (text.rstrip("0").rstrip(".") if places else text) + "%"


def grade_words(grade: float) -> str:
    """A certainty or a degree, which is never rounded to 1."""
    text = f"{grade:.3g}"
    return f"{grade:.12g}" if text in ("1", "-1") else text


def value_words(attribute: Attribute | None, value: Value | None, is_exact: bool = False) -> str:
    """A label, or a figure with its currency and unit. Unless it `is_exact`, a long decimal is rounded."""
    if value is None:
        return "no value"
    if isinstance(value, Compound):
        return _compound_words(value)
    if attribute and value in attribute.labels:
        return str(attribute.labels[value])
    if isinstance(value, str):
        is_typed_in = attribute and attribute.asking and not attribute.type.values
        is_symbol = re.fullmatch(r"[^\W_]+(_[^\W_]+)+", value) and not is_typed_in
        return value.replace("_", " ") if is_symbol else shown(value)
    if isinstance(value, date):
        return long_date(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        moment = re.fullmatch(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(?::00(?!\.))?(.*)", shown(value))
        return (
            f"{long_date(date.fromisoformat(moment[1]))} at {moment[2]}{moment[3]}"
            if moment
            else shown(value)
        )
    return _figure(attribute.style if attribute else PLAIN, value, is_exact)


def _rounded(number: float, decimals: int | None = None) -> float:
    """As `value_words` shows it: a long decimal keeps two places, or five digits if it is small."""
    if decimals is None and equal(round_half_away(number, MOST_DECIMALS), number):
        return number
    if decimals is None and abs(number) < 100:
        return float(f"{float(number):.5g}")
    near: float = round_half_away(number, 2 if decimals is None else decimals)
    return near


def _figure(style: Style, number: float, is_exact: bool) -> str:
    decimals = style.decimals
    if decimals is None and currency_sign(style.unit):
        decimals = 0 if equal(round_half_away(number, 0), number) else 2
    near = number if is_exact else _rounded(number, decimals)
    if decimals is None and style.unit and abs(near) >= 1000 and isinstance(near, int):
        decimals = 0
    unit = re.sub(COUNTED_UNITS, r"\1", style.unit) if near == 1 else style.unit
    text = Style(unit, decimals).text(near).replace(" %", "%")
    return text if equal(near, number) else f"about {text}"


def _compound_words(whole: Compound) -> str:
    parts = whole.to_python(lambda part: part)
    if isinstance(parts, dict):
        return series([f"{name_words(name)} {value_words(None, part)}" for name, part in parts.items()])
    items = [f"({value_words(None, p)})" if isinstance(p, Compound) else value_words(None, p) for p in parts]
    return series(items) or "none"
