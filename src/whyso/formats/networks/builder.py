"""What every reader of networks shares: variables, tables and their checks, gathered into a draft."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from whyso.formats.networks._rows import normalise, read_numbers
from whyso.formats.networks.decision_order import in_order
from whyso.formats.networks.nodes import Family, Kind, Node, Notes
from whyso.language.checks.chances import check_table_size, wrong_sum
from whyso.language.checks.problems import Problems
from whyso.language.draft import Draft, Question, Title
from whyso.language.errors import ModelError, listed, nearest
from whyso.language.expressions import Atom
from whyso.language.functions import CHANCE_SLACK, LARGEST
from whyso.language.graphs import components, shortest_path
from whyso.language.limits import Limits, past_limit
from whyso.language.model import Factor, Goal, Imported, Purpose, Table
from whyso.language.source import Source, Span
from whyso.language.types import NUMBER, OneOf, Ordered, Type, written
from whyso.language.types.exact import exact_number
from whyso.language.types.levels import intervals, level_text, levels_fault

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from whyso.formats.networks.definitions import Definitions

DECIMAL = r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?"
DECISION, UTILITY, CONTINUOUS = Kind.DECISION, Kind.UTILITY, Kind.CONTINUOUS
LAYOUT = "the layout"
NETWORK_COMMENT = "the comment on the network"
# What a format that needs a name for the network is given when the model has no title.
UNTITLED = "unknown"
# A row this near to 1 is left alone, so that writing and reading it again changes no digit.
ROUNDING = 1e-15
# A row may miss 1 by as much as in a .kb file. The extra is for the error of adding its entries as floats.
MOST_MISS = float(CHANCE_SLACK) + 1e-12

UNWRITTEN_STATES_PER_MB = 32


class NetworkBuilder:
    """Faults are raised by the reader, since a network with a part missing is no use to the later checks."""

    def __init__(self, source: Source, limits: Limits) -> None:
        self.source = source
        self.limits = limits
        self.problems = Problems()
        self.draft = Draft()
        self.nodes: dict[str, Node] = {}
        self.families: dict[str, Family] = {}
        self.slices = 1
        self._numbered = 0
        self._filled_in = -len(source.text)
        """The entries of the tables so far, beyond those that the file has room to write out."""
        self._unread: dict[str, list[str]] = {}

    @cached_property
    def definitions(self) -> Definitions:
        """For use once every node is added."""
        from whyso.formats.networks.definitions import Definitions

        return Definitions(self.nodes, self.limits)

    def pass_over(self, what: str, name: str = "") -> None:
        """Note what the file holds but the model does not, such as the equation of a node."""
        self._unread.setdefault(what, []).extend(filter(None, [name]))

    def add_title(self, title: str, span: Span) -> None:
        if title not in ("", UNTITLED, "Unnamed"):
            self.draft.statements.append(Title(title, span))

    def add_node(
        self,
        name: str,
        states: Sequence[str],
        span: Span,
        listing: Span | None = None,
        *,
        kind: Kind = Kind.CHANCE,
        notes: Notes = Notes(),  # noqa: B008
        levels: Sequence[float] = (),
        rising: bool = False,
        step: str = "",
    ) -> Node:
        """With `rising`, the states are in order, and the highest that any cause gives wins."""
        if not name.strip():
            raise ModelError("this variable has no name", span, "give it one")
        if name in self.nodes:
            cause = f"{name} is already declared, at {self.nodes[name].span.place}"
            raise ModelError(cause, span, "rename one")
        places = {state: index for index, state in enumerate(states)}
        is_number = kind in (UTILITY, CONTINUOUS)
        declared = NUMBER if is_number else _listed_type(name, states, tuple(levels), rising, listing or span)
        self.nodes[name] = node = Node(name, places, span, Atom(name, (), span), declared, kind, notes, step)
        return node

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
        child, *parents = map(self.nodes.__getitem__, names)
        if child.name in self.families:
            cause = f"{child.name} already has its probabilities, at {self.families[child.name].span.place}"
            raise ModelError(cause, span, "keep one of the two")
        for parent in parents:
            if parent.kind is UTILITY and child.kind is not UTILITY:
                cause = f"the utility {parent.name} cannot be a parent of {child.name}"
                raise ModelError(cause, span, "remove that arrow")
        self.families[child.name] = family = Family(child, parents, span)
        return family

    def table_size(self, family: Family) -> int:
        """The number of entries, if the limits allow so many."""
        for parent in family.parents:
            if not parent.states:
                cause = f"{family.child.name} has a table, but its parent {parent.name} has no states"
                raise ModelError(cause, family.span, "give it intervals, or remove that arrow")
        check_table_size(family.shape, self.limits, family.span, self._filled_in)
        return family.height * family.width

    def numbered_states(self, count: int, span: Span) -> range:
        """States that are only counted. A file that gives their chances is longer than the count."""
        self._numbered += count
        if self._numbered > len(self.source.text) + self.limits.memory_mb * UNWRITTEN_STATES_PER_MB:
            cause = (
                f"the variables have {self._numbered:,} states or more, far more than this file has chances"
            )
            raise past_limit("memory_mb", cause, span, "check this count")
        return range(count)

    def add_table(self, family: Family, rows: NDArray[np.float64], place_of: Callable[[int], Span]) -> None:
        """`rows` holds the entries in order, in any shape."""
        child, parents, span, shape = family.child, family.parents, family.span, family.shape
        rows = rows.reshape(-1, shape[-1])
        self._filled_in += rows.size
        weights = distributions(rows, lambda row: (f"{child.name}{family.case(row)}", place_of(row)))
        if child.step or CONTINUOUS in [parent.kind for parent in parents]:
            self.definitions.add_chances(family, weights)
            return
        atoms = tuple([parent.atom for parent in parents])
        self.draft.statements.append(Table(child.atom, atoms, weights.reshape(shape), span))

    def add_utilities(self, family: Family, text: str, span: Span) -> None:
        """A number for each case of the parents."""
        size, found, name = self.table_size(family), exact_numbers(text, span), family.child.name
        if len(found) != size:
            cause = f"expected {size} utilities for {name}, but found {len(found)}"
            raise ModelError(cause, span, "give one number for each case of the parents")
        if max(map(abs, found)) >= LARGEST:
            hint = "to rule an option out, give it a large finite penalty"
            raise ModelError(f"a utility of {name} is infinite", span, hint)
        self.definitions.add_values(family, map(written, found))

    def add_factor(self, nodes: Sequence[Node], weights: NDArray[np.float64], span: Span) -> None:
        self.draft.statements.append(Factor(tuple(node.atom for node in nodes), weights, span))

    def finish(self, hint: str) -> Draft:
        """The draft of a Bayesian network. In the `hint` for a variable with no table, NAME is its name."""
        self.problems.raise_if_any()
        for name, node in self.nodes.items():
            if node.kind is DECISION:
                self.families.setdefault(name, Family(node, [], node.span))
            elif name not in self.families:
                what = "utilities" if node.kind is UTILITY else "probabilities"
                self.problems.add(f"{name} has no {what}", node.span, hint.replace("NAME", name))
        self.problems.raise_if_any()
        parents = {name: [each.name for each in family.parents] for name, family in self.families.items()}
        for component in components(self.nodes, parents.__getitem__):
            if len(component) > 1:
                cycle = shortest_path(component[0], component[0], parents.__getitem__)
                cause = f"the arrows form a cycle: {listed(reversed(cycle))}"
                raise ModelError(cause, self.families[cycle[0]].span, "remove one of these arrows")
        return self.declared()

    def declared(self) -> Draft:
        """The draft, once every node has its definition."""
        nodes, families = self.nodes.values(), self.families.values()
        combined = {p.name for each in families if each.child.kind is UTILITY for p in each.parents}
        payoff = [node for node in nodes if node.kind is UTILITY and node.name not in combined]
        decisions = list(in_order(self.families)) if payoff else []
        for decision, knowing in decisions:
            self.definitions.add_decision(decision, knowing, payoff)
        seen = {node.name for _, knowing in decisions for node in knowing}
        is_marked = bool(decisions) or any(node.notes.purpose is Purpose.OBSERVATION for node in nodes)
        # A network of plain tables never makes its `definitions`, and so never imports the `.kb` parser.
        texts = self.definitions.texts if "definitions" in vars(self) else {}
        declarations = []
        for node in nodes:
            purpose = Purpose.AUXILIARY if is_marked and node.name not in seen else Purpose.OBSERVATION
            question: Question | None = Question(
                cost=node.notes.cost, implied=True, purpose=node.notes.purpose or purpose
            )
            if node.kind is DECISION and not payoff:
                # With nothing to choose by, it is the user's to say.
                question = Question()
            elif node.kind in (DECISION, UTILITY) or texts.get(node.name, "").startswith("let "):
                # It follows from its parents alone, or is chosen, so there is nothing to observe.
                question = None
                if node.notes.help.strip():
                    self.pass_over("the comments on", node.name)
            declarations.append(node.declaration(question))
        goals = [Goal(decision.name, decision.atom) for decision, _ in decisions]
        defined = self.definitions.statements if texts else []
        self.draft.statements = [*declarations, *self.draft.statements, *defined, *goals]
        unread = [f"{what} {listed(dict.fromkeys(names))}".strip() for what, names in self._unread.items()]
        self.draft.imported = Imported(texts, unread, self.slices)
        return self.draft


def _listed_type(
    name: str, states: Sequence[str], levels: tuple[float, ...], rising: bool, span: Span
) -> Type:
    """States that are spelt just as their own numbers are shown are those numbers."""
    if not states:
        raise ModelError(f"{name} has no states", span, "list one or more")
    if not all(map(str.strip, states)):
        raise ModelError(f"a state of {name} has no name", span, "give it one")
    if len(set(states)) < len(states):
        twice = next(state for state, count in Counter(states).items() if count > 1)
        raise ModelError(f'{name} lists the state "{twice}" twice', span, "rename one")
    if levels and (fault := levels_fault(levels, len(states))):
        raise ModelError(f"{name}: {fault}", span, "give a number for each state, or the bounds in order")
    if levels and list(states) == list(map(level_text, levels)):
        return Ordered(levels) if rising else OneOf(levels)
    return Ordered(states, levels) if rising else OneOf(states, levels)


def _number(word: str) -> float | None:
    if re.fullmatch(r"[+-]?inf(inity)?", word, re.IGNORECASE):
        return float(word)
    return exact_number(word) if re.fullmatch(DECIMAL, word) else None


def exact_numbers(text: str, span: Span) -> list[float]:
    """Numbers with every digit that they are written with. Some may be infinite."""
    found = []
    for word in text.replace(",", " ").split():
        if (number := _number(word)) is None:
            raise ModelError(f'cannot read "{word[:40]}" as a number', span, "write only numbers here")
        found.append(number)
    return found


def interval_names(bounds: Sequence[float]) -> list[str]:
    """As Netica shows them: `< 0`, `0 to 10` and `>= 10`."""

    def name(low: float, high: float) -> str:
        ends = level_text(low), level_text(high)
        if low == high or math.isinf(low) != math.isinf(high):
            return ends[0] if low == high else f"< {ends[1]}" if math.isinf(low) else f">= {ends[0]}"
        return " to ".join(ends)

    return [name(*ends) for ends in intervals(bounds, len(bounds) - 1)]


def distributions(rows: NDArray[np.float64], about: Callable[[int], tuple[str, Span]]) -> NDArray[np.float64]:
    """The rows, normalised in place. `about` gives the subject and the place of one that is at fault."""
    rows = np.ascontiguousarray(rows)
    if (row := normalise(rows, ROUNDING, MOST_MISS)) < 0:
        return rows
    subject, span = about(row)
    if (rows[row] >= 0).all():
        raise wrong_sum(subject, sum(rows[row].tolist()), span)
    raise ModelError(f"a chance of {subject} is not between 0 and 1", span, "write a number from 0 to 1")


def numbers(
    text: str, count: int, span: Span | None, otherwise: str = "write only numbers"
) -> NDArray[np.float64]:
    chances = np.empty(min(count, len(text)))
    try:
        found = read_numbers(text, chances)
    except ValueError:
        raise ModelError("cannot read the probabilities here", span, otherwise) from None
    if found != count:
        hint = "give one for each state, and write decimals with a point"
        raise ModelError(f"expected {count} probabilities, but found {found}", span, hint)
    return chances


def unsupported(name: str, kind: str, span: Span) -> ModelError:
    hint = "whyso cannot read such a node; remove it, or give it a table in the tool that wrote the file"
    return ModelError(f"{name or 'this'} is {kind}", span, hint)


def in_agrum_order(name: str, span: Span) -> ModelError:
    """aGrUM 3.3 varies the first parent fastest in UAI and XDSL, which is not those formats' order."""
    cause = f"the table of {name} was written by aGrUM, which may order its entries against this format"
    return ModelError(cause, span, "save the network as .bif, .bifxml or .net instead")
