"""Seeded random certain rules, and their meaning in a case that gives every input."""

import operator
from fractions import Fraction
from itertools import product
from random import Random

from oracles.chance import COLOURS, YES_NO, Formula, spelt
from oracles.standings import (
    ABSENT,
    FAULT,
    Offer,
    Outcome,
    all_of,
    any_of,
    applied,
    known,
    negated,
    settled,
)

import whyso
from whyso.language.errors import ErrorKind

INPUTS = {
    "p": YES_NO,
    "q": YES_NO,
    "n": (0, 1, 3),
    "colour": COLOURS,
    "extra": (0, 2),
    "member": ((), ("ann",), ("ann", "bo")),
    "age(ann)": (1, 5),
    "age(bo)": (5,),
}
HEADER = [
    "ask p: yes/no",
    "ask q: yes/no",
    "ask n: whole number from 0",
    "ask colour: one of red, green, blue",
    "ask extra: number\n  only if p or n > 1",
    "ask all member(P)",
    "ask age(P): number",
    # The cases give an age for each of these, member or not, which is refused for a stranger.
    "fact resident(ann), resident(bo)",
]
COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt, ">=": operator.ge}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
AGGREGATES = {
    "sum": sum,
    "max": lambda ages: max(ages, default=None),
    "mean": lambda ages: Fraction(sum(ages), len(ages)) if ages else None,
}
KEYS = {"colour": COLOURS, "number": (0, 1, 2, 3), "person": ("ann", "bo", "cy")}
LOOK_UP_ERRORS = (ErrorKind.MISSING_KEY, ErrorKind.TABLE_GAP)
CASES = [dict(zip(INPUTS, values, strict=True)) for values in product(*INPUTS.values())]


def as_given(case):
    return {name: list(value) if isinstance(value, tuple) else value for name, value in case.items()}


def as_answer(value):
    if value is ABSENT:
        return None
    return float(f"{float(value):.12g}") if isinstance(value, Fraction) else value


def answer_or_fault(kb, goal, case):
    try:
        return kb.query(goal, given=as_given(case))[goal]
    except whyso.Error as error:
        assert error.problems[0].kind in LOOK_UP_ERRORS or "makes it" in str(error), error
        return FAULT


class CertainModel:
    """Attributes in order of dependence.

    With `asks_known`, conditions may test `known(x)`. With `has_faults`, look-ups may lack a key, tables
    may have gaps and defaults may conflict, so that a goal's value in a world may be FAULT.
    """

    def __init__(self, seed, asks_known=False, has_faults=False):
        self.random = random = Random(seed)
        self.asks_known, self.has_faults = asks_known, has_faults
        self.lines = list(HEADER)
        self.truths, self.numbers, self.colours = ["p", "q"], ["n", "extra"], ["colour"]
        self.goals, self._steps, self._look_ups = [], [], []
        self.features = set()
        """The uses of look-ups that were written."""
        if has_faults:
            for key in random.sample(list(KEYS), 2):
                self._facts(f"by_{key}", key)
        makers = [self._ranked, self._ranked, self._defined, self._table, self._circle, self._defaults]
        for place in range(random.randint(3, 5)):
            random.choice(makers)(f"c{place}")
        random.shuffle(self.lines)
        self.text = "\n".join(self.lines)

    def world(self, case):
        return self._run(case)[0]

    def outcomes(self, case):
        """For each goal, its value with the rules that won and those that were beaten."""
        return self._run(case)[1]

    def _run(self, case):
        world, outcomes = case | {"extra": case["extra"] if case["p"] or case["n"] > 1 else None}, {}
        for step in self._steps:
            outcomes |= (found := step(world))
            world |= {name: outcome.value for name, outcome in found.items()}
        return world, outcomes

    def line_at(self, place):
        """The line that a place such as "model.kb:3" names."""
        return self.text.splitlines()[int(place.rpartition(":")[2]) - 1]

    def condition(self, depth=2):
        random = self.random
        draw = random.random()
        if depth == 0 or draw < 0.35:
            return self._test()
        left = self.condition(depth - 1)
        if draw < 0.5:
            return Formula(f"not ({left.text})", lambda w: negated(left.value(w)))
        right = self.condition(depth - 1)
        word, join = random.choice([("and", all_of), ("or", any_of)])
        return Formula(f"({left.text} {word} {right.text})", lambda w: join([left.value(w), right.value(w)]))

    def _test(self):
        random = self.random
        if self._look_ups and random.random() < 0.25:
            return self._look_up_test()
        draw = random.random()
        if draw < 0.35:
            return _named(random.choice(self.truths))
        if draw < 0.5:
            name, values = random.choice(self.colours), random.sample(COLOURS, 2)
            return Formula(
                f"{name} in {{{', '.join(values)}}}",
                lambda w: applied(values.__contains__, w[name], otherwise=False),
            )
        if draw < 0.56:
            return random.choice(
                [
                    Formula("member(bo)", lambda w: "bo" in w["member"]),
                    Formula("not member(_)", lambda w: not w["member"]),
                ]
            )
        if draw < 0.66 and self.asks_known:
            name = random.choice(self.numbers + self.colours)
            return Formula(f"known({name})", lambda w: known(w[name]))
        left, right = self.number(1), self.number(0)
        if draw < 0.76:
            parts = random.sample([f"{right.text} > 0", f"{left.text} / {right.text} > 1"], 2)
            tests = [_compared(right, ">", _constant(0)), _compared(left, ">", right)]
            return Formula(f"({' and '.join(parts)})", lambda w: all_of(test.value(w) for test in tests))
        return _compared(left, random.choice(["=", "!=", "<", ">="]), right)

    def number(self, depth=1):
        random = self.random
        draw = random.random()
        if depth and draw < 0.4:
            left, right = self.number(depth - 1), self.number(depth - 1)
            sign, function = random.choice(list(ARITHMETIC.items()))
            self.features |= {"arithmetic"} if "by_" in left.text + right.text else set()
            return Formula(
                f"({left.text} {sign} {right.text})",
                lambda w: applied(function, left.value(w), right.value(w)),
            )
        if depth and draw < 0.55:
            if self._look_ups and random.random() < 0.6:
                return self._look_up_aggregate()
            word, function = random.choice(list(AGGREGATES.items()))
            return Formula(
                f"{word}(age(P) where member(P) and age(P) > n)",
                lambda w: function([age for one in w["member"] if (age := w[f"age({one})"]) > w["n"]]),
            )
        if self._look_ups and random.random() < 0.25:
            return self._look_up(*random.choice(self._look_ups))
        if random.random() < 0.35:
            return _constant(random.randint(1, 3))
        return _named(random.choice(self.numbers))

    def _facts(self, name, key):
        """A look-up that may lack some keys, and a relation whose variable it gives values to."""
        random = self.random
        keys = random.sample(KEYS[key], len(KEYS[key]) - random.choice([0, 1, 1, 1, 2]))
        facts = {one: random.randint(0, 3) for one in keys}
        self.lines += [f"fact {name}({one}) = {value}" for one, value in facts.items()]
        self.lines.append(f"if {name}(K) > 1 then high_{name}(K)")
        self._look_ups.append((name, key, facts))

    def _look_up(self, name, key, facts):
        random = self.random
        if key == "person":
            argument = _constant(random.choice(KEYS[key]))
        elif key == "number" and random.random() < 0.3:
            self.features.add("argument")
            argument = self._look_up(*random.choice(self._look_ups))
        else:
            argument = _named(random.choice(self.colours if key == "colour" else ["n", "extra"]))
        return Formula(
            f"{name}({argument.text})",
            lambda w: applied(lambda one: facts.get(one, ABSENT), argument.value(w)),
        )

    def _look_up_test(self):
        random = self.random
        found = self._look_up(*random.choice(self._look_ups))
        is_high = _compared(found, ">", _constant(1))
        self.features.add(form := random.choice(["condition", "guard", "negative guard", "bound call"]))
        if form == "condition":
            return is_high
        if form == "bound call":
            # The look-up is the only source of the variable of this relation, so a missing key is no.
            return Formula(f"high_{found.text}", lambda w: found.value(w) is not ABSENT and is_high.value(w))
        word, join, sign = ("and", all_of, "") if form == "guard" else ("or", any_of, "not ")
        parts = random.sample([f"{sign}known({found.text})", is_high.text], 2)
        guard = known if form == "guard" else lambda value: negated(known(value))
        return Formula(
            f"({f' {word} '.join(parts)})", lambda w: join([guard(found.value(w)), is_high.value(w)])
        )

    def _look_up_aggregate(self):
        random = self.random
        name, key, facts = random.choice(self._look_ups)
        word, function = random.choice(list(AGGREGATES.items()))
        self.features.add(form := random.choice(["aggregate", "guarded aggregate", "filter", "range"]))
        if form == "range":
            condition = random.choice([f"{name}(K) > 1", f"high_{name}(K)"])
            high = [value for value in facts.values() if value > 1]
            return Formula(f"{word}({name}(K) where {condition})", lambda w: function(high))
        fixed = random.sample(KEYS[key], 2)
        source = "member(K)" if key == "person" else f"K in {{{fixed[0]}, {fixed[1]}}}"

        def value(world):
            found = [facts.get(one, ABSENT) for one in (world["member"] if key == "person" else fixed)]
            if form == "guarded aggregate":
                found = list(filter(known, found))
            return applied(
                lambda *values: sum(v > 1 for v in values) if form == "filter" else function(values), *found
            )

        extra = {"aggregate": [], "guarded aggregate": [f"known({name}(K))"], "filter": [f"{name}(K) > 1"]}
        parts = [source, *extra[form]]
        random.shuffle(parts)
        head = "count(K" if form == "filter" else f"{word}({name}(K)"
        return Formula(f"{head} where {' and '.join(parts)})", value)

    def _add(self, kind, names, step):
        kind += names
        self.goals += names
        self._steps.append(step)

    def _defined(self, name):
        kind, formula = self.random.choice([(self.truths, self.condition()), (self.numbers, self.number())])
        self.lines.append(f"let {name} = {formula.text}")
        self._add(kind, [name], lambda w: {name: Outcome(formula.value(w))})

    def _chain(self, name, head, values, count):
        """Writes rules of which each overrides the one before. Gives a function from a world to offers."""
        random, rules = self.random, []
        for place in range(count):
            condition, value = self.condition(), random.choice(values)
            if place and random.random() < 0.2:
                condition = _compared(_named("extra"), random.choice(["<", ">="]), _constant(1))
            conclusion = {"yes": head, "no": f"not {head}"}.get(value.text, f"{head} = {value.text}")
            above = f"overrides {name}_{place - 1} " if place else ""
            line = f"rule {name}_{place} {above}if {condition.text} then {conclusion}"
            rules.append((line, condition, value, frozenset(rule[0] for rule in rules)))
            self.lines.append(line)
        return lambda w: [Offer(line, c.value(w), v.value(w), below) for line, c, v, below in rules]

    def _ranked(self, name):
        random = self.random
        kind, declared, values = random.choice(
            [
                (self.truths, "yes/no", [_constant(True), _constant(True), _constant(False)]),
                (self.colours, "one of red, green, blue", [_constant(colour) for colour in COLOURS]),
                (self.numbers, "number", [*(self.number() for _ in range(3)), _named("extra")]),
            ]
        )
        self.lines.append(f"let {name}: {declared}")
        rules = self._chain(name, name, values, random.randint(1, 4))
        defaults = {f"default {name} = {v.text}": v for v in random.sample(values, random.randint(0, 1))}
        self.lines += defaults

        def step(world):
            offers = [Offer(line, True, value.value(world)) for line, value in defaults.items()]
            return {name: settled(rules(world), offers, False if kind is self.truths else None)}

        self._add(kind, [name], step)

    def _defaults(self, name):
        """General and specific defaults of an attribute with two arguments, and rules for one instance."""
        random = self.random
        values = [_constant(1), _constant(2), _named("n"), _named("extra"), self.number()]
        patterns = [("X", "Y"), ("a", "Y"), ("a", "b"), *[("X", "b")] * self.has_faults]
        defaults = {}
        for pattern in random.sample(patterns, random.randint(2, len(patterns))):
            value = random.choice(values)
            fixed = {word for word in pattern if word.islower()}
            defaults[f"default {name}({', '.join(pattern)}) = {value.text}"] = fixed, value
        self.lines += [f"let {name}(X, Y): number", *defaults]
        rules = self._chain(name, f"{name}(a, b)", values, random.randint(0, 2))
        instances = {f"{name}(a, {second})": {"a", second} for second in "cb"}

        def outcome(world, words):
            offers = [
                Offer(
                    line, True, value.value(world), frozenset(o for o in defaults if defaults[o][0] < fixed)
                )
                for line, (fixed, value) in defaults.items()
                if fixed <= words
            ]
            return settled(rules(world) if "b" in words else [], offers)

        self._add(self.numbers, list(instances), lambda w: {i: outcome(w, s) for i, s in instances.items()})

    def _table(self, name):
        random = self.random
        number, colour = random.choice(self.numbers[-3:]), random.choice(self.colours)
        low, red, others = (_constant(random.randint(1, 3)) for _ in range(3))
        more = Formula(
            f"{others.text} + {number}", lambda w: applied(operator.add, others.value(w), w[number])
        )
        rows = [
            ("< 1, any", lambda x: x < 1, None, low),
            (">= 1 and <= 3, red", lambda x: 1 <= x <= 3, ["red"], red),
            ("1 to 3, green or blue", lambda x: 1 <= x <= 3, ["green", "blue"], more),
            ("> 3, any", lambda x: x > 3, None, red),
        ]
        if self.has_faults:
            del rows[random.randrange(4)]
        lines = [f"  {cells} -> {value.text}" for cells, *_, value in rows]
        self.lines.append("\n".join([f"table {name} given {number}, {colour}", *lines]))

        def step(world):
            x, shade, offers = world[number], world[colour], []
            for line, (_, fits, shades, value) in zip(lines, rows, strict=True):
                cells = [applied(fits, x, otherwise=False)]
                cells += [applied(shades.__contains__, shade, otherwise=False)] if shades else []
                offers.append(Offer(line, all_of(cells), value.value(world)))
            return {name: settled(offers, unsupported=None if None in (x, shade) else ABSENT)}

        self._add(self.numbers, [name], step)

    def _circle(self, name):
        """Three atoms that support one another."""
        random = self.random
        names = [f"{name}{letter}" for letter in "abc"]
        rules = [(head, random.sample(names, random.randint(1, 2)), self.condition(0)) for head in names * 2]
        rules += [(head, [], self.condition(1)) for head in random.sample(names, 2)]
        lines = [f"if {' and '.join([*body, c.text])} then {head}" for head, body, c in rules]
        self.lines += lines

        def step(world):
            found = dict.fromkeys(names, Outcome(False))
            conditions = [condition.value(world) for *_, condition in rules]
            for _ in range(2 * len(names)):
                offers = {atom: [] for atom in names}
                for line, (head, body, _), condition in zip(lines, rules, conditions, strict=True):
                    offers[head].append(
                        Offer(line, all_of([condition, *(found[a].value for a in body)]), True)
                    )
                before, found = found, {atom: settled(offers[atom], unsupported=False) for atom in names}
                if found == before:
                    break
            return found

        self._add(self.truths, names, step)


def _constant(value):
    return Formula(spelt(value), lambda w: value)


def _named(name):
    return Formula(name, lambda w: w[name])


def _compared(left, sign, right):
    return Formula(
        f"{left.text} {sign} {right.text}",
        lambda w: applied(COMPARISONS[sign], left.value(w), right.value(w), otherwise=False),
    )


def partial_case(random):
    """A full case, and the part of it that is given."""
    case = random.choice(CASES)
    return case, {name: value for name, value in case.items() if random.random() < 0.6}


def completions(given):
    return [case for case in CASES if given.items() <= case.items()]
