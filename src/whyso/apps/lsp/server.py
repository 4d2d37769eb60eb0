"""The requests and notifications that the server answers."""

from __future__ import annotations

import logging
import os
import re
from importlib.metadata import version
from typing import BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

import whyso
from whyso.apps.lsp.diagnostics import Diagnostics
from whyso.apps.lsp.positions import Positions
from whyso.authoring.files import is_kb

MOST_STATEMENTS = 10
LONGEST_STATEMENT = 600
COMPLETION_KINDS = {
    "value": types.CompletionItemKind.EnumMember,
    "attribute": types.CompletionItemKind.Variable,
    "rule": types.CompletionItemKind.Reference,
    "function": types.CompletionItemKind.Function,
    "keyword": types.CompletionItemKind.Keyword,
}
AtPosition = (
    types.HoverParams
    | types.DefinitionParams
    | types.ReferenceParams
    | types.PrepareRenameParams
    | types.RenameParams
)


class Refusal(JsonRpcException):
    CODE = types.LSPErrorCodes.RequestFailed


def serve(limits: whyso.Limits, incoming: BinaryIO, outgoing: BinaryIO) -> None:
    # Applying partial changes, pygls would end lines at form feeds and U+2028, which clients do not.
    server = LanguageServer("whyso", version("whyso"), types.TextDocumentSyncKind.Full)
    models = whyso.Workspace(limits=limits)
    diagnostics = Diagnostics(server, models, limits)
    _follow_files(server, models, diagnostics)
    _answer_requests(server, models, diagnostics.open)
    # A refused rename is an answer, but pygls would log it with a traceback.
    logging.getLogger("pygls.protocol.json_rpc").addFilter(
        lambda record: not (record.exc_info and isinstance(record.exc_info[1], Refusal))
    )
    server.start_io(incoming, outgoing)


def _follow_files(server: LanguageServer, models: whyso.Workspace, diagnostics: Diagnostics) -> None:
    @server.feature(types.INITIALIZED)
    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def set_folders(_: types.InitializedParams | types.DidChangeWorkspaceFoldersParams) -> None:
        folders = [to_fs_path(uri) for uri in server.workspace.folders] or [server.workspace.root_path]
        models.folders = list(filter(None, folders))

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
        path = to_fs_path(uri := params.text_document.uri)
        if path and is_kb(path):
            models.set_text(path, server.workspace.get_text_document(uri).source)
            diagnostics.open[uri] = path
            diagnostics.refresh()

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        if path := diagnostics.open.get(params.text_document.uri):
            diagnostics.saved(path)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        if path := diagnostics.open.pop(params.text_document.uri, None):
            models.set_text(path, None)
            diagnostics.refresh()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def changed_on_disk(_: types.DidChangeWatchedFilesParams) -> None:
        diagnostics.refresh()


def _answer_requests(server: LanguageServer, models: whyso.Workspace, paths: dict[str, str]) -> None:
    def name_at(params: AtPosition) -> tuple[whyso.Mention, whyso.Index, Positions] | None:
        if path := paths.get(params.text_document.uri):
            index, positions = models.index(path), Positions(models, server.workspace)
            if mention := index.mention_at(path, *positions.place(path, params.position)):
                return mention, index, positions
        return None

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        if not (found := name_at(params)):
            return None
        mention, index, positions = found
        text = _described(index.definition(mention.name, mention.kind))
        return types.Hover(
            types.MarkupContent(types.MarkupKind.Markdown, text), positions.range(mention.span)
        )

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    def definition(params: types.DefinitionParams) -> list[types.Location] | None:
        if not (found := name_at(params)):
            return None
        mention, index, positions = found
        return positions.locations(index.definition(mention.name, mention.kind).places)

    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    def references(params: types.ReferenceParams) -> list[types.Location] | None:
        if not (found := name_at(params)):
            return None
        mention, _, positions = found
        return positions.locations(
            each.span
            for each in models.references(mention)
            if params.context.include_declaration or each.role != "declaration"
        )

    @server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
    def prepare_rename(params: types.PrepareRenameParams) -> types.Range | None:
        found = name_at(params)
        return found[2].range(found[0].span) if found else None

    @server.feature(types.TEXT_DOCUMENT_RENAME)
    def rename(params: types.RenameParams) -> types.WorkspaceEdit:
        if not (found := name_at(params)):
            raise Refusal("only an attribute or a rule can be renamed")
        mention, _, positions = found
        try:
            edits = models.rename(mention, params.new_name)
        except whyso.Error as error:
            raise Refusal(f"{error.problems[0].cause}; {error.problems[0].hint}") from None
        changes: dict[str, list[types.TextEdit]] = {}
        for span, text in edits:
            own = changes.setdefault(positions.uri(span.source.name), [])
            own.append(types.TextEdit(positions.range(span), text))
        return types.WorkspaceEdit(changes)

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["{", "."]))
    def complete(params: types.CompletionParams) -> list[types.CompletionItem] | None:
        if not (path := paths.get(params.text_document.uri)):
            return None
        positions = Positions(models, server.workspace)
        line, column = positions.place(path, params.position)
        if not (found := models.completions(path, line, column)):
            return []
        typed = types.Range(positions.position(path, line, column - found[0].typed), params.position)
        return [
            types.CompletionItem(
                text,
                kind=COMPLETION_KINDS[kind],
                detail=detail,
                sort_text=f"{place:06}",
                text_edit=types.TextEdit(typed, text),
            )
            for place, (text, kind, detail, _) in enumerate(found)
        ]


def _described(definition: whyso.Definition) -> str:
    """All of it is one block of code, so that nothing that the author wrote is taken for Markdown."""
    lines = [definition.heading]
    lines += [f'  "{definition.question}"'] if definition.question else []
    lines += [f"  unit {definition.unit}"] if definition.unit else []
    for span in definition.statements[:MOST_STATEMENTS]:
        text = span.text if len(span.text) <= LONGEST_STATEMENT else f"{span.text[:LONGEST_STATEMENT]} ..."
        lines += ["", f"# {os.path.basename(span.source.name)}:{span.line}", text]
    if (more := len(definition.statements) - MOST_STATEMENTS) > 0:
        lines += ["", f"# and {more:,} more"]
    code = "\n".join(lines)
    fence = "`" + max(["``", *re.findall("`+", code)], key=len)
    return f"{fence}kb\n{code}\n{fence}"
