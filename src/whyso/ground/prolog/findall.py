"""The lists that `findall` can give when it is uncertain which of its solutions hold."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from whyso.ground.limits import foresee
from whyso.ground.nodes import Node, Term
from whyso.ground.tabling import Tables
from whyso.language.source import Span
from whyso.language.terms import CONS, NIL, Compound, LogicTerm

# Towards the grounding limit. Each list is tried in the rest of its clause, and most become answers.
UNCERTAIN_LIST_COST = 30
Partial = tuple[LogicTerm, frozenset[Term]]
"""The end of a list, and the conditions taken to hold in it that earlier members have too."""


def possible_lists(
    members: Sequence[tuple[LogicTerm, Term]], tables: Tables, span: Span
) -> dict[LogicTerm, Term]:
    """Each list of the items whose conditions hold, with the condition under which it is that list.

    Lists are built from the end, so that they share their tails. Members with one condition are in or
    out together, and equal lists merge: n equal items give n + 1 lists, not 2 ** n.
    """
    graph = tables.graph
    items, terms = Counter(item for item, _ in members), Counter(term for _, term in members)
    # Each member that shares neither its item nor its condition doubles the number of lists.
    doublings = sum(isinstance(term, Node) and items[item] == terms[term] == 1 for item, term in members)
    foresee(UNCERTAIN_LIST_COST * (2 ** min(doublings, 60) - 1), tables.limits, span)
    backwards = list(enumerate(members))[::-1]
    first_use = {term: place for place, (_, term) in backwards}
    decided: set[Term] = set()
    lists: dict[Partial, Term] = {(NIL, frozenset()): True}
    for place, (item, term) in backwards:
        is_open = isinstance(term, Node) and term not in decided
        decided.add(term)
        tables.spend(span, len(lists) * (UNCERTAIN_LIST_COST if is_open else 1))
        longer: dict[Partial, list[Term]] = {}
        for (tail, holding), condition in lists.items():
            options = (
                {True: term, False: graph.negation(term)}
                if is_open
                else {term is True or term in holding: True}
            )
            for holds, literal in options.items():
                kept = holding | {term} if holds and first_use[term] < place else holding - {term}
                key = Compound(CONS, (item, tail)) if holds else tail, kept
                longer.setdefault(key, []).append(graph.all_of((condition, literal)))
        lists = {key: graph.any_of(conditions) for key, conditions in longer.items()}
    return {found: condition for (found, _), condition in lists.items()}
