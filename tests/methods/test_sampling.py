"""The samplers and their standard errors, judged by listing every world."""

import _thread
import math
from threading import Timer

import numpy as np
import pytest
from junction.support import (
    AND,
    MEMORY,
    NO_INPUTS,
    XOR,
    by_enumeration,
    grid,
    random_circuit,
    random_model,
    random_network,
    reachability,
)
from numpy.testing import assert_allclose, assert_array_equal

from whyso.measures.probability.junction import Potential
from whyso.measures.probability.methods import Model, Outcome, Settings, layout, solve
from whyso.measures.probability.methods.sampling import sample

SAMPLERS = ["weighting", "gibbs"]
MODELS = [random_model, random_circuit, random_network]
COIN, TRUE = np.array([0.7, 0.3]), np.array([0, 1.0])


@pytest.mark.parametrize("method", SAMPLERS)
@pytest.mark.parametrize("make", MODELS)
def test_errors_cover_the_truth_without_being_idle(method, make):
    scores = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        model = make(random)
        cases = model.random_cases(random, 1)
        expected, log_total = by_enumeration(model, cases[0])
        found = solve(method, Model(*model), cases, Settings(seed=seed, samples=4000))
        (report,), (errors,), (misses,) = found.reports, found.errors, abs(found.posteriors - expected)
        if log_total == -math.inf:
            assert report.outcome in (Outcome.IMPOSSIBLE, Outcome.NO_SAMPLE)
            continue
        assert_allclose(misses[errors == 0], 0, atol=1e-12)
        scores.extend(misses[errors > 0] / errors[errors > 0])
        if report.log_total_error is not None:
            assert abs(found.log_totals[0] - log_total) <= 4 * report.log_total_error + 1e-9
    assert np.mean(np.array(scores) < 2) > 0.9
    assert 1.5 < max(scores) < 4.5


@pytest.mark.parametrize("method", SAMPLERS)
def test_the_seed_decides_the_answer_and_the_block_size_does_not(method, monkeypatch):
    model = Model(*grid(3, np.random.default_rng(0))._replace(inputs=[]))
    first, other = (solve(method, model, NO_INPUTS, Settings(seed, 2000)).posteriors for seed in (1, 2))
    monkeypatch.setattr(layout, "BLOCK_STATES", 500)
    assert_allclose(solve(method, model, NO_INPUTS, Settings(1, 2000)).posteriors, first)
    assert (first != other).all()


def all_equal(count, coin=COIN):
    """Coins that are seen to be all alike, so that no one of them can change alone."""
    potentials = [Potential((v,), coin) for v in range(count)]
    for v in range(count - 1):
        potentials += [Potential((v, v + 1, count + v), XOR), Potential((count + v,), 1 - TRUE)]
    return Model([2] * (2 * count - 1), potentials, [], [(0,)])


def test_gibbs_jumps_between_worlds_that_no_single_step_joins():
    found = solve("gibbs", all_equal(4), NO_INPUTS)
    assert found.reports[0].outcome is Outcome.ANSWERED
    assert abs(found.posteriors[0, 1] - 0.3**4 / (0.3**4 + 0.7**4)) < 3 * found.errors[0, 1] < 0.02


def test_gibbs_owns_up_when_it_cannot_jump():
    found = solve("gibbs", all_equal(10, np.array([0.5, 0.5])), NO_INPUTS)
    assert found.reports[0].outcome is Outcome.DOUBTFUL
    assert found.errors.min() > 0.1


@pytest.mark.parametrize("method", SAMPLERS)
def test_a_rare_cause_is_either_found_or_owned_up_to(method):
    copy = np.array([[1 - 1e-12, 1e-12], [1e-12, 1 - 1e-12]])
    potentials = [
        Potential((0,), np.array([1 - 1e-8, 1e-8])),
        *[Potential((v, v + 1), copy) for v in range(3)],
    ]
    found = solve(method, Model([2] * 4, [*potentials, Potential((3,), TRUE)], [], [(0,)]), NO_INPUTS)
    assert found.reports[0].outcome is Outcome.DOUBTFUL or found.errors[0, 1] < 0.01
    assert abs(found.posteriors[0, 1] - 1) < 3 * found.errors[0, 1]


@pytest.mark.parametrize("method", SAMPLERS)
def test_evidence_on_gates_is_carried_back_before_sampling(method):
    potentials = [Potential((v,), np.array([1 - 1e-9, 1e-9])) for v in range(2)]
    model = Model([2] * 3, [*potentials, Potential((0, 1, 2), AND)], [(2,)], [(0,)])
    found = solve(method, model, TRUE[None])
    assert_array_equal([found.posteriors[0], found.errors[0]], [TRUE, [0, 0]])


@pytest.mark.parametrize("method", SAMPLERS)
def test_no_fitting_sample_is_not_called_impossible(method):
    found = solve(method, all_equal(80), NO_INPUTS, Settings(samples=500))
    assert found.reports[0].outcome is Outcome.NO_SAMPLE
    assert np.isnan(found.posteriors).all()


@pytest.mark.parametrize("method", SAMPLERS)
def test_an_endless_run_can_be_interrupted(method):
    with pytest.raises(KeyboardInterrupt):
        Timer(0.05, _thread.interrupt_main).start()
        solve(method, all_equal(80), NO_INPUTS, Settings(samples=10**15))


@pytest.mark.parametrize("make", [*MODELS, lambda random: random_model(random, 300)])
def test_whole_cases_follow_the_posterior(make, monkeypatch):
    monkeypatch.setattr(layout, "BLOCK_STATES", 1 << 16)
    count = 10_000
    for seed in range(30):
        random = np.random.default_rng(seed)
        model = make(random)
        chosen = random.permutation(len(model.sizes))[: random.choice([3, 20])].tolist()
        cases = model.random_cases(random, 1)
        joint, log_total = by_enumeration(model._replace(outputs=[chosen]), cases[0])
        found = sample(*model[:3], chosen, cases, count, seed, MEMORY)
        assert_allclose(found.log_total, log_total, atol=1e-9)
        if log_total == -math.inf:
            assert (found.states == -1).all()
        elif chosen:
            seen = np.bincount(
                np.ravel_multi_index(found.states.T, model.shape(chosen)), minlength=len(joint)
            )
            expected = count * np.array(joint)
            assert not seen[expected == 0].any()
            assert (abs(np.sqrt(seen) - np.sqrt(expected)) < 2.5).all()


def test_a_model_too_wide_for_a_tree_is_sampled_forwards_and_repeatably():
    model = reachability(40)
    chosen = [0, 5, len(model.sizes) - 1]
    first, again, other = (sample(*model[:3], chosen, np.empty((1, 0)), 200, s, 1 << 22) for s in (7, 7, 8))
    assert_array_equal(first.states, again.states)
    assert (first.states != other.states).any()
