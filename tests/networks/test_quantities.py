"""Equation nodes, continuous nodes and dynamic networks."""

import math
import re

import numpy as np
import pytest
from networks.support import MODELS, chances, edited, saved

import whyso


def equation(text):
    return edited("boiler.xdsl", "2*Heat+1+Normal(0,3)", text.replace("<", "&lt;"))


@pytest.mark.parametrize("converted", [False, True])
@pytest.mark.parametrize("file", ["boiler.xdsl", "boiler.net"])
def test_a_hybrid_network(file, converted, tmp_path):
    model = whyso.load(MODELS / file)
    model = saved(model, tmp_path / "m.kb") if converted else model
    gauge = model.query("Gauge")["Gauge"]
    assert (gauge.mean, gauge.sd) == pytest.approx((91, math.sqrt(4 * (4 + 75) + 9)))
    # The two modes put the gauge at 81 and 121, each with a variance of 25.
    odds = math.exp(((100 - 81) ** 2 - (100 - 121) ** 2) / 50) / 3
    assert chances(model, ["Mode"], {"Gauge": 100})["Mode", "high"] == pytest.approx(odds / (1 + odds))


def test_a_table_reads_a_quantity_by_its_intervals():
    model = whyso.load(MODELS / "boiler.xdsl")
    assert [
        chances(model, ["Alarm"], {"Heat": x})["Alarm", "on"] for x in (-5, 49.9, 50, 101)
    ] == pytest.approx([0, 0, 0.8, 0.8])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-Heat^2", 9),
        ("1-Heat^2", -8),
        ("2^-1*Heat/(1+1)-(-1)", 1.75),
        ("12/(2*Heat)-(Heat-1)", 0),
        ("Heat>2?Heat<3?1:2:3", 2),
        ("(Heat>=3)+(Heat<>3)+And(Heat,1)+Or(0,Heat=4)", 2),
        ("Choose(Heat,5,6,7,8)+Choose(Heat,1)", 8),
        ("Switch(Heat,1,10,3,30)+Switch(Heat,1,10,99)+Switch(Heat,1,10)", 129),
        ("Log(9,Heat)+Ln(Exp(1))+Log2(8)+Pow10(1)+Sign(-Heat)", 15),
        ("Trim(Heat,4,5)+Max(1,Heat,2)+Sum(1,Heat)+Cos(Pi())", 10),
    ],
)
def test_operators_and_functions(text, value):
    answer = equation(text).query("expected(gauge)", given={"Heat": 3})["expected(gauge)"]
    assert answer.value == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "mean"),
    [
        ("Weibull(3,2)", 3 * math.gamma(1.5)),
        ("Exponential(4)", 0.25),
        ("Triangular(0,1,5)", 2),
        ("Bernoulli(0.25)", 0.25),
        ("Uniform(0,2)+Uniform(0,2)-Gamma(2,3)", -4),
    ],
)
def test_distributions(text, mean):
    assert equation(text).query("expected(gauge)")["expected(gauge)"].value == pytest.approx(mean, abs=0.01)


def test_two_draws_are_independent(tmp_path):
    model = saved(equation("Normal(0,3)-Normal(0,3)"), tmp_path / "m.kb")
    assert model.query("Gauge")["Gauge"].sd == pytest.approx(math.sqrt(18))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Steps(0,1,1)", "boiler.xdsl:8:49: the equation of Gauge uses Steps, which whyso cannot read"),
        ("Normal(1)", "Normal with 1 operands"),
        ("Mode", "names Mode, which is not one of its parents"),
        ("2*", "expected a number, a name or a bracket in this equation, but it ends"),
        ("(" * 40 + "1" + ")" * 40, "nests more than 30 deep"),
        ("Choose(" * 12 + "Heat" + ",1,2,3,4,5)" * 12, "more than 200,000 terms"),
        ("Normal(0,-1)", "boiler.xdsl:8:49: "),
    ],
)
def test_faults_in_equations(text, message):
    with pytest.raises(whyso.ModelError, match=re.escape(message)):
        equation(text)


@pytest.mark.parametrize("converted", [False, True])
def test_bounds_bind_where_outliers_are_rejected(converted, tmp_path):
    node = '<equation id="X"><definition lower="0" upper="inf">X=Normal(0,1)</definition></equation>'
    model = whyso.loads(f'<smile rejectoutliers="true"><nodes>{node}</nodes></smile>', "m.xdsl")
    model = saved(model, tmp_path / "m.kb") if converted else model
    assert model.query("X")["X"].mean == pytest.approx(math.sqrt(2 / math.pi), abs=0.01)
    assert whyso.load(MODELS / "boiler.xdsl").save(tmp_path / "m.kb") == ["the bounds of Heat"]


def test_a_quantity_is_no_table(tmp_path):
    with pytest.raises(whyso.ModelError, match="cannot hold Heat, which is a continuous quantity"):
        whyso.load(MODELS / "boiler.net").save(tmp_path / "m.xdsl")


@pytest.mark.parametrize("converted", [False, True])
def test_a_dynamic_network(converted, tmp_path):
    model = whyso.load(MODELS / "weather.xdsl")
    model = saved(model, tmp_path / "m.kb") if converted else model
    start, seen = np.array([[0.6, 0.4], [0.1, 0.9]]), np.array([0.9, 0.2])
    moves = np.array([[[0.7, 0.3], [0.3, 0.7]], [[0.2, 0.8], [0.05, 0.95]]])
    joint = np.einsum("pa,pab,b,pbc->c", start, moves, seen, moves)
    answer = model.query("rain(2)", given={"Umbrella(1)": "yes"})
    assert next(iter(answer.values())).probability["yes"] == pytest.approx(joint[0] / joint.sum())


def test_a_dynamic_network_is_unrolled_to_its_slices(tmp_path):
    model = whyso.load(MODELS / "weather.xdsl")
    assert model.save(tmp_path / "m.net") == ["any later steps of Rain, Umbrella"]
    network, given = whyso.load(tmp_path / "m.net"), {"Umbrella(1)": "yes"}
    assert len(network.query()) == 11
    assert chances(network, ["Rain(4)"], given) == pytest.approx(chances(model, ["Rain(4)"], given))


def test_anchors_and_arcs_of_higher_order():
    model = whyso.loads(
        """<smile><nodes>
        <cpt id="Start" dynamic="anchor"><state id="a"/><state id="b"/>
          <probabilities>0.2 0.8</probabilities></cpt>
        <cpt id="X" dynamic="plate"><state id="a"/><state id="b"/><parents>Start</parents>
          <probabilities>1 0 0 1</probabilities></cpt>
        </nodes><dynamic numslices="9">
        <cpt id="X" order="1"><parents>X</parents><probabilities>0.5 0.5 0.5 0.5</probabilities></cpt>
        <deterministic id="X" order="2"><parents>X</parents>
          <resultingstates>a b a b</resultingstates></deterministic>
        </dynamic></smile>""",
        "m.xdsl",
    )
    answers = model.query(*(f"x({step})" for step in range(5))).values()
    assert [answer.probability["a"] for answer in answers] == pytest.approx([0.2, 0.5, 0.2, 0.5, 0.2])


@pytest.mark.parametrize("slices", [100_000, 10**12])
def test_too_many_slices_are_refused_before_any_is_written(slices, tmp_path):
    model = edited("weather.xdsl", 'numslices="5"', f'numslices="{slices}"')
    with pytest.raises(whyso.LimitError, match=f"{slices:,} slices are too many"):
        model.save(tmp_path / "m.bif")
