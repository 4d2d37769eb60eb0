"""Reads the lines of an explanation as the ways in which a certain answer is settled."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, partial
from math import inf

from whyso.explain.candidates import Candidate, candidates
from whyso.explain.derivations import Derivation
from whyso.explain.plain.comparisons import COMPARISONS, compared, equation
from whyso.explain.plain.phrasing import AGGREGATES, MATCHES, Phrasing
from whyso.explain.plain.points import NOTHING, Kind, Options, Point, all_of, for_each, one_of, only, under
from whyso.explain.plain.support import Support
from whyso.explain.quotations import leaves
from whyso.explain.tree import Claim, Explanation, Role
from whyso.explain.words import name_words, series
from whyso.ground.join_order import Scope
from whyso.ground.nodes import Input, cone, is_uncertain
from whyso.ground.program import Bindings, Clause
from whyso.language.expressions import (
    BINDERS,
    READOUTS,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    arms,
    atoms_in,
    conjuncts,
    is_apply,
    is_walk,
    parts,
    variables_in,
)
from whyso.language.model import Attribute, Origin, Rule, type_of
from whyso.language.rewriting import member_test
from whyso.language.types import YES_NO
from whyso.language.values import Instance
from whyso.tables.members import is_list

MOST_CONCLUSIONS = 300
MOST_LEVELS = 12
"""Beyond either of these, a conclusion is stated as a fact."""
MOST_WAYS = 6
MOST_RIVALS = 40
"""Of a longer table, the columns are stated and not how each row fails."""
LONGEST_WORKING = 240


class Grounds:
    def __init__(self, phrasing: Phrasing, states_fixed: bool = False) -> None:
        """Facts of the model, which are the same in every case, are left out unless `states_fixed`."""
        self.phrasing = phrasing
        self.explainer = phrasing.explainer
        self.derivations = phrasing.derivations
        self.attributes = phrasing.attributes
        self.program = phrasing.derivations.program
        self.support = Support(phrasing, self.line, self.condition)
        self._states_fixed = states_fixed
        self._settled: dict[tuple[Instance, int], Options] = {}
        self._path: list[Instance] = []
        self._count = 0

    def line(self, line: Explanation) -> Options:
        if line.instance is None:
            return self.condition(line.claim) if line.claim else NOTHING
        return self._stated(line.instance, line)

    def condition(self, claim: Claim) -> Options:
        """What makes it come out as it does, be that yes or no."""
        expression, term = claim.expression, self.derivations.term(*claim)
        if is_walk(expression) or self._is_fixed(claim):
            return NOTHING
        if instance := self.phrasing.instance(claim):
            stated = self._stated(instance, self.explainer.instance(instance))
            return all_of([*self._each(claim, parts(expression)), stated], is_ordered=True)
        if is_uncertain(term):
            return self.support.premise(claim)
        operator = expression.operator if isinstance(expression, Apply) else ""
        if operator in ("and", "or"):
            holds = self.derivations.truth(term)
            lines = self.explainer.deciding(parts(expression), claim.bindings, claim.scope, holds)
            found = [self.condition(line.claim) for line in lines if line.claim]
            return one_of(found) if holds is (operator == "or") else all_of(found)
        if operator == "not" and set(variables_in(expression)) <= claim.bindings.keys():
            return self.condition(claim.of(parts(expression)[0]))
        if operator == "not" or (isinstance(expression, Aggregate) and expression.type is YES_NO):
            return self._quantified(claim)
        if operator == "if":
            return all_of(self._each(claim, list(self.derivations.reached(*claim))), is_ordered=True)  # type: ignore[arg-type]
        if operator in COMPARISONS:
            return self._comparison(claim)
        if isinstance(expression, Aggregate):
            return self._working("", claim, 0)
        return all_of(self._each(claim, list(leaves(expression))))

    def _each(self, claim: Claim, expressions: Sequence[Expression]) -> list[Options]:
        wanted = (claim.of(each) for each in expressions if not isinstance(each, Constant | Variable))
        return [self.condition(each) for each in wanted if self.derivations.is_bound(*each)]

    def _stated(self, instance: Instance, line: Explanation) -> Options:
        attribute, term = self.attributes[instance.name], self.phrasing.term(instance)
        if is_uncertain(term) or (attribute.by_measure and line.role is Role.CONCLUSION):
            return self.support.instance(instance, line)
        if line.role in (Role.UNKNOWN, Role.UNDECIDED):
            text = f"{self.phrasing.noun(instance)} {self.phrasing.verb(instance)} not known"
            if attribute.is_in_sequence:
                text = f"“{self.phrasing.heading(instance)}” is decided later, as is best then"
            return only(Point(Kind.STATEMENT, text, role=Role.UNKNOWN))
        if instance in self._path or (self._is_on_main_list(instance) and self.phrasing.value(term)):
            return NOTHING
        text, facts = self.phrasing.statement(instance), frozenset([instance])
        point = Point(Kind.STATEMENT, text, facts, role=line.role, citations=line.citations)
        if line.role is Role.FAILED and attribute.asking and not is_list(attribute):
            return under(point._replace(subject=instance), all_of(map(self.line, line.because)))
        if self.phrasing.is_helper(instance):
            point = point._replace(text="")
        if line.role is not Role.CONCLUSION:
            return only(point)
        if not (attribute.type is YES_NO or attribute.type.values or attribute.is_hidden):
            return only(point, *self._amounts([instance], 0))
        is_helper = attribute.type is YES_NO and not self.phrasing.says(instance)
        # A hidden amount has no sentence under which the figures in its formula could be explained.
        grounds = self.settling(instance, int(attribute.is_hidden))
        if grounds is None:
            return only(point)
        if attribute.is_hidden:
            return grounds
        if not is_helper and self.phrasing.value(term) is False and len(self._path) > 2:
            # The grounds of a no that lies this deep are opened last, if there is room.
            point = point._replace(weight=inf)
        return under(
            point._replace(kind=Kind.HELPER if is_helper else Kind.STATEMENT, subject=instance), grounds
        )

    def settling(self, instance: Instance, reach: int) -> Options | None:
        """Why a conclusion has its value. `reach` is how many more steps of arithmetic may be spelt out."""
        if (instance, reach) in self._settled:
            return self._settled[instance, reach]
        if self._count >= MOST_CONCLUSIONS or len(self._path) >= MOST_LEVELS:
            return None
        self._count += 1
        self._path.append(instance)
        proof = self.derivations.proof(instance)
        # In a recursion, another rule that holds may do so only because its conclusion does.
        is_recursive = instance.name in self.program.dependencies.recursive
        others = [] if is_recursive or not proof else self.derivations.live(instance)
        ways = [each for each in others if each.holds][:MOST_WAYS]
        found = one_of([self._by(way, instance, reach) for way in ways] or [self._by(proof, instance, reach)])
        self._path.pop()
        # The grounds of a recursive conclusion leave out the conclusions on the way down to it.
        if not is_recursive:
            self._settled[instance, reach] = found
        return found

    def _by(self, proof: Derivation | None, instance: Instance, reach: int) -> Options:
        own = [self._applied(proof, instance, reach)] if proof else []
        rivals = all_of(list(self._rivals(instance, proof, reach)))
        is_default = proof and proof.clause.is_default
        return all_of([rivals, *own] if is_default else [*own, rivals], is_ordered=True)

    def _applied(self, derivation: Derivation, instance: Instance, reach: int) -> Options:
        clause, bindings = derivation.clause, derivation.bindings
        assert isinstance(clause.source, Rule)
        if clause.source.origin is Origin.DECISION:
            return self.support.decision(instance, self.explainer.rules.applied(derivation, Role.RULE))
        value = Claim(clause.source.conclusions[clause.outcome].value, bindings, clause.scope)
        written = derivation.conditions if clause.is_recursive else clause.written_conditions
        conditions = all_of(self._each(value, written))
        rule = self._rule(Kind.RULE, clause, bindings, instance)
        attribute = self.attributes[instance.name]
        if type_of(value.expression, self.explainer.knowledge) is YES_NO:
            return under(rule, all_of([conditions, self.condition(value)], is_ordered=True))
        subject = (
            "" if attribute.is_hidden else f"{self.phrasing.noun(instance)} {self.phrasing.verb(instance)}"
        )
        working = self._working(subject, value, reach)
        if not clause.written_conditions:
            return under(rule, working)
        return all_of([under(rule, conditions), working], is_ordered=True)

    def _rule(self, kind: Kind, clause: Clause, bindings: Bindings, instance: Instance) -> Point:
        reason = self.phrasing.reason(clause, bindings)
        text = f"so this does not apply: “{reason}”" if reason and kind is Kind.FAILED_RULE else reason
        return Point(kind, text, subject=instance, citations=clause.source.span.citations)

    def _rivals(self, instance: Instance, proof: Derivation | None, reach: int) -> Iterator[Options]:
        """Why no other rule gives the instance another value."""
        overrides, definition = self.program.precedence.overrides, self.program.definition(instance.name)
        outline, winner = definition.outline(MOST_RIVALS), proof.clause if proof else None
        proposed = {clause.value for clause in outline.clauses_for(instance.arguments)}
        value = self.phrasing.choose(
            lambda own: own if own in proposed else None, self.phrasing.term(instance)
        )
        for clause in sorted(outline.clauses_for(instance.arguments), key=lambda each: each.order[1]):
            if (bindings := clause.bind(instance.arguments)) is None or not clause.rule:
                continue
            if table := outline.tables.get(clause):
                columns = (
                    Claim(e, bindings, table.clauses[row].scope) for row, e in table.columns if row >= 0
                )
                yield from map(self.condition, columns)
            elif not (
                (winner and (clause is winner or overrides(winner.rule, clause.rule)))
                or (winner and clause.is_default and not winner.is_default)
                or (clause.value is not None and clause.value == value and not (winner and winner.is_default))
                or (clause, instance.arguments) in self.explainer.grounder.cut_short
            ):
                yield self._rival(clause, bindings, instance, reach)

    def _rival(self, clause: Clause, bindings: Bindings, instance: Instance, reach: int) -> Options:
        derivations = self.derivations.of(instance)
        if any(each.clause is clause and each.holds is not False and each.is_beaten for each in derivations):
            overrides = self.program.precedence.overrides
            stronger = (d for d in derivations if d.holds and overrides(d.clause.rule, clause.rule))
            return one_of(self._applied(each, instance, reach) for each in stronger)
        found = []
        for each in candidates(self.derivations, clause.conditions, bindings, clause.scope):
            if each.failing or each.unmet:
                found.append(self._ruled_out(each))
            elif isinstance(clause.source, Rule):
                # Its conditions hold, so its value agrees or is lacking.
                own = each.passed[-1].bindings if each.passed else bindings
                value = Claim(clause.source.conclusions[clause.outcome].value, own, clause.scope)
                return all_of(self._each(value, [value.expression]))
        rule, reason = (
            self._rule(Kind.FAILED_RULE, clause, bindings, instance),
            self.phrasing.reason(clause, bindings),
        )
        proof = self.derivations.proof(instance)
        is_exception = reason and proof and not proof.clause.is_default
        return under(rule, for_each(found, f"this does not apply: “{reason}”" if is_exception else ""))

    def _ruled_out(self, candidate: Candidate) -> Options:
        """With the conditions that gave its variables their values, such as `N = age`."""
        if any(self._is_no_member(claim) for claim in candidate.failing):
            return NOTHING
        failing = {name for claim in candidate.failing for name in variables_in(claim.expression)}
        sources = [
            self.condition(claim)
            for claim in candidate.passed
            if is_apply(claim.expression, "=", "in", "between", "in list")
            and isinstance(first := claim.expression.operands[0], Variable)
            and (first.name in failing or candidate.unmet)
        ]
        if unmet := candidate.unmet:
            return all_of([*sources, *self._each(unmet, list(leaves(unmet.expression))), self._nobody(unmet)])
        return all_of([*sources, one_of(map(self.condition, candidate.failing))], is_ordered=True)

    def _is_no_member(self, claim: Claim) -> bool:
        """A table pads its lists to one length, with members who are not on them."""
        instance = self.phrasing.instance(claim)
        lists = self.explainer.grounder.lists
        return instance is not None and instance.arguments in lists.get(instance.name, ())

    def _nobody(self, unmet: Claim) -> Options:
        atom = unmet.expression
        if not isinstance(atom, Atom) or self._is_fixed(unmet):
            return NOTHING
        keys = [unmet.of(each) for each in atom.arguments if self.derivations.is_bound(*unmet.of(each))]
        about = f" for {series(list(map(self.phrasing.amount, keys)))}" if keys else ""
        if (
            not keys
            and is_list(self.attributes[atom.name])
            and (question := self.phrasing.question(Instance(atom.name)))
        ):
            return only(Point(Kind.STATEMENT, f"{question} None"))
        return only(Point(Kind.STATEMENT, f"there is nothing under “{name_words(atom.name)}”{about}"))

    def _quantified(self, claim: Claim) -> Options:
        """`some`, `every` and `not p(_)` all ask whether there is someone of a certain kind."""
        expression, bindings, outer = claim
        conditions = conjuncts(parts(expression)[-1])
        if isinstance(expression, Aggregate):
            test = member_test(expression, outer.variables)
            conditions.append(
                Apply("not", (test,), test.span, YES_NO) if expression.function == "every" else test
            )
        bound = outer.needs(expression)
        scope = Scope(outer.owner, outer.span, conditions, outer.closed, bound)
        found = candidates(self.derivations, conditions, {name: bindings[name] for name in bound}, scope)
        truth, term_of = self.derivations.truth, self.derivations.term
        witnesses = [
            each
            for each in found
            if not (each.failing or each.unmet) and all(truth(term_of(*c)) for c in each.passed)
        ]
        if truth(term_of(*claim)) is (isinstance(expression, Aggregate) and expression.function == "some"):
            return one_of(all_of(list(map(self.condition, each.passed))) for each in witnesses)
        return for_each(self._ruled_out(each) for each in found if each.failing or each.unmet)

    def _comparison(self, claim: Claim) -> Options:
        operands = [claim.of(part) for part in parts(claim.expression)]
        values = [each for each in operands if not isinstance(each.expression, Constant)]
        if is_apply(claim.expression, *BINDERS) and self.derivations.truth(self.derivations.term(*claim)):
            # Such as `N = age` or `N in 1 to size`, which only gives a variable its value.
            sources = [each for each in values if not isinstance(each.expression, Variable)]
            is_binder = isinstance(operands[0].expression, Variable) or is_apply(claim.expression, "=")
            if is_binder and 0 < len(sources) < len(values):
                return all_of(list(map(self.condition, sources)))
        if self._is_mismatch(claim, values) or any(
            type_of(each.expression, self.explainer.knowledge) is YES_NO for each in values
        ):
            return all_of(list(map(self.condition, values)))
        found = compared(self.phrasing, claim)
        subject = self.phrasing.instance(found.subject)
        if subject and len(values) == 1 and not found.tail:
            return self.condition(found.subject)
        tests, facts = self._parts(operands)
        cited = tuple(each for fact in facts for each in self.attributes[fact.name].span.citations)
        point = Point(
            Kind.STATEMENT, found.head, frozenset(facts), tail=found.tail, side=found.side, citations=cited
        )
        if subject:
            point = point._replace(role=self.explainer.instance(subject).role)
        own = self._amounts(self._parts([found.subject])[1], 0)
        return all_of(
            [only(point, *own, *self._readouts(operands), miss=found.miss), *tests], is_ordered=True
        )

    def _is_mismatch(self, claim: Claim, values: Sequence[Claim]) -> bool:
        """Whether an answer fails to match a secret. To say what it should have been would give that away."""
        if not is_apply(claim.expression, *MATCHES):
            return False
        if self.derivations.truth(self.derivations.term(*claim)) is not is_apply(claim.expression, "!="):
            return False
        return any(
            self.phrasing.is_hidden(each) or (self._is_fixed(each) and variables_in(each.expression))
            for each in values
        )

    def working(self, claim: Claim, reach: int) -> Options:
        """For a goal that is an expression."""
        return self._working("that is", claim, reach)

    def _working(self, subject: str, claim: Claim, reach: int) -> Options:
        """The conditions that choose a formula, and the formula with its figures."""
        tests, facts = self._parts([claim])
        taken = self.phrasing.taken(claim)
        term = self.derivations.term(*taken)
        if isinstance(taken.expression, Aggregate) and not self.phrasing.has_value(term):
            text = f"there is nothing to take the {AGGREGATES.get(taken.expression.function, 'first')} of"
            return all_of([*tests, only(Point(Kind.STATEMENT, text, frozenset(facts)))], is_ordered=True)
        if isinstance(taken.expression, Constant) or not self.phrasing.has_value(term):
            return all_of([*tests, *self._each(taken, [taken.expression])], is_ordered=True)
        words, figure = self.phrasing.amount(taken), self.phrasing.show(self.phrasing.wording(taken), term)
        if len(words) > LONGEST_WORKING or (words == figure and facts):
            sources = self.phrasing.sources(facts)
            words = f"worked out from {sources}" if sources else figure
        elif isinstance(taken.expression, Aggregate) and taken.expression.function == "first" and facts:
            words += f", given {self.phrasing.sources(facts)}"
        if isinstance(self.phrasing.value(term), str) and isinstance(taken.expression, Apply):
            # A letter already shows its figures.
            words = figure
        text = "" if words == figure else f"{subject} {words}" if subject else equation(words, figure)
        point = Point(Kind.STATEMENT, text, frozenset(facts))
        further = (
            self._amounts(self._sources(taken), reach - 1) if reach and not self.phrasing.is_brief else ()
        )
        return all_of([*tests, only(point, *further, *self._readouts([taken]))], is_ordered=True)

    def _sources(self, claim: Claim) -> list[Instance]:
        """What an amount is worked out from. Of `min` and `max`, only the side that wins."""
        claim, phrasing = self.phrasing.taken(claim), self.phrasing
        if not is_apply(claim.expression, "min", "max"):
            return self._parts([claim])[1]
        sides = [claim.of(side) for side in claim.expression.operands]
        result, *values = (phrasing.value(self.derivations.term(*each)) for each in (claim, *sides))
        sides = [side for side, value in zip(sides, values, strict=True) if value == result] or sides
        # Where a fixed bound wins, it still matters how the other side came to pass it.
        return self._sources(sides[0]) or self._parts([claim])[1]

    def _amounts(self, instances: Sequence[Instance], reach: int) -> list[Point]:
        def grounds(instance: Instance) -> tuple[Point, ...]:
            line = self.explainer.instance(instance)
            if self.attributes[instance.name].by_measure:
                return self.support.contributions(line)
            return (self.settling(instance, reach) or NOTHING)[0].points

        return [
            Point(Kind.AMOUNT, "", subject=each, grounds=cache(partial(grounds, each)))
            for instance in instances
            for each in self._inlined(instance)
            if each.name in self.phrasing.varying
            and not self.attributes[each.name].is_hidden
            and not (self.phrasing.is_brief and _is_formula(self.attributes[each.name]))
            and self.explainer.instance(each).role is Role.CONCLUSION
        ]

    def _inlined(self, instance: Instance) -> list[Instance]:
        """A hidden amount is told by its formula, so the amounts in that are the ones to explain."""
        is_inlined = self.phrasing.is_helper(instance) and not self.phrasing.is_brief
        formula = self.phrasing.definition(instance) if is_inlined else None
        return self._parts([formula])[1] if formula else [instance]

    def _readouts(self, claims: Sequence[Claim]) -> list[Point]:
        found = (claim.of(part) for claim in claims for part in (claim.expression, *leaves(claim.expression)))
        return [self.support.readout(each) for each in found if is_apply(each.expression, *READOUTS)]

    def _parts(self, claims: Sequence[Claim]) -> tuple[list[Options], list[Instance]]:
        """The conditions inside some amounts, and the instances that the branches taken read."""
        tests, facts, stack = list[Options](), dict[Instance, None](), list(reversed(claims))
        while stack:
            claim = stack.pop()
            expression = claim.expression
            inside: Sequence[Expression] = parts(expression)
            if is_apply(expression, "if"):
                conditions = {id(condition) for condition, _ in arms(expression)}
                reached = list(self.derivations.reached(expression, claim.bindings, claim.scope))
                tests += self._each(claim, [each for each in reached if id(each) in conditions])
                inside = [each for each in reached if id(each) not in conditions]
            elif isinstance(expression, Aggregate | Variable) or is_apply(expression, "not", *READOUTS):
                term = self.derivations.term(*claim) if self.derivations.is_bound(*claim) else None
                inputs = (node.instance for node in cone([term]) if isinstance(node, Input))
                own = (
                    i for i in inputs if i.name in self.attributes and not is_list(self.attributes[i.name])
                )
                facts.update(dict.fromkeys(i for i in own if self.phrasing.has_value(self.phrasing.term(i))))
                inside = ()
            elif instance := self.phrasing.instance(claim):
                facts[instance] = None
            stack += map(claim.of, reversed(inside))
        return tests, list(facts)

    def _is_fixed(self, claim: Claim) -> bool:
        """Whether it goes unsaid. With `states_fixed`, only a test on variables and constants does."""
        if not self._states_fixed:
            return self.phrasing.is_fixed(claim)
        expression = claim.expression
        is_guard = is_apply(expression, "=", "!=") or not variables_in(expression)
        return is_guard and not atoms_in(expression) and self.phrasing.is_fixed(claim)

    def _is_on_main_list(self, instance: Instance) -> bool:
        """Whether it only says that someone is on the list that the other questions are about."""
        attribute = self.attributes[instance.name]
        if self._states_fixed or not is_list(attribute):
            return False
        sharing = [
            a for a in self.attributes.values() if a.asking and attribute.parameters[-1] in a.parameters
        ]
        return len(sharing) > 1 and next(filter(is_list, sharing)) is attribute


def _is_formula(attribute: Attribute) -> bool:
    """Whether it is worked out in one way in every case."""
    rules = (*attribute.rules, *attribute.defaults)
    return len(rules) == 1 and not (rules[0].condition or is_apply(rules[0].conclusions[0].value, "if"))
