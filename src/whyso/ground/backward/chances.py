"""The random nodes of rules with chances, of tables of chances and of distributions."""

from __future__ import annotations

from whyso.ground.backward.solver import Conditions, Solver
from whyso.ground.calls import Call
from whyso.ground.nodes import (
    Choice,
    ChoiceDraw,
    GroundTable,
    Node,
    Noise,
    QuantityDraw,
    Site,
    TableDraw,
    Term,
)
from whyso.ground.program import Bindings, Clause
from whyso.ground.tabling import Task
from whyso.language.errors import ModelError
from whyso.language.expressions import Apply
from whyso.language.model import Origin, Rule
from whyso.language.types import Number
from whyso.language.values import Instance


def network_wanted(name: object) -> tuple[str, str]:
    """The cause and the way out, where a neural attribute is used without its network."""
    hint = f'in Python, ask whyso.learn.NeuralModel(kb, {{"{name}": module}}).query(goal, inputs={{...}})'
    return f"these chances come from the network {name}, which has not been handed in", hint


class Chances:
    """However often an instance is derived, it has one table, and a rule instance makes one choice."""

    def __init__(self) -> None:
        self._ground_tables: dict[tuple[int, Call], GroundTable] = {}
        self._choices: dict[tuple[int, Call], Choice] = {}
        self._noises: dict[tuple[int, Call], Noise] = {}

    def drawn(self, solver: Solver, clause: Clause, instance: Instance, draw: Node, row: Conditions) -> Term:
        """The outcome of a draw that applies under these conditions. A counterfactual has another."""
        return draw

    def from_table(self, solver: Solver, clause: Clause, key: Call, bindings: Bindings) -> Task[Term]:
        table, attributes = clause.source, solver.program.knowledge.attributes
        assert not isinstance(table, Rule)
        if table.network:
            cause, hint = network_wanted(table.network)
            raise ModelError(cause, table.span, hint)
        if (ground := self._ground_tables.get((id(table), key))) is None:
            axes = [attributes[parent.name].type.values for parent in table.parents]
            name = table.atom.name
            ground = GroundTable(
                Instance(name, key), axes, attributes[name].type.values, table.weights, table.span
            )
            self._ground_tables[id(table), key] = ground
        parents = []
        for parent in table.parents:
            parents.append((yield from solver.value(parent, bindings, clause.scope)))
        draw = solver.graph.node(TableDraw, tuple(parents), ground)
        return self.drawn(solver, clause, ground.instance, draw, ())

    def from_distribution(
        self, solver: Solver, clause: Clause, key: Call, bindings: Bindings, conditions: Conditions
    ) -> Task[Term]:
        from whyso.language.distributions import FAMILIES

        assert clause.rule is not None
        call = clause.formula
        assert isinstance(call, Apply)
        family, site = FAMILIES[call.operator], Site(clause.owner, call.span)
        parameters = []
        for operand in call.operands:
            parameters.append((yield from solver.value(operand, bindings, clause.scope)))
        if None in parameters:
            return None
        parameters[-1] = solver.graph.call(family.check, tuple(parameters[family.first_limited :]), site)
        declared = solver.program.knowledge.attributes[clause.atom.name].type
        assert isinstance(declared, Number)
        noise = self._noises.setdefault(
            (clause.rule.number, key), Noise(family, Instance(clause.atom.name, key), declared, site)
        )
        draw = solver.graph.node(QuantityDraw, tuple(parameters), noise)
        return self.drawn(solver, clause, noise.instance, draw, conditions)

    def chosen(
        self,
        solver: Solver,
        clause: Clause,
        bindings: Bindings,
        outcome: tuple[Instance, Term],
        conditions: Conditions,
    ) -> Task[Term]:
        """That the rule's one choice for these bindings falls on this clause's outcome."""
        graph, rule = solver.graph, clause.rule
        assert rule is not None
        chances = []
        for conclusion in rule.conclusions:
            assert conclusion.amount is not None
            amount = yield from solver.value(conclusion.amount, bindings, clause.scope)
            chances.append(graph.apply("chance", (amount,), Site(clause.owner, conclusion.amount.span)))
        is_distribution = rule.origin is not Origin.RULE and len(chances) > 1
        site = Site(clause.owner, rule.span)
        rest = graph.apply("nothing_left" if is_distribution else "chance_of_none", tuple(chances), site)
        if rest is None:
            return False
        binding = tuple(map(bindings.get, clause.choice_variables))
        made = self._choices.get((rule.number, binding))
        if made is None:
            made = self._choices[rule.number, binding] = Choice(rule.span)
            if names := clause.chance_variables:
                made.computed_for = tuple([(name, bindings[name]) for name in names if name in bindings])
        made.outcomes[clause.outcome] = outcome
        choice = self.drawn(
            solver, clause, outcome[0], graph.node(ChoiceDraw, (*chances, rest), made), conditions
        )
        return graph.all_of((graph.has_value(rest), graph.apply("=", (choice, clause.outcome))))
