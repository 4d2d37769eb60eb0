"""What is underlined: load errors as the text changes, and the results of tests and `check` after a save."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterator, Mapping
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

import whyso
from whyso.apps.lsp.positions import Positions
from whyso.apps.lsp.reports import Remark, remarks_on
from whyso.authoring.files import is_kb

# Changes that come this close together are loaded once.
PAUSE_SECONDS = 0.03
FIRST_LINE = types.Range(types.Position(0, 0), types.Position(1, 0))


class Diagnostics:
    def __init__(self, server: LanguageServer, models: whyso.Workspace, limits: whyso.Limits) -> None:
        self._server = server
        self._models = models
        self._limits = limits
        self.open: dict[str, str] = {}
        """The path of each open file, by its URI."""
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._timer: asyncio.TimerHandle | None = None
        # Both are by the path of a model's top file.
        self._remarks: dict[str, list[Remark]] = {}
        self._runs: dict[str, asyncio.Task[None]] = {}
        self._one_at_a_time = asyncio.Lock()

    def refresh(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._publish)

    def saved(self, path: str) -> None:
        """Test and check each open model that reads the file."""
        for top, index in self._open_models().items():
            if os.path.realpath(path) in index.files:
                if top in self._runs:
                    self._runs.pop(top).cancel()
                self._remarks.pop(top, None)
                if not index.problems:
                    self._runs[top] = asyncio.create_task(self._run(top, index.has_tests))
        self.refresh()

    async def _run(self, top: str, has_tests: bool) -> None:
        async with self._one_at_a_time:
            async for remarks in remarks_on(top, has_tests, self._limits):
                self._remarks.setdefault(top, []).extend(remarks)
                self.refresh()

    def _open_models(self) -> dict[str, whyso.Index]:
        return {index.path: index for index in map(self._models.index, self.open.values())}

    def _publish(self) -> None:
        positions, models = Positions(self._models, self._server.workspace), self._open_models()
        for closed in self._runs.keys() - models.keys():
            self._runs.pop(closed).cancel()
            self._remarks.pop(closed, None)
        found: dict[str, list[types.Diagnostic]] = {uri: [] for uri in self.open}
        for top, index in models.items():
            remarks = self._remarks.get(top, [])
            for uri, diagnostic in (*_errors(index, positions), *_remarked(top, remarks, positions)):
                if diagnostic not in found.setdefault(uri, []):
                    found[uri].append(diagnostic)
        for uri in self._published | found:
            document = self._server.workspace.text_documents.get(uri)
            self._server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(
                    uri, found.get(uri, []), document.version if document else None
                )
            )
        self._published = found


def _errors(index: whyso.Index, positions: Positions) -> Iterator[tuple[str, types.Diagnostic]]:
    own = positions.uri(index.path)
    for cause, span, hint, *_ in index.problems:
        message, severity = f"{cause}\n{hint}".strip(), types.DiagnosticSeverity.Error
        if span and is_kb(span.source.name):
            yield (
                positions.uri(span.source.name),
                types.Diagnostic(positions.range(span), message, severity, source="whyso"),
            )
        # Otherwise the file that is being edited would look sound.
        if not (span and positions.is_open(span.source.name)):
            message = f"{span.place}: {message}" if span else message
            yield own, types.Diagnostic(FIRST_LINE, message, severity, source="whyso")


def _remarked(
    top: str, remarks: list[Remark], positions: Positions
) -> Iterator[tuple[str, types.Diagnostic]]:
    def location(place: Mapping[str, Any]) -> types.Location | None:
        """From the place to the end of its line. None if that line has been edited or moved since."""
        file, line = place["file"], place["line"]
        if not is_kb(file):
            return types.Location(positions.uri(top), FIRST_LINE)
        text = positions.line_as_read(file, line)
        start, end = (positions.position(file, line, at) for at in (place["column"], len(text) + 1))
        is_in_place = place.get("source", text) == text
        return types.Location(positions.uri(file), types.Range(start, end)) if is_in_place else None

    for command, severity, message, place, related in remarks:
        if own := location(place):
            others = filter(None, map(location, related))
            yield (
                own.uri,
                types.Diagnostic(
                    own.range,
                    message if own.range is not FIRST_LINE else f"{place['place']}: {message}",
                    severity,
                    source=f"whyso {command}",
                    related_information=[
                        types.DiagnosticRelatedInformation(each, "the other rule") for each in others
                    ],
                ),
            )
