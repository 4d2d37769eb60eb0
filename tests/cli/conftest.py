"""A model on disk, and the command run in this process."""

import io
import sys

import pytest

from whyso.apps.cli import main

MODEL = """title "Late trains"
ask delay: number from 0 "How late was it?"
  help "Count to the arrival."
ask ticket: one of single, season "Which ticket?"
ask all leg(Line)
ask wet: yes/no
rule late "An hour earns a refund" if delay >= 60 and ticket = single then refund = 20
default refund = 0
chance sky: clear 0.75, grey 0.25
if sky = grey then wet with chance 0.5
goal refund
"""


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "trains.kb"
    path.write_text(MODEL)
    return str(path)


@pytest.fixture
def whyso_command(monkeypatch, capsys):
    """Gives the exit status, standard output and standard error."""

    def run(*words, typed=""):
        content = typed if isinstance(typed, bytes) else typed.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        try:
            status = main(words)
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run
