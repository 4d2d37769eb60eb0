"""Two models, the goals on which they are compared, and the cases that both are given."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

from whyso.engine.engine import Engine
from whyso.language.dependencies import read_by
from whyso.language.errors import Error, ModelError, listed
from whyso.language.expressions import Atom, Expression, atoms_in, is_apply, walk
from whyso.language.model import Attribute, Measure
from whyso.language.types import NUMBER, YES_NO, Listed, Number, OneOf, Type, Value
from whyso.language.values import Instance
from whyso.tables.members import is_list
from whyso.tables.rows import is_input
from whyso.verify.case_space import Case, CaseSpace, without_strays
from whyso.verify.diff.forms import Fingerprints, Form
from whyso.verify.findings import Entry
from whyso.verify.population import Population

SIDES = ("old", "new")


class Pair:
    def __init__(self, old: Engine, new: Engine, goals: tuple[str, ...]) -> None:
        self.engines = self.old, self.new = old, new
        self.has_named_goals = bool(goals or old.knowledge.goals or new.knowledge.goals)
        self.goals = goals or self._usual_goals()
        for side, engine in zip(SIDES, self.engines, strict=True):
            try:
                engine.goals(self.goals)
            except ModelError as error:
                hint = "name goals that both models have (--goal on the command line)"
                raise ModelError(f"in the {side} model, {error.problems[0].cause}", hint=hint) from None

    def _usual_goals(self) -> tuple[str, ...]:
        """All that the old model states, and any further ones of the new model that the old can answer."""
        old, new = ([goal.text for goal in engine.knowledge.goals] for engine in self.engines)
        if not (old or new):
            new = [goal.text for goal in self.new.goals(()).goals]
        found = tuple(dict.fromkeys([*old, *(text for text in new if _can_answer(self.old, text))]))
        if not found:
            hint = "name what to compare (--goal on the command line)"
            raise Error(f"the old model has none of the goals of the new one: {listed(new)}", hint=hint)
        return found

    @cached_property
    def own_inputs(self) -> tuple[dict[str, Attribute], ...]:
        """What a case may give each model. A chance that nobody asks for counts if both have it."""
        shared = self.old.knowledge.attributes.keys() & self.new.knowledge.attributes.keys()
        return tuple(
            {
                name: each
                for name, each in engine.knowledge.attributes.items()
                if (each.asking and not each.predicate) or (name in shared and _can_be_given(each))
            }
            for engine in self.engines
        )

    @cached_property
    def inputs(self) -> dict[str, Attribute]:
        """Those of either model, each with a type that admits all that either does, if there is one."""
        old, new = self.own_inputs
        hulls = {name: _hull(old[name].type, new[name].type) for name in self.retyped}
        widened = {name: old[name]._replace(type=hull) for name, hull in hulls.items() if hull}
        return old | {name: each for name, each in new.items() if name not in old} | widened

    @cached_property
    def untried(self) -> list[str]:
        """The findings of both models that a case may give, but that are not among the `inputs`."""
        old, new = (engine.knowledge.attributes for engine in self.engines)
        shared = (name for name in old if name in new and name not in self.inputs)
        return [name for name in shared if _is_finding(old[name]) or _is_finding(new[name])]

    @cached_property
    def retyped(self) -> list[str]:
        old, new = self.own_inputs
        return [name for name in old if name in new and old[name].type != new[name].type]

    @cached_property
    def fingerprints(self) -> list[Fingerprints]:
        numbers: dict[Form, int] = {}
        return [Fingerprints(engine.program, numbers) for engine in self.engines]

    @cached_property
    def assumed_apart(self) -> list[str]:
        """The inputs for which the models may assume different answers."""
        needed = {name for engine in self.engines for name in self.needed(engine)}

        def assumed(own: Mapping[str, Attribute], fingerprints: Fingerprints, name: str) -> int:
            asking = own[name].asking
            return fingerprints.of(asking and asking.assumption, own[name].parameters)

        sides = list(zip(self.own_inputs, self.fingerprints, strict=True))
        return [
            n for n in self.inputs if n in needed and len({assumed(*s, n) for s in sides if n in s[0]}) > 1
        ]

    @cached_property
    def optional_lists(self) -> list[str]:
        return [name for name in self.assumed_apart if is_list(self.inputs[name])]

    def mismatches(self) -> Iterator[str]:
        """Why no formula can give one value to an input in both models."""
        old, new = self.own_inputs
        yield from (f"they do not assume alike that {name} is empty" for name in self.optional_lists)
        for name, attribute in new.items():
            other = old.get(name)
            if other is None:
                if (spelt := self.old.knowledge.names.respell(name)) in old and spelt not in new:
                    yield f"the input {name} is spelt {spelt} in the old model"
            elif _shape(attribute) != _shape(other):
                yield f"the input {name} takes other arguments, or is asked for in another way"
            elif name in self.retyped and (attribute.parameters or not _hull(other.type, attribute.type)):
                yield f"the input {name} is {other.type} in the old model and {attribute.type} in the new"

    def needed(self, engine: Engine) -> list[str]:
        """The attributes that the goals and the requirements rest on."""
        return engine.program.dependencies.behind(atom.name for atom in atoms_in(*self._asked_of(engine)))

    def _asked_of(self, engine: Engine) -> list[Expression]:
        requirements = (requirement.condition for requirement in engine.knowledge.requirements)
        return [*(goal.expression for goal in engine.goals(self.goals).goals), *requirements]

    @cached_property
    def optional(self) -> list[str]:
        """The inputs that some model can do without, so that a case may well leave them out."""
        found = {name for engine in self.engines for name in self._optional(engine)}.union(self.assumed_apart)
        return [name for name, each in self.inputs.items() if name in found and not is_list(each)]

    def _optional(self, engine: Engine) -> list[str]:
        program = engine.program
        attributes = [engine.knowledge.attributes[name] for name in self.needed(engine)]
        read = [part for a in attributes for rule in (*a.rules, *a.defaults) for part in read_by(rule)]
        read += [condition for a in attributes if a.asking for condition in a.asking.conditions]
        tests = (
            p.operands[0] for p in walk(*read, *self._asked_of(engine)) if is_apply(p, "known", "answered")
        )
        # `known` of a look-up waits for its key.
        tested = [t for t in tests if not (isinstance(t, Atom) and t.name in program.look_ups.fallible)]
        silent = [a.name for a in attributes if a.by_measure in (Measure.CERTAINTY, Measure.MASS)]
        found = program.dependencies.behind([*silent, *(atom.name for atom in atoms_in(*tested))])
        everything = engine.knowledge.attributes.values()
        return found + [a.name for a in everything if a.concluded or a.measure is not Measure.CERTAIN]


def null_flag(name: str) -> Instance:
    """Stands in a case for its giving null to a nullable input."""
    return Instance(f"{name} = null")


class SharedCases(CaseSpace):
    def __init__(self, pair: Pair, size: int) -> None:
        nullable = (each for own in pair.own_inputs for each in own.values() if each.is_nullable)
        self._nulls = {null_flag(each.name): each for each in nullable}
        flags = {i.name: each._replace(name=i.name, type=YES_NO) for i, each in self._nulls.items()}
        super().__init__([engine.program for engine in pair.engines], pair.inputs | flags, size)
        self.pair = pair
        self._optional = set(pair.optional)
        self.omissible = {*pair.optional, *pair.optional_lists, *(each.name for each in self._nulls.values())}
        """The inputs for which a model may rightly be left waiting."""

    def may_be_left_out(self, instance: Instance) -> bool:
        return instance.name in self._optional

    def pattern(self, instance: Instance) -> Instance:
        """The input whose value this one has."""
        return instance

    def typical_value(self, instance: Instance) -> Value:
        return instance not in self._nulls and super().typical_value(instance)

    def given(self, case: Case) -> dict[str, Entry]:
        nulls = {each.name: None for flag, each in self._nulls.items() if case.get(flag)}
        return super().given({i: value for i, value in case.items() if i not in self._nulls}) | nulls

    def entries(self, case: Case, goal: str) -> list[dict[str, Entry]]:
        """The case as a whole, and then what each model is given of it."""
        whole, names = self.given(case), {str(instance): instance.name for instance in case}

        def own(inputs: Mapping[str, Attribute]) -> dict[str, Entry]:
            return {key: entry for key, entry in whole.items() if names.get(key, key) in inputs}

        for engine, inputs in zip(self.pair.engines, self.pair.own_inputs, strict=True):
            given = own(inputs)
            whole = {k: e for k, e in whole.items() if k not in given} | without_strays(engine, goal, given)
        return [whole, *map(own, self.pair.own_inputs)]


class Crowds(SharedCases):
    """Long lists whose members are all alike, so that a rule for large households costs z3 little."""

    def _tuples(self, population: Population, attribute: Attribute) -> list[tuple[Value, ...]]:
        """Each member has at most one row in a nested list."""
        return [key for key in population.tuples(attribute) if set(key[1:]).isdisjoint(self.strangers[1:])]

    def pattern(self, instance: Instance) -> Instance:
        name, arguments = instance
        if (
            not arguments
            or arguments[0] not in self.strangers
            or (name in self.lists and len(arguments) == 1)
        ):
            return instance
        return Instance(name, (self.strangers[0], *arguments[1:]))


def _can_answer(engine: Engine, goal: str) -> bool:
    try:
        engine.goals((goal,))
    except ModelError:
        return False
    return True


def _is_finding(attribute: Attribute) -> bool:
    return attribute.is_decision or (attribute.measure is Measure.CHANCE and is_input(attribute))


def _can_be_given(attribute: Attribute) -> bool:
    has_values = bool(attribute.type.values) or attribute.is_quantity
    return _is_finding(attribute) and has_values and not attribute.parameters


def _shape(attribute: Attribute) -> object:
    return attribute.parameter_types, is_list(attribute), attribute.measure, attribute.is_nullable


def _hull(one: Type, other: Type) -> Type | None:
    if isinstance(one, Listed) and isinstance(other, Listed):
        return OneOf(dict.fromkeys([*one.values, *other.values]))
    are_numbers = (
        isinstance(t, Number) or (t.values and all(map(NUMBER.admits, t.values))) for t in (one, other)
    )
    return NUMBER if all(are_numbers) else None
