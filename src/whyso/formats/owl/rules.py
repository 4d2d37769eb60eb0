"""Class and property expressions as conditions and conclusions, in the words of the knowledge language.

OWL 2 RL allows in a subclass just what a condition can say, and in a superclass what a conclusion can.
Any other expression gives *possible* rules, which conclude more than it implies (see `doubts.py`).
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations, count
from typing import NamedTuple

from rdflib import OWL, RDF, RDFS, BNode, Literal, URIRef
from rdflib.term import Node

from whyso.formats.kb_text import quoted
from whyso.formats.owl.literals import Wording, value_of, wording_of
from whyso.formats.owl.names import Names
from whyso.formats.owl.triples import EXACTLY, MOST, Direction, Triples, Unsupported, is_reserved
from whyso.language.limits import NESTING
from whyso.language.source import Span
from whyso.language.types import Value, shown

CONTRADICTION = "ontology_contradiction"
EVERYTHING = (OWL.Thing, RDFS.Resource)
LEAST = (OWL.minCardinality, OWL.minQualifiedCardinality)
# An expression that contains itself would never end.
DEEPEST = NESTING // 4
MOST_PARTS = 10_000
POSSIBLY = "possibly"
"""Stands among the conditions of a possible rule, for whatever no condition can say."""
ANYTHING = "`anything at all`"
"""A condition that binds its argument where nothing else in a possible rule does."""
WITNESS = "∃ witness"
"""Starts the name of each witness: a constant that stands for every individual that one "some" implies."""
MERGES = "may be merged"
"""Holds of N, X, W and Y where X may not have both W and Y as values of the limited property number N."""


class Written(NamedTuple):
    conditions: Sequence[str]
    conclusion: str
    reason: str
    span: Span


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
        self.possible: list[Written] = []
        self.witnesses: dict[tuple[Node, Node], str] = {}
        """By property and class. One for each axiom would be sharper, but merging them takes cubic time."""
        self.existentials: list[tuple[str, Written]] = []
        """Each rule that makes a witness, with that witness."""
        self.merges: list[Written] = []
        self.unsupported: dict[str, Span] = {}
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
        if POSSIBLY in conditions:
            self.note_unsupported()
        if conclusion not in conditions:
            rules = self.possible if POSSIBLY in conditions else self.written
            rules.append(Written(conditions, conclusion, self.reason, self.span))

    def note_unsupported(self) -> None:
        self.unsupported.setdefault(self.reason, self.span)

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

    def tests(self, kind: Node, subject: str, beside: Sequence[str] = (), depth: int = 0) -> list[str]:
        """The same for a subject of which `Thing` asks nothing. `beside` are other conditions of the rule."""
        if kind in EVERYTHING or kind == RDFS.Literal:
            return []
        if self.triples.is_datatype(kind):
            return [POSSIBLY]
        if isinstance(kind, BNode):
            return self.defining(kind, subject, beside, depth)
        return [self.member(kind, subject)]

    def defining(self, kind: Node, subject: str, beside: Sequence[str] = (), depth: int = 0) -> list[str]:
        triples = self.triples
        self._descend(depth)
        if head := triples.one(kind, OWL.intersectionOf):
            parts = triples.members(head)
            beside = [*beside, *(t for p in parts if isinstance(p, URIRef) for t in self.tests(p, subject))]
            return [test for part in parts for test in self.tests(part, subject, beside, depth + 1)]
        if head := triples.one(kind, OWL.unionOf):
            branches = [self.tests(part, subject, beside, depth + 1) for part in triples.members(head)]
            doubt = [POSSIBLY] * any(POSSIBLY in each for each in branches)
            texts = [" and ".join(test for test in each if test != POSSIBLY) for each in branches]
            return [*doubt, f"({' or '.join(texts)})"] if all(texts) else doubt
        if head := triples.one(kind, OWL.oneOf):
            return [self.among(subject, triples.members(head))]
        # "Whatever is not B is A" also says that whatever is not A is B. The like holds of "only" and "max".
        anything = [POSSIBLY] if set(beside) - {POSSIBLY} else [POSSIBLY, f"{ANYTHING}({subject})"]
        if excluded := triples.one(kind, OWL.complementOf):
            self.conclude([*beside, *anything], excluded, subject, depth + 1)
            return anything
        role = triples.needed(kind, OWL.onProperty)
        if (thing := triples.one(kind, OWL.hasValue)) is not None:
            return [self.link(role, subject, self.constant(thing))]
        if triples.one(kind, OWL.hasSelf) is not None:
            return [POSSIBLY, self.link(role, subject, subject)]
        filler = triples.one(kind, OWL.someValuesFrom, OWL.onClass, OWL.onDataRange) or OWL.Thing
        if triples.one(kind, OWL.allValuesFrom, *MOST, *EXACTLY) is not None:
            self._some([*beside, *anything], subject, role, filler, depth)
            return anything
        least = triples.needed(kind, OWL.someValuesFrom, *LEAST)
        if str(least) == "0":
            return anything
        linked = self.link(role, subject, other := self.fresh())
        doubt = [POSSIBLY] * isinstance(least, Literal)
        return [*doubt, linked, *self.tests(filler, other, [*beside, linked], depth + 1)]

    def among(self, subject: str, members: Sequence[Node]) -> str:
        return f"{subject} in {{{', '.join(map(self.constant, members))}}}"

    def conclude(self, given: Sequence[str], kind: Node, subject: str, depth: int = 0) -> None:
        """Where the conditions hold, the subject is a member of the class."""
        if kind in EVERYTHING or kind == RDFS.Literal:
            return
        if kind == OWL.Nothing:
            self.add(given, CONTRADICTION)
        elif self.triples.is_datatype(kind):
            self.note_unsupported()
        elif isinstance(kind, BNode):
            self.conclude_definition(given, kind, subject, depth)
        else:
            self.add(given, self.member(kind, subject))

    def conclude_definition(self, given: Sequence[str], kind: Node, subject: str, depth: int = 0) -> None:
        triples, possibly = self.triples, [*given, POSSIBLY]
        self._descend(depth)
        if head := triples.one(kind, OWL.intersectionOf):
            for part in triples.members(head):
                self.conclude(given, part, subject, depth + 1)
        elif head := triples.one(kind, OWL.unionOf):
            for part in triples.members(head):
                self.conclude(possibly, part, subject, depth + 1)
        elif head := triples.one(kind, OWL.oneOf):
            among = partial(self.among, members=triples.members(head))
            self.equate([*possibly, f"not {among(subject)}", among(other := self.fresh())], subject, other)
        elif excluded := triples.one(kind, OWL.complementOf):
            self.add([*given, *self.tests(excluded, subject, given, depth + 1)], CONTRADICTION)
        else:
            self._restrict(given, kind, subject, depth)

    def _restrict(self, given: Sequence[str], kind: Node, subject: str, depth: int) -> None:
        triples, role = self.triples, self.triples.needed(kind, OWL.onProperty)
        filler = triples.one(kind, OWL.someValuesFrom, OWL.onClass, OWL.onDataRange) or OWL.Thing
        if (thing := triples.one(kind, OWL.hasValue)) is not None:
            self.add(given, self.link(role, subject, self.constant(thing)))
        elif triples.one(kind, OWL.hasSelf) is not None:
            self.add([*given, POSSIBLY], self.link(role, subject, subject))
        elif only := triples.one(kind, OWL.allValuesFrom):
            self.conclude([*given, self.link(role, subject, other := self.fresh())], only, other, depth + 1)
        else:
            number = str(triples.needed(kind, OWL.someValuesFrom, *LEAST, *MOST, *EXACTLY))
            if triples.one(kind, *MOST, *EXACTLY) is not None:
                self.at_most(given, subject, role, number, filler, depth)
            if triples.one(kind, *MOST) is None and number != "0":
                self._some([*given, POSSIBLY], subject, role, filler, depth)

    def _some(self, given: Sequence[str], subject: str, role: Node, filler: Node, depth: int) -> None:
        witness = self.witnesses.setdefault((role, filler), quoted(f"{WITNESS} {len(self.witnesses)}"))
        self.add(given, self.link(role, subject, witness))
        self.existentials.append((witness, self.possible[-1]))
        self.conclude(given, filler, witness, depth + 1)
        # The witness may turn out to be another of the subject's values, where their number is limited.
        triples = self.triples
        owners = dict.fromkeys(triples.implied((role, False)), subject)
        # Or it may become a value of the individual in a `hasValue`, and be merged there.
        owners |= dict.fromkeys(triples.from_named_values, self.fresh())
        for wider in filter(triples.limited.__contains__, owners):
            other, limit = self.fresh(), triples.limited[wider]
            merged = [*given, f"`{MERGES}`({limit}, {owners[wider]}, {witness}, {other})"]
            self.conclude(merged, filler, other, depth + 1)
            if owners[wider] != subject or (role, False) not in triples.implied(wider):
                self.add(merged, self.link(role, subject, other))

    def at_most(
        self, given: Sequence[str], subject: str, role: Node, most: str, filler: Node, depth: int = 0
    ) -> None:
        """Past a limit of 2 or more, there are three values at least, and any two of them may be one."""
        others = [self.fresh() for _ in range({"0": 1, "1": 2}.get(most, 3))]
        found = [*given, POSSIBLY] if len(others) > 2 else [*given]
        for other in others:
            found.append(self.link(role, subject, other))
            found += self.tests(filler, other, [*given, found[-1]], depth + 1)
        different = [f"{one} != {other}" for one, other in combinations(others, 2)]
        if most == "0" or self.triples.holds_data(role):
            self.add([*found, *different], CONTRADICTION)
        else:
            self.equate_values([*found, *different[1:]], subject, (role, False), others[0], others[1])

    def equate(self, given: Sequence[str], one: str, other: str) -> None:
        self.equates = True
        self.add([*given, f"{one} != {other}"], self.link(OWL.sameAs, one, other))

    def equate_values(
        self, given: Sequence[str], owner: str, limited: Direction, one: str, other: str
    ) -> None:
        """Two values of a property are one individual, since the owner cannot have both."""
        self.equate(given, one, other)
        # With the witness last among the conditions, a search starts from the individual that has a name.
        tests = [*given, f"{one} != {other}", f"`{WITNESS}`({other})"]
        merged = f"`{MERGES}`({self.triples.limited[limited]}, {owner}, {other}, {one})"
        self.merges.append(Written(tests, merged, self.reason, self.span))
