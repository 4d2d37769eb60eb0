"""Every digit crosses HTTP, in both directions, and the server's record."""

import json
from decimal import Decimal

from oracles.arithmetic import Trial, as_json, as_printed

import whyso
from whyso.apps.web.jobs import display


def values(reply):
    return {goal: answer["value"] for goal, answer in reply["answers"].items()}


def test_queries_rows_and_consultations(serve, tmp_path):
    trial, model = Trial(1, 12), tmp_path / "m.kb"
    model.write_text(f"{trial.model}goal {', '.join(trial.goals)}\n")
    server = serve(model)

    def post(path, body):
        reply = server.client.post(f"/api{path}", content=body, headers={"Content-Type": "application/json"})
        return json.loads(reply.text, parse_float=Decimal)

    for case, wanted in trial:
        assert values(post("/query", f'{{"given": {as_json(case)}}}')) == as_printed(wanted)
        path = server.start()
        post(f"{path}/answers", f'{{"answers": {as_json(case)}}}')
        stored = json.loads(server.client.get(f"/api{path}").text, parse_float=Decimal)
        assert values(stored) == as_printed(wanted)
    rows = post("/score", f'{{"rows": [{", ".join(map(as_json, trial.cases))}]}}')["rows"]
    assert list(map(values, rows)) == list(map(as_printed, trial.wanted))


def test_a_page_shows_an_amount_as_the_terminal_does():
    kb = whyso.loads("ask x: number\nlet due = x + 0.01\n  unit £")
    (found,) = display.conclusions(kb.query(given={"x": "12345678901234567.88"}))
    assert found.value == "£12345678901234567.89"
