"""One step of a model over time, grounded with its past cut off.

The ordinary grounder makes each slice. Where it meets an earlier step or a static chance, it gets a
placeholder, which the slice before *passes* on. The first few steps have a slice each, and all the
others share the slice of `NOW`. The *prologue* has the static chances, and whatever precedes the first step.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from whyso.engine.engine import Engine
from whyso.engine.plans import Plan, Planner
from whyso.engine.requirements import GroundRequirement
from whyso.engine.runs import GroundCase
from whyso.engine.schedule import Schedule
from whyso.ground.backward.goals import Observation, ground_goal, ground_requirement
from whyso.ground.backward.grounder import Grounder
from whyso.ground.backward.pins import Settler
from whyso.ground.calls import ANYTHING, Call
from whyso.ground.join_order import Scope
from whyso.ground.nodes import FreeVariable, Node, Readout, Term, cone, is_random, may_lack
from whyso.ground.program import Program
from whyso.ground.tabling import Consumer, Task, run
from whyso.language.errors import ModelError
from whyso.language.expressions import Aggregate, atoms_in
from whyso.language.model import Attribute, Goal, Measure
from whyso.language.source import Span
from whyso.language.timeline import CLOCK, NOW, Timeline, reads_ahead
from whyso.language.values import Instance
from whyso.measures import calculus_of
from whyso.measures.probability.continuous.ranges import Ranges
from whyso.tables.batch import Batch, Shape
from whyso.tables.rows import is_input

if TYPE_CHECKING:
    from whyso.ground.forward.relations import Relation

MOST_SLICES = 2000
MOST_STEPS_BEFORE = 100
"""How far before the lags the prologue may read. A recursion that goes further back has no end."""
ONLY_QUERY = "query can answer it, with a goal for one step"


class Carried(FreeVariable):
    """A chance whose value comes from the slice before. A quantity or a count lists no values."""

    __slots__ = ()


class _SliceProgram(Program):
    def is_read_plainly(self, name: str) -> bool:
        """A look-up or a formula at the number of the step must be one node, or each step needs a slice."""
        return self.knowledge.attributes[name].measure is Measure.CERTAIN


class _SliceSettler(Settler):
    is_timed: Callable[[Scope], bool]

    def bound(self, conditions: Sequence[Term], scope: Scope) -> Term:
        """A recursion over time ends at the cut, whatever the case."""
        if self.is_timed(scope):
            return not any(condition is False for condition in conditions)
        return super().bound(conditions, scope)

    def _declared(self, node: Node) -> Sequence[Term]:
        if isinstance(node, Carried) and not node.values:
            cause = f"track cannot use {node.instance} as an argument, since its values are not listed"
            raise ModelError(cause, hint=f'declare them, as in "let {node.instance.name}: one of 1, 2, 3"')
        return super()._declared(node)


class SliceGrounder(Grounder):
    def __init__(self, slices: Slices, program: Program, now: int, ground_case: GroundCase) -> None:
        shape = ground_case.run.batch.shape
        super().__init__(program, shape, slices.limits, ground_case.pin, slices.goal_atoms, None, calculus_of)
        self.slices, self.now = slices, now
        self.reads: dict[Instance, Node] = {}
        if now >= slices.first:
            self.settle = settler = _SliceSettler(self.tables, ground_case.pin)
            settler.is_timed = lambda scope: (
                scope in self.clause_of and self.clause_of[scope].atom.name in slices.timeline.places
            )

    def instance(self, name: str, arguments: Call) -> Task[Term]:
        if name == CLOCK.name:
            return self.graph.input(CLOCK)
        if self._is_cut(name, arguments):
            return self.carried(Instance(name, arguments))
        if self.slices.is_always_read(Instance(name, arguments)):
            return self.graph.input(Instance(name, arguments))
        return (yield from self.drawn(name, arguments))

    def drawn(self, name: str, arguments: Call) -> Task[Term]:
        """What the model says of an instance at this step, whatever is read for it."""
        return super().instance(name, arguments)

    def answers(self, name: str, call: Call, consumer: Consumer) -> Task[None]:
        if not self._is_cut(name, call):
            yield from super().answers(name, call, consumer)
            return
        for key in self.slices.keys(name, call, self.known.shape) if ANYTHING in call else [call]:
            yield from consumer(key, self.carried(Instance(name, key)))

    def candidates(self, name: str, call: Call, consumer: Consumer) -> Task[None]:
        return (self.answers if self._is_cut(name, call) else super().candidates)(name, call, consumer)

    def forward_aggregate(self, aggregate: Aggregate, scope: Scope) -> None:
        """Forward chaining knows nothing of the cut."""

    def _chained_forward(self, attribute: Attribute, call: Call) -> Relation | None:
        return None if attribute.name in self.slices.changing else super()._chained_forward(attribute, call)

    def _is_cut(self, name: str, call: Call) -> bool:
        slices, attribute = self.slices, self.program.knowledge.attributes[name]
        if any(argument is None or isinstance(argument, Node) for argument in call):
            return False
        if name not in slices.timeline.places:
            return self.now >= slices.first and attribute.measure is Measure.CHANCE and is_input(attribute)
        step = slices.timeline.step_of(Instance(name, call))
        if step is None:
            raise ModelError(f"track cannot tell which step of {name} is meant", attribute.span, ONLY_QUERY)
        if step >= slices.first > self.now:
            cause = (
                f"track cannot follow a chance or a factor that has no step but reads {Instance(name, call)}"
            )
            raise ModelError(cause, attribute.span, f"give it a step; or {ONLY_QUERY}")
        if step > self.now:
            raise reads_ahead(attribute.span).at(str(Instance(name, call)))
        if step < 2 * slices.first - slices.alike_from - MOST_STEPS_BEFORE:
            span = next(
                (c.source.span for c in self.program.definition(name).clauses if c.is_recursive), None
            )
            hint = f"say how it begins, in a statement about step {slices.first}"
            raise ModelError(f"{name} has no first step: it reads ever earlier ones", span, hint)
        return self.now >= slices.first and step < self.now

    def carried(self, instance: Instance) -> Node:
        if instance not in self.reads:
            attribute = self.program.knowledge.attributes[instance.name]
            node: Node
            if self.slices.is_chance(instance):
                node = self.graph.fresh(Carried((), instance, attribute.type.values))
            elif attribute.measure in (Measure.CERTAIN, Measure.CHANCE):
                node = self.graph.input(instance)
            else:
                cause = f"track cannot carry {instance.name} on, as it is under {attribute.measure}"
                raise ModelError(cause, attribute.span, ONLY_QUERY)
            node.may_lack = instance.name in self.slices.lacking
            self.reads[instance] = node
        return self.reads[instance]


class Slice(Plan):
    """It is a `Plan` only for its guards, by which a `Planner` finds the slice of each row."""

    def __init__(self, slices: Slices, step: int, case: Batch, wanted: Sequence[Instance]) -> None:
        """`wanted` is what the next slice reads, under its own names for them."""
        timeline, is_prologue = slices.timeline, step < slices.first
        self.step, self.limits, self._solver = step, slices.limits, None
        self.program, program = slices.program, slices.repeating if step == NOW else slices.program
        self.ground_case = ground_case = GroundCase(program, (), case, slices.limits)
        self.grounder = grounder = ground_case.grounder = SliceGrounder(slices, program, step, ground_case)
        self.evidence, self.graph = ground_case.evidence, grounder.graph
        self.goals, self.requirements = {}, []
        if is_prologue:
            ground_case.ground_evidence()
        for instance in () if is_prologue else case.shape.stated:
            attribute = program.knowledge.attributes[instance.name]
            if attribute.measure is Measure.CHANCE:
                term, applies = run(grounder.drawn(*instance)), run(grounder.applies(attribute, instance[1]))
                self.evidence.observations.append(Observation(instance, term, attribute.type, applies))
        for goal in slices.goals if step >= slices.first_shown else ():
            if timeline.reaches(goal.expression, slices.first, step):
                own = goal._replace(expression=timeline.at_step(goal.expression, step))
                self.goals.update(
                    (ground.key, ground.renamed(ground.key, goal, ground.bindings))
                    for ground in ground_goal(grounder, own)
                )
        for each in () if is_prologue else program.knowledge.requirements:
            if timeline.reaches(each.condition, slices.first, step):
                own_requirement = each._replace(condition=timeline.at_step(each.condition, step))
                found = ground_requirement(grounder, own_requirement)
                self.requirements += (GroundRequirement(each, *instance) for instance in found)
        self.passes: dict[Instance, Term] = {}
        for instance in wanted:
            self.add_pass(instance)
        self.inferences = []
        self.transition: Any = None
        """What the method of tracking has made of it."""

    def add_pass(self, instance: Instance) -> None:
        timeline = self.grounder.slices.timeline
        own = timeline.moved(instance, 1 if self.step == NOW else self.step + 1 - NOW)
        self.passes[instance] = run(self.grounder.instance(*own))

    def finish(self, given: Sequence[Instance]) -> Slice:
        """`given` is what the slice before passes on."""
        if strays := [each for each in self.grounder.reads if each not in given]:
            cause = f"track cannot follow a model in which only some rows read {strays[0]}"
            raise ModelError(cause, self.program.knowledge.attributes[strays[0].name].span, ONLY_QUERY)
        reads = [self.grounder.carried(each) for each in given]
        self.reads = [node for node in reads if isinstance(node, Carried)]
        self.chances = {i: term for i, term in self.passes.items() if self.grounder.slices.is_chance(i)}
        """What it passes on as a belief. The rest are `values`."""
        self.values = {i: term for i, term in self.passes.items() if i not in self.chances}
        self.guards = list(self.ground_case.guards.items())
        applies = [observation.applies for observation in self.evidence.observations]
        past = [*self.passes.values(), *self.evidence.terms, *applies, *self.ground_case.guards]
        if any(isinstance(node, Readout) for node in cone(past)):
            raise self._feedback(past)
        answers = [*(goal.term for goal in self.goals.values()), *(each.term for each in self.requirements)]
        self.nodes = cone([*past, *answers, *self.reads])
        self.readouts = [node for node in self.nodes if isinstance(node, Readout)]
        later: set[Node] = set()
        for node in self.nodes:
            if not later.isdisjoint(node.below) and (is_random(node) or isinstance(node, Readout)):
                raise self._feedback([node])
            if isinstance(node, Readout) or not later.isdisjoint(node.below):
                later.add(node)
        self.conditions = [node for node in self.nodes if not (node in later or is_random(node))]
        """The certain nodes that need no inference."""
        self.conclusions = [node for node in self.nodes if node in later and not isinstance(node, Readout)]
        self.ranges = Ranges([*self.readouts, *self.chances.values()], self.evidence)
        self.guard_steps = compiled(self.ground_case.guards)
        self.steps = compiled(self.values.values())
        self._size = self.graph.size
        return self

    def span_of(self, nodes: Iterable[Node]) -> tuple[str, Span | None]:
        """The name and the place of the first instance that rests on one of these nodes."""
        named, culprits = self.grounder.named_terms(), set(nodes)
        for node in sorted(named, key=lambda node: node.number):
            if not culprits.isdisjoint(cone([node])):
                name, key = named[node]
                clauses = self.program.definition(name).clauses_for(key)
                return str(named[node]), next((c.source.span for c in clauses), None)
        return "a goal", None

    def _feedback(self, terms: Sequence[Term]) -> ModelError:
        name, span = self.span_of(node for node in cone(terms) if isinstance(node, Readout))
        hint = "use probability(...) and the like only in goals, and in rules that nothing carries on"
        return ModelError(
            f"track cannot feed {name} into a chance or a later step: it is a readout", span, hint
        )


def compiled(terms: Iterable[Term]) -> Schedule:
    """Every node is kept, so that a fault can be traced."""
    nodes = cone(terms)
    return Schedule(nodes, nodes)


class _Planner(Planner):
    def __init__(self, slices: Slices, step: int) -> None:
        super().__init__(slices.program, slices.limits)
        self._slices, self._step = slices, step

    def _build(self, goals: Sequence[Goal], case: Batch) -> Plan:
        slices, step = self._slices, self._step
        return Slice(slices, step, case, slices.passed[step]).finish(slices.read_by(step))


class Slices:
    """All the slices of a model, for some goals and the columns of one table."""

    def __init__(
        self, engine: Engine, timeline: Timeline, goals: Sequence[Goal], entries: Sequence[Instance]
    ) -> None:
        self.program, self.limits, self.timeline, self.goals = engine.program, engine.limits, timeline, goals
        knowledge = engine.knowledge
        asked = [*(goal.expression for goal in goals), *(each.condition for each in knowledge.requirements)]
        self.goal_atoms = [atoms_in(goal.expression) for goal in goals]
        names = timeline.dependencies.behind(
            [*(a.name for a in atoms_in(*asked)), *(e.name for e in entries)]
        )
        self.first, self.alike_from = timeline.extent(names, asked)
        stated = (timeline.step_of(entry) for entry in entries)
        self.alike_from = max([self.alike_from, *(s + 1 for s in stated if s is not None and s != NOW)])
        if self.alike_from - self.first > MOST_SLICES:
            cause = f"track takes statements about single steps only among the first {MOST_SLICES:,}"
            raise ModelError(cause, hint="give what happens at later steps in a column of the table")
        self.first_shown = self.first
        """Steps before the table's first row have no goals and no columns."""
        self._names = names
        self.changing = timeline.dependencies.resting_on(timeline.places)
        self.lacking: set[str] = set()
        """The carried attributes that may have no value."""
        self.always_read: set[Instance] = set()
        """The quantities, at `NOW`, that every row is taken to give."""
        self.passed: dict[int, list[Instance]] = {}
        self.samples: list[Slice] = []
        """The prologue, a slice of each early step, and one of `NOW`."""
        self._planners: dict[int, _Planner] = {}

    @cached_property
    def repeating(self) -> Program:
        return _SliceProgram(self.timeline.repeating(self._names))

    def is_always_read(self, instance: Instance) -> bool:
        step = self.timeline.step_of(instance) if self.always_read else None
        return (
            step is not None
            and step >= self.first_shown
            and self.timeline.at(instance, NOW) in self.always_read
        )

    def is_chance(self, instance: Instance) -> bool:
        measure = self.program.knowledge.attributes[instance.name].measure
        return measure is Measure.CHANCE and not self.is_always_read(instance)

    def read_by(self, step: int) -> list[Instance]:
        """What is passed to the slice of a step, under that slice's names."""
        return self.passed[NOW] if step == NOW else self.passed.get(step - 1, [])

    def survey(self, case_at: Callable[[int], Batch]) -> None:
        """Find what each slice passes on, from the last to the first, on a sample of its rows."""
        self.lacking = set()
        while True:
            last = Slice(self, NOW, case_at(NOW), ())
            while wanted := [each for each in last.grounder.reads if each not in last.passes]:
                for instance in wanted:
                    last.add_pass(instance)
            found = [last]
            wanted = list(last.passes)
            for step in range(self.alike_from - 1, self.first - 2, -1):
                found.append(Slice(self, step, case_at(step), wanted))
                wanted = list(found[-1].grounder.reads)
            lacking = {i.name for each in found for i, term in each.passes.items() if may_lack(term)}
            if lacking <= self.lacking:
                break
            self.lacking |= lacking
        self._planners = {}
        self.passed = {each.step: list(each.passes) for each in found}
        self.samples = [each.finish(self.read_by(each.step)) for each in reversed(found)]

    def sample(self, step: int) -> Slice:
        return self.samples[-1 if step == NOW else step - self.first + 1]

    def runs(self, step: int, batch: Batch) -> Iterator[tuple[Slice, int, int]]:
        """Each stretch of rows that share a slice, in order: its slice, its start and its end."""
        sample = self.sample(step)
        if not sample.guards:
            yield sample, 0, batch.size
            return
        planner = self._planners.get(step) or self._planners.setdefault(step, _Planner(self, step))
        found: list[Any] = []
        owners = np.empty(batch.size, np.intp)
        for plan, rows in planner.assign((), (), batch):
            owners[rows] = len(found)
            found.append(plan)
        edges = [0, *(np.flatnonzero(np.diff(owners)) + 1).tolist(), batch.size]
        yield from ((found[owners[start]], start, end) for start, end in pairwise(edges))

    def keys(self, name: str, call: Call, shape: Shape) -> list[Call]:
        """The instances that a call with open arguments stands for, as the whole model lists them."""
        place = self.timeline.places.get(name)
        early = tuple(
            each + self.alike_from - NOW if at == place and each > NOW // 2 else each
            for at, each in enumerate(call)
        )
        static = tuple(entry for entry in shape.stated if entry.name not in self.timeline.places)
        case = Batch(1, shape._replace(stated=static), {}, {})
        found: list[Call] = []

        def note(key: Call, _: Term) -> Iterable[Any]:
            found.append(tuple(call[at] if at == place else each for at, each in enumerate(key)))
            return ()

        run(GroundCase(self.program, self.goals, case, self.limits).grounder.candidates(name, early, note))
        return found
