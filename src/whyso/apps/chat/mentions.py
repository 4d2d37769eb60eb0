"""Every span of a message that parses to a value of a slot's type. No model has a part in this."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from fractions import Fraction
from typing import NamedTuple

from whyso.apps.chat import statements
from whyso.apps.chat.quantities import Quantity, quantities
from whyso.apps.chat.slots import Slot, stems
from whyso.apps.chat.units import CURRENCIES, converted, wanted_period, wanted_unit
from whyso.language.types.exact import quotient

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH, DAY = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
DATES = [
    re.compile(rf"\b{form}\b", re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"{DAY}\s(?:of\s)?{MONTH},?\s(?P<year>\d{{4}})",
        rf"{MONTH}\s{DAY},?\s(?P<year>\d{{4}})",
    )
]
DAYS_AGO = {"today": 0, "yesterday": 1}
PART_OF_A_DATE = re.compile(
    rf"\s(?:of\s)?(?:{'|'.join(MONTHS)})(?:[a-z]*(?:ary|ch|il|ust|ber)|e|y)?\b|\s?(?:[ap]\.?m\b|o['’]clock)",
    re.IGNORECASE,
)
WORD = re.compile(r"[^\W_]+")
MOST_WORDS_IN_A_CODE = 6


class Mention(NamedTuple):
    start: int
    end: int
    value: bool | int | float | str
    """As a case would give it, in the slot's unit."""
    is_marked: bool = False
    """Its form says what it is, as a unit or a pattern does."""

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


def mentions(text: str, slot: Slot) -> list[Mention]:
    """In the order of the text. Free text and lists have none, since any words could be one."""
    if slot.kind == "yes/no":
        return list(_truths(text, slot))
    find = _choices if slot.choices else {"number": _numbers, "date": _dates, "text": _codes}.get(slot.kind)
    found = sorted(find(text, slot)) if find and not slot.is_free_text else []
    return [mention for mention in found if not statements.is_denied(text, mention.start)]


def _numbers(text: str, slot: Slot) -> Iterator[Mention]:
    dates = list(_dates(text, slot))
    for quantity in quantities(text, wanted_unit(slot.unit, slot.text)):
        if PART_OF_A_DATE.match(text, quantity.end) or any(d.overlaps(*quantity[:2]) for d in dates):
            continue
        if (amount := _in_unit(text, quantity, slot)) is not None:
            value = quotient(amount.numerator, amount.denominator)
            if type(value) not in (int, float):
                value = float(f"{value:.12g}")
            yield Mention(quantity.start, quantity.end, value, quantity.unit is not None)


def _in_unit(text: str, quantity: Quantity, slot: Slot) -> Fraction | None:
    wanted, period = wanted_unit(slot.unit, slot.text), wanted_period(slot.unit, slot.text)
    if quantity.period and quantity.period != period:
        return None
    if quantity.unit is None:
        # "3 bags" is no number of minutes.
        counted = re.match(r"\s([a-z]{2,}[^\Wisu]s|children|people)\b", text[quantity.end :])
        is_other = wanted and counted and not slot.keywords.issuperset(stems(counted[1]))
        return None if is_other else quantity.amount
    if wanted is None:
        return quantity.amount if quantity.unit.dimension in CURRENCIES and not slot.unit else None
    return converted(quantity.amount, quantity.unit, wanted)


def _dates(text: str, slot: Slot) -> Iterator[Mention]:
    for match in (match for form in DATES for match in form.finditer(text)):
        month = match["month"].casefold()
        with suppress(ValueError):
            number = int(month) if month.isdecimal() else MONTHS.index(month) + 1
            yield Mention(*match.span(), date(int(match["year"]), number, int(match["day"])).isoformat())
    for match in re.finditer(rf"\b(?:{'|'.join(DAYS_AGO)})\b", text, re.IGNORECASE | re.ASCII):
        yield Mention(*match.span(), (date.today() - timedelta(DAYS_AGO[match[0].lower()])).isoformat())


def _codes(text: str, slot: Slot) -> Iterator[Mention]:
    """The longest runs of whole words that fit the pattern. "KV 204" fits if "KV204" does."""
    words, taken = list(WORD.finditer(text)), 0
    for place, first in enumerate(words):
        start = first.start() - (text[first.start() - 1 : first.start()] in ("+", "#"))
        lasts = reversed(words[place : place + MOST_WORDS_IN_A_CODE] if start >= taken else [])
        for begin, end in ((b, last.end()) for last in lasts for b in dict.fromkeys((start, first.start()))):
            written = text[begin:end]
            # In "I am 70" and "up 20", the words only happen to look like a code.
            is_code = stems(first[0]) and (written.isupper() or written == text.strip(" ."))
            closed_up = re.sub(r"[\s-]", "", written, count=1) if is_code else written
            if value := next(filter(slot.admits, (written, closed_up)), None):
                taken = end
                yield Mention(begin, end, value, True)
                break


def _choices(text: str, slot: Slot) -> Iterator[Mention]:
    """A choice is named by its value, its label, or any item of a label that is a list."""
    words = list(WORD.finditer(text))
    spelt = [_stem(word[0]) for word in words]
    found = []
    for choice, label in slot.choices.items():
        for phrase in {choice, label, *re.split(r",\s*|\s+or\s+", label if "with" not in label else "")}:
            wanted = [_stem(word) for word in WORD.findall(phrase)]
            for place in range(len(spelt)) if wanted and (phrase == choice or stems(phrase)) else ():
                if spelt[place : place + len(wanted)] == wanted:
                    start, end = words[place].start(), words[place + len(wanted) - 1].end()
                    found.append(Mention(start, end, choice, bool(re.search(r"[^\W\d]{3}", choice))))
    for quantity in quantities(text, None):
        if str(quantity.amount) in slot.choices:
            found.append(Mention(quantity.start, quantity.end, str(quantity.amount)))
    yield from (mention for mention in set(found) if not _is_within(mention, found))


def _stem(word: str) -> str:
    return next(iter(stems(word)), word.casefold())


def _is_within(inner: Mention, others: Sequence[Mention]) -> bool:
    return any(o.start <= inner.start and inner.end <= o.end and o.span != inner.span for o in others)


def _truths(text: str, slot: Slot) -> Iterator[Mention]:
    """A clause that has a word of the question says yes, or with one negation no. With two it is unclear."""
    for start, end in statements.clauses(text):
        clause = text[start:end]
        said = set(stems(clause))
        negations = len(statements.NEGATION.findall(clause))
        is_plain = negations < 2 and not statements.NEGATION.search(slot.text)
        if is_plain and slot.subject <= said and _is_about(said, slot):
            yield Mention(start, end, not negations, True)


def _is_about(said: set[str], slot: Slot) -> bool:
    """It has the input's own name, half of the question, or one of the alternatives that that lists."""
    if re.search(r"\d", slot.text):
        return False
    shared, named = said & slot.keywords, set(stems(slot.name)) - slot.subject
    is_listed = " or " in slot.text and shared
    return bool(is_listed or (named and named <= said) or (shared and 2 * len(shared) >= len(slot.keywords)))
