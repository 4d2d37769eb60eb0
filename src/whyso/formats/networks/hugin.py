"""The reader of Hugin's NET language, as Hugin, SamIam, bnlearn, gRain and aGrUM write it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from whyso.formats.networks.builder import ROUNDING, Family, NetworkBuilder, numbers, unsupported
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


class Block(NamedTuple):
    heading: str
    span: Span
    attributes: dict[str, Text]

    def items(self, attribute: str) -> list[str]:
        """The strings or bare words of an attribute, if it is there."""
        found = ITEM.findall(self.attributes[attribute].text) if attribute in self.attributes else []
        return [re.sub(r'\\([\\"])', r"\1", item[1:-1]) if item[0] == '"' else item for item in found]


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
                builder.add_title(" ".join(block.items("name")), block.span)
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
            _add_table(block, family, builder)
    builder.problems.raise_if_any()
    for name, bare in builder.nodes.items():
        if name not in builder.families:
            _add_table(Block("", bare.span, {}), builder.family([name], bare.span), builder)
    return builder.finish("")


def _blocks(source: Source) -> Iterator[Block]:
    """A `class` is only a wrapping, so the blocks inside it are given as if it were not there."""
    text = source.text
    if "%" in text:
        # Blanks of the same length keep every place in the text true.
        text = COMMENT.sub(lambda match: match[1] or " " * len(match[0]), text)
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
            raise _unexpected(source, position, "net, node NAME or potential (...)", "is this a Hugin file?")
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
            raise _unexpected(source, position, 'name = value; or "}"', hint)
        position = closing.end()
        yield Block(heading, span, attributes)
    if in_class:
        raise ModelError("this class is never closed", wrapping, 'add the missing "}"')


def _unexpected(source: Source, position: int, wanted: str, hint: str) -> ModelError:
    word = next(iter(source.text[position : position + 40].split()), "")
    found = f'found "{word}"' if word else "the file ends here"
    return ModelError(f"expected {wanted}, but {found}", Span(source, position, position + len(word)), hint)


def _add_node(heading: re.Match[str], block: Block, builder: NetworkBuilder) -> str:
    prefix, keyword, identifier = heading.groups()
    if keyword != "node" or prefix == "continuous":
        raise unsupported(identifier, f"a {prefix if keyword == 'node' else keyword} node", block.span)
    name = " ".join(block.items(SPELLING)) or identifier
    listing = block.attributes.get("states")
    return builder.add_node(name, _states(block), block.span, listing.span if listing else None).name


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
    """The entries are weights, which are all equal if the file gives none."""
    size, name = builder.table_size(family), family.child.name
    data = block.attributes.get("data")
    span = data.span if data else block.span
    if data:
        weights = np.array(numbers(data.text.replace("(", " ").replace(")", " "), size, span))
    else:
        weights = np.ones(size)
    # Hugin saves the table that it generated from the expressions, or an even one if it never did.
    if block.items("model_data") and (weights == weights[0]).all():
        hint = "compile the network in Hugin and save it with its generated tables"
        raise ModelError(f"the table of {name} is given only by expressions", block.span, hint)
    rows = weights.reshape(-1, family.width)
    with np.errstate(all="ignore"):
        sums = rows.sum(axis=1, keepdims=True)
        usable = (rows >= 0).all(axis=1) & (sums[:, 0] > 0) & np.isfinite(sums[:, 0])
    if not usable.all():
        cause = f"the weights of {name}{family.case(int(np.argmin(usable)))} give no distribution"
        raise ModelError(cause, span, "write numbers from 0 up, with at least one above 0")
    builder.add_table(family, rows / np.where(abs(sums - 1) <= ROUNDING, 1, sums), lambda _: span)
