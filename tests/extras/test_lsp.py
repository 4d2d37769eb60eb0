"""`whyso lsp` as a process, through pygls's client."""

import asyncio
import re
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient

WAIT_SECONDS = 60
BASE = 'ask âge: number from 0 "How old?"\r\nrule adult "😀 {âge}" if âge >= 18 then grown\r\n'
# The accent is a character of its own here, and the comment has what Python alone takes for line ends.
MAIN = 'use "base é.kb" # \x0c \u2028\nrequire a\u0302ge < 200 "😀😀 {a\u0302ge}"\n'
MAIN += 'test "a" given a\u0302ge = 20 expect grown\n'
REFORM = '\ufeffuse "../main.kb"\ngoal âge\n'


class Editor:
    def __init__(self, folder, encoding):
        self.folder, self.encoding = folder, encoding
        self.complaints = []
        self.client = LanguageClient("editor", "1")
        self.texts, self.shown, self.news, self.version = {}, {}, asyncio.Event(), 0

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def show(params):
            self.shown[params.uri] = params.diagnostics
            self.news.set()

        @self.client.feature(types.WINDOW_SHOW_MESSAGE)
        def complain(params):
            self.complaints.append(params.message)

    async def run(self, session):
        await self.client.start_io(sys.executable, "-m", "whyso", "lsp")
        general = types.GeneralClientCapabilities(position_encodings=[self.encoding])
        capabilities = types.ClientCapabilities(general=general)
        try:
            await self.client.initialize_async(
                types.InitializeParams(capabilities, root_uri=self.folder.as_uri())
            )
            self.client.initialized(types.InitializedParams())
            await asyncio.wait_for(session(self), WAIT_SECONDS)
        finally:
            await self.client.shutdown_async(None)
            self.client.exit(None)
            await self.client.stop()
        assert not self.complaints and self.client._server.returncode == 0

    def uri(self, name):
        return (self.folder / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def open(self, name):
        self.texts[name] = text = (self.folder / name).read_bytes().decode()
        item = types.TextDocumentItem(self.uri(name), "kb", 0, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, name, text):
        self.texts[name], self.version = text, self.version + 1
        document = types.VersionedTextDocumentIdentifier(self.version, self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def save(self, name):
        (self.folder / name).write_bytes(self.texts[name].encode())
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.document(name)))

    async def underlined(self, name, count):
        while self.uri(name) not in self.shown or len(self.shown[self.uri(name)]) != count:
            self.news.clear()
            await self.news.wait()
        return self.shown[self.uri(name)]

    def after(self, name, text):
        """The document, and the position that follows the first such text."""
        *above, own = (self.texts[name].partition(text)[0] + text).split("\n")
        codec, width = self._codec()
        return {
            "text_document": self.document(name),
            "position": types.Position(len(above), len(own.encode(codec)) // width),
        }

    def offset(self, text, position):
        lines, (codec, width) = text.split("\n"), self._codec()
        before = lines[position.line].encode(codec)[: position.character * width].decode(codec)
        return sum(len(line) + 1 for line in lines[: position.line]) + len(before)

    def covered(self, text, where):
        return text[self.offset(text, where.start) : self.offset(text, where.end)]

    def edited(self, text, edits):
        for edit in reversed(edits):
            text = (
                text[: self.offset(text, edit.range.start)]
                + edit.new_text
                + text[self.offset(text, edit.range.end) :]
            )
        return text

    def _codec(self):
        return ("utf-8", 1) if self.encoding == "utf-8" else ("utf-16-le", 2)


@pytest.fixture
def edit(tmp_path):
    folder = tmp_path / "my modèles #1"
    folder.mkdir()
    (folder / "base é.kb").write_bytes(BASE.encode())
    (folder / "variants").mkdir()
    (folder / "variants" / "reform.kb").write_bytes(REFORM.encode())
    (folder / "main.kb").write_bytes(MAIN.encode())
    return lambda session, encoding="utf-16": asyncio.run(Editor(folder, encoding).run(session))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
def test_names_are_followed_and_renamed_across_files(edit, encoding):
    async def session(editor):
        editor.open("main.kb")
        client, at = editor.client, editor.after("main.kb", "{a\u0302g")
        texts = {
            editor.uri("main.kb"): MAIN,
            editor.uri("base é.kb"): BASE,
            editor.uri("variants/reform.kb"): REFORM,
        }

        hover = await client.text_document_hover_async(types.HoverParams(**at))
        assert hover.contents.value == '```kb\nâge: number from 0\n  "How old?"\n```'
        assert editor.covered(MAIN, hover.range) == "a\u0302ge"
        hover = await client.text_document_hover_async(types.HoverParams(**editor.after("main.kb", "grown")))
        assert "# base é.kb:2\nrule adult" in hover.contents.value
        assert (
            await client.text_document_hover_async(types.HoverParams(**editor.after("main.kb", "req")))
            is None
        )

        (place,) = await client.text_document_definition_async(types.DefinitionParams(**at))
        assert (place.uri, editor.offset(BASE, place.range.start)) == (editor.uri("base é.kb"), 4)
        asked = types.ReferenceParams(types.ReferenceContext(include_declaration=False), **at)
        places = await client.text_document_references_async(asked)
        assert [editor.covered(texts[each.uri], each.range) for each in places] == ["âge"] * 2 + [
            "a\u0302ge"
        ] * 3 + ["âge"]

        done = await client.text_document_rename_async(types.RenameParams(**at, new_name="years"))
        assert {uri: editor.edited(texts[uri], edits) for uri, edits in done.changes.items()} == {
            uri: re.sub("âge|a\u0302ge", "years", text) for uri, text in texts.items()
        }
        with pytest.raises(JsonRpcException, match="grown is already a name"):
            await client.text_document_rename_async(types.RenameParams(**at, new_name="grown"))

        editor.type("main.kb", text := MAIN + 'let x = "😀" = gr')
        asked = types.CompletionParams(**editor.after("main.kb", "= gr"))
        grown = next(
            each for each in await client.text_document_completion_async(asked) if each.label == "grown"
        )
        assert editor.edited(text, [grown.text_edit]).endswith('"😀" = grown')

    edit(session, encoding)


def test_load_errors_follow_unsaved_text_and_results_follow_a_save(edit):
    async def session(editor):
        editor.open("main.kb")
        editor.open("base é.kb")
        await editor.underlined("main.kb", 0)
        editor.type("base é.kb", BASE.replace("grown", "growns"))
        (error,) = await editor.underlined("main.kb", 1)
        assert editor.covered(MAIN, error.range) == "grown" and 'did you mean "growns"?' in error.message

        text = BASE.replace("18", "21") + "if âge > 99 then not grown\r\n"
        editor.type("base é.kb", text)
        editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document("base é.kb")))
        await editor.underlined("main.kb", 0)
        (editor.folder / "base é.kb").write_bytes(text.encode())
        changed = types.FileEvent(editor.uri("base é.kb"), types.FileChangeType.Changed)
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([changed]))
        editor.save("main.kb")
        editor.save("main.kb")
        # The server answers while the commands run.
        assert await editor.client.text_document_hover_async(
            types.HoverParams(**editor.after("main.kb", "grown"))
        )
        assert not editor.shown[editor.uri("main.kb")]
        (failure,) = await editor.underlined("main.kb", 1)
        assert (failure.source, editor.covered(MAIN, failure.range)) == ("whyso test", "grown")
        (conflict,) = await editor.underlined("base é.kb", 1)
        assert (
            conflict.source == "whyso check" and "case: " in conflict.message and conflict.related_information
        )

        editor.type("main.kb", MAIN.replace("= 20", "= 30"))
        await editor.underlined("main.kb", 0)
        editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document("main.kb")))
        await editor.underlined("base é.kb", 0)

    edit(session)


def test_a_model_without_tests_is_checked_on_save(edit):
    async def session(editor):
        editor.open("base é.kb")
        editor.type("base é.kb", BASE + "if âge > 99 then not grown\r\n")
        editor.save("base é.kb")
        (conflict,) = await editor.underlined("base é.kb", 1)
        assert conflict.source == "whyso check" and conflict.related_information

    edit(session)
