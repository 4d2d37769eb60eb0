"""Mentions, definitions and renaming. A rename is judged by the text that it gives, and by the answers."""

import ast
import re
import shutil
from pathlib import Path

import pytest

import whyso
from whyso.authoring.renaming import applied
from whyso.authoring.substitution import OWN_WORDS

EXAMPLES = Path(__file__).parents[2] / "examples"


def write(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.kb").write_text(text, "utf-8")
    return folder / f"{next(iter(texts))}.kb"


def renamed(path, old, new, kind="attribute"):
    workspace = whyso.Workspace()
    mention = next(each for each in workspace.index(path).mentions if (each.name, each.kind) == (old, kind))
    return {Path(file).stem: text for file, text in applied(workspace.rename(mention, new)).items()}


# Each @ is a mention of `size`, and a `size` that is written out is something else.
MARKED = {
    "sentences": 'ask @: number "The size?"\n  help "{@} or { @ }, {@ + 1}, {@ + 1}"\n  says "{@}"\n'
    'require @ > 0 "{@}"\nrule big "{round(@)}" if (@) > 1 then note = "{@}/{@}"\n  "and {@}" # size\n',
    "values": "ask @: number\nask sort: one of size, name\nif sort = size and @ > 1 then p\nfact q(size)\n"
    "let r = q(size)\nlet s = {size: @}.size\n",
    "options": "ask @: number\nask b: number\n  only if @ > 1\n  assume 1 if @ > 2\n"
    "  term big = ramp(0, @)\n",
    "tables": "ask @: number\nask b: number\ntable t given @, b\n  any, > @ -> @\n"
    "table u given b\n" + "".join(f"  > @ -> {row}\n" for row in range(120)),
    "chances": "chance @: 0.5\nchance b given @\n  any -> 0.1\nfactor @, b\n  any, any -> 1\n"
    "decide d: yes/no knowing @ maximising (if b then 1 else 0)\n",
    "tests": 'ask all member(Person)\nask @(Person): number\ngoal @\ntest "size"\n'
    "  given member = [{person: size, @: 4}]\n  expect @(size) = 4\n",
    "lists": 'ask all @(Item)\ntest "a"\n  given @ = {size, b}\n  expect count(X where @(X)) = 2\n',
    "fields": 'ask @(P): {a: {b: number}}\nask @.a.b(P) "{@(P).a.b}?"\nlet x = @.a.b(ann) + @(bo).a.b\n'
    'test "a"\n  given @.a.b(ann) = 1, @(bo) = {a: {b: 2}}\n  expect x = 3\n',
    "facts": "fact @(from 0) = 1, @(from 5) = 2\ndefault @(_) = 0\nlet x = banded(@(7))\n",
}


@pytest.mark.parametrize("text", MARKED.values(), ids=MARKED)
def test_a_rename_changes_every_mention_and_nothing_else(text, tmp_path):
    path = write(tmp_path, model=text.replace("@", "size"))
    assert renamed(path, "size", "größe") == {"model": text.replace("@", "größe")}


def test_backticks_and_capitals(tmp_path):
    path = write(tmp_path, model='ask `Light-on`: yes/no "{light-on}?"\nif `light-on` then p\n')
    assert renamed(path, "Light-on", "lit")["model"] == 'ask lit: yes/no "{lit}?"\nif lit then p\n'
    assert renamed(path, "p", "`a b`")["model"].endswith("then `a b`\n")


def test_a_rename_reaches_variants_and_spares_namesakes(tmp_path):
    texts = {
        "reform": 'use "base.kb"\namend let rate = 2\namend rule usual then p\n',
        "base": 'use "common.kb"\nlet rate = 1\nrule usual then not p\ntest "a" expect rate = 1\n',
        "sibling": 'use "base.kb"\nrule odd overrides usual if rate > 1 then p\n',
        "stranger": 'use "common.kb"\nlet rate = 3\n',
        "common": "fact year = 2026\n",
    }
    write(tmp_path, **texts)
    for start in ("reform", "base", "sibling"):
        for old, kind in (("rate", "attribute"), ("usual", "rule")):
            expected = {name: texts[name].replace(old, "fresh") for name in ("reform", "base", "sibling")}
            assert renamed(tmp_path / f"{start}.kb", old, "fresh", kind) == expected


@pytest.mark.parametrize(
    ("rest", "new", "reason"),
    [
        ("fact b = 1", "b", "already a name, at .*model.kb:2"),
        ("fact `B` = 1", "b", "already a name"),
        *(("", word, "is a keyword") for word in ("then", "yes", "mod", "rule")),
        *(("", word, "is not a name") for word in ("two words", "", "1st", "a # b", "a.b")),
        ("", "Big", "would be a variable"),
        ("if a > 1 then band = high", "high", "change the meaning of .*model.kb:2"),
        ('let letter = "Dear {name}"', "name", "change the meaning"),
        ("ask b: number\ntable t given b\n  a -> 1", "any", "change the meaning"),
        ('let letter = "Dear {customer}"', "customers", "would not load"),
        ("let b = a +", "c", "does not load"),
        ("let level = higher", "highers", "would not load"),
        ('fact q("big")\nlet r = q(a)', "big", "change the meaning"),
    ],
)
def test_a_rename_that_could_change_an_answer_is_refused(rest, new, reason, tmp_path):
    with pytest.raises(whyso.ModelError, match=reason):
        renamed(write(tmp_path, model=f"ask a: number\n{rest}\n"), "a", new)


def test_every_word_of_the_parser_is_known_to_have_a_meaning():
    """A rename to any other word may be accepted without a second load."""
    texts = (path.read_text("utf-8") for path in Path(whyso.__file__).parent.glob("formats/kb/*.py"))
    tests = [
        node
        for text in texts
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Compare | ast.Call)
    ]
    asked = [node for node in tests if re.match(r"[^ ]*\.(text\b|accept\(|expect\()", ast.unparse(node))]
    words = {word for node in asked for word in re.findall(r"'([a-z]+)'", ast.unparse(node))}
    assert "because" in words and words - OWN_WORDS == set()


def test_a_plain_rename_needs_no_second_load(tmp_path, monkeypatch):
    text = 'ask @: number "What size, {@}?" # size\nrule size then big = @ # "{bulk}"\n'
    workspace = whyso.Workspace()
    mention = workspace.index(write(tmp_path, model=text.replace("@", "size"))).mentions[0]
    monkeypatch.delattr("whyso.authoring.workspace.Analysis")
    assert list(applied(workspace.rename(mention, "bulk")).values()) == [text.replace("@", "bulk")]


def test_a_name_that_is_a_function_in_another_model_is_refused(tmp_path):
    path = write(tmp_path, own='use "shared.kb"\nlet round(X) = floor(X)\n', shared="let y = round(2.6)\n")
    with pytest.raises(whyso.ModelError, match="would not load"):
        renamed(path, "round", "down")


def test_an_input_cannot_take_the_heading_of_a_spare_column(tmp_path):
    (tmp_path / "rows.csv").write_text("age,colour,fee\n1,red,2\n")
    path = write(tmp_path, model='ask age: number\nask shade: text\ntable fee given age from "rows.csv"\n')
    with pytest.raises(whyso.ModelError, match="would not load"):
        renamed(path, "shade", "colour")


def test_a_name_in_braces_that_span_two_quoted_pieces_is_not_left_behind(tmp_path):
    path = write(tmp_path, model='fact size = 2\nlet note = "It is {"\n  "size} now"\n')
    with pytest.raises(whyso.ModelError, match="would change the meaning"):
        renamed(path, "size", "bulk")


def test_names_that_other_files_rely_on_are_refused(tmp_path):
    (tmp_path / "facts.pl").write_text("0.5::rain.\n")
    (tmp_path / "rows.csv").write_text("age,fee\n1,2\n")
    text = 'use "facts.pl"\nif rain then wet\nask age: number\ntable fee given age from "rows.csv"\n'
    path = write(tmp_path, model=text + "ask r: {f: number}\nlet x = r.f\n")
    for old, reason in (
        ("rain", "also named in .*facts.pl"),
        ("age", "also named in rows.csv"),
        ("r.f", "is a field"),
    ):
        with pytest.raises(whyso.ModelError, match=reason):
            renamed(path, old, "other")


def test_a_word_that_is_a_value_in_another_model_is_refused(tmp_path):
    path = write(tmp_path, top='use "part.kb"\nfact high = 3\n', part="let level = high\n")
    with pytest.raises(whyso.ModelError, match=r"plain value in the model .*part.kb"):
        renamed(path, "high", "other")


@pytest.mark.parametrize("name", ["refund", "couriers", "payslip", "greenhouse"])
def test_an_example_keeps_its_answers_with_every_name_changed(name, tmp_path):
    path = shutil.copytree(EXAMPLES, tmp_path / "examples") / f"{name}.kb"
    before, workspace = whyso.load(path), whyso.Workspace()
    for old in before.attribute_names:
        if "." not in old:
            mention = next(each for each in workspace.index(path).mentions if each[:2] == (old, "attribute"))
            for file, text in applied(workspace.rename(mention, f"{old}_zq")).items():
                workspace.set_text(file, text)
    path.write_text(workspace.text(path), "utf-8")
    after = whyso.load(path)
    assert all("_zq" in each for each in after.attribute_names)
    assert before.test_cases and after.test().ok
    for one, other in zip(before.test_cases, after.test_cases, strict=True):
        assert re.sub("_zq", "", str(after.query(given=other))) == str(before.query(given=one))


def test_a_definition_has_the_type_the_question_and_the_rules(tmp_path):
    text = 'ask w: number from 0 "Weight?"\n  unit kg\ntable fee given w\n  < 1 -> 1\n  > 2 -> 3\n'
    text += "default fee = 2\n"
    index = whyso.Workspace().index(path := write(tmp_path, model=text))
    assert index.definition("w")[:3] == ("w: number from 0", "Weight?", "kg")
    fee = index.definition(index.mention_at(path, 6, 12).name)
    assert [span.text for span in fee.statements] == ["table fee given w", "default fee = 2"]
    assert [span.line for span in fee.places] == [3, 6]
    with pytest.raises(whyso.Error, match="no attribute"):
        index.definition("fees")


def test_problems_follow_unsaved_text_and_the_disk(tmp_path):
    path = write(tmp_path, top='use "part.kb"\ngoal a\n')
    workspace = whyso.Workspace()
    assert "part.kb" in workspace.index(path).problems[0].cause
    write(tmp_path, part="fact a\n")
    assert not workspace.index(path).problems
    workspace.set_text(tmp_path / "part.kb", "fact b\n")
    assert '"a" is never' in workspace.index(path).problems[0].cause
    workspace.set_text(tmp_path / "part.kb", None)
    assert not workspace.index(path).problems


@pytest.mark.parametrize("text", ['use "\ud800.kb"', 'facts f(A) from "\udfff.csv"'])
def test_half_a_character_in_a_path_is_a_problem(text, tmp_path):
    workspace = whyso.Workspace()
    workspace.set_text(path := tmp_path / "model.kb", text)
    assert [each.cause for each in workspace.index(path).problems] == ["this is not the name of a file"]


def test_a_file_that_changes_during_a_load_is_read_again(tmp_path, monkeypatch):
    path, workspace = write(tmp_path, model="let a = 1\n"), whyso.Workspace()
    with monkeypatch.context() as patch:
        patch.setattr("whyso.authoring.analysis.check", lambda *_, **__: path.write_text("let other = 2\n"))
        workspace.index(path)
    assert [each.span.text for each in workspace.index(path).mentions] == ["other"]


def test_a_position_past_the_end_of_a_line_has_no_name(tmp_path):
    path = write(tmp_path, model="fact a\nfact bb\n")
    assert whyso.Workspace().index(path).mention_at(path, 1, 13) is None


def test_a_part_is_judged_in_the_model_that_uses_it(tmp_path):
    (tmp_path / "parts").mkdir()
    part = write(tmp_path / "parts", part="let b = a + 1\n")
    write(tmp_path, top='use "parts/part.kb"\nask a: number\n')
    assert whyso.Workspace().index(part).problems
    index = whyso.Workspace([tmp_path]).index(part)
    assert not index.problems and index.definition("a").places[0].place.endswith("top.kb:2")


def test_a_user_that_stops_early_hides_no_fault_of_a_part(tmp_path):
    part = write(tmp_path, part="let b = a + 1\nlet c = d + 1\n", top='use "part.kb"\nuse "absent.kb"\n')
    assert [each.span.text for each in whyso.Workspace().index(part).problems] == ["a", "d"]
