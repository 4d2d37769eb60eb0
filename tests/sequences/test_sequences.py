"""Decisions in sequence through each way of asking, against figures worked out by hand."""

import json
import re
from pathlib import Path
from statistics import NormalDist

import numpy as np
import polars as pl
import pytest

import whyso
from whyso.apps.cli import main

WILDCATTER = Path(__file__).parents[2] / "examples" / "wildcatter.kb"
OIL = WILDCATTER.read_text("utf-8").partition("goal test")[0]
MACHINE = """
let state(T): one of good, worn, broken
chance state(1): good 0.8, worn 0.2
chance state(T) given state(T - 1), repair(T - 1)
  any,    replace -> good 1
  good,   leave   -> good 0.7, worn 0.25, broken 0.05
  worn,   leave   -> worn 0.6, broken 0.4
  broken, leave   -> broken 1
table loss(T) given state(T)
  good   -> 0
  worn   -> 20
  broken -> 100
fact price(leave) = 0, price(replace) = 60
let total = sum(loss(T) + price(repair(T)) where T in 1 to 20)
let to_go(T) = loss(T) + price(repair(T)) + (if T < 20 then 0.9 * to_go(T + 1) else 0)
decide repair(T): one of leave, replace knowing state(T) minimising total
"""
SURVEY = """
ask stake: number
chance market: up 0.5, down 0.5
decide survey: yes/no maximising gain
ask report: one of good, bad
  only if survey
if market = up then report = good with chance 0.8 or report = bad with chance 0.2
if market = down then report = good with chance 0.3 or report = bad with chance 0.7
decide size: one of none, small, large knowing survey, report maximising gain
table odds given size
  none  -> 0
  small -> 0.9
  large -> 0.6
if market = up then success with chance odds
fact outlay(none) = 0, outlay(small) = 10, outlay(large) = 30
let gain = (if success then stake * outlay(size) else 0) - outlay(size) - (if survey then 1 else 0)
"""
COINS = "chance x: 0.5\nchance y: 0.4\n"


def ask(text, goal, given=None):
    return whyso.loads(text).query(goal, given=given)[goal]


def machine_costs(discount):
    """By backward induction: for each state at the first step, the cost of leaving and of replacing."""
    moves = np.array([[[0.7, 0.25, 0.05], [0, 0.6, 0.4], [0, 0, 1]], [[1, 0, 0]] * 3])
    later = np.zeros(3)
    for _ in range(20):
        costs = np.add.outer([0, 60], [0, 20, 100]) + discount * moves @ later
        later = costs.min(axis=0)
    return costs.T


def test_the_wildcatter():
    answers = whyso.load(WILDCATTER).query()
    assert answers["test"].to_dict() == {"value": True, "payoffs": {"no": 20, "yes": 22.5}, "missing": []}
    drill = answers["drill"]
    assert (drill.value, drill.payoffs, drill.missing) == (None, None, ["test", "result"])
    assert drill.policy.knowing == ("test", "result")
    assert dict(drill.policy) == {
        (False, "none"): True,
        (True, "closed"): True,
        (True, "open"): True,
        (True, "diffuse"): False,
    }
    assert drill.to_dict()["policy"][3] == {"if": {"test": True, "result": "diffuse"}, "then": False}


@pytest.mark.parametrize(
    ("goal", "given", "value", "missing"),
    [
        ("probability(drill)", {}, 0.59, []),
        ("expected(profit given drill)", {}, 26.6 / 0.59, []),
        ("expected(profit)", {"drill": True}, 20, []),
        ("drill", {"test": False}, True, []),
        ("drill", {"test": True}, None, ["result"]),
        ("drill", {"result": "open"}, None, ["test"]),
        ("test", {"result": "open"}, None, ["test"]),
        ("drill", {"test": True, "result": {"open": 1, "diffuse": 9}}, False, []),
        ("drill and test", {"test": True}, None, ["result"]),
        ("known(drill)", {}, False, []),
    ],
)
def test_what_follows_from_each_stage(goal, given, value, missing):
    answer = ask(OIL, goal, given)
    assert (answer.value, answer.missing) == (pytest.approx(value), missing)


def test_a_rule_under_another_measure_waits_for_the_decision():
    text = OIL + "if drill then risky with certainty 0.7"
    assert ask(text, "risky").missing == ["test", "result"]
    assert ask(text, "risky", {"test": False}).certainty == 0.7


@pytest.mark.parametrize(
    ("old", "new", "discount"),
    [
        ("", "", 1),
        ("minimising total", "minimising (if state(1) = broken then 0 else total + 0)", 1),
        ("knowing", "knowing repair(T - 1),", 1),
        ("minimising total", "minimising to_go(T)", 0.9),
    ],
)
def test_twenty_steps_agree_with_backward_induction(old, new, discount):
    kb = whyso.loads(MACHINE.replace(old, new))
    for state, costs in zip(("good", "worn"), machine_costs(discount), strict=False):
        answer = kb.query("repair(1)", given={"state(1)": state})["repair(1)"]
        assert list(answer.payoffs.values()) == pytest.approx(costs)
    assert kb.query("repair(12)")["repair(12)"].policy.knowing == ("state(12)",)


def test_a_past_that_is_not_named_and_cannot_matter_is_not_asked_for():
    assert ask(MACHINE, "repair(5)", {"state(5)": "broken"}).value == "replace"
    named = MACHINE.replace("knowing", "knowing repair(T - 1),")
    assert ask(named, "repair(2)", {"state(2)": "broken"}).missing == ["state(1)", "repair(1)"]


def test_arguments_chances_and_questions_may_follow_a_later_decision():
    kb = whyso.loads(SURVEY)
    assert kb.query("survey")["survey"].missing == ["stake"]
    answers = kb.query("survey", "size", "expected(gain)", "probability(success)", given={"stake": 4})
    assert answers["survey"].payoffs == pytest.approx({False: 8, True: 0.4 * 72 - 0.55 * 30 - 1})
    assert dict(answers["size"].policy) == {
        (False, None): "small",
        (True, "good"): "large",
        (True, "bad"): "none",
    }
    assert answers["probability(success)"].value == pytest.approx(0.4 * 0.6)
    assert answers["expected(gain)"].value == pytest.approx(11.3)


@pytest.mark.parametrize(
    "payoff",
    [
        "let u = if known(bonus) then prize + bonus else prize",
        "if x or y then u = prize + bonus\ndefault u = prize",
        "let u = prize + (if x then bonus + 0 * prize else 0)",
    ],
)
def test_a_part_of_the_payoff_may_lack_a_value_where_it_is_not_needed(payoff):
    text = COINS + TWO + "let prize = if b = x then 10 else 0\nif x then bonus = (if a then 4 else 2)\n"
    assert ask(text + payoff, "a").payoffs == pytest.approx({False: 11, True: 12})


def test_each_decision_pursues_its_own_aim():
    text = OIL.replace("result maximising profit", "result minimising reward")
    assert ask(text, "test").payoffs == pytest.approx({False: 0, True: -12.5 - 10})


def test_decisions_that_know_nothing_are_taken_together():
    text = COINS + "\n".join(
        [
            "decide a: yes/no maximising u",
            "decide b: yes/no maximising u",
            "decide c: yes/no knowing a, b, x maximising u",
            "let u = (if a and b then 3 else (if a or b then -5 else 0)) + (if c = x then 1 else 0)",
        ]
    )
    assert ask(text, "a").payoffs == ask(text, "b").payoffs == {False: 1, True: 4}


def test_the_rules_of_a_policy_can_take_its_place():
    plain = re.sub(r"decide (drill: yes/no).*", r"let \1", OIL) + ask(OIL, "drill").policy.rules()
    assert ask(plain, "test").payoffs == {False: 20, True: 22.5}
    assert ask(SURVEY, "size", {"stake": 4}).policy.rules().splitlines() == [
        "if not survey then size = small",
        "if survey and report = good then size = large",
        "if survey and report = bad then size = none",
    ]


def test_risk_profiles_and_perfect_information():
    test = ask(OIL, "test")
    profiles = test.risk_profiles()
    assert profiles[True].chances == pytest.approx({-80: 0.2, -10: 0.41, 40: 0.21, 190: 0.18})
    assert (profiles[False].mean, profiles[False].quantiles[0.75]) == (pytest.approx(20), 50)
    assert test.value_of_information().perfect == pytest.approx(0.3 * 50 + 0.2 * 200 - 22.5)
    for goal, given, message in [
        ("drill", {}, "yet"),
        ("test", {"test": True}, "taken"),
        ("fee", {}, "no risk"),
    ]:
        with pytest.raises(whyso.Error, match=message):
            ask(OIL, goal, given).risk_profiles()


def test_each_member_of_a_list_has_a_sequence_of_its_own():
    text = """
ask all machine(M)
ask age(M): number
if machine(M) then bad(M) with chance age(M) / 100
decide look(M): yes/no minimising cost(M)
let seen(M) = look(M) and bad(M)
decide fix(M): yes/no knowing look(M), seen(M) minimising cost(M)
let cost(M) = (if look(M) then 1 else 0) + (if fix(M) then 10 else (if bad(M) then 40 else 0))"""
    answers = whyso.loads(text).query("look(M)", given={"machine": ["a", "b"], "age(a)": 20, "age(b)": 10})
    assert [answer.payoffs for answer in answers.values()] == [{False: 8, True: 3}, {False: 4, True: 2}]
    assert answers["look(a)"].value_of_information().unknowns == [("bad(a)", pytest.approx(1), None)]


UNSEEN = COINS + "decide g: yes/no maximising (if g = y then 100 else 0) + (if g = x then 10 else 0)\n"
SOMETIMES = """let z: one of a, b
if y then z = a with chance 0.5 or z = b with chance 0.2
decide g: yes/no maximising (if g = has_value(z) then 100 else 0)"""


@pytest.mark.parametrize(
    ("text", "goal", "given", "unknown", "worth"),
    [
        (SURVEY, "survey", {"stake": 4}, "market", 0.5 * (0.6 * 120 - 30) - 11.3),
        (UNSEEN + "ask on: yes/no\nask x: yes/no\n  only if on", "g", {"on": False}, "y", 105 - 65),
        (UNSEEN + "ask x: yes/no\n  only if g", "g", {}, "y", 105 - 65),
        (COINS + SOMETIMES, "g", {}, "y", 0.4 * 70 + 0.6 * 100 - 72),
    ],
    ids=["after a decision", "does not apply", "applies to one option", "may have no value"],
)
def test_perfect_information_is_on_what_a_case_can_give(text, goal, given, unknown, worth):
    information = ask(text, goal, given).value_of_information()
    assert [each.name for each in information.unknowns] == [unknown]
    assert information.perfect == pytest.approx(worth)


def test_a_finding_also_informs_by_having_no_value():
    information = ask(COINS + SOMETIMES.replace("let z", "ask z"), "g").value_of_information()
    assert information.findings == [("z", pytest.approx(100 - 72), 1)]


PAIR = """
ask x: yes/no
  cost {0}
ask y: yes/no
  cost {0}
chance x: 0.5
chance y: 0.5
decide guess: yes/no maximising (if guess = (x = y) then 100 else 0)
"""


def test_two_tests_that_pay_only_together():
    talk = whyso.loads(PAIR.format(20)).consult("guess")
    assert talk.question.name == "x" and "adds 10 " in talk.question.why.text
    assert talk.answer(True).answer(False).answers["guess"].payoffs == {False: 100, True: 0}
    talk = whyso.loads(PAIR.format(26)).consult("guess")
    assert talk.question is None
    information = talk.answers["guess"].value_of_information()
    assert (information.perfect, information.findings) == (50, [("x", 0, 26), ("y", 0, 26)])
    assert "no finding by itself is worth its cost" in str(information)


@pytest.mark.parametrize("goals", [(), ("drill",)])
def test_a_consultation_follows_the_order(goals):
    kb = whyso.load(WILDCATTER)
    start = kb.consult(*goals)
    assert start.question.name == "test"
    assert start.question.advice == "The advice is yes: its expected payoff is 22.5, against 20 for no."
    tested = kb.resume(json.loads(json.dumps(start.answer(True).to_dict())))
    assert (tested.question.name, tested.question.advice) == ("result", "")
    for talk, drills in [(tested.answer("diffuse"), False), (start.answer(False), True)]:
        assert (talk.question, talk.answers["drill"].value, talk.needless) == (None, drills, [])
    declined = tested.answer(None)
    assert declined.question is None and len(declined.answers["drill"].policy) == 3


def test_a_finding_is_bought_for_the_sake_of_a_later_decision():
    text = COINS + "\n".join(
        [
            "ask x: yes/no\n  cost 3",
            "ask y: yes/no",
            "decide a: yes/no maximising u",
            "decide b: yes/no knowing a, y maximising u",
            "let u = (if a then 1 else 0) + (if b = (x = y) then 10 else 0)",
        ]
    )
    talk, asked = whyso.loads(text).consult("a", "b"), []
    while talk.question:
        asked.append(talk.question.name)
        talk = talk.answer(True)
    assert asked == ["x", "a", "y"]


def test_a_table_of_cases_is_answered_as_each_would_be():
    kb = whyso.loads(SURVEY + 'let note = if size = none then "Stay out" else "Go in"')
    rows = [
        (s, *seen) for s in (1, 4, 9) for seen in [(None, None), (False, None), (True, None), (True, "bad")]
    ]
    table = pl.DataFrame(rows, ["stake", "survey", "report"], orient="row")
    goals = ["size", "note", "expected(gain)"]
    scored = kb.score(table, *goals, add=["rule", "why", "missing"])
    for case, row in zip(table.to_dicts(), scored.select(goals).rows(), strict=True):
        answers = kb.query(*goals, given={name: value for name, value in case.items() if value is not None})
        assert row == pytest.approx(tuple(answers[goal].value for goal in goals))


def test_a_table_says_what_was_done_though_that_decision_is_a_goal():
    table = pl.DataFrame(
        {"test": [None, False, True], "result": [None, None, "diffuse"], "drill": [None, False, True]}
    )
    kb = whyso.load(WILDCATTER)
    assert kb.score(table).select("test", "drill").rows() == [(True, None), (False, True), (True, False)]
    assert kb.score(table.select("test"), "test")["test"].to_list() == [True] * 3


def test_a_working_memory_moves_from_one_decision_to_the_next():
    memory = whyso.load(WILDCATTER).memory()
    memory.tell("test")
    assert memory.query("drill")["drill"].missing == ["result"]
    memory.tell("result = diffuse")
    assert memory.query("drill")["drill"].value is False


LAB = """
chance disease: 0.3
chance first given disease
  yes -> normal(8, 3)
  no  -> normal(5, 3)
decide order: yes/no minimising lost
chance lab given disease
  yes -> normal(8, 2)
  no  -> normal(5, 1)
let high = order and lab > 7
decide treat: yes/no knowing order, high minimising lost
chance days given disease, treat
  yes, no  -> normal(30, 5)
  yes, yes -> normal(10, 2)
  no,  yes -> normal(6, 1)
  no,  no  -> normal(0, 0)
let lost = days + (if order then 0.5 else 0)
"""


@pytest.mark.parametrize("first", [None, 2, 9])
def test_findings_and_payoffs_may_be_quantities(first):
    ill, well = (
        (0.3, 0.7)
        if first is None
        else (0.3 * NormalDist(8, 3).pdf(first), 0.7 * NormalDist(5, 3).pdf(first))
    )
    low_if_ill, low_if_well = NormalDist(8, 2).cdf(7), NormalDist(5, 1).cdf(7)

    def cost(if_ill, if_well):
        return min(30 * ill * if_ill, 10 * ill * if_ill + 6 * well * if_well) / (ill + well)

    informed = cost(low_if_ill, low_if_well) + cost(1 - low_if_ill, 1 - low_if_well) + 0.5
    answer = ask(LAB, "order", {} if first is None else {"first": first})
    assert answer.payoffs == pytest.approx({False: cost(1, 1), True: informed}, rel=2e-3)
    assert answer.risk_profiles()[True].mean == pytest.approx(informed, rel=5e-3)


def test_the_value_of_knowing_a_quantity():
    text = "chance price: normal(0, 10)\ndecide sell: yes/no maximising (if sell then price else 0)"
    assert ask(text, "sell").value_of_information().perfect == pytest.approx(
        10 * NormalDist().pdf(0), rel=0.002
    )


@pytest.mark.parametrize(
    ("payoff", "worth"),
    [
        ("if act then x - 2.3 else 0", NormalDist().pdf(2.3) - 2.3 * NormalDist().cdf(-2.3)),
        ("if act then -20 else (if x > 2.4 then -1000 else 0)", 980 * NormalDist().cdf(-2.4)),
        ("if act then x + y - 2 else 0", 2**0.5 * NormalDist().pdf(2**0.5) - 2 * NormalDist().cdf(-(2**0.5))),
    ],
)
def test_so_too_where_only_a_rare_value_changes_the_decision(payoff, worth):
    text = f"chance x: normal(0, 1)\nchance y: normal(0, 1)\ndecide act: yes/no maximising ({payoff})"
    assert ask(text, "act").value_of_information().perfect == pytest.approx(worth, rel=0.01)


def test_an_option_that_is_a_number_has_no_error_of_its_own():
    text = (
        "chance demand: normal(100, 10)\n"
        "decide stock: one of 60, 100 maximising 2 * min(demand, stock) - stock"
    )
    answer = ask(text, "stock")
    assert answer.payoff_errors and (str(answer), answer.shown) == ("stock = 100", "100")


def test_check_has_no_doubt_of_a_look_up_that_lists_every_option():
    text = OIL.replace("- fee", "- price(test)") + "fact price(yes) = 10, price(no) = 0"
    assert whyso.loads(text).check().findings == ()


def test_check_finds_a_sequence_that_cannot_be_solved():
    (finding,) = whyso.loads(LAB.replace("order, high", "order, lab")).check().findings
    assert (finding.severity, finding.message) == ("fault", "a policy cannot list every value of lab")


@pytest.mark.parametrize("suffix", ["xdsl", "net", "bifxml"])
def test_a_network_holds_look_ups_and_what_is_remembered(suffix, tmp_path):
    text = (
        COINS
        + """
decide look: one of briefly, closely knowing y maximising u
chance sign given look, x
  briefly, any -> 0.5
  closely, yes -> 0.9
  closely, no  -> 0.2
decide bet: yes/no knowing sign maximising u
fact fee(briefly) = 1, fee(closely) = 3
let u = (if bet = (x = y) then 100 else 0) - fee(look)"""
    )
    path = tmp_path / f"bet.{suffix}"
    assert "fee, worked into the tables" in whyso.loads(text).save(path)
    payoffs = whyso.load(path).query("look", given={"y": "yes"})["look"].payoffs
    assert payoffs == pytest.approx({"briefly": 50 - 1, "closely": 85 - 3})


SIGNS = [f"sign{number}" for number in range(60)]
MANY_SIGNS = COINS + "".join(f"chance {sign} given x\n  yes -> 0.6\n  no -> 0.45\n" for sign in SIGNS)
MANY_SIGNS += f"decide guess: yes/no knowing {', '.join(SIGNS)} maximising (if guess = x then 1 else 0)"
TWO = "decide a: yes/no maximising u\ndecide b: yes/no knowing a, x maximising u\n"
MACHINES = """
fact machine(p), machine(q)
if machine(M) then bad(M) with chance 0.3
decide fix(M): yes/no knowing bad(M) minimising total
let total = sum((if fix(M) then 5 else (if bad(M) then 20 else 0)) where machine(M))"""


def test_instances_that_do_not_affect_each_other_need_no_order():
    assert ask(MACHINES, "expected(total)").value == pytest.approx(2 * 0.3 * 5)


@pytest.mark.parametrize(
    ("text", "goal", "message"),
    [
        (
            OIL.replace("test: yes/no", "test: yes/no knowing result"),
            "test",
            ":6:.*result, which is an effect",
        ),
        (OIL.replace("test: yes/no", "test: yes/no knowing drill"), "test", "not decided before it"),
        (OIL.replace("knowing test, result", "knowing oil"), "test", ":16:.*in no order"),
        (OIL.replace("knowing test, result", "knowing test, reslt"), "test", 'did you mean "result"'),
        (OIL + "if not test then not drill", "test", "no rule can conclude it"),
        (OIL.replace("  yes, soaking -> 200\n", ""), "test", "no row of its table covers"),
        (OIL.replace("-> 200", "-> 200 / (n - 1)") + "ask n: number\n  assume 1", "test", "division by zero"),
        (OIL.replace("- fee", "- fee + probability(drill)"), "test", "a probability or an expected value"),
        (COINS + TWO + "if b and x then u = 1\nif not b then u = 0", "a", "u may have no value"),
        (MACHINES + " + (if fix(p) and fix(q) then 9 else 0)", "expected(total)", ":4:.*in no order"),
        (MACHINE.replace("knowing state(T)", "knowing state(T + 1)"), "repair(1)", "knowing its own effect"),
        (LAB.replace("order, high", "order, lab"), "order", "cannot list every value of lab"),
        (MANY_SIGNS, "guess", "policy of guess would have 1.15e.18 rows"),
    ],
    ids=range(13),
)
def test_refusals_name_the_line(text, goal, message):
    with pytest.raises(whyso.Error, match=f"(?s){message}") as caught:
        ask(text, goal).to_dict()
    assert caught.value.problems[0].span


def test_a_policy_shrinks_with_what_the_case_gives():
    given = dict.fromkeys(SIGNS[3:], True)
    assert len(ask(MANY_SIGNS, "guess", given).policy) == 8
    kb = whyso.loads(MANY_SIGNS, limits=whyso.Limits(policy=4))
    with pytest.raises(whyso.LimitError, match="has 8 rows"):
        kb.query("guess", given=given).to_dict()
    assert kb.consult("guess").answers["guess"].to_dict()["missing"] == SIGNS


def test_explanations_give_the_policy_and_speak_of_costs():
    assert "if result = diffuse, then drill = no" in str(ask(OIL, "test").explain())
    assert "if test = no and result = none, then drill = yes" in str(ask(OIL, "drill").explain())
    reason = ask(OIL, "test").explain(plain=True).to_text()
    assert "if the result is closed or open, the best choice for “drilling” is yes" in reason
    repair = ask(MACHINE, "repair(1)", {"state(1)": "worn"})
    assert f"replace is expected to cost {machine_costs(1)[1, 1]:.2f}" in str(repair.explain())
    assert "The expected cost is" in repair.explain(plain=True).to_text()


def test_check_finds_a_result_that_nobody_looks_at():
    assert whyso.load(WILDCATTER).check().findings == ()
    (finding,) = whyso.loads(OIL.replace("knowing test, result", "knowing test")).check().findings
    assert (finding.severity, finding.kind, finding.attribute) == ("fault", "unseen", "result")


@pytest.mark.parametrize("text", [OIL, MACHINE], ids=["oil", "machine"])
def test_an_influence_diagram_has_the_usual_shapes_and_no_loop(text):
    dot = whyso.loads(text).draw().dot
    assert {"box", "ellipse", "diamond"} == set(re.findall(r"shape=(\w+)", dot))
    arcs = set(re.findall(r"(n\d+) -> (n\d+)", dot))
    while onward := {arc for arc in arcs if all(arc[0] != end for _, end in arcs)}:
        arcs -= onward
    assert not arcs


def test_the_command_adds_risk_and_information_as_data(capsys):
    assert main(["query", str(WILDCATTER), "--risk", "--information", "--json"]) == 0
    test = json.loads(capsys.readouterr().out)["answers"]["test"]
    assert test["risk"]["no"]["chances"][0] == {"payoff": -70, "probability": 0.5}
    assert test["information"]["unknowns"] == {"oil": pytest.approx(32.5)}


@pytest.mark.parametrize(("share", "case"), [("ask p: number", {"p": 0.3333}), ("let p = 0.3333", {})])
def test_computed_chances_that_just_miss_1_are_normalised(share, case):
    kb = whyso.loads(
        f"{share}\nchance oil: dry p, wet p, soaking p\n"
        "decide test: yes/no maximising gain\ndecide drill: yes/no knowing test maximising gain\n"
        "let gain = (if drill then (if oil = dry then 3000 else 6000) else 0) - (if test then 1 else 0)"
    )
    assert kb.query("test", given=case)["test"].payoffs == pytest.approx({False: 5000, True: 4999})


def test_hundreds_of_findings_that_cancel_out_leave_the_payoffs_of_the_prior():
    kb = whyso.loads(
        "chance oil: 0.3\nchance sign(N) given oil\n  yes -> 0.9999\n  no -> 0.0001\n"
        "decide test: yes/no maximising gain\ndecide drill: yes/no knowing test maximising gain\n"
        "let gain = (if drill then (if oil then 100 else 10) else 0) - (if test then 1 else 0)"
    )
    answer = kb.query("test", given={f"sign({n})": n < 100 for n in range(200)})["test"]
    assert answer.payoffs == pytest.approx({False: 37, True: 36})
