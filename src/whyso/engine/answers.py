"""`Answer` and `Answers`, as users see them. Whatever a plain query does not need is imported on use."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from whyso.engine.answered_cases import AnsweredCase
from whyso.engine.readings import as_json, plain, reader_for, reader_of
from whyso.ground.backward.goals import GroundGoal
from whyso.ground.nodes import Node, Term
from whyso.language.errors import Error, LimitError, listed, suggestion
from whyso.language.expressions import Atom
from whyso.language.figures import PLAIN, Style
from whyso.language.functions import as_printed
from whyso.language.model import Attribute
from whyso.language.types import Value
from whyso.language.types.exact import Approximate, ratio_of
from whyso.language.values import Instance
from whyso.tables.columns import UNKNOWN

if TYPE_CHECKING:
    from fractions import Fraction

    from whyso.engine.counterfactuals import Change
    from whyso.engine.estimates import Estimate
    from whyso.engine.information import ValueOfInformation
    from whyso.engine.reasons import Reasons
    from whyso.engine.risk import RiskProfile
    from whyso.explain.plain.view import PlainView
    from whyso.explain.plain.worksheet import Worksheet
    from whyso.explain.policies import Policy
    from whyso.explain.tree import Explanation
    from whyso.measures.probability.evidence import Conflict
    from whyso.measures.probability.histograms import Histogram
    from whyso.measures.probability.parameters import Sensitivity


class NoSuchField(Error, AttributeError):
    """The answer is of another measure."""


class NoSuchGoal(Error, KeyError):
    """The goal was not asked for."""


class Answer:
    """What is known of one goal. A measure that cannot be given yet is None.

    Only the measures named in `fields` may be read. The others raise an error.
    """

    __slots__ = ("_answers", "_goal", "_read", "_reader")

    def __init__(self, answers: Answers, goal: GroundGoal) -> None:
        self._answers = answers
        self._goal = goal
        self._reader = reader_for(goal.measure, goal.is_quantity)
        self._read: dict[str, Any] = {}

    @property
    def goal(self) -> str:
        """The goal as it was typed, with any variables filled in."""
        return self._goal.key

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of its measures, such as `value` or `probability`."""
        return self._reader.fields

    @property
    def value(self) -> Any:
        """The value of a certain goal, or None if it has none or is not decided.

        A list is a `list`, a record a `dict`, and a fraction the nearest float: see `exact`.
        """
        return plain(self._field("value"))

    @property
    def exact(self) -> Fraction | None:
        """The value as a fraction. None if it is approximate, is not a number, or cannot be given yet."""
        from fractions import Fraction

        self._field("value")
        value = held_value(self)
        if isinstance(value, bool | Approximate) or not isinstance(value, int | float):
            return None
        return Fraction(*ratio_of(value))

    @property
    def probability(self) -> Any:
        """One number for a yes/no attribute or a condition, and otherwise a map from value to number."""
        return plain(self._field("probability"))

    @property
    def mean(self) -> Any:
        """The mean of a quantity with a distribution, or of a number that is computed from one."""
        return self._field("mean")

    @property
    def sd(self) -> Any:
        """The standard deviation that goes with `mean`."""
        return self._field("sd")

    @property
    def certainty(self) -> Any:
        """The certainty factor, from -1 to 1, laid out like `probability`. A map leaves out zeros."""
        return plain(self._field("certainty"))

    @property
    def degree(self) -> Any:
        """The fuzzy degree of truth, from 0 to 1, laid out like `probability`."""
        return plain(self._field("degree"))

    @property
    def belief(self) -> Any:
        """The mass of the sets in which it must hold, laid out like `probability`."""
        return plain(self._field("belief"))

    @property
    def plausibility(self) -> Any:
        """The mass of the sets in which it may hold, laid out like `probability`."""
        return plain(self._field("plausibility"))

    @property
    def pignistic(self) -> Any:
        """The probability that results when each mass is shared equally among the values of its set."""
        return plain(self._field("pignistic"))

    @property
    def conflict(self) -> Any:
        """The mass that the sources gave to no value at all, before Dempster's rule scaled it away."""
        return self._field("conflict")

    @property
    def error(self) -> Any:
        """The standard error of an estimate, laid out like it, or by field if it has several. None if exact.

        For a value that is not a number, it is the share of the margin of error in which it is otherwise.
        """
        answers, term = self._answers, self._goal.term
        if answers.exact or not isinstance(term, Node) or answers.run.state_at(term, 0) == UNKNOWN:
            return None
        if self.fields[0] != "value" and self._field(self.fields[0]) is None:
            return None
        return answers.margins.of_answer(self._goal, self._figures)

    @property
    def payoffs(self) -> dict[Value, Value | None] | None:
        """For a decision, the expected payoff of each option; otherwise None."""
        run = self._answers.run
        values = {option: run.column(payoff).value_at(0) for option, payoff in self._payoffs.items()}
        return {option: plain(as_printed(v)) for option, v in values.items()} or None

    @property
    def payoff_errors(self) -> dict[Value, float] | None:
        """The standard error of each payoff, if any is a numerical estimate; otherwise None."""
        return None if self._answers.exact else self._answers.margins.of_payoffs(self._payoffs)

    @property
    def _payoffs(self) -> Mapping[Value, Term]:
        goal = self._goal
        for instance, options in self._answers.plan.payoffs.items():
            if instance.name == getattr(goal.goal.expression, "name", "") and (
                not instance.arguments or str(self._answers.named(instance)) == goal.key
            ):
                return options
        return {}

    @property
    def minimises(self) -> bool:
        """Whether it is a decision whose `payoffs` are costs."""
        attribute = self._attribute
        return attribute is not None and attribute.minimises

    @property
    def policy(self) -> Policy | None:
        """For a decision that waits for what it will know, the option to take for each outcome of that."""
        if not (self._attribute and self._attribute.is_in_sequence and self.value is None):
            return None
        if "policy" not in self._read:
            decision = self._decision
            try:
                self._read["policy"] = decision and self._answers.inspector.policy(decision)
            except LimitError:
                if not self._answers.is_under_way:
                    raise
                self._read["policy"] = None
        policy: Policy | None = self._read["policy"]
        return policy

    def risk_profiles(self) -> dict[Value, RiskProfile]:
        """For a decision, the distribution of each option's payoff."""
        from whyso.engine.risk import risk_profiles

        return risk_profiles(self._answers.inspector, self._goal, self._weighed("risk profile"))

    def value_of_information(self) -> ValueOfInformation:
        """For a decision, what it is worth to know each finding first, and to know everything."""
        from whyso.engine.information import value_of_information

        answers, decision = self._answers, self._weighed("value of information")
        applying = [
            finding._replace(instance=answers.named(finding.instance))
            for finding in answers.plan.evidence.findings
            if answers.run.column(finding.applies).value_at(0) is True
        ]
        return value_of_information(answers.inspector, decision, applying)

    def _weighed(self, wanted: str) -> Instance:
        """The decision, if it is still to be taken and has payoffs. The errors say what was `wanted`."""
        decision, payoffs = self._decision, self.payoffs
        if decision is None:
            raise Error(f"{self.goal} has no {wanted}", hint="ask about a decision")
        if self._answers.inspector.case.given(decision)[0] or (self.value is not None and not payoffs):
            raise Error(
                f"{self.goal} is already taken, so it has no {wanted}", hint="leave it out of the case"
            )
        if not payoffs or None in payoffs.values():
            raise Error(f"{self.goal} has no {wanted} yet", hint=f"give {listed(self.missing)}")
        return decision

    @property
    def _attribute(self) -> Attribute | None:
        expression = self._goal.goal.expression
        return (
            self._answers.program.knowledge.attributes[expression.name] if type(expression) is Atom else None
        )

    @property
    def _decision(self) -> Instance | None:
        attribute = self._attribute
        return self._answers.inspector.instance(self._goal) if attribute and attribute.is_decision else None

    @property
    def missing(self) -> list[str]:
        """The unanswered inputs that may still change the answer, or make a requirement refuse the case."""
        required = self._answers.open_requirements.values()
        return [str(self._answers.named(each)) for each in dict.fromkeys(chain(self._awaited, *required))]

    @property
    def is_settled(self) -> bool:
        """Whether no further input can change it, although a requirement may still refuse the case."""
        return not self._awaited

    @property
    def _awaited(self) -> list[Instance]:
        answers, term = self._answers, self._goal.term
        return [] if answers.is_decided(term) else answers.missing_inputs.missing(term)

    @property
    def unit(self) -> str:
        """The attribute's `unit`, or empty text."""
        return self._style.unit

    @property
    def decimals(self) -> int | None:
        """The attribute's `decimals`: how many places `shown` has. None if it states none."""
        return self._style.decimals

    @property
    def shown(self) -> str:
        """The value with its unit and decimals, such as `£1,056.50 a month`. Empty if there is none."""
        if (estimate := self._estimate) and (text := estimate.amount_text):
            return text
        value = self._field("value") if "value" in self.fields else None
        return "" if value is None else self._style.text(value)

    @property
    def _style(self) -> Style:
        return attribute.style if (attribute := self._attribute) else PLAIN

    def shares(self) -> list[tuple[str, float, str]]:
        """The answer as the bars of a chart.

        Each bar is a label (empty if there is only one number), a length from 0 to 1, and the figure as text.
        """
        shares, error = self._reader.shares(self._answers.run, self._goal), self.error
        if error is None or len(self.fields) > 1:
            return shares
        errors = as_json(error) if isinstance(error, dict) else {"": error}
        return [(label, p, f"{figure} ± {errors.get(label, 0):.2g}") for label, p, figure in shares]

    def histogram(self) -> Histogram | None:
        """For a quantity that is uncertain, the chances of bins that cover nearly all of it."""
        if "mean" not in self.fields or not isinstance(term := self._goal.term, Node):
            return None
        from whyso.measures.probability.histograms import histogram

        return histogram(self._answers.run.posterior_of(term), term)

    @property
    def sentence(self) -> str:
        """The result in everyday words, such as `You get $264.`"""
        from whyso.explain.words import as_sentence

        return " ".join(as_sentence(part) for part in (plain_view(self).sentence(), self._caveat) if part)

    @property
    def _caveat(self) -> str:
        return estimate.caveat if (estimate := self._estimate) else ""

    def worksheet(self) -> Worksheet:
        """How an amount is computed, line by line. It has no rows for any other answer."""
        from whyso.explain.plain.worksheet import worksheet_of

        return worksheet_of(plain_view(self))

    def explain(self, full: bool = False, *, plain: bool = False) -> Explanation:
        """How the answer comes about, or why it does not. In `full`, also what would change it.

        A `plain` reason has only the facts that decide it, in sentences for whoever it is about.
        """
        answers = self._answers
        if plain and full:
            raise Error("an explanation cannot be both plain and full", hint="ask for each in turn")
        if plain:
            return self._noted(
                plain_view(self).reason(list(map(answers.named, self._awaited))), is_plain=True
            )
        unchecked = {each: list(map(answers.named, own)) for each, own in answers.open_requirements.items()}
        return self._noted(self._reasons().explain(full, unchecked))

    def _noted(self, top: Explanation, is_plain: bool = False) -> Explanation:
        from whyso.explain.tree import Explanation, Role
        from whyso.explain.words import as_sentence

        # Explanations do not use the method that a query names.
        if self._answers.run.solver or not (caveat := self._caveat):
            return top
        note = Explanation(Role.NOTE, as_sentence(caveat) if is_plain else caveat)
        return top.over(lambda: [note, *top.because])

    def what_would_change(self) -> list[Change]:
        """For a certain conclusion, the smallest changes of the case that were found to alter it."""
        return [change._replace(value=plain(change.value)) for change in self._reasons().changes()]

    def conflicting_findings(self) -> list[Conflict]:
        """Under chance, the findings that the others make at most half as likely. The worst comes first."""
        return self._reasons().conflicts()

    def sensitivities(self, most: int = 10) -> list[Sensitivity]:
        """The chances in the model that most move the probability of yes, or of the leading value."""
        return self._reasons().sensitivities(most)

    def to_dict(self) -> dict[str, Any]:
        """The answer as JSON values, as `whyso query --json` prints it."""
        fields = {field: as_json(self._field(field)) for field in self.fields}
        extras = {"error": self.error, "payoffs": self.payoffs, "payoff_errors": self.payoff_errors}
        for name, extra in extras.items():
            if extra is not None:
                fields[name] = as_json(extra)
        if (policy := self.policy) is not None:
            fields["policy"] = policy.to_list()
        fields["missing"] = self.missing
        return fields

    def __str__(self) -> str:
        text = self._reader.text(self._answers.run, self._goal, self._style)
        return estimate.answer_text(self.goal, text) if (estimate := self._estimate) else text

    @property
    def _estimate(self) -> Estimate | None:
        if (error := self.error) is None:
            return None
        from whyso.engine.estimates import Estimate

        figures = self._figures
        # A listed number, such as an option of a decision, is right or wrong but has no error of its own.
        if "value" in figures and self._attribute and self._attribute.type.values:
            figures["value"] = str(figures["value"])
        return Estimate(figures, error, self._style)

    @property
    def _figures(self) -> dict[str, Any]:
        return {field: self._field(field) for field in self.fields}

    def __repr__(self) -> str:
        fields = ", ".join(f"{field}={getattr(self, field)!r}" for field in self.fields)
        return f"Answer({self.goal!r}, {fields})"

    def __bool__(self) -> bool:
        raise Error(f"an answer is neither true nor false: {self.goal}", hint=f"read its .{self.fields[0]}")

    def _held(self) -> Value | None:
        return self._answers.run.column(self._goal.term).value_at(0)

    def _reasons(self) -> Reasons:
        from whyso.engine.reasons import Reasons

        answers = self._answers
        return Reasons(answers.program, answers.limits, answers.case, self._goal)

    def _field(self, field: str) -> Any:
        read, reader = self._read, self._reader
        if field in read:
            return read[field]
        if field not in reader.fields:
            raise NoSuchField(
                f"the answer for {self.goal} has no {field}", hint=f"read its .{self.fields[0]}"
            )
        found = read[field] = reader.field(self._answers.run, self._goal, field)
        return found


def plain_view(answer: Answer) -> PlainView:
    return answer._reasons().plain({name: x for name, x in answer._figures.items() if name != "value"})


def held_value(answer: Answer) -> Value | None:
    """The value of a certain answer as the language holds it, with every digit."""
    return answer._held()


class Answers(AnsweredCase, Mapping[str, Answer]):
    """A mapping from each goal, as typed, to its answer."""

    @property
    def exact(self) -> bool:
        """Whether every chance was computed exactly. If not, each estimate has an `error`."""
        solver = self.run.solver
        return all(each.exact and (solver is None or solver.exact) for each in self.run.posteriors)

    @property
    def method(self) -> dict[str, Any]:
        """How an approximate method fared: its samples or sweeps, whether it converged, and any warning."""
        if self.exact:
            return {}
        from whyso.engine.estimates import method_report

        return method_report(self.run.posteriors, self._close_calls())

    def _close_calls(self) -> list[str]:
        """The goals, other than numbers, whose value could be different within the error."""
        close = [
            key
            for key, answer in self.items()
            if answer.fields == ("value",) and type(answer.value) not in (int, float) and answer.error
        ]
        # A guard is a decision or an argument that the rest of the plan takes as settled.
        if not close and any(self.margins.is_close(node) for node, _ in self.plan.guards):
            return ["a choice that the answers rest on"]
        return close

    @property
    def ruled_out(self) -> dict[str, Answer]:
        """The instances of goals with variables that came out no, and so are not among the answers.

        Those about someone in the model's facts may be other people's business, so they are here only if
        the author has written `says no` for them.
        """
        from whyso.engine.ruled_out import disclosable

        goals = (goal for key, goal in self.goals.items() if key not in self._keys)
        return {each.key: Answer(self, each) for each in disclosable(goals, self.program.knowledge)}

    def __getitem__(self, key: str) -> Answer:
        goal = self.goals.get(key)
        if goal is None or (goal.is_instance and key not in self._keys):
            goal = self._near(key)
        return Answer(self, goal)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def to_dict(self) -> dict[str, Any]:
        """The answers as JSON values, as `whyso query --json` prints them."""
        answers = {key: self[key].to_dict() for key in self._keys}
        if self.exact:
            return {"answers": answers, "exact": True}
        return {"answers": answers, "exact": False, "method": self.method}

    def to_frame(self, library: str = "polars") -> Any:
        """A row for each goal and value, and a column for each field, as "polars" or "pandas"."""
        from whyso.engine.answer_frames import answers_frame

        found = {}
        for key, answer in self.items():
            found[key] = answer._figures
            extras = {"error": answer.error, "payoff": answer.payoffs}
            found[key] |= {name: extra for name, extra in extras.items() if extra is not None}
        return answers_frame(found, library)

    def __repr__(self) -> str:
        return f"Answers({', '.join(map(repr, self.values()))})"

    @cached_property
    def _keys(self) -> dict[str, None]:
        return {key: None for key, goal in self.goals.items() if not (goal.is_instance and self._is_no(goal))}

    def _is_no(self, goal: GroundGoal) -> bool:
        return reader_of(goal).is_no(self.run, goal) and not self._may_change(goal)

    def _may_change(self, goal: GroundGoal) -> list[Instance]:
        plan = self.plan
        return self.missing_inputs.missing(goal.term) if plan.inferences or plan.may_be_silent else []

    def _near(self, key: str) -> GroundGoal:
        """The goal that differs only in spaces or letter case."""

        def bare(text: str) -> str:
            return "".join(str(text).split()).casefold()

        found = [other for other in self._keys if bare(other) == bare(key)]
        if len(found) != 1:
            hint = (
                suggestion(str(key), self._keys) or f"the answers are for {listed(self._keys) or 'nothing'}"
            )
            raise NoSuchGoal(f'there is no answer for "{key}"', hint=hint)
        return self.goals[found[0]]
