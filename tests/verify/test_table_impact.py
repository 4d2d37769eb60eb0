"""`diff` on a table, judged by querying each row with each model."""

import json
from fractions import Fraction
from random import Random
from xml.etree import ElementTree

import pandas as pd
import polars as pl
import pytest

import whyso
from whyso.apps.cli import main
from whyso.engine.scoring import shares

LAW = """ask income: number from 0 "?"
ask children: whole number from 0 "?"
ask zone: one of north, south "?"
fact rate(north) = {north}, rate(south) = 80
let taper = {taper}
let award = max(0, children * rate(zone) - taper * max(0, income - 400))
rule low if income < {limit} then band = low
default band = high
goal award, band
"""
OLD = {"north": "100", "taper": "55%", "limit": "500"}
NEW = {"north": "110.01", "taper": "2 / 3", "limit": "450"}
WORDS = {"north": "rate(north) = 110.01, was 100", "taper": "let taper = 2 / 3"}
HOUSEHOLD = """ask all member(Person) "?"
ask wage(Person): number from 0 "?"
let tax(P) = floor(wage(P) * {}, 2)
let total = sum(tax(P) where member(P))
goal total
"""


def law(*changed):
    return whyso.loads(LAW.format(**OLD | {name: NEW[name] for name in changed}))


@pytest.fixture(scope="module")
def rows():
    random = Random(1)
    return [
        {
            "income": random.randrange(90_000) / 100,
            "children": random.randrange(4),
            "zone": random.choice(["north", "south"]),
        }
        for _ in range(300)
    ]


def awards(kb, rows):
    return [kb.query("award", given=row)["award"].exact for row in rows]


def exactly(number):
    return (
        Fraction(number.numerator, number.denominator)
        if hasattr(number, "numerator")
        else Fraction(str(number))
    )


def on(old, new, columns, *goals, **options):
    return whyso.loads(old).diff_table(whyso.loads(new), pl.DataFrame(columns), *goals, **options)


def test_sums_are_exact_and_each_row_has_the_changes_that_bear_on_it(rows):
    old, new = awards(law(), rows), awards(law(*NEW), rows)
    alone = {name: awards(law(name), rows) for name in WORDS}
    undone = {name: awards(law(*NEW.keys() - {name}), rows) for name in WORDS}
    expected = {}
    for row, (before, after) in enumerate(zip(old, new, strict=True)):
        if before != after:
            causes = frozenset(WORDS[n] for n in WORDS if alone[n][row] != before or undone[n][row] != after)
            expected.setdefault(causes, []).append(after - before)
    award, band = law().diff_table(law(*NEW), pl.DataFrame(rows)).goals
    assert len(expected) == len(award.by_cause) == 3
    for effect in award.by_cause:
        steps = expected[frozenset(cause.text for cause in effect.causes)]
        for found, sizes in (
            (effect.gain, [s for s in steps if s > 0]),
            (effect.loss, [-s for s in steps if s < 0]),
        ):
            assert (found.rows, exactly(found.total)) == (len(sizes), sum(sizes))
            assert exactly(found.largest) == max(sizes, default=0)
    assert exactly(award.total.net) == sum(new) - sum(old)
    assert sum(award.sizes.values()) == award.total.changed
    assert band.total.moves == {("low", "high"): sum(450 <= row["income"] < 500 for row in rows)}
    assert [cause.text for cause in band.by_cause[0].causes] == ["rule low if income < 450 then band = low"]


def test_a_file_gives_what_its_frame_does_and_the_changed_rows_are_written(rows, tmp_path):
    pl.DataFrame(rows).write_csv(tmp_path / "rows.csv")
    found = law().diff_table(law(*NEW), tmp_path / "rows.csv", output=tmp_path / "changed.csv")
    framed = law().diff_table(law(*NEW), pd.DataFrame(rows))
    assert (found.changed, found.goals[0].total[1:4]) == (framed.changed, framed.goals[0].total[1:4])
    written = pl.read_csv(tmp_path / "changed.csv")
    assert written.columns[3:] == [
        *("award_old", "award_new", "award_change", "band_old", "band_new", "cause", "error_old", "error_new")
    ]
    kept = framed.table["cause"].notna()
    assert written["income"].to_list() == pd.DataFrame(rows)["income"][kept].to_list()
    assert written["cause"].to_list() == framed.table["cause"][kept].to_list()


def test_a_rewrite_changes_no_row(rows):
    rewritten = whyso.loads(LAW.format(**OLD).replace("taper", "withdrawal").replace("55%", "11 / 20"))
    found = law().diff_table(rewritten, pl.DataFrame(rows))
    assert (found.same, found.changed, str(found)) == (True, 0, "0 of 300 rows changed.")


def test_to_become_an_error_or_undecided_or_to_lose_the_value_is_a_change():
    asked = 'ask x: number "?"\nask y: number "?"\ngoal g\n'
    new = 'if x != 3 and (x != 2 or y > 0) then g = 1 / x * x\nrequire x != 4 "not 4"\n'
    found = on(asked + "let g = 1", asked + new, {"x": [0, 1, 2, 3, 4], "y": [1, 1, None, 1, 1]})
    moves = {("a number", "error"): 2, ("a number", "undecided"): 1, ("a number", "no value"): 1}
    assert (found.changed, found.goals[0].total.moves) == (4, moves)
    assert found.table["cause"][4].startswith("added require x != 4")


def test_rows_that_neither_model_answers_prove_nothing():
    model = 'ask x: number from 0 "?"\nlet g = x\ngoal g'
    found = on(model, model, {"x": [-1, None]})
    assert (found.same, found.unanswered) == (None, 2) and "row 1" in found.first_error


def test_changes_that_only_work_together_are_both_named():
    model = (
        'ask x: number "?"\nlet a = {0}\nlet b = {0}\nlet c = {0}\nlet g = if a and b then x else 0\ngoal g'
    )
    (effect,) = on(model.format("no"), model.format("yes"), {"x": [1]}).goals[0].by_cause
    assert [cause.text for cause in effect.causes] == ["let a = yes", "let b = yes"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("let a = x\nlet b = a + 1\nlet g = a + b", "let b = x\nlet a = b + 2\nlet g = a + b"),
        ("let a = x > 0\nlet g = if a then 1 else 0", "let a(N) = N * 5\nlet g = a(x)"),
        (
            "rule p overrides q if x > 0 then g = 1\nrule q if x > -1 then g = 2",
            "rule p if x > 0 then g = 1\nrule q overrides p if x > -1 then g = 3",
        ),
        (
            "table g given x first\n  < 5 -> 1\n  any -> 2",
            "table g given x first\n  < 0 -> 0\n  < 3 -> 7\n  any -> 2",
        ),
        ("let g = x", 'ask y: number "?"\nlet g = x + y'),
    ],
)
def test_changes_that_cannot_be_made_one_at_a_time(old, new):
    asked = 'ask x: number "?"\ngoal g\n'
    (effect,) = on(asked + old, asked + new, {"x": [1], "y": [1]}).goals[0].by_cause
    assert effect.gain.rows == 1 and effect.causes


def test_many_changed_facts_count_as_one_change():
    def prices(extra):
        facts = "".join(f"fact price({n}) = {n + extra}\n" for n in range(40))
        return f'ask n: whole number "?"\n{facts}let g = price(n)\ngoal g'

    assert [edit.text for edit in on(prices(0), prices(1), {"n": [3]}).changes] == ["40 changes to price"]


def test_each_model_reads_a_file_by_its_own_types(tmp_path):
    (tmp_path / "t.csv").write_text("x,c\n5,a\n50,a\n5,b\n")
    old = whyso.loads('ask x: number from 0 to 10 "?"\nask c: one of a, b "?"\nlet g = x\ngoal g')
    new = whyso.loads('ask x: number from 0 "?"\nask c: one of a, z "?"\nlet g = x\ngoal g')
    moves = old.diff_table(new, tmp_path / "t.csv").goals[0].total.moves
    assert moves == {("error", "a number"): 1, ("a number", "error"): 1}


def test_chances_are_compared_as_numbers():
    model = 'ask wet: yes/no "?"\nchance rain: {}\nchance wet given rain\n  yes -> 1\n  no -> 0.5\ngoal rain'
    found = on(model.format(0.2), model.format(0.5), {"wet": [True, False]})
    (goal,) = found.goals
    assert (goal.goal, found.changed, goal.total.gain.total) == ("rain", 1, pytest.approx(1 / 3))


def test_members_come_from_their_own_table_in_several_shares(tmp_path, monkeypatch):
    monkeypatch.setattr(shares, "SHARE_CELLS", 50)
    random = Random(2)
    people = [
        (home, f"p{n}", random.choice([0, random.randrange(9999)])) for home in range(40) for n in range(2)
    ]
    random.shuffle(people)
    pl.DataFrame(people, ["home", "person", "wage"], orient="row").write_csv(tmp_path / "people.csv")
    pl.DataFrame({"home": range(40)}).write_csv(tmp_path / "homes.csv")
    old, new = (whyso.loads(HOUSEHOLD.format(rate)) for rate in ("20%", "21%"))
    options = {"lists": {"member": tmp_path / "people.csv"}, "on": "home", "output": tmp_path / "out.csv"}
    found = old.diff_table(new, tmp_path / "homes.csv", **options)
    assert exactly(found.goals[0].total.net) == Fraction(sum(wage for *_, wage in people), 100)
    assert pl.read_csv(tmp_path / "out.csv")["home"].to_list() == sorted({h for h, _, wage in people if wage})
    found = old.diff_table(new, tmp_path / "homes.csv", "tax(P)", per="member", **options)
    assert pl.read_csv(tmp_path / "out.csv")["wage"].to_list() == [wage for *_, wage in people if wage]
    assert found.rows == len(people)


def test_the_command(rows, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.kb").write_text(LAW.format(**OLD))
    (tmp_path / "new.kb").write_text('use "old.kb"\namend let taper = 50%\namend fact rate(south) = 70\n')
    pl.DataFrame(rows).write_csv("rows.csv")
    (tmp_path / "none.csv").write_text("income,children,zone\n")

    def run(*words):
        status = main(["diff", *words, "--json"])
        return status, json.loads(capsys.readouterr().out or "{}")

    assert [(status, found["same"]) for status, found in [run("old.kb", "old.kb")]] == [(0, True)]
    assert run("old.kb", "new.kb", "--goal", "band")[0] == run("old.kb", "old.kb", "rows.csv")[0] == 0
    status, found = run("old.kb", "new.kb")
    old, new = (whyso.load(name).query("award", given=found["case"]) for name in ("old.kb", "new.kb"))
    assert (status, found["same"]) == (1, False) and old["award"].value != new["award"].value
    status, found = run("old.kb", "new.kb", "rows.csv", "--picture", "impact.svg")
    differing = map(Fraction.__ne__, *(awards(whyso.load(name), rows) for name in ("old.kb", "new.kb")))
    assert (status, found["changed"]) == (1, sum(differing))
    assert "let taper = 50%" in "".join(ElementTree.parse("impact.svg").getroot().itertext())
    assert run("old.kb", "new.kb", "none.csv", "-o", "out.csv")[1]["same"] is None
    assert (
        run("old.kb", "new.kb", "-o", "out.csv")[0]
        == run("old.kb", "new.kb", "rows.csv", "-o", "rows.csv")[0]
        == 2
    )


def test_each_model_keeps_its_own_type_in_the_output():
    old, new = (whyso.loads(f"ask x: number\nlet y = {y}") for y in ("x", "x > 1"))
    table = old.diff_table(new, pl.DataFrame({"x": [1, 2]}), "y").table
    assert (table["y_old"].to_list(), table["y_new"].to_list()) == ([1, 2], [False, True])
    assert "y_change" not in new.diff_table(old, pl.DataFrame({"x": [1, 2]}), "y").table.columns


def test_a_small_chance_that_grows_ninefold_has_changed():
    old, new = (whyso.loads(f"ask x: number\nchance y: x * {p}") for p in ("1e-10", "9e-10"))
    assert old.diff_table(new, pl.DataFrame({"x": [0, 1]}), "y").changed == 1


def test_without_goals_the_columns_of_a_network_are_its_findings(tmp_path):
    text = "chance a: 0.5\nchance b given a\n  yes -> {}\n  no -> {}"
    old, new = whyso.loads(text.format(0.9, 0.1)), whyso.loads(text.format(0.1, 0.9))
    frame = pl.DataFrame({"b": [True, None]})
    frame.with_row_index().write_csv(tmp_path / "t.csv")
    for impact in (
        old.diff_table(new, frame),
        old.diff_table(new, tmp_path / "t.csv", output=tmp_path / "o.csv"),
    ):
        (goal,) = impact.goals
        assert (goal.goal, impact.changed, goal.total.loss.total) == ("a", 1, pytest.approx(0.8))


def test_a_goal_that_no_row_decides_is_not_called_the_same():
    old, new = (whyso.loads(f"ask x: number\nask k: number\nlet z = {n} * k\ngoal x + 1, z") for n in (1, 2))
    impact = old.diff_table(new, pl.DataFrame({"x": [1, 2], "k": pl.Series([None, None], dtype=pl.Int64)}))
    assert (impact.same, impact.unanswered) == (None, 2)
