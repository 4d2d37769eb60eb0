"""Finds the rows of a run that must be refused, and words the error for any one of them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial

import numpy as np

from whyso.engine.plans import Plan
from whyso.engine.runs import Run
from whyso.evaluate import causes, logic
from whyso.explain.phrases import entry_text, sentence
from whyso.ground.backward.goals import filled_in, goal_scope
from whyso.ground.nodes import Node, Readout, Term
from whyso.ground.program import Bindings, Program
from whyso.language.errors import CaseError, Error, ErrorKind, ModelError, Problem, listed
from whyso.language.expressions import Expression
from whyso.language.graphs import reachable
from whyso.language.limits import Limits
from whyso.language.model import Goal, Requirement
from whyso.language.values import Instance
from whyso.tables.batch import Batch
from whyso.tables.columns import FAULT, Mask

Refusal = tuple[Mask, Callable[[int], Error]]
Suspect = Instance | int
"""An entry of the case, or the place of an assumption among the model's own."""
OF_THE_CASE = (ErrorKind.REPEATED_ENTRY, ErrorKind.IMPOSSIBLE, ErrorKind.IMPRECISE)


def faults(plan: Plan, run: Run, deferred: Container[Term] = ()) -> Iterator[Refusal]:
    """Rows and their error, the most basic first: a refused case may well cause other faults.

    A requirement whose term is `deferred` refuses nothing yet.
    """
    found = _faults(plan, run, deferred)
    return (
        ((rows, partial(_with_names, run, error)) for rows, error in found)
        if run.batch.shape.slots
        else found
    )


def _with_names(run: Run, error_in: Callable[[int], Error], row: int) -> Error:
    error, spell = error_in(row), run.batch.spell
    return error.of(p._replace(cause=spell(p.cause, row), hint=spell(p.hint, row)) for p in error.problems)


def _faults(plan: Plan, run: Run, deferred: Container[Term]) -> Iterator[Refusal]:
    if failure := plan.failure:
        yield np.ones(1, np.bool_), lambda _: failure.of(failure.problems)
        return
    for requirement, bindings, term in plan.requirements:
        if (rows := logic.fails(run.column(term))).any() and term not in deferred:
            yield rows, partial(unmet, plan, run, requirement, bindings)
    for posterior in run.posteriors:
        if posterior.log_weight[posterior.log_weight.argmin()] == -np.inf:
            yield posterior.impossible, partial(_impossible, plan, run, run.posteriors.index(posterior))
        for outcome, rows in posterior.faulty_evidence():
            if rows.any():
                yield rows, partial(traced, run, outcome)
    for node in (*plan.certain_goals, *plan.required):
        state = run.columns[node].state
        if state is not None and (rows := state == FAULT).any():
            yield rows, partial(traced, run, node)
    for posterior in run.posteriors:
        for readout in (*posterior.fallible, *posterior.blocked):
            state = None if readout in run.columns else posterior.state(readout)
            if state is not None and (rows := state == FAULT).any():
                yield rows, partial(traced, run, readout)


def unmet(plan: Plan, run: Run, requirement: Requirement, bindings: Bindings, row: int) -> Error:
    bindings = {name: run.batch.argument(value, row) for name, value in bindings.items()}
    return requirement_error(requirement, bindings, lambda: (plan.program, run.batch.named(row)), plan.limits)


def requirement_error(
    requirement: Requirement, bindings: Bindings, case: Callable[[], tuple[Program, Batch]], limits: Limits
) -> Error:
    """The error for one instance that is no. `case` is called only if the message has values to work out."""
    from whyso.engine.inspector import CaseInspector
    from whyso.explain.derivations import Derivations

    goal = Goal("", requirement.condition)

    def inspector() -> CaseInspector:
        program, batch = case()
        return CaseInspector(program, goal, batch, limits)

    if requirement.shows_proof:
        seen = inspector()
        (proof,) = seen.explainer().expression(goal.expression, {}, goal_scope(seen.grounder, goal)).because
        cause, hint = f"{requirement.message}:\n{proof}", "correct one of these facts, or the axiom"
        return CaseError.of([Problem(cause, None, hint, ErrorKind.BROKEN_AXIOM, (requirement.message,))])

    def value_of(expression: Expression, known: Bindings) -> object:
        return Derivations(inspector()).value_of(expression, known)

    hint = f"this case does not meet {filled_in(requirement.condition, bindings)}"
    message = sentence(requirement.message, bindings, value_of)
    return CaseError(message, requirement.condition.span, hint)


def traced(run: Run, start: Node, row: int) -> Error:
    def faulty_parts(node: Node) -> list[Node]:
        if isinstance(node, Readout):
            return run.posterior_of(node).faults_under(node, row)
        return [part for part in causes.undecided_parts(run, node, row) if run.state_at(part, row) == FAULT]

    for node in reachable([start], faulty_parts):
        if not isinstance(node, Readout) and (problem := causes.own_fault(run, node, row)):
            return (CaseError if problem.kind in OF_THE_CASE else ModelError).of([problem])
    return ModelError.of(
        [Problem("an expected value needs numbers", hint="check what expected(...) is given")]
    )


def _impossible(plan: Plan, run: Run, stage: int, row: int) -> Error:
    batch, inference = run.batch, run.posteriors[stage].inference
    assumptions = inference.evidence.assumptions
    observed = (observation.instance for observation in inference.evidence.observations)
    given = [instance for instance in observed if np.broadcast_to(batch.given(instance), batch.size)[row]]

    def clash(kept: Sequence[Suspect]) -> bool:
        trial = Run(
            batch.variations(row, [set(given) - set(kept)]), plan.steps[: plan.steps.index(inference)]
        )
        return inference.rules_out(trial, [suspect for suspect in kept if isinstance(suspect, int)])

    if clash([]):
        span = next((factor.span for factor, _, _ in inference.evidence.factors), None)
        return ModelError(
            "the model is impossible: its factors rule out every case", span, "give one a weight"
        )
    culprits = irreducible([], [*range(len(assumptions)), *given], clash)
    texts = (assumptions[c].text if isinstance(c, int) else entry_text(batch, c, row) for c in culprits)
    cause = f"the evidence is impossible: there is no chance of {listed(texts, most=40)}"
    span = next((assumptions[culprit].span for culprit in culprits if isinstance(culprit, int)), None)
    named = (plan.program.knowledge.attributes[each.name] for each in culprits if not isinstance(each, int))
    span = span or next((rule.span for attribute in named for rule in attribute.rules if rule.is_draw), None)
    hint = "correct or withdraw one of these, or give the model a chance of it above 0"
    return CaseError(cause, span, hint, ErrorKind.IMPOSSIBLE)


def irreducible(
    kept: list[Suspect], suspects: list[Suspect], clash: Callable[[list[Suspect]], bool]
) -> list[Suspect]:
    """The suspects needed, beside `kept`, for a clash (QuickXplain: Junker, 2004)."""
    if len(suspects) == 1:
        return suspects
    first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    if clash(kept + first):
        return irreducible(kept, first, clash)
    needed = irreducible(kept + first, second, clash)
    return needed if clash(kept + needed) else irreducible(kept + needed, first, clash) + needed
