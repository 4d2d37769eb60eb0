"""A logic program under the rest of whyso: cases, tables, explanations, other files and threads."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from logic.support import chances, possible, program
from pytest import approx

import whyso
from whyso.ground.prolog.resolution import Resolution

GARDEN = """
0.3::rain. 0.5::hose(bed(1)). 0.5::hose(bed(2)).
wet(Place) :- hose(Place).
wet(bed(N)) :- between(1, 2, N), rain.
query(wet(_)).
"""


def load(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    return whyso.load(folder / next(iter(files)).replace("_", "."))


def test_goals_in_prolog_and_as_conditions():
    goals = "a, \\+b", "a and not b"
    assert possible(program("0.5::a. 0.3::b.").query(*goals)) == approx(dict.fromkeys(goals, 0.35))


def test_evidence_needs_no_new_grounding(monkeypatch):
    kb = program(GARDEN)
    kb.query("wet(bed(1))", "wet(bed(2))", "rain")
    monkeypatch.delattr(Resolution, "_derive")
    answers = kb.query("rain", given={"wet( bed(1) )": True, "wet(bed(2))": True})
    assert answers["rain"].probability == approx(0.3 / (0.3 + 0.7 * 0.25))


def test_a_name_with_several_arities_can_be_given():
    kb = program("0.5::p. 0.5::p([a, 'B c']). q :- p, p(_). query(q).")
    assert possible(kb.query(given={"p": True, "p([a,'B c'])": True})) == approx({"q": 1})


def test_an_error_leaves_the_program_usable():
    kb = program("0.5::a. b(X) :- a, 1 is 1 // X.")
    for _ in range(2):
        with pytest.raises(whyso.ModelError, match="division by zero"):
            kb.query("b(0)")
        assert possible(kb.query("b(1)")) == approx({"b(1)": 0.5})


def test_score():
    scores = program(GARDEN).score(pl.DataFrame({"hose(bed(1))": [True, False, None]}))
    assert scores["wet(bed(1))"].to_list() == approx([1, 0.3, 0.65])


def test_threads_share_a_pickled_program():
    kb = pickle.loads(pickle.dumps(program("0.5::a(N); 0.25::b(N) :- N > 0. c(N) :- a(N) ; b(N).")))
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda n: kb.query(f"c({n})")[f"c({n})"].probability, range(1, 41))
    assert list(found) == approx([0.75] * 40)


def test_a_cycle_through_negation_is_shown():
    with pytest.raises(whyso.ModelError, match="a cycle through negation: a needs b needs d needs a"):
        chances("0.5::c. a :- c, \\+b. b :- d. d :- a. query(a).")


def test_impossible_evidence_names_no_more_than_it_must():
    text = "0.5::a. 0.5::b. 0.5::z. c :- a, b. evidence(z). evidence(c). evidence(b). evidence(a, false)."
    with pytest.raises(whyso.CaseError, match=r"no chance of c, \\\+a\n"):
        chances(f"{text} query(z).")


def explained(text, goal):
    return str(program(text).query(goal)[goal].explain())


def test_proofs_come_likeliest_first_and_overlap_is_noted():
    text = explained(GARDEN, "wet(bed(1))")
    assert text.index("hose(bed(1)), with chance 0.5") < text.index("rain, with chance 0.3")
    assert "overlap" in text


def test_exclusive_proofs_do_not_overlap():
    text = explained("0.5::a. 0.4::b. 0.1::\\+q. q :- a. q :- \\+a, b.", "q")
    assert "its 2 proofs" in text
    assert "not ruling out q, with chance 0.9" in text
    assert "overlap" not in text


def test_of_many_proofs_the_best_is_found():
    rules = "0.5::step(_, low). 0.9::step(_, high). go(0). go(N) :- N > 0, (W = low ; W = high), step(N, W),"
    text = explained(f"{rules} M is N - 1, go(M).", "go(10)")
    assert "the most probable proofs found" in text
    assert f"with probability {0.9**10:.4}" in text


def test_files_are_consulted_once_and_in_place(tmp_path):
    kb = load(
        tmp_path,
        main_pl="n(1). :- consult(other). n(3). :- ['other.pl']. q(L) :- findall(N, n(N), L). query(q(_)).",
        other_pl=":- consult(main). 0.5::n(2).",
    )
    assert possible(kb.query()) == approx({"q([1, 2, 3])": 0.5, "q([1, 3])": 0.5})


def test_a_missing_file_is_placed(tmp_path):
    with pytest.raises(whyso.ModelError, match=r"main\.pl:2:"):
        load(tmp_path, main_pl="a.\n:- consult(absent).")


def test_a_module_is_not_merged_in_silence(tmp_path):
    module = ":- module(other, [a/0]). a :- inner. 0.5::inner."
    assert possible(load(tmp_path, main_pl=":- use_module(other).", other_pl=module).query("a")) == {"a": 0.5}
    with pytest.raises(whyso.ModelError, match="inner/0 is also defined"):
        load(tmp_path, main_pl=":- use_module(other). inner.")


def test_rules_use_and_ask_for_predicates(tmp_path):
    kb = load(
        tmp_path,
        main_kb='use "garden.pl"\nask rain: yes/no\nif wet(lawn) then slip with chance 0.5\n',
        garden_pl="0.3::rain. 0.5::hose. wet(lawn) :- rain ; hose.",
    )
    assert kb.query("slip")["slip"].probability == approx(0.325)
    talk = kb.consult("slip")
    assert talk.question.name == "rain"
    assert talk.answer(False).answers["slip"].probability == approx(0.25)


def test_rules_cannot_conclude_a_predicate(tmp_path):
    with pytest.raises(whyso.ModelError, match="rain is a predicate of the logic program"):
        load(tmp_path, main_kb='use "sky.pl"\nask grey: yes/no\nif grey then rain\n', sky_pl="0.3::rain.")
