"""`whyso validate`: how well a model foretells the known outcomes in a table."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from whyso.apps.cli.display import print_json, styled
from whyso.apps.cli.inputs import load_model
from whyso.apps.cli.tables import add_list_options, add_reading_options, add_row_options, table_options


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE", help="cases, with a column that says what happened")
    text = "an attribute or a condition; the model's goal that has a column if left out"
    parser.add_argument("--goal", metavar="GOAL", help=text)
    parser.add_argument("--actual", metavar="COLUMN", help="what happened; the goal's own column if left out")
    text = "predict yes from this chance, certainty or degree upwards"
    parser.add_argument("--threshold", type=float, metavar="T", help=text)
    text = "write each row's outcome, prediction and log-likelihood"
    parser.add_argument("-o", "--output", metavar="FILE", help=text)
    text = "draw the confusion matrix, ROC curves and calibration: .svg or .png"
    parser.add_argument("--picture", metavar="FILE", help=text)
    add_row_options(parser)
    add_list_options(parser, has_per=False)
    add_reading_options(parser)


def run(arguments: Namespace) -> int:
    kb = load_model(arguments)
    with table_options(arguments, kb) as options:
        found = kb.validate(
            arguments.table,
            arguments.goal,
            actual=arguments.actual,
            threshold=arguments.threshold,
            output=arguments.output,
            **options,
        )
    if arguments.picture:
        found.draw().save(arguments.picture)
    if arguments.json:
        print_json(found.to_dict())
    else:
        print(styled(str(found)))
    return 0
