"""Lists and records. `list` and `first` are judged by `sorted`, and under chance by listing worlds."""

import pickle
import random
from collections import Counter
from datetime import date
from itertools import product

import polars as pl
import pytest
from forward.directions import backward, forward

import whyso
from whyso.language.types import ListValue, RecordValue
from whyso.language.types.compound import DEEPEST

NAMES = ["ann", "bo", "cy", "di"]
TIE = "tie"


def value(model, goal, **given):
    return whyso.loads(model).query(goal, given=given)[goal].value


@pytest.mark.parametrize(
    ("goal", "wanted"),
    [
        ("[]", []),
        ('[1, yes, red, "A b", 2020-01-02, no value]', [1, True, "red", "A b", date(2020, 1, 2), None]),
        ("{a: [x, x / 4], `b c`: {}}", {"a": [2, 0.5], "b c": {}}),
        ("{a: {b: x}}.a.b + 1", 3),
        ("{a: x, b: u}.a", 2),
        ("{a: x, b: 1 / 0}.a", 2),
        ("(if x > 1 then {a: 1, b: u} else {a: u, b: u}).a", 1),
        ("length([u, u])", 2),
        ("[item(xs, 1), item(xs, -2), item(xs, 0), item(xs, 5), item(xs, x)]", [3, 1, None, None, 1]),
        ("[length(xs), count(xs), sum(xs), min(xs), max(xs), mean([1, x])]", [4, 3, 5, 1, 3, 1.5]),
        ("[sum([]), max([]), mean([])]", [0, None, None]),
        ("[1 in xs, x in xs, x not in xs]", [True, False, True]),
        ("[[1] = [1, 1], [x, no value] = [2, no value], {a: 1, b: x} = {b: 2, a: 1}]", [False, True, True]),
        ("[sqrt(x) ^ 2] = [2]", True),
        ("[sqrt(x) ^ 2]", [2]),
        ("list(X * 2 where X in xs)", [6, 2, 2]),
        ("list([A, B] where A in [2, 1] and B in [5, 5])", [[2, 5], [2, 5], [1, 5], [1, 5]]),
        ("list(N * N where N in -1 to 1)", [1, 0, 1]),
        ("list(X where X in xs by X)", [1, 1, 3]),
        ("first(X where X in xs by X)", 1),
        ("first(X where X in xs and X > 9 by X)", None),
        ("count(N where N in 1 to 3 and N in xs)", 2),
        ("[every(X > 1 where X in xs), some(X > 1 where X in xs)]", [False, True]),
        ("concatenated([[1], [], xs])", [1, 3, 1, 1, None]),
        ("[listed([]), listed([a]), listed([a, b]), listed(xs)]", ["", "a", "a and b", "3, 1 and 1"]),
        ("[has_value(item(xs, 4)), has_value(x)]", [False, True]),
        ('list(X where X in ["Zoe", "émile", "bo", 10, 9] by X)', [9, 10, "bo", "émile", "Zoe"]),
        ("list(R.n where R in [{n: 1}, {n: 2, k: 1}, {n: 3, k: 2}] by R.k descending)", [3, 2, 1]),
    ],
)
def test_expressions(goal, wanted):
    model = "ask x: number\nask u: number\nask xs: list of number"
    assert repr(value(model, goal, x=2, xs=[3, 1, 1, None])) == repr(wanted)


def test_yes_is_not_one():
    assert ListValue([1]) != ListValue([True]) and RecordValue({"a": 0}) != RecordValue({"a": False})
    kb = whyso.loads("ask v: any value\nlet same = v = [1]\nlet both = [[1], [yes], v]")
    answers = kb.query("same", "both", given={"v": [True]})
    assert answers["same"].value is False and repr(answers["both"].value) == "[[1], [True], [True]]"


@pytest.mark.parametrize(
    ("one", "other", "is_equal"),
    [
        ({"a": 1, "b": [2]}, {"b": [2], "a": 1}, True),
        ([0, [1]], [False, [True]], False),
        ([], {}, False),
        ([None], [], False),
        (["a"], ["A"], False),
    ],
)
def test_equality_of_inputs(one, other, is_equal):
    assert value("ask v: any value\nask w: any value", "v = w", v=one, w=other) is is_equal


def test_a_field_of_a_rule_with_a_default_waits_for_no_other():
    model = "ask a: number\nask b: number\nif a > 5 then r = {x: a, y: b}\ndefault r = {x: 0, y: b}"
    assert [value(model, "r.x", a=a) for a in (7, 1)] == [7, 0]


def test_a_value_is_itself_after_pickling():
    held = RecordValue({"a": ListValue([1, None]), "b": "x"})
    assert pickle.loads(pickle.dumps(held)) == held


def test_types_are_inferred_through_lists_and_fields():
    model = """
ask grade: ordered low, middle, high
fact tariff = {fee: 2, open: yes, since: 2020-01-01}
let graded = [{g: grade}]
let good = item(graded, 1).g > low
let by_grade = list(G where G in grades by G descending)
let grades: list of ordered low, middle, high = [middle, low, high]
if tariff.open and year(tariff.since) = 2020 then fee = tariff.fee * 2
"""
    answers = whyso.loads(model).query("good", "by_grade", "fee", given={"grade": "middle"})
    assert [answer.value for answer in answers.values()] == [True, ["high", "middle", "low"], 4]


def test_words_that_were_free_keep_their_meaning():
    model = """
ask by: number
ask descending: number
fact list(a) = 1, first(a) = 2, item(a, b) = 3, length(a) = 4, listed(a) = 5
let total = list(a) + first(a) + item(a, b) + length(a) + listed(a) + sum(by where descending > 0)
let gear: one of umbrella, nothing, null, list = nothing
"""
    assert value(model, "total", by=10, descending=1) == 25 and value(model, "gear") == "nothing"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("let r = {age: 1}\nlet x = r.agee", 'r has no field "agee"'),
        ("let r = {a: 1, a: 2}", "the field a is written twice"),
        ("let r: {a: number} = {b: 1}", 'r has no field "b"'),
        ("let l: list of number = [red]", '"red" is never asked'),
        ("let l: list of one of red, blue = [read]", '"read" is not a value of an item of l'),
        ("fact l = [1, 20]\nlet l: list of number to 9", r"\[1, 20\] is not a value of l"),
        ("ask n: number\nlet x = n.a", "n is a number, but a record is needed"),
        ("ask l: list of {a: number}\nlet x = l.a", "take one item with item"),
        ("ask l: list of text\nlet x = sum(l)", "sum needs numbers"),
        ("ask l: list of number\nlet x = l + 1", "but a number is needed"),
        ("ask l: list of number\nlet x = l < [1]", "has no order"),
        ("ask n: number\nlet x = 1 in n", "n is a number, but a list is needed"),
        ("ask n: number\nlet x = n = no value", "has_value"),
        ("fact p(a)\nlet x = list(X, X where p(X))", "list takes one item"),
        ("fact p(a)\nlet x = sum(1 where p(X) by X)", 'expected "\\)"'),
        ("let r = {a: 1}\nif yes then r.a = 2", "r.a is not a field of an input"),
        (f"ask l: {'list of ' * 50} number", "nested more than"),
    ],
)
def test_mistakes_are_found_on_loading(model, message):
    with pytest.raises(whyso.ModelError, match=message):
        whyso.loads(model)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("ask n: number\nlet x: list of number to 9 = [n]", r"\[10\] does not fit"),
        ("ask n: number\nlet r: {a: number to 9} = {a: n}\nlet x = r.a", "10 does not fit"),
        ("ask n: any value\nlet x = n.a", "10 is not a record"),
        ("ask n: any value\nlet x = sum(X where X in n)", "10 is not a list"),
        ("ask n: number\nlet l(K) = if K = 0 then [] else [l(K - 1)]\nlet x = l(n * 4)", "nested more than"),
        (
            "ask n: number\nlet l(K) = if K = 0 then [1] else [l(K - 1), l(K - 1)]\nlet x = l(n * 3)",
            "more than 1,000,000 values",
        ),
        ("ask n: number\nif n > 1 or length(list(1 where x)) = 0 then x", "cycle"),
        ("ask n: number\nfact sale(3), sale(3)\nlet x = list(A where sale(A))", "would count it once"),
    ],
)
def test_faults_in_a_case(model, message):
    with pytest.raises(whyso.ModelError, match=message):
        value(model, "x", n=10)


def ordered(members, directions):
    """Each member is a name, an item and keys. Names break ties."""
    members = sorted(members)
    for place in reversed(range(len(directions))):
        members.sort(key=lambda member: member[2][place], reverse=directions[place])
    firsts = {
        item for _, item, keys in members if keys[: len(directions)] == members[0][2][: len(directions)]
    }
    return [item for _, item, _ in members], TIE if len(firsts) > 1 else next(iter(firsts), None)


def definitions(directions):
    keys = ", ".join(f"k{n}(P)" + " descending" * down for n, down in enumerate(directions))
    inside = f"v(P) where person(P) and on(P){' by ' * bool(keys)}{keys}"
    return f"let all = list({inside})\nlet top = first({inside})\n"


def draw(rng):
    return {
        name: (rng.random() < 0.7, rng.randrange(3), (rng.randrange(2), rng.randrange(3))) for name in NAMES
    }


def judged(people, directions):
    return ordered([(name, item, keys) for name, (on, item, keys) in people.items() if on], directions)


def entries(people):
    found = {}
    for name, (on, item, (k0, k1)) in people.items():
        found |= {f"on({name})": on, f"v({name})": item, f"k0({name})": k0, f"k1({name})": k1}
    return found


def facts(stated, rng):
    lines = [
        f"fact {key} = {entry}".replace("True", "yes").replace("False", "no") for key, entry in stated.items()
    ]
    return "\n".join(rng.sample(lines, len(lines))) + "\n"


def outcome(kb, given):
    try:
        top = kb.query("top", given=given)["top"].value
    except whyso.ModelError as error:
        assert "tie for first place" in str(error)
        top = TIE
    return kb.query("all", given=given)["all"].value, top


PEOPLE = f"fact {', '.join(f'person({name})' for name in reversed(NAMES))}\n"
ASKED = "ask on(P): yes/no\nask v(P): number\nask k0(P): number\nask k1(P): number\n"
DIRECTIONS = [(), (False,), (True,), (False, True), (True, False)]


@pytest.mark.parametrize("directions", DIRECTIONS)
def test_members_and_keys_that_depend_on_the_case(directions):
    rng, kb = random.Random(str(directions)), whyso.loads(PEOPLE + ASKED + definitions(directions))
    cases = [draw(rng) for _ in range(60)]
    wanted = [judged(people, directions) for people in cases]
    assert [outcome(kb, entries(people)) for people in cases] == wanted
    assert not kb.query("all", "top", given=entries(cases[[top for _, top in wanted].index(1)])).plan.guards
    table = pl.DataFrame(list(map(entries, cases)))
    assert kb.score(table, "all")["all"].to_list() == [whole for whole, _ in wanted]
    tops = kb.score(table, "top", errors="column")
    assert [TIE if error else top for top, error in tops.rows()] == [top for _, top in wanted]


@pytest.mark.parametrize("directions", DIRECTIONS)
@pytest.mark.parametrize("direction", [forward, backward])
def test_facts_in_any_order(directions, direction):
    rng = random.Random(str(directions))
    for people in (draw(rng) for _ in range(8)):
        with direction():
            kb = whyso.loads(PEOPLE + facts(entries(people), rng) + definitions(directions))
            assert outcome(kb, {}) == judged(people, directions)


@pytest.mark.parametrize("direction", [forward, backward])
def test_lists_in_rules_over_facts(direction):
    model = """
fact child(a, y), child(a, x), child(b, z), tags(a) = [p, q, p], tags(b) = []
if child(P, _) then family(P) = {head: P, children: list(C where child(P, C)), spare: no value}
if T in tags(P) then tagged(P, T)
if child(P, _) then size(P) = count(T where T in tags(P)) + length(family(P).children)
"""
    with direction():
        answers = whyso.loads(model).query("family", "tagged", "size")
    assert {key: answer.value for key, answer in answers.items()} == {
        "family(a)": {"head": "a", "children": ["x", "y"], "spare": None},
        "family(b)": {"head": "b", "children": ["z"], "spare": None},
        "tagged(a, p)": True,
        "tagged(a, q)": True,
        "size(a)": 5,
        "size(b)": 1,
    }


def test_under_chance():
    model = PEOPLE + "if person(P) then on(P) with chance 0.25\nask v(P): number\nask k0(P): number\n"
    model += "chance k1(P): 0 0.5, 1 0.5\n" + definitions((True, False)).replace("k1(P))", "k1(P), P)")
    items, keys = dict(zip(NAMES, (1, 1, 2, 3), strict=True)), dict(zip(NAMES, (0, 1, 1, 0), strict=True))
    lists, tops = Counter(), Counter()
    for ons, draws in product(product((False, True), repeat=4), product((0, 1), repeat=4)):
        people = {n: (on, items[n], (keys[n], k)) for n, on, k in zip(NAMES, ons, draws, strict=True)}
        whole, _ = judged(people, (True, False))
        chance = 0.25 ** sum(ons) * 0.75 ** (4 - sum(ons)) / 16
        lists[str(whole)] += chance
        tops.update({whole[0]: chance} if whole else {})
    given = {f"v({n})": items[n] for n in NAMES} | {f"k0({n})": keys[n] for n in NAMES}
    answers = whyso.loads(model).query("all", "top", given=given)
    assert answers["all"].to_dict()["probability"] == pytest.approx(dict(lists))
    assert answers["top"].probability == pytest.approx(dict(tops))


def test_a_tie_that_has_a_chance_names_both():
    kb = whyso.loads("fact p(a), p(b)\nif p(X) then on(X) with chance 0.5\nlet top = first(X where on(X))")
    with pytest.raises(whyso.ModelError, match="a and b tie"):
        kb.query("top")


def test_only_what_matters_is_missing():
    kb = whyso.loads(PEOPLE + ASKED + definitions((False,)))
    given = {"on(ann)": False, "on(bo)": True, "on(cy)": False, "v(bo)": 1, "v(di)": 2, "k0(di)": 0}
    for goal in ("all", "top"):
        assert sorted(kb.query(goal, given=given)[goal].missing) == ["k0(bo)", "on(di)"]


FAMILY = """
ask all member(Person)
ask born(Person): date
let by_age = list(P where member(P) by born(P), P)
let eldest = first(P where member(P) by born(P))
"""


def test_members_of_a_case():
    kb = whyso.loads(FAMILY)
    assert kb.query("by_age")["by_age"].missing == ["member"]
    twins = [{"person": name, "born": "2010-01-01"} for name in ("Quin", "Kit")]
    family = {"member": [*twins, {"person": "Zoe", "born": "1990-01-01"}]}
    answers = kb.query("listed(by_age)", "eldest", given=family)
    assert [answer.value for answer in answers.values()] == ["Zoe, Kit and Quin", "Zoe"]
    with pytest.raises(whyso.ModelError, match='"Quin" and "Kit" tie'):
        kb.query("eldest", given={"member": twins})


def test_a_memory_keeps_a_list_up_to_date():
    memory = whyso.loads(FAMILY).memory()
    memory.tell("member(bo)", "born(bo) = 2010-01-01")
    seen = []
    memory.on("by_age", appears=lambda found: seen.append(found.value))
    memory.tell("member(al)", "born(al) = 2012-01-01")
    assert seen[-1] == ["bo", "al"]


def test_walking_a_list_pins_only_its_length():
    kb = whyso.loads("""
ask basket: list of {name: text, count: whole number}
fact price(tea) = 2, price(jam) = 3, taxed(jam)
let bill = sum(price(L.name) * L.count where L in basket)
let taxes = count(N where N in list(L.name where L in basket) and taxed(N))
""")
    baskets = [[("tea", 1), ("Jam", 2)], [("jam", 5), ("jam", 1)]]
    cases = [{"basket": [{"name": name, "count": n} for name, n in basket]} for basket in baskets]
    one, other = (kb.query("bill", "taxes", given=case) for case in cases)
    assert [answers[goal].value for answers in (one, other) for goal in answers] == [8, 1, 18, 2]
    assert one.plan is other.plan


def test_an_explanation_shows_the_list_and_the_items_that_count():
    kb = whyso.loads("ask xs: list of number\nlet big = count(X where X in xs and X > 1)")
    lines = str(kb.query("big", given={"xs": [1, 2, 3]})["big"].explain()).splitlines()
    assert [line.strip(" │├└─") for line in lines[-3:]] == [
        "xs = [1, 2, 3], as given",
        "2 in xs and 2 > 1",
        "3 in xs and 3 > 1",
    ]


def test_a_python_function_is_given_plain_lists():
    kb = whyso.loads("let x = middle([1 / 2, {a: 3}])", functions={"middle": lambda xs: xs[0] + xs[1]["a"]})
    assert kb.query("x")["x"].value == 3.5


def test_a_case_cannot_be_too_deep_or_endless():
    kb, nested, endless = whyso.loads("ask v: any value\nlet n = length(v)"), [], []
    for _ in range(DEEPEST - 1):
        nested = [nested]
    endless.append(endless)
    assert kb.query("n", given={"v": nested})["n"].value == 1
    for wrong in ([nested], endless):
        with pytest.raises(whyso.CaseError, match="nested more than"):
            kb.query("n", given={"v": wrong})
    with pytest.raises(whyso.CaseError, match="more than 1,000,000"):
        kb.query("n", given={"v": range(10**12)})


def test_a_field_of_rules_that_exclude_each_other_waits_for_no_other_field():
    kb = whyso.loads(
        "ask n: number\nask other: number\n"
        "if n < 5 then r = {a: 1, b: other}\nif n >= 5 then r = {a: 2, b: other}"
    )
    assert [kb.query("r.a", given={"n": n})["r.a"].value for n in (4, 5)] == [1, 2]
    assert kb.query("r.a")["r.a"].missing == ["n"]
