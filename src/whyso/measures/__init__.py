"""How certainty, fuzzy and mass rules are grounded.

An attribute under one of these measures is a MEASURED node, whose children are plain numbers. Conditions
are built on it with the ordinary gates and comparisons. A rule or a readout then turns the condition into
operations on those numbers, so whatever is left to evaluate is certain.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from whyso.language.model import Measure

if TYPE_CHECKING:
    from whyso.measures.calculus import Calculus

CALCULI = {Measure.CERTAINTY: "certainty", Measure.FUZZY: "fuzzy", Measure.MASS: "belief"}
"""The module for each measure, imported on first use."""


def calculus_of(measure: Measure) -> Calculus:
    found: Calculus = import_module(f"{__name__}.{CALCULI[measure]}.grounding").CALCULUS
    return found
