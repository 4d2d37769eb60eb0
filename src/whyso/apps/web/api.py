"""The JSON API. `schema.py` describes it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

import whyso
from whyso.apps.web import consultations, schema
from whyso.apps.web.guard import Visitor
from whyso.apps.web.jobs import interview, queries, scoring
from whyso.apps.web.refusals import Refusal
from whyso.apps.web.responses import as_download, json_response
from whyso.apps.web.settings import HEAVY_TIME_FACTOR, LONGEST_GOAL, MOST_GOALS
from whyso.apps.web.site import address_of, site_of
from whyso.apps.web.store import UNCLAIMED, Record
from whyso.apps.web.uploads import run_on_upload

router = APIRouter(prefix="/api")

# Clients and proxies refuse a long header.
MOST_NOTES, LONGEST_NOTE = 10, 300
FIELDS: Mapping[str, tuple[type, str]] = {
    "goals": (list, 'a list of texts, such as ["refund"]'),
    "withdraw": (list, 'a list of names, such as ["age"]'),
    "renamed": (dict, 'an object of new names by old ones, such as {"An": "Ann"}'),
    "given": (dict, 'an object, such as {"age": 70}'),
    "answers": (dict, 'an object, such as {"age": 70}'),
    "rows": (list, 'a list of objects, such as [{"age": 70}]'),
    "depth": (int, "a whole number from 0"),
    "full": (bool, "true or false"),
    "plain": (bool, "true or false"),
    "worksheet": (bool, "true or false"),
}


async def query(request: Request) -> Response:
    site, content = site_of(request), await request.body()
    body = _read(content, "goals", "given")
    goals = _goals(body, _in_address(request))
    return json_response(await site.query(goals, body.get("given", {}), len(content)))


@router.post("/explain")
async def explain(request: Request) -> Response:
    views = ("full", "plain", "worksheet")
    site, body = site_of(request), _read(await request.body(), "goals", "given", "depth", *views)
    goals, given = _goals(body, _in_address(request)), body.get("given", {})
    return json_response(
        await site.run(goals, queries.explain, given, body.get("depth"), *(body.get(v, False) for v in views))
    )


@router.post("/score")
async def score(request: Request) -> Response:
    """The body may be large, so a worker reads it."""
    site, content = site_of(request), await request.body()
    bundle, seconds = site.edition.bundle, site.settings.seconds * HEAVY_TIME_FACTOR
    if request.headers.get("content-type", "").lower().startswith("text/csv"):
        table, stated = scoring.File("table.csv", content), request.query_params.getlist("stated")
        upload = scoring.Upload(table, _in_address(request) or site.settings.goals, stated)
        scored, notes = await run_on_upload(site, bundle, scoring.score_csv, upload)
        brief = [note[:LONGEST_NOTE] for note in notes[:MOST_NOTES]]
        return Response(scored, media_type="text/csv", headers={"Whyso-Notes": json.dumps(brief)})
    rows = await site.workers.run(
        bundle, seconds, True, _score_rows, content, _in_address(request), site.settings.goals
    )
    return Response(rows, media_type="application/json")


@router.get("/model")
async def model(request: Request) -> Response:
    site = site_of(request)
    outline, digest = site.edition.outline, site.edition.bundle.digest
    return json_response(
        {
            "title": outline.title,
            "knowledge": digest,
            "goals": outline.query_goals,
            "consultation_goals": outline.goals,
            "inputs": outline.inputs,
            "argument_inputs": outline.argument_inputs,
            "fault": site.fault and site.fault.to_dict(),
        }
    )


@router.get("/openapi.json")
async def openapi(request: Request) -> Response:
    site = site_of(request)
    document = schema.openapi(site.edition.outline, site.edition.bundle, bool(site.settings.token))
    return json_response(document | {"servers": [{"url": site.settings.url.rstrip("/") or "/"}]})


@router.api_route("/consultations", methods=["GET", "POST"])
async def all_consultations(request: Request) -> Response:
    site, visitor = site_of(request), Visitor(request)
    if request.method == "GET":
        if "reference" in request.query_params:
            records = await consultations.with_reference(site, request.query_params["reference"])
        else:
            records = await consultations.listed(site, visitor.key)
        return json_response({"consultations": [_summary(r) | {"reference": r.reference} for r in records]})
    body = _read(await request.body() or b"{}", "goals", "given")
    owner = UNCLAIMED if site.settings.public else visitor.key
    record, state = await consultations.start(
        site, owner, _goals(body, _in_address(request)), body.get("given", {})
    )
    link = {"link": address_of(request, f"/consultations/{record.id}"), "reference": record.reference}
    return visitor.remembered(json_response(_summary(record) | link | state.to_dict(), 201))


@router.api_route("/consultations/{id}", methods=["GET", "DELETE"])
async def one_consultation(request: Request, id: str) -> Response:
    site = site_of(request)
    if request.method == "DELETE":
        await consultations.delete(site, id)
        return Response(status_code=204)
    record = await consultations.find(site, id)
    recorded = {"recorded": record.saved["conclusions"]}
    try:
        state = await consultations.run(site, record, interview.state)
    except consultations.Unrunnable as fault:
        return json_response(_summary(record) | _as_stored(record) | recorded | {"fault": fault.to_dict()})
    changes = recorded | {"changes": state.changes} if state.changes else {}
    return json_response(_summary(record) | state.to_dict() | changes)


@router.post("/consultations/{id}/answers")
async def answer(request: Request, id: str) -> Response:
    body = _read(await request.body(), "answers", "withdraw", "renamed")
    record, state = await consultations.revise(
        site_of(request), id, body.get("answers", {}), body.get("withdraw", ()), body.get("renamed")
    )
    return json_response(_summary(record) | state.to_dict())


@router.get("/consultations/{id}/replay")
async def replay(request: Request, id: str) -> Response:
    site = site_of(request)
    record, digest = await consultations.find(site, id), site.edition.bundle.digest
    state = await consultations.replay(site, record)
    now = {"knowledge": digest, "finished": state.is_finished, "changes": state.changes}
    return json_response(_summary(record) | state.to_dict() | now)


@router.get("/consultations/{id}/export")
async def export(request: Request, id: str) -> Response:
    site = site_of(request)
    exported = await consultations.export(site, await consultations.find(site, id))
    return as_download(json_response(exported), "consultation.json")


def checked_goals(goals: list[str]) -> list[str]:
    if len(goals) > MOST_GOALS:
        raise Refusal(422, f"there are more than {MOST_GOALS} goals", "ask for them in several requests")
    if any(len(goal) > LONGEST_GOAL for goal in goals):
        hint = "write it as a rule of the model, and ask for that by name"
        raise Refusal(422, f"a goal is longer than {LONGEST_GOAL} characters", hint)
    return goals


def _in_address(request: Request) -> list[str]:
    return checked_goals(request.query_params.getlist("goal")) if request.scope["query_string"] else []


def _goals(body: Mapping[str, Any], in_address: list[str]) -> list[str]:
    goals: list[str] = body.get("goals") or in_address
    if in_address and goals != in_address:
        raise Refusal(
            422, "the address and the body name different goals", 'leave out either ?goal= or "goals"'
        )
    return goals


def _score_rows(
    kb: whyso.KnowledgeBase, content: bytes, in_address: list[str], usual: tuple[str, ...]
) -> bytes:
    body = _read(content, "goals", "given", "rows")
    return queries.each_row(
        kb, _goals(body, in_address) or usual, body.get("given", {}), body.get("rows", [])
    )


def _read(content: bytes, *names: str) -> dict[str, Any]:
    """Parse a body that may have the named fields. The values of a case are checked later, by the engine."""
    try:
        body: dict[str, Any] = whyso.parse_case(content.decode("utf-8-sig"), "request")
    except UnicodeDecodeError:
        raise Refusal(422, "the request is not text in UTF-8", "send JSON") from None
    for name, value in body.items():
        if name not in names:
            raise Refusal(422, f'the request has a field "{name}"', f"its fields are {', '.join(names)}")
        if not _fits(name, value):
            raise Refusal(422, f'"{name}" has the wrong form', f"give {FIELDS[name][1]}")
    checked_goals(body.get("goals", []))
    return body


def _fits(name: str, value: object) -> bool:
    if type(value) is not FIELDS[name][0]:
        return False
    if isinstance(value, list):
        return all(isinstance(item, dict if name == "rows" else str) for item in value)
    return not (isinstance(value, int) and value < 0)


def _as_stored(record: Record) -> dict[str, Any]:
    """The fields of a consultation, from its record alone. It does not say which inputs were missing."""
    saved = record.saved
    answers = {goal: conclusion | {"missing": []} for goal, conclusion in saved["conclusions"].items()}
    progress = {"question": None, "history": saved["history"], "given": saved["supplied"]}
    return progress | {"answers": answers, "exact": True}


def _summary(record: Record) -> dict[str, Any]:
    times = {"started": record.started, "changed": record.changed}
    times |= {"expires": record.expires} if record.expires else {}
    return {"id": record.id, **times, "knowledge": record.digest, "finished": record.is_finished}
