"""The measures of uncertainty. Each is a folder, which the pipeline reaches only through `MEASURES`.

Chance is part of the ground graph itself, so its folder has inference in place of grounding and formulas.
Under any other measure an attribute is a `Measured` node, whose children are plain numbers. Conditions are
built on it with the ordinary gates and comparisons. A rule or a readout then turns the condition into
`Operation` nodes on those numbers, which are evaluated like any certain node.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Generic, TypeVar

from whyso.language.model import Measure

if TYPE_CHECKING:
    from whyso.evaluate.answers import AnswerReader
    from whyso.evaluate.symbolic.values import Symbolic, Values
    from whyso.explain.explainers import MeasureExplainer
    from whyso.explain.proofs import Explainer
    from whyso.ground.nodes import Operation
    from whyso.measures.calculus import Calculus

T = TypeVar("T")


class _Part(Generic[T]):
    """A name in the folder's module that is called like the attribute. It is imported on first use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __set_name__(self, owner: type, module: str) -> None:
        self._module = module

    def __get__(self, folder: MeasureFolder, owner: type) -> T:
        found: T = getattr(import_module(f"{__name__}.{folder.name}.{self._module}"), self._name)
        setattr(folder, self._module, found)
        return found


class MeasureFolder:
    """What a measure's folder provides: a module for each stage, and the name that the module defines."""

    grounding: _Part[Calculus] = _Part("CALCULUS")
    answers: _Part[AnswerReader] = _Part("READER")
    explanation: _Part[Callable[[Explainer], MeasureExplainer]] = _Part("EXPLAINER")
    formulas: _Part[Callable[[Values, Operation, Sequence[Symbolic]], Symbolic]] = _Part("formula")

    def __init__(self, name: str) -> None:
        self.name = name


MEASURES = {
    Measure.CHANCE: MeasureFolder("probability"),
    Measure.CERTAINTY: MeasureFolder("certainty"),
    Measure.FUZZY: MeasureFolder("fuzzy"),
    Measure.MASS: MeasureFolder("belief"),
}


def calculus_of(measure: Measure) -> Calculus:
    return MEASURES[measure].grounding
