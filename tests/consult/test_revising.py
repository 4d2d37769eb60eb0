"""Changing answers, describing inputs, and saving and resuming."""

import json
from datetime import date
from pathlib import Path

import pytest

import whyso

FOLDER = Path(__file__).with_name("saved")
TEXT = (FOLDER / "housing.kb").read_text("utf-8")
CASE = {"member": "Ann, bo", "age(bo)": "7", "tenure": "Renting from the council", "damp": "yes 0.5"}


@pytest.fixture(scope="module")
def kb():
    return whyso.loads(TEXT)


@pytest.fixture
def talk(kb):
    return kb.consult(given={"since": date(2020, 1, 31)}).update(CASE)


def test_the_history_has_the_questions_and_plain_values(talk):
    assert [tuple(reply) for reply in talk.history] == [
        ("member", "Who lives here?", ["Ann", "bo"], "Ann, bo"),
        ("age(bo)", "How old is bo?", 7, "7 years"),
        ("tenure", "How is the home held?", "council", "Renting from the council"),
        ("damp", "Is it damp?", {"yes": 0.5}, "yes 0.5"),
    ]


def test_a_changed_answer_keeps_its_place_and_the_later_ones(talk):
    changed = talk.update({'AGE("BO")': 30})
    assert list(changed.given.items()) == list((dict(talk.given) | {"age(bo)": 30}).items())
    assert (talk.answers["grant"].value, changed.question.name) == (100, 'age("Ann")')


def test_answers_about_someone_who_is_gone_go_too(talk):
    assert "age(bo)" not in talk.update({"member": ["Ann"]}).given
    assert "age(bo)" not in talk.withdraw("member").given
    assert "age(bo)" in talk.update({"member": ["bo", "cy"]}).given


def test_back_withdraw_and_what_if(talk):
    assert talk.back().history == talk.history[:-1]
    assert talk.withdraw("tenure").question.name == "tenure"
    assert talk.what_if({"tenure": "owned"})["grant"].value == 0
    assert talk.answers["grant"].value == 100


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (lambda talk: talk.update({"since": "2001-01-01"}), "supplied"),
        (lambda talk: talk.withdraw("Since"), "supplied"),
        (lambda talk: talk.update({"grant": 999}), "not an input"),
        (lambda talk: talk.update({"member(cy)": True}), "whole list"),
        (lambda talk: talk.update({"age": 3}), "needs arguments"),
        (lambda talk: talk.update({"age(bo)": 3, "AGE(bo)": 4}), "twice"),
        (lambda talk: talk.update({"age(bo)": 3, "tenure": "tent"}), "tent"),
        (lambda talk: talk.withdraw("age(cy)"), "not been answered"),
        (lambda talk: talk.back().back().back().back().back(), "no answer"),
    ],
)
def test_what_is_refused(talk, step, words):
    with pytest.raises(whyso.CaseError, match=words):
        step(talk)


def test_every_input_can_be_described_for_a_form(talk):
    forms = {question.name: json.loads(json.dumps(question.to_dict())) for question in talk.inputs()}
    assert set(forms) == {"member", 'age("Ann")', "age(bo)", "tenure", "rent", "since", "damp"}
    assert (forms["member"]["kind"], forms["member"]["parameters"][0]["name"]) == ("list", "Person")
    assert [forms["age(bo)"][key] for key in ("low", "high", "whole", "unit")] == [0, 120, True, "years"]
    assert forms["tenure"]["choices"][1] == {"value": "council", "label": "Renting from the council"}
    assert (forms["damp"]["with_certainty"], forms["rent"]["applies"]) == (True, True)
    assert talk.update({"tenure": "owned"}).describe("rent").applies is False
    assert talk.withdraw("tenure").describe("rent").applies is None


def test_a_saved_consultation_resumes_as_it_was(kb, talk, tmp_path):
    talk = talk.update({"rent": None}).until(0.9)
    talk.save(tmp_path / "talk.json")
    resumed = kb.resume(tmp_path / "talk.json")
    assert (resumed.to_dict(), resumed.history, resumed.changes) == (talk.to_dict(), talk.history, ())


def test_format_1_still_opens(kb, talk):
    resumed = kb.resume(FOLDER / "format-1.json")
    assert (resumed.history, resumed.supplied, resumed.changes) == (talk.history, talk.supplied, ())


def test_changed_knowledge_is_refused_or_replayed(talk):
    edited = whyso.loads(
        TEXT.replace("= 100", "= 150").replace("ask damp", "ask mould").replace("if damp", "if mould")
    )
    with pytest.raises(whyso.CaseError, match="has changed"):
        edited.resume(talk.to_dict())
    dropped, differing, *_ = edited.resume(talk.to_dict(), replay=True).changes
    assert "damp is left out" in dropped
    assert differing == "it concluded grant = 100, and now concludes grant = 150"


def test_a_changed_table_of_facts_is_noticed(tmp_path):
    (tmp_path / "m.kb").write_text('facts stocked(Item) from "stock.csv"\ngoal stocked(tea)')
    (tmp_path / "stock.csv").write_text("Item\ntea\n")
    saved = whyso.load(tmp_path / "m.kb").consult().to_dict()
    (tmp_path / "stock.csv").write_text("Item\nrice\n")
    with pytest.raises(whyso.CaseError, match="has changed"):
        whyso.load(tmp_path / "m.kb").resume(saved)


def test_what_the_caller_supplies_wins_over_the_file(kb, talk):
    resumed = kb.resume(talk.to_dict(), given={"tenure": "owned", "since": "2021-01-01"})
    assert (resumed.given["tenure"], resumed.given["since"]) == ("owned", "2021-01-01")
    assert "tenure is left out" in resumed.changes[0]


@pytest.mark.parametrize("damage", [None, 5, "x", [1], {"a": 1}, [{"name": "grant", "text": "", "value": 1}]])
def test_a_damaged_file_is_an_error(kb, talk, damage):
    for field in ("format", "version", "knowledge", "goals", "supplied", "history", "conclusions"):
        with pytest.raises(whyso.Error):
            kb.resume(talk.to_dict() | {field: damage})


def test_other_conclusions_from_a_python_function_need_a_replay():
    def model(rate):
        text = "ask pay: number\nask age: number\nlet tax = due(pay)\ngoal tax"
        return whyso.loads(text, functions={"due": lambda pay: pay * rate})

    saved = model(2).consult().answer(100).to_dict()
    assert model(2).resume(saved).answers["tax"].value == 200
    assert model(2).resume(saved, given={"pay": 7}).answers["tax"].value == 14
    for given in (None, {"age": 3}):
        with pytest.raises(
            whyso.CaseError, match=r"Python function .* tax = 200, and now concludes tax = 300"
        ):
            model(3).resume(saved, given=given)
    assert model(3).resume(saved, replay=True).changes == (
        "it concluded tax = 200, and now concludes tax = 300",
    )
