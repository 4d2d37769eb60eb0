"""The backward grounder is the judge of forward chaining."""

import pytest
from forward.directions import backward, forward, store_of
from forward.random_programs import program
from oracles.certain import LOOK_UP_ERRORS
from pytest import approx

import whyso
from whyso.ground.forward import chaining, rows, store

REFUSED, LACKS_A_KEY = ERRORS = "refused", "lacks a key"


def outcome(kb, goal):
    try:
        return {key: answer.value for key, answer in kb.query(goal).items()}
    except whyso.Error as error:
        return LACKS_A_KEY if error.problems[0].kind in LOOK_UP_ERRORS else REFUSED


def compare(seed, gaps=0.1):
    """Gives the knowledge base that chained forward, and the outcome of each goal."""
    text, goals = program(seed, gaps)
    with backward():
        kb = whyso.loads(text)
        expected = [outcome(kb, goal) for goal in goals]
    with forward():
        kb = whyso.loads(text)
        for goal, wanted in zip(goals, expected, strict=True):
            if wanted not in ERRORS:
                # A sum of fractions may differ in its last digit with the order of its members.
                wanted = {key: approx(v, rel=1e-10) if type(v) is float else v for key, v in wanted.items()}
            assert outcome(kb, goal) == wanted, f"{goal}\n{text}"
    return kb, expected


@pytest.mark.parametrize("direction", [forward, backward])
def test_a_variable_may_range_over_an_atom_that_has_local_variables(direction):
    text = "fact likes(a, b), likes(a, c), likes(b, c)\nlet friends(P) = count(Q where likes(P, Q))"
    with direction():
        assert outcome(whyso.loads(text), "friends") == {"friends(a)": 2, "friends(b)": 1}


@pytest.mark.parametrize("direction", [forward, backward])
@pytest.mark.parametrize(("stated", "wanted"), [("1", "yes"), ("0", "no")])
@pytest.mark.parametrize(
    "test", ["active(P, {})", "on(P, {})", "person(P) and flag({})", "flag({}) and person(P)"]
)
def test_yes_matches_one_as_an_argument(direction, stated, wanted, test):
    facts = f"fact person(a), active(a, {stated})"
    text = f"{facts}\nif active(P, X) then on(P, X)\nif person(_) then flag({stated})"
    with direction():
        kb = whyso.loads(f"{text}\nif {test.format(wanted)} then found(P)")
        assert outcome(kb, "found") == {"found(a)": True}
        assert outcome(kb, "on") and outcome(kb, f"on(a, {wanted})") == {f"on(a, {wanted})": True}


def test_random_programs():
    stores = [store_of(compare(seed)[0]) for seed in range(30)]
    assert sum(len(each.concluded) for each in stores) > 3 * sum(len(each.unsuited) for each in stores)


def test_the_same_goals_end_in_a_missing_key():
    outcomes = [each for seed in range(3000, 3015) for each in compare(seed, gaps=0.7)[1]]
    assert 0.15 < outcomes.count(LACKS_A_KEY) / len(outcomes) < 0.6


@pytest.mark.parametrize("seed", range(1000, 1005))
def test_the_size_of_a_batch_changes_nothing(seed, monkeypatch):
    for module in (rows, chaining, store):
        monkeypatch.setattr(module, "BATCH", 3)
    compare(seed)


@pytest.mark.parametrize("seed", range(2000, 2005))
def test_explanations_are_those_of_the_same_answers(seed):
    text, goals = program(seed)
    with forward():
        kb = whyso.loads(text)
        for goal in goals:
            if outcome(kb, goal) not in ERRORS:
                for key, answer in list(kb.query(goal).items())[:2]:
                    assert answer.explain().to_dict(4)["text"], key
