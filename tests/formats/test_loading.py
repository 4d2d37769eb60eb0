"""Files that use files, and tables of facts."""

import gc
import gzip
import shutil
import subprocess
import sys
from datetime import date

import pytest
from formats.support import LIMITS, MODELS, form

from whyso.formats import read
from whyso.language.errors import LimitError, ModelError
from whyso.language.limits import Limits


@pytest.fixture
def project(tmp_path):
    """Write the files and load the first."""
    shutil.copy(MODELS / "pump.bif", tmp_path)

    def write_and_read(files, limits=LIMITS):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return read(tmp_path / next(iter(files)), limits)

    return write_and_read


def test_suffix_in_any_case_and_gzipped(tmp_path):
    path = tmp_path / "PUMP.Bif.GZ"
    path.write_bytes(gzip.compress((MODELS / "pump.bif").read_bytes()))
    assert list(read(path, LIMITS).attributes) == ["SEAL", "LEAK"]


def test_a_missing_file_is_a_model_error(tmp_path):
    with pytest.raises(ModelError, match="no file"):
        read(tmp_path / "absent.kb", LIMITS)
    assert gc.isenabled()


def test_each_file_is_read_once_and_only_the_top_has_a_say(project):
    knowledge = project(
        {
            "top.kb": 'use "lib/left.kb"\nuse "lib/right.kb"\ngoal b',
            "lib/left.kb": 'title "Left"\nuse "base.kb"\nif a then b\ngoal a\ntest "t" expect a',
            "lib/right.kb": 'use "../lib/base.kb"\nuse "../top.kb"',
            "lib/base.kb": "ask a: yes/no",
        }
    )
    assert (knowledge.title, knowledge.tests, [goal.text for goal in knowledge.goals]) == ("", (), ["b"])
    assert len(knowledge.attributes["b"].rules) == 1


def test_depth_of_use_is_limited(project):
    files = {f"{number}.kb": f'use "{number + 1}.kb"' for number in range(3)} | {"3.kb": "fact a"}
    assert "a" in project(files, Limits(use_depth=3)).attributes
    with pytest.raises(LimitError, match="use_depth"):
        project(files, Limits(use_depth=2))


def test_a_fault_in_a_used_file_names_that_file(project):
    with pytest.raises(ModelError, match=r"lib\.kb:2:4"):
        project({"top.kb": 'use "lib.kb"', "lib.kb": "\nif absent then b"})


def test_rules_over_a_network(project):
    knowledge = project(
        {
            "top.kb": 'ask leak: yes/no "Does it drip?"\n  cost 3\nuse "pump.bif"\n'
            "if leak and seal = worn or not leak or leak = no then fix\n"
            "chance wet given leak\n  yes -> 0.9\n  no -> 0.2"
        }
    )
    leak = knowledge.attributes["LEAK"]
    assert (leak.type.values, leak.asking.text, leak.asking.implied) == (
        ("TRUE", "FALSE"),
        "Does it drip?",
        False,
    )
    assert form(knowledge.attributes["fix"].rules[0].condition) == (
        "(or (and (= LEAK 'TRUE) (= SEAL 'Worn)) (not (= LEAK 'TRUE)) (= LEAK 'FALSE))"
    )
    assert knowledge.attributes["wet"].tables[0].weights[:, 1].tolist() == [0.9, 0.2]


@pytest.mark.parametrize("declared", ["yes/no", "number", "one of worn", "one of worn, sound, new"])
def test_a_question_must_fit_the_network(project, declared):
    with pytest.raises(ModelError, match="does not fit the states"):
        project({"top.kb": f'use "pump.bif"\nask seal: {declared}'})


def test_a_suggestion_can_be_typed_as_it_stands(project):
    with pytest.raises(ModelError, match='did you mean "seal"'):
        project({"top.kb": 'use "pump.bif"\nif sael = worn then fix'})


def test_tables_of_facts(project):
    knowledge = project(
        {
            "top.kb": 'facts price(Item) = Price from "data/items.csv"\n'
            'facts stocked(Item) = "In stock" from "data/items.csv"\n'
            'facts added(Item, Since) from "data/items.csv"\n'
            'if price(tea) > price("green tea") and stocked(tea) then dear',
            "data/items.csv": "Item,Price,In stock,Since\nTea,2.5,yes,2026-01-02\nGreen Tea,,no,2026-01-03\n",
        }
    )
    price, stocked, added, dear = knowledge.attributes.values()
    assert {arguments: fact.value for arguments, fact in price.facts.items()} == {("Tea",): 2.5}
    assert (price.type.name, stocked.type.name) == ("number", "yes/no")
    assert ("Tea", date(2026, 1, 2)) in added.facts
    assert form(dear.rules[0].condition) == "(and (> price('Tea) price('Green Tea)) stocked('Tea))"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("item,price\ntea,1\n,2\n", 't.csv:3, column "item": this row has no Item'),
        ("item,price\ntea,1\ntea,2\n", r"price\(tea\) is 2 at .*t.csv:3, but 1 at .*t.csv:2"),
        ("item,cost\ntea,1\n", "(?i)price"),
    ],
)
def test_bad_tables_of_facts(project, table, message):
    with pytest.raises(ModelError, match=message) as caught:
        project(
            {"top.kb": 'facts price(Item) = Price from "t.csv"\nif price(tea) > 1 then a', "t.csv": table}
        )
    assert len(caught.value.problems) == 1


@pytest.mark.parametrize(
    ("model", "unused"), [("refund.kb", "whyso.formats.networks.bif"), ("pump.bif", "whyso.formats.kb")]
)
def test_only_the_format_in_use_is_imported(model, unused):
    script = (
        "import sys; from whyso.formats import read; from whyso.language.limits import Limits;"
        f"read(sys.argv[1], Limits()); sys.exit(any(name in sys.modules for name in ({unused!r}, 'difflib')))"
    )
    subprocess.run([sys.executable, "-c", script, MODELS / model], check=True)


@pytest.mark.parametrize("name", ["m.kb", "M.KB"])
def test_a_dotted_name_is_refused_however_the_suffix_is_spelt(name, tmp_path):
    (tmp_path / name).write_text("let a.b = 1\n")
    with pytest.raises(ModelError, match="not a field of an input"):
        read(tmp_path / name, LIMITS)
