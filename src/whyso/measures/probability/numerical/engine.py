"""The step of a plan that answers by simulation, one case at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from math import ceil, inf, log2
from typing import NamedTuple

import numpy as np

from whyso.evaluate import logic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import ChanceModel, Chances, Inference, Posterior, Weights
from whyso.explain.phrases import rounded
from whyso.ground.nodes import Fault, Node, Quantile, QuantityDraw, Term, cone, is_random
from whyso.language.errors import CaseError, ErrorKind, Problem, listed
from whyso.language.limits import past_limit
from whyso.language.types import YES_NO, Type, Value
from whyso.language.values import values_in_order
from whyso.measures.probability.continuous.ranges import Ranges
from whyso.measures.probability.methods.interface import Outcome, Report
from whyso.measures.probability.numerical import estimation
from whyso.measures.probability.numerical.estimation import LEAST_WORTH, LONGEST_FIT, Sample
from whyso.measures.probability.numerical.evidence import evidence_items
from whyso.measures.probability.numerical.figures import NEGLIGIBLE, SHARES, Doubt, Figures, figures
from whyso.measures.probability.numerical.script import Script
from whyso.measures.probability.numerical.worlds import Worlds, independent_scores, spreads
from whyso.measures.probability.posterior import floats
from whyso.tables.columns import FAULT, KNOWN, UNKNOWN, Column, Mask, States

PRECISION = 0.001
"""The error to aim for, in sds of what is estimated."""
GOOD_ENOUGH = 10
"""With an error of more times the aim than this, the next method is tried."""
# A variant is moved by twice its deviation, so that together they reach about four standard errors.
STRETCH = 2
MOST_REMEMBERED = 256
# A float, and the copies that working on it makes.
BYTES_PER_CELL = 24


class Estimate(NamedTuple):
    """The answers for one case."""

    figures: Mapping[Node, Figures]
    log_total: float = 0
    report: Report = Report()
    refusal: Node | None = None
    """A certain node at fault, which says why the case has no answer."""


class Attempt(NamedTuple):
    sample: Sample
    figures: dict[Node, Figures]
    excess: float
    """The worst error, in multiples of the aim."""


class Simulation(Inference):
    is_sampler = True

    def __init__(self, model: ChanceModel, seed: int = 0, samples: int | None = None) -> None:
        """Without `samples`, it draws as many worlds as its precision needs and its budget allows."""
        super().__init__(model)
        self.seed, self.samples = seed, samples
        self.ranges = Ranges(model.readouts, model.evidence)
        self._most_cells = max(estimation.MOST_CELLS, (model.limits.memory_mb << 20) // BYTES_PER_CELL)
        self.width = len(SHARES) * (len(model.readouts) + 1)
        self._remembered: dict[tuple[object, ...], Estimate] = {}

    @property
    def nbytes(self) -> int:
        return len(self._remembered) * self.width * 32

    def run(self, evaluation: Evaluation) -> Posterior:
        return Estimates(
            self, evaluation, [self._recalled(evaluation, r) for r in range(evaluation.batch.size)]
        )

    def rules_out(self, evaluation: Evaluation, assumptions: Sequence[int]) -> bool:
        """Simulation cannot tell the impossible from the very unlikely, so it never gives a weight of 0."""
        return False

    def _certain(self, evaluation: Evaluation, row: int) -> Evaluation:
        certain = Evaluation(evaluation.batch)
        certain.columns = {node: evaluation.columns[node].take(slice(row, row + 1)) for node in self.needs}
        return certain

    def following(
        self,
        evaluation: Evaluation,
        row: int,
        drawn: Mapping[Node, Column],
        count: int,
        random: np.random.Generator,
    ) -> Worlds:
        """Independent worlds, in which all the sources under the evidence are already `drawn`."""
        known = self._certain(evaluation, row)
        known.columns.update(drawn)
        script = Script(known, (), [readout.children[0] for readout in self.readouts])
        return Worlds(script, count, independent_scores(count, random)).drawn()

    def attempt(
        self, evaluation: Evaluation, row: int, wanted: Sequence[Term], readouts: Collection[Node], seed: int
    ) -> Attempt:
        """That of the first method which does well enough on the readouts, or else the best."""
        certain = self._certain(evaluation, row)
        evidence = list(evidence_items(self.evidence, evaluation, row))
        script_of = partial(Script, certain, evidence, wanted, partial(spreads, certain))
        best = None
        for script, sampler in estimation.samplers(script_of, seed, evaluation.is_rough):
            most = estimation.most_worlds(script)
            count = min(estimation.USUAL_WORLDS, most)
            if self.samples or evaluation.is_rough:
                count = most = 1 << ceil(log2(max(self.samples or 0, estimation.FEWEST_WORLDS)))
                if count * estimation.cells(script) > self._most_cells:
                    cause = f"{count:,} simulated worlds do not fit in memory"
                    raise past_limit("memory_mb", cause, otherwise="draw fewer samples")
            attempt = _attempt(sampler(count), readouts)
            if attempt.excess > 1 and count < most:
                # The error of evenly spread points falls at least as the power 2/3 of their number.
                more = count << ceil(1.5 * log2(min(attempt.excess, most)))
                attempt = _attempt(sampler(min(more, most)), readouts)
            if best is None or attempt.excess < best.excess or not best.sample.weights.any():
                best = attempt
            is_last_word = evaluation.is_rough or script.evidence_sources > LONGEST_FIT
            if best.excess <= GOOD_ENOUGH or (is_last_word and best.excess < inf):
                break
        assert best is not None
        return best

    def _recalled(self, evaluation: Evaluation, row: int) -> Estimate:
        """Rows repeat, and so do the cases of an explanation or a consultation."""
        columns = [evaluation.columns[node] for node in self.needs]
        seen: tuple[object, ...] = (
            evaluation.is_rough,
            *((type(v := column.value_at(row)), v, column.state_at(row)) for column in columns),
            *((s.text, s.value, s.weights.tobytes()) for s in evidence_items(self.evidence, evaluation, row)),
        )
        if (found := self._remembered.get(seen)) is None:
            if len(self._remembered) >= MOST_REMEMBERED:
                self._remembered = {}
            found = self._remembered[seen] = self.estimate(evaluation, row)
        return found

    def estimate(self, evaluation: Evaluation, row: int) -> Estimate:
        wanted = [readout.children[0] for readout in self.readouts]
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                sample, found, _ = self.attempt(evaluation, row, wanted, self.readouts, self.seed)
        except CaseError as error:
            return self.refused(Fault((), error.problems[0]))
        return self.judged(sample, found, Report(samples=sample.worlds.count))

    def judged(self, sample: Sample, found: dict[Node, Figures], report: Report) -> Estimate:
        # With nothing to read, the step only checks that the evidence can happen.
        if refusal := refusal_of(sample, LEAST_WORTH if self.readouts else 0):
            return self.refused(refusal)
        for readout in [readout for readout, own in found.items() if own.doubt is Doubt.HOPELESS]:
            found[readout] = Figures(FAULT, cause=_too_heavy(readout))
        if any(own.doubt for own in found.values()):
            warning = "a mean or an sd rests on a few extreme worlds, so its error may be too small"
            report = report._replace(outcome=Outcome.DOUBTFUL, warning=warning)
        return Estimate(found, sample.log_total, report)

    def refused(self, cause: Node) -> Estimate:
        return Estimate(dict.fromkeys(self.readouts, Figures(FAULT, cause=cause)), refusal=cause)


def _attempt(sample: Sample, readouts: Collection[Node]) -> Attempt:
    if sample.worth < LEAST_WORTH:
        return Attempt(sample, {}, inf)
    found = {readout: figures(readout, sample) for readout in readouts}
    excesses = [
        max(each.errors.max() / each.scale / PRECISION, GOOD_ENOUGH * bool(each.doubt))
        for each in found.values()
        if each.scale
    ]
    return Attempt(sample, found, max(excesses, default=0))


def refusal_of(sample: Sample, least_worth: float) -> Node | None:
    worlds = sample.worlds
    for cause, rows in worlds.spoilt.items():
        if sample.weights @ rows > NEGLIGIBLE:
            return cause
    evidence = listed(item.text for item in worlds.script.evidence)
    if not sample.weights.any():
        cause_text = (
            f"none of {worlds.count:,} simulated worlds fits {evidence}: it is impossible, or nearly so"
        )
        hint = "correct or withdraw some of the evidence, or give the model a chance of it"
        return Fault((), Problem(cause_text, None, hint, ErrorKind.IMPOSSIBLE))
    if sample.worth < least_worth:
        cause_text = (
            f"no useful error can be reached: too few of {worlds.count:,} simulated worlds fit {evidence}"
        )
        hint = "check for an outlier or an sd that is too small, or give less evidence at once"
        return Fault((), Problem(cause_text, None, hint, ErrorKind.IMPRECISE))
    return None


def _too_heavy(readout: Node) -> Fault:
    nodes = (node for node in reversed(cone([readout])) if is_random(node))
    sites = (
        node.noise.site if isinstance(node, QuantityDraw) else getattr(node, "site", None) for node in nodes
    )
    span = next((site.span for site in sites if site), None)
    if isinstance(readout, Quantile):
        cause, hint = "too few simulated worlds lie beyond the quantile", "ask for a level nearer to 0.5"
    else:
        cause = (
            "the mean rests on a few extreme worlds, and may not exist, as for a ratio whose divisor can be 0"
        )
        hint = "ask for quantile(x, 0.5) or for the probability of a range"
    return Fault((), Problem(f"no useful error can be reached: {cause}", span, hint, ErrorKind.IMPRECISE))


class Estimates(Posterior):
    def __init__(self, simulation: Simulation, evaluation: Evaluation, rows: Sequence[Estimate]) -> None:
        self._simulation = simulation
        self._rows = rows
        self._variant: int | None = None
        self.exact = not simulation.readouts
        self.reports = [row.report for row in rows]
        super().__init__(simulation, evaluation, np.array([row.log_total for row in rows]))

    def variants(self) -> Iterator[tuple[float, Posterior]]:
        for place, share in enumerate(() if self.exact else SHARES.tolist()):
            moved = copy(self)
            moved._variant = place
            yield share / STRETCH**2, moved

    def _numbers(self, readout: Node, row: int) -> Weights:
        own = self._rows[row].figures[readout]
        if self._variant is None:
            return own.estimates
        moved: Weights = own.estimates + STRETCH * own.deviations[self._variant]
        return np.clip(moved, own.estimates / 1000, 1) if own.values else moved

    def _column(self, readout: Node, place: int) -> Column:
        numbers = np.array([self._numbers(readout, row)[place] for row in range(len(self._rows))])
        if self._variant is None:
            errors = np.array([row.figures[readout].errors[place] for row in self._rows])
            numbers = np.array(list(map(partial(rounded, digits=3), numbers.tolist(), errors.tolist())))
        state = self._states(readout)
        if readout in self.blocked:
            state = np.where(self.blocked[readout] == KNOWN, state, self.blocked[readout])
        return Column.approximate(numbers, state if state.any() else None)

    def _states(self, readout: Node) -> States:
        return np.array([row.figures[readout].state for row in self._rows], np.uint8)

    def state(self, readout: Node) -> States | None:
        own, blocked = self._states(readout), self.blocked.get(readout, np.zeros(1, np.uint8))
        return logic.states(*((each == s, s) for each in (blocked, own) for s in (UNKNOWN, FAULT)))

    def number(self, readout: Node) -> Column:
        return self._column(readout, 0)

    def moments(self, readout: Node) -> tuple[Column, Column]:
        return self._column(readout, 0), self._column(readout, 1)

    def cdf(self, readout: Node, points: Weights, row: int) -> Weights:
        term = readout.children[0]
        sample = self._simulation.attempt(
            self.evaluation, row, [term], [readout], self._simulation.seed
        ).sample
        numbers = np.broadcast_to(floats(sample.worlds.column(term)), len(sample.weights))
        order = np.argsort(numbers)
        so_far = np.concatenate([[0], np.cumsum(sample.weights[order])])
        return np.asarray(so_far[np.searchsorted(numbers[order], points, side="right")])

    def _by_value(self, readout: Node, row: int, numbers: Weights) -> dict[Value, float]:
        pairs = zip(self._rows[row].figures[readout].values, numbers.tolist(), strict=False)
        return {value: number for value, number in pairs if value is not None}

    def distribution(self, readout: Node) -> dict[Value, Weights]:
        chances: dict[Value, Weights] = {}
        for row in range(len(self._rows)):
            for value, chance in self._by_value(readout, row, self._numbers(readout, row)).items():
                chances.setdefault(value, np.zeros(len(self._rows)))[row] = chance
        return chances

    def _laid_out(self, readout: Node, declared: Type, row: int, numbers: Weights) -> Chances | None:
        if (state := self.state(readout)) is not None and logic.at(state != KNOWN, row):
            return None
        found = self._by_value(readout, row, numbers)
        chances = {value: found.get(value, 0.0) for value in values_in_order(declared, found)}
        return chances[True] if declared is YES_NO else chances

    def report(self, readout: Node, declared: Type, row: int) -> Chances | None:
        return self._laid_out(readout, declared, row, self._numbers(readout, row))

    def error(self, readout: Node, declared: Type, row: int) -> Chances | None:
        return self._laid_out(readout, declared, row, self._rows[row].figures[readout].errors)

    def possible_values(self, readout: Node) -> list[Value | None]:
        """Of a number, only two that lie an sd from its mean."""
        own = self._rows[0].figures[readout]
        if own.values:
            return [value for value, chance in zip(own.values, own.estimates, strict=True) if chance]
        return list({float(own.estimates[0] + side * own.scale) for side in (-1, 1)})

    @property
    def fallible(self) -> Collection[Node]:
        return [readout for readout in self.inference.readouts if (self._states(readout) == FAULT).any()]

    def faulty_outcomes(self, readout: Node) -> Iterator[tuple[Node, Mask]]:
        return _by_cause([row.figures[readout].cause for row in self._rows])

    def faulty_evidence(self) -> Iterator[tuple[Node, Mask]]:
        yield from self._simulation.ranges.faults(self.evaluation)
        yield from _by_cause([row.refusal for row in self._rows])


def _by_cause(causes: Sequence[Node | None]) -> Iterator[tuple[Node, Mask]]:
    numbers = {cause: number for number, cause in enumerate(causes)}
    rows = np.array([numbers[cause] for cause in causes])
    return ((cause, rows == number) for cause, number in numbers.items() if cause)
