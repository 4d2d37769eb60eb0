"""A value for someone who is on no list is refused, unless something could read it."""

import polars as pl
import pytest

import whyso

INPUTS = "ask all member(P)\nask wage(P): number\n"
MODEL = INPUTS + "let total = sum(wage(P) where member(P))\ngoal total\n"
CASE = {"member": ["ann"], "wage(ann)": 1, "wage(cy)": 900}
CAUSE = r"wage\(cy\) is given, but cy is not on the list member"


@pytest.mark.parametrize(
    "model",
    [
        MODEL,
        MODEL + 'test "t"\n  given member = {cy}, wage(cy) = 1\n  expect total = 1',
        MODEL + "default d(cy) = 50",
        MODEL + "if total > 5 then bonus(cy) = 1",
        MODEL + 'require wage(P) < 1000 "Too much"',
        MODEL + "ask job(P): yes/no\n  only if wage(P) > 0\nlet jobs = count(P where member(P) and job(P))",
        INPUTS + "let net(P) = wage(P) * 0.8\nlet total = sum(net(P) where member(P))",
        INPUTS + "if member(P) then adult(P)\nlet total = sum(wage(P) where adult(P))",
        INPUTS + "if member(P) and wage(P) > 5 then rich(P)\ngoal rich(P)",
    ],
)
def test_a_value_that_only_members_could_have_is_refused(model):
    with pytest.raises(whyso.CaseError, match=CAUSE):
        whyso.loads(model).query(given=CASE)


def test_a_near_name_is_suggested():
    with pytest.raises(whyso.CaseError, match='did you mean "anna"'):
        whyso.loads(MODEL).query(given={"member": ["anna"], "wage(ana)": 1})


def test_a_number_may_be_the_stray():
    with pytest.raises(whyso.CaseError, match="2 is not on the list member"):
        whyso.loads(MODEL).query(given={"member": [1], "wage(1)": 1, "wage(2)": 1})


@pytest.mark.parametrize(
    ("more", "goals", "changes", "total"),
    [
        ("", ["wage(cy)"], {}, 1),
        ("", ["wage(P)"], {}, 1),
        ("", ["sum(wage(P) where wage(P) > 0)"], {}, 1),
        ("let other = wage(cy)", [], {}, 1),
        ("let rich(P) = wage(P) > 5", [], {}, 1),
        ("ask who: text\nlet own = wage(who)", [], {}, 1),
        ("fact retired(cy)", [], {}, 1),
        ("ask all guest(P)", [], {"guest": ["Cy"]}, 1),
        ("ask all guest(P)\nlet other = sum(wage(P) where guest(P))", [], {}, 1),
        ("", [], {"member": None}, None),
        ("", [], {"wage(cy)": None}, 1),
        ("", [], {"member(cy)": True}, 901),
    ],
)
def test_a_value_that_could_be_read_is_accepted(more, goals, changes, total):
    assert whyso.loads(MODEL + more).query("total", *goals, given=CASE | changes)["total"].value == total


def test_a_test_is_refused_unless_it_names_the_individual():
    test = 'test "{}"\n  given member = {{ann}}, wage(ann) = 1, wage(cy) = 9\n  expect total = 1{}\n'
    (result,) = whyso.loads(MODEL + test.format("a", "")).test().results
    assert "cy is not on the list" in result.failures[0].got[0]
    assert whyso.loads(MODEL + test.format("b", ", wage(cy) = 9")).test().ok


def test_a_row_is_refused_unless_the_cell_is_blank(tmp_path):
    kb = whyso.loads(MODEL)
    lists = ['["ann"]', '["ann", "cy"]', '["ann"]']
    frame = pl.DataFrame({"member": lists, "wage(ann)": [1, 1, 1], "wage(cy)": [None, 2, 2]})
    assert kb.score(frame, errors="column")["total"].to_list() == [1, 3, None]
    assert kb.score(frame.drop("wage(cy)"), given={"wage(cy)": 2})["total"].to_list() == [1, 3, 1]
    with pytest.raises(whyso.CaseError, match=rf'row 3, column "wage\(cy\)": {CAUSE}'):
        kb.score(frame)
    with pytest.raises(whyso.CaseError, match=CAUSE):
        kb.score(frame.select("wage(ann)"), given={"member": ["ann"], "wage(cy)": 2})
    frame.write_csv(tmp_path / "in.csv")
    with pytest.raises(whyso.CaseError, match=rf"in.csv:4.*{CAUSE}"):
        kb.score_file(tmp_path / "in.csv", output=tmp_path / "out.csv")


def test_a_consultation_refuses_a_stray_and_drops_those_who_leave():
    kb = whyso.loads(MODEL)
    with pytest.raises(whyso.CaseError, match=CAUSE):
        kb.consult(given=CASE)
    with pytest.raises(whyso.CaseError, match=CAUSE):
        kb.consult().answer("ann").update({"wage(cy)": 900})
    talk = kb.consult().answer("ann, cy").answer(1).answer(900).update({"member": "ann"})
    assert dict(talk.given) == {"member": ["ann"], "wage(ann)": 1}


def test_a_supplied_value_does_not_bar_an_answer_to_the_list():
    talk = whyso.loads(MODEL).consult(given={"wage(ann)": 1, "wage(cy)": 900}).answer("ann")
    assert talk.answers["total"].value == 1


def test_a_memory_may_be_told_a_value_before_its_owner_joins():
    model = "ask open: yes/no\n" + MODEL.replace("member(P)\n", "member(P)\n  only if open\n", 1)
    memory = whyso.loads(model).memory()
    memory.tell("open", "wage(cy) = 900")
    assert memory.query("total")["total"].value == 0
    memory.tell("member(cy)")
    assert memory.query("total")["total"].value == 900


def test_the_example_of_a_finding_can_be_queried():
    kb = whyso.loads(MODEL.replace("goal total", "let share = 1 / (total - 7)\ngoal share"))
    (finding,) = kb.check().findings
    with pytest.raises(whyso.ModelError, match="zero"):
        kb.query(given=finding.case)


def test_only_the_first_of_very_many_are_reported():
    case = {"member": ["ann"]} | {f"wage(p{n})": 1 for n in range(100)}
    with pytest.raises(whyso.CaseError) as raised:
        whyso.loads(MODEL).query("total", given=case)
    assert len(raised.value.problems) == 20


SLIPS = "ask all member(Person)\nask all slip(Person, Amount: number)\n"
PAID = "let x = sum(A where member(P) and slip(P, A))\n"
ROW = r"slip\(.?Jose.?, 100\) is given, but Jose is not on the list member"
JOSE = {"member": ["José"], "slip": [["Jose", 100]]}
JOBS = "ask all member(Person)\nask all job(Person)\nlet x = count(P where job(P) and member(P))\n"


@pytest.mark.parametrize(
    "rules",
    [
        PAID,
        "let x = sum(A where slip(P, A) and member(P))",
        "let pay(P) = sum(A where slip(P, A))\nlet x = sum(pay(P) where member(P))",
    ],
)
def test_a_row_that_only_a_member_could_have_is_refused(rules):
    with pytest.raises(whyso.CaseError, match=ROW):
        whyso.loads(SLIPS + rules).query("x", given=JOSE)


@pytest.mark.parametrize(
    ("model", "changes", "x"),
    [
        (SLIPS + PAID + "let all_pay = sum(A where slip(P, A))", {}, 0),
        (SLIPS.replace("slip(Person", "slip(Payee") + PAID, {}, 0),
        ("\n".join(SLIPS.split("\n")[::-1]) + "\n" + PAID, {}, 0),
        (SLIPS + PAID + "ask all guest(Person)", {"guest": ["Jose"]}, 0),
        (SLIPS + PAID, {"member": None}, None),
        (SLIPS + PAID, {"member(Jose)": True}, 100),
    ],
)
def test_a_row_that_may_be_meant_is_accepted(model, changes, x):
    assert whyso.loads(model).query("x", given=JOSE | changes)["x"].value == x


def test_a_bare_name_is_refused_only_if_it_misspells_a_member():
    kb = whyso.loads(JOBS)
    with pytest.raises(whyso.CaseError, match="Jose is not on the list member"):
        kb.query("x", given={"member": ["José"], "job": ["Jose"]})
    assert kb.query("x", given={"member": ["José", "Ann"], "job": ["José", "Jose", "Anna"]})["x"].value == 1
    strict = whyso.loads(JOBS + 'require not job(P) or member(P) "{P} is not a member"')
    with pytest.raises(whyso.CaseError, match="Anna is not a member"):
        strict.query("x", given={"member": ["Ann"], "job": ["Anna"]})


def test_a_list_that_is_read_only_for_members_does_not_excuse_a_value():
    kb = whyso.loads(JOBS + "ask wage(Person): number\nlet total = sum(wage(P) where member(P))")
    with pytest.raises(whyso.CaseError, match=CAUSE):
        kb.query("total", given=CASE | {"job": ["cy"]})


def test_a_stray_row_is_refused_in_a_table_and_in_a_consultation():
    kb = whyso.loads(SLIPS + PAID + "goal x")
    frame = pl.DataFrame({"member": ['["José"]', '["Jose"]'], "slip": ['[["Jose", 100]]'] * 2})
    assert kb.score(frame, errors="column")["x"].to_list() == [None, 100]
    with pytest.raises(whyso.CaseError, match=ROW):
        kb.consult().answer(JOSE["member"]).answer(JOSE["slip"])
    talk = kb.consult().answer(["ann", "cy"]).answer([["ann", 1], ["cy", 2]])
    assert talk.update({"member": ["ann"]}).answers["x"].value == 1


def test_the_example_of_a_finding_has_no_stray_row():
    model = SLIPS.replace("Amount: number", "Kind") + "let x = 1 / count(P, K where member(P) and slip(P, K))"
    kb = whyso.loads(model + "\ngoal x")
    (finding,) = kb.check().findings
    with pytest.raises(whyso.ModelError, match="zero"):
        kb.query(given=finding.case)


def test_a_member_is_asked_for_a_value_that_was_supplied_under_a_misspelt_name():
    assert whyso.loads(MODEL).consult(given={"wage(bbo)": 1}).answer("bob").question.name == "wage(bob)"
