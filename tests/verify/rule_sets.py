"""Seeded random rule sets over small domains, and their faults as found by trying every case."""

from itertools import combinations, product
from typing import NamedTuple

from oracles.standings import ABSENT, FAULT, Offer, all_of, any_of, applied, known, settled

HEADING = """ask p: yes/no
ask q: yes/no
ask colour: one of red, green, blue
ask m: whole number from 0 to 5
ask n: whole number from 0 to 5
"""
DOMAINS = {
    "p": (False, True),
    "q": (False, True),
    "colour": ("red", "green", "blue"),
    "m": range(6),
    "n": range(6),
}
SIGNS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "=": "==", "!=": "!="}


class Test(NamedTuple):
    """One part of a condition, for whyso and for Python, and the concluded attribute that it reads."""

    text: str
    code: str
    reads: str = ""


class Rule(NamedTuple):
    name: str
    tests: tuple
    attribute: str
    value: int
    overrides: tuple = ()

    def __str__(self):
        overrides = f" overrides {', '.join(self.overrides)}" if self.overrides else ""
        condition = " and ".join(test.text for test in self.tests)
        return f"rule {self.name}{overrides} if {condition} then {self.attribute} = {self.value}"


class RuleSet(NamedTuple):
    rules: list
    defaults: dict
    requirement: Test | None

    def __str__(self):
        lines = [
            *map(str, self.rules),
            *(f"default {name} = {value}" for name, value in self.defaults.items()),
        ]
        lines += [f'require {self.requirement.text} "refused"'] if self.requirement else []
        return HEADING + "\n".join(lines) + "\n"

    def rule_at(self, line):
        return self.rules[line - HEADING.count("\n") - 1].name


def input_test(random):
    sign, limit = random.choice(list(SIGNS)), random.randint(0, 6)
    match random.randrange(7):
        case 0:
            word = random.choice(["p", "q", "not p", "not q"])
            return Test(word, word)
        case 1:
            sign, colour = random.choice(["=", "!="]), random.choice(DOMAINS["colour"])
            return Test(f"colour {sign} {colour}", f"colour {SIGNS[sign]} {colour!r}")
        case 2:
            one, other = input_test(random), input_test(random)
            return Test(f"({one.text} or {other.text})", f"({one.code} or {other.code})")
        case 3:
            text, code = random.choice(
                [("m + n",) * 2, ("m * n",) * 2, ("m mod 2", "m % 2"), ("abs(m - n)",) * 2]
            )
            return Test(f"{text} {sign} {limit}", f"{code} {SIGNS[sign]} {limit}")
    name = random.choice("mn")
    return Test(f"{name} {sign} {limit}", f"{name} {SIGNS[sign]} {limit}")


def rule_set(random):
    rules, defaults = [], {}
    for layer in range(3):
        attribute, first = f"x{layer}", len(rules)
        for _ in range(random.randint(2, 5)):
            tests = [input_test(random) for _ in range(random.randint(1, 2))]
            if layer and random.random() < 0.6:
                used, sign, limit = (
                    f"x{random.randrange(layer)}",
                    random.choice(list(SIGNS)),
                    random.randint(1, 3),
                )
                code = f"{used} is not None and {used} {SIGNS[sign]} {limit}"
                tests.append(Test(f"{used} {sign} {limit}", code, used))
            overrides = tuple(rule.name for rule in rules[first:] if random.random() < 0.45)
            rules.append(Rule(f"r{len(rules)}", tuple(tests), attribute, random.randint(1, 3), overrides))
        if random.random() < 0.5:
            defaults[attribute] = 0
    return RuleSet(
        rules, defaults, random.choice([None, None, Test("m <= n", "m <= n"), Test("p or q", "p or q")])
    )


def trials(model):
    """For each accepted case, whether each rule fires and whether it is beaten. None is "at fault"."""
    codes = {test.code: compile(test.code, "", "eval") for rule in model.rules for test in rule.tests}
    above = {}
    for rule in reversed(model.rules):
        direct = [other.name for other in model.rules if rule.name in other.overrides]
        above[rule.name] = set(direct).union(*(above[name] for name in direct))
    for values in product(*DOMAINS.values()):
        case = dict(zip(DOMAINS, values, strict=True))
        if model.requirement and not eval(model.requirement.code, {}, case):
            continue
        fires, beaten = {}, {}
        for attribute in dict.fromkeys(rule.attribute for rule in model.rules):
            own = [rule for rule in model.rules if rule.attribute == attribute]
            for rule in own:
                parts = [
                    None if case.get(t.reads) is FAULT else bool(eval(codes[t.code], {}, case))
                    for t in rule.tests
                ]
                fires[rule.name] = False if False in parts else None if None in parts else True
            for rule in own:
                rivals = [fires[name] for name in above[rule.name]]
                beaten[rule.name] = True if True in rivals else None if None in rivals else False
            live = [rule for rule in own if fires[rule.name] is not False and beaten[rule.name] is not True]
            is_agreed = len({rule.value for rule in live}) == 1 and any(fires[rule.name] for rule in live)
            case[attribute] = live[0].value if is_agreed else FAULT if live else model.defaults.get(attribute)
        yield fires, beaten, above


def faults_by_brute_force(model):
    cases = list(trials(model))
    above = cases[0][2]
    stands = [{name for name in fires if fires[name] and beaten[name] is False} for fires, beaten, _ in cases]
    found = set()
    for one, other in combinations(model.rules, 2):
        if one.attribute == other.attribute and one.value != other.value:
            if any({one.name, other.name} <= standing for standing in stands):
                found.add(("conflict", one.name, other.name))
    for rule in reversed(model.rules):
        name = rule.name
        twins = {
            r.name
            for r in model.rules
            if r is not rule and r[2:4] == rule[2:4] and ("subsumed", r.name) not in found
        }
        unbeaten = [
            (f, s)
            for (f, beaten, _), s in zip(cases, stands, strict=True)
            if f[name] and beaten[name] is not True
        ]
        below = [other for other in above if name in above[other]]
        if not any(fires[name] for fires, *_ in cases):
            found.add(("never_fires", name))
        elif not unbeaten:
            found.add(("overridden", name))
        elif all(
            twins & standing and not any(fires[other] for other in below) for fires, standing in unbeaten
        ):
            found.add(("subsumed", name))
    return found


class LookUpSet(NamedTuple):
    text: str
    can_fail: bool
    can_lack_a_fact: bool
    """Whether it also fails in a case that is outside the gap in its table."""


def look_up_set(random):
    """Rules that read look-ups. Each overrides those before it, so a missing key is the only error."""
    rates = {colour: random.randint(0, 6) for colour in random.sample(DOMAINS["colour"], 2)}
    steps = {key: random.randint(0, 5) for key in random.sample(range(6), 5)}
    gap = random.randint(1, 4)
    lines = [
        *(f"fact rate({key}) = {value}" for key, value in rates.items()),
        *(f"fact step({key}) = {value}" for key, value in steps.items()),
        f"table band given n\n  < {gap} -> 1\n  > {gap} -> 3",
        "let copy = step(m)",
        "goal x",
    ]

    def step(key):
        return steps.get(key, ABSENT)

    def rate(case):
        return rates.get(case["colour"], ABSENT)

    def band(case):
        return ABSENT if case["n"] == gap else 1 if case["n"] < gap else 3

    absent = next(key for key in range(6) if key not in steps)
    look_ups = [
        ("rate(colour)", rate, "colour in {" + ", ".join(rates) + "}"),
        ("step(m)", lambda case: step(case["m"]), f"m != {absent}"),
        ("copy", lambda case: step(case["m"]), f"m < {absent}"),
        ("band", band, f"n != {gap}"),
        ("step(band)", lambda case: applied(step, band(case)), f"n < {gap}"),
    ]

    def plain(text, code):
        compiled = compile(code, "", "eval")
        return text, lambda case: bool(eval(compiled, {}, case))

    def part():
        text, value, guard = random.choice(look_ups)
        test = f"{text} + 1 > 2", lambda case: applied(lambda found: found + 1 > 2, value(case))
        other = random.choice(
            [
                (f"known({text})", lambda case: known(value(case))),
                plain(guard, guard.replace("{", "{'").replace(", ", "', '").replace("}", "'}")),
                plain(*input_test(random)[:2]),
            ]
        )
        word, join = random.choice([("and", all_of)] * 4 + [("or", any_of)])
        return f"({other[0]} {word} {test[0]})", lambda case: join([other[1](case), test[1](case)])

    rules = []
    for place in range(random.randint(1, 3)):
        text, holds = part() if random.random() < 0.7 else plain(*input_test(random)[:2])
        written, value, _ = random.choice([*look_ups[:4], *[(place + 10, lambda _, v=place + 10: v, "")] * 4])
        rules.append((f"r{place}", holds, value, frozenset(rule[0] for rule in rules)))
        lines.append(f"rule r{place}{f' overrides r{place - 1}' * (place > 0)} if {text} then x = {written}")
    required = random.choice(["m >= 0", f"m != {absent}", f"n != {gap}"])
    _, is_accepted = plain(required, required)
    lines += ["default x = 9", f'require {required} "refused"']

    def judge(case):
        offers = [Offer(name, holds(case), value(case), below) for name, holds, value, below in rules]
        return settled(offers, [Offer("default", True, 9)]).value if is_accepted(case) else None

    cases = (dict(zip(DOMAINS, values, strict=True)) for values in product(*DOMAINS.values()))
    in_gap = {band(case) is ABSENT for case in cases if judge(case) is FAULT}
    return LookUpSet(HEADING + "\n".join(lines), can_fail=bool(in_gap), can_lack_a_fact=False in in_gap)
