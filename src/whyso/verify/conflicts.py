"""Rules that can give one attribute two values, with nothing to say which wins."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from whyso.ground.nodes import identity
from whyso.ground.standings import Standing
from whyso.language.model import Attribute, Origin
from whyso.language.types import written
from whyso.verify.examples import Examples, is_refused
from whyso.verify.findings import Finding, Severity, Topic

Groups = Sequence[Sequence[Standing]]
"""The claims of each group are for the same value."""


def conflicts(examples: Examples, attribute: Attribute) -> Iterator[Finding]:
    if attribute.by_measure or examples.world.program.definition(attribute.name).is_noisy_max:
        return
    reported = set()
    top_row = examples.world.program.precedence.top_row
    for claims in examples.world.claims[attribute.name].values():
        tables = {top_row(claim.rule) for claim in claims if not claim.is_default}
        if len(tables) == 1 and None not in tables:
            claims = [claim for claim in claims if claim.is_default]
        groups: dict[object, list[Standing]] = {}
        for claim in claims:
            groups.setdefault(identity(claim.value), []).append(claim)
        for pair in _Overlaps(examples).within(list(groups.values())):
            one, other = sorted(pair, key=lambda claim: claim.span.start)
            if (one.span, other.span) not in reported and (found := _conflict(examples, one, other, claims)):
                if found.severity is Severity.FAULT:
                    reported.add((one.span, other.span))
                yield found


class _Overlaps:
    """Finds the pairs of claims that may stand together by bisection, with about one z3 query a rule."""

    def __init__(self, examples: Examples) -> None:
        self.search = examples.search
        self.grounder = examples.world.grounder

    def within(self, groups: Groups) -> Iterator[tuple[Standing, Standing]]:
        if len(groups) > 1:
            first, second = groups[: len(groups) // 2], groups[len(groups) // 2 :]
            yield from self.within(first)
            yield from self._between(
                [c for group in first for c in group], [c for group in second for c in group]
            )
            yield from self.within(second)

    def _between(
        self, some: Sequence[Standing], others: Sequence[Standing]
    ) -> Iterator[tuple[Standing, Standing]]:
        graph = self.grounder.graph
        if all(self._is_ranked(one, other) for one in some for other in others):
            return
        sides = (graph.any_of(claim.stands for claim in side) for side in (some, others))
        if self.search.cannot_happen(graph.all_of(sides)):
            return
        if len(some) == len(others) == 1:
            yield some[0], others[0]
            return
        larger, smaller = sorted((some, others), key=len, reverse=True)
        for half in (larger[: len(larger) // 2], larger[len(larger) // 2 :]):
            yield from self._between(half, smaller)

    def _is_ranked(self, one: Standing, other: Standing) -> bool:
        """Whether one gives way to the other, so that they never stand together."""
        overrides = self.grounder.program.precedence.overrides
        return overrides(one.rule, other.rule) or overrides(other.rule, one.rule)


def _conflict(
    examples: Examples, one: Standing, other: Standing, claims: Sequence[Standing]
) -> Finding | None:
    graph, instance = examples.world.graph, one.instance
    differ = graph.apply("!=", (one.value, other.value))
    clash = graph.all_of((one.stands, other.stands, differ))
    if examples.search.cannot_happen(clash):
        return None
    # Where no third rule stands, the engine's own error names these two.
    alone = graph.negation(graph.any_of(c.stands for c in claims if c is not one and c is not other))
    questions = dict.fromkeys([graph.all_of((clash, alone)), clash])
    example = next(filter(None, (examples.find(q, str(instance), is_refused) for q in questions)), None)
    related = () if one.span == other.span else (one.span,)
    hint = _way_out(one, other)
    if example is None:
        owners = " and ".join(dict.fromkeys([one.owner, other.owner]))
        message = f"could not tell whether {owners} can give {instance.name} two values"
        return Finding(Severity.UNDECIDED, Topic.CONFLICT, instance.name, message, other.span, hint, related)
    a, b = (examples.value(claim.value, example) for claim in (one, other))
    if a is None or b is None:
        message = f"{one.owner} and {other.owner} disagree about {instance}"
    elif related:
        message = f"{one.owner} makes {instance} {written(a)}, but {other.owner} makes it {written(b)}"
    else:
        message = f"{one.owner} gives {instance} two values, {written(a)} and {written(b)}"
    finding = Finding(Severity.FAULT, Topic.CONFLICT, instance.name, message, other.span, hint, related)
    return example.attached_to(finding)


def _way_out(one: Standing, other: Standing) -> str:
    if one.span == other.span:
        return "narrow its condition, or combine the values with sum, min or max"
    if all(claim.rule and claim.rule.origin is Origin.RULE for claim in (one, other)):
        assert one.rule and other.rule
        winner, loser = other.rule.name or "NAME", one.rule.name or "OTHER"
        return f'narrow one condition, or say which wins, as in "rule {winner} overrides {loser}"'
    return "narrow one of them, so that they do not overlap"
