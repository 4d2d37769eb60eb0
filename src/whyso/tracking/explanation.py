"""Why a goal has its answer at one step: what was carried in, and what each reading did to it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from math import isclose

from whyso.engine.scoring.chunks import ERROR
from whyso.evaluate import logic
from whyso.explain.phrases import chances_text, entry_text, spread_text, statement
from whyso.explain.tree import Explanation, Role, distinct
from whyso.ground.backward.goals import GroundGoal, goal_scope
from whyso.ground.tabling import run
from whyso.language.errors import Error
from whyso.language.expressions import Atom, atoms_in
from whyso.language.model import Origin
from whyso.language.timeline import CLOCK
from whyso.language.types import YES_NO
from whyso.language.values import Instance, values_in_order
from whyso.tracking.answers import Answers, Series
from whyso.tracking.slices import Slice
from whyso.tracking.tracker import Chunk, Tracker
from whyso.tracking.transitions import MEAN, SD, VALUE


def explanation(
    tracker: Tracker, chunks: Sequence[Chunk], step: int, key: str, smoothed: Answers | None
) -> Explanation:
    """The last of the `chunks` has the step. `smoothed` has the answers of that chunk."""
    whole, belief = chunks[-1]
    row = step - whole.first
    earlier = [Chunk(whole.cut(0, row), belief)] if row else chunks[:-1]
    before = None
    for chunk in earlier:
        legs = tracker.forward(chunk)
        before, belief = (
            _text(tracker.answers(legs).get(key), chunk.part.batch.size - 1),
            legs[-1].advance.belief,
        )
    part = whole.cut(row, row + 1)

    def without(entries: Collection[Instance]) -> Series | None:
        trial = Chunk(part._replace(batch=part.batch.variations(0, [entries])), belief)
        return tracker.answers(tracker.forward(trial)).get(key)

    def said(entry: Instance) -> str:
        return tracker.timeline.spell(entry_text(part.batch, entry, 0), step)

    (leg,) = tracker.forward(Chunk(part, belief))
    own, now = leg.transition.slice, without(())
    if now is None:
        raise Error(f"{key} has no answer at step {step}", hint="it needs a later step; name one")
    observed = [each.instance for each in own.evidence.observations]
    readings = [entry for entry in observed if logic.at(part.batch.given(entry), 0)]
    behind = set(
        tracker.timeline.dependencies.behind(a.name for a in atoms_in(own.goals[key].goal.expression))
    )

    def statements() -> Iterator[Explanation]:
        yield from distinct(_rules(own, own.goals[key]))
        for entry in part.batch.shape.stated:
            if (
                entry not in observed
                and entry != CLOCK
                and entry.name in behind
                and logic.at(part.batch.given(entry), 0)
            ):
                yield Explanation(Role.GIVEN, f"{said(entry)}, as given")

    def lines() -> Iterator[Explanation]:
        if before is not None:
            yield Explanation(Role.NOTE, f"at step {step - 1}, on the readings up to then: {before}")
        lead = "before the readings of this step" if readings else "with no reading at this step"
        yield Explanation(Role.NOTE, f"{lead}: {_text(without(readings), 0)}", statements)
        dropped = "that" if smoothed is None else "that and the later readings"
        for entry in readings:
            other = without([entry])
            effect = f"without {dropped}: {_text(other, 0)}{_ratio(now, other)}"
            if _text(other, 0) == _text(now, 0) and not _ratio(now, other):
                effect = "it adds nothing to the rest" + " so far" * (smoothed is not None)
            yield Explanation(Role.EVIDENCE, f"given {said(entry)}; {effect}")
        if smoothed is not None:
            yield Explanation(Role.EVIDENCE, f"given the later readings; without them: {_text(now, 0)}")

    answer = _text(now, 0) if smoothed is None else _text(smoothed.get(key), row)
    return Explanation(Role.CONCLUSION, f"{key} at step {step}: {answer}", list(lines()).copy)


def _rules(own: Slice, goal: GroundGoal) -> Iterator[Explanation]:
    """The statements that speak of a goal at this step, if it is an attribute."""
    grounder, atom = own.grounder, own.grounder.slices.timeline.at_step(goal.goal.expression, own.step)
    if isinstance(atom, Atom) and atom.name in grounder.slices.timeline.places:
        key = run(grounder.arguments(atom, goal.bindings, goal_scope(grounder, goal.goal)))
        for clause in grounder.program.definition(atom.name).clauses_for(key):
            if (clause, key) not in grounder.cut_short and not (
                clause.rule and clause.rule.origin is Origin.GAP
            ):
                span = clause.source.span
                yield Explanation(Role.RULE, " ".join(span.text.splitlines()[0].split()), span=span)


def _number(series: Series, figure: tuple[str, object], row: int) -> float | None:
    value = series.column(figure).value_at(row)  # type: ignore[arg-type]
    return float(value) if isinstance(value, int | float) else None


def _text(series: Series | None, row: int) -> str | None:
    if series is None:
        return None
    if VALUE in series.figures:
        value = series.figures[VALUE].value_at(row)
        return "not known" if value is None else statement("", value).removeprefix(" = ")
    errors = [_number(series, figure, row) or 0 for figure in series.figures if figure[0].endswith(ERROR)]
    remark = f" (± {max(errors):.2g})" if errors else ""
    if MEAN in series.figures:
        mean, sd = _number(series, MEAN, row), _number(series, SD, row)
        return "not known" if mean is None or sd is None else spread_text(mean, sd) + remark
    values = values_in_order(series.type, {value for _, value in series.figures if value is not None})
    chances = {
        value: p for value in values if (p := _number(series, ("probability", value), row)) is not None
    }
    if not chances:
        return "not known"
    return chances_text(chances[True] if series.type is YES_NO else chances) + remark


def _ratio(now: Series, other: Series | None) -> str:
    """How much likelier the reading is if the goal holds than if it does not, given all else."""
    if other is None or now.type is not YES_NO or VALUE in now.figures:
        return ""
    yes, no, was_yes, was_no = (
        _number(each, ("probability", value), 0) for each in (now, other) for value in (True, False)
    )
    if not (yes and no and was_yes and was_no) or isclose(
        ratio := yes / no * was_no / was_yes, 1, rel_tol=0.005
    ):
        return ""
    return f" (likelihood ratio {ratio:.3g})"
