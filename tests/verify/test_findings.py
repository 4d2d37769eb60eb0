"""What `check` says of small models, one construct at a time."""

import json
import pickle
from pathlib import Path
from unittest.mock import Mock

import pytest

import whyso
from whyso.apps.cli import main
from whyso.verify import checker
from whyso.verify.search import OutOfTime, Search

ROOT = Path(__file__).parents[2]
MEMBERS = "ask all member(Person)\nask age(Person): number from 0 to 120\n"
FAN = """ask heat: number from 0 to 40
  term cold = ramp(15, 5)
  term hot = ramp(20, 30)
let fan: number from 0 to 10
  term slow = triangle(0, 2, 4)
  term fast = triangle(6, 8, 10)
if heat is cold then fan is slow
if heat is hot then fan is fast
"""


def findings(text):
    return [
        f"{f.severity} {f.kind} {f.span.line} {f.case_text}".strip()
        for f in whyso.loads(text).check().findings
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "ask t: number\nask u: yes/no\nif t > 100 or u then d = 1\nif t > 200 then d = 2",
            ["fault conflict 4 t = 500"],
        ),
        (
            'ask t: number\nrequire t < 150 "no"\nif t > 100 then d = 1\nif t > 140 then d = 2',
            ["fault conflict 4 t = 145"],
        ),
        ("ask t: number\nif t > 1 then d = t\nif t > 0 then d = abs(t)", []),
        ("ask t: number\nfact d = 3\nif t > 1 then d = 2", ["fault conflict 3 t = 2"]),
        ("ask p: yes/no\nask q: yes/no\nif p then x\nif q then not x", ["fault conflict 4 p = yes, q = yes"]),
        ("ask n: whole number\nif n > 1 and n < 2 then x", ["fault never_fires 2"]),
        ("ask n: number\nif n > 1 and n < 2 then x", []),
        ("ask n: number\nif n * 3 = 1 and n = 1 / 3 then x", []),
        (
            "ask job: yes/no\nask pay: number\n  only if job\nif pay > 0 and not job then x",
            ["fault never_fires 4"],
        ),
        ("ask n: number\nif not known(n) then x", []),
        ("ask n: number\nlet share = 10 / n", ["fault error 2 n = 0"]),
        ("ask n: number\nif 10 / n > 1 and n > 0 then x", []),
        ("ask n: number\nlet share = 10 / n\nif n > 0 and share > 1 then x\ngoal x", []),
        (
            "ask n: number\nlet share = 10 / n\nif n >= 0 and share > 1 then x\ngoal x",
            ["fault error 2 n = 0"],
        ),
        ("ask n: number\nif n = 0 then x\nif 1 / n > 0 and n != 0 then x", []),
        (
            "ask n: number from 0 to 8\nlet d: number from 0 to 15\nrule r then d = n * 2",
            ["fault error 3 n = 8"],
        ),
        ("ask n: number\nlet r = sqrt(n)", ["fault error 2 n = -1"]),
        ("ask n: number\nlet r = 1 / (1 + exp(n))", []),
        ("ask n: number\nif sin(n) > 0.5 then x", []),
        ("ask n: number\nif sin(n) > 0.8 and cos(n) > 0.8 then x", ["undecided never_fires 2"]),
        ('ask n: number\nrequire n > 1 "a"\nrequire n < 0 "b"\nif n > 5 then x', ["fault no_case 2"]),
        ("if not awake then asleep\nif not asleep then awake", ["fault error 2"]),
        ("ask a: number\nask b: number\nif a > 1 then x", ["fault unused_input 2"]),
        ('ask a: number\nask who: text\nlet x: yes/no\n  says "{who} passes"\nif a > 1 then x', []),
        ("ask a: number\nif a > 1 then x = 1\ngoal x", ["note no_value 2 a = 0"]),
        ("ask a: number\nif a < 5 then x\nif a > 3 then x\nif a in 1 to 9 then x", ["note subsumed 4 a = 1"]),
        ("ask a: number\nif a > 3 then x\nif a > 3 then x", ["fault subsumed 3 a = 5"]),
        ("ask a: yes/no\nif a then p\nif p then q\nif q then p", ["fault subsumed 4 a = yes"]),
        (
            "ask go: yes/no\nfact e(a, b), e(b, a)\nif go then d(a) = 0\nif e(X, Y) then d(Y) = d(X) + 1",
            ["fault error 4 go = yes"],
        ),
        ("fact not trial\nask a: yes/no\nif trial and a then x", ["note never_fires 3"]),
        ('ask all member(P)\nrequire member(ann) "no"\nif member(P) then x', []),
        (MEMBERS + 'require count(P where member(P)) > 8 "no"\nif age(P) > 3 then x', []),
        # Tables
        ("ask a: number\ntable x given a\n  < 18 -> 1\n  > 18 -> 2", ["fault table_gap 3 a = 18"]),
        ("ask a: number\ntable x given a\n  < 18 -> 1\n  > 18 -> 2\ndefault x = 0", []),
        ("ask a: number\ntable x given a\n  < 18 -> yes\n  > 18 -> no", ["fault table_gap 3 a = 18"]),
        ("ask j: yes/no\nask a: number\n  only if j\ntable x given a\n  < 1 -> 1\n  >= 1 -> 2", []),
        ("chance w: wet 0.5, dry 0.5\ntable x given w\n  wet -> 1", ["fault table_gap 3 w = dry"]),
        (
            MEMBERS + "table band(P) given member(P), age(P)\n  any, < 18 -> 1\n  no, >= 18 -> 2",
            ["fault table_gap 4 member = {a}, age(a) = 20"],
        ),
        # Dates and look-ups
        (
            "ask born: date\n"
            "if years_between(born, 2026-06-01) >= 18 then x = 1\nif born > 2008-05-31 then x = 2",
            ["fault conflict 3 born = 2008-06-01"],
        ),
        ("ask d: date\nif add_months(d, 1) < d then x", ["fault never_fires 2"]),
        (
            "ask zone: one of near, far\nfact rate(near) = 1, rate(far) = 0\nlet x = 5 / rate(zone)",
            ["fault error 3 zone = far"],
        ),
        (
            'ask city: text\nfact rate("New York") = 0\nlet x = 5 / rate(city)',
            ['fault error 3 city = "New York"', "fault table_gap 3 city = a"],
        ),
        (
            'ask a: date\nask b: date\nrequire a <= b "no"\nif days_between(a, b) < 0 then x',
            ["fault never_fires 4"],
        ),
        # Individuals
        (MEMBERS + "if member(P) and age(P) > 60 and age(P) < 50 then x", ["fault never_fires 3"]),
        (
            MEMBERS + "if member(P) then oldest = age(P)",
            ["fault conflict 3 member = {a, b}, age(a) = 0, age(b) = 1"],
        ),
        (MEMBERS + "if count(P where member(P) and age(P) > 1) > 4 then x", []),
        (MEMBERS + "if count(P where member(P) and age(P) > 1) > 40 then x", ["undecided never_fires 3"]),
        (
            MEMBERS + "let x = sum(age(P) where member(P)) / count(P where member(P))",
            ["fault error 3 member = {}"],
        ),
        ("ask all peak(Mass: number)\nif peak(M) and M > 100 then heavy", []),
        ("ask all level(N)\nif level(N) and N > 3 then high", []),
        ("fact parent(ann, bo)\nif parent(X, Y) and parent(Y, X) then odd(X)", ["note never_fires 2"]),
        ("ask n: one of 1, 2\nlet double(N) = N * 2\nif double(n) > 3 then x", []),
        ("let d(I): one of 0, 1\nchance d(I) from network r\nlet x = d(a) + 1", ["undecided unexamined 1"]),
        # Measures
        (FAN, ["fault no_value 7 heat = 20", "note term_gap 1 heat = 20"]),
        (FAN + "default fan = 5", ["note term_gap 1 heat = 20"]),
        (FAN.replace("20, 30", "10, 30"), []),
        (
            "ask x: whole number\nask y: number\n  term t = gaussian(0, abs(x - 9137))\nif y is t then p",
            ["fault error 3 x = 9137"],
        ),
        (
            "ask x: whole number\nlet y: number from 0 to 9\n  term t = cosine(3, abs(x * 7 - 63959))\n"
            "rule always then y is t",
            ["fault error 3 x = 9137"],
        ),
        ("ask t: number\n  range 1 to 9\n  term ok = triangle(0, 5, 10)\nif t is ok then y = 1", []),
        (
            FAN + "default fan = 5\nif heat is cold and heat is hot then odd",
            ["fault never_fires 10", "note term_gap 1 heat = 20"],
        ),
        (
            "ask p: yes/no\nif p then x with certainty 0.1\nif x then y with certainty 0.9",
            ["fault never_fires 3"],
        ),
        ("ask p: yes/no\nif p then x with certainty 0.5\nif p then x with certainty 0.5", []),
        (
            "ask p: yes/no\nask q: yes/no\nif p then x with certainty 1\nif q then x with certainty -1",
            ["fault error 4 p = yes, q = yes"],
        ),
        (
            "ask p: yes/no\nlet x: one of u, v\nrule r then x = u with mass 1\nif p then x = v with mass 1",
            ["fault error 4 p = yes"],
        ),
        (
            "chance p: 0.5\nchance q: 0.5\nif p then x = u with chance 0.5\nif q then x = v with chance 0.5",
            ["fault conflict 4"],
        ),
        ("ask n: number from 0 to 20\nchance p: n / 10", ["fault error 2 n = 20"]),
        ("chance p: 0.5\nif probability(p) > 0.9 then x", ["undecided never_fires 2"]),
        ("ask s: yes/no\nchance p: 0.5\nif p then s with chance 0.5\nif probability(p) > 0.9 then x", []),
        (
            "chance flu: 0.4\nif probability(flu) > 0.3 then treat\n"
            "if flu and not treat then sick with chance 0.9",
            ["fault error 2"],
        ),
    ],
)
def test_findings(text, expected):
    assert findings(text) == expected


SOUND = ["examples/refund.kb", "examples/household.kb", "examples/greenhouse.kb", "examples/frost.kb"]
SOUND += ["examples/houseplant.kb", "examples/birdwatch.kb", "examples/alarm.kb", "examples/islands.pl"]
SOUND += [
    f"tests/formats/models/{name}"
    for name in ("birds.kb", "mortgage.kb", "family.kb", "mixed_formats.kb", "pump.bif")
]


@pytest.mark.parametrize("path", SOUND)
def test_a_sound_model_has_no_findings(path):
    assert whyso.load(ROOT / path).check().findings == ()


def test_a_dead_rule_is_told_by_the_parts_that_clash():
    (finding,) = whyso.loads("ask a: number\nask p: yes/no\nif a > 5 and p and a < 3 then x").check().findings
    assert finding.message.endswith('never fires: "a > 5" and "a < 3" cannot hold together')


def test_a_test_settles_that_a_rule_can_fire():
    text = "ask n: number\nif exp(n) > 20.08 and exp(n) < 20.081 then x\n"
    assert findings(text) == ["undecided never_fires 2"]
    assert findings(text + 'test "t"\n  given n = 2.99975\n  expect x') == []


def test_a_check_that_runs_out_of_time_fails(capsys):
    report = whyso.load(ROOT / "examples/refund.kb").check(seconds=1e-9)
    assert [(f.severity, f.kind) for f in report.findings] == [("undecided", "out_of_time")]
    assert not (report.ok or report.finished or report.faults or report.to_dict()["ok"])
    assert main(["check", str(ROOT / "examples/refund.kb"), "--seconds=1e-9"]) == 1
    assert capsys.readouterr().out.endswith("Not finished: the time ran out, 1 undecided.\n")


def test_time_that_runs_out_in_the_second_round_is_not_hidden(monkeypatch):
    kb = whyso.loads(MEMBERS + "if count(P where member(P) and age(P) > 17) > 40 then x")
    assert kb.check().ok
    second_round = checker._Checker._second_round

    def too_late(*arguments):
        monkeypatch.setattr(Search, "sample", Mock(side_effect=OutOfTime))
        return second_round(*arguments)

    monkeypatch.setattr(checker._Checker, "_second_round", too_late)
    assert not kb.check().ok


def test_a_report_is_plain_data():
    report = whyso.loads("ask d: date\nif d > 2020-01-01 then x = 1\nif d < 2022-01-01 then x = 2").check()
    content = json.loads(json.dumps(pickle.loads(pickle.dumps(report)).to_dict()))
    assert content["attributes"][0] == {"name": "d", "type": "date", "measure": "certain", "role": "input"}
    (finding,) = content["findings"]
    assert (content["ok"], finding["line"], finding["related"][0]["line"]) == (False, 3, 2)
    assert (finding["source"], finding["case"]) == ("if d < 2022-01-01 then x = 2", {"d": "2021-01-01"})


def test_rules_may_call_python_functions():
    text = "ask n: number from 0 to 10\nask all pupil(N)\nif half(n) > 1 then size = 1\n"
    text += "if half(n) > 3 then size = 2\nif pupil(N) and half(N) > 2 then senior(N)"
    report = whyso.loads(text, functions={"half": lambda x: x / 2}).check()
    (conflict,) = (finding for finding in report.faults if finding.kind == "conflict")
    assert conflict.case["n"] > 6


def test_a_goal_with_arguments_may_lack_a_value():
    assert findings("ask ill: yes/no\nif ill then dose(aspirin) = 5\ngoal dose(aspirin)") == []


@pytest.mark.parametrize(
    "model",
    [
        "ask x: any value\nif x = 5 then q\ngoal q",
        'ask t: text\nif upper(t) = "ZZ" then q\ngoal q',
        "ask n: whole number from 0 to 9\nlet q = sum(1 / (10 - I) where I in 1 to n)\ngoal q",
        "ask all m(P)\nask d(P): date\nlet q = min(d(P) where m(P)) > 2020-01-01\ngoal q",
        'ask all m(P)\nlet n = count(P where m(P))\nrequire n > 0 "nobody"\nlet q = 1 / n\ngoal q',
    ],
)
def test_a_sound_model_has_no_fault_and_no_error_in_doubt(model):
    findings = whyso.loads(model).check().findings
    assert [str(each) for each in findings if each.severity == "fault" or each.kind != "never_fires"] == []


@pytest.mark.parametrize(
    "model",
    [
        "ask n: whole number from 0 to 40\nlet q = sum(1 / (37 - I) where I in 1 to n)\ngoal q",
        'ask all m(P)\nask x: number\nrequire x != 7 or count(P where m(P)) > 4 "few"\nlet q = 1 / (x - 7)',
    ],
)
def test_an_error_is_found_late_in_a_range_or_in_a_large_group(model):
    (fault,) = whyso.loads(model).check().faults
    assert "division by zero" in fault.message and fault.case


def test_a_real_benefit_law_is_checked_to_the_end():
    assert whyso.load(Path(__file__).parents[2] / "examples" / "snap.kb").check().findings == ()


def test_the_rows_of_a_first_table_that_win_need_no_question_to_z3(monkeypatch):
    rows = [f"  < {n // 10 + 1}, < {(n % 10 + 1) / 100}, {'xy'[n % 2]} -> {n}" for n in range(100)]
    rows[70:70] = ["  < 3, < 0.01, x -> 500"]
    text = "ask a: whole number from 0\nask b: number from 0\nask z: one of x, y\n"
    text += "table t given a, b, z first\n" + "\n".join(rows) + "\ndefault t = 0\ngoal t"
    asked = Mock(wraps=Search._solve)
    monkeypatch.setattr(Search, "_solve", lambda *arguments: asked(*arguments))
    assert [(f.kind, f.span.line) for f in whyso.loads(text).check().findings] == [("overridden", 75)]
    assert asked.call_count < 25


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        ("ask n: number\nask m: number\ngoal m / n", "error"),
        ("ask all m(P)\nask h(P): number\ngoal m(P) and 1 / h(P) > 2", "error"),
        ("ask n: whole number from 1 to 3\nfact r(1) = 2, r(2) = 3\ngoal r(n) > 2", "table_gap"),
        ('ask n: number\nlet y = n\nrequire 1 / n > 0 "negative"\ngoal y', "error"),
        ('ask all m(P)\nask h(P): number\nrequire not m(P) or 1 / h(P) > 0 "no"\ngoal m', "error"),
    ],
)
def test_an_error_in_a_goal_or_a_requirement_is_found(model, kind):
    kb = whyso.loads(model)
    (fault,) = kb.check().faults
    assert fault.kind == kind
    with pytest.raises(whyso.ModelError):
        kb.query(fault.goal, given=fault.case)


def test_an_unused_input_of_a_shared_file_is_only_noted(tmp_path):
    (tmp_path / "staff.kb").write_text("ask age: number\nask region: text")
    (tmp_path / "pay.kb").write_text('use "staff.kb"\nask spare: date\nlet adult = age >= 18')
    found = {(f.attribute, str(f.severity)) for f in whyso.load(tmp_path / "pay.kb").check().findings}
    assert found == {("region", "note"), ("spare", "fault")}
