"""Empty cells drawn from a network, for structural EM in its stochastic form (Friedman, 1997)."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from whyso.learn.features import Codes
from whyso.learn.structure.scores import Members, members
from whyso.tables.columns import Mask

SWEEPS = 4


def redraw(
    codes: Codes, empty: Mask, sizes: Sequence[int], parents: Sequence[Members], random: np.random.Generator
) -> None:
    """Gibbs sampling of the empty cells, in place, with chances counted from the cells as they stand."""
    families = [[*members(each), child] for child, each in enumerate(parents)]
    for _ in range(SWEEPS):
        tables = []
        for family in families:
            shape = [sizes[variable] for variable in family]
            cases = np.ravel_multi_index(tuple(codes[family]), shape)
            counts = np.bincount(cases, minlength=math.prod(shape)).reshape(shape) + 0.5
            tables.append(np.log(counts / counts.sum(axis=-1, keepdims=True)))
        for variable, size in enumerate(sizes):
            rows = np.flatnonzero(empty[variable])
            # The greatest of log chances plus Gumbel noise is a draw from those chances.
            weights = random.gumbel(size=(size, len(rows)))
            for family, table in zip(families, tables, strict=True):
                if variable in family:
                    every = np.arange(size)[:, None]
                    weights += table[tuple(every if v == variable else codes[v, rows] for v in family)]
            codes[variable, rows] = weights.argmax(axis=0)
