"""Cases drawn from a model, exactly and independently, given the evidence."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Any, NoReturn, cast

import numpy as np
import polars

from whyso.engine.answers import Answers
from whyso.engine.engine import Engine
from whyso.engine.faults import traced
from whyso.evaluate import arithmetic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import ChanceModel, Inference, Posterior
from whyso.formats.frame_file import Destination, write_frame
from whyso.graphical.goal_variables import by_network
from whyso.ground.nodes import Distribution, Node, QuantityDraw
from whyso.language.errors import CaseError, Error
from whyso.language.limits import past_limit
from whyso.language.model import Measure
from whyso.measures.probability.engines import inference_for
from whyso.measures.probability.methods.sampling import sample as draw
from whyso.measures.probability.network import Network
from whyso.measures.probability.numerical.tables import is_under_evidence, untabulated
from whyso.measures.probability.posterior import Solution
from whyso.tables.columns import NO_VALUE, Column
from whyso.tables.frame_output import output_of, polars_frame

BYTES_PER_CELL = 16
# Each step of a plan gets a seed of its own.
SEEDS = 1 << 20


class WithoutMarginals:
    """A solver that skips the marginals and the tables of wide sums, which samples do not need."""

    exact = False

    def steps(self, model: ChanceModel) -> list[Inference]:
        if not (wide := untabulated(model.nodes)):
            return [inference_for(model)]
        from whyso.measures.probability.numerical.cases import Cases

        goals = [each for each in model.readouts if isinstance(each, Distribution)]
        numbers = [each for each in model.readouts if not isinstance(each, Distribution)]
        quantities = {node for node in wide if isinstance(node, QuantityDraw)}
        cases = Cases(model._replace(readouts=goals), is_under_evidence(quantities, model))
        steps = [inference_for(model._replace(readouts=numbers))] if numbers else []
        return [*steps, *filter(None, [cases.core]), cases]

    def solve(self, inference: Inference, evaluation: Evaluation) -> Posterior:
        if not isinstance(network := inference, Network):
            return inference.run(evaluation)
        if network.numeric_readouts or network.outputs.fallible or network.outputs.fallible_evidence:
            return network.run(evaluation)
        trees, rows = network.trees, evaluation.batch.size
        marginals = np.zeros((rows, sum(trees.sizes[variable] for (variable,) in trees.outputs)))
        return network.posterior(evaluation, Solution(marginals, np.zeros(rows)))


SOLVER = WithoutMarginals()


def _simulated(answers: Answers, step: Inference, count: int, seed: int) -> dict[str, Any]:
    """A series for each goal of a step."""
    from whyso.measures.probability.numerical.cases import Cases

    def refuse(cause: Node) -> NoReturn:
        raise traced(answers.run, cause, 0)

    assert isinstance(step, Cases)
    goals = {key: goal for key in answers if (goal := answers.goals[key]).term in step.readouts}
    frames = [
        polars_frame(
            {
                key: output_of(arithmetic.as_printed(columns[cast(Node, goal.term)]), goal.type, size)
                for key, goal in goals.items()
            }
        )
        for size, columns in (step.parts(answers.run, count, seed, refuse) if goals else ())
    ]
    if goals and not step.is_exact:
        warnings.warn(
            "these cases follow the evidence closely but not exactly, and a few may be alike", stacklevel=4
        )
    return polars.concat(frames, how="vertical_relaxed").to_dict() if frames else {}


def sample(
    engine: Engine,
    texts: tuple[str, ...],
    given: Mapping[str, object],
    count: int,
    seed: int,
    output: Destination | None,
) -> Any:
    """A Polars frame with a column for each goal."""
    if not (isinstance(count, Integral) and isinstance(seed, Integral) and count >= 1 and seed >= 0):
        raise Error("the count must be at least 1, and the seed at least 0", hint="give whole numbers")
    if not (texts or engine.knowledge.logic):
        attributes = engine.knowledge.attributes.values()
        texts = tuple(a.name for a in attributes if a.measure is Measure.CHANCE and not a.parameters)
    goals, case = engine.read(texts, given)
    answers = engine.answer(goals, case, SOLVER)
    if count * len(answers) * BYTES_PER_CELL > engine.limits.memory_mb << 20:
        cause = f"{count:,} rows of {len(answers):,} columns do not fit in memory"
        raise past_limit("memory_mb", cause, otherwise="draw them in parts, each with a seed of its own")
    ground, models = answers.plan.goals, by_network(answers)
    columns = {k: Column.of([answers[k].value]) for k in answers if ground[k].measure is not Measure.CHANCE}
    for place, model in enumerate(models):
        arguments = model.sizes, model.potentials, model.inputs, model.variables, model.weights
        with model.within_memory() as budget:
            drawn = draw(*arguments, count, seed * len(models) + place, budget)
        if drawn.log_total == -np.inf:
            engine.answer(goals, case)
            raise CaseError("the evidence is impossible", hint="withdraw some of it")
        for key, values, states in zip(model.keys, model.values, drawn.states.T, strict=True):
            columns[key] = Column.of(values, NO_VALUE).take(states.astype(np.intp))
    series = polars_frame({k: output_of(own, ground[k].type, count) for k, own in columns.items()}).to_dict()
    for place, step in enumerate(answers.plan.inferences, len(models)):
        if step.is_sampler:
            series |= _simulated(answers, step, count, seed * SEEDS + place)
    frame = polars.DataFrame([series[key] for key in answers])
    if output is not None:
        write_frame(frame, output, engine.knowledge.files)
    return frame
