"""Tables of logarithms, and how the two teaching methods write them out."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from whyso.measures.probability.junction.stages import Floats, Scope
from whyso.measures.probability.methods.interface import Names

MOST_LINES = 32
# Beyond this, the number behind a logarithm is near the end of a float's range.
LARGEST_LOG = 700


def logarithms(weights: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(weights, dtype=np.float64))


def written(log: float) -> str:
    """The number that has this logarithm, even if no float could hold it."""
    if log == -math.inf or abs(log) < LARGEST_LOG:
        return f"{math.exp(log):.6g}"
    exponent, fraction = divmod(log / math.log(10), 1)
    return f"{10**fraction:.6g}e{exponent:+.0f}"


def table_lines(scope: Scope, logs: Floats, names: Names) -> Iterator[str]:
    for states in islice(np.ndindex(logs.shape), MOST_LINES):
        label = f"{names.of_states(scope, states)}: " if scope else ""
        yield f"  {label}{written(float(logs[states]))}"
    if logs.size > MOST_LINES:
        yield f"  and {logs.size - MOST_LINES:,} more rows"


class Normalise(NamedTuple):
    """The last step for an output: its weights, divided by their total."""

    scope: Scope
    logs: Floats

    @property
    def log_total(self) -> float:
        return float(np.logaddexp.reduce(self.logs, axis=None))

    @property
    def posterior(self) -> Floats:
        return np.exp(self.logs.ravel() - self.log_total)

    def lines(self, names: Names) -> Iterator[str]:
        if self.log_total == -math.inf:
            yield "Every weight is 0, so the evidence is impossible."
        elif not self.scope:
            yield f"The total weight is {written(self.log_total)}."
        else:
            yield f"The weights of {names.of_scope(self.scope)} are"
            yield from table_lines(self.scope, self.logs, names)
            yield f"Divide by their total, {written(self.log_total)}:"
            yield from table_lines(self.scope, self.logs - self.log_total, names)


def joined(results: list[Normalise]) -> Floats:
    return np.concatenate([np.empty(0), *[result.posterior for result in results]])
