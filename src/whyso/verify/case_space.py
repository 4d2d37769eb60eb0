"""The cases that a search ranges over: every input, for the facts and a few invented individuals."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice

from whyso.engine.engine import Engine
from whyso.ground.program import Program
from whyso.language.errors import Error, ErrorKind, Problem
from whyso.language.expressions import Constant, walk
from whyso.language.model import Attribute, Measure
from whyso.language.types import Text, Type, Value
from whyso.language.values import Instance
from whyso.tables.batch import Shape
from whyso.verify.findings import Entry
from whyso.verify.population import Population, unused_words

Case = dict[Instance, Value]


class CaseSpace(ABC):
    """`asked` are the attributes that a case gives. `check` has one program, and `diff` two."""

    def __init__(self, programs: Sequence[Program], asked: Mapping[str, Attribute], size: int) -> None:
        self.programs, self.asked, self.size = programs, asked, size
        self.strangers = list(islice(unused_words(programs), size))
        self.populations = [Population(program, self.strangers) for program in programs]
        lists: dict[str, tuple[tuple[Value, ...], ...]] = {}
        stated: list[Instance] = []
        decisions: list[Instance] = []
        for name, attribute in asked.items():
            own = [each for each in self.populations if name in each.knowledge.attributes] or self.populations
            tuples = tuple(dict.fromkeys(key for each in own for key in self._tuples(each, attribute)))
            if not (attribute.asking and attribute.asking.is_list):
                (decisions if attribute.is_decision else stated).extend(Instance(name, key) for key in tuples)
            elif attribute.measure is Measure.CERTAIN:
                lists[name] = tuples
        self.lists = lists
        members = [Instance(name, arguments) for name, tuples in lists.items() for arguments in tuples]
        self.inputs = dict.fromkeys([*members, *stated, *decisions])
        self.shape = Shape(tuple(stated), tuple(lists.items()))

    def _tuples(self, population: Population, attribute: Attribute) -> list[tuple[Value, ...]]:
        return population.tuples(attribute)

    @abstractmethod
    def may_be_left_out(self, instance: Instance) -> bool:
        """Whether leaving the input out can change what fires. If not, only cases that give it are tried."""

    def attribute(self, instance: Instance) -> Attribute:
        return self.asked.get(instance.name) or self.programs[0].knowledge.attributes[instance.name]

    def type_of(self, instance: Instance) -> Type:
        return self.attribute(instance).type

    def can_give(self, instance: Instance) -> bool:
        """The bare name of a list, which stands for members that nobody knows, cannot be given a value."""
        return len(instance.arguments) == len(self.attribute(instance).parameters)

    def typical_value(self, instance: Instance) -> Value:
        declared = self.type_of(instance)
        return self.texts[-1] if declared.typical is None else declared.typical

    @cached_property
    def constants(self) -> list[Value]:
        """The values that the conditions and the facts name."""
        found = (value for program in self.programs for value in _constants(program))
        return list(dict.fromkeys(value for value in found if not isinstance(value, bool)))

    @cached_property
    def texts(self) -> Sequence[Value]:
        """The values tried for a text input: each text that the model names, and some that it does not."""
        attributes = (a for program in self.programs for a in program.knowledge.attributes.values())
        listed = [value for attribute in attributes for value in attribute.type.values]
        named = dict.fromkeys(value for value in (*self.constants, *listed) if isinstance(value, str))
        return [*self.other_texts, *named]

    @cached_property
    def other_texts(self) -> Sequence[Value]:
        """A few texts that stand for all those that the model does not name."""
        count = sum(isinstance(self.type_of(instance), Text) for instance in self.inputs)
        return list(islice(unused_words(self.programs), max(count, self.size, 1)))

    def is_made_up(self, problem: Problem) -> bool:
        """Whether the fault is only that an invented individual stands where a number or a date should."""
        return problem.kind is ErrorKind.WRONG_TYPE and any(v in self.strangers for v in problem.values)

    def given(self, case: Case) -> dict[str, Entry]:
        """The case as `query` takes it."""
        given: dict[str, Entry] = {}
        for instance in dict.fromkeys([*(i for i in self.inputs if i in case), *case]):
            if instance.name not in self.lists:
                given[str(instance)] = case[instance]
            elif isinstance(members := given.setdefault(instance.name, []), list) and case[instance]:
                members.append(list(instance.arguments))
        return given


def _constants(program: Program) -> list[Value]:
    attributes = program.knowledge.attributes.values()
    clauses = (clause for attribute in attributes for clause in program.definition(attribute.name).clauses)
    expressions = [part for clause in clauses for part in (*clause.conditions, *clause.wanted)]
    expressions += [requirement.condition for requirement in program.knowledge.requirements]
    expressions += [condition for a in attributes if a.asking for condition in a.asking.conditions]
    found = [p.value for p in walk(*expressions) if isinstance(p, Constant) and not callable(p.value)]
    for attribute in attributes:
        for arguments, fact in attribute.facts.items():
            found += [*arguments, fact.value]
    return found


def without_strays(engine: Engine, goal: str, given: Mapping[str, Entry]) -> dict[str, Entry]:
    """The case without values for individuals who are on no list, which a query would refuse."""
    kept = dict(given)
    if not any(isinstance(entry, list) for entry in given.values()):
        return kept
    try:
        goals = engine.goals((goal,))
        strays = list(engine.strays.find(engine.cases.read(given, goals.symbols), goals.goals))
    except Error:
        return kept
    for stray in strays:
        if isinstance(rows := kept.get(key := str(stray.entry)), list):
            kept[key] = [row for row in rows if tuple(row) != stray.row]
        else:
            kept.pop(key, None)
    return kept
