"""Goals that are watched, and the conclusions that their actions are given."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from typing import TYPE_CHECKING, Any, TypeAlias

from whyso.engine.answers import held_value
from whyso.engine.readings import plain
from whyso.explain.phrases import statement
from whyso.ground.backward.goals import GroundGoal, filled_in
from whyso.ground.calls import Call
from whyso.ground.forward.store import store_of
from whyso.ground.join_order import Scope
from whyso.ground.nodes import Node
from whyso.ground.program import Bindings
from whyso.language.checks.individuals import check_not_individuals, doubtful_variables
from whyso.language.errors import Error
from whyso.language.expressions import Atom, Expression, atoms_in
from whyso.language.figures import PLAIN
from whyso.language.functions import as_printed
from whyso.language.model import Goal, Measure, type_of
from whyso.language.types import Value
from whyso.language.values import Spellings
from whyso.memory.network.analysis import is_followable
from whyso.memory.network.network import Instances
from whyso.memory.snapshots import Moment, Snapshot

if TYPE_CHECKING:
    from whyso.explain.tree import Explanation

Holding: TypeAlias = dict[Call, Value | None]
"""The value of each instance, by the values of the goal's variables. None if it does not hold."""


class Conclusion:
    """One instance of a watched goal. `conclusion["X"]` is the value of its variable X."""

    __slots__ = ("_key", "_moment", "_value", "_watch")

    def __init__(self, watch: Watch, key: Call, value: Value, moment: Moment) -> None:
        self._watch = watch
        self._key = key
        self._value = value
        self._moment = moment

    @property
    def goal(self) -> str:
        """The goal with its variables filled in, such as `hold(7)`."""
        return self._watch.text_of(self._key)

    @property
    def value(self) -> Any:
        """The value that was concluded."""
        return plain(self._value)

    @property
    def variables(self) -> dict[str, Value]:
        """The value of each variable of the goal, by its name."""
        bindings = self._watch.bindings(self._key).items()
        return {n: v for n, v in bindings if not (n.startswith("_") or v is None or isinstance(v, Node))}

    def __getitem__(self, variable: str) -> Value:
        return self.variables[variable]

    def explain(self) -> Explanation:
        """Why it holds or, once withdrawn, why it held."""
        snapshot = self._moment.snapshot
        if self._watch.is_followable:
            return self._watch.explain(self._key, self._value, snapshot)
        return snapshot.query((self._watch.goal,))[self.goal].explain()

    def __str__(self) -> str:
        if self._value is True:
            return self.goal
        if self._watch.is_followable:
            return self._watch.statement(self.goal, self._value)
        # An estimate is shown with its error.
        return str(self._moment.snapshot.query((self._watch.goal,))[self.goal])

    def __repr__(self) -> str:
        return f"Conclusion({self.goal!r}, value={self.value!r})"


Action: TypeAlias = Callable[[Conclusion], object]


class Subject:
    """A goal or a requirement, which the network follows if it can."""

    def __init__(self, expression: Expression, scope: Scope, snapshot: Snapshot) -> None:
        program = snapshot.engine.program
        behind = program.dependencies.behind(atom.name for atom in atoms_in(expression))
        self.expression = expression
        self.scope = scope
        self.reads = attributes_behind([expression], snapshot)
        self.is_followable = not (program.knowledge.logic or program.knowledge.actual) and all(
            is_followable(program.knowledge.attributes[name]) for name in behind
        )
        self.instances: Instances | None = None
        """Its answers, while the network follows it."""
        self.patience = 0
        """How many changes it waits, after the network has given up on it, before that is tried again."""
        self.waited = 0

    def bindings(self, key: Call) -> Bindings:
        """The values of the variables in one instance. A branch of an `or` may leave some without one."""
        return {n: term for n, term in zip(self.scope.variables, key, strict=True) if term is not None}


class Question(Subject):
    """A goal, and how its instances are written and explained."""

    def __init__(self, read: Goal, snapshot: Snapshot) -> None:
        self.goal = read.text
        self.attend_to(read, snapshot)

    def attend_to(self, read: Goal, snapshot: Snapshot) -> None:
        program, expression = snapshot.engine.program, read.expression
        scope = Scope(f"the goal {read.text}", expression.span, [expression], program.closed)
        Subject.__init__(self, expression, scope, snapshot)
        self.read = read
        self.is_followable &= not (read.over or read.call)
        self.style = (
            program.knowledge.attributes[expression.name].style if type(expression) is Atom else PLAIN
        )
        self._doubtful = doubtful_variables([expression])

    def text_of(self, key: Call) -> str:
        return filled_in(self.expression, self.bindings(key)) if key else self.goal

    def statement(self, text: str, value: Value | None) -> str:
        return statement(text, value, self.style)

    def explain(self, key: Call, value: Value, snapshot: Snapshot) -> Explanation:
        """Why one instance of a certain goal has its value. The other instances are not worked out."""
        from whyso.engine.reasons import Reasons

        engine, read = snapshot.engine, snapshot.read((self.goal,))
        bindings, declared = self.bindings(key), type_of(self.expression, engine.knowledge)
        goal = GroundGoal(
            self.text_of(key), read.goals[0], bindings, value, declared, Measure.CERTAIN, bool(key)
        )
        return Reasons(engine.program, engine.limits, snapshot.batch(read.symbols), goal).explain(full=False)

    def check_names(self, moment: Moment, symbols: Spellings) -> None:
        """As a query does, refuse a variable that is spelt like an individual."""
        if any(map(symbols.matches, self._doubtful)):
            engine, told = moment.snapshot
            check_not_individuals([self.expression], engine.knowledge, (each.arguments for each in told))


class Watch(Question):
    """A goal with its actions."""

    def __init__(self, goal: str, appears: Action | None, withdrawn: Action | None, first: Snapshot) -> None:
        super().__init__(first.read((goal,)).goals[0], first)
        self.appears = appears
        self.withdrawn = withdrawn
        self.is_active = True
        self.holding: Holding = {}
        """What its actions have been told of."""
        self.is_in_step = False
        """`holding` differs from the answers of the network only where that has news."""
        self.number = 0
        self.on_cancel: Callable[[Watch], object] = lambda _: None

    def cancel(self) -> None:
        """Call its actions no more, not even those that are waiting."""
        if self.is_active:
            self.is_active = False
            self.on_cancel(self)

    def look(self, snapshot: Snapshot) -> Holding:
        """What holds, by a query."""
        answers = snapshot.query((self.goal,))
        holding: Holding = {}
        for text, answer in answers.items():
            if "value" not in answer.fields:
                readout = answer.fields[0].replace("mean", "expected")
                hint = f'watch a condition on it, such as "{readout}(...) > 0.9"'
                raise Error(f"{self.goal} is not certain, so it neither appears nor is withdrawn", hint=hint)
            key = tuple(map(answers.goals[text].bindings.get, self.scope.variables))
            holding[key] = held(held_value(answer))
        return holding


def held(term: Any) -> Value | None:
    """The value with which an instance holds, if it does."""
    return None if term is False or isinstance(term, Node) else as_printed(term)


def attributes_behind(expressions: Iterable[Expression], snapshot: Snapshot) -> Set[str]:
    """Those whose facts can change what the expressions come to."""
    program = snapshot.engine.program
    attributes, strata = program.knowledge.attributes, store_of(program).strata
    behind = [
        attributes[name] for name in strata.dependencies.behind(atom.name for atom in atoms_in(*expressions))
    ]
    # Evidence flows against the rules too, and a variable that nothing lists stands for whoever is named.
    is_local = all(
        each.measure is Measure.CERTAIN
        and (each.name in strata.listable or not (each.concluded and each.parameters))
        for each in behind
    )
    if not is_local or program.knowledge.logic:
        return attributes.keys()
    lists = (program.list_beside(each.name, program.asked_lists) for each in behind if each.asking)
    return {*(each.name for each in behind), *filter(None, lists)}
