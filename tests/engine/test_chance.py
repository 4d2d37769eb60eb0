"""Random chance models, judged by listing every world."""

from collections import Counter
from itertools import product
from random import Random

import pytest
from oracles.chance import ChanceModel, marginal, mean, spelt
from oracles.standings import ABSENT, FAULT
from pytest import approx

import whyso

SEEDS = range(60)


def cases(model, seed, count=4):
    random = Random(seed)
    return [(case, model.worlds(case)) for case in (model.case(random) for _ in range(count))]


def possible_cases(model, seed, count=4):
    """The case with no evidence is among them, so there is always one."""
    bare = {name: values[seed % len(values)] for name, values in model.inputs.items()}
    return [(bare, model.worlds(bare)), *(pair for pair in cases(model, seed, count) if pair[1])]


@pytest.mark.parametrize("seed", SEEDS)
def test_marginals_agree_with_every_world(seed):
    model = ChanceModel(seed, has_inputs=seed % 2)
    kb = whyso.loads(model.text)
    for case, worlds in possible_cases(model, seed):
        together = kb.query(*model.domains, *model.numbers, given=case)
        for name, values in model.domains.items():
            assert together[name].probability == approx(marginal(worlds, name, values)), (name, case)
        for name in model.numbers:
            found = {value: p for value, p in together[name].probability.items() if p}
            assert found == approx(marginal(worlds, name, {w[name] for w, _ in worlds} - {None})), (
                name,
                case,
            )
        alone = Random(seed).choice(list(model.domains))
        assert kb.query(alone, given=case)[alone].probability == approx(together[alone].probability)


@pytest.mark.parametrize("seed", SEEDS)
def test_conditions_and_readouts_agree_with_every_world(seed):
    model = ChanceModel(1000 + seed, has_inputs=seed % 2)
    kb = whyso.loads(model.text)
    goal, premise = model.condition(), model.condition()
    readout = f"probability({goal.text} given {premise.text})"
    for case, worlds in possible_cases(model, seed, 2):
        assert kb.query(goal.text, given=case)[goal.text].probability == approx(mean(worlds, goal.value))
        if inside := [(world, weight) for world, weight in worlds if premise.value(world)]:
            assert kb.query(readout, given=case)[readout].value == approx(mean(inside, goal.value))
        else:
            with pytest.raises(whyso.Error, match="impossible"):
                kb.query(readout, given=case)
        for name in model.numbers:
            is_total = all(world[name] is not None for world, _ in worlds)
            wanted = approx(mean(worlds, lambda w, name=name: w[name])) if is_total else None
            assert kb.query(f"expected({name})", given=case)[f"expected({name})"].value == wanted


@pytest.mark.parametrize("block", range(6))
def test_impossible_evidence_names_an_irreducible_clash(block):
    clashes = 0
    for seed in range(2000 + 15 * block, 2015 + 15 * block):
        model, random = ChanceModel(seed, has_inputs=seed % 2), Random(seed)
        inputs = {name: random.choice(values) for name, values in model.inputs.items()}
        evidence = {name: random.choice(values) for name, values in model.domains.items()}
        if model.worlds(inputs | evidence):
            continue
        clashes += 1
        with pytest.raises(whyso.CaseError, match="impossible") as caught:
            whyso.loads(model.text).query("v0", given=inputs | evidence)
        named = {
            name: value for name, value in evidence.items() if f"{name} = {spelt(value)}" in str(caught.value)
        }
        assert not model.worlds(inputs | named), seed
        for spare in named:
            assert model.worlds(inputs | {name: named[name] for name in named if name != spare}), seed
    assert clashes


@pytest.mark.parametrize("seed", SEEDS)
def test_a_probability_beside_an_unknown_input_holds_for_all_its_values(seed):
    model = ChanceModel(3000 + seed, has_inputs=True)
    kb, random = whyso.loads(model.text), Random(seed)
    for case, _ in possible_cases(model, seed, 2):
        unknown = random.sample(list(model.inputs), random.randint(1, 2))
        answers = kb.query(*model.domains, given={n: v for n, v in case.items() if n not in unknown})
        completions = [
            dict(zip(unknown, values, strict=True)) for values in product(*map(model.inputs.get, unknown))
        ]
        possible = [(filled, worlds) for filled in completions if (worlds := model.worlds(case | filled))]
        for name, values in model.domains.items():
            answer, seen = answers[name], {}
            assert answer.probability is not None or set(unknown) & set(answer.missing), (name, case, unknown)
            for filled, worlds in possible:
                wanted = marginal(worlds, name, values)
                assert answer.probability in (None, approx(wanted)), (name, case, filled)
                listed = tuple(value for key, value in filled.items() if key in answer.missing)
                assert seen.setdefault(listed, wanted) == approx(wanted), (name, case, filled)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_finding_that_is_not_missing_cannot_move_the_answer(seed):
    model = ChanceModel(4000 + seed, has_inputs=seed % 2)
    kb = whyso.loads(model.text)
    askable = [name for name in model.domains if f"ask {name}:" in model.text]
    for case, worlds in possible_cases(model, seed, 2):
        answers = kb.query(*model.domains, given=case)
        for name, values in model.domains.items():
            missing = answers[name].missing
            assert not set(missing) & set(case)
            for finding in set(askable) - {name, *missing, *case}:
                for value in {world[finding] for world, _ in worlds} - {None}:
                    narrowed = [(world, weight) for world, weight in worlds if world[finding] == value]
                    assert marginal(narrowed, name, values) == approx(answers[name].probability), (
                        name,
                        finding,
                        case,
                    )


def leaves_by_listing_worlds(seed):
    """A model, and for some cases the chance of each value of each leaf."""
    model, found = ChanceModel(10_000 + seed, has_inputs=True, has_look_ups=True), []
    for case, worlds in possible_cases(model, seed, 3):
        for goal, value in model.leaves.items():
            chances, total = Counter(), sum(weight for _, weight in worlds)
            for world, weight in worlds:
                chances[value(world | {"bonus": 5})] += weight / total
            found.append((goal, case | {"bonus": 5}, chances))
    return model, found


@pytest.mark.parametrize("seed", range(30))
def test_look_ups_defaults_and_overrides_agree_with_every_world(seed):
    """A missing key is an error if it reaches the answer in some world that the evidence allows."""
    model, judged = leaves_by_listing_worlds(seed)
    kb = whyso.loads(model.text)
    for goal, case, chances in judged:
        if FAULT in chances:
            with pytest.raises(whyso.Error, match="rate is needed"):
                kb.query(goal, given=case)
            continue
        found = kb.query(goal, given=case)[goal].probability
        if isinstance(found, dict):
            wanted = {value: p for value, p in chances.items() if value is not ABSENT}
            assert {value: p for value, p in found.items() if p} == approx(wanted), (goal, case)
        else:
            assert found == approx(chances[True]), (goal, case)


def test_a_missing_key_reaches_some_leaves_and_not_others():
    judged = [each for seed in range(30) for each in leaves_by_listing_worlds(seed)[1]]
    kinds = Counter((goal, FAULT in chances) for goal, _, chances in judged)
    assert min(kinds[goal, is_fault] for goal in ("bare", "scaled", "copied") for is_fault in (0, 1)) >= 5
