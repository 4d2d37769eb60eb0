"""`whyso test` and `whyso check` of a saved model. Each is a process, so that a newer save can stop it."""

from __future__ import annotations

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from lsprotocol.types import DiagnosticSeverity

import whyso

CHECK_SECONDS = 10
SEVERITIES = {
    "fault": DiagnosticSeverity.Warning,
    "note": DiagnosticSeverity.Information,
    "undecided": DiagnosticSeverity.Hint,
}


class Remark(NamedTuple):
    """A failed test or a finding. Its places are in the form of the commands' JSON."""

    command: str
    severity: DiagnosticSeverity
    message: str
    place: Mapping[str, Any]
    related: tuple[Mapping[str, Any], ...] = ()


async def remarks_on(path: str, has_tests: bool, limits: whyso.Limits) -> AsyncIterator[list[Remark]]:
    """Those of the tests, which are usually quick, and then those of `check`."""
    options = [f"--limit={name}={size}" for name, size in limits._asdict().items()]
    for command in ("test", "check") if has_tests else ("check",):
        read, own = (_failures, []) if command == "test" else (_findings, [f"--seconds={CHECK_SECONDS}"])
        output, errors = await _run(command, "--json", *own, *options, path)
        if not output:
            message = f"whyso {command} could not finish: {errors.strip()}"
            yield [
                Remark(command, DiagnosticSeverity.Warning, message, {"file": path, "line": 1, "column": 1})
            ]
            return
        yield list(read(json.loads(output)))


async def _run(*words: str) -> tuple[bytes, str]:
    # Without -P, a folder called whyso in the user's project would be imported.
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "whyso", *words),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        output, errors = await process.communicate()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
        raise
    return output, errors.decode(errors="replace")


def _failures(report: Mapping[str, Any]) -> Iterator[Remark]:
    for test in report["tests"]:
        for failure in test["failures"]:
            message = (
                f'test "{test["name"]}": expected {failure["expected"]}, but {"; ".join(failure["got"])}'
            )
            yield Remark("test", DiagnosticSeverity.Error, f"{message}\n{failure['hint']}".strip(), failure)


def _findings(report: Mapping[str, Any]) -> Iterator[Remark]:
    for finding in report["findings"]:
        case = f"case: {json.dumps(finding['case'], ensure_ascii=False)}" if finding["case"] else ""
        message = "\n".join(filter(None, (finding["message"], finding["hint"], case)))
        yield Remark("check", SEVERITIES[finding["severity"]], message, finding, tuple(finding["related"]))
