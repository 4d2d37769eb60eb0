"""Explanations under certainty factors, fuzzy rules and masses."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from whyso.language.model import Measure
from whyso.measures import CALCULI

if TYPE_CHECKING:
    from whyso.explain.proofs import Explainer
    from whyso.measures.account import Account


def account_of(measure: Measure, explainer: Explainer) -> Account:
    kind: type[Account] = import_module(f"whyso.measures.{CALCULI[measure]}.explanation").ACCOUNT
    return kind(explainer, measure)
