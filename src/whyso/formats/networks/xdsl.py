"""The reader of GeNIe's XDSL: chance, decision, utility and equation nodes, and dynamic networks."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from whyso.formats.elements import Element, read_xml
from whyso.formats.networks.builder import (
    NetworkBuilder,
    distributions,
    exact_numbers,
    in_agrum_order,
    interval_names,
    numbers,
    unsupported,
)
from whyso.formats.networks.nodes import STEP, Family, Kind, Notes
from whyso.formats.networks.xdsl_notes import read_notes
from whyso.language.draft import Draft, DraftRule, Text
from whyso.language.errors import ModelError, listed
from whyso.language.expressions import Apply, Constant, Expression
from whyso.language.limits import Limits
from whyso.language.model import Conclusion, Measure, Origin
from whyso.language.source import Source
from whyso.language.types import Ordered, written
from whyso.language.types.levels import level_text

if TYPE_CHECKING:
    from numpy.typing import NDArray

AGRUM_MARK = "<!-- This network was created by pyAgrum"
KINDS = {"decision": Kind.DECISION, "utility": Kind.UTILITY, "mau": Kind.UTILITY, "equation": Kind.CONTINUOUS}
# Up to this many entries a table is quicker than a chain of causes, and it keeps the file's order of states.
LARGEST_EXPANSION = 1024

SPELLING, STATE_SPELLING, LEVELS = "whyso_name", "whyso_state_", "whyso_levels"
"""The properties that hold the names that are not identifiers, and the numbers of the states."""


def parse(source: Source, limits: Limits) -> Draft:
    root = read_xml(source)
    if root.tag != "smile":
        hint = "an XMLBIF file's name must end in .xml" if root.tag == "bif" else "is this a GeNIe file?"
        raise ModelError(f"expected <smile>, but found {root.span.text}>", root.span, hint)
    builder = NetworkBuilder(source, limits)
    titles = [genie.attributes.get("name") for part in root.all("extensions") for genie in part.all("genie")]
    builder.add_title(next(filter(None, titles), root.attributes.get("id", "")), root.span)
    nodes, notes = root.one("nodes").children, read_notes(root, builder)
    names = {_id(node): _properties(node).get(SPELLING, _id(node)) for node in nodes}
    sizes = {_id(node): len(node.all("state")) for node in nodes}
    for node in nodes:
        with builder.problems:
            _add_node(node, names[_id(node)], notes[_id(node)], sizes, builder)
    builder.finish_nodes("declare each in a <cpt>, with its states and probabilities")
    later = _temporal_definitions(root, names, builder)
    anchors = {names[_id(node)] for node in nodes if node.attributes.get("dynamic") == "anchor"}
    for node in nodes:
        with builder.problems:
            family = builder.family(
                [names.get(each, each) for each in (_id(node), *_parents(node))], node.span
            )
            if family.child.step:
                _add_steps(node, family, later.get(_id(node), {}), anchors, names, builder)
            elif repeated := [parent.name for parent in family.parents if parent.step]:
                cause = f"{family.child.name} is outside the temporal plate, unlike its parent {repeated[0]}"
                raise ModelError(cause, node.span, "move it into the plate, or make it a terminal node")
            else:
                DEFINITIONS[node.tag](node, family, builder)
    for node in root.one("nodes").all("equation"):
        with builder.problems:
            _add_bounds(node, names[_id(node)], root.attributes.get("rejectoutliers") == "true", builder)
    return builder.finish("")


def _id(node: Element) -> str:
    return node.attributes.get("id", "")


def _parents(node: Element) -> list[str]:
    parents = node.optional("parents")
    return parents.text.split() if parents else []


def _properties(node: Element) -> dict[str, str]:
    return {_id(each): "".join(each.pieces) for each in node.all("property")}


def _add_node(node: Element, name: str, notes: Notes, sizes: dict[str, int], builder: NetworkBuilder) -> None:
    if node.tag not in DEFINITIONS:
        raise unsupported(name, f"a {node.tag.replace('noisy', 'noisy-')} node", node.span)
    kind = KINDS.get(node.tag, Kind.CHANCE)
    step = STEP if node.attributes.get("dynamic") in ("plate", "terminal") else ""
    if step and kind is not Kind.CHANCE:
        raise unsupported(name, f"a {kind} node in a temporal plate", node.span)
    if any(not key.startswith("whyso_") for key in _properties(node)):
        builder.pass_over("the properties of", name)
    states, levels = (_intervals(node), []) if kind is Kind.CONTINUOUS else _states(node)
    entries = len(states)
    for parent in _parents(node):
        entries = min(entries * sizes.get(parent, 1), LARGEST_EXPANSION + 1)
    # GeNIe lists the strongest outcome first, and an ordered attribute has it last.
    if rising := node.tag == "noisymax" and entries > LARGEST_EXPANSION and not step:
        states, levels = states[::-1], levels[::-1]
    builder.add_node(name, states, node.span, kind=kind, notes=notes, levels=levels, rising=rising, step=step)


def _states(node: Element) -> tuple[list[str], list[float]]:
    """Their names, and their levels. States that have numbers need no names."""
    properties, bounds, points = _properties(node), node.optional("intervals"), node.optional("points")
    states = [properties.get(STATE_SPELLING + _id(state), _id(state)) for state in node.all("state")]
    numbered = bounds or points
    levels = exact_numbers(numbered.text if numbered else properties.get(LEVELS, ""), node.span)
    if numbered and not any(states):
        states = interval_names(levels) if bounds else list(map(level_text, levels))
    return states, levels


def _intervals(node: Element) -> list[str]:
    """The cells that a table has for an equation node. The outer ones take in what is beyond its bounds."""
    parts = [each for listing in node.all("discretization") for each in listing.all("interval")]
    if not parts:
        return []
    cuts = [cut for each in parts[:-1] for cut in exact_numbers(each.attributes.get("upper", "?"), each.span)]
    if cuts != sorted(set(cuts)) or not np.isfinite(cuts).all():
        raise ModelError(f"the intervals of {_id(node)} do not rise", node.span, "put them in order")
    above, below = ["", *(f">= {written(c)}" for c in cuts)], [*(f"< {written(c)}" for c in cuts), ""]
    return [" and ".join(filter(None, sides)) or "any" for sides in zip(above, below, strict=True)]


def _temporal_definitions(
    root: Element, names: dict[str, str], builder: NetworkBuilder
) -> dict[str, dict[int, Element]]:
    """For each node, by the order of their arcs."""
    found: dict[str, dict[int, Element]] = {}
    for dynamic in root.all("dynamic"):
        if not re.fullmatch(r"[0-9]{1,18}", slices := dynamic.attributes.get("numslices", "1")):
            raise ModelError(
                f'"{slices[:40]}" is not a number of slices', dynamic.span, 'write numslices="10"'
            )
        builder.slices = max(int(slices), 1)
        for node in dynamic.children:
            name, order = names.get(_id(node), ""), node.attributes.get("order", "")
            if name not in builder.nodes or not builder.nodes[name].step:
                cause = f"{_id(node) or 'this'} is not a node of the temporal plate"
                raise ModelError(cause, node.span, 'give it dynamic="plate" under <nodes>')
            if node.tag not in DEFINITIONS or node.tag in KINDS:
                raise unsupported(name, f"a {node.tag} node in a temporal plate", node.span)
            own = found.setdefault(_id(node), {})
            if not (order.isdecimal() and len(order) < 4 and int(order)) or int(order) in own:
                cause = f"this definition of {name} needs an order of its own"
                raise ModelError(cause, node.span, 'write order="1" for arcs from the step before')
            own[int(order)] = node
    return found


def _add_steps(
    node: Element,
    family: Family,
    later: dict[int, Element],
    anchors: set[str],
    names: dict[str, str],
    builder: NetworkBuilder,
) -> None:
    """A table for each step until every temporal arc has a start, and then one for all later steps.

    Its parents are the ordinary ones, and then those of each order in turn. An anchor is one only at step 0.
    """
    child, last = family.child, max(later, default=0)
    anchor = next((parent.name for parent in family.parents if parent.name in anchors), None)
    if anchor and 1 not in later:
        cause = f"{child.name} has no table for the steps after the first, where its parent {anchor} is gone"
        raise ModelError(cause, node.span, "save the model again from GeNIe")
    lagged = [(parent, 0) for parent in family.parents]
    for step in range(last + 1):
        if step in later:
            node = later[step]
            lagged = [(parent, lag) for parent, lag in lagged if parent.name not in anchors]
            for name in (names.get(each, each) for each in _parents(node)):
                if name not in builder.nodes or not builder.nodes[name].step:
                    cause = f"{name} is not a node of the temporal plate, so no temporal arc can start there"
                    raise ModelError(cause, node.span, 'give it dynamic="plate" under <nodes>')
                lagged.append((builder.nodes[name], step))
        child, *parents = (
            each._replace(step=str(step - lag) if step < last else f"{STEP} - {lag}" if lag else STEP)
            if each.step
            else each
            for each, lag in [(child, 0), *lagged]
        )
        DEFINITIONS[node.tag](node, Family(child, parents, node.span), builder)


def _add_utility(node: Element, family: Family, builder: NetworkBuilder) -> None:
    table = node.one("utilities")
    builder.add_utilities(family, table.text, table.span)


def _add_combination(node: Element, family: Family, builder: NetworkBuilder) -> None:
    """A weight for each utility among the parents, or an expression of them, for each case of the others."""
    utilities = [parent for parent in family.parents if parent.kind is Kind.UTILITY]
    cases = family.among([parent for parent in family.parents if parent.kind is not Kind.UTILITY])
    if formulas := [each for part in node.all("expressions") for each in part.children] or node.all(
        "expression"
    ):
        from whyso.formats.networks.equations import add_expressions

        add_expressions(family, [Text(each.text, each.span) for each in formulas], builder)
        return
    listing, count = node.one("weights"), builder.table_size(cases) * len(utilities)
    weights = exact_numbers(listing.text, listing.span)
    if len(weights) != count or not np.isfinite(weights).all():
        cause = f"expected {count} weights for {family.child.name}, but found {len(weights)}"
        raise ModelError(cause, listing.span, "give one finite number for each utility among its parents")
    names, each = list(map(builder.definitions.name, utilities)), iter(weights)
    sums = [
        [f"{written(next(each))} * {name}".removeprefix("1 * ") for name in names]
        for _ in range(cases.height)
    ]
    builder.definitions.add_values(cases, [" + ".join(terms) or "0" for terms in sums])


def _add_equation(node: Element, family: Family, builder: NetworkBuilder) -> None:
    from whyso.formats.networks.equations import add_equation

    definition = node.one("definition")
    add_equation(family, Text(definition.text, definition.span), builder)


def _add_bounds(node: Element, name: str, is_binding: bool, builder: NetworkBuilder) -> None:
    """Bounds only frame GeNIe's charts, unless the network is set to reject the samples that fall outside."""
    definition = node.one("definition")
    tests = [
        f"{sign} {written(bound)}"
        for sign, side in ((">=", "lower"), ("<=", "upper"))
        for bound in exact_numbers(definition.attributes.get(side, ""), definition.span)
        if abs(bound) != np.inf
    ]
    if tests and is_binding:
        builder.definitions.add_constraint(builder.nodes[name], tests, definition.span)
    elif tests:
        builder.pass_over("the bounds of", name)


def _add_general(node: Element, family: Family, builder: NetworkBuilder) -> None:
    table = node.one("probabilities")
    if len(family.parents) > 1 and AGRUM_MARK in builder.source.text[:200]:
        raise in_agrum_order(family.child.name, table.span)
    chances = numbers(table.text, builder.table_size(family), table.span)
    builder.add_table(family, chances, lambda _: table.span)


def _add_deterministic(node: Element, family: Family, builder: NetworkBuilder) -> None:
    listing, child = node.one("resultingstates"), family.child
    results = listing.text.split()
    size = builder.table_size(family)
    if len(results) != family.height:
        cause = f"expected {family.height} resulting states, but found {len(results)}"
        raise ModelError(cause, listing.span, "give one for each case of the parents")
    for result in results:
        if result not in child.states:
            hint = f"its states are {listed(child.states)}"
            raise ModelError(f'"{result}" is not a state of {child.name}', listing.span, hint)
    weights = np.zeros(size).reshape(-1, family.width)
    weights[np.arange(family.height), [child.states[result] for result in results]] = 1
    builder.add_table(family, weights, lambda _: listing.span)


def _add_noisy_max(node: Element, family: Family, builder: NetworkBuilder) -> None:
    """The parameters say what each state of each parent causes alone, and then the leak (Díez, 1993)."""
    listing = node.one("parameters")
    causes = _causes(node, family)
    found = numbers(listing.text, (len(causes) + 1) * family.width, listing.span)

    def subject(row: int) -> str:
        if row == len(causes):
            return f"{family.child.name} from the leak"
        place, state = causes[row]
        return f"{family.child.name} from {family.parents[place].name} = {state}"

    effects = distributions(np.reshape(found, (-1, family.width)), lambda row: (subject(row), listing.span))
    if not isinstance(family.child.type, Ordered):
        builder.table_size(family)
        by_cause = dict(zip(causes, effects, strict=False))
        table = effects[-1]
        for place, parent in enumerate(family.parents):
            own = np.array([by_cause[place, state] for state in parent.states])
            table = _stronger(table[..., None, :], own)
        builder.add_table(family, table, lambda _: listing.span)
        return
    span = listing.span
    outcomes = [Constant(state, span) for state in reversed(family.child.states)]
    conditions: list[Expression | None] = [
        Apply("=", (family.parents[at].atom, Constant(state, span)), span) for at, state in causes
    ]
    for condition, chances in zip([*conditions, None], effects.tolist(), strict=True):
        # The last outcome holds by itself. The leak names it all the same, so that there is always a rule.
        named = zip(outcomes, chances[:-1] if condition else chances, strict=False)
        conclusions = tuple(Conclusion(family.child.atom, o, Constant(p, span), span) for o, p in named if p)
        if conclusions:
            builder.draft.statements.append(
                DraftRule(Origin.RULE, condition, conclusions, Measure.CHANCE, node.span)
            )


def _causes(node: Element, family: Family) -> list[tuple[int, str]]:
    """For each row of parameters, the place of a parent and its state, in the order of the strengths."""
    listing = node.optional("strengths")
    if listing is None:
        return [(place, state) for place, parent in enumerate(family.parents) for state in parent.states]
    strengths = listing.text.split()
    causes: list[tuple[int, str]] = []
    for place, parent in enumerate(family.parents):
        states = {str(index): state for state, index in parent.states.items()}
        own = strengths[len(causes) : len(causes) + len(states)]
        if sorted(own) != sorted(states):
            cause = f"the strengths do not put the states of {parent.name} in an order"
            raise ModelError(cause, listing.span, f"list each number from 0 to {len(states) - 1} once")
        causes += [(place, states[index]) for index in own]
    if len(strengths) > len(causes):
        cause = f"expected {len(causes)} strengths, but found {len(strengths)}"
        raise ModelError(cause, listing.span, "give one for each state of each parent")
    return causes


def _stronger(one: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.float64]:
    """The distribution of the earlier of two independent outcomes. Subtraction would lose small chances."""

    def later(chances: NDArray[np.float64]) -> NDArray[np.float64]:
        tails = np.zeros_like(chances)
        tails[..., :-1] = np.cumsum(chances[..., :0:-1], axis=-1)[..., ::-1]
        return tails

    return one * (other + later(other)) + later(one) * other


DEFINITIONS: dict[str, Callable[[Element, Family, NetworkBuilder], None]] = {
    "cpt": _add_general,
    "deterministic": _add_deterministic,
    "noisymax": _add_noisy_max,
    "decision": lambda *_: None,
    "utility": _add_utility,
    "mau": _add_combination,
    "equation": _add_equation,
}
