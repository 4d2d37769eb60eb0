"""`whyso test`: run a model's own tests."""

from __future__ import annotations

from argparse import Namespace
from textwrap import indent

import whyso
from whyso.apps.cli.display import DIM, GREEN, RED, print_json, styled
from whyso.apps.cli.inputs import load_model
from whyso.language.errors import counted

MARGIN = " " * 6
MOST_LINES = 15


def run(arguments: Namespace) -> int:
    report = load_model(arguments).test()
    if not report.results:
        hint = 'write one as: test "name" given a = 1 expect b = 2. Those of a used file do not count'
        raise whyso.Error(f"{arguments.model} has no tests", hint=hint)
    if arguments.json:
        print_json(report.to_dict())
    else:
        for result in report.results:
            _print_result(result, arguments.depth)
        _print_coverage(report)
        failed = sum(not result.passed for result in report.results)
        tally = f"{counted(len(report.results) - failed, 'test')} passed" + (
            f", {failed:,} failed" if failed else ""
        )
        print(styled(f"{tally}.", RED if failed else GREEN))
    return 0 if report.ok else 1


def _print_result(result: whyso.TestResult, depth: int | None) -> None:
    print(styled("ok    ", GREEN) if result.passed else styled("FAIL  ", RED), styled(result.name), sep="")
    for failure in result.failures:
        lines = [f"{failure.span.place}: expected {failure.expected}", f"but {'; '.join(failure.got)}"]
        print(styled(indent("\n".join([*lines, *filter(None, [failure.hint])]), MARGIN)))
        if failure.explanation:
            lines = failure.explanation.to_text(depth).splitlines()
            if depth is None and len(lines) > MOST_LINES:
                lines[MOST_LINES:] = [
                    f"... and {len(lines) - MOST_LINES:,} more lines; see them with --depth N"
                ]
            print(styled(indent("\n".join(lines), MARGIN + "  "), DIM))


def _print_coverage(report: whyso.TestReport) -> None:
    print()
    if report.rule_count:
        fired = report.rule_count - len(report.unfired)
        print(
            f"The tests fired {fired:,} of {counted(report.rule_count, 'rule')}."
            + " Not fired, or overridden:" * bool(report.unfired)
        )
    for rule in report.unfired:
        print(styled(f"  {rule.span.place}: {rule.span.text.splitlines()[0]}"))
