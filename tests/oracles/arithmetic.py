"""Random expressions in x, y and z, with their values as `fractions.Fraction` works them out."""

import math
import operator
from decimal import Context, Decimal
from fractions import Fraction
from random import Random

NAMES = "xyz"
INPUTS = "".join(f"ask {name}: number\n" for name in NAMES)
EDGES = (2**31, 10**15, 2**53, 2**63, 2**64, 10**36, 2**127)
GOALS = 6


class Outgrown(Exception):
    """The result is approximate, by the rule in the manual."""


def _away(x):
    return math.floor(abs(x) + Fraction(1, 2)) * (-1 if x < 0 else 1)


BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "mod": operator.mod}
ROUNDINGS = {"round": _away, "round_even": round, "floor": math.floor, "ceil": math.ceil}
COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


def sized(number):
    if number.denominator != 1 and max(abs(number.numerator), number.denominator) >= 10**36:
        raise Outgrown
    return number


def digits(number):
    """Every digit of a fraction whose decimal ends, or else None."""
    decimal = Context(prec=400).divide(number.numerator, number.denominator)
    return f"{decimal:f}" if Fraction(decimal) == number else None


def operand(random):
    kind, sign = random.randrange(6), random.choice((1, 1, -1))
    if kind == 0:
        return Fraction(sign * (random.choice(EDGES) + random.randint(-2, 2)))
    if kind == 1:
        return Fraction(sign * (random.choice(EDGES[:5]) + random.randint(-2, 2)), 10 ** random.randint(1, 4))
    if kind == 2:
        return Fraction(repr(random.uniform(-1000, 1000)))
    if kind == 3:
        return Fraction(sign * random.randint(1, 12))
    return Fraction(sign * random.randint(1, 10**7), 100 if kind == 4 else 8)


def expression(random, depth):
    """A text with `{x}` for x, and a function from the case to its value."""
    if not depth:
        if random.random() < 0.75:
            name = random.choice(NAMES)
            return f"{{{name}}}", lambda case: case[name]
        number = operand(random)
        return f"({digits(number)})", lambda case: number
    (a, f), (b, g) = expression(random, depth - 1), expression(random, random.randrange(depth))
    kind = random.randrange(10)
    if kind < 6:
        sign, function = random.choice(list(BINARY.items()))
        return f"({a} {sign} {b})", lambda case: sized(function(f(case), g(case)))
    if kind < 8:
        (name, to_whole), places = random.choice(list(ROUNDINGS.items())), random.randint(-2, 4)
        scale = Fraction(10) ** places
        return f"{name}({a}, {places})", lambda case: sized(to_whole(f(case) * scale) / scale)
    if kind == 8:
        pick = random.choice((min, max))
        return f"{pick.__name__}(abs({a}), {b})", lambda case: pick(abs(f(case)), g(case))
    exponent = random.choice((-1, 2))
    return f"({a} ^ ({exponent}))", lambda case: sized(f(case) ** exponent)


class Trial:
    """Goals g0, g1, ..., and cases in which each has an exact value. The last goal is a comparison."""

    def __init__(self, seed, count=8):
        random = Random(seed)
        self.cases = [{name: operand(random) for name in NAMES} for _ in range(count)]
        self.texts, self.wanted = {}, [{} for _ in self.cases]
        while len(self.texts) < GOALS:
            text, value = expression(random, random.randint(1, 3))
            if len(self.texts) == GOALS - 1:
                text, value = _close_call(random, text, value)
            try:
                values = list(map(value, self.cases))
            except (Outgrown, ZeroDivisionError):
                continue
            if "{" in text and all(abs(value) < 10**150 for value in values):
                goal = f"g{len(self.texts)}"
                self.texts[goal] = text
                for wanted, found in zip(self.wanted, values, strict=True):
                    wanted[goal] = found
        self.goals = list(self.texts)
        self.model = INPUTS + self.definitions()

    def definitions(self, head="", **operands):
        operands = operands or {name: name for name in NAMES}
        return "".join(f"let {goal}{head} = {text.format(**operands)}\n" for goal, text in self.texts.items())

    def __iter__(self):
        return zip(self.cases, self.wanted, strict=True)


def _close_call(random, text, value):
    (sign, test), step = random.choice(list(COMPARISONS.items())), Fraction(random.randint(-1, 1), 10**6)
    return f"{text} + ({digits(step)}) {sign} {text}", lambda case: test(
        sized(value(case) + step), value(case)
    )


def as_written(case):
    return {name: digits(number) for name, number in case.items()}


def as_json(case):
    return "{" + ", ".join(f'"{name}": {digits(number)}' for name, number in case.items()) + "}"


def as_printed(wanted):
    """What JSON and table files hold, read as Decimal: all of a decimal that ends, or the nearest float."""
    return {
        goal: value if isinstance(value, bool) else Decimal(digits(value) or repr(float(value)))
        for goal, value in wanted.items()
    }
