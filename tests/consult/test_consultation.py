"""Questions, their wording, and a consultation as a value."""

import pytest

import whyso

MODEL = """
ask all member(Person) "Who lives here?"
ask age(Person): whole number from 0 "How old is {Person}?"
  unit years
  help "Completed years of {Person}."
ask rent: number "What is the rent?"
ask shared: yes/no "Is the rent of {rent} shared?"
require rent < 10_000 "That looks like a yearly figure"
if member(P) and age(P) < 18 then has_child
rule family "Homes with children get help"
  if has_child and rent > 500 and not shared
  then eligible
goal eligible
"""


@pytest.fixture
def talk():
    return whyso.loads(MODEL).consult()


def after(talk, *replies):
    for reply in replies:
        talk = talk.answer(reply)
    return talk


def test_questions_show_values(talk):
    talk = talk.answer("Ann")
    assert (talk.question.text, talk.question.help) == ("How old is Ann?", "Completed years of Ann.")
    assert after(talk, "7", "600").question.text == "Is the rent of 600 shared?"


def test_it_stops_once_the_goal_and_the_requirement_are_decided(talk):
    talk = after(talk, "ann", "40")
    assert (talk.question.name, talk.answers["eligible"].value) == ("rent", False)
    talk = talk.answer("600")
    assert (talk.question, talk.answers["eligible"].value) == (None, False)
    with pytest.raises(whyso.Error, match="no question"):
        talk.answer("1")


def test_an_earlier_step_can_be_answered_differently(talk):
    fork = after(talk, "ann", 7, 600)
    assert [fork.answer(reply).answers["eligible"].value for reply in ("no", "yes", None)] == [
        True,
        False,
        None,
    ]
    assert talk.question.name == "member"


@pytest.mark.parametrize(("replies", "words"), [(["ann", "-1"], "age"), (["ann", "7", "12000"], "yearly")])
def test_a_bad_answer_changes_nothing(talk, replies, words):
    talk = after(talk, *replies[:-1])
    asked = talk.question.name
    with pytest.raises(whyso.CaseError, match=words):
        talk.answer(replies[-1])
    assert talk.question.name == asked


@pytest.mark.parametrize(
    ("reply", "members"),
    [("ann, bo", 2), (["ann", "bo"], 2), ("none", 0), ('"Lee, Ann"', 1), ("Ann Lee; bo", 2)],
)
def test_ways_to_give_a_list(reply, members):
    goal = "count(P where member(P))"
    assert whyso.loads(MODEL).consult(goal).answer(reply).answers[goal].value == members


def test_a_name_in_quotes_keeps_its_semicolon(talk):
    assert talk.answer('"Lee; Ann", Bo').history[0][2:] == (["Lee; Ann", "Bo"], '"Lee; Ann", Bo')


@pytest.mark.parametrize("separator", [", ", "; ", "\n"])
def test_a_quote_mark_inside_a_name_joins_no_members(talk, separator):
    typed = separator.join(['5" nail', '6" nail', '"a ""b""; c"'])
    assert talk.answer(typed).history[0].value == ['5" nail', '6" nail', 'a "b"; c']


@pytest.mark.parametrize("name", ["Ann Lee", "O'Neil", "007", "Zoë", "a (b)", "yes", "rent", "not"])
def test_any_member_can_be_asked_about(talk, name):
    assert after(talk, [name], "7", "600", "no").answers["eligible"].value is True


def test_dont_know_stays_missing_and_is_not_asked_again(talk):
    talk = after(talk, "ann", None, 600, "no")
    assert (talk.question, talk.answers["eligible"].missing) == (None, ["age(ann)"])


def test_a_consultation_resumes_from_its_case(talk):
    talk = after(talk, "ann", None)
    assert whyso.loads(MODEL).consult(given=talk.given).question.name == talk.question.name == "rent"


def test_why_leads_from_the_goal_through_the_rule_to_the_question(talk):
    lines = str(after(talk, "ann", 7).question.why).splitlines()
    assert "eligible" in lines[0]
    assert "Homes with children get help" in lines[1]
    assert "rent" in lines[-1]
