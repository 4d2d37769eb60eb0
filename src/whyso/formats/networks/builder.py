"""What every reader of networks shares: variables, tables and their checks, gathered into a draft."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from whyso.language.checks.chances import check_table_size, wrong_sum
from whyso.language.checks.problems import Problems
from whyso.language.checks.vocabulary import nearest
from whyso.language.draft import Declaration, Draft, Question, Title
from whyso.language.errors import ModelError, listed
from whyso.language.expressions import Atom
from whyso.language.functions import CHANCE_SLACK
from whyso.language.graphs import components, shortest_path
from whyso.language.limits import Limits
from whyso.language.model import Factor, Table
from whyso.language.source import Source, Span
from whyso.language.types import OneOf, Ordered

if TYPE_CHECKING:
    from numpy.typing import NDArray

OBSERVABLE = Question(implied=True)
# What a format that needs a name for the network is given when the model has no title.
UNTITLED = "unknown"
# A row this near to 1 is left alone, so that writing and reading it again changes no digit.
ROUNDING = 1e-15
# A row may miss 1 by as much as in a .kb file. The extra is for the error of adding its entries as floats.
MOST_MISS = float(CHANCE_SLACK) + 1e-12


class Node(NamedTuple):
    name: str
    states: dict[str, int]
    span: Span

    @property
    def atom(self) -> Atom:
        return Atom(self.name, (), self.span)


class Family(NamedTuple):
    """A variable and its parents. Its table has a row for each case, with the last parent varying fastest."""

    child: Node
    parents: list[Node]
    span: Span

    @property
    def shape(self) -> list[int]:
        return [len(node.states) for node in (*self.parents, self.child)]

    @property
    def height(self) -> int:
        return math.prod(len(parent.states) for parent in self.parents)

    @property
    def width(self) -> int:
        return len(self.child.states)

    def case(self, row: int) -> str:
        settings = []
        for parent in reversed(self.parents):
            row, state = divmod(row, len(parent.states))
            settings.append(f"{parent.name} = {list(parent.states)[state]}")
        return f" when {', '.join(reversed(settings))}" if self.parents else ""


class NetworkBuilder:
    """Faults are raised by the reader, since a network with a part missing is no use to the later checks."""

    def __init__(self, source: Source, limits: Limits) -> None:
        self.source = source
        self.limits = limits
        self.problems = Problems()
        self.draft = Draft()
        self.nodes: dict[str, Node] = {}
        self.families: dict[str, Family] = {}

    def add_title(self, title: str, span: Span) -> None:
        if title not in ("", UNTITLED):
            self.draft.statements.append(Title(title, span))

    def add_node(
        self, name: str, states: Sequence[str], span: Span, listing: Span | None = None, rising: bool = False
    ) -> Node:
        """With `rising`, the states are in order, and the highest that any cause gives wins."""
        if not name.strip():
            raise ModelError("this variable has no name", span, "give it one")
        if name in self.nodes:
            cause = f"{name} is already declared, at {self.nodes[name].span.place}"
            raise ModelError(cause, span, "rename one")
        if not states:
            raise ModelError(f"{name} has no states", listing or span, "list one or more")
        if not all(map(str.strip, states)):
            raise ModelError(f"a state of {name} has no name", listing or span, "give it one")
        places = {state: index for index, state in enumerate(states)}
        if len(places) < len(states):
            twice = next(state for index, state in enumerate(states) if places[state] != index)
            raise ModelError(f'{name} lists the state "{twice}" twice', listing or span, "rename one")
        declared = Ordered(states) if rising else OneOf(states)
        self.draft.statements.append(Declaration(name, span, declared, question=OBSERVABLE))
        self.nodes[name] = Node(name, places, span)
        return self.nodes[name]

    def finish_nodes(self, hint: str) -> None:
        self.problems.raise_if_any()
        if not self.nodes:
            raise ModelError("this network has no variables", Span(self.source, 0, 0), hint)

    def family(self, names: Sequence[str], span: Span) -> Family:
        """Of the first name, with the others as its parents. A variable has only one."""
        for name in names:
            if name not in self.nodes:
                near = nearest(name, self.nodes)
                hint = f'did you mean "{near}"?' if near else "declare it, with its states"
                raise ModelError(f'there is no variable "{name}"', span, hint)
        if len(set(names)) < len(names):
            raise ModelError("a variable is named twice here", span, "name the child and each parent once")
        child, *parents = (self.nodes[name] for name in names)
        if child.name in self.families:
            cause = f"{child.name} already has its probabilities, at {self.families[child.name].span.place}"
            raise ModelError(cause, span, "keep one of the two")
        self.families[child.name] = Family(child, parents, span)
        return self.families[child.name]

    def table_size(self, family: Family) -> int:
        """The number of entries, if the limits allow so many."""
        check_table_size(family.shape, self.limits, family.span)
        return family.height * family.width

    def add_table(self, family: Family, rows: NDArray[np.float64], place_of: Callable[[int], Span]) -> None:
        """`rows` holds the entries in order, in any shape."""
        rows = rows.reshape(-1, family.width)
        weights = distributions(rows, lambda row: (f"{family.child.name}{family.case(row)}", place_of(row)))
        parents = tuple(parent.atom for parent in family.parents)
        self.draft.statements.append(
            Table(family.child.atom, parents, weights.reshape(family.shape), family.span)
        )

    def add_factor(self, nodes: Sequence[Node], weights: NDArray[np.float64], span: Span) -> None:
        self.draft.statements.append(Factor(tuple(node.atom for node in nodes), weights, span))

    def finish(self, hint: str) -> Draft:
        """The draft of a Bayesian network. In the `hint` for a variable with no table, NAME is its name."""
        self.problems.raise_if_any()
        for name, node in self.nodes.items():
            if name not in self.families:
                self.problems.add(f"{name} has no probabilities", node.span, hint.replace("NAME", name))
        self.problems.raise_if_any()
        for component in components(self.nodes, self._parent_names):
            if len(component) > 1:
                cycle = shortest_path(component[0], component[0], self._parent_names)
                cause = f"the arrows form a cycle: {listed(reversed(cycle))}"
                raise ModelError(cause, self.families[cycle[0]].span, "remove one of these arrows")
        return self.draft

    def _parent_names(self, name: str) -> list[str]:
        return [parent.name for parent in self.families[name].parents]


def distributions(rows: NDArray[np.float64], about: Callable[[int], tuple[str, Span]]) -> NDArray[np.float64]:
    """The rows, normalised. `about` gives the subject and the place of one that is not a distribution."""
    with np.errstate(all="ignore"):
        sums = rows.sum(axis=1, keepdims=True)
        misses = abs(sums - 1)
        if rows.min() >= 0 and (worst := misses.max()) <= MOST_MISS:
            return rows if worst <= ROUNDING else rows / np.where(misses <= ROUNDING, 1, sums)
    possible = np.asarray((rows >= 0).all(axis=1))
    row = int(np.argmin(possible & (misses[:, 0] <= MOST_MISS)))
    subject, span = about(row)
    if possible[row]:
        raise wrong_sum(subject, float(sums[row, 0]), span)
    raise ModelError(f"a chance of {subject} is not between 0 and 1", span, "write a number from 0 to 1")


def numbers(text: str, count: int, span: Span | None, otherwise: str = "write only numbers") -> list[float]:
    try:
        found = list(map(float, text.replace(",", " ").split()))
    except ValueError:
        raise ModelError("cannot read the probabilities here", span, otherwise) from None
    if len(found) != count:
        hint = "give one for each state, and write decimals with a point"
        raise ModelError(f"expected {count} probabilities, but found {len(found)}", span, hint)
    return found


def unsupported(name: str, kind: str, span: Span) -> ModelError:
    hint = "only discrete chance nodes can be read; remove it, or make it one in the tool that wrote the file"
    return ModelError(f"{name or 'this'} is {kind}", span, hint)


def in_agrum_order(name: str, span: Span) -> ModelError:
    """aGrUM 3.3 varies the first parent fastest in UAI and XDSL, which is not those formats' order."""
    cause = f"the table of {name} was written by aGrUM, which may order its entries against this format"
    return ModelError(cause, span, "save the network as .bif, .bifxml or .net instead")
