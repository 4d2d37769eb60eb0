"""The index of a hash join. Each answer of a table goes under a *heading*: the values of the join keys."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from datetime import date
from typing import Any, Final

from whyso.ground.nodes import Node
from whyso.language.types import Ratio, shown
from whyso.memory.network.tables import ABSENT, Agenda, Index, Table
from whyso.memory.network.terms import state_of
from whyso.tables.columns import UNKNOWN

HASHED_ALIKE = frozenset({str, int, float, bool, date, Ratio})
"""Values of these classes are equal in the language only if they are in Python."""
NOWHERE: Final = "nowhere"
"""The heading where some term has no value, and so equals nothing."""


def heading(terms: tuple[Any, ...], ignores_case: Sequence[bool], wants_yes: bool) -> Hashable:
    """None if the terms may equal any others. The test is still made, so a heading may admit too much."""
    if None in terms:
        return NOWHERE
    if not HASHED_ALIKE.issuperset(map(type, terms)):
        is_unknown = any(isinstance(term, Node) and state_of(term) == UNKNOWN for term in terms)
        return NOWHERE if wants_yes and is_unknown else None
    if True not in ignores_case:
        return terms
    return tuple([shown(t).casefold() if folds else t for t, folds in zip(terms, ignores_case, strict=True)])


class JoinIndex(Table):
    """A support is the heading of an answer, and its term."""

    __slots__ = ("index",)

    def __init__(self, agenda: Agenda, home: dict[Any, Any], key: Hashable, order: int) -> None:
        Table.__init__(self, agenda, home, key, order)
        self.index = Index(agenda)

    def add(self, key: Any, support: Any, rank: int, times: int) -> None:
        self.index.file(support[0], key, support[1] if times > 0 else ABSENT)
