"""From random nodes of the ground graph to a factor graph over discrete variables.

Each random node becomes a *view*: a variable, and the node's outcome in each state of it. A function of
one variable is only another view of it. Operations on several are split into steps of two, so
noisy-OR, noisy-MAX and sums become chains of small tables.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import reduce
from itertools import product
from math import fsum, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whyso.ground.exclusion import cannot_conflict
from whyso.ground.graph import Graph
from whyso.ground.nodes import (
    CHANCE,
    FIRST,
    NUMBER_OF,
    And,
    AtFault,
    Candidate,
    ChoiceDraw,
    Claim,
    Contest,
    Fault,
    FreeVariable,
    FunctionCall,
    Node,
    Not,
    Or,
    TableDraw,
    Term,
    Terms,
    Verdict,
    When,
    identity,
    is_call,
    is_comparison,
    is_fault,
    is_random,
    may_lack,
)
from whyso.language.errors import Problem, listed
from whyso.language.types import Value
from whyso.measures.probability.junction import Potential, TooLarge

TRUTH_VALUES = (False, True)
# What one entry of a function's table costs while it is worked out.
BYTES_PER_RESULT = 200
FEWEST_GRID_ROWS = 32


class View(NamedTuple):
    variable: int | None
    """None for a certain term, which has one outcome."""
    outcomes: tuple[Term, ...]


class Switch(NamedTuple):
    """A table whose entries, in order, are the values of certain terms, and so vary by case."""

    scope: tuple[int, ...]
    entries: Sequence[Term]
    is_choice: bool = False
    """Its rows are chances as the author wrote them, which may miss 1 by a little and must be normalised."""


def is_open(term: Term) -> bool:
    return isinstance(term, Node) and not isinstance(term, Fault)


class CaseFault(Fault):
    """The outcome that stands for any fault which arises only in some cases, such as `n / d` where d is 0.

    A factor graph has just one, so that each variable needs at most one more state for it.
    """

    __slots__ = ()

    def problem_with(self, values: Sequence[Value | None]) -> None:
        """The cause is among `FactorGraph.fallible`."""


class FactorGraph:
    def __init__(self, graph: Graph, memory_bytes: int) -> None:
        self.graph = graph
        self.memory_bytes = memory_bytes
        self.sizes: list[int] = []
        self.potentials: list[Potential] = []
        self.switches: list[Switch] = []
        self.views: dict[Node, View] = {}
        self.fallible: dict[Node, Node] = {}
        """Each open outcome that can be a fault in some case, and a random node that has it."""
        self.weighed: list[tuple[Term, View]] = []
        """What the assumptions and the factors are about."""
        self._decided: dict[Any, View] = {}
        self._tables: dict[Any, tuple[tuple[Term, ...], NDArray[np.float64]]] = {}

    def lower(self, terms: Sequence[Term], atoms: Mapping[Node, Hashable]) -> None:
        """Only the terms' ancestors are lowered, which prunes what is barren."""
        roots = [t for t in terms if isinstance(t, Node) and t.measure is CHANCE and t not in self.views]
        found, waiting = set[Node](), list[Term](roots)
        for term in waiting:
            if (
                isinstance(term, Node)
                and term.measure is CHANCE
                and not (term in found or term in self.views)
            ):
                found.add(term)
                waiting += term.children
        random = sorted(found, key=NUMBER_OF)
        if not atoms:
            for node in random:
                self.views[node] = self._lower(node)
            return
        from whyso.measures.probability.families import lowering_order

        for item in lowering_order(random, roots, atoms):
            if isinstance(item, Node):
                self.view(item)
            elif table := item.table(self.views, self.sizes):
                self._exclusive(item.heads, *table)
            else:
                for head in item.heads:
                    self.view(head)

    def view(self, term: Term) -> View:
        if not isinstance(term, Node) or term.measure is not CHANCE:
            return View(None, (term,))
        return self.views.get(term) or self.views.setdefault(term, self._lower(term))

    def _exclusive(
        self, heads: Sequence[Node], parents: tuple[int, ...], weights: NDArray[np.float64]
    ) -> None:
        states = np.flatnonzero(weights.reshape(-1, weights.shape[-1]).any(axis=0))
        variable = self.variable(len(states))
        self.potentials.append(Potential((*parents, variable), weights[..., states]))
        for place, head in enumerate(heads):
            self.views[head] = View(variable, tuple((states == place).tolist()))

    def definite(self, view: View, values: Sequence[Value]) -> View:
        """A view with constant outcomes, for one whose outcomes are among `values` but depend on the case."""
        if view.outcomes is values or not any(map(is_open, view.outcomes)):
            return view
        key = (view, tuple(values))
        if key not in self._decided:
            graph = self.graph
            # One state stands for all the faults that no case avoids, and one for those that depend on it.
            faults = {isinstance(o, CaseFault): o for o in reversed(view.outcomes) if is_fault(o)}
            if not self.fallible.keys().isdisjoint(view.outcomes):
                faults[True] = graph.node(CaseFault, (), Problem("a rule under chance fails"))
            lacking = [None] if any(map(may_lack, view.outcomes)) else []
            states: tuple[Term, ...] = (*values, *lacking, *faults.values())

            def entry(outcome: Term, state: Term) -> Term:
                if is_fault(outcome):
                    return state is faults[isinstance(outcome, CaseFault)]
                fails = outcome in self.fallible and graph.node(AtFault, (outcome,))
                if is_fault(state):
                    return isinstance(state, CaseFault) and fails
                return graph.all_of((graph.negation(fails), has(outcome, state)))

            def has(outcome: Term, state: Term) -> Term:
                if state is None:
                    return graph.negation(graph.has_value(outcome))
                if isinstance(state, bool) and not lacking:
                    return outcome if state else graph.negation(outcome)
                return graph.apply("=", (outcome, state))

            decided = self._decided[key] = View(self.variable(len(states)), states)
            scope = tuple(v for v in (view.variable, decided.variable) if v is not None)
            self.switches.append(Switch(scope, [entry(o, state) for o in view.outcomes for state in states]))
        return self._decided[key]

    def can_fail(self, view: View) -> bool:
        return any(is_fault(outcome) or outcome in self.fallible for outcome in view.outcomes)

    def _note_faults(self, node: Node, result: View, operands: Sequence[View], is_partial: bool) -> View:
        """The open outcomes of a step can be faults if it `is_partial`, or if it passes one on."""
        outcomes = [outcome for outcome in result.outcomes if isinstance(outcome, Node) and is_open(outcome)]
        if outcomes and (is_partial or any(map(self.can_fail, operands))):
            self.fallible.update(dict.fromkeys(outcomes, node))
        return result

    def with_variable(self, view: View) -> View:
        return view if view.variable is not None else View(self.variable(1), view.outcomes)

    def assume(self, term: Term) -> Potential:
        """Evidence never rules out a fault, so that it is reported."""
        view = self.with_variable(self.definite(self.view(term), TRUTH_VALUES))
        assert view.variable is not None
        self.weighed.append((term, view))
        fits = [outcome is True or is_fault(outcome) for outcome in view.outcomes]
        return Potential((view.variable,), np.array(fits, np.float64))

    def weigh(
        self, terms: Sequence[Term], axes: Sequence[Sequence[Value]], weights: NDArray[np.float64]
    ) -> None:
        """Add a factor. It does not apply where one of its atoms has no value."""
        scope, table, gaps = self._spread(terms, axes, weights)
        self.weighed += [(t, self.definite(self.view(t), vs)) for t, vs in zip(terms, axes, strict=True)]
        self.potentials.append(
            Potential(scope, np.where(gaps != 0, 1.0, table) if gaps is not None else table)
        )

    def variable(self, size: int) -> int:
        self.sizes.append(size)
        return len(self.sizes) - 1

    def _lower(self, node: Node) -> View:
        match node:
            case And() | Or():
                return self._gate(type(node), node.children)
            case ChoiceDraw():
                return self._choice(node)
            case TableDraw():
                return self._table(node)
            case FreeVariable():
                return View(self.variable(len(node.values)), node.values)
            case Verdict():
                return self._grid(node) or self._verdict(node)
        views = [self.view(child) for child in node.children]
        if is_call(node, "=") and isinstance(node.children[0], ChoiceDraw):
            (variable, outcomes), chosen = views[0], node.children[1]
            return View(variable, tuple([each if is_fault(each) else each == chosen for each in outcomes]))
        if isinstance(node, When):
            views[0] = self.definite(views[0], TRUTH_VALUES)

        def step(*operands: View) -> View:
            operation = (type(node), *node.details)
            result = self._combine(operation, operands, lambda *outcomes: self.graph.rebuild(node, outcomes))
            is_partial = isinstance(node, FunctionCall) and node.site is not None
            return self._note_faults(node, result, operands, is_partial)

        is_associative = isinstance(node, FunctionCall) and node.function.is_associative
        result = reduce(step, views) if is_associative and len(views) > 2 else step(*views)
        return self.definite(result, TRUTH_VALUES) if is_comparison(node) else result

    def _gate(self, gate: type[And | Or], parts: Sequence[Term]) -> View:
        views = [self.view(part) for part in parts if is_random(part)]
        if len(views) < len(parts):
            # Kleene's logic settles what it can of the certain parts, so they enter as one.
            views.append(self.view(self.graph.gate(gate, (part for part in parts if not is_random(part)))))
        return self._join(gate, [self.definite(view, TRUTH_VALUES) for view in views])

    def _join(self, gate: type[And | Or], views: Sequence[View]) -> View:
        def step(left: View, right: View) -> View:
            return self._combine(gate, (left, right), lambda *outcomes: self.graph.gate(gate, outcomes))

        by_variable: dict[int | None, View] = {}
        for view in views:
            same = by_variable.get(view.variable)
            by_variable[view.variable] = view if same is None else step(same, view)
        return reduce(step, sorted(by_variable.values(), key=lambda view: view.variable or 0))

    def _combine(self, operation: Any, views: Sequence[View], function: Callable[..., Term]) -> View:
        scope = tuple(dict.fromkeys([view.variable for view in views if view.variable is not None]))
        if len(scope) <= 1:
            size = self.sizes[scope[0]] if scope else 1
            columns = [view.outcomes if view.variable is not None else view.outcomes * size for view in views]
            outcomes = tuple(map(function, *columns))
            if all(outcome is outcomes[0] for outcome in outcomes):
                return View(None, outcomes[:1])
            return View(scope[0], outcomes)
        key: Any = (operation, *[view.outcomes for view in views])
        if operation not in (And, Or):
            key += tuple(
                (view.variable in scope and scope.index(view.variable), *map(type, view.outcomes))
                for view in views
            )
        if key not in self._tables:
            self._tables[key] = self._tabulate(scope, views, function)
        outcomes, weights = self._tables[key]
        if len(outcomes) == 1:
            return View(None, outcomes)
        variable = self.variable(len(outcomes))
        self.potentials.append(Potential((*scope, variable), weights))
        return View(variable, outcomes)

    def _tabulate(
        self, scope: tuple[int, ...], views: Sequence[View], function: Callable[..., Term]
    ) -> tuple[tuple[Term, ...], NDArray[np.float64]]:
        shape = [self.sizes[variable] for variable in scope]
        self._reserve(prod(shape) * BYTES_PER_RESULT)
        axes = [None if view.variable is None else scope.index(view.variable) for view in views]
        states: dict[tuple[type, Term], int] = {}
        results = []
        for row in product(*map(range, shape)):
            outcomes = [
                view.outcomes[0 if axis is None else row[axis]]
                for view, axis in zip(views, axes, strict=True)
            ]
            results.append(states.setdefault(identity(function(*outcomes)), len(states)))
        self._reserve(len(results) * len(states) * 8)
        weights = np.zeros((len(results), len(states)))
        weights[np.arange(len(results)), results] = 1
        return tuple(outcome for _, outcome in states), weights.reshape(*shape, len(states))

    def _reserve(self, size: int) -> None:
        if size > self.memory_bytes:
            raise TooLarge(size)

    def _choice(self, node: Node) -> View:
        chances = node.children
        if any(map(is_random, chances)):
            return self._varying_choice(list(map(self.view, chances)))
        if any(isinstance(chance, Node) for chance in chances):
            variable = self.variable(len(chances))
            self.switches.append(Switch((variable,), chances, is_choice=True))
            return View(variable, tuple(range(len(chances))))
        possible = tuple([outcome for outcome, chance in enumerate(chances) if chance])
        if len(possible) == 1:
            return View(None, possible)
        variable = self.variable(len(possible))
        written: list[Any] = [chances[outcome] for outcome in possible]
        total = fsum(written)
        self.potentials.append(Potential((variable,), np.array([chance / total for chance in written])))
        return View(variable, possible)

    def _varying_choice(self, chances: Sequence[View]) -> View:
        """The chances follow a later decision. Where one is at fault, so is the outcome."""
        scope = tuple(dict.fromkeys(view.variable for view in chances if view.variable is not None))
        self._reserve(prod(self.sizes[variable] for variable in scope) * len(chances) * BYTES_PER_RESULT)
        faults = [outcome for view in chances for outcome in view.outcomes if is_fault(outcome)][:1]
        entries: list[Term] = []
        for states in product(*(range(self.sizes[variable]) for variable in scope)):
            row = [outcomes[0 if v is None else states[scope.index(v)]] for v, outcomes in chances]
            fails = any(map(is_fault, row))
            entries += [0] * len(row) + [1] if fails else row + [0] * len(faults)
        variable = self.variable(len(chances) + len(faults))
        self.switches.append(Switch((*scope, variable), entries, is_choice=True))
        return View(variable, (*range(len(chances)), *faults))

    def _table(self, node: TableDraw) -> View:
        table = node.table
        scope, weights, gaps = self._spread(node.children, table.parent_values, table.weights)
        outcomes: Terms = table.values
        if gaps is not None:
            # A parent with no value selects no row, and one at fault passes its fault on.
            parents = map(self.definite, map(self.view, node.children), table.parent_values)
            faults = [outcome for parent in parents for outcome in parent.outcomes if is_fault(outcome)]
            fault = min(faults, key=lambda each: isinstance(each, CaseFault), default=None)
            outcomes = (*outcomes, None, fault)
            extra = np.stack([gaps == 1, gaps == 2], axis=-1)
            weights = np.concatenate([weights * (gaps == 0)[..., None], extra], axis=-1)
        variable = self.variable(len(outcomes))
        self.potentials.append(Potential((*scope, variable), weights))
        return View(variable, outcomes)

    def cells(self, node: TableDraw) -> tuple[tuple[int, ...], NDArray[np.intp]]:
        """The scope of a table that is lowered, and for each entry the place of its chance there, or -1."""
        table, (variable, outcomes) = node.table, self.views[node]
        assert variable is not None
        numbers = np.arange(table.weights.size, dtype=np.float64).reshape(table.weights.shape)
        scope, places, gaps = self._spread(node.children, table.parent_values, numbers)
        cells = np.full((*places.shape[:-1], len(outcomes)), -1)
        cells[..., : places.shape[-1]] = places if gaps is None else np.where(gaps[..., None], -1, places)
        return (*scope, variable), cells

    def _spread(
        self, terms: Sequence[Term], axes: Sequence[Sequence[Value]], weights: NDArray[np.float64]
    ) -> tuple[tuple[int, ...], NDArray[np.float64], NDArray[np.intp] | None]:
        """The table over the terms' variables, and where a term has no value (1) or a fault (2)."""
        views = [self.definite(self.view(term), values) for term, values in zip(terms, axes, strict=True)]
        scope = tuple({view.variable: None for view in views if view.variable is not None})
        if len(scope) == len(views) and [view.outcomes for view in views] == list(axes):
            return scope, weights, None
        shape = [self.sizes[variable] for variable in scope]
        self._reserve(prod(shape) * prod(weights.shape[len(views) :]) * 8)
        gaps = np.zeros(shape, np.intp)
        index = []
        for view, values in zip(views, axes, strict=True):
            along = [
                size if variable == view.variable else 1 for variable, size in zip(scope, shape, strict=True)
            ]
            places = {value: place for place, value in enumerate(values)}
            found = np.array([-2 if is_fault(o) else places.get(o, -1) for o in view.outcomes]).reshape(along)  # type: ignore[arg-type]
            gaps = np.maximum(gaps, -found)
            index.append(np.maximum(found, 0))
        return scope, np.asarray(weights[tuple(index)]), gaps if gaps.any() else None

    def _grid(self, verdict: Verdict) -> View | None:
        """A table of fixed values with about a row for each case of its columns, such as one of utilities.

        It is one function of those columns. Row by row, its time and memory would grow as the cube.
        """
        candidates, (instance, claims, _) = verdict.candidates, verdict.contest
        if len(candidates) < FEWEST_GRID_ROWS or is_random(verdict.otherwise):
            return None
        rows: list[tuple[dict[int, list[int]], Term]] = []
        for fires, beaten, value in candidates:
            tests = fires.children if isinstance(fires, And) else (fires,)
            admitted: dict[int, list[int]] = {}
            for variable, outcomes in map(self.view, filter(is_random, tests)):
                if variable is None or any(type(outcome) is not bool for outcome in outcomes):
                    return None
                admitted[variable] = [s for s in admitted.get(variable, range(len(outcomes))) if outcomes[s]]
            if beaten is not False or isinstance(value, Node):
                return None
            rows.append((admitted, self.graph.all_of(test for test in tests if not is_random(test))))
        sizes = {variable: self.sizes[variable] for admitted, _ in rows for variable in admitted}
        covered = [[admitted.get(v, range(size)) for v, size in sizes.items()] for admitted, _ in rows]
        if max(prod(sizes.values()), sum(prod(map(len, each)) for each in covered)) > 4 * len(rows):
            return None
        places: dict[tuple[int, ...], list[int]] = {}
        for place, states in enumerate(covered):
            for cell in product(*states):
                places.setdefault(cell, []).append(place)

        def outcome(*cell: int) -> Term:
            own = places.get(cell, [])
            offers = [Candidate(rows[place][1], False, candidates[place].value) for place in own]
            contest = Contest(instance, tuple(claims[place] for place in own))
            return self.graph.verdict(contest, offers, verdict.otherwise)

        columns = [View(variable, tuple(range(size))) for variable, size in sizes.items()]
        return self._note_faults(verdict, self._combine(verdict, columns, outcome), (), is_partial=True)

    def _verdict(self, verdict: Verdict) -> View:
        graph, (instance, claims, _) = self.graph, verdict.contest
        claim = Claim(listed(dict.fromkeys(each.owner for each in claims)), claims[-1].span)
        cause = f"{claim.owner} can give {instance} two different values at once"
        hint = "make their conditions exclusive, say which overrides, or declare the values as ordered"
        conflict = graph.fault(Problem(cause, claim.span, hint))
        # Values from the case might agree in any combination, and each combination would need a state.
        values = (outcome for each in verdict.candidates for outcome in self.view(each.value).outcomes)
        is_exclusive = sum(map(is_open, values)) > 2 and cannot_conflict(verdict)

        def agree(a: Term, b: Term) -> Term:
            if a is None or b is None or is_fault(a) or is_fault(b):
                return b if a is None or (is_fault(b) and not is_fault(a)) else a
            if is_exclusive:
                return a
            both = graph.verdict(Contest(instance, (claim, claim)), [graph.offer(a), graph.offer(b)], None)
            return conflict if is_fault(both) and instance != FIRST else both

        def or_else(value: Term, otherwise: Term) -> Term:
            return graph.or_else(value, otherwise, instance, claim)

        def step(operation: Hashable, function: Callable[[Term, Term], Term], *operands: View) -> View:
            can_conflict = function is agree and all(any(o is not None for o in v.outcomes) for v in operands)
            return self._note_faults(
                verdict, self._combine(operation, operands, function), operands, can_conflict
            )

        result = View(None, (None,))
        for fires, beaten, value in verdict.candidates:
            stands = self.definite(self.view(fires), TRUTH_VALUES)
            if beaten is not False:
                unbeaten = self._combine(
                    Not, [self.definite(self.view(beaten), TRUTH_VALUES)], graph.negation
                )
                stands = self._join(And, [stands, self.definite(unbeaten, TRUTH_VALUES)])
            offered = step(When, graph.when, stands, self.view(value))
            result = step((agree, verdict), agree, result, offered)
        return step((or_else, verdict), or_else, result, self.view(verdict.otherwise))
