"""What a plain reason, a worksheet and a plain "why do you ask" say."""

import json
import re
from pathlib import Path
from random import Random

import pytest
from oracles.chance import ChanceModel

import whyso
from whyso.explain.words import name_words, percentage

EXAMPLES = Path(__file__).parents[2] / "examples"


def reason(text, goal, **given):
    return str(whyso.loads(text).query(goal, given=given)[goal].explain(plain=True))


def example(name, test, goal, **more):
    kb = whyso.load(EXAMPLES / name)
    case = next(each.given for each in kb._engine.knowledge.tests if each.name.startswith(test))
    return kb.query(goal, given={**case, **more})[goal]


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("x < 5", ["less than 5", "not less than 5", "not less than 5"]),
        ("x <= 5", ["at most 5", "at most 5", "more than 5"]),
        ("x > 5", ["at most 5", "at most 5", "more than 5"]),
        ("x >= 5", ["less than 5", "at least 5", "at least 5"]),
        ("5 > x", ["less than 5", "not less than 5", "not less than 5"]),
        ("not x >= 5", ["less than 5", "at least 5", "at least 5"]),
        ("x in 1 to 5", [f"{side} the range from 1 to 5" for side in ("within", "within", "outside")]),
    ],
)
def test_a_comparison_is_worded_as_it_came_out(test, words):
    for x, tail in zip((4, 5, 6), words, strict=True):
        assert reason(f"ask x: number\nif {test} then p", "p", x=x).endswith(f"is {x}, which is {tail}.")


def test_rounding_does_not_hide_a_near_miss():
    text = "ask pay: number\n  unit $\nlet third = pay / 3\n  unit $ decimals 0\nif third >= 100 then p"
    assert "$100 (more exactly 99.9)" in reason(text, "p", pay=299.7)


def test_of_two_failures_the_nearest_is_given():
    text = "ask income: number\nask savings: number\nlet ok = savings <= 3000 and income <= 1000"
    assert reason(text, "ok", income=1001, savings=9000).splitlines() == [
        "Ok: no.",
        "- The income is 1001, which is more than 1000.",
    ]


def test_an_exception_that_fails_is_part_of_the_reason():
    answer = example("refund.kb", "exactly an hour", "refund")
    assert answer.sentence == "You get $120."
    assert answer.explain(plain=True).facts == {"age": 65, "delay": 60}


def test_a_dollar_over_the_limit():
    found = example("snap.kb", "a dollar over", "allotment").explain(plain=True)
    lines = str(found).splitlines()
    assert lines[0] == "You get $0 a month."
    assert "$1,730.00" in lines[2]
    assert "$1,729" in lines[2]
    assert "7 CFR 273.9(a)" in lines[2]
    assert "assumed" in lines[-1]
    assert len(lines) < 10
    assert "place" not in json.dumps(found.to_dict())


def test_a_prescription_gives_the_allergy_that_decided_it():
    lines = str(example("infections.kb", "Listeria", "dose_mg(meropenem)", weight=60).explain(plain=True))
    assert "Ampicillin must not be given" in lines
    assert "includes penicillin" in lines
    assert len(lines.splitlines()) <= 12


def test_the_full_tree_goes_on_to_why_a_near_candidate_fails():
    tree = example("infections.kb", "Listeria", "give(ampicillin)").explain().to_text(24)
    assert tree.index("nothing satisfies") < tree.index("ampicillin must not be given")
    assert tree.count("never given a drug from a family") == 1


@pytest.mark.parametrize("size", [1, 6, 300])
def test_a_household_of_any_size_gets_a_few_lines(size):
    text = "ask all member(Person)\nask age(Person): number\nlet old = some(age(P) >= 60 where member(P))"
    lines = reason(text, "old", member=[{"age": 59 - n % 50} for n in range(size)]).splitlines()
    assert lines[1] == "- The age of person 1 is 59, which is less than 60."
    assert len(lines) <= 5
    assert size < 5 or lines[-1].endswith("and none changes this.")


def test_many_conditions_and_a_long_chain_keep_to_the_limit():
    asks = "".join(f"ask a{n}: yes/no\n" for n in range(60))
    wide = reason(
        f"{asks}let p = {' and '.join(f'a{n}' for n in range(60))}", "p", **{f"a{n}": True for n in range(60)}
    )
    assert len(wide.splitlines()) <= 25
    assert wide.endswith("more reasons.")
    chain = "ask c0: yes/no\n" + "".join(f"let c{n + 1} = c{n}\n" for n in range(500))
    assert len(reason(chain, "c500", c0=True).splitlines()) == 2


def test_a_hidden_helper_is_never_named():
    text = """
ask pay: number
  unit £
let secret_half = pay / 2
  hidden
let secret_test = secret_half > 10
  hidden
let award = if secret_test then secret_half + 1 else 0
"""
    answer = whyso.loads(text).query("award", given={"pay": 30})["award"]
    assert "The pay (£30) divided by 2 is 15, which is more than 10." in str(answer.explain(plain=True))
    assert "ecret" not in f"{answer.explain(plain=True)}{answer.worksheet()}"


def test_a_worksheet_adds_up_line_by_line():
    text = """
ask pay: number
  unit £
fact rate(from 0) = 0, rate(from 1000) = 20%
let tax = banded(rate(pay))
  unit £
let pension = 5% * pay
  cite "Pensions Act"
let net = pay - tax - pension
let rich = net > 5
"""
    answers = whyso.loads(text).query("net", "rich", given={"pay": 1500})
    rows = answers["net"].worksheet().rows
    assert [row[:3] for row in rows] == [
        ("Pay", "", "£1,500"),
        ("Tax", "£1,500 in bands: 1000 × 0% + 500 × 20%", "£100"),
        ("Pension", "5% × £1,500", "£75"),
        ("Net", "£1,500 − £100 − £75", "£1,325"),
    ]
    assert rows[2].citations[0].text == "Pensions Act"
    assert not answers["rich"].worksheet()


def test_text_from_a_case_stays_text():
    kb = whyso.loads(
        'ask name: text\nask n: number\nlet x = if name = "a" then 1 else 2 * n\n  label "{name}"'
    )
    answer = kb.query("x", given={"name": "<b>|", "n": 1})["x"]
    for view in (answer.explain(plain=True), answer.worksheet()):
        assert "&lt;b&gt;" in view.to_html()
        assert "<b>" not in view.to_html()
        assert "\\<b>\\|" in view.to_markdown()


def test_findings_are_told_by_how_far_they_moved_the_chance():
    answer = whyso.load(EXAMPLES / "alarm.kb").query(given={"john_calls": True, "mary_calls": False})[
        "burglary"
    ]
    assert str(answer.explain(plain=True)).splitlines() == [
        "The chance of “burglary” is 0.51%.",
        "- Has Mary called? No. This lowers the chance from 1.6% to 0.51%.",
        "- Has John called? Yes. This raises the chance from 0.035% to 0.51%.",
    ]


def test_a_tiny_chance_that_is_multiplied_has_moved():
    text = "ask sign: yes/no\nchance rare: 1e-12\nchance sign given rare\n  yes -> 0.91\n  no -> 0.01"
    answer = whyso.loads(text).query("rare", given={"sign": True})["rare"]
    assert "adding nothing" not in str(answer.explain())
    assert "raises the chance from 0.0000000001% to 0.0000000091%" in str(answer.explain(plain=True))


@pytest.mark.parametrize(
    ("chance", "text"),
    [(0, "0%"), (1, "100%"), (0.5, "50%"), (4e-4, "0.04%"), (1e-6, "0.0001%"), (0.99999, "99.999%")],
)
def test_a_percentage_is_never_rounded_to_nothing_or_all(chance, text):
    assert percentage(chance) == text


def test_names_become_words():
    assert list(map(name_words, ["gross_income", "GrossIncome", "VAT_rate"])) == ["gross income"] * 2 + [
        "VAT rate"
    ]


@pytest.mark.parametrize("seed", range(12))
def test_any_chance_model_has_a_plain_reason(seed):
    model = ChanceModel(33_000 + seed, has_inputs=seed % 2)
    kb, goals = whyso.loads(model.text), [*list(model.steps)[-2:], f"probability({model.condition().text})"]
    for answer in kb.query(*goals, given={"v0": model.domains["v0"][Random(seed).randrange(2)]}).values():
        lines = str(answer.explain(plain=True)).splitlines()
        assert lines[0] == answer.sentence
        assert len(lines) <= 25


def test_why_a_question_is_asked():
    talk = whyso.load(EXAMPLES / "refund.kb").consult().answer(120)
    assert str(talk.question.plain_why).splitlines() == [
        "Your answer helps to decide the refund.",
        "- It matters whether the age is more than 65 years.",
        "- This may apply: “Passengers over 65 get a tenth more”.",
    ]
    weighed = str(whyso.load(EXAMPLES / "alarm.kb").consult().question.plain_why)
    assert "- If the answer is yes (a chance of" in weighed


def test_check_lists_what_lacks_wording():
    text = """
ask pay: number
  label "your pay"
ask rent: number
let left = pay - rent
  hidden
let poor = left < 5
  says "You qualify"
goal poor
"""
    kb = whyso.loads(text)
    assert [f.attribute for f in kb.check(wording=True).findings if f.kind == "wording"] == ["rent", "poor"]
    assert not [f for f in kb.check().findings if f.kind == "wording"]


def test_a_cause_keeps_the_polarity_of_its_condition():
    text = "chance rain: 0.3\nif not rain then dry with chance 0.9"
    assert "If it is not so that [“rain” holds], the chance from this cause is 90%." in reason(text, "dry")


@pytest.mark.parametrize(
    "rules",
    [
        "let secret = x > 5\n  hidden\nif secret then p with chance 0.9",
        "chance secret: 0.3\nlet secret hidden\nlet p = x > 1 and probability(secret) > 0.2",
        "let secret hidden\nif x > 1 then secret with certainty 0.8\nlet p = certainty(secret) > 0.5",
        "fact secret(6)\nlet secret(N) hidden\nlet p = secret(x)",
        "fact secret(7)\nlet secret(N) hidden\nlet p = secret(x)",
        "fact secret(6) = {cap: 4}\nlet secret(N) hidden\nlet p = x * secret(x).cap",
    ],
)
def test_a_hidden_fact_or_uncertain_helper_is_not_named_either(rules):
    answer = whyso.loads(f"ask x: number\n{rules}").query("p", given={"x": 6})["p"]
    assert "6" in str(answer.explain(plain=True))
    assert "ecret" not in f"{answer.explain(plain=True)}{answer.worksheet()}"


def test_a_hidden_goal_is_named():
    assert reason("ask x: number\nlet half = x / 2\n  hidden", "half", x=6).startswith("The half is 3.")


@pytest.mark.parametrize(
    "rules",
    [
        "fact account(bob) = 1234\nif typed = account(C) then ok",
        "fact account(bob) = 1234\nif account(C) = typed then ok",
        "fact account(bob, 1234)\nif account(C, N) and N = typed then ok",
        "let code = 1234\n  hidden\nlet ok = typed = code",
        "let code = 1234\n  hidden\nlet ok = not typed != code",
        "let codes = [1234, 99]\n  hidden\nlet ok = typed in codes",
        "let code = 1234\n  hidden\nlet ok = typed in {code, 99}",
    ],
)
def test_a_refusal_does_not_give_away_what_would_have_matched(rules):
    kb = whyso.loads(f"ask typed: number\n{rules}")
    found = kb.query("ok", given={"typed": 5})["ok"].explain(plain=True)
    assert "The typed is 5." in str(found)
    assert found.facts["typed"] == 5
    assert not re.search("1234|bob", f"{found} {kb.consult('ok').question.plain_why}")


def test_a_rule_with_a_chance_does_not_give_away_a_hidden_value():
    kb = whyso.loads("ask typed: number\nlet code = 1234\n  hidden\nif typed != code then ok with chance 0.1")
    found = str(kb.query("ok", given={"typed": 5})["ok"].explain(plain=True))
    assert "from this cause is 10%" in found and "1234" not in found


TAPER = """
ask bill: number
  unit £
ask income: number
  unit £
let excess = income - 200
let rest = round(bill - 20% * excess, 2)
  hidden
let award = if rest > LEAST then rest else 0
"""


@pytest.mark.parametrize("least", ["0", "1"])
def test_a_hidden_amount_keeps_its_currency_and_leads_on_to_the_answers(least):
    text = reason(TAPER.replace("LEAST", least), "award", bill=32.6, income=400)
    assert "rounded to 2 decimal places, is -£7.40" in text
    assert "The excess is the income (£400) minus £200." in text


def test_a_worksheet_has_a_row_for_the_key_of_a_rate():
    text = "ask pay: number\n  unit £\nfact scale(from 0) = 5, scale(from 250) = 10\nlet due = 2 * scale(pay)"
    rows = whyso.loads(text).query("due", given={"pay": 300})["due"].worksheet().rows
    assert [row.figure for row in rows] == ["£300", "10", "20"]


def test_a_way_that_the_evidence_rules_out_is_not_offered():
    answer = whyso.load(EXAMPLES / "islands.pl").query()["served(skerry)"]
    lines = str(answer.explain(plain=True)).splitlines()
    assert lines[1] == "- It is given that “not sails for mainland, skerry”."
    assert ["holm" in line and "mainland, skerry" not in line for line in lines[2:]] == [True, True]


def test_the_first_of_several_is_told_with_its_rivals():
    text = str(example("couriers.kb", "the cheapest", "best").explain(plain=True))
    assert "the first of Postal (£5) and Atlas (£9.80), by lowest price" in text
    assert "the answer to “Is it going abroad?” (yes)" in text


@pytest.mark.parametrize(
    ("fact", "person"),
    [
        ("boss(ann) = bob", "P = boss(_)"),
        ("boss(ann) = 1042", "P = boss(_)"),
        ("staff = [bob]", "P in staff"),
    ],
)
def test_what_is_ruled_out_leaves_out_people_who_are_the_values_of_facts(fact, person):
    kb = whyso.loads(f"ask pay: number\nfact {fact}\nif {person} and pay < 9 then get(P)")
    assert len(kb.query("get(W)", given={"pay": 1})) == 1
    assert not kb.query("get(W)", given={"pay": 10}).ruled_out


@pytest.mark.parametrize(("says", "told"), [("", ["get(rent)"]), ('says no "No"', ["get(rent)", "get(bob)"])])
def test_what_is_ruled_out_leaves_out_people_on_file(says, told):
    text = "ask pay: number\nfact staff(bob)\nif pay < 5 then get(rent)\nif staff(P) and pay < 9 then get(P)"
    answers = whyso.loads(f"{text}\nlet get(What): yes/no {says}").query("get(W)", given={"pay": 10})
    assert not answers
    assert sorted(answers.ruled_out) == sorted(told)
    assert "10, which is not less than 5" in str(answers.ruled_out["get(rent)"].explain(plain=True))


def test_the_way_to_word_a_fact_is_one_that_loads():
    text = "ask x: number\nfact rate(from 0) = 3\nlet due = rate(x)\ngoal due"
    (hint,) = (f.hint for f in whyso.loads(text).check(wording=True).findings if f.attribute == "rate")
    mended = whyso.loads("\n".join([text, hint.split('"')[3], '  label "the rate"']))
    assert "rate" not in [f.attribute for f in mended.check(wording=True).findings]


def test_where_no_rule_has_a_say_the_answer_that_stops_them_is_given():
    found = whyso.load(EXAMPLES / "frost.kb").query(given={"buds": "closed"})["action"].explain(plain=True)
    assert str(found).splitlines()[1:] == [
        "- The certainty of tender buds is 0, which is at most 0.4.",
        "  - How far along are the buds? Closed.",
    ]


def test_a_figure_from_a_list_is_not_said_to_rest_on_no_answer():
    text = "ask all bill(Name, Amount: number)\nlet total = sum(A where bill(N, A))"
    assert "any answer" not in reason(text, "total", bill=[["gas", 5]])


def test_a_fixed_time_is_given_as_its_value():
    text = 'ask start: time\nlet late = start > to_time("10:00:00")'
    assert "which is at most 10:00:00." in reason(text, "late", start="09:00:00")


@pytest.mark.parametrize("readout", ["probability(p)", "certainty(c)"])
def test_a_readout_may_be_sought_in_a_list(readout):
    text = "ask a: yes/no\nchance p: 0.5\nif a then c with certainty 0.5\n"
    text += f"let steps = [0.25, 0.75]\nlet is_step = {readout} in steps"
    assert "0.25" in reason(text, "is_step", a=True)
