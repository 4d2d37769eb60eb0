"""Models and consultations that were stored with the release open whole."""

import io

import pytest
from released.records import RELEASED, assert_answers_as_released, read

import whyso
from whyso.apps.cli import main
from whyso.consult.saved_form import record_in_errors

CONSULTATIONS = sorted(path.stem for path in (RELEASED / "consultations").iterdir())
SOUND = [name for name in CONSULTATIONS if not name.endswith("-refused")]


def files_of(consultation):
    (model,) = RELEASED.glob(f"*/{consultation.partition('-')[0]}.kb")
    return model, RELEASED / "consultations" / f"{consultation}.json"


def assert_shows_record(text, saved):
    for reply in saved["history"]:
        assert f"{reply['text']} {reply['shown']}" in text
    for conclusion in saved["conclusions"].values():
        assert conclusion["text"] in text


@pytest.mark.parametrize("name", [name for name in read("answers.json") if name != "vet.kb"])
def test_an_example_gives_the_same_answers(name):
    assert_answers_as_released(name)


def test_a_table_is_scored_the_same(tmp_path):
    kb = whyso.load(RELEASED / "examples/refund.kb")
    kb.score_file(RELEASED / "examples/claims.csv", output=tmp_path / "scored.csv")
    assert (tmp_path / "scored.csv").read_text() == (RELEASED / "claims-scored.csv").read_text()


@pytest.mark.parametrize("name", SOUND)
def test_a_consultation_resumes_as_it_was(name):
    model, path = files_of(name)
    talk, saved = whyso.load(model).resume(path), read(path)
    assert talk.changes == ()
    assert [reply._asdict() for reply in talk.history] == saved["history"]
    assert talk.supplied == saved["supplied"]
    assert list(map(str, talk.answers.values())) == [each["text"] for each in saved["conclusions"].values()]
    assert (talk.question is not None) == name.endswith("-half")


@pytest.mark.parametrize(
    ("name", "answers", "conclusion"),
    [
        ("refund-half", [70], "refund = 264"),
        ("household-half", ["2015-07-01", True, 1500, False], "benefit = 100"),
        ("alarm-half", [True], "burglary: probability 0.2842"),
        ("postage-half", [4], "postage = 10"),
    ],
)
def test_a_half_done_consultation_goes_on_to_its_end(name, answers, conclusion):
    model, path = files_of(name)
    talk = whyso.load(model).resume(path)
    for answer in answers:
        talk = talk.answer(answer)
    assert talk.question is None and conclusion in map(str, talk.answers.values())


@pytest.mark.parametrize("name", [name for name in CONSULTATIONS if name not in SOUND])
def test_the_command_shows_the_record_even_if_the_rules_are_now_refused(name, monkeypatch, capsys):
    model, path = files_of(name)
    monkeypatch.setattr("sys.stdin", io.StringIO("done\n"))
    main(["consult", str(model), "--resume", str(path)])
    assert_shows_record("".join(capsys.readouterr()), read(path))


def test_an_error_keeps_its_problems_and_ends_with_the_record():
    _, path = files_of("deduction-refused")
    with pytest.raises(whyso.ModelError) as raised, record_in_errors(path):
        whyso.loads("let a =")
    assert raised.value.problems[0].span.place == "model.kb:1"
    assert str(raised.value).splitlines()[-3:] == [
        "  supplied: income = 900",
        "  1. How many live in the household? 3  (size)",
        "  concluded: eligible = no",
    ]
