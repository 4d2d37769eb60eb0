"""What every method takes and gives."""

import math
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol

from whyso.language.errors import CaseError
from whyso.language.limits import Limits
from whyso.measures.probability.junction.stages import Floats, Potential, Scope
from whyso.measures.probability.junction.structure import each_case, prune


class Case(NamedTuple):
    """A model with the inputs of one case among its potentials, and with nothing barren."""

    sizes: Sequence[int]
    potentials: Sequence[Potential]
    outputs: Sequence[Scope]

    def shape(self, scope: Scope) -> list[int]:
        return [self.sizes[variable] for variable in scope]


class Model(NamedTuple):
    """The same four things that a junction tree is built from."""

    sizes: Sequence[int]
    potentials: Sequence[Potential]
    inputs: Sequence[Scope]
    outputs: Sequence[Scope]

    @property
    def output_entries(self) -> int:
        return sum(math.prod(self.sizes[variable] for variable in scope) for scope in self.outputs)

    def cases(self, weights: Floats) -> Iterator[Case]:
        wanted = {variable for scope in self.outputs for variable in scope}
        for potentials in each_case(self.sizes, self.potentials, self.inputs, weights):
            yield Case(*prune(self.sizes, potentials, wanted), self.outputs)


class Settings(NamedTuple):
    seed: int = 0
    samples: int = 20_000
    """Worlds drawn by likelihood weighting, or sweeps kept by all Gibbs chains together."""
    chains: int = 32
    damping: float = 0.25
    """The share of its old value that a message keeps, as a geometric mean."""
    tolerance: float = 1e-8
    most_sweeps: int = 1000
    most_worlds: int = 1 << 20
    """For enumeration."""
    memory_bytes: int = Limits().memory_mb << 20

    def check(self) -> None:
        for name, (kind, is_met, demand) in _DEMANDS.items():
            if not (isinstance(value := getattr(self, name), kind) and is_met(value)):
                raise CaseError(f"{name} is {value!r}, but must be {demand}")


_DEMANDS: dict[str, tuple[type, Callable[[Any], bool], str]] = {
    "seed": (Integral, lambda x: x >= 0, "a whole number, 0 or more"),
    "samples": (Integral, lambda x: x >= 1, "a whole number, at least 1"),
    "chains": (Integral, lambda x: x >= 8, "at least 8, as the error is judged by how they differ"),
    "damping": (Real, lambda x: 0 <= x < 1, "at least 0 and less than 1"),
    "tolerance": (Real, lambda x: x > 0, "more than 0"),
    "most_sweeps": (Integral, lambda x: x >= 1, "a whole number, at least 1"),
}


class Outcome(StrEnum):
    ANSWERED = "answered"
    DOUBTFUL = "doubtful"
    """There are numbers, but the method's own checks failed."""
    IMPOSSIBLE = "impossible"
    """The evidence is proved impossible. Posteriors are 0."""
    NO_SAMPLE = "no sample"
    """No sample fitted the evidence, which may be impossible or only rare. Posteriors are NaN."""


class Report(NamedTuple):
    """How one case went. A field that does not apply to the method is None."""

    outcome: Outcome = Outcome.ANSWERED
    warning: str = ""
    """Why the outcome is doubtful, or why there is no sample."""
    converged: bool | None = None
    sweeps: int | None = None
    residual: float | None = None
    """The most that any message would have changed in the last sweep, without damping."""
    samples: int | None = None
    effective_samples: float | None = None
    r_hat: float | None = None
    """The worst split R-hat (Gelman and Rubin, 1992) of any state: near 1 if the chains agree."""
    log_total_error: float | None = None


class Estimate(NamedTuple):
    """The answer to one case. A single number stands for every entry."""

    posteriors: Floats | float
    log_total: float
    report: Report = Report()
    errors: Floats | float = 0.0


IMPOSSIBLE = Estimate(0.0, -math.inf, Report(Outcome.IMPOSSIBLE))


def no_sample(tries: int) -> Estimate:
    warning = f"none of {tries:,} samples fitted the evidence, which is either impossible or very unlikely"
    return Estimate(math.nan, math.nan, Report(Outcome.NO_SAMPLE, warning, samples=tries), math.nan)


class Results(NamedTuple):
    """A line for each case, laid out as by `JunctionTree.run`."""

    posteriors: Floats
    log_totals: Floats
    """NaN where the method cannot tell."""
    errors: Floats | None
    """The standard error of each posterior, from a method that samples."""
    reports: list[Report]


class Names(NamedTuple):
    variables: Sequence[str]
    states: Sequence[Sequence[str]]

    def of_scope(self, scope: Scope) -> str:
        return ", ".join(self.variables[variable] for variable in scope)

    def of_states(self, scope: Scope, states: Sequence[int]) -> str:
        pairs = zip(scope, states, strict=True)
        return ", ".join(f"{self.variables[v]}={self.states[v][state]}" for v, state in pairs)


class WorkedStep(Protocol):
    def lines(self, names: Names) -> Iterator[str]: ...
