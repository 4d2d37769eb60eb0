"""What an instance is called, and a sentence that gives its value in one case."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

from whyso.explain.phrases import says_of
from whyso.explain.plain.money import Styled
from whyso.explain.proofs import Explainer
from whyso.explain.tree import Claim
from whyso.explain.words import article, capitalised, is_or_are, name_words, series, value_words
from whyso.ground.nodes import Node, Term, is_uncertain
from whyso.ground.program import Bindings, Clause
from whyso.ground.tabling import run
from whyso.language.expressions import Atom, Variable, atoms_in, variables_in
from whyso.language.figures import currency_sign
from whyso.language.model import Attribute, Origin
from whyso.language.sentences import Insert, inserts_of, pieces_of
from whyso.language.types import YES_NO
from whyso.language.values import Instance
from whyso.tables.members import is_list

T = TypeVar("T")

MOST_LEVELS = 3
PARTICIPLE = r"(?i)([^e]ed|born|kept|paid|held|spent|sold|bought|made|sent|left|taken|given)$"


class Naming:
    """Every figure goes through `show`, and every choice of words that rests on a figure through `choose`."""

    def __init__(self, explainer: Explainer) -> None:
        self.explainer = explainer
        self.derivations = explainer.derivations
        self.attributes = Styled(explainer.knowledge.attributes)

    def show(self, wording: Callable[..., str], *terms: Term) -> str:
        return wording(*map(self.value, terms))

    def choose(self, choice: Callable[[Any], T], term: Term) -> T:
        return choice(self.value(term))

    def miss(self, measure: Callable[[Any, Any], float], term: Term, limit: Term) -> float:
        return measure(self.value(term), self.value(limit))

    def value(self, term: Term) -> Any:
        return None if is_uncertain(term) else self.explainer.inspector.see(term).value

    def has_value(self, term: Term) -> bool:
        return self.value(term) is not None

    def term(self, instance: Instance) -> Term:
        return run(self.explainer.grounder.instance(*instance))

    def instance(self, claim: Claim) -> Instance | None:
        atom, bindings, scope = claim
        return self.derivations.instance(atom, bindings, scope) if isinstance(atom, Atom) else None

    @cached_property
    def varying(self) -> set[str]:
        """The attributes whose values can differ from case to case."""
        grounder = self.explainer.grounder
        given = [instance.name for instance in self.explainer.inspector.case.shape.stated]
        attributes = self.explainer.knowledge.attributes.values()
        open_ended = [a.name for a in attributes if a.asking or a.measure != "certain" or a.is_decision]
        return grounder.program.dependencies.resting_on([*given, *open_ended, *grounder.lists])

    def is_fixed(self, claim: Claim) -> bool:
        """Whether it rests only on the model's facts and constants, and so is the same in every case."""
        if any(isinstance(claim.bindings.get(name), Node) for name in variables_in(claim.expression)):
            return False
        return not any(atom.name in self.varying for atom in atoms_in(claim.expression))

    def is_hidden(self, claim: Claim) -> bool:
        return any(self.attributes[atom.name].is_hidden for atom in atoms_in(claim.expression))

    def is_secret(self, claim: Claim) -> bool:
        """Whether it is hidden, or is taken from a row of facts, which may be about someone else."""
        return self.is_hidden(claim) or (bool(variables_in(claim.expression)) and self.is_fixed(claim))

    def figure(self, instance: Instance) -> str:
        attribute = self.attributes[instance.name]
        is_word = attribute.type is YES_NO or attribute.type.values
        return (self.choose if is_word else self.show)(partial(value_words, attribute), self.term(instance))

    def bare_figure(self, instance: Instance) -> str:
        """With its currency sign, but no other unit."""
        attribute = self.attributes[instance.name]
        return self.show(
            partial(value_words, attribute._replace(unit=currency_sign(attribute.unit))), self.term(instance)
        )

    def sentence(self, template: str, bindings: Bindings) -> str:
        """An author's sentence, with its braces filled in."""
        text = ""
        for piece in pieces_of(template):
            text += piece if isinstance(piece, str) else self._insert(piece, bindings, text)
        return text

    def _insert(self, insert: Insert, bindings: Bindings, before: str) -> str:
        expression = insert.expression
        if isinstance(expression, Variable) and expression.name in bindings:
            term, noun = bindings[expression.name], self._numbered.get(expression.name)
            if noun and isinstance(term, int) and not before.lower().rstrip().endswith(noun):
                return f"{noun[0]} {term}"
        else:
            term = self.derivations.shown_term(expression, bindings)
        if not self.has_value(term):
            return name_words(next((atom.name for atom in atoms_in(expression)), insert.text))
        attribute = self.attributes[expression.name] if isinstance(expression, Atom) else None
        return self.show(partial(value_words, attribute and attribute._replace(unit=""), is_exact=True), term)

    def about(self, template: str, instance: Instance) -> str:
        parameters = self.attributes[instance.name].parameters
        return self.sentence(template, dict(zip(parameters, instance.arguments, strict=False)))

    @cached_property
    def _numbered(self) -> dict[str, tuple[str, str]]:
        """Members may have numbers for names. For each list's parameter, the nouns that may precede one."""
        lists = [a for a in self.attributes.values() if is_list(a) and len(a.parameters[-1]) > 1]
        named = (
            a for a in reversed(lists) if not a.parameter_types[-1].values and not a.parameter_types[-1].whole
        )
        return {a.parameters[-1]: (name_words(a.parameters[-1]), name_words(a.name)) for a in named}

    def noun(self, instance: Instance) -> str:
        """Such as "the wage of Ann"."""
        if self.is_helper(instance):
            return "a further value"
        label = self.attributes[instance.name].label
        words = self.about(label, instance) if label else name_words(instance.name)
        return article(label or words) + words + ("" if inserts_of(label) else self._whose(instance))

    def is_helper(self, instance: Instance) -> bool:
        """Whether it is hidden. An input that is hidden is still the reader's own answer."""
        attribute = self.attributes[instance.name]
        return attribute.is_hidden and not attribute.asking

    def heading(self, instance: Instance) -> str:
        """The same without "the"."""
        return self.noun(instance).removeprefix("the ")

    def _whose(self, instance: Instance) -> str:
        attribute, words = self.attributes[instance.name], []
        for place, argument in enumerate(instance.arguments):
            is_number = isinstance(argument, int | float) and not isinstance(argument, bool)
            parameter = self._parameter(attribute, place, MOST_LEVELS) if is_number else ""
            words.append(f"{name_words(parameter)} {value_words(None, argument)}".lstrip())
        is_named = len(words) == 1 and (isinstance(instance.arguments[0], str) or parameter in self._numbered)
        is_owner = is_named and attribute.type is not YES_NO
        return f" {'of' if is_owner else 'for'} {series(words)}" if words else ""

    def _parameter(self, attribute: Attribute, place: int, levels: int) -> str:
        """Its name if that is a word, or else the name that it has where the attribute's rules pass it on."""
        if re.fullmatch(r"[^\W\d_]{2}\D*", name := attribute.parameters[place]):
            return name
        for rule in attribute.rules[:1] if levels else ():
            own = rule.conclusions[0].atom.arguments[place]
            for atom in atoms_in(*filter(None, (rule.condition, rule.conclusions[0].value))):
                for at, passed in enumerate(atom.arguments):
                    if isinstance(passed, Variable) and isinstance(own, Variable) and passed.name == own.name:
                        return self._parameter(self.attributes[atom.name], at, levels - 1)
        return ""

    def question(self, instance: Instance) -> str:
        """Empty unless the author wrote one."""
        attribute = self.attributes[instance.name]
        return (
            self.about(attribute.asking.text, instance) if attribute.asking and attribute.has_question else ""
        )

    def says(self, instance: Instance, needs_figure: bool = False) -> str:
        """The author's sentence for the value that the instance has, if there is one."""
        attribute = self.attributes[instance.name]
        template = self.choose(partial(says_of, attribute), self.term(instance)) if attribute.says else ""
        shown = {atom.name for insert in inserts_of(template) for atom in atoms_in(insert.expression)}
        if needs_figure and instance.name not in shown:
            return ""
        return self.about(template, instance).removesuffix(".")

    def statement(self, instance: Instance, figure: str = "") -> str:
        """What the instance comes to, without a full stop. A `figure` stands for its value, and must show."""
        attribute, term = self.attributes[instance.name], self.term(instance)
        if says := self.says(instance, needs_figure=bool(figure)):
            return says
        question = "" if attribute.label else self.question(instance)
        if not self.has_value(term):
            if attribute.asking and (question := self.question(instance)):
                return f"The question “{question}” does not apply"
            return f"There is no value for {self.noun(instance)}"
        is_compared, figure = bool(figure), figure or self.figure(instance)
        if question and is_list(attribute):
            members = series([value_words(None, argument) for argument in instance.arguments])
            return f"{question} The answer {'includes' if self.value(term) else 'does not include'} {members}"
        if question and is_compared:
            # A name such as `kept` or `born` cannot be the subject of a sentence.
            if re.search(PARTICIPLE, instance.name):
                return f"The answer to “{question}” is {figure}"
        elif question:
            is_word = attribute.type is YES_NO or attribute.type.values
            return f"{question} {capitalised(figure) if is_word else figure}"
        if attribute.type is YES_NO:
            return f"{self.heading(instance)}: {figure}"
        return f"{self.noun(instance)} {self.verb(instance)} {figure}"

    def group(self, instances: Sequence[Instance]) -> str:
        """Instances of one attribute that have the same value: "wages: $0 for Bo and Cy"."""
        attribute = self.attributes[instances[0].name]

        owners = [self._whose(each).removeprefix(" of ").removeprefix(" for ") for each in instances]
        whose = f" for {series(owners)}" if attribute.parameters else ""
        return f"{self.kind(attribute)} ({self.figure(instances[0])}{whose})"

    def kind(self, attribute: Attribute) -> str:
        """What all its instances are called."""
        is_general = attribute.label and not inserts_of(attribute.label)
        return attribute.label.removeprefix("the ") if is_general else name_words(attribute.name)

    def sources(self, instances: Sequence[Instance]) -> str:
        """Each with its figure. Of an attribute that has several among them, only the name."""
        groups: dict[str, list[Instance]] = {
            name: [] for name, a in self.attributes.items() if not a.is_hidden
        }
        for instance in instances:
            groups.get(instance.name, []).append(instance)
        return series(
            [
                f"each {self.kind(self.attributes[name])}" if own[1:] else self.named(own[0])
                for name, own in groups.items()
                if own
            ]
        )

    def reason(self, clause: Clause, bindings: Bindings) -> str:
        """The author's reason for a rule. That of a row in DMN starts with its place, which is left out."""
        reason = self.sentence(clause.rule.reason, bindings) if clause.rule else ""
        is_row = clause.rule and clause.rule.origin is Origin.ROW
        return re.sub(r"^[^:]*, row \d+(: |$)", "", reason) if is_row else reason

    def verb(self, instance: Instance) -> str:
        words = self.attributes[instance.name].label or name_words(instance.name)
        return "is" if self.is_helper(instance) else is_or_are(words)

    def named(self, instance: Instance) -> str:
        attribute = self.attributes[instance.name]
        question = self.question(instance) if attribute.type is YES_NO and not attribute.label else ""
        noun = f"the answer to “{question}”" if question else self.noun(instance)
        return f"{noun} ({self.figure(instance)})"
