"""`whyso score`: answer every row of a table file."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from whyso.apps.cli.inputs import load_had, load_model
from whyso.apps.cli.tables import (
    add_escape_option,
    add_list_options,
    add_reading_options,
    add_row_options,
    table_options,
)

DETAILS = {
    "rule": "the rule that decides it",
    "missing": "the inputs that may still change it",
    "why": "a short explanation",
}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE", help="CSV, TSV, xlsx, Parquet or JSON Lines, by its suffix")
    text = "an attribute or a condition; the model's own goals if there is none"
    parser.add_argument("--goal", action="append", default=[], dest="goals", metavar="GOAL", help=text)
    text = "the file to write, in the format of its suffix; CSV on standard output if left out"
    parser.add_argument("-o", "--output", metavar="FILE", help=text)
    add_row_options(parser)
    parser.add_argument(
        "--cluster", metavar="ADDRESS", help="answer the rows on this Dask scheduler's workers"
    )
    add_list_options(parser)
    _add_output_options(parser)
    add_reading_options(parser)


def _add_output_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("what is written")
    for name, what in DETAILS.items():
        text = f"add GOAL_{name} to each answer: {what}"
        group.add_argument(f"--{name}", action="append_const", const=name, default=[], dest="add", help=text)
    text = "stop at the first row that is at fault (the default), or go on and add the column `error`"
    group.add_argument("--errors", choices=["raise", "column"], default="raise", help=text)
    add_escape_option(group)


def run(arguments: Namespace) -> int:
    kb = load_model(arguments)
    with table_options(arguments, kb, arguments.output is None and sys.stdout.isatty()) as options:
        tally = kb.score_file(
            arguments.table,
            *arguments.goals,
            output=sys.stdout.buffer if arguments.output is None else arguments.output,
            had=load_had(arguments),
            errors=arguments.errors,
            add=arguments.add,
            escape_formulas=arguments.escape_formulas,
            cluster=arguments.cluster,
            **options,
        )
    if tally.errors:
        print(f'note: see the column "error" for {tally.errors:,} of {tally.rows:,} rows', file=sys.stderr)
    return 0
