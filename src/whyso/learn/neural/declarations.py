"""Where a model takes chances from networks, and the model with numbers in those places."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whyso.ground.nodes import ChoiceDraw, Node, TableDraw
from whyso.language.expressions import Constant
from whyso.language.model import Knowledge, Table
from whyso.language.source import Span
from whyso.language.term_text import as_term, as_value
from whyso.language.terms import (
    CONS,
    LogicClause,
    LogicTerm,
    Real,
    arguments_of,
    is_compound,
    replace_variables,
    unchain,
)
from whyso.language.types import YES_NO, Value
from whyso.learn.open_tree import clauses_of, with_clauses


class Call(NamedTuple):
    """One use of a network."""

    network: str
    arguments: tuple[Value, ...]
    outputs: int
    """How many numbers it must give. One is the chance of yes, and stands for those of no and yes."""
    span: Span
    """Its declaration."""

    @property
    def width(self) -> int:
        return max(2, self.outputs)


class Declarations:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        tables = (table for attribute in knowledge.attributes.values() for table in attribute.tables)
        self._tables = {id(table.weights): table for table in tables if table.network}
        self._clauses = {
            clause.span: clause
            for clause in clauses_of(knowledge)
            if clause.chances and is_compound(clause.chances[0], "nn", 2)
        }
        self.networks = {table.network: table.span for table in self._tables.values()}
        """Each network's name, and where it is used."""
        self.networks |= {_network_of(clause): span for span, clause in self._clauses.items()}

    def opened(self) -> Knowledge:
        """With every value as likely as any other, so that none is ruled out."""
        tables = {table.span: [table._replace(network="")] for table in self._tables.values()}
        clauses = {
            span: [clause._replace(chances=(Real(1 / max(2, count)),) * count, is_open=True)]
            for span, clause in self._clauses.items()
            for count in [len(clause.heads)]
        }
        return self._with(tables, clauses)

    def filled(self, chances: Mapping[Call, Sequence[float]]) -> Knowledge:
        """With a table or a clause of plain numbers for each of these calls."""
        declared = {table.span: table for table in self._tables.values()}
        tables: dict[Span, list[Table]] = {}
        clauses: dict[Span, list[LogicClause]] = {}
        for call, numbers in chances.items():
            if table := declared.get(call.span):
                arguments = tuple(Constant(value, table.atom.span) for value in call.arguments)
                own = Table(table.atom._replace(arguments=arguments), (), np.array(numbers), call.span)
                tables.setdefault(call.span, []).append(own)
            else:
                clauses.setdefault(call.span, []).append(_filled(self._clauses[call.span], call, numbers))
        return self._with(tables, clauses)

    def call_at(self, node: Node) -> Call | None:
        """What a node of the opened model takes its chances from, if that is a network."""
        if isinstance(node, TableDraw) and (table := self._tables.get(id(node.table.weights))):
            declared = self._knowledge.attributes[table.atom.name].type
            outputs = 1 if declared is YES_NO else len(declared.values)
            return Call(table.network, node.table.instance.arguments, outputs, table.span)
        if isinstance(node, ChoiceDraw) and (clause := self._clauses.get(node.choice.span)):
            written, ground = arguments_of(clause.heads[0]), arguments_of(node.choice.outcomes[0])
            arguments = tuple(as_value(ground[written.index(each)]) for each in _inputs_of(clause))
            return Call(_network_of(clause), arguments, len(clause.heads), clause.span)
        return None

    def _with(
        self, tables: Mapping[Span, Sequence[Table]], clauses: Mapping[Span, Sequence[LogicClause]]
    ) -> Knowledge:
        attributes = {
            name: a._replace(
                tables=tuple(own for table in a.tables for own in tables.get(table.span, [table]))
            )
            for name, a in self._knowledge.attributes.items()
        }
        return with_clauses(self._knowledge._replace(attributes=attributes), clauses)


def _network_of(clause: LogicClause) -> str:
    return str(arguments_of(clause.chances[0])[0])


def _inputs_of(clause: LogicClause) -> list[LogicTerm]:
    return unchain(arguments_of(clause.chances[0])[1], CONS)[:-1]


def _filled(clause: LogicClause, call: Call, numbers: Sequence[float]) -> LogicClause:
    values = dict(zip(_inputs_of(clause), map(as_term, call.arguments), strict=True))
    *heads, body = (
        replace_variables(term, lambda each: values.get(each, each)) for term in (*clause.heads, clause.body)
    )
    return clause._replace(heads=tuple(heads), body=body, chances=tuple(map(Real, numbers[-len(heads) :])))
