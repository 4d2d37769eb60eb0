"""Upload a table, see a summary, download it scored."""

from __future__ import annotations

import secrets
from pathlib import PureWindowsPath
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response
from starlette.datastructures import UploadFile

import whyso
from whyso.apps.web.jobs import scoring
from whyso.apps.web.refusals import Refusal
from whyso.apps.web.responses import as_download, render
from whyso.apps.web.settings import HEAVY_TIME_FACTOR
from whyso.apps.web.site import site_of

router = APIRouter()

READING_CHOICES = {"date_order": ("dmy", "mdy"), "decimal": (".", ",")}


@router.get("/table")
async def form(request: Request) -> Response:
    return await _page(request)


@router.post("/table")
async def score(request: Request) -> Response:
    site = site_of(request)
    try:
        name, content, reading = await _upload(request)
        bundle, seconds = site.edition.bundle, site.settings.seconds * HEAVY_TIME_FACTOR
        asked = content, name, site.settings.goals, reading
        scored, summary = await site.workers.run(bundle, seconds, True, scoring.score_upload, *asked)
    except Refusal as refusal:
        return await _page(request, refusal.status, refusal=refusal)
    key = secrets.token_urlsafe(18)
    site.downloads[key] = f"{name.partition('.')[0] or 'table'}-scored.csv", scored
    while sum(len(kept) + 10_000 for _, kept in site.downloads.values()) > 2 * scoring.MOST_SCORED_BYTES:
        del site.downloads[next(iter(site.downloads))]
    return await _page(request, summary=summary, name=name, key=key)


@router.get("/table/{key}")
async def download(request: Request, key: str) -> Response:
    if not (found := site_of(request).downloads.get(key)):
        raise Refusal(404, "that scored table is no longer kept", "upload the table again")
    return as_download(Response(found[1], media_type="text/csv"), found[0])


async def _upload(request: Request) -> tuple[str, bytes, whyso.Reading]:
    async with request.form(max_files=1, max_fields=10) as fields:
        table = fields.get("table")
        if not (isinstance(table, UploadFile) and table.filename):
            raise Refusal(422, "no table was sent", "choose a file first")
        options: dict[str, Any] = {
            n: fields[n] for n, choices in READING_CHOICES.items() if fields.get(n) in choices
        }
        options["sheet"] = str(fields.get("sheet", "")).strip() or None
        return PureWindowsPath(table.filename).name[-200:], await table.read(), whyso.Reading(**options)


async def _page(request: Request, status: int = 200, **context: Any) -> Response:
    site = site_of(request)
    usual = {
        "summary": None,
        "refusal": None,
        "outline": site.edition.outline,
        "most_mb": site.settings.upload_mb,
    }
    return await render(request, "table.html", status, **(usual | context))
