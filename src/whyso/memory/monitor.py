"""Finds what a change does to the watched goals, and refuses one that a query would.

The network follows each goal and requirement that it can. A query answers the others, and words any fault.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from functools import partial
from itertools import count
from operator import attrgetter
from typing import TypeAlias

from whyso.engine.faults import requirement_error
from whyso.formats.loader import collection_paused
from whyso.ground.backward.goals import requirement_scope
from whyso.ground.calls import Call
from whyso.ground.nodes import has_nodes
from whyso.ground.program import MANY_FACTS
from whyso.ground.tabling import in_order
from whyso.language.errors import Error
from whyso.language.model import Measure
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.memory.network.network import Network
from whyso.memory.network.tables import Unfollowable
from whyso.memory.snapshots import Edits, Moment, Snapshot, ToldSpellings
from whyso.memory.watches import Holding, Subject, Watch, held

News: TypeAlias = list[tuple[Watch, list[tuple[Call, Value | None, Value | None]]]]
"""For each watch in order, the instances that have changed, with their old and their new value."""

GIVING_UP = (Unfollowable, Error, RecursionError)
# After each failure to follow a goal, the next try waits this many times as long.
GROWTH = 4
NUMBER = attrgetter("number")


class Monitor:
    """Holds the watches and the requirements of a memory, and the network that follows them."""

    def __init__(self, first: Snapshot) -> None:
        program = first.engine.program
        knowledge = program.knowledge
        self._requirements = [
            Subject(each.condition, requirement_scope(each), first) for each in knowledge.requirements
        ]
        for requirement, subject in zip(knowledge.requirements, self._requirements, strict=True):
            # A query tests an ontology for contradictions without its guards, which the network would apply.
            subject.is_followable &= not requirement.shows_proof or program.guards.keys().isdisjoint(
                subject.reads
            )
        self._required = {name for each in self._requirements for name in each.reads}
        self._uncertain = {
            n for n, each in knowledge.attributes.items() if each.measure is not Measure.CERTAIN
        }
        self._behind_chances = set(program.dependencies.behind(self._uncertain))
        """A change of these may make evidence impossible."""
        self._evidence: set[Instance] = set()
        self._watches: dict[Watch, None] = {}
        self._numbers = count()
        self._network: Network | None = None
        self._goal_specific: set[str] = set()
        """The attributes whose instances depend on whom a goal names. Each network adds those it finds."""
        self._unfollowed: dict[Subject, None] = dict.fromkeys(self._requirements)
        self._with_news: dict[Watch, None] = {}
        """The watches for which the network has news."""
        self._cancelled: list[Watch] = []
        self._by_goal: dict[str, Watch] = {}
        self._first = first
        self._symbols = first.symbols
        self._awaited: dict[str, list[Watch]] = {}
        """The watches that name someone unknown, by that name in lower case."""

    def add(self, watch: Watch, moment: Moment) -> News:
        self._drop_cancelled()
        watch.number, watch.on_cancel = next(self._numbers), self._cancelled.append
        self._watches[watch] = self._unfollowed[watch] = None
        self._by_goal[watch.goal] = watch
        for symbol in self._first.read((watch.goal,)).symbols:
            if not self._symbols.matches(symbol):
                self._awaited.setdefault(symbol.casefold(), []).append(watch)
        try:
            self._follow([watch], moment)
            watch.check_names(moment, self._symbols)
            if not self.are_requirements_met(moment):
                moment.snapshot.verify()
            return self._commit([(watch, self._look(watch, moment))])
        except BaseException:
            watch.cancel()
            raise

    def apply(self, edits: Edits, repeats: Mapping[Instance, int], moment: Moment) -> News:
        """Applies a change, and gives what it does to the watches. If this raises, nothing has changed."""
        if self._cancelled:
            self._drop_cancelled()
        if self._symbols.latest:
            self._respell()
        network, undo = self._network, None
        names = {instance.name for instance in edits}
        try:
            if network:
                try:
                    with collection_paused() if len(edits) > MANY_FACTS else nullcontext():
                        undo = network.change(edits, repeats)
                except GIVING_UP:
                    self.forget()
            touched = [each for each in self._unfollowed if not names.isdisjoint(each.reads)]
            if touched:
                self._follow(touched, moment)
                touched = [each for each in self._unfollowed if not names.isdisjoint(each.reads)]
            evidence = self._check(edits, names, moment)
            watches = [*self._with_news, *(each for each in touched if isinstance(each, Watch))]
            if len(watches) > 1:
                watches = sorted(set(watches), key=NUMBER)
            seen = [(watch, self._look(watch, moment)) for watch in watches]
        except BaseException:
            self._take_back(undo if network is self._network else None)
            raise
        self._evidence = evidence
        return self._commit(seen)

    def _check(self, edits: Edits, names: set[str], moment: Moment) -> set[Instance]:
        """Refuses a state that breaks a requirement or whose evidence is impossible. Gives the evidence."""
        evidence = self._evidence
        if is_doubtful := not names.isdisjoint(self._uncertain):
            told = {
                each for each, value in edits.items() if value is not None and each.name in self._uncertain
            }
            evidence = evidence.difference(edits) | told
        elif evidence:
            is_doubtful = not names.isdisjoint(self._behind_chances)
        if not names.isdisjoint(self._required):
            self._refuse_unmet(moment)
            is_doubtful |= any(
                each.instances.faults if each.instances else not names.isdisjoint(each.reads)
                for each in self._requirements
            )
        if is_doubtful:
            moment.snapshot.verify()
        return evidence

    def _refuse_unmet(self, moment: Moment) -> None:
        """Raises for a requirement that the network has found to be no. A query would try every instance."""
        engine = self._first.engine
        for requirement, subject in zip(engine.knowledge.requirements, self._requirements, strict=True):
            if (instances := subject.instances) and instances.faults:
                for key, term in in_order((key, instances.answers[key]) for key in instances.faults):
                    if term is False and not has_nodes(key):
                        raise requirement_error(
                            requirement,
                            subject.bindings(key),
                            lambda: (moment.snapshot.engine.program, moment.snapshot.batch()),
                            engine.limits,
                        )

    def are_requirements_met(self, moment: Moment) -> bool:
        """Whether the network follows every requirement, and none fails or ends in an error."""
        self._follow(self._requirements, moment)
        return all(each.instances and not each.instances.faults for each in self._requirements)

    def watch_of(self, goal: str) -> Watch | None:
        """A watch of this goal for which the network keeps every instance, even the undecided ones."""
        watch = self._by_goal.get(goal)
        return watch if watch and watch.instances and not watch.instances.context.wants_yes else None

    def words(self) -> list[str]:
        """The individuals that the watched goals name."""
        return [symbol for watch in self._watches for symbol in self._first.read((watch.goal,)).symbols]

    def spell_by(self, symbols: ToldSpellings) -> None:
        self._first, self._symbols = self._first.spelt_by(symbols), symbols

    def _respell(self) -> None:
        """Read again each watched goal that names someone who has just been told with other capitals."""
        words, self._symbols.latest = self._symbols.latest, []
        for word in words if self._awaited else ():
            for watch in self._awaited.pop(word.casefold(), ()):
                if watch.is_active and (read := self._first.read((watch.goal,)).goals[0]) is not watch.read:
                    self._give_up(watch)
                    self._with_news.pop(watch, None)
                    watch.attend_to(read, self._first)

    def _look(self, watch: Watch, moment: Moment) -> Holding:
        """The present values of some instances of the watch, among them all that have changed."""
        instances = watch.instances
        if instances is None or instances.faults:
            return dict.fromkeys(watch.holding) | watch.look(moment.snapshot)
        answers = instances.answers
        keys = instances.news if watch.is_in_step else dict.fromkeys(watch.holding) | answers
        return {
            key: term if (term := answers.get(key)) is True or term is None else held(term) for key in keys
        }

    def _commit(self, seen: list[tuple[Watch, Holding]]) -> News:
        news: News = []
        for watch, now in seen:
            holding, changes = watch.holding, []
            for key, new in now.items():
                # Python takes yes for 1.
                if (old := holding.get(key)) != new or (old is True) != (new is True):
                    changes.append((key, old, new))
                    if new is None:
                        del holding[key]
                    else:
                        holding[key] = new
            if changes:
                news.append((watch, changes))
            self._with_news.pop(watch, None)
            if instances := watch.instances:
                instances.news.clear()
                watch.is_in_step = not instances.faults
                if instances.faults:
                    # The query has found no error where the network sees one, so only a query can tell.
                    self._give_up(watch)
        return news

    def _take_back(self, undo: Edits | None) -> None:
        if self._network and undo is not None:
            try:
                self._network.change(undo)
                return
            except GIVING_UP:
                pass
        self.forget()
        for subject in self._unfollowed:
            subject.patience = 0

    def _follow(self, subjects: Iterable[Subject], moment: Moment) -> None:
        """Start to follow the subjects that have waited long enough.

        A failure leaves the network unusable, so it is built again for the other subjects.
        """
        waiting = []
        for subject in subjects:
            if subject.is_followable and not subject.instances:
                subject.waited += 1
                waiting += [subject] * (subject.waited > subject.patience)
        with collection_paused():
            while waiting:
                subject, known = waiting.pop(), len(self._goal_specific)
                try:
                    self._start(subject, moment)
                except GIVING_UP:
                    waiting += [each for each in (*self._requirements, *self._watches) if each.instances]
                    self.forget()
                    if len(self._goal_specific) > known:
                        waiting.append(subject)
                    else:
                        self._give_up(subject)
                except BaseException:
                    # Such as Ctrl-C, which leaves the network half built.
                    self.forget()
                    raise

    def _start(self, subject: Subject, moment: Moment) -> None:
        if self._network is None:
            engine, told = moment.snapshot
            self._network = Network(engine.program, told, engine.limits, self._goal_specific)
        is_watch = isinstance(subject, Watch)
        instances = self._network.follow(subject.scope, subject.expression, not is_watch, is_watch)
        subject.instances = instances
        del self._unfollowed[subject]
        if isinstance(subject, Watch):
            instances.on_news = partial(self._with_news.setdefault, subject)
            self._with_news[subject] = None
            subject.is_in_step = False

    def _give_up(self, subject: Subject) -> None:
        if self._network and subject.instances:
            self._network.drop(subject.instances)
        subject.instances = self._unfollowed[subject] = None
        subject.patience, subject.waited = GROWTH * subject.patience + 1, 0

    def forget(self) -> None:
        """Discard the network. It is built again when a change bears on a watch or a requirement."""
        self._network = None
        self._with_news.clear()
        for subject in (*self._requirements, *self._watches):
            subject.instances = self._unfollowed[subject] = None

    def _drop_cancelled(self) -> None:
        while self._cancelled:
            watch = self._cancelled.pop()
            self._give_up(watch)
            self._with_news.pop(watch, None)
            del self._watches[watch], self._unfollowed[watch]
            watch.holding = {}
            if self._by_goal.get(watch.goal) is watch:
                del self._by_goal[watch.goal]
