"""The step of inference for a model with quantities: exact where it can be, and otherwise numerical."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from threading import RLock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate import logic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import ChanceModel, Inference, Posterior
from whyso.ground.backward.goals import Evidence
from whyso.ground.nodes import Node, cone
from whyso.language.values import Instance
from whyso.measures.probability.continuous.hybrid import Hybrid
from whyso.measures.probability.continuous.mixtures import Mixtures
from whyso.measures.probability.continuous.structure import NoClosedForm
from whyso.tables.batch import Batch
from whyso.tables.columns import KNOWN

MOST_ENGINES = 8
ROUGH_SAMPLES = 1 << 13
# Engines are made while a plan runs, perhaps in several threads, and they add nodes to its graph.
_BUILDING = RLock()


class Pattern(NamedTuple):
    """The observations that every case of a batch gives, and those that none does."""

    given: frozenset[Instance]
    blank: frozenset[Instance] = frozenset()


class Quantities(Inference):
    """Whether there is a closed form depends on what is observed, which is not known until a batch comes."""

    def __init__(self, model: ChanceModel, samples: int | None = None) -> None:
        super().__init__(model)
        self._samples = samples
        self.model = model
        self._engines: dict[Pattern, Hybrid | None] = {}
        self._widest = 0

    @property
    def width(self) -> int:  # type: ignore[override]
        if not self._widest:
            self._widest = self._width(Pattern(frozenset(o.instance for o in self.evidence.observations)))
        return self._widest

    @property
    def nbytes(self) -> int:
        exact = sum(engine.network.nbytes for engine in list(self._engines.values()) if engine)
        return exact + (self.numerical.nbytes if "numerical" in vars(self) else 0)

    @cached_property
    def numerical(self) -> Inference:
        from whyso.measures.probability.numerical.engine import Simulation

        with _BUILDING:
            return Simulation(self.model, samples=self._samples)

    @cached_property
    def _without_readouts(self) -> Quantities:
        return self.reading(())

    def reading(self, readouts: Sequence[Node]) -> Quantities:
        """The same model and evidence, with other readouts. Without a closed form they are only rough."""
        return Quantities(self.model._replace(readouts=readouts), ROUGH_SAMPLES)

    def is_exact(self, evaluation: Evaluation) -> bool:
        return self._exact(self._pattern(evaluation)) is not None

    def tables(self, evaluation: Evaluation) -> Inference | None:
        try:
            return self._prepared(evaluation).weighed(evaluation)
        except NoClosedForm:
            return None

    def groups(self, batch: Batch, rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        """A row with a closed form gets it, whatever other rows give or leave out."""
        instances = [observation.instance for observation in self.evidence.observations]
        known = {i: np.broadcast_to(batch.columns[i].where(KNOWN), batch.size)[rows] for i in instances}
        entered = {i: np.broadcast_to(batch.given(i), batch.size)[rows] for i in instances}

        def pattern(places: NDArray[np.intp]) -> Pattern:
            given = frozenset(i for i in instances if known[i][places].all())
            return Pattern(given, frozenset(i for i in instances if not entered[i][places].any()))

        parts = [np.arange(len(rows))]
        if not self._exact(pattern(parts[0])) and (
            varying := [s for s in known.values() if s.any() != s.all()]
        ):
            _, kinds = np.unique(np.packbits(varying, axis=0), axis=1, return_inverse=True)
            order = np.argsort(kinds.ravel(), kind="stable")
            parts = np.split(order, np.flatnonzero(np.diff(kinds.ravel()[order])) + 1)
        self._widest = max(self._widest, *(self._width(pattern(part)) for part in parts))
        return [rows[part] for part in parts]

    def run(self, evaluation: Evaluation) -> Posterior:
        def approximation() -> Posterior:
            posterior = self.numerical.run(_with_nodes(evaluation, self.numerical.needs))
            posterior.inference = self
            return posterior

        try:
            return Mixtures(self, evaluation, self._prepared(evaluation), approximation)
        except NoClosedForm:
            return approximation()

    def rules_out(self, evaluation: Evaluation, assumptions: Sequence[int]) -> bool:
        if self.readouts:
            # The evidence alone may have a closed form where the readouts have none.
            return self._without_readouts.rules_out(evaluation, assumptions)
        try:
            engine = self._prepared(evaluation)
            _, solution = engine.solve(evaluation, engine.network.trees.assuming_only(assumptions))
        except NoClosedForm:
            return self.numerical.rules_out(_with_nodes(evaluation, self.numerical.needs), assumptions)
        return bool(solution.log_weight[0] == -np.inf)

    def _width(self, pattern: Pattern) -> int:
        return 1 + (self._exact(pattern) or self.numerical).width

    def _pattern(self, evaluation: Evaluation) -> Pattern:
        batch, observations = evaluation.batch, self.evidence.observations
        given = frozenset(
            instance
            for instance, _, _, applies in observations
            if batch.columns[instance].where(KNOWN).all()
            and not logic.fails(evaluation.column(applies)).any()
        )
        return Pattern(
            given, frozenset(o.instance for o in observations if not batch.given(o.instance).any())
        )

    def _prepared(self, evaluation: Evaluation) -> Hybrid:
        if (engine := self._exact(self._pattern(evaluation))) is None:
            raise NoClosedForm
        _with_nodes(evaluation, engine.needs)
        return engine

    def _exact(self, pattern: Pattern) -> Hybrid | None:
        """Blank readings are left out only if need be, since one engine with them serves many batches."""
        return self._engine(Pattern(pattern.given)) or self._engine(pattern)

    def _engine(self, pattern: Pattern) -> Hybrid | None:
        with _BUILDING:
            if pattern not in self._engines:
                if len(self._engines) >= MOST_ENGINES:
                    del self._engines[next(iter(self._engines))]
                evidence = Evidence([self.evidence])
                evidence.observations = [o for o in evidence.observations if o.instance not in pattern.blank]
                try:
                    self._engines[pattern] = Hybrid(self.model._replace(evidence=evidence), pattern.given)
                except NoClosedForm:
                    self._engines[pattern] = None
            return self._engines[pattern]


def _with_nodes(evaluation: Evaluation, needs: Sequence[Node]) -> Evaluation:
    """The schedule has not seen the certain nodes that an engine makes."""
    for node in cone(needs, evaluation.columns):
        evaluation.evaluate(node)
    return evaluation
