"""The picture of what `diff` finds on a table: bars of rows, by the size of the change and by its cause."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from whyso.language.errors import counted
from whyso.pictures import svg
from whyso.pictures.axes import number
from whyso.pictures.bars import Row, bars
from whyso.pictures.picture import Picture, Plot
from whyso.verify.diff.effects import Effect, GoalImpact

MOST_GOALS, MOST_BARS = 4, 8
KINDS = {svg.RED: "loses", svg.GREEN: "gains", svg.BLUE: "moves to another value"}


def picture_of(headline: str, unanswered: int, goals: Sequence[GoalImpact]) -> Picture:
    goals = [goal for goal in goals if goal.total.changed]
    notes = [f"Neither model answers every goal in {counted(unanswered, 'row')}."] * bool(unanswered)
    notes += [f"Only {MOST_GOALS} of the {len(goals)} answers that change are shown."] * (
        len(goals) > MOST_GOALS
    )
    charts = [chart for goal in goals[:MOST_GOALS] for chart in _charts(goal)]
    page = svg.Page(headline, "Each bar counts rows of the table, from the old model to the new.", notes)
    used = {colour for goal in goals for colour, rows in _parts(goal.total) if rows}
    key = [svg.key_entry(svg.rectangle(0, 2, 14, 10, c), 14, KINDS[c]) for c in KINDS if c in used]
    return Plot("diff", page, svg.flowed(charts, 0, 0, 22), key)


def _charts(goal: GoalImpact) -> Iterator[svg.Drawing]:
    total = goal.total
    if goal.sizes:
        rows = [
            Row(_range(*ends), [(svg.GREEN if ends[1] > 0 else svg.RED, count)])
            for ends, count in goal.sizes.items()
        ]
        yield bars(f"{goal.goal}, by the size of the change", _net(goal, total), rows[::-1])
    if total.moves:
        rows = [Row(f"{old} → {new}", [(svg.BLUE, count)]) for (old, new), count in total.moves.items()]
        yield bars(f"{goal.goal}, from value to value", "", _fewer(rows))
    rows = [
        Row("; also ".join(c.text for c in each.causes) or each.cause_text, _parts(each), _net(goal, each))
        for each in goal.by_cause
    ]
    yield bars(f"{goal.goal}, by cause", "", _fewer(rows))


def _range(near: float, far: float) -> str:
    return f"{'gains' if far > 0 else 'loses'} {number(abs(near))} to under {number(abs(far))}"


def _parts(effect: Effect) -> list[tuple[str, int]]:
    return list(zip(KINDS, (effect.loss.rows, effect.gain.rows, sum(effect.moves.values())), strict=True))


def _net(goal: GoalImpact, effect: Effect) -> str:
    return (
        f"net {'+' * (effect.net > 0)}{goal.amount(effect.net)}"
        if effect.gain.rows or effect.loss.rows
        else ""
    )


def _fewer(rows: list[Row]) -> list[Row]:
    if len(rows) <= MOST_BARS:
        return rows
    rest = sum(count for row in rows[MOST_BARS - 1 :] for _, count in row.parts)
    return [*rows[: MOST_BARS - 1], Row("all others", [(svg.LINE, rest)])]
