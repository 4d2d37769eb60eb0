"""The knowledge with the facts of one moment. An answer keeps its snapshot, so it can be explained later."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from whyso.engine.answers import Answers
from whyso.engine.engine import Engine, Goals
from whyso.language.model import Attribute, Fact, Measure
from whyso.language.source import Source, Span
from whyso.language.types import Compound, Value
from whyso.language.values import Instance, Spellings
from whyso.memory.network.analysis import is_entered
from whyso.tables.batch import Batch
from whyso.tables.nested_values import respelt

Edits: TypeAlias = dict[Instance, Value | None]
"""The new value of each instance, or None to take its fact away."""

TOLD = Span(Source("memory", ""), 0, 0)
NO_GOALS = Goals(("",), (), ())


class ToldSpellings(Spellings):
    """The symbols that have been told, in front of the model's own, which other threads may be reading."""

    def __init__(self, known: Spellings) -> None:
        super().__init__()
        self._known = known
        self.latest: list[str] = []
        """The words that are new since this was last emptied."""

    def add(self, word: str) -> None:
        if word not in self._exact:
            super().add(word)
            self.latest.append(word)

    @property
    def size(self) -> int:
        return len(self._exact)

    def matches(self, word: str) -> list[str]:
        return self._known.matches(word) or super().matches(word)

    def only(self, words: Iterable[str]) -> ToldSpellings:
        """A copy that has forgotten all others. Earlier snapshots go on spelling by the original."""
        kept = ToldSpellings(self._known)
        for word in self._exact.intersection(words):
            Spellings.add(kept, word)
        return kept


class Snapshot(NamedTuple):
    engine: Engine
    told: Mapping[Instance, Value]
    """What is told of inputs and of uncertain attributes, which is evidence and not a fact."""

    @classmethod
    def first(cls, engine: Engine) -> Snapshot:
        """A list holds what has been told, so unlike in a case it is empty, not unknown, to begin with."""
        knowledge = engine.knowledge
        lists = map(knowledge.attributes.__getitem__, engine.program.asked_lists)
        closed = {a.name: a._replace(asking=None) for a in lists if _is_plain_list(a)}
        knowledge = knowledge._replace(
            attributes={**knowledge.attributes, **closed}, symbols=ToldSpellings(knowledge.symbols)
        )
        own = Engine(knowledge, engine.limits)
        if not closed:
            own.program.inherit(engine.program, ())
        own.program.lists_as_facts = tuple(closed)
        return cls(own, {})

    def after(self, edits: Edits, repeats: Mapping[Instance, int] = {}) -> Snapshot:
        """The next snapshot.

        `repeats` says how often each row was told, if more than once. Any other edit ends a repeat.
        """
        knowledge = self.engine.knowledge
        facts: dict[str, dict[tuple[Value, ...], Fact | None]] = defaultdict(dict)
        told = dict(self.told)
        times: dict[str, dict[tuple[Value, ...], int]] = defaultdict(dict)
        for instance, value in edits.items():
            attribute = knowledge.attributes[instance.name]
            if instance.arguments in attribute.repeats or instance in repeats:
                times[instance.name][instance.arguments] = repeats.get(instance, 1)
            fact = attribute.facts.get(instance.arguments)
            if is_entered(attribute):
                told.pop(instance, None)
                if value is not None:
                    told[instance] = value
                elif has_own_fact(attribute, instance.arguments):
                    facts[instance.name][instance.arguments] = None
            elif (fact and fact.value) != value or type(fact and fact.value) is not type(value):
                facts[instance.name][instance.arguments] = None if value is None else Fact(value, TOLD)
        engine = self.engine
        changed = {name: _restated(knowledge.attributes[name], news) for name, news in facts.items()}
        for name, counts in times.items():
            changed[name] = _recounted(changed.get(name, knowledge.attributes[name]), counts)
        if changed:
            engine = Engine(knowledge._replace(attributes={**knowledge.attributes, **changed}), engine.limits)
            engine.program.inherit(self.engine.program, changed)
        return Snapshot(engine, told)

    @property
    def symbols(self) -> ToldSpellings:
        symbols = self.engine.knowledge.symbols
        assert isinstance(symbols, ToldSpellings)
        return symbols

    def spelt_by(self, symbols: ToldSpellings) -> Snapshot:
        engine = Engine(self.engine.knowledge._replace(symbols=symbols), self.engine.limits)
        engine.program.inherit(self.engine.program, ())
        return Snapshot(engine, self.told)

    def words(self) -> list[str]:
        """Every text in the arguments and values of its facts."""
        attributes, found = self.engine.knowledge.attributes, list[str]()

        def note(word: str) -> str:
            found.append(word)
            return word

        facts = (((n, key), f.value) for n, each in attributes.items() for key, f in each.facts.items())
        for (name, key), value in chain(facts, self.told.items()):
            found += [each for each in (*key, value) if isinstance(each, str)]
            types = (*attributes[name].parameter_types, attributes[name].type)
            for part, declared in zip((*key, value), types, strict=True):
                if isinstance(part, Compound):
                    respelt(part, declared, note)
        return found

    def stated(self, instance: Instance) -> object:
        fact = self.engine.knowledge.attributes[instance.name].facts.get(instance.arguments)
        return self.told.get(instance, fact and fact.value)

    @property
    def size(self) -> int:
        return len(self.told) + sum(len(each.facts) for each in self.engine.knowledge.attributes.values())

    @property
    def case(self) -> dict[str, object]:
        lists: dict[str, object] = {name: [] for name in self.engine.program.asked_lists}
        return lists | {str(instance): value for instance, value in self.told.items()}

    def batch(self, symbols: Sequence[str] = ()) -> Batch:
        return self.engine.cases.read(self.case, symbols)

    def read(self, goals: tuple[str, ...]) -> Goals:
        """A name in a goal that was read earlier may since have been told with other capitals."""
        read, respell = self.engine.goals(goals), self.engine.knowledge.symbols.respell
        if any(respell(symbol) != symbol for symbol in read.symbols):
            self.engine.goals.cache_clear()
        return self.engine.goals(goals)

    def query(self, goals: tuple[str, ...]) -> Answers:
        """A value may be told before its owner joins a list, so unlike in a case it is not refused."""
        read = self.read(goals)
        return self.engine.answer(read, self.batch(read.symbols))

    def verify(self) -> None:
        """Refuse a state that breaks a requirement or whose evidence is impossible."""
        self.engine.answer(NO_GOALS, self.batch())


class Moment:
    """The memory after one update. Its snapshot is made only if something looks at it."""

    __slots__ = ("_earlier", "_edits", "_repeats", "_snapshot", "backlog")

    def __init__(self, earlier: Moment | Snapshot, edits: Edits, repeats: Mapping[Instance, int]) -> None:
        self._earlier, self._edits, self._repeats = earlier, edits, repeats
        self._snapshot: Snapshot | None = None
        self.backlog: int = len(edits) + 1 + (earlier.backlog if type(earlier) is Moment else 0)
        """How much has happened since the last snapshot."""

    @property
    def snapshot(self) -> Snapshot:
        """Threads that race here make equal snapshots, since what they read does not change."""
        if self._snapshot is None:
            moments: list[Moment] = []
            at: Moment | Snapshot = self
            while isinstance(at, Moment):
                if at._snapshot:
                    at = at._snapshot
                else:
                    moments.append(at)
                    at = at._earlier
            edits: Edits = {}
            repeats: dict[Instance, int] = {}
            for moment in reversed(moments):
                edits |= moment._edits
                for instance in moment._edits if repeats else ():
                    repeats.pop(instance, None)
                repeats |= moment._repeats
            self._snapshot = at.after(edits, repeats)
        return self._snapshot

    @property
    def base(self) -> Moment | Snapshot:
        """What the next moment rests on. A snapshot lets go of all that led to it."""
        return self._snapshot or self


def has_own_fact(attribute: Attribute, arguments: tuple[Value, ...]) -> bool:
    """Whether the model states an instance that is otherwise told as part of the case."""
    return arguments in attribute.facts and is_entered(attribute) and arguments not in attribute.forced


def _is_plain_list(attribute: Attribute) -> bool:
    return attribute.measure is Measure.CERTAIN and not (attribute.asking and attribute.asking.only_if)


def _recounted(attribute: Attribute, times: Mapping[tuple[Value, ...], int]) -> Attribute:
    repeats = {key: places for key, places in attribute.repeats.items() if key not in times}
    repeats |= {key: ["told in one update"] * count for key, count in times.items() if count > 1}
    return attribute._replace(repeats=repeats)


def _restated(attribute: Attribute, news: Mapping[tuple[Value, ...], Fact | None]) -> Attribute:
    facts = dict(attribute.facts)
    for arguments, fact in news.items():
        if fact is None:
            del facts[arguments]
        else:
            facts[arguments] = fact
    return attribute._replace(facts=facts)
