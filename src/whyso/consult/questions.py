"""An input, with all that a prompt or a form needs to ask for it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any

from whyso.consult.entries import plain
from whyso.engine.answers import Answers
from whyso.engine.engine import Engine, Goals, goals_for
from whyso.engine.inspector import CaseInspector
from whyso.evaluate.causes import undecided_parts
from whyso.explain.derivations import Derivations
from whyso.explain.phrases import about, amount_text
from whyso.explain.tree import Explanation
from whyso.explain.words import article, capitalised, is_or_are, name_words, series, value_words
from whyso.ground.nodes import Input, Node, Readout, Term
from whyso.ground.program import Bindings
from whyso.ground.tabling import run
from whyso.language.errors import CaseError
from whyso.language.expressions import Expression, Variable
from whyso.language.figures import currency_sign
from whyso.language.graphs import reachable
from whyso.language.model import Attribute
from whyso.language.sentences import inserts_of
from whyso.language.types import ANY, EXACT_TEXT, NUMBER, YES_NO, Listed, Number, OneOf, Type, shown
from whyso.language.types.any_value import TYPES
from whyso.language.types.notation import number_readings
from whyso.language.values import Instance

NOT_KNOWN = "(not known)"


class Question:
    """One question of a consultation, with all that a front end needs to ask it."""

    def __init__(
        self,
        engine: Engine,
        goals: Goals,
        answers: Answers,
        instance: Instance,
        why: Callable[[], Explanation],
        answered: Collection[Instance],
    ) -> None:
        self._engine = engine
        self._goals = goals
        self._answers = answers
        self._instance = instance
        self._why = why
        self._answered = answered
        self.attribute: Attribute = engine.knowledge.attributes[instance.name]
        assert self.attribute.asking is not None
        self._asking = self.attribute.asking
        self.name = str(instance)
        """Its key in a case."""
        self.is_list = self._asking.is_list
        """Whether it asks for the members of an `ask all` list."""
        self.kind = "list" if self.is_list else self.attribute.type.name
        """Its type's keyword, such as `yes/no`, `one of`, `number` or `list of`; and `list` for `ask all`."""
        self.with_certainty = self._asking.with_certainty
        """Whether the answer may come with a certainty factor."""
        self.unit = self.attribute.unit
        """The unit of the answer, or empty text."""
        self.cost = self._asking.cost
        """How much trouble the question is: its `cost` option."""
        self.choices = [] if self.is_list else [shown(value) for value in self.attribute.type.values]
        """The answers to choose from, if the type lists them."""
        self.labels = {shown(value): label for value, label in self.attribute.labels.items()}
        """The author's words for those choices that have them."""

    @cached_property
    def text(self) -> str:
        """The wording. Where the author wrote no question, it is made from the label or the name."""
        attribute = self.attribute
        if attribute.has_question:
            return self._filled_in(self._asking.text)
        noun = self._filled_in(attribute.label) or name_words(attribute.name)
        owners = "" if inserts_of(attribute.label) else series(list(map(shown, self._instance.arguments)))
        whose = owners and f" for {owners}"
        if self.is_list:
            return f"What is on the list “{noun}”{whose}?"
        if attribute.is_decision:
            return f"What did you decide on “{noun.rstrip('?')}”{whose}?"
        if attribute.type is YES_NO:
            return f"{capitalised(noun)}{whose}?"
        return f"What {is_or_are(noun)} {article(attribute.label or noun)}{noun}{whose}?"

    @cached_property
    def advice(self) -> str:
        """If it asks what was decided, the best option and why. Empty until that decision is due."""
        attribute, engine = self.attribute, self._engine
        if not attribute.is_in_sequence or len(self._instance.arguments) < len(attribute.parameters):
            return ""
        (answer,) = engine.answer(
            goals_for(engine.knowledge, self._instance), self._answers.run.batch
        ).values()
        if answer.value is None or not (payoffs := answer.payoffs):
            return ""
        words = {option: value_words(attribute, option) for option in payoffs}
        others = [
            f"{amount_text(p)} for {words[o]}"
            for o, p in payoffs.items()
            if o != answer.value and p is not None
        ]
        noun, against = (
            "cost" if attribute.minimises else "payoff",
            f", against {series(others)}" * bool(others),
        )
        best = amount_text(payoffs[answer.value] or 0)
        return f"The advice is {words[answer.value]}: its expected {noun} is {best}{against}."

    @cached_property
    def help(self) -> str:
        """The author's longer explanation, or empty text."""
        return self._filled_in(self._asking.help)

    @cached_property
    def page(self) -> str:
        """The heading of the page that it shares with other questions, if it has one."""
        return self._filled_in(self._asking.page)

    @cached_property
    def prerequisites(self) -> list[Instance]:
        """The inputs that its wording shows, and that have not been asked yet."""
        bindings: Bindings = dict(zip(self.attribute.parameters, self._instance.arguments, strict=False))
        inserts = (insert for sentence in self._asking.sentences for insert in inserts_of(sentence))
        expressions = (each.expression for each in inserts if not isinstance(each.expression, Variable))
        return [
            i for each in expressions for i in self._unasked(self._derivations.shown_term(each, bindings))
        ]

    @cached_property
    def why(self) -> Explanation:
        """Why it is asked: the chain of rules from a goal, or what each reply would do."""
        return self._why()

    @cached_property
    def plain_why(self) -> Explanation:
        """The same in everyday words, for whoever is asked."""
        from whyso.consult.reasons import in_plain_words

        return in_plain_words(self.why, self._goals.goals[0], self._answers)

    @cached_property
    def applies(self) -> bool | None:
        """Whether its `only if` holds, or None if that is not known yet."""
        if self._asking.only_if is None:
            return True
        if len(self._instance.arguments) != len(self.attribute.parameters):
            return None
        inspector = self._inspector
        value = inspector.see(run(inspector.grounder.applies(self.attribute, self._instance.arguments))).value
        return None if value is None else bool(value)

    @property
    def expects(self) -> str:
        """What kind of answer is wanted, in a few words."""
        if not self.with_certainty:
            return self._plain_answers()
        example = "yes" if self.attribute.type is YES_NO else self.choices[0]
        return f'{self._plain_answers()}, with a certainty if unsure, as in "{example} 0.8"'

    def read(self, reply: object) -> Any:
        """The reply as plain JSON, or a `CaseError` if it does not fit. A label selects its choice."""
        if isinstance(reply, str) and (word := reply.strip().casefold()) not in map(
            str.casefold, self.choices
        ):
            labelled = [choice for choice, label in self.labels.items() if label.casefold() == word]
            reply = labelled[0] if len(labelled) == 1 else reply
        if isinstance(reply, str) and self.kind == NUMBER.name:
            reply = self._typed_number(
                re.sub(rf"(?<=[\d\s]){re.escape(self.unit)}$", "", reply.strip()).strip()
            )
        return plain(self._engine.cases, self._instance, reply)

    def _typed_number(self, text: str) -> str:
        """Where a person means something other than a cell of a table would."""
        # In a ledger 25- is minus 25. A person may as well mean "25 and over", or not have finished.
        if re.search(r"\d-$", text) and number_readings(text):
            hint = f"write {text[:-1]}, or -{text[:-1]} for less than nothing"
            raise CaseError(f'"{text}" ends with a dash', hint=hint).at(self.name)
        sign, decimals = currency_sign(self.unit), self.attribute.decimals
        # Money that is counted in pence or cents has no third decimal, so 11,200 cannot be 11.2.
        has_cents = sign == "£" if decimals is None else bool(sign) and decimals <= 2
        is_grouped = has_cents and re.fullmatch(r"\D*[1-9]\d{0,2},\d{3}\D*", text)
        return text.replace(",", "") if is_grouped else text

    def to_dict(self) -> dict[str, Any]:
        """All but `why`. The `parameters` are the parts of a list's member, or arguments still to name."""
        attribute = self.attribute
        parameters = list(zip(attribute.parameters, attribute.parameter_types, strict=True))
        return {
            "name": self.name,
            "text": self.text,
            "help": self.help,
            **({"page": self.page} if self.page else {}),
            **({"advice": self.advice} if self.advice else {}),
            **_described(attribute.type, self.choices, self.labels),
            "kind": self.kind,
            "unit": self.unit,
            "with_certainty": self.with_certainty,
            "parameters": [
                {"name": name, **_described(declared, list(map(shown, declared.values)), {})}
                for name, declared in parameters[len(self._instance.arguments) :]
            ],
            "cost": self.cost,
            "applies": self.applies,
            "expects": self.expects,
        }

    def list_schema(self) -> dict[str, Any]:
        """For a list, the JSON Schema of its members, with the inputs that each may have as an object."""
        from whyso.tables.member_schema import list_schema

        return list_schema(self.attribute, self._engine.knowledge, len(self._instance.arguments))

    def record_schemas(self) -> dict[str, dict[str, Any]]:
        """For a field of an input, the name and the JSON Schema of the object that may give it."""
        from whyso.tables.member_schema import structure_of, value_schema

        knowledge = self._engine.knowledge
        whole = structure_of(self.attribute, knowledge)
        key = str(self._instance._replace(name=whole.name))
        return {key: value_schema(whole, knowledge)} if whole.is_structured else {}

    def __repr__(self) -> str:
        return f"Question({self.name!r}, {self.text!r})"

    def _plain_answers(self) -> str:
        attribute = self.attribute
        if self.is_list:
            wanted = attribute.parameters[len(self._instance.arguments) :]
            parts = ", ".join(wanted)
            return f'{parts}; {parts}; ... or "none"' if len(wanted) > 1 else 'a list with commas, or "none"'
        if attribute.type is YES_NO or not self.choices:
            return attribute.type.expects + (f", in {self.unit}" if self.unit else "")
        choices = " / ".join(f"{c} ({self.labels[c]})" if c in self.labels else c for c in self.choices)
        ranges = attribute.type.ranges if isinstance(attribute.type, Listed) else None
        return f"{ranges.members.expects}, or {choices}" if ranges else choices

    @cached_property
    def _derivations(self) -> Derivations:
        return Derivations(self._inspector)

    @cached_property
    def _inspector(self) -> CaseInspector:
        answers, goal = self._answers, self._goals.goals[0]
        return CaseInspector(answers.program, goal, answers.run.batch.case(0), answers.limits)

    def _unasked(self, term: Term) -> list[Instance]:
        inspector = self._inspector
        if not isinstance(term, Node) or inspector.see(term).value is not None:
            return []

        def parts(node: Node) -> list[Node]:
            return [] if isinstance(node, Readout) else undecided_parts(inspector.ground_case.run, node, 0)

        inputs = (node.instance for node in reachable([term], parts) if isinstance(node, Input))
        return [instance for instance in inputs if instance not in self._answered]

    def _filled_in(self, template: str) -> str:
        def value_of(expression: Expression, bindings: Bindings) -> object:
            term = self._derivations.shown_term(expression, bindings)
            value = self._inspector.see(term).value
            is_past_asking = value is None and isinstance(term, Node) and not self._unasked(term)
            return NOT_KNOWN if is_past_asking else value

        return about(template, self.attribute, self._instance, value_of)


def _described(declared: Type, choices: list[str], labels: dict[str, str]) -> dict[str, Any]:
    return {
        "kind": declared.name,
        "choices": [{"value": choice, "label": labels.get(choice, choice)} for choice in choices],
        "low": declared.low,
        "high": declared.high,
        "whole": declared.whole,
    }


def described_type(described: Mapping[str, Any]) -> Type:
    """The type of a question or a parameter in `Question.to_dict`, with any listed values as text."""
    if described["kind"] == NUMBER.name:
        return Number(described["whole"], described["low"], described["high"])
    from whyso.language.types.times import TEMPORAL_TYPES

    bases = {base.name: base for base in (*TYPES.values(), ANY, EXACT_TEXT)} | TEMPORAL_TYPES
    return bases.get(described["kind"]) or OneOf(choice["value"] for choice in described["choices"])
