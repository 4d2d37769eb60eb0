"""Where a recursion that computes its arguments, as in `f(N - 1)`, ends without a condition."""

from __future__ import annotations

from collections.abc import Sequence

from whyso.ground.calls import Call
from whyso.ground.program import Clause, Definition, Program
from whyso.language.expressions import Constant, Variable
from whyso.language.limits import Limits, past_limit
from whyso.language.model import Measure, Origin, Rule
from whyso.language.values import Instance


def is_base_case(
    program: Program, clause: Clause, call: Call, sure: list[Rule | None], limits: Limits
) -> bool:
    """Whether a recursion ends here, because a rule or a fact (None) that is `sure` to fire wins."""
    if not (clause.scope.recursion_variables or clause.is_in_recursive_table):
        return False
    rule = clause.rule
    is_row = rule and rule.origin in (Origin.ROW, Origin.GAP) and rule.measure is Measure.CHANCE
    if rule and not (is_row or clause.is_draw):
        return any(program.precedence.overrides(other, rule) for other in sure)
    # A table or a distribution has no condition to end it, so it yields to a statement about this step.
    definition = program.definition(clause.atom.name)
    others = definition.clauses_for(call)
    counted = {name for each in definition.clauses for name in each.scope.recursion_variables}
    steps = [at for at, a in enumerate(clause.head) if isinstance(a, Variable) and a.name in counted]
    places = steps or range(len(call))
    if None in sure or any(all(isinstance(o.head[at], Constant) for at in places) for o in others):
        return True
    _require_first_step(definition, clause, call, steps, limits)
    return False


def _require_first_step(
    definition: Definition, clause: Clause, call: Call, places: Sequence[int], limits: Limits
) -> None:
    """A chain of chances that has run far below 0, and below any step that is stated, has no start."""
    margin = limits.recursion // 100
    for at in places:
        if type(step := call[at]) is not int or step > -margin:
            continue
        heads = [each.head[at] for each in definition.clauses]
        stated: list[object] = [head.value for head in heads if isinstance(head, Constant)]
        stated += (key[at] for key in (*definition.attribute.facts, *definition.attribute.forced))
        if not any(isinstance(each, int) and each < step for each in stated):
            name = clause.atom.name
            start = Instance(name, (*call[:at], 0, *call[at + 1 :]))
            cause = f"{name} has no first step: it reads earlier ones without end, and has reached {step}"
            hint = f'say how it begins, as in "chance {start}: ...", and ask for no step before that'
            raise past_limit("recursion", cause, clause.scope.span, hint)
