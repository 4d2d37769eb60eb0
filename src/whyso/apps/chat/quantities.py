"""The amounts that a message states, in digits or in words, with their units."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from text_to_num import text2num

from whyso.apps.chat.units import CURRENCIES, PERIOD, UNIT_WORD, converted, period_of, unit_named
from whyso.language.errors import CaseError
from whyso.language.types.exact import quotient, ratio_of
from whyso.language.types.notation import Reading, number_readings
from whyso.language.types.numbers import number_in

SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|"
    "seventeen|eighteen|nineteen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
)
LARGE = "hundred|thousand|million|billion"
ORDINAL = rf"first|third|(?:{SMALL}|{LARGE}|fif|eigh|nin|twelf|\w+tie)th"
WORDS = (
    rf"(?:a\s(?=(?:{LARGE})\b))?(?:{SMALL}|{LARGE})\b"
    rf"(?:(?:[\s-]|(?:(?<=hundred)|(?<=thousand))\sand\s)(?:{SMALL}|{LARGE})\b){{0,12}}"
)
DIGITS = r"(?:[0-9]{1,3}(?: [0-9]{3}){1,5}|[0-9]{1,18})(?:[.,][0-9]{1,12}){0,6}(?![.,:/]?\d)"
PARTS = {
    r"(?:(?:a|one)[\s-])?half|1/2|½": Fraction(1, 2),
    r"three[\s-]quarters|3/4|¾": Fraction(3, 4),
    r"(?:(?:a|one)[\s-])?quarter|1/4|¼": Fraction(1, 4),
}
PART = "|".join(PARTS)
AMOUNT = re.compile(
    rf"""(?P<minus>minus\s|(?<![^\s(])[-−])? (?P<currency>[€$£¥₹]\s?|(?:eur|usd|gbp|chf)\s)?
    (?: (?P<fraction>{PART}) (?:[\s-]of)? (?:[\s-]an?)? (?=[\s-])
      | (?: (?P<digits>{DIGITS}) (?P<scale>k\b|\s(?:{LARGE}|grand)\b)?
          | (?P<words>{WORDS}) (?:\spoint(?P<decimals>(?:\s(?:{SMALL})\b){{1,6}}))?
          | (?P<article>an?) (?=\s(?!second\b)) )
        (?: (?:[\s-]and[\s-]|\s(?=[\d½¼¾])|(?=[½¼¾])) (?P<part>{PART}) )? )""",
    re.IGNORECASE | re.VERBOSE,
)
UNIT = re.compile(
    rf"(?:(?:\s?°|\sdegrees?)(?=\s(?:[cf]|celsius|fahrenheit)\b))?[\s-]?(?P<unit>(?:(?<=\d)h(?=\d)|{UNIT_WORD})(?![^\W\d]|['’]))"
    rf"(?:\sand\s(?P<part>{PART})\b)?",
    re.IGNORECASE,
)
BEGINNING = re.compile(r"(?<![\w:/])(?<!\d[.,])(?<![^\W\d]-)\S")
JOINT = re.compile(r"\s?(?:and\s)?", re.IGNORECASE)
RANGE = re.compile(r"\s?[-–]\s?|\s(?:to|or)\s", re.IGNORECASE)
BOUND = re.compile(
    r"\b(?:(?:more|less|fewer|older|younger|longer) than|over|under|at least|at most|up to|almost|nearly"
    r"|between(?:\s\S+){0,2}?(?:\sand)?|(?:half|quarter)\s(?:past|(?:of\s)?a))\s$",
    re.IGNORECASE,
)
# After a bare number or a sum of money, these change its value in a way that is not read.
UNREAD_SCALE = re.compile(rf"\s(?:m|mn|bn|lakhs?|crores?|dozen)\b|-(?:{ORDINAL})s?\b", re.IGNORECASE)
CENTS = re.compile(r"\s(?:p|pence|pennies|cents?)\b", re.IGNORECASE)
SMALLER_BY_DEFAULT = {"hour": "minute", "foot": "inch", "stone": "pound"}
SCALES = {"k": "thousand", "grand": "thousand"}


class Quantity(NamedTuple):
    start: int
    end: int
    amount: float | str
    """Text is a price such as €1.299, whose value depends on the decimal mark."""
    unit: str
    period: str = ""
    """The `year` of `5000 a year`."""


def quantities(text: str, wanted: str = "", question: str = "") -> list[Quantity]:
    """Ranges and bounds, such as "2 or 3 hours" and "over 60", state no amount and are left out.

    So is a figure that is only a part of an amount, as in "two dozen" and "12 pounds 50".
    A word that the question has too is no bound, as in "Over how many months?".
    """
    found: list[Quantity] = []
    for quantity in _simple(text, wanted):
        if found and (whole := _joined(text, found[-1], quantity)):
            found[-1] = whole
        else:
            found.append(quantity)
    bounds = {q: BOUND.search(text[max(0, q.start - 40) : q.start]) for q in found}
    vague = {q for q, bound in bounds.items() if bound and bound[0].casefold() not in question.casefold()}
    for each in (q for q in found if not q.unit or q.unit in CURRENCIES):
        scale = UNREAD_SCALE.match(text, each.end) or (wanted in CURRENCIES and CENTS.match(text, each.end))
        if scale and scale[0].strip().casefold() not in re.findall(r"\w+", question.casefold()):
            vague.add(each)
    for one, other in pairwise(found):
        is_change = re.search(r"\bfrom\s$", text[: one.start], re.IGNORECASE)
        if RANGE.fullmatch(text, one.end, other.start) and not is_change:
            vague |= {one, other}
        if one.unit in CURRENCIES and _are_cents(text, one, other):
            vague |= {one, other}
    return [quantity for quantity in found if quantity not in vague]


def _are_cents(text: str, money: Quantity, following: Quantity) -> bool:
    joint = JOINT.fullmatch(text, money.end, following.start)
    if not joint or following.unit:
        return False
    is_last = re.match(r"\s*(?:[.,;!]|$)", text[following.end :])
    return bool(CENTS.match(text, following.end) or (is_last and not joint[0].strip()))


def _simple(text: str, wanted: str) -> Iterator[Quantity]:
    position = 0
    while beginning := BEGINNING.search(text, position):
        position = beginning.end()
        if match := AMOUNT.match(text, beginning.start()):
            position = match.end()
            with suppress(ValueError, CaseError):
                if quantity := _quantity(text, match, wanted):
                    position = quantity.end
                    yield quantity


def _quantity(text: str, match: re.Match[str], wanted: str) -> Quantity | None:
    amount, end = _amount(match), match.end()
    after = None if match["currency"] else UNIT.match(text, end)
    unit = unit_named(after["unit"] if after else (match["currency"] or "").strip(), wanted)
    if after and unit:
        amount, end = amount + _part(after["part"]), after.end()
        if minutes := re.match(r"(?<!\s)[0-5]\d(?:m|mins?)?\b", text[end:] if unit == "hour" else ""):
            amount, end = amount + Fraction(int(minutes[0][:2]), 60), end + minutes.end()
    if re.match(r"\w", text[end:]) or (not unit and (match["article"] or match["fraction"])):
        return None
    # Pint has a great many units, among them "a drop" and "a cup".
    if match["article"] and converted(1, unit, wanted or "day") is None:
        return None
    value: float | str = quotient(*(-amount if match["minus"] else amount).as_integer_ratio())
    digits = match["digits"] or ""
    if (
        (unit or wanted) in CURRENCIES
        and "." in digits
        and len(number_readings(digits)) > 1
        and not match["scale"]
    ):
        value = text[match.start() : end]
    period = PERIOD.match(text, end)
    return Quantity(match.start(), period.end() if period else end, value, unit, period_of(period))


def _amount(match: re.Match[str]) -> Fraction:
    if digits := match["digits"]:
        # The message is in English, so a comma groups thousands wherever it can.
        reading = Reading(decimal="." if "." in number_readings(digits) else ",")
        scale = (match["scale"] or "one").strip().casefold()
        amount = Fraction(*ratio_of(number_in(digits, reading))) * _whole(SCALES.get(scale, scale))
    elif match["words"]:
        decimals = "".join(str(_whole(word)) for word in (match["decimals"] or "zero").split())
        amount = Fraction(f"{_whole(match['words'])}.{decimals}")
    else:
        amount = Fraction(0 if match["fraction"] else 1)
    return amount + _part(match["fraction"]) + _part(match["part"])


def _part(written: str | None) -> Fraction:
    parts = (part for form, part in PARTS.items() if re.fullmatch(form, written or "", re.IGNORECASE))
    return next(parts, Fraction(0))


def _whole(words: str) -> int:
    return int(text2num(re.sub(r"^a\s", "one ", words.casefold()), "en"))


def _joined(text: str, larger: Quantity, smaller: Quantity) -> Quantity | None:
    """One amount may come in two parts, as in "3 hours 10 minutes" and "an hour twenty"."""
    joint = JOINT.fullmatch(text, larger.end, smaller.start)
    if not joint or isinstance(larger.amount, str) or isinstance(smaller.amount, str):
        return None
    unit = smaller.unit or ("" if joint[0].strip() else SMALLER_BY_DEFAULT.get(larger.unit, ""))
    size = converted(1, larger.unit, unit) if unit and larger.unit else None
    if size is None or size <= max(1, smaller.amount):
        return None
    return Quantity(larger.start, smaller.end, larger.amount * size + smaller.amount, unit)
