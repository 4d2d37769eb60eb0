"""Follows goals and requirements, and passes changes of the facts on to them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from whyso.ground.backward.exemptions import meeting
from whyso.ground.backward.goals import listing_body
from whyso.ground.backward.individuals import Individuals
from whyso.ground.calls import Call
from whyso.ground.join_order import Do, Scope
from whyso.ground.nodes import Node, Term
from whyso.ground.program import Program
from whyso.language.expressions import (
    Atom,
    Expression,
    Variable,
    atoms_in,
    parts,
)
from whyso.language.graphs import reachable
from whyso.language.limits import Limits
from whyso.language.model import type_of
from whyso.language.types import YES_NO, Value
from whyso.language.values import Instance
from whyso.memory.network.analysis import mentions
from whyso.memory.network.compiler import Ending
from whyso.memory.network.conclusions import (
    Conclude,
    Conclusions,
    Offer,
    yes_if,
)
from whyso.memory.network.ranges import Ranges
from whyso.memory.network.tables import (
    ABSENT,
    Agenda,
    Context,
    Table,
    Token,
    Unfollowable,
)
from whyso.memory.network.terms import state_of
from whyso.tables.batch import Shape
from whyso.tables.columns import FAULT

FEWEST_SUSPECTS = 100
# A token takes about as much memory as this many steps of grounding.
STEPS_PER_TOKEN = 10
# Work that is only so many times the number of facts has not run away, however much it is.
TOKENS_PER_FACT = 20


class Instances(Conclusions):
    """The answers of a goal or a requirement, by the values of its variables."""

    __slots__ = ("faults", "is_requirement", "news", "on_news")

    def __init__(self, agenda: Agenda, order: int, conclude: Conclude, is_requirement: bool) -> None:
        super().__init__(agenda, {}, (), order, conclude)
        self.is_requirement = is_requirement
        self.faults: set[Call] = set()
        """The answers that a query would refuse."""
        self.news: dict[Call, None] = {}
        """Those that may have changed since this was last emptied."""
        self.on_news: Callable[[], object] | None = None

    def publish(self, key: Call, term: Term) -> None:
        if term is ABSENT:
            self.answers.pop(key, None)
        else:
            self.answers[key] = term
        if state_of(term) == FAULT if isinstance(term, Node) else self.is_requirement and term is False:
            self.faults.add(key)
        elif self.faults:
            self.faults.discard(key)
        if self.on_news:
            if not self.news:
                self.on_news()
            self.news[key] = None


class Network(Ranges):
    def __init__(
        self, program: Program, told: Mapping[Instance, Value], limits: Limits, goal_specific: set[str]
    ) -> None:
        super().__init__(program, told, limits, goal_specific)
        self._rates: set[str] = set()
        """The tables of rates that are read. They are compiled into functions, and cannot be changed."""
        self._live = 0
        self._size = sum(len(rows.values) for rows in self._rows.values())
        self._most_tokens = limits.grounding // STEPS_PER_TOKEN
        self.allowance = sys.maxsize
        """It gives up on a change or a goal that takes more tokens, even within the limits."""

    def follow(self, scope: Scope, expression: Expression, is_required: bool, wants_yes: bool) -> Instances:
        """The answers of a goal or a requirement, which are kept up to date from now on.

        If it only `wants_yes`, the instances of a condition that are unknown may be left out.
        """
        atoms = atoms_in(expression)
        behind = self._program.dependencies.behind(atom.name for atom in atoms)
        self._rates.update(name for name in behind if self._attributes[name].starts)
        is_condition = (
            not is_required
            and bool(scope.variables)
            and type_of(expression, self._program.knowledge) is YES_NO
        )
        value = self._evaluator.formula(expression, scope, is_needed=False)
        is_met = meeting(self._evaluator, expression, scope) if is_required else None
        names = list(scope.variables)

        def solution(token: Token, condition: Term) -> tuple[Call, Offer]:
            key = tuple(map(token.bindings.get, names))
            if is_condition:
                return key, yes_if(condition)
            term = is_met(value(token.bindings), token.bindings) if is_met else value(token.bindings)
            return key, (None, True, term, type(term))

        conclude = self._any if is_condition else lambda offers: next(iter(offers))[2]
        goal = Instances(self._agenda, self._analysis.top, conclude, is_required)
        known = self._named_by_goals[goal] = Individuals(
            self._program, Shape(), [] if is_required else [atoms]
        )
        matters = self._analysis.joins_inputs([expression]) or mentions(
            atoms, self._analysis.joined_on_inputs
        )
        goal.context = Context(known, wants_yes=wants_yes and is_condition and matters)
        self._check_sharing(self._ranged, [known])
        body = listing_body(scope, expression, is_condition)
        arguments = [each.name for each in parts(expression) if isinstance(each, Variable)]
        is_whole = (
            isinstance(expression, Atom) and arguments == names and len(names) == len(parts(expression))
        )
        if is_whole and not is_required and body.step.do in (Do.MATCH, Do.LOOK_UP):
            goal.start(self._compiler.mirror(body, solution), {})
        else:
            goal.start(self._compiler.stage(body, Ending(solution, is_pure=is_condition)), {})
        self._settle()
        return goal

    def drop(self, goal: Instances) -> None:
        del self._named_by_goals[goal]
        goal.release()
        self._agenda.release_unused()

    def change(
        self, edits: Mapping[Instance, Value | None], repeats: Collection[Instance] = ()
    ) -> dict[Instance, Any]:
        """Gives the edits that would undo these."""
        if repeats:
            self._repeating = self._repeating | self._program.passing_on({each.name for each in repeats})
            self._check_repeats()
        undo = {}
        for instance, value in edits.items():
            name, key = instance
            if name in self._rates:
                raise Unfollowable
            old = undo[instance] = self._rows[name].set(key, value)
            self._size += (old is None) - (value is None)
            if name not in self._stated:
                self._stated.add(name)
                for table in () if self._attributes[name].asking else self._tables[name].values():
                    self._start_facts(table, name, table.key[1])
        self._settle()
        return undo

    def _settle(self) -> None:
        agenda = self._agenda
        agenda.runs = 0
        agenda.most_runs = min(self.allowance, self._most_tokens + TOKENS_PER_FACT * self._size)
        self._evaluator.begin()
        agenda.settle()
        agenda.release_unused()
        if agenda.suspects > FEWEST_SUSPECTS + self._live:
            self._release_cycles()

    def _release_cycles(self) -> None:
        """Mark and sweep, for tables that only call each other. It runs seldom enough to be amortised."""
        tokens = 0

        def called(table: Table) -> Iterator[Table]:
            nonlocal tokens
            for token in reachable(table.roots, lambda token: (token.children or {}).values()):
                tokens += 1
                yield from token.reads or ()
                if type(token.outcome) is tuple and isinstance(token.outcome[0], Table):
                    yield token.outcome[0]

        live = set(reachable(self._named_by_goals, called))
        tables = [table for home in (*self._tables.values(), self._others) for table in home.values()]
        dead = [table for table in tables if table not in live]
        for table in dead:
            table.is_queued = True
        for table in dead:
            table.release()
        self._agenda.release_unused()
        self._agenda.suspects, self._live = 0, tokens
