"""How facts, rules, overrides and defaults settle the values of many instances at once."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from whyso.ground.forward.codes import NOTHING
from whyso.ground.forward.effort import Unsuited
from whyso.ground.forward.relations import Relation
from whyso.ground.forward.rows import Codes, Rows, RowSet, stacked
from whyso.ground.program import Clause, Definition, Program
from whyso.language.expressions import Constant
from whyso.language.graphs import reachable


class Claims:
    """What is said of the instances of one attribute, by each clause and, under None, by the facts."""

    def __init__(self, program: Program, definition: Definition) -> None:
        self.program = program
        self.definition = definition
        self.instances = RowSet(len(definition.attribute.parameters))
        self._said: dict[Clause | None, RowSet] = defaultdict(lambda: RowSet(2))

    def add(self, source: Clause | None, arguments: Rows, values: Codes) -> int:
        """Gives the number of claims that are new."""
        said = self._said[source]
        before = said.size
        said.add(stacked([self.instances.add(arguments), values], len(values)))
        return said.size - before

    def settle(self, relation: Relation) -> None:
        firing = {source: said.rows[:, said.rows[1] != NOTHING] for source, said in self._said.items()}
        tiers: dict[int, list[Rows]] = defaultdict(list)
        by_rule: dict[int, list[Codes]] = defaultdict(list)
        for source, (numbers, _) in firing.items():
            if source and source.rule:
                by_rule[source.rule.number].append(numbers)
        for source, claims in firing.items():
            beaten = [numbers for rule in self._overriders(source) for numbers in by_rule.get(rule, ())]
            if beaten:
                claims = claims[:, ~np.isin(claims[0], np.concatenate(beaten))]
            tiers[_tier(source)].append(claims)
        result = np.full(self.instances.size, NOTHING, np.int32)
        for tier in sorted(tiers):
            claims = np.concatenate(tiers[tier], axis=1)
            numbers, values = claims[:, result[claims[0]] == NOTHING]
            result[numbers] = values
            if (result[numbers] != values).any():
                raise Unsuited
        result[result == NOTHING] = relation.otherwise
        kept = self._listed()
        relation.extend(self.instances.rows[:, kept], result[kept])

    def _overriders(self, source: Clause | None) -> list[int]:
        above = self.program.overriders
        direct = above.get(source.rule.number, ()) if source and source.rule else ()
        return reachable(direct, lambda number: above.get(number, ()))

    def _listed(self) -> Codes:
        """Where a variable ranges over the instances one by one, a mere denial does not make one."""
        definition = self.definition
        if not definition.is_condition or definition.attribute.name in self.program.closed:
            return np.arange(self.instances.size, dtype=np.int32)
        is_listed = np.zeros(self.instances.size, np.bool_)
        for source, said in self._said.items():
            if source is None or source.value is not False:
                is_listed[said.rows[0]] = True
        return np.flatnonzero(is_listed).astype(np.int32)


def _tier(source: Clause | None) -> int:
    """Facts and rules come first, and then the defaults from the most specific on."""
    if source is None or not source.is_default:
        return -1
    return sum(not isinstance(argument, Constant) for argument in source.head)
