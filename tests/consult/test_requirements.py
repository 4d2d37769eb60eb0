"""What a requirement waits for is missing from every answer, and a consultation asks for it."""

import pandas as pd
import pytest

import whyso

LOAN = """ask age: number "Age?"
ask pay: number "Pay?"
let approve = pay > 100
goal approve
"""
ADULT = LOAN + 'require age >= 18 "No minors"\n'
HOUSE = """ask all member(Person)
ask age(Person): number
ask employed(Person): yes/no
ask wage(Person): number
  only if employed(Person)
ask pay: number
let approve = pay > 100
goal approve
"""
TEST = """chance ill: 0.1
ask rash: yes/no
chance rash given ill
  yes -> 0.9
  no -> 0.1
"""


def consulted(text, replies, **options):
    """The questions in order, and the end of the consultation. Anything not in `replies` is declined."""
    talk, asked = whyso.loads(text).consult(**options), []
    while question := talk.question:
        assert question.name not in asked and question.name in str(question.why)
        asked.append(question.name)
        talk = talk.answer(replies.get(question.name))
    return asked, talk


def missing(text, **given):
    (answer,) = whyso.loads(text).query(given=given).values()
    return answer.missing


def test_the_inputs_of_the_goal_come_before_those_of_a_requirement():
    assert missing(ADULT) == ["pay", "age"]
    assert missing(ADULT, pay=500) == ["age"]
    assert missing(ADULT, pay=500, age=30) == []
    assert consulted(ADULT, {"pay": 500, "age": 30})[0] == ["pay", "age"]


def test_a_consultation_refuses_a_minor():
    with pytest.raises(whyso.CaseError, match="No minors"):
        consulted(ADULT, {"pay": 500, "age": 9})


def test_a_declined_input_stays_missing():
    asked, talk = consulted(ADULT, {"pay": 500})
    assert (asked, talk.answers["approve"].missing) == (["pay", "age"], ["age"])


def test_the_explanation_says_what_is_not_checked():
    kb = whyso.loads(ADULT)
    answer = kb.query(given={"pay": 500})["approve"]
    assert answer.value is True and answer.is_settled
    assert "the requirement age >= 18 is not checked yet: it waits for age" in str(answer.explain())
    assert "requirement" not in str(kb.query(given={"pay": 500, "age": 30})["approve"].explain())


def test_why_leads_from_the_requirement_through_the_rules_to_the_input():
    text = LOAN + 'rule grown if age >= 18 then adult\nrequire adult "No minors"'
    talk = whyso.loads(text).consult()
    for question in (talk.describe("age"), talk.answer(500).question):
        why = str(question.why)
        assert why.startswith("the requirement adult is not checked yet")
        assert "rule grown" in why and "age is not known" in why


@pytest.mark.parametrize("more", ["", "if age > 60 then old with certainty 0.5\ngoal old\n"])
def test_a_table_lists_what_each_row_waits_for(more):
    frame = pd.DataFrame({"pay": [500, 500, None], "age": [30, None, None]})
    scored = whyso.loads(ADULT + more).score(frame, add=["missing"])
    column = next(name for name in scored if name.startswith("approve") and "missing" in name)
    assert scored[column].fillna("").tolist() == ["", "age", "pay; age"]


def test_a_table_without_the_column_is_warned_about():
    with pytest.warns(UserWarning, match="age"):
        whyso.loads(ADULT).score(pd.DataFrame({"pay": [500]}))


def test_cases_that_share_a_run_list_it_too():
    replies = whyso.loads(ADULT).query_many([{"pay": 500}, {"pay": 5}, {"pay": 5, "age": 20}])
    assert [reply["answers"]["approve"]["missing"] for reply in replies] == [["age"], ["age"], []]


def test_an_input_that_does_not_apply_is_not_asked():
    text = LOAN + 'ask job: yes/no\nask wage: number\n  only if job\nrequire not job or wage < 900 "Yearly?"'
    assert consulted(text, {"pay": 1, "job": False})[0] == ["pay", "job"]
    assert consulted(text, {"pay": 1, "job": True, "wage": 5})[0] == ["pay", "job", "wage"]


@pytest.mark.parametrize(
    "condition",
    ["age(P) >= 18", "not member(P) or age(P) >= 18", "count(P where member(P) and age(P) < 18) = 0"],
)
def test_each_member_of_a_list_is_asked_about(condition):
    text = HOUSE + f'require {condition} "No minors"'
    replies = {"pay": 500, "member": ["ann", "cy"], "age(ann)": 40, "age(cy)": 20}
    assert missing(text, pay=500) == ["member"]
    assert missing(text, pay=500, member=["ann", "cy"]) == ["age(ann)", "age(cy)"]
    asked, talk = consulted(text, replies)
    assert (asked, talk.answers["approve"].missing) == (list(replies), [])
    with pytest.raises(whyso.CaseError, match="No minors"):
        consulted(text, replies | {"age(cy)": 9})


@pytest.mark.parametrize(
    "more",
    [
        "fact barred(zed), barred(yan)\nlet x = count(P where member(P) and age(P) > 17 and not barred(P))",
        "default d(carer) = 50\ndefault d(P) = 1\nlet x = sum(d(P) where member(P) and age(P) > 17)",
    ],
)
def test_nobody_is_asked_about_whom_only_the_model_names(more):
    text = f'ask all member(Person)\nask age(Person): number\nrequire age(P) <= 120 "Old"\n{more}\ngoal x'
    replies = {"member": ["ann"], "age(ann)": 30}
    assert missing(text) == ["member"]
    assert missing(text, **replies) == []
    assert consulted(text, replies)[0] == list(replies)


def test_someone_in_the_facts_is_waited_for_if_the_case_names_them_or_a_goal_reads_them():
    text = (
        HOUSE
        + 'require age(P) <= 120 "Old"\nfact staff(bob), staff(cy)\nif staff(P) and age(P) > 1 then ok(P)'
    )
    given = {"pay": 500, "member": []}
    assert missing(text, **given) == []
    assert missing(text, **given, **{"employed(cy)": True, "employed(bob)": None}) == ["age(cy)"]
    assert whyso.loads(text).query("approve", "ok(bob)", given=given)["approve"].missing == ["age(bob)"]


def test_a_member_whose_input_does_not_apply_is_neither_asked_nor_refused():
    replies = {"pay": 1, "member": ["ann", "cy"], "employed(ann)": False, "employed(cy)": True, "wage(cy)": 5}
    asked, talk = consulted(HOUSE + 'require wage(P) < 900 "Yearly?"', replies)
    assert (asked, talk.answers["approve"].missing) == (list(replies), [])


def test_an_input_that_must_be_known_is_asked_before_the_case_is_refused():
    text = LOAN + 'ask mail: text\nask phone: text\nrequire known(mail) or known(phone) "No contact"'
    assert whyso.loads(text).consult().answers["approve"].missing == ["pay", "mail", "phone"]
    assert consulted(text, {"mail": "a", "pay": 1})[0] == ["mail", "pay"]
    assert consulted(text, {"phone": "b", "pay": 1})[0] == ["mail", "phone", "pay"]
    for attempt in (lambda: consulted(text, {}), lambda: missing(text)):
        with pytest.raises(whyso.CaseError, match="No contact"):
            attempt()


def test_a_check_of_an_optional_input_asks_nothing():
    text = LOAN + 'require not known(age) or age >= 18 "No minors"'
    assert missing(text, pay=1) == []
    assert consulted(text, {"pay": 1})[0] == ["pay"]


def test_a_requirement_on_a_certainty_waits_for_its_evidence():
    text = LOAN + 'if age < 18 then minor with certainty 0.9\nrequire certainty(minor) < 0.5 "No minors"'
    assert missing(text, pay=1) == ["age"]
    assert consulted(text, {"pay": 1, "age": 30})[0] == ["pay", "age"]


@pytest.mark.parametrize(("confidence", "asked"), [(None, ["age", "rash"]), (0.8, ["age"])])
def test_a_goal_under_chance_is_refused_like_any_other(confidence, asked):
    text = TEST + 'ask age: number\nrequire age >= 18 "No minors"\ngoal ill'
    assert missing(text, rash=True) == ["age"]
    assert consulted(text, {"age": 30, "rash": True}, confidence=confidence)[0] == asked


def test_a_requirement_on_a_probability_asks_for_the_findings():
    text = LOAN + TEST + 'require probability(ill) < 0.4 "See a doctor"'
    assert missing(text, pay=1) == ["rash"]
    assert consulted(text, {"pay": 1, "rash": False})[0] == ["pay", "rash"]


def test_no_more_is_asked_than_settles_the_requirements():
    checks = "".join(f'ask x{i}: yes/no\nask y{i}: yes/no\nrequire x{i} or y{i} "No"\n' for i in range(20))
    replies = {"pay": 1} | {f"x{i}": True for i in range(20)}
    assert consulted(LOAN + checks, replies)[0] == list(replies)


def test_one_input_that_can_meet_several_requirements_comes_first():
    text = LOAN + "ask a: yes/no\nask b: yes/no\nask waived: yes/no\n"
    text += 'require a or waived "No"\nrequire b or waived "No"'
    assert consulted(text, {"pay": 1, "waived": True})[0] == ["pay", "waived"]
