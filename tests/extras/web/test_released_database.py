"""A database that the release wrote opens whole, even where its rules would now be refused."""

import html
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from released.records import RELEASED, near, read

REPLIES = read("server-replies.json")
SOUND = {name: reply for name, reply in REPLIES.items() if not name.endswith("-refused")}
VISITOR = {"Cookie": f"whyso_visitor={'v' * 32}"}
UNRUNNABLE = "can no longer be run"


@pytest.fixture
def database(tmp_path):
    return shutil.copy(RELEASED / "server.db", tmp_path / "record.db")


def path_of(name):
    return f"/consultations/{REPLIES[name]['id']}"


def page(server, path):
    return html.unescape(server.client.get(path, headers=VISITOR).raise_for_status().text)


def change(database, statement, *values):
    with closing(sqlite3.connect(database)) as connection, connection:
        assert connection.execute(statement, values).rowcount == 1


def assert_shows_record(server, name):
    """On every page of the consultation and in the API. Returns the API's reply."""
    path = path_of(name)
    reply, saved = (
        server.client.get(f"/api{path}{end}").raise_for_status().json() for end in ("", "/export")
    )
    assert (reply["history"], reply["given"]) == (REPLIES[name]["history"], REPLIES[name]["given"])
    values = {goal: each["value"] for goal, each in reply.get("recorded", reply["answers"]).items()}
    assert values == {goal: each["value"] for goal, each in REPLIES[name]["answers"].items()}
    for end in ("", "/result", "/result?full=yes", "/report"):
        text = page(server, path + end)
        assert (UNRUNNABLE in text) == ("fault" in reply)
        assert all(each["text"] in text and each["shown"] in text for each in saved["history"])
        assert all(each["text"] in text for each in saved["conclusions"].values())
    return reply


def test_every_consultation_is_listed_and_reads_as_it_did(database, serve):
    server = serve(RELEASED / "examples/refund.kb")
    listed = server.client.get("/api/consultations", headers=VISITOR).json()["consultations"]
    assert {each["id"] for each in listed} == {reply["id"] for reply in REPLIES.values()}
    home = page(server, "/")
    assert all(path_of(name) in home for name in REPLIES) and "tax_free = 12" in home
    for name, released in SOUND.items():
        assert server.client.get(f"/api{path_of(name)}").json() == near(released)
        text = page(server, f"{path_of(name)}/report")
        assert all(each["text"] in text and each["shown"] in text for each in released["history"])
        assert all(goal in text for goal in released["answers"]) and "Recorded" not in text


def test_each_consultation_goes_on_under_its_own_version(database, serve):
    server = serve(RELEASED / "examples/refund.kb")
    assert server.client.get("/api/model").json()["knowledge"] == REPLIES["refund-half"]["knowledge"]
    for name, refund in (("refund-half", 264), ("refund-earlier-half", 360)):
        assert server.answer(path_of(name), age=70).json()["answers"]["refund"]["value"] == refund
    replayed = server.client.get(f"/api{path_of('refund-earlier-finished')}/replay").json()
    assert replayed["changes"] == ["it concluded refund = 360, and now concludes refund = 264"]


def test_a_model_or_case_that_is_now_a_fault_shows_its_record(database, serve):
    server = serve(RELEASED / "examples/refund.kb")
    for name in REPLIES.keys() - SOUND.keys():
        assert_shows_record(server, name)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("rule late", "rule rule late", "refund.kb:8"),
        ("goal refund", 'require delay < 100 "Too late"\ngoal refund', "Too late"),
        ("round(2 * delay * 1.5, 2)", "1 / (age - 70)", "zero"),
    ],
    ids=["the model does not load", "an answer is refused", "the case has no answer"],
)
def test_rules_that_cannot_be_run_leave_the_record_readable(database, serve, old, new, words):
    name = "refund-earlier-finished"
    statement = "UPDATE files SET content = CAST(replace(content, ?, ?) AS BLOB) WHERE digest = ?"
    change(database, statement, old, new, REPLIES[name]["knowledge"])
    server, path = serve(RELEASED / "examples/refund.kb"), path_of(name)
    reply = assert_shows_record(server, name)
    assert reply["answers"]["refund"]["value"] == 360 and reply["question"] is None
    assert UNRUNNABLE in reply["fault"]["error"] and words in json.dumps(reply["fault"])

    assert server.answer(path, age=30).status_code == 409
    posted = server.client.post(path, data={"question": "age", "unknown": "yes"})
    assert posted.status_code == 409 and "refund = 360" in posted.text
    assert server.client.get(f"/api{path}").json() == reply

    assert "per_minute" in page(server, f"{path}/rules")
    assert f"{path}/replay" in page(server, path)
    assert "refund = 360, and now concludes refund = 264" in page(server, f"{path}/replay")
    copy = server.client.post(f"{path}/replay").headers["location"]
    assert server.client.get(f"/api{copy}").json()["answers"]["refund"]["value"] == 264
    assert server.client.delete(f"/api{path}").status_code == 204


def test_a_conclusion_that_would_now_differ_is_shown_beside_the_recorded_one(database, serve):
    name = "refund-earlier-finished"
    statement = "UPDATE consultations SET digest = ? WHERE id = ?"
    change(database, statement, REPLIES["refund-half"]["knowledge"], REPLIES[name]["id"])
    reply = assert_shows_record(serve(RELEASED / "examples/refund.kb"), name)
    assert reply["answers"]["refund"]["value"] == 264
    assert reply["changes"] == ["it concluded refund = 360, and now concludes refund = 264"]
