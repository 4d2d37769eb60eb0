"""In a table of facts, 20% is 0.2 wherever the model needs a number."""

from fractions import Fraction

import pytest

import whyso

RATES = "Goods,Rate\nbooks,0\nfuel,5%\ntools, 17.5 %\nart,N/A\n"
FACTS = 'facts rate(Goods) = Rate from "rates.csv"\nask goods: text\n'


@pytest.fixture
def load(tmp_path):
    def load(rules, table=RATES):
        (tmp_path / "rates.csv").write_text(table)
        (tmp_path / "model.kb").write_text(rules)
        return whyso.load(tmp_path / "model.kb")

    return load


@pytest.mark.parametrize(
    "rules",
    [
        "let tax = 200 * rate(goods)",
        "let own = rate(goods)\nlet tax = own * 200",
        "let tax = sum(200 * rate(G) where G in {tools, books})",
        "let tax = if rate(goods) = 17.5% then 35 else 0",
        "let rate(Goods): number from 0 to 1\nlet tax = 200 * rate(goods)",
    ],
)
def test_a_percentage_is_a_number(load, rules):
    assert load(FACTS + rules).query("tax", given={"goods": "tools"})["tax"].exact == 35


def test_bands_of_percentages_with_a_decimal_comma(load):
    rules = 'facts rate(from Share) = Rate from "rates.csv"\nask loan: number\nlet fee = banded(rate(loan))'
    kb = load(rules, "Share;Rate\n0%;1,125%\n62,5%;2,1%\n")
    expected = Fraction("0.625") * Fraction("0.01125") + Fraction("0.375") * Fraction("0.021")
    assert kb.query("fee", given={"loan": 1})["fee"].exact == expected


@pytest.mark.parametrize("test", ['rate(goods) = "5%"', 'ends_with(rate(goods), "5%")'])
def test_a_label_stays_text(load, test):
    kb = load(f"{FACTS}let is_low = {test}", "Goods,Rate\nfuel,5%\ntools,20%\n")
    answers = kb.query("is_low", "rate(goods)", given={"goods": "fuel"})
    assert [answer.value for answer in answers.values()] == [True, "5%"]


def test_the_bounds_hold_of_the_fraction(load):
    with pytest.raises(whyso.ModelError, match=r"rates.csv:3.*0\.05 is out of range"):
        load(FACTS + "let rate(Goods): number from 0.1", "Goods,Rate\ntools,20%\nfuel,5%\n")


def test_a_working_memory_takes_a_percentage_for_a_fact_but_not_for_an_input():
    memory = whyso.loads("fact rate(books) = 5%\nask moisture: number").memory()
    memory.tell("rate(fuel) = 17.5%", {"rate(tools)": "0 %"})
    assert [each.value for each in memory.query("rate(fuel)", "rate(tools)").values()] == [0.175, 0]
    with pytest.raises(whyso.CaseError, match="whichever the model expects"):
        memory.tell("moisture = 40%")
