"""One draft from a model and every file that it uses."""

from __future__ import annotations

from collections.abc import Iterator

from whyso.formats.model_files import ModelFiles
from whyso.language.checks.problems import Problems
from whyso.language.draft import (
    Amendment,
    DecisionModel,
    Draft,
    DraftTest,
    FactFile,
    Ontology,
    Statement,
    TableFile,
    Title,
    Use,
)
from whyso.language.errors import ModelError
from whyso.language.graphs import reachable
from whyso.language.limits import Limits, past_limit
from whyso.language.model import Goal


def gather(top: Draft, top_name: str, files: ModelFiles, limits: Limits) -> Draft:
    """Each `use` gives way to the statements of its file, and each amendment replaces its target."""
    whole = Draft()
    whole.imported = top.imported
    open_files: list[tuple[Iterator[Statement], str]] = []
    names = {files.identity(top_name): top_name} if top_name else {}
    uses: dict[str, list[str]] = {}
    amendments: list[tuple[Amendment, str]] = []
    all_found = True

    def enter(draft: Draft, name: str) -> None:
        whole.problems += draft.problems
        whole.quoted += draft.quoted
        whole.quoted_in_tests += draft.quoted_in_tests
        whole.doubtful |= draft.doubtful
        whole.braced |= draft.braced
        open_files.append((iter(draft.statements), name))

    enter(top, top_name)
    while open_files:
        statements, name = open_files[-1]
        statement = next(statements, None)
        if statement is None:
            open_files.pop()
        elif isinstance(statement, Use):
            used, span = files.beside(name, statement.path.text), statement.path.span
            is_new = (identity := files.identity(used)) not in names
            uses.setdefault(name, []).append(names.setdefault(identity, used))
            if not is_new:
                continue
            if len(open_files) > limits.use_depth:
                raise past_limit("use_depth", f"files use files more than {limits.use_depth} deep", span)
            try:
                enter(files.draft(used, span, limits), used)
            except ModelError as error:
                whole.problems += error.problems
                all_found = False
        elif isinstance(statement, Amendment):
            amendments.append((statement, name))
        elif isinstance(statement, FactFile | TableFile):
            beside = statement.path._replace(text=files.beside(name, statement.path.text))
            whole.statements.append(statement._replace(path=beside))
        elif len(open_files) == 1 or not isinstance(statement, Title | Goal | DraftTest):
            whole.statements.append(statement)
    if not all_found:
        # Every name that the missing file would have brought would be reported as unknown.
        Problems(whole.problems).raise_if_any()
    if DecisionModel in map(type, whole.statements):
        from whyso.formats.dmn.translation import translate

        translate(whole, isinstance(next(iter(top.statements), None), DecisionModel), files, limits)
    if amendments:
        from whyso.language.amendments import amend

        def used_by(name: str) -> frozenset[str]:
            return frozenset(reachable([name], lambda each: uses.get(each, ()))) - {name}

        amend(whole, [(amendment, used_by(name)) for amendment, name in amendments])
    if TableFile in map(type, whole.statements):
        from whyso.formats.sheets.rows import read_table_files

        read_table_files(whole, files.on_disk, limits)
    _translate_ontologies(whole, limits)
    return whole


def _translate_ontologies(draft: Draft, limits: Limits) -> None:
    """All together, since one may give the axioms for the facts of another."""
    if ontologies := [statement for statement in draft.statements if isinstance(statement, Ontology)]:
        from whyso.formats.owl.translation import translate

        others = [statement for statement in draft.statements if not isinstance(statement, Ontology)]
        translated = translate(ontologies, others, limits)
        draft.statements = [*translated.statements, *others]
        draft.problems += translated.problems
        draft.quoted += translated.quoted
