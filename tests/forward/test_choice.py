"""Which direction is taken, how much it holds, and where it stops."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from forward.directions import store_of

import whyso
from whyso.ground.forward.rows import ABSENT, RowSet

RULES = """
if edge(X, Y) then reach(X, Y)
if edge(X, Y) and reach(Y, Z) then reach(X, Z)
let pairs = count(X, Y where reach(X, Y))
"""
RNG = random.Random(0)
EDGES = sorted({tuple(sorted(RNG.sample(range(300), 2))) for _ in range(1200)})
BELOW = {node: set() for node in range(300)}
for start, end in reversed(EDGES):
    BELOW[start] |= {end} | BELOW[end]
PAIRS = sum(map(len, BELOW.values()))


def graph(rules=RULES, **limits):
    facts = "".join(f"fact edge({a}, {b})\n" for a, b in EDGES)
    return whyso.loads(facts + rules, limits=whyso.Limits(**limits))


def value(kb, goal, **given):
    return kb.query(goal, given=given)[goal].value


def test_a_whole_relation_is_chained_forward_and_explained_backward():
    kb = graph()
    assert value(kb, "pairs") == PAIRS == len(store_of(kb).concluded["reach"])
    far = max(BELOW[0] - {b for a, b in EDGES if a == 0})
    proof = str(kb.query(f"reach(0, {far})")[f"reach(0, {far})"].explain())
    assert proof.count("a fact") >= 2
    assert set(kb.query("reach(7, Y)")) == {f"reach(7, {node})" for node in BELOW[7]}


def test_a_narrow_question_works_nothing_out_whole():
    kb = graph()
    assert value(kb, "count(Y where reach(280, Y))") == len(BELOW[280])
    assert value(kb, "reach(290, 3)") is False
    assert not store_of(kb).concluded


def test_a_search_that_grows_large_switches():
    kb = graph(RULES.replace("edge(X, Y) and reach(Y, Z)", "reach(X, Y) and edge(Y, Z)") + "ask last: number")
    goal = "sum(count(Y where reach(X, Y)) where X in 0 to last)"
    assert value(kb, goal, last=99) == sum(len(BELOW[x]) for x in range(100))
    assert "reach" in store_of(kb).concluded


def test_an_attribute_too_large_to_list_is_worked_out_for_its_callers_alone():
    kb = graph(
        """
if edge(X, _) and edge(Y, _) and edge(Z, _) and X < Y and Y < Z then rising(X, Y, Z)
if edge(X, Y) and edge(Y, Z) and not rising(X, Y, Z) then path(X, Y, Z)
let paths = count(X, Y, Z where path(X, Y, Z))
""",
        grounding=50_000,
    )
    starts = {a for a, _ in EDGES}
    assert value(kb, "paths") == sum(b == c and d not in starts for _, b in EDGES for c, d in EDGES)
    assert list(store_of(kb).concluded) == ["path"]


def test_what_a_case_states_still_wins():
    kb = graph(RULES + "if edge(X, _) and X > 280 then late(X)\n")
    late = value(kb, "count(X where late(X))")
    assert value(kb, "count(X where late(X))", late=[1]) == late + 1
    assert value(kb, "count(X where late(X))") == late


def test_a_fault_is_worded_by_the_goal_that_needs_it():
    kb = graph(
        "if edge(X, Y) and X != 5 and 1 / (X - 5) > 0 then safe(X)\nif edge(X, _) then share(X) = 1 / X\n"
    )
    assert value(kb, "count(X where safe(X))") == len({a for a, _ in EDGES if a > 5})
    assert "safe" in store_of(kb).concluded
    with pytest.raises(whyso.ModelError, match="division by zero in the rule"):
        kb.query("share")
    assert value(kb, "share(2)") == 0.5


@pytest.mark.parametrize("limits", [{"grounding": 20_000}, {"recursion": 30}])
def test_a_runaway_names_its_rule(limits):
    kb = graph("if edge(X, _) then level(X, 0)\nrule up if level(X, N) then level(X, N + 1)\n", **limits)
    with pytest.raises(whyso.LimitError, match=f"(?s)rule up .*{next(iter(limits))}=N"):
        kb.query("level")


def test_a_join_without_end_is_refused():
    kb = graph(
        "rule wide if edge(A, B) and edge(C, D) and edge(E, F) and A + C < E - 999 then odd\n", grounding=9999
    )
    with pytest.raises(whyso.LimitError, match="combinations; rule wide"):
        kb.query("odd")


def test_a_creeping_recursion_and_a_deep_stack_of_rules_go_backward():
    kb = graph("if edge(0, _) then step(0)\nif step(N) and N < 900 then step(N + 1)\n")
    assert value(kb, "count(N where step(N))") == 901
    assert "step" in store_of(kb).unsuited
    chain = "".join(f"if p{n}(X) then p{n + 1}(X)\n" for n in range(150))
    assert value(graph(f"if edge(X, 299) then p0(X)\n{chain}"), "count(X where p150(X))") == sum(
        b == 299 for _, b in EDGES
    )


def test_threads_share_one_store():
    kb = graph()
    goals = [f"count(X, Y where reach(X, Y) and X >= {least})" for least in range(8)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda goal: value(kb, goal), goals))
    assert found == [sum(len(BELOW[x]) for x in range(least, 300)) for least in range(8)]


@pytest.mark.parametrize("width", range(5))
def test_a_row_set_numbers_rows_as_a_dict_does(width):
    rng, rows, judge = np.random.default_rng(width), RowSet(width), {}
    for count in (0, 1, 50, 3000, 7):
        batch = rng.integers(0, 12, (width, count), np.int32)
        listed = [tuple(row) for row in batch.T.tolist()]
        assert rows.find(batch).tolist() == [judge.get(row, ABSENT) for row in listed]
        assert [rows.find_one(row) for row in listed] == [judge.get(row, ABSENT) for row in listed]
        assert rows.add(batch).tolist() == [judge.setdefault(row, len(judge)) for row in listed]


def test_the_order_of_instances_does_not_depend_on_earlier_questions():
    fresh, used = graph(), graph()
    used.query("pairs")
    expected = [f"reach(200, {node})" for node in sorted(BELOW[200])]
    assert list(fresh.query("reach(200, X)")) == list(used.query("reach(200, X)")) == expected


def test_arguments_of_several_kinds_have_an_order_too():
    kb = graph(RULES + "fact edge(999, z)\nfact edge(999, 1000)\nfact edge(999, y)")
    assert list(kb.query("reach(999, X)")) == ["reach(999, 1000)", "reach(999, y)", "reach(999, z)"]


def test_an_intervention_holds_on_a_large_base():
    kb = graph("if edge(X, _) then source(X)\nlet sources = count(X where source(X))")
    starts = {start for start, _ in EDGES}
    assert kb.do({f"source({min(starts)})": False}).query("sources")["sources"].value == len(starts) - 1


def test_a_decision_over_a_large_base_weighs_each_option():
    rules = "decide pick: one of 100, 0, 200 maximising gain\nlet gain = count(Y where reach(pick, Y))"
    best = max((100, 0, 200), key=lambda node: len(BELOW[node]))
    assert graph(RULES + rules).query("pick")["pick"].value == best


def test_coverage_counts_the_rules_of_a_large_base():
    rules = 'if edge(X, _) then source(X)\ntest "many"\n  expect count(X where source(X)) > 9'
    report = graph(rules).test()
    assert report.ok
    assert not report.unfired
