"""A model with arguments as a network, which has a variable for each instance."""

from __future__ import annotations

from whyso.engine.case_tables import worked_out
from whyso.engine.engine import Engine
from whyso.engine.tabulation import check_fits_network, tabulate
from whyso.formats.networks.network import Network, Variable
from whyso.graphical.selection import Selection
from whyso.graphical.variables import GroundModel, ground_model
from whyso.language.errors import LimitError, ModelError, listed
from whyso.language.expressions import Atom, Constant, variables_in
from whyso.language.graphs import components
from whyso.language.limits import past_limit
from whyso.language.model import Attribute, Goal, Knowledge, Measure, Origin
from whyso.language.values import Instance


def as_network(engine: Engine, keeps_causes: bool) -> Network:
    knowledge = engine.knowledge
    relations = [attribute for attribute in knowledge.attributes.values() if attribute.parameters]
    decided = engine.program.dependencies.resting_on(engine.program.decisions)
    # A look-up, such as `fee(test)`, is worked into the tables like any other constant.
    varying = [each for each in relations if each.measure is not Measure.CERTAIN or each.name in decided]
    if varying and not (keeps_causes and knowledge.imported):
        return _unrolled(engine, varying)
    return tabulate(engine, keeps_causes)


def _unrolled(engine: Engine, relations: list[Attribute]) -> Network:
    """Each table is the whole model's answer, given the parents. A row that cannot arise is even."""
    knowledge = engine.knowledge
    _check_unrolls(knowledge, relations[0])
    slices = knowledge.imported.slices if knowledge.imported else 0
    # The table of each instance is grounded on all those before it.
    if (slices * len(relations)) ** 2 > 2 * engine.limits.grounding:
        cause = f"{slices:,} slices are too many to write out as a network"
        raise past_limit("grounding", cause, relations[0].span, "lower numslices, or write a .kb file")
    steps = [
        Goal(f"{a.name}({step})", Atom(a.name, (Constant(step, a.span),), a.span))
        for step in range(slices)
        for a in relations
    ]
    try:
        model, _, endless = ground_model(
            Selection(engine, (), {}), list(knowledge.attributes.values()), steps
        )
    except (ModelError, LimitError) as error:
        cause = f"a network needs every instance, and they cannot be listed: {error.problems[0].cause}"
        hint = "name the last that is wanted as a goal, such as goal state(10), in a .kb file that uses this"
        raise ModelError(cause, error.problems[0].span or relations[0].span, hint) from None
    instances = {str(each): each for each in model.ground_case.grounder.grounded_instances()}
    sources = _sources(model)
    if not sources:
        raise ModelError("this model has no chances, so it makes no network", relations[0].span, "add some")
    variables: dict[str, Variable] = {}
    for group in components(sources, sources.__getitem__):
        parents = [
            variables[n] for n in dict.fromkeys(s for m in group for s in sources[m]) if n in variables
        ]
        # Instances that share a choice are factorised by the chain rule.
        for name in group:
            bare = Variable(_of_instance(knowledge, instances[name]), (), instance=instances[name])
            variables[name] = worked_out(bare, parents, engine, engine)
            parents = [*parents, variables[name]]
    worded = [a.name for a in relations if a.has_question or a.says or a.label]
    parts = {
        "the certain attributes": [
            n for n, a in knowledge.attributes.items() if a.measure is Measure.CERTAIN
        ],
        "any later steps of" if steps else "any instances that no fact or goal leads to, of": [
            a.name for a in relations if a.name in endless or _holds_of_anything(a)
        ],
        "the wording of": worded,
        "the goals": [goal.text for goal in knowledge.goals],
        "the tests": [f'"{test.name}"' for test in knowledge.tests],
    }
    lost = [f"{kind} {listed(names)}" for kind, names in parts.items() if names]
    return Network(knowledge._replace(goals=(), tests=()), variables, {}, lost)


def _holds_of_anything(relation: Attribute) -> bool:
    """Whether it has a chance for any arguments, as `chance up(T)` has, and not only where a rule fires."""
    heads = [table.atom for table in relation.tables]
    heads += [r.conclusions[0].atom for r in relation.rules if r.origin in (Origin.CHANCE, Origin.ROW)]
    return relation.measure is Measure.CHANCE and bool(variables_in(*heads))


def _check_unrolls(knowledge: Knowledge, relation: Attribute) -> None:
    check_fits_network(knowledge)
    others = [(factor.span, "a factor") for factor in knowledge.factors]
    others += [(a.span, f"the decision {a.name}") for a in knowledge.attributes.values() if a.is_decision]
    for span, what in others[:1]:
        cause = f"a network cannot hold {what} in a model where {relation.name} has arguments"
        raise ModelError(cause, span, "give each instance a name of its own, or keep this model as it is")


def _sources(model: GroundModel) -> dict[str, list[str]]:
    """The parents of each instance, and the others that share a choice with it."""
    sharers: dict[object, list[str]] = {}
    for child, parents in model.parents.items():
        for parent in parents:
            sharers.setdefault(parent, []).append(child.name)
    sources: dict[str, list[str]] = {}
    for child, parents in model.parents.items():
        if child.family:
            own = sources.setdefault(child.name, [])
            for parent in parents:
                own += (
                    [*sharers[parent], *(p.name for p in model.parents[parent])]
                    if parent.is_choice
                    else [parent.name]
                )
    return sources


def _of_instance(knowledge: Knowledge, instance: Instance) -> Attribute:
    """Without the sentences that speak of its arguments."""
    attribute = knowledge.attributes[instance.name]
    if not attribute.parameters:
        return attribute
    name = str(instance)
    asking = attribute.asking and attribute.asking._replace(text=f"What is {name}?", help="", page="")
    return attribute._replace(name=name, parameters=(), parameter_types=(), asking=asking, says={}, label="")
