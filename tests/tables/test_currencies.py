"""Parsing drops a currency sign, so it must be the unit's."""

import polars as pl
import pytest

import whyso

FLAT = "ask pay: number\n  unit {}\nlet twice = 2 * pay"


@pytest.mark.parametrize("unit", ["£", "£m", "GBP", "CHF a month", "kr", "Kč", "dollars"])
def test_another_currency_is_refused(unit):
    kb = whyso.loads(FLAT.format(unit))
    with pytest.raises(whyso.CaseError, match="another currency"):
        kb.query("twice", given={"pay": "€5"})
    with pytest.raises(whyso.CaseError, match="another currency"):
        kb.score(pl.DataFrame({"pay": ["€5"]}), "twice")


@pytest.mark.parametrize(
    ("unit", "text"), [("EUR", "€5"), ("Euros", "5 €"), ("CZK", "5 Kč"), ("JPY", "5円"), ("pesos", "$5")]
)
def test_the_sign_of_the_unit_is_dropped(unit, text):
    assert whyso.loads(FLAT.format(unit)).query("twice", given={"pay": text})["twice"].value == 10


def test_a_field_in_a_table_has_its_own_currency():
    kb = whyso.loads('ask job: {pay: number}\nask job.pay "Pay?"\n  unit £\nlet twice = 2 * job.pay')
    table = pl.DataFrame({"job": [{"pay": "£5"}, {"pay": "€5"}]})
    assert kb.score(table, "twice", errors="column")["twice"].to_list() == [10, None]
