"""The working memory itself: updates that happen whole or not at all, and the queue of actions."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping, MutableMapping
from functools import partial
from threading import RLock
from typing import TYPE_CHECKING

from whyso.engine.answers import Answers
from whyso.engine.engine import Engine
from whyso.language.errors import CaseError, Error
from whyso.language.limits import past_limit
from whyso.language.model import Attribute
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.memory.monitor import Monitor, News
from whyso.memory.network.analysis import is_entered
from whyso.memory.recent_goals import RecentGoals
from whyso.memory.snapshots import Edits, Moment, Snapshot, has_own_fact
from whyso.memory.statements import StatementReader, refuse_unnamed
from whyso.memory.watches import Action, Conclusion, Watch
from whyso.tables.members import Arguments

if TYPE_CHECKING:
    from whyso.explain.tree import Explanation

# An update costs about this many steps of a recursion.
STEPS_PER_UPDATE = 100
# A snapshot costs as much as the memory holds, so one is due when as many edits have gathered, and these.
FEWEST_UNSEEN = 10_000
LISTS = (tuple, list)
Numbers = MutableMapping[tuple[Arguments, str], int]
"""The last number that a member without a name got, by its owner and the last parameter of its list."""


Pending = tuple[Watch, Action, Conclusion, int]
"""An action that is due, and the length of the chain of actions whose updates led to it."""


class Memory:
    """The model's facts and those that have been told. It may be shared among threads."""

    def __init__(self, engine: Engine) -> None:
        first = Snapshot.first(engine)
        self._limits = engine.limits
        self._reader = StatementReader(first.engine.knowledge)
        self._moment = Moment(first, {}, {})
        # Between snapshots, edits only gather, so telling many facts one by one copies nothing.
        self._snapshot = first
        self._unseen: Edits = {}
        self._size = first.size
        self._objects: dict[Instance, list[Instance]] = {}
        self._numbers: Numbers = {}
        self._symbols = first.symbols
        self._most_remembered = self._size + FEWEST_UNSEEN
        """Past this many names and objects, it is worth a pass over the facts to find those still in use."""
        attributes = first.engine.knowledge.attributes.values()
        self._inputs_with_facts = any(each.facts and is_entered(each) for each in attributes)
        self._monitor = Monitor(first)
        self._recent = RecentGoals(self._monitor)
        self._queue: deque[Pending] = deque()
        self._acting: Pending | None = None
        self._lock = RLock()

    def tell(self, *facts: object) -> None:
        """Add facts, or give them new values."""
        self.update(tell=facts)

    def retract(self, *facts: object) -> None:
        """Take facts away, whether told or written in the model. One that is not there is passed over."""
        self.update(retract=facts)

    def update(self, *, tell: Iterable[object] = (), retract: Iterable[object] = ()) -> None:
        """Retract and then tell, as one change. If it is refused, the memory stays as it was."""
        if not (type(tell) in LISTS and type(retract) in LISTS) and any(
            isinstance(each, str | Mapping) for each in (tell, retract)
        ):
            raise Error("update takes lists of facts", hint='write update(tell=["parent(ann, bob)"])')
        with self._lock:
            numbers: Numbers = {}
            edits, objects, repeats = self._edits(tell, retract, numbers)
            before, moment = self._moment, Moment(self._moment.base, edits, repeats)
            if drops_own_fact := self._inputs_with_facts and self._drops_own_fact(edits):
                self._monitor.forget()
                self._recent.forget()
            news = self._monitor.apply(edits, repeats, moment)
            self._moment = moment
            self._unseen |= edits
            self._recent.note(edits, repeats, self._size + FEWEST_UNSEEN)
            if drops_own_fact or moment.backlog > self._size + FEWEST_UNSEEN:
                self._current()
            if news:
                self._enqueue(news, before)
            self._numbers.update(numbers)
            for identity, instances in objects.items():
                if instances:
                    self._objects[identity] = instances
                else:
                    self._objects.pop(identity, None)
            if self._symbols.size + len(self._objects) > self._most_remembered:
                self._forget_unused()
            if self._queue:
                self.resume()

    def query(self, *goals: str) -> Answers:
        """As `KnowledgeBase.query`, on the facts as they are now. The answers do not change afterwards."""
        for goal in goals:
            _check_text(goal)
        with self._lock:
            size = self._size + len(self._unseen)
            if (kept := self._recent.answers(goals, self._moment, self._snapshot, size)) is not None:
                return kept
            snapshot = self._current()
        return snapshot.query(goals)

    def explain(self, goal: str) -> Explanation:
        """How a goal without variables holds, or why it does not."""
        _check_text(goal)
        answers = self._current().query((goal,))
        if goal not in answers.plan.goals:
            hint = "name the individuals, or call explain() on each answer of query()"
            raise Error(f"{goal} has variables, so it has no one explanation", hint=hint)
        return answers[goal].explain()

    def on(self, goal: str, *, appears: Action | None = None, withdrawn: Action | None = None) -> Watch:
        """Call `appears` for each instance of the goal that holds or comes to, and `withdrawn` after."""
        _check_text(goal)
        actions = [action for action in (appears, withdrawn) if action is not None]
        if not actions or not all(map(callable, actions)):
            hint = "pass a function of one argument as appears=, withdrawn= or both"
            raise Error(f"there is nothing to call for {goal}", hint=hint)
        with self._lock:
            watch = Watch(goal, appears, withdrawn, self._snapshot)
            self._enqueue(self._monitor.add(watch, self._moment), self._moment)
            try:
                self.resume()
            except BaseException:
                # The caller gets no watch, and so could never cancel it.
                watch.cancel()
                raise
        return watch

    def resume(self) -> None:
        """Call the actions that were left waiting when one raised. Every update does this too."""
        with self._lock:
            if self._acting is not None:
                return
            try:
                while self._queue:
                    self._acting = watch, action, conclusion, _ = self._queue.popleft()
                    if watch.is_active:
                        action(conclusion)
            finally:
                self._acting = None

    def _drops_own_fact(self, edits: Edits) -> bool:
        """If so, the networks must start again, and a snapshot is due before a later edit hides this one."""
        attributes = self._snapshot.engine.knowledge.attributes
        return any(value is None and has_own_fact(attributes[n], key) for (n, key), value in edits.items())

    def _current(self) -> Snapshot:
        with self._lock:
            if (snapshot := self._moment.snapshot) is not self._snapshot:
                self._snapshot, self._unseen = snapshot, {}
                self._size = snapshot.size
            return self._snapshot

    def _forget_unused(self) -> None:
        """Drop the names and objects that no fact mentions, or a stream of new ids would fill the memory."""
        snapshot = self._current()
        self._symbols = symbols = self._symbols.only([*snapshot.words(), *self._monitor.words()])
        self._snapshot = snapshot.spelt_by(symbols)
        self._moment = Moment(self._snapshot, {}, {})
        self._reader = StatementReader(self._reader.knowledge._replace(symbols=symbols))
        self._monitor.spell_by(symbols)
        self._objects = {
            identity: instances
            for identity, instances in self._objects.items()
            if any(snapshot.stated(each) is not None for each in instances)
        }
        self._most_remembered = symbols.size + len(self._objects) + self._size + FEWEST_UNSEEN

    def _edits(
        self, tell: Iterable[object], retract: Iterable[object], numbers: Numbers
    ) -> tuple[Edits, dict[Instance, list[Instance]], dict[Instance, int]]:
        """The edits, the instances that each object will then stand for, and the count of each repeat."""
        if self._acting:
            self._check_not_runaway(*self._acting[2:])
        edits: Edits = {}
        objects: dict[Instance, list[Instance]] = {}
        reader = self._reader
        for item in retract:
            for entries, identity in reader.read(item, refuse_unnamed):
                for instance, raw in entries:
                    if identity or raw is True or self._may_hold(instance, raw):
                        edits[instance] = None
                if identity:
                    edits |= dict.fromkeys(self._objects.get(identity, ()))
                    objects[identity] = []
        told: Edits = {}
        repeats: dict[Instance, int] = {}
        numbering = partial(self._next_number, numbers)
        for item in tell:
            for entries, identity in reader.read(item, numbering):
                for instance, raw in entries:
                    value = reader.value(instance, raw)
                    if instance not in told:
                        told[instance] = value
                    elif told[instance] != value:
                        cause = f"{instance} is told twice, with different values"
                        raise CaseError(cause, hint="keep one of them")
                    elif instance.arguments and value is not None:
                        repeats[instance] = repeats.get(instance, 1) + 1
                if identity:
                    edits |= dict.fromkeys(self._objects.get(identity, ()))
                    objects.setdefault(identity, []).extend(instance for instance, _ in entries)
        return edits | told, objects, repeats

    def _next_number(self, numbers: Numbers, attribute: Attribute, owner: Arguments) -> Value:
        """Lists with the same parameter, such as `adult(Person)` and `child(Person)`, share the numbers."""
        key = owner, attribute.parameters[-1]
        attributes = self._reader.knowledge.attributes.values()
        lists = [each.name for each in attributes if each.parameters == attribute.parameters]
        while True:
            numbers[key] = (numbers.get(key) or self._numbers.get(key, 0)) + 1
            name = attribute.parameter_types[-1].parse(numbers[key])
            if all(self._stated(Instance(each, (*owner, name))) is None for each in lists):
                return name

    def _stated(self, instance: Instance) -> object:
        return self._unseen[instance] if instance in self._unseen else self._snapshot.stated(instance)

    def _may_hold(self, instance: Instance, raw: object) -> bool:
        """A fact that is named with a value is not there if the instance has another."""
        return raw is None or self._stated(instance) == self._reader.value(instance, raw)

    def _check_not_runaway(self, conclusion: Conclusion, generation: int) -> None:
        most = self._limits.recursion // STEPS_PER_UPDATE
        if generation > most:
            cause = f"actions have set each other off {most:,} times over, lastly on {conclusion}"
            raise past_limit("recursion", cause, None, "make the action leave alone what brings it about")

    def _enqueue(self, news: News, before: Moment) -> None:
        generation, queue = self._acting[-1] + 1 if self._acting else 0, self._queue
        for watch, changes in news:
            if action := watch.withdrawn:
                for key, old, _ in changes:
                    if old is not None:
                        queue.append((watch, action, Conclusion(watch, key, old, before), generation))
        for watch, changes in news:
            if action := watch.appears:
                for key, _, new in changes:
                    if new is not None:
                        conclusion = Conclusion(watch, key, new, self._moment)
                        queue.append((watch, action, conclusion, generation))


def _check_text(goal: object) -> None:
    if not isinstance(goal, str):
        raise Error(f"a goal is text, not a {type(goal).__name__}", hint='write it as in "alarm(Room)"')
