"""Reading ontologies: names, what is left out, contradictions and faulty files."""

import pickle
import re
from datetime import date
from pathlib import Path

import pytest

import whyso
from whyso.apps.web.refusals import NOT_WORKED_OUT, Refusal

EXAMPLES = Path(__file__).parents[2] / "examples"
HEADER = """@prefix : <http://example.org/a#> . @prefix b: <http://example.org/b/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
XML = """<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [ {entities} ]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://example.org/a#">
  <Dog rdf:about="http://example.org/a#rex"><name>&name;</name></Dog>
</rdf:RDF>
"""


def turtle(text):
    return whyso.loads(HEADER + text, "o.ttl")


def test_axioms_chain_with_rules_and_explain_at_their_lines():
    kb = pickle.loads(pickle.dumps(whyso.load(EXAMPLES / "vet.kb")))
    ((goal, answer),) = kb.query().items()
    proof = str(answer.explain())
    assert goal == "remind(ann, rex)"
    assert "Collie is a kind of Dog" in proof
    assert "pets.ttl:8)" in proof
    assert "pets.ttl:16)" in proof


def test_different_things_get_different_names():
    kb = turtle(":x a :Parent, b:Parent, :count ; :parent b:x, [] ; a :has-part . :Rex :parent :rex .")
    assert list(kb.query("b_Parent", "Parent", "`count`(X)", "has-part")) == [
        "b_Parent(x)",
        "Parent(x)",
        "count(x)",
        "has-part(x)",
    ]
    assert set(kb.query("parent")) == {"parent(x, b_x)", "parent(x, unnamed)", 'parent("Rex", rex)'}


def test_literals_are_values():
    kb = turtle(':x :n 2.50, 3 ; :on "2026-04-06"^^xsd:date ; :ok true ; :says "a \\"b\\""@en .')
    goals = ["sum(N where n(x, N))", "max(D where on(x, D))", "ok(x, yes)", 'says(x, "a \\"b\\"")']
    assert [answer.value for answer in kb.query(*goals).values()] == [5.5, date(2026, 4, 6), True, True]


def test_files_are_read_as_one_and_an_author_may_ask_for_a_class(tmp_path):
    (tmp_path / "terms.ttl").write_text(f"{HEADER}b:terms a owl:Ontology . :Dog rdfs:subClassOf :Pet .")
    (tmp_path / "data.ttl").write_text(f"{HEADER}:o owl:imports b:terms . :rex a :Dog ; owl:sameAs :king .")
    (tmp_path / "m.kb").write_text('use "data.ttl"\nuse "terms.ttl"\nask all dog(X) "Which dogs?"\n')
    kb = whyso.load(tmp_path / "m.kb")
    assert set(kb.query("pet", given={"dog": ["fido"]})) == {"Pet(rex)", "Pet(king)", "Pet(fido)"}
    assert not kb.query("unsupported_axiom")


@pytest.mark.parametrize(
    ("axiom", "words"),
    [
        (":A rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :C ]", "A is a kind of .p some C"),
        (":A rdfs:subClassOf [ owl:unionOf (:C :D) ]", "C or D"),
        (":A rdfs:subClassOf [ owl:onProperty :p ; owl:cardinality 1 ]", "p exactly 1"),
        (":p a owl:ReflexiveProperty", "p is reflexive"),
        (":o owl:imports <http://example.invalid/more>", "import of http://example.invalid/more"),
        (":r a <http://www.w3.org/2003/11/swrl#Imp>", "SWRL rule r"),
        (":x :p (1 2)", "x p .1, 2"),
        (":A rdfs:subclassOf :C", "A subclassOf C"),
        (":A rdfs:subClassOf _:c . _:c owl:intersectionOf (_:c _:c)", "A is a kind of"),
        (":A rdfs:subClassOf 3", "A is a kind of 3"),
    ],
)
def test_what_is_unsupported_is_listed_and_the_rest_applies(axiom, words):
    with pytest.warns(UserWarning, match=f"o.ttl:4: .*{words}"):
        kb = turtle(f"{axiom} .\n:x a :A . :A rdfs:subClassOf :B .")
    assert len(kb.query("unsupported_axiom")) == 1
    assert kb.query("B(x)")["B(x)"].value is True


OPEN = """:Pet rdfs:subClassOf [ owl:unionOf (:Cat :Dog) ] . :Cat owl:disjointWith :Dog, :Barker .
:Owner rdfs:subClassOf [ owl:onProperty :owns ; owl:someValuesFrom :Pet ] . :owns rdfs:domain :Person .
:owns a owl:FunctionalProperty . :rex a :Pet, :Barker . :ann a :Owner ; :owns :fido . :pebble a :Stone .
"""


def beside_open_axioms(folder, rules):
    (folder / "o.ttl").write_text(HEADER + OPEN)
    (folder / "m.kb").write_text(f'use "o.ttl"\n{rules}')
    with pytest.warns(UserWarning, match="2 axioms are not used in full"):
        return whyso.load(folder / "m.kb")


def test_only_answers_that_an_unsupported_axiom_could_change_are_refused(tmp_path):
    kb = beside_open_axioms(tmp_path, "if Barker(X) and not Dog(X) then odd(X)")
    for goal, line in {"odd(rex)": 4, "count(X where Dog(X))": "[45]", "Pet(fido)": 5, "Person": 5}.items():
        with pytest.raises(whyso.ModelError, match=f"(?s)o.ttl:{line}:.*cannot apply.*ignore_unsupported"):
            kb.query(goal, given={"Owner(bob)": True})
    goals = ["Pet(rex)", "Person(ann)", "Dog(pebble)", "Person(rex)", "count(X where owns(ann, X))"]
    assert [answer.value for answer in kb.query(*goals).values()] == [True, True, False, False, 1]
    with pytest.raises(whyso.CaseError, match="nothing is both Cat and Barker"):
        kb.query("Stone", given={"Cat(rex)": True})


def test_the_public_reads_an_authors_refusal_but_not_an_unsupported_axiom(tmp_path):
    table = 'ask n: number\ntable fee given n\n  < 5 -> 1\n  >= 5 -> refuse("too many")'
    kb, causes = beside_open_axioms(tmp_path, table), []
    for goal in ("fee", "Dog(rex)"):
        with pytest.raises(whyso.ModelError) as raised:
            kb.query(goal, given={"n": 7})
        causes.append(Refusal.of(raised.value).for_the_public().problems[0]["cause"])
    assert causes == ["too many", "the result cannot be worked out from these answers"]


@pytest.mark.filterwarnings("ignore:.*not used in full")
@pytest.mark.parametrize(
    ("axioms", "goal"),
    [
        (":p rdfs:subPropertyOf :q . :q a owl:FunctionalProperty . :x :q :y", "B(y)"),
        (":p rdfs:subPropertyOf :q . :q a owl:FunctionalProperty . :x :q :y", "p(x, y)"),
        (":p owl:inverseOf :q . :q a owl:InverseFunctionalProperty . :y :q :x", "B(y)"),
        (":p a owl:SymmetricProperty, owl:InverseFunctionalProperty . :y :p :x", "B(y)"),
        (
            ":p rdfs:subPropertyOf [ owl:inverseOf :q ] . :q a owl:InverseFunctionalProperty . :y :q :x",
            "p(x, y)",
        ),
        (":A rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality 1 ] . :x :p :y", "B(y)"),
        (
            ":B rdfs:subClassOf [ owl:onProperty :q ; owl:hasValue :z ] ."
            ":q a owl:InverseFunctionalProperty . :y :q :z",
            "p(x, y)",
        ),
        (
            ":p a owl:FunctionalProperty . :x a [ owl:onProperty :p ; owl:someValuesFrom :C ] ."
            "[ owl:onProperty :p ; owl:someValuesFrom [ owl:intersectionOf (:B :C) ] ] rdfs:subClassOf :D",
            "D(x)",
        ),
    ],
)
def test_an_implied_value_may_be_one_that_is_known(axioms, goal):
    kb = turtle(f":A rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :B ] . :x a :A . {axioms} .")
    assert kb.query("B(x)")["B(x)"].value is False
    with pytest.raises(whyso.ModelError, match="cannot apply"):
        kb.query(goal)


@pytest.mark.filterwarnings("ignore:.*not used in full")
@pytest.mark.parametrize(
    "owner", [":a a :C", ":a a [ owl:onProperty :q ; owl:someValuesFrom :C ]"], ids=["named", "implied"]
)
def test_two_values_of_an_implied_individual_may_be_one(owner):
    kb = turtle(
        ":C rdfs:subClassOf [ owl:onProperty [ owl:inverseOf :p ] ; owl:someValuesFrom :D ] ."
        f":D rdfs:subClassOf [ owl:onProperty :p ; owl:hasValue :b ] . {owner} ."
        ":p a owl:FunctionalProperty ."
    )
    with pytest.raises(whyso.ModelError, match="cannot apply"):
        kb.query("C(b)")


@pytest.mark.filterwarnings("ignore:.*not used in full")
@pytest.mark.parametrize("classes", [2, 25])
def test_an_unknown_input_does_not_hide_a_doubt_that_the_known_ones_raise(tmp_path, classes):
    axioms = ":Pet rdfs:subClassOf [ owl:unionOf (:Cat :K0) ] ."
    axioms += "".join(f":K{n} rdfs:subClassOf :K{n + 1} ." for n in range(classes))
    (tmp_path / "o.ttl").write_text(HEADER + axioms)
    (path := tmp_path / "m.kb").write_text(
        'use "o.ttl"\nask tame: yes/no\nask fed: yes/no\nif tame then Pet(tom)\nif fed then Pet(kit)\n'
    )
    kb = whyso.load(path)
    for goal in ("K1(tom)", "K1"):
        with pytest.raises(whyso.ModelError, match="cannot apply"):
            kb.query(goal, given={"tame": True})
    answers = kb.query("K1(tom)", "K1(kit)", given={"tame": False})
    assert [answer.value for answer in answers.values()] == [False, None]


@pytest.mark.filterwarnings("ignore:.*not used in full")
def test_check_shows_a_refusal_through_a_goal_that_can_be_asked():
    kb = turtle(":Pet rdfs:subClassOf [ owl:unionOf (:Cat :Dog) ] . :tom a :Pet .")
    (fault,) = [finding for finding in kb.check().findings if finding.goal]
    assert "cannot apply" in fault.message
    assert fault.goal in ("Cat(tom)", "Dog(tom)")


@pytest.mark.filterwarnings("ignore:.*not used in full")
def test_many_existential_axioms_beside_functional_properties_take_few_steps(tmp_path):
    lines = [
        ":topping a owl:InverseFunctionalProperty ; owl:inverseOf :on ; rdfs:domain :Pizza .",
        ":heat a owl:FunctionalProperty . :lunch a :P0 ; :topping :ham . :ham a :T0 .",
    ]
    for n in range(12):
        lines.append(f":P{n} rdfs:subClassOf [ owl:onProperty :topping ; owl:someValuesFrom :T{n} ] .")
        lines.append(f":T{n} rdfs:subClassOf [ owl:onProperty :heat ; owl:someValuesFrom :Hot ] .")
    (path := tmp_path / "o.ttl").write_text(HEADER + "\n".join(lines))
    answers = whyso.load(path, limits=whyso.Limits(grounding=20_000)).query("Pizza(lunch)", "Pizza(ham)")
    assert [answer.value for answer in answers.values()] == [True, False]


@pytest.mark.filterwarnings("ignore:.*not used in full")
@pytest.mark.parametrize(
    "aside",
    [
        ":B :authors (:x :y)",
        "[] rdf:subject :B ; rdf:predicate :p",
        ":B a owl:Class ; owl:sameAs b:Elsewhere",
        ":B rdfs:subClassOf rdfs:Class",
        ':B rdfs:description "a class"',
    ],
)
def test_data_that_only_mentions_a_name_puts_no_answer_in_doubt(aside):
    kb = turtle(f"@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . :x a :B ; :p :y . {aside} .")
    assert list(kb.query("B", "p")) == ["B(x)", "p(x, y)"]


@pytest.mark.filterwarnings("ignore:.*not used in full")
@pytest.mark.parametrize("others", [0, 250])
def test_the_bound_follows_what_rules_cases_and_a_memory_add(tmp_path, others):
    (tmp_path / "o.ttl").write_text(HEADER + OPEN + "".join(f":s{n} a :Stone ." for n in range(others)))
    rules = "ask legs: number\nif legs = 4 then Pet(tom)\nif Stone(X) and X = s then Pet(X)\nfact Stone(s)"
    (tmp_path / "m.kb").write_text(f'use "o.ttl"\n{rules}')
    kb = whyso.load(tmp_path / "m.kb")
    assert kb.query("Dog(tom)", given={"legs": 2})["Dog(tom)"].value is False
    assert kb.query("Dog(pebble)")["Dog(pebble)"].value is False
    assert kb.query("Dog(al)", given={"Pet(al)": False})["Dog(al)"].value is False
    assert list(kb.query("Dog(tom)")["Dog(tom)"].missing) == ["legs"]
    for goal, given in {"Dog(tom)": {"legs": 4}, "Dog(al)": {"Pet(al)": True}, "Dog(s)": {}}.items():
        with pytest.raises(whyso.ModelError, match="cannot apply"):
            kb.query(goal, given=given)
    memory = kb.memory()
    assert memory.query("Dog(al)")["Dog(al)"].value is False
    memory.tell("Pet(al)")
    with pytest.raises(whyso.ModelError, match="cannot apply"):
        memory.query("Dog(al)")
    with pytest.raises(whyso.CaseError, match="nothing is both Cat and Barker"):
        memory.tell("Cat(rex)")


def test_a_rule_that_concludes_from_a_doubt_passes_it_through_the_ontology(tmp_path):
    kb = beside_open_axioms(tmp_path, "if Dog(rex) then Owner(pebble)")
    with pytest.raises(whyso.ModelError, match="cannot apply"):
        kb.query("Person(pebble)")
    kb = beside_open_axioms(tmp_path, "if Barker(X) and not Dog(X) then Owner(X)")
    with pytest.raises(whyso.ModelError):
        kb.query("Owner(rex)")


def test_unsupported_axioms_may_be_ignored(tmp_path):
    kb = beside_open_axioms(tmp_path, "fact ignore_unsupported_axioms")
    assert kb.query("Dog(rex)")["Dog(rex)"].value is False


@pytest.mark.filterwarnings("ignore:1 axiom is")
@pytest.mark.parametrize(
    "axiom",
    [
        ":o owl:imports <http://example.invalid/more>",
        "[ owl:complementOf :C ] rdfs:subClassOf :B",
        "[ owl:onProperty :p ; owl:someValuesFrom xsd:integer ] rdfs:subClassOf :B . :x :p 3",
        "[] a swrl:Imp ; swrl:head ([ swrl:classPredicate :B ])",
    ],
)
def test_an_axiom_that_could_put_anything_in_a_class(axiom):
    kb = turtle(f"@prefix swrl: <http://www.w3.org/2003/11/swrl#> . {axiom} . :x a :A . :y a :B .")
    assert kb.query("B(y)")["B(y)"].value is True
    assert kb.query("B(x)", given={"ignore_unsupported_axioms": True})["B(x)"].value is False
    for goal in ("B(x)", "B"):
        with pytest.raises(whyso.ModelError, match="cannot apply"):
            kb.query(goal)


def test_the_half_of_an_equivalence_that_is_a_rule_applies():
    with pytest.warns(UserWarning):
        kb = turtle(
            ":Parent owl:equivalentClass [ owl:intersectionOf (:Person [ owl:onProperty :child ; "
            "owl:someValuesFrom :Person ]) ] . :a a :Person ; :child :b . :b a :Parent ."
        )
    assert set(kb.query("Parent")) == {"Parent(a)", "Parent(b)"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            ":A owl:disjointWith :B . :C rdfs:subClassOf :B . :x a :A, :C",
            "(?s)both A and B.*C is a kind of B",
        ),
        (":p a owl:FunctionalProperty . :x :p 1, 2", "(?s)at most one value.*1 != 2|2 != 1"),
        (':p rdfs:range xsd:positiveInteger . :x :p "a"', "the range of p"),
        (":x a owl:Nothing . :x :p :y", "x is Nothing"),
        (
            "[] a owl:NegativePropertyAssertion ; owl:sourceIndividual :x ; owl:assertionProperty :p ; "
            "owl:targetValue 0 . :x :p 0",
            "it is not so that x p 0",
        ),
    ],
)
def test_a_contradiction_is_an_error_with_its_proof(text, words):
    with pytest.raises(whyso.CaseError, match=words):
        turtle(f"{text} .").query("unsupported_axiom")


def test_a_memory_refuses_a_contradiction():
    memory = whyso.load(EXAMPLES / "pets.ttl").memory()
    with pytest.raises(whyso.CaseError, match="nothing is both Cat and Dog"):
        memory.tell("collie(tom)")
    memory.update(retract=["cat(tom)"], tell=["collie(tom)"])
    assert set(memory.query("DogOwner")) == {"DogOwner(ann)", "DogOwner(bob)"}


def test_entities_are_expanded_but_never_read_from_outside(tmp_path):
    assert list(whyso.loads(XML.format(entities='<!ENTITY name "king">'), "o.owl").query("name")) == [
        "name(rex, king)"
    ]
    (tmp_path / "outside.txt").write_text("king")
    outside = f'<!ENTITY name SYSTEM "{(tmp_path / "outside.txt").as_uri()}">'
    with pytest.raises(whyso.ModelError, match=r"o.owl:4.*external entity"):
        whyso.loads(XML.format(entities=outside), "o.owl")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no triples"),
        (f"{HEADER}:x :p :y .\n:x nope:p :y .", r"o.owl:5:.*not bound"),
        (f'{HEADER}:x :p "open', "not valid Turtle"),
        (f"{HEADER}:x :p <\\UFFFFFFFF> .", "not valid Turtle"),
        (f"{HEADER}:x :p {'[ :p ' * 2000}", "not valid Turtle"),
        (f'{HEADER}:x :p "many"^^xsd:integer .', "o.owl:4.*not a valid integer"),
        (XML.format(entities='<!ENTITY name "a">')[:-12], "not well-formed XML"),
        ("Prefix(:=<http://example.org/>)\nOntology()", "Turtle or RDF/XML"),
        ('<?xml version="1.0"?>\n<Ontology><Prefix name=""/></Ontology>', "Turtle or RDF/XML"),
    ],
    ids=range(9),
)
def test_a_faulty_file_is_refused_at_its_place(text, words):
    with pytest.raises(whyso.ModelError, match=f"(?s){words}"):
        whyso.loads(text, "o.owl")


def has_value(name, value):
    return f"[ owl:onProperty :p ; owl:hasValue {value} ] rdfs:subClassOf :{name} ."


@pytest.mark.parametrize(
    ("one", "other", "spelt"),
    [
        ('"gift"@de', '"gift"@en', "gift@de"),
        ('"gift"@de', '"gift"', "gift@de"),
        ('"5"^^:kg', '"5"^^:lb', "5^^kg"),
        ('"http://a"^^xsd:anyURI', '"http://a"', "http://a^^anyURI"),
        ('"rex"', ":rex", "rex^^string"),
        ('"rex"@en', ":rex", "rex@en"),
        ('"gift"@de', '"gift", "gift@de"', "gift@de_"),
    ],
)
def test_different_things_with_the_same_words_stay_different(one, other, spelt):
    with pytest.warns(UserWarning, match=re.escape(f'o.ttl:4: "{spelt}"')):
        kb = turtle(f":a :p {one} . :b :p {other} . {has_value('One', one)}")
    assert list(kb.query("One")) == ["One(a)"]
    assert len(kb.query(f'p(X, "{spelt}")')) == 1


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ('"a"@en-GB', '"a"@en-gb'),
        ('"a"', '"a"^^xsd:NCName'),
        ('"a"@en', '"a@en"^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#PlainLiteral>'),
    ],
)
def test_one_value_may_be_written_in_two_ways(one, other):
    kb = turtle(f":p a owl:FunctionalProperty . :x :p {one}, {other} . {has_value('One', one)}")
    assert list(kb.query("One", "p")) == ["One(x)", "p(x, a)"]


@pytest.mark.filterwarnings("ignore:different things")
@pytest.mark.parametrize(
    "axioms",
    [
        ":p rdfs:range :Found",
        ":p owl:inverseOf :q . :q rdfs:domain :Found",
        ":p rdfs:subPropertyOf :q . :q rdfs:range :Found",
        ":p a owl:SymmetricProperty ; rdfs:domain :Found",
        ":q owl:propertyChainAxiom (:r :p) ; rdfs:range :Found . :z :r :x",
        ":x a [ owl:onProperty :p ; owl:allValuesFrom :Found ]",
        '[ owl:oneOf ("rex") ] rdfs:subClassOf :Found',
    ],
)
def test_nothing_is_concluded_of_an_individual_from_text_that_spells_it(axioms):
    kb = turtle(f':rex a :Dog . :x :p "rex" . {axioms} .')
    assert kb.query("Found(rex)")["Found(rex)"].value is False


@pytest.mark.filterwarnings("error::UserWarning")
def test_text_keeps_its_words_where_nothing_could_confuse_it():
    kb = turtle(
        ':Rex a :Dog ; :p "Rex"@en ; rdfs:label "Rex"@de .'
        + ":p a owl:FunctionalProperty ; rdfs:range xsd:string ."
        + has_value("One", '"Rex"@en')
    )
    assert list(kb.query("One", "p")) == ['One("Rex")', 'p("Rex", "Rex")']


def test_a_property_of_both_text_and_individuals_follows_same_as():
    kb = turtle(':x :p "a", :rex . :rex owl:sameAs :king .')
    assert set(kb.query("p")) == {"p(x, a)", "p(x, rex)", "p(x, king)"}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("datatype", "inside", "outside"),
    [
        *(("string", f'"a"^^xsd:{name}', "1") for name in ("NCName", "Name", "NMTOKEN", "ID", "language")),
        ("NCName", '"é-1"', '"a:b"'),
        ("Name", '"a:b"', '"1a"'),
        ("NMTOKEN", '"1a"', '"a b"'),
        ("token", '"a b"', '"a  b"'),
        ("normalizedString", '"a  b"', '"a\\tb"'),
        ("language", '"de-CH"', '"de_CH"'),
        ("duration", '"P1D"^^xsd:dayTimeDuration', '"P1D"'),
        ("dateTime", '"2026-04-06T10:00:00Z"^^xsd:dateTimeStamp', '"2026-04-06"^^xsd:date'),
        ("decimal", '"3"^^xsd:byte', "true"),
    ],
)
def test_a_range_admits_the_values_of_derived_datatypes(datatype, inside, outside):
    assert len(turtle(f":p rdfs:range xsd:{datatype} . :x :p {inside} .").query("p")) == 1
    with pytest.raises(whyso.CaseError, match="the range of p"):
        turtle(f":p rdfs:range xsd:{datatype} . :x :p {outside} .").query("p")


def test_a_datatype_of_the_authors_own_is_no_contradiction():
    with pytest.warns(UserWarning, match="the range of p is string"):
        assert len(turtle(':p rdfs:range xsd:string . :x :p "a"^^:code .').query("p")) == 1


def test_a_consultation_waits_for_what_could_contradict_the_ontology(tmp_path):
    (tmp_path / "pets.ttl").write_text(f"{HEADER}:Cat owl:disjointWith :Dog . :tom a :Cat .")
    rules = 'use "pets.ttl"\nask all dog(X)\nask pay: number\nlet approve = pay > 100\ngoal approve'
    (tmp_path / "m.kb").write_text(rules)
    talk = whyso.load(tmp_path / "m.kb").consult().answer(500)
    assert talk.question.name == "dog"
    assert str(talk.question.why).startswith("whether the facts contradict the ontology is not checked yet")
    assert talk.answer(["rex"]).answers["approve"].missing == []
    with pytest.raises(whyso.CaseError, match=r"(?s)contradict.*tom") as raised:
        talk.answer(["tom"])
    assert str(Refusal.of(raised.value).for_the_public()) == "the facts contradict the ontology"


@pytest.mark.filterwarnings("ignore:1 axiom")
def test_the_public_is_not_shown_an_axiom_that_has_the_word_refuse():
    kb = turtle("[ owl:complementOf :refuse ] rdfs:subClassOf :B . :x a :A .")
    with pytest.raises(whyso.ModelError, match="cannot apply") as raised:
        kb.query("B(x)")
    assert Refusal.of(raised.value).for_the_public().problems[0]["cause"] == NOT_WORKED_OUT[0]
