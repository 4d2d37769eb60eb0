"""Cut sets and importance, judged by listing every state of the basic events."""

import itertools
import math
import random

import pytest

import whyso


def random_tree(rng):
    modes = {f"e{n}": {"ok": 0.9, "open": 0.07, "shut": 0.03} if n == 0 else None for n in range(6)}
    chances = {n: m or {True: (p := rng.uniform(0.01, 0.4)), False: 1 - p} for n, m in modes.items()}
    lines = ["chance e0: ok 0.9, open 0.07, shut 0.03"]
    lines += [f"chance {name}: {chances[name][True]!r}" for name in list(chances)[1:]]
    inputs = [("e0 = open", lambda w: w["e0"] == "open"), ("e0 = shut", lambda w: w["e0"] == "shut")]
    inputs += [(name, lambda w, name=name: w[name]) for name in list(chances)[1:]]
    for number in range(5):
        texts, tests = zip(*rng.sample(inputs[:-1], 2), inputs[-1], strict=True)
        if rng.random() < 0.2:
            texts, tests = (f"not ({texts[0]})", *texts[1:]), (lambda w, t=tests[0]: not t(w), *tests[1:])
        least = rng.randint(1, 3)
        votes = " + ".join(f"(if {text} then 1 else 0)" for text in texts) + " >= 2"
        lines.append(f"if {[' or '.join(texts), votes, ' and '.join(texts)][least - 1]} then g{number}")
        inputs.append((f"g{number}", lambda w, tests=tests, least=least: sum(t(w) for t in tests) >= least))
    return "\n".join(lines), chances, inputs[-1][1]


def text_of(name, value):
    return name if value is True else f"not {name}" if value is False else f"{name} = {value}"


@pytest.mark.parametrize("seed", range(40))
def test_random_trees(seed):
    text, chances, fails = random_tree(random.Random(seed))
    worlds = [frozenset(zip(chances, values, strict=True)) for values in itertools.product(*chances.values())]
    working = [world for world in worlds if not fails(dict(world))]

    def weight(literals):
        return math.prod(chances[name][value] for name, value in literals)

    cuts = []
    for size in range(len(chances) + 1):
        for part in {
            frozenset(each) for world in worlds for each in itertools.combinations(sorted(world), size)
        }:
            if not any(part <= world for world in working) and not any(cut <= part for cut in cuts):
                cuts.append(part)
    top = 1 - sum(map(weight, working))
    tree = whyso.loads(text).fault_tree("g4", most=1000)
    assert (tree.probability, tree.count) == (pytest.approx(top), len(cuts))
    listed = {frozenset(events): p for events, p in tree.cut_sets}
    assert listed == pytest.approx({frozenset(text_of(*each) for each in cut): weight(cut) for cut in cuts})
    assert list(listed.values()) == pytest.approx(sorted(listed.values(), reverse=True))
    expected = {}
    for literal in set().union(*cuts):
        p, spared = weight([literal]), sum(weight(world) for world in working if literal in world)
        through = sum(weight(w) for w in worlds if any(literal in cut and cut <= w for cut in cuts))
        expected[text_of(*literal)] = pytest.approx(
            [p, (1 - top - spared) / (1 - p) - spared / p, through / top]
        )
    assert {event: figures for event, *figures in tree.importance} == expected


def sets(text, name="model.kb", **options):
    return [events for events, _ in whyso.loads(text, name).fault_tree("top", **options).cut_sets]


GATES = "chance a: 0.3\nchance b: 0.2\nchance c: 0.01\nif a and b then both\nif both or c then top\n"


def test_a_case_fixes_basic_events_but_may_not_tie_them():
    assert sets(GATES, given={"a": True}) == [("b",), ("c",)]
    assert sets(GATES, given={"a": False}) == [("c",)]
    assert sets(GATES, given={"c": True}) == [()]
    with pytest.raises(whyso.CaseError, match="both ties basic events together"):
        sets(GATES, given={"both": False})
    sensed = whyso.loads(GATES + "chance lamp given c\n  yes -> 0.9\n  no -> 0.01")
    likeliest = sensed.fault_tree("top", given={"lamp": True}).cut_sets[0]
    assert likeliest == (("c",), pytest.approx(0.009 / (0.009 + 0.0099)))


def test_tables_causal_rules_and_programs():
    table = (
        "chance a: 0.3\nchance b: 0.2\nchance top given a, b\n  no, no -> 0\n  no, yes -> 1\n  yes, any -> "
    )
    assert sets(table + "1") == [("a",), ("b",)]
    with pytest.raises(whyso.ModelError, match="top is neither a gate nor a basic event"):
        sets(table + "0.9")
    assert sets("chance a: 0.3\nif a then top with chance 0.5") == [("a", "top (by the rule at model.kb:2)")]
    assert sets("0.3::a. 0.2::b. 0.01::c. top :- a, b. top :- c.", "model.pl") == [("a", "b"), ("c",)]


def test_what_is_no_fault_tree_is_refused():
    with pytest.raises(whyso.Error, match="needs one top event"):
        whyso.loads("chance sky: clear 0.5, grey 0.5").fault_tree("sky")
    with pytest.raises(whyso.CaseError, match="give hours"):
        sets("ask hours: number\nchance top: hours / 100")
    with pytest.raises(whyso.LimitError, match="fault tree is too large"):
        whyso.loads(voting(30, 15), limits=whyso.Limits(grounding=2000)).fault_tree("top")


def voting(size, least):
    return f"chance down(N): 0.01\nif count(N where N in 1 to {size} and down(N)) >= {least} then top"


def test_more_cut_sets_than_could_be_listed():
    tree = whyso.loads(voting(40, 20)).fault_tree("top", most=2)
    assert (tree.count, len(tree.cut_sets), len(tree.importance)) == (math.comb(40, 20), 2, 40)
    assert tree.importance[0].birnbaum == pytest.approx(
        math.comb(39, 19) * 0.01**19 * 0.99**20, rel=1e-9, abs=0
    )
    assert "137,846,528,818 more" in str(tree.explain())


def test_a_threshold_on_a_quantity_is_an_event():
    text = "chance life(P): exponential(0.001)\nchance valve: 0.001\n"
    tree = whyso.loads(text + "if life(a) < 100 and life(b) < 100 or valve then top").fault_tree("top")
    assert tree.cut_sets[0] == (("life(a) < 100", "life(b) < 100"), pytest.approx((1 - math.exp(-0.1)) ** 2))
    with pytest.raises(whyso.CaseError, match=r"life\(a\) ties basic events together"):
        sets(text + "if life(a) < 100 or life(a) < 200 and valve then top")


def test_a_probability_that_underflows_is_refused():
    with pytest.raises(whyso.LimitError, match="too small"):
        whyso.loads("chance a: 1e-200\nchance b: 1e-200\nlet top = a and b").fault_tree("top")
