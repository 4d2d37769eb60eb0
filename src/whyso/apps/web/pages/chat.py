"""A consultation as a chat. Its facts are stored like any other's; its messages stay in memory."""

from __future__ import annotations

import asyncio
import secrets
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from whyso.apps.chat import dialogue
from whyso.apps.chat.extraction import LONGEST_MESSAGE, Extractor
from whyso.apps.chat.rewording import reworded
from whyso.apps.web import consultations
from whyso.apps.web.guard import Visitor
from whyso.apps.web.jobs.chat import ChatState, opening, respond
from whyso.apps.web.pages import interview
from whyso.apps.web.pages.forms import read_form
from whyso.apps.web.refusals import Refusal
from whyso.apps.web.responses import Page, render
from whyso.apps.web.site import Site, site_of
from whyso.apps.web.store import Record

MOST_CHATS, MOST_LINES, MOST_AT_ONCE = 500, 100, 4
SHARED_PATHS = ("/consultations/{id}/rules", "/consultations/{id}/delete")


@dataclass
class Chat:
    state: ChatState
    lines: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=MOST_LINES))
    """Who spoke, and what they said, before the present turn."""
    reworded: str = ""
    ticket: str = field(default_factory=secrets.token_hex)
    """Identifies the present turn, so that a repeated or stale submission is not taken as the next reply."""
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class ChatPage:
    def __init__(
        self, extractor: Extractor, supplied: Mapping[str, Any], complete: Callable[[str, str], str] | None
    ) -> None:
        self._extractor, self._supplied, self._complete = extractor, dict(supplied), complete
        self._chats: dict[str, Chat] = {}
        # Storage and rendering need threads too, so the language model may not have them all.
        self._model_calls = asyncio.Semaphore(MOST_AT_ONCE)
        router = APIRouter()
        router.add_api_route("/", self._welcome)
        router.add_api_route("/chats", self._start, methods=["POST"])
        router.add_api_route("/chats/{id}", self._show)
        router.add_api_route("/chats/{id}", self._reply, methods=["POST"])
        router.add_api_route("/consultations/{id}", _redirect)
        router.routes += [r for r in interview.router.routes if getattr(r, "path", "") in SHARED_PATHS]
        self.page = Page("Chat", "/", router)

    async def _welcome(self, request: Request) -> Response:
        """Nothing is stored until the first message."""
        return await render(
            request, "chat.html", chat=None, welcome=dialogue.WELCOME, longest=LONGEST_MESSAGE
        )

    async def _start(self, request: Request) -> Response:
        site, visitor, form = site_of(request), Visitor(request), await read_form(request)
        record, _ = await consultations.start(site, visitor.key, (), self._supplied)
        chat = await self._chat(site, record)
        # The first message replies to the welcome, and not to a question that was never shown.
        turn = chat.state.turn._replace(remarks=[dialogue.WELCOME], prompt="", asked="")
        if form.get("message", "").strip():
            chat.state = chat.state._replace(turn=turn)
            await self._advance(site, record, chat, form["message"].strip())
        return visitor.remembered(_redirect(record.id))

    async def _show(self, request: Request, id: str) -> Response:
        site = site_of(request)
        record = await consultations.find(site, id)
        chat = await self._chat(site, record)
        return await render(request, "chat.html", chat=chat, id=id, longest=LONGEST_MESSAGE)

    async def _reply(self, request: Request, id: str) -> Response:
        site, form = site_of(request), await read_form(request)
        chat = await self._chat(site, await consultations.find(site, id))
        message = (form.get("choice") or form.get("message", "")).strip()
        async with chat.lock:
            if form.get("ticket") != chat.ticket:
                chat.lines.append(("whyso", "That reply was to an earlier page, so I have not used it."))
            elif message:
                await self._advance(site, await consultations.find(site, id), chat, message)
        return _redirect(id)

    async def _advance(self, site: Site, record: Record, chat: Chat, message: str) -> None:
        last, words = chat.state.turn, ""
        async with self._model_calls:
            heard = await asyncio.to_thread(dialogue.hear, self._extractor, message, chat.state.slots, last)
        state = await consultations.run(site, record, respond, last, message, heard)
        if state.outcome and self._complete:
            async with self._model_calls:
                words = await asyncio.to_thread(reworded, self._complete, state.outcome.decision)
        if not await asyncio.to_thread(site.store.replace, record, state.saved, state.outcome is not None):
            raise Refusal(409, "the facts were changed elsewhere meanwhile", "go back, and send it again")
        said = [*last.remarks, last.prompt]
        chat.lines += [*(("whyso", line) for line in said if line), ("you", message[:LONGEST_MESSAGE])]
        chat.state, chat.reworded, chat.ticket = state, words, secrets.token_hex()

    async def _chat(self, site: Site, record: Record) -> Chat:
        """A chat that is no longer in memory restarts from its stored facts, to be confirmed again."""
        # The API lets anyone start a consultation, with facts of their own in place of those on record.
        if any(record.saved["supplied"].get(name, ...) != value for name, value in self._supplied.items()):
            raise Refusal(409, "this consultation lacks the facts that are on record", "start a new chat")
        known = self._chats.get(record.id)
        if known is None or (
            known.state.saved["history"] != record.saved["history"] and not known.lock.locked()
        ):
            known = Chat(await consultations.run(site, record, opening))
        self._chats.pop(record.id, None)
        self._chats[record.id] = known
        while len(self._chats) > MOST_CHATS:
            del self._chats[next(iter(self._chats))]
        return known


def _redirect(id: str) -> Response:
    return RedirectResponse(f"/chats/{quote(id, safe='')}", 303)
