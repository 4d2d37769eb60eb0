"""Whole cases for `sample`, from a model with quantities or with sums too wide for a table."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NoReturn

import numpy as np

from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import ChanceModel, Posterior
from whyso.ground.nodes import Node
from whyso.language.errors import CaseError, LimitError
from whyso.measures.probability.junction import TooLarge
from whyso.measures.probability.methods.sampling import sample
from whyso.measures.probability.numerical.core import Core
from whyso.measures.probability.numerical.engine import Estimate, Estimates, Simulation, refusal_of
from whyso.measures.probability.numerical.estimation import LEAST_WORTH, most_worlds
from whyso.measures.probability.numerical.figures import Figures
from whyso.measures.probability.numerical.script import Script
from whyso.tables.columns import FAULT, KNOWN, Column

# Weighted worlds yield a case for each so many that they are worth, so that few cases are alike.
THINNING = 8


class Cases(Simulation):
    """A step that draws nothing until it is asked to.

    Where the evidence rests on discrete chances alone, these come from the junction tree of `core`, and the
    cases are exact. Otherwise they are picked from weighted worlds.
    """

    def __init__(self, model: ChanceModel, has_quantities_under_evidence: bool) -> None:
        super().__init__(model)
        self.core: Core | None = None
        if model.evidence.terms and not has_quantities_under_evidence:
            with suppress(LimitError):
                self.core = Core(model)
        self.is_exact = self.core is not None or not model.evidence.terms

    def run(self, evaluation: Evaluation) -> Posterior:
        return Estimates(self, evaluation, [Estimate(dict.fromkeys(self.readouts, Figures(KNOWN)))])

    def parts(
        self,
        evaluation: Evaluation,
        count: int,
        seed: int,
        refuse: Callable[[Node], NoReturn],
    ) -> Iterator[tuple[int, dict[Node, Column]]]:
        """Some rows at a time, with a column for each readout."""
        random, done = np.random.default_rng(seed), 0
        wanted = [readout.children[0] for readout in self.readouts]
        drawn = self._from_core(evaluation, count, seed)
        while done < count:
            if self.is_exact:
                size = min(count - done, most_worlds(Script(Evaluation(evaluation.batch), (), wanted)))
                own = {node: column.take(slice(done, done + size)) for node, column in drawn.items()}
                worlds, rows = self.following(evaluation, 0, own, size, random), np.arange(size)
            else:
                weighted = self.attempt(evaluation, 0, wanted, (), int(random.integers(1 << 62))).sample
                if cause := refusal_of(weighted, LEAST_WORTH):
                    refuse(cause)
                size = min(count - done, int(weighted.worth) // THINNING)
                marks = (random.permutation(size) + random.random(size)) / size
                shuffled = random.permutation(len(weighted.weights))
                worlds = weighted.worlds
                rows = shuffled.take(
                    np.searchsorted(np.cumsum(weighted.weights[shuffled]), marks), mode="clip"
                )
            columns = {readout: worlds.column(readout.children[0]).take(rows) for readout in self.readouts}
            for readout, column in columns.items():
                if column.where(FAULT).any() and isinstance(term := readout.children[0], Node):
                    refuse(worlds.causes.get(term, term))
            yield size, columns
            done += size

    def _from_core(self, evaluation: Evaluation, count: int, seed: int) -> dict[Node, Column]:
        if (core := self.core) is None:
            return {}
        trees = core.trees
        model = trees.sizes, trees.potentials, trees.inputs, core.variables, core.weights(evaluation)
        try:
            drawn = sample(*model, count, seed, trees.limits.memory_mb << 20)
        except TooLarge as refusal:
            raise trees.too_large(refusal, "give less evidence") from None
        if drawn.log_total == -np.inf:
            raise CaseError("the evidence is impossible", hint="withdraw some of it")
        return core.columns_of(drawn.states)
