"""Nodes that are more than a table of chances, as `.kb` text: decisions, utilities, quantities and steps.

The text is read as any `.kb` file is. So it means the same, explanations can quote it, and `convert` has it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from whyso.formats import kb
from whyso.formats.kb_text import Speller, cannot_name, table_lines
from whyso.formats.networks.nodes import Family, Kind, Node
from whyso.language.draft import Declaration, Statement
from whyso.language.errors import ModelError
from whyso.language.limits import Limits
from whyso.language.source import Source, Span

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Translation(Source):
    """The text that one node became. Every place in it is reported as that of the node."""

    def __init__(self, text: str, origin: Span) -> None:
        super().__init__(origin.source.name, text)
        self.origin = origin

    @cached_property
    def line_starts(self) -> Sequence[int]:
        return [0] * (self.origin.line - 1) + list(Source("", self.text).line_starts)

    def place(self, span: Span, with_column: bool = False) -> str:
        return self.origin.source.place(self.origin, with_column)


class Definitions:
    def __init__(self, nodes: Mapping[str, Node], limits: Limits) -> None:
        self.speller = Speller({name: node.type for name, node in nodes.items()})
        self.limits = limits
        self.texts: dict[str, str] = {}
        self.statements: list[Statement] = []

    def name(self, node: Node) -> str:
        _check_name(node)
        return self.speller.name(node.name) + (f"({node.step})" if node.step else "")

    def add(self, node: Node, lines: Iterable[str], span: Span) -> None:
        """The node itself is declared by the builder. A helper that the lines bring in is `hidden`."""
        text = "\n".join(lines)
        draft = kb.parse(Translation(text, span), self.limits)
        if draft.problems:
            raise ModelError.of(draft.problems)
        self.statements += [s for s in draft.statements if not isinstance(s, Declaration) or s.is_hidden]
        self.texts[node.name] = "\n\n".join(filter(None, (self.texts.get(node.name), text)))

    def table(self, keyword: str, family: Family, results: Sequence[Sequence[str]]) -> list[str]:
        """A `chance` or a `table` with these results in its rows, or the one result if it has no columns."""
        name, parents = self.name(family.child), family.parents
        if not parents:
            start = f"chance {name}:" if keyword == "chance" else f"let {name} ="
            return [" ".join([start, *results[0]])]
        cells = [
            list(parent.states) if parent.kind is Kind.CONTINUOUS else self.speller.cells(parent.name)
            for parent in parents
        ]
        return table_lines(f"{keyword} {name} given", list(map(self.name, parents)), cells, results)

    def add_chances(self, family: Family, weights: NDArray[np.float64]) -> None:
        results = self.speller.distributions(family.child.name, weights)
        self.add(family.child, self.table("chance", family, results), family.span)

    def add_values(self, family: Family, expressions: Iterable[str]) -> None:
        self.add(family.child, self.table("table", family, [[each] for each in expressions]), family.span)

    def add_constraint(self, node: Node, tests: Sequence[str], span: Span) -> None:
        """Rule out every case in which the node fails one of the tests, as evidence would."""
        within, condition = (
            f"`{node.name} in bounds`",
            " and ".join(f"{self.name(node)} {test}" for test in tests),
        )
        self.add(
            node,
            [f"let {within} = {condition}", "  hidden", f"factor {within}", "  yes -> 1", "  no  -> 0"],
            span,
        )

    def add_decision(self, node: Node, knowing: Sequence[Node], utilities: Sequence[Node]) -> None:
        _check_name(node)
        known = [f"  knowing {', '.join(map(self.name, knowing))}"] if knowing else []
        aim = f"  maximising {' + '.join(map(self.name, utilities))}"
        self.add(node, [*self.speller.declaration("decide", node.name), *known, aim], node.span)


def _check_name(node: Node) -> None:
    if cannot_name(node.name):
        raise ModelError(f"a rule cannot spell the name {node.name!r}", node.span, "rename it")
