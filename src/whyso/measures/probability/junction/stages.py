"""What each stage of building a junction tree hands to the next."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Scope = tuple[int, ...]
"""The numbers of some distinct variables. It may be empty."""


class TooLarge(Exception):
    """No tree was found that fits in the memory allowed. The smallest one tried needs about this much."""

    def __init__(self, needed_bytes: int) -> None:
        super().__init__(needed_bytes)
        self.needed_bytes = needed_bytes


class Potential(NamedTuple):
    scope: Scope
    weights: Floats
    """One axis for each variable of the scope. Zeros are structural."""


class Tables(NamedTuple):
    """The non-zero entries of every factor: the inputs, then the outputs, then the potentials.

    Inputs and outputs count as tables of ones, and their positions are their slots in the message buffer.
    """

    sizes: Ints
    first_state: Ints
    """Numbers the states of all variables in one sequence."""
    starts: Ints
    """The scope of factor f is `variables[starts[f] : starts[f + 1]]`."""
    variables: Ints
    origin: Ints
    """The position at which each factor's dense table begins. Factors may share a table."""
    first: Ints
    last: Ints
    """The entries of factor f are `positions[first[f] : last[f]]`, with the same slice of `weights`."""
    positions: Ints
    weights: Floats


class Graph(NamedTuple):
    """The factors that still matter, over the variables that still have a choice of states."""

    sizes: Ints
    """How many states of each variable are possible."""
    ranks: Ints
    """For each state, its number among the possible states of its variable, or -1."""
    starts: Ints
    variables: Ints
    source: Ints
    """Each factor's number in `Tables`."""
    buffered: Flags
    """An input or an output: read from the message buffer, not folded into rows."""
    wanted: Flags
    """An output."""
    weighted: Flags
    """Has a weight other than 0 and 1."""
    extreme: Flags
    """Has a weight so far from 1 that a product with others could leave the range of a float."""
    restrictive: Flags
    """Forbids some combination of possible states."""
    input_entries: int
    output_entries: int
    precedence: tuple[Flags, Flags] | None = None
    """For marginal MAP: the variables to sum out, and the chosen ones that must wait until those are gone."""


class Cliques(NamedTuple):
    """A forest of cliques, numbered children first."""

    parent: Ints
    """For each clique; -1 at a root."""
    home: Ints
    """The clique that takes in each factor."""
    top: Ints
    """The clique that sums out each variable."""
    summing: int = 0
    """So many of the first cliques must add, even in a pass that maximises."""


class Plan(NamedTuple):
    """Steps that each join a few items into a message. The items are the factors, then the messages."""

    inputs: Ints
    """A line of items for each step, padded with -1."""
    starts: Ints
    lengths: Ints
    variables: NDArray[np.int32]
    """The scope of item i is `variables[starts[i] :][: lengths[i]]`."""
    field_start: Ints
    field_bits: Ints
    """The bits of a row's key that hold each variable."""
    words: int
    """The length of a key, in 64-bit words."""
    most_rows: float
    """The rows there would be if no weight were zero."""
    summing: int
    """So many of the first steps must add, even in a pass that maximises."""


class Program(NamedTuple):
    """All that propagation reads. `_layout.pxd` describes a step."""

    steps: NDArray[np.uint8]
    links: NDArray[np.int32]
    weights: Floats
    rows: int
    slots: int
    """The length of the message buffer: inputs, outputs, then each message followed by its scale."""
    summing: int
