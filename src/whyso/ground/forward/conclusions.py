"""How facts, rules, overrides and defaults settle the values of many instances at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from whyso.ground.forward.codes import NOTHING
from whyso.ground.forward.effort import Unsuited
from whyso.ground.forward.relations import Relation
from whyso.ground.forward.rows import Codes, Rows, RowSet, stacked
from whyso.ground.program import Clause, Definition, Program
from whyso.ground.standings import rule_of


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
        rules = [rule_of(source) for source in self._said]
        firing = [said.rows[:, said.rows[1] != NOTHING] for said in self._said.values()]
        beaten = self.program.precedence.beaten(rules, lambda place: firing[place][0], _union)
        standing = [
            claims[:, ~np.isin(claims[0], beaten[place])] if place in beaten else claims
            for place, claims in enumerate(firing)
        ]
        numbers, values = np.concatenate([np.zeros((2, 0), np.int32), *standing], axis=1)
        result = np.full(self.instances.size, NOTHING, np.int32)
        result[numbers] = values
        if (result[numbers] != values).any():
            # Two rules disagree. Backward chaining words the error, if it reaches an answer.
            raise Unsuited
        result[result == NOTHING] = relation.otherwise
        kept = self._listed()
        relation.extend(self.instances.rows[:, kept], result[kept])

    def _listed(self) -> Codes:
        """Where a variable ranges over the instances one by one, a mere denial does not make one."""
        definition = self.definition
        if not definition.is_condition or definition.attribute.name in self.program.closed:
            return np.arange(self.instances.size, dtype=np.int32)
        is_listed = np.zeros(self.instances.size, np.bool_)
        for source, said in self._said.items():
            if source is None or not source.is_denial:
                is_listed[said.rows[0]] = True
        return np.flatnonzero(is_listed).astype(np.int32)


def _union(sets: Iterable[Codes]) -> Codes:
    return np.unique(np.concatenate(list(sets)))
