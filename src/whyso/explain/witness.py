"""What an explanation needs to know of the case that it is about."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from whyso.ground.backward.goals import Evidence
from whyso.ground.backward.grounder import Grounder
from whyso.ground.backward.pins import Pinned
from whyso.ground.nodes import Term
from whyso.language.values import Instance, Type, Value
from whyso.tables.batch import Batch

if TYPE_CHECKING:
    from whyso.explain.tree import Explanation
    from whyso.measures.probability.sensitivity import Slopes


class Witness(Protocol):
    grounder: Grounder
    case: Batch
    evidence: Evidence
    is_full: bool
    """Nothing is to be kept back as a detail."""

    def details(self, lines: Iterable[Explanation]) -> list[Explanation]:
        """The lines, marked to be shown only on request."""

    def see(self, term: Term) -> Pinned:
        """The state and value of a certain term."""

    def is_open(self, term: Term) -> bool:
        """Whether a certain term waits for an input, even if the silence of a rule has given it a value."""

    def chances(self, term: Term, declared: Type) -> Any:
        """The term's probability as an answer gives it, or None if there is none yet."""

    def chances_without(
        self, term: Term, declared: Type, withheld: Sequence[Sequence[Instance]]
    ) -> list[Any]:
        """The same, had each of these sets of entries been left out of the case."""

    def findings_beside(self, term: Term) -> list[Instance]:
        """The entries that are evidence in the term's network; none if their chances are not known yet."""

    def log_weights_without(self, term: Term, withheld: Sequence[Sequence[Instance]]) -> list[float]:
        """The log of that network's total weight, without each of these sets of entries."""

    def slopes(self, term: Term, value: Value) -> list[Slopes]:
        """How the chance that the term has this value moves with each chance in the model."""
