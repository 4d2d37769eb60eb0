"""Answers `memory.query` from a network where that is quicker, since an ordinary query reads every fact."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from whyso.engine.answers import Answer, Answers
from whyso.formats.loader import collection_paused
from whyso.ground.nodes import Node, Term, has_nodes
from whyso.ground.program import MANY_FACTS
from whyso.ground.tabling import in_order
from whyso.language.figures import Style
from whyso.language.functions import as_printed
from whyso.language.model import Goal
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.memory.monitor import GIVING_UP, GROWTH, Monitor
from whyso.memory.network.network import Network
from whyso.memory.snapshots import Edits, Moment, Snapshot
from whyso.memory.watches import Question

MOST_GOALS = 64
# The network may use this many tokens per fact for a goal, and as many again for each earlier query of it.
TOKENS_PER_FACT = 8


class KeptAnswer(Answer):
    """An answer whose value comes from the network. Anything else, such as a proof, comes from a query."""

    __slots__ = ("_kept", "_key", "_question", "_term")

    def __init__(self, kept: KeptAnswers, key: str, question: Question, term: Term) -> None:
        self._kept, self._key, self._question, self._term = kept, key, question, term

    def __getattr__(self, name: str) -> Any:
        return getattr(self._kept.in_full[self._key], name)

    def __copy__(self) -> KeptAnswer:
        return KeptAnswer(self._kept, self._key, self._question, self._term)

    @property
    def goal(self) -> str:
        return self._key

    @property
    def fields(self) -> tuple[str, ...]:
        return ("value",)

    def _field(self, field: str) -> Any:
        if field != "value":
            return super()._field(field)
        return as_printed(self._held())

    def _held(self) -> Value | None:
        return None if isinstance(self._term, Node) else self._term

    @property
    def error(self) -> None:
        return None

    @property
    def _style(self) -> Style:
        return self._question.style

    def __str__(self) -> str:
        is_decided = not isinstance(self._term, Node)
        return self._question.statement(self._key, self._field("value")) if is_decided else super().__str__()


class KeptAnswers(Answers):
    """The answers that the network gave. A query of the same moment is made when one is first needed."""

    def __init__(
        self, texts: tuple[str, ...], moment: Moment, terms: dict[str, tuple[Question, Term]]
    ) -> None:
        self._texts, self._moment, self._terms = texts, moment, terms

    @cached_property
    def in_full(self) -> Answers:
        return self._moment.snapshot.query(self._texts)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.in_full, name)

    def __copy__(self) -> KeptAnswers:
        return KeptAnswers(self._texts, self._moment, self._terms)

    def __getitem__(self, key: str) -> Answer:
        return KeptAnswer(self, key, *self._terms[key]) if key in self._terms else self.in_full[key]

    @cached_property
    def _keys(self) -> dict[str, None]:
        return dict.fromkeys(self._terms)


class RecentGoals:
    """The goals of recent queries. Their network is not that of the watches: it catches up when asked."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._network: Network | None = None
        self._goal_specific: set[str] = set()
        self._questions: dict[int, Question] = {}
        """By the `id` of the goal, the most recent last."""
        self._edits: Edits = {}
        self._repeats: set[Instance] = set()
        self._queries: Counter[frozenset[str]] = Counter()
        """How many moments have had a query of these attributes."""
        self._due: dict[frozenset[str], int] = {}
        """How many such moments there must be before the network is tried."""
        self._asked: set[frozenset[str]] = set()
        """The attributes that have had a query since the last change."""

    def note(self, edits: Edits, repeats: Mapping[Instance, int], most: int) -> None:
        if self._asked:
            self._queries.update(self._asked)
            self._asked.clear()
        if self._network:
            self._edits |= edits
            self._repeats |= repeats.keys()
            if len(self._edits) > most:
                self.forget()

    def answers(self, texts: tuple[str, ...], moment: Moment, earlier: Snapshot, size: int) -> Answers | None:
        """None if a query must give them. `earlier` is the last snapshot made; `size` counts the facts."""
        if size < MANY_FACTS:
            return None
        terms: dict[str, tuple[Question, Term]] = {}
        goals = earlier.read(texts).goals
        questions = [
            self._monitor.watch_of(g.text) or self._question(g, moment, earlier, size) for g in goals
        ]
        for question in questions:
            instances = question and question.instances
            if not (question and instances) or instances.faults or any(map(has_nodes, instances.answers)):
                return None
            question.check_names(moment, earlier.symbols)
            terms.update(_listed(question, instances.answers))
        return KeptAnswers(texts, moment, terms) if self._monitor.are_requirements_met(moment) else None

    def _question(self, goal: Goal, moment: Moment, earlier: Snapshot, size: int) -> Question | None:
        question = self._questions.pop(id(goal), None) or Question(goal, earlier)
        names = frozenset(question.scope.names)
        if names not in self._due:
            # Over facts alone one query is quick, since it chains forward. Over inputs it cannot.
            read = (earlier.engine.knowledge.attributes[name] for name in question.reads)
            self._due[names] = 0 if any(each.asking and each.parameters for each in read) else 1
        if not question.is_followable or self._queries[names] < self._due[names]:
            self._asked.add(names)
            return None
        try:
            with collection_paused():
                self._follow(question, moment, TOKENS_PER_FACT * size * (self._queries[names] + 1))
        except GIVING_UP:
            self.forget()
            self._due[names] = GROWTH * self._queries[names] + 1
            self._asked.add(names)
            return None
        except BaseException:
            # Such as Ctrl-C, which leaves the network half way through a change.
            self.forget()
            raise
        return question

    def _follow(self, question: Question, moment: Moment, allowance: int) -> None:
        if self._network is None:
            engine, told = moment.snapshot
            self._network = Network(engine.program, told, engine.limits, self._goal_specific)
        network = self._network
        network.allowance = allowance
        if self._edits:
            network.change(self._edits, self._repeats)
            self._edits, self._repeats = {}, set()
        if question.instances is None:
            question.instances = network.follow(question.scope, question.expression, False, False)
        self._questions[id(question.read)] = question
        if len(self._questions) > MOST_GOALS:
            if oldest := self._questions.pop(next(iter(self._questions))).instances:
                network.drop(oldest)

    def forget(self) -> None:
        self._network, self._questions, self._edits, self._repeats = None, {}, {}, set()


def _listed(question: Question, answers: Mapping[Any, Term]) -> Iterator[tuple[str, tuple[Question, Term]]]:
    for key, term in in_order(answers.items()):
        if not key or not (term is False or term is None):
            yield question.text_of(key), (question, term)
