"""Fault tree analysis: the minimal cut sets of a goal, and the importance of each basic event."""

from __future__ import annotations

from itertools import islice, starmap
from math import prod
from typing import Any, NamedTuple

from whyso.engine.answers import Answers
from whyso.engine.reasons import Reasons
from whyso.explain.phrases import probability_text
from whyso.explain.tree import Explanation, Role
from whyso.graphical.basic_events import BasicEvents
from whyso.ground.tabling import run
from whyso.language.errors import CaseError, Error, LimitError, listed
from whyso.language.types import YES_NO


class CutSet(NamedTuple):
    """Events that together cause the top event, and of which none can be spared."""

    events: tuple[str, ...]
    """The events, as conditions."""
    probability: float
    """The probability that all of them occur."""


class Importance(NamedTuple):
    """How much one basic event matters to the top event."""

    event: str
    """The event, as a condition."""
    probability: float
    """The probability of the event itself."""
    birnbaum: float
    """The chance of the top event if this one occurs, less its chance if it does not."""
    fussell_vesely: float
    """The chance that a minimal cut set with this event has occurred, given the top event."""


class FaultTree:
    """The minimal cut sets of a top event, from `KnowledgeBase.fault_tree`.

    Every figure is exact: no cut set is dropped for being improbable, and none is counted twice.
    """

    def __init__(self, answers: Answers, most: int) -> None:
        if not isinstance(most, int) or most < 0:
            raise Error(f"{most!r} cut sets cannot be listed", hint="give a whole number from 0")
        goal = next(iter(answers.goals.values())) if len(answers.goals) == 1 else None
        if goal is None or goal.type is not YES_NO:
            hint = 'name one goal that is yes or no, such as "no_cooling" or "state = failed"'
            raise Error("a fault tree needs one top event", hint=hint)
        inspector, term = Reasons(answers.program, answers.limits, answers.case, goal).chance_term()
        self.goal = goal.key
        """The top event."""
        answer = answers[goal.key]
        if answer.probability is None:
            raise CaseError(f"{goal.key} has no probability yet", hint=f"give {listed(answer.missing)}")
        self.probability: float = answer.probability
        """The probability of the top event."""
        events = BasicEvents(inspector, term)
        diagrams = events.diagrams
        family = run(diagrams.primes(events.function))
        self.count = diagrams.count(family)
        """How many minimal cut sets there are in all."""
        if self.count and not self.probability:
            cause = f"the probability of {goal.key} is too small for a float, so its events cannot be ranked"
            raise LimitError(cause, hint="analyse one of its gates")
        cut_sets = (
            CutSet(tuple(starmap(events.name, literals)), prod(diagrams.chances[e][o] for e, o in literals))
            for literals in sorted(islice(diagrams.likeliest(family), most))
        )
        self.cut_sets = sorted(cut_sets, key=lambda each: -_rounded(each.probability))
        """The minimal cut sets that were asked for, the most probable first."""
        slopes = diagrams.slopes(events.function)
        found = [
            Importance(
                events.name(event, outcome),
                diagrams.chances[event][outcome],
                slopes[event, outcome],
                min(chance / self.probability, 1.0),
            )
            for (event, outcome), chance in diagrams.chances_of_any(family).items()
        ]
        self.importance = sorted(found, key=lambda each: -_rounded(each.fussell_vesely))
        """The importance of each event that is in some cut set, highest Fussell-Vesely first."""

    def explain(self) -> Explanation:
        """The top event, and the listed ways in which it can occur."""
        ways = [
            Explanation(
                Role.RULE, f"{' and '.join(events) or 'it is certain'}: probability {probability_text(p)}"
            )
            for events, p in self.cut_sets
        ]
        if rest := self.count - len(ways):
            ways.append(Explanation(Role.NOTE, f"and {rest:,} more, none of them more probable"))
        tree = Explanation(Role.CONCLUSION, self._heading, ways.copy)
        tree.is_full = True
        return tree

    @property
    def _heading(self) -> str:
        sets = "1 minimal cut set" if self.count == 1 else f"{self.count:,} minimal cut sets"
        return f"{self.goal}: probability {probability_text(self.probability)}, {sets}"

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values, as `whyso cutsets --json` prints it."""
        return {
            "goal": self.goal,
            "probability": self.probability,
            "count": self.count,
            "cut_sets": [{"events": list(events), "probability": p} for events, p in self.cut_sets],
            "importance": [each._asdict() for each in self.importance],
        }

    def __str__(self) -> str:
        sets = [
            (probability_text(p), " and ".join(events) or "(it is certain)") for events, p in self.cut_sets
        ]
        events = [(event, *map(probability_text, figures)) for event, *figures in self.importance]
        parts = [
            self._heading,
            _aligned([("probability", "cut set"), *sets]) if sets else "",
            _aligned([("basic event", "probability", "Birnbaum", "Fussell-Vesely"), *events])
            if events
            else "",
        ]
        return "\n\n".join(filter(None, parts))

    def __repr__(self) -> str:
        return f"FaultTree({self._heading!r})"


def _rounded(figure: float) -> float:
    """Figures that differ only by rounding keep the order of the model."""
    return float(f"{figure:.12g}")


def _aligned(rows: list[tuple[str, ...]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
