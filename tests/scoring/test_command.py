"""`whyso score`."""

import sys
from pathlib import Path

import pytest

from whyso.apps.cli import main
from whyso.apps.cli import tables as command

REFUND = str(Path(__file__).parents[2] / "examples" / "refund.kb")


@pytest.fixture
def score(tmp_path, capsys):
    def run(text, *words, model=REFUND):
        (tmp_path / "t.csv").write_text(text)
        return (main(["score", model, str(tmp_path / "t.csv"), *words]), *capsys.readouterr())

    return run


def test_input_columns_come_first(score):
    printed = (
        "id,delay,refund_given,refund,refund_rule,eligible,eligible_rule\n00123,120,1,264,senior,true,late\n"
    )
    said = 'note: the column "refund" is kept as "refund_given", to make way for the answers\n'
    words = ["--goal", "refund", "--goal", "eligible", "--given", "age=70", "--rule"]
    assert score("id,delay,refund\n00123,120,1\n", *words) == (0, printed, said)


def test_a_late_fault_prints_no_rows(score, tiny_chunks):
    text = "delay,age\n" + "1,2\n" * 5 + "1,old\n"
    status, printed, said = score(text)
    assert (status, printed) == (2, "") and 't.csv:7, column "age"' in said
    status, printed, said = score(text, "--errors", "column")
    assert (status, printed.count("\n")) == (0, 7) and "1 of 6 rows" in said


def test_an_absent_input_is_noted(score):
    status, printed, said = score("delay,Age (years)\n90,70\n", "--missing")
    assert (status, printed.splitlines()[1]) == (0, "90,70,,age")
    assert said.startswith('note: the table has no column for age (the nearest is "Age (years)")')


@pytest.mark.parametrize(
    ("declared", "cell", "flag", "value", "answer"),
    [
        ("date", "03/04/2026", "--date-order", "dmy", "2026-04-03"),
        ("number", '"1,234"', "--decimal", ",", "1.234"),
        ("date", "16-Apr-49", "--first-year", "1950", "2049-04-16"),
    ],
)
def test_a_message_names_the_flag_that_settles_it(score, tmp_path, declared, cell, flag, value, answer):
    (model := tmp_path / "m.kb").write_text(f"ask x: {declared}\nlet y = x")
    status, _, said = score(f"x\n{cell}\n", model=str(model))
    assert status == 2 and flag in said
    assert score(f"x\n{cell}\n", flag, value, model=str(model))[1].endswith(f",{answer}\n")


def test_progress_is_shown_only_on_a_terminal(score, monkeypatch):
    monkeypatch.setattr(command, "SECONDS_BEFORE_BAR", -1)
    assert score("delay,age\n1,2\n")[2] == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    said = score("delay,age\n1,2\n")[2]
    assert "100%" in said and said.endswith(command.CLEAR_LINE)


def test_a_missing_extra_says_what_to_install(score, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, said = score("delay,age\n1,2\n", "--cluster", "tcp://127.0.0.1:0")
    assert status == 2 and "install the cluster extra" in said
