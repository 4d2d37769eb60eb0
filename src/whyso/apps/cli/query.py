"""`whyso query`: answer one case."""

from __future__ import annotations

import sys
from argparse import Namespace
from itertools import product
from typing import Any

import whyso
from whyso.apps.cli.display import BOLD, CYAN, DIM, bar, print_answers, print_json, styled
from whyso.apps.cli.inputs import answer, flag, load_case, load_model

# Each with the methods that heed it.
SETTINGS = {
    "samples": ("weighting", "gibbs"),
    "seed": ("weighting", "gibbs"),
    "chains": ("gibbs",),
    "damping": ("loopy",),
    "tolerance": ("loopy",),
    "most_sweeps": ("loopy",),
}
DECIDING = ("risk", "information", "rules")
EXCLUSIVE = [
    ("most_likely", "joint"),
    *product(("most_likely", "joint", "steps"), ["had"]),
    *product(DECIDING, ("most_likely", "joint", "method", "had")),
    *product(["rules"], ("json", "risk", "information")),
]


def run(arguments: Namespace) -> int:
    kb = load_model(arguments)
    goals, case, method = arguments.goals, load_case(arguments, kb), _method(arguments)
    _refuse_clashes(arguments)
    extras: dict[str, Any] = {}
    lines: list[str] = []
    if arguments.steps:
        if method is None:
            raise whyso.Error(
                "--steps needs a method", hint="add --method enumeration or --method elimination"
            )
        extras["steps"] = list(kb.steps(*goals, given=case, method=method))
        lines += [*extras["steps"], ""]
    if arguments.evidence_probability:
        likelihood = kb.likelihood(case)
        extras["evidence"] = likelihood._asdict()
        lines.append(str(likelihood))
    result: whyso.Answers | whyso.MostLikely | whyso.Joint
    if arguments.most_likely or arguments.joint:
        result = (kb.most_likely if arguments.most_likely else kb.joint)(*goals, given=case)
    else:
        result = answer(arguments, kb, case, method)
    fields: dict[str, dict[str, Any]] = {}
    closing: list[str] = []
    if any(getattr(arguments, name) for name in DECIDING):
        from whyso.apps.cli import decisions

        assert isinstance(result, whyso.Answers)
        if arguments.rules:
            print(styled(decisions.rules(result)), end="")
            return 0
        fields, closing = decisions.analysis(arguments, result)
    if arguments.json:
        content = result.to_dict() | extras
        for goal, own in fields.items():
            content["answers"][goal] |= own
        print_json(content)
    else:
        print(*map(styled, lines), sep="\n", end="\n" if lines else "")
        _print(result)
        print(*closing, sep="\n", end="\n" if closing else "")
    return 0


def _refuse_clashes(arguments: Namespace) -> None:
    for one, other in EXCLUSIVE:
        if getattr(arguments, one) and getattr(arguments, other):
            cause = f"{flag(one)} and {flag(other)} exclude each other"
            raise whyso.Error(cause, hint="keep one of them")
    for name in ("most_likely", "joint", "evidence_probability"):
        if arguments.method is not None and getattr(arguments, name):
            hint = "leave out one of them; the other methods give only the probability of each goal"
            raise whyso.Error(f"{flag(name)} is always exact, and takes no --method", hint=hint)


def _method(arguments: Namespace) -> whyso.Method | None:
    settings = {name: getattr(arguments, name) for name in SETTINGS if getattr(arguments, name) is not None}
    method = None if arguments.method is None else whyso.Method(arguments.method, **settings).checked()
    for name in settings:
        if arguments.method not in SETTINGS[name]:
            cause = f"{flag(name)} is a setting of --method {' or '.join(SETTINGS[name])}"
            raise whyso.Error(cause, hint="choose such a method, or leave it out")
    return method


def _print(result: whyso.Answers | whyso.MostLikely | whyso.Joint) -> None:
    if isinstance(result, whyso.Answers):
        print_answers(result)
        if not result.exact:
            report = result.method
            warning = report.pop("warning", "")
            figures = (
                f"{name.replace('_', ' ')} {_figure(value)}"
                for name, value in report.items()
                if name != "outcome"
            )
            print(styled(f"approximate: {', '.join(figures)}", DIM))
            if warning:
                print(f"warning: {warning}", file=sys.stderr)
    elif isinstance(result, whyso.MostLikely):
        print(styled(str(result)))
    else:
        rows = result.labelled()
        widths = [
            max(len(goal), *(len(row[place]) for row, *_ in rows)) for place, goal in enumerate(result.goals)
        ]
        print(styled("  ".join(map(str.ljust, result.goals, widths)).rstrip(), BOLD))
        for row, share, figure in rows:
            print(styled("  ".join(map(str.ljust, row, widths))), styled(bar(share), CYAN), figure, sep="  ")


def _figure(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.{'0f' if value >= 100 else '3g'}}" if isinstance(value, float) else str(value)
