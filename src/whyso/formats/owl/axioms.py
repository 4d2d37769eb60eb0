"""What each triple comes to: a fact, some rules, nothing, or an entry in the list of what is unsupported."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from itertools import combinations, pairwise

from rdflib import OWL, RDF, RDFS, XSD, BNode, Literal, URIRef
from rdflib.term import Node

from whyso.formats.owl.literals import Wording, fits
from whyso.formats.owl.names import local_name
from whyso.formats.owl.phrases import RESTRICTIONS, described
from whyso.formats.owl.rules import ANYTHING, CONTRADICTION, EVERYTHING, POSSIBLY, Rules
from whyso.formats.owl.triples import SWRL, Triples, Unsupported, is_reserved
from whyso.language.errors import ModelError
from whyso.language.source import Span
from whyso.language.values import Instance

DEFINITIONS = (OWL.intersectionOf, OWL.unionOf, OWL.oneOf, OWL.complementOf, OWL.onProperty)
ANNOTATIONS = {
    *(RDFS[name] for name in ("label", "comment", "seeAlso", "isDefinedBy")),
    *(OWL[name] for name in ("versionInfo", "versionIRI", "priorVersion", "deprecated")),
    *(OWL[name] for name in ("backwardCompatibleWith", "incompatibleWith")),
}
PARTS = {
    *RESTRICTIONS,
    *(RDF.first, RDF.rest, OWL.onClass, OWL.onDataRange, OWL.members, OWL.distinctMembers),
    *(OWL.sourceIndividual, OWL.assertionProperty, OWL.targetIndividual, OWL.targetValue),
    *(OWL.onDatatype, OWL.withRestrictions, OWL.datatypeComplementOf),
}
"""These are read, or listed as unsupported, with the axiom that they are a part of."""
CLASSES = (OWL.Class, RDFS.Class)
PROPERTIES = (OWL.ObjectProperty, OWL.DatatypeProperty, RDF.Property)
DECLARATIONS = {
    *(OWL[name] for name in ("Restriction", "AnnotationProperty", "OntologyProperty", "DataRange")),
    *(OWL.DeprecatedClass, OWL.DeprecatedProperty, RDFS.Datatype, RDF.List),
}
ABOUT_THE_FILE = (OWL.Ontology, OWL.Axiom, OWL.Annotation)


class Axioms:
    def __init__(self, triples: Triples, spellings: Mapping[Wording, str]) -> None:
        self.triples = triples
        self.rules = Rules(triples, spellings)
        self.facts: dict[Instance, Span] = {}
        self._unread: list[tuple[str, Span, set[Node] | None]] = []
        """Each axiom that gives no rules at all, with the names that it affects."""
        self._individuals: dict[Node, Span] = {}
        self._asides = {subject for subject, kind in triples.pairs(RDF.type) if kind in ABOUT_THE_FILE}
        self._loaded = self._asides | {version for _, version in triples.pairs(OWL.versionIRI)}
        self._annotations = ANNOTATIONS | {
            s for s, kind in triples.pairs(RDF.type) if kind == OWL.AnnotationProperty
        }
        self._relations: dict[Node, tuple[str, Callable[[Node, Node], None]]] = {
            RDFS.subClassOf: ("{} is a kind of {}", self._subclass),
            OWL.equivalentClass: ("{} is the same class as {}", partial(self._both_ways, self._subclass)),
            OWL.disjointWith: ("nothing is both {} and {}", self._disjoint_classes),
            OWL.disjointUnionOf: ("{} is divided into {}", self._partition),
            OWL.hasKey: ("each {} is identified by {}", self._key),
            RDFS.subPropertyOf: ("{} implies {}", self._subproperty),
            OWL.equivalentProperty: ("{} means the same as {}", partial(self._both_ways, self._subproperty)),
            OWL.inverseOf: ("{} is the inverse of {}", self._inverse),
            OWL.propertyDisjointWith: ("{} excludes {}", self._disjoint_properties),
            OWL.propertyChainAxiom: ("{} follows from the chain {}", self._chain),
            RDFS.domain: ("the domain of {} is {}", self._domain),
            RDFS.range: ("the range of {} is {}", self._range),
        }
        for (subject, predicate, thing), span in triples.spans.items():
            self.rules.begin("", span)
            try:
                self._read(subject, predicate, thing)
            except Unsupported:
                if not self.rules.reason:
                    self._say("{} {} {}", subject, predicate, thing)
                self.rules.note_unsupported()
                self._unread.append((self.rules.reason, span, self._affected(subject, predicate, thing)))
        self._complete()

    def _affected(self, subject: Node, predicate: Node, thing: Node) -> set[Node] | None:
        """The names of which an unread triple may imply something. None stands for every name."""
        is_rdf = str(predicate).startswith(str(RDF)) and predicate != RDF.type
        # A list as a value, or a reified statement, says nothing of the classes and properties that it names.
        if is_rdf or not is_reserved(predicate):
            return {predicate}
        is_remark = str(predicate).startswith(str(RDFS)) and predicate not in self._relations
        if (is_remark and isinstance(thing, Literal)) or (predicate == RDFS.subClassOf and thing in CLASSES):
            return set() if isinstance(subject, URIRef) else self.triples.names_in(subject)
        # A class or a property gains nothing from being the same as one of which nothing else is said.
        if predicate == OWL.sameAs and 1 in (self.triples.mentions[subject], self.triples.mentions[thing]):
            return set()
        return None if predicate == OWL.imports else self.triples.names_in(subject, predicate, thing)

    def _say(self, template: str, *nodes: Node) -> None:
        self.rules.reason = template.format(*(described(self.triples, node, 1) for node in nodes))

    def _read(self, subject: Node, predicate: Node, thing: Node) -> None:
        if predicate == OWL.imports:
            self.rules.reason = f"the import of {thing}, which is not fetched"
            if thing not in self._loaded:
                raise Unsupported
        elif subject in self._asides or subject in self._annotations or predicate in self._annotations:
            return
        elif predicate == RDF.type:
            self._typed(subject, thing)
        elif predicate in (OWL.sameAs, OWL.differentFrom) or not is_reserved(predicate):
            self._assertion(subject, predicate, thing)
        elif predicate in DEFINITIONS or (predicate == OWL.inverseOf and isinstance(subject, BNode)):
            if isinstance(subject, URIRef):
                self._say(f"the definition of {{}} by {local_name(predicate)} {{}}", subject, thing)
                self._definition(subject)
        elif predicate in self._relations:
            template, translate = self._relations[predicate]
            self._say(template, subject, thing)
            translate(subject, thing)
        elif predicate not in PARTS and not str(predicate).startswith((SWRL, str(XSD))):
            raise Unsupported

    def _individual(self, node: Node) -> None:
        if not isinstance(node, Literal):
            self._individuals.setdefault(node, self.rules.span)
        elif node.ill_typed:
            cause = f'"{node}" is not a valid {local_name(node.datatype or node)}'
            raise ModelError(cause, self.rules.span, "correct the value or its datatype")

    def _state(self, relation: Node, *nodes: Node) -> None:
        name = self.rules.name(relation, len(nodes))
        self.facts.setdefault(Instance(name, tuple(map(self.rules.value, nodes))), self.rules.span)

    def _assertion(self, subject: Node, role: Node, thing: Node) -> None:
        triples = self.triples
        if role == OWL.sameAs:
            if any(triples.is_a(node, kind) for node in (subject, thing) for kind in (*CLASSES, *PROPERTIES)):
                raise Unsupported
            self.rules.equates = True
        if triples.is_list(thing):
            raise Unsupported
        self._individual(subject)
        self._individual(thing)
        self._state(role, subject, thing)

    def _typed(self, subject: Node, kind: Node) -> None:
        if kind in CLASSES or kind in PROPERTIES:
            if isinstance(subject, URIRef) and not is_reserved(subject):
                self.rules.name(subject, 1 if kind in CLASSES else 2)
        elif kind in EVERYTHING or kind == OWL.NamedIndividual:
            self._individual(subject)
        elif isinstance(kind, BNode) or kind == OWL.Nothing:
            self._say("{} is {}", subject, kind)
            self._individual(subject)
            self.rules.conclude([], kind, self.rules.constant(subject))
        elif not is_reserved(kind):
            self._individual(subject)
            self._state(kind, subject)
        elif kind == URIRef(f"{SWRL}#Imp"):
            self._say("the SWRL rule {}", subject)
            raise Unsupported
        elif kind not in DECLARATIONS and not str(kind).startswith(SWRL):
            self._say(f"{{}} is {local_name(kind).removesuffix('Property').lower()}", subject)
            (self._characteristic if str(kind).endswith("Property") else self._joint_axiom)(subject, kind)

    def _characteristic(self, role: Node, kind: Node) -> None:
        rules = self.rules
        link = partial(rules.link, role)
        if kind == OWL.TransitiveProperty:
            rules.add([link("X", "Y"), link("Y", "Z")], link("X", "Z"))
        elif kind == OWL.SymmetricProperty:
            rules.add([link("X", "Y")], link("Y", "X"))
        elif kind == OWL.AsymmetricProperty:
            rules.add([link("X", "Y"), link("Y", "X")], CONTRADICTION)
        elif kind == OWL.IrreflexiveProperty:
            rules.add([link("X", "X")], CONTRADICTION)
        elif kind == OWL.FunctionalProperty:
            self._say("{} has at most one value", role)
            rules.at_most([], "X", role, "1", OWL.Thing)
        elif kind == OWL.InverseFunctionalProperty:
            self._say("no two things share a value of {}", role)
            rules.equate_values([link("X", "Z"), link("Y", "Z")], "Z", (role, True), "X", "Y")
        else:
            raise Unsupported

    def _joint_axiom(self, axiom: Node, kind: Node) -> None:
        """One that has a node of its own, because it speaks of more than two things."""
        rules, needed = self.rules, partial(self.triples.needed, axiom)
        if kind == OWL.NegativePropertyAssertion:
            subject, role = needed(OWL.sourceIndividual), needed(OWL.assertionProperty)
            thing = needed(OWL.targetIndividual, OWL.targetValue)
            self._say("it is not so that {} {} {}", subject, role, thing)
            rules.add([rules.link(role, rules.constant(subject), rules.constant(thing))], CONTRADICTION)
        elif kind == OWL.AllDifferent:
            self._say("{} are all different", head := needed(OWL.members, OWL.distinctMembers))
            among = [rules.among(variable, self.triples.members(head)) for variable in "XY"]
            rules.add([rules.link(OWL.sameAs, "X", "Y"), *among, "X != Y"], CONTRADICTION)
        elif kind in (OWL.AllDisjointClasses, OWL.AllDisjointProperties):
            self._say("{} exclude each other", head := needed(OWL.members))
            disjoint = self._disjoint_classes if kind == OWL.AllDisjointClasses else self._disjoint_properties
            for pair in combinations(self.triples.members(head), 2):
                disjoint(*pair)
        else:
            self._say("{} is a {}", axiom, kind)
            raise Unsupported

    def _both_ways(self, translate: Callable[[Node, Node], None], one: Node, other: Node) -> None:
        translate(one, other)
        translate(other, one)

    def _subclass(self, narrow: Node, wide: Node) -> None:
        if self.triples.is_datatype(narrow):
            self.rules.note_unsupported()
        elif narrow != OWL.Nothing:
            self.rules.conclude(self.rules.conditions(narrow, "X"), wide, "X")

    def _definition(self, kind: Node) -> None:
        rules = self.rules
        member = rules.member(kind, "X")
        rules.add(rules.defining(kind, "X") or rules.conditions(OWL.Thing, "X"), member)
        rules.conclude_definition([member], kind, "X")

    def _disjoint_classes(self, one: Node, other: Node) -> None:
        if OWL.Nothing not in (one, other):
            first = self.rules.conditions(one, "X")
            self.rules.add([*first, *self.rules.tests(other, "X", first)], CONTRADICTION)

    def _partition(self, whole: Node, head: Node) -> None:
        parts = self.triples.members(head)
        for part in parts:
            self._subclass(part, whole)
            self.rules.conclude([*self.rules.conditions(whole, "X"), POSSIBLY], part, "X")
        for pair in combinations(parts, 2):
            self._disjoint_classes(*pair)

    def _key(self, kind: Node, head: Node) -> None:
        rules = self.rules
        keys = [(role, rules.fresh()) for role in self.triples.members(head)]
        one, other = ([rules.link(role, subject, value) for role, value in keys] for subject in ("X", "U"))
        rules.equate([*rules.tests(kind, "X"), *one, *other, *rules.tests(kind, "U")], "X", "U")

    def _subproperty(self, narrow: Node, wide: Node) -> None:
        if wide not in (OWL.topObjectProperty, OWL.topDataProperty):
            self.rules.equates |= wide == OWL.sameAs
            self.rules.add([self.rules.link(narrow, "X", "Y")], self.rules.link(wide, "X", "Y"))

    def _inverse(self, one: Node, other: Node) -> None:
        for first, second in ((one, other), (other, one)):
            self.rules.add([self.rules.link(first, "X", "Y")], self.rules.link(second, "Y", "X"))

    def _disjoint_properties(self, one: Node, other: Node) -> None:
        self.rules.add([self.rules.link(role, "X", "Y") for role in (one, other)], CONTRADICTION)

    def _chain(self, role: Node, head: Node) -> None:
        rules, steps = self.rules, self.triples.members(head)
        stops = ["X", *(rules.fresh() for _ in steps)]
        links = [rules.link(step, *ends) for step, ends in zip(steps, pairwise(stops), strict=True)]
        rules.add(links, rules.link(role, "X", stops[-1]))

    def _domain(self, role: Node, kind: Node) -> None:
        self.rules.conclude([self.rules.link(role, "X", "U")], kind, "X")

    def _range(self, role: Node, kind: Node) -> None:
        rules = self.rules
        if not self.triples.is_datatype(kind):
            rules.conclude([rules.link(role, "U", "X")], kind, "X")
            return
        # No condition can test the type of a value, so the stated values are tested here.
        for subject, thing in self.triples.pairs(*self.triples.narrower(role)):
            if (verdict := fits(thing, kind)) is None:
                rules.note_unsupported()
            elif not verdict:
                rules.add([rules.link(role, rules.constant(subject), rules.constant(thing))], CONTRADICTION)

    def _complete(self) -> None:
        """The meaning of OWL's own words, as far as the ontology uses them."""
        rules = self.rules
        if span := rules.first_used.get((OWL.differentFrom, 2)):
            rules.begin("different things are not the same", span)
            different = partial(rules.link, OWL.differentFrom)
            rules.add([different("X", "X")], CONTRADICTION)
            rules.add([different("X", "Y"), rules.link(OWL.sameAs, "X", "Y")], CONTRADICTION)
        if (OWL.Thing, 1) in rules.first_used:
            for individual, span in self._individuals.items():
                rules.begin("", span)
                self._state(OWL.Thing, individual)
            for witness, rule in rules.existentials:
                rules.possible.append(rule._replace(conclusion=rules.member(OWL.Thing, witness)))
        for reason, span, names in self._unread:
            rules.begin(reason, span)
            for node, arity in rules.first_used:
                if names is None or node in names:
                    head = rules.member(node, "X") if arity == 1 else rules.link(node, "X", "Y")
                    rules.add([POSSIBLY, *(f"{ANYTHING}({each})" for each in "XY"[:arity])], head)
        if rules.equates:
            self._equality()

    def _equality(self) -> None:
        rules = self.rules
        same = partial(rules.link, OWL.sameAs)
        span = rules.first_used.get((OWL.sameAs, 2), rules.span)
        rules.begin("being the same goes both ways", span)
        rules.add([same("X", "Y")], same("Y", "X"))
        rules.begin("being the same is transitive", span)
        rules.add([same("X", "Y"), same("Y", "Z"), "X != Z"], same("X", "Z"))
        rules.begin("what holds under one name holds under the other", span)
        for node, arity in list(rules.first_used):
            if arity == 1:
                rules.add([same("X", "Y"), rules.member(node, "X")], rules.member(node, "Y"))
            elif node != OWL.sameAs:
                link = partial(rules.link, node)
                rules.add([same("X", "Y"), link("X", "Z")], link("Y", "Z"))
                if node in self.triples.of_individuals or not self.triples.holds_data(node):
                    rules.add([same("X", "Y"), link("Z", "X")], link("Z", "Y"))
