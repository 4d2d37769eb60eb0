"""A short cut for the commonest controller: the centroid of fixed straight terms, under min and max.

Once cells are also cut wherever two terms cross, the terms in a cell lie one above another. Going down from
the highest, each adds only the layer between the strongest rule so far and its own, and that has a formula.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from whyso.measures.fuzzy.cells import at_edges, cut
from whyso.measures.fuzzy.shapes import Numbers, Term

MOST_TERMS = 16
"""Crossings grow as the square of the number of terms."""


def stacked(terms: list[Term], low: float, high: float) -> tuple[NDArray[np.intc], Numbers]:
    """The places and lines that `_layers.centroids` takes: cell by cell, and in each from the top down."""
    corners = cut(terms, low, high)
    first, last = (degrees[0] for degrees in at_edges(terms, corners))
    lead_first, lead_last = (degrees[:, :, None] - degrees[:, None, :] for degrees in (first, last))
    crossing = (lead_first > 0) & (lead_last < 0)
    cells = crossing.nonzero()[0]
    shares = lead_first[crossing] / (lead_first - lead_last)[crossing]
    edges = np.sort(np.append(corners, corners[0, cells] + np.diff(corners[0])[cells] * shares))

    first, last = (degrees[0] for degrees in at_edges(terms, edges[None]))
    heights = first + last
    cells, present = (heights > 0).nonzero()
    order = np.lexsort((-heights[cells, present], cells))
    cells, present = cells[order], present[order]
    x0, x1, y0, y1 = edges[cells], edges[cells + 1], first[cells, present], last[cells, present]
    lines = np.where(y0 <= y1, [x0, x1, y0, y1], [x1, x0, y1, y0])
    return np.column_stack([cells, present]).astype(np.intc), np.ascontiguousarray(lines.T)
