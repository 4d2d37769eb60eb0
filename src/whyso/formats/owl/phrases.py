"""Class expressions in words, much as ontology editors show them (Manchester syntax)."""

from __future__ import annotations

from rdflib import OWL, RDF, RDFS, BNode, Literal
from rdflib.term import Node

from whyso.formats.owl.names import local_name
from whyso.formats.owl.triples import Triples, Unsupported

DEEPEST = 6
JOINED = {OWL.intersectionOf: " and ", OWL.unionOf: " or "}
RESTRICTIONS = {
    OWL.someValuesFrom: "some",
    OWL.allValuesFrom: "only",
    OWL.hasValue: "value",
    OWL.hasSelf: "self",
    **dict.fromkeys((OWL.minCardinality, OWL.minQualifiedCardinality), "min"),
    **dict.fromkeys((OWL.maxCardinality, OWL.maxQualifiedCardinality), "max"),
    **dict.fromkeys((OWL.cardinality, OWL.qualifiedCardinality), "exactly"),
}


def described(triples: Triples, node: Node, depth: int = 0) -> str:
    if isinstance(node, Literal):
        return f"{node}@{node.language}" if node.language else str(node)
    if not isinstance(node, BNode):
        name = local_name(node)
        labels = triples.objects(node, RDFS.label)
        # A name such as GO_0008150 tells the reader nothing.
        return f"{labels[0]} ({name})" if labels and sum(map(str.isdigit, name)) > 3 else name
    try:
        text = _structure(triples, node, depth + 1) if depth < DEEPEST else "..."
    except Unsupported:
        text = "something malformed"
    return f"({text})" if depth else text


def _structure(triples: Triples, node: Node, depth: int) -> str:
    def each(head: Node) -> list[str]:
        return [described(triples, member, depth) for member in triples.members(head)]

    def parts(*predicates: Node) -> list[str]:
        return [described(triples, o, depth) for p in predicates for o in triples.objects(node, p)]

    for predicate, word in JOINED.items():
        for head in triples.objects(node, predicate):
            return word.join(each(head))
    for head in triples.objects(node, OWL.oneOf):
        return f"one of {', '.join(each(head))}"
    for predicate, word in RESTRICTIONS.items():
        if filler := parts(predicate):
            return " ".join([*parts(OWL.onProperty), word, *filler, *parts(OWL.onClass, OWL.onDataRange)])
    for predicate, word in (
        (OWL.complementOf, "not"),
        (OWL.inverseOf, "inverse"),
        (OWL.onDatatype, "restricted"),
    ):
        if inside := parts(predicate):
            return f"{word} {inside[0]}"
    return ", ".join(each(node)) if triples.objects(node, RDF.first) else "something unnamed"
