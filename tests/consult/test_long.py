"""A long consultation is carried forward from answer to answer, and must equal one that is built afresh."""

from random import Random

import pytest

import whyso
from whyso.consult import agenda, chooser
from whyso.engine.plans import Plan

MEMBERS = "ask all member(P)\nask wage(P): number\n"
OPTIONS = [
    "",
    "",
    "",
    "\n  cost 3",
    '\n  page "one"',
    '\n  page "two"',
    "\n  only if q0",
    "\n  assume no if q0",
]
GOALS = [
    "let g = a or b",
    "let g = a and not b",
    "let g = count(P where member(P) and wage(P) > n) > 2 or a",
    "let g = sum(wage(P) where member(P) and a) + max(wage(P) where member(P))",
    'if a and known(q3) then g = 1\nif not a and b then g = n\nrequire q1 or q2 or n > 0 "no"',
    "let g = if a then count(X where X in 1 to n and b) else wage(ann)",
    "if a then g with certainty 0.6\nif b then g with certainty 0.5",
    'let g = mean(wage(P) where member(P)) > n and b\nrequire wage(P) >= 0 "no"',
]


def random_model(random, goal):
    lines = [f"ask q{n}: yes/no" + (random.choice(OPTIONS) if n else "") for n in range(14)]
    for name in "ab" * 6:
        tests = (
            random.choice(["", "not "]) + f"q{n}" for n in random.sample(range(14), random.randint(2, 4))
        )
        lines.append(f"if {' and '.join(tests)} then {name}")
    return "\n".join([*lines, MEMBERS + "ask n: whole number", goal])


def state(talk):
    answer = talk.answers["g"]
    page = [question.name for question in talk.page()]
    return talk.question and talk.question.name, page, talk.ending, str(answer), answer.missing, talk.given


@pytest.mark.parametrize("seed", range(24))
def test_each_step_is_that_of_a_resumed_consultation(seed, monkeypatch):
    monkeypatch.setattr(chooser, "MANY_INPUTS", 0 if seed < 16 else 1000)
    random = Random(seed)
    kb = whyso.loads(random_model(random, GOALS[seed % len(GOALS)]))
    start = talk = kb.consult("g")
    replies = {"list": [["ann", "bo", "cy", "di", "ed", "flo"]], "number": [1, 2, 5], "yes/no": [True, False]}
    while question := talk.question:
        talk = talk.answer(None if random.random() < 0.1 else random.choice(replies[question.kind]))
        assert state(talk) == state(start.resume(talk.to_dict()))
    assert talk.declined or not talk.answers["g"].missing


def test_an_answer_revisits_only_what_reads_it(monkeypatch):
    names = [f"p{n}" for n in range(256)]
    talk = whyso.loads(MEMBERS + "let g = sum(wage(P) where member(P))").consult("g").answer(names)
    assert talk.question.name == "wage(p0)"
    weighed, weigh = [], agenda.Agenda._weigh
    monkeypatch.setattr(agenda.Agenda, "_weigh", lambda *each: weighed.append(weigh(*each)))
    monkeypatch.delattr(Plan, "__init__")
    for name in names:
        assert talk.question.name == f"wage({name})"
        talk = talk.answer(2)
    assert talk.answers["g"].value == 512
    assert len(weighed) <= 8 * len(names)


def test_a_long_checklist_asks_the_cheapest_first_and_stops_at_yes():
    text = "".join(f"ask q{n}: yes/no\n  cost {1 + n % 2}\nif q{n} then g\n" for n in range(80))
    talk, asked = whyso.loads(text).consult("g"), []
    while talk.question:
        asked.append(talk.question.name)
        talk = talk.answer(asked[-1] == "q5")
    assert asked == [f"q{n}" for n in (*range(0, 80, 2), 1, 3, 5)]
