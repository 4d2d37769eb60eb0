import asyncio
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import whyso
from whyso.apps.web.inline import InlineRunner
from whyso.apps.web.jobs.outline import outline_of
from whyso.apps.web.jobs.samples import sample_case
from whyso.tables import json_text

ROOT = Path(__file__).parents[3]
SENIOR = {"answers": {"refund": {"value": 264, "missing": []}}, "exact": True}


def test_a_query_gives_the_json_of_the_command(refund):
    assert refund.query("refund", delay=120, age=70).json() == SENIOR
    assert refund.query(delay="120", AGE=70).json() == SENIOR
    assert refund.query(delay=120).json()["answers"] == {"refund": {"value": None, "missing": ["age"]}}
    assert refund.query("refund > 100", delay=120, age=5).json()["answers"]["refund > 100"]["value"] is True


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b'{"given": {"dealy": 1}}', "delay"),
        (b'{"given": {"age": 700}}', "out of range"),
        (b'{"given": {"age": 1e999}}', "age"),
        (b'{"given": {"age": 1, "age": 2}}', "twice"),
        (b'{"given": {"\\ud800": 1}}', "nothing called"),
        (b'{"goals": ["refnd"]}', "refund"),
        (b'{"goals": "refund"}', "a list of texts"),
        (b'{"case": {}}', "goals, given"),
        (b"{", "not JSON"),
        (b"[" * 5000, "nested too deeply"),
        (b"\xff", "UTF-8"),
        (json.dumps({"goals": ["refund"] * 101}), "more than 100 goals"),
        (json.dumps({"goals": ["1 + " * 200 + "1"]}), "longer than"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_request_gets_its_cause(refund, body, words):
    reply = refund.client.post("/api/query", content=body)
    assert reply.status_code == 422
    assert words in json.dumps(reply.json()["problems"])


def test_explain(refund):
    reply = refund.client.post("/api/explain", json={"given": {"delay": 120, "age": 70}}).json()
    assert reply["answers"] == SENIOR["answers"]
    assert reply["explanations"]["refund"]["because"][0]["place"].startswith("refund.kb:")


def test_a_plain_reason_and_a_worksheet(refund):
    body = {"given": {"delay": 120, "age": 70}, "plain": True, "worksheet": True}
    reply = refund.client.post("/api/explain", json=body).json()
    assert "refund.kb" not in json.dumps(reply)
    assert reply["explanations"]["refund"]["because"][0]["text"].endswith("which is more than 65 years.")
    assert reply["worksheets"]["refund"]["rows"][-1]["figure"] == "264"


def test_rows_and_tables_are_scored(refund):
    body = {"given": {"age": 70}, "rows": [{"delay": 120}, {"delay": -1}]}
    good, bad = refund.client.post("/api/score", json=body).json()["rows"]
    assert good == SENIOR and "out of range" in bad["error"]
    table = {"content": "delay,age\n120,70\n", "headers": {"Content-Type": "text/csv"}}
    scored = refund.client.post("/api/score?goal=refund", **table).text
    assert scored.splitlines() == ["delay,age,refund,error", "120,70,264,"]


def test_what_is_given_at_the_start_cannot_be_changed(refund):
    path = refund.start(given={"delay": 120})
    assert refund.client.get(f"/api{path}").json()["question"]["name"] == "age"
    assert refund.answer(path, delay=999).status_code == 422
    assert refund.answer(path, refund=999).status_code == 422
    done = refund.answer(path, age=70).json()
    assert done["finished"] and done["answers"] == SENIOR["answers"]
    assert "on record" in refund.client.get(path).text
    again = refund.client.post(f"/api{path}/answers", json={"withdraw": ["age"]}).json()
    assert again["question"]["name"] == "age"


def test_a_consultation_asks_only_the_findings_that_are_named(serve):
    server = serve("alarm.kb", "--ask", "john_calls")
    assert server.answer(server.start(), john_calls=True).json()["finished"]


def test_a_form_that_is_sent_twice_acts_once(refund):
    path = refund.start()
    for _ in range(2):
        refund.client.post(path, data={"question": "delay", "value:delay": "100"})
    assert [reply["value"] for reply in refund.client.get(f"/api{path}").json()["history"]] == [100]


def test_the_schema_has_the_models_inputs(refund):
    case = refund.client.get("/api/openapi.json").json()["components"]["schemas"]["Case"]["properties"]
    assert list(case) == ["delay", "age"]
    assert case["age"]["anyOf"] == [{"type": "number", "minimum": 0, "maximum": 120}, {"type": "null"}]


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(refund, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = [
        "--checks",
        checks,
        "--seed",
        "1",
        "--max-examples",
        "15",
        "--phases",
        "examples,coverage,fuzzing",
    ]
    program = Path(sys.executable).with_name("schemathesis")
    command = [program, "run", f"{refund.url}/api/openapi.json", *options, "--suppress-health-check", "all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stdout


def test_the_manuals_requests_get_the_replies_that_it_shows(refund):
    manual = (ROOT / "docs" / "serving.md").read_text("utf-8")
    examples = re.findall(r"(?ms)^```sh\n(curl .*?)^```\n\n```json\n(.*?)^```", manual)
    assert examples
    for command, reply in examples:
        _, address, _, body = shlex.split(command)
        path = address.removeprefix("http://127.0.0.1:8000")
        assert refund.client.post(path, content=body).json() == json.loads(reply)


@pytest.mark.parametrize("path", ["query", "explain", "score", "consultations"])
def test_a_goal_in_the_address_counts_with_a_json_body(refund, path):
    body = {"rows": [{"delay": 120}]} if path == "score" else {"given": {"delay": 120}}
    reply = refund.client.post(f"/api/{path}?goal=eligible", json=body).json()
    assert reply.get("rows", [reply])[0]["answers"] == {"eligible": {"value": True, "missing": []}}
    assert refund.client.post(f"/api/{path}?goal=eligible", json={"goals": ["refund"]}).status_code == 422


@pytest.mark.parametrize(
    "name", ["islands.pl", "household.kb", "airline.kb", "infections.kb", "car-hire.dmn", "orders.kb"]
)
def test_the_sample_case_has_answers(name):
    kb = whyso.load(ROOT / "examples" / name)
    given = json.loads(json_text.dumps(sample_case(kb, ())))
    answers = kb.query(given=given).to_dict()
    assert answers["answers"] and all(each["missing"] == [] for each in answers["answers"].values())
    assert any(each.get("value", True) is not None for each in answers["answers"].values())
    assert kb.query(*outline_of(kb, ()).query_goals, given=given).keys() == answers["answers"].keys()


def test_a_network_is_queried_for_more_than_a_consultation_seeks(serve, tmp_path):
    (model := tmp_path / "rain.bif").write_text(
        "network n {}\nvariable rain { type discrete [2] {y, n}; }\n"
        "variable wet { type discrete [2] {y, n}; }\n"
        "probability (rain) { table 0.2, 0.8; }\nprobability (wet | rain) { (y) 0.9, 0.1; (n) 0.1, 0.9; }\n"
    )
    server = serve(model)
    described = server.client.get("/api/model").json()
    assert described["goals"] == list(server.query().json()["answers"]) == ["rain", "wet"]
    assert described["consultation_goals"] == ["rain"]


def test_an_estimate_is_left_to_a_worker_since_it_may_depend_on_the_limits():
    text = b"chance rate: beta(1, 1)\nchance defects: binomial(20, rate)\nlet sure = 1"
    runner = InlineRunner.of(whyso.Bundle("pump.kb", {"pump.kb": text}), whyso.Limits())
    assert asyncio.run(runner.query(["sure"], {}))["answers"]["sure"]["value"] == 1
    assert asyncio.run(runner.query(["rate"], {"defects": 6})) is None
