"""Shapes, hedges and operators against values worked by hand and the laws they claim."""

import math

import numpy as np
import pytest

from whyso.language.fuzzy import SHAPES
from whyso.measures.fuzzy.cells import LANDMARKS
from whyso.measures.fuzzy.operators import CONJUNCTIONS, DISJUNCTIONS, HEDGES
from whyso.measures.fuzzy.shapes import INVERSES, MEMBERSHIPS, Term, inverse, membership

DEGREES = np.linspace(0, 1, 21)


def term(shape, *parameters):
    return Term(shape, tuple(np.array([parameter], float) for parameter in parameters))


def test_every_shape_of_the_language_can_be_computed():
    assert set(SHAPES) == set(MEMBERSHIPS) == set(LANDMARKS)
    assert {name for name, shape in SHAPES.items() if shape.monotone} == set(INVERSES)


@pytest.mark.parametrize(
    ("shape", "degrees"),
    [
        (term("triangle", 0, 2, 6), {-1: 0, 1: 0.5, 2: 1, 5: 0.25, 6: 0}),
        (term("triangle", 3, 3, 3), {2.9: 0, 3: 1, 3.1: 0}),
        (term("trapezoid", 0, 0, 2, 4), {-0.1: 0, 0: 1, 3: 0.5}),
        (term("rectangle", 1, 2), {0: 0, 1: 1, 2: 1, 3: 0}),
        (term("ramp", 4, 0), {-1: 1, 1: 0.75, 5: 0}),
        (term("points", 0, 0.5, 2, 1, 2, 0.25, 4, 0.75), {-9: 0.5, 1: 0.75, 2: 1, 3: 0.5, 9: 0.75}),
        (term("gaussian", 1, 2), {1: 1, 3: math.exp(-0.5)}),
        (term("gaussian_product", 1, 1, 3, 2), {0: math.exp(-0.5), 2: 1, 7: math.exp(-2)}),
        (term("bell", 0, 2, 3), {0: 1, -2: 0.5, 4: 1 / 65}),
        (term("cosine", 0, 4), {0: 1, 1: 0.5, 2: 0, 4: 0}),
        (term("spike", 1, 5), {1: 1, 0: math.exp(-2)}),
        (term("s_shape", 0, 4), {-1: 0, 1: 0.125, 3: 0.875, 5: 1}),
        (term("z_shape", 0, 4), {-1: 1, 1: 0.875, 5: 0}),
        (term("pi_shape", 0, 4, 5, 7), {1: 0.125, 4.5: 1, 6: 0.5}),
        (term("concave", 1, 3), {-3: 0.25, 1: 0.5, 9: 1}),
        (term("concave", 3, 1), {0: 1, 3: 0.5}),
        (term("sigmoid", 1, -2), {-1e9: 1, 1: 0.5, 1e9: 0}),
        (term("sigmoid_difference", 0, 50, 50, 4), {0: 0.5, 2: 1, 9: 0}),
        (term("sigmoid_product", 0, 50, -50, 4), {-9: 0, 2: 1, 4: 0.5}),
    ],
)
def test_membership(shape, degrees):
    assert membership(shape, np.array(list(degrees), float)) == pytest.approx(list(degrees.values()))


@pytest.mark.parametrize("shape", INVERSES)
def test_inverse_undoes_membership(shape):
    for parameters in [(1, 3)] if shape.endswith("_shape") else [(1, 3), (1, -3)]:
        monotone = term(shape, *parameters)
        assert membership(monotone, inverse(monotone, DEGREES)) == pytest.approx(DEGREES)


@pytest.mark.parametrize("name", CONJUNCTIONS)
def test_each_conjunction_is_the_dual_of_a_disjunction(name):
    both, either = CONJUNCTIONS[name], DISJUNCTIONS[{"min": "max", "product": "probor"}.get(name, name)]
    a, b = np.meshgrid(DEGREES, DEGREES)
    assert both(DEGREES, np.ones(1)) == pytest.approx(DEGREES)
    assert both(a, b) == pytest.approx(both(b, a))
    assert either(a, b) == pytest.approx(1 - both(1 - a, 1 - b))


def test_hedges():
    shaded = {name: hedge(np.array([0.125])).item() for name, hedge in HEDGES.items()}
    assert shaded == pytest.approx(
        {"not": 0.875, "very": 1 / 64, "somewhat": 8**-0.5, "extremely": 1 / 32, "seldom": 0.25, "any": 1}
    )
