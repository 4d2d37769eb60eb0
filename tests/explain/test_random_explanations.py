"""Every answer of a random model can be explained, and no proof rests on itself."""

import json
from collections import Counter
from itertools import product
from random import Random

import pytest
from oracles.certain import CASES, CertainModel, answer_or_fault, as_given, completions, partial_case
from oracles.chance import ChanceModel
from oracles.standings import FAULT

import whyso


def assert_explains(answer):
    explanation = answer.explain()
    assert answer.fields != ("value",) or explanation.text.startswith(str(answer))
    assert json.dumps(explanation.to_dict())
    assert str(explanation).startswith(explanation.text)
    assert str(answer.explain(full=True)).startswith(explanation.text)


def assert_well_founded(step, above=()):
    """An atom that holds is never among its own grounds."""
    if step.role == "conclusion" and step.text.endswith("= yes"):
        assert step.text not in above
        assert step.because, step.text
        above = (*above, step.text)
    elif step.role not in ("rule", "condition"):
        return
    for branch in step.because:
        assert_well_founded(branch, above)


@pytest.mark.parametrize("seed", range(40))
def test_certain_rules(seed):
    model = CertainModel(5000 + seed, asks_known=True)
    kb = whyso.loads(model.text)
    for case in partial_case(Random(seed)):
        for answer in kb.query(*model.goals[-4:], given=as_given(case)).values():
            assert_explains(answer)
            assert_well_founded(answer.explain())


def steps_of(step):
    yield step
    for branch in step.get("because", ()):
        yield from steps_of(branch)


def cited(model, step, *roles):
    branches = [branch for branch in step.get("because", ()) if branch["role"] in roles]
    return {model.line_at(branch["place"]) for branch in branches if "place" in branch}


def model_and_cases(seed):
    model = CertainModel(12_000 + seed, asks_known=True, has_faults=seed % 2)
    return model, Random(seed).sample(CASES, 4)


@pytest.mark.parametrize("seed", range(60))
def test_the_rule_that_is_cited_is_one_that_won(seed):
    """This holds of each conclusion in the tree, and a rule that is said to be overridden was beaten."""
    model, cases = model_and_cases(seed)
    kb = whyso.loads(model.text)
    for case in cases:
        outcomes = model.outcomes(case)
        for goal, outcome in outcomes.items():
            if outcome.value is FAULT:
                continue
            tree = answer_or_fault(kb, goal, case).explain().to_dict()
            assert not outcome.winners or cited(model, tree, "rule"), (goal, case)
            for step in steps_of(tree):
                name = step["text"].partition(" = ")[0]
                if step["role"] == "conclusion" and name in outcomes and f"let {name} =" not in model.text:
                    assert cited(model, step, "rule") <= outcomes[name].winners, (goal, case, name)
                    assert cited(model, step, "overridden") <= outcomes[name].beaten, (goal, case, name)


def test_the_models_have_every_kind_of_contest():
    contests = Counter()
    for model, cases in map(model_and_cases, range(60)):
        for outcome in (outcome for case in cases for outcome in model.outcomes(case).values()):
            for winner, loser in product(outcome.winners, outcome.beaten):
                contests[winner.split()[0], loser.split()[0]] += 1
                contests["same value"] += winner.rpartition(" = ")[2] == loser.rpartition(" = ")[2]
                contests["value under only if"] += " overrides " in winner and winner.endswith("= extra")
                contests["condition under only if"] += " overrides " in winner and "if extra" in winner
            contests["chain"] += sum(line.startswith("rule") for line in outcome.beaten) > 1
    assert len(contests) == 7
    assert min(contests.values()) >= 5, contests


@pytest.mark.parametrize("seed", range(40))
def test_an_undecided_answer_shows_every_rule_that_can_still_win(seed):
    """Defaults are shown once no rule can apply, and each with what it waits for."""
    model, random = CertainModel(13_000 + seed, has_faults=seed % 2), Random(seed)
    kb = whyso.loads(model.text)
    for _ in range(3):
        case = random.choice(CASES)
        unknown = [*random.sample(["p", "q", "n", "colour"], random.randint(1, 2)), "extra"]
        given = {name: value for name, value in case.items() if name not in unknown}
        futures = [model.outcomes(case) for case in completions(given)]
        for goal in model.goals:
            answer = answer_or_fault(kb, goal, given)
            if answer is FAULT or not answer.missing:
                continue
            tree = answer.explain().to_dict()
            shown = cited(model, tree, "rule", "undecided")
            winners = {line for outcomes in futures for line in outcomes[goal].winners}
            assert {line for line in winners if not line.startswith("default")} <= shown, (goal, given)
            assert any("is not known" in step["text"] for step in steps_of(tree)), (goal, given)
            is_sound = all(outcomes[goal].value is not FAULT for outcomes in futures)
            if is_sound and winners and all(line.startswith("default") for line in winners):
                assert winners & shown or any(line.startswith("rule") for line in shown), (goal, given)
            for step in tree["because"]:
                assert step["role"] != "undecided" or step.get("because"), (goal, given)


@pytest.mark.parametrize("seed", range(30))
def test_chance_models(seed):
    model, random = ChanceModel(6000 + seed, has_inputs=seed % 2), Random(seed)
    case = model.case(random)
    while not model.worlds(case):
        case = model.case(random)
    if seed % 4 == 1:
        del case[random.choice(list(model.inputs))]
    goals = [*list(model.steps)[-2:], model.condition().text]
    for answer in whyso.loads(model.text).query(*goals, given=case).values():
        assert_explains(answer)


@pytest.mark.parametrize(
    "recursion", ["edge(X, Y) and path(Y, Z)", "path(X, Y) and edge(Y, Z)", "path(X, Y) and path(Y, Z)"]
)
@pytest.mark.parametrize("seed", range(4))
def test_proofs_in_a_graph_with_cycles_are_well_founded(seed, recursion):
    edges = Random(seed).sample(list(product(range(5), repeat=2)), 9)
    rules = f"ask edge(X, Y): yes/no\nif {recursion} then path(X, Z)\nif edge(X, Y) then path(X, Y)\n"
    kb = whyso.loads(rules + "\n".join(f"fact edge{edge}" for edge in edges[:6]))
    given = {f"edge{pair}": pair in edges for pair in product(range(5), repeat=2) if pair not in edges[:6]}
    answers = kb.query("path(X, Y)", given=given)
    assert len(answers) >= len(edges)
    for answer in answers.values():
        assert_well_founded(answer.explain())
