"""The knowledge, arranged for solving. Everything here is worked out on first use and holds for any case."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol

from whyso.ground.calls import ANYTHING, Call, Index
from whyso.ground.join_order import Body, Do, Listing, Listings, Scope, assigned_variables
from whyso.ground.look_ups import LookUps
from whyso.ground.nodes import FactTable, Term
from whyso.ground.precedence import Precedence
from whyso.language.dependencies import DependencyGraph, read_by
from whyso.language.expressions import (
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    atoms_in,
    conjuncts,
    variables_in,
)
from whyso.language.graphs import components, reachable
from whyso.language.model import HEEDS_UNSUPPORTED, Attribute, Knowledge, Measure, Origin, Rule, Table
from whyso.language.repeats import kept_variables, row_sources
from whyso.language.types import YES_NO, Ordered, Value
from whyso.language.values import Instance

if TYPE_CHECKING:
    from whyso.ground.decision_tables import DecisionTable
    from whyso.ground.rate_tables import RateTable

# Among fewer facts, backward chaining is done before forward chaining has been set up.
MANY_FACTS = 200
# Fewer rows of a decision table are as quick to try one by one as to find through an index.
MANY_ROWS = 32
Bindings = dict[Any, Term]
"""By a variable's name; and by an atom's `id`, the term that was found while listing its instances."""


class Clause:
    """One conclusion of a rule, or a table of chances. Its head has only variables and constants."""

    def __init__(self, program: Program, source: Rule | Table, outcome: int = 0) -> None:
        self.program = program
        self.source = source
        self.outcome = outcome
        if isinstance(source, Rule):
            self.rule: Rule | None = source
            self.is_draw, self.atom = source.is_draw, source.conclusions[outcome].atom
            self.written_conditions = conjuncts(source.condition)
        else:
            self.rule, self.is_draw, self.atom, self.written_conditions = None, False, source.atom, []
        self.conditions = self.written_conditions.copy()
        self.head: list[Variable | Constant] = []
        for place, argument in enumerate(self.atom.arguments):
            if not isinstance(argument, Variable | Constant):
                computed = Variable(f"_ argument {place}", argument.span)
                self.conditions.append(Apply("=", (computed, argument), argument.span))
                argument = computed
            self.head.append(argument)
        self.wanted: list[Expression] = [*self.head]
        if isinstance(source, Table):
            self.wanted += source.parents
        else:
            for conclusion in source.conclusions:
                self.wanted += [
                    *conclusion.atom.arguments,
                    conclusion.value,
                    *filter(None, [conclusion.amount]),
                ]
            self.wanted += filter(None, [source.discount])
        self._bodies: dict[frozenset[str], Body] = {}

    @property
    def is_default(self) -> bool:
        return self.rule is not None and self.rule.origin is Origin.DEFAULT

    @property
    def order(self) -> tuple[tuple[int, int], int]:
        """A sort key that puts clauses in the order in which they are tried."""
        return self.program.precedence.rank(self.rule), self.rule.number if self.rule else -1

    @property
    def formula(self) -> Expression:
        """The expression for the value that a rule concludes."""
        assert self.rule is not None
        return self.rule.conclusions[self.outcome].value

    @property
    def value(self) -> Value | None:
        """The value that it concludes, if that is a constant."""
        value = self.rule and self.formula
        return value.value if isinstance(value, Constant) else None

    @property
    def is_denial(self) -> bool:
        """It concludes `not p`, which names no instance for a variable to range over."""
        return self.value is False and self.program.knowledge.attributes[self.atom.name].type is YES_NO

    @property
    def copied(self) -> Atom | None:
        """The attribute whose value it concludes, if it concludes just that."""
        value = self.rule and self.formula
        return value if isinstance(value, Atom) else None

    @cached_property
    def owner(self) -> str:
        return self.rule.title if self.rule else f"the table at {self.source.span.place}"

    @cached_property
    def atoms(self) -> list[Atom]:
        return atoms_in(*self.conditions, *self.wanted)

    @property
    def is_recursive(self) -> bool:
        return bool(self.program.dependencies.leading_back(self.atom.name, self.atoms))

    @cached_property
    def is_in_recursive_table(self) -> bool:
        """Whether it is a row beside a distribution that recurses. The table ends a recursion as a whole."""
        is_quantity = self.program.knowledge.attributes[self.atom.name].is_quantity
        rows = self.program.definition(self.atom.name).clauses if is_quantity else ()
        return any(c.is_draw and c.atom.span == self.atom.span and c.scope.recursion_variables for c in rows)

    @cached_property
    def passed_on(self) -> list[Atom]:
        """The atoms that give a distinct conclusion for each of their rows.

        A recursion finds one conclusion in many ways, so it can only be meant as a set and passes on none.
        """
        if self.value is False or self.atom.name in self.program.dependencies.recursive:
            return []
        kept = kept_variables(self.conditions, self.wanted)
        sources = row_sources(self.conditions, self.wanted, (), self.program.knowledge.attributes)
        return [atom for atom in sources if kept.issuperset(variables_in(atom))]

    @cached_property
    def scope(self) -> Scope:
        scope = self._scope(self.program.closed)
        if scope.variables:
            self._mark_recursion(scope)
            scope.generators = self.program.look_ups.generators(self.written_conditions)
        return scope

    @cached_property
    def choice_variables(self) -> list[str]:
        """Each binding of these is one independent choice. A variable that only names a result adds none."""
        assert self.rule is not None
        in_heads = variables_in(*(conclusion.atom for conclusion in self.rule.conclusions))
        assigned = assigned_variables(self.conditions)
        named = (name for name in self.scope.variables if not name.startswith("_") or name in in_heads)
        return sorted(name for name in named if name not in assigned or name in self.scope.concrete)

    @cached_property
    def chance_variables(self) -> list[str]:
        """Those of the `choice_variables` on which the rule's chances may depend."""
        assert self.rule is not None
        used = variables_in(*(each.amount for each in self.rule.conclusions if each.amount))
        if any(name in used for name in assigned_variables(self.conditions)):
            return self.choice_variables
        return [name for name in self.choice_variables if name in used]

    def bind(self, call: Call) -> Bindings | None:
        """The bindings that make the head fit the call."""
        bindings: Bindings = {}
        for argument, value in zip(self.head, call, strict=True) if call else ():
            if value is not ANYTHING and isinstance(argument, Variable):
                if bindings.setdefault(argument.name, value) != value:
                    return None
        return bindings

    def arguments(self, call: Call, bindings: Bindings) -> Call:
        """Those of the conclusion: the call's own, and the rest as the head is bound."""
        if ANYTHING not in call:
            return call
        return tuple(
            [
                given if given is not ANYTHING else bindings[a.name] if isinstance(a, Variable) else a.value
                for given, a in zip(call, self.head, strict=True)
            ]
        )

    def body(self, bound: Iterable[str]) -> Body:
        names = frozenset(bound)
        if names not in self._bodies:
            self._bodies[names] = Body(self.scope, self.conditions, self.wanted, names)
        return self._bodies[names]

    def lists_its_instances(self, closed: Listings) -> bool:
        if all(isinstance(argument, Constant) for argument in self.head):
            return True
        body = Body(self._scope(closed), self.conditions, self.wanted, frozenset())
        head = {argument.name for argument in self.head if isinstance(argument, Variable)}
        steps = [part.step for part in reachable([body], lambda at: () if head <= at.bound else at.step.then)]
        return not any(step.do is Do.RANGE and step.variable in head for step in steps)

    def _scope(self, closed: Listings) -> Scope:
        scope = Scope(lambda: self.owner, self.source.span, [*self.conditions, *self.wanted], closed)
        if scope.variables:
            heads = [conclusion.atom for conclusion in self.rule.conclusions] if self.rule else [self.atom]
            arguments = [*self.head, *(argument for head in heads for argument in head.arguments)]
            scope.concrete.update(argument.name for argument in arguments if isinstance(argument, Variable))
            if self.rule:
                scope.in_amounts = variables_in(*filter(None, (c.amount for c in self.rule.conclusions)))
        return scope

    def _mark_recursion(self, scope: Scope) -> None:
        program = self.program
        recursive = program.dependencies.leading_back(self.atom.name, self.atoms)
        computed = {
            name
            for name, source in assigned_variables(self.conditions).items()
            if not isinstance(source, Atom) or program.knowledge.attributes[source.name].rules
        }

        def made_up(arguments: Sequence[Expression]) -> list[str]:
            return variables_in(*(a for a in arguments if not isinstance(a, Variable) or a.name in computed))

        in_body = {id(atom): names for atom in recursive if (names := made_up(atom.arguments))}
        in_head = made_up(self.head) if recursive else []
        scope.recursive_atoms = set(in_body)
        scope.recursion_variables = [*chain.from_iterable(in_body.values()), *in_head]
        scope.recurses_in_conclusion = bool(in_head) or any(map(scope.recurses, self.wanted))


def _heads(clauses: Sequence[Clause]) -> Index:
    return Index(tuple(a.value if isinstance(a, Constant) else ANYTHING for a in c.head) for c in clauses)


class Outline:
    def __init__(self, clauses: list[Clause], tables: Sequence[DecisionTable[Clause]]) -> None:
        self.tables = {table.clauses[0]: table for table in tables}
        later_rows = {row for table in tables for row in table.clauses[1:]}
        self._clauses = [clause for clause in clauses if clause not in later_rows]
        self._heads = _heads(self._clauses)

    def clauses_for(self, call: Call) -> list[Clause]:
        return [self._clauses[number] for number in self._heads.find(call)]


class Definition:
    """The clauses and facts of one attribute."""

    OF_CLAUSES_ALONE = ("heads", "_tables")
    """The cached properties that outlast a change of the facts."""

    def __init__(self, program: Program, attribute: Attribute) -> None:
        self.attribute = attribute
        self.is_condition = attribute.type is YES_NO
        self.is_noisy_max = isinstance(attribute.type, Ordered) and attribute.measure is Measure.CHANCE
        self._outlines: dict[int, Outline] = {}
        self.clauses = [Clause(program, table) for table in attribute.tables]
        overriders_first = sorted(attribute.rules, key=program.precedence.rank) if attribute.rules else ()
        for rule in (*overriders_first, *attribute.defaults):
            for outcome, conclusion in enumerate(rule.conclusions):
                # The "no" of a distribution over yes and no is the absence of this cause, not a denial.
                is_rest = (
                    conclusion.amount is not None and rule.origin is not Origin.RULE and self.is_condition
                )
                if conclusion.atom.name == attribute.name:
                    clause = Clause(program, rule, outcome)
                    self.clauses += [] if is_rest and clause.value is False else [clause]

    @cached_property
    def heads(self) -> Index:
        return _heads(self.clauses)

    @cached_property
    def plain_arguments(self) -> frozenset[Term]:
        """Those of its facts and of its conclusions, and those that the types of its parameters list."""
        listed = (declared.values for declared in self.attribute.parameter_types)
        return frozenset[Any]().union(*self.attribute.facts, *self.heads.tuples, *listed) - {ANYTHING}

    def outline(self, fewest: int) -> Outline:
        """The clauses, where the first row stands for each decision table of at least so many rows."""
        if fewest not in self._outlines:
            tables = self._tables if len(self.clauses) >= fewest else []
            self._outlines[fewest] = Outline(self.clauses, [t for t in tables if len(t.clauses) >= fewest])
        return self._outlines[fewest]

    @cached_property
    def _tables(self) -> list[DecisionTable[Clause]]:
        attribute = self.attribute
        if not any(rule.origin is Origin.ROW for rule in attribute.rules):
            return []
        # Chance, the other measures and recursion need each row as a term of its own.
        if attribute.measure is not Measure.CERTAIN or attribute.by_measure:
            return []
        program = self.clauses[0].program
        if attribute.name in program.dependencies.recursive:
            return []
        from whyso.ground.decision_tables import tables_of

        tables = tables_of(self.clauses, program.knowledge, program.look_ups, program.precedence)
        # Beside another rule, an undecided row matters by its very value, which a shared formula would hide.
        if (
            tables
            and len(tables[0].computed) >= MANY_ROWS
            and len(tables[0].clauses) == len(attribute.rules)
            and not attribute.facts
        ):
            from whyso.ground.row_formulas import share_formulas

            share_formulas(tables[0], MANY_ROWS)
        return tables

    @cached_property
    def fact_table(self) -> FactTable:
        return FactTable(self.attribute.facts)

    @cached_property
    def rate_table(self) -> RateTable:
        from whyso.ground.rate_tables import RateTable

        return RateTable(self.attribute)

    @cached_property
    def facts(self) -> Index:
        return Index(self.attribute.facts)

    @cached_property
    def repeats(self) -> Index:
        return Index(self.attribute.repeats)

    @cached_property
    def is_monotone(self) -> bool:
        """No default, override or denial can take back what a rule concludes."""
        attribute = self.attribute
        if attribute.defaults or any(rule.overrides for rule in attribute.rules):
            return False
        if not self.is_condition:
            return True
        stated = all(fact.value is True for fact in attribute.facts.values())
        return stated and all(clause.rule is None or clause.value is True for clause in self.clauses)

    @property
    def may_lack(self) -> bool:
        """Whether some instance may have no value."""
        attribute = self.attribute
        if attribute.asking:
            return not self.is_condition and attribute.asking.only_if is not None
        return not (self.is_condition or attribute.defaults or attribute.by_measure)

    @cached_property
    def breadth(self) -> float:
        """How many facts it has, and how many numbers its rules count through."""
        return len(self.attribute.facts) + sum(
            high.value - low.value
            for clause in self.clauses
            for part in clause.conditions
            if isinstance(part, Apply) and part.operator == "between"
            for subject, low, high in [part.operands]
            if isinstance(subject, Variable) and isinstance(low, Constant) and isinstance(high, Constant)
            if isinstance(low.value, int) and isinstance(high.value, int)
        )

    def restated(self, attribute: Attribute) -> Definition:
        """The same clauses, beside other facts."""
        other = copy(self)
        other.attribute = attribute
        for name, member in vars(Definition).items():
            if isinstance(member, cached_property) and name not in self.OF_CLAUSES_ALONE:
                vars(other).pop(name, None)
        return other

    def clauses_for(self, call: Call) -> Sequence[Clause]:
        return [self.clauses[number] for number in self.heads.find(call)] if call else self.clauses


class ForwardResults(Protocol):
    """What forward chaining keeps between questions. `forward.store.store_of` makes it on first use."""

    def after(self, changed: Iterable[str]) -> ForwardResults: ...


class Program:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.dependencies = DependencyGraph(knowledge)
        self.look_ups = LookUps(self.dependencies)
        self.store: ForwardResults | None = None
        self.uses_indexes = True
        self.lists_as_facts: Collection[str] = ()
        """The `ask all` lists whose members a working memory holds as facts."""
        self.upper_bound: Collection[str] = ()
        """In an `unguarded` program, the relations that only the guards read."""
        self._definitions: dict[str, Definition] = {}
        self._is_read_plainly: dict[str, bool] = {}

    @cached_property
    def actual(self) -> Program | None:
        return self.knowledge.actual and Program(self.knowledge.actual)

    @cached_property
    def guards(self) -> Mapping[str, list[Clause]]:
        """By relation, the clauses by which an ontology refuses what an unsupported axiom could imply."""
        if HEEDS_UNSUPPORTED not in self.knowledge.attributes:
            return {}
        return {
            name: [
                c for c in self.definition(name).clauses if any(a.name == HEEDS_UNSUPPORTED for a in c.atoms)
            ]
            for name in self.dependencies.users(HEEDS_UNSUPPORTED)
        }

    @cached_property
    def unguarded(self) -> Program:
        """The same without those clauses, so that no fault travels through the ontology's recursions."""
        attributes = dict(self.knowledge.attributes)
        for name, guards in self.guards.items():
            left_out = {id(guard.rule) for guard in guards}
            rules = tuple(rule for rule in attributes[name].rules if id(rule) not in left_out)
            attributes[name] = attributes[name].having(rules=rules)
        other = Program(self.knowledge._replace(attributes=attributes))
        other.lists_as_facts = self.lists_as_facts
        other.upper_bound = dict.fromkeys(
            name for name in attributes if name in self.settled_by_guards and name not in self.guards
        )
        return other

    @cached_property
    def settled_by_guards(self) -> Collection[str]:
        """The relations that hold as in `unguarded`, and are otherwise refused by just their own guards.

        The guards allow for all that the ontology's rules pass on, but not for what an author's rules do.
        """
        return self._apart_from_authors(read_by)

    @cached_property
    def proven_without_guards(self) -> Collection[str]:
        """The relations whose yes in `unguarded` stands, since nothing behind them negates a doubt."""

        def not_positive(rule: Rule) -> list[Expression]:
            parts = [part for each in read_by(rule) for part in conjuncts(each)]
            return [each for part in parts for each in (part.arguments if isinstance(part, Atom) else [part])]

        return self._apart_from_authors(not_positive)

    def _apart_from_authors(self, parts_of: Callable[[Rule], list[Expression]]) -> Collection[str]:
        """Those in doubt, unless an author's rule behind them reads a doubt in one of these parts."""
        if not self.guards:
            return ()
        attributes, dependencies = self.knowledge.attributes, self.dependencies
        in_doubt = dependencies.resting_on(self.guards)

        def is_authored(attribute: Attribute) -> bool:
            read = [
                part for rule in attribute.rules if not self.is_translated(rule) for part in parts_of(rule)
            ]
            read += attribute.asking.conditions if attribute.asking else ()
            definition = self.definition(attribute.name)
            is_plain = (
                attribute.measure is Measure.CERTAIN and definition.is_condition and definition.is_monotone
            )
            return not is_plain or any(atom.name in in_doubt for atom in atoms_in(*read))

        authored = dependencies.resting_on(name for name in in_doubt if is_authored(attributes[name]))
        return (in_doubt - authored) & self.closed.keys()

    def is_translated(self, rule: Rule) -> bool:
        """Whether a rule comes from the axioms of an ontology that has guards. They are read as one text."""
        heeds = self.knowledge.attributes[HEEDS_UNSUPPORTED].rules[0]
        return rule.conclusions[0].span.source is heeds.conclusions[0].span.source

    @cached_property
    def has_chances(self) -> bool:
        return any(each.measure is Measure.CHANCE for each in self.knowledge.attributes.values())

    def spelt_out(self) -> Program:
        """The same, but each row of a table grounds to its own tests, as `check` needs."""
        other = copy(self)
        other.uses_indexes = False
        return other

    @cached_property
    def catalogues(self) -> frozenset[str]:
        """The look-ups with too many facts to make a plan for each combination of their keys.

        One that a recursion rests on is left out, since its values may be what rules out a cycle.
        """
        dependencies = self.dependencies
        return frozenset(
            name
            for name, each in self.knowledge.attributes.items()
            if len(each.facts) >= MANY_ROWS and not (each.rules or each.asking or each.starts)
            if self.is_read_plainly(name)
            if not any(user in dependencies.recursive for user in dependencies.resting_on([name]))
        )

    def is_catalogued(self, name: Value) -> bool:
        return any(name in self.definition(each).plain_arguments for each in self.catalogues)

    def is_read_plainly(self, name: str) -> bool:
        """Whether nothing under chance or a measure rests on the attribute. Those do best with constants."""
        if name not in self._is_read_plainly:
            users = map(self.knowledge.attributes.__getitem__, self.dependencies.resting_on([name]))
            self._is_read_plainly[name] = all(
                u.measure is Measure.CERTAIN and not u.by_measure for u in users
            )
        return self._is_read_plainly[name]

    def definition(self, name: str) -> Definition:
        if name not in self._definitions:
            self._definitions.setdefault(name, Definition(self, self.knowledge.attributes[name]))
        return self._definitions[name]

    def inherit(self, earlier: Program, changed: Collection[str]) -> None:
        """Take over what still holds from a program that differs only in the facts of these attributes."""
        self.store = earlier.store and earlier.store.after(changed)
        self.closed, self.dependencies, self.look_ups = earlier.closed, earlier.dependencies, earlier.look_ups
        self.lists_as_facts, self._definitions = earlier.lists_as_facts, dict(earlier._definitions)
        for name in changed:
            self._definitions[name] = earlier.definition(name).restated(self.knowledge.attributes[name])
        self.upper_bound = earlier.upper_bound
        if earlier.guards:
            self.guards = earlier.guards
            self.unguarded.inherit(earlier.unguarded, changed)

    @cached_property
    def is_large(self) -> bool:
        attributes = self.knowledge.attributes.values()
        related = (a.name for a in attributes if a.parameters and a.measure is Measure.CERTAIN)
        return sum(self.definition(name).breadth for name in related) >= MANY_FACTS

    @cached_property
    def repeating(self) -> set[str]:
        """The attributes with a fact that was stated more than once, and those that pass on their rows."""
        return self.passing_on(name for name, each in self.knowledge.attributes.items() if each.repeats)

    def row_sources(self, body: Body) -> list[Atom]:
        """The atoms whose rows are the members of an aggregate, or the instances of a rule."""
        return row_sources(body.conditions, body.wanted, body.bound, self.knowledge.attributes)

    def passing_on(self, names: Iterable[str]) -> set[str]:
        """The names, and the attributes whose rules pass on their rows, directly or not."""

        def takers(source: str) -> list[str]:
            return [
                name
                for name in self.dependencies.users(source)
                if any(atom.name == source for c in self.definition(name).clauses for atom in c.passed_on)
            ]

        return set(reachable(names, takers))

    def list_beside(self, name: str, given: Iterable[str]) -> str | None:
        """The list whose rows an input with several arguments is asked about, if only one has its parameters.

        Beside `payslip(Person, Slip)`, `gross(Person, Slip)` is about each person's own slips.
        """
        attributes = self.knowledge.attributes
        parameters = attributes[name].parameters
        lists = [each for each in (*given, *self.lists_as_facts) if attributes[each].parameters == parameters]
        return lists[0] if len(lists) == 1 and len(parameters) > 1 else None

    @cached_property
    def asked_lists(self) -> list[str]:
        return [name for name, a in self.knowledge.attributes.items() if a.asking and a.asking.is_list]

    def inputs_behind(self, name: str) -> list[Instance]:
        """The inputs that any instance of the attribute may depend on, as far as they can be named."""
        behind = (self.knowledge.attributes[used] for used in self.dependencies.behind([name]))
        return [
            Instance(attribute.name)
            for attribute in behind
            if attribute.asking and not attribute.concluded and not attribute.facts
            if attribute.asking.is_list or not attribute.parameters
        ]

    @cached_property
    def decisions(self) -> set[str]:
        return {name for name, attribute in self.knowledge.attributes.items() if attribute.is_decision}

    @cached_property
    def sequenced(self) -> set[str]:
        """The decisions that know something, and those that come before them."""
        return {name for name in self.decisions if self.knowledge.attributes[name].is_in_sequence}

    @cached_property
    def closed(self) -> Listings:
        """The attributes whose instances one call lists exactly. Others are tried one by one."""
        closed = Listings({name for name, each in self.knowledge.attributes.items() if each.starts})
        related = [name for name, attribute in self.knowledge.attributes.items() if attribute.parameters]
        for group in components(related, self.dependencies.uses):
            doubtful = set()
            for name in group:
                attribute = self.knowledge.attributes[name]
                is_open = attribute.asking and not attribute.asking.is_list and not attribute.predicate
                if not (
                    is_open
                    or attribute.starts
                    or attribute.in_factor
                    or name in self.decisions
                    or any(rule.overrides for rule in attribute.rules)
                ):
                    doubtful.add(name)
            closed |= {name: self._listing(name) for name in doubtful}
            while failing := {
                name
                for name in doubtful
                if not all(clause.lists_its_instances(closed) for clause in self.definition(name).clauses)
            }:
                doubtful -= failing
                for name in failing:
                    del closed[name]
        return closed

    def _listing(self, name: str) -> Listing:
        if name in self.look_ups.key_sensitive:
            return Listing.LOOK_UP
        return Listing.RULES if self.knowledge.attributes[name].concluded else Listing.FACTS

    @cached_property
    def precedence(self) -> Precedence:
        return Precedence(self.knowledge)
