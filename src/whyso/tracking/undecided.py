"""The rows of a slice in which a chance waits for an input that is blank, or rests on a fault."""

from __future__ import annotations

from whyso.engine.faults import traced
from whyso.engine.runs import Run
from whyso.evaluate import causes, logic
from whyso.ground.nodes import Gate, Input, Node, Term, Verdict, When, is_fault, is_random
from whyso.language.errors import CaseError, Error, listed
from whyso.language.graphs import reachable
from whyso.language.timeline import NOW
from whyso.tables.columns import FAULT, UNKNOWN, Mask
from whyso.tracking.slices import Slice


class UndecidedRows:
    def __init__(self, own: Slice, run: Run, states: tuple[int, ...] = (UNKNOWN, FAULT)) -> None:
        self._slice, self._run = own, run
        self._rows: dict[Node, Mask] = {}
        for node in own.conditions:
            column = run.columns[node]
            if column.state is not None and (rows := logic.anywhere(map(column.where, states))).any():
                self._rows[node] = rows
        for node in own.nodes if self._rows else ():
            if is_random(node) and (rows := logic.anywhere(rows for _, rows in self._parts(node))).any():
                self._rows[node] = rows

    def rows(self, term: Term) -> Mask:
        return self._rows.get(term, logic.NOWHERE) if isinstance(term, Node) else logic.NOWHERE

    def error(self, term: Node, row: int) -> Error:
        for node in self._causes(term, row):
            if self._run.state_at(node, row) == FAULT:
                return traced(self._run, node, row)
        nodes = reachable(self._causes(term, row), lambda node: causes.undecided_parts(self._run, node, row))
        blank = [node.instance for node in nodes if isinstance(node, Input)]
        name = blank[0].name if blank else "NAME"
        step = self._slice.grounder.slices.timeline.step_of(blank[0]) if blank else None
        is_timed = step in (NOW, self._slice.step)
        hint = f"give it with --given {name}=VALUE"
        hint = f"fill in its cell, or {hint}, which holds wherever the table has none" if is_timed else hint
        return CaseError(f"the chances need {listed(map(str, blank))}, which is not known", hint=hint)

    def _causes(self, term: Node, row: int) -> list[Node]:
        def parts(node: Node) -> list[Node]:
            return (
                [part for part, rows in self._parts(node) if logic.at(rows, row)] if is_random(node) else []
            )

        return [node for node in reachable([term], parts) if not is_random(node)]

    def _parts(self, node: Node) -> list[tuple[Node, Mask]]:
        """A rule that the row has switched off needs nothing, and a fault that it offers is an outcome."""
        live = dict.fromkeys(node.below, logic.EVERYWHERE)
        if isinstance(node, Gate):
            settled = logic.anywhere(self._is(child, node.decisive) for child in node.children)
            live = dict.fromkeys(live, ~settled)
        elif isinstance(node, When | Verdict):
            offers = (
                [(node.children[0], False, node.children[1])] if isinstance(node, When) else node.candidates
            )
            uses: list[tuple[Term, Mask]] = [
                (test, logic.EVERYWHERE) for offer in offers for test in offer[:2]
            ]
            uses += [(value, ~self._is(fires, False)) for fires, _, value in offers if not is_fault(value)]
            if isinstance(node, Verdict) and not is_fault(node.otherwise):
                uses.append(
                    (node.otherwise, ~logic.anywhere(self._is(fires, True) for fires, _, _ in offers))
                )
            live = {child: logic.anywhere(rows for used, rows in uses if used is child) for child in live}
        return [(child, self._rows[child] & rows) for child, rows in live.items() if child in self._rows]

    def _is(self, term: Term, truth: bool) -> Mask:
        return (
            logic.NOWHERE
            if is_random(term)
            else (logic.holds if truth else logic.fails)(self._run.column(term))
        )
