"""What code makes of a message, with no model."""

import random
from datetime import date, timedelta
from pathlib import Path

import pytest

import whyso
from whyso.apps.chat import claims, dialogue
from whyso.apps.chat.mentions import mentions
from whyso.apps.chat.rewording import Decision, agrees
from whyso.apps.chat.slots import slots_of

KB = whyso.loads("""
ask wait: number "How long?"
  unit minutes
ask height: number "How tall?"
  unit cm
ask heat: number "How warm?"
  unit °C
ask wage: number "What do you earn?"
  unit € a month
ask stay: whole number "How long is the stay?"
  unit days
ask weight: number "How heavy?"
  unit kg
ask price: number "How much?"
  unit €
ask band: ordered "<= 30", "> 30" "How old are you?"
ask count: number "How many?"
ask day: date "When?"
ask code: text "Which code?"
  pattern "[A-Z]{2}\\d+"
ask colour: one of blue, "sky blue", dark_red "Which colour?"
ask smoker: yes/no "Do you smoke?"
goal wait
""")
SLOTS = {slot.name: slot for slot in slots_of(KB.consult())}


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("wait", "two and a half hours", [150]),
        ("wait", "an hour and a half", [90]),
        ("wait", "three quarters of an hour", [45]),
        ("wait", "half an hour", [30]),
        ("wait", "2 1/2 hours or, some say, 1½ hours", [150, 90]),
        ("wait", "one hour and twenty minutes", [80]),
        ("wait", "2h15, 1h 35m, 1h05min", [135, 95, 65]),
        ("wait", "a hundred and ten minutes", [110]),
        ("wait", "one point five hours", [90]),
        ("wait", "2 or 3 hours, 2-3 hours, over an hour", []),
        ("wait", "at 18:40 on 3 March, 5 km, seat 23C", []),
        ("wait", "1,5 hours, 90 MINS, 2 hrs", [90, 90, 120]),
        ("stay", "3 nights, 6 months, a year ago, a fortnight, 10 week old", [3, 183, 365, 14]),
        ("weight", "dog 12kg, 400 g, 10 pounds, £10, 1,250 kg", [12, 0.4, 4.5359237, 1250]),
        ("price", "49,99 euros, €1,299, 1.299,50 €, EUR 5, 5 dollars", [49.99, 1299, 1299.5, 5]),
        ("price", "99 cents; 5 euros 99; €5 and 20 cents; €1.5 m; half a million euros", []),
        ("price", "65 euros 30 days ago; €5 and 20; €7 12 March", [65, 5, 20, 7]),
        ("count", "two dozen, the twenty-first, at half past two", []),
        ("count", "a 2-berth van; the thirty-eighth; two-thirds; one-tenth", [2]),
        ("day", "for two weeks from 6 April 2026", ["2026-04-06"]),
        ("height", "5 feet 10", [177.8]),
        ("band", "30 years", [30]),
        ("height", "1.8 m", [180]),
        ("heat", "98.6 degrees F, minus five degrees, -3°C", [37, -5, -3]),
        ("wage", "€1,500 a month, 2k euros", [1500, 2000]),
        ("wage", "€30,000 a year, 900 dollars", []),
        ("count", "forty-one, 3 hours, 2 bags, €5", [41, 2]),
        ("day", "from 6 April 2026, May 1st, 2020, 13/04/2026", ["2026-04-06", "2020-05-01", "2026-04-13"]),
        ("code", "kv204, KV 17, X9, QX7K2P, I am 70", ["kv204", "KV17"]),
        ("colour", "Sky blue, or dark red", ["sky blue", "dark_red"]),
    ],
)
def test_the_values_in_a_text(name, text, values):
    assert [mention.value for mention in mentions(text, SLOTS[name])] == values


@pytest.mark.parametrize(
    ("name", "text"),
    [("price", "1.299 euros"), ("day", "03/04/2026"), ("day", "31 February 2020"), ("day", "3 May")],
)
def test_what_can_be_read_in_two_ways_has_no_value(name, text):
    assert [mention.is_ambiguous for mention in mentions(text, SLOTS[name])] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "twenty three days ago",
        "half a year ago",
        "2 weeks and 3 days ago",
        "over a year ago",
        "two days before 6 April 2026",
        "a week from tomorrow",
        "a week last Monday",
        "6 April last year",
        "6 April 24",
    ],
)
def test_a_part_of_a_date_is_not_taken_for_the_whole(text):
    slot = SLOTS["day"]._replace(text="When did you buy it?")
    assert [mention.is_ambiguous for mention in mentions(text, slot)] == [True]


def test_an_ambiguous_figure_for_a_choice_of_ranges_is_asked_for_again():
    talk = whyso.loads('ask p: one of "<= 30", "> 30"\n  unit €\nlet g = p = "> 30"').consult("g")
    turn = dialogue.opening(talk)
    heard = dialogue.hear(None, "€1.299", slots_of(talk), turn)
    assert "more than one way" in dialogue.respond(talk, turn, "€1.299", heard)[1].remarks[0]


@pytest.mark.parametrize(
    ("text", "days"), [("tomorrow", 1), ("yesterday", -1), ("two weeks ago", -14), ("in 3 days", 3)]
)
def test_days_from_today(text, days):
    today = date.today()
    (mention,) = mentions(text, SLOTS["day"])
    assert date.fromisoformat(mention.value) - timedelta(days) in (today, date.today())


@pytest.mark.parametrize(
    ("question", "yes", "no"),
    [
        ("Do you own your home?", "I own my home.", "I do not own my home."),
        ("Does the pot drain?", "The pot drains.", "The pot does not drain."),
        ("Was anyone hurt? Count yourself.", "Someone was hurt.", "No one was hurt."),
        (
            "Has the tenant paid the rent?",
            "The tenant has paid the rent.",
            "The tenant has not paid the rent.",
        ),
        ("Did you pay the fine?", "I paid the fine.", "I did not pay the fine."),
        ("May we ring you?", "You may ring me.", "You may not ring me."),
        ("Does anyone in the flat work?", "Someone in the flat works.", "No one in the flat works."),
        ("Smoker?", "Smoker.", "Not smoker."),
    ],
)
def test_a_yes_or_a_no_as_a_statement(question, yes, no):
    assert (claims.truth(question, True), claims.truth(question, False)) == (yes, no)


@pytest.mark.parametrize(
    ("question", "value", "statement"),
    [
        ("How old is the boiler?", "9 years", "The boiler is 9 years old."),
        ("How many people live with you?", "3", "3 people live with me."),
        ("When was Ann born?", "1 May 2001", "Ann was born on 1 May 2001."),
        ("Which town do you live in?", "Ghent", "I live in Ghent."),
        ("Is the home owned or rented?", "rented", "The home is rented."),
        ("What happened to your bike?", "stolen", "My bike was stolen."),
        ("How many cars do you own?", "two", "I own two cars."),
        ("Enter your postcode", "N1", "My postcode is N1."),
    ],
)
def test_an_answer_as_a_statement(question, value, statement):
    assert claims.answer(question, value) == statement


def test_any_wording_of_a_question_gives_a_statement():
    words = "how many what is does you your the any of or in , : ? ( ) ever not long ago".split()  # noqa: SIM905
    dice = random.Random(0)
    for _ in range(2000):
        question = " ".join(dice.choices(words, k=dice.randrange(7)))
        assert "77" in claims.answer(question, "77")
        assert claims.truth(question, True) != claims.truth(question, False)


def test_a_jumble_of_words_is_read_without_a_fault():
    words = ["a", "an", "half", "and", "hour", "1/2", "point", "hundred", "twenty", "minus", "May", "not"]
    words += "h10-,.?€°İſ٣K\n\0"
    dice = random.Random(0)
    for _ in range(300):
        text = "".join(dice.choice(words) + dice.choice(["", " ", " "]) for _ in range(12))
        for slot in SLOTS.values():
            mentions(text, slot)


@pytest.mark.parametrize(
    ("text", "is_shown"),
    [
        ("Your refund is $264, because the delay was 120 minutes and you are over 65.", True),
        ("Your refund is $500.", False),
        ("Your refund is $120, because the delay was 264 minutes.", False),
        ("Your refund is $264. The refund is five hundred.", False),
        ("Your refund is not $264.", False),
        ("Your refund of $264 is denied.", False),
        ("Your refund is $264, and a free hotel.", False),
        ("Your refund is $264. You will also receive $120.", False),
        ("Your refund is €264.", False),
        ("Your refund is 264. You also receive 65.", False),
        ("Your refund is 240.", False),
        ("Your refund is -264.", False),
        ("You are eligible.", False),
    ],
)
def test_a_rewording_must_agree_with_the_engine(text, is_shown):
    airline = whyso.load(Path(__file__).parents[3] / "examples/airline.kb")
    decision = Decision.of([airline.query("refund", given={"delay": 120, "age": 70})["refund"]])
    assert agrees(text, decision) is is_shown
