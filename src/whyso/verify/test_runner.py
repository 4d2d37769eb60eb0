"""`test`: runs a model's own tests, and notes which rules they exercise."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import isclose
from typing import Any, NamedTuple

from whyso.engine.answers import Answer, Answers
from whyso.engine.engine import Engine, Goals
from whyso.engine.runs import GroundCase
from whyso.explain.tree import Explanation
from whyso.graphical.intervention import counterfactual
from whyso.ground.backward.goals import filled_in, ground_goal
from whyso.ground.backward.grounder import Grounder
from whyso.ground.nodes import Probability, Term, has_nodes, is_random, is_uncertain
from whyso.ground.standings import Standing
from whyso.language.errors import Error
from whyso.language.expressions import Apply, Constant, Expression, atoms_in, variables_in
from whyso.language.functions import floor
from whyso.language.model import Goal, Measure, Origin, Rule, Test
from whyso.language.source import Span
from whyso.language.types import TOLERANCE, shown
from whyso.measures import calculus_of
from whyso.tables.batch import Batch
from whyso.verify.findings import location
from whyso.verify.world import claims_on

# The conditions whose operands are worth showing when they fail.
OPENED = frozenset(
    {"and", "or", "not", "known", "=", "!=", "<", "<=", ">", ">=", "in", "between", "in list", "same_text"}
)
NEAR = 0.01
# Coverage leaves out priors, which always fire, and the rules made for gaps in a table of chances.
UNCOUNTED = (Origin.CHANCE, Origin.GAP)


class Failure(NamedTuple):
    """An expectation of a test that did not hold."""

    expected: str
    """The condition, as it is written."""
    span: Span
    """Where it is in the model."""
    got: tuple[str, ...]
    """What the parts of the condition came to, or the error that stopped it."""
    hint: str = ""
    """How to mend it, or empty text."""
    explanation: Explanation | None = None
    """Why the condition came out as it did, if it could be answered."""

    def to_dict(self) -> dict[str, Any]:
        """The failure as JSON values."""
        return {
            "expected": self.expected,
            **location(self.span),
            "got": list(self.got),
            "hint": self.hint,
            "explanation": self.explanation and self.explanation.to_dict(),
        }


class TestResult(NamedTuple):
    """The result of one `test` statement."""

    name: str
    """The name of the test."""
    span: Span
    """Where it is in the model."""
    failures: tuple[Failure, ...]
    """The expectations that did not hold."""

    @property
    def passed(self) -> bool:
        """Whether every expectation held."""
        return not self.failures

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        failures = [failure.to_dict() for failure in self.failures]
        return {"name": self.name, **location(self.span), "passed": self.passed, "failures": failures}


class TestReport(NamedTuple):
    """The results of a model's own tests, from `KnowledgeBase.test`."""

    results: tuple[TestResult, ...]
    """The result of each test."""
    rule_count: int
    """How many rules the model has."""
    unfired: tuple[Rule, ...]
    """The rules that no test fired, or that were always overridden. Each has a `title` and a `span`."""

    @property
    def ok(self) -> bool:
        """Whether every test passed."""
        return all(result.passed for result in self.results)

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON values, as `whyso test --json` prints it."""
        unfired = [{"rule": rule.title, **location(rule.span)} for rule in self.unfired]
        return {
            "ok": self.ok,
            "tests": [result.to_dict() for result in self.results],
            "coverage": {
                "rules": self.rule_count,
                "fired": self.rule_count - len(unfired),
                "unfired": unfired,
            },
        }


def run_tests(engine: Engine) -> TestReport:
    results, fired = [], set()
    for test in engine.knowledge.tests:
        results.append(run_test(engine, test))
        fired |= fired_in(engine, test)
    attributes = [each for each in engine.knowledge.attributes.values() if not each.is_structured]
    # A statement with several conclusions is several rules, but counts as one.
    rules = {r.span: r for a in attributes for r in (*a.rules, *a.defaults) if r.origin not in UNCOUNTED}
    unfired = sorted(
        (rule for span, rule in rules.items() if span not in fired), key=lambda rule: rule.number
    )
    return TestReport(tuple(results), len(rules), tuple(unfired))


def engine_for(engine: Engine, given: Mapping[str, object]) -> Engine:
    """What a test gives as unknown is not assumed, just as "don't know" is not in a consultation."""
    unknown = (key for key, value in given.items() if value is None)
    return engine.not_assuming({engine.knowledge.names.respell(key.partition("(")[0]) for key in unknown})


def _engine_of(engine: Engine, test: Test) -> Engine:
    return counterfactual(engine_for(engine, test.given), test.had)


def run_test(engine: Engine, test: Test) -> TestResult:
    failures: list[Failure] = []
    for condition in test.expect:
        try:
            own = _engine_of(engine, test)
            answers = _answers(own, test, condition)
            if not any(map(_is_yes, answers.values())):
                failures.append(_failure(own, test, condition, answers))
        except Error as error:
            if all(failure.got != (str(error),) for failure in failures):
                failures.append(Failure(_text(condition), condition.span, (str(error),)))
    return TestResult(test.name, test.span, tuple(failures))


def _text(expression: Expression) -> str:
    return filled_in(expression, {})


def _case(engine: Engine, test: Test) -> Batch:
    arguments = [argument for atom in atoms_in(*test.expect) for argument in atom.arguments]
    symbols = [a.value for a in arguments if isinstance(a, Constant) and isinstance(a.value, str)]
    goals = [Goal(_text(condition), condition) for condition in test.expect]
    return engine.case(Goals((), goals, symbols), test.given)


def _answers(engine: Engine, test: Test, expression: Expression) -> Answers:
    # Plans are cached by these texts. No user can type the first, so a query never shares the plan.
    texts = (f"\0{getattr(expression, 'operator', '')}", expression.span.text, _text(expression))
    return engine.answer(Goals(texts, [Goal(_text(expression), expression)], ()), _case(engine, test))


def _is_yes(answer: Answer) -> bool:
    """Under a measure, only what is beyond doubt is yes."""
    figure = getattr(answer, answer.fields[0])
    return figure is True if answer.fields == ("value",) else figure is not None and figure >= 1 - TOLERANCE


def _parts(condition: Expression) -> Iterator[Expression]:
    if isinstance(condition, Apply) and condition.operator in OPENED:
        for operand in condition.operands:
            yield from _parts(operand)
    elif isinstance(condition, Apply) and condition.operator == "rank":
        yield from _parts(condition.operands[0])
    elif atoms_in(condition):
        yield condition


def _failure(engine: Engine, test: Test, condition: Expression, answers: Answers) -> Failure:
    parts = [] if variables_in(condition) and not answers else list(_parts(condition))
    found: list[Answer] = []
    for part in {_text(part): part for part in parts if not variables_in(part)}.values():
        try:
            found += _answers(engine, test, part).values()
        except Error:
            # The rest of the condition settled it without this part.
            continue
    whole = next(iter(answers.values()), None)
    shown_answers = found or list(answers.values())
    got = tuple(map(str, shown_answers)) or ("nothing satisfies it",)
    subject = shown_answers[0] if len(shown_answers) == 1 else whole
    return Failure(
        _text(condition),
        condition.span,
        got,
        _hint(condition, whole, found),
        subject if subject is None else subject.explain(),
    )


def _hint(condition: Expression, whole: Answer | None, parts: Sequence[Answer]) -> str:
    if whole is None:
        return ""
    if whole.fields != ("value",):
        readout = f"{whole.fields[0]}({_text(condition)})"
        return f'only a sure yes passes; say how sure it should be, as in "{readout} > 0.5"'
    if whole.value is None:
        return f"it is undecided: give {', '.join(whole.missing)}" if whole.missing else ""
    if isinstance(condition, Apply) and condition.operator == "=" and len(parts) == 1:
        wanted = next((part.value for part in condition.operands if isinstance(part, Constant)), None)
        came = parts[0].value
        if isinstance(came, float) and isinstance(wanted, float) and isclose(came, wanted, rel_tol=NEAR):
            decimals = next((places for places in range(36) if floor(wanted, places) == wanted), 36)
            return f'to allow for rounding, expect "round({parts[0].goal}, {decimals}) = {shown(wanted)}"'
    return ""


def fired_in(engine: Engine, test: Test) -> set[Span]:
    """The rules that fire, and are not overridden, among those that the expectations rest on."""
    goals = [Goal(_text(condition), condition) for condition in test.expect]
    try:
        engine = _engine_of(engine, test)
        ground_case = GroundCase(engine.program, goals, _case(engine, test), engine.limits)
        grounder = ground_case.grounder
        grounder.may_skip_tables = False
        ground_case.ground_evidence()
        for goal in goals:
            ground_goal(grounder, goal)
        ways: dict[Span, list[Term]] = {}
        # A decision rests on the rules that fire under any of its options.
        for each in (grounder, *grounder.suppositions):
            for claim in _claims_met(each, ground_case.run.batch):
                ways.setdefault(claim.span, []).append(claim.stands)
        figures = {span: [_figure(ground_case, term) for term in terms] for span, terms in ways.items()}
        ground_case.evaluate([figure for each in figures.values() for figure in each])
    except Error:
        # Unless a limit was passed, the test has failed with the same error.
        return set()
    return {
        span for span, each in figures.items() if any(ground_case.run.column(f).value_at(0) for f in each)
    }


def _claims_met(grounder: Grounder, case: Batch) -> Iterator[Standing]:
    attributes = grounder.program.knowledge.attributes
    for instance in grounder.grounded_instances():
        is_chance = attributes[instance.name].measure is Measure.CHANCE
        if not has_nodes(instance.arguments) and (is_chance or not case.given(instance)[0]):
            yield from claims_on(grounder, instance)


def _figure(ground_case: GroundCase, stands: Term) -> Term:
    """A certain term that is yes, or above 0, if the rule has any say."""
    graph = ground_case.grounder.graph
    if is_random(stands):
        return graph.readout(Probability, stands)
    return (
        calculus_of(Measure.MASS).readout(graph, "plausibility", stands) if is_uncertain(stands) else stands
    )
