"""Builds the explanation of an answer from the rules as they were written."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from whyso.explain.derivations import Derivations
from whyso.explain.explainers import MeasureExplainer
from whyso.explain.inspector import Inspector
from whyso.explain.phrases import about, amount_text, says_of, statement
from whyso.explain.quotations import as_written, denied, leaves, split_walks
from whyso.explain.rates import band_lines, fact_line, rate_line
from whyso.explain.rules import Rules
from whyso.explain.tree import AS_GIVEN, GREATEST_DEPTH, Claim, Explanation, Role, left_out
from whyso.ground.backward.goals import filled_in, measure_of
from whyso.ground.backward.solver import Conditions
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.join_order import Body, Scope
from whyso.ground.nodes import Node, Site, Term, Undecided, is_uncertain
from whyso.ground.program import Bindings
from whyso.ground.tabling import run
from whyso.language.checks.mixtures import GRADED
from whyso.language.expressions import (
    READOUTS,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    atoms_in,
    conjuncts,
    is_apply,
    parts,
    variables_in,
)
from whyso.language.model import Attribute, Measure, Origin, type_of
from whyso.language.rewriting import member_test
from whyso.language.types import YES_NO, Value
from whyso.language.values import Instance
from whyso.tables.columns import KNOWN, NO_VALUE, UNKNOWN
from whyso.tables.members import is_list

AS = ", as "


class Explainer:
    def __init__(
        self, inspector: Inspector, explainer_of: Callable[[Measure, Explainer], MeasureExplainer]
    ) -> None:
        self._explainer_of = explainer_of
        self.averaged: dict[Term, Site] = {}
        """What lies under a readout of a sum that is too wide for a table. Its sums show only a mean."""
        self.inspector = inspector
        self.grounder = inspector.grounder
        self.knowledge = inspector.grounder.program.knowledge
        self.derivations = Derivations(inspector)
        self.rules = Rules(self)

    def under(self, measure: Measure) -> MeasureExplainer:
        return self._explainer_of(measure, self)

    def goal(
        self, expression: Expression, bindings: Bindings, scope: Scope, read_as: str = ""
    ) -> Explanation:
        """An expression as an answer, or as the operand of a readout of the measure `read_as`."""
        measure = measure_of(expression, self.knowledge)
        if measure is Measure.CERTAIN:
            return self.expression(expression, bindings, scope, is_goal=True)
        line = self.under(Measure(read_as or measure)).goal(expression, bindings, scope, bool(read_as))
        line.claim = Claim(expression, bindings, scope)
        return line

    def expression(
        self, expression: Expression, bindings: Bindings, scope: Scope, is_goal: bool = False
    ) -> Explanation:
        line = self._expression(expression, bindings, scope, is_goal)
        line.claim = line.claim or Claim(expression, bindings, scope)
        return line

    def _expression(
        self, expression: Expression, bindings: Bindings, scope: Scope, is_goal: bool
    ) -> Explanation:
        if isinstance(expression, Atom) and (
            instance := self.derivations.instance(expression, bindings, scope)
        ):
            line = self.instance(instance)
            if self.knowledge.attributes[instance.name].starts:
                line = line.over(partial(self._operands, expression, bindings, scope, None))
                line.joiner = AS
            return line
        if isinstance(expression, Atom) and is_list(listed := self.knowledge.attributes[expression.name]):
            terms = _bound_arguments(expression, bindings)
            if part := self._unlisted(listed.name, terms):
                return self._assumed(listed, terms, "") or self.unanswered(listed, part, "", UNKNOWN)
        if (
            isinstance(expression, Apply)
            and expression.operator == "not"
            and isinstance(expression.operands[0], Atom)
            and not is_goal
        ):
            if instance := self.derivations.instance(expression.operands[0], bindings, scope):
                return self.instance(instance)
        term, declared = (
            self.derivations.term(expression, bindings, scope),
            type_of(expression, self.knowledge),
        )
        text = as_written(expression, bindings)
        is_readout = isinstance(expression, Apply) and expression.operator in READOUTS
        if is_readout and not is_goal and self._repeats_its_operand(expression):
            return next(self._operands(expression, bindings, scope, term))
        because = partial(self._operands, expression, bindings, scope, term)
        if isinstance(term, Node) and term.measure in GRADED:
            return self.under(term.measure).goal(expression, bindings, scope, False)
        if isinstance(term, Node) and is_uncertain(term):
            text = self.under(term.measure).text(text, term, declared, scope)
            return Explanation(Role.CONDITION, text, because, is_open=True)
        state, value = self.inspector.see(term)
        if state not in (KNOWN, NO_VALUE):
            return Explanation(Role.UNDECIDED, f"{text} is not decided", because, is_open=True, joiner=AS)
        if value is True and not is_goal and isinstance(expression, Apply) and expression.operator == "=":
            attribute, constant = expression.operands
            if isinstance(attribute, Atom) and isinstance(constant, Constant):
                return self.expression(attribute, bindings, scope)
        if declared is YES_NO:
            role = Role.CONDITION if value else Role.FAILED
            if not value:
                text = f"not so: {text}" if is_goal else denied(expression, bindings)
            return Explanation(role, text, because, joiner=AS)
        if is_readout and isinstance(value, float) and not is_goal:
            return Explanation(Role.CONDITION, f"{text} = {amount_text(value)}", because)
        is_listed = is_readout or isinstance(expression, Aggregate) or is_apply(expression, "banded")
        joiner = "" if is_listed else AS
        return Explanation(Role.CONDITION, statement(text, value), because, joiner=joiner)

    def _repeats_its_operand(self, readout: Expression) -> bool:
        """The line for `rain` gives its probability, so `probability(rain)` needs no line of its own."""
        assert isinstance(readout, Apply)
        return (
            readout.operator in ("probability", "certainty", "degree")
            and len(readout.operands) == 1
            and measure_of(readout.operands[0], self.knowledge) == READOUTS[readout.operator]
        )

    def _operands(
        self, expression: Expression, bindings: Bindings, scope: Scope, term: Term
    ) -> Iterator[Explanation]:
        operator = expression.operator if isinstance(expression, Apply) else ""
        if isinstance(expression, Aggregate) and expression.function in ("every", "some"):
            yield from self._tested_members(expression, bindings, scope, self.derivations.truth(term))
        elif isinstance(expression, Aggregate) or (
            operator == "not" and not set(variables_in(expression)) <= bindings.keys()
        ):
            yield from self.members(expression, bindings, scope)
        elif operator in READOUTS:
            yield from (
                self.goal(operand, bindings, scope, READOUTS[operator])
                for operand in parts(expression)
                if not (operator == "quantile" and isinstance(operand, Constant))
            )
        elif operator == "banded" and isinstance(rate := parts(expression)[0], Atom):
            if instance := self.derivations.instance(rate, bindings, scope):
                yield from band_lines(self.grounder.program.definition(rate.name).rate_table, instance)
            yield from self._operands(rate, bindings, scope, None)
        elif is_apply(expression, "if"):
            for part in self.derivations.reached(expression, bindings, scope):
                if not isinstance(part, Constant | Variable):
                    yield self.expression(part, bindings, scope)
        elif is_apply(expression, "and", "or"):
            operands = self.derivations.grounded(expression, bindings, scope)
            yield from self.deciding(operands, bindings, scope, self.derivations.truth(term))
        else:
            for part in leaves(expression):
                yield self.expression(part, bindings, scope)

    def deciding(
        self, conditions: Sequence[Expression], bindings: Bindings, scope: Scope, outcome: bool | None
    ) -> Iterator[Explanation]:
        """The conditions that share the outcome, or all of them while it is open."""
        for condition in conditions:
            if self.derivations.is_bound(condition, bindings, scope):
                if (
                    outcome is None
                    or self.derivations.truth(self.derivations.term(condition, bindings, scope)) is outcome
                ):
                    yield self.expression(condition, bindings, scope)

    def members(self, expression: Expression, bindings: Bindings, scope: Scope) -> Iterator[Explanation]:
        assert isinstance(expression, Aggregate | Apply)
        body = scope.subquery(expression)
        *terms, condition = parts(expression)
        tests, walked = split_walks(condition)
        inside = [*tests, *(t for t in terms if not isinstance(t, Variable | Constant))]
        # A list that is the same for all members is shown once, and says all there is to say of its items.
        shared = [whole for whole in walked if self.derivations.is_bound(whole, bindings, body.scope)]
        yield from (self.expression(whole, bindings, scope) for whole in shared if atoms_in(whole))
        inside += [whole for whole in walked if whole not in shared]
        counted = self.solutions(body, bindings) if inside else []
        for test in tests:
            if isinstance(test, Atom) and is_list(listed := self.knowledge.attributes[test.name]):
                unlisted = self.grounder.unlisted(listed.name, _call(_bound_arguments(test, bindings)))
                owners = ([None if each is ANYTHING else each for each in call] for call, _ in unlisted)
                yield from filter(None, (self._assumed(listed, owner, "") for owner in owners))
        for member, holds in counted[:GREATEST_DEPTH]:
            if len(inside) == 1 and not walked:
                yield from self.deciding(inside, member, body.scope, None)
            else:
                text = filled_in(condition, member) + ("" if holds else " may count")
                because = partial(self._member, inside, member, body.scope)
                role = Role.CONDITION if holds else Role.UNDECIDED
                yield Explanation(role, text, because, is_open=not holds, joiner=", where ")
        if len(counted) > GREATEST_DEPTH:
            yield left_out(len(counted) - GREATEST_DEPTH)

    def solutions(self, body: Body, bindings: Bindings) -> list[tuple[Bindings, bool | None]]:
        """Each way in which a subquery holds (True) or may hold (None)."""
        found: list[tuple[Bindings, Conditions]] = []
        outer: Bindings = {name: bindings[name] for name in body.bound}
        has_walk = any(is_apply(test, "in list") or split_walks(test)[1] for test in body.conditions)
        run(self.grounder.solve(body, outer, (), lambda *member: found.append(member) or ()))  # type: ignore[func-returns-value]
        return [
            ({name: self._seen(term) for name, term in member.items()} if has_walk else member, holds)
            for member, conditions in found
            if (holds := self.derivations.truth(self.grounder.graph.all_of(conditions))) is not False
        ]

    def _seen(self, term: Term) -> Term:
        """Its value in this case, if it has one."""
        value = None if is_uncertain(term) else self.inspector.relied_on(term).value
        return term if value is None else value

    def _tested_members(
        self, quantified: Aggregate, bindings: Bindings, scope: Scope, outcome: bool | None
    ) -> Iterator[Explanation]:
        """Who fails `every` or meets `some`. If nobody does, those who still may, or else all members."""
        condition, test, decisive = (
            quantified.condition,
            member_test(quantified, scope.variables),
            quantified.function == "some",
        )
        bound = frozenset(scope.needs(quantified))
        inner = Scope(scope.owner, scope.span, [condition], scope.closed, bound)
        members = self.solutions(Body(inner, conjuncts(condition), (), bound), bindings)
        if not members:
            yield Explanation(Role.NOTE, f"nothing satisfies {filled_in(condition, bindings)}")
        shown = 0
        for member, counts in members:
            passes = self.derivations.truth(self.derivations.term(test, member, inner))
            settles, is_harmless = counts and passes is decisive, passes is (not decisive)
            if (outcome is decisive and not settles) or (outcome is None and is_harmless):
                continue
            shown += 1
            if shown <= GREATEST_DEPTH:
                reasons = [] if is_harmless else list(self._member(conjuncts(condition), member, inner))
                if any(isinstance(term, Undecided) for term in member.values()):
                    # Nobody can be tested until the list is known.
                    reasons = [line for line in reasons if line.role is Role.UNKNOWN] or reasons
                elif not isinstance(test, Constant):
                    yield self.expression(test, member, inner)
                yield from reasons
        if shown > GREATEST_DEPTH:
            yield left_out(shown - GREATEST_DEPTH)

    def _member(self, inside: Sequence[Expression], member: Bindings, scope: Scope) -> Iterator[Explanation]:
        """Leaves out lines that only repeat the quoted condition, such as `5 > 3` or being on a list."""
        lines = self.deciding(inside, member, scope, None)
        quoted = {filled_in(part, member) + end for part in inside for end in ("", f" = yes{AS_GIVEN}")}
        return (line for line in lines if line.text not in quoted or line.because)

    def instance(self, instance: Instance) -> Explanation:
        line = self._instance(instance)
        line.instance = instance
        return line

    def _instance(self, instance: Instance) -> Explanation:
        attribute = self.knowledge.attributes[instance.name]
        if instance.name in self.grounder.nulls:
            return Explanation(Role.GIVEN, f"{instance} has no value{AS_GIVEN}", subject=instance)
        term = run(self.grounder.instance(*instance))
        is_given = self.derivations.is_stated(instance)
        is_plain = not is_uncertain(term) and (is_given or instance.arguments in attribute.facts)
        if attribute.by_measure and not is_plain:
            return self.under(attribute.by_measure).instance(instance, term)
        if isinstance(term, Node) and is_uncertain(term):
            return self.under(term.measure).instance(instance, term)
        state, value = self.inspector.see(term)
        decided = state in (KNOWN, NO_VALUE)
        text = self.said(attribute, instance, value) if decided else f"{instance} is not decided"
        if attribute.starts and decided:
            return rate_line(self.grounder.program.definition(instance.name).rate_table, instance, text)
        fact = attribute.facts.get(instance.arguments)
        if is_given and state == KNOWN:
            is_moved = attribute.fuzziness and attribute.fuzziness.clamped and self._is_moved(instance, value)
            return Explanation(Role.GIVEN, f"{text}, {'clamped to its range' if is_moved else 'as given'}")
        if instance.arguments in attribute.forced and state == KNOWN:
            return Explanation(Role.GIVEN, f"{text}, set by intervention")
        if fact and state == KNOWN:
            return fact_line(f"{text}, a fact", fact)
        if state == KNOWN and not (attribute.concluded and self.derivations.proof(instance)):
            if line := self._assumed(attribute, instance.arguments, text):
                return line
        if attribute.concluded:
            role = Role.CONCLUSION if decided else Role.UNDECIDED
            because = partial(self.rules.of_certain, instance, decided)
            line = Explanation(role, text, because, subject=instance, is_open=not decided)
            # A `let` that only declares the attribute has no line of its own to carry its citations.
            if attribute.span.citations and not any(
                rule.span.holds(attribute.span) or rule.origin is Origin.ROW
                for rule in (*attribute.rules, *attribute.defaults)
            ):
                line.citations = attribute.span.citations
            return line
        return self.unanswered(attribute, instance, text, state)

    def _assumed(self, attribute: Attribute, arguments: Sequence[Any], text: str) -> Explanation | None:
        """The line of an input that the case leaves out, if its `assume` holds of these arguments."""
        if not (assumption := attribute.asking and attribute.asking.assumption):
            return None
        if attribute.asking and attribute.asking.is_list:
            if not (part := self._unlisted(attribute.name, arguments)):
                return None
            text = f"{part} is empty"
        tests = (self.grounder.applies, self.grounder.assumes)
        if not all(self.derivations.truth(run(test(attribute, tuple(arguments)))) for test in tests):
            return None
        because = partial(self._conditions_of, attribute, arguments, assumption.condition, True)
        return Explanation(
            Role.ASSUMED, f"{text}, assumed as it was not given", because, span=assumption.span
        )

    def _conditions_of(
        self,
        attribute: Attribute,
        arguments: Sequence[Any],
        condition: Expression | None,
        outcome: bool | None,
    ) -> Iterator[Explanation]:
        """The deciding parts of an input's `only if` or `assume`."""
        if condition is not None:
            bindings: Bindings = dict(zip(attribute.parameters, arguments, strict=True))
            scope = Scope(attribute.name, attribute.span, [condition], self.grounder.program.closed, bindings)
            yield from self.deciding(conjuncts(condition), bindings, scope, outcome)

    def _is_moved(self, instance: Instance, value: Value | None) -> bool:
        return self.inspector.see(self.grounder.graph.input(instance)).value != value

    def unanswered(self, attribute: Attribute, instance: Instance, text: str, state: int) -> Explanation:
        asking = attribute.asking
        if asking is None or (asking.is_list and state == KNOWN):
            return Explanation(
                Role.FAILED, f"{text}: it is not {'in the list' if asking else 'among the facts'}"
            )
        # A list as a whole has no arguments, so an `only if` that is about its members cannot be judged.
        unnamed = len(attribute.parameters) - len(instance.arguments)
        arguments: tuple[Any, ...] = (*instance.arguments, *[None] * unnamed)
        is_about_members = None in arguments and bool(asking.only_if and variables_in(asking.only_if))
        applies = is_about_members or self.derivations.truth(run(self.grounder.applies(attribute, arguments)))

        only_if = partial(
            self._conditions_of, attribute, arguments, None if applies else asking.only_if, applies
        )
        if applies is False:
            return Explanation(Role.FAILED, f"{instance} does not apply", only_if, span=attribute.span)
        subject = (asking.is_list and self._unlisted(attribute.name, arguments)) or instance
        return Explanation(Role.UNKNOWN, f"{subject} is not known", only_if, subject=subject, is_open=True)

    def _unlisted(self, name: str, arguments: Sequence[Term]) -> Instance | None:
        """The list, or the part of it, that would have to be given to settle these arguments."""
        if name not in self.grounder.lists:
            return Instance(name)
        return next((entry for _, entry in self.grounder.unlisted(name, _call(arguments))), None)

    def said(self, attribute: Attribute, instance: Instance, value: Value | None) -> str:
        if says := says_of(attribute, value):
            return about(says, attribute, instance, self.derivations.value_of)
        if value is not None and value in attribute.labels:
            return f"{instance} = {attribute.labels[value]}"
        return statement(instance, value, attribute.style)


def _bound_arguments(atom: Atom, bindings: Bindings) -> list[Term]:
    return [bindings.get(each.name) if isinstance(each, Variable) else None for each in atom.arguments]


def _call(arguments: Sequence[Term]) -> Call:
    return tuple([ANYTHING if each is None or isinstance(each, Node) else each for each in arguments])
