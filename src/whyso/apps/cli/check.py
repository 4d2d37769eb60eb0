"""`whyso check`: find faults in a model."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections import Counter

import whyso
from whyso.apps.cli.display import BOLD, CYAN, DIM, GREEN, RED, YELLOW, print_json, styled
from whyso.apps.cli.inputs import load_model
from whyso.language.errors import counted
from whyso.tables import json_text

STYLES = {"fault": RED, "note": CYAN, "undecided": YELLOW}
WIDEST_COLUMN = 40


def run(arguments: Namespace) -> int:
    report = load_model(arguments).check(seconds=arguments.seconds, wording=arguments.wording)
    if arguments.json:
        print_json(report.to_dict())
    else:
        _print_attributes(report)
        model = [arguments.model, *(f"--do={entry}" for entry in arguments.do)]
        model += [f"--limit={entry}" for entry in arguments.limit]
        for finding in report.findings:
            _print_finding(finding, model)
        print()
        for sentence in report.scope:
            print(styled(sentence, DIM))
        print(styled(_tally(report), GREEN if report.ok else RED))
    return 0 if report.ok else 1


def _print_attributes(report: whyso.CheckReport) -> None:
    rows = [("attribute", "role", "measure", "type")]
    rows += [(each.name, each.role, each.measure, each.type) for each in report.attributes]
    widths = [min(WIDEST_COLUMN, max(map(len, column))) for column in zip(*rows, strict=True)]
    for place, row in enumerate(rows):
        print(styled("  ".join(map(str.ljust, row, widths)).rstrip(), "" if place else BOLD))


def _print_finding(finding: whyso.Finding, model: list[str]) -> None:
    heading, _, rest = str(finding).partition("\n")
    print(f"\n{styled(heading, STYLES[finding.severity])}\n{styled(rest)}")
    if finding.goal is not None:
        print(styled(f"  see:  {shlex.join(_query(finding, model))}", DIM))


def _query(finding: whyso.Finding, model: list[str]) -> list[str]:
    command = "query" if finding.kind not in ("overridden", "subsumed") else "explain"
    words = ["whyso", command, *model, finding.goal or ""]
    for name, entry in finding.to_dict()["case"].items():
        text = ("yes" if entry else "no") if isinstance(entry, bool) else entry
        words += [
            "--given",
            f"{name}={text if isinstance(text, str) else json_text.dumps(text, ensure_ascii=False)}",
        ]
    return words


def _tally(report: whyso.CheckReport) -> str:
    counts = Counter(str(finding.severity) for finding in report.findings)
    parts = [] if report.finished else ["Not finished: the time ran out"]
    parts += [counted(counts["fault"], "fault")] if counts["fault"] else []
    parts = parts or ["No faults found"]
    parts += [counted(counts["note"], "note")] if counts["note"] else []
    parts += [f"{counts['undecided']:,} undecided"] if counts["undecided"] else []
    return ", ".join(parts) + "."
