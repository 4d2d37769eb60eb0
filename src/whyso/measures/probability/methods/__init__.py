"""Ways to a posterior other than the junction tree: two for teaching, and three for models too wide for it.

A method is a module with `solve(case, settings) -> Estimate`, and a line in `METHODS`. One for teaching also
has `steps(case, settings)`. Each is imported only when it is asked for.
"""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

import numpy as np

from whyso.language.errors import ModelError, listed, suggestion
from whyso.measures.probability.junction.stages import Floats
from whyso.measures.probability.methods.interface import (
    Model,
    Names,
    Outcome,
    Report,
    Results,
    Settings,
    WorkedStep,
)

__all__ = [
    "METHODS",
    "Model",
    "Names",
    "Outcome",
    "Report",
    "Results",
    "Settings",
    "WorkedStep",
    "named",
    "solve",
    "steps",
]


class Entry(NamedTuple):
    title: str
    exact: bool = False
    has_steps: bool = False
    has_errors: bool = False


METHODS = {
    "enumeration": Entry("enumeration of every world", exact=True, has_steps=True),
    "elimination": Entry("variable elimination", exact=True, has_steps=True),
    "loopy": Entry("loopy belief propagation"),
    "weighting": Entry("likelihood weighting", has_errors=True),
    "gibbs": Entry("Gibbs sampling", has_errors=True),
}
DEFAULTS = Settings()


def solve(method: str, model: Model, weights: Floats, settings: Settings = DEFAULTS) -> Results:
    """Answer each line of `weights`. Every case starts from the same seed, so a batch changes no answer."""
    module = _module(method, settings)
    shape = len(weights), model.output_entries
    posteriors, errors, log_totals, reports = np.zeros(shape), np.zeros(shape), np.empty(len(weights)), []
    for number, case in enumerate(model.cases(weights)):
        posteriors[number], log_totals[number], report, errors[number] = module.solve(case, settings)
        reports.append(report)
    return Results(posteriors, log_totals, errors if METHODS[method].has_errors else None, reports)


def steps(method: str, model: Model, weights: Floats, settings: Settings = DEFAULTS) -> Iterator[WorkedStep]:
    """The working for one case, whose weights are a single line."""
    module = _module(method, settings)
    if not METHODS[method].has_steps:
        teaching = listed(name for name, entry in METHODS.items() if entry.has_steps)
        raise ModelError(f"{METHODS[method].title} has no steps to show", hint=f"these do: {teaching}")
    (case,) = model.cases(np.reshape(weights, (1, -1)))
    working: Iterator[WorkedStep] = module.steps(case, settings)
    return working


def named(method: str) -> Entry:
    if method not in METHODS:
        hint = f"{suggestion(method, METHODS)} The methods are {listed(METHODS)}."
        raise ModelError(f'"{method}" is not a method', hint=hint.lstrip())
    return METHODS[method]


def _module(method: str, settings: Settings) -> ModuleType:
    named(method)
    settings.check()
    return import_module(f"{__name__}.{method}")
