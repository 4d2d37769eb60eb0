"""Defuzzifiers against sums worked by hand, and against a plain dense grid."""

import numpy as np
import pytest

from whyso.measures.fuzzy.cells import STRAIGHT
from whyso.measures.fuzzy.defuzzifiers import Activation, defuzzify, merged, weighted_average, weighted_sum
from whyso.measures.fuzzy.operators import CONJUNCTIONS, DISJUNCTIONS
from whyso.measures.fuzzy.shapes import MEMBERSHIPS, Term

METHODS = ["centroid", "bisector", "mean_of_maximum", "smallest_of_maximum", "largest_of_maximum"]


def term(shape, *parameters):
    return Term(shape, tuple(np.atleast_1d(np.array(parameter, float)) for parameter in parameters))


def fired(term, strength, implication="min"):
    return Activation(term, np.atleast_1d(np.array(strength, float)), implication)


def random_term(shape, draws):
    a, b, c, d = np.sort(draws.uniform(-1, 11, 4))
    if shape in ("triangle", "trapezoid") and draws.random() < 0.3:
        b = a
    centre, width, other = draws.uniform(0, 10), draws.uniform(0.2, 4), draws.uniform(0.2, 4)
    sign = draws.choice([-1, 1])
    parameters = {
        "triangle": (a, b, d),
        "trapezoid": (a, b, c, d),
        "pi_shape": (a, b, c, d),
        "ramp": (a, d)[::sign],
        "concave": (a, d)[::sign],
        "points": (a, 0.2, b, 1, b, draws.random(), c, draws.random(), d, 0),
        "gaussian_product": (b, width, c, other),
        "bell": (centre, width, other + 0.5),
        "sigmoid": (centre, sign * 4 / width),
        "sigmoid_difference": (a, 4 / width, 4 / other, d),
        "sigmoid_product": (a, 4 / width, -4 / other, d),
        **dict.fromkeys(("rectangle", "s_shape", "z_shape"), (a, d)),
        **dict.fromkeys(("gaussian", "cosine", "spike"), (centre, width)),
    }
    return term(shape, *parameters[shape])


def by_dense_grid(method, activations, aggregation, points=200_000):
    x = (np.arange(points) + 0.5) * 10 / points
    heights = merged(activations, aggregation, x)
    if not heights.any():
        return np.nan
    if method == "centroid":
        return x @ heights / heights.sum()
    if method == "bisector":
        return x[np.searchsorted(np.cumsum(heights), heights.sum() / 2)]
    highest = x[heights >= heights.max() * (1 - 1e-12)]
    return {"mean": highest.mean(), "smallest": highest[0], "largest": highest[-1]}[method.split("_")[0]]


@pytest.mark.parametrize("aggregation", DISJUNCTIONS)
@pytest.mark.parametrize("implication", CONJUNCTIONS)
def test_areas_agree_with_a_dense_grid(implication, aggregation):
    draws = np.random.default_rng(list((implication + aggregation).encode()))
    for shapes in (sorted(STRAIGHT), list(MEMBERSHIPS)):
        terms = [random_term(shape, draws) for shape in draws.choice(shapes, 3)]
        rules = [fired(chosen, draws.random(), implication) for chosen in (*terms, terms[0])]
        for method in ("centroid", "bisector"):
            expected = by_dense_grid(method, rules, aggregation, 50_000)
            assert defuzzify(method, rules, aggregation, 0, 10) == pytest.approx([expected], abs=1e-3)


@pytest.mark.parametrize("shape", MEMBERSHIPS)
def test_every_shape_agrees_with_a_dense_grid(shape):
    draws = np.random.default_rng(list(shape.encode()))
    rules = [fired(random_term(shape, draws), strength) for strength in (0.3, 0.6)]
    for method in METHODS:
        expected = by_dense_grid(method, rules, "max", 50_000)
        assert defuzzify(method, rules, "max", 0, 10) == pytest.approx([expected], abs=1e-3)


@pytest.mark.parametrize(
    ("method", "rules", "expected"),
    [
        ("centroid", [fired(term("triangle", 0, 0, 9), 1)], 3),
        ("centroid", [fired(term("triangle", 0, 0, 6), 0.5)], 7 / 3),
        ("centroid", [fired(term("triangle", 0, 1, 8), 1e-200)], 4),
        ("centroid", [fired(term("triangle", 7, 10, 13), 0.2, "product")], 9),
        ("centroid", [fired(term("rectangle", 0, 2), 1), fired(term("rectangle", 1, 10), 0.25)], 3.5),
        ("bisector", [fired(term("triangle", 0, 8, 8), 1)], 32**0.5),
        ("bisector", [fired(term("triangle", 0, 1, 2), 0.3), fired(term("triangle", 7, 8, 9), 0.3)], 4.5),
        ("smallest_of_maximum", [fired(term("triangle", 0, 4, 10), 0.5)], 2),
        ("largest_of_maximum", [fired(term("triangle", 0, 4, 10), 0.5)], 7),
        ("mean_of_maximum", [fired(term("rectangle", 0, 3), 1), fired(term("rectangle", 9, 10), 1)], 3.5),
        ("mean_of_maximum", [fired(term("triangle", 0, 1, 5), 1), fired(term("triangle", 3, 8, 9), 1)], 4.5),
        ("mean_of_maximum", [fired(term("triangle", 3, 3, 3), 0.9), fired(term("ramp", 5, 9), 0.5)], 3),
    ],
)
def test_straight_sides_are_exact(method, rules, expected):
    assert defuzzify(method, rules, "max", 0, 10) == pytest.approx([expected], abs=1e-13)


@pytest.mark.parametrize("implication", ["min", "product"])
def test_narrow_terms_in_a_wide_range_are_not_missed(implication):
    rules = [
        fired(term("gaussian", 123.4, 0.001), 1, implication),
        fired(term("gaussian", 9e5, 0.003), 1, implication),
    ]
    assert defuzzify("centroid", rules, "max", 0, 1e6) == pytest.approx([(123.4 + 3 * 9e5) / 4], rel=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_the_short_cut_for_fixed_terms_agrees_with_the_outline(seed):
    draws = np.random.default_rng(seed)
    terms = [random_term(shape, draws) for shape in draws.choice(sorted(STRAIGHT), 5)]
    strengths = (draws.uniform(-1, 1.2, (5, 300)).clip(0, 1)) ** draws.choice([1, 30], (5, 300))
    varying = [Term(shape, tuple(each.repeat(300) for each in parameters)) for shape, parameters in terms]
    fast, plain = (
        defuzzify("centroid", list(map(fired, each, strengths)), "max", 0, 10) for each in (terms, varying)
    )
    assert fast == pytest.approx(plain, abs=1e-11, nan_ok=True)


def test_a_balanced_controller_gives_exactly_zero():
    rules = [fired(term("triangle", centre - 0.7, centre, centre + 0.7), 0.3) for centre in (-0.3, 0.3)]
    assert defuzzify("centroid", rules, "max", -1, 1).tolist() == [0]


def test_the_tip_that_bounded_implication_leaves_is_not_missed():
    rules = [fired(term("triangle", 1, 4, 7), 1e-6, "bounded"), fired(term("gaussian", 9, 1), 0)]
    assert defuzzify("centroid", rules, "max", 0, 10) == pytest.approx([4])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", ["triangle", "bell"])
def test_no_rule_firing_gives_no_value(method, shape):
    values = defuzzify(method, [fired(term(shape, 4, 5, 6), [0, 0.5])], "max", 0, 10)
    assert np.isnan(values).tolist() == [True, False]
    assert np.isnan(defuzzify(method, [], "max", 0, 10)).all()
    assert len(defuzzify(method, [fired(term(shape, 4, 5, 6), [])], "max", 0, 10)) == 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("shape", "rest"), [("triangle", (6, 9)), ("gaussian", (1,))])
def test_terms_may_vary_by_row(method, shape, rest):
    starts, strengths = np.random.default_rng(1).uniform([[-2], [0]], [[6], [1]], (2, 40))
    fixed = fired(term("trapezoid", 1, 2, 3, 4), 0.4)
    together = defuzzify(method, [fired(term(shape, starts, *rest), strengths), fixed], "max", 0, 10)
    alone = [
        defuzzify(method, [fired(term(shape, start, *rest), strength), fixed], "max", 0, 10)[0]
        for start, strength in zip(starts, strengths, strict=True)
    ]
    assert together == pytest.approx(alone, abs=1e-12)


def test_weighted_methods_ignore_rules_that_do_not_fire():
    strengths = [np.array([0.2, 0, 0]), np.array([0.6, 0.5, 0])]
    values = [np.array([10, np.inf, 1]), np.array([20.0])]
    assert weighted_sum(strengths, values) == pytest.approx([14, 10, np.nan], nan_ok=True)
    assert weighted_average(strengths, values) == pytest.approx([17.5, 20, np.nan], nan_ok=True)
