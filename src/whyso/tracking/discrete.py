"""Exact tracking of a state that has few enough values to list: the forward-backward algorithm."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

from whyso.engine.runs import Run
from whyso.evaluate.inference import ChanceModel
from whyso.ground.backward.goals import Evidence
from whyso.ground.nodes import Distribution, Node, Term, cone, identity, is_fault, is_random, may_lack
from whyso.language.errors import LimitError
from whyso.language.model import Factor
from whyso.language.types import Value
from whyso.language.types.listed import OneOf
from whyso.measures.probability.continuous.densities import MASS_OVER_DENSITY
from whyso.measures.probability.junction import Potential, TooLarge
from whyso.measures.probability.lowering import View, is_open
from whyso.measures.probability.network import Network
from whyso.measures.probability.posterior import Solution
from whyso.tables.columns import FAULT
from whyso.tracking.circuit import Axis, Belief, Circuit
from whyso.tracking.figures import figures_of, quantity_figures, values_read
from whyso.tracking.offers import NO_OFFER, Offers
from whyso.tracking.quantities import Mixture, Offer, quantities_in, rests_on, subjects_of
from whyso.tracking.slices import Slice, compiled
from whyso.tracking.transitions import Advance, Estimates, Figures, Floats, Transition, Unsuited

# A circuit may take a quarter of the limit of memory.
CIRCUIT_BYTES_PER_MB = 2**20 // 4
MOST_VALUES = 300
"""How many values a carried number, such as a count, may take."""
States = dict[str, tuple[Value | None, ...]]
"""For each attribute that is carried, the values that it can have."""


def states_of(samples: Sequence[Slice]) -> States:
    """Those that their types list, or else those that the slices reach. None is there if a value can lack."""
    attributes, lacking = samples[0].program.knowledge.attributes, samples[0].grounder.slices.lacking
    names = {instance.name for own in samples for instance in own.chances}
    # Under guards, other rows have other slices, which may leave a value out where the samples do not.
    presumed = lacking if any(own.guards for own in samples) else ()
    states: States = {name: (*attributes[name].type.values, *[None] * (name in presumed)) for name in names}
    unlisted = {name for name in names if not attributes[name].type.values}
    waiting = list(samples) if unlisted or names & lacking else []
    while waiting:
        own = waiting.pop(0)
        factors = _Lowering(own, states).network.factors
        for instance, term in own.chances.items():
            name = instance.name
            outcomes = [each for each in factors.view(term).outcomes if not is_fault(each)]
            if name not in unlisted:
                outcomes = [None] * any(map(may_lack, outcomes))
            found = dict.fromkeys(map(identity, [*states[name], *outcomes]))
            if name in unlisted and (len(found) > MOST_VALUES or any(map(is_open, outcomes))):
                raise Unsuited(
                    f"the values of {name} cannot be listed", [term] if isinstance(term, Node) else []
                )
            if len(found) > len(states[name]):
                states[name] = tuple(value for _, value in found)  # type: ignore[misc]
                waiting = waiting or [samples[-1]]
    return states


class _Network(Network):
    def observe_through(self, place: int, parents: tuple[int, ...], table: Floats) -> None:
        """The likelihood at this place is to weigh the parents of its variable, by that variable's table."""
        likelihood, inputs = self.likelihoods[place], list(self.trees.inputs)
        likelihood.by_value = likelihood.by_value @ table.reshape(-1, table.shape[-1]).T
        inputs[place] = parents
        edges = np.cumsum(
            [0, *(prod(self.factors.sizes[variable] for variable in scope) for scope in inputs)]
        )
        self.trees.inputs, self._input_slices = inputs, list(map(slice, edges[:-1], edges[1:]))


class _Lowering:
    """The slice as a discrete network, in which each quantity is the choice of its distribution."""

    def __init__(self, own: Slice, states: States) -> None:
        graph, attributes, quantities = own.graph, own.program.knowledge.attributes, quantities_in(own)
        for node in own.reads:
            node.values = states[node.instance.name]  # type: ignore[assignment]
        self.readings = [each for each in own.evidence.observations if each.term in quantities]
        self.subjects = subjects_of(own, quantities)
        terms = [*(each.term for each in self.readings), *(each.quantity for each in self.subjects.values())]
        self.mixtures = {term: Mixture(graph, term, quantities) for term in dict.fromkeys(terms)}
        evidence = Evidence([own.evidence])
        evidence.observations = [each for each in evidence.observations if each.term not in quantities]
        kept = [
            *own.reads,
            *own.chances.values(),
            *(t for each in self.mixtures.values() for t in each.terms),
        ]
        if culprits := [term for term in (*kept, *evidence.terms) if rests_on(term, quantities)]:
            raise Unsuited(
                "something depends on a quantity that is not read at every step", cone(culprits[:1])[-1:]
            )
        # A factor that weighs all values alike gives a variable to an outcome that varies by row.
        listed = [(term, attributes[i.name].type) for i, term in own.chances.items() if term not in own.reads]
        listed += [
            (each.selects, OneOf(tuple(range(len(each.components))))) for each in self.mixtures.values()
        ]
        for term, declared in listed:
            if declared.values:
                factor = Factor((), np.ones(len(declared.values)), next(iter(attributes.values())).span)
                evidence.factors.append((factor, [term], [declared]))
        # The network lowers only what a readout rests on.
        self.plain = [readout for readout in own.readouts if readout not in self.subjects]
        self.passed = [graph.node(Distribution, (term,)) for term in own.chances.values()]
        readouts = [*self.plain, *(graph.node(Distribution, (term,)) for term in kept)]
        try:
            self.network = _Network(
                ChanceModel(
                    graph, list(filter(is_random, cone(readouts))), readouts, evidence, {}, own.limits
                )
            )
        except LimitError:
            raise Unsuited("its tables are too large") from None
        # The tracker itself finds the rows that wait for an input.
        self.network.conditions = []

    def offers(self, mixture: Mixture) -> Offers:
        factors = self.network.factors

        def offer(place: Any, *values: Term) -> Any:
            if type(place) is not int:
                return NO_OFFER
            start = sum(len(each.parameters) for each in mixture.components[:place])
            family, parameters = mixture.components[place]
            return Offer(family, values[start : start + len(parameters)])

        selected = factors.definite(factors.view(mixture.selects), range(len(mixture.components)))
        view = factors.with_variable(
            factors._combine(mixture, [selected, *map(factors.view, mixture.terms[1:])], offer)
        )
        outcomes: Sequence[object] = view.outcomes
        return Offers(_variable(view), [each if isinstance(each, Offer) else NO_OFFER for each in outcomes])


class Discrete(Transition):
    def __init__(self, own: Slice, states: States) -> None:
        super().__init__(own)
        self._lowering = lowering = _Lowering(own, states)
        self._network = network = lowering.network
        factors, known = network.factors, len(network.factors.potentials)
        try:
            self._offers = {term: lowering.offers(mixture) for term, mixture in lowering.mixtures.items()}
            after = list(self._axes(states))
            self._watched = [
                *lowering.plain,
                *(each for each in lowering.passed if each in network.outputs.fallible),
            ]
            marked = self._mark()
            potentials = [*network.trees.potentials, *factors.potentials[known:]]
            potentials = [each for each in potentials if len(each.scope) != 1 or (each.weights != 1).any()]
            before = tuple(_variable(factors.views[node]) for node in own.reads)
            logged = [(self._offers[each.term].variable,) for each in lowering.readings]
            self._fold_leaves(potentials, [before, marked, [axis.variable for axis in after], *logged])
            self._circuit = Circuit(
                factors.sizes,
                potentials,
                before,
                network.trees.inputs,
                logged,
                marked,
                after,
                own.limits.memory_mb * CIRCUIT_BYTES_PER_MB,
            )
        except TooLarge:
            raise Unsuited("its state has too many combinations of values") from None
        parameters = [node for offers in self._offers.values() for _, node in offers.nodes]
        self.steps = compiled([*own.conditions, *network.needs, *parameters])
        self.width = self._circuit.width + len(self.steps)

    def _axes(self, states: States) -> Iterator[Axis]:
        """The axes of the belief that is passed on."""
        factors, attributes = self._network.factors, self.slice.program.knowledge.attributes
        for instance, term in self.slice.chances.items():
            view, values = factors.view(term), attributes[instance.name].type.values
            view = factors.with_variable(factors.definite(view, values) if values else view)
            places = {identity(value): place for place, value in enumerate(states[instance.name])}
            if any(identity(each) not in places and not is_fault(each) for each in view.outcomes):
                raise Unsuited(f"the values of {instance.name} cannot be listed")
            # A fault is reported wherever it has a chance, so any state will do for it.
            yield Axis(
                _variable(view), [places.get(identity(each), 0) for each in view.outcomes], len(places)
            )

    def _mark(self) -> list[int]:
        """The variables whose marginals are needed. The network is told where they will lie."""
        network, asked = self._network, {each.quantity for each in self._lowering.subjects.values()}
        views = [
            *map(network.views.__getitem__, self._watched),
            *(each.view for each in network.outputs.fallible_evidence),
        ]
        marked = [view.variable for view in views if view.variable is not None]
        marked += (
            each.variable for term, each in self._offers.items() if term in asked or each.may_have_mass
        )
        marked = list(dict.fromkeys(marked))
        starts = np.cumsum([0, *(network.factors.sizes[variable] for variable in marked)]).tolist()
        self._slices = {variable: slice(*starts[place : place + 2]) for place, variable in enumerate(marked)}
        network.outputs = network.outputs._replace(slices=self._slices)
        return marked

    def _fold_leaves(self, potentials: list[Potential], needed: Sequence[Sequence[int]]) -> None:
        """A finding on which nothing rests becomes a look-up of the weights that it gives its parents."""
        network = self._network
        scopes = [*needed, *network.trees.inputs, *(each.scope for each in potentials)]
        uses = Counter(variable for scope in scopes for variable in scope)
        for place in range(len(network.likelihoods)):
            (variable,) = network.trees.inputs[place]
            tables = [
                at
                for at, each in enumerate(potentials)
                if each.scope[-1:] == (variable,) and len(each.scope) > 1
            ]
            if uses[variable] == 2 and tables and np.allclose(potentials[tables[0]].weights.sum(axis=-1), 1):
                scope, weights = potentials.pop(tables[0])
                network.observe_through(place, scope[:-1], weights)

    def forward(self, run: Run, belief: Belief | None, keeps_trace: bool = False) -> Advance:
        logs, outweighed = [], []
        for reading in self._lowering.readings:
            offers = self._offers[reading.term]
            own, is_lowered = offers.log_likelihoods(run, values_read(run, reading))
            logs.append(own)
            if is_lowered is not None:
                outweighed.append((self._slices[offers.variable], is_lowered))
        belief, rows, log_weight, marginals, trace = self._circuit.forward(
            belief or Belief(np.ones(1)), self._network.weights(run), logs, keeps_trace
        )
        # Where the past rules out every state with a mass, the densities count in full after all.
        for states, is_lowered in outweighed if rows == run.batch.size else ():
            log_weight += MASS_OVER_DENSITY * float((marginals[states] * is_lowered).sum())
        return Advance(belief, rows, log_weight, lambda: self._estimates(run, marginals), trace)

    def backward(self, run: Run, trace: Any, later: Any) -> tuple[Any, Estimates]:
        earlier, marginals = self._circuit.backward(trace, later)
        return earlier, self._estimates(run, marginals)

    def _estimates(self, run: Run, marginals: Floats) -> Estimates:
        posterior = self._network.posterior(run, Solution(marginals.T, np.zeros(1)))
        faults = [*posterior.faulty_evidence()]
        faults += (
            each for r in self._watched if r in posterior.fallible for each in posterior.faulty_outcomes(r)
        )
        for offers in self._offers.values():
            for state, node in offers.nodes:
                chance = marginals[self._slices[offers.variable]][state]
                faults.append((node, run.column(node).where(FAULT) & (chance > 0)))
        figures: dict[Node, Figures] = {
            readout: figures_of(posterior, readout) for readout in self._lowering.plain
        }
        for readout, subject in self._lowering.subjects.items():
            offers, readings = self._offers[subject.quantity], self._lowering.readings
            chances = marginals[self._slices[offers.variable]].T
            figures[readout] = quantity_figures(readout, subject, offers.density(run), chances, run, readings)
        return Estimates(figures, faults)


def _variable(view: View) -> int:
    assert view.variable is not None
    return view.variable
