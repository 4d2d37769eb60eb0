"""The kinds of node in the ground graph. `Graph` makes them, and they do not change afterwards."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, TypeAlias, TypeGuard

from whyso.language.builtins.entry import Builtin
from whyso.language.errors import ErrorKind, Problem, Undefined
from whyso.language.model import Fact, Measure
from whyso.language.source import Span
from whyso.language.terms import LogicClause
from whyso.language.types import Number, Value, written
from whyso.language.values import Instance

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from whyso.ground.decision_tables import DecisionTable
    from whyso.language.distributions import Family
    from whyso.tables.batch import Batch
    from whyso.tables.columns import Column

CERTAIN, CHANCE = Measure.CERTAIN, Measure.CHANCE
NUMBER_OF = attrgetter("number")


class _Node:
    __slots__ = ("children", "may_lack", "measure", "number", "pending")

    own_measure: ClassVar[Measure | None] = None
    """If None, the node has the measure of its children."""
    own_lack: ClassVar[bool | None] = None
    """Whether it may have no value. If None, it may wherever a child may."""

    number: int
    """Children have lower numbers than their parents."""
    pending: bool
    """It rests on a placeholder, and will be rebuilt when the recursion is complete."""

    def __init__(self, children: Terms) -> None:
        measure, pending, lacks = CERTAIN, False, False
        for child in children:
            if isinstance(child, _Node):
                if child.pending:
                    pending = True
                if child.may_lack:
                    lacks = True
                if child.measure is not CERTAIN:
                    measure = child.measure
            elif child is None:
                lacks = True
        self.children = children
        self.pending = pending
        self.measure: Measure = self.own_measure or measure
        self.may_lack: bool = lacks if self.own_lack is None else self.own_lack

    @property
    def below(self) -> list[Node]:
        return [child for child in self.children if isinstance(child, Node)]

    @property
    def details(self) -> tuple[Hashable, ...]:
        """What its class takes after the children, so that it can be made again on other children."""
        return ()

    def __repr__(self) -> str:
        parts = (f"#{child.number}" if isinstance(child, _Node) else repr(child) for child in self.children)
        return f"#{self.number} {type(self).__name__}({', '.join(parts)})"


# The case


class _Entry(_Node):
    __slots__ = ("instance",)

    def __init__(self, children: Terms, instance: Instance) -> None:
        super().__init__(children)
        self.instance = instance


class Input(_Entry):
    """The value that the case gives an instance."""

    __slots__ = ()


class Given(_Entry):
    """Whether the case says anything of an instance."""

    __slots__ = ()
    own_lack = False


class Stated(_Node):
    """(input, what the rules conclude): the input wins where the case gives it."""

    __slots__ = ("can_be_asked",)

    def __init__(self, children: Terms, can_be_asked: bool) -> None:
        super().__init__(children)
        self.can_be_asked = can_be_asked
        self.may_lack = may_lack(children[1])

    @property
    def details(self) -> tuple[Hashable, ...]:
        return (self.can_be_asked,)


# Certain rules


class Logic(_Node):
    """`and`, `or` or `not`, in Kleene's three-valued logic."""

    __slots__ = ()
    own_lack = False


class Gate(Logic):
    __slots__ = ()
    decisive: ClassVar[bool]
    """One child with this value settles the gate."""


class And(Gate):
    __slots__ = ()
    decisive = False


class Or(Gate):
    __slots__ = ()
    decisive = True


class Not(Logic):
    __slots__ = ()


class Known(_Node):
    """Whether the child has a value in the case as it stands."""

    __slots__ = ()
    own_lack = False


class When(_Node):
    """(condition, value): no value where the condition is no."""

    __slots__ = ()
    own_lack = True


class Site(NamedTuple):
    """Where a function is applied, for the error if it has no result."""

    owner: str
    span: Span

    def problem(self, undefined: Undefined) -> Problem:
        problem = undefined.problem._replace(span=self.span)
        return (
            problem
            if problem.kind in (ErrorKind.REFUSAL, ErrorKind.UNTRANSLATED)
            else problem._replace(cause=f"{undefined} in {self.owner}")
        )


class FunctionCall(_Node):
    """A built-in function of the children."""

    __slots__ = ("function", "site")

    def __init__(self, children: Terms, function: Builtin, site: Site | None) -> None:
        super().__init__(children)
        self.function = function
        self.site = site
        if function.is_comparison:
            self.may_lack = False
        elif function.skips_lacking:
            self.may_lack = function() is None
        elif function.may_lack or function.sees_lacking:
            self.may_lack = function.may_lack

    @property
    def details(self) -> tuple[Hashable, ...]:
        return self.function, self.site


class Claim(NamedTuple):
    """Who proposes a value, for the error if two disagree."""

    owner: str
    span: Span
    is_rule: bool = False
    """It was written as a `rule`, so it can override another."""


class Contest(NamedTuple):
    """What a verdict is about, and the claim behind each of its candidates."""

    instance: Instance
    claims: tuple[Claim, ...]
    has_default: bool = False
    """What holds when no claim does was written as a `default`."""

    def conflict(self, first: int, a: Value, second: int, b: Value) -> Problem:
        one, other = self.claims[first], self.claims[second]
        if self.instance == FIRST:
            cause = f"{written(a)} and {written(b)} tie for first place in {one.owner}"
            return Problem(cause, one.span, 'add a key after "by" that tells them apart')
        if one.span == other.span:
            cause = f"{one.owner} gives {self.instance} two values, {written(a)} and {written(b)}"
            return Problem(
                cause, one.span, "narrow its condition, or combine the values with sum, min or max"
            )
        cause = f"{one.owner} makes {self.instance} {written(a)}, but {other.owner} makes it {written(b)}"
        if one.is_rule and other.is_rule:
            return Problem(cause, other.span, 'say which wins with "rule NAME overrides OTHER"')
        return Problem(cause, other.span, "narrow one of them, so that they do not overlap")


FIRST = Instance("first(...)")
"""What the verdict of a `first` is about. Its candidates are the members that have the best keys."""
CONDITIONAL = Instance("if ... else")
"""What the verdict of a conditional expression is about. Its candidates exclude each other."""


class Candidate(NamedTuple):
    """A value in a verdict. `ground.standings` says where it fires and where it is beaten."""

    fires: Term
    beaten: Term
    value: Term


class Verdict(_Node):
    """(otherwise, fires, beaten, value, fires, beaten, value...): the value that the candidates agree on.

    A candidate is out if it does not fire or is beaten. If all are out, the first child holds. The others
    must all have the value of one that fires, or else the verdict is undecided or a conflict.
    """

    __slots__ = ("contest",)

    def __init__(self, children: Terms, contest: Contest) -> None:
        super().__init__(children)
        self.contest = contest
        self.may_lack = may_lack(children[0]) and not any(fires is True for fires in children[1::3])

    @property
    def otherwise(self) -> Term:
        return self.children[0]

    @property
    def candidates(self) -> list[Candidate]:
        return candidates_of(self.children)


class TableVerdict(_Node):
    """(otherwise, fires, beaten, value..., columns..., computed values...): a `Verdict` over a large table.

    The rows of the decision table are further candidates. The contest has only the claims of other rules.
    """

    __slots__ = ("columns", "computed", "contest", "places", "rows")

    def __init__(
        self, children: Terms, contest: Contest, rows: DecisionTable[Any], places: tuple[int, ...]
    ) -> None:
        super().__init__(children)
        self.contest = contest
        self.rows = rows
        self.places = places
        """For each of the other candidates, how many rows come before it."""
        start = 1 + 3 * len(places)
        self.columns = children[start : start + len(rows.columns)]
        self.computed = children[start + len(rows.columns) :]
        self.may_lack = may_lack(children[0]) and not any(fires is True for fires in children[1:start:3])

    @property
    def otherwise(self) -> Term:
        return self.children[0]

    @property
    def candidates(self) -> list[Candidate]:
        return candidates_of(self.children[: 1 + 3 * len(self.places)])


class FactTable:
    """The facts of an attribute. Unlike their mapping it is hashable, so that look-ups can be shared."""

    __slots__ = ("by_key",)

    def __init__(self, by_key: Mapping[tuple[Value, ...], Fact]) -> None:
        self.by_key = by_key


class FactLookUp(_Node):
    """(keys...): the value of the fact with these arguments."""

    __slots__ = ("absent", "facts")

    def __init__(self, children: Terms, facts: FactTable, absent: Value | None) -> None:
        super().__init__(children)
        self.facts = facts
        self.absent = absent
        """What it is where there is no such fact, or a key has no value."""
        self.may_lack = absent is None


class Undecided(_Node):
    """Stands for what cannot be grounded until its children are known."""

    __slots__ = ()


class Fault(_Node):
    """An error, which is reported only if it reaches an answer."""

    __slots__ = ("problem",)

    def __init__(self, children: Terms, problem: Problem) -> None:
        super().__init__(children)
        self.problem = problem

    def problem_with(self, values: Sequence[Value | None]) -> Problem | None:
        """The problem in a case where the children have these values. None if its cause lies elsewhere."""
        return self.problem


class TableGap(Fault):
    """(columns...): no row of a decision table covers the values that these have."""

    __slots__ = ("headings",)
    own_lack = False

    def __init__(self, children: Terms, problem: Problem, headings: tuple[str, ...]) -> None:
        super().__init__(children, problem)
        self.headings = headings

    def problem_with(self, values: Sequence[Value | None]) -> Problem:
        entries = zip(self.headings, values, strict=True)
        key = " and ".join(f"{heading} = {written(value)}" for heading, value in entries if value is not None)
        return self.problem._replace(cause=f"{self.problem.cause} {key or 'this case'}")


class MissingKey(Fault):
    """(keys...): a fact with these arguments is needed, and there is none."""

    __slots__ = ("problem_for",)
    own_lack = False

    def __init__(self, children: Terms, problem_for: Callable[[Sequence[Value | None]], Problem]) -> None:
        super().__init__(children, problem_for(()))
        self.problem_for = problem_for

    def problem_with(self, values: Sequence[Value | None]) -> Problem | None:
        return None if None in values else self.problem_for(values)


class Surely(_Node):
    """Yes if the child is, and otherwise no, even while it is undecided. `check` asks this."""

    __slots__ = ()
    own_lack = False


class AtFault(_Node):
    """Whether the child ends in an error. `check` asks this."""

    __slots__ = ()
    own_lack = False


# Chance


class RandomSource(_Node):
    """A random variable. Any other random node is a function of these."""

    __slots__ = ()
    own_measure = Measure.CHANCE


class Choice:
    """One independent choice of a rule. `outcomes` says what each makes true, for as many as are grounded."""

    __slots__ = ("clause", "computed_for", "is_open", "outcomes", "span")

    def __init__(self, span: Span, is_open: bool = False, clause: LogicClause | None = None) -> None:
        self.span = span
        self.clause = clause
        """In a logic program, the clause that makes it."""
        self.is_open = is_open
        """Its chances will be replaced, so it must keep a variable of its own."""
        self.outcomes: dict[int, Any] = {}
        self.computed_for: tuple[tuple[str, Any], ...] = ()
        """In a rule, the variables that its chances are computed from, with their values."""


class ChoiceDraw(RandomSource):
    """(chance of each outcome..., chance of none): the number of the outcome that is drawn."""

    __slots__ = ("choice",)
    own_lack = False

    def __init__(self, children: Terms, choice: Choice) -> None:
        super().__init__(children)
        self.choice = choice

    @property
    def details(self) -> tuple[Hashable, ...]:
        return (self.choice,)


class GroundTable:
    """A table of chances for one instance: the values along each axis, and the weights."""

    __slots__ = ("instance", "parent_values", "span", "values", "weights")

    def __init__(
        self,
        instance: Instance,
        parent_values: Sequence[Sequence[Value]],
        values: tuple[Value, ...],
        weights: NDArray[np.float64],
        span: Span,
    ) -> None:
        self.span = span
        self.instance = instance
        self.parent_values = parent_values
        self.values = values
        self.weights = weights


class TableDraw(RandomSource):
    """(parents...): a value drawn from the row of the table that they select."""

    __slots__ = ("table",)

    def __init__(self, children: Terms, table: GroundTable) -> None:
        super().__init__(children)
        self.table = table

    @property
    def details(self) -> tuple[Hashable, ...]:
        return (self.table,)


class Noise:
    """The randomness that one statement or row gives to one instance."""

    __slots__ = ("family", "instance", "site", "type")

    def __init__(self, family: Family, instance: Instance, declared: Number, site: Site) -> None:
        self.family = family
        self.instance = instance
        self.type = declared
        self.site = site


class QuantityDraw(RandomSource):
    """(parameters...): a number drawn from a distribution. Invalid parameters make the last one a fault."""

    __slots__ = ("noise",)

    def __init__(self, children: Terms, noise: Noise) -> None:
        super().__init__(children)
        self.noise = noise

    @property
    def details(self) -> tuple[Hashable, ...]:
        return (self.noise,)


class FreeVariable(RandomSource):
    """An instance whose values only factors weigh."""

    __slots__ = ("instance", "values")

    def __init__(self, children: Terms, instance: Instance, values: tuple[Value, ...]) -> None:
        super().__init__(children)
        self.instance = instance
        self.values = values


class Readout(_Node):
    """What inference says of its first child. Any other is certain."""

    __slots__ = ()
    own_measure = CERTAIN


class Probability(Readout):
    __slots__ = ()
    own_lack = False


class Expected(Readout):
    __slots__ = ()
    own_lack = True


class Quantile(Readout):
    """(number, level): the least value that the number stays within with that chance."""

    __slots__ = ()
    own_lack = True


class Distribution(Readout):
    """The readout that answers a goal. It has no column, since it is a number for each value."""

    __slots__ = ()


class Spread(Distribution):
    """That of a quantity, which is reported by its mean and sd."""

    __slots__ = ()


# Certainty, degree and mass


class Measured(_Node):
    """(plain numbers...): an attribute or a condition under one of these measures. Each has a subclass."""

    __slots__ = ("values",)
    own_lack = False

    def __init__(self, children: Terms, measure: Measure, values: Terms) -> None:
        super().__init__(children)
        self.measure = measure
        self.values = values
        """Those that the attribute can have; none for a condition with one number."""


class Operation(_Node):
    """Arithmetic that a measure defines, from certain operands to a certain result. Each is a subclass."""

    __slots__ = ()

    defined_by: ClassVar[Measure]
    obstacle: ClassVar[str] = ""
    """What to call it in the error, if it may not stand in a cycle."""
    settles_as: ClassVar[Literal["and", "or", "operand"] | None] = None
    """For a consultation: it is settled like an `and`, an `or` or its one operand. None needs all."""

    def compute(self, parts: Sequence[Column], batch: Batch) -> Column:
        raise NotImplementedError

    def fault(self, parts: Sequence[Column]) -> Problem | None:
        """For operands of one row: the fault that arises here, as opposed to one that is passed on."""
        return None


class Silent(_Node):
    """(term, constant): the constant where the term is unknown or has no value."""

    __slots__ = ()
    own_lack = False


Figure: TypeAlias = tuple[str, "Term"]
"""A field of an answer, and the value that it is for unless it is a single number.

A node holds the place of a value that is not decided, so that the answer knows what it waits for.
"""


class Report(_Node):
    """(the number for each figure...): the answer to a goal under one of these measures."""

    __slots__ = ("figures",)

    def __init__(self, children: Terms, figures: tuple[Figure, ...]) -> None:
        super().__init__(children)
        self.figures = figures

    @property
    def details(self) -> tuple[Hashable, ...]:
        return (self.figures,)


# Recursion. None of these outlives its grounding.


class OpenAnswer(Protocol):
    """An answer of a table that is not complete."""

    @property
    def is_condition(self) -> bool: ...

    @property
    def height(self) -> int:
        """How often its value can rise while a cycle is followed round."""

    def definition(self) -> Term:
        """Its term on the supports found so far."""

    def describe(self) -> tuple[str, Span | None]:
        """Its name and place, for showing a cycle. A subquery has no name."""


class Placeholder(_Node):
    __slots__ = ("answer",)

    def __init__(self, children: Terms, answer: OpenAnswer) -> None:
        super().__init__(children)
        self.answer = answer
        self.pending = True
        self.may_lack = not answer.is_condition


class Reader(Protocol):
    """Turns a condition under some measure into the term of a plain number. It is hashable."""

    @property
    def obstacle(self) -> str: ...

    def __call__(self, graph: Any, term: Term) -> Term: ...


class DeferredRead(_Node):
    """A reader waiting for a pending child, since it must see what the child is made of."""

    __slots__ = ("reader",)
    own_measure = CERTAIN
    own_lack = False

    def __init__(self, children: Terms, reader: Reader) -> None:
        super().__init__(children)
        self.reader = reader


# mypy sees the union, so it checks that a `match` covers every kind. `isinstance` is quicker on the base.
if TYPE_CHECKING:
    Node: TypeAlias = (
        Input
        | Given
        | Stated
        | And
        | Or
        | Not
        | Known
        | When
        | FunctionCall
        | Verdict
        | TableVerdict
        | FactLookUp
        | Undecided
        | Fault
        | Surely
        | AtFault
        | ChoiceDraw
        | TableDraw
        | QuantityDraw
        | FreeVariable
        | Probability
        | Expected
        | Quantile
        | Distribution
        | Measured
        | Operation
        | Silent
        | Report
        | Placeholder
        | DeferredRead
    )
else:
    Node = _Node

Term: TypeAlias = Node | Value | None
"""A node, or the constant that it would be. None is no value."""
Terms: TypeAlias = tuple[Term, ...]


def candidates_of(children: Terms) -> list[Candidate]:
    return list(map(Candidate, children[1::3], children[2::3], children[3::3]))


def is_random(term: Term) -> bool:
    return isinstance(term, Node) and term.measure is CHANCE


def is_uncertain(term: Term) -> bool:
    return isinstance(term, Node) and term.measure is not CERTAIN


def is_fault(term: Term) -> TypeGuard[Fault]:
    return isinstance(term, Fault)


def is_call(term: Term, name: str) -> TypeGuard[FunctionCall]:
    return type(term) is FunctionCall and term.function.name == name


def is_comparison(term: Term) -> bool:
    return type(term) is FunctionCall and term.function.is_comparison


def is_condition(node: Node) -> bool:
    """Whether it is yes or no by its very kind."""
    return isinstance(node, Logic) or is_comparison(node)


def has_nodes(terms: Iterable[object]) -> bool:
    """Of arguments: whether any is not a plain value yet."""
    for term in terms:  # noqa: SIM110  # A generator would double the cost of each call of an attribute.
        if isinstance(term, Node):
            return True
    return False


def may_lack(term: Term) -> bool:
    return term.may_lack if isinstance(term, Node) else term is None


def identity(term: Term) -> tuple[type, Term]:
    """A key that keeps yes apart from 1, which Python takes for equal."""
    return type(term), term


def cone(terms: Iterable[Term], done: Container[Node] = ()) -> list[Node]:
    """The nodes under the terms that are not yet done, children first."""
    found: set[Node] = set()
    waiting = list(terms)
    for term in waiting:
        if isinstance(term, Node) and term not in found and term not in done:
            found.add(term)
            waiting += term.children
    return sorted(found, key=NUMBER_OF)
