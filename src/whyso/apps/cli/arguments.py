"""The commands and their options. Each command is the module of the same name."""

from __future__ import annotations

from argparse import ArgumentParser, HelpFormatter, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

HELP_WIDTH = 80


def _model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a knowledge base or a network, by its suffix")
    text = "intervene: set an attribute, and cut it off from its causes"
    parser.add_argument("--do", action="append", default=[], metavar="NAME=VALUE", help=text)
    _limits(parser)


def _limits(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--limit", action="append", default=[], metavar="NAME=N", help="change a limit on size"
    )


def _goals(parser: ArgumentParser) -> None:
    text = "an attribute or a condition; the model's own goals if there is none"
    parser.add_argument("goals", nargs="*", metavar="GOAL", help=text)


def _case(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--given", action="append", default=[], metavar="NAME=VALUE", help="one entry of the case"
    )
    text = "the case as a JSON object, or as UAI evidence in a .evid file; - reads standard input"
    parser.add_argument("--case", metavar="FILE", help=text)


def _had(parser: ArgumentParser) -> None:
    text = "a counterfactual: answer for this same case, had it been so"
    parser.add_argument("--had", action="append", default=[], metavar="NAME=VALUE", help=text)


def _json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _seconds(parser: ArgumentParser) -> None:
    text = "how long to search; what is left is reported as undecided (default: %(default)s)"
    parser.add_argument("--seconds", type=float, default=60, metavar="N", help=text)


def _depth(parser: ArgumentParser) -> None:
    parser.add_argument("--depth", type=int, metavar="N", help="how many levels of explanation to show")


def _inference(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("other questions under chance")
    group.add_argument(
        "--most-likely", action="store_true", help="the most probable values of the goals together"
    )
    group.add_argument(
        "--joint", action="store_true", help="the probability of each combination of their values"
    )
    group.add_argument("--evidence-probability", action="store_true", help="also, how probable the case is")
    group = parser.add_argument_group("other methods than the junction tree")
    group.add_argument("--method", help="enumeration or elimination (exact); loopy, weighting or gibbs")
    group.add_argument("--steps", action="store_true", help="show the working of an exact one")
    group.add_argument("--samples", type=int, metavar="N", help="for weighting and gibbs")
    group.add_argument("--seed", type=int, metavar="N", help="for weighting and gibbs")
    group.add_argument("--chains", type=int, metavar="N", help="for gibbs")
    group.add_argument("--damping", type=float, metavar="D", help="for loopy: from 0 to less than 1")
    group.add_argument("--tolerance", type=float, metavar="T", help="for loopy: the change at which to stop")
    group.add_argument("--most-sweeps", type=int, metavar="N", help="for loopy")


def _deciding(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("more about decisions")
    group.add_argument("--risk", action="store_true", help="the distribution of each option's payoff")
    group.add_argument("--information", action="store_true", help="what each finding is worth knowing first")
    group.add_argument("--rules", action="store_true", help="print only the policies, as .kb rules")


def _sampling(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-n", "--rows", type=int, default=1000, metavar="N", help="how many cases (default: 1000)"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed draws the same cases")
    parser.add_argument("-o", "--output", metavar="FILE", help="a table; CSV on standard output if left out")


def _variables(parser: ArgumentParser) -> None:
    text = "two for d-separation, one for its Markov blanket, none for the count of free parameters"
    parser.add_argument("variables", nargs="*", metavar="VARIABLE", help=text)
    text = "a variable whose value is known"
    parser.add_argument("--knowing", action="append", default=[], metavar="VARIABLE", help=text)


def _top_event(parser: ArgumentParser) -> None:
    parser.add_argument(
        "goal", nargs="?", metavar="GOAL", help="the top event; the model's own goal if left out"
    )
    text = "how many of the most probable cut sets to list (default: %(default)s)"
    parser.add_argument("--most", type=int, default=20, metavar="N", help=text)


def _converted(parser: ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUT", help="the file to write, in the format of its suffix")


def _picture(parser: ArgumentParser) -> None:
    text = "the file to write: .svg, .png or .dot"
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=text)
    text = "network, factors, influence, slices, density, rules, requirements, fuzzy or surface"
    parser.add_argument("--kind", metavar="KIND", help=text)


def _joint_table(parser: ArgumentParser) -> None:
    text = "a column for each variable, and one of probabilities or counts"
    parser.add_argument("table", metavar="TABLE", help=text)
    text = "the variables, causes first; the order of the columns if left out"
    parser.add_argument("--order", default="", metavar="A,B,C", help=text)
    parser.add_argument("--weight", metavar="COLUMN", help="the column of probabilities or counts")
    text = "how far two chances may differ and still count as equal (default: %(default)s)"
    parser.add_argument("--tolerance", type=float, default=1e-9, metavar="T", help=text)
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="the file to write; standard output if left out"
    )


def _example(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the example to copy; a list if left out")
    parser.add_argument("-o", "--output", default=".", metavar="FOLDER", help="where to put it")


def _wording(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--wording", action="store_true", help="also list what plain reasons have no words for"
    )


def _own(parser: ArgumentParser) -> None:
    """The options that the command's own module declares."""
    import_module(f"whyso.apps.cli.{parser.prog.split()[-1]}").add_options(parser)


COMMANDS: dict[str, tuple[str, Sequence[Callable[[ArgumentParser], None]]]] = {
    "consult": (
        "ask the questions that matter, conclude and explain",
        [_model, _goals, _case, _depth, _own],
    ),
    "query": ("answer one case", [_model, _goals, _case, _had, _json, _inference, _deciding]),
    "explain": (
        "say how an answer holds, or why it does not",
        [_model, _goals, _case, _had, _json, _depth, _own],
    ),
    "score": ("answer every row of a table", [_model, _own, _had]),
    "track": ("follow a model over time through a table of steps", [_model, _own, _case]),
    "serve": ("offer a model as web pages and an HTTP API", [_own, _limits]),
    "chat": ("collect the facts from free text, and decide by the rules", [_model, _goals, _case, _own]),
    "mcp": ("offer a model as tools for an assistant", [_model, _goals, _case]),
    "sample": ("draw cases from a model", [_model, _goals, _case, _sampling]),
    "structure": ("say what the arcs of a network imply", [_model, _variables, _json]),
    "cutsets": (
        "list the minimal cut sets of a fault tree, and rank its events",
        [_model, _top_event, _case, _json],
    ),
    "check": ("find conflicts, gaps and rules that do nothing", [_model, _json, _seconds, _wording]),
    "diff": ("say how two models differ, or prove that they do not", [_own, _json, _seconds, _limits]),
    "validate": ("judge a model by a table of known outcomes", [_model, _own, _json]),
    "test": ("run the model's own tests", [_model, _json, _depth]),
    "convert": ("write a model in another format", [_model, _converted]),
    "draw": ("make a picture of a model", [_model, _goals, _case, _picture]),
    "build": ("make a Bayesian network from a joint table", [_joint_table, _limits]),
    "learn": ("write knowledge from a table of examples", [_own, _limits]),
    "lsp": ("be the language server of an editor", [_limits]),
    "examples": ("list the examples, or copy one out", [_example]),
}


def parse_arguments(words: Sequence[str]) -> Namespace:
    if not words or words[0] not in COMMANDS:
        _overview().parse_args(words or ["--help"])
    command, *rest = words
    summary, options = COMMANDS[command]
    # With a width, argparse need not import shutil to measure the terminal, which a small query would feel.
    layout = partial(HelpFormatter, width=HELP_WIDTH)
    description = f"{summary[0].upper()}{summary[1:]}."
    parser = ArgumentParser(prog=f"whyso {command}", description=description, formatter_class=layout)
    for add in options:
        add(parser)
    return parser.parse_intermixed_args(rest, Namespace(command=command))


def _overview() -> ArgumentParser:
    from importlib.metadata import version

    parser = ArgumentParser(prog="whyso", description="Decide by rules, and say why.")
    parser.add_argument("--version", action="version", version=f"whyso {version('whyso')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for command, (summary, _) in COMMANDS.items():
        commands.add_parser(command, help=summary)
    return parser
