"""Goals and the keys of a case."""

import pickle
from datetime import date

import pytest
from formats.support import form, load

from whyso.formats import read_goal, read_instance
from whyso.language.errors import CaseError, ModelError
from whyso.language.values import Instance

KNOWLEDGE = load(
    """
ask delay: number
ask `light-on`: yes/no
ask SEAL: one of Worn, Sound
ask born(Person): date
ask all peak(Mass: number)
ask all coded(Code: text)
let idle: yes/no
fact parent("Ann Lee", omar)
chance die: 1 0.5, 2 0.5
"""
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" Delay ", "delay"),
        ("light-on", "light-on"),
        ("born", "born(Person)"),
        ("not `light-on` and delay > 5", "(and (not light-on) (> delay 5))"),
        ('parent("ann lee", X)', "parent('Ann Lee, X)"),
        ("SEAL = Worn", "(= SEAL 'Worn)"),
        ("seal in {worn}", "(in SEAL 'Worn)"),
        ("born(stranger)", "born('stranger)"),
        ("delay * 2", "(* delay 2)"),
    ],
)
def test_goals(text, expected):
    before = pickle.dumps(KNOWLEDGE.symbols)
    goal = read_goal(text, KNOWLEDGE)
    assert (goal.text, form(goal.expression)) == (text, expected)
    assert pickle.dumps(KNOWLEDGE.symbols) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dealy", 'did you mean "delay"'),
        ("Dealy", 'did you mean "delay"'),
        ("light-on and delay > 1", "`light-on`"),
        ("", "the goal ends here"),
        ("delay >", "the goal ends here"),
        ("not born(P) = 2000-01-01", "only under"),
        ("idle", "nothing gives it a value"),
        ("not idle", "nothing gives it a value"),
        ("peak(die)", "must be certain"),
    ],
)
def test_bad_goals(text, message):
    with pytest.raises(ModelError, match=message):
        read_goal(text, KNOWLEDGE)


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        (" Delay ", "delay", ()),
        ("light-on", "light-on", ()),
        ("`light-on`", "light-on", ()),
        ("parent", "parent", ()),
        ("born(Omar)", "born", ("omar",)),
        ("Born ( ann lee )", "born", ("Ann Lee",)),
        ('parent("Lee, \\"Al\\" (Jr)", Zoë)', "parent", ('Lee, "Al" (Jr)', "Zoë")),
        ('parent(7, "7")', "parent", (7, "7")),
        ("parent(2026-01-02, yes)", "parent", (date(2026, 1, 2), True)),
        ("peak(43.0)", "peak", (43,)),
        ("coded(007)", "coded", ("007",)),
    ],
)
def test_keys(text, name, arguments):
    instance = read_instance(text, KNOWLEDGE)
    assert repr(instance) == repr(Instance(name, arguments))
    assert read_instance(str(instance), KNOWLEDGE) == instance


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dealy", 'did you mean "delay"'),
        ("zzz", "the inputs are delay"),
        ("born(a, b)", r"write born\(Person\)"),
        ("born(a", "closing bracket"),
        ("parent(a, )", "left empty"),
        ("peak(high)", r"peak\(high\): .* not a number"),
    ],
)
def test_bad_keys(text, message):
    with pytest.raises(CaseError, match=message):
        read_instance(text, KNOWLEDGE)
