"""Text and codes match however they are spelt, and on whatever path they arrive."""

import polars as pl
import pytest

import whyso
from whyso import formats

BANNED = 'fact banned("José"), banned("Ann Lee"), banned("Ann"), banned("ANN")\n'


def by_query(kb, name, raw):
    return kb.query("stop", given={name: raw})["stop"].value


def by_frame(kb, name, raw):
    return kb.score(pl.DataFrame({name: [raw]}), "stop")["stop"][0]


def by_file(kb, name, raw):
    pl.DataFrame({name: [raw]}).write_csv("cases.csv")
    kb.score_file("cases.csv", "stop", output="scores.parquet")
    return pl.read_parquet("scores.parquet")["stop"][0]


def by_memory(kb, name, raw):
    memory = kb.memory()
    memory.tell({name: raw})
    return memory.query("stop")["stop"].value


PATHS = pytest.mark.parametrize("answer", [by_query, by_frame, by_file, by_memory])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mixed.csv").write_text("Code\n01234\n90210\nAB12\n")
    (tmp_path / "digits.csv").write_text("Code,Person\n90210,ann\n250.10,bo\n")
    return tmp_path


@PATHS
def test_spellings_of_a_value(answer):
    kb = whyso.loads(BANNED + "ask who: text\nlet stop = banned(who)")
    for who in ("Jose\u0301", "JOSE\u0301", "Ann\xa0Lee", "ann\u202flee", "ANN"):
        assert answer(kb, "who", who) is True
    assert answer(kb, "who", "Jose") is False
    with pytest.raises(whyso.CaseError, match='"ann" could be "Ann" or "ANN"'):
        answer(kb, "who", "ann")


def test_spellings_in_lists_and_keys():
    kb = whyso.loads(BANNED + "ask all guest(P)\nask age(P): number\nif guest(P) and banned(P) then stop")
    assert by_query(kb, "guest", ["Jose\u0301"]) is by_memory(kb, "guest", ["Ann\xa0Lee"]) is True
    goal = 'age("Zoë")'
    assert kb.query(goal, given={'age("Zoe\u0308")': 3})[goal].value == 3
    for given in ({"guest": ["ann"]}, {"age(ann)": 3}):
        with pytest.raises(whyso.CaseError, match="could be"):
            kb.query("stop", given=given)


def test_an_ambiguous_cell_fails_only_its_row():
    kb = whyso.loads(BANNED + "ask who: text\nlet stop = banned(who)")
    scores = kb.score(pl.DataFrame({"who": ["ann", None, "Ann"]}), "stop", errors="column")
    assert scores["error"].is_null().to_list() == [False, True, True]
    assert scores["stop"].to_list() == [None, None, True]


@PATHS
@pytest.mark.parametrize("declared", ["text", "whole number"])
@pytest.mark.parametrize(
    "rules",
    [
        'facts blocked(Code) from "mixed.csv"\nlet stop = blocked(code)',
        'facts blocked(Code) from "digits.csv"\nlet stop = blocked(code)',
        'facts blocked(Code) from "digits.csv"\nif blocked(C) then bad(C)\nif bad(C) and C = code then stop',
        "fact blocked(90210), blocked(ab12)\nlet stop = blocked(code) and blocked(90210)",
        'fact blocked("90210"), blocked(ab12)\nlet stop = blocked(code) and blocked("90210")',
    ],
)
def test_a_code_matches_as_text_or_as_a_number(answer, declared, rules):
    kb = whyso.loads(f"ask code: {declared}\n{rules}")
    assert answer(kb, "code", "90210") is answer(kb, "code", 90210) is True
    assert answer(kb, "code", "1234") is False


def test_a_code_keeps_its_zeros():
    kb = whyso.loads(
        'ask code: text\nfacts home(Person) = Code from "digits.csv"\nlet stop = home(bo) = code'
    )
    assert (by_query(kb, "code", "250.10"), by_query(kb, "code", "250.1")) == (True, False)


def test_codes_in_a_list():
    kb = whyso.loads('fact blocked("90210")\nask all visited(Code)\nif visited(C) and blocked(C) then stop')
    assert by_query(kb, "visited", ["90210"]) is by_query(kb, "visited", [90210]) is True


def test_numbers_that_are_computed_with_stay_numbers():
    kb = whyso.loads('fact size(3), size(4), label("3")\nlet total = sum(N where size(N))')
    assert kb.query("total")["total"].value == 7
    kb = whyso.loads("ask who: text\nfact size(3), size(4)\nif size(N) and N > 3 and N != who then large")
    assert kb.query("large", given={"who": "ann"})["large"].value is True


@pytest.mark.parametrize(
    "numeric_use",
    [
        "let high = count(Z where blocked(Z) and Z > 5)",
        "let last = max(Z where blocked(Z))",
        "ask n: number\nlet other = blocked(n)",
    ],
)
@pytest.mark.parametrize("text_use", ["let stop = blocked(code)", 'require not blocked(code) "Blocked"'])
def test_text_is_not_looked_for_among_codes_that_must_stay_numbers(numeric_use, text_use):
    with pytest.raises(whyso.ModelError, match=r"code.? is text, but the facts of blocked"):
        whyso.loads(f"ask code: text\nfact blocked(90210)\n{text_use}\n{numeric_use}")


def test_the_place_of_a_blank_value(folder):
    (folder / "rates.csv").write_text('Rates\n\nBand,Note,The Rate\na,"two\nlines",1\n\nb,,\nc,,\n')
    (folder / "m.kb").write_text('facts rate(Band) = TheRate from "rates.csv"\nfact rate(c) = 2')
    blanks = formats.read("m.kb", whyso.Limits()).attributes["rate"].blanks
    assert blanks == {("b",): 'rates.csv:7, column "The Rate"'}
