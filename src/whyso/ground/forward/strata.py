"""Which attributes can be chained forward, and which depend on which."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from whyso.ground.program import Clause, Program
from whyso.language.expressions import Apply, Atom, Variable, walk
from whyso.language.graphs import components, reachable
from whyso.language.model import Attribute, Measure


class Strata:
    """It depends on the rules alone, so it holds whatever facts come and go."""

    def __init__(self, program: Program) -> None:
        attributes = program.knowledge.attributes
        self.uses = {name: list(dict.fromkeys(program.uses(name))) for name in attributes}
        self._users: dict[str, list[str]] = defaultdict(list)
        for name, used in self.uses.items():
            for other in used:
                self._users[other].append(name)
        self.recursive = {
            name: group
            for group in components(attributes, self.uses.__getitem__)
            if len(group) > 1 or group[0] in self.uses[group[0]]
            for name in group
        }
        """The members of each recursive attribute's stratum."""
        self.plain = attributes.keys() - self.above(n for n, a in attributes.items() if not _is_plain(a))
        clauses = {name: program.definition(name).clauses for name in self.plain}
        self.listable = {
            name
            for name in self.plain
            if name in program.closed or all(c.lists_its_instances(program.closed) for c in clauses[name])
        }
        """Those that hold of nothing but what their rules list."""
        self.counted = self.above(name for name in self.plain if any(map(_counts, clauses[name])))
        """These may hold of fractions that are not listed, as `X in 1 to 5` does of 2.5."""

    def above(self, names: Iterable[str]) -> set[str]:
        """The attributes, and all that depend on them."""
        return set(reachable(names, lambda name: self._users.get(name, ())))

    def below(self, names: Iterable[str]) -> list[str]:
        return reachable(names, self.uses.__getitem__)


def _is_plain(attribute: Attribute) -> bool:
    is_open = attribute.asking or attribute.in_factor or attribute.predicate or attribute.fuzziness
    is_overruled = attribute.forced and attribute.concluded
    return attribute.measure is Measure.CERTAIN and not (is_open or is_overruled or attribute.by_measure)


def _counts(clause: Clause) -> bool:
    atoms = [part for part in clause.conditions if isinstance(part, Atom)]
    matched = {a.name for atom in atoms for a in atom.arguments if isinstance(a, Variable)}
    return any(
        isinstance(subject := part.operands[0], Variable) and subject.name not in matched
        for part in walk(*clause.conditions)
        if isinstance(part, Apply) and part.operator == "between"
    )
