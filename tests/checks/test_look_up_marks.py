"""Which attributes the checks mark as look-ups."""

import pytest
from formats.support import load

INPUTS = "ask size: one of small, large\nask weight: number\nask hot: yes/no with certainty\n"
TABLE = "table rate given size\n  small -> 1\n"


def attribute(text, name="rate"):
    return load(INPUTS + text).attributes[name]


@pytest.mark.parametrize(
    ("text", "is_look_up"),
    [
        ("fact rate(small) = 1", True),
        (TABLE, True),
        ("chance wet: 0.5\ntable rate given wet\n  yes -> 1", True),
        ("fact rate(1) = 2\ntable rate(N) given N\n  2 -> 3", True),
        ("fact rate(small)", False),
        ("let rate = 2", False),
        ("table rate given size\n  small -> yes", False),
        (TABLE + "default rate = 0", False),
        (TABLE + "if size = large then rate = 2", False),
        (TABLE + "table rate given weight\n  > 3 -> 1", False),
        ("ask rate(X): number\nfact rate(small) = 1", False),
        ("chance rate given size\n  any -> low 0.5, high 0.5", False),
        ("table rate given hot\n  yes -> high", False),
    ],
)
def test_what_is_a_look_up(text, is_look_up):
    assert (attribute(text).look_up is not None) is is_look_up


def test_a_table_keeps_the_columns_that_its_rows_test():
    look_up = attribute("table rate given hot, size, weight  * 2\n  any, small, > 3 -> 1").look_up
    assert [text for text, _ in look_up.columns] == ["size", "weight * 2"]
    assert look_up.atom.name == "rate"
    assert look_up.span.text.startswith("table rate given")
