"""Loopy propagation, judged by enumeration on trees and by the plain algorithm on loops."""

import numpy as np
import pytest
from junction.support import NO_INPUTS, by_enumeration, grid, random_circuit, random_network
from junction.support import Model as Judged
from numpy.testing import assert_allclose

from whyso.language.errors import ModelError
from whyso.measures.probability.junction import Potential
from whyso.measures.probability.methods import Model, Outcome, Settings, solve


def random_tree(random, decades):
    sizes, labels = random.integers(1, 4, 9).tolist(), random.permutation(9).tolist()
    potentials = []
    for first in range(1, 9, 2):
        scope = (labels[random.integers(first)], labels[first], labels[first + 1])
        shape = [sizes[variable] for variable in scope]
        weights = 10 ** random.uniform(-decades, decades, shape) * (random.random(shape) > 0.2)
        potentials.append(Potential(scope, weights))
    return Judged(sizes, potentials, [(0,), (4,)], [(variable,) for variable in range(9)])


@pytest.mark.parametrize("decades", [1, 300])
def test_it_is_exact_on_trees(decades):
    for seed in range(60):
        random = np.random.default_rng(seed)
        model = random_tree(random, decades)
        cases = model.random_cases(random, 1)
        found = solve("loopy", Model(*model), cases, Settings(most_sweeps=1))
        assert_allclose(found.posteriors[0], by_enumeration(model, cases[0])[0], rtol=1e-9, atol=1e-290)
        assert found.reports[0].outcome is not Outcome.DOUBTFUL


def plain_beliefs(sizes, potentials):
    messages = {(f, v): np.ones(sizes[v]) for f, (scope, _) in enumerate(potentials) for v in scope}

    def told(variable, but=None):
        return np.prod([m for (f, v), m in messages.items() if v == variable and f != but], axis=0) * np.ones(
            sizes[variable]
        )

    for _ in range(40):
        for f, v in messages:
            scope, table = potentials[f]
            others = [operand for other in scope if other != v for operand in (told(other, f), [other])]
            message = np.einsum(table, scope, *others, [v])
            messages[f, v] = message / message.sum()
    return np.concatenate([told(v) / told(v).sum() for v in range(len(sizes))])


@pytest.mark.parametrize("damping", [0, 0.6])
def test_it_finds_the_fixed_point_of_the_plain_algorithm(damping):
    random = np.random.default_rng(3)
    network = random_network(random)
    findings = [Potential((v,), 0.2 + random.random(network.sizes[v])) for v in (5, 6, 7)]
    for sizes, potentials in [grid(3, random)[:2], (network.sizes, network.potentials + findings)]:
        model = Model(sizes, potentials, [], [(variable,) for variable in range(len(sizes))])
        found = solve("loopy", model, NO_INPUTS, Settings(damping=damping))
        assert found.reports[0].converged
        assert_allclose(found.posteriors[0], plain_beliefs(sizes, potentials), atol=1e-6)


def test_circuits_give_distributions_unless_they_are_impossible():
    for seed in range(30):
        model = random_circuit(np.random.default_rng(seed))
        found = solve("loopy", Model(*model), np.ones((1, 2)))
        if found.reports[0].outcome is Outcome.IMPOSSIBLE:
            assert by_enumeration(model, np.ones(2))[1] == -np.inf
        else:
            assert_allclose(found.posteriors.reshape(-1, 2).sum(axis=1), 1)


def test_a_large_grid_converges_unless_it_is_cut_short():
    model = Model(*grid(100, np.random.default_rng(0))._replace(inputs=[]))
    (report,) = solve("loopy", model, NO_INPUTS).reports
    assert report.converged and report.residual <= Settings().tolerance
    (report,) = solve("loopy", model, NO_INPUTS, Settings(most_sweeps=2)).reports
    assert (report.outcome, report.converged, report.sweeps) == (Outcome.DOUBTFUL, False, 2)


def test_a_joint_distribution_is_refused():
    with pytest.raises(ModelError, match="joint"):
        solve("loopy", Model([2, 2], [], [], [(0, 1)]), NO_INPUTS)
