"""The tables whose answers are concluded from supports, outside a recursion and inside one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from typing import Any, Final

from whyso.ground.backward.answer_tables import AttributeTable
from whyso.ground.calls import Call
from whyso.ground.graph import Graph
from whyso.ground.nodes import Node, Term
from whyso.ground.program import Definition, Program
from whyso.ground.standings import Support, standings
from whyso.language.model import Fact
from whyso.language.values import Instance
from whyso.memory.network.tables import ABSENT, Agenda, Table, Unfollowable
from whyso.memory.network.terms import MOST_REMEMBERED

Offer = tuple[Any, Term, Any, type]
"""A source, its condition, its value, and the value's class, which keeps yes apart from 1."""
Conclude = Callable[[Collection[Offer]], Term]
ENTRY: Final = "entry"
"""The source of an input's own value: what is told of it, and what holds where no rule applies."""
ROWS: Final = "rows"
"""The source of a large decision table whose columns are not all decided."""
SURE: Offer = (None, True, True, bool)
# Only a conflict or a fault in a cycle keeps on changing the answer that it comes from.
MOST_REVISIONS = 20


def yes_if(condition: Term) -> Offer:
    return SURE if condition is True else (None, condition, True, bool)


class Verdicts:
    """What the supports of one attribute come to. The same few combinations recur, so they are kept."""

    def __init__(self, program: Program, graph: Graph, definition: Definition) -> None:
        self._graph = graph
        self._precedence = program.precedence
        self._table = AttributeTable(program, definition)
        # A denial may be told at any time.
        self._table.is_disjunction = False
        self._instance = Instance(definition.attribute.name)
        self._terms: dict[tuple[Offer, ...], Term] = {}
        self._winners: dict[tuple[Any, ...], list[int]] = {}
        self.fact = Fact(True, definition.attribute.span)
        """The source of every fact."""

    def __call__(self, offers: Collection[Offer]) -> Term:
        for source, condition, value, _ in offers:
            if condition is not True or value is None or isinstance(value, Node) or type(source) is str:
                return self._in_full(tuple(offers))
        if len(offers) == 1:
            return value  # type: ignore[no-any-return]
        listed = tuple(offers)
        winners = self._standing(tuple([offer[0] for offer in listed]))
        return listed[winners[0]][2] if len(winners) == 1 else self._in_full(listed)

    def _standing(self, sources: tuple[Any, ...]) -> list[int]:
        """The places of those that stand if all of them fire."""
        if sources not in self._winners:
            if len(self._winners) > MOST_REMEMBERED:
                self._winners.clear()
            supports = [Support(source, True, True) for source in sources]
            found = standings(self._graph, self._precedence, self._instance, supports)
            self._winners[sources] = [place for place, each in enumerate(found) if each.stands]
        return self._winners[sources]

    def _in_full(self, offers: tuple[Offer, ...]) -> Term:
        if offers not in self._terms:
            if len(self._terms) > MOST_REMEMBERED:
                self._terms.clear()
            table, supports = self._table, []
            table.stated, table.asked, table.rows = {}, {}, None
            for source, condition, value, _ in offers:
                if source is ENTRY:
                    table.stated[()], table.asked[()] = value[:2]
                elif source is ROWS:
                    table.rows = value
                else:
                    supports.append(Support(source, condition, value))
            self._terms[offers] = table.conclude(self._graph, (), supports)
        return self._terms[offers]


class Supported(Table):
    """A table that counts the solutions which give each support."""

    __slots__ = ("changed", "supports")

    def __init__(self, agenda: Agenda, home: dict[Any, Any], key: Hashable, order: int) -> None:
        Table.__init__(self, agenda, home, key, order)
        self.supports: dict[Call, dict[Any, int]] = {}
        self.changed: dict[Call, None] = {}
        """The keys for which a support has come or gone."""

    def add(self, key: Any, support: Any, rank: int, times: int) -> None:
        supports = self.supports.get(key)
        if supports is None:
            self.supports[key] = {support: 1}
        elif left := supports.get(support, 0) + times:
            supports[support] = left
            if left > 1 or times < 0:
                return
        elif len(supports) > 1:
            del supports[support]
        else:
            del self.supports[key]
        self.changed[key] = None
        if not self.is_queued:
            self.queue()


class Conclusions(Supported):
    __slots__ = ("conclude",)

    def __init__(
        self, agenda: Agenda, home: dict[Any, Any], key: Hashable, order: int, conclude: Conclude
    ) -> None:
        Supported.__init__(self, agenda, home, key, order)
        self.conclude = conclude

    def settle(self) -> None:
        changed, self.changed = self.changed, {}
        for key in changed:
            supports = self.supports.get(key)
            self.publish(key, self.conclude(supports) if supports else ABSENT)


class Cell:
    """One answer of a monotone recursion."""

    __slots__ = ("founded", "level", "revisions", "supports", "top")

    def __init__(self) -> None:
        self.supports: dict[Offer, int] = {}
        self.founded = self.supports
        """While it has a level: those that rest only on lower ones, and so cannot rest on this answer.

        It is `supports` itself while all are such.
        """
        self.level = 0
        """0 while it is withdrawn."""
        self.top = 0
        """No support has a higher rank."""
        self.revisions = 0


class Rederivation(Table):
    """Puts back the answers of a recursion, once all that have lost their foundation are withdrawn.

    It is delete and rederive (Gupta, Mumick and Subrahmanian, 1993), with levels to end the deletion early.
    """

    __slots__ = ("candidates", "revised")

    def __init__(self, agenda: Agenda, order: int) -> None:
        super().__init__(agenda, {}, (), order + 1)
        self.candidates: list[tuple[Recursion, Call]] = []
        self.revised: list[Cell] = []

    def settle(self) -> None:
        candidates, self.candidates = self.candidates, []
        for table, key in candidates:
            table.establish(key)
        if not self.is_queued:
            if candidates and self.revised:
                # Run once more, in case the answers that were put back have changed others.
                self.queue()
            while self.revised and not candidates:
                self.revised.pop().revisions = 0


class Recursion(Table):
    """A table of a recursion in which an answer can only add to the others. It holds none that is no."""

    __slots__ = ("cells", "changed", "conclude", "rederivation")
    is_circular = True

    def __init__(
        self, rederivation: Rederivation, home: dict[Any, Any], key: Hashable, conclude: Conclude
    ) -> None:
        Table.__init__(self, rederivation.agenda, home, key, rederivation.order - 1)
        self.rederivation = rederivation
        self.conclude = conclude
        self.cells: dict[Call, Cell] = {}
        self.changed: dict[Call, None] = {}

    def add(self, key: Any, support: Any, rank: int, times: int) -> None:
        if (cell := self.cells.get(key)) is None:
            cell = self.cells[key] = Cell()
        if rank > cell.top:
            cell.top = rank
        if cell.founded is cell.supports and rank >= cell.level > 0:
            cell.founded = cell.supports.copy()
        is_news = _counted(cell.supports, support, times)
        if not cell.level:
            if is_news:
                self.rederivation.candidates.append((self, key))
                if not self.rederivation.is_queued:
                    self.rederivation.queue()
            return
        if rank < cell.level and cell.founded is not cell.supports:
            is_news |= _counted(cell.founded, support, times)
        if is_news:
            self.changed[key] = None
            if not self.is_queued:
                self.queue()

    def settle(self) -> None:
        changed, self.changed = self.changed, {}
        rederivation = self.rederivation
        for key in changed:
            cell = self.cells[key]
            if cell.level and not (cell.founded and self._stays(key, cell)):
                cell.level = 0
                self.publish(key, ABSENT)
                rederivation.candidates.append((self, key))
        if (rederivation.candidates or rederivation.revised) and not rederivation.is_queued:
            rederivation.queue()

    def _stays(self, key: Call, cell: Cell) -> bool:
        term = self.answers.get(key, ABSENT)
        if not _is_same(self._term(cell.founded), term):
            return False
        if len(cell.supports) == len(cell.founded) or _is_same(self._term(cell.supports), term):
            return True
        self.rederivation.revised.append(cell)
        cell.revisions += 1
        if cell.revisions > MOST_REVISIONS:
            raise Unfollowable
        return False

    def establish(self, key: Call) -> None:
        cell = self.cells.get(key)
        if cell is None or cell.level:
            return
        if cell.supports:
            cell.level, cell.founded = cell.top + 1, cell.supports
            self.publish(key, self._term(cell.supports))
        else:
            del self.cells[key]

    def _term(self, supports: Collection[Offer]) -> Term:
        term = self.conclude(supports)
        return ABSENT if term is False or term is None else term


def _counted(counts: dict[Offer, int], support: Offer, times: int) -> bool:
    """Whether the support has come or gone."""
    if left := counts.get(support, 0) + times:
        counts[support] = left
        return left == times
    del counts[support]
    return True


def _is_same(a: Term, b: Term) -> bool:
    return a is b or (type(a) is type(b) and a == b)
