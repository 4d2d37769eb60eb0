"""Cases drawn from a model, exactly and independently, given the evidence."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from whyso.engine.engine import Engine
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import Inference, Posterior
from whyso.formats.output import atomic_output
from whyso.graphical.goal_variables import by_network
from whyso.language.errors import CaseError, Error
from whyso.language.limits import past_limit
from whyso.language.model import Measure
from whyso.measures.probability.methods.sampling import sample as draw
from whyso.measures.probability.network import discrete
from whyso.measures.probability.posterior import Solution
from whyso.tables.columns import NO_VALUE, Column
from whyso.tables.frame_output import output_of, polars_frame
from whyso.tables.writers import Field, writer_for

Output = str | os.PathLike[str] | IO[bytes]
BYTES_PER_CELL = 16


class WithoutMarginals:
    """A solver that skips the marginals, so that a network too wide for them can still be sampled."""

    exact = True

    def solve(self, inference: Inference, evaluation: Evaluation) -> Posterior:
        network = discrete(inference)
        if network.numeric_readouts or network.outputs.fallible or network.outputs.fallible_evidence:
            return network.run(evaluation)
        trees, rows = network.trees, evaluation.batch.size
        marginals = np.zeros((rows, sum(trees.sizes[variable] for (variable,) in trees.outputs)))
        return network.posterior(evaluation, Solution(marginals, np.zeros(rows)))


def _write(frame: Any, output: Output, sources: frozenset[str]) -> None:
    """In the format of the suffix, and to a stream as CSV."""
    path = Path(output) if isinstance(output, str | os.PathLike) else None
    writer = writer_for(path or Path())
    writer.check(frame.columns, len(frame))
    with atomic_output(path, sources) if path else nullcontext(output) as stream:
        writer.write(
            cast("IO[bytes]", stream), [Field(name) for name in frame.columns], [frame.get_columns()]
        )


def sample(
    engine: Engine,
    texts: tuple[str, ...],
    given: Mapping[str, object],
    count: int,
    seed: int,
    output: Output | None,
) -> Any:
    """A Polars frame with a column for each goal."""
    if count < 1 or seed < 0:
        raise Error("the count must be at least 1, and the seed at least 0", hint="give whole numbers")
    if not (texts or engine.knowledge.logic):
        attributes = engine.knowledge.attributes.values()
        texts = tuple(a.name for a in attributes if a.measure is Measure.CHANCE and not a.parameters)
    goals, case = engine.read(texts, given)
    answers = engine.answer(goals, case, WithoutMarginals())
    if count * len(answers) * BYTES_PER_CELL > engine.limits.memory_mb << 20:
        cause = f"{count:,} rows of {len(answers):,} columns do not fit in memory"
        raise past_limit("memory_mb", cause, otherwise="draw them in parts, each with a seed of its own")
    ground, models = answers.plan.goals, by_network(answers)
    columns = {k: Column.of([answers[k].value]) for k in answers if ground[k].measure is not Measure.CHANCE}
    for place, model in enumerate(models):
        arguments = model.sizes, model.potentials, model.inputs, model.variables, model.weights
        with model.within_memory() as budget:
            drawn = draw(*arguments, count, seed * len(models) + place, budget)
        if drawn.log_totals[0] == -np.inf:
            engine.answer(goals, case)
            raise CaseError("the evidence is impossible", hint="withdraw some of it")
        for key, values, states in zip(model.keys, model.values, drawn.states[0].T, strict=True):
            columns[key] = Column.of(values, NO_VALUE).take(states.astype(np.intp))
    frame = polars_frame({key: output_of(columns[key], ground[key].type, count) for key in answers})
    if output is not None:
        _write(frame, output, engine.knowledge.files)
    return frame
