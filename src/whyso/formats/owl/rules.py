"""Class and property expressions as conditions and conclusions, in the words of the knowledge language.

OWL 2 RL allows in a subclass just what a condition can say, and in a superclass what a conclusion can.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

from rdflib import OWL, RDF, RDFS, BNode, Literal, URIRef
from rdflib.term import Node

from whyso.formats.owl.literals import Wording, value_of, wording_of
from whyso.formats.owl.names import Names
from whyso.formats.owl.triples import Triples, Unsupported, is_reserved
from whyso.language.limits import NESTING
from whyso.language.source import Span
from whyso.language.types import Value, shown

CONTRADICTION = "ontology_contradiction"
EVERYTHING = (OWL.Thing, RDFS.Resource)
MOST = (OWL.maxCardinality, OWL.maxQualifiedCardinality)
EXACTLY = (OWL.cardinality, OWL.qualifiedCardinality)
# An expression that contains itself would never end.
DEEPEST = NESTING // 4
MOST_PARTS = 10_000


class Written(NamedTuple):
    conditions: Sequence[str]
    conclusion: str
    reason: str
    span: Span


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


class Rules:
    """Collects the rules of one axiom after another."""

    def __init__(self, triples: Triples, spellings: Mapping[Wording, str]) -> None:
        self.triples = triples
        self.spellings = spellings
        self.wordings: dict[Wording, Span] = {}
        """The literals that have become text, and where each first did."""
        kinds = [thing for _, thing in triples.pairs(RDF.type)]
        schema = [n for t in triples.spans if is_reserved(t[1]) and t[1] != RDF.type for n in (t[0], t[2])]
        declared = [
            s for s, kind in triples.pairs(RDF.type) if is_reserved(kind) and kind != OWL.NamedIndividual
        ]
        rivals = (*triples.by_predicate, *kinds, *schema, *declared)
        self.names = Names((node for node in rivals if not is_reserved(node)), triples.prefixes)
        self.individuals = Names(
            (n for s, _, o in triples.spans for n in (s, o) if not is_reserved(n)), triples.prefixes
        )
        self.written: list[Written] = []
        self.first_used: dict[tuple[Node, int], Span] = {}
        self.equates = False
        """Some rule or fact says that two names are of one individual."""
        self.begin("", next(iter(triples.spans.values())))

    def begin(self, reason: str, span: Span) -> None:
        self.reason, self.span = reason, span
        self._parts = 0
        self._variables = (f"{letter}{number or ''}" for number in count() for letter in "YZWV")

    def _descend(self, depth: int) -> None:
        self._parts += 1
        if depth > DEEPEST or self._parts > MOST_PARTS:
            raise Unsupported

    def fresh(self) -> str:
        return next(self._variables)

    def add(self, conditions: Sequence[str], conclusion: str) -> None:
        if conclusion not in conditions:
            self.written.append(Written(conditions, conclusion, self.reason, self.span))

    def name(self, node: Node, arity: int) -> str:
        is_ours = node in (OWL.Thing, OWL.sameAs, OWL.differentFrom)
        if (
            not isinstance(node, URIRef)
            or (is_reserved(node) and not is_ours)
            or self.triples.is_datatype(node)
        ):
            raise Unsupported
        self.first_used.setdefault((node, arity), self.span)
        return self.names.of(node, arity)

    def value(self, node: Node) -> Value:
        if not isinstance(node, Literal):
            return self.individuals.of(node)
        if not isinstance(value := value_of(node), str):
            return value
        self.wordings.setdefault(wording := wording_of(node), self.span)
        return self.spellings.get(wording, value)

    def constant(self, node: Node) -> str:
        value = self.value(node)
        return quoted(value) if isinstance(value, str) else shown(value)

    def member(self, kind: Node, subject: str) -> str:
        return f"`{self.name(kind, 1)}`({subject})"

    def link(self, role: Node, subject: str, thing: str) -> str:
        if isinstance(role, BNode):
            role, subject, thing = self.triples.needed(role, OWL.inverseOf), thing, subject
        return f"`{self.name(role, 2)}`({subject}, {thing})"

    def conditions(self, kind: Node, subject: str) -> list[str]:
        """What makes the subject a member of the class. They bind it."""
        return self.tests(kind, subject) or [self.member(OWL.Thing, subject)]

    def tests(self, kind: Node, subject: str, depth: int = 0) -> list[str]:
        """The same for a subject that is already bound, of which `Thing` asks nothing."""
        if kind in EVERYTHING or kind == RDFS.Literal:
            return []
        return (
            self.defining(kind, subject, depth) if isinstance(kind, BNode) else [self.member(kind, subject)]
        )

    def defining(self, kind: Node, subject: str, depth: int = 0) -> list[str]:
        triples = self.triples
        self._descend(depth)
        if head := triples.one(kind, OWL.intersectionOf):
            return [test for part in triples.members(head) for test in self.tests(part, subject, depth + 1)]
        if head := triples.one(kind, OWL.unionOf):
            branches = [self.tests(part, subject, depth + 1) for part in triples.members(head)]
            return [f"({' or '.join(map(' and '.join, branches))})"] if all(branches) else []
        if head := triples.one(kind, OWL.oneOf):
            return [self.among(subject, triples.members(head))]
        role = triples.needed(kind, OWL.onProperty)
        if (thing := triples.one(kind, OWL.hasValue)) is not None:
            return [self.link(role, subject, self.constant(thing))]
        filler, other = triples.needed(kind, OWL.someValuesFrom), self.fresh()
        return [self.link(role, subject, other), *self.tests(filler, other, depth + 1)]

    def among(self, subject: str, members: Sequence[Node]) -> str:
        return f"{subject} in {{{', '.join(map(self.constant, members))}}}"

    def conclude(self, given: Sequence[str], kind: Node, subject: str, depth: int = 0) -> None:
        """Where the conditions hold, the subject is a member of the class."""
        if kind == OWL.Nothing:
            self.add(given, CONTRADICTION)
        elif isinstance(kind, BNode):
            self.conclude_definition(given, kind, subject, depth)
        elif kind not in EVERYTHING:
            self.add(given, self.member(kind, subject))

    def conclude_definition(self, given: Sequence[str], kind: Node, subject: str, depth: int = 0) -> None:
        triples = self.triples
        self._descend(depth)
        if head := triples.one(kind, OWL.intersectionOf):
            parts = triples.members(head)
            each_of(partial(self.conclude, given, part, subject, depth + 1) for part in parts)
        elif excluded := triples.one(kind, OWL.complementOf):
            self.add([*given, *self.tests(excluded, subject, depth + 1)], CONTRADICTION)
        elif (thing := triples.one(kind, OWL.hasValue)) is not None:
            self.add(given, self.link(triples.needed(kind, OWL.onProperty), subject, self.constant(thing)))
        elif filler := triples.one(kind, OWL.allValuesFrom):
            other = self.fresh()
            linked = self.link(triples.needed(kind, OWL.onProperty), subject, other)
            if filler != RDFS.Literal:
                self.conclude([*given, linked], filler, other, depth + 1)
        else:
            most = triples.needed(kind, *MOST, *EXACTLY)
            role, filler = (
                triples.needed(kind, OWL.onProperty),
                triples.one(kind, OWL.onClass, OWL.onDataRange),
            )
            self.at_most(given, subject, role, str(most), filler or OWL.Thing)
            if str(most) != "0" and triples.one(kind, *EXACTLY) is not None:
                raise Unsupported

    def at_most(self, given: Sequence[str], subject: str, role: Node, most: str, filler: Node) -> None:
        if most not in ("0", "1"):
            raise Unsupported
        others = [self.fresh() for _ in range(int(most) + 1)]
        found = [
            test for other in others for test in (self.link(role, subject, other), *self.tests(filler, other))
        ]
        if most == "0":
            self.add([*given, *found], CONTRADICTION)
        elif self.triples.holds_data(role):
            self.add([*given, *found, " != ".join(others)], CONTRADICTION)
        else:
            self.equate([*given, *found], *others)

    def equate(self, given: Sequence[str], one: str, other: str) -> None:
        self.equates = True
        self.add([*given, f"{one} != {other}"], self.link(OWL.sameAs, one, other))


def each_of(steps: Iterable[Callable[[], None]]) -> None:
    """Do all that can be done of an axiom, and then say if something could not."""
    is_whole = True
    for step in steps:
        try:
            step()
        except Unsupported:
            is_whole = False
    if not is_whole:
        raise Unsupported
