"""The commands of a consultation, and the formats of an explanation."""

import json
from pathlib import Path

import pytest

DECISION = """ask dim: yes/no "Dim?"
chance fault: battery 0.3, starter 0.7
chance dim given fault
  battery -> 0.9
  starter -> 0.2
if repair = fault then payoff = 100
default payoff = 0
decide repair: one of battery, starter maximising payoff
goal repair
"""


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("90\nback\n5\n", ["refund = 0"]),
        ("back\n5\n", ["no answer to take back", "refund = 0"]),
        ("90\nanswers\nchange 1 = 5\n", ["1. How late was it? 90", "refund = 0"]),
        ("90\nchange delay\n5\n", ["refund = 0"]),
        ("90\nwhat if delay = 70, ticket = single\nseason\n", ["then refund = 20", "\nrefund = 0"]),
        ("90\nwhat if refund = 5\nwhat if delay\nsave\n", ["not an input", "NAME = VALUE", "save FILE"]),
        ("90\nhow\nsingle\n", ["rule late may apply", "refund = 20"]),
    ],
)
def test_commands(whyso_command, model, typed, said):
    status, out, err = whyso_command("consult", model, typed=typed)
    assert (status, err) == (0, "")
    assert [words for words in said if words not in out] == [], out


def test_the_conclusion_is_printed_once(whyso_command, model):
    assert whyso_command("consult", model, typed="90\nsingle\n")[1].count("refund = 20") == 1


@pytest.mark.parametrize(
    ("typed", "name"), [("Test Person", "Test Person"), ("=back", "back"), ("/how full\nx", "x")]
)
def test_free_text_is_not_taken_for_a_command(whyso_command, tmp_path, typed, name):
    (tmp_path / "m.kb").write_text("ask name: text\ngoal name")
    last = whyso_command("consult", str(tmp_path / "m.kb"), typed=typed)[1].splitlines()[-1]
    assert last.replace('"', "") == f"name = {name}, as given"


def test_saving_and_resuming(whyso_command, model, tmp_path):
    typed, kept = str(tmp_path / "typed.json"), str(tmp_path / "kept.json")
    whyso_command("consult", model, "--save", kept, typed=f"90\nsave {typed}\n")
    assert Path(typed).read_text() == Path(kept).read_text()
    assert "refund = 20" in whyso_command("consult", model, "--resume", kept, typed="single\n")[1]
    Path(model).write_text(Path(model).read_text().replace(">= 60", ">= 100"))
    status, _, err = whyso_command("consult", model, "--resume", kept)
    assert (status, "--replay" in err) == (2, True)
    assert "now concludes refund = 0" in whyso_command("consult", model, "--resume", kept, "--replay")[1]


def test_a_consultation_becomes_a_test(whyso_command, model):
    assert whyso_command("consult", model, "--save-test", "an hour", typed="90\nsingle\n")[0] == 0
    status, out, _ = whyso_command("test", model)
    assert (status, "ok    an hour" in out) == (0, True)


def test_a_decision_shows_its_payoffs_and_why_it_asks_no_more(whyso_command, tmp_path):
    path = tmp_path / "m.kb"
    path.write_text(DECISION)
    assert "it is worth 13 and costs" in whyso_command("consult", str(path), typed="why\n")[1]
    assert "adds 13 to the expected" in whyso_command("consult", str(path), "--full", typed="why\n")[1]
    assert (
        "expected payoffs: battery 65.85, starter 34.15"
        in whyso_command("query", str(path), "--given", "dim=y")[1]
    )
    path.write_text(DECISION.replace('"Dim?"', '"Dim?"\n  cost 13'))
    out = whyso_command("consult", str(path))[1]
    assert ("Dim?" in out, "worth its cost" in out, "starter is expected to pay 70" in out) == (
        False,
        True,
        True,
    )


def test_confidence_and_ask(whyso_command, model):
    assert "Wet?" in whyso_command("consult", model, "sky", "--ask", "wet", "--confidence", "0.8")[1]
    assert "Wet?" not in whyso_command("consult", model, "sky", "--confidence", "0.75")[1]
    assert whyso_command("consult", model, "--ask", "wet,delay")[0] == 2


def test_explain_in_each_format(whyso_command, model):
    def explained(*words):
        return whyso_command("explain", model, "--given", "delay=5", *words)[1]

    assert explained("--format", "markdown").startswith("- **refund = 0**")
    assert "<details open>" in explained("--format", "html")
    assert json.loads(explained("--format", "json")) == json.loads(explained("--json"))
    assert "if delay = 60 and ticket = single, then refund = 20" in explained("--full")


def test_saving_overwrites_neither_the_model_nor_an_earlier_visit(whyso_command, model, tmp_path):
    rules, kept = Path(model).read_text(), str(tmp_path / "visit.json")
    _, out, _ = whyso_command("consult", model, "--save", kept, typed=f"90\nsave {model}\n")
    assert "would overwrite it" in out
    assert Path(model).read_text() == rules
    status, _, error = whyso_command("consult", model, "--save", kept)
    assert (status, "--resume" in error) == (2, True)
    visit, other = Path(kept).read_text(), tmp_path / "other.json"
    _, out, _ = whyso_command("consult", model, typed=f"save {kept}\nsave {other}\nsave {other}\n")
    assert (out.count("would overwrite it"), out.count("saved;"), Path(kept).read_text()) == (1, 2, visit)
    _, out, _ = whyso_command("consult", model, "--resume", kept, "--save", kept, typed="single\n")
    assert "refund = 20" in out


def conclusions(whyso_command, tmp_path, text, *words):
    (tmp_path / "m.kb").write_text(text)
    return whyso_command("consult", str(tmp_path / "m.kb"), *words)[1]


def test_goals_do_not_repeat_each_other_and_long_conclusions_are_summed_up(whyso_command, tmp_path):
    text = 'ask a: yes/no\nrule base "Shared" if a then b\nif b and N in 1 to 15 then c(N)\ngoal c(N)'
    out = conclusions(whyso_command, tmp_path, text, "--given", "a=yes")
    assert out.count("Shared") == 1
    assert out.split("In short\n")[1].splitlines() == [f"  c({n}) = yes" for n in range(1, 16)]


def test_instances_that_wait_share_a_line(whyso_command, tmp_path):
    text = "ask a: number\nif N in 1 to 2 then c(N) = N * a\ngoal c(N)"
    assert "No value so far: c(1), c(2)\n  not known: a" in conclusions(whyso_command, tmp_path, text)
    assert "c(2) is not decided" in conclusions(whyso_command, tmp_path, text, "--full")


def test_a_negative_certainty_has_a_bar_of_its_own(whyso_command, tmp_path):
    text = "ask a: yes/no\nif a then b with certainty -0.5\ngoal b"
    assert f"{'░' * 12}{'·' * 12}  -0.5" in conclusions(whyso_command, tmp_path, text, "--given", "a=yes")


def test_a_test_that_cannot_be_kept_is_refused_before_any_question(whyso_command, model, tmp_path):
    (tmp_path / "p.pl").write_text("0.3::a. query(a).")
    for words, cause in (([str(tmp_path / "p.pl")], ".kb file"), ([model, "--do", "sky=grey"], "--do")):
        status, out, error = whyso_command("consult", *words, "--save-test", "one")
        assert (status, out) == (2, "")
        assert cause in error
