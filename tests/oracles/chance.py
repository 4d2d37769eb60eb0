"""Seeded random chance models, and their meaning found by listing every world."""

from collections import defaultdict
from collections.abc import Callable
from itertools import product
from math import prod
from random import Random
from typing import NamedTuple

from oracles.standings import ABSENT, Offer, all_of, any_of, applied, known, settled

YES_NO = (True, False)
COLOURS = ("red", "green", "blue")
LEVELS = ("none", "mild", "high")
INPUTS = {"flag": YES_NO, "season": ("winter", "summer"), "dose": (0, 1, 4)}
HEADER = [
    "ask flag: yes/no",
    "ask season: one of winter, summer",
    "ask dose: whole number from 0 to 4",
]


class Formula(NamedTuple):
    text: str
    value: Callable[[dict], object]


def spelt(value):
    return {True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value)


def type_text(values):
    return (
        "yes/no" if values is YES_NO else f"{'ordered' if values is LEVELS else 'one of'} {', '.join(values)}"
    )


class ChanceModel:
    """Attributes in causal order. Each has a step: from a world so far to the chance of each value.

    With `has_look_ups`, the `leaves` are further attributes that follow from each world without chance,
    through a table with gaps, competing defaults and an override under `only if`. They may be FAULT.
    """

    def __init__(self, seed, has_inputs=False, has_look_ups=False):
        self.random = random = Random(seed)
        self.inputs = INPUTS if has_inputs else {}
        self.lines = list(HEADER) if has_inputs else []
        self.domains, self.steps, self.numbers, self.factors = {}, {}, {}, []
        self.total = []
        """The attributes that have a value in every world."""
        makers = [self._prior, self._table, self._noisy_or, self._noisy_max, self._ranked, self._number]
        for place in range(random.randint(3, 6)):
            (self._prior if place < 2 else random.choice(makers))(f"v{place}")
        for _ in range(random.choice([0, 0, 1, 2])):
            self._factor()
        self.leaves = self._leaves() if has_look_ups else {}
        random.shuffle(self.lines)
        self.text = "\n".join(self.lines)

    def worlds(self, case):
        """Every world with its weight, not normalised. The case must give every certain input."""
        worlds = [({name: case[name] for name in self.inputs}, 1.0)]
        for name, step in self.steps.items():
            worlds = [
                (world | {name: value}, weight * chance * _likelihood(case.get(name), value))
                for world, weight in worlds
                for value, chance in step(world).items()
            ]
            worlds = [(world, weight) for world, weight in worlds if weight]
        weighed = ((world, weight * prod(f(world) for f in self.factors)) for world, weight in worlds)
        return [(world, weight) for world, weight in weighed if weight]

    def case(self, random):
        case = {name: random.choice(values) for name, values in self.inputs.items()}
        for name, values in self.domains.items():
            draw = random.random()
            if draw < 0.25:
                case[name] = random.choice(values)
            elif draw < 0.35 and name in self.total:
                case[name] = {spelt(value): random.choice([0.1, 0.5, 0.9]) for value in values}
        return case

    def condition(self, depth=2):
        """A condition that mentions at least one chance attribute."""
        random = self.random
        draw = random.random()
        if depth == 0 or draw < 0.4:
            return self._comparison(self.domains | self.numbers)
        left = self.condition(depth - 1)
        if draw < 0.55:
            return Formula(f"not ({left.text})", lambda w: not left.value(w))
        is_mixed = self.inputs and random.random() < 0.5
        right = self._comparison(self.inputs) if is_mixed else self.condition(depth - 1)
        word, join = random.choice([("and", all), ("or", any)])
        return Formula(f"({left.text} {word} {right.text})", lambda w: join([left.value(w), right.value(w)]))

    def _comparison(self, domains):
        name = self.random.choice(list(domains))
        values = domains[name]
        value = self.random.choice(values)
        if values is YES_NO:
            return Formula(name, lambda w: w[name] is True)
        if values is LEVELS:
            return Formula(f"{name} >= {value}", lambda w: w[name] in LEVELS[LEVELS.index(value) :])
        if isinstance(value, int):
            return Formula(f"{name} > {value}", lambda w: w[name] is not None and w[name] > value)
        if self.random.random() < 0.5:
            return Formula(f"{name} != {value}", lambda w: w[name] not in (value, None))
        return Formula(f"{name} = {value}", lambda w: w[name] == value)

    def _declare(self, name, values, step, is_total=True):
        self.lines.append(f"ask {name}: {type_text(values)}")
        self.domains[name], self.steps[name] = values, step
        self.total += [name] * is_total

    def _chance(self, most=1.0):
        if self.inputs and self.random.random() < 0.25:
            return Formula(f"(dose / 4 * {most})", lambda w: w["dose"] / 4 * most)
        chance = round(self.random.choice([0.1, 0.3, 0.5, 0.8, 1]) * most, 6)
        return Formula(str(chance), lambda w: chance)

    def _row(self, values):
        if values is YES_NO:
            p = self._chance()
            return Formula(p.text, lambda w: {True: p.value(w), False: 1 - p.value(w)})
        chances = dict(
            zip(
                values,
                self.random.sample(self.random.choice([(0.2, 0.3, 0.5), (0, 0.4, 0.6)]), 3),
                strict=True,
            )
        )
        return Formula(", ".join(f"{value} {p}" for value, p in chances.items()), lambda w: chances)

    def _prior(self, name):
        values = self.random.choice([YES_NO, YES_NO, COLOURS, LEVELS])
        row = self._row(values)
        self.lines.append(f"chance {name}: {row.text}")
        self._declare(name, values, row.value)

    def _table(self, name):
        random = self.random
        domains = {n: self.domains[n] for n in self.total} | {
            n: v for n, v in self.inputs.items() if n != "dose"
        }
        first, second = random.sample(list(domains), 2)
        values = random.choice([YES_NO, COLOURS])
        rows = {
            (a, b): self._row(values)
            for a in domains[first]
            for b in (["any"] if random.random() < 0.4 else domains[second])
        }
        lines = [f"  {spelt(a)}, {spelt(b)} -> {row.text}" for (a, b), row in rows.items()]
        random.shuffle(lines)
        self.lines.append("\n".join([f"chance {name} given {first}, {second}", *lines]))
        self._declare(
            name, values, lambda w: (rows.get((w[first], w[second])) or rows[w[first], "any"]).value(w)
        )

    def _cause(self, name, heading, values):
        """A rule, as a function from a world to the chance of each outcome. None is no outcome."""
        condition = self.condition()
        outcomes = {value: self._chance(1 / len(values)) for value in values}
        is_certain = len(values) == 1 and self.random.random() < 0.3
        if is_certain:
            outcomes = {values[0]: Formula("", lambda w: 1)}
        heads = [
            ({True: name, False: f"not {name}"}[value] if isinstance(value, bool) else f"{name} = {value}")
            + ("" if is_certain else f" with chance {p.text}")
            for value, p in outcomes.items()
        ]
        self.lines.append(f"{heading}if {condition.text} then {' or '.join(heads)}")

        def chances(world):
            found = {value: p.value(world) for value, p in outcomes.items() if condition.value(world)}
            return found | {None: round(1 - sum(found.values()), 12)}

        return chances

    def _noisy_or(self, name):
        causes = [self._cause(name, "", [True]) for _ in range(self.random.randint(1, 4))]
        self._declare(name, YES_NO, _combined(causes, any))

    def _noisy_max(self, name):
        random = self.random
        causes = [self._cause(name, "", random.sample(LEVELS, random.randint(1, 2))) for _ in range(3)]
        self._declare(name, LEVELS, _combined(causes, lambda found: max(["none", *found], key=LEVELS.index)))

    def _ranked(self, name):
        """Each rule overrides the one before."""
        random = self.random
        values = random.choice([YES_NO, COLOURS])
        headings = [f"rule {name}_{n} " + (f"overrides {name}_{n - 1} " if n else "") for n in range(3)]
        causes = [
            self._cause(name, h, random.sample(values, 1 if values is YES_NO else random.randint(1, 2)))
            if values is COLOURS
            else self._denial_or_cause(name, h, is_first=not place)
            for place, h in enumerate(headings)
        ]
        default = False if values is YES_NO else random.choice([None, "blue"])
        step = _combined(causes, lambda found: found[-1] if found else default)
        if default != "blue":
            self._declare(name, values, step, is_total=default is not None)
            return
        self._declare(name, values, step)
        self.lines[-1] = f"let {name}: {type_text(values)}\ndefault {name} = blue"

    def _denial_or_cause(self, name, heading, is_first):
        if is_first or self.random.random() < 0.4:
            return self._cause(name, heading, [True])
        condition = self.condition()
        self.lines.append(f"{heading}if {condition.text} then not {name}")
        return lambda w: {False if condition.value(w) else None: 1}

    def _number(self, name):
        """An aggregate over members that are there by chance."""
        members = [(self.condition(1), self.random.randint(1, 4)) for _ in range(3)]
        for place, (condition, amount) in enumerate(members):
            self.lines.append(
                f"if {condition.text} then {name}_in(m{place})\nfact {name}_size(m{place}) = {amount}"
            )
        function, judge = self.random.choice(
            [("sum", sum), ("count", len), ("max", lambda found: max(found, default=None))]
        )
        term = "M" if function == "count" else f"{name}_size(M)"
        self.lines.append(f"let {name} = {function}({term} where {name}_in(M))")
        self.numbers[name] = (0, 1, 2, 3)
        self.steps[name] = lambda w: {judge([amount for c, amount in members if c.value(w)]): 1}

    def _leaves(self):
        """Each as a function of a world and the input `bonus`, which is asked only if `flag`."""
        random = self.random
        key, other = random.sample(self.total, 2)
        values = self.domains[key]
        rates = {value: random.randint(0, 3) for value in random.sample(values, len(values) - 1)}
        guard, first, second = self.condition(1), self.condition(1), self.condition(1)
        word, join = random.choice([("and", all_of), ("or", any_of)])
        special = random.choice(self.domains[other])
        self.lines += [
            "\n".join([f"table rate given {key}", *(f"  {spelt(v)} -> {r}" for v, r in rates.items())]),
            f"table extra given {other}\n  {spelt(special)} -> 2",
            "ask bonus: number\n  only if flag",
            f"let bare = {guard.text} {word} rate > 1",
            "let guarded = known(rate) and rate > 1",
            f"if {guard.text} then scaled = rate * 2\ndefault scaled = 7",
            "let copy = rate",
            f"let copied = {guard.text} {word} copy > 1",
            "default fee(X) = 1\ndefault fee(a) = extra",
            f"rule usual if {first.text} then fee(a) = rate",
            f"rule special overrides usual if {second.text} then fee(a) = bonus",
        ]

        def rate(world):
            return rates.get(world[key], ABSENT)

        def is_high(world):
            return applied(lambda found: found > 1, rate(world))

        def fee(world):
            bonus = world["bonus"] if world["flag"] else None
            rules = [
                Offer("usual", first.value(world), rate(world)),
                Offer("special", second.value(world), bonus, frozenset({"usual"})),
            ]
            extra = 2 if world[other] == special else ABSENT
            return settled(rules, [Offer("X", True, 1), Offer("a", True, extra, frozenset("X"))]).value

        return {
            "rate": rate,
            "bare": lambda w: join([guard.value(w), is_high(w)]),
            "guarded": lambda w: all_of([known(rate(w)), is_high(w)]),
            "scaled": lambda w: applied(lambda found: found * 2, rate(w)) if guard.value(w) else 7,
            "copied": lambda w: join([guard.value(w), is_high(w)]),
            "fee(a)": fee,
        }

    def _factor(self):
        a, b = self.random.sample(self.total, 2)
        weights = {
            pair: self.random.choice([0.5, 1, 2, 5]) for pair in product(self.domains[a], self.domains[b])
        }
        rows = [f"  {spelt(x)}, {spelt(y)} -> {weight}" for (x, y), weight in weights.items()]
        self.lines.append("\n".join([f"factor {a}, {b}", *rows]))
        self.factors.append(lambda w: weights[w[a], w[b]])


def _combined(causes, combine):
    def step(world):
        chances = defaultdict(float)
        for outcomes in product(*(cause(world).items() for cause in causes)):
            found = [value for value, _ in outcomes if value is not None]
            chances[combine(found)] += prod(chance for _, chance in outcomes)
        return chances

    return step


def _likelihood(evidence, value):
    if isinstance(evidence, dict):
        return evidence[spelt(value)]
    return 1 if evidence is None or evidence == value else 0


def mean(worlds, function):
    return sum(weight * function(world) for world, weight in worlds) / sum(weight for _, weight in worlds)


def marginal(worlds, name, values):
    """As an answer gives it: one number for yes/no, and otherwise a map."""
    chances = {value: mean(worlds, lambda w, value=value: w[name] == value) for value in values}
    return chances[True] if values is YES_NO else chances
