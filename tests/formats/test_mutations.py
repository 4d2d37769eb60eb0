"""No text, however mangled, may give anything but knowledge or one of whyso's own errors."""

import random
import re
from contextlib import suppress
from pathlib import Path

import pytest
from formats.support import LIMITS, MODELS, bad_programs, load

from whyso.formats import read, read_goal, read_instance
from whyso.language.errors import CaseError, LimitError, ModelError

TESTS = Path(__file__).parents[1]
PROGRAMS = [path.read_text(encoding="utf-8") for path in sorted(MODELS.glob("*.kb"))] + [
    case.values[0] for case in bad_programs(TESTS / "checks" / "bad_programs.txt")
]
NETWORKS = [(MODELS / "pump.bif").read_text(encoding="utf-8")]
ODDITIES = [
    *'()[]{},:;|=<>-+*/^_`"#\\\n\t\0“é²٣',
    *(
        "yes",
        "no",
        "any",
        "not",
        "in",
        "to",
        "is",
        "X",
        "0",
        "-1",
        "1e308",
        "9" * 400,
        "0001-01-01",
        '""',
        "->",
    ),
    *(
        "\n  ",
        "known(",
        "min(",
        "count(",
        "probability(",
        "expected(",
        "where",
        "given",
        "text",
        "date",
        "inf",
    ),
]


def pieces(text):
    return re.findall(r'\s*(?:"[^"\n]*"|[\w.]+|->|[<>!]=|\S)', text)


def mutants(texts, seed, count):
    choose = random.Random(seed)
    for _ in range(count):
        tokens = pieces(choose.choice(texts))
        for _ in range(choose.randint(1, 3)):
            place = choose.randrange(len(tokens) + 1)
            donors = choose.choice([ODDITIES, tokens or ODDITIES, pieces(choose.choice(texts))])
            new = [" " + choose.choice(donors).lstrip(" ")] * choose.choice([0, 1, 1, 1])
            tokens[place : place + choose.choice([0, 1, 1, 1, 3])] = new
        yield "".join(tokens)


@pytest.mark.parametrize(("texts", "name", "count"), [(PROGRAMS, "m.kb", 1500), (NETWORKS, "m.bif", 500)])
def test_mangled_models(texts, name, count, monkeypatch):
    monkeypatch.chdir(MODELS)
    for text in mutants(texts, 1, count):
        try:
            load(text, name)
        except (ModelError, LimitError) as error:
            assert error.problems, text
            assert all(problem.span for problem in error.problems), text
            assert str(error)


def test_mangled_goals_and_keys():
    knowledge = read(MODELS / "household.kb", LIMITS)
    texts = ["born(ann)", 'wage("A, b")', "sum(wage(P) where member(P)) > 2 and claimed in {2026-01-01}"]
    for text in mutants(texts, 2, 500):
        with suppress(ModelError):
            read_goal(text, knowledge)
        with suppress(CaseError):
            read_instance(text, knowledge)
