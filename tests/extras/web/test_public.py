"""`serve --public`: what a visitor can reach, and how much of it."""

import asyncio
import html
import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, closing
from pathlib import Path

import pytest
from released.records import RELEASED, read

import whyso
from whyso.apps.web.clients import Allowance, Clients, network_of
from whyso.apps.web.pages import PAGES
from whyso.apps.web.refusals import Refusal
from whyso.apps.web.settings import Quotas
from whyso.apps.web.workers import SIZE

TOKEN = "a-token-for-this-test-only"
SERVICE = {"Authorization": f"Bearer {TOKEN}"}
TRIAGE = Path(__file__).with_name("triage.kb")
FAULTY = """title "Shares"
ask people: number "How many people?"
let secret_limit = 50
require people < secret_limit "That is too many people"
rule secret_rule if people = 7 then share = 1
rule secret_other if people = 7 then share = 2
default share = 100 / people
goal share
"""


def start(client, **headers):
    return client.post("/consultations", headers=headers).headers["location"]


def answer(client, path, name, value):
    return client.post(path, data={"question": name, f"value:{name}": value})


def rows(database, query, *values):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(query, values).fetchall()


def test_only_the_interview_exists(serve):
    client = serve("refund.kb", "--public").client
    path = start(client)
    authors = [route for page in PAGES[1:] for route in page.router.routes]
    for route in authors:
        for method in route.methods:
            assert client.request(method, route.path).status_code == 404
    assert authors and client.get(f"{path}/rules").status_code == 404
    for address in ("/api/model", "/api/openapi.json", f"/api{path}", f"/api{path}/export"):
        for headers in ({}, {"Authorization": "Bearer"}):
            assert client.get(address, headers=headers).status_code == 401
    assert client.post("/api/query", json={}).status_code == 401
    assert client.post("/api/consultations", json={"given": {"delay": 999}}).status_code == 401
    assert client.get("/", headers={"Host": "claims.invalid"}).status_code == 200
    assert client.post("/consultations", headers={"Origin": "http://other.invalid"}).status_code == 403


def test_a_list_cannot_carry_facts_that_are_not_asked(serve, tmp_path):
    model = tmp_path / "grant.kb"
    model.write_text(
        'ask all member(Person) "Who?"\nask age(Person): number "How old is {Person}?"\n'
        'ask vetted(Person): yes/no "Is {Person} vetted?"\n  only if age(Person) > 60\n'
        "let grant = count(P where member(P) and vetted(P))\ngoal grant"
    )
    server = serve(model, "--public")
    path = start(server.client)
    form = {"question": "member", "parts:member": "2", "field:member": ["person", "vetted"]}
    assert server.client.post(path, data=form | {"value:member": ["Ann", "yes"]}).status_code == 422
    assert "vetted" not in rows(server.database, "SELECT saved ->> 'history' FROM consultations")[0][0]


def test_the_operator_finds_a_consultation_by_its_reference(serve):
    server = serve("refund.kb", "--public", token=TOKEN)
    path, _ = start(server.client), start(server.client)
    reference = re.search(r'class="reference">([^<]+)', server.client.get(f"{path}/result").text)[1]

    def found(typed, client=server.client, headers=SERVICE):
        return client.get("/api/consultations", params={"reference": typed}, headers=headers)

    for typed in (reference, reference.lower().replace("-", " ")):
        (one,) = found(typed).json()["consultations"]
        assert (f"/consultations/{one['id']}", one["reference"]) == (path, reference)
    assert found("2222-2222").json() == found("").json() == {"consultations": []}
    assert found(reference, headers={}).status_code == 401
    # Colleagues share the token of a server that is not public, and a reference must open nothing for them.
    assert found(reference, serve("refund.kb", token=TOKEN).client).status_code == 403


def test_a_goal_with_no_instance_says_why(serve):
    client = serve("orders.kb", "--public").client
    path = start(client)
    for _ in range(4):
        name = html.unescape(re.search(r'name="question" value="([^"]+)', client.get(path).text)[1])
        answer(client, path, name, {"order": "A3", "amount": "1000"}.get(name.split("(")[0], name[:3]))
    page = client.get(f"{path}/result").text
    assert "Order A3 may go out." in page
    assert "which is at most" in page


def test_a_visitor_cannot_reach_the_consultation_of_another(serve):
    server = serve("refund.kb", "--public")
    path = start(server.client)
    answer(server.client, path, "delay", "123")
    before = rows(server.database, "SELECT * FROM consultations")
    with server.new_client() as other:
        for has_cookie in (False, True):
            assert not has_cookie or path not in other.get("/").text
            nothing = other.get("/consultations/none").text
            for end in ("", "?change=delay", "/result", "/report", "/replay", "/delete"):
                reply = other.get(path + end)
                assert (reply.status_code, reply.text) == (404, nothing)
            for end in ("", "/replay", "/delete", "/claim"):
                reply = other.post(path + end, data={"question": "delay", "value:delay": "1"})
                assert reply.status_code == 404
    assert rows(server.database, "SELECT * FROM consultations") == before
    assert "123" in server.client.get(path).text
    assert server.client.post(f"{path}/delete").status_code == 303


def test_only_what_is_asked_can_be_answered(serve):
    server = serve(TRIAGE, "--public")
    client, path = server.client, start(server.client)
    for name in ("pneumonia", "advice", "pneumonai", "shadow"):
        replies = answer(client, path, name, "yes"), answer(client, path, name, "")
        for reply in (*replies, client.get(path, params={"change": name})):
            assert reply.status_code == 409 and "pneumonia" not in reply.text
    assert rows(server.database, "SELECT revision FROM consultations") == [(0,)]
    for age in ("85", "40"):
        assert answer(client, path, "age", age).status_code == 303


def test_an_error_shows_nothing_of_the_model(serve, tmp_path):
    (model := tmp_path / "secret.kb").write_text(FAULTY)
    server = serve(model, "--public")
    path = start(server.client)
    for value, words in (
        ("many", "number"),
        ("60", "That is too many people"),
        ("7", "cannot be worked out"),
        ("0", "cannot be worked out"),
    ):
        reply = answer(server.client, path, "people", value)
        assert reply.status_code == 422 and words in reply.text
        assert "secret" not in re.search(r'(?s)role="alert".*?</div>', reply.text)[0]
    assert "a fault at secret.kb:7" in server.log.read_text()


def test_a_hand_off_needs_the_token_and_goes_to_the_first_browser_that_begins(serve):
    server = serve("refund.kb", "--public", token=TOKEN)
    made = server.client.post("/api/consultations", json={"given": {"delay": 123}}, headers=SERVICE).json()
    path = f"/consultations/{made['id']}"
    assert made["link"] == server.url + path and made["expires"] > made["started"]
    assert server.client.get(f"/rules?token={TOKEN}", headers=SERVICE).status_code == 404
    with server.new_client() as scanner, server.new_client() as person:
        assert scanner.post(f"{path}/claim").status_code == 200, "it has no cookie yet"
        for client in (scanner, person):
            assert "Begin" in (text := client.get(f"{path}/report").text) and ">123" not in text
        assert person.post(f"{path}/claim").headers["location"] == path
        assert scanner.post(f"{path}/claim").status_code == scanner.get(path).status_code == 404
        assert answer(person, path, "delay", "999").status_code == 409
        assert answer(person, path, "age", "30").status_code == 303
    assert server.client.get(f"/api{path}", headers=SERVICE).json()["answers"]["refund"]["value"] == 246


def test_a_full_server_refuses_new_consultations_and_drops_none(serve):
    server = serve("refund.kb", "--public", "--most-consultations", "21", token=TOKEN)
    paths = [start(server.client) for _ in range(20)]
    assert "already has 20" in server.client.post("/consultations").text
    with server.new_client() as other:
        start(other)
        reply = other.post("/consultations")
    assert reply.status_code == 429 and "no room" in reply.text
    assert rows(server.database, "SELECT count(*) FROM consultations") == [(21,)]
    assert answer(server.client, paths[0], "delay", "1").status_code == 303
    assert answer(server.client, paths[0], "delay", "1" * 70_000).status_code == 413
    assert server.client.post("/api/consultations", headers=SERVICE).status_code == 201


def test_each_address_behind_a_proxy_has_its_own_quotas(serve):
    client = serve("refund.kb", "--public", "--starts-per-day", "2", "--requests-per-minute", "3").client

    def status(method, path, forwarded):
        client.cookies.clear()
        return client.request(method, path, headers={"X-Forwarded-For": forwarded}).status_code

    # What stands before the proxy's own entry was written by the client.
    assert [status("POST", "/consultations", f"192.0.2.{n}, 192.0.2.9") for n in range(3)] == [303, 303, 429]
    assert status("POST", "/consultations", "192.0.2.8") == 303
    assert [status("GET", "/", "192.0.2.7") for _ in range(4)] == [200, 200, 200, 429]
    reply = client.get("/", headers={"X-Forwarded-For": "192.0.2.7"})
    assert 0 < int(reply.headers["Retry-After"]) <= 20 and "too many requests" in reply.text
    assert status("GET", "/static/layout.css", "192.0.2.7") == 200


def test_an_allowance_grows_back():
    times = iter([0, 0, 1, 30, 30, 10_000, 10_000, 10_000])
    allowance, waits = Allowance(2, 60, "too many", lambda: next(times)), []
    for _ in range(8):
        try:
            waits.append(allowance.spend("a"))
        except Refusal as refusal:
            waits.append(refusal.headers["Retry-After"])
    assert waits == [None, None, "29", None, "30", None, None, "30"]


def test_one_address_may_occupy_only_half_of_the_workers(monkeypatch):
    async def crowd():
        clients = Clients(Quotas())
        async with AsyncExitStack() as held:
            for client in ["a"] * (SIZE // 2) + ["b"]:
                await held.enter_async_context(clients.turn(client))
            monkeypatch.setattr("whyso.apps.web.clients.WAITING_SECONDS", 0.01)
            with pytest.raises(Refusal, match="still busy"):
                await held.enter_async_context(clients.turn("a"))

    # Playwright may have an event loop running in this thread.
    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, crowd()).result()


def test_the_addresses_of_one_household_count_as_one():
    assert network_of("2001:db8:0:1::1") == network_of("2001:db8:0:2::9") != network_of("2001:db8:1::1")
    assert network_of("::ffff:192.0.2.1") == network_of("192.0.2.1") != network_of("192.0.2.2")


def test_new_consultations_expire_and_those_of_the_release_stay(serve, tmp_path):
    database = Path(shutil.copy(RELEASED / "server.db", tmp_path / "record.db"))
    released = rows(database, "SELECT * FROM consultations")
    server = serve(RELEASED / "examples/refund.kb", "--public")
    assert rows(database, "SELECT * FROM consultations") == [(*row, None) for row in released]
    old, new = start(server.client), start(server.client)
    answer(server.client, old, "delay", "1234.5625")
    days = "SELECT round(julianday(expires) - julianday(changed)) FROM consultations WHERE expires NOT NULL"
    assert rows(database, days) == [(30,), (30,)]
    rows(database, "UPDATE consultations SET expires = '2020-01-01T00:00:00Z' WHERE id = ?", old[15:])
    assert server.client.get(old).status_code == 404
    assert old not in (home := server.client.get("/").text) and new in home

    owner = {"Cookie": f"whyso_visitor={'v' * 32}"}
    path = f"/consultations/{read('server-replies.json')['refund-half']['id']}"
    server.client.cookies.clear()
    reply = server.client.post(path, data={"question": "age", "value:age": "70"}, headers=owner)
    assert reply.status_code == 303
    assert "264" in html.unescape(server.client.get(f"{path}/report", headers=owner).text)
    assert rows(database, days + " AND id = ?", path[15:]) == []

    start(serve("refund.kb", "--public").client)
    assert rows(database, "SELECT count(*) FROM consultations") == [(len(released) + 2,)]
    assert not any(b"1234.5625" in file.read_bytes() for file in tmp_path.glob("record.db*"))


def test_a_failed_replay_does_not_show_the_public_the_raw_record():
    saved = whyso.loads("ask x: number\nlet internal_score = x * 2").consult().answer(4).to_dict()
    with pytest.raises(whyso.CaseError, match="internal_score") as raised:
        whyso.loads("ask y: number\nlet z = y").resume(saved | {"supplied": {"x": 4}}, replay=True)
    assert "internal_score" not in str(Refusal.of(raised.value).for_the_public())
