"""How the answers to one goal change over a table, in all and by cause."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from whyso.engine.readings import as_json
from whyso.language.figures import Style, figure
from whyso.language.functions import add, as_printed
from whyso.verify.diff.changes import Edit

MOST_SHOWN = 8
OTHER_MOVES = "other values", "other values"


class Amounts(NamedTuple):
    """The gains, or the losses, of some rows. A loss is a positive amount."""

    rows: int = 0
    """How many rows there are."""
    total: float = 0
    """The sum of their amounts."""
    largest: float = 0
    """The largest of their amounts."""

    def plus(self, other: Amounts) -> Amounts:
        return Amounts(self.rows + other.rows, add(self.total, other.total), max(self.largest, other.largest))


class ExampleRow(NamedTuple):
    """A row whose answer changes."""

    line: int
    """Its line in the table."""
    place: str
    """Where it is, as text."""
    key: str
    """The row's first cell, or the instance if the goal has variables."""
    old: str
    """The answer under the old model, as text."""
    new: str
    """The answer under the new model, as text."""

    def __str__(self) -> str:
        return f"{self.place} ({self.key}): {self.old} -> {self.new}"


class Effect(NamedTuple):
    """The answers that some `causes` change, or all that change."""

    causes: tuple[Edit, ...]
    """The edits. Each alters these answers if it alone is made, or if it alone is undone."""
    changed: int
    """How many answers change."""
    gain: Amounts
    """The numbers that rise."""
    loss: Amounts
    """The numbers that fall."""
    moves: Mapping[tuple[str, str], int]
    """How many answers go from one value to another, where these are not both numbers. Commonest first."""
    examples: tuple[ExampleRow, ...]
    """A few of the rows."""

    @property
    def net(self) -> float:
        """The total gain less the total loss."""
        return add(self.gain.total, -self.loss.total)

    @property
    def cause_text(self) -> str:
        """The causes as text."""
        return cause_text(self.causes)

    def to_dict(self) -> dict[str, Any]:
        """The figures as JSON values."""
        gain, loss = (
            {k: as_json(as_printed(v)) for k, v in a._asdict().items()} for a in (self.gain, self.loss)
        )
        return {
            "changed": self.changed,
            "gain": gain,
            "loss": loss,
            "net": as_json(as_printed(self.net)),
            "moves": [{"old": old, "new": new, "rows": rows} for (old, new), rows in self.moves.items()],
            "examples": [example._asdict() for example in self.examples],
        }


class GoalImpact(NamedTuple):
    """How the answers to one goal change."""

    goal: str
    """The goal."""
    style: Style
    total: Effect
    """All the answers that change."""
    by_cause: tuple[Effect, ...]
    """The same answers, grouped by the edits that change them. The largest group comes first."""
    sizes: Mapping[tuple[float, float], int]
    """How many answers change by an amount in each range, from the greatest loss up."""

    def amount(self, number: float) -> str:
        unit, decimals = self.style
        return self.style.text(as_printed(number)) if decimals is None else figure(number, decimals, unit)

    def lines(self) -> Iterator[str]:
        yield f"{self.goal}: {self.total.changed:,} changed"
        yield from (f"  {line}" for line in self._tally(self.total))
        for effect in self.by_cause[:MOST_SHOWN]:
            yield from (
                "",
                f"  {effect.changed:,} by " + "\n    and ".join(map(str, effect.causes or [cause_text(())])),
            )
            yield from (f"    {line}" for line in self._tally(effect) if len(self.by_cause) > 1)
            yield from (f"      {example}" for example in effect.examples)
        if rest := self.by_cause[MOST_SHOWN:]:
            yield f"\n  {sum(each.changed for each in rest):,} by {len(rest):,} other sets of changes"

    def _tally(self, effect: Effect) -> Iterator[str]:
        for verb, (rows, total, largest) in (("gain", effect.gain), ("lose", effect.loss)):
            if rows:
                yield f"{rows:,} {verb} {self.amount(total)} in all, and at most {self.amount(largest)} each"
        if effect.gain.rows and effect.loss.rows:
            yield f"the net change is {self.amount(effect.net)}"
        moves = list(effect.moves.items())
        yield from (f"{rows:,} go from {old} to {new}" for (old, new), rows in moves[:MOST_SHOWN])
        if rest := moves[MOST_SHOWN:]:
            yield f"{sum(rows for _, rows in rest):,} move in other ways"

    def to_dict(self) -> dict[str, Any]:
        """The figures as JSON values."""
        causes = [{"changes": [c._asdict() for c in each.causes], **each.to_dict()} for each in self.by_cause]
        return {"goal": self.goal, **self.total.to_dict(), "causes": causes}


def cause_text(causes: tuple[Edit, ...]) -> str:
    return " and ".join(map(str, causes)) or "several changes together, none of which is enough or needed"
