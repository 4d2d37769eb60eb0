"""`whyso diff`: how two models differ, on a table or on any case at all."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import whyso
from whyso.apps.cli.display import print_json, styled
from whyso.apps.cli.inputs import read_limits
from whyso.apps.cli.tables import add_list_options, add_reading_options, add_row_options, table_options

FOR_TABLES = {"output": "-o", "picture": "--picture", "given": "--given", "case": "--case"}
FOR_TABLES |= {"stated": "--stated", "lists": "--with", "on": "--on", "per": "--per"}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a model")
    parser.add_argument("new", metavar="NEW", help="a variant or a rewrite of it")
    text = "the rows on which to compare them; without one, they are compared on every case"
    parser.add_argument("table", nargs="?", metavar="TABLE", help=text)
    text = "an attribute or a condition; the models' own goals if there is none"
    parser.add_argument("--goal", action="append", default=[], dest="goals", metavar="GOAL", help=text)
    group = parser.add_argument_group("with a table")
    text = "write the rows that change, with the old and new answers and the cause"
    group.add_argument("-o", "--output", metavar="FILE", help=text)
    group.add_argument("--picture", metavar="FILE", help="draw who gains and loses: .svg or .png")
    add_row_options(group)
    add_list_options(parser)
    add_reading_options(parser)


def run(arguments: Namespace) -> int:
    old, new = (whyso.load(path, limits=read_limits(arguments)) for path in (arguments.old, arguments.new))
    found: whyso.Equivalence | whyso.Impact
    if arguments.table is not None:
        found = _on_table(old, new, arguments)
    elif flags := [flag for name, flag in FOR_TABLES.items() if getattr(arguments, name)]:
        raise whyso.Error(f"{flags[0]} needs a table", hint="name one after the two models")
    else:
        found = old.diff(new, *arguments.goals, seconds=arguments.seconds)
    if arguments.json:
        print_json(found.to_dict())
    else:
        print(styled(str(found)))
    return 0 if found.same else 1


def _on_table(old: whyso.KnowledgeBase, new: whyso.KnowledgeBase, arguments: Namespace) -> whyso.Impact:
    with table_options(arguments, new) as options:
        found = old.diff_table(new, arguments.table, *arguments.goals, output=arguments.output, **options)
    if arguments.picture:
        found.draw().save(arguments.picture)
    return found
