"""What fuzzylite calls each shape, operator and defuzzifier, and how a file's word is looked up."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from whyso.language.draft import Text
from whyso.language.errors import ModelError, listed, suggestion
from whyso.language.fuzzy import OVER_RANGE, SHAPES, WEIGHTED
from whyso.language.source import Source
from whyso.language.types.base import quoted

T = TypeVar("T")


def _class_name(name: str) -> str:
    return "Discrete" if name == "points" else name.title().replace("_", "")


SHAPE_CLASSES = {_class_name(name): name for name in SHAPES}
DEFUZZIFIER_CLASSES = {_class_name(name): name for name in (*OVER_RANGE, *WEIGHTED)}
CONJUNCTION_CLASSES = {
    "Minimum": "min",
    "AlgebraicProduct": "product",
    "BoundedDifference": "bounded",
    "EinsteinProduct": "einstein",
    "HamacherProduct": "hamacher",
}
DISJUNCTION_CLASSES = {
    "Maximum": "max",
    "AlgebraicSum": "probor",
    "BoundedSum": "bounded",
    "EinsteinSum": "einstein",
    "HamacherSum": "hamacher",
    "UnboundedSum": "sum",
    # fuzzylite divides a + b by max(1, a + b) at each point, which comes to the bounded sum.
    "NormalizedSum": "bounded",
}
DUALS = {"min": "max", "product": "probor", **{name: name for name in ("bounded", "einstein", "hamacher")}}
"""For each conjunction, the disjunction that De Morgan's law pairs it with."""


def choose(word: Text, choices: Mapping[str, T], kind: str) -> T:
    """What the word stands for, in any letter case."""
    key = word.text.lower()
    for spelling, meaning in choices.items():
        if spelling.lower() == key:
            return meaning
    hint = suggestion(word.text[:100], choices, 0.85) or f"it reads {listed(filter(None, choices), 25)}"
    raise ModelError(f"whyso has no {kind} {quoted(word.text)}", word.span, hint)


def is_from_fuzzylite(source: Source) -> bool:
    """Its exporters sign the first line. They give a few words of `.fis` and `.fcl` meanings of their own."""
    return "generated with fuzzylite" in source.text[:200].lower().replace("jfuzzylite", "fuzzylite")
