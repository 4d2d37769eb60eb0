"""An ordered list of rules, and the class that it gives each row."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import StrEnum
from itertools import product
from typing import NamedTuple

import numpy as np

from whyso.language.types import Value
from whyso.learn.features import MISSING, Codes, Feature, amount
from whyso.tables.columns import Mask


class Test(StrEnum):
    IS = "="
    IS_NOT = "!="
    AT_MOST = "<="
    ABOVE = ">"
    KNOWN = "known"
    UNKNOWN = "not known"


class Condition(NamedTuple):
    feature: int
    test: Test
    value: Value = ""

    def holds(self, feature: Feature) -> Mask:
        """An empty cell passes no test but UNKNOWN."""
        passes: Sequence[bool] | Mask
        if self.test in (Test.KNOWN, Test.UNKNOWN):
            passes = np.full(feature.size, self.test is Test.KNOWN)
        elif feature.is_measured:
            passes = (feature.levels <= amount(self.value)) == (self.test is Test.AT_MOST)
        else:
            passes = [(value == self.value) == (self.test is Test.IS) for value in feature.values]
        by_code: Mask = np.append(np.asarray(passes, np.bool_), self.test is Test.UNKNOWN)
        return by_code[feature.codes]

    def implies(self, other: Condition) -> bool:
        if self.feature != other.feature or Test.UNKNOWN in (self.test, other.test):
            return False
        if self.test is other.test and self.test in (Test.AT_MOST, Test.ABOVE):
            return (amount(self.value) < amount(other.value)) == (self.test is Test.AT_MOST)
        return other.test is Test.KNOWN or (self.test, other.test) == (Test.IS, Test.IS_NOT)

    def excludes(self, other: Condition) -> bool:
        if self.feature != other.feature:
            return False
        if self.test is Test.UNKNOWN:
            return other.test is not Test.UNKNOWN
        if (self.test, other.test) == (Test.AT_MOST, Test.ABOVE):
            return amount(self.value) <= amount(other.value)
        is_same = self.value == other.value
        return self.test is Test.IS and other.test is (Test.IS_NOT if is_same else Test.IS)


def tidied(conditions: Sequence[Condition]) -> tuple[Condition, ...]:
    """Without those that another implies, and with those about one column together."""
    kept = [c for c in dict.fromkeys(conditions) if not any(o != c and o.implies(c) for o in conditions)]
    order = [condition.feature for condition in conditions]
    return tuple(sorted(kept, key=lambda c: (order.index(c.feature), c.test is Test.AT_MOST)))


class Rule(NamedTuple):
    conditions: tuple[Condition, ...]
    outcome: int
    """A place among the target's values."""
    parent: Rule | None = None
    """The rule that it is an exception to, whose conditions it starts with."""

    def may_contradict(self, other: Rule) -> bool:
        pairs = product(self.conditions, other.conditions)
        return self.outcome != other.outcome and not any(a.excludes(b) or b.excludes(a) for a, b in pairs)


class RuleList(NamedTuple):
    """The first rule that applies decides."""

    features: Sequence[Feature]
    target: Feature
    rules: Sequence[Rule]
    default: int

    @property
    def used(self) -> list[int]:
        return sorted({condition.feature for rule in self.rules for condition in rule.conditions})

    @property
    def tested_for_blanks(self) -> set[int]:
        """The features in which an empty cell is itself evidence. A rule waits for any other."""
        tests = (condition for rule in self.rules for condition in rule.conditions)
        return {each.feature for each in tests if each.test in (Test.KNOWN, Test.UNKNOWN)}

    def deciders(self, size: int, column: Callable[[int], Feature]) -> Codes:
        """For each row the place of the first rule that holds, or MISSING for the default."""
        columns = {place: column(place) for place in self.used}
        deciders = np.full(size, MISSING, np.intp)
        for place, rule in reversed(list(enumerate(self.rules))):
            deciders[np.all([each.holds(columns[each.feature]) for each in rule.conditions], axis=0)] = place
        return deciders

    def undecided(self, deciders: Codes, column: Callable[[int], Feature]) -> Mask:
        """The rows in which a rule that an empty cell leaves open outranks the default or another class."""
        columns, known = {place: column(place) for place in self.used}, self.tested_for_blanks
        blanks = {place: (each.codes == MISSING) & (place not in known) for place, each in columns.items()}
        waits, classes = np.zeros(len(deciders), np.bool_), self.outcomes()[deciders]
        for place, rule in enumerate(self.rules) if any(each.any() for each in blanks.values()) else ():
            tests = [each.holds(columns[each.feature]) | blanks[each.feature] for each in rule.conditions]
            outranks = (deciders == MISSING) | ((deciders > place) & (classes != rule.outcome))
            waits |= np.all(tests, axis=0) & outranks
        return waits

    def outcomes(self) -> Codes:
        """Of each rule, and last of the default."""
        return np.array([*(rule.outcome for rule in self.rules), self.default], np.intp)

    def class_counts(self) -> Codes:
        """The training rows of each class that each rule decides, and last those left to the default."""
        deciders = self.deciders(len(self.target.codes), self.features.__getitem__)
        decided = ~self.undecided(deciders, self.features.__getitem__)
        counts = np.zeros((len(self.rules) + 1, self.target.size), np.intp)
        np.add.at(counts, (deciders[decided], self.target.codes[decided]), 1)
        return counts
