"""What the three formats have in common, and how that becomes a draft."""

from __future__ import annotations

import math
from collections.abc import Iterator

from whyso.formats.fuzzy.rules import Rule, joined
from whyso.formats.fuzzy.terms import LINEAR
from whyso.formats.fuzzy.tokens import constant
from whyso.language.checks.problems import Problems
from whyso.language.draft import Declaration, Draft, DraftRule, Question, Statement, Text, Title
from whyso.language.errors import ModelError, listed, nearest
from whyso.language.expressions import Apply, Atom, Constant, Expression, parts
from whyso.language.fuzzy import OVER_RANGE
from whyso.language.model import Conclusion, Fuzziness, FuzzyTerm, Goal, Measure, Operators, Origin
from whyso.language.source import Source, Span
from whyso.language.types import NUMBER
from whyso.language.types.base import quoted
from whyso.language.values import Spellings


class Variable:
    def __init__(self, name: Text, is_input: bool) -> None:
        self.name, self.span = name
        self.is_input = is_input
        self.description: Text | None = None
        self.terms: list[FuzzyTerm] = []
        self.complements: list[FuzzyTerm] = []
        """Terms that rules imply, which have no number in the file."""
        self.range = (-math.inf, math.inf)
        self.clamped = False
        self.aggregation = ""
        self.defuzzifier = ""
        self.default: Constant | None = None
        self.keeps_previous: Span | None = None
        """The setting that holds the last value when no rule fires."""

    def set_default(self, number: float, span: Span) -> None:
        self.default = None if math.isnan(number) else constant(number, span)

    def term_called(self, word: str) -> str:
        """The term's own spelling. A word that is no term is left for the checks to report."""
        return Spellings(term.name for term in self.terms).respell(word)


class Block:
    """Rules that share their operators."""

    def __init__(self) -> None:
        self.operators = Operators()
        self.rules: list[Rule] = []


class Controller:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.title: Text | None = None
        self.variables: dict[str, Variable] = {}
        self.blocks: list[Block] = []
        self._names = Spellings()

    def declare(self, name: Text, is_input: bool) -> Variable:
        if not name.text:
            raise ModelError("this variable has no name", name.span, "give it one")
        if earlier := self.variables.get(name.text):
            raise ModelError(
                f"{name.text} is already declared, at {earlier.span.place}", name.span, "rename one"
            )
        self._names.add(name.text)
        variable = self.variables[name.text] = Variable(name, is_input)
        return variable

    def find(self, name: str, span: Span) -> Variable:
        if variable := self.variables.get(name) or self.variables.get(self._names.respell(name)):
            return variable
        near = nearest(name, self.variables)
        hint = f'did you mean "{near}"?' if near else f"the variables are {listed(self.variables) or 'none'}"
        raise ModelError(f"there is no variable {quoted(name)}", span, hint)

    def draft(self) -> Draft:
        if all(variable.is_input for variable in self.variables.values()):
            raise ModelError("this controller has no output", Span(self.source, 0, 0), "declare one or more")
        draft, problems = Draft(), Problems()
        if self.title and self.title.text:
            draft.statements.append(Title(*self.title))
        inputs = [variable for variable in self.variables.values() if variable.is_input]
        # Outputs are worked out in the order of writing, so a formula can read only those before its own.
        ready = {variable.name for variable in inputs}
        for variable in self.variables.values():
            with problems:
                terms = tuple(self._term(term, variable, inputs, ready) for term in variable.terms)
                draft.statements += _declare(variable, (*terms, *variable.complements))
            ready.add(variable.name)
        rules = list(self._rules(problems))
        problems.raise_if_any()
        concluded = {rule.conclusions[0].atom.name for rule in rules}
        goals = [
            Goal(variable.name, Atom(variable.name, (), variable.span))
            for variable in self.variables.values()
            if variable.name in concluded
        ]
        draft.statements += [*rules, *goals]
        return draft

    def _term(self, term: FuzzyTerm, owner: Variable, inputs: list[Variable], ready: set[str]) -> FuzzyTerm:
        if term.shape == LINEAR:
            return term._replace(shape="", parameters=(_linear(term, inputs),))
        return term._replace(parameters=tuple(self._formula(part, owner, ready) for part in term.parameters))

    def _formula(self, formula: Expression, owner: Variable, ready: set[str]) -> Expression:
        if isinstance(formula, Apply):
            return formula._replace(
                operands=tuple(self._formula(part, owner, ready) for part in formula.operands)
            )
        if not isinstance(formula, Atom):
            return formula
        if formula.name == "x" and "x" not in self.variables:
            if owner.is_input:
                return formula._replace(name=owner.name)
            hint = "name an input, or give the term one of the standard shapes"
            raise ModelError("whyso cannot take x in the formula of an output", formula.span, hint)
        read = self.find(formula.name, formula.span)
        if read.name not in ready and (read.terms or read.default is None):
            hint = "a term may read the inputs, and an output's term the outputs declared before it"
            raise ModelError(f"{read.name} has no value yet when this term is read", formula.span, hint)
        return formula._replace(name=read.name)

    def _rules(self, problems: Problems) -> Iterator[DraftRule]:
        read_at: dict[tuple[str, str], Span] = {}
        for block in self.blocks:
            for rule in block.rules:
                with problems:
                    condition = self._condition(rule.condition, read_at)
                    for conclusion in rule.conclusions:
                        checked = (self._conclusion(conclusion, read_at),)
                        yield DraftRule(
                            Origin.RULE,
                            condition,
                            checked,
                            Measure.FUZZY,
                            rule.span,
                            operators=block.operators,
                        )

    def _condition(self, condition: Expression, read_at: dict[tuple[str, str], Span]) -> Expression:
        """An output in a condition stands for the strength that the rules give its term."""
        assert isinstance(condition, Apply)
        if condition.operator != "is":
            return condition._replace(
                operands=tuple(self._condition(part, read_at) for part in condition.operands)
            )
        atom, term, *hedges = condition.operands
        assert isinstance(atom, Atom) and isinstance(term, Constant)
        variable = self.find(atom.name, atom.span)
        if variable.name != atom.name:
            condition = condition._replace(operands=(atom._replace(name=variable.name), term, *hedges))
        if variable.is_input:
            return condition
        read_at.setdefault((variable.name, variable.term_called(str(term.value))), condition.span)
        return Apply("concluded", (condition,), condition.span)

    def _conclusion(self, conclusion: Conclusion, read_at: dict[tuple[str, str], Span]) -> Conclusion:
        atom, value, weight, span = conclusion
        variable = self.find(atom.name, atom.span)
        if variable.is_input:
            raise ModelError(
                f"{variable.name} is an input, so no rule can conclude it", span, "name an output"
            )
        if isinstance(weight, Atom):
            weight = weight._replace(name=self.find(weight.name, weight.span).name)
        if read_at:
            term = parts(value)[0]
            assert isinstance(term, Constant)
            if reader := read_at.get((variable.name, variable.term_called(str(term.value)))):
                cause = f"this term is concluded after the rule at {reader.place} has read its strength"
                hint = "in whyso the order of rules never matters; put this rule before that one"
                raise ModelError(cause, span, hint)
        return Conclusion(atom._replace(name=variable.name), value, weight, span)


def _linear(term: FuzzyTerm, inputs: list[Variable]) -> Expression:
    """A coefficient for each input, and then perhaps a constant."""
    if len(term.parameters) - len(inputs) not in (0, 1) or not term.parameters:
        cause = f"this linear term has {len(term.parameters)} numbers, but needs {len(inputs) + 1}"
        raise ModelError(cause, term.span, "give a coefficient for each input, and then a constant")
    # An input whose coefficient is 0 is left out, so that it need not be known.
    addends: list[Expression] = [
        Apply("*", (coefficient, Atom(variable.name, (), term.span)), term.span)
        for coefficient, variable in zip(term.parameters, inputs, strict=False)
        if isinstance(coefficient, Constant) and coefficient.value != 0
    ]
    addends += term.parameters[len(inputs) :] or [Constant(0, term.span)]
    return joined("+", addends, term.span)


def _declare(variable: Variable, terms: tuple[FuzzyTerm, ...]) -> Iterator[Statement]:
    # Cases are independent, so there is no previous value to hold. No value is safer than a default.
    if variable.keeps_previous and variable.default:
        cause = f"whyso cannot lock {variable.name} to its previous value, and would give its default instead"
        hint = "each case is answered afresh; turn this off, or make the default nan"
        raise ModelError(cause, variable.keeps_previous, hint)
    low, high = variable.range
    bounded = -math.inf < low < high < math.inf
    clamped = variable.clamped and (low, high) != (-math.inf, math.inf)
    if not bounded and (clamped or variable.defuzzifier in OVER_RANGE):
        cause = f"{variable.name} needs a range {'to be locked to' if clamped else 'for its defuzzifier'}"
        raise ModelError(cause, variable.span, "give two finite numbers, the lower first")
    fuzziness = Fuzziness(
        terms,
        Operators(),
        variable.aggregation,
        variable.defuzzifier,
        variable.range if bounded else None,
        clamped,
    )
    question = Question(help=variable.description) if variable.is_input else None
    yield Declaration(variable.name, variable.span, NUMBER, question=question, fuzziness=fuzziness)
    if (default := variable.default) is not None:
        conclusion = Conclusion(Atom(variable.name, (), variable.span), default, None, default.span)
        yield DraftRule(Origin.DEFAULT, None, (conclusion,), Measure.CERTAIN, default.span)
