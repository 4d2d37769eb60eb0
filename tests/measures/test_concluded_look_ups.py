"""A rule under a measure that concludes a missing look-up does not drop out of the weighing unnoticed."""

import pytest

import whyso

FACTS = "ask size: whole number\nfact rate(1) = 10, kind(1) = a\n"
AVERAGE = "if size > 0 then y = 4 with weight 0.5\nif {} then y = rate(size) with weight 0.5"


@pytest.mark.parametrize(
    "rules",
    [
        AVERAGE.format("size > 0"),
        "if size > 0 then y = rate(size) with certainty 0.5",
        "let y: one of a, b\nif size > 0 then y = kind(size) with mass 0.5",
    ],
)
def test_it_is_an_error(rules):
    with pytest.raises(whyso.Error, match=r"\(3\) is not among the facts"):
        whyso.loads(FACTS + rules).query("y", given={"size": 3})


@pytest.mark.parametrize("guard", ["known(rate(size))", "size < 2"])
@pytest.mark.parametrize(("size", "expected"), [(1, 7), (3, 4)])
def test_a_condition_guards_it(guard, size, expected):
    kb = whyso.loads(FACTS + AVERAGE.format(guard))
    assert kb.query("y", given={"size": size})["y"].value == expected


def test_a_default_steps_in():
    kb = whyso.loads(FACTS + "default y = 2\nif size > 0 then y = rate(size) with weight 0.5")
    assert kb.query("y", given={"size": 3})["y"].value == 2
