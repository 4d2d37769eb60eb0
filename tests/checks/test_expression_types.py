"""The checks give each expression its type, which `type_of` only reads."""

import pytest
from formats.support import load

from whyso.formats import read_goal
from whyso.language.dependencies import read_by
from whyso.language.expressions import Aggregate, Apply, walk
from whyso.language.model import type_of
from whyso.language.types import ANY

INPUTS = """
ask age: number from 0 to 120
  term old = ramp(60, 80)
ask born: date
ask town: text
ask level: ordered low, high
ask worst: ordered low, high
fact paid(ann) = 2026-01-05
chance rain: 0.3
"""
TYPES = [
    ("age", "number from 0 to 120"),
    ("2026-01-01", "date"),
    ("-age * 2", "number"),
    ("floor(age)", "whole number"),
    ("add_days(born, 1)", "date"),
    ("max(born, 2000-01-01)", "date"),
    ("min(age, -1)", "number"),
    ("max(paid(P) where paid(P) > born)", "date"),
    ("count(P where paid(P) > born)", "whole number from 0"),
    ("mean(N where N in 1 to 3)", "number"),
    ("probability(rain given age is old)", "number from 0 to 1"),
    ("expected(age)", "number"),
    ("known(age) and town != ely", "yes/no"),
    ("level < worst or level in low to high", "yes/no"),
    ("age is very old", "yes/no"),
]


@pytest.mark.parametrize(("text", "expected"), TYPES)
def test_the_type_of_a_goal(text, expected):
    knowledge = load(INPUTS)
    assert str(type_of(read_goal(text, knowledge).expression, knowledge)) == expected


@pytest.mark.parametrize(("text", "expected"), TYPES)
def test_a_definition_has_that_type_and_so_has_every_part(text, expected):
    defined = load(f"{INPUTS}let x = {text}").attributes["x"]
    assert str(defined.type) == expected
    inside = walk(*read_by(defined.rules[0]))
    assert [part for part in inside if isinstance(part, Apply | Aggregate) and part.type is ANY] == []
