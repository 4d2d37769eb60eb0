"""`check`: grounds the model with its inputs as unknowns, and searches each attribute for faults."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from time import monotonic

from whyso.engine.engine import Engine
from whyso.language.errors import ErrorKind, LimitError, ModelError, listed
from whyso.language.expressions import Atom
from whyso.language.model import Attribute, Knowledge, Measure
from whyso.language.source import Span
from whyso.verify.conflicts import conflicts
from whyso.verify.examples import Example, Examples, outcome_of
from whyso.verify.failures import Failures, failure
from whyso.verify.findings import AttributeSummary, CheckReport, Entry, Finding, Severity, Topic
from whyso.verify.gaps import term_gaps, tested_terms, value_gaps
from whyso.verify.idle_rules import IdleRules
from whyso.verify.misfits import misfits
from whyso.verify.quiet_losses import quiet_losses
from whyso.verify.reach import Reach
from whyso.verify.search import OutOfTime, Search, deadline_after
from whyso.verify.test_runner import fired_in
from whyso.verify.units import unit_clashes
from whyso.verify.unseen import unseen_findings
from whyso.verify.unused import unused_inputs
from whyso.verify.wording import lacking_wording
from whyso.verify.world import Ungroundable, World

FEW_INDIVIDUALS, MORE_INDIVIDUALS = 3, 6
MOST_CONFLICTS = 20
# Findings that a rule is idle. One case in which the rule stands refutes them. An undecided finding of any
# other topic is resolved only by a case that shows the fault.
ABOUT_IDLENESS = (Topic.NEVER_FIRES, Topic.OVERRIDDEN, Topic.SUBSUMED)


def check(engine: Engine, seconds: float, wording: bool = False) -> CheckReport:
    knowledge = engine.knowledge
    checker = _Checker(engine, deadline_after(seconds))
    findings = [*unused_inputs(knowledge, checker.dependencies), *checker.findings()]
    findings += checker.out_of_time()
    findings += unseen_findings(knowledge, checker.dependencies)
    findings += quiet_losses(knowledge, checker.dependencies)
    findings += misfits(knowledge, checker.dependencies)
    findings += unit_clashes(knowledge, checker.dependencies)
    findings += lacking_wording(knowledge, checker.dependencies) if wording else ()
    for name, note, span in knowledge.table_notes:
        findings.append(
            Finding(Severity.NOTE, Topic.TABLE_FILE, name, note, span, "if that is wrong, mend the file")
        )
    distinct = {(f.kind, f.span, f.related, f.message): f for f in findings}.values()
    order = list(Severity)
    return CheckReport(
        tuple(map(_summary, knowledge.attributes.values())),
        tuple(sorted(distinct, key=lambda f: (order.index(f.severity), f.span.source.name, f.span.start))),
        tuple(_scope(knowledge, checker.reach)),
    )


class _Checker:
    def __init__(self, engine: Engine, deadline: float) -> None:
        self.engine = engine
        self.attributes = engine.knowledge.attributes
        self.deadline = deadline
        self.dependencies = engine.program.dependencies
        self.reach = Reach(engine.program)
        self._neural = [a for a in self.attributes.values() if any(table.network for table in a.tables)]
        self._skipped = self.dependencies.resting_on(attribute.name for attribute in self._neural)
        self._unlisted: set[str] = set()
        self._doubted: set[Span] | None = None
        """The rules about which the first round left a finding undecided."""
        self._unreached: list[str] | None = None
        """Once the time has run out, the attributes that were still waiting."""

    def _has_time(self) -> bool:
        """Call it only when there is work to do: once it returns False, the check counts as unfinished."""
        if self._unreached is None and monotonic() >= self.deadline:
            self._unreached = []
        return self._unreached is None

    def out_of_time(self) -> Iterator[Finding]:
        if (waiting := self._unreached) is not None:
            attribute = self.attributes[waiting[0]] if waiting else next(iter(self.attributes.values()))
            message = f"the time ran out before the end of {listed(waiting) or 'the check'}"
            hint = "allow more with --seconds N, or check(seconds=N) in Python"
            yield _unexamined(attribute, message, hint)._replace(kind=Topic.OUT_OF_TIME)

    def findings(self) -> list[Finding]:
        knowledge = self.engine.knowledge
        has_formula = any(not (goal.call or isinstance(goal.expression, Atom)) for goal in knowledge.goals)
        has_rules = any(each.rules or each.defaults for each in self.attributes.values())
        if not (knowledge.requirements or has_formula or has_rules):
            return []
        first = list(self._round(FEW_INDIVIDUALS, False, self.dependencies.order))
        sure = [finding for finding in first if finding.severity is not Severity.UNDECIDED]
        doubts = self._untested([finding for finding in first if finding.severity is Severity.UNDECIDED])
        for attribute in self._neural:
            message = f"what rests on {attribute.name} was not examined: a neural network gives its chances"
            doubts.append(
                _unexamined(attribute, message, "to check those rules, state some chances in its place")
            )
        sure += [] if any(f.kind is Topic.NO_CASE for f in sure) else self._met_in_queries(sure)
        # A larger group may meet a requirement with values that a small one cannot have.
        ranging = self.attributes.keys() if self.reach.group_requirements else self.reach.ranging
        again = ({doubt.attribute for doubt in doubts} | ranging) - self._skipped
        if again and all(f.kind is not Topic.NO_CASE for f in sure) and self._has_time():
            sure, doubts = self._second_round(again, sure, doubts)
        # A rule that always ends in an error never fires either, which need not be said twice.
        errors = [finding.span for finding in sure if finding.kind is Topic.ERROR]
        return [
            finding
            for finding in (*sure, *doubts)
            if finding.case is not None
            or not (finding.kind in ABOUT_IDLENESS and any(finding.span.holds(span) for span in errors))
        ]

    def _untested(self, doubts: list[Finding]) -> list[Finding]:
        """Drop the doubts whether a rule can fire, if it stands in one of the model's own tests."""
        about_firing = (Topic.NEVER_FIRES, Topic.OVERRIDDEN)
        if all(doubt.kind not in about_firing for doubt in doubts):
            return doubts
        tests = takewhile(lambda _: self._has_time(), self.engine.knowledge.tests)
        fired = {span for test in tests for span in fired_in(self.engine, test)}
        return [doubt for doubt in doubts if not (doubt.kind in about_firing and doubt.span in fired)]

    def _second_round(
        self, names: set[str], sure: list[Finding], doubts: list[Finding]
    ) -> tuple[list[Finding], list[Finding]]:
        """Search again, with more individuals and with typical values for the inputs used as arguments."""
        skipped, self._doubted = set(self._skipped), {doubt.span for doubt in doubts}
        second = list(self._round(MORE_INDIVIDUALS, True, [n for n in self.dependencies.order if n in names]))
        known = {_subject(finding) for finding in sure}
        shown = (f for f in second if f.case is not None and f.kind not in ABOUT_IDLENESS)
        new = {_subject(finding): finding for finding in shown if _subject(finding) not in known}
        doubts = [doubt for doubt in doubts if _subject(doubt) not in new]
        is_whole = self._unreached is None and self._skipped == skipped
        if is_whole and all(f.kind not in (Topic.UNEXAMINED, Topic.NO_CASE) for f in second):
            idle = {finding.span: finding for finding in second if finding.kind in ABOUT_IDLENESS}
            left = (idle.get(doubt.span) if doubt.kind in ABOUT_IDLENESS else doubt for doubt in doubts)
            doubts = [doubt for doubt in left if doubt]
        return [*sure, *new.values()], doubts

    def _met_in_queries(self, found: list[Finding]) -> Iterator[Finding]:
        """Errors that only a real query meets: a cycle through a readout, or an unsolvable sequence."""
        spans = {finding.span for finding in found}
        fed = self.dependencies.resting_on(name for name in self.attributes if self.reach.reads_chances(name))
        for name, attribute in self.attributes.items():
            is_solved = attribute.is_in_sequence and not attribute.parameters
            is_fed = name in fed and attribute.measure is Measure.CHANCE
            if (is_solved or is_fed) and name not in self._skipped and self._has_time():
                outcome = outcome_of(self.engine, name, {})
                if isinstance(outcome, ModelError) and (
                    is_solved or outcome.problems[0].kind is ErrorKind.CYCLE
                ):
                    finding = failure(attribute, Example(name, {}, {}, outcome))
                    yield from () if finding.span in spans else [finding]
                    spans.add(finding.span)

    def _round(self, size: int, settles: bool, names: list[str]) -> Iterator[Finding]:
        while True:
            world = World(self.engine, self.reach, size, settles)
            try:
                world.ground(self._skipped, self._unlisted)
                break
            except Ungroundable as stopped:
                if stopped.is_listing and stopped.error.problems[0].kind is not ErrorKind.CYCLE:
                    self._unlisted.add(stopped.subject)
                    continue
                yield from self._stopped(stopped)
                if not stopped.subject:
                    return
        examples = Examples(self.engine, Search(world, self.deadline))
        failures, tested = Failures(examples), tested_terms(examples)
        waiting = [n for n in names if n in world.claims or (n in tested and n not in self._skipped)]
        try:
            if world.requirements and examples.search.is_ruled_out(True):
                yield self._no_case()
                return
            while waiting:
                attribute = self.attributes[waiting[0]]
                try:
                    yield from self._examine(examples, failures, attribute, attribute.name in tested, settles)
                except LimitError as error:
                    yield _unexamined(
                        attribute,
                        f"{attribute.name} was not examined in full: {error.problems[0].cause}",
                        error.problems[0].hint,
                    )
                except ModelError as error:
                    yield from self._stopped(Ungroundable(attribute.name, error, False))
                waiting = [name for name in waiting[1:] if name not in self._skipped]
            try:
                yield from failures.outside_rules(self._skipped)
            except (LimitError, ModelError) as error:
                cause, _, hint, *_ = error.problems[0]
                message = f"the goals and requirements were not examined in full: {cause}"
                yield _unexamined(next(iter(self.attributes.values())), message, hint)
        except OutOfTime:
            self._unreached = waiting

    def _examine(
        self, examples: Examples, failures: Failures, attribute: Attribute, has_terms: bool, settles: bool
    ) -> Iterator[Finding]:
        world, name = examples.world, attribute.name
        if has_terms:
            yield from term_gaps(examples, attribute)
        if name not in world.claims:
            return
        clashes = set()
        for count, finding in enumerate(islice(conflicts(examples, attribute), MOST_CONFLICTS + 1)):
            clashes.update([finding.span, *finding.related])
            more = f"{name} has more conflicts than the {MOST_CONFLICTS} shown"
            yield (
                finding
                if count < MOST_CONFLICTS
                else _unexamined(attribute, more, "mend those, and check again")
            )
        yield from failures.findings(attribute, clashes)
        yield from value_gaps(examples, attribute)
        yield from IdleRules(examples, attribute).findings(self._doubted)
        if not settles and self._is_first_in_doubt(examples, name):
            message = (
                f"{name} was tried on only some cases, because which instances it needs depends on the case"
            )
            yield _unexamined(attribute, message, "cover it with tests")

    def _is_first_in_doubt(self, examples: Examples, name: str) -> bool:
        def is_in_doubt(name: str) -> bool:
            world, encoder = examples.world, examples.search.encoder
            instances = world.claims.get(name, ())
            is_partial = name in world.partial and name in world.claims and name not in self._unlisted
            return is_partial or any(encoder.encoded(world.terms[i]).is_vague for i in instances)

        return is_in_doubt(name) and not any(map(is_in_doubt, set(self.dependencies.uses(name)) - {name}))

    def _no_case(self) -> Finding:
        first, *others = (requirement.span for requirement in self.engine.knowledge.requirements)
        message = "no case that gives every input can meet all the requirements"
        return Finding(
            Severity.FAULT, Topic.NO_CASE, "", message, first, "loosen one, or a type", tuple(others)
        )

    def _stopped(self, stopped: Ungroundable) -> Iterator[Finding]:
        """An error in grounding, such as a cycle, is a fault if an ordinary query meets it too."""
        name = stopped.subject
        attribute = self.attributes[name] if name else next(iter(self.attributes.values()))
        above = self.dependencies.resting_on([name] if name else []) - self._skipped
        self._skipped |= above
        cause, span, hint, *_ = stopped.error.problems[0]
        span = span or attribute.span
        for given in self._plain_cases():
            outcome = outcome_of(self.engine, name, given) if name else None
            if (
                isinstance(outcome, ModelError | LimitError)
                and outcome.problems[0].span == stopped.error.problems[0].span
            ):
                cause, _, hint, *_ = outcome.problems[0]
                yield Finding(Severity.FAULT, Topic.ERROR, name, cause, span, hint, (), name, given)
                break
        else:
            message = f"{name or 'the model'} could not be examined: {cause}"
            yield Finding(Severity.UNDECIDED, Topic.UNEXAMINED, name, message, span, hint)
        if waiting := above - set(self.dependencies.behind([name] if name else [])):
            message = f"what rests on {name} was not examined: {listed(sorted(waiting))}"
            yield _unexamined(attribute, message, "check again once that is mended")

    def _plain_cases(self) -> Iterator[dict[str, Entry]]:
        yield {}
        world = World(self.engine, self.reach, 2, True)
        for with_findings in (False, True) if world.inputs else ():
            yield world.given(world.typical_case(with_findings))


def _subject(finding: Finding) -> object:
    return finding.kind, finding.span, finding.related


def _unexamined(attribute: Attribute, message: str, hint: str) -> Finding:
    return Finding(Severity.UNDECIDED, Topic.UNEXAMINED, attribute.name, message, attribute.span, hint)


def _summary(attribute: Attribute) -> AttributeSummary:
    name = attribute.name + (f"({', '.join(attribute.parameters)})" if attribute.parameters else "")
    is_input = attribute.is_structured or (attribute.asking and not attribute.asking.implied)
    role = "input" if is_input else "concluded" if attribute.concluded else "facts"
    return AttributeSummary(name, str(attribute.type), str(attribute.by_measure or attribute.measure), role)


def _scope(knowledge: Knowledge, reach: Reach) -> Iterable[str]:
    if reach.ranging or reach.group_requirements:
        yield f"Rules about groups were tried on the facts and up to {MORE_INDIVIDUALS} other individuals."
    if knowledge.logic:
        yield "The clauses of a logic program are read, but not searched for faults."
