"""The models in some folders, as an editor holds them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache

from whyso.authoring import renaming
from whyso.authoring.analysis import Analysis
from whyso.authoring.completion import Completion, completions
from whyso.authoring.files import Buffers, Stamp, as_read, is_kb
from whyso.authoring.index import Index
from whyso.authoring.mentions import Mention
from whyso.authoring.renaming import Replacement
from whyso.authoring.substitution import is_substitution
from whyso.formats.loader import collection_paused
from whyso.language.checks.problems import MOST_PROBLEMS
from whyso.language.draft import Draft
from whyso.language.graphs import reachable
from whyso.language.limits import Limits

FilePath = str | os.PathLike[str]
USUAL_LIMITS = Limits()


class Workspace:
    """Finds problems, names and completions in files that need be neither saved nor finished.

    The models that `use` a file are looked for under `folders`, beside that file and among the unsaved texts.
    Lines and columns count from 1, as those of a span do. Nothing is written to the disk.
    """

    def __init__(self, folders: Iterable[FilePath] = (), *, limits: Limits = USUAL_LIMITS) -> None:
        self.folders = [os.path.abspath(folder) for folder in folders]
        """Those that are searched for `.kb` files. The list may be replaced."""
        self._limits = limits
        self._texts: dict[str, str] = {}
        self._drafts: dict[str, Draft] = {}
        self._models: dict[str, Analysis] = {}
        self._last_with_names: dict[str, Analysis] = {}
        self._uses: dict[str, tuple[Stamp, list[str]]] = {}
        self._listed: list[str] | None = None

    def set_text(self, path: FilePath, text: str | None) -> None:
        """Read this text in place of the file from now on. With None, read the file again."""
        real = os.path.realpath(path)
        if text is None or real not in self._texts:
            self._listed = None
        if text is None:
            self._texts.pop(real, None)
            self._models.pop(os.path.abspath(path), None)
            self._drafts.pop(os.path.abspath(path), None)
            self._last_with_names.pop(os.path.abspath(path), None)
        else:
            self._texts[real] = text

    def text(self, path: FilePath) -> str:
        """The text that was set, or else that of the file."""
        return self._buffers().text(os.fspath(path))

    def index(self, path: FilePath) -> Index:
        """The model of a file, which is loaded again only if one of its files has changed.

        A file without goals or tests that does not load alone is taken as part of a model that uses it.
        """
        return Index(self._context(path))

    def completions(self, path: FilePath, line: int, column: int) -> list[Completion]:
        """The values, names and functions that may be written at a position, in that order."""
        model = self._context(path)
        if model.problems and not model.vocabulary.attributes:
            model = self._last_with_names.get(model.path, model)
        *above, own = as_read(self.text(path)).split("\n")[: max(line, 1)]
        return completions("\n".join([*above, own[: column - 1]]), model)

    def references(self, mention: Mention) -> list[Mention]:
        """Every mention of the same attribute or rule, in all the models that share it."""
        return _mentions_in(self._sharing(mention), mention)

    def rename(self, mention: Mention, name: str) -> list[Replacement]:
        """The edits that rename it everywhere. A rename that could change an answer is a `ModelError`."""
        written, models = renaming.new_spelling(name), self._sharing(mention)
        renaming.check_renamable(mention, models)
        renaming.check_free(mention, written.strip("`"), models)
        edits = [renaming.edit_of(each, written) for each in _mentions_in(models, mention)]
        if in_doubt := [model for model in models if not is_substitution(model, edits)]:
            # The edited models are dropped before the collector would search them.
            with collection_paused():
                self._check_edited(in_doubt, edits, mention, written.strip("`"))
        return edits

    def _check_edited(
        self, models: list[Analysis], edits: list[Replacement], mention: Mention, new: str
    ) -> None:
        buffers = self._texts | renaming.applied(edits), dict(self._drafts), self._limits
        for model in models:
            renaming.check_same(model, Analysis(model.path, Buffers(*buffers)), mention, new)

    def _buffers(self) -> Buffers:
        return Buffers(self._texts, self._drafts, self._limits)

    def _model(self, path: FilePath) -> Analysis:
        path = os.path.abspath(path)
        if path not in self._models or not self._models[path].is_current:
            self._models[path] = Analysis(path, self._buffers())
            if self._models[path].vocabulary.attributes:
                self._last_with_names[path] = self._models[path]
        return self._models[path]

    def _context(self, path: FilePath) -> Analysis:
        own = self._model(path)
        # No other file can mend a fault of syntax.
        syntax = {problem for draft in own.buffers.drafts for problem in draft.problems}
        if syntax.issuperset(own.problems) or own.stands_alone:
            return own
        for user in map(self._model, self._users(os.path.realpath(path))):
            if user.is_whole and len(user.problems) < MOST_PROBLEMS:
                places = (os.path.realpath(each.span.source.name) for each in user.problems if each.span)
                if sum(place in own.stamps for place in places) < len(own.problems):
                    return user
        return own

    def _sharing(self, mention: Mention) -> list[Analysis]:
        """The models that read a file with this name in it, and that have the name."""
        self._listed = None
        name, kind = mention.name, mention.kind
        real, users = cache(os.path.realpath), cache(self._users)

        @cache
        def files_with_name(path: str) -> set[str]:
            model = self._model(path)
            sources = {each.span.source for each in model.mentions_of(name, kind)}
            return {real(source.name) for source in sources} & model.stamps.keys()

        def linked(path: str) -> Iterator[str]:
            # A used file is a model too. Its own tests, and what is amended away, are read only there.
            used = {file for file in self._model(path).stamps if is_kb(file) and files_with_name(file)}
            for file in sorted(files_with_name(path) | used):
                yield from (file, *users(file))

        first = real(mention.span.source.name)
        return [self._model(path) for path in reachable([first, *users(first)], linked) if is_kb(path)]

    def _users(self, real: str) -> list[str]:
        """The files that use this one, directly or not."""
        if self._listed is None:
            self._listed = [file for folder in self.folders for file in _kb_files(folder)]
        buffers, users = self._buffers(), dict[str, list[str]]()
        beside = map(os.path.realpath, filter(is_kb, buffers.neighbours(real)))
        for file in sorted({*self._listed, *beside, *filter(is_kb, self._texts)}):
            stamp = buffers.stamp(file)
            if file not in self._uses or self._uses[file][0] != stamp:
                self._uses[file] = stamp, buffers.uses(file)
            for used in self._uses[file][1]:
                users.setdefault(used, []).append(file)
        return [file for file in reachable([real], lambda each: users.get(each, ())) if file != real]


def _kb_files(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        yield from (os.path.realpath(os.path.join(parent, name)) for name in files if is_kb(name))


def _mentions_in(models: Iterable[Analysis], mention: Mention) -> list[Mention]:
    real = cache(os.path.realpath)
    every = (each for model in models for each in model.mentions_of(mention.name, mention.kind))
    distinct = {(real(each.span.source.name), each.span.start): each for each in every}
    return [distinct[place] for place in sorted(distinct)]
