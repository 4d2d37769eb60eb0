"""The term of an input: what the case gives, under its `only if` and its `assume`."""

from __future__ import annotations

from collections.abc import Sequence

from whyso.ground.backward.answer_tables import AttributeTable
from whyso.ground.backward.domains import DomainSolver
from whyso.ground.backward.pins import Pin
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.join_order import Body, Scope
from whyso.ground.nodes import Site, Stated, Term
from whyso.ground.program import Bindings, Program
from whyso.ground.tabling import Tables, Task
from whyso.language.expressions import Atom, Constant, Expression
from whyso.language.model import Attribute, Measure
from whyso.language.values import Instance
from whyso.tables.batch import Shape


class InputSolver(DomainSolver):
    def __init__(
        self, program: Program, tables: Tables, pin: Pin, shape: Shape, goal_atoms: Sequence[Sequence[Atom]]
    ) -> None:
        super().__init__(program, tables, pin, shape, goal_atoms)
        self._scopes: dict[tuple[str, str], Scope] = {}

    def ask(self, table: AttributeTable, call: Call) -> Task[None]:
        """Give the table the inputs that answer the call, or for a list those that would complete it."""
        attribute = table.definition.attribute
        assert attribute.asking is not None
        if attribute.asking.is_list:
            graph = self.graph
            for narrowed, entry in self.unlisted(attribute.name, call):
                unlisted = graph.undecided([graph.input(entry)])
                table.supports.setdefault(tuple(unlisted if a is ANYTHING else a for a in narrowed), [])
            for key in list(table.supports):
                for _, entry in self.unlisted(attribute.name, key):
                    applies = yield from self.applies(attribute, key)
                    may_hold = applies, graph.negation((yield from self.assumes(attribute, key)))
                    table.asked[key] = graph.all_of((*may_hold, graph.undecided([graph.input(entry)])))
            return
        applies = (
            True
            if attribute.concluded and attribute.measure is Measure.CHANCE
            else (yield from self.applies(attribute, call))
        )
        table.asked[call] = self.graph.when(applies, (yield from self._answer(attribute, call)))
        if not attribute.rules:
            table.stated.pop(call, None)
        elif attribute.measure is Measure.CERTAIN and not attribute.by_measure:
            table.stated[call] = self.graph.input(Instance(attribute.name, call))

    def _answer(self, attribute: Attribute, arguments: Call) -> Task[Term]:
        """What the case gives an input, or else what is assumed."""
        given = self.graph.input(Instance(attribute.name, arguments))
        if not (assumption := attribute.asking and attribute.asking.assumption):
            return given
        assert isinstance(assumption.value, Constant)
        holds, site = (yield from self.assumes(attribute, arguments)), Site(attribute.name, assumption.span)
        assumed = self.graph.either(holds, assumption.value.value, given, site)
        return given if assumed is given else self.graph.node(Stated, (given, assumed), True)

    def applies(self, attribute: Attribute, arguments: Call) -> Task[Term]:
        """The `only if` of an input."""
        return self._holds(attribute, "only if", attribute.asking and attribute.asking.only_if, arguments)

    def assumes(self, attribute: Attribute, arguments: Call) -> Task[Term]:
        """Whether an input has an assumed answer, for where the case leaves it out."""
        if not (assumption := attribute.asking and attribute.asking.assumption):
            return False
        return (yield from self._holds(attribute, "assume", assumption.condition, arguments))

    def _holds(
        self, attribute: Attribute, option: str, condition: Expression | None, arguments: Call
    ) -> Task[Term]:
        if condition is None:
            return True
        if (key := (attribute.name, option)) not in self._scopes:
            owner = f'the "{option}" of {attribute.name}'
            self._scopes[key] = Scope(
                owner, condition.span, [condition], self.program.closed, attribute.parameters
            )
        bindings: Bindings = dict(zip(attribute.parameters, arguments, strict=True))
        body = Body(self._scopes[key], [condition], (), frozenset(bindings))
        return (yield from self.exists(body, bindings))
