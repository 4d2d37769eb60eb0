"""Amounts and conditions in words, with the figures of one case."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import ClassVar

from whyso.explain.phrases import says_of
from whyso.explain.plain.naming import Naming
from whyso.explain.proofs import Explainer
from whyso.explain.tree import Claim
from whyso.explain.words import (
    MOST_LISTED,
    grade_words,
    name_words,
    percentage,
    series,
    value_words,
)
from whyso.language.expressions import (
    READOUTS,
    Aggregate,
    Apply,
    Atom,
    Constant,
    Variable,
    arms,
    atoms_in,
    is_apply,
    parts,
    variables_in,
)
from whyso.language.functions import add, multiply
from whyso.language.model import Rule, type_of
from whyso.language.sentences import inserts_of
from whyso.language.types import YES_NO, Value, shown
from whyso.language.values import Instance

MOST_INLINED = 3
LONGEST_INLINED = 120
FORMS = {
    "^": "{} to the power of {}",
    "mod": "the remainder of {} divided by {}",
    "negative": "minus {}",
    "abs": "the size of {}, whatever its sign",
    "sqrt": "the square root of {}",
    "years_between": "the number of whole years from {} to {}",
    "months_between": "the number of whole months from {} to {}",
    "days_between": "the number of days from {} to {}",
    "add_days": "{1} days after {0}",
    "add_months": "{1} months after {0}",
    "length": "the number of items in {}",
    "item": "item {1} of {0}",
}
ROUNDINGS = {
    "round": "rounded",
    "round_even": "rounded (halves to even)",
    "floor": "rounded down",
    "ceil": "rounded up",
}
AGGREGATES = {"sum": "total", "mean": "average", "min": "least", "max": "greatest"}
READINGS = {"probability": "chance", "pignistic": "betting chance", "expected": "expected value"}
RELATIONS = {
    "<": ("less than", "before", ">="),
    "<=": ("at most", "on or before", ">"),
    ">": ("more than", "after", "<="),
    ">=": ("at least", "on or after", "<"),
}
"""For each order: its words for numbers, its words for dates, and its opposite."""
MATCHES = ("=", "!=", "same_text", "in", "in list")


class Phrasing(Naming):
    signs: ClassVar[Mapping[str, str]] = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}
    brackets = "[{}]"
    is_brief = False
    """The words are to serve many cases, so they leave out the arithmetic and the evidence under a figure."""
    binding: tuple[str, ...] = ()
    """The operators that need no brackets in a sum. Words have no order of precedence."""

    def __init__(self, explainer: Explainer) -> None:
        super().__init__(explainer)
        self._inlined = 0

    def definition(self, instance: Instance) -> Claim | None:
        """The expression that gives the instance its value in this case."""
        proof = self.derivations.proof(instance) if self.attributes[instance.name].concluded else None
        if proof is None or not isinstance(rule := proof.clause.source, Rule):
            return None
        return Claim(rule.conclusions[proof.clause.outcome].value, proof.bindings, proof.clause.scope)

    def taken(self, claim: Claim) -> Claim:
        """The branch that an `if` takes. The wrappers that the checks add are taken off too."""
        expression = claim.expression
        if is_apply(expression, "if"):
            for condition, branch in arms(expression):
                holds = condition is None or self.derivations.truth(
                    self.derivations.term(*claim.of(condition))
                )
                if holds is not False:
                    return self.taken(claim.of(branch)) if holds else claim
        if is_apply(expression, "rank", "figure"):
            return self.taken(claim.of(expression.operands[0]))
        return self.taken(claim.of(expression.operands[1])) if is_apply(expression, "when") else claim

    def wording(self, claim: Claim) -> Callable[..., str]:
        """How a value of the expression is shown, and one that it is compared with."""
        expression = self.taken(claim).expression
        usual = partial(value_words, self.attributes.style_of(expression))
        is_share = is_apply(
            expression, "probability", "belief", "plausibility", "pignistic", "degree", "conflict"
        )

        def readout(value: Value, is_exact: bool = False) -> str:
            if not isinstance(value, int | float):
                return usual(value)
            if is_share:
                return f"{value * 100:.10g}%" if is_exact else percentage(value)
            return f"{value:.12g}" if is_exact else grade_words(value)

        return readout if is_share or is_apply(expression, "certainty") else usual

    def amount(self, claim: Claim, is_inner: bool = False) -> str:
        """How a value is worked out: "2 times the delay (120 minutes)"."""
        claim = self.taken(claim)
        expression = claim.expression
        if isinstance(expression, Constant):
            is_share = re.fullmatch(r"[\d.]+%", expression.span.text) and not isinstance(
                expression.value, str
            )
            return expression.span.text if is_share else value_words(None, expression.value, is_exact=True)
        if isinstance(expression, Atom) and (instance := self.instance(claim)):
            return self._operand(instance, is_inner)
        if isinstance(expression, Aggregate):
            words = self._aggregate(claim, expression)
        elif isinstance(expression, Apply) and expression.type is not YES_NO and expression.operator != "if":
            words = self._operation(claim, expression)
        else:
            words = ""
        if not words:
            return self.show(self.wording(claim), self.derivations.term(*claim))
        is_one_term = is_apply(expression, ".") or (
            isinstance(expression, Aggregate) and not re.match(r"the (total|average|least|greatest) ", words)
        )
        if is_inner and is_apply(expression, *READOUTS):
            return f"{words} ({self.show(self.wording(claim), self.derivations.term(*claim))})"
        return self.brackets.format(words) if is_inner and not is_one_term else words

    def _operand(self, instance: Instance, is_inner: bool) -> str:
        if not self.attributes[instance.name].is_hidden:
            return self.named(instance)
        if self._inlined == MOST_INLINED or not (definition := self.definition(instance)):
            return self.figure(instance)
        self._inlined += 1
        words = self.amount(definition, is_inner)
        self._inlined -= 1
        return words if len(words) <= LONGEST_INLINED else self.figure(instance)

    def _operation(self, claim: Claim, call: Apply) -> str:
        operator, signs = call.operator, self.signs
        operands = [claim.of(operand) for operand in call.operands]
        if operator == "+":
            return " ".join(self._addend(each, claim, is_first=not at) for at, each in enumerate(operands))
        if operator in ("*", "/"):
            left, right = operands
            is_chain = is_apply(self.taken(left).expression, "*", "/")
            return f"{self.amount(left, not is_chain)} {signs[operator]} {self.amount(right, True)}"
        if operator in ROUNDINGS:
            digits = self.amount(operands[1]) if operands[1:] else "0"
            places = "" if digits == "0" else f" to {digits} decimal place{'s' * (digits != '1')}"
            return f"{self.amount(operands[0])}, {ROUNDINGS[operator]}{places}"
        if operator in ("min", "max"):
            return self._extreme(operator, operands)
        if operator == "quantile":
            level = self.show(lambda value: percentage(value), self.derivations.term(*operands[1]))
            return f"the {level} point {self.topic(operands[0])}"
        if operator in READOUTS:
            name = READINGS.get(operator, operator)
            given = "".join(f", given {self.proposition(each)}" for each in operands[1:])
            return f"the {name} {self.topic(operands[0])}{given}"
        if operator == "." and isinstance(field := call.operands[1], Constant):
            owner = self.instance(operands[0])
            whose = f" in {self.noun(owner)}" if owner and not self.is_helper(owner) else ""
            figure = self.show(self.wording(claim), self.derivations.term(*claim))
            return f"the {name_words(str(field.value))}{whose} ({figure})"
        if operator == "banded":
            return self._bands(operands[0])
        words = [self.amount(each, True) for each in operands]
        if operator in FORMS:
            return FORMS[operator].format(*words)
        is_written = bool(words) and call.span.text.startswith(f"{operator}(")
        # A time or a duration has no literal, so `to_time("10:00:00")` is only its value.
        is_literal = operator.startswith("to_") and all(isinstance(each, Constant) for each in call.operands)
        return f"the {name_words(operator)} of {series(words)}" if is_written and not is_literal else ""

    def _addend(self, claim: Claim, whole: Claim, is_first: bool) -> str:
        is_taken_off = is_apply(claim.expression, "negative") and not is_first
        claim = claim.of(parts(claim.expression)[0]) if is_taken_off else claim
        words = self.amount(claim, not is_apply(self.taken(claim).expression, *self.binding))
        if isinstance(claim.expression, Constant) and (money := self.attributes.style_of(whole.expression)):
            words = value_words(money, claim.expression.value, is_exact=True)
        return words if is_first else f"{self.signs['-' if is_taken_off else '+']} {words}"

    def _bands(self, rate: Claim) -> str:
        if not (instance := self.instance(rate)):
            return ""
        table = self.derivations.program.definition(instance.name).rate_table
        slices = (
            f"{value_words(None, add(end, -start))} {self.signs['*']} {shown(multiply(band.value, 100))}%"
            for band, start, end in table.slices(instance.arguments)
            if isinstance(band.value, int | float)
        )
        bands = f" {self.signs['+']} ".join(slices) or "0"
        return f"{self.amount(rate.of(parts(rate.expression)[-1]), True)} in bands: {bands}"

    def _extreme(self, operator: str, operands: Sequence[Claim]) -> str:
        bounds = [each for each in operands if isinstance(each.expression, Constant)]
        if len(operands) == 2 and len(bounds) == 1:
            amount = next(each for each in operands if each is not bounds[0])
            limit = "more" if operator == "min" else "less"
            return f"{self.amount(amount)}, but not {limit} than {self.amount(bounds[0])}"
        word = {"min": ("lesser", "least"), "max": ("greater", "greatest")}[operator][len(operands) > 2]
        return f"the {word} of {series([self.amount(each, True) for each in operands])}"

    def members(self, claim: Claim) -> Iterator[Claim]:
        """The first term of an aggregate, for each member that counts."""
        aggregate, bindings, scope = claim
        assert isinstance(aggregate, Aggregate)
        body = scope.subquery(aggregate)
        for member, holds in self.explainer.solutions(body, bindings):
            each = Claim(aggregate.terms[0], member, body.scope)
            if holds and self.has_value(self.derivations.term(*each)):
                yield each

    def _aggregate(self, claim: Claim, aggregate: Aggregate) -> str:
        if aggregate.function == "first" and aggregate.terms[1:]:
            return self._ranking(claim, aggregate)
        if aggregate.function != "count" and aggregate.function not in AGGREGATES:
            return ""
        members = list(self.members(claim))
        if aggregate.function == "sum":
            members = [each for each in members if self.choose(bool, self.derivations.term(*each))] or members
        words = [self.amount(each, True) for each in members[:MOST_LISTED]] + [""] * len(
            members[MOST_LISTED:]
        )
        if aggregate.function == "count" and members:
            noun = self._member_noun(aggregate)
            words = [f"{noun} {each}" if noun and each.isdigit() else each for each in words]
            return f"the number counted ({series(words)})"
        return f"the {AGGREGATES[aggregate.function]} of {series(words)}" if words[1:] else "".join(words)

    def _ranking(self, claim: Claim, first: Aggregate) -> str:
        """Each candidate with its first key. A later key may have broken a tie."""
        key, members = first.terms[1], list(self.members(claim))
        if not isinstance(key, Atom) or self.attributes[key.name].is_hidden or not members[1:]:
            return ""
        keys = (each.of(key) for each in members[:MOST_LISTED])
        figures = [self.show(self.wording(each), self.derivations.term(*each)) for each in keys]
        words = [f"{self.amount(each)} ({figure})" for each, figure in zip(members, figures, strict=False)]
        candidates = series(words + [""] * len(members[MOST_LISTED:]))
        order = f"{'highest' if 1 in first.descending else 'lowest'} {self.kind(self.attributes[key.name])}"
        return f"the first of {candidates}, by {order}" + " and then by a tie-break" * bool(first.terms[2:])

    def _member_noun(self, count: Aggregate) -> str:
        """What is counted, such as "person", if the condition takes it from a list."""
        counted = count.terms[0]
        for atom in atoms_in(count.condition) if isinstance(counted, Variable) else ():
            for parameter, argument in zip(
                self.attributes[atom.name].parameters, atom.arguments, strict=False
            ):
                if variables_in(argument) == variables_in(counted) and parameter in self._numbered:
                    return self._numbered[parameter][0]
        return ""

    def topic(self, claim: Claim) -> str:
        """What follows "the chance"."""
        instance = self.instance(claim)
        if instance is None and type_of(claim.expression, self.explainer.knowledge) is not YES_NO:
            return f"of an amount that depends on {self.names_in(claim)}"
        if instance is None:
            return f"that {self.proposition(claim)}"
        is_condition = self.attributes[instance.name].type is YES_NO
        return f"of {self.event(instance) if is_condition else self.noun(instance)}"

    def event(self, instance: Instance) -> str:
        """A yes/no attribute as a noun. Any word may be its name, so without a label it is quoted."""
        attribute = self.attributes[instance.name]
        if self.is_helper(instance):
            return "a further condition"
        if attribute.label:
            return self.about(attribute.label, instance) + (
                "" if inserts_of(attribute.label) else self._whose(instance)
            )
        template = says_of(attribute, True)
        return f"“{self.about(template, instance).removesuffix('.') if template else self.heading(instance)}”"

    def proposition(self, claim: Claim) -> str:
        """A condition as a clause, which does not say whether it holds."""
        expression = claim.expression
        if instance := self.instance(claim):
            return f"{self.event(instance)} holds"
        operator = expression.operator if isinstance(expression, Apply) else ""
        operands = [claim.of(part) for part in parts(expression)]
        if operator in ("and", "or"):
            clauses = [
                f"[{self.proposition(each)}]"
                if is_apply(each.expression, "and", "or")
                else self.proposition(each)
                for each in operands
            ]
            return f" {operator} ".join(clauses)
        if operator == "not":
            return f"it is not so that [{self.proposition(operands[0])}]"
        if operator in (*RELATIONS, "=", "same_text", "!=", "in", "between", "is", "is_at_random"):
            subject, *others = map(self.taken, operands)
            instance = self.instance(subject)
            # A variable is most often a value that the rule ranges over, as in `colour = C`.
            has_secret = operator in MATCHES and any(
                self.is_secret(each) for each in operands[1:] if not isinstance(each.expression, Variable)
            )
            if instance and not (has_secret or self.attributes[instance.name].is_hidden):
                opening = f"{self.noun(instance)} {self.verb(instance)}"
                return f"{opening} {self._predicate(operator, subject, others)}"
        return f"a condition on {self.names_in(claim)} holds"

    def names_in(self, claim: Claim) -> str:
        attributes = (self.attributes[atom.name] for atom in atoms_in(claim.expression))
        return series(list(dict.fromkeys(self.kind(a) for a in attributes if not a.is_hidden))) or "the case"

    def _predicate(self, operator: str, subject: Claim, others: Sequence[Claim]) -> str:
        words = [self._limit(subject, each) for each in others]
        if operator in RELATIONS:
            return f"{RELATIONS[operator][self.is_dated(subject)]} {words[0]}"
        if operator in ("is", "is_at_random"):
            return " ".join([*words[1:], words[0]])
        if operator == "between":
            return f"from {words[0]} to {words[1]}"
        return "not " * (operator == "!=") + series(words, "or")

    def _limit(self, subject: Claim, limit: Claim) -> str:
        if isinstance(limit.expression, Constant):
            return self.wording(subject)(limit.expression.value, is_exact=True)
        if (instance := self.instance(limit)) and not self.attributes[instance.name].is_hidden:
            return self.named(instance) if self.has_value(self.term(instance)) else self.noun(instance)
        term = self.derivations.term(*limit) if self.derivations.is_bound(*limit) else None
        return self.show(self.wording(subject), term) if self.has_value(term) else "a figure not yet known"

    def is_dated(self, claim: Claim) -> bool:
        return type_of(claim.expression, self.explainer.knowledge).name.startswith("date")
