"""The days that a message names: in full, by the language's own parser, or from today, by dateparser."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import dateparser

from whyso.apps.chat.quantities import BOUND, WORDS
from whyso.language.errors import CaseError
from whyso.language.types import DATE
from whyso.language.types.notation import MONTHS

MONTH = rf"(?:{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)}|sept)\b\.?"
DAY = r"\d\d?(?:st|nd|rd|th)?"
DAY_AND_MONTH = rf"(?:{DAY}\s(?:of\s)?{MONTH}|{MONTH}\s(?:the\s)?{DAY}\b)"
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
LENGTH = r"(?:\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten)\s(?:day|week|month|year)s?"
NAMED = re.compile(
    rf"""(?<![\w.,/-]) (?: (?P<whole> (?:{WEEKDAY},?\s(?:the\s)?)? (?P<day>{DAY_AND_MONTH},?\s\d{{4}})
        | \d{{4}}-\d\d-\d\d | \d\d?(?P<mark>[-/.])\d\d?(?P=mark)(?:\d{{4}}|\d\d) )
      | (?P<relative> (?:the\s)?day\s(?:after\stomorrow|before\syesterday) | today | tomorrow | yesterday
        | {LENGTH}\sago | in\s{LENGTH} )
      | (?P<now> tonight | this\s(?:morning|afternoon|evening) )
      | (?:{WEEKDAY},?\s(?:the\s)?)? (?P<yearless>{DAY_AND_MONTH})
      | (?P<last>last\s)? (?<!next\s) (?P<weekday>{WEEKDAY}) ) (?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)
# Words beside a date that make it another, as in "half a year ago" and "a week before 6 April".
PERIODS = r"(?:day|week|fortnight|month|year)s?"
BEFORE_ANY = re.compile(rf"\b{PERIODS}\s(?:before|after)\s$", re.IGNORECASE)
BEFORE_NEAR = re.compile(
    rf"(?<!for\s)\b(?:\w+\s{PERIODS}\s(?:from|ago)|a\s(?:week|fortnight))\s$", re.IGNORECASE
)
BEFORE_LENGTH = re.compile(rf"(?:\b(?:{WORDS}|half|{PERIODS}\sand)|\d)\s$|{BOUND.pattern}", re.IGNORECASE)
YEAR_AFTER = re.compile(
    r",?\s(?:(?:of\s)?(?:last|next)\syear\b|['’]?\d\d(?:[.,;!]?$|[.,;!]\s))", re.IGNORECASE
)


class Day(NamedTuple):
    start: int
    end: int
    value: date | None
    """None where the words leave it open, as 03/04/2026 does."""
    is_relative: bool


def days(text: str, question: str) -> Iterator[Day]:
    """A day without a year is the nearest in the tense of the question, if that is past or future."""
    tenses = {"past": r"\b(?:did|was|were|last)\b", "future": r"\b(?:will|would|want|plan)\b"}
    tense = next((name for name, form in tenses.items() if re.search(form, question, re.IGNORECASE)), "")
    for match in NAMED.finditer(text):
        day = None if _is_partial(match) else _day(match, "past" if match["last"] else tense)
        yield Day(*match.span(), day, bool(match["relative"]))


def _is_partial(match: re.Match[str]) -> bool:
    """Whether it is only a part of the words that name the day."""
    before = match.string[max(0, match.start() - 40) : match.start()]
    if match["yearless"] and YEAR_AFTER.match(match.string, match.end()):
        return True
    if match[0].casefold().endswith("ago"):
        return bool(BEFORE_LENGTH.search(before))
    is_near = match["relative"] or match["weekday"]
    return bool(BEFORE_ANY.search(before) or (is_near and BEFORE_NEAR.search(before)))


def _day(match: re.Match[str], tense: str) -> date | None:
    if match["whole"]:
        try:
            day = DATE.parse(re.sub(r"(?i)the\s", "", match["day"] or match["whole"]))
        except CaseError:
            return None
        return day if isinstance(day, date) else None
    if match["now"]:
        return date.today()
    if not (tense or match["relative"]):
        return None
    words = match["relative"] or match["yearless"] or match["weekday"]
    moment = dateparser.parse(words, languages=["en"], settings={"PREFER_DATES_FROM": tense or "past"})
    return moment.date() if moment else None
