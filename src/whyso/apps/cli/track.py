"""`whyso track`: follow a model over time through a table with a row for each step."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

import whyso
from whyso.apps.cli.inputs import load_case, load_model
from whyso.apps.cli.tables import (
    add_escape_option,
    add_reading_options,
    printed_notes,
    reading_of,
    with_flags,
)


def add_options(parser: ArgumentParser) -> None:
    text = "a row for each step: CSV, TSV, xlsx, Parquet or JSON Lines; without it, only --ahead is answered"
    parser.add_argument("table", nargs="?", metavar="TABLE", help=text)
    text = (
        "an attribute or a condition, such as worn or 'level(T) > 12'; by default the model's goals or state"
    )
    parser.add_argument("--goal", action="append", default=[], dest="goals", metavar="GOAL", help=text)
    parser.add_argument("--smooth", action="store_true", help="give each step the later readings too")
    parser.add_argument(
        "--ahead", type=int, default=0, metavar="N", help="also predict so many further steps"
    )
    parser.add_argument("--step", metavar="COLUMN", help="the column that numbers the steps")
    text = "the step of the first row, if no column says; by default the model's first"
    parser.add_argument("--first", type=int, metavar="N", help=text)
    text = "read this column although the model concludes it"
    parser.add_argument("--stated", action="append", default=[], metavar="COLUMN", help=text)
    group = parser.add_argument_group("what is written")
    text = "the file to write, in the format of its suffix; by default, CSV on standard output"
    group.add_argument("-o", "--output", metavar="FILE", help=text)
    group.add_argument("--plot", metavar="FILE", help="a plot of the answers: .svg or .png")
    group.add_argument(
        "--explain", type=int, metavar="STEP", help="say how the answers at one step came about"
    )
    add_escape_option(group)
    add_reading_options(parser)


def run(arguments: Namespace) -> int:
    kb = load_model(arguments)
    with printed_notes():
        try:
            track = kb.track(
                arguments.table,
                *arguments.goals,
                given=load_case(arguments, kb),
                smooth=arguments.smooth,
                ahead=arguments.ahead,
                step=arguments.step,
                first=arguments.first,
                reading=reading_of(arguments),
                stated=arguments.stated,
            )
        except whyso.Error as error:
            raise with_flags(error) from None
        reasons = (
            [] if arguments.explain is None else [track.explain(arguments.explain, g) for g in track.goals]
        )
        if arguments.plot:
            track.plot().save(arguments.plot)
        if arguments.output or not (reasons or arguments.plot):
            track.save(arguments.output or sys.stdout.buffer, escape_formulas=arguments.escape_formulas)
    for reason in reasons:
        print(reason)
    if not track.exact:
        print(
            "note: these answers are estimates, with standard errors in the columns *_error", file=sys.stderr
        )
    return 0
