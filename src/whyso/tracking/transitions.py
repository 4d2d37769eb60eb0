"""What a method of tracking does with one slice: the seam between the tracker and its three methods."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.engine.runs import Run
from whyso.engine.schedule import Schedule
from whyso.evaluate.answers import Figure
from whyso.ground.nodes import Node
from whyso.language.errors import Error
from whyso.language.source import Span
from whyso.tables.columns import Column, Mask
from whyso.tracking.slices import Slice

Floats = NDArray[np.float64]
Figures = dict[Figure, Column]
VALUE: Figure = ("value", None)
MEAN: Figure = ("mean", None)
SD: Figure = ("sd", None)


class Unsuited(Exception):
    """The method cannot take this slice, because of these nodes if any are named."""

    def __init__(self, reason: str, nodes: Sequence[Node] = ()) -> None:
        self.reason, self.nodes = reason, nodes
        self.span: Span | None = None


class Estimates(NamedTuple):
    figures: Mapping[Node, Figures]
    """By readout. A number has the figure `VALUE`, and a standard error is the field's name and `_error`."""
    faults: Iterable[tuple[Node, Mask]] = ()
    """The outcomes that are faults, and the rows where they have a chance."""


class Advance(NamedTuple):
    belief: Any
    """The belief that the last possible row passes on."""
    rows: int
    """How many rows come before the first impossible one. The later fields hold only if all rows do."""
    log_weight: float
    estimates: Callable[[], Estimates]
    trace: Any = None
    """What smoothing needs."""
    failure: Error | None = None
    """Why the next row could not be done, unless its evidence is impossible."""


class Transition(ABC):
    """Takes a belief through the rows of one slice. Rows and beliefs can be pickled."""

    steps: Schedule
    """The certain nodes that the run of the rows must have."""
    width: int
    """About how many numbers each row takes."""

    def __init__(self, own: Slice) -> None:
        self.slice = own

    @abstractmethod
    def forward(self, run: Run, belief: Any, keeps_trace: bool = False) -> Advance:
        """The prologue is given the belief None."""

    @abstractmethod
    def backward(self, run: Run, trace: Any, later: Any) -> tuple[Any, Estimates]:
        """The message for the slice before, and the smoothed estimates. After the last row it is None."""
