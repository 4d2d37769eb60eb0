"""Hugin's limited-memory influence diagrams (LIMIDs), in which a decision knows only its parents.

A classic influence diagram leaves out the arrows from what is only remembered, and a file does not say which
kind it is. Here nothing is forgotten. The two agree if what a decision would forget is not *requisite*: if,
given its parents, that is d-separated from the utilities that the decision affects (Lauritzen and Nilsson,
2001).
"""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping

from whyso.formats.networks.decision_order import in_order
from whyso.formats.networks.nodes import Family, Kind
from whyso.language.errors import listed
from whyso.language.graphs import reachable


def note_what_is_remembered(families: Mapping[str, Family]) -> None:
    if all(family.child.kind is not Kind.UTILITY for family in families.values()):
        return
    known: dict[str, None] = {}
    for decision, news in in_order(families):
        known |= dict.fromkeys(node.name for node in news)
        connected = _connected_to_payoff(decision.name, families)
        if forgotten := [name for name in known if name in connected]:
            message = (
                f"the decision {decision.name} remembers {listed(forgotten)}, although no arrow says so."
                " A solver with limited memory (a LIMID) may find another policy"
            )
            span = families[decision.name].span
            warnings.warn_explicit(message, UserWarning, span.source.name, span.line, module="whyso")


def _connected_to_payoff(decision: str, families: Mapping[str, Family]) -> set[str]:
    """What is d-connected to a utility below the decision, given it and its parents: Bayes ball."""
    parents = {name: [each.name for each in family.parents] for name, family in families.items()}
    children = defaultdict(list)
    for name, own in parents.items():
        for parent in own:
            children[parent].append(name)
    given = {decision, *parents[decision]}

    def onward(visit: tuple[str, bool]) -> Iterator[tuple[str, bool]]:
        name, is_from_parent = visit
        if name not in given:
            yield from ((child, True) for child in children[name])
        if is_from_parent == (name in given):
            yield from ((parent, False) for parent in parents[name])

    below = reachable([decision], children.__getitem__)
    utilities = [(name, False) for name in below if families[name].child.kind is Kind.UTILITY]
    return {name for name, _ in reachable(utilities, onward)} - given
