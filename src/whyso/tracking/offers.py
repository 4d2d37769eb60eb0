"""The distributions that a quantity has in the states of a discrete slice, and the weight of a reading."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from whyso.engine.runs import Run
from whyso.evaluate import logic
from whyso.ground.nodes import Node, Term
from whyso.measures.probability.continuous.densities import (
    MASS_OVER_DENSITY,
    NORMAL,
    Density,
    Scaled,
    comparable,
)
from whyso.measures.probability.posterior import floats
from whyso.tables.columns import FAULT, KNOWN, Column, Mask
from whyso.tracking.figures import normals, side_by_side
from whyso.tracking.quantities import Offer
from whyso.tracking.transitions import Floats

NO_OFFER = Offer(NORMAL, (None, None))


class Offers:
    """An offer for each state of a variable. Their parameters are certain."""

    def __init__(self, variable: int, offers: Sequence[Offer]) -> None:
        self.variable, self._offers = variable, offers
        self.nodes = [
            (state, term)
            for state, each in enumerate(offers)
            for term in each.parameters
            if isinstance(term, Node)
        ]
        """The parameters that depend on the row, each with its state."""
        self._constant = constant = None if self.nodes else self._density(logic.constant)
        self.may_have_mass = (
            constant is None
            or any(each.family.is_count for each in offers)
            or bool(((constant.sd == 0) & (constant.state == KNOWN)).any())
        )
        """Whether some value may have a chance of its own, rather than a density."""

    def density(self, run: Run) -> Density:
        """By row and state."""
        return self._constant or self._density(run.column)

    def _density(self, column: Callable[[Term], Column]) -> Density:
        mean, sd, others = np.full((1, 1), np.nan), np.zeros((1, 1)), []
        for family in dict.fromkeys(each.family for each in self._offers):
            lanes = np.array([[each.family is family for each in self._offers]])
            blank = [None] * len(family.parameters)
            terms = (each.parameters if each.family is family else blank for each in self._offers)
            parameters = [side_by_side(floats(column(t)) for t in own) for own in zip(*terms, strict=True)]
            for each in parameters:
                lanes = lanes & ~np.isnan(each)
            mean = np.where(lanes, family.mean(*parameters), mean)
            sd = np.where(lanes, family.sd(*parameters), sd)
            if family is not NORMAL:
                others.append(Scaled(lanes, family, parameters, np.zeros((1, 1)), np.ones((1, 1))))
        return normals(mean, sd)._replace(others=others)

    def log_likelihoods(self, run: Run, values: Floats) -> tuple[Floats, Mask | None]:
        """By state and row. The mask is where a density was lowered, as another state has a mass there."""
        density, shape = self.density(run).mapped(np.transpose), (len(self._offers), run.batch.size)
        logs, is_mass = density.log_at(np.broadcast_to(values, shape[1])[None])
        if (lacks := density.state != KNOWN).any():
            np.copyto(logs, -np.inf, where=lacks)
        outweighed = None
        if self.may_have_mass and is_mass.any() and not is_mass.all():
            outweighed = ~is_mass & (is_mass & (logs > -np.inf)).any(axis=0)
            logs -= MASS_OVER_DENSITY * outweighed
        # Evidence never rules out a fault, so that it is reported.
        for state, node in self.nodes:
            np.copyto(logs[state], 0, where=run.column(node).where(FAULT))
        if (is_blank := np.isnan(values)).any():
            np.copyto(logs, 0, where=is_blank)
        return comparable(logs, 0), outweighed
