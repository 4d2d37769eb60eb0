"""What every method promises, and the exact ones judged by listing every world."""

import math

import numpy as np
import pytest
from junction.support import NO_INPUTS, by_enumeration, grid, random_circuit, random_model, random_network
from numpy.testing import assert_allclose, assert_array_equal

from whyso.language.errors import CaseError, LimitError, ModelError
from whyso.measures.probability.junction import Potential, TooLarge
from whyso.measures.probability.methods import METHODS, Model, Names, Outcome, Settings, solve, steps

EXACT = [name for name, method in METHODS.items() if method.exact]
WET = Model(
    [2, 2, 2],
    [
        Potential((0,), np.array([0.8, 0.2])),
        Potential((0, 1), np.array([[0.9, 0.1], [0, 1]])),
        Potential((1, 2), np.array([[1, 0], [0.5, 0.5]])),
    ],
    [(2,)],
    [(0,)],
)
NAMES = Names(["rain", "wet", "slip"], [["no", "yes"]] * 3)
SLIPPED = np.array([0.0, 1])


@pytest.mark.parametrize("method", EXACT)
@pytest.mark.parametrize(
    "make", [random_model, lambda r: random_model(r, 300), random_circuit, random_network]
)
def test_exact_methods_agree_with_listing_every_world(method, make):
    for seed in range(25):
        random = np.random.default_rng(seed)
        model = make(random)
        cases = model.random_cases(random, 2)
        found = solve(method, Model(*model), cases)
        for number, case in enumerate(cases):
            expected, log_total = by_enumeration(model, case)
            assert_allclose(found.posteriors[number], expected, rtol=1e-9, atol=1e-290)
            assert_allclose(found.log_totals[number], log_total, atol=1e-9)
            assert (found.reports[number].outcome is Outcome.IMPOSSIBLE) == (log_total == -math.inf)


@pytest.mark.parametrize("method", METHODS)
def test_a_thousand_conflicting_findings_cancel(method):
    findings = [Potential((0,), np.array([1, 0.001]))] * 500 + [Potential((1,), np.array([0.001, 1]))] * 500
    model = Model([2, 2], [*findings, Potential((0, 1), np.eye(2))], [], [(0,), (1,)])
    found = solve(method, model, NO_INPUTS, Settings(samples=2000))
    if found.errors is None:
        assert_allclose(found.posteriors, 0.5)
    else:
        assert (abs(found.posteriors - 0.5) <= 3 * found.errors).all()


@pytest.mark.parametrize("method", METHODS)
def test_impossible_evidence_is_told_apart_and_a_batch_changes_nothing(method):
    found = solve(method, WET, np.array([[0, 0], SLIPPED]))
    assert [report.outcome for report in found.reports] == [Outcome.IMPOSSIBLE, Outcome.ANSWERED]
    assert_allclose(found.posteriors, [[0, 0], [2 / 7, 5 / 7]], atol=0.02)
    assert found.log_totals[0] == -math.inf
    assert_array_equal(found.posteriors[1:], solve(method, WET, SLIPPED[None]).posteriors)


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_model_and_an_empty_batch(method):
    assert solve(method, Model([], [], [], []), NO_INPUTS).posteriors.shape == (1, 0)
    assert solve(method, WET, np.empty((0, 2))).posteriors.shape == (0, 2)


def working(method):
    return [line for step in steps(method, WET, SLIPPED) for line in step.lines(NAMES)]


ENDING = [
    "The weights of rain are",
    "  rain=no: 0.04",
    "  rain=yes: 0.1",
    "Divide by their total, 0.14:",
    "  rain=no: 0.285714",
    "  rain=yes: 0.714286",
]


def test_enumeration_shows_each_world():
    assert working("enumeration") == [
        "rain=no, wet=yes, slip=yes: 0.8 × 0.1 × 0.5 = 0.04",
        "rain=yes, wet=yes, slip=yes: 0.2 × 0.5 = 0.1",
        *ENDING,
    ]


def test_elimination_shows_each_factor():
    lines = working("elimination")
    assert lines[:2] == ["To find rain given slip=yes, start with these factors.", "f1(rain)"]
    summed = ["Sum wet out of f2(rain, wet) × f3(wet) to get f4(rain)", "  rain=no: 0.05", "  rain=yes: 0.5"]
    assert lines[-9:] == [*summed, *ENDING]


@pytest.mark.parametrize("method", EXACT)
def test_the_working_for_impossible_evidence_says_so(method):
    *_, last = steps(method, WET, np.zeros(2))
    assert list(last.lines(NAMES)) == ["Every weight is 0, so the evidence is impossible."]


def test_the_exact_methods_refuse_a_wide_model():
    model = Model(*grid(40, np.random.default_rng(0))._replace(inputs=[]))
    with pytest.raises(LimitError, match="more than 1,000 worlds"):
        solve("enumeration", model, NO_INPUTS, Settings(most_worlds=1000))
    for method in EXACT:
        with pytest.raises(TooLarge):
            solve(method, model, NO_INPUTS, Settings(memory_bytes=1 << 20))


def test_a_faulty_call_is_refused_by_name():
    with pytest.raises(ModelError, match='did you mean "gibbs"'):
        solve("gibs", WET, SLIPPED[None])
    with pytest.raises(ModelError, match="no steps"):
        steps("loopy", WET, SLIPPED)
    with pytest.raises(CaseError, match="damping is 1"):
        solve("loopy", WET, SLIPPED[None], Settings(damping=1))
    for weights in (np.ones((1, 3)), np.array([[1, np.nan]])):
        with pytest.raises(ValueError, match="weights must"):
            solve("loopy", WET, weights)
