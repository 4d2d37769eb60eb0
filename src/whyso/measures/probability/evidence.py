"""How the findings of a case have moved a probability, and which of them conflict with the rest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from math import exp, isclose, log, nan
from typing import Any, NamedTuple

from whyso.evaluate.inference import Chances, MeanAndSd, Posterior
from whyso.explain.inspector import Inspector
from whyso.explain.phrases import chances_text, entry_text, probability_text, spread_text
from whyso.explain.tree import Explanation, Move, Role
from whyso.explain.words import goal_words
from whyso.ground.nodes import Node, Spread, Term
from whyso.language.errors import listed
from whyso.language.figures import PLAIN, Style
from whyso.language.model import Measure
from whyso.language.types import Type, Value, shown

NEGLIGIBLE = 1e-9
MOST_FINDINGS = 5
MOST_SIMULATED = 8
LARGEST_LOG = 700
CONFLICT_RATIO = 2
"""A finding conflicts with the rest if they make it at least this many times less likely."""


class Conflict(NamedTuple):
    """A finding that the other findings make less likely.

    For a reading, the chances are densities. Soft evidence counts as if its greatest weight were 1.
    """

    finding: str
    """The finding, as text."""
    alone: float
    """Its chance with no other finding."""
    given_rest: float
    """Its chance given all the other findings."""


def chances_of(inspector: Inspector, term: Term, declared: Type) -> Chances | None:
    """The term's probability as an answer gives it, or None if there is none yet."""
    return inspector.posterior(term).report(inspector.readout(term), declared, 0)


def summary_of(inspector: Inspector, term: Term, declared: Type) -> Chances | MeanAndSd | None:
    """The same, but for a quantity its mean and sd."""
    return _summary(inspector.posterior(term), 0, inspector.readout(term), declared)


def _summary(posterior: Posterior, row: int, readout: Node, declared: Type) -> Chances | MeanAndSd | None:
    if not isinstance(readout, Spread):
        return posterior.report(readout, declared, row)
    mean, sd = (column.value_at(row) for column in posterior.moments(readout))
    return (
        MeanAndSd(float(mean), float(sd))
        if isinstance(mean, float | int) and isinstance(sd, float | int)
        else None
    )


def summary_text(summary: Chances | MeanAndSd, style: Style = PLAIN) -> str:
    return spread_text(*summary, style) if isinstance(summary, MeanAndSd) else chances_text(summary)


def findings(inspector: Inspector, term: Term, declared: Type) -> Iterator[Explanation]:
    """The prior, and each finding by how far the answer would move without it."""
    for assumption in inspector.evidence.assumptions:
        line = Explanation(Role.EVIDENCE, f"given {assumption.text}", span=assumption.span)
        line.effect = partial("it is given that “{}”".format, goal_words(assumption.text))
        yield line
    case, attributes = inspector.case, inspector.grounder.program.knowledge.attributes
    given = [entry for entry in case.shape.stated if attributes[entry.name].measure is Measure.CHANCE]
    now, readout = summary_of(inspector, term, declared), inspector.readout(term)
    if not given or now is None:
        return
    texts = {str(entry): entry_text(case, entry, 0) for entry in given}
    # Leaving out each finding in turn would take a simulation for each.
    weighed = given if inspector.posterior(term).exact or len(given) <= MOST_SIMULATED else []
    rows = inspector.posteriors_without(term, [given, *([entry] for entry in weighed)])
    prior, *without = (_summary(*row, readout, declared) for row in rows)
    if prior is not None:
        yield Explanation(Role.NOTE, f"before the findings of this case: {summary_text(prior)}")
    if not weighed:
        yield Explanation(Role.NOTE, f"given {listed(texts.values())}")
    moves = [
        Move(
            entry,
            then,
            now,
            _ratio(inspector, term, now, *row) if attributes[entry.name].is_quantity else None,
        )
        for entry, then, row in zip(weighed, without, rows[1:], strict=True)
        if then is not None
    ]
    lines, idle = [], []
    for move in sorted(moves, key=lambda move: -_distance(move)):
        text = texts[str(move.finding)]
        if not _distance(move):
            idle.append(text)
        else:
            if move.ratio:
                text += f", with a likelihood ratio of {move.ratio:.4g}"
                if isinstance(now, Mapping) and (favoured := leading(now)) is not None:
                    text += f" for {shown(favoured)}"
            lines.append(
                Explanation(Role.EVIDENCE, f"given {text}; without that: {summary_text(move.without)}")
            )
            lines[-1].move = move
    lesser = lines[MOST_FINDINGS:] if len(lines) > MOST_FINDINGS + 1 else []
    yield from lines[: len(lines) - len(lesser)]
    if lesser:
        yield Explanation(
            Role.NOTE, f"{len(lesser):,} more findings move it less", lambda: inspector.details(lesser)
        )
    if idle:
        yield Explanation(Role.NOTE, f"given, but adding nothing to the rest: {listed(idle)}")
    for finding, alone, given_rest in conflicts(inspector, term)[:MOST_FINDINGS]:
        entry = next(entry for entry in given if str(entry) == finding)
        noun = "likelihood" if attributes[entry.name].is_quantity else "chance"
        chances = (
            f"its {noun} is {probability_text(alone)} alone, but {probability_text(given_rest)} given them"
        )
        line = Explanation(Role.CONFLICT, f"{texts[finding]} conflicts with the other findings: {chances}")
        line.instance = entry
        yield line


def conflicts(inspector: Inspector, term: Term) -> list[Conflict]:
    """The worst first, by the conflict measure of Jensen et al. (1990) between one finding and the rest."""
    ((posterior, _),) = inspector.posteriors_without(term, [()])
    given = [observation.instance for observation in posterior.inference.evidence.observations]
    if (
        len(given) < 2
        or not posterior.exact
        or posterior.inference.undecided_conditions(posterior.evaluation, 0)
    ):
        return []
    others = [[other for other in given if other != finding] for finding in given]
    withheld = [[], given, *([finding] for finding in given), *others]
    rows = inspector.posteriors_without(term, withheld)
    whole, none, *rest = (float(each.log_weight[row]) if each.exact else nan for each, row in rows)
    found = [
        (alone - none - (whole - without), str(finding), alone - none, whole - without)
        for finding, without, alone in zip(given, rest, rest[len(given) :], strict=False)
    ]
    found = [each for each in found if each[0] >= log(CONFLICT_RATIO) - NEGLIGIBLE]
    found.sort(key=lambda each: -round(each[0], 9))
    return [Conflict(finding, *(exp(min(x, LARGEST_LOG)) for x in logs)) for _, finding, *logs in found]


def leading(chances: Chances | None) -> Value | None:
    """The value that a sensitivity or a likelihood ratio is about: yes, or else the most probable."""
    if isinstance(chances, Mapping):
        return max(chances, key=chances.__getitem__, default=None)
    return None if chances is None else True


def _ratio(
    inspector: Inspector, term: Term, now: Chances | MeanAndSd, without: Posterior, row: int
) -> float | None:
    """How a finding has multiplied the odds of yes, or of the leading value. None if it settles them."""
    if isinstance(now, MeanAndSd) or (value := leading(now)) is None:
        return None
    odds = []
    for posterior, place in ((inspector.posterior(term), 0), (without, row)):
        chances = {v: float(p[place]) for v, p in posterior.distribution(inspector.readout(term)).items()}
        own = chances.pop(value, 0)
        if not (own and any(chances.values())):
            return None
        odds.append(log(own) - log(sum(chances.values())))
    return exp(odds[0] - odds[1]) if abs(odds[0] - odds[1]) < LARGEST_LOG else None


def _pairs(move: Move) -> list[tuple[float, float]]:
    """The chance of each value, without the finding and with it."""
    then: Any = move.without
    now: Any = move.now
    if isinstance(now, MeanAndSd):
        return list(zip(then, now, strict=True))
    if not isinstance(now, Mapping):
        return [(then, now)]
    return [(then.get(value, 0), now.get(value, 0)) for value in {*then, *now}]


def _distance(move: Move) -> float:
    """How far the chances move in all. A tiny chance that is multiplied has moved; rounding has not."""
    return sum(abs(a - b) for a, b in _pairs(move) if not isclose(a, b, rel_tol=NEGLIGIBLE))
