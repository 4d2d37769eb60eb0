"""Uncertain conclusions in plain words: the leading outcomes, and what speaks for and against them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from math import floor, inf, log10
from typing import Any

from whyso.evaluate.inference import MeanAndSd
from whyso.explain.phrases import says_of
from whyso.explain.plain.phrasing import Phrasing
from whyso.explain.plain.points import NOTHING, Kind, Options, Point, all_of, only
from whyso.explain.plain.policies import policy_sentences
from whyso.explain.tree import Claim, Explanation, Move, Role
from whyso.explain.words import (
    as_sentence,
    capitalised,
    grade_words,
    is_or_are,
    percentage,
    series,
    value_words,
)
from whyso.ground.join_order import Listings, Scope
from whyso.ground.nodes import Node, is_random
from whyso.language.expressions import (
    READOUTS,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Variable,
    exposed_variables,
    is_apply,
    parts,
    variables_in,
)
from whyso.language.functions import as_printed
from whyso.language.model import Attribute, Origin, type_of
from whyso.language.types import YES_NO, Approximate, Value, tidy
from whyso.language.values import Instance
from whyso.tables.single import entered_in

MOST_OUTCOMES = 3
MOST_CONTRIBUTIONS = 5


def outcomes(noun: str, topic: str, attribute: Attribute | None, figures: Mapping[str, Any]) -> str:
    """The figures of an answer as a sentence. `topic` is what follows "the chance", for a condition."""
    field = next(iter(figures))
    leading = figures[field]
    if field == "mean":
        return (
            f"{noun} cannot be estimated yet"
            if leading is None
            else f"{noun} {is_or_are(noun)} {_estimate(attribute, **figures)}"
        )
    name = {"probability": "chance", "belief": "support"}.get(field, field)
    if leading is None:
        return f"the {name} {topic} cannot be given yet"
    if not isinstance(leading, Mapping):
        return f"the {name} {topic} is {_figure(figures, None)}"
    ranks = figures.get("pignistic") or leading
    ranked = [value for value in sorted(leading, key=lambda v: -ranks[v]) if ranks[value] > 0]
    if not ranked:
        return f"nothing speaks for any answer as to {noun}"
    if ranked[1:] and len({round(rank, 12) for rank in ranks.values()}) == 1:
        return f"no answer as to {noun} is more likely than another"
    label = "" if field == "probability" else f"{name} "
    first, *rest = (
        f"{value_words(attribute, value)} ({label}{_figure(figures, value)})"
        for value in ranked[:MOST_OUTCOMES]
    )
    best = "most likely" if field == "probability" else "best supported"
    opening = (
        f"the {best} {noun.removeprefix('the ')}" if noun.startswith("the ") else f"for {noun}, the {best}"
    )
    return f"{opening} is {first}" + (f", then {series(rest)}" if rest else "")


def _estimate(attribute: Attribute | None, mean: float, sd: float) -> str:
    """Both to the place of the sd's second digit, or its third if the mean would keep only one."""
    if not sd:
        return value_words(attribute, as_printed(Approximate(mean)))
    places = 1 - floor(log10(sd)) + (0 < abs(mean) < 10 ** floor(log10(sd)))
    if attribute and attribute.decimals is not None:
        places = min(places, attribute.decimals)
    middle, spread = (value_words(attribute, tidy(round(x, places) + 0.0), is_exact=True) for x in (mean, sd))
    return f"about {middle}, give or take {spread}"


def _figure(figures: Mapping[str, Any], value: Value | None) -> str:
    fields = [field for field in figures if field not in ("pignistic", "conflict")]
    numbers = [figures[field] if value is None else figures[field][value] for field in fields]
    wording = grade_words if "certainty" in figures else percentage
    return " to ".join(dict.fromkeys(map(wording, numbers)))


def _sure(figures: Mapping[str, Any]) -> Value | None:
    """The one value that has a figure of 1, if no other has any."""
    leading = next(iter(figures.values()))
    held = [
        (v, n)
        for v, n in (leading if isinstance(leading, Mapping) else {True: leading}).items()
        if n and n > 0
    ]
    return held[0][0] if len(held) == 1 and held[0][1] == 1 else None


def moved(move: Move, attribute: Attribute | None) -> str:
    """What a finding does to the chance of yes, or of the leading value."""
    without: Any = move.without
    now: Any = move.now
    what = "the chance"
    if isinstance(now, MeanAndSd):
        before, after = (_estimate(attribute, *each) for each in (without, now))
        return "" if before == after else f"Without this, it would be {before}"
    if isinstance(now, Mapping):
        leader = max(now, key=now.__getitem__)
        what, without, now = (
            f"the chance of {value_words(attribute, leader)}",
            without.get(leader, 0),
            now[leader],
        )
    if percentage(without) == percentage(now):
        return ""
    verb = "raises" if now > without else "lowers"
    text = f"This {verb} {what} from {percentage(without)} to {percentage(now)}"
    if not move.ratio:
        return text
    times = max(move.ratio, 1 / move.ratio)
    figure = (
        "over a million" if times > 1e6 else f"{float(f'{times:.2g}'):,g}" if times > 1.1 else f"{times:.3g}"
    )
    sides = "so as if it is not" if move.ratio > 1 else "not so as if it is"
    return f"{text}: such a reading is {figure} times as likely if that is {sides}"


class Support:
    def __init__(
        self,
        phrasing: Phrasing,
        line: Callable[[Explanation], Options],
        condition: Callable[[Claim], Options],
    ) -> None:
        """`line` and `condition` give the grounds of the premises."""
        self.phrasing = phrasing
        self.explainer = phrasing.explainer
        self._line = line
        self._condition = condition

    def statement(self, instance: Instance) -> str:
        phrasing, attribute = self.phrasing, self.phrasing.attributes[instance.name]
        term = phrasing.term(instance)
        if not isinstance(term, Node) or term.measure == "certain":
            return phrasing.statement(instance)
        scope = Scope(attribute.name, attribute.span, (), Listings())
        figures = self.explainer.under(term.measure).figures(term, attribute.type, scope)
        if self.explainer.derivations.is_stated(instance):
            return self._reply(instance, figures)
        if "mean" not in figures and (sure := _sure(figures)) is not None:
            if says := says_of(attribute, sure):
                return phrasing.about(says, instance).removesuffix(".")
            if sure is True:
                return f"{phrasing.heading(instance)}: yes"
            return f"{phrasing.noun(instance)} {phrasing.verb(instance)} {value_words(attribute, sure)}"
        topic = f"of {phrasing.event(instance) if attribute.type is YES_NO else phrasing.noun(instance)}"
        return outcomes(phrasing.noun(instance), topic, attribute, figures)

    def _reply(self, instance: Instance, figures: Mapping[str, Any]) -> str:
        """What the case gives for an uncertain input. Soft evidence is shown by its weights."""
        phrasing, attribute = self.phrasing, self.phrasing.attributes[instance.name]
        case, grades = self.explainer.inspector.case, figures.get("certainty")
        if (value := case.columns[instance].value_at(0)) is not None and grades is None:
            entered = entered_in(case.columns[instance])
            words = value_words(attribute, value if entered is None else entered)
        elif grades is None:
            weights = zip(attribute.type.values, case.weights[instance][0], strict=True)
            words = series([f"{value_words(attribute, v)} (weight {w:g})" for v, w in weights if w], "or")
        else:
            grades = grades if isinstance(grades, Mapping) else {grades > 0: abs(grades)}
            kept = {v: grade for v, grade in grades.items() if grade > 0} or grades
            value = next((v for v, grade in kept.items() if grade == 1), None)
            words = series(
                [
                    value_words(attribute, v) + f" (certainty {grade_words(g)})" * (g != 1)
                    for v, g in kept.items()
                ]
            )
        if value is not None and (
            says := attribute.says.get(value) or (value is True and attribute.says.get(None))
        ):
            return phrasing.about(says, instance).removesuffix(".")
        question = phrasing.question(instance)
        return f"{question} {capitalised(words)}" if question else f"{phrasing.heading(instance)}: {words}"

    def instance(self, instance: Instance, line: Explanation) -> Options:
        if line.role is Role.UNKNOWN:
            return NOTHING
        if self.phrasing.attributes[instance.name].is_hidden:
            return NOTHING
        point = Point(Kind.STATEMENT, self.statement(instance), citations=line.citations)
        if line.role is not Role.GIVEN:
            point = point._replace(
                subject=instance, weight=inf, grounds=cache(partial(self.contributions, line))
            )
        return only(point)

    def premise(self, claim: Claim) -> Options:
        """An uncertain condition is told by the attributes in it."""
        expression, phrasing = claim.expression, self.phrasing
        if is_apply(expression, "concluded"):
            return NOTHING
        if is_apply(expression, "is", "is_at_random"):
            subject, term, *hedges = map(claim.of, parts(expression))
            if (instance := phrasing.instance(subject)) and phrasing.has_value(phrasing.term(instance)):
                words = " ".join(map(phrasing.amount, [*hedges, term]))
                text = phrasing.statement(instance, phrasing.figure(instance))
                grade, tail = self.explainer.derivations.term(*claim), ""
                if isinstance(grade, Node):
                    figures = self.explainer.under(grade.measure).figures(grade, YES_NO, claim.scope)
                    share = next(iter(figures.values()))
                    tail = "" if share is None else f"{percentage(share)} “{words}”"
                return only(Point(Kind.STATEMENT, text, tail=tail, side=words))
        if isinstance(expression, Aggregate) or (
            is_apply(expression, "not") and not set(variables_in(expression)) <= claim.bindings.keys()
        ):
            members = [self._line(line) for line in self.explainer.members(*claim)]
            more = Point(Kind.STATEMENT, f"there are {len(members) - MOST_OUTCOMES:,} more of these")
            told = [*members[:MOST_OUTCOMES], only(more)] if members[MOST_OUTCOMES + 1 :] else members
            return all_of(told, is_ordered=True)
        inside = [claim.of(part) for part in parts(expression) if not isinstance(part, Constant | Variable)]
        is_bound = self.explainer.derivations.is_bound
        return all_of([self._condition(each) for each in inside if is_bound(*each)], is_ordered=True)

    def goal(self, claim: Claim, figures: Mapping[str, Any]) -> str:
        declared = type_of(claim.expression, self.explainer.knowledge)
        topic = self.phrasing.topic(claim) if declared is YES_NO else "of the answer"
        return outcomes("the answer", topic, None, figures)

    def readout(self, claim: Claim) -> Point:
        readout = claim.expression
        assert isinstance(readout, Apply)
        operand, about = claim.of(readout.operands[0]), None
        if is_apply(operand.expression, "=") and isinstance(operand.expression.operands[0], Atom):
            about = self.phrasing.instance(claim.of(operand.expression.operands[0]))

        def grounds() -> tuple[Point, ...]:
            if len(readout.operands) > 1 or self.phrasing.is_brief:
                return ()
            if not set(exposed_variables(operand.expression)) <= operand.bindings.keys():
                return ()
            if about and readout.operator != "probability":
                return self.contributions(self.explainer.instance(about))
            return self.contributions(self.explainer.goal(*operand, READOUTS[readout.operator]))

        subject = about or self.phrasing.instance(operand) or Instance(self.phrasing.proposition(operand))
        return Point(Kind.AMOUNT, "", subject=subject, grounds=cache(grounds))

    def contributions(self, line: Explanation) -> tuple[Point, ...]:
        """The findings that have moved it most; or else the rules that fire, with their premises."""
        if self.phrasing.is_brief:
            return ()
        about = line.instance or (line.claim and self.phrasing.instance(line.claim))
        findings = list(self._findings(line, self.phrasing.attributes[about.name] if about else None))
        if findings:
            return tuple(findings)
        proofs = (proof for branch in line.because if branch.role is Role.NOTE for proof in branch.because)
        ways = [Point(Kind.STATEMENT, way) for proof in proofs if not proof.use and (way := proof.effect())]
        given = [b.effect() for b in line.because if b.role is Role.EVIDENCE and not b.move]
        if ways:
            return (*(Point(Kind.STATEMENT, each) for each in given[:MOST_OUTCOMES]), *ways[:MOST_OUTCOMES])
        points: list[Point] = []
        for branch in line.because:
            if branch.use and branch.role is Role.RULE:
                points += self._contribution(branch)
            elif branch.claim and not about:
                points += self._line(branch)[0].points
        return tuple(points or self._failed_premises(line))

    def _failed_premises(self, line: Explanation) -> Iterator[Point]:
        """Where no rule fires, the first condition of each that fails."""
        failed = [branch for branch in line.because if branch.use and branch.role is Role.FAILED]
        for branch in failed if len(failed) <= MOST_CONTRIBUTIONS else ():
            for premise in branch.because[:1]:
                yield from self._line(premise)[0].points

    def _findings(self, line: Explanation, attribute: Attribute | None) -> Iterator[Point]:
        moves = [(branch.move, moved(branch.move, attribute)) for branch in line.because if branch.move]
        for move, effect in [each for each in moves if each[1]][:MOST_CONTRIBUTIONS]:
            text = f"{as_sentence(self._reply(move.finding, {}))} {effect}"
            yield Point(Kind.STATEMENT, text, role=Role.EVIDENCE)
        for branch in line.because:
            if branch.role is Role.CONFLICT and branch.instance:
                text = (
                    f"{as_sentence(self._reply(branch.instance, {}))} This fits badly with the other answers"
                )
                yield Point(Kind.STATEMENT, f"{text}, so check it", role=Role.CONFLICT)

    def _contribution(self, line: Explanation) -> Iterator[Point]:
        assert line.use
        clause, bindings = line.use
        if clause.rule is None or (clause.rule.origin is Origin.ROW and not line.effect()):
            # A table of chances has no premises, only parents.
            yield from (point for branch in line.because for point in self._line(branch)[0].points)
            return
        own = self.phrasing.attributes[clause.atom.name].rules
        if len(own) == 1 and not clause.conditions and clause.rule.measure == "chance":
            # A prior that stands alone would only repeat the figures above it, unless it rests on others.
            yield from (point for branch in line.because for point in self._line(branch)[0].points)
            return
        effect, amount = line.effect(), clause.rule.conclusions[clause.outcome].amount
        if clause.rule.measure == "chance" and amount is not None:
            term = self.explainer.derivations.term(amount, bindings, clause.scope)
            chance = None if is_random(term) else self.phrasing.value(term)
            attribute = self.phrasing.attributes[clause.atom.name]
            value = (
                "" if isinstance(clause.value, bool | None) else f" of {value_words(attribute, clause.value)}"
            )
            what = f"the base chance{value}"
            if condition := clause.rule.condition:
                # The premises are told by their chances, which do not say which way the rule reads them.
                case = self.phrasing.proposition(Claim(condition, bindings, clause.scope))
                what = f"if {case}, the chance{value} from this cause"
            effect = "" if chance is None else f"{what} is {percentage(chance)}"
        reason = self.phrasing.reason(clause, bindings)
        text = " ".join(as_sentence(each) for each in (reason, effect) if each)
        premises = all_of([self._line(branch) for branch in line.because], is_ordered=True)[0].points
        yield Point(Kind.CONTRIBUTION, text, grounds=lambda: premises, citations=line.citations)

    def decision(self, instance: Instance, line: Explanation) -> Options:
        attribute, phrasing = self.phrasing.attributes[instance.name], self.phrasing
        noun = "cost" if attribute.minimises else "payoff"
        if phrasing.is_brief:
            return only(Point(Kind.STATEMENT, f"no other option has a better expected {noun}"))
        payoffs = {
            o: phrasing.value(term) for o, term in self.explainer.grounder.payoffs.get(instance, {}).items()
        }
        ranked = sorted(
            (o for o in payoffs if payoffs[o] is not None),
            key=payoffs.__getitem__,
            reverse=not attribute.minimises,
        )
        words = [
            f"{value_words(None, payoffs[o])} for {value_words(attribute, o)}" for o in ranked[:MOST_OUTCOMES]
        ]
        rest = f", against {series(words[1:])}" if words[1:] else ""
        points = [Point(Kind.STATEMENT, f"the expected {noun} is {best}{rest}") for best in words[:1]]
        for policy in self.explainer.rules.policies(instance)[:1]:
            points += [Point(Kind.STATEMENT, f"next, {each}") for each in policy_sentences(phrasing, policy)]
        behind = [self._line(branch) for branch in line.because if branch.instance]
        return all_of([only(*points), *behind], is_ordered=True)
