"""How each rule for an instance fares: it decides, is overridden, may yet apply, or fails."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from whyso.explain.candidates import candidates
from whyso.explain.derivations import Derivation
from whyso.explain.explainers import ExpressionExplainer
from whyso.explain.phrases import amount_text, sentence
from whyso.explain.policies import Policy, policy_lines
from whyso.explain.quotations import leaves
from whyso.explain.tree import Explanation, Role, Use, distinct
from whyso.ground.backward.goals import filled_in
from whyso.ground.join_order import Scope
from whyso.ground.nodes import is_random
from whyso.ground.program import Bindings, Clause
from whyso.ground.tabling import run
from whyso.language.errors import LimitError
from whyso.language.expressions import Apply, Constant, Expression, Variable
from whyso.language.model import Measure, Origin, Rule
from whyso.language.types import shown, written
from whyso.language.values import Instance
from whyso.tables.columns import UNKNOWN

MOST_FAILURES = 5
MOST_POLICIES = 2
MOST_RANKED = 200


class Rules:
    def __init__(self, explainer: ExpressionExplainer) -> None:
        self.explainer = explainer
        self.inspector = explainer.inspector
        self.grounder = explainer.grounder
        self.knowledge = explainer.knowledge
        self.derivations = explainer.derivations

    def of_certain(self, instance: Instance, decided: bool) -> Iterator[Explanation]:
        """The rule that decides, with those it overrides; or else how every rule fares."""
        derivations = self.derivations
        proof = derivations.proof(instance) if decided else None
        if proof is not None:
            yield self.applied(proof, Role.RULE)
            if self.grounder.program.precedence.top_row(proof.clause.rule) is None:
                yield from self._overridden(instance, proof.clause)
            else:
                yield from self._rows_above(instance, proof.clause)
            if not proof.clause.is_default:
                return
        live = derivations.live(instance)
        clauses, notes = derivations.shortlist(instance)
        for clause in clauses:
            own = [] if decided else [derivation for derivation in live if derivation.clause is clause]
            if clause.is_default:
                # A default with a known value is no reason for an answer to be undecided.
                is_alone = all(derivation.clause.is_default for derivation in live)
                for waiting in (d for d in own if self._waits(d)):
                    yield self.applied(waiting, Role.RULE if is_alone and waiting.holds else Role.UNDECIDED)
            elif own:
                yield from (self.applied(d, Role.RULE if d.holds else Role.UNDECIDED) for d in own)
            elif (clause, instance.arguments) not in self.grounder.cut_short and (
                decided or not any(d.clause is clause for d in derivations.of(instance))
            ):
                because = partial(self._failure, clause, instance)
                yield self.line(clause, {}, Role.FAILED, "{} does not apply", because)
        yield from (Explanation(Role.NOTE, note) for note in notes)
        attribute = self.knowledge.attributes[instance.name]
        if attribute.asking and not decided and not any(d.holds for d in live):
            yield self.explainer.unanswered(attribute, instance, "", UNKNOWN)

    def _rows_above(self, instance: Instance, winner: Clause) -> Iterator[Explanation]:
        """A row of a `first` table wins because those above it fail. The nearest of them are shown."""
        program = self.grounder.program
        clauses = program.definition(instance.name).clauses_for(instance.arguments)
        above = [row for row in clauses if program.precedence.overrides(row.rule, winner.rule)]
        for row in above[-MOST_FAILURES:]:
            if (bindings := row.bind(instance.arguments)) is not None:
                if failing := list(
                    self.explainer.deciding(row.written_conditions, bindings, row.scope, False)
                ):
                    yield self.line(row, {}, Role.FAILED, "{} does not apply", failing.copy)
        if (more := len(above) - MOST_FAILURES) > 0:
            yield Explanation(Role.NOTE, f"{more:,} more row{' is' if more == 1 else 's are'} above those")

    def _overridden(self, instance: Instance, winner: Clause) -> Iterator[Explanation]:
        """A line for each rival that the winner overrides. A default that loses to a rule gets none."""
        overrides = self.grounder.program.precedence.overrides
        for other in self.derivations.of(instance):
            is_rival = other.holds is not False and other.clause.is_default == winner.is_default
            if is_rival and overrides(winner.rule, other.clause.rule):
                value = self.inspector.see(other.value).value
                would = f", which would give {written(value)}" if other.holds and value is not None else ""
                yield self.line(
                    other.clause, other.bindings, Role.OVERRIDDEN, "it overrides {}" + would, tuple
                )

    def _waits(self, derivation: Derivation) -> bool:
        return derivation.holds is None or self.inspector.see(derivation.value).state == UNKNOWN

    def applied(self, derivation: Derivation, role: Role) -> Explanation:
        clause, bindings = derivation.clause, derivation.bindings

        def because() -> Iterator[Explanation]:
            yield from self.explainer.deciding(derivation.conditions, bindings, clause.scope, None)
            source = clause.source
            if clause.rule and clause.rule.origin is Origin.DECISION:
                yield from self._options(clause, bindings)
                return
            inside = (
                [source.conclusions[clause.outcome].value] if isinstance(source, Rule) else source.parents
            )
            if clause.is_draw:
                inside = list(leaves(inside[0]))
            elif clause.rule and (amount := clause.rule.conclusions[clause.outcome].amount):
                inside = [
                    *inside,
                    *[amount] * is_random(self.derivations.term(amount, bindings, clause.scope)),
                ]
            yield from (
                self.explainer.expression(e, bindings, clause.scope)
                for e in inside
                if not isinstance(e, Constant | Variable)
            )

        form = "{} may apply" if role is Role.UNDECIDED else "by {}"
        if clause.rule and (amount := clause.rule.conclusions[clause.outcome].amount) is not None:
            term = self.derivations.term(amount, bindings, clause.scope)
            chance = filled_in(amount, bindings) if is_random(term) else self.inspector.see(term).value
            outcome = "" if isinstance(clause.value, bool | None) else f"{written(clause.value)} "
            form += f", {outcome}with chance {'not known' if chance is None else shown(chance)}"
        if clause.is_draw:
            form += f", {self._distribution(clause, bindings)}"
        return self.line(clause, bindings, role, form, because, is_open=True)

    def _distribution(self, clause: Clause, bindings: Bindings) -> str:
        """Each parameter by its value if that is certain, and otherwise as it was written."""
        from whyso.language.distributions import FAMILIES

        def text(parameter: Expression) -> str:
            term = self.derivations.term(parameter, bindings, clause.scope)
            value = None if is_random(term) else self.inspector.see(term).value
            return filled_in(parameter, bindings) if value is None else shown(value)

        call = clause.rule and clause.rule.conclusions[0].value
        assert isinstance(call, Apply)
        return FAMILIES[call.operator].described(*map(text, call.operands))

    def _options(self, clause: Clause, bindings: Bindings) -> Iterator[Explanation]:
        """Each option's expected payoff, and the chances that went into them. Or else its policy."""
        instance = self.derivations.instance(clause.atom, bindings, clause.scope)
        payoffs = self.grounder.payoffs.get(instance, {}) if instance else {}
        noun, verb = ("cost", "cost") if clause.rule and clause.rule.minimises else ("payoff", "pay")
        for option, payoff in payoffs.items():
            value = self.inspector.see(payoff).value
            worth = (
                f"has no expected {noun} yet"
                if value is None
                else f"is expected to {verb} {amount_text(value)}"
            )
            yield Explanation(Role.CONDITION, f"{written(option)} {worth}")
        if instance and self.knowledge.attributes[instance.name].is_in_sequence:
            yield from self._in_sequence(instance, is_due=bool(payoffs))
            if not payoffs:
                return
        if instance and (rules := self._payoff_rules(instance.name)):
            yield Explanation(Role.NOTE, "the payoffs follow from", rules.copy)
        for behind in self.derivations.behind(list(payoffs.values())):
            line, term = self.explainer.instance(behind), run(self.grounder.instance(*behind))
            declared = self.knowledge.attributes[behind.name].type
            yield (
                self.explainer.under(Measure.CHANCE).with_evidence(line, term, declared)
                if is_random(term)
                else line
            )

    def _in_sequence(self, decision: Instance, is_due: bool) -> Iterator[Explanation]:
        assert self.grounder.foresight
        known = self.grounder.foresight.known(decision)
        if not is_due and self.inspector.see(run(self.grounder.instance(*decision))).value is not None:
            yield Explanation(Role.NOTE, "the rest of what came before makes no difference")
            known, is_due = list(filter(self.derivations.is_stated, known)), True
        if known:
            line = self.explainer.instance if is_due else self._known
            text = "it is decided knowing" if is_due else "it will be decided knowing"
            yield Explanation(Role.NOTE, text, lambda: map(line, known), is_open=not is_due)
        for policy in self.policies(decision):
            text = (
                f"then {policy.decision} is taken at its best"
                if policy.instance != decision
                else "its policy"
            )
            yield Explanation(Role.NOTE, text, partial(policy_lines, policy))

    def _known(self, instance: Instance) -> Explanation:
        """What is still to be seen or done is only named, since its own explanation would lead back here."""
        attribute = self.knowledge.attributes[instance.name]
        if self.derivations.is_stated(instance) or not (attribute.asking and attribute.concluded):
            return self.explainer.instance(instance)
        return self.explainer.unanswered(attribute, instance, "", UNKNOWN)

    def policies(self, decision: Instance) -> list[Policy]:
        """Its own while it is not due. Once it is, those of the next decisions, after its best option."""
        foresight = self.grounder.foresight
        if not (foresight and self.knowledge.attributes[decision.name].is_in_sequence):
            return []
        best = self.inspector.see(run(self.grounder.instance(*decision))).value
        best = best if decision in self.grounder.payoffs else None
        try:
            wanted = [decision] if best is None else foresight.following(decision)[:MOST_POLICIES]
            found = filter(None, map(self.inspector.policy, wanted))
            return [policy if best is None else policy.after(decision, best) for policy in found]
        except LimitError:
            return []

    def _payoff_rules(self, decision: str) -> list[Explanation]:
        """The rules through which an option bears on the payoff. A table is one line, and not one a row."""
        program = self.grounder.program
        lines: dict[str, Explanation] = {}
        groups = program.dependencies.group_of
        for name in self.knowledge.attributes:
            if name != decision and groups[name] == groups[decision] and name not in program.sequenced:
                for clause in program.definition(name).clauses:
                    if clause.rule and clause.rule.origin in (Origin.ROW, Origin.GAP):
                        table = Explanation(Role.RULE, f"the table of {name}", span=clause.source.span)
                        lines.setdefault(name, table)
                    else:
                        place = clause.source.span.place
                        is_let = clause.rule and clause.rule.origin is Origin.LET
                        form = f"the definition of {name}" if is_let else f"{{}} for {name}"
                        lines[place] = self.line(clause, {}, Role.RULE, form, tuple)
        return list(lines.values())

    def line(
        self,
        clause: Clause,
        bindings: Bindings,
        role: Role,
        form: str,
        because: Callable[[], Iterable[Explanation]],
        is_open: bool = False,
    ) -> Explanation:
        rule = clause.rule
        name = "the table" if rule is None else f"rule {rule.name}" if rule.name else _UNNAMED[rule.origin]
        name = "its expected cost" if rule and rule.minimises else name
        name = "its distribution" if clause.is_draw and name == _UNNAMED[Origin.CHANCE] else name
        reason = sentence(rule.reason, bindings, self.derivations.value_of) if rule else ""
        line = Explanation(
            role,
            form.replace("{}", name, 1),
            because,
            span=clause.source.span,
            reason=reason,
            is_open=is_open,
            joiner=", " if role is Role.RULE and rule and rule.origin is Origin.LET else "",
        )
        line.use = Use(clause, bindings)
        return line

    def _failure(self, clause: Clause, instance: Instance) -> Iterator[Explanation]:
        """Every condition that fails as the head binds it, or else how each attempt at the rest ends."""
        bindings, scope = clause.bind(instance.arguments), clause.scope
        if bindings is None:
            return
        conditions = clause.written_conditions
        if failing := list(self.explainer.deciding(conditions, bindings, scope, False)):
            yield from failing
            return
        attempts = [derivation for derivation in self.derivations.of(instance) if derivation.clause is clause]
        attempts[:MOST_RANKED] = sorted(attempts[:MOST_RANKED], key=self._progress, reverse=True)
        yield from distinct(
            line
            for attempt in attempts[:MOST_FAILURES]
            for line in list(self.explainer.deciding(conditions, attempt.bindings, scope, False))
            or self.applied(attempt, Role.FAILED).because
        )
        if len(attempts) > MOST_FAILURES:
            yield Explanation(Role.NOTE, f"and {len(attempts) - MOST_FAILURES:,} more ways to try it")
        if not attempts:
            unmet = [
                filled_in(c, bindings)
                for c in conditions
                if not self.derivations.is_bound(c, bindings, scope)
            ]
            text = f"nothing satisfies {' and '.join(unmet)}" if unmet else "it has no chance"
            yield Explanation(Role.FAILED, text, partial(self.near_misses, conditions, bindings, scope))

    def near_misses(
        self, conditions: Sequence[Expression], bindings: Bindings, scope: Scope
    ) -> Iterator[Explanation]:
        """Why each of the candidates that get furthest fails."""
        found = [each for each in candidates(self.derivations, conditions, bindings, scope) if each.failing]
        nearest = [each for each in found if each.progress == found[0].progress]
        failing = (claim for each in nearest[:MOST_FAILURES] for claim in each.failing)
        yield from distinct(self.explainer.expression(*claim) for claim in failing)
        if len(nearest) > MOST_FAILURES:
            yield Explanation(Role.NOTE, f"and {len(nearest) - MOST_FAILURES:,} more ways to try it")

    def _progress(self, attempt: Derivation) -> int:
        """How many conditions it passes before one fails. The attempts that get furthest say most."""
        derivations, bindings, scope = self.derivations, attempt.bindings, attempt.clause.scope
        conditions = attempt.clause.written_conditions
        for place, condition in enumerate(conditions):
            if derivations.is_bound(condition, bindings, scope):
                if derivations.truth(derivations.term(condition, bindings, scope)) is False:
                    return place
        return len(conditions)

    def of_chance(self, instance: Instance) -> Iterator[Explanation]:
        if self.knowledge.attributes[instance.name].predicate:
            yield from self.explainer.under(Measure.CHANCE).proofs(run(self.grounder.instance(*instance)))
        yield from (self.applied(derivation, Role.RULE) for derivation in self.derivations.live(instance))
        for factor in self.knowledge.factors:
            if any(atom.name == instance.name for atom in factor.atoms):
                text = f"weighed by the factor on {', '.join(atom.span.text for atom in factor.atoms)}"
                yield Explanation(Role.RULE, text, span=factor.span)


_UNNAMED = {
    Origin.RULE: "the rule",
    Origin.LET: "its definition",
    Origin.ROW: "the table row",
    Origin.GAP: "a gap in the table",
    Origin.CHANCE: "its prior",
    Origin.DEFAULT: "default",
    Origin.DECISION: "its expected payoff",
}
