"""The posterior that the exact engine for quantities gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache

import numpy as np

from whyso.evaluate import logic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import Inference, Posterior, Weights
from whyso.ground.nodes import Expected, Node, Quantile, Term
from whyso.language.types import Value
from whyso.measures.probability.continuous.densities import Density
from whyso.measures.probability.continuous.hybrid import Hybrid
from whyso.measures.probability.continuous.structure import Shape
from whyso.measures.probability.posterior import Marginals, floats, unless
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, Column, Mask


class Mixtures(Marginals):
    """A hidden quantity is a mixture, with a part for each setting of its switches."""

    def __init__(
        self,
        step: Inference,
        evaluation: Evaluation,
        hybrid: Hybrid,
        approximation: Callable[[], Posterior],
    ) -> None:
        """The `approximation` draws the density of a quantity of which only the moments are known."""
        self.hybrid = hybrid
        self._approximation = cache(approximation)
        results, solution = hybrid.solve(evaluation, hybrid.network.trees)
        chances = (hybrid.chances(solver, solution.marginals) for solver in hybrid.solvers)
        self._results = list(zip(results, chances, strict=True))
        self._mixtures: Mapping[Term, tuple[Density, Weights]] = {
            quantity: (density, own)
            for result, own in self._results
            for quantity, density in result.densities.items()
        }
        super().__init__(step, evaluation, hybrid.network.outputs, solution)

    def number(self, readout: Node) -> Column:
        if readout in self._views:
            return super().number(readout)
        if isinstance(readout, Expected):
            return self.moments(readout)[0]
        assert isinstance(readout, Quantile)
        density, chances, lacks = self._mixture(readout)
        level = np.nan_to_num(floats(self.evaluation.column(readout.children[1])), nan=0.5)[:, None]
        return self._where_known(readout, unless(lacks, density.quantile(chances, level)))

    def moments(self, readout: Node) -> tuple[Column, Column]:
        if readout in self._views:
            return super().moments(readout)
        density, chances, lacks = self._mixture(readout)
        return self._moments(readout, density.mean, density.sd, chances, lacks)

    def cdf(self, readout: Node, points: Weights, row: int) -> Weights:
        if readout in self._views:
            return super().cdf(readout, points, row)
        quantity = readout.children[0]
        if isinstance(quantity, Node) and self.hybrid.structure.quantities[quantity] is Shape.SUM:
            return self._approximation().cdf(readout, points, row)
        density, chances, _ = self._mixture(readout)
        own = density.mapped(lambda lanes: lanes[row % len(lanes)][None])
        return np.asarray(
            (own.beyond(points[:, None], False, False) * (own.state == KNOWN) * chances[row]).sum(1)
        )

    def quantiles(self, readout: Node, levels: Weights) -> Weights:
        """For one case, of a hidden quantity where it has a value."""
        density, chances, _ = self._mixture(readout)
        chances = chances * (density.state == KNOWN)
        return density.quantile(chances / chances.sum(), levels[:, None]) if chances.any() else levels[:0]

    def possible_values(self, readout: Node) -> list[Value | None]:
        """Of a hidden quantity, only two that lie an sd from its mean."""
        if readout in self._views:
            return super().possible_values(readout)
        density, chances, lacks = self._mixture(readout)
        mean, sd = map(floats, self._moments(readout, density.mean, density.sd, chances, logic.NOWHERE))
        return [*{float(mean[0] - sd[0]), float(mean[0] + sd[0])}, *[None] * int(lacks[0])]

    def _mixture(self, readout: Node) -> tuple[Density, Weights, Mask]:
        density, chances = self._mixtures[readout.children[0]]
        return density, chances, np.asarray(((density.state == NO_VALUE) & (chances > 0)).any(axis=1))

    def faulty_outcomes(self, readout: Node) -> Iterator[tuple[Node, Mask]]:
        return super().faulty_outcomes(readout) if readout in self._views else iter(())

    def faulty_evidence(self) -> Iterator[tuple[Node, Mask]]:
        """Also any quantity that is used, and is at fault in a setting that has a chance."""
        yield from super().faulty_evidence()
        yield from self.hybrid.ranges.faults(self.evaluation)
        everyone = np.arange(self.evaluation.batch.size)
        for result, chances in self._results:
            for quantity, counts in result.counts:
                if (is_faulty := result.lanes.state(quantity) == FAULT).any():
                    is_faulty = is_faulty & (chances > 0) & counts[:, None]
                    for row in np.flatnonzero(is_faulty.any(axis=1)).tolist():
                        if cause := result.lanes.fault(quantity, row, int(is_faulty[row].argmax())):
                            yield cause, everyone == row
