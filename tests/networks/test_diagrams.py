"""Influence diagrams, roles and numbered states, in the files of other tools."""

import re
from itertools import product

import pytest
from networks.support import MODELS, assert_same_answers, chances, edited, saved

import whyso
from whyso.apps.cli import main

ROOFS = ["roof.xdsl", "roof.net", "roof.dne", "roof.xml"]
DIAGRAM_FORMATS = [".xdsl", ".net", ".bifxml"]
# After a survey: repair on a bad report (0.41 of them), and else risk the rot that it missed (0.03).
SURVEY = {"order": -2 - 0.41 * 40 - 0.03 * 100, "skip": -30}


def assert_is_the_roof(model):
    assert model.query("Survey")["Survey"].payoffs == pytest.approx(SURVEY)
    later = model.query("Repair", given={"Survey": "order", "Report": "bad"})["Repair"]
    assert later.payoffs == pytest.approx({"now": -42, "never": -2 - 2700 / 41})


@pytest.mark.parametrize("file", ROOFS)
def test_a_diagram_is_solved(file):
    assert_is_the_roof(whyso.load(MODELS / file))


@pytest.mark.parametrize("suffix", [".kb", *DIAGRAM_FORMATS])
@pytest.mark.parametrize("file", ["roof.xdsl", "roof.dne"])
def test_a_diagram_is_converted(file, suffix, tmp_path):
    assert_is_the_roof(saved(whyso.load(MODELS / file), tmp_path / f"m{suffix}"))


def test_knowledge_text_keeps_every_utility(tmp_path):
    model = saved(whyso.load(MODELS / "roof.xdsl"), tmp_path / "m.kb")
    given = {"Survey": "order", "Repair": "never"}
    answers = model.query("Fee", "expected(total)", given=given)
    assert [answer.value for answer in answers.values()] == pytest.approx([1, -32])


RULES = """
let price = 40
chance rot: 0.3
chance report given survey, rot
  yes, yes -> 0.9
  yes, no  -> 0.2
  no,  any -> 0
if repair and not survey then hasty
let loss = if repair then price else if rot then 100 else 0
let cost = loss + 2 * (if survey then 1 else 0) + (if hasty then 1 else 0)
decide survey: yes/no minimising cost
decide repair: yes/no knowing survey, report minimising cost
"""


@pytest.mark.parametrize("suffix", DIAGRAM_FORMATS)
def test_rules_and_costs_become_utilities(suffix, tmp_path):
    lost = whyso.loads(RULES).save(path := tmp_path / f"m{suffix}")
    assert "cost, merged into the utility nodes" in " ".join(lost)
    payoffs = whyso.load(path).query("survey")["survey"].payoffs
    assert payoffs == pytest.approx({"yes": SURVEY["order"], "no": SURVEY["skip"]})


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        (RULES, ".bif", "BIF cannot hold the decision survey"),
        (RULES, ".uai", "write .xdsl, .net or .bifxml"),
        (RULES.replace("yes/no minimising cost", "yes/no minimising loss"), ".net", "payoff is not that of"),
        (RULES.replace("then 100 else 0", "then 100 else no value"), ".net", "has no value in some case"),
    ],
)
def test_what_is_no_diagram_is_refused(text, suffix, message, tmp_path):
    with pytest.raises(whyso.ModelError, match=re.escape(message)):
        whyso.loads(text).save(tmp_path / f"m{suffix}")


@pytest.mark.parametrize(
    "combination",
    [
        "<parents>Fee Outcome</parents><expressions><expr>Outcome-2*Fee</expr></expressions>",
        "<parents>Fee Survey Outcome</parents><weights>-2 1 7 1</weights>",
    ],
)
def test_other_ways_to_combine_utilities(combination):
    assert_is_the_roof(
        edited("roof.xdsl", "<parents>Fee Outcome</parents><weights>-2 1</weights>", combination)
    )


def test_a_decision_that_knows_less_comes_first():
    model = edited("roof.net", "(Repair | Survey Report)", "(Repair | Rot)")
    assert model.query("Survey")["Survey"].payoffs == pytest.approx({"order": -14, "skip": -12})


def test_a_hugin_decision_remembers_without_an_arrow_and_that_is_said():
    with pytest.warns(UserWarning, match="the decision Repair remembers Survey"):
        model = edited("roof.net", "(Repair | Survey Report)", "(Repair | Report)")
    expected = whyso.load(MODELS / "roof.net").query("Survey")["Survey"].payoffs
    assert model.query("Survey")["Survey"].payoffs == pytest.approx(expected)


@pytest.mark.parametrize(
    ("saved_as", "entry"),
    [
        ("evidence = #1", "sky=grey"),
        ("evidence = black", "sky=black"),
        ("likelihood = (1, 0.5, 0)", 'sky={"clear": 1, "grey": 0.5, "black": 0}'),
    ],
)
def test_findings_saved_by_netica_are_listed_as_they_can_be_given(saved_as, entry):
    with pytest.warns(UserWarning, match="saved with findings") as warned:
        edited("garden.dne", "evidence = #1", saved_as)
        assert main(["query", str(MODELS / "garden.dne"), "lawn", "--given", entry]) == 0
    assert f": {entry}. " in str(warned[0].message)


def test_decisions_in_no_order_are_refused():
    added = (
        'node Wind { states = ("a" "b"); } decision Sell { states = ("a" "b"); } potential (Sell | Wind) { }'
    )
    with pytest.raises(whyso.ModelError, match=r"roof.net:\d+:\d+: nothing says which of the decisions"):
        edited("roof.net", "net { }", added)


def test_a_decision_with_no_utility_is_an_input(tmp_path):
    model = edited("garden.xml", '"nature"><NAME>hose', '"decision"><NAME>hose')
    for each in (model, saved(model, tmp_path / "m.kb")):
        assert "hose" in each.query("lawn")["lawn"].missing
        assert chances(each, ["lawn"], {"hose": "off"})["lawn", "wet"] == pytest.approx(0.33)


def grid(rows):
    chances = "".join(f"chance {name}: x 0.1, y 0.2, z 0.3, w 0.4\n" for name in "abc")
    return whyso.loads(f"ask flag: yes/no\n{chances}table worth given flag, a, b, c\n{''.join(rows)}")


CASES = list(product(("yes", "no"), *["xyzw"] * 3))
ROWS = [f"  {', '.join(case)} -> {place}\n" for place, case in enumerate(CASES)]


def test_a_large_table_of_utilities_is_one_function_of_its_columns():
    model = grid(ROWS)
    # Each column is expected to be at its place 2.
    for flag, first in (("yes", 0), ("no", 64)):
        answer = model.query("expected(worth)", given={"flag": flag})["expected(worth)"]
        assert answer.value == pytest.approx(first + 2 * (16 + 4 + 1))
    assert "flag" in model.query("expected(worth)")["expected(worth)"].missing


def test_such_a_table_keeps_its_gaps_and_its_conflicts():
    given, goal = {"flag": "yes"}, "has_value(worth)"
    assert grid(ROWS[1:]).query(goal, given=given)[goal].probability == pytest.approx(1 - 0.1**3)
    overlapping = grid([*ROWS, "  yes, x, x, any -> -1\n"])
    assert overlapping.query(goal, given={"flag": "no"})[goal].probability == pytest.approx(1)
    with pytest.raises(whyso.Error, match="worth"):
        overlapping.query(goal, given=given)


def asked(model, replies):
    talk, questions = model.consult(), []
    while talk.question:
        questions.append(talk.question)
        talk = talk.answer(replies[talk.question.name])
    return questions, talk


def test_a_diagram_asks_only_what_its_decisions_know():
    replies = {"Survey": "order", "Report": "bad", "Repair": "now"}
    questions, _ = asked(whyso.load(MODELS / "roof.xdsl"), replies)
    assert "The surveyor's report?" in [question.text for question in questions]


@pytest.mark.parametrize("suffix", ["", ".kb", ".xdsl"])
def test_roles_costs_and_wording_steer_the_consultation(suffix, tmp_path):
    model = whyso.load(MODELS / "engine.xdsl")
    model = saved(model, tmp_path / f"m{suffix}") if suffix else model
    questions, talk = asked(model, {"Noise": "loud", "Oil": "pos"})
    assert [question.text for question in questions] == ["Engine noise?", "What did the laboratory find?"]
    assert questions[0].help == "Listen {Age}.\nAt idle."
    assert list(talk.answers) == ["Worn"]


def test_a_query_still_answers_every_node():
    assert list(whyso.load(MODELS / "engine.xdsl").query()) == ["Age", "Worn", "Metal", "Oil", "Noise"]


def test_conversion_names_what_it_loses(tmp_path):
    assert whyso.load(MODELS / "engine.xdsl").save(tmp_path / "m.net") == [
        "the wording of Oil",
        "the goals Worn",
        "the choice of findings Oil, Noise",
        "the costs of Age, Worn, Metal, Oil, Noise",
    ]
    assert whyso.load(MODELS / "garden.dne").save(tmp_path / "m.kb") == [
        "the layout",
        "the constants Caption",
        "the findings stored in sky",
    ]


NUMBERED = """bnet N {
node heat { discrete = FALSE; levels = (0, 10, 20, 40); probs = (0.2, 0.5, 0.3); };
node size { states = (big, small); levels = (2, -1); parents = (heat); functable = (small, 2, #0); };
node loss { levels = (0, 2.5); parents = (size); probs = (0.2, 0.8, 1, 0); };
node band { discrete = FALSE; states = (low, high); levels = (-INFINITY, 5, INFINITY);
  parents = (loss); functable = (4.9, 5); };
};"""


@pytest.mark.parametrize("suffix", ["", ".kb", ".net", ".xdsl"])
def test_states_are_numbers(suffix, tmp_path):
    model = whyso.loads(NUMBERED, "m.dne")
    model = saved(model, tmp_path / f"m{suffix}") if suffix else model
    goals = "expected(heat)", "expected(size)", "expected(loss)", "probability(band >= 5)"
    assert [answer.value for answer in model.query(*goals).values()] == pytest.approx([17.5, 1.4, 1.6, 0.64])
    assert model.query("loss", given={"heat": 10})["loss"].probability == pytest.approx({0: 0.2, 2.5: 0.8})


def test_a_numbered_state_keeps_its_own_spelling():
    model = whyso.loads('node n { subtype = number; states = ("1.0" "3.0"); state_values = (1 3); }', "m.net")
    assert list(model.query("n")["n"].probability) == ["1.0", "3.0"]
    assert model.query("expected(n)")["expected(n)"].value == 2


def test_a_quoted_number_still_names_its_state(tmp_path):
    (tmp_path / "m.dne").write_text(NUMBERED)
    (tmp_path / "m.kb").write_text('use "m.dne"\nlet dear = loss = "2.5"')
    assert whyso.load(tmp_path / "m.kb").query("dear")["dear"].probability == pytest.approx(0.64)


SMOKERS = """
fact person(ann), person(bob), person(cy), friend(ann, bob), friend(bob, ann), friend(bob, cy)
if person(P) then stressed(P) with chance 0.3
if stressed(P) then smokes(P)
if friend(P, Q) and smokes(Q) then smokes(P) with chance 0.2
if smokes(P) then coughs(P) with chance 0.5 or wheezes(P) with chance 0.25
let crowd = count(P where smokes(P))
"""


@pytest.mark.parametrize("suffix", [".bif", ".xdsl"])
def test_a_model_with_arguments_has_a_variable_for_each_instance(suffix, tmp_path):
    model = whyso.loads(SMOKERS)
    network = saved(model, tmp_path / f"m{suffix}")
    assert len(network.query()) == 13
    for given in ({}, {"coughs(ann)": "yes", "wheezes(cy)": "no"}, {"coughs(bob)": "yes"}):
        for name in ("smokes(ann)", "smokes(bob)", "stressed(cy)", "wheezes(bob)", "crowd"):
            theirs = [p for _, p in sorted(chances(network, [f"`{name}`"], given).items())]
            assert theirs == pytest.approx([p for _, p in sorted(chances(model, [name], given).items())])


def test_an_endless_model_is_unrolled_as_far_as_its_goals(tmp_path):
    text = "chance up(0): 0.5\nchance up(T) given up(T - 1)\n  yes -> 0.9\n  no -> 0.2\n"
    with pytest.raises(whyso.ModelError, match="such as goal state"):
        whyso.loads(text).save(tmp_path / "m.net")
    network = saved(whyso.loads(text + "goal up(2)"), tmp_path / "m.net")
    assert [answer.probability["yes"] for answer in network.query().values()] == pytest.approx(
        [0.5, 0.55, 0.585]
    )


def test_genie_files_keep_the_order_of_parents_first(tmp_path):
    model = whyso.loads("chance b given a\n  yes -> 0.5\n  no -> 0.1\nchance a: 0.25")
    assert_same_answers(model, saved(model, tmp_path / "m.xdsl"), "ab")
    assert re.findall(r'<cpt id="(\w)', (tmp_path / "m.xdsl").read_text()) == ["a", "b"]
