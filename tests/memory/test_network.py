"""What a change costs, what the network lets go of, and where it leaves the answer to a query."""

from collections import namedtuple
from copy import copy
from fractions import Fraction

import pytest

import whyso
from whyso.memory import working_memory
from whyso.memory.network.tables import Token
from whyso.memory.snapshots import Snapshot

STATED = """
ask all order(I)
ask all client(C)
ask all link(A, B)
ask amount(I): number
ask buyer(I): text
ask limit: number
"""
OWN = "order(I) and buyer(I) = C"
REACH = "if link(A, B) then reach(A, B)\nif reach(A, B) and reach(B, C) then reach(A, C)\n"
BANDS = "".join(f"  {low} to {low + 1} -> {low}\n" for low in range(0, 80, 2))
MODELS = [
    ("if order(I) and amount(I) > limit then p(I)", "p(I)"),
    ("if amount(I) > limit then p(I)\nif client(buyer(I)) then p(I)", "p(I)"),
    ("if order(I) and order(J) and buyer(I) = buyer(J) and I < J then p(I, J)", "p(I, J)"),
    (f"if client(C) then p(C) = mean(amount(I) / 3 where {OWN})", "p(C)"),
    (f"if client(C) and count(I where {OWN}) > 1 then p(C) = gold\ndefault p(C) = plain", "p(C)"),
    (f"if client(C) and every(amount(I) > 3 where {OWN}) then p(C)", "p(C)"),
    ("if order(I) and count(J where order(J)) > 3 then p(I)", "p(I)"),
    ("if order(_) then p = max(amount(J) where order(J))", "p"),
    ("let p = first(I where order(I) by amount(I), I)", "p"),
    ("rule a if order(I) then p(I)\nrule b overrides a if order(I) and amount(I) > 3 then not p(I)", "p(I)"),
    (f"table p(I) given amount(I)\n{BANDS}", "p(I)"),
    (REACH + "if order(A) and not reach(A, A) then p(A)", "p(A)"),
    ("if order(A) then p(A) = amount(A) + sum(p(B) where link(A, B) and A < B)", "p(A)"),
    ('require not order(I) or client(buyer(I)) "Who?"', "order(I)"),
]


def order(number):
    """Each three have one buyer and make a ring."""
    first = number // 3 * 3
    link = f"link({number}, {first + (number + 1) % 3})"
    return f"order({number})", f"amount({number}) = {number % 3 + 3}", f"buyer({number}) = c{first}", link


def filled(text, size):
    memory = whyso.loads(STATED + text).memory()
    memory.tell("limit = 3", *(f"client(c{n})" for n in range(0, size, 3)))
    memory.tell(*(fact for number in range(size) for fact in order(number)))
    return memory


def logged(memory, goal):
    log = []
    memory.on(goal, appears=lambda c: log.append(f"+{c}"), withdrawn=lambda c: log.append(f"-{c}"))
    log.clear()
    return log


def work(monkeypatch, change):
    """How often a token starts, runs again or ends. No query may be made."""
    calls = []
    with monkeypatch.context() as patch:
        patch.delattr(Snapshot, "after")
        for name in ("__init__", "forget_reads", "end"):
            method = getattr(Token, name)
            patch.setattr(Token, name, lambda *args, method=method: calls.append(method(*args)))
        change()
    return len(calls)


@pytest.mark.parametrize(("text", "goal"), MODELS)
def test_a_change_costs_the_same_however_much_the_memory_holds(text, goal, monkeypatch):
    def cost(size):
        logged(memory := filled(text, size), goal)
        return work(monkeypatch, lambda: (memory.retract(*order(4)), memory.tell(*order(4))))

    assert 0 < cost(9) == cost(90)


def test_a_row_whose_key_is_not_told_yet_is_not_tried_against_every_other(monkeypatch):
    def cost(size):
        logged(memory := filled(MODELS[2][0], size), "p(I, J)")
        return work(monkeypatch, lambda: memory.tell("order(1000)"))

    assert cost(9) == cost(90)


def test_a_goal_that_is_asked_again_needs_no_query_until_it_is_explained(monkeypatch):
    memory, found = filled(MODELS[0][0], 60), []
    for number in (1, 2):
        memory.tell(f"amount({number}) = 0")
        memory.query(f"p({number})")
    work(monkeypatch, lambda: (memory.tell("amount(0) = 9"), found.append(memory.query("p(0)", "p(I)"))))
    memory.retract("order(0)")
    assert list(found[0])[:3] == ["p(0)", "p(4)", "p(5)"]
    assert (found[0]["p(0)"].value, found[0]["p(0)"].missing) == (True, [])
    assert "amount(0) = 9" in str(found[0]["p(0)"].explain())


def test_a_cycle_does_not_keep_itself_alive():
    memory = filled(REACH, 3)
    log = logged(memory, "reach(9, B)")
    memory.tell("link(9, 0)")
    memory.retract("link(9, 0)")
    assert sorted(log) == [f"{sign}reach(9, {node})" for sign in "+-" for node in range(3)]


def test_tables_that_nothing_calls_are_let_go():
    memory = filled(REACH + "if order(A) and reach(A, A) then p(A)", 0)
    logged(memory, "p(A)")
    for number in range(0, 900, 3):
        memory.tell(*order(number), *order(number + 1), *order(number + 2))
        memory.retract(*(f"order({number + each})" for each in range(3)))
    assert len(memory._monitor._network._tables["reach"]) < 200


def test_an_aggregate_is_shared_by_calls_that_reach_it_at_different_depths():
    total = "count(J where order(J)) > 2"
    rules = f"if link(A, B) and {total} then p(A, B)\nif p(A, B) and p(B, C) then p(A, C)"
    memory = filled(rules, 3)
    logs = [logged(memory, goal) for goal in ("p(0, 0)", "p(A, B)")]
    memory.retract("order(1)")
    assert list(map(len, logs)) == [1, 9]
    assert memory._monitor.watch_of("p(A, B)")


def test_a_deep_recursion_needs_no_stack():
    memory = filled("default far(A) = 0\nif link(A, B) then far(B) = 1 + far(A)", 0)
    memory.tell(*(f"link({n}, {n + 1})" for n in range(1500)))
    log = logged(memory, "far(1500)")
    memory.retract("link(0, 1)")
    assert log == ["-far(1500) = 1500", "+far(1500) = 1499"]
    assert memory._monitor.watch_of("far(1500)")


@pytest.mark.parametrize(
    ("text", "fact", "words"),
    [
        ("if link(A, B) and not p(B) then p(A)", "link(1, 0)", "a cycle through negation"),
        ("if link(A, B) and 1 / B > 0 then p(A)", "link(1, 0)", "division by zero"),
        (
            "if link(A, _) and sum(B where link(A, B)) > 0 then p(A)",
            {"link": [[1, 3], [1, 3]]},
            "given twice",
        ),
        ("if link(A, _) then p(A)\nif p(A) and A > 4 then p(A + 1)", "link(5, 0)", "recursed"),
    ],
)
def test_after_a_refusal_the_network_goes_on_from_the_facts_as_they_were(text, fact, words):
    memory = whyso.loads(STATED + text, limits=whyso.Limits(recursion=200)).memory()
    memory.tell("link(0, 1)")
    log = logged(memory, "p(A)")
    with pytest.raises(whyso.Error, match=words):
        memory.tell(fact, "link(3, 4)")
    memory.update(tell=["link(2, 4)"], retract=["link(0, 1)"])
    assert log == ["-p(0)", "+p(2)"]
    assert memory._monitor.watch_of("p(A)")


def test_an_interrupted_update_loses_nothing():
    def check(number):
        if number == 2:
            raise KeyboardInterrupt
        return True

    memory = whyso.loads(
        "ask all order(I)\nif order(I) and ok(I) then p(I)", functions={"ok": check}
    ).memory()
    log = logged(memory, "p(I)")
    with pytest.raises(KeyboardInterrupt):
        memory.tell("order(1)", "order(2)")
    memory.tell("order(3)")
    assert log == ["+p(3)"]


def test_a_goal_may_name_someone_who_is_told_later_with_other_capitals():
    memory = filled("if client(C) then p(C)", 0)
    log = logged(memory, "p(ann)")
    memory.tell(("client", "Ann"))
    assert log == ["+p(ann)"]


def test_a_rate_may_be_told_under_a_watch():
    memory = filled("fact rate(from 0) = 1\nif order(I) then p(I) = rate(amount(I))", 3)
    log = logged(memory, "p(I)")
    memory.tell("rate(from 5) = 2")
    assert log == ["-p(2) = 1", "+p(2) = 2"]


def test_a_default_holds_of_whom_each_goal_names():
    memory = filled("if client(C) and limit > 5 then p(C) = 1\ndefault p(C) = 0", 3)
    logs = [logged(memory, goal) for goal in ("p(C)", "p(C) = p(zed)")]
    memory.tell("limit = 9")
    assert logs == [["-p(c0) = 0", "+p(c0) = 1"], ["-p(c0) = p(zed)"]]


def test_a_fact_that_makes_the_evidence_impossible_is_refused():
    memory = whyso.loads("ask all open(X)\nif open(door) then cold with chance 0.5").memory()
    memory.tell("open(door)", "cold")
    with pytest.raises(whyso.CaseError, match="impossible"):
        memory.retract("open(door)")


def test_a_requirement_refuses_a_change_without_a_query(monkeypatch):
    memory = filled('require not order(I) or amount(I) < 9 "Order {I} is too large"', 9)

    def refused():
        with pytest.raises(whyso.CaseError, match="Order 2 is too large"):
            memory.tell("amount(7) = 9", "amount(2) = 9")

    work(monkeypatch, refused)
    assert memory.query("amount(2)")["amount(2)"].value == 5


def test_a_refusal_shows_the_values_of_the_change():
    memory = filled('require not order(I) or amount(I) < 9 "{buyer(I)} cannot spend {amount(I)}"', 9)
    with pytest.raises(whyso.CaseError, match="c3 cannot spend 12"):
        memory.tell("amount(4) = 12")


def test_goals_over_inputs_need_no_query_for_their_exact_values(monkeypatch):
    memory = filled("let third = sum(amount(I) where order(I)) / 7\n  unit £\n  decimals 2", 60)
    monkeypatch.delattr(Snapshot, "query")
    answers = copy(memory.query("third", *(f"amount({n})" for n in range(70))))
    third = copy(answers["third"])
    assert (third.exact, third.shown) == (Fraction(240, 7), "£34.29 (more exactly 34.2857142857)")
    assert [answers[f"amount({n})"].value for n in range(70)] == [3, 4, 5] * 20 + [None] * 10


def test_all_goals_of_a_query_are_followed_from_its_second_time(monkeypatch):
    memory, goals = filled("", 150), ("order(1)", "client(c1)", "link(0, 1)")
    memory.query(*goals)
    memory.retract("order(1)")
    monkeypatch.delattr(Snapshot, "query")
    assert [answer.value for answer in memory.query(*goals).values()] == [False, False, True]


def test_a_conclusion_is_explained_without_the_other_instances(monkeypatch):
    memory, gone = filled(MODELS[0][0], 9), []
    memory.on("p(I)", withdrawn=gone.append)
    before = str(memory.explain("p(2)"))
    memory.tell("amount(2) = 0")
    monkeypatch.delattr(Snapshot, "query")
    assert [str(each.explain()) for each in gone] == [before]


def test_names_and_objects_that_no_fact_mentions_are_forgotten(monkeypatch):
    monkeypatch.setattr(working_memory, "FEWEST_UNSEEN", 10)
    Order = namedtuple("Order", "i")
    memory = filled("ask tags: list of text\nif order(I) and buyer(I) = C then p(I, C)", 0)
    memory.tell({"tags": ["Red"]}, ("client", "Ann"), ("client", "Bo"), ("order", "Cy"), "buyer(cy) = Di")
    log, before = logged(memory, "client(bo)"), memory.query("p(I, C)")
    memory.retract("client(bo)", "order(cy)", "buyer(cy)")
    for number in range(300):
        memory.update(tell=[Order(f"o{number}")], retract=[f"order(o{number - 1})"])
    assert memory._symbols.size + len(memory._objects) < 30
    memory.tell(*(("client", name) for name in ("ANN", "BO", "CY", "RED")))
    assert set(memory.query("client")) == {f'client("{name}")' for name in ("Ann", "Bo", "CY", "Red")}
    assert log == ["-client(bo)", "+client(bo)"]
    assert 'buyer("Cy") = "Di"' in str(before['p("Cy", "Di")'].explain())


def test_a_value_that_goes_from_one_to_yes_has_changed():
    memory = filled("let v: any value\nif limit > 5 then v = yes\nif limit <= 5 then v = 1", 0)
    log = logged(memory, "v")
    memory.tell("limit = 6")
    assert log == ["-v = 1", "+v"]
