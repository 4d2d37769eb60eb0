"""Frames of discernment as nodes of the ground graph, and the questions that are put to them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from whyso.ground.nodes import Claim, Measured, Node, Terms
from whyso.language.model import Measure
from whyso.language.source import Span
from whyso.language.types import Value
from whyso.language.values import Instance

FIELDS = ("belief", "plausibility", "pignistic")


class Source(NamedTuple):
    claim: Claim
    sets: tuple[int, ...]
    """A bit for each value of the frame."""


class Frame(Measured):
    """An attribute's frame. The children are the masses of each source's sets, 0 if it is silent."""

    __slots__ = ("instance", "most_sets", "sources", "span")
    values: tuple[Value, ...]

    def __init__(
        self,
        children: Terms,
        instance: Instance,
        values: tuple[Value, ...],
        sources: tuple[Source, ...],
        span: Span,
        most_sets: int,
    ) -> None:
        super().__init__(children, Measure.MASS, values)
        self.instance = instance
        self.sources = sources
        self.span = span
        self.most_sets = most_sets

    @property
    def details(self) -> tuple[Hashable, ...]:
        return self.instance, self.values, self.sources, self.span, self.most_sets


class Question(NamedTuple):
    """An attribute or a condition that depends on some frames, and the values to weigh."""

    nodes: tuple[Node, ...]
    """Those that depend on a frame, children first. The last is what is asked about."""
    frames: tuple[Frame, ...]
    leaves: tuple[Node, ...]
    """The certain nodes that they read."""
    values: tuple[Value, ...]
