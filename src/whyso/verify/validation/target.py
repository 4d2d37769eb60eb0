"""The goal to validate, the column that says what happened, and the columns that would give it away."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from whyso.engine.case_tables import only
from whyso.engine.engine import Engine
from whyso.engine.scoring.job import Job
from whyso.graphical.dependencies import uses_in
from whyso.ground.backward.goals import measure_of
from whyso.language.checks.quantities import is_quantity
from whyso.language.checks.sequences import causes_in
from whyso.language.errors import CaseError, Error, listed, suggestion
from whyso.language.expressions import Atom, Constant, atoms_in, exposed_variables
from whyso.language.graphs import reachable
from whyso.language.model import Asking, Attribute, Goal, Measure, type_of
from whyso.language.types import Type
from whyso.language.values import Instance
from whyso.tables.readers.grid import folded
from whyso.tables.rows import heading_subject


class Target(NamedTuple):
    goal: str
    type: Type
    measure: Measure
    headings: list[str]
    """The column of outcomes, or those from which `judge` works them out."""
    judge: Engine | None
    """For a condition that has no column: the model with only what it names, as certain inputs."""
    readable: list[str]
    """The headings that may be evidence."""


def target_of(engine: Engine, job: Job, headings: Sequence[str], actual: str | None) -> Target:
    knowledge = engine.knowledge
    subjects = {name: named[0] for name in headings if (named := heading_subject(engine.cases, name))}

    def columns_of(goal: Goal) -> list[str]:
        own = [n for n, each in subjects.items() if _names(goal.expression, each)]
        return own or [name for name in headings if folded(name) == folded(goal.text)]

    goals = engine.goals(job.goals).goals
    if not job.goals and goals[0].call and not goals[0].call.heads:
        # The queries of a logic program may themselves be derived, so only running it names them.
        goals = engine.goals(tuple(engine.query((), {}))).goals
    goals = [_as_atom(engine, goal) for goal in goals]
    if len(goals) > 1 and actual is not None:
        goals = [goal for goal in goals if folded(actual) in map(folded, columns_of(goal))] or goals
    elif len(goals) > 1:
        goals = list(filter(columns_of, goals)) or goals
    if len(goals) > 1:
        hint = f"name one in the option goal: {listed(goal.text for goal in goals)}"
        raise Error("there are several goals that could be validated", hint=hint)
    (goal,) = goals
    if goal.call or any(exposed_variables(goal.expression)):
        raise Error(f"{goal.text} may have several answers in a row", hint="validate one instance of it")
    if is_quantity(knowledge.attributes, goal.expression):
        raise Error(
            f"{goal.text} is a quantity, and has no classes",
            hint=f'validate a condition, such as "{goal.text} > 10"',
        )
    found = columns_of(goal)
    if actual is not None:
        found = [actual] if actual in headings else [n for n in headings if folded(n) == folded(actual)]
    judge = None if found or actual is not None else _judge(engine, goal, subjects.values())
    if judge:
        found = [name for name, each in subjects.items() if each.name in judge.knowledge.attributes]
    elif len(found) != 1:
        near = (
            suggestion(actual or goal.text, headings) or f"the columns are {listed(filter(None, headings))}."
        )
        cause = f'the table has {"several columns" if found else "no column"} for "{actual or goal.text}"'
        raise CaseError(cause, hint=f"{near} Name the column of outcomes in the option actual")

    # The condition `disease = flu` is given away by a column for disease.
    predicted = [a for a in atoms_in(goal.expression) if knowledge.attributes[a.name].concluded]
    own = [] if judge else found

    def is_outcome(instance: Instance | None) -> bool:
        is_own = instance is not None and instance in map(subjects.get, own)
        return is_own or any(instance and _names(atom, instance) for atom in predicted)

    for name in (*job.given, *job.stated):
        if name in own or is_outcome((heading_subject(engine.cases, name) or [None])[0]):
            raise CaseError(
                f"{name} is what is being predicted, so it cannot be evidence", hint="leave it out"
            )
    later = _after_decisions(engine, predicted, subjects)
    readable = [n for n in headings if n not in (*own, *later) and not is_outcome(subjects.get(n))]
    measure = measure_of(goal.expression, knowledge)
    return Target(goal.text, type_of(goal.expression, knowledge), measure, found, judge, readable)


def _after_decisions(engine: Engine, atoms: Sequence[Atom], subjects: Mapping[str, Instance]) -> list[str]:
    """The columns of what follows a decision that is being judged, which was not known when it was taken."""
    decisions = {atom.name for atom in atoms if engine.knowledge.attributes[atom.name].is_decision}
    causes = causes_in(engine.program.dependencies)
    return [
        heading
        for heading, instance in subjects.items()
        if decisions and decisions.intersection(reachable(causes(instance.name), causes))
    ]


def _as_atom(engine: Engine, goal: Goal) -> Goal:
    """A goal in Prolog that names one instance."""
    named = heading_subject(engine.cases, goal.text) if goal.call else None
    if named is None or len(named[0].arguments) != len(named[1].parameters):
        return goal
    (name, arguments), span = named[0], goal.expression.span
    return Goal(goal.text, Atom(name, tuple(Constant(each, span) for each in arguments), span))


def _judge(engine: Engine, goal: Goal, columns: Collection[Instance]) -> Engine | None:
    atoms, attributes = atoms_in(goal.expression), engine.knowledge.attributes
    has_readout = any(use.readout for use in uses_in(goal.expression))
    if (
        has_readout
        or not atoms
        or any(atom.arguments or Instance(atom.name) not in columns for atom in atoms)
    ):
        return None
    inputs = {
        name: Attribute(name, (), (), own.type, Measure.CERTAIN, own.span, Asking(""), {}, {}, {}, (), (), ())
        for name, own in ((atom.name, attributes[atom.name]) for atom in atoms)
    }
    return Engine(only(engine.knowledge._replace(requirements=(), logic=None), inputs), engine.limits)


def _names(atom: object, instance: Instance) -> bool:
    if not (isinstance(atom, Atom) and atom.name == instance.name):
        return False
    pairs = zip(atom.arguments, instance.arguments, strict=False)
    return all(folded(str(a.value)) == folded(str(value)) for a, value in pairs if isinstance(a, Constant))
