"""Whether two models agree on every case. Running a case proves that they do not; z3, that they do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, product
from math import prod
from time import monotonic
from typing import Any, NamedTuple

from whyso.engine.engine import Engine
from whyso.language.errors import counted, listed
from whyso.language.expressions import variables_in
from whyso.language.model import Measure
from whyso.verify.case_space import Case
from whyso.verify.diff.encoding import ProofEncoder
from whyso.verify.diff.grounders import MOST_ITEMS, Unsupported
from whyso.verify.diff.outcomes import Comparison, Run, compared, smallest
from whyso.verify.diff.pair import SIDES, Crowds, Pair, SharedCases
from whyso.verify.diff.questions import GroundSide, Question, ground_side
from whyso.verify.findings import Entry, as_json, case_text
from whyso.verify.search import OutOfTime, deadline_after
from whyso.verify.trials import Sampler

LONGEST_LIST, LARGEST_CROWD = 3, 15
FIRST_SAMPLES, MORE_SAMPLES = 24, 400
MOST_ENUMERATED = 7000
# Of the time that is left, so that one hard formula leaves some for the other ways.
SHARE_OF_TIME = 0.2


class Equivalence(NamedTuple):
    """Whether two models agree in every case, from `KnowledgeBase.diff`. It is true only if `same` is."""

    same: bool | None
    """True if it is proved, False if there is a `case`, and None if neither could be shown."""
    goals: tuple[str, ...]
    """The goals that were compared."""
    notes: tuple[str, ...]
    """What the proof covers, or why there is none."""
    goal: str | None = None
    """A goal on which the models differ, if one was found."""
    case: dict[str, Entry] | None = None
    """A case in which `goal` differs. It has been run on both models, each with the inputs that it has."""
    old: Run | None = None
    """What the first model makes of `case`."""
    new: Run | None = None
    """What the second model makes of `case`."""

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values, as `whyso diff --json` prints it."""
        found = {"same": self.same, "goals": list(self.goals), "notes": list(self.notes), "case": None}
        if self.case is None or self.old is None or self.new is None:
            return found
        case = {name: as_json(entry) for name, entry in self.case.items()}
        return found | {"case": case, "goal": self.goal, "old": self.old.to_dict(), "new": self.new.to_dict()}

    def __str__(self) -> str:
        if self.case is None:
            verdict = "The same in every case" if self.same else "Undecided"
            return "\n".join([f"{verdict}: {listed(self.goals)}.", *self.notes])
        lines = [f"They differ on {self.goal}.", f"  case: {case_text(self.case) or 'any'}"]
        runs = zip(SIDES, (self.old, self.new), strict=True)
        return "\n".join(
            lines + [f"  {side}:  " + str(run).replace("\n", "\n        ") for side, run in runs]
        )

    def __bool__(self) -> bool:
        return self.same is True


def equivalence(old: Engine, new: Engine, goals: tuple[str, ...], seconds: float) -> Equivalence:
    deadline, pair = deadline_after(seconds), Pair(old, new, goals)
    doubts: list[str] = []
    for place, goal in enumerate(pair.goals):
        share = (deadline - monotonic()) / min(len(pair.goals) - place, 2)
        search = _Search(pair, goal, monotonic() + share)
        same = search.decide()
        if found := search.found:
            return Equivalence(False, pair.goals, (), goal, dict(found.case), found.old, found.new)
        doubts += [] if same else search.doubts
    if doubts:
        return Equivalence(None, pair.goals, tuple(dict.fromkeys(doubts)))
    return Equivalence(True, pair.goals, tuple(_coverage(pair)))


class _Search:
    """Compares one goal: by its definitions, on sampled cases, by z3, and then on every case."""

    def __init__(self, pair: Pair, goal: str, deadline: float) -> None:
        self.pair, self.fingerprints, self.goal, self.deadline = pair, pair.fingerprints, goal, deadline
        self.found: Comparison | None = None
        self.doubts: list[str] = []
        self._proved = self._answered = 0
        self._has_estimates = False

    @cached_property
    def _space(self) -> SharedCases:
        return SharedCases(self.pair, 2)

    def decide(self) -> bool | None:
        obstacles = list(self.pair.mismatches())
        old, new = self.fingerprints
        if old.chances != new.chances:
            obstacles.append("their chances are not defined alike")
        elif not (obstacles or self.pair.retyped) and self._are_defined_alike():
            return True
        samples = self._samples()
        self.doubts += [f"No proof for {self.goal}: {obstacle}." for obstacle in obstacles]
        try:
            if self._differ_in(self._space, islice(samples, FIRST_SAMPLES)):
                return False
            same = None if obstacles else self._by_z3()
            same = self._by_enumeration() if same is None else same
            if same is not None or self._differ_in(self._space, samples):
                return bool(same)
        except OutOfTime:
            self.doubts.append("The time ran out: allow more with --seconds N, or seconds=N in Python.")
        if untried := self.pair.untried:
            self.doubts.append(f"No case gave evidence on {listed(untried)}.")
        within = ", within the errors of the estimates" * self._has_estimates
        self.doubts.append(
            f"They agree on {self.goal} in {counted(self._answered, 'answered case')}{within}."
        )
        return None

    def _samples(self) -> Iterator[Case]:
        sampler, seen = Sampler(self._space), list[Case]()
        for _ in range(FIRST_SAMPLES + MORE_SAMPLES):
            left_out = [name for name in self.pair.optional_lists if sampler.random.random() < 0.5]
            case = sampler.case(each for each in self._space.inputs if each.name not in left_out)
            if case not in seen:
                seen.append(case)
                yield case

    def _are_defined_alike(self) -> bool:
        goals = (engine.goals((self.goal,)).goals[0] for engine in self.pair.engines)
        old, new = (
            (f.of(goal.expression), f.requirements) for f, goal in zip(self.fingerprints, goals, strict=True)
        )
        return old == new

    def _differ_in(self, space: SharedCases, cases: Iterable[Case]) -> bool:
        """Two different answers say more than a refusal, so the next few cases are tried for those."""
        best, patience = None, FIRST_SAMPLES
        for case in cases:
            if monotonic() > self.deadline and not best:
                raise OutOfTime
            tried = compared(space, self.goal, case)
            self._proved += tried.is_fair and not tried.is_estimated
            self._has_estimates |= tried.is_estimated
            self._answered += "answer" in tried.kinds
            if tried.differs and (tried.is_answered or not best):
                best = tried, case
            if best and (best[0].is_answered or not (patience := patience - 1)):
                break
        self.found = best and smallest(space, *best)
        return bool(best)

    def _by_enumeration(self) -> bool | None:
        space, inputs = self._space, self.pair.inputs.values()
        if any(a.parameters or not a.type.values or a.measure is Measure.CERTAINTY for a in inputs):
            return None
        choices = [[*space.type_of(i).values, *[None] * space.may_be_left_out(i)] for i in space.inputs]
        if (count := prod(map(len, choices))) > MOST_ENUMERATED or any(self.pair.mismatches()):
            return None
        rows = (zip(space.inputs, row, strict=True) for row in product(*choices))
        before = self._proved
        if self._differ_in(space, ({i: value for i, value in row if value is not None} for row in rows)):
            return False
        return (self._proved - before == count and not self.pair.untried) or None

    def _by_z3(self) -> bool | None:
        try:
            sides = self._sides(self._space, is_generic=True)
            if named := [i for side in sides for i in side.named_inputs if i not in self._space.inputs]:
                self._space.inputs.update(dict.fromkeys(named))
                if self._differ_in(self._space, islice(self._samples(), FIRST_SAMPLES)):
                    return False
            same = self._ask(self._space, sides, is_coarse=True) or self._ask(self._space, sides)
            if not (same or self.found):
                same = self._ask(self._space, sides, by_helpers=True) or same
        except Unsupported as error:
            self.doubts.append(f"No proof: {error.problems[0].cause}.")
            sides, same = [], None
        if self.found or same:
            return bool(same)
        self.doubts += self._reasons(sides, same) if sides else []
        with suppress(Unsupported):
            self._on_short_lists()
            if not self.found and any(attribute.parameters for attribute in self.pair.inputs.values()):
                crowds = Crowds(self.pair, LARGEST_CROWD)
                self._ask(crowds, self._sides(crowds, is_generic=False))
        return False if self.found else None

    def _on_short_lists(self) -> None:
        has_lists = any(attribute.parameters for attribute in self.pair.inputs.values())
        for size in range(1, LONGEST_LIST + 1) if has_lists else [0]:
            space = SharedCases(self.pair, size)
            sides = self._sides(space, is_generic=False)
            if not (self._ask(space, sides, is_coarse=True) or self._ask(space, sides)):
                return
            limits = [
                f"up to {size} individual{'s' * (size > 1)} besides those that the rules name"
            ] * has_lists
            limits += [f"ranges of up to {MOST_ITEMS} items"] * any(side.too_long for side in sides)
            if limits and not any(population.partial for population in space.populations):
                claim = f"They are proved to agree on {self.goal} with "
                self.doubts = [d for d in self.doubts if not d.startswith(claim)] + [
                    f"{claim}{listed(limits)}."
                ]

    def _sides(self, space: SharedCases, is_generic: bool) -> list[GroundSide]:
        pairs = zip(self.pair.engines, self.fingerprints, strict=True)
        return [ground_side(space, engine, own, self.goal, is_generic) for engine, own in pairs]

    def _ask(
        self, space: SharedCases, sides: list[GroundSide], is_coarse: bool = False, by_helpers: bool = False
    ) -> bool | None:
        """Whether the formulas allow no difference. A case that z3 offers is run."""
        encoder = ProofEncoder(space, self.deadline, is_coarse)
        if by_helpers:
            encoder.merge_helpers(*(side.helpers for side in sides))
        question, verdicts = Question(encoder, sides), []
        for way in question.ways:
            seconds = (self.deadline - monotonic()) * SHARE_OF_TIME
            verdicts.append(exists := encoder.solve(way, seconds).exists)
            if (is_coarse or by_helpers) and exists is not False:
                return None
            if exists and self._differ_in(space, question.cases(way, seconds)):
                break
        return False if True in verdicts else None if None in verdicts else True

    def _reasons(self, sides: list[GroundSide], same: bool | None) -> Iterator[str]:
        start = f"No proof for {self.goal}:"
        if same is None:
            yield f"{start} z3 gave up. Products of inputs, rounding and dates together are hard for it."
            return
        shared = set.intersection(*(set(each.by_name.values()) for each in self.fingerprints))
        unshared = {}
        for engine, fingerprints, side in zip(self.pair.engines, self.fingerprints, sides, strict=True):
            for name in self.pair.needed(engine):
                attribute = engine.knowledge.attributes[name]
                has_measure = attribute.by_measure or attribute.measure is not Measure.CERTAIN
                if (has_measure or name in side.opaque) and fingerprints.by_name[name] not in shared:
                    unshared[name] = side.opaque.get(name, "it has a measure")
        yield from (
            f"{start} {name} is not defined alike in both, and {why}." for name, why in unshared.items()
        )
        if not unshared:
            yield (
                f"{start} it rests on what z3 can only take as unknown, such as approximate numbers,"
                " functions of text, or totals over members that are put together in other ways."
            )


def _coverage(pair: Pair) -> Iterator[str]:
    has_lists = any(attribute.parameters for attribute in pair.inputs.values())
    yield f"That covers every case that gives every input{', with lists of any length' * has_lists}."
    if any(attribute.measure is Measure.CHANCE for attribute in pair.inputs.values()):
        yield "Findings were taken as plain values, and chances as equal if they agree to 9 digits."
    if pair.optional:
        yield f"It also covers those that leave out {listed(pair.optional)}."
    for side, own, other in zip(SIDES, pair.own_inputs, pair.own_inputs[::-1], strict=True):
        if only := [name for name in own if name not in other]:
            yield f"Only the {side} model is given {listed(only)}."
    if any(variables_in(goal.expression) for goal in pair.old.goals(pair.goals).goals):
        yield "A goal with variables was compared for each individual, whether or not both models list them."
