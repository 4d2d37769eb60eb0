"""Checked knowledge: what every file format becomes. Nothing here changes after loading."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from whyso.language.expressions import DISTRIBUTIONS, Atom, Constant, Expression, Variable, is_apply, parts
from whyso.language.figures import Style
from whyso.language.source import Source, Span
from whyso.language.terms import LogicClause, LogicProgram, Signature
from whyso.language.types import ANY, NUMBER, Type, Value, type_of_value
from whyso.language.values import Instance, Spellings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from whyso.language.python_functions import PythonFunction

Functions: TypeAlias = Mapping[str, Callable[..., object]]


class Measure(StrEnum):
    CERTAIN = "certain"
    CHANCE = "chance"
    CERTAINTY = "certainty"
    FUZZY = "fuzzy"
    MASS = "mass"


class Origin(StrEnum):
    """The statement that a rule was written as."""

    RULE = "rule"
    LET = "definition"
    ROW = "table row"
    GAP = "table"
    """What the rows of a table of chances leave uncovered, which is an error in any case that it holds."""
    CHANCE = "chance"
    DEFAULT = "default"
    DECISION = "decision"
    """Its value is `BEST` of an `expected`."""


class Purpose(StrEnum):
    """What the author of a network file meant a variable for. Only an observation is asked by default."""

    OBSERVATION = "observation"
    TARGET = "target"
    AUXILIARY = "auxiliary"


class Conclusion(NamedTuple):
    """`atom = value`. A plain `p` has the value yes, and `not p` no.

    The `amount` is its chance, certainty, weight or mass. The value may also be a `term`, an `any_of` or a
    `none_of`: see `Apply`.
    """

    atom: Atom
    value: Expression
    amount: Expression | None
    span: Span


class Operators(NamedTuple):
    """What `and`, `or` and `then` mean in a fuzzy rule, by the names in `language.fuzzy`.

    One that is empty is left to the concluded attribute, and then to min, max and min.
    """

    conjunction: str = ""
    disjunction: str = ""
    implication: str = ""


class FuzzyTerm(NamedTuple):
    """A vague word for some values of a number. Its parameters may use the attribute's own parameters."""

    name: str
    shape: str
    """One of `language.fuzzy.SHAPES`, or empty for a formula, which is then the only parameter.

    A rule that concludes a formula proposes its value (Takagi-Sugeno). In a condition it is the degree.
    """
    parameters: tuple[Expression, ...]
    span: Span


class Fuzziness(NamedTuple):
    """An attribute's terms, and how the fuzzy rules that conclude it make its value."""

    terms: tuple[FuzzyTerm, ...] = ()
    operators: Operators = Operators()
    aggregation: str = ""
    """Merges what the rules conclude. If empty, it is `sum` under a weighted defuzzifier and else `max`."""
    defuzzifier: str = ""
    """If empty, it is `weighted_average` where rules conclude formulas and else `centroid`.

    A weighted one over monotone shapes is Tsukamoto inference. The checks fill in both.
    """
    range: tuple[float, float] | None = None
    """Where the terms lie, if that differs from the type's bounds. Unlike those it refuses no value."""
    clamped: bool = False
    """A value outside the range, whether given, concluded or default, moves to its nearer end."""

    def term(self, name: object) -> FuzzyTerm | None:
        return next((term for term in self.terms if term.name == name), None)


class Rule(NamedTuple):
    """A rule has one conclusion, unless it shares out a chance or a mass among several."""

    number: int
    """Unique within the knowledge, and rising in the order of writing."""
    origin: Origin
    condition: Expression | None
    conclusions: tuple[Conclusion, ...]
    measure: Measure
    """That of its `with`. Without one it is fuzzy where that applies, and else certain whatever it reads."""
    span: Span
    name: str = ""
    reason: str = ""
    overrides: tuple[int, ...] = ()
    """The numbers of the rules that it names after `overrides`, or of the next row of a `first` table.

    They never form a cycle.
    """
    operators: Operators = Operators()
    discount: Expression | None = None
    """The share of its masses that goes to the whole frame, because the source may be unreliable."""
    knowing: tuple[Atom, ...] = ()
    """What a decision is written to know. Every variable in them is one of its parameters."""
    minimises: bool = False
    """It is a decision whose payoff is a cost."""

    @property
    def is_draw(self) -> bool:
        """Whether its value is drawn from a distribution. It then has no amount."""
        return self.measure is Measure.CHANCE and is_apply(self.conclusions[0].value, *DISTRIBUTIONS)

    @property
    def title(self) -> str:
        """`rule senior (refund.kb:16)`, for messages."""
        return (
            f"rule {self.name} ({self.span.place})"
            if self.name
            else f"the {self.origin} at {self.span.place}"
        )


def written_payoff(decision: Rule) -> Expression:
    """What follows `maximising` or `minimising`."""
    (expected,) = parts(decision.conclusions[0].value)
    return parts(expected)[0]


class TableRow(NamedTuple):
    """A row of a table as it was written."""

    covered: tuple[Sequence[int], ...]
    """For each parent, the places of the values that its cell admits."""
    outcomes: tuple[Conclusion, ...]
    span: Span


class Table(NamedTuple):
    """A conditional probability table of plain numbers, over attributes that list their values.

    `weights` has an axis for each parent and then one for the atom, each in the order of its type's
    values. The last axis sums to 1. Every variable of a parent is one of the atom's.
    """

    atom: Atom
    parents: tuple[Atom, ...]
    weights: "NDArray[np.float64]"
    span: Span
    rows: tuple[TableRow, ...] = ()
    """Where its numbers stand in a `.kb` file."""
    network: str = ""
    """The neural network that gives the chances. Its weights then only hold their place."""


class Factor(NamedTuple):
    """A Markov-network potential over atoms with constant arguments, with an axis for each."""

    atoms: tuple[Atom, ...]
    weights: "NDArray[np.float64]"
    span: Span


class Fact(NamedTuple):
    value: Value
    span: Span
    """Its `fact` statement, or the `facts` statement that names its table."""
    table: str = ""
    """What stands before the line in the place of its row, such as `rates.csv:`."""
    line: int = 0

    @property
    def place(self) -> str:
        return f"{self.table}{self.line}" if self.table else self.span.place


class TableOutline(NamedTuple):
    """A decision table as it was written. Its rules are those of its attributes that have a row's span."""

    atoms: tuple[Atom, ...]
    columns: tuple[Expression, ...]
    is_first: bool
    rows: tuple[Span, ...]
    span: Span


class LookUp(NamedTuple):
    """The source of an attribute whose values come only from facts or from one decision table."""

    span: Span
    """The heading of its decision table, or else its first statement of facts."""
    atom: Atom | None = None
    """The head of the decision table, if it has one."""
    columns: tuple[tuple[str, Expression], ...] = ()
    """The columns that some row tests, as written and as resolved. They share their variables with `atom`."""


class Assumption(NamedTuple):
    """What an input is taken to be where a case leaves it out. For a list it is no: there are no members."""

    value: Expression
    condition: Expression | None
    span: Span


class Asking(NamedTuple):
    """How an input is asked for."""

    text: str
    is_list: bool = False
    cost: float = 1
    help: str = ""
    only_if: Expression | None = None
    """Its free variables are the attribute's parameters."""
    implied: bool = False
    """No `ask` was written: any variable of a network file may be observed."""
    with_certainty: bool = False
    assumption: Assumption | None = None
    """Its value is a constant, and its condition is like `only_if`."""
    page: str = ""
    """A heading. Instances with the same heading and the same arguments are asked together."""
    purpose: Purpose = Purpose.OBSERVATION

    def is_offered(self, none_written: bool) -> bool:
        """Whether it is asked as a finding. A network's variables are, only if the model has no `ask`."""
        return not self.implied or (none_written and self.purpose is Purpose.OBSERVATION)

    @property
    def sentences(self) -> tuple[str, ...]:
        return self.page, self.text, self.help

    @property
    def conditions(self) -> list[Expression]:
        return list(filter(None, (self.only_if, self.assumption and self.assumption.condition)))


Place: TypeAlias = tuple[str, int]
"""The name of an attribute, and the position of one of its arguments."""


class Attribute(NamedTuple):
    """An attribute and everything that gives it a value."""

    name: str
    parameters: tuple[str, ...]
    parameter_types: tuple[Type, ...]
    type: Type
    measure: Measure
    """That of what decides it, directly or through conditions. A defuzzified number is certain."""
    span: Span
    asking: Asking | None
    says: Mapping[Value | None, str]
    """Sentences by value; the one written without a value is under None."""
    labels: Mapping[Value, str]
    facts: Mapping[tuple[Value, ...], Fact]
    rules: tuple[Rule, ...]
    defaults: tuple[Rule, ...]
    tables: tuple[Table, ...]
    in_factor: bool = False
    predicate: Signature | None = None
    """The predicate of the logic program that it stands for."""
    fuzziness: Fuzziness | None = None
    """Present if it has terms or options for them, or if fuzzy rules conclude it."""
    by_measure: Measure | None = None
    """Certainty, fuzzy or mass, if its own rules or answers are weighed in that way."""
    unit: str = ""
    decimals: int | None = None
    label: str = ""
    """What a sentence calls it, such as "your gross income"."""
    is_hidden: bool = False
    """It is a helper, which plain reasons do not name."""
    forced: frozenset[tuple[Value, ...]] = frozenset()
    """The instances that an intervention has set. Each has its fact, and no rule bears on it."""
    look_up: LookUp | None = None
    blanks: Mapping[tuple[Value, ...], str] = {}
    """For each key whose value was left blank in a table of facts, the place of that cell."""
    repeats: Mapping[tuple[Value, ...], Sequence[str]] = {}
    """For each fact that was stated more than once, the place of each statement or row."""
    starts: tuple[int, ...] = ()
    """The positions of the arguments that its facts write after `from`. Each holds up to the next start."""
    before_starts: Value | None = None
    """If it has `starts`: its default, which holds where no fact does."""
    is_quantity: bool = False
    """It has a distribution, or is a number made from such. Its answer is a mean and an sd."""
    is_structured: bool = False
    """It is an input with fields, each of which is an attribute of its own, such as `applicant.age`."""
    is_split: bool = False
    """It is structured, or is a table's outputs as a record. What a case gives for it goes to its fields."""
    is_nullable: bool = False
    """It is an input, or a field of one, for which null in a case means no value rather than unknown."""
    is_in_sequence: bool = False
    """It is a decision that knows something, or one that comes before such a decision."""

    def having(self, **fields: object) -> "Attribute":
        """A quicker `_replace`, for the checks, which each set a few of the many fields."""
        values: list[object] = list(self)
        for name in fields:
            values[_ATTRIBUTE_FIELDS[name]] = fields[name]
        return tuple.__new__(Attribute, values)

    @property
    def has_bands(self) -> bool:
        """Whether it gives a number from some number on, as `banded` needs."""
        is_last = len(self.parameters) - 1 in self.starts
        return is_last and self.parameter_types[-1].base is NUMBER and self.type.base is NUMBER

    @property
    def style(self) -> Style:
        return Style(self.unit, self.decimals)

    @property
    def has_question(self) -> bool:
        """Whether an author has worded its question. One that was left out is made from the name."""
        made_up = (f"What is {self.name}?", f"What is {self.name}(")
        return bool(self.asking and not self.asking.text.startswith(made_up))

    @property
    def is_decision(self) -> bool:
        return bool(self.rules) and any(rule.origin is Origin.DECISION for rule in self.rules)

    @property
    def minimises(self) -> bool:
        """Whether it is a decision whose payoffs are costs."""
        return any(rule.minimises for rule in self.rules)

    @property
    def concluded(self) -> bool:
        return bool(self.rules or self.defaults or self.tables or self.in_factor or self.predicate)


_ATTRIBUTE_FIELDS = {name: place for place, name in enumerate(Attribute._fields)}


HEEDS_UNSUPPORTED = "unsupported axioms count"
"""A condition of each guard: a rule by which an unsupported axiom of an ontology refuses an answer."""


class Requirement(NamedTuple):
    condition: Expression
    message: str
    span: Span
    shows_proof: bool = False
    """The condition denies one attribute, and the error shows how that came to hold."""


class Goal(NamedTuple):
    """A condition or any other expression, and the text that its answer is filed under."""

    text: str
    expression: Expression
    call: LogicClause | None = None
    """A goal written in Prolog, as the body of a clause. The expression is then a plain yes."""
    over: Atom | None = None
    """A list, such as `member(P)`. The goal then has one instance for each member, even where that is no."""


class Test(NamedTuple):
    name: str
    given: Mapping[str, object]
    """A case, in the form that `query` takes."""
    expect: tuple[Expression, ...]
    """Conditions that must all be yes."""
    span: Span
    had: Mapping[str, object] = {}
    """What would have been different, if it tests a counterfactual."""


class GraphElement(NamedTuple):
    """An input, a decision or a knowledge model in the requirements graph of a DMN model."""

    name: str
    logic: str
    """How it is worked out, such as "FIRST table". Empty for an input."""
    is_function: bool
    requires: tuple[int, ...]
    """The places of other elements."""


class Imported(NamedTuple):
    """What `convert` needs to know of a model that is one network file."""

    definitions: Mapping[str, str]
    """The `.kb` text that each node became, unless it is a plain table of chances."""
    unread: Sequence[str]
    """What else the file holds, such as "the layout". None of it changes an answer."""
    slices: int = 1
    """How many steps of a dynamic network its author works with."""


class KbText(NamedTuple):
    """The top file of a model that is written in the language."""

    source: Source
    path: str
    """Absolute. The files that it names are found from here."""
    is_edited: bool = False
    """It was made from Python, so no file holds it yet."""


class Knowledge(NamedTuple):
    title: str
    attributes: Mapping[str, Attribute]
    """By exact name, in the order of writing. Every checked atom has one of these names."""
    factors: tuple[Factor, ...]
    requirements: tuple[Requirement, ...]
    goals: tuple[Goal, ...]
    tests: tuple[Test, ...]
    names: Spellings
    """The names of the attributes."""
    symbols: Spellings
    """Every symbol and text that stands as a value or an argument."""
    logic: LogicProgram | None = None
    functions: tuple["PythonFunction", ...] = ()
    """Those that the caller handed in."""
    table_notes: tuple[tuple[str, str, Span], ...] = ()
    """What was left out of the table files: each attribute, the note, and where the file is named."""
    files: frozenset[str] = frozenset()
    """The real paths of the files that it was read from, which no output may replace."""
    translated: Sequence[Any] = ()
    """The draft statements that a DMN model became, which `convert` writes out."""
    decision_tables: tuple[TableOutline, ...] = ()
    requirements_graph: Sequence[GraphElement] = ()
    imported: Imported | None = None
    actual: "Knowledge | None" = None
    """For a counterfactual, the knowledge before the intervention. The evidence of a case is about that."""
    had: Mapping[Instance, Value] = {}
    """What a counterfactual supposes."""
    text: KbText | None = None


def type_of(expression: Expression, knowledge: Knowledge) -> Type:
    """The type that the checks found for an expression. A variable may stand for any value."""
    if isinstance(expression, Atom):
        return knowledge.attributes[expression.name].type
    if isinstance(expression, Constant):
        return type_of_value(expression.value)
    return ANY if isinstance(expression, Variable) else expression.type
