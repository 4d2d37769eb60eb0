"""One piece of forward chaining: from the facts to the instances of an attribute, stratum by stratum.

An attribute that is called with no argument bound is worked out whole. One that is called with some bound is
worked out for just those, unless it is recursive: then it is tried whole, within an allowance.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter

import numpy as np

from whyso.ground.calls import Call
from whyso.ground.forward import arithmetic
from whyso.ground.forward.codes import NOTHING, binary_twin
from whyso.ground.forward.conclusions import Claims
from whyso.ground.forward.effort import ROWS_PER_STATED_FACT, Effort, OverAllowance, Unsuited
from whyso.ground.forward.recursion import Variant, can_start, variants
from whyso.ground.forward.relations import Places, Relation
from whyso.ground.forward.rows import BATCH, Codes, Rows, RowSet, distinct, stacked
from whyso.ground.forward.solver import Frame, Solver, frame_of, size_of, sound, taken
from whyso.ground.forward.store import Store
from whyso.ground.join_order import Body, Scope
from whyso.ground.program import Clause, Definition, Program
from whyso.ground.rate_tables import RateTable
from whyso.language.builtins.values import fitting
from whyso.language.expressions import Aggregate, Constant, Expression, Variable
from whyso.language.model import Fact
from whyso.language.repeats import ADDING

NO_KEY: Rows = np.zeros((0, 1), np.int32)
# About the least that one backward call of a recursive attribute costs.
ROWS_PER_CALL = 1000
# A recursion that creeps along, a few instances at a time, is quicker backward.
PATIENCE = 500
FEWEST_PER_PASS = 10


class Chaining(Solver):
    def __init__(self, program: Program, store: Store, effort: Effort) -> None:
        super().__init__(store.book, effort, program.look_ups)
        self.program = program
        self.store = store
        self.strata = store.strata
        self._growing: dict[str, Relation] = {}
        self._partial: dict[tuple[str, Places], tuple[RowSet, Relation]] = {}
        self._demanded: Counter[str] = Counter()

    def _aggregate(self, aggregate: Aggregate, frame: Frame, scope: Scope) -> Codes:
        """Only backward chaining finds out whether a repeated row is among the members."""
        if self.program.repeating and aggregate.function in ADDING:
            sources = self.program.row_sources(scope.subquery(aggregate))
            if any(atom.name in self.program.repeating for atom in sources):
                raise Unsuited
        return super()._aggregate(aggregate, frame, scope)

    def rate_table(self, name: str) -> RateTable | None:
        definition = self.program.definition(name)
        return definition.rate_table if definition.attribute.starts else None

    def relation(self, name: str, places: Places, keys: Rows) -> Relation:
        definition = self.program.definition(name)
        if definition.attribute.starts:
            # It holds at more keys than can be listed.
            raise Unsuited
        needs_key = bool(places) and name in self.program.look_ups.key_sensitive
        if name in self._growing:
            if needs_key and len(places) == len(definition.attribute.parameters):
                raise Unsuited
            return self._growing[name]
        if not definition.attribute.concluded:
            return self._stated(definition, places, keys)
        is_listed = name in self.strata.listable and not (
            needs_key or (name in self.strata.counted and self.book.are_fractions(keys).any())
        )
        if is_listed and (not places or name in self.store.concluded):
            return self.whole(name)
        if name not in self.strata.dependencies.recursive:
            return self._for_keys(definition, places, keys)
        if not is_listed:
            raise Unsuited
        calls = distinct(keys)[0].shape[1]
        return self.whole_within(name, ROWS_PER_CALL * calls + self.effort.rows)

    def whole(self, name: str) -> Relation:
        store = self.store
        if name in store.unsuited:
            raise Unsuited
        if name not in store.concluded:
            stratum = self.strata.dependencies.recursive.get(name)
            try:
                if stratum:
                    store.concluded |= self._fixpoint(stratum)
                else:
                    relation = self._empty(name)
                    self._conclude(self.program.definition(name), (), NO_KEY, relation)
                    store.concluded[name] = relation
            except Unsuited:
                store.unsuited.update(stratum or [name])
                raise
        return store.concluded[name]

    def whole_within(self, name: str, allowance: int) -> Relation:
        if allowance <= self.store.exceeded.get(name, 0):
            raise OverAllowance
        try:
            with self.effort.within(allowance):
                return self.whole(name)
        except OverAllowance:
            self.store.exceeded[name] = allowance
            raise

    def _empty(self, name: str) -> Relation:
        definition = self.program.definition(name)
        return Relation(self.book, len(definition.attribute.parameters), definition.is_condition)

    def _stated(self, definition: Definition, places: Places, keys: Rows) -> Relation:
        attribute, stated = definition.attribute, self.store.stated
        name, facts = attribute.name, attribute.facts
        if name in stated:
            return stated[name]
        self._demanded[name] += keys.shape[1]
        if len(places) == len(attribute.parameters) and 4 * self._demanded[name] < len(facts):
            # A few look-ups do not pay for putting a large table into columns.
            return self._encoded(
                name, {key: facts[key] for key in self.book.decode_rows(keys) if key in facts}
            )
        stated[name] = self._encoded(name, facts)
        return stated[name]

    def _encoded(self, name: str, facts: Mapping[Call, Fact]) -> Relation:
        self.effort.afford(ROWS_PER_STATED_FACT * len(facts))
        relation = self._empty(name)
        places = range(len(relation.arguments.rows))
        columns = [self.book.encode(list(map(itemgetter(place), facts))) for place in places]
        relation.extend(stacked(columns, len(facts)), self.book.encode([f.value for f in facts.values()]))
        return relation

    def _for_keys(self, definition: Definition, places: Places, keys: Rows) -> Relation:
        name = definition.attribute.name
        if (name, places) not in self._partial:
            self._partial[name, places] = RowSet(len(places)), self._empty(name)
        asked, relation = self._partial[name, places]
        before = asked.size
        asked.add(keys[:, (keys != NOTHING).all(0)])
        if asked.size > before:
            self._conclude(definition, places, asked.rows[:, before:], relation)
        return relation

    def _conclude(self, definition: Definition, places: Places, keys: Rows, relation: Relation) -> None:
        """Add the instances that have one of these keys, which all differ."""
        claims = (
            None if definition.is_condition and definition.is_monotone else Claims(self.program, definition)
        )
        for arguments, values in self._facts(definition, places, keys):
            if claims:
                claims.add(None, arguments, values)
            else:
                relation.arguments.add(arguments)
        for clause in definition.clauses:
            frame = self._bind([clause.head[place] for place in places], keys)
            body = clause.body(name for name in frame if isinstance(name, str))
            if not claims:
                self._derive(clause, body, frame, relation)
                continue
            for found in self.solve(body, frame):
                new = claims.add(clause, self._head(clause, found), self._concluded(clause, found))
                self.effort.hold(new, clause.scope)
        if claims:
            claims.settle(relation)

    def _facts(self, definition: Definition, places: Places, keys: Rows) -> Iterator[tuple[Rows, Codes]]:
        if definition.attribute.facts:
            stated = self._stated(definition, places, keys)
            for _, numbers in stated.join(places, keys):
                yield stated.arguments.rows[:, numbers], stated.values(numbers)

    def _bind(self, arguments: Sequence[Expression], rows: Rows) -> Frame:
        """The bindings under which these variables and constants fit each row that they can."""
        frame, fits = frame_of(rows.shape[1]), np.ones(rows.shape[1], np.bool_)
        for argument, column in zip(arguments, rows, strict=True):
            if isinstance(argument, Variable):
                fits &= frame.setdefault(argument.name, column) == column
            else:
                assert isinstance(argument, Constant)
                if (other := binary_twin(argument.value)) and self.book.has_binary(column, other):
                    raise Unsuited
                fits &= column == self.book.code(argument.value)
        return frame if fits.all() else taken(frame, np.flatnonzero(fits))

    def _head(self, clause: Clause, frame: Frame) -> Rows:
        return stacked(
            [self.value(argument, frame, clause.scope) for argument in clause.head], size_of(frame)
        )

    def _concluded(self, clause: Clause, frame: Frame) -> Codes:
        expression = clause.formula
        values = self.value(expression, frame, clause.scope, is_needed=False)
        declared = self.program.knowledge.attributes[clause.atom.name].type
        if declared.is_restricted and not isinstance(expression, Constant):
            values = arithmetic.apply(self.book, fitting(declared), (values,))
        return sound(values)

    def _derive(self, clause: Clause, body: Body, frame: Frame, relation: Relation) -> None:
        """For a relation in which any one support is enough."""
        for found in self.solve(body, frame):
            before = len(relation)
            relation.arguments.add(self._head(clause, found))
            self.effort.hold(len(relation) - before, clause.scope)

    def _fixpoint(self, stratum: Sequence[str]) -> dict[str, Relation]:
        definitions = [self.program.definition(name) for name in stratum]
        if (
            not all(d.is_condition and d.is_monotone for d in definitions)
            or set(stratum) - self.strata.listable
        ):
            raise Unsuited
        relations = {name: self._empty(name) for name in stratum}
        readers: dict[str, list[Variant]] = defaultdict(list)
        for definition in definitions:
            for clause in definition.clauses:
                for variant in variants(clause, relations):
                    readers[variant.atom.name].append(variant)
        self._growing |= relations
        try:
            for definition, relation in zip(definitions, relations.values(), strict=True):
                for arguments, _ in self._facts(definition, (), NO_KEY):
                    relation.arguments.add(arguments)
                for clause in definition.clauses:
                    if can_start(clause, relations):
                        self._derive(clause, clause.body(()), frame_of(1), relation)
            self._saturate(relations, readers)
        finally:
            for name in stratum:
                del self._growing[name]
        if stratum[0] in self.strata.counted and self.book.has_fractions:
            raise Unsuited
        return relations

    def _saturate(self, relations: Mapping[str, Relation], readers: Mapping[str, Sequence[Variant]]) -> None:
        """Each instance starts each variant that reads it once, so no round repeats an earlier one's work."""
        done = dict.fromkeys(relations, 0)
        rounds = passes = 0
        while news := [name for name, relation in relations.items() if done[name] < len(relation)]:
            rounds += 1
            for name in news:
                rows = relations[name].arguments.rows[:, done[name] :]
                done[name] += rows.shape[1]
                for clause, atom, rest in readers[name]:
                    if rounds > (most := self.effort.limits.recursion):
                        raise self.effort.past("recursion", f"have recursed {most:,} times", clause.scope)
                    passes += 1
                    for start in range(0, rows.shape[1], BATCH):
                        frame = self._bind(atom.arguments, rows[:, start : start + BATCH])
                        self._derive(clause, rest, frame, relations[clause.atom.name])
            if rounds > PATIENCE and sum(done.values()) < FEWEST_PER_PASS * passes:
                raise Unsuited
