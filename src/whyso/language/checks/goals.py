"""What is put to a model: goals, requirements and its own tests."""

from __future__ import annotations

from whyso.language.checks.codes import check_goal_codes
from whyso.language.checks.constants import folded
from whyso.language.checks.facts import fixed, fixed_arguments
from whyso.language.checks.individuals import check_not_individuals
from whyso.language.checks.mixtures import Mixing
from whyso.language.checks.placeholders import checked_text
from whyso.language.checks.problems import Problems
from whyso.language.checks.resolver import Resolver
from whyso.language.checks.signatures import CERTAINTY
from whyso.language.checks.variables import check_variables
from whyso.language.checks.vocabulary import GrowingVocabulary, Vocabulary, usage
from whyso.language.draft import DraftRequirement, DraftTest, Given, Statement
from whyso.language.errors import ModelError
from whyso.language.expressions import (
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    is_apply,
    is_bare,
    variables_in,
)
from whyso.language.model import Attribute, Goal, Knowledge, Measure, Requirement, Test
from whyso.language.types import ANY, NUMBER, NUMBER_CLASSES, RECORD, YES_NO, shown
from whyso.language.values import Instance, Spellings


def _vocabulary(knowledge: Knowledge) -> Vocabulary:
    return Vocabulary(knowledge.attributes, knowledge.names, knowledge.symbols, knowledge.functions)


def check_typed_goal(goal: Expression, knowledge: Knowledge) -> Expression:
    """A goal from outside the model, which adds nothing to it."""
    resolved = _goal(goal, _vocabulary(knowledge))
    check_goal_codes(resolved, knowledge.attributes)
    check_not_individuals([resolved], knowledge)
    return resolved


def check_goals(statements: list[Statement], vocabulary: Vocabulary, problems: Problems) -> tuple[Goal, ...]:
    goals: dict[str, Goal] = {}
    for statement in statements:
        if isinstance(statement, Goal):
            with problems:
                goals[statement.text] = Goal(statement.text, _goal(statement.expression, vocabulary))
    return tuple(goals.values())


def _goal(goal: Expression, vocabulary: Vocabulary) -> Expression:
    # A variable alone asks nothing, so it is taken for a name.
    goal = Atom(goal.span.text, (), goal.span) if isinstance(goal, Variable) else _as_spelt(goal, vocabulary)
    if is_bare(goal) and len(names := vocabulary.names.matches(goal.name)) == 1:
        parameters = vocabulary.attributes[names[0]].parameters
        goal = goal._replace(arguments=tuple(Variable(name, goal.span) for name in parameters))
    resolved = Resolver(vocabulary, [goal]).value(goal)[0]
    check_variables([resolved], vocabulary)
    return Mixing(vocabulary.attributes).goal(resolved)


def _as_spelt(goal: Expression, vocabulary: Vocabulary) -> Expression:
    """A goal may name an attribute and its values with their own capitals, as answers show them."""
    if isinstance(goal, Variable):
        attribute = vocabulary.attributes.get(goal.name)
        return Atom(goal.name, (), goal.span) if attribute and not attribute.parameters else goal
    if isinstance(goal, Atom) and vocabulary.as_call(goal) is not goal:
        return goal._replace(arguments=tuple(_as_spelt(each, vocabulary) for each in goal.arguments))
    if not isinstance(goal, Apply) or not goal.operands:
        return goal
    first, *others = (_as_spelt(operand, vocabulary) for operand in goal.operands)
    if attribute := vocabulary.named(first):
        terms = attribute.fuzziness.terms if attribute.fuzziness else ()
        values = [*attribute.type.values, *(term.name for term in terms)]
        others = [
            Atom(other.name, (), other.span)
            if isinstance(other, Variable) and other.name in values
            else other
            for other in others
        ]
    return goal._replace(operands=(first, *others))


def check_requirements(
    statements: list[Statement], vocabulary: GrowingVocabulary, problems: Problems
) -> tuple[Requirement, ...]:
    requirements = []
    for statement in statements:
        if isinstance(statement, DraftRequirement):
            with problems:
                condition = _condition(statement.condition, vocabulary)
                condition = Mixing(vocabulary.attributes).certain(condition, 'what follows "require"')
                message = checked_text(statement.message, variables_in(condition), vocabulary)
                requirements.append(Requirement(condition, message, statement.span, statement.shows_proof))
    return tuple(requirements)


def _condition(condition: Expression, vocabulary: Vocabulary) -> Expression:
    resolved = Resolver(vocabulary, [condition]).condition(condition)
    check_variables([resolved], vocabulary)
    return resolved


def check_tests(statements: list[Statement], vocabulary: Vocabulary, problems: Problems) -> tuple[Test, ...]:
    tests = []
    for statement in statements:
        if isinstance(statement, DraftTest):
            case: dict[str, object] = {}
            had: dict[str, object] = {}
            expected = []
            for entries, entered in ((statement.given, case), (statement.had, had)):
                for given in entries:
                    with problems:
                        _enter(given, entered, vocabulary)
            for condition in statement.expect:
                with problems:
                    expected.append(Mixing(vocabulary.attributes).goal(_condition(condition, vocabulary)))
            tests.append(Test(statement.name, case, tuple(expected), statement.span, had))
    return tuple(tests)


def _enter(given: Given, case: dict[str, object], vocabulary: Vocabulary) -> None:
    atom = given.atom
    value: object
    named = vocabulary.named(atom)
    if named and named.type.base in (RECORD, ANY) and given.value is None and not given.members:
        # Until the type is known, `{name: value}` reads like a weight for each value.
        fields = [part for each in given.weights for part in (each.value, each.amount) if part]
        given = Given(atom, Apply("{}", tuple(fields), atom.span))
    if isinstance(given.value, Apply) and given.value.operator == "[]":
        from whyso.language.checks.given_lists import given_list

        if listing := given_list(atom, given.value, vocabulary):
            if case.setdefault(*listing) is not listing[1]:
                raise ModelError(f"{listing[0]} is given twice", atom.span, "keep one")
            return
    if given.members is not None or (_is_unknown(given, None) and not atom.arguments):
        names = vocabulary.names.matches(atom.name)
        if not names:
            raise vocabulary.unknown(atom)
        attribute = vocabulary.attributes[names[0]]
        key = attribute.name
    else:
        attribute = vocabulary.used(atom)
        key = str(Instance(attribute.name, fixed_arguments(atom, attribute, vocabulary)))

    if given.members is not None:
        if atom.arguments or not attribute.parameters or attribute.type is not YES_NO:
            raise ModelError(
                f"{attribute.name} is not a list", atom.span, f"write {usage(attribute)} = value"
            )
        value = [
            list(fixed_arguments(member, vocabulary.subject(member), vocabulary)) for member in given.members
        ]
    elif given.value is None:
        value = {
            shown(fixed(each.value, attribute.type, attribute.name, vocabulary)): fixed(
                each.amount or each.value, NUMBER, "a weight", vocabulary
            )
            for each in given.weights
        }
    elif _is_unknown(given, attribute):
        if attribute.is_nullable:
            return
        value = None
    elif attribute.is_nullable and is_apply(given.value, "no value"):
        value = None
    elif _is_certainty(given.value, attribute):
        value = fixed(given.value, CERTAINTY, "a certainty", vocabulary)
    elif attribute.type.levels and isinstance(number := folded(given.value), Constant):
        value = number.value
    else:
        value = fixed(given.value, attribute.type, attribute.name, vocabulary)

    if value is True and attribute.asking and attribute.asking.is_list:
        # Naming members one by one gives the list, so that everyone else is no.
        members = case.setdefault(attribute.name, [])
        if isinstance(members, list):
            members.append(list(fixed_arguments(atom, attribute, vocabulary)))
            return
        key = attribute.name
    if key in case:
        raise ModelError(f"{key} is given twice", atom.span, "keep one")
    case[key] = value


def _is_certainty(value: Expression, attribute: Attribute) -> bool:
    is_number = isinstance(value, Constant) and type(value.value) in NUMBER_CLASSES
    return is_number and attribute.measure is Measure.CERTAINTY and attribute.type is YES_NO


def _is_unknown(given: Given, attribute: Attribute | None) -> bool:
    """`x = unknown` is "don't know", unless that is one of the values of x."""
    values = attribute.type.values if attribute else ()
    if given.value is None or not is_bare(given.value) or given.value.name != "unknown":
        return False
    return not Spellings(value for value in values if isinstance(value, str)).matches("unknown")
