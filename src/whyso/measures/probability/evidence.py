"""How the findings of a case have moved a probability, and which of them conflict with the rest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import exp, log
from typing import Any, NamedTuple

from whyso.evaluate.inference import Chances
from whyso.explain.inspector import Inspector
from whyso.explain.phrases import chances_text, entry_text, probability_text
from whyso.explain.tree import Explanation, Role
from whyso.ground.nodes import Term
from whyso.language.errors import listed
from whyso.language.model import Measure
from whyso.language.types import Type, Value

NEGLIGIBLE = 1e-9
MOST_FINDINGS = 5
CONFLICT_RATIO = 2
"""A finding conflicts with the rest if they make it at least this many times less likely."""


class Conflict(NamedTuple):
    """For soft evidence, the chances are those of an observation whose greatest weight is 1."""

    finding: str
    alone: float
    """Its chance with no other finding."""
    given_rest: float


def chances_of(inspector: Inspector, term: Term, declared: Type) -> Chances | None:
    """The term's probability as an answer gives it, or None if there is none yet."""
    return inspector.posterior(term).report(inspector.readout(term), declared, 0)


def findings(inspector: Inspector, term: Term, declared: Type) -> Iterator[Explanation]:
    """The prior, and each finding by how far the answer would move without it."""
    for assumption in inspector.evidence.assumptions:
        yield Explanation(Role.EVIDENCE, f"given {assumption.text}", span=assumption.span)
    case, attributes = inspector.case, inspector.grounder.program.knowledge.attributes
    given = [entry for entry in case.shape.stated if attributes[entry.name].measure is Measure.CHANCE]
    now = chances_of(inspector, term, declared)
    if not given or now is None:
        return
    posterior = inspector.posterior_without(term, [given, *([entry] for entry in given)])
    prior, *without = (posterior.report(inspector.readout(term), declared, r) for r in range(len(given) + 1))
    if prior is not None:
        yield Explanation(Role.NOTE, f"before the findings of this case: {chances_text(prior)}")
    known = [(entry_text(case, entry, 0), then) for entry, then in zip(given, without, strict=True)]
    moves = [(_distance(now, then), text, then) for text, then in known if then is not None]
    lines = [
        Explanation(Role.EVIDENCE, f"given {text}; without that: {chances_text(then)}")
        for distance, text, then in sorted(moves, key=lambda move: -move[0])
        if distance > NEGLIGIBLE
    ]
    lesser = lines[MOST_FINDINGS:] if len(lines) > MOST_FINDINGS + 1 else []
    yield from lines[: len(lines) - len(lesser)]
    if lesser:
        yield Explanation(
            Role.NOTE, f"{len(lesser):,} more findings move it less", lambda: inspector.details(lesser)
        )
    if idle := [text for distance, text, _ in moves if distance <= NEGLIGIBLE]:
        yield Explanation(Role.NOTE, f"given, but adding nothing to the rest: {listed(idle)}")
    texts = {str(entry): entry_text(case, entry, 0) for entry in given}
    for finding, alone, given_rest in conflicts(inspector, term)[:MOST_FINDINGS]:
        chances = (
            f"its chance is {probability_text(alone)} alone, but {probability_text(given_rest)} given them"
        )
        yield Explanation(Role.CONFLICT, f"{texts[finding]} conflicts with the other findings: {chances}")


def conflicts(inspector: Inspector, term: Term) -> list[Conflict]:
    """The worst first, by the conflict measure of Jensen et al. (1990) between one finding and the rest."""
    posterior = inspector.posterior_without(term, [()])
    given = [observation.instance for observation in posterior.inference.evidence.observations]
    if len(given) < 2 or posterior.inference.undecided_conditions(posterior.evaluation, 0):
        return []
    others = [[other for other in given if other != finding] for finding in given]
    withheld = [[], given, *([finding] for finding in given), *others]
    whole, none, *rest = map(float, inspector.posterior_without(term, withheld).log_weight)
    found = [
        (alone - none - (whole - without), Conflict(str(finding), exp(alone - none), exp(whole - without)))
        for finding, without, alone in zip(given, rest, rest[len(given) :], strict=False)
    ]
    found.sort(key=lambda pair: -round(pair[0], 9))
    return [conflict for measure, conflict in found if measure >= log(CONFLICT_RATIO) - NEGLIGIBLE]


def _distance(now: float | Mapping[Value, float], then: Any) -> float:
    if isinstance(now, Mapping):
        return float(sum(abs(now.get(value, 0) - then.get(value, 0)) for value in {*now, *then}) / 2)
    return abs(now - float(then))
