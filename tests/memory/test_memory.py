"""Telling, retracting and acting."""

import random
from dataclasses import dataclass, field
from typing import NamedTuple

import pytest
from forward.directions import forward

import whyso

FAMILY = """
ask all parent(A, B)
ask all banned(Person)
ask age(Person): number from 0
fact known_as(ann, "Ann Lee")
if parent(X, Y) then ancestor(X, Y)
if ancestor(X, Y) and parent(Y, Z) then ancestor(X, Z)
if ancestor(X, _) and not banned(X) then heirs(X) = count(Y where ancestor(X, Y))
if banned(X) then watched(X)
require not parent(ann, ann) "Nobody is their own parent"
"""


def values(source, goal, **given):
    answers = source.query(goal, given=given) if given else source.query(goal)
    return {key: answer.value for key, answer in answers.items()}


def logged(memory, goal):
    log = []
    memory.on(goal, appears=lambda c: log.append(f"+{c}"), withdrawn=lambda c: log.append(f"-{c}"))
    return log


@pytest.mark.parametrize("seed", range(4))
def test_a_memory_and_its_actions_follow_a_fresh_case(seed):
    rng, kb = random.Random(seed), whyso.loads(FAMILY)
    facts, seen = {"parent": set(), "banned": set()}, {}
    with forward():
        memory = kb.memory()
        memory.on(
            "heirs", appears=lambda c: seen.update({c.goal: c.value}), withdrawn=lambda c: seen.pop(c.goal)
        )
        for _ in range(40):
            name = rng.choice(["parent", "parent", "banned"])
            people = tuple(rng.sample("abcde", 2 if name == "parent" else 1))
            (memory.retract if people in facts[name] else memory.tell)((name, *people))
            facts[name] ^= {people}
            case = {name: sorted(members) for name, members in facts.items()}
            assert seen == values(kb, "heirs", **case)
            assert values(memory, "watched") == values(kb, "watched", **case)


def test_only_what_a_change_bears_on_is_worked_out_again():
    calls = []
    text = (
        FAMILY + "if ancestor(X, Y) and counted(Y) then kin(X, Y)\nlet pairs = count(X, Y where kin(X, Y))\n"
    )
    memory = whyso.loads(text, functions={"counted": lambda y: calls.append(y) is None}).memory()
    memory.tell({"parent": [(n // 2, n) for n in range(2, 512)]})
    log = logged(memory, "pairs")
    calls.clear()
    memory.tell("banned(3)")
    assert values(memory, "pairs") == {"pairs": 3586}
    assert not calls
    memory.retract("parent(255, 511)")
    assert log == ["+pairs = 3586", "-pairs = 3586", "+pairs = 3578"]


def test_every_form_of_fact():
    kb = whyso.loads(FAMILY)
    memory = kb.memory()
    memory.tell(
        "parent(ANN, bo)", ("parent", "Bo", "cy"), {"parent": [["cy", "a = b"]], "age(bo)": 9}, "age(cy) = 2"
    )
    assert values(memory, "heirs(ann)") == {"heirs(ann)": 3}
    assert values(memory, "age(bo) + age(cy)") == {"age(bo) + age(cy)": 11}
    memory.retract('parent(cy, "a = b")', "age(bo)", 'known_as(ann, "Ann Lee")', "banned(nobody)")
    assert values(memory, "heirs(ann)") == {"heirs(ann)": 2}
    assert memory.query("age(bo)")["age(bo)"].missing == ["age(bo)"]
    assert (len(memory.query("known_as")), len(kb.query("known_as"))) == (0, 1)


def test_answers_and_conclusions_keep_their_moment():
    memory, gone = whyso.loads(FAMILY).memory(), []
    memory.tell("parent(ann, bo)")
    memory.on("ancestor(X, bo)", withdrawn=gone.append)
    before = memory.query("ancestor(ann, bo)")["ancestor(ann, bo)"]
    memory.retract("parent(ann, bo)")
    assert "parent(ann, bo) = yes, a fact" in str(before.explain())
    assert "a fact" in str(gone[0].explain())
    assert gone[0].variables == {"X": "ann"}
    assert "does not apply" in str(memory.explain("ancestor(ann, bo)"))


@pytest.mark.parametrize(
    ("fact", "words"),
    [
        ("parnet(a, b)", 'did you mean "parent"'),
        ("parent", "needs arguments"),
        (("parent", "a"), "does not fit"),
        (("parent", "a", None), "the B of parent"),
        ("age(bo)", "needs a value"),
        ("age(bo) = -1", r"age\(bo\)"),
        ({"parent(x, y)": False}, "told twice"),
        (["parent(a, b)"], r"tell\(\*facts\)"),
        ("parent(ann, ann)", "their own parent"),
        ("heirs(x) = 7", "makes it"),
    ],
)
def test_a_refused_update_changes_nothing(fact, words):
    memory = whyso.loads(FAMILY).memory()
    log = logged(memory, "heirs")
    memory.tell("banned(z)")
    with pytest.raises(whyso.Error, match=words):
        memory.update(tell=["parent(x, y)", fact], retract=["banned(z)"])
    assert (log, values(memory, "ancestor"), list(memory.query("watched"))) == ([], {}, ["watched(z)"])


def test_an_action_that_raises_loses_no_fact_and_no_other_action():
    memory, done = whyso.loads(FAMILY).memory(), []

    def act(conclusion):
        done.append(conclusion["X"])
        if conclusion["X"] == "a":
            raise OSError("no line")

    memory.on("watched(X)", appears=act)
    with pytest.raises(OSError, match="no line"):
        memory.tell("banned(a)", "banned(b)")
    assert (done, len(memory.query("watched"))) == (["a"], 2)
    memory.resume()
    assert done == ["a", "b"]


def test_a_watch_ends_if_its_first_action_raises():
    memory, calls = whyso.loads(FAMILY).memory(), []
    memory.tell("banned(a)", "banned(b)")
    with pytest.raises(ZeroDivisionError):
        memory.on("watched(X)", appears=lambda each: calls.append(each) or 1 / 0)
    memory.tell("banned(c)")
    assert len(calls) == 1


def test_actions_may_tell_but_not_for_ever():
    memory = whyso.loads(FAMILY, limits=whyso.Limits(recursion=2000)).memory()
    memory.on("ancestor(a, Y)", appears=lambda c: memory.tell(("banned", c["Y"])))
    log = logged(memory, "watched")
    memory.tell("parent(a, b)", "parent(b, c)")
    assert log == ["+watched(b)", "+watched(c)"]
    with pytest.raises(whyso.LimitError, match=r"set each other off 20 times.*watched\(z\)"):
        memory.on(
            "watched(z)",
            appears=lambda _: memory.retract("banned(z)"),
            withdrawn=lambda _: memory.tell("banned(z)"),
        )
        memory.tell("banned(z)")


def test_what_is_told_of_a_chance_is_evidence():
    text = "chance rain: 0.2\nif rain then wet with chance 0.9\nif rain then slippery\n"
    memory = whyso.loads(text).memory()
    log = logged(memory, "probability(rain) > 0.5")
    memory.tell("wet")
    with pytest.raises(whyso.CaseError, match="impossible"):
        memory.tell("slippery = no")
    memory.retract("wet")
    assert log == ["+probability(rain) > 0.5", "-probability(rain) > 0.5"]
    with pytest.raises(whyso.Error, match="not certain"):
        memory.on("rain", appears=print)


class Customer(NamedTuple):
    name: str


@dataclass
class SalesOrder:
    id: int
    buyer: Customer
    amount: float | None
    tags: list[str] = field(default_factory=list)
    note: object = object


SHOP = """
ask all sales_order(Id)
ask all customer(Name)
ask all tags(Id, Tag)
ask buyer(Id): text
ask sales_order_amount(Id): number
if sales_order(O) and customer(buyer(O)) and (tags(O, rush) or sales_order_amount(O) > 100) then urgent(O)
"""


def test_an_object_is_told_replaced_and_retracted_whole():
    memory = whyso.loads(SHOP).memory()
    log = logged(memory, "urgent")
    order = SalesOrder(1, Customer("Ann"), 5, ["Rush", "gift"])
    memory.tell(order, order.buyer)
    order.tags, order.amount = ["gift"], None
    memory.tell(order)
    assert memory.query("urgent(1)")["urgent(1)"].missing == ["sales_order_amount(1)"]
    order.tags = []
    memory.retract(order)
    assert (log, values(memory, "tags")) == (["+urgent(1)", "-urgent(1)"], {})


def test_an_object_that_the_model_has_no_place_for():
    with pytest.raises(whyso.CaseError, match=r"ask all sales_order\(Id\)"):
        whyso.loads(FAMILY).memory().tell(SalesOrder(1, Customer("Ann"), 5))
    with pytest.raises(whyso.CaseError, match="Customer has no field for the Id"):
        whyso.loads("ask all customer(Id)").memory().tell(Customer("Ann"))


@pytest.mark.parametrize("model", ["ask stock(Item): number", "fact stock(nails) = 1"])
def test_retracting_another_value_leaves_the_fact(model):
    memory = whyso.loads(model).memory()
    memory.tell("stock(bolts) = 2")
    for _ in ("before it is seen", "after"):
        memory.retract("stock(bolts) = 7")
        assert memory.query("stock(bolts)")["stock(bolts)"].value == 2
    memory.retract("stock(bolts) = 2")
    assert memory.query("stock(bolts)")["stock(bolts)"].value is None


@pytest.mark.parametrize(
    ("model", "goal"),
    [
        ("ask p(X): yes/no", "p(a)"),
        ("ask all p(X) only if on\nfact on", "p(a)"),
        ("chance r: 0.2\nif r then p(a) with chance 0.5", "probability(p(a)) > 0.5"),
    ],
)
def test_the_models_own_fact_about_an_input_can_be_retracted(model, goal):
    memory = whyso.loads(f"{model}\nfact p(a)").memory()
    log = logged(memory, goal)
    memory.retract("p(a)")
    assert (log, values(memory, goal)[goal] is True) == ([f"+{goal}", f"-{goal}"], False)
    memory.tell("p(a)")
    assert (log[2:], values(memory, goal)) == ([f"+{goal}"], {goal: True})


@pytest.mark.parametrize("goal", ["big", "total(ann)", "sum(gross(P, S) where gross(P, S) > 0)"])
def test_an_input_beside_a_list_is_about_its_rows(goal):
    kb = whyso.loads(
        "ask all payslip(Person, Slip)\nask gross(Person, Slip): number\n"
        "if gross(P, S) > 1 then big(P, S)\nlet total(P) = sum(gross(P, S) where gross(P, S) > 0)"
    )
    memory, seen = kb.memory(), {}
    memory.on(goal, appears=lambda c: seen.update({c.goal: c.value}), withdrawn=lambda c: seen.pop(c.goal))
    case = {"payslip": [["ann", 1], ["bob", 2]], "gross(ann, 1)": 5, "gross(bob, 2)": 7}
    for more in (case, {"payslip": [*case["payslip"], ["ann", 3]]}):
        memory.tell(more)
        wanted = values(kb, goal, **case | more)
        assert values(memory, goal) == wanted
        assert seen == {key: value for key, value in wanted.items() if value}


def test_a_fact_can_be_denied_but_has_no_wildcards():
    memory = whyso.loads("ask open(Shop): yes/no").memory()
    memory.tell("not open(deli)")
    assert memory.query("open(deli)")["open(deli)"].value is False
    with pytest.raises(whyso.CaseError, match="stands for anything"):
        memory.retract("open(_)")


def test_an_amount_in_another_currency_cannot_be_told():
    memory = whyso.loads("ask pay: number\n  unit £\nlet twice = 2 * pay").memory()
    memory.tell({"pay": "£5"})
    with pytest.raises(whyso.CaseError, match="another currency"):
        memory.tell({"pay": "€6"})
    assert memory.query("twice")["twice"].value == 10
