"""Decision diagrams of factor graphs, judged by listing every world and by closed forms."""

import math

import numpy as np
import pytest
from junction.support import (
    AND,
    MEMORY,
    NO_INPUTS,
    Model,
    by_enumeration,
    random_circuit,
    random_model,
    random_network,
    reachability,
)
from numpy.testing import assert_allclose

from whyso.measures.probability.diagrams import forest
from whyso.measures.probability.exact import compiled
from whyso.measures.probability.junction import Potential, TooLarge
from whyso.measures.probability.methods.sampling import sample
from whyso.measures.probability.most_likely import most_likely

MAKERS = [random_model, lambda random: random_model(random, 70), random_circuit, random_network]
COIN = np.array([0.3, 0.7])


@pytest.mark.usefixtures("no_tree")
@pytest.mark.parametrize("make", MAKERS)
def test_posteriors_agree_with_listing_every_world(make):
    for seed in range(15):
        random = np.random.default_rng(seed)
        model = make(random)
        cases = model.random_cases(random, 3)
        for case, posterior, log_total in zip(cases, *compiled(*model, MEMORY).run(cases), strict=True):
            expected, expected_log = by_enumeration(model, case)
            assert_allclose(posterior, expected, rtol=1e-9, atol=1e-290)
            assert_allclose(log_total, expected_log, atol=1e-9)


@pytest.mark.usefixtures("no_tree")
@pytest.mark.parametrize("make", MAKERS)
def test_the_states_are_the_likeliest_of_all(make):
    for seed in range(15):
        random = np.random.default_rng(seed)
        model = make(random)
        chosen = [v for v in random.permutation(len(model.sizes)).tolist() if random.random() < 0.6]
        cases = model.random_cases(random, 1)
        states, log_probability, log_total = most_likely(*model[:3], chosen, cases, MEMORY)
        joint, expected_log = by_enumeration(model._replace(outputs=[chosen]), cases[0])
        assert_allclose([log_total, math.exp(log_probability)], [expected_log, max(joint)], atol=1e-9)
        if expected_log > -math.inf:
            assert_allclose(np.reshape(joint, model.shape(chosen))[tuple(states)], max(joint), rtol=1e-9)


@pytest.mark.usefixtures("no_tree")
@pytest.mark.parametrize("make", [random_model, random_circuit, random_network])
def test_samples_follow_the_posterior(make):
    for seed in range(6):
        random = np.random.default_rng(seed)
        model = make(random)
        chosen, cases = list(range(len(model.sizes)))[-3:], model.random_cases(random, 1)
        states, log_total = sample(*model[:3], chosen, cases, 4000, seed, MEMORY)
        joint, expected_log = by_enumeration(model._replace(outputs=[chosen]), cases[0])
        assert_allclose(log_total, expected_log, atol=1e-9)
        if chosen and expected_log > -math.inf:
            counts = np.bincount(np.ravel_multi_index(states.T, model.shape(chosen)), minlength=len(joint))
            assert_allclose(counts / 4000, joint, atol=0.03)
            assert not counts[np.equal(joint, 0)].any()


@pytest.mark.usefixtures("no_tree")
def test_evidence_less_likely_than_any_float():
    """All of many coins came up heads. The diagram is as deep as they are many."""
    count, potentials = 3000, [Potential((0,), COIN)]
    for last in range(0, 2 * count, 2):
        potentials += Potential((last + 1,), COIN), Potential((last + 1, last, last + 2), AND)
    potentials += Potential((2 * count,), np.array([0, 1.0])), Potential((2 * count + 1,), COIN)
    model = Model([2] * (2 * count + 2), potentials, [], [(1,), (2 * count + 1,)])
    posteriors, log_totals = compiled(*model, MEMORY).run(NO_INPUTS)
    assert_allclose(posteriors, [[0, 1, *COIN]])
    assert_allclose(log_totals, (count + 1) * math.log(0.7))


def test_orders_that_race_through_every_heat_change_no_answer(request, monkeypatch):
    model = reachability(5)
    expected = model.build().run(NO_INPUTS)[0]
    request.getfixturevalue("no_tree")
    monkeypatch.setattr(forest, "HEATS", [(10, 0, 2), (50, 0, 1)])
    monkeypatch.setattr(forest, "STRIDE", 100)
    assert_allclose(compiled(*model, MEMORY).run(NO_INPUTS)[0], expected, rtol=1e-12)


@pytest.mark.usefixtures("no_tree")
def test_diagrams_keep_to_the_memory():
    with pytest.raises(TooLarge):
        compiled(*reachability(20), 4 << 20)
