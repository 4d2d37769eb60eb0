"""Tabled evaluation without Python recursion (Chen and Warren, 1996, with local scheduling).

Work is written as generators. One that needs a subgoal yields the generator for it and is sent the
result, so the depth of a proof costs heap, not stack.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar

from whyso.ground.cycles import CycleResolver
from whyso.ground.graph import Graph
from whyso.ground.nodes import Node, Placeholder, Term
from whyso.language.errors import LimitError
from whyso.language.limits import Limits, past_limit
from whyso.language.source import Span

T = TypeVar("T")
Task: TypeAlias = Generator[Any, Any, T]
Consumer: TypeAlias = Callable[[Any, Term], Iterable[Any]]
# A binding that fails takes time but no memory.
MISSES_PER_STEP = 10


def run(task: Task[T]) -> T:
    stack: list[Task[Any]] = [task]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    return result  # type: ignore[no-any-return]


def in_order(answers: Iterable[tuple[Any, Term]]) -> list[tuple[Any, Term]]:
    """By their arguments: numbers, then dates, then text, then whatever is undecided."""

    def rank(argument: Term) -> tuple[int, Any]:
        if argument is None or isinstance(argument, Node):
            return 3, 0
        return 2 if isinstance(argument, str) else int(not isinstance(argument, int | float)), argument

    listed = list(answers)
    try:
        # Where the arguments can be compared as they are, that gives the same order far sooner.
        return sorted(listed, key=itemgetter(0))
    except TypeError:
        return sorted(listed, key=lambda answer: tuple(map(rank, answer[0])))


class Table:
    """The answers to one call. A subclass says how the supports of an answer make its term."""

    __slots__ = ("consumers", "depth", "placeholders", "results", "supports")

    is_condition = True
    """Its answers are yes or no, never another value."""

    def __init__(self) -> None:
        self.supports: dict[Any, list[Any]] = {}
        self.results: dict[Any, Term] | None = None
        """The term of each answer, once the table is complete."""
        self.placeholders: dict[Any, Node] = {}
        self.consumers: list[Consumer] = []
        self.depth = -1

    @property
    def height(self) -> int:
        """How often an answer's value can rise while a cycle is followed round."""
        return 1

    def conclude(self, graph: Graph, key: Any, supports: list[Any]) -> Term:
        return graph.any_of(supports)

    def family(self, key: Any) -> Hashable:
        """What the answers that may be the values of one variable have in common, if there can be such."""
        return None

    def describe(self, key: Any) -> tuple[str, Span | None]:
        """The answer's name and place, for showing a cycle. A subquery has no name."""
        return "", None


class TableAnswer(NamedTuple):
    """What a placeholder stands for."""

    graph: Graph
    table: Table
    key: Hashable

    @property
    def is_condition(self) -> bool:
        return self.table.is_condition

    @property
    def height(self) -> int:
        return self.table.height

    def definition(self) -> Term:
        return self.table.conclude(self.graph, self.key, self.table.supports[self.key])

    def describe(self) -> tuple[str, Span | None]:
        return self.table.describe(self.key)


class Tables:
    """Evaluates tables, and completes each group of mutually dependent ones together."""

    def __init__(self, graph: Graph, limits: Limits) -> None:
        self.graph = graph
        self.limits = limits
        self.by_call: dict[Hashable, Table] = {}
        self.work = 0
        self.misses = 0
        """The bindings that a test has turned down."""
        self.effort_of_reviews = 0
        """That of sampling long joins. It does not count towards the limit."""
        self.picks: tuple[Any, ...] | None = None
        """While a long join is sampled, the values that its loops have picked."""
        self._shared = 0.0
        self._working_on: Span | None = None
        self._incomplete: list[Table] = []
        # The depths at which a group may still begin: the path-based method for strong components.
        self._leaders: list[int] = []
        self._agenda: list[tuple[Consumer, Table, Any]] = []
        self._assumptions: list[tuple[Node, Callable[[Term], None]]] = []
        self._tentative = CycleResolver(graph, limits)

    @property
    def spent(self) -> int:
        return self.work + self.graph.size

    @property
    def effort(self) -> int:
        return self.work + self.misses

    @property
    def unshared(self) -> float:
        """The steps so far, less those that `kept` has left out."""
        return self.work + self.misses / MISSES_PER_STEP - self._shared

    def kept(self, key: Iterable[Any], task: Task[T]) -> Task[T]:
        """A task whose result is cached by `key`. A forecast counts it only if no other sample shares it."""
        return task if self.picks is None or Counter(self.picks) <= Counter(key) else self._left_out(task)

    def _left_out(self, task: Task[T]) -> Task[T]:
        before, picks, self.picks = self.unshared, self.picks, None
        result = yield from task
        self._shared += self.unshared - before
        self.picks = picks
        return result

    @property
    def is_idle(self) -> bool:
        """No table is being worked out, so a call comes straight from a goal."""
        return not self._incomplete

    def spend(self, span: Span | None, steps: int = 1) -> None:
        self.work += steps
        self._working_on = span
        if self.work + self.graph.size > self.limits.grounding + self.effort_of_reviews:
            cause = (
                f"the rules need more than {self.limits.grounding:,} instances; this one was being applied"
            )
            raise past_limit("grounding", cause, span, "narrow the goal or the rule")
        if self.misses > (most := self.limits.grounding * MISSES_PER_STEP):
            cause = f"the rules try more than {most:,} combinations; this one was being applied"
            raise past_limit("grounding", cause, span, "narrow the goal or the rule")

    def answers(self) -> Iterator[tuple[Table, Any, Node]]:
        """Each answer whose term is a node, with its table and key."""
        for table in self.by_call.values():
            yield from (
                (table, key, term) for key, term in (table.results or {}).items() if isinstance(term, Node)
            )

    def families(self) -> dict[Node, Hashable]:
        found = {term: table.family(key) for table, key, term in self.answers()}
        return found if any(found.values()) else {}

    def runaway(self) -> LimitError:
        cause = f"this clause has recursed {self.limits.recursion:,} times and shows no sign of stopping"
        return past_limit("recursion", cause, self._working_on, "add a condition that ends it")

    def evaluate(self, table: Table, producer: Iterable[Any]) -> Task[None]:
        """Run the producer, which adds answers, and complete the table unless it waits for an older one."""
        depth = table.depth = len(self._incomplete)
        self._incomplete.append(table)
        leaders, agenda = self._leaders, self._agenda
        leaders.append(depth)
        waiting, assumed = len(agenda), len(self._assumptions)
        yield from producer
        rounds = 0
        while leaders[-1] == depth and len(agenda) > waiting:
            rounds += 1
            if rounds > self.limits.recursion + 1:
                raise self.runaway()
            batch = agenda[waiting:]
            del agenda[waiting:]
            for consumer, source, key in batch:
                yield from consumer(key, self.term(source, key))
        if leaders[-1] == depth:
            leaders.pop()
            self._complete(depth, assumed)

    def add(self, table: Table, key: Any, support: Any) -> None:
        supports = table.supports.get(key)
        if supports is None:
            table.supports[key] = [support]
            for consumer in table.consumers:
                self._agenda.append((consumer, table, key))
        else:
            supports.append(support)
            if table.placeholders and table.placeholders.get(key) in self._tentative.resolved:
                self._tentative.resolved.clear()

    def term(self, table: Table, key: Any) -> Term:
        """The term of an answer that the table has, or a placeholder for it."""
        if table.results is not None:
            return table.results[key]
        self._depend_on(table)
        supports = table.supports[key]
        if supports and (supports[0] is True or supports[-1] is True):
            return True
        placeholder = table.placeholders.get(key)
        if placeholder is None:
            placeholder = table.placeholders[key] = self.graph.fresh(
                Placeholder((), TableAnswer(self.graph, table, key))
            )
        return placeholder

    def subscribe(self, table: Table, consumer: Consumer) -> Task[None]:
        """Hand the consumer each answer of the table, now and as more are found."""
        if table.results is not None:
            for key, term in table.results.items():
                yield from consumer(key, term)
            return
        self._depend_on(table)
        table.consumers.append(consumer)
        for key in list(table.supports):
            yield from consumer(key, self.term(table, key))

    def assume(self, node: Node, verify: Callable[[Term], None]) -> Term:
        """What a pending node is on the supports so far. `verify` is later shown what it turns out to be."""
        self._assumptions.append((node, verify))
        return self._tentative.resolve(node)

    def _depend_on(self, table: Table) -> None:
        leaders = self._leaders
        while leaders[-1] > table.depth:
            leaders.pop()

    def _complete(self, depth: int, assumed: int) -> None:
        group = self._incomplete[depth:]
        del self._incomplete[depth:]
        graph = self.graph
        if len(group) == 1 and not group[0].placeholders:
            table = group[0]
            table.results = {key: table.conclude(graph, key, found) for key, found in table.supports.items()}
        else:
            resolver = CycleResolver(graph, self.limits)
            for table in group:
                table.results = {
                    key: resolver.resolve(table.placeholders.get(key) or table.conclude(graph, key, found))
                    for key, found in table.supports.items()
                }
            for node, verify in self._assumptions[assumed:]:
                verify(resolver.resolve(node))
            del self._assumptions[assumed:]
        for table in group:
            table.supports, table.consumers = {}, []
