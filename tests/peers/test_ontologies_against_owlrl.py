"""Seeded random OWL 2 RL ontologies have the conclusions and contradictions that owlrl finds."""

import random
import re

import owlrl
import pytest
from forward.directions import forward
from rdflib import OWL, RDF, Graph, Namespace

import whyso
from whyso.language.errors import ErrorKind

EX = Namespace("http://example.org/")
HEADER = f"""@prefix : <{EX}> . @prefix owl: <{OWL}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
CLASSES, ROLES, THINGS = ([f"{stem}{n}" for n in range(6)] for stem in "Cpi")


def ontology(seed):
    rng = random.Random(seed)
    kind, role, thing = (lambda names=names: f":{rng.choice(names)}" for names in (CLASSES, ROLES, THINGS))

    def two(names):
        return [f":{name}" for name in rng.sample(names, 2)]

    def restriction(text):
        return f"[ a owl:Restriction ; owl:onProperty {role()} ; {text} ]"

    def narrow(depth=0):
        return rng.choice(
            [
                *[kind] * (3 + 20 * depth),
                lambda: f"[ owl:intersectionOf ({narrow(depth + 1)} {narrow(depth + 1)}) ]",
                lambda: f"[ owl:unionOf ({narrow(depth + 1)} {narrow(depth + 1)}) ]",
                lambda: f"[ owl:oneOf ({thing()} {thing()}) ]",
                lambda: restriction(f"owl:someValuesFrom {narrow(depth)}"),
                lambda: restriction("owl:someValuesFrom owl:Thing"),
                lambda: restriction(f"owl:hasValue {thing()}"),
            ]
        )()

    def wide():
        one = '"1"^^xsd:nonNegativeInteger'
        return rng.choice(
            [
                *[kind] * 6,
                lambda: f"[ owl:intersectionOf ({kind()} {wide()}) ]",
                lambda: restriction(f"owl:allValuesFrom {wide()}"),
                lambda: restriction(f"owl:hasValue {thing()}"),
                lambda: restriction(f"owl:maxCardinality {one}"),
                lambda: restriction(f"owl:maxQualifiedCardinality {one} ; owl:onClass {kind()}"),
            ]
        )()

    links = ["rdfs:subPropertyOf", "owl:inverseOf", "owl:equivalentProperty"]
    traits = ["Transitive", "Symmetric", "Functional", "InverseFunctional"]
    axioms = [
        *[lambda: f"{narrow()} rdfs:subClassOf {wide()}"] * 5,
        lambda: f"{kind()} owl:equivalentClass [ owl:intersectionOf ({kind()} {kind()}) ]",
        lambda: f"{role()} {rng.choice(links)} {role()}",
        lambda: f"{role()} {rng.choice(['rdfs:domain', 'rdfs:range'])} {wide()}",
        lambda: f"{role()} a owl:{rng.choice(traits)}Property",
        lambda: f"{role()} owl:propertyChainAxiom ({role()} {role()})",
        lambda: rng.choice([f"{kind()} owl:hasKey ({role()})", " owl:sameAs ".join(two(THINGS))]),
    ]
    denials = [
        " owl:disjointWith ".join(two(CLASSES)),
        " owl:propertyDisjointWith ".join(two(ROLES)),
        " owl:differentFrom ".join(two(THINGS)),
        f"{role()} a owl:{rng.choice(['Irreflexive', 'Asymmetric'])}Property",
        f"{kind()} rdfs:subClassOf [ owl:complementOf {kind()} ]",
        f"[] a owl:AllDisjointClasses ; owl:members ({' '.join(two(CLASSES))})",
        f"[] a owl:AllDifferent ; owl:members ({' '.join(two(THINGS))})",
    ]
    lines = [f":{name} a owl:Class" for name in CLASSES] + [f":{name} a owl:ObjectProperty" for name in ROLES]
    lines += [rng.choice(axioms)() for _ in range(8)] + rng.sample(denials, rng.randint(0, 1))
    lines += [f"{thing()} a {kind()}" for _ in range(5)] + [f"{thing()} {role()} {thing()}" for _ in range(8)]
    return HEADER + "".join(f"{line} .\n" for line in lines)


def by_owlrl(text):
    graph = Graph().parse(data=text, format="turtle")
    reasoner = owlrl.OWLRL_Semantics(graph, axioms=False, daxioms=False)
    reasoner.closure()
    if reasoner.error_messages:
        return "contradiction"
    members = {f"{c}({i})" for c in CLASSES for i in THINGS if (EX[i], RDF.type, EX[c]) in graph}
    return members | {
        f"{p}({i}, {j})" for p in ROLES for i in THINGS for j in THINGS if (EX[i], EX[p], EX[j]) in graph
    }


def by_whyso(text, name):
    kb = whyso.loads(text, name)
    assert not kb.query("unsupported_axiom")
    return set(kb.query(*CLASSES, *ROLES))


def outcome(text, name="random.ttl"):
    try:
        return by_whyso(text, name)
    except whyso.CaseError as error:
        assert "contradict" in str(error)
        return "contradiction"


@pytest.mark.parametrize("seed", range(10))
def test_random_ontology(seed):
    text = ontology(seed)
    expected = by_owlrl(text)
    assert outcome(text) == expected, text
    with forward():
        as_xml = Graph().parse(data=text, format="turtle").serialize(format="xml")
        assert outcome(as_xml, "random.owl") == expected, text


DISGUISES = [
    ("owl:someValuesFrom", "owl:minQualifiedCardinality 1 ; owl:onClass"),
    (r"owl:hasValue (:\w+)", r"owl:someValuesFrom [ owl:oneOf (\1) ]"),
    (r"(subClassOf|domain|range) (:C\d)", r"\1 [ owl:unionOf (\2 owl:Nothing) ]"),
    (r"(subClassOf|range) :(C\d)", r"\1 [ owl:onProperty :\2p ; owl:cardinality 1 ] . :\2p rdfs:domain :\2"),
    (r"(:C\d) rdfs:subClassOf (:C\d)", r"[ owl:complementOf \2 ] rdfs:subClassOf [ owl:complementOf \1 ]"),
    ("rdfs:subPropertyOf", "owl:unheardOf"),
]
"""Ways to say the same, or perhaps the same, that OWL 2 RL lacks."""


@pytest.mark.filterwarnings("ignore:.*not used in full")
@pytest.mark.parametrize("seed", [4, 8, 15, 23, 42])
def test_an_unsupported_axiom_never_gives_a_wrong_answer(seed):
    text = ontology(seed)
    expected = by_owlrl(text)
    kb = whyso.loads(re.sub(*DISGUISES[seed % len(DISGUISES)], text), "random.ttl")
    refused = []
    for goal in () if expected == "contradiction" else (*CLASSES, *(f"{name}(i0)" for name in CLASSES), "p0"):
        try:
            found = {key for key, answer in kb.query(goal).items() if answer.value}
        except whyso.ModelError as error:
            refused.append(error.problems[0].kind)
        else:
            assert found == {each for each in expected if each.startswith(goal)}, text
    assert set(refused) == {ErrorKind.UNTRANSLATED} or not refused


@pytest.mark.filterwarnings("ignore:different things")
@pytest.mark.parametrize("seed", range(10))
def test_literals_that_share_their_words(seed):
    rng = random.Random(seed)
    values = [":i0", '"i0"', '"i0"@en', '"i0"@de', ":i1", '"i1"', '"i1"^^:code']

    def role():
        return f":{rng.choice(ROLES[:3])}"

    lines = [f":{name} a owl:Class" for name in CLASSES] + [f":{name} a <{RDF.Property}>" for name in ROLES]
    lines += [f":{rng.choice(THINGS)} {role()} {rng.choice(values)}" for _ in range(8)]
    lines += [f"{role()} rdfs:subPropertyOf {role()}", f"{role()} rdfs:range :C0"]
    lines += [f"[ owl:onProperty {role()} ; owl:someValuesFrom :C1 ] rdfs:subClassOf :C2", ":i0 a :C1"]
    for name in CLASSES[3:]:
        lines += [f"[ owl:onProperty {role()} ; owl:hasValue {rng.choice(values)} ] rdfs:subClassOf :{name}"]
    text = HEADER + "".join(f"{line} .\n" for line in lines)
    about_individuals = {f"{name}({thing})" for name in CLASSES for thing in THINGS}
    assert outcome(text) & about_individuals == by_owlrl(text) & about_individuals, text
