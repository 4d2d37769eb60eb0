"""A capitalised name in a goal is never quietly taken for a variable."""

import pytest
from formats.support import complaint

import whyso

RULE = "if member(P) and age(P) < 18 then child(P)\n"
STATED = 'fact member("Ann"), member(cy), member("P"), age("Ann") = 40, age(cy) = 9, role(cy) = kid\n' + RULE


@pytest.mark.parametrize(
    ("goal", "advice"),
    [("child(Ann)", '"Ann"'), ("child(Cy)", "write cy"), ("age(Ann) > 3 and not child(Ann)", '"Ann"')],
)
def test_an_individual_of_the_facts_is_refused(goal, advice):
    with pytest.raises(whyso.ModelError, match=advice):
        whyso.loads(STATED).query(goal)


@pytest.mark.parametrize("statement", ["goal child(Ann)", 'test "t"\n  expect child(Ann)'])
def test_in_the_file_it_is_refused_on_loading(statement):
    assert 'write "Ann" for that individual' in complaint(STATED + statement)


@pytest.mark.parametrize("variable", ["P", "Person", "Kid"])
def test_other_variables_range_over_everyone(variable):
    kb = whyso.loads(STATED + 'fact age("P") = 50')
    assert list(kb.query(f"child({variable})")) == ["child(cy)"]


def test_a_word_that_the_model_uses_as_a_variable_stays_one():
    kb = whyso.loads("fact kind(rex, animal)\nif kind(X, Animal) then named(Animal)")
    assert list(kb.query("named(Animal)")) == ["named(animal)"]
