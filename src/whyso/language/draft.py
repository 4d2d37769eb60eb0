"""Unchecked statements: what every reader produces and the checks turn into knowledge.

In a draft, names are spelt as the author wrote them, and every bare word is an atom.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from whyso.language.errors import Problem
from whyso.language.expressions import BEST, Apply, Atom, Expression
from whyso.language.model import (
    Assumption,
    Conclusion,
    Factor,
    Fuzziness,
    Goal,
    GraphElement,
    Imported,
    Measure,
    Operators,
    Origin,
    Purpose,
    Table,
    TableOutline,
)
from whyso.language.source import Source, Span
from whyso.language.terms import LogicFile
from whyso.language.types import Type, Value


class Text(NamedTuple):
    """A name or a sentence, and where it was written."""

    text: str
    span: Span


class Question(NamedTuple):
    text: Text | None = None
    is_list: bool = False
    cost: float = 1
    help: Text | None = None
    only_if: Expression | None = None
    implied: bool = False
    with_certainty: bool = False
    assumption: Assumption | None = None
    page: Text | None = None
    purpose: Purpose = Purpose.OBSERVATION


class Declaration(NamedTuple):
    """`ask`, `let`, or a variable of a network, whose question is implied. The span is that of the name."""

    name: str
    span: Span
    type: Type | None
    parameters: tuple[str, ...] = ()
    parameter_types: tuple[Type, ...] = ()
    question: Question | None = None
    says: tuple[tuple[Expression | None, Text], ...] = ()
    labels: tuple[tuple[Expression | None, Text], ...] = ()
    fuzziness: Fuzziness | None = None
    is_imported: bool = False
    """It is a class or a property of an ontology: its letter case counts, and it may have no instance."""
    unit: str = ""
    is_nullable: bool = False
    decimals: int | None = None
    is_hidden: bool = False


class Heading(NamedTuple):
    """The first line of a decision table, with only the columns that some row tests."""

    atom: Atom
    columns: tuple[Expression, ...]
    span: Span
    is_first: bool = False
    """The first row that matches wins."""
    outline: TableOutline | None = None


class DraftRule(NamedTuple):
    """The rules that `then a and b` stands for share one `name`, span included.

    The measure is that of the `with`: fuzzy for `with weight`, and certain if there is none.
    """

    origin: Origin
    condition: Expression | None
    conclusions: tuple[Conclusion, ...]
    measure: Measure
    span: Span
    name: Text | None = None
    reason: Text | None = None
    overrides: tuple[Text, ...] = ()
    operators: Operators = Operators()
    discount: Expression | None = None
    heading: Heading | None = None
    """Of the decision table that the rule is a row of. All its rows share the one object."""
    knowing: tuple[Atom, ...] = ()
    minimises: bool = False


def decision_rule(
    atom: Atom, payoff: Expression, span: Span, knowing: tuple[Atom, ...] = (), minimises: bool = False
) -> DraftRule:
    """`decide`. The options are the values in the attribute's `Declaration`."""
    value = Apply(BEST, (Apply("expected", (payoff,), payoff.span),), payoff.span)
    conclusions = (Conclusion(atom, value, None, span),)
    return DraftRule(
        Origin.DECISION, None, conclusions, Measure.CERTAIN, span, knowing=knowing, minimises=minimises
    )


class DraftFact(NamedTuple):
    atom: Atom
    value: Expression
    span: Span
    starts: tuple[int, ...] = ()
    """The positions of the arguments that are written after `from`."""
    amends: frozenset[str] | None = None
    """After `amend`: the names of the files whose fact it may replace."""


class FactFile(NamedTuple):
    """A table of facts. The atom's arguments are variables that name columns, as does `value_column`."""

    atom: Atom
    value_column: str | None
    path: Text
    span: Span
    reading: tuple[tuple[str, Value], ...] = ()
    """The options that settle what the table leaves ambiguous."""
    starts: tuple[int, ...] = ()
    """The positions of the arguments that are written after `from`."""


class TableFile(NamedTuple):
    """A decision table whose rows are in a file. The loader puts them in its place."""

    atoms: tuple[Atom, ...]
    columns: tuple[Expression, ...]
    is_first: bool
    path: Text
    span: Span
    reading: tuple[tuple[str, Value], ...] = ()


Cells: TypeAlias = tuple[Expression | None, ...]
"""For each column a condition on it, or None for `any`."""


class ChanceRow(NamedTuple):
    cells: Cells
    outcomes: tuple[Conclusion, ...]
    span: Span


class ChanceTable(NamedTuple):
    atom: Atom
    columns: tuple[Expression, ...]
    rows: tuple[ChanceRow, ...]
    span: Span
    network: str = ""
    """The neural network that stands in place of its columns and rows."""


class FactorRow(NamedTuple):
    cells: Cells
    weight: Expression
    span: Span


class FactorTable(NamedTuple):
    columns: tuple[Atom, ...]
    rows: tuple[FactorRow, ...]
    span: Span


class DraftRequirement(NamedTuple):
    condition: Expression
    message: Text
    span: Span
    shows_proof: bool = False


class Given(NamedTuple):
    """One entry of a test's case: a value, the members of a list, or a weight for each value."""

    atom: Atom
    value: Expression | None = None
    members: tuple[Atom, ...] | None = None
    weights: tuple[Conclusion, ...] = ()


class DraftTest(NamedTuple):
    name: str
    given: tuple[Given, ...]
    expect: tuple[Expression, ...]
    span: Span
    had: tuple[Given, ...] = ()


class Title(NamedTuple):
    text: str
    span: Span


class Use(NamedTuple):
    """The loader puts the other file's statements in its place, so the checks never meet one."""

    path: Text


class Amendment(NamedTuple):
    """The statements inside the span replace others. The loader does that, so the checks never meet one."""

    span: Span


class Ontology(NamedTuple):
    """RDF triples with their places, and the prefix of each namespace. The loader turns them into rules."""

    triples: dict[Any, Span]
    prefixes: dict[str, str]
    span: Span


class DecisionModel(NamedTuple):
    """A `formats.dmn.documents.Document`. The loader finds what it imports, and turns it into rules."""

    document: Any


Statement: TypeAlias = (
    Declaration
    | DraftRule
    | DraftFact
    | FactFile
    | TableFile
    | ChanceTable
    | FactorTable
    | Table
    | Factor
    | LogicFile
    | DraftRequirement
    | Goal
    | DraftTest
    | Title
    | Use
    | Amendment
    | Ontology
    | DecisionModel
)
"""A `Table` or a `Factor` is taken as it is: its reader has spelt the names and checked the weights."""


NamesFile: TypeAlias = Use | FactFile | TableFile


class Draft:
    """What was read from one file, or from a file and all that it uses."""

    __slots__ = (
        "braced",
        "doubtful",
        "imported",
        "problems",
        "quoted",
        "quoted_in_tests",
        "requirements_graph",
        "source",
        "statements",
        "table_notes",
        "translated",
    )

    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self.problems: list[Problem] = []
        # The text, if it is that of one `.kb` file.
        self.source: Source | None = None
        # The statements as they stood before the checks, if the whole model is a DMN file.
        self.translated: tuple[Statement, ...] = ()
        self.imported: Imported | None = None
        self.requirements_graph: list[GraphElement] = []
        # Values whose letter case the author chose, which bare words are respelt to match.
        self.quoted: list[str] = []
        self.quoted_in_tests: list[str] = []
        # The words, case-folded, of statements that could not be read. They are not reported as undeclared.
        self.doubtful: set[str] = set()
        self.table_notes: list[tuple[str, str, Span]] = []
        # For each `.kb` file, what its quoted text holds in braces, by the position of the opening brace.
        self.braced: dict[Source, dict[int, Expression]] = {}


_ABOUT_ONE = (Table, DraftFact, FactFile, ChanceTable)


def subjects(statement: Statement) -> Sequence[Atom]:
    """The atoms to which a statement gives a value."""
    if isinstance(statement, DraftRule):
        return [conclusion.atom for conclusion in statement.conclusions]
    if isinstance(statement, _ABOUT_ONE):
        return (statement.atom,)
    if isinstance(statement, FactorTable):
        return statement.columns
    return statement.atoms if isinstance(statement, Factor) else ()
