"""Random certain rules, judged by every completion of the case."""

from collections import Counter
from random import Random

import pytest
from oracles.certain import (
    CASES,
    CertainModel,
    answer_or_fault,
    as_answer,
    as_given,
    completions,
    partial_case,
)
from oracles.standings import ABSENT, FAULT

import whyso


@pytest.mark.parametrize("seed", range(60))
def test_a_full_case_gets_the_value_of_the_rules(seed):
    model = CertainModel(seed, asks_known=True)
    kb = whyso.loads(model.text)
    for case in Random(seed).sample(CASES, 8):
        answers, world = kb.query(*model.goals, given=as_given(case)), model.world(case)
        found = {goal: (answer.value, answer.missing) for goal, answer in answers.items()}
        assert found == {goal: (as_answer(world[goal]), []) for goal in model.goals}, case


@pytest.mark.parametrize("seed", range(60))
def test_a_partial_case_is_never_quietly_wrong(seed):
    """A decided answer holds in every completion, and the missing inputs are enough to decide the rest."""
    model, random = CertainModel(1000 + seed), Random(seed)
    kb = whyso.loads(model.text)
    for _ in range(4):
        _, given = partial_case(random)
        worlds = [(case, model.world(case)) for case in completions(given)]
        for goal, answer in kb.query(*model.goals, given=as_given(given)).items():
            missing = answer.missing
            assert not set(missing) & set(given)
            assert answer.value is None or not missing
            if answer.value is not None or not missing:
                assert {as_answer(world[goal]) for _, world in worlds} == {answer.value}, (goal, given)
            # Whose age matters cannot be said before the list is known.
            deciding = [*missing, "age(ann)", "age(bo)"] if "member" in missing else missing
            seen = {}
            for case, world in worlds:
                key = tuple(case[name] for name in deciding)
                assert seen.setdefault(key, world[goal]) == world[goal], (goal, given, missing)


@pytest.mark.parametrize("seed", range(15))
def test_the_order_of_statements_changes_no_answer(seed):
    model, random = CertainModel(2000 + seed, asks_known=True), Random(seed)
    one, other = whyso.loads(model.text), whyso.loads("\n".join(reversed(model.lines)))
    for _ in range(4):
        given = as_given(partial_case(random)[1])
        first, second = (
            [answer.value for answer in kb.query(*model.goals, given=given).values()] for kb in (one, other)
        )
        assert first == second, given


@pytest.mark.parametrize("seed", range(60))
def test_a_fault_is_an_error_just_where_it_reaches_the_answer(seed):
    model = CertainModel(10_000 + seed, asks_known=True, has_faults=True)
    kb = whyso.loads(model.text)
    for case in Random(seed).sample(CASES, 6):
        world = model.world(case)
        for goal in model.goals:
            answer = answer_or_fault(kb, goal, case)
            found = FAULT if answer is FAULT else (answer.value, answer.missing)
            assert found == (FAULT if world[goal] is FAULT else (as_answer(world[goal]), [])), (goal, case)


@pytest.mark.parametrize("seed", range(30))
def test_a_partial_case_neither_hides_a_fault_nor_reports_one_early(seed):
    """An answer or an error holds in every completion, and the missing inputs decide which it will be."""
    model, random = CertainModel(11_000 + seed, has_faults=True), Random(seed)
    kb = whyso.loads(model.text)
    for _ in range(3):
        _, given = partial_case(random)
        worlds = [(case, model.world(case)) for case in completions(given)]
        for goal in model.goals:
            answer = answer_or_fault(kb, goal, given)
            values = {as_answer(world[goal]) for _, world in worlds}
            if answer is FAULT or not answer.missing:
                assert values == {FAULT if answer is FAULT else answer.value}, (goal, given)
                continue
            assert answer.value is None
            deciding = [*answer.missing, *["age(ann)", "age(bo)"] * ("member" in answer.missing)]
            seen = {}
            for case, world in worlds:
                key, value = tuple(case[name] for name in deciding), as_answer(world[goal])
                assert seen.setdefault(key, value) == value, (goal, given, answer.missing)


def test_the_models_have_every_use_of_a_look_up():
    models = [CertainModel(10_000 + seed, asks_known=True, has_faults=True) for seed in range(60)]
    uses = Counter(feature for model in models for feature in model.features)
    assert len(uses) == 10
    assert min(uses.values()) >= 3, uses
    values = Counter()
    for seed, model in enumerate(models):
        for case in Random(seed).sample(CASES, 6):
            for goal, outcome in model.outcomes(case).items():
                kind = "table" if f"table {goal} " in model.text else "other"
                values[kind, outcome.value if outcome.value in (ABSENT, FAULT, None) else "value"] += 1
    assert len(values) == 8
    assert min(values.values()) >= 5, values
