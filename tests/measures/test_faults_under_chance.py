"""A goal under chance is an error just where it is one in some possible world. Certain rules judge that."""

from itertools import product
from random import Random

import pytest
from pytest import approx

import whyso

INPUTS = "ask d: number\nask e: number\n"
WORLDS = [{"n": n, "m": m} for n, m in product((1, 2), (0, 1))]


def amount(random, depth):
    """Each has a chance in it, so that no part is a certain fault on its own."""
    if not depth:
        return random.choice(["n", "m", "fee"])
    other = random.choice(["d", "e", amount(random, depth - 1)])
    return f"({amount(random, depth - 1)} {random.choice('+-//')} {other})"


def condition(random, depth):
    if not depth:
        return (
            f"{amount(random, random.randrange(3))} {random.choice(['>', '=', '<='])} {random.choice('1de')}"
        )
    joined = f"({condition(random, depth - 1)} {random.choice(['and', 'or'])} {condition(random, depth - 1)})"
    return random.choice(["", "not "]) + joined


def result(kb, field, given):
    try:
        return getattr(kb.query("goal", given=given)["goal"], field)
    except whyso.ModelError as error:
        return (
            "division" if "division by zero" in str(error) else "conflict" if "fee" in str(error) else error
        )


@pytest.mark.parametrize("seed", range(60))
def test_faults_agree_with_listing_every_world(seed):
    random = Random(seed)
    rules = "if n = 1 then fee = d\nif m = 1 then fee = e\ndefault fee = 1\n"
    rules += f"let goal = {condition(random, seed % 3)}"
    by_chance = whyso.loads(f"{INPUTS}chance n: 1 0.5, 2 0.5\nchance m: 0 0.5, 1 0.5\n{rules}")
    certain = whyso.loads(f"{INPUTS}ask n: number\nask m: number\n{rules}")
    for d, e in product(range(3), repeat=2):
        case = {"d": d, "e": e}
        worlds = [result(certain, "value", case | world) for world in WORLDS]
        found = result(by_chance, "probability", case)
        if all(isinstance(world, bool) for world in worlds):
            assert found == approx(sum(worlds) / len(worlds)), (rules, case)
        else:
            assert found in ("division", "conflict"), (rules, case)
