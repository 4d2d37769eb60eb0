"""The part of a model in view: all of it, perhaps narrowed to some goals, perhaps beside a case."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from whyso.engine.answers import Answers
from whyso.engine.engine import Engine, Goals
from whyso.graphical.dependencies import Influences
from whyso.language.errors import ModelError
from whyso.language.expressions import Atom, Variable
from whyso.language.model import Attribute, Goal


class Selection:
    def __init__(self, engine: Engine, texts: tuple[str, ...], given: Mapping[str, object]) -> None:
        self.engine = engine
        self.knowledge = engine.knowledge
        self.dependencies = Influences(engine.knowledge)
        self.is_narrowed = bool(texts)
        try:
            self.goals = engine.goals(texts)
        except ModelError:
            # A model with nothing to answer can still be drawn.
            if texts:
                raise
            self.goals = Goals((), (), ())
        self.case = engine.cases.read(given, self.goals.symbols)
        self.has_case = bool(given)

    @property
    def has_named_goals(self) -> bool:
        """Whether goals were named, as opposed to taking whatever the model concludes."""
        is_program = any(goal.call and not goal.call.heads for goal in self.goals.goals)
        return self.is_narrowed or bool(self.knowledge.goals) or is_program

    @cached_property
    def sought(self) -> list[str]:
        return self.dependencies.named_in(self.goals.goals)

    @cached_property
    def names(self) -> list[str]:
        """The attributes and predicates in view, in the order of writing."""
        behind = set(self.dependencies.behind(self.sought))
        return [name for name in self.dependencies.names if name in behind or not self.is_narrowed]

    @property
    def attributes(self) -> list[Attribute]:
        return [self.knowledge.attributes[name] for name in self.names if name in self.knowledge.attributes]

    def own_goals(self, goals: Sequence[Goal]) -> Goals:
        """Plans are cached by their goals' texts. No user can give an empty text, so these stay apart."""
        return Goals(("", *(goal.text for goal in goals)), goals, self.goals.symbols)

    def answer(self, goals: Sequence[Goal]) -> Answers:
        return self.engine.answer(self.own_goals(goals), self.case)


def every_instance(attribute: Attribute) -> Goal:
    variables = tuple(Variable(f"X{place}", attribute.span) for place in range(len(attribute.parameters)))
    return Goal(attribute.name, Atom(attribute.name, variables, attribute.span))
