"""How probable the evidence of a case is."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

from whyso.engine.answers import Answers
from whyso.engine.engine import Engine, Goals
from whyso.ground.nodes import Node, is_random
from whyso.language.errors import CaseError, listed
from whyso.language.graphs import reachable
from whyso.measures.probability.methods.log_tables import written as from_logarithm
from whyso.measures.probability.network import discrete
from whyso.tables.batch import Batch


class Likelihood(NamedTuple):
    probability: float
    log_probability: float
    """Much evidence is less probable than any float, but still has a logarithm."""

    def __str__(self) -> str:
        return f"the evidence has probability {from_logarithm(self.log_probability)}"


def likelihood(engine: Engine, case: Batch) -> Likelihood:
    """Soft evidence counts by its weights, scaled so that the greatest is 1."""
    answers = engine.answer(Goals(("",), (), ()), case)
    _require_inputs(answers)
    total = 0.0
    for posterior in answers.run.posteriors:
        network = discrete(posterior.inference)
        weights = network.weights(answers.run)
        for entries in network.evidence_slices:
            weights[:, entries] = 1
        total += float(posterior.log_weight[0] - network.trees.assuming_only([]).run(weights)[1][0])
    return Likelihood(math.exp(min(total, 0)), min(total, 0))


def _require_inputs(answers: Answers) -> None:
    for step in answers.plan.inferences:
        parents = step.relevance(answers.run, 0).parents
        weighed = [term for term in step.evidence.terms if isinstance(term, Node)]
        undecided = set(step.undecided_conditions(answers.run, 0))
        for node in reachable(weighed, defaultdict(list, parents).__getitem__):
            if not is_random(node) and node in undecided:
                needed = listed(map(str, answers.missing_inputs.missing(node)))
                raise CaseError("the evidence has no probability yet", hint=f"give {needed}")
