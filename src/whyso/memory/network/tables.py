"""Tables, which hold the answers of a call, and the tokens that read and fill them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from heapq import heappop, heappush
from itertools import count
from operator import itemgetter
from typing import Any, Final, NamedTuple, Protocol

from whyso.ground.backward.individuals import Individuals
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.nodes import Term

Bindings = dict[Any, Any]
"""As in grounding, and with whatever else a stage hands on to the next."""
ABSENT: Final[Any] = object()
"""In place of a term: the table has no such answer."""
LOWEST = -(1 << 62)
"""The order of a table that no tokens fill."""
NO_TOKENS: Final[list[Token]] = []
# Each level takes a dozen frames of Python's stack. Deeper calls wait their turn on the agenda.
MOST_NESTING = 12


class Unfollowable(Exception):
    """The network cannot go on and must be discarded. A query then says whether there is an error."""


class Suspended(Exception):
    """The running token has called a table that is not settled yet."""


class Context(NamedTuple):
    """What a table's answers depend on, besides its call."""

    known: Individuals | None = None
    """Whom the goal that it serves names."""
    is_open: bool = False
    """What rests on an input stays a node: see `terms`."""
    wants_yes: bool = False
    """Nothing that reads it tells unknown from no. A join then passes over a row whose key is not told."""

    @property
    def in_full(self) -> Context:
        return self._replace(wants_yes=False) if self.wants_yes else self


SHARED, OPEN = Context(), Context(is_open=True)


class Stage(Protocol):
    """Some tests and the step after them."""

    is_pure: bool
    """It gives a solution and reads no table, so it need not wait its turn."""

    def run(self, token: Token) -> None:
        """Work out the token's outcome and, if that has changed, replace what followed from it."""

    def undo(self, token: Token) -> None: ...

    def extend(self, token: Token, key: Call, term: Term) -> None:
        """Go on from an answer of the table that the token has joined."""

    def withdraw(self, token: Token, key: Call) -> None:
        """Take back what followed from such an answer."""


class Token:
    """One way of getting as far as a stage of a condition."""

    __slots__ = ("bindings", "children", "condition", "is_due", "outcome", "rank", "reads", "stage", "table")

    def __init__(self, stage: Stage, table: Table, bindings: Bindings, condition: Term, rank: int) -> None:
        self.stage = stage
        self.table = table
        """The one that its solutions go to."""
        self.bindings = bindings
        self.condition = condition
        """Yes, unless an earlier test is undecided."""
        self.rank = rank
        """The highest level among the answers of its own recursion that it rests on."""
        self.outcome: Any = None
        self.children: Any = None
        self.reads: list[Table] | None = None
        if stage.is_pure:
            self.is_due = False
            stage.run(self)
        else:
            self.is_due = True
            table.due.append(self)
            if not table.is_queued:
                table.queue()

    def forget_reads(self) -> None:
        for table in self.reads or ():
            del table.readers[self]
            table.agenda.unused.append(table)
        self.reads = None

    def end(self) -> None:
        self.is_due = False
        if self.reads:
            self.forget_reads()
        if self.outcome is not None:
            self.stage.undo(self)
        self.stage = None  # type: ignore[assignment]


class Table:
    """The answers of one call, and the tokens that depend on them.

    A reader runs again when any answer changes. A joiner has a child token for each answer.
    """

    __slots__ = (
        "agenda", "answers", "call", "context", "due", "home", "is_queued", "joiners", "key", "order",
        "readers", "roots",
    )  # fmt: skip

    is_circular = False
    """It is part of a monotone recursion, whose tables may read each other."""

    def __init__(self, agenda: Agenda, home: dict[Any, Any], key: Hashable, order: int = LOWEST) -> None:
        self.agenda = agenda
        self.home = home
        self.key: Any = key
        home[key] = self
        self.order = order
        """Higher than that of any table which its tokens read."""
        self.answers: dict[Call, Term] = {}
        self.readers: dict[Token, bool] = {}
        """No for one that is waiting for the table to settle, and has not read it yet."""
        self.joiners: dict[Token, None] = {}
        self.call: Call = ()
        self.context = SHARED
        self.roots: list[Token] = NO_TOKENS if order == LOWEST else []
        self.due: list[Token] = NO_TOKENS if order == LOWEST else []
        self.is_queued = False

    def start(self, stage: Stage, bindings: Bindings) -> None:
        self.roots.append(Token(stage, self, bindings, True, 0))

    def queue(self) -> None:
        self.is_queued = True
        heappush(self.agenda.waiting, (self.order, next(self.agenda.turns), self))

    def add(self, key: Any, support: Any, rank: int, times: int) -> None:
        """Take a solution in, or with `times` as -1, out again."""
        raise NotImplementedError

    def settle(self) -> None:
        """Publish the answers whose supports have changed."""

    def publish(self, key: Call, term: Term) -> None:
        old = self.answers.get(key, ABSENT)
        if old is term or (type(old) is type(term) and old == term):
            return
        if term is ABSENT:
            del self.answers[key]
        else:
            self.answers[key] = term
        if old is not ABSENT:
            # A child that ends may be a joiner of this very table.
            for token in tuple(self.joiners):
                if token.children is not None:
                    token.stage.withdraw(token, key)
        if term is not ABSENT:
            for token in self.joiners:
                token.stage.extend(token, key, term)
        if self.readers:
            for token in [token for token, has_read in self.readers.items() if has_read]:
                # What it read may no longer be needed, and must not be taken for part of a cycle.
                token.forget_reads()
                if not token.is_due:
                    token.is_due = True
                    token.table.due.append(token)
                    if not token.table.is_queued:
                        token.table.queue()

    def release(self) -> None:
        """Nothing calls it any more."""
        if self.home.get(self.key) is self:
            del self.home[self.key]
            self.is_queued = True
            for token in self.roots:
                token.end()
            self.roots.clear()


class Rows:
    """The facts of an attribute, or what is told of an input, with a table for each call that is in use."""

    def __init__(self, agenda: Agenda, values: dict[Call, Term]) -> None:
        self.values = values
        self.single: dict[Call, Table] = {}
        """The tables of calls that bind every argument."""
        self._agenda = agenda
        self._indexes: dict[tuple[int, ...], Index] = {}
        self._filers: list[tuple[Callable[[Hashable, Call, Term], None], Callable[[Call], Hashable]]] = []

    def table(self, call: Call) -> Table:
        if ANYTHING in call:
            places = tuple([place for place, argument in enumerate(call) if argument is not ANYTHING])
            return self.index(places).table(heading_at(places)(call))
        if (table := self.single.get(call)) is None:
            table = Table(self._agenda, self.single, call)
            if call in self.values:
                table.answers[call] = self.values[call]
        return table

    def index(self, places: tuple[int, ...]) -> Index:
        if places not in self._indexes:
            index = self._indexes[places] = Index(self._agenda)
            self._filers.append((index.file, heading := heading_at(places)))
            for key, value in self.values.items():
                index.file(heading(key), key, value)
        return self._indexes[places]

    def set(self, key: Call, value: Term) -> Term:
        """Gives the value that it had. None stands for no fact."""
        old = self.values.get(key)
        if value is not None:
            self.values[key] = value
        elif old is None:
            return None
        else:
            del self.values[key]
            value = ABSENT
        if table := self.single.get(key):
            table.publish(key, value)
        for file, heading in self._filers:
            file(heading(key), key, value)
        return old


def heading_at(places: tuple[int, ...]) -> Callable[[Call], Hashable]:
    return itemgetter(*places) if places else len


class Index:
    """Answers by a heading, with a table for each heading that is in use. Those under None are in all."""

    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._filed: dict[Hashable, dict[Call, Term]] = {}
        self._tables: dict[Hashable, Table] = {}

    def table(self, heading: Hashable) -> Table:
        if (table := self._tables.get(heading)) is None:
            table = Table(self._agenda, self._tables, heading)
            table.answers.update(self._filed.get(heading, ()))
            table.answers.update(self._filed.get(None, ()))
        return table

    def file(self, heading: Hashable, key: Call, term: Term) -> None:
        if term is not ABSENT:
            self._filed.setdefault(heading, {})[key] = term
        elif len(self._filed[heading]) > 1:
            del self._filed[heading][key]
        else:
            del self._filed[heading]
        if heading is None:
            for each in self._tables.values():
                each.publish(key, term)
        elif table := self._tables.get(heading):
            table.publish(key, term)


class Agenda:
    """Settles tables from the lowest order up, so that no token sees half of a change."""

    def __init__(self) -> None:
        self.waiting: list[tuple[int, int, Table]] = []
        self.turns = count()
        self.unused: list[Table] = []
        """Those that have lost a reader or a joiner."""
        self.token: Token = None  # type: ignore[assignment]
        """The one that is running."""
        self.rank = 0
        """That of the running token, with what it has read so far."""
        self.runs = 0
        self.most_runs = 0
        self.suspects = 0
        """How often a recursive table has lost a caller, and so may be kept alive only by its own cycle."""
        self._nesting = 0

    def settle(self, below: Table | None = None) -> None:
        waiting = self.waiting
        while waiting and (below is None or waiting[0][0] < below.order):
            order, _, table = heappop(waiting)
            if order != table.order:
                table.queue()
                continue
            due = table.due
            for done, token in enumerate(due):
                if token.is_due:
                    token.is_due = False
                    if token.reads:
                        token.forget_reads()
                    self.token, self.rank = token, token.rank
                    try:
                        token.stage.run(token)
                    except Suspended:
                        token.is_due = True
                        del due[:done]
                        table.queue()
                        break
            else:
                self.runs += len(due)
                if self.runs > self.most_runs:
                    raise Unfollowable
                due.clear()
                table.is_queued = False
                table.settle()

    def read(self, table: Table) -> None:
        """Settle the table, and have the running token run again whenever it changes."""
        token = self.token
        if token not in table.readers:
            if token.reads is None:
                token.reads = [table]
            else:
                token.reads.append(table)
            if table.is_queued or table.order >= token.table.order:
                table.readers[token] = False
                self.wait_for(table)
            table.readers[token] = True

    def wait_for(self, table: Table) -> None:
        token, rank = self.token, self.rank
        own = token.table
        if table.order >= own.order:
            if table.order == own.order and own.is_circular:
                return
            self._lift(own, table)
        if self._nesting >= MOST_NESTING:
            if self.waiting and self.waiting[0][0] < own.order:
                raise Suspended
            return
        self._nesting += 1
        self.settle(own)
        self._nesting -= 1
        self.token, self.rank = token, rank
        if token.stage is None:
            raise Unfollowable

    def _lift(self, reader: Table, read: Table) -> None:
        """Put the reader, and all that rests on it, above a table of the same recursion."""
        lifted = [(reader.order, next(self.turns), reader)]
        reader.order = read.order + 1
        while lifted:
            table = heappop(lifted)[2]
            if table is read or table.is_circular:
                raise Unfollowable
            for token in (*table.readers, *table.joiners):
                if (above := token.table).order <= table.order:
                    heappush(lifted, (above.order, next(self.turns), above))
                    above.order = table.order + 1

    def release_unused(self) -> None:
        unused = self.unused
        while unused:
            table = unused.pop()
            if not (table.readers or table.joiners):
                table.release()
            elif table.is_circular:
                self.suspects += 1
