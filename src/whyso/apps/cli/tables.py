"""What the commands that read or write a table share: options, notes and the progress bar."""

from __future__ import annotations

import os
import re
import sys
import time
import warnings
from argparse import ArgumentParser, BooleanOptionalAction, Namespace, _ActionsContainer
from collections.abc import Iterator
from contextlib import contextmanager
from shutil import get_terminal_size
from typing import Any

import whyso
from whyso.apps.cli.display import CLEAR_LINE, bar
from whyso.apps.cli.inputs import flag, load_case

SECONDS_BEFORE_BAR = 0.5


def add_row_options(parser: _ActionsContainer) -> None:
    text = "one entry of every row's case"
    parser.add_argument("--given", action="append", default=[], metavar="NAME=VALUE", help=text)
    parser.add_argument("--case", metavar="FILE", help="such entries as a JSON object")
    text = "read this column although the model concludes it; a cell that is not empty overrides the model"
    parser.add_argument("--stated", action="append", default=[], metavar="COLUMN", help=text)


def add_escape_option(parser: _ActionsContainer) -> None:
    text = "in CSV and TSV, put ' before text such as =1+1 (the default)"
    parser.add_argument("--escape-formulas", action=BooleanOptionalAction, default=True, help=text)


def add_list_options(parser: ArgumentParser, has_per: bool = True) -> None:
    group = parser.add_argument_group("tables of members, such as the people of each household")
    text = "a table with a row for each member of an `ask all` list; repeat it for more lists"
    group.add_argument("--with", action="append", default=[], dest="lists", metavar="LIST=TABLE", help=text)
    text = "the column that joins those tables to TABLE; repeat it for a key of several columns"
    group.add_argument("--on", action="append", default=[], metavar="COLUMN", help=text)
    if has_per:
        text = "answer each row of this list's table, for goals such as pay(P)"
        group.add_argument("--per", metavar="LIST", help=text)


def _list_options(arguments: Namespace) -> dict[str, Any]:
    """As the keywords of `score_file`."""
    lists: dict[str, str] = {}
    for entry in arguments.lists:
        name, _, path = entry.partition("=")
        if not (name and path):
            raise whyso.Error(f'--with cannot be "{entry}"', hint="write it as --with member=people.csv")
        if name in lists:
            raise whyso.Error(
                f"{name} has two tables, {lists[name]} and {path}", hint="put all its rows in one"
            )
        lists[name] = os.path.expanduser(path)
    return {"lists": lists, "on": arguments.on} | ({"per": arguments.per} if "per" in arguments else {})


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("how the table is read, where it cannot say for itself")
    group.add_argument("--date-order", choices=["dmy", "mdy"], help="whether 03/04/2026 starts with the day")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    text = "the earliest year that two digits stand for"
    group.add_argument("--first-year", type=int, metavar="YEAR", help=text)
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    text = r"the character between cells; \t is a tab"
    group.add_argument("--delimiter", type=lambda mark: mark.replace(r"\t", "\t"), metavar="MARK", help=text)
    group.add_argument("--encoding", metavar="NAME", help="such as cp1250 or shift_jis")


def reading_of(arguments: Namespace) -> whyso.Reading:
    return whyso.Reading(*(getattr(arguments, name) for name in whyso.Reading._fields))


def with_flags(error: whyso.Error) -> whyso.Error:
    """The same error, with hints that name the command's options and not Python's."""
    return error.of(problem._replace(hint=_flagged(problem.hint)) for problem in error.problems)


def _flagged(hint: str) -> str:
    return re.sub(
        r"the (?:reading option|option(?= (?:stated|lists|on|per|goal|actual)\b)) (\w+)",
        lambda found: "--with" if found[1] == "lists" else flag(found[1]),
        hint,
    )


@contextmanager
def printed_notes() -> Iterator[None]:
    """Print the warnings of the API on standard error, once the block has succeeded."""
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", UserWarning)
        yield
    for note in notes:
        print(f"note: {_flagged(str(note.message))}", file=sys.stderr)


@contextmanager
def table_options(
    arguments: Namespace, kb: whyso.KnowledgeBase, shares_terminal: bool = False
) -> Iterator[dict[str, Any]]:
    """The keywords that every job on a table takes. Meanwhile its progress and its notes are printed."""
    given, progress = load_case(arguments, kb), ProgressBar(shares_terminal)
    with printed_notes():
        try:
            yield {
                "given": given,
                "reading": reading_of(arguments),
                "stated": arguments.stated,
                "progress": progress.show if sys.stderr.isatty() else None,
                **_list_options(arguments),
            }
        except whyso.Error as error:
            raise with_flags(error) from None
        finally:
            progress.clear()


class ProgressBar:
    def __init__(self, shares_terminal: bool) -> None:
        self._shares_terminal = shares_terminal
        self._start = time.monotonic()
        self._is_shown = False

    def show(self, stage: str, rows: int, share: float) -> None:
        if self._shares_terminal and (stage == "writing" or share == 1):
            self.clear()
        elif time.monotonic() - self._start > SECONDS_BEFORE_BAR:
            line = f"{stage} {bar(share)} {share:4.0%}  {rows:,} rows"
            print(CLEAR_LINE + line[: get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
            self._is_shown = True

    def clear(self) -> None:
        if self._is_shown:
            print(CLEAR_LINE, end="", file=sys.stderr, flush=True)
            self._is_shown = False
