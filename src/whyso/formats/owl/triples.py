"""The triples of all the ontologies that a model uses, arranged for look-up."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeAlias

from rdflib import OWL, RDF, RDFS, XSD, BNode, Literal, URIRef
from rdflib.term import Node

from whyso.language.draft import Ontology
from whyso.language.graphs import reachable
from whyso.language.source import Span

Triple: TypeAlias = tuple[Node, Node, Node]
SWRL = "http://www.w3.org/2003/11/swrl"
RESERVED = (str(RDF), str(RDFS), str(OWL), str(XSD), SWRL)
PLAIN_DATATYPES = (
    RDFS.Literal,
    RDF.PlainLiteral,
    RDF.langString,
    RDF.XMLLiteral,
    RDF.HTML,
    OWL.real,
    OWL.rational,
)
LINKING = tuple(
    OWL[f"{kind}Property"] for kind in ("Object", "Symmetric", "Asymmetric", "Transitive", "Irreflexive")
)
"""The kinds of property whose values are individuals."""
FILLERS = (OWL.hasValue, OWL.someValuesFrom, OWL.allValuesFrom, OWL.onClass)
MOST = (OWL.maxCardinality, OWL.maxQualifiedCardinality)
EXACTLY = (OWL.cardinality, OWL.qualifiedCardinality)
Direction: TypeAlias = tuple[Node, bool]
"""A property, and whether it is read backwards."""


class Unsupported(Exception):
    """No rules say what this part of an axiom says."""


def is_reserved(node: Node) -> bool:
    return isinstance(node, URIRef) and str(node).startswith(RESERVED)


class Triples:
    def __init__(self, ontologies: Sequence[Ontology]) -> None:
        self.spans: dict[Triple, Span] = {}
        self.prefixes: dict[str, str] = {}
        for ontology in ontologies:
            self.spans = ontology.triples | self.spans if self.spans else dict(ontology.triples)
            self.prefixes = ontology.prefixes | self.prefixes
        self._objects: dict[tuple[Node, Node], list[Node]] = defaultdict(list)
        self.by_predicate: dict[Node, list[tuple[Node, Node]]] = defaultdict(list)
        for subject, predicate, thing in self.spans:
            self._objects[subject, predicate].append(thing)
            self.by_predicate[predicate].append((subject, thing))
        self._narrower: dict[Node, list[Node]] = defaultdict(list)
        for narrow, wide in self.pairs(RDFS.subPropertyOf, OWL.equivalentProperty):
            self._narrower[wide].append(narrow)
        for one, other in self.pairs(OWL.equivalentProperty):
            self._narrower[one].append(other)
        self._holds_data: dict[Node, bool] = {}

    def pairs(self, *predicates: Node) -> list[tuple[Node, Node]]:
        return [pair for predicate in predicates for pair in self.by_predicate.get(predicate, ())]

    def objects(self, subject: Node, predicate: Node) -> list[Node]:
        return self._objects.get((subject, predicate), [])

    def one(self, subject: Node, *predicates: Node) -> Node | None:
        found = [thing for predicate in predicates for thing in self.objects(subject, predicate)]
        if len(found) > 1:
            raise Unsupported
        return found[0] if found else None

    def needed(self, subject: Node, *predicates: Node) -> Node:
        if (found := self.one(subject, *predicates)) is None:
            raise Unsupported
        return found

    def is_a(self, subject: Node, kind: Node) -> bool:
        return (subject, RDF.type, kind) in self.spans

    def is_list(self, node: Node) -> bool:
        return node == RDF.nil or bool(self.objects(node, RDF.first))

    def members(self, head: Node) -> list[Node]:
        cells: dict[Node, Node] = {}
        while head != RDF.nil:
            if head in cells:
                raise Unsupported
            cells[head] = self.needed(head, RDF.first)
            head = self.needed(head, RDF.rest)
        if not cells:
            raise Unsupported
        return list(cells.values())

    def names_in(self, *triple: Node) -> set[Node]:
        """The nodes of an axiom, down through its blank ones. Of a SWRL rule, those of its head."""

        def inside(node: Node) -> list[Node]:
            if head := self.objects(node, URIRef(f"{SWRL}#head")):
                return head
            is_part = isinstance(node, BNode) or self.is_list(node)
            return [
                thing
                for predicate in self.by_predicate
                if is_part or str(predicate).startswith(SWRL)
                for thing in self.objects(node, predicate)
            ]

        return set(reachable(triple, inside))

    @cached_property
    def mentions(self) -> Counter[Node]:
        return Counter(node for triple in self.spans for node in triple)

    def is_datatype(self, node: Node) -> bool:
        is_built_in = node in PLAIN_DATATYPES or (isinstance(node, URIRef) and node.startswith(str(XSD)))
        return is_built_in or self.is_a(node, RDFS.Datatype) or self.is_a(node, OWL.DataRange)

    def narrower(self, wide: Node) -> list[Node]:
        """The property, and all whose triples are its triples too."""
        return reachable([wide], lambda node: self._narrower.get(node, ()))

    def implied(self, direction: Direction) -> list[Direction]:
        """Itself, and all that have its pairs among theirs."""
        return reachable([direction], self._wider.__getitem__)

    @cached_property
    def _wider(self) -> dict[Direction, list[Direction]]:
        same = self.pairs(OWL.equivalentProperty)
        inverse = self.pairs(OWL.inverseOf) + [(role, role) for role in self._of_kind(OWL.SymmetricProperty)]
        wider = defaultdict(list)
        for is_inverse in (False, True):
            for one, other in (*self.pairs(RDFS.subPropertyOf), *same, *((b, a) for a, b in same)):
                wider[one, is_inverse].append((other, is_inverse))
            for one, other in (*inverse, *((b, a) for a, b in inverse)):
                wider[one, is_inverse].append((other, not is_inverse))
        return wider

    @cached_property
    def limited(self) -> dict[Direction, int]:
        """Those with a maximum number of values in some axiom, numbered."""
        restrictions = (each for each, _ in self.pairs(*MOST, *EXACTLY))
        roles = [role for each in restrictions for role in self.objects(each, OWL.onProperty)]
        found = [(role, False) for role in (*roles, *self._of_kind(OWL.FunctionalProperty))]
        found += [(role, True) for role in self._of_kind(OWL.InverseFunctionalProperty)]
        return {each: number for number, each in enumerate(found)}

    @cached_property
    def from_named_values(self) -> list[Direction]:
        """Those that lead from the individual in a `hasValue` back to whatever has it."""
        roles = (role for each, _ in self.pairs(OWL.hasValue) for role in self.objects(each, OWL.onProperty))
        return reachable([(role, True) for role in roles], self._wider.__getitem__)

    def _of_kind(self, kind: Node) -> list[Node]:
        return [subject for subject, own in self.pairs(RDF.type) if own == kind]

    def holds_data(self, role: Node) -> bool:
        """Whether the property's values are literals, which unlike individuals cannot turn out to be one."""
        if role not in self._holds_data:
            self._holds_data[role] = any(
                self.is_a(each, OWL.DatatypeProperty)
                or any(map(self.is_datatype, self.objects(each, RDFS.range)))
                or any(isinstance(thing, Literal) for _, thing in self.by_predicate.get(each, ()))
                for each in self.narrower(role)
            )
        return self._holds_data[role]

    @cached_property
    def of_individuals(self) -> set[Node]:
        """The properties whose values some axiom or fact may take for individuals, or compare with them."""

        def is_data(node: Node) -> bool:
            return isinstance(node, Literal) or self.is_datatype(node)

        found = [role for _, role, thing in self.spans if not isinstance(thing, Literal)]
        found += [
            OWL.sameAs,
            OWL.differentFrom,
            *(role for pair in self.pairs(OWL.inverseOf) for role in pair),
        ]
        found += [role for role, kind in self.pairs(RDF.type) if kind in LINKING]
        found += [role for role, kind in self.pairs(RDFS.range) if not is_data(kind)]
        for owner, filler in self.pairs(*FILLERS, OWL.targetIndividual):
            if not is_data(filler):
                found += [*self.objects(owner, OWL.onProperty), *self.objects(owner, OWL.assertionProperty)]
        for owner, head in self.pairs(OWL.propertyChainAxiom, OWL.members):
            with suppress(Unsupported):
                found += [owner, *self.members(head)]
        compared: dict[Node, list[Node]] = defaultdict(list)
        for one, other in self.pairs(RDFS.subPropertyOf, OWL.equivalentProperty, OWL.propertyDisjointWith):
            # The top properties join all others, and make no rules.
            if other not in (OWL.topObjectProperty, OWL.topDataProperty):
                compared[one].append(other)
                compared[other].append(one)
        return set(reachable(found, lambda role: compared.get(role, ())))
