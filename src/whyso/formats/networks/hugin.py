"""The reader of Hugin's NET language, as Hugin, SamIam, bnlearn, gRain and aGrUM write it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from whyso.formats.networks.builder import (
    LAYOUT,
    NETWORK_COMMENT,
    ROUNDING,
    NetworkBuilder,
    exact_numbers,
    numbers,
    unsupported,
)
from whyso.formats.networks.c_syntax import unexpected, without_comments
from whyso.formats.networks.forgetting import note_what_is_remembered
from whyso.formats.networks.nodes import Family, Kind, Notes
from whyso.language.draft import Draft, Text
from whyso.language.errors import ModelError
from whyso.language.limits import Limits
from whyso.language.source import Source, Span

# Some tools escape a quote with a backslash. To others a backslash is plain, even as the last character.
STRING = r'"(?:[^"\\]++|\\(?!"[ \t]*+;[ \t]*+\n)[\\"]|\\)*+"'
COMMENT = re.compile(rf"({STRING})|%.*+")
ATTRIBUTE = re.compile(rf'([^\s={{}};"]++)\s*+=\s*+((?:[^;"{{}}=]++|{STRING}|=)*+);\s*+')
OPENING = re.compile(r'([^{}";]*+)\{\s*+')
CLOSING = re.compile(r"\}[\s;]*+")
ITEM = re.compile(rf'{STRING}|[^\s(),"]++')
NODE = re.compile(r"(?:(discrete|continuous)\s++)?(node|decision|utility|function)\s++(\S++)")
POTENTIAL = re.compile(r"potential\s*+\(([^|()]*+)\|?([^|()]*+)\)")
INSTANCE = re.compile(r"(instance|temporal)\s++([^\s:(={]++)")

SPELLING = "whyso_name"
"""The attribute that holds a node's name where that is not an identifier."""
LEVELS = "whyso_levels"
"""The attribute that holds the numbers of states where Hugin would not take them."""
KINDS = {"node": Kind.CHANCE, "decision": Kind.DECISION, "utility": Kind.UTILITY}


class Block(NamedTuple):
    heading: str
    span: Span
    attributes: dict[str, Text]

    def items(self, attribute: str) -> list[str]:
        """The strings or bare words of an attribute, if it is there."""
        found = ITEM.findall(self.attributes[attribute].text) if attribute in self.attributes else []
        return [re.sub(r'\\([\\"])', r"\1", item[1:-1]) if item[0] == '"' else item for item in found]

    def text(self, attribute: str) -> str:
        return " ".join(self.items(attribute))


def parse(source: Source, limits: Limits) -> Draft:
    builder = NetworkBuilder(source, limits)
    potentials: list[tuple[re.Match[str], Block]] = []
    names: dict[str, str] = {}
    for block in _blocks(source):
        with builder.problems:
            if node := NODE.fullmatch(block.heading):
                names[node[3]] = _add_node(node, block, builder)
            elif potential := POTENTIAL.fullmatch(block.heading):
                potentials.append((potential, block))
            elif block.heading == "net":
                builder.add_title(block.text("name"), block.span)
                if block.text("HR_Desc"):
                    builder.pass_over(NETWORK_COMMENT)
            else:
                raise ModelError(
                    "expected net, node NAME or potential (...)", block.span, "is this a Hugin file?"
                )
    builder.finish_nodes('declare each as in node rain { states = ("yes" "no"); }')
    for potential, block in potentials:
        with builder.problems:
            children, parents = (side.replace(",", " ").split() for side in potential.groups())
            if len(children) != 1:
                hint = "write potential (child | parent parent)"
                raise ModelError("a potential must be about one node", block.span, hint)
            family = builder.family([names.get(name, name) for name in children + parents], block.span)
            if family.child.kind is Kind.CONTINUOUS:
                _add_normals(block, family, names, builder)
            elif family.child.kind is not Kind.DECISION:
                _add_table(block, family, builder)
    builder.problems.raise_if_any()
    for name, bare in builder.nodes.items():
        if name not in builder.families and bare.kind in (Kind.CHANCE, Kind.UTILITY):
            _add_table(Block("", bare.span, {}), builder.family([name], bare.span), builder)
    draft = builder.finish("add potential (NAME) { data = normal(0, 1); }")
    note_what_is_remembered(builder.families)
    return draft


def _blocks(source: Source) -> Iterator[Block]:
    """A `class` is only a wrapping, so the blocks inside it are given as if it were not there."""
    text = without_comments(source.text, COMMENT) if "%" in source.text else source.text
    position = len(text) - len(text.lstrip())
    wrapping: Span | None = None
    in_class = False
    while position < len(text):
        if in_class and (skipped := CLOSING.match(text, position) or ATTRIBUTE.match(text, position)):
            in_class, position = skipped.re is ATTRIBUTE, skipped.end()
            continue
        if other := INSTANCE.match(text, position):
            kind = "an instance of another network" if other[1] == "instance" else "a temporal clone"
            raise unsupported(other[2], kind, Span(source, *other.span()))
        opening = OPENING.match(text, position)
        if not opening:
            raise unexpected(source, position, "net, node NAME or potential (...)", "is this a Hugin file?")
        heading = opening[1].rstrip()
        span, position = Span(source, position, position + len(heading)), opening.end()
        if heading.split()[:1] == ["class"]:
            if wrapping:
                raise ModelError("this file has several classes", span, "save one flat network from Hugin")
            wrapping, in_class = span, True
            continue
        attributes: dict[str, Text] = {}
        while found := ATTRIBUTE.match(text, position):
            place = Span(source, position, found.end(1))
            if found[1] in ("states", "data") and found[1] in attributes:
                raise ModelError(f'"{found[1]}" is written twice', place, "keep one")
            attributes[found[1]], position = Text(found[2], place), found.end()
        closing = CLOSING.match(text, position)
        if not closing:
            hint = 'end each attribute with ";", and check that braces and quotes come in pairs'
            raise unexpected(source, position, 'name = value; or "}"', hint)
        position = closing.end()
        yield Block(heading, span, attributes)
    if in_class:
        raise ModelError("this class is never closed", wrapping, 'add the missing "}"')


def _add_node(heading: re.Match[str], block: Block, builder: NetworkBuilder) -> str:
    prefix, keyword, identifier = heading.groups()
    if keyword not in KINDS or (prefix == "continuous" and keyword != "node"):
        raise unsupported(identifier, f"a {' '.join(filter(None, (prefix, keyword)))} node", block.span)
    kind = Kind.CONTINUOUS if prefix == "continuous" else KINDS[keyword]
    name = block.text(SPELLING) or identifier
    notes = Notes(block.text("label"), block.text("HR_Desc").replace("\\n", "\n"))
    if "position" in block.attributes:
        builder.pass_over(LAYOUT)
    if any(key.startswith("HR_State_") and block.text(key) for key in block.attributes):
        builder.pass_over("the notes on the states of", name)
    if kind in (Kind.UTILITY, Kind.CONTINUOUS):
        return builder.add_node(name, (), block.span, kind=kind, notes=notes).name
    listing, is_numeric = block.attributes.get("states"), block.text("subtype") in ("number", "interval")
    levels = exact_numbers(block.text("state_values" if is_numeric else LEVELS), block.span)
    span = listing.span if listing else None
    return builder.add_node(
        name, _states(block), block.span, span, kind=kind, notes=notes, levels=levels
    ).name


def _states(block: Block) -> list[str]:
    """States with no labels are named after their values, and failing that are numbered from 0."""
    labels = block.items("states")
    if any(labels):
        return labels
    subtype, values = block.items("subtype"), block.items("state_values")
    if subtype == ["boolean"]:
        return ["false", "true"]
    if subtype == ["interval"]:
        values = [f"{low} - {high}" for low, high in pairwise(values)]
    return values or [str(index) for index in range(len(labels))]


def _add_table(block: Block, family: Family, builder: NetworkBuilder) -> None:
    """The entries are weights, which are all equal if the file gives none. Utilities are then 0."""
    size, name = builder.table_size(family), family.child.name
    data = block.attributes.get("data")
    span = data.span if data else block.span
    is_utility = family.child.kind is Kind.UTILITY
    entries = data.text.replace("(", " ").replace(")", " ") if data else "0 " * size * is_utility
    if block.items("model_data"):
        # Hugin saves the table that it generated from the expressions, or an even one if it never did.
        if len(set(entries.split())) <= 1:
            hint = "compile the network in Hugin and save it with its generated tables"
            raise ModelError(f"the table of {name} is given only by expressions", block.span, hint)
        builder.pass_over("the equations of", name)
    if "experience" in block.attributes:
        builder.pass_over("the experience of", name)
    if is_utility:
        builder.add_utilities(family, entries, span)
        return
    weights = numbers(entries, size, span) if data else np.ones(size)
    rows = weights.reshape(-1, family.width)
    with np.errstate(all="ignore"):
        sums = rows.sum(axis=1, keepdims=True)
        usable = (rows >= 0).all(axis=1) & (sums[:, 0] > 0) & np.isfinite(sums[:, 0])
    if not usable.all():
        cause = f"the weights of {name}{family.case(int(np.argmin(usable)))} give no distribution"
        raise ModelError(cause, span, "write numbers from 0 up, with at least one above 0")
    builder.add_table(family, rows / np.where(abs(sums - 1) <= ROUNDING, 1, sums), lambda _: span)


def _add_normals(block: Block, family: Family, names: dict[str, str], builder: NetworkBuilder) -> None:
    """`normal(mean, variance)` for each case of the discrete parents. The mean is linear in the others."""
    from whyso.formats.networks.equations import add_normals

    if (data := block.attributes.get("data")) is None:
        raise ModelError(f"{family.child.name} has no distribution", block.span, "add data = normal(0, 1);")
    add_normals(family, data, names, builder)
