"""A Bayesian network from a joint table and an order of its variables (Pearl, 1988, section 3.3)."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from whyso.formats.kb_text import Speller, comment
from whyso.language.errors import Error
from whyso.language.limits import Limits
from whyso.learn.joint_table import read_joint

if TYPE_CHECKING:
    from numpy.typing import NDArray

USUAL_LIMITS = Limits()
USUAL_TOLERANCE = 1e-9


def build_network(
    table: object,
    order: Sequence[str] = (),
    *,
    weight: str | None = None,
    tolerance: float = USUAL_TOLERANCE,
    limits: Limits = USUAL_LIMITS,
) -> str:
    """The `.kb` text of a network in which each variable keeps as parents only the earlier ones it needs.

    `table` is a file or a data frame, with a column for each variable and one, `weight`, of probabilities
    or counts. With no `order`, the columns give it. Chances within `tolerance` count as equal.
    """
    if isinstance(order, str):
        raise Error("the order is a list of names, not one text", hint='write order=["a", "b"]')
    if not 0 <= tolerance < 1:
        raise Error(f"the tolerance cannot be {tolerance}", hint="give a fraction, such as 0.001")
    types, joint, summed_out, file_notes = read_joint(table, order, weight, limits)
    names, speller = list(types), Speller(types)
    paragraphs, parameters = [], 0
    for place, name in enumerate(names):
        family = joint.sum(axis=tuple(range(place + 1, len(names))))
        kept, change = _parents(family, tolerance)
        weights = _conditional(family, kept).reshape([family.shape[axis] for axis in (*kept, place)])
        unseen = np.isnan(weights)
        notes = _reasons(name, names[:place], [names[axis] for axis in kept], change)
        if unseen.any():
            notes += comment("Cases of the parents that the table rules out are given even chances.")
        weights = _without_noise(np.where(unseen, 1 / family.shape[-1], weights))
        paragraphs.append(notes + speller.chance_table(name, [names[axis] for axis in kept], weights))
        parameters += weights.size - weights.size // family.shape[-1]
    heading = f"Built from a joint table in the order {', '.join(names)}."
    heading += f" Free parameters: {parameters:,} here, and {joint.size - 1:,} in the table."
    heading += f" Summed out: {', '.join(summed_out)}." if summed_out else ""
    heading = " ".join([heading, *file_notes])
    declarations = [line for name in names for line in speller.declaration("ask", name)]
    return "\n\n".join("\n".join(lines) for lines in [comment(heading), declarations, *paragraphs]) + "\n"


def _parents(family: NDArray[np.float64], tolerance: float) -> tuple[list[int], float]:
    """A least set of axes that says as much about the last as all do, and the most that a chance changes.

    One pass is enough: what cannot be dropped from a set cannot be dropped from a smaller one (weak union).
    Where zeros allow several such sets, the earliest variables go first.
    """
    kept, change = list(range(family.ndim - 1)), 0.0
    full = _conditional(family, kept)
    for candidate in range(family.ndim - 1):
        others = [axis for axis in kept if axis != candidate]
        # Cases with no chance have no conditional distribution, and so count for nothing.
        difference = float(np.nanmax(abs(_conditional(family, others) - full)))
        if difference <= max(tolerance, 1e-14):
            kept, change = others, difference
    return kept, change


def _conditional(family: NDArray[np.float64], given: Collection[int]) -> NDArray[np.float64]:
    """The last axis given these. The other axes stay, with length 1, and an impossible case is NaN."""
    counts = family.sum(axis=tuple(a for a in range(family.ndim - 1) if a not in given), keepdims=True)
    with np.errstate(invalid="ignore"):
        chances: NDArray[np.float64] = counts / counts.sum(axis=-1, keepdims=True)
    return chances


def _without_noise(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """The last two digits are only the rounding of the sums."""
    return np.reshape([float(f"{chance:.14g}") for chance in weights.ravel().tolist()], weights.shape)


def _reasons(name: str, earlier: Sequence[str], parents: Sequence[str], change: float) -> list[str]:
    """A comment for each earlier variable that is not a parent."""
    given = f" | {', '.join(parents)}" if parents else ""
    nearly = f" to within {change:.2g}" if change > USUAL_TOLERANCE else ""
    lines = []
    for dropped in earlier:
        if dropped not in parents:
            known = ", ".join(each for each in earlier if each in parents or each == dropped)
            lines += comment(f"{dropped} is not a parent: P({name} | {known}) = P({name}{given}){nearly}.")
    return lines
