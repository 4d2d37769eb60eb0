"""Questions that nobody worded, and numbers as a person types them."""

import pytest

import whyso


@pytest.mark.parametrize(
    ("declaration", "name", "text"),
    [
        ("ask Driver: {Age: number}", "Driver.Age", "What is the driver age?"),
        ('ask saved: number\n  label "your savings"', "saved", "What are your savings?"),
        ("ask is_banned: yes/no", "is_banned", "Is banned?"),
        ("ask net_pay(Person): number", "net_pay(ann)", "What is the net pay for ann?"),
        ('ask pay(Person): number\n  label "{Person}\'s pay"', "pay(ann)", "What is ann's pay?"),
        ("ask all member(Person)", "member", "What is on the list “member”?"),
    ],
)
def test_a_question_is_made_from_the_label_or_the_name(declaration, name, text):
    talk = whyso.loads(f"{declaration}\nask z: number").consult("z")
    assert talk.describe(name).text == text


def question(options):
    return whyso.loads(f"ask x: number\n  {options}").consult("x").question


@pytest.mark.parametrize(
    ("options", "typed", "value"),
    [
        ("unit £", "11,200", 11200),
        ("unit £ a week", "£1,200 ", 1200),
        ("unit €\n  decimals 2", "1,200", 1200),
        ("unit £", "11,20", 11.2),
        ("unit £", "0,500", 0.5),
        ("unit €", "25,-", 25),
        ("unit €", "-25", -25),
        ("unit US$", "$25", 25),
        ("unit kg", "25kg", 25),
    ],
)
def test_a_typed_amount(options, typed, value):
    assert float(question(options).read(typed)) == value


@pytest.mark.parametrize(
    ("options", "typed", "cause"),
    [
        ("unit £ a week", "€5", "another currency"),
        ("unit m", "5 km", '"5 km" is not a number'),
        ("unit years", "25-", "ends with a dash"),
        ("unit € a litre", "1,799", "could be"),
        ("unit £\n  decimals 3", "1,799", "could be"),
        ("unit kg\n  decimals 2", "1,799", "could be"),
    ],
)
def test_an_amount_that_could_be_misread_is_refused(options, typed, cause):
    with pytest.raises(whyso.CaseError, match=cause):
        question(options).read(typed)
