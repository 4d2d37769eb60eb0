"""Replies: pages from templates, in which all text is escaped, and JSON."""

from __future__ import annotations

import asyncio
import re
import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, Response
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from whyso.apps.web.jobs.display import MOST_CONCLUSIONS
from whyso.apps.web.jobs.wording import MOST_UNFOLDED
from whyso.apps.web.refusals import NOT_WORKED_OUT, Refusal
from whyso.apps.web.settings import Settings
from whyso.apps.web.site import site_of
from whyso.explain.words import capitalised
from whyso.language.errors import counted
from whyso.language.figures import currency_sign
from whyso.tables import json_text

# Text in a page is escaped, quotation marks too, so only a template's own attributes can match.
OWN_PATH = re.compile(r'( (?:href|src|action|formaction)=")(?=/(?!/))')


class Page(NamedTuple):
    """An entry of the menu, and its routes. Its templates extend `layout.html`."""

    label: str
    path: str
    router: APIRouter


def place_link(place: str, rules: str) -> str:
    """The address of `file:line` on a page of rules."""
    name, _, line = place.partition(', column "')[0].rpartition(":")
    return f"{rules}?file={quote(name, errors='replace')}&line={line}#L{line}"


def sentence(text: str) -> str:
    """Add a full stop. Only common first words are capitalised, since a name must keep its letter case."""
    text = re.sub(r"^(?:a|it|no|the|there|this) ", lambda word: word[0].capitalize(), text)
    return text if not text or re.search(r"[.?!]$", text) else f"{text}."


def _unit_parts(unit: str) -> tuple[str, str]:
    """What stands before a number, and what stands after it."""
    sign = currency_sign(unit)
    return sign, unit.removeprefix(sign).strip()


def _plain(value: object) -> str:
    if value is None or isinstance(value, bool):
        return {None: "don't know", True: "yes", False: "no"}[value]
    return value if isinstance(value, str) else json_text.dumps(value, ensure_ascii=False)


FILTERS: dict[str, Callable[..., object]] = {
    "place_link": place_link,
    "sentence": sentence,
    "capitalised": capitalised,
    "unit_parts": _unit_parts,
    "advice": lambda hint: sentence(hint[:1].upper() + hint[1:]),
    "plain": _plain,
    "html_id": lambda name: name.encode(errors="replace").hex(),
    "moment": lambda stamp: f"{stamp[:10]} {stamp[11:16]} UTC",
    "counted": counted,
}


@cache
def _templates(public: bool, keep_days: int) -> Environment:
    """The arguments become globals, which imported macros can see too."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(
        public=public, keep_days=keep_days, most_conclusions=MOST_CONCLUSIONS, most_unfolded=MOST_UNFOLDED
    )
    templates.filters |= FILTERS
    return templates


async def render(request: Request, template: str, status: int = 200, **context: object) -> Response:
    """Render a page in a thread, since a long one would hold up other requests."""
    site = site_of(request)
    shared = {
        "title": site.edition.outline.title
        or ("Consultation" if site.settings.public else site.edition.bundle.name),
        "menu": request.app.state.pages,
        "fault": None if site.settings.public else site.fault,
        "rules": "/rules",
    }
    return await asyncio.to_thread(_html, site.settings, template, status, shared | context)


def render_refusal(request: Request, refusal: Refusal) -> Response:
    """The error page. Where there is a token to lack, it reveals nothing of the model."""
    site = site_of(request)
    title = site.edition.outline.title if site.settings.public else ""
    menu = () if refusal.status in (401, 403) else request.app.state.pages
    context = {"title": title or "whyso", "menu": menu, "fault": None, "refusal": refusal}
    return _html(site.settings, "refusal.html", refusal.status, context)


def json_response(content: object, status: int = 200) -> Response:
    return Response(json_text.dumps(content), status, media_type="application/json")


def as_download(response: Response, name: str) -> Response:
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name, errors='replace')}"
    return response


def _html(settings: Settings, template: str, status: int, context: Mapping[str, object]) -> Response:
    if settings.public:
        context = {name: _for_the_public(value) for name, value in context.items()}
    page = _templates(settings.public, settings.days_kept).get_template(template).render(context)
    if settings.prefix:
        page = OWN_PATH.sub(rf"\g<1>{settings.prefix}", page)
    return HTMLResponse(page.encode(errors="replace"), status)


def _for_the_public(value: object) -> object:
    """The log gets the place of a fault in the model. Its cause may quote someone's answers."""
    if not isinstance(value, Refusal):
        return value
    for problem in value.problems:
        if problem.get("public_cause") == NOT_WORKED_OUT[0]:
            where = f"a fault at {problem['place']}" if problem["place"] else "a limit or a fault"
            print(f'A visitor got no result because of {where}. Try "whyso check".', file=sys.stderr)
    return value.for_the_public()
