"""Every path gives what `fractions.Fraction` does."""

import csv
import json
import re
from decimal import Decimal
from fractions import Fraction
from random import Random

import polars as pl
import pytest
from oracles.arithmetic import INPUTS, NAMES, Trial, as_json, as_printed, as_written, digits

import whyso
from whyso.apps.cli import main
from whyso.ground.forward import handover

seeds = pytest.mark.parametrize("seed", range(12))


def exact(answers, suffix=""):
    return {g.removesuffix(suffix): a.value if a.exact is None else a.exact for g, a in answers.items()}


@pytest.mark.parametrize("seed", range(60))
def test_query(seed):
    trial = Trial(seed)
    kb = whyso.loads(trial.model)
    for case, wanted in trial:
        for given in (case, as_written(case), whyso.parse_case(as_json(case))):
            answers = kb.query(*trial.goals, given=given)
            assert exact(answers) == wanted
        for goal, value in wanted.items():
            plain = value if isinstance(value, bool) else (int if value.denominator == 1 else float)(value)
            assert (type(answers[goal].value), answers[goal].value) == (type(plain), plain)


@seeds
def test_constants(seed):
    trial = Trial(seed)
    for case, wanted in trial:
        kb = whyso.loads(trial.definitions(**{name: f"({text})" for name, text in as_written(case).items()}))
        assert exact(kb.query(*trial.goals)) == wanted


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_files(seed, suffix, tmp_path):
    trial, table, output = Trial(seed), tmp_path / f"in{suffix}", tmp_path / f"out{suffix}"
    lines = [",".join(NAMES), *(",".join(as_written(case).values()) for case in trial.cases)]
    table.write_text("\n".join(lines if suffix == ".csv" else map(as_json, trial.cases)))
    whyso.loads(trial.model).score_file(table, *trial.goals, output=output)
    lines = output.read_text().splitlines()
    rows = csv.DictReader(lines) if suffix == ".csv" else [json.loads(n, parse_float=Decimal) for n in lines]
    for row, (case, wanted) in zip(rows, trial, strict=True):
        found = {k: json.loads(v, parse_float=Decimal) if isinstance(v, str) else v for k, v in row.items()}
        assert found == as_printed(case | wanted)


@seeds
def test_frames(seed):
    """A frame holds nearest floats, so the model itself compares each answer with the wanted fraction."""
    trial = Trial(seed)
    goals = trial.goals[:-1]
    checks = "".join(f"ask n{g}: number\nask d{g}: number\nlet ok{g} = {g} = n{g} / d{g}\n" for g in goals)
    rows = [
        as_written(case)
        | {f"n{g}": str(wanted[g].numerator) for g in goals}
        | {f"d{g}": str(wanted[g].denominator) for g in goals}
        for case, wanted in trial
    ]
    scored = whyso.loads(trial.model + checks).score(pl.DataFrame(rows), *goals, *(f"ok{g}" for g in goals))
    for row, wanted in zip(scored.to_dicts(), trial.wanted, strict=True):
        assert all(row[f"ok{g}"] and float(row[g]) == float(wanted[g]) for g in goals)


@seeds
@pytest.mark.parametrize("least_facts", [0, 10**9], ids=["forward", "backward"])
def test_facts(seed, least_facts, monkeypatch, tmp_path):
    monkeypatch.setattr(handover, "MANY_FACTS", least_facts)
    trial = Trial(seed)
    rows = (f"{key},{','.join(as_written(case).values())}\n" for key, case in enumerate(trial.cases))
    (tmp_path / "t.csv").write_text("K,X,Y,Z\n" + "".join(rows))
    model = "".join(f'facts {name}(K) = {name.upper()} from "t.csv"\n' for name in NAMES)
    model += trial.definitions("(K)", **{name: f"{name}(K)" for name in NAMES})
    (tmp_path / "m.kb").write_text(model)
    kb = whyso.load(tmp_path / "m.kb")
    for goal in trial.goals:
        wanted = {
            f"{goal}({key})": each[goal] for key, each in enumerate(trial.wanted) if each[goal] is not False
        }
        assert exact(kb.query(f"{goal}(K)")) == wanted


@pytest.mark.parametrize("places", [0, 2, 9, 14, 20])
@pytest.mark.parametrize("size", [10**3, 10**15 - 1, 2**63])
def test_sums_of_many_facts(size, places, tmp_path):
    random = Random(f"{size} {places}")
    amounts = [
        Fraction(random.randint(-size // 9, size), 10**places) for _ in range(12_000 if size < 2**63 else 600)
    ]
    (tmp_path / "t.csv").write_text("K,A\n" + "".join(f"{k},{digits(a)}\n" for k, a in enumerate(amounts)))
    (tmp_path / "m.kb").write_text(
        'facts a(K) = A from "t.csv"\nlet total = sum(a(K) * 20% + 0.01 where a(K) != 0)\n'
        "let average = mean(a(K) where a(K) != 0)\n"
    )
    amounts = list(filter(None, amounts))
    wanted = {"total": sum(a / 5 + Fraction(1, 100) for a in amounts), "average": sum(amounts) / len(amounts)}
    assert exact(whyso.load(tmp_path / "m.kb").query("total", "average")) == wanted


@seeds
def test_memory(seed):
    trial = Trial(seed)
    memory = whyso.loads(trial.model).memory()
    for case, wanted in trial:
        memory.tell(*(f"{name} = {text}" for name, text in as_written(case).items()))
        assert exact(memory.query(*trial.goals)) == wanted


@seeds
def test_text_and_json(seed, tmp_path, capsys):
    trial = Trial(seed)
    kb, model, file = whyso.loads(trial.model), tmp_path / "m.kb", tmp_path / "case.json"
    model.write_text(trial.model)
    for case, wanted in list(trial)[:3]:
        file.write_text(as_json(case))
        assert main(["query", str(model), *trial.goals, "--case", str(file), "--json"]) == 0
        answers = json.loads(capsys.readouterr().out, parse_float=Decimal)["answers"]
        assert {goal: answer["value"] for goal, answer in answers.items()} == as_printed(wanted)
        for goal, answer in kb.query(*trial.goals[:-1], given=case).items():
            shown = Fraction(re.match(rf"{goal} = ([-+\d.e]+)", answer.explain().to_text())[1])
            allowed = 0 if digits(wanted[goal]) else min(abs(shown) / 10**11, Fraction(1, 10**4))
            assert abs(shown - wanted[goal]) <= allowed


@seeds
def test_written_tests_and_saved_consultations(seed, tmp_path):
    trial = Trial(seed)
    kb = whyso.loads(trial.model)
    for case, wanted in list(trial)[:3]:
        test = kb.write_test("t", *trial.goals, given=case)
        assert whyso.loads(trial.model + test).test().ok
        nudged = trial.model.replace("let g0 = ", "let g0 = 1 + ")
        assert not whyso.loads(nudged + test).test().ok
        kb.consult(*trial.goals).update(case).save(tmp_path / "saved.json")
        assert exact(kb.resume(tmp_path / "saved.json").answers) == wanted


def test_a_fraction_that_never_ends_is_saved_and_tested_whole(tmp_path):
    kb, case = whyso.loads("ask x: number\nlet y = x * 3"), {"x": Fraction(100, 3)}
    kb.consult("y").update(case).save(tmp_path / "saved.json")
    assert kb.resume(tmp_path / "saved.json").answers["y"].value == 100
    assert "given x = 100 / 3" in kb.write_test("t", "y", given=case)


def test_a_penny_is_a_change_in_a_saved_consultation_and_last_digits_are_not():
    model = "ask x: number\nlet y = x + 0.01\nlet third = x / 3"
    saved = whyso.loads(model).consult("y", "third").update({"x": 200_000_000}).to_dict()
    changed = whyso.loads(model.replace("0.01", "0.02")).resume(saved, replay=True)
    assert list(changed.changes) == ["it concluded y = 200000000.01, and now concludes y = 200000000.02"]
    saved["conclusions"] = {"y": {"value": 200000000.01}, "third": {"value": 66666666.6667}}
    assert not whyso.loads(f"{model}\n").resume(saved, replay=True).changes


@pytest.mark.parametrize("library", ["polars", "parquet"])
def test_decimal_and_float32_columns(library, tmp_path):
    kb = whyso.loads(INPUTS + "let ok = x - y = 1e-18 and z * 3 = 0.3")
    long = pl.Series([Decimal("1234.000000000000000001"), None], dtype=pl.Decimal(38, 18))
    frame = pl.DataFrame({"x": long, "y": [1234, 1], "z": pl.Series([0.1, 0.1], dtype=pl.Float32)})
    if library == "parquet":
        frame.write_parquet(tmp_path / "in.parquet")
        kb.score_file(tmp_path / "in.parquet", "ok", output=tmp_path / "out.parquet")
        scored = pl.read_parquet(tmp_path / "out.parquet")
    else:
        scored = kb.score(frame, "ok")
    assert scored["ok"].to_list() == [True, None]


def test_short_decimal_columns():
    amounts = [Decimal(pence) / 100 for pence in Random(0).sample(range(10**14), 200)]
    frame = pl.DataFrame({"x": pl.Series([*amounts, None], dtype=pl.Decimal(20, 2))})
    scored = whyso.loads("ask x: number\nlet pence = x * 100").score(frame, "pence")
    assert scored["pence"].to_list() == [*(int(amount * 100) for amount in amounts), None]


@pytest.mark.parametrize(
    ("numbers", "halves"),
    [
        ([2**61 + 2, 2 * 10**30], [2**60 + 1, 10**30]),
        ([1, 2 * 10**30], [0.5, 1e30]),
        ([1, 2**61 + 2], ["0.5", str(2**60 + 1)]),
    ],
)
def test_a_frame_never_rounds_a_whole_number(numbers, halves):
    kb = whyso.loads("ask x: number\nlet half = x / 2")
    assert kb.score(pl.DataFrame({"x": list(map(str, numbers))}), "half")["half"].to_list() == halves


def test_approximate_numbers():
    goals = (
        "sqrt(2) ^ 2 = 2",
        "sqrt(2) ^ 2 - 2 > 0",
        "sqrt(4)",
        "round(sqrt(2), 2)",
        "1 / 3 ^ 75",
        "1 / 3 ^ 76",
    )
    answers = list(whyso.loads("").query(*goals).values())
    assert [answer.value for answer in answers[:4]] == [True, True, 2, 1.41]
    assert [answer.exact for answer in answers[2:]] == [None, Fraction("1.41"), Fraction(1, 3**75), None]


@pytest.mark.parametrize(("periods", "years"), [(12, 30), (365, 40), (12, -30)])
def test_compound_interest_is_right_to_the_penny(periods, years):
    growth = (1 + Fraction(59, 1000 * periods)) ** (periods * years)
    loans = [169545, 166431, 100092.15, *range(2_500_000, 2_502_000)]
    factor = Fraction(round(growth * 10**40), 10**40)
    wanted = [round(Fraction(str(loan)) * factor * 100) / 100 for loan in loans]
    owed = f"ask loan: number\nlet owed = round(loan * (1 + rate / {periods}) ^ ({periods * years}), 2)\n"
    frame = pl.DataFrame({"loan": pl.Series(loans, dtype=pl.Float64), "rate": 0.059})
    assert whyso.loads(owed + "ask rate: number").score(frame, "owed")["owed"].to_list() == wanted
    for loan, amount in zip(loans[:3], wanted, strict=False):
        constants = owed.replace("ask loan: number", f"let loan = {loan}") + "let rate = 5.9%"
        assert whyso.loads(constants).query("owed")["owed"].value == amount


def test_sums_of_random_amounts():
    kb = whyso.loads("chance a: 0.1 0.5, 0.3 0.5\nchance b: 0.2 0.5, 0 0.5\nlet total = a + b")
    assert kb.query("total")["total"].probability == {0.1: 0.25, 0.3: 0.5, 0.5: 0.25}
    assert whyso.loads("chance ok: 0.9999999999999").query("not ok")["not ok"].probability == pytest.approx(
        1e-13, abs=0
    )


def test_fractions_in_a_distribution_are_looked_up_by_their_floats():
    kb = whyso.loads("chance a: 1 0.25, 2 0.75\nlet b = a / 3\nlet close = 1 / 3 + a * 1e-15")
    assert kb.query("b")["b"].probability == {1 / 3: 0.25, 2 / 3: 0.75}
    assert kb.most_likely("b")["b"] == 2 / 3
    assert "0.75" in kb.most_likely("b").explain().to_text()
    assert kb.joint("a", "b")[2, 2 / 3] == 0.75
    assert list(kb.query("close")["close"].to_dict()["probability"].values()) == [0.25, 0.75]


def test_a_change_gives_a_plain_float():
    kb = whyso.loads("ask x: yes/no\ndefault y = 1\nif x then y = 1 / 3")
    assert [change.value for change in kb.query("y", given={"x": False})["y"].what_would_change()] == [1 / 3]


def test_a_distant_threshold_is_found():
    kb = whyso.loads("ask x: number\nlet z = x > 1000000000000.01")
    (change,) = kb.query("z", given={"x": 4000})["z"].what_would_change()
    assert change.entries == {"x": 1000000000000.02}


def test_an_input_with_a_fraction_for_an_argument_can_be_given():
    kb = whyso.loads("ask f(K): number\nlet y = f(2 / 3)")
    (name,) = kb.query("y")["y"].missing
    assert kb.query("y", name, given={name: 5}).to_dict()["answers"] == {
        goal: {"value": 5, "missing": []} for goal in ("y", "f(2÷3)")
    }


def test_instances_that_differ_beyond_twelve_digits_are_both_answered():
    kb = whyso.loads("fact f(1), f(2)\nif f(K) and W = 1 / 3 + K * 1e-15 then g(W)")
    assert len(kb.query("g(W)")) == 2


def test_a_fraction_is_not_shown_as_the_round_number_beside_it():
    answer = whyso.loads("ask x: number\nlet y = x / 3").query("y", given={"x": 300.0000000001})["y"]
    assert str(answer) == "y = 100.00000000003334"


@pytest.mark.parametrize(
    ("model", "hint"),
    [
        ("table y given x\n  > 0 -> 1\n  > 1 -> 2", "narrow one of them"),
        ("if x > 0 then y = 1\nif x > 1 then y = 2", "overrides"),
    ],
)
def test_only_rules_are_told_to_override(model, hint):
    with pytest.raises(whyso.Error, match=hint):
        whyso.loads(f"ask x: number\n{model}").query("y", given={"x": 2})


def test_rows_whose_pins_differ_beyond_a_float_are_kept_apart():
    kb = whyso.loads("ask x: number\nfact rate(0.1) = 1, rate(0.10000000000000000001) = 2\nlet y = rate(x)")
    frame = pl.DataFrame({"x": ["0.1", "0.10000000000000000001"] * 2})
    assert kb.score(frame, "y")["y"].to_list() == [1, 2, 1, 2]


def test_bounds_of_types():
    kb = whyso.loads("ask x: number from 0.10000000000000000001 to 50%\nlet y = x")
    assert kb.query("y", given={"x": Decimal("0.10000000000000000001")})["y"].value == 0.1
    for outside in (0.1, "0.50000000000000000001"):
        with pytest.raises(whyso.Error, match="out of range"):
            kb.query("y", given={"x": outside})


def test_python_functions():
    def triple(x: Fraction) -> Fraction:
        return 3 * x

    def fee(x: Decimal) -> Decimal:
        return x + Decimal("1e-20")

    kb = whyso.loads("let a = triple(1 / 9)\nlet b = fee(0.1)", functions={"triple": triple, "fee": fee})
    assert exact(kb.query("a", "b")) == {"a": Fraction(1, 3), "b": Fraction("0.10000000000000000001")}


def test_check_finds_a_conflict_at_one_fraction():
    kb = whyso.loads("ask x: number\nrule a if x * 7 = 1 then y = 1\nrule b if x > 0 then y = 2")
    (case,) = [
        finding["case"] for finding in kb.check().to_dict()["findings"] if finding["kind"] == "conflict"
    ]
    assert kb.query("x * 7 = 1", given=case)["x * 7 = 1"].value is True
    assert "case: x = 1÷7" in "".join(map(str, kb.check().findings))


def test_what_would_change_is_right_to_the_penny():
    kb = whyso.loads("ask pay: number from 0.07\nlet over = pay - 2048.11 >= 0.01")
    (change,) = kb.query("over", given={"pay": 1000.01})["over"].what_would_change()
    assert change.entries == {"pay": 2048.12}


@pytest.mark.parametrize(
    "huge",
    ["1e999999", "9" * 100_000, "1e" + "9" * 100_000, Decimal("1e999999"), Fraction(10**400, 3)],
    ids=range(5),
)
def test_huge_numbers_are_refused(huge):
    with pytest.raises(whyso.Error):
        whyso.loads("ask x: number").query("x", given={"x": huge})


@pytest.mark.parametrize(
    ("long", "value"), [("1e-999999999", 0), ("0." + "3" * 100_000, 0.333333333333)], ids=range(2)
)
def test_endless_digits_turn_approximate(long, value):
    answer = whyso.loads("ask x: number").query("x", given={"x": long})["x"]
    assert (answer.value, answer.exact) == (value, None)


def test_a_whole_number_of_thousands_of_digits_is_shown_in_full():
    kb, digits = whyso.loads("ask x: number\nlet y = x\nlet z = x\n  decimals 1"), "9" * 5000
    answers = kb.query("y", "z", given={"x": digits})
    assert [each.shown for each in answers.values()] == [digits, f"{digits}.0"]
    assert answers.to_frame()["value"].to_list() == [digits, digits]
