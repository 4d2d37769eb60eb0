"""`whyso explain`: say how an answer holds, or why it does not."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Hashable

import whyso
from whyso.apps import results
from whyso.apps.cli.display import print_explanation, print_json
from whyso.apps.cli.inputs import answer, load_case, load_model

NO_ANSWER = "nothing satisfies the goal; name one instance to see why it fails"


def add_options(parser: ArgumentParser) -> None:
    text = "leave out no detail, and add what would change the answer"
    views = parser.add_mutually_exclusive_group()
    views.add_argument("--full", action="store_true", help=text)
    views.add_argument("--plain", action="store_true", help="only the deciding facts, in everyday words")
    parser.add_argument(
        "--worksheet", action="store_true", help="add how each amount is computed, line by line"
    )
    parser.add_argument("--format", choices=("text", "json", "markdown", "html"), help="text if left out")


def run(arguments: Namespace) -> int:
    form = arguments.format or ("json" if arguments.json else "text")
    if arguments.json and form != "json":
        raise whyso.Error(f"--json and --format {form} exclude each other", hint="keep one of them")
    kb, depth = load_model(arguments), arguments.depth
    answers = answer(arguments, kb, load_case(arguments, kb))
    if form == "json":
        print_json(results.explained(answers, depth, arguments.full, arguments.plain, arguments.worksheet))
        return 0
    trees = results.explanations(answers, arguments.full, arguments.plain)
    sheets = results.worksheets(answers) if arguments.worksheet else {}
    if form == "html":
        parts = [t.to_html(depth) + (sheets[g].to_html() if g in sheets else "") for g, t in trees.items()]
        head = '<!DOCTYPE html>\n<meta charset="utf-8">\n<title>Explanation</title>'
        print(head, *(parts or [f"<p>{NO_ANSWER}</p>"]), sep="\n")
    elif not trees:
        print(NO_ANSWER)
    elif form == "markdown":
        parts = [
            t.to_markdown(depth) + (f"\n\n{sheets[g].to_markdown()}" if g in sheets else "")
            for g, t in trees.items()
        ]
        print(*parts, sep="\n\n" if arguments.plain or sheets else "\n")
    else:
        shown: set[Hashable] = set()
        for place, (goal, tree) in enumerate(trees.items()):
            print(end="\n" if place else "")
            print_explanation(tree, depth, shown=shown)
            if goal in sheets:
                print(f"\n{sheets[goal].to_text()}")
    return 0
