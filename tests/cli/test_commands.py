"""What the commands print, and their exit statuses."""

import json

import pytest

from whyso.apps.cli import main

LATE = ("--given", "delay=90", "--given", "ticket=single")


@pytest.mark.parametrize(
    ("words", "answers"),
    [
        (LATE, {"refund": {"value": 20, "missing": []}}),
        (
            ("--given", "delay=90", "--given", "ticket=null"),
            {"refund": {"value": None, "missing": ["ticket"]}},
        ),
        (("--given", "delay=1", "refund = 0"), {"refund = 0": {"value": True, "missing": []}}),
        (("sky", "--given", "wet=yes"), {"sky": {"probability": {"clear": 0, "grey": 1}, "missing": []}}),
        (
            ("wet", "--given", 'sky={"clear": 0, "grey": 1}'),
            {"wet": {"probability": 0.5, "missing": ["wet"]}},
        ),
        (("leg(L)", "--given", 'leg=["red"]'), {"leg(red)": {"value": True, "missing": []}}),
        (("leg(L)", "--given", "leg=[]"), {}),
    ],
)
def test_query_as_json(whyso_command, model, words, answers):
    status, out, err = whyso_command("query", model, *words, "--json")
    assert (status, json.loads(out), err) == (0, {"answers": answers, "exact": True}, "")


def test_query_as_text_has_bars_and_no_colour(whyso_command, model):
    status, out, _ = whyso_command("query", model, "refund", "sky")
    assert status == 0
    assert all(words in out for words in ("not known: delay, ticket", "█", "0.75"))
    assert "\x1b" not in out


def test_given_replaces_an_entry_of_the_case_file(whyso_command, model, tmp_path):
    case = tmp_path / "case.json"
    case.write_text('{"Delay": 5, "ticket": "single"}')
    assert whyso_command("query", model, "--case", str(case), "--given", "delay=90") == (
        0,
        "refund = 20\n",
        "",
    )


def test_a_case_from_standard_input(whyso_command, model):
    assert whyso_command("query", model, "--case", "-", typed='{"delay": 5}') == (0, "refund = 0\n", "")


def test_explain_gives_the_reason_and_the_place(whyso_command, model):
    status, out, _ = whyso_command("explain", model, "refund", *LATE)
    assert status == 0
    assert "An hour earns a refund" in out
    assert "trains.kb:7" in out
    tree = json.loads(whyso_command("explain", model, "refund", *LATE, "--json")[1])["explanations"]["refund"]
    assert tree["because"][0]["reason"] == "An hour earns a refund"


@pytest.mark.parametrize("command", ["query", "explain", "consult"])
@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("refnud",), "refund"),
        (("refund >",), "goal"),
        (("--given", "dealy=1"), "delay"),
        (("--given", "delay=soon"), "soon"),
        (("--given", "delay=-1"), "delay"),
        (("--given", "delay"), "NAME=VALUE|delay=VALUE"),
        (("--given", "delay=1", "--given", "delay=2"), "twice"),
        (("--given", "leg=[1,"), "leg"),
        (("--given", "wet=yes", "--given", "sky=clear"), "impossible"),
        (("--case", "absent.json"), "absent.json"),
        (("--limit", "speed=1"), "recursion"),
        (("--nonsense",), "--nonsense"),
    ],
)
def test_a_faulty_call_exits_with_2(whyso_command, model, command, words, said):
    status, out, err = whyso_command(command, model, *words)
    assert (status, out) == (2, "")
    assert any(option in err for option in said.split("|")), err


@pytest.mark.parametrize("content", [b"if a b", b"\x00\xff\xfe\x01", b""])
def test_a_faulty_model_exits_with_2(whyso_command, tmp_path, content):
    path = tmp_path / "bad.kb"
    path.write_bytes(content)
    status, out, err = whyso_command("query", str(path))
    assert (status, out) == (2, "")
    assert err.strip()


def test_an_absent_model_or_command_exits_with_2(whyso_command, tmp_path):
    calls = [("query", str(tmp_path / "absent.kb")), ("query", str(tmp_path)), ("query",), ("quarry",)]
    assert [whyso_command(*words)[0] for words in calls] == [2, 2, 2, 2]


@pytest.mark.parametrize(
    ("typed", "delay_prompts", "said"),
    [
        ("90\nsingle\n", 1, ["Late trains", "refund = 20", "An hour earns a refund"]),
        ("\ufeff90\r\n Single \r\n", 1, ["refund = 20"]),
        ("soon\n-4\n\n5\n", 4, ["soon", "refund = 0"]),
        ("why\nhelp\n5\n", 3, ["This may apply: “An hour earns a refund”", "Count to the arrival."]),
        ("don't know\nseason\n", 1, ["refund = 0"]),
        ("90\ndone\n", 1, ["refund is not decided"]),
        ("", 1, ["not known: delay, ticket"]),
    ],
)
def test_consult_reads_piped_answers(whyso_command, model, typed, delay_prompts, said):
    status, out, err = whyso_command("consult", model, typed=typed)
    assert (status, err, out.count("How late was it?")) == (0, "", delay_prompts)
    assert [words for words in said if words not in out] == [], out


def test_running_out_of_memory_is_said_plainly(model, monkeypatch, capsys):
    monkeypatch.setattr("whyso.load", lambda *_, **__: bytearray(2**62))
    assert main(["query", model]) == 2
    assert capsys.readouterr().err.startswith("out of memory")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_case_on_standard_input_is_decoded_as_a_file_is(whyso_command, tmp_path, encoding):
    (model := tmp_path / "m.kb").write_text('ask name: text\nlet is_banned = name = "Müller"', "utf-8")
    case = '{"name": "Müller"}'.encode(encoding)
    assert whyso_command("query", str(model), "--case", "-", typed=case) == (0, "is_banned = yes\n", "")
