"""The formulas allow whatever the engine computes. Without that, "never" would be a guess."""

from datetime import date, timedelta
from random import Random
from time import monotonic

import pytest
from builtin_operands import ENTRIES, UNDEFINED, exact, pools_for, random_dates, rows_of

import whyso
from whyso.evaluate.symbolic.values import Inexpressible, Symbolic, Values, constant, literal
from whyso.ground.nodes import Report, cone, is_uncertain
from whyso.language.builtins import BUILTINS, Builtin
from whyso.language.types import type_of_value
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, UNKNOWN
from whyso.verify.reach import Reach
from whyso.verify.search import Search
from whyso.verify.symbolic import arithmetic
from whyso.verify.symbolic.solver import Solver
from whyso.verify.trials import Trial
from whyso.verify.world import World

NUMBERS = """
ask x: number from -4 to 4
ask n: whole number from -3 to 3
ask size: ordered small, big
ask extra: number from 0 to 2
  only if size = big
let a = x / n + x mod 3
let b = round(x * 1.25, 1) + floor(x) - ceil(x / 2) + abs(n) * max(x, n, 1) + x ^ 2 + round(x)
let c: whole number from 0 to 5
if n > 0 and x / n > 1 then c = n + 3
rule d1 if x > 0 then d = extra
rule d2 overrides d1 if a > 1 then d = 2
rule d3 if size > small and n < 0 then d = 1
if known(extra) or not known(d) then e
let f = sqrt(x) + log(x + 2) + exp(n)
fact rate(small) = 1
let g = rate(size) * 2
"""
DATES = """
ask start: date
ask end: date
ask n: whole number from -40 to 40
let years = years_between(start, end)
let days = days_between(start, end)
let later = add_months(start, n)
let soon = add_days(end, n) > max(start, 2000-02-29)
"""
GROUPS = """
ask all member(Person)
ask age(Person): number from 0 to 9
ask name: text
let adults = count(P where member(P) and age(P) > 4)
let usual = mean(age(P) where member(P))
let eldest = max(age(P) where member(P))
if member(name) or name = "Ann" then listed
"""
MEASURES = """
ask t: number from 0 to 10
  term cold = ramp(4, 0)
  term mild = triangle(2, 5, 5)
  term warm = trapezoid(5, 6, 7, 9)
  term odd = points(1, 0, 3, 1, 3, 0.5, 8, 0)
  term soft = cosine(5, 4)
  term high = s_shape(6, 8)
ask wet: yes/no
let fan: number from 0 to 10
  term slow = triangle(0, 2, 4)
  term fast = triangle(6, 8, 10)
if t is very cold and t is not odd then fan is slow using conjunction product
if t is warm or t is high then fan is fast with weight 0.5
if t is soft and wet then dose = t
if t is mild then dose = 2
if t is mild and wet then mould with certainty 0.8
if t > 8 then mould with certainty -1
if not wet then mould with certainty 1
if mould then clean with certainty 0.5
"""


@pytest.mark.parametrize(
    "text", [NUMBERS, DATES, GROUPS, MEASURES], ids=["numbers", "dates", "groups", "measures"]
)
def test_the_formulas_admit_what_the_engine_gives(text):
    engine = whyso.loads(text)._engine
    world = World(engine, Reach(engine.program), 3, False)
    world.ground((), ())
    search = Search(world, monotonic() + 600)
    encoder, values, random = search.encoder, search.encoder.values, Random(1)
    cases = [search.sampler.case(world.inputs) for _ in range(40)]
    for case in cases:
        for instance in case:
            if isinstance(case[instance], date):
                case[instance] = date(random.choice([1900, 2000, 2023, 2024]), 1, 25) + timedelta(
                    random.randrange(40)
                )
    trial, solver = Trial(world, cases), Solver(values)
    nodes = [n for n in cone(world.terms.values(), ()) if not is_uncertain(n) and not isinstance(n, Report)]
    assert not any(encoder.encoded(node).is_vague for node in nodes)
    for row in range(len(cases)):
        agreement = []
        for node in nodes:
            column, encoded = trial.result(node), encoder.encoded(node)
            value, state = encoded.value, column.state_at(row)
            if state == KNOWN:
                agreement += [values.known(value), near(values, value, column.value_at(row))]
            else:
                agreement.append({UNKNOWN: value.unknown, FAULT: value.fault, NO_VALUE: value.lacks}[state])
            agreement.append(encoded.premises)
        assert solver.solve(values.all(*agreement), 60).exists, cases[row]


def near(values, symbolic, value):
    if isinstance(value, float) and symbolic.amount:
        return values.inside(symbolic.amount, value - 1e-9, value + 1e-9)
    return values.equal(symbolic, constant(value))


def unsolved(values, value):
    """A number or a date that only z3 knows the value of, so that the function's formula has to be used."""
    if type(value) not in (int, float, date):
        return constant(value)
    base = type_of_value(value)
    amount = values.free(base.sort)
    values.premises.append(values.test("=", amount, literal(value)))
    return Symbolic(amount=amount, base=base)


def assert_formula_agrees(function):
    """z3 must allow the exact result, and allow no other unless the formula is marked as inexact."""
    random, values = Random(function.name), Values()
    solver, tried = Solver(values), 0
    numbers = [0, 1, -1, 2, 0.5, 0.25, *(random.randrange(-80, 80) / 8 for _ in range(3))]
    for pools in pools_for(function, numbers, [0, 1, -1, 2, 13, 0.5], random_dates(random, 14), ()):
        for *first, last in rows_of(pools, random, 24):
            values.premises, values.is_exact = [], True
            operands = [unsolved(values, value) for value in first]
            operands.append(constant(last) if first and random.random() < 0.5 else unsolved(values, last))
            try:
                result = arithmetic.apply(values, function, operands)
            except Inexpressible:
                continue
            wanted, tried = exact(function, (*first, last)), tried + 1
            agrees = result.fault
            if wanted != UNDEFINED:
                agrees = values.all(values.known(result), near(values, result, wanted))
            assert solver.solve(values.all(*values.premises, agrees), 60).exists, (*first, last)
            if values.is_exact:
                differs = values.all(*values.premises, values.none(agrees))
                assert solver.solve(differs, 60).exists is False, (*first, last)
    assert tried


# An `entry` only words an error, so its formula is the empty text.
@pytest.mark.parametrize("name", [n for n, f in ENTRIES.items() if (f.formula or f.step) and n != "entry"])
def test_the_formula_of_a_built_in_agrees_with_its_meaning(name):
    assert_formula_agrees(ENTRIES[name])


@pytest.mark.parametrize("name", ["/", "floor", "add_days", "same_text"])
def test_a_built_in_without_a_formula_may_give_any_value_of_its_type(name):
    assert_formula_agrees(Builtin(name, BUILTINS[name].signature, BUILTINS[name].meaning))
