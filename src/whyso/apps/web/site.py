"""What every route shares: the current edition of the model, the workers and the database."""

from __future__ import annotations

import asyncio
import sqlite3
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Concatenate, NamedTuple

from fastapi import Request

import whyso
from whyso.apps.web.clients import Clients
from whyso.apps.web.inline import MOST_REQUEST_BYTES, InlineRunner
from whyso.apps.web.jobs import queries
from whyso.apps.web.jobs.outline import Outline, outline_of
from whyso.apps.web.jobs.scoring import File, Summary
from whyso.apps.web.refusals import Refusal
from whyso.apps.web.settings import Settings
from whyso.apps.web.store import Store
from whyso.apps.web.workers import LOADING_SECONDS, Arguments, Result, Workers

WATCH_SECONDS = 0.3
EXPIRY_SECONDS = 600


@dataclass
class Edition:
    """One version of the model's files, and what the server has worked out from it."""

    bundle: whyso.Bundle
    outline: Outline
    inline: InlineRunner | None
    reports: dict[str, Any] = field(default_factory=dict)
    """The results of `check` and `test`, and a sample case, each filled in when its page is first opened."""


class Scoring(NamedTuple):
    """What was sent on the Table page, by field, and what came of it."""

    bundle: whyso.Bundle
    files: dict[str, File]
    options: dict[str, str]
    summary: Summary | None
    problems: list[dict[str, str]] | None

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        parts = (*(file.content for file in self.files.values()), *self.options.values())
        return sum(map(len, parts)) + 100_000


class Site:
    def __init__(self, settings: Settings) -> None:
        settings.check()
        self.settings = settings
        bundle = whyso.Bundle.of(settings.model, settings.limits)
        kb = whyso.load_bundle(bundle, limits=settings.limits)
        if settings.ask is not None or settings.confidence is not None:
            # Report a mistake in these options at start-up, rather than to the first visitor.
            kb.consult(*settings.goals, ask=settings.ask, confidence=settings.confidence)
        self.edition = self._edition(bundle, outline_of(kb, settings.goals))
        self.fault: Refusal | None = None
        """What is wrong with the files as they are now, while the last good edition is served."""
        self.scorings: dict[str, Scoring] = {}
        """The tables scored last, oldest first. They are never stored."""
        self.workers = Workers(settings.limits)
        self.store = Store(settings)
        self.clients = Clients(settings.quotas)

    async def run(
        self,
        goals: Sequence[str],
        job: Callable[Concatenate[whyso.KnowledgeBase, Sequence[str], Arguments], Result],
        *arguments: Arguments.args,
        **_: Arguments.kwargs,
    ) -> Result:
        """Run a job about these goals, or else the server's own, on the current knowledge."""
        bundle, seconds, sought = self.edition.bundle, self.settings.seconds, goals or self.settings.goals
        return await self.workers.run(bundle, seconds, self.is_unusual(sought), job, sought, *arguments, **_)

    async def query(self, goals: Sequence[str], given: Mapping[str, Any], size: int) -> dict[str, Any]:
        """As `run` with `queries.query`. `size` is that of the request, in bytes."""
        inline, sought = self.edition.inline, goals or self.settings.goals
        if inline and size <= MOST_REQUEST_BYTES and not self.is_unusual(sought):
            if reply := await inline.query(sought, given):
                return reply
        return await self.run(sought, queries.query, given)

    def is_unusual(self, goals: Sequence[str]) -> bool:
        """Whether a goal is neither the model's own nor a plain name. Such a goal makes a job heavy."""
        return not self.edition.outline.usual_goals.issuperset(goals)

    async def bundle(self, digest: str) -> whyso.Bundle:
        current = self.edition.bundle
        return current if digest == current.digest else await asyncio.to_thread(self.store.bundle, digest)

    async def expire(self) -> None:
        while True:
            try:
                await asyncio.to_thread(self.store.delete_expired)
            except sqlite3.Error as error:
                print(f"Expired consultations could not be deleted yet: {error}", file=sys.stderr)
            await asyncio.sleep(EXPIRY_SECONDS)

    async def watch(self) -> None:
        """Reload after an edit, once the files have stopped changing, so that none is read half written."""
        names, seen, loaded = list(self.edition.bundle.contents), None, None
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            earlier, seen = seen, self._stamps(names)
            if seen == earlier and seen != loaded:
                loaded = seen
                names = await self._reload() or names

    async def _reload(self) -> list[str]:
        """Load the files as they are now, and return the names of those to watch."""
        settings, names = self.settings, []
        try:
            bundle = await asyncio.to_thread(whyso.Bundle.of, settings.model, settings.limits)
            names = [*bundle.contents, *bundle.unread]
            if bundle.digest != self.edition.bundle.digest or bundle.unread:
                outline = await self.workers.run(bundle, LOADING_SECONDS, True, outline_of, settings.goals)
                self.edition = await asyncio.to_thread(self._edition, bundle, outline)
                print(f"Reloaded {settings.model}", file=sys.stderr)
            self.fault = None
        except whyso.Error as error:
            self._keep_last_good(Refusal.of(error))
        except Refusal as refusal:
            self._keep_last_good(refusal)
        except RuntimeError as defect:
            print(defect, file=sys.stderr)
            self._keep_last_good(Refusal(500, "whyso failed to read the model", "see the server's log"))
        return names

    def _keep_last_good(self, fault: Refusal) -> None:
        if str(fault) != str(self.fault):
            print(f"{fault}\nThe last good version is still being served.", file=sys.stderr)
        self.fault = fault

    def _stamps(self, names: list[str]) -> dict[str, tuple[int, int]]:
        stamps = {}
        for name in names:
            with suppress(OSError):
                status = (self.settings.model.parent / name).stat()
                stamps[name] = status.st_mtime_ns, status.st_size
        return stamps

    def _edition(self, bundle: whyso.Bundle, outline: Outline) -> Edition:
        return Edition(bundle, outline, InlineRunner.of(bundle, self.settings.limits))


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def address_of(request: Request, path: str) -> str:
    """The whole address at which people reach one of the server's paths."""
    return (site_of(request).settings.url or str(request.base_url)).rstrip("/") + path
