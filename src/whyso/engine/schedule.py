"""The order of evaluation: certain nodes, and between them a step of inference for each depth of readouts."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from whyso.evaluate.compiled.stages import Stages
from whyso.ground.backward.goals import Evidence
from whyso.ground.backward.grounder import Grounder
from whyso.ground.nodes import CHANCE, NUMBER_OF, Node, QuantityDraw, Readout, Term, cone
from whyso.language.errors import ErrorKind, ModelError
from whyso.language.graphs import components, shortest_path

if TYPE_CHECKING:
    from whyso.evaluate.inference import InexactSolver, Inference
    from whyso.tables.batch import Batch
    from whyso.tables.rows import Rows

PlanStep: TypeAlias = "Node | Inference"
# Beyond this many independent parts with quantities, one step for all of them is much quicker.
MOST_STEPS = 16


class Schedule(list[PlanStep]):
    """The steps of a plan. They are run many times, so their certain nodes are compiled."""

    def __init__(self, steps: Iterable[PlanStep], targets: Sequence[Term]) -> None:
        super().__init__(steps)
        self._targets = targets

    @cached_property
    def stages(self) -> Stages:
        return Stages(self, self._targets)


class Part:
    """A connected part of the chance model. Evidence anywhere in it can change every readout of it."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.readouts: list[Node] = []
        self.evidence = Evidence()
        self.conditions: list[Node] = []


def schedule(
    grounder: Grounder,
    targets: Sequence[Term],
    evidence: Evidence,
    done: Container[Node],
    checks_evidence: bool,
    solver: InexactSolver | None = None,
) -> list[PlanStep]:
    """With `checks_evidence`, evidence that no target depends on is still tested for being possible."""
    nodes = cone(targets, done)
    if not any(isinstance(node, Readout) for node in reversed(nodes)) and not (
        checks_evidence and evidence.can_clash
    ):
        return list(nodes)
    from whyso.evaluate.inference import ChanceModel
    from whyso.measures.probability.engines import inference_for

    asked = [term for finding in evidence.findings for term in (finding.term, finding.applies)]
    asked += [observation.applies for observation in evidence.observations]
    targets = [*targets, *[finding.applies for finding in evidence.findings]]
    nodes = cone([*targets, *evidence.terms, *asked], done)
    steps: list[PlanStep] = []
    scheduled = _Union(done)
    for parts in _stages(grounder, _parts(nodes, evidence)):
        readouts = [readout for part in parts for readout in part.readouts]
        merged = Evidence([part.evidence for part in parts])
        if readouts or merged.can_clash:
            random = sorted([node for part in parts for node in part.nodes], key=NUMBER_OF)
            families = grounder.logic.tables.families() if grounder.logic else {}
            limits = grounder.tables.limits
            model = ChanceModel(grounder.graph, random, readouts, merged, families, limits)
            for step in solver.steps(model) if solver else [inference_for(model)]:
                needed = cone(step.needs, scheduled)
                steps += [*needed, step]
                scheduled.more.update(needed, step.readouts)
    return [*steps, *cone(targets, scheduled)]


def groups_of(steps: Iterable[PlanStep], batch: Batch, rows: Rows) -> list[Rows]:
    """The rows, in the groups that the steps of inference must run apart."""
    groups = [rows]
    for step in steps if len(rows) > 1 else ():
        if not isinstance(step, Node):
            groups = [part for group in groups for part in step.groups(batch, group)]
    return groups


class _Union:
    def __init__(self, done: Container[Node]) -> None:
        self.done = done
        self.more: set[Node] = set()

    def __contains__(self, node: object) -> bool:
        return node in self.more or node in self.done


def _parts(nodes: Sequence[Node], evidence: Evidence) -> dict[Node | None, Part]:
    """The part of each random node and readout. Evidence on terms that are not random is under None."""
    leader: dict[Node, Node] = {}

    def find(node: Node) -> Node:
        while leader[node] is not node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    for node in nodes:
        if node.measure is CHANCE:
            leader[node] = node
            for child in node.children:
                if isinstance(child, Node) and child in leader:
                    leader[find(child)] = node
    for _, terms, _ in evidence.factors:
        roots = [find(term) for term in terms if isinstance(term, Node) and term in leader]
        leader.update((root, roots[0]) for root in roots)
    root_of = {node: find(node) for node in reversed(leader)}
    parts: dict[Node | None, Part] = {}

    def part_of(*terms: Term) -> Part:
        key, conditions = None, []
        for term in terms:
            if not isinstance(term, Node):
                continue
            if term in leader:
                key = key or root_of[term]
            else:
                conditions.append(term)
        part = parts.get(key) or parts.setdefault(key, Part())
        part.conditions += conditions
        return part

    for node in nodes:
        if node in leader:
            part_of(node, *node.children).nodes.append(node)
        elif isinstance(node, Readout):
            child = node.children[0]
            part = parts[node] = part_of(child) if child in leader else Part()
            part.readouts.append(node)
            part.conditions += [c for c in node.children if isinstance(c, Node) and c not in leader]
    for observation in evidence.observations:
        part_of(observation.term, observation.applies).evidence.observations.append(observation)
    for assumption in evidence.assumptions:
        part_of(assumption.term).evidence.assumptions.append(assumption)
    for factor in evidence.factors:
        part_of(*factor[1]).evidence.factors.append(factor)
    for finding in evidence.findings:
        part_of(finding.term).evidence.findings.append(finding)
    return parts


def _stages(grounder: Grounder, parts: dict[Node | None, Part]) -> list[list[Part]]:
    def needs(item: Node | Part) -> Sequence[Node | Part]:
        if isinstance(item, Part):
            return item.conditions
        if isinstance(item, Readout):
            return [parts[item]] if item in parts else []
        return item.below

    depth: dict[Node | Part, int] = {}
    stages: dict[int, list[Part]] = {}
    roots: list[Node | Part] = list(dict.fromkeys(parts.values()))
    for item, *others in components(roots, needs):
        if others:
            start = next(member for member in (item, *others) if isinstance(member, Part))
            raise _feedback(grounder, shortest_path(start, start, needs))
        is_readout = isinstance(item, Readout)
        depth[item] = max((depth[need] for need in needs(item)), default=0) + is_readout
        if isinstance(item, Part):
            stages.setdefault(depth[item], []).append(item)
    return [group for level in sorted(stages) for group in _by_engine(stages[level])]


def _by_engine(parts: list[Part]) -> list[list[Part]]:
    """A part with quantities may have no closed form, and must not cost the other parts theirs."""
    discrete: list[Part] = []
    others: list[Part] = []
    for part in parts:
        (others if QuantityDraw in map(type, part.nodes) else discrete).append(part)
    groups = [[part] for part in others] if len(others) <= MOST_STEPS else [others]
    return [discrete, *groups] if discrete else groups


def _feedback(grounder: Grounder, path: Sequence[Node | Part]) -> ModelError:
    named = grounder.named_terms()
    on_path = [node for node in path if isinstance(node, Node)]
    read = next(node.children[0] for node in on_path if isinstance(node, Readout))
    part = path[0]
    assert isinstance(part, Part)
    fed = [node for node in part.nodes if node in named and on_path[0] in cone([node])]
    between = [named[node] for node in on_path if node in named]
    between += [named[child] for child in on_path[0].below if not between and child in named]
    chain = [str(instance) for instance in [*(named[node] for node in fed[:1]), *between]]
    source = named.get(read, "the same chances") if isinstance(read, Node) else read
    # With no attribute on the path, the readout is in the `only if` of a finding.
    reader = f"{' needs '.join(chain)}, which" if chain else 'the "only if" of a finding'
    cause = f"a cycle through a readout: {reader} reads {source}"
    culprits = [
        grounder.program.knowledge.attributes[i.name] for i in (*between, *map(named.__getitem__, fed))
    ]
    span = next((rule.span for culprit in culprits for rule in culprit.rules), None)
    hint = "evidence flows both ways, so a readout cannot feed the connected part of the model that it reads"
    return ModelError(cause, span, hint, ErrorKind.CYCLE)
