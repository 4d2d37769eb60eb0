"""The forward sampler. Worlds are the rows of an ordinary evaluation, so rules keep their meaning."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate import arithmetic, causes, logic
from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.threads import stop_if_abandoned
from whyso.ground.nodes import Fault, FunctionCall, Node, Noise, QuantityDraw, RandomSource, Term, is_random
from whyso.language.distributions import Floats
from whyso.language.errors import Problem
from whyso.measures.probability.numerical import draws
from whyso.measures.probability.numerical.evidence import EvidenceItem
from whyso.measures.probability.numerical.inversion import ROUNDINGS, Spreads
from whyso.measures.probability.numerical.script import Script, Stage, resting_on, sources_in
from whyso.measures.probability.posterior import floats
from whyso.tables.columns import FAULT, UNKNOWN, Column, Mask, States


class Worlds(Evaluation):
    """Each random source takes the next column of `scores`. The same scores give the same worlds."""

    def __init__(
        self, script: Script, count: int, scores: Iterator[Floats], logs: Floats | float = 0
    ) -> None:
        super().__init__(script.certain.batch)
        self.columns.update(script.certain.columns)
        self.script = script
        self.count = count
        self.logs: Floats = np.zeros(count) + logs
        """The log of each world's weight."""
        self.densities = np.zeros(count, np.intp)
        """How many factors of that weight are densities."""
        self.spoilt: dict[Node, Mask] = {}
        """Faults under the evidence, each with the worlds in which it arises."""
        self.causes: dict[Term, Node] = {}
        """For a node that is at fault in some world, a certain node that says why."""
        self._source = scores
        self._scores: dict[Node, Floats] = {}
        self._live: set[Node] = set()

    def drawn(self) -> Worlds:
        for _ in self.stages():
            pass
        return self

    def stages(self) -> Iterator[EvidenceItem]:
        """Draws the worlds, and pauses after each piece of evidence."""
        for stage, spent in zip(self.script.stages, self.script.spent, strict=True):
            stop_if_abandoned()
            self._scores = {node: next(self._source) for node in sources_in(stage)}
            for node in stage.nodes:
                self._make(node, stage)
            if stage.item:
                for source, after in stage.tried.items():
                    self._choose(source, after, stage, stage.item)
                self._weigh(stage, stage.item)
            self._live.update(stage.nodes)
            self._live.difference_update(spent)
            for node in spent:
                del self.columns[node]
            if stage.item:
                yield stage.item

    def keep(self, rows: NDArray[np.intp], logs: Floats) -> None:
        """Go on with copies of these worlds."""
        self.columns.update({node: self.columns[node].take(rows) for node in self._live})
        self.spoilt = {cause: spoilt[rows] for cause, spoilt in self.spoilt.items()}
        self.logs, self.densities = logs, self.densities[rows]

    def fitting_logs(self) -> Floats:
        """A value that has a chance of its own outweighs any density, so only the fewest densities count."""
        fewest = self.densities.min(where=self.logs > -np.inf, initial=len(self.script.stages))
        return np.where(self.densities > fewest, -np.inf, self.logs)

    def _make(self, node: Node, stage: Stage) -> None:
        if node in stage.tried:
            self.columns[node] = logic.BLANK[UNKNOWN]
        elif isinstance(node, QuantityDraw):
            self.columns[node] = self._quantity(node)
        elif isinstance(node, RandomSource):
            weights, state = draws.chances_of(node, self)
            self._pick(node, weights, state)
            self.logs += np.log(weights.sum(axis=0))
        elif isinstance(node, FunctionCall) and node.function.name in ROUNDINGS:
            self.columns[node] = arithmetic.apply(node.function, _coarse(*map(self.column, node.children)))
        else:
            self.evaluate(node)
            column = self.columns[node]
            if column.fractions is not None and (column.fractions[:, 3] < 0).any():
                # A column that is approximate in only some worlds would be worked on row by row.
                self.columns[node] = Column.approximate(column.data, column.state)
        self._note_fault(node)

    def _quantity(self, node: QuantityDraw) -> Column:
        family, (parameters, state) = node.noise.family, draws.parameters_of(node, self)
        if node not in self._scores:
            # It is about to be given its observed value, which only a constant can fail to have.
            return Column.approximate(np.minimum(family.mean(*parameters), 1e300), state)
        scores = self._scores[node]
        if family.name not in draws.UNBOUNDED and (is_beyond := np.abs(scores) > draws.FARTHEST).any():
            cause = f"the evidence puts {node.noise.instance} too far into the tail of its distribution"
            problem = Problem(cause, node.noise.site.span, "check the evidence, or widen the distribution")
            self.spoilt[Fault((), problem)] = is_beyond
        values = draws.quantity(family, scores, parameters)
        if family.name == "lognormal" and (is_huge := values >= np.exp(draws.LARGEST_LOG)).any():
            cause = f"{node.noise.instance} can be too large to work with"
            hint = "give the mean and the sd of its natural log, not those of the quantity itself"
            self.spoilt[Fault((), Problem(cause, node.noise.site.span, hint))] = is_huge
        return Column.approximate(values, state)

    def _pick(self, source: Node, weights: Floats, state: States | None) -> draws.Codes:
        codes = draws.chosen(weights, self._scores[source])
        self.columns[source] = Column.of(draws.outcomes_of(source)).take(codes).with_state(state)
        return codes

    def _choose(self, source: Node, after: Sequence[Node], stage: Stage, item: EvidenceItem) -> None:
        """Draw a source given the evidence, which sums it out of the weight if it is the last to be drawn."""
        chances, state = draws.chances_of(source, self)
        fits = np.full((len(chances), self.count), -np.inf)
        kinds = np.zeros(fits.shape, np.bool_)
        for place, outcome in enumerate(draws.outcomes_of(source)):
            if chances[place].any():
                self.columns[source] = logic.constant(outcome).with_state(state)
                for node in after:
                    self._make(node, stage)
                fit = item.fit(self)
                fits[place], kinds[place] = fit.logs, fit.is_density
        fits[np.broadcast_to(chances == 0, fits.shape)] = -np.inf
        # Where the fits are not all known and of one kind, they can only rule outcomes out.
        best, is_possible = fits.max(axis=0), fits != -np.inf
        is_alike = np.isfinite(best) & ~(
            (kinds & is_possible).any(axis=0) & (~kinds & is_possible).any(axis=0)
        )
        with np.errstate(invalid="ignore"):
            guide = np.where(is_alike, np.exp(fits - best), is_possible | (best == -np.inf))
        weights = chances * guide
        codes = self._pick(source, weights, state)
        self.logs += np.log(weights.sum(axis=0) / guide[codes, np.arange(self.count)])
        self._note_fault(source)
        for node in after:
            self._make(node, stage)

    def _weigh(self, stage: Stage, item: EvidenceItem) -> None:
        fit = item.fit(self)
        is_open = np.isnan(fit.logs)
        best = fit.logs.max(where=~is_open, initial=-np.inf)
        # Evidence never rules out a fault, so that it is reported.
        self.logs += np.where(is_open, best if best > -np.inf else 0, fit.logs)
        self.densities += fit.is_density
        for term in item.terms:
            if isinstance(term, Node) and (is_faulty := self.columns[term].where(FAULT)).any():
                self.spoilt[self.causes.get(term, term)] = np.broadcast_to(is_faulty, self.count)
        moved = [(draw, rows, values) for draw, rows, values in fit.solved if draw not in stage.stated]
        for draw, rows, values in moved:
            self.columns[draw] = logic.select(
                rows, Column.approximate(np.nan_to_num(values)), self.columns[draw]
            )
        solved = dict.fromkeys(draw for draw, *_ in moved)
        for node in resting_on(solved, stage.nodes):
            old = self.columns[node]
            self._make(node, stage)
            if node in solved:
                rows = logic.anywhere(rows for draw, rows, _ in moved if draw is node)
                self.columns[node] = logic.select(rows, old, self.columns[node])
        if item.value is not None and isinstance(term := item.terms[0], Node) and is_random(term):
            self.columns[term] = logic.constant(item.value)

    def _note_fault(self, node: Node) -> None:
        state = self.columns[node].state
        if state is None or not (is_faulty := state == FAULT).any():
            return
        row = int(is_faulty.argmax())
        if problem := causes.own_fault(self, node, row):
            self.causes[node] = Fault((), problem)
            return
        parts = [p for p in causes.undecided_parts(self, node, row) if self.columns[p].state_at(row) == FAULT]
        for part in parts[:1]:
            # A gap in a table is worded with the values of the world that falls into it.
            is_gap = isinstance(part, Fault) and all(child in self.columns for child in part.below)
            problem = causes.own_fault(self, part, row) if is_gap else None
            self.causes[node] = Fault((), problem) if problem else self.causes.get(part, part)


def _coarse(number: Column, *decimals: Column) -> list[Column]:
    """Rounding is worked out once for each distinct operand, so those that round alike are made equal."""
    places = floats(decimals[0]) if decimals else np.zeros(1)
    if number.is_approximate and (np.abs(places) < 12).all():
        scale = 2 * 10.0**places
        halves = np.clip(number.data, -1e290, 1e290) * scale
        is_clear = np.abs(halves - np.round(halves)) > 1e-9 * (1 + np.abs(halves))
        middles = (np.floor(halves) + 0.5) / scale
        number = Column.approximate(np.where(is_clear, middles, number.data), number.state)
    return [number, *decimals]


def independent_scores(count: int, random: np.random.Generator) -> Iterator[Floats]:
    while True:
        yield random.standard_normal(count)


def spreads(certain: Evaluation, nodes: Sequence[Node]) -> Spreads:
    """Roughly, and before any evidence."""
    count = 128
    scores = independent_scores(count, np.random.default_rng(0))
    worlds = Worlds(Script(certain, (), nodes), count, scores).drawn()
    found: dict[Term | Noise, float] = {}
    for node in nodes:
        if (column := worlds.columns[node]).is_approximate:
            found[node] = float(np.ptp(np.quantile(np.nan_to_num(floats(column)), [0.1, 0.9])))
        if isinstance(node, QuantityDraw):
            found[node.noise] = 2.5 * float(np.median(draws.parameters_of(node, worlds)[0][-1]))
    return found
