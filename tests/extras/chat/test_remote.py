"""The command, against a server that fails in every way."""

import io
import json
import sys
from pathlib import Path

import pytest

import whyso
from whyso.apps.chat import dialogue
from whyso.apps.chat.remote import RemoteExtractor
from whyso.apps.chat.slots import slots_of
from whyso.apps.cli import main

AIRLINE = str(Path(__file__).parents[3] / "examples/airline.kb")
STORY = "I'm Ann Lee, 70, and KV204 was two hours late."
QUOTES = {"name": "Ann Lee", "age": "70", "flight": "KV204", "delay": "two hours"}
CASE = {"name": "Ann Lee", "age": 70, "flight": "KV204", "delay": 120}
KEY = "made-up-key-0123"


@pytest.fixture
def chat(scripted, monkeypatch, capsys):
    def run(script, messages, *options):
        scripted.script += script
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(messages).encode())))
        status = main(["chat", AIRLINE, "--llm-url", scripted.url, *options])
        return status, *capsys.readouterr()

    monkeypatch.delenv("WHYSO_LLM_KEY", raising=False)
    return run


@pytest.mark.parametrize(
    ("reply", "case"),
    [
        (QUOTES, CASE),
        (CASE, CASE),
        (f"<think>{{</think>```json\n{json.dumps(QUOTES)}\n```", CASE),
        ({"name": "Bo Chen", "age": 71, "flight": "KV999", "delay": "ten hours", "refund": 5000}, {}),
        ({"name": ["Ann"], "age": True, "flight": "Ann Lee", "delay": {"minutes": 120}}, {}),
        ({"age": "two hours", "flight": "70", "delay": "KV204"}, {}),
    ],
)
def test_only_what_the_message_backs_is_taken(chat, reply, case):
    status, printed, _ = chat([reply], [STORY], "--extract", "-")
    assert (status, json.loads(printed)) == (0, case)


def test_the_server_judges_a_listed_answer_and_must_quote_for_it(scripted):
    talk = whyso.load(Path(AIRLINE).with_name("returns.kb")).consult()
    scripted.script.append(
        {
            "item": {"quote": "My phone", "answer": "electronics"},
            "faulty": {"quote": "it won't charge", "answer": "yes"},
            "receipt": {"quote": "I have the receipt", "answer": "yes"},
        }
    )
    case, _ = dialogue.case_in(
        RemoteExtractor(scripted.url, "any"), talk, "My phone is broken it won't charge"
    )
    assert case == {"item": "electronics", "faulty": True}


def test_undo_takes_back_the_last_change(chat):
    printed = chat([QUOTES], [STORY, "change my age to 40", "delay: 1 hour", "undo", "undo", "yup"])[1]
    assert "Restored: How old are you? 70 years (was 40 years)." in printed
    assert "Taken back: How old are you? 40 years." in chat([], ["age: 40", "undo"])[1]
    assert printed.count("You get $264.") == 1


def test_an_ambiguous_price_is_asked_for_again(scripted):
    talk = whyso.load(Path(AIRLINE).with_name("returns.kb")).consult()
    turn = dialogue.opening(talk)._replace(asked="price")
    for message in ("1.299 euros", "1.299"):
        heard = dialogue.hear(RemoteExtractor(scripted.url, "any"), message, slots_of(talk), turn)
        revised, reply = dialogue.respond(talk, turn, message, heard)
        assert revised.history == () and "more than one way" in reply.remarks[0]


def test_separate_accents_and_unusual_spaces(chat):
    printed = chat([{"name": "Zoë Lee"}], ["I'm\xa0Zoe\u0308\xa0Lee"], "--extract", "-")[1]
    assert json.loads(printed) == {"name": "Zoë Lee"}


def test_the_schema_is_flat_and_also_in_the_prompt_and_may_be_refused(chat, scripted):
    assert json.loads(chat([400, QUOTES], [STORY], "--extract", "-")[1]) == CASE
    (_, first), (_, second) = scripted.requests
    schema = first["response_format"]["json_schema"]["schema"]
    assert schema["properties"] == {name: {"type": ["string", "null"]} for name in CASE}
    assert "response_format" not in second
    assert json.dumps(schema) in second["messages"][0]["content"]


REFUSAL = b'{"choices": [{"message": {"content": null, "refusal": "No."}}]}'


@pytest.mark.parametrize(
    "failure",
    [None, 401, 429, 500, "I cannot help.", '{"age": ', REFUSAL, b"<html>", b"{}", b'{"choices": []}'],
)
def test_a_failure_loses_no_answers_and_shows_no_key(chat, scripted, monkeypatch, failure):
    monkeypatch.setenv("WHYSO_LLM_KEY", KEY)
    messages = ['"Ann Lee"', "KV204", "The delay came to two hours.", "two hours", "70", "yes"]
    status, printed, errors = chat([failure], messages, "--llm-seconds", "1" if failure is None else "30")
    assert status == 0
    assert "I could not read that" in printed
    assert "You get $264." in printed
    assert KEY not in printed + errors
    assert all(headers["Authorization"] == f"Bearer {KEY}" for headers, _ in scripted.requests)


@pytest.mark.parametrize("own", ["", "own-key"])
def test_another_service_s_key_is_not_sent(chat, scripted, monkeypatch, own):
    monkeypatch.setenv("WHYSO_LLM_KEY", own)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: Bearer {KEY}\nX-Api-Key: {KEY}")
    chat([QUOTES], [STORY], "--extract", "-")
    headers = scripted.requests[0][0]
    assert KEY not in str(headers)
    assert headers["Authorization"] == (f"Bearer {own}" if own else None)


def completion(content, finish_reason="stop"):
    return json.dumps(
        {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}
    ).encode()


def test_a_model_that_reasons_is_given_room(chat, scripted):
    assert json.loads(chat([completion("", "length"), QUOTES], [STORY], "--extract", "-")[1]) == CASE
    first, second = (body["max_tokens"] for _, body in scripted.requests)
    assert second > 10 * first
    cut_short = completion(json.dumps(QUOTES), "length")
    assert "ran out of tokens" in chat([cut_short] * 2, [STORY], "--extract", "-")[2]


def test_a_server_may_refuse_the_larger_cap(chat, scripted):
    assert json.loads(chat([completion("", "length"), 400, QUOTES], [STORY], "--extract", "-")[1]) == CASE
    assert "max_tokens" not in scripted.requests[-1][1]


def test_content_in_parts(chat):
    text = json.dumps(QUOTES)
    parts = [
        {"type": "thinking", "thinking": "{}"},
        *({"type": "text", "text": t} for t in (text[:9], text[9:])),
    ]
    assert json.loads(chat([completion(parts)], [STORY], "--extract", "-")[1]) == CASE


def test_a_busy_server_is_asked_again_if_there_is_time(chat):
    busy = [(429, "0"), (503, "Wed, 21 Oct 2015 07:28:00 GMT")]
    assert json.loads(chat([*busy, QUOTES], [STORY], "--extract", "-")[1]) == CASE
    assert "status 429" in chat([(429, "3600")], [STORY], "--extract", "-")[2]
    assert "status 429" in chat([(429, "0")] * 3, [STORY], "--extract", "-")[2]


def test_a_line_that_was_not_read_keeps_its_place(chat):
    status, printed, errors = chat([500, QUOTES], [STORY, "", STORY], "--extract", "-")
    assert (status, list(map(json.loads, printed.splitlines()))) == (2, [{}, {}, CASE])
    assert "line 1 was not read" in errors


def test_nothing_is_decided_without_confirmation(chat):
    assert "You get" not in chat([QUOTES], [STORY])[1]


@pytest.mark.parametrize(
    ("words", "is_shown"), [("Your refund is $264.", True), ("Your refund is $999.", False), (500, False)]
)
def test_a_rewording_replaces_the_plain_text_only_if_it_agrees(chat, words, is_shown):
    printed = chat([QUOTES, words], [STORY, "yes"], "--reword")[1]
    assert "You get $264." in printed
    assert ("Your refund is $" in printed, "tenth more" in printed) == (is_shown, not is_shown)


def test_a_missing_extra_says_what_to_install(chat, monkeypatch):
    monkeypatch.setitem(sys.modules, "text_to_num", None)
    status, _, errors = chat([], [])
    assert status == 2
    assert "install the chat extra" in errors


def test_a_goal_that_holds_for_nobody_still_gets_its_reasons(scripted, tmp_path, monkeypatch, capsys):
    (tmp_path / "m.kb").write_text(
        "ask all member(P)\nask age(P): number\nif member(P) and age(P) < 18 then child(P)"
    )
    monkeypatch.setattr(sys, "stdin", io.StringIO("Ann\n40\nyes\n"))
    assert main(["chat", str(tmp_path / "m.kb"), "child(P)", "--llm-url", scripted.url]) == 0
    assert "40, which is not less than 18" in capsys.readouterr().out.rpartition("> yes")[2]
