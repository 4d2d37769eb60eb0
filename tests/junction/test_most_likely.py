"""The most probable states, judged by the joint distribution of the chosen variables."""

import math

import numpy as np
import pytest
from junction.support import (
    MEMORY,
    NO_INPUTS,
    OR,
    XOR,
    Model,
    by_enumeration,
    grid,
    random_circuit,
    random_model,
    random_network,
)
from numpy.testing import assert_allclose, assert_array_equal

from whyso.measures.probability.junction import Potential, TooLarge
from whyso.measures.probability.most_likely import most_likely

COIN = np.array([0.3, 0.7])


def best(model, chosen, cases=NO_INPUTS, memory=MEMORY):
    return most_likely(*model[:3], chosen, cases, memory)


@pytest.mark.usefixtures("either_tree")
@pytest.mark.parametrize("share", [0.3, 0.7, 1])
@pytest.mark.parametrize(
    "make", [random_model, lambda r: random_model(r, 300), random_circuit, random_network]
)
def test_the_states_are_the_likeliest_of_all(make, share):
    for seed in range(30):
        random = np.random.default_rng(seed)
        model = make(random)
        chosen = [v for v in random.permutation(len(model.sizes)).tolist() if random.random() < share]
        for case in model.random_cases(random, 2):
            states, log_probability, log_total = best(model, chosen, case[None])
            joint, expected_log = by_enumeration(model._replace(outputs=[chosen]), case)
            assert_allclose(log_total, expected_log, atol=1e-9)
            assert_allclose(math.exp(log_probability), max(joint), rtol=1e-9)
            if expected_log == -math.inf:
                assert states == [-1] * len(chosen)
            else:
                assert_allclose(np.reshape(joint, model.shape(chosen))[tuple(states)], max(joint), rtol=1e-9)


def test_an_explanation_less_likely_than_any_float():
    length, move = 5000, np.array([[0.6, 0.4], [0.45, 0.55]])
    potentials = [Potential((time, time + 1), move) for time in range(length)]
    found = best(Model([2] * (length + 1), potentials, [(0,)], []), range(length + 1), np.array([[0, 1.0]]))
    assert_array_equal(found.states, [1] + [0] * length)
    assert_allclose(found.log_probability, math.log(0.45) + (length - 1) * math.log(0.6))


def test_ties_give_one_consistent_world():
    model = Model([2] * 3, [Potential(pair, 1 - np.eye(2)) for pair in [(0, 1), (1, 2)]], [(1,)], [])
    assert best(model, [0, 1, 2, 0], np.ones((1, 2))).states in ([0, 1, 0, 0], [1, 0, 1, 1])


def test_gates_that_the_chosen_variables_determine_cost_nothing():
    coins = 201
    potentials = [Potential((coin,), COIN) for coin in range(coins)]
    potentials += [
        Potential((coin, coins + coin - 2 if coin > 1 else 0, coins + coin - 1), XOR)
        for coin in range(1, coins)
    ]
    # A noisy reading of the parity, which must be summed out.
    reading = 2 * coins - 1
    potentials += [Potential((reading - 1, reading), np.array([[0.9, 0.1], [0.2, 0.8]]))]
    model = Model([2] * 2 * coins, potentials, [(reading,)], [])
    found = (best(model, range(coins), np.array([case]), 1 << 22) for case in ([1, 0.5], [1, 0]))
    assert [sum(each.states) for each in found] == [coins, coins - 1]


def test_many_gates_of_two_chosen_variables_stay_apart():
    potentials = [Potential((0,), COIN), Potential((1,), COIN)]
    for gate in range(2, 402, 2):
        potentials += [Potential((0, 1, gate), OR), Potential((gate, gate + 1), np.array([[2.0, 2], [1, 2]]))]
    assert_array_equal(best(Model([2] * 402, potentials, [], []), [0, 1], memory=1 << 22).states, [0, 0])


def test_what_no_evidence_depends_on_costs_nothing():
    potentials = [Potential((0,), COIN)]
    potentials += [Potential((v, 100 + v, 101 + v), np.full((2, 2, 2), 0.5)) for v in range(100)]
    potentials += [Potential((v,), COIN) for v in range(1, 101)]
    found = best(Model([2] * 201, potentials, [(200,)], []), range(100), np.ones((1, 2)), 1 << 22)
    assert_allclose(found.log_probability, 100 * math.log(0.7))


def test_a_sum_that_ties_all_the_chosen_together_is_refused():
    potentials = [Potential((0, leaf), np.array([[0.9, 0.1], [0.2, 0.8]])) for leaf in range(1, 60)]
    with pytest.raises(TooLarge):
        best(Model([2] * 60, potentials, [], []), range(1, 60), memory=1 << 24)


def test_a_grid_has_no_better_world_one_step_away():
    model = grid(8, np.random.default_rng(0))._replace(inputs=[])
    states = np.array(best(model, range(64)).states)
    worlds = np.vstack([states, states ^ np.eye(64, dtype=int)])
    weights = np.prod([table[tuple(worlds[:, scope].T)] for scope, table in model.potentials], axis=0)
    assert weights.argmax() == 0
