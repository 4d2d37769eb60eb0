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
from whyso.apps.web.settings import MEGABYTE
from whyso.apps.web.site import site_of
from whyso.apps.web.uploads import run_on_upload

router = APIRouter()

MOST_KEPT_BYTES = 400 * MEGABYTE
WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
READING_CHOICES = {"date_order": ("dmy", "mdy"), "decimal": (".", ",")}


@router.get("/table")
async def form(request: Request) -> Response:
    return await _page(request)


@router.post("/table")
async def score(request: Request) -> Response:
    """Only the upload is kept. It is scored again for a download, as a workbook takes long to write."""
    site = site_of(request)
    bundle = site.edition.bundle
    try:
        upload = await _upload(request)
        summary = await run_on_upload(site, bundle, scoring.summarize, upload)
    except Refusal as refusal:
        return await _page(request, refusal.status, refusal=refusal)
    key = secrets.token_urlsafe(18)
    site.uploads[key] = bundle, upload
    most = max(MOST_KEPT_BYTES, 2 * site.settings.upload_mb * MEGABYTE)
    while sum(len(kept.content) + 10_000 for _, kept in site.uploads.values()) > most:
        del site.uploads[next(iter(site.uploads))]
    return await _page(request, summary=summary, name=upload.name, key=key, suffix=upload.text_suffix)


@router.get("/table/{key}")
async def download(request: Request, key: str) -> Response:
    site = site_of(request)
    if key not in site.uploads:
        raise Refusal(404, "that table is no longer kept", "upload the table again")
    bundle, upload = site.uploads[key]
    is_workbook = request.query_params.get("format") == "xlsx"
    suffix = ".xlsx" if is_workbook else upload.text_suffix
    scored = await run_on_upload(site, bundle, scoring.scored_file, upload._replace(output_suffix=suffix))
    # As `media_type` it would be declared to be UTF-8, whatever its encoding.
    response = Response(scored, headers={"Content-Type": WORKBOOK if is_workbook else "text/csv"})
    return as_download(response, f"{upload.name.partition('.')[0] or 'table'}-scored{suffix}")


async def _upload(request: Request) -> scoring.Upload:
    async with request.form(max_files=1, max_fields=10) as fields:
        table = fields.get("table")
        if not (isinstance(table, UploadFile) and table.filename):
            raise Refusal(422, "no table was sent", "choose a file first")
        options: dict[str, Any] = {
            n: fields[n] for n, choices in READING_CHOICES.items() if fields.get(n) in choices
        }
        options |= {name: str(fields.get(name, "")).strip() or None for name in ("sheet", "encoding")}
        lines = str(fields.get("stated", "")).splitlines()
        return scoring.Upload(
            PureWindowsPath(table.filename).name[-200:],
            await table.read(),
            site_of(request).settings.goals,
            list(dict.fromkeys(filter(None, map(str.strip, lines)))),
            whyso.Reading(**options),
        )


async def _page(request: Request, status: int = 200, **context: Any) -> Response:
    site = site_of(request)
    usual = {
        "summary": None,
        "refusal": None,
        "outline": site.edition.outline,
        "most_mb": site.settings.upload_mb,
    }
    return await render(request, "table.html", status, **(usual | context))
