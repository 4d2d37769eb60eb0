"""`whyso learn`: write knowledge from data."""

from __future__ import annotations

import inspect
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from typing import Any

import whyso
import whyso.learn
from whyso.apps.cli.display import CLEAR_LINE, bar
from whyso.apps.cli.inputs import flag, read_limits
from whyso.apps.cli.tables import add_reading_options, reading_of, with_flags


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


# Each is the keyword of the same name in Python. A learner takes those that its function names.
OPTIONS: dict[str, dict[str, Any]] = {
    "target": {"metavar": "COLUMN", "help": "what to predict; the last column if left out"},
    "method": {
        "metavar": "M",
        "help": "rules: ripper (default) or oner; network: tabu (default) or chow-liu",
    },
    "model": {
        "metavar": "MODEL",
        "help": "parameters: whose chances to learn; rules: knowledge to correct; relations: more facts",
    },
    "folds": {
        "type": int,
        "metavar": "N",
        "help": "cross-validate in full; 0 skips even the held-out accuracy",
    },
    "seed": {"type": int, "metavar": "N", "help": "for whatever is drawn at random (default: 0)"},
    "smoothing": {
        "type": float,
        "metavar": "N",
        "help": "bayes, parameters, network: added to each count (default: 1)",
    },
    "update": {"action": "store_true", "help": "parameters: add the cases to the support noted in the model"},
    "experience": {
        "type": float,
        "metavar": "N",
        "help": "parameters: update, with N for a support not noted",
    },
    "starts": {"type": int, "metavar": "N", "help": "parameters: of EM (default: 4 if something is hidden)"},
    "rounds": {"type": int, "metavar": "N", "help": "parameters: the most from one start (default: 200)"},
    "score": {"metavar": "S", "help": "network: bdeu (default) or bic"},
    "require": {
        "action": "append",
        "metavar": "A,B",
        "help": "network: an arc from A to B that must be there",
    },
    "forbid": {
        "action": "append",
        "metavar": "A,B",
        "help": "network: an arc from A to B that must not be there; * is any column",
    },
    "tiers": {
        "action": "append",
        "metavar": "A,B",
        "help": "network: columns that no later tier may cause; repeat it, earliest first",
    },
    "cuts": {
        "action": "append",
        "metavar": "A=1,5",
        "help": "bayes, network: where a column's ranges end; repeat it for each column",
    },
    "bootstrap": {"type": int, "metavar": "N", "help": "network: resamples that give each arc a confidence"},
    "max_parents": {"type": int, "metavar": "N", "help": "network: the most for one column (default: 4)"},
    "max_conditions": {"type": int, "metavar": "N", "help": "relations: the most in one rule (default: 4)"},
}
TABLE_OPTIONS: dict[str, dict[str, Any]] = {
    "features": {"type": _names, "metavar": "A,B", "help": "what to learn from; every column if left out"},
    "categorical": {"type": _names, "metavar": "A,B", "help": "columns whose numbers are only labels"},
    "missing": {"type": _names, "metavar": "NA,?", "help": "what stands for an unknown cell"},
}


def add_options(parser: ArgumentParser) -> None:
    text = "; ".join(f"{name}: {what}" for name, (_, what) in whyso.learn.LEARNERS.items())
    parser.add_argument("learner", choices=whyso.learn.LEARNERS, help=text)
    parser.add_argument("table", metavar="TABLE", help="CSV, TSV, xlsx, Parquet or JSON Lines, by its suffix")
    text = "the file to write: .kb, .drl, .pl or a network's format; standard output if left out"
    parser.add_argument("-o", "--output", metavar="OUT", help=text)
    for name, settings in (OPTIONS | TABLE_OPTIONS).items():
        parser.add_argument(flag(name), default=SUPPRESS, **settings)
    add_reading_options(parser)


def run(arguments: Namespace) -> int:
    learner = getattr(whyso.learn, arguments.learner)
    keywords = {name: value for name, value in vars(arguments).items() if name in OPTIONS | TABLE_OPTIONS}
    taken = [*(name for name in OPTIONS if name in inspect.signature(learner).parameters), *TABLE_OPTIONS]
    for name in keywords:
        if name not in taken:
            hint = f"it takes {', '.join(map(flag, taken))}"
            raise whyso.Error(f"learn {arguments.learner} has no use for {flag(name)}", hint=hint)
    if "cuts" in keywords:
        keywords["cuts"] = _cuts(keywords["cuts"])
    is_watched = sys.stderr.isatty()
    try:
        learned: whyso.learn.Learned = learner(
            arguments.table,
            reading=reading_of(arguments),
            limits=read_limits(arguments),
            progress=_show_progress if is_watched else None,
            **keywords,
        )
    except whyso.Error as error:
        raise with_flags(error) from None
    finally:
        if is_watched:
            print(CLEAR_LINE, end="", file=sys.stderr, flush=True)
    if arguments.output is None:
        sys.stdout.write(learned.text)
        if keywords.get("folds"):
            print(*learned.report, sep="\n", file=sys.stderr)
        return 0
    learned.save(arguments.output)
    for line in learned.report:
        print(line)
    sys.stdout.flush()
    for note in learned.notes:
        print(f"note: {note}", file=sys.stderr)
    return 0


def _cuts(texts: list[str]) -> dict[str, list[str]]:
    cuts: dict[str, list[str]] = {}
    for text in texts:
        name, _, limits = text.rpartition("=")
        if not name:
            raise whyso.Error(f'--cuts "{text}" names no column', hint="write it as in --cuts age=18,65")
        cuts.setdefault(name.strip(), []).extend(_names(limits))
    return cuts


def _show_progress(stage: str, share: float) -> None:
    print(f"{CLEAR_LINE}{stage} {bar(share)} {share:4.0%}", end="", file=sys.stderr, flush=True)
