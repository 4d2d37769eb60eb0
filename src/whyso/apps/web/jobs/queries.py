"""Answers to cases, as the API gives them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import whyso
from whyso.apps import results
from whyso.apps.web.refusals import Refusal
from whyso.tables import json_text

Case = Mapping[str, Any]


def query(kb: whyso.KnowledgeBase, goals: Sequence[str], given: Case) -> dict[str, Any]:
    return kb.query(*goals, given=given).to_dict()


def explain(
    kb: whyso.KnowledgeBase, goals: Sequence[str], given: Case, depth: int | None, *views: bool
) -> dict[str, Any]:
    return results.explained(kb.query(*goals, given=given), depth, *views)


def each_row(kb: whyso.KnowledgeBase, goals: Sequence[str], given: Case, rows: Sequence[Case]) -> bytes:
    """JSON with the answers for each row, or its error if the row is at fault."""
    found = kb.query_many(({**given, **row} for row in rows), *goals)
    replies = [Refusal.of(each).to_dict() if isinstance(each, whyso.Error) else each for each in found]
    return json_text.dumps({"rows": replies}).encode()
