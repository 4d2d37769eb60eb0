"""`check` against brute force, and against faults planted in sound rule sets."""

from itertools import product
from random import Random

import pytest
from verify.rule_sets import faults_by_brute_force, look_up_set, rule_set

import whyso


@pytest.mark.parametrize("seed", range(40))
def test_it_finds_exactly_what_brute_force_does(seed):
    model = rule_set(Random(seed))
    kb = whyso.loads(str(model))
    found = set()
    for finding in kb.check().findings:
        assert finding.severity != "undecided", f"{model}\n{finding}"
        if finding.kind == "conflict":
            found.add(("conflict", model.rule_at(finding.related[0].line), model.rule_at(finding.span.line)))
            with pytest.raises(whyso.ModelError, match=f"makes {finding.goal}"):
                kb.query(finding.goal, given=finding.to_dict()["case"])
        elif finding.kind != "unused_input":
            found.add((finding.kind, model.rule_at(finding.span.line)))
    assert found == faults_by_brute_force(model), model


@pytest.mark.parametrize("seed", range(30))
def test_it_finds_a_missing_key_just_if_one_can_reach_the_goal(seed):
    """The gap in the table `band` is a finding of its own, which need not be repeated for the goal."""
    model = look_up_set(Random(seed))
    kb = whyso.loads(model.text)
    findings = kb.check().findings
    assert all(f.severity != "undecided" and f.kind != "error" for f in findings), model.text
    gaps = [finding for finding in findings if finding.kind == "table_gap"]
    keys = [finding for finding in gaps if finding.attribute != "band"]
    assert model.can_lack_a_fact <= bool(keys) <= model.can_fail <= bool(gaps), model.text
    for finding in keys:
        with pytest.raises(whyso.Error, match=r"needs it|is needed"):
            kb.query(finding.goal, given=finding.case)


def test_some_rule_sets_can_lack_a_key_and_some_cannot():
    models = [look_up_set(Random(seed)) for seed in range(30)]
    assert sum(model.can_lack_a_fact for model in models) >= 5
    assert sum(not model.can_fail for model in models) >= 5


def sound_rule_set(random, layers=4):
    """Each layer is a full table over one input and the layer before, with an exception to a rule."""
    lines, cuts = [], []
    for layer in range(layers):
        cuts.append(cut := random.randrange(10, 90) + random.choice([0, 0.5]))
        before = f"x{layer - 1} = low" if layer else "urgent"
        lines += [
            f"ask size{layer}: number from 0 to 100",
            f"table x{layer} given size{layer}, {before}",
            f"  < {cut}, any -> low",
            f"  >= {cut}, yes -> high",
            f"  >= {cut}, no -> middle",
            f"rule usual{layer} if x{layer} != low then fee{layer} = 10",
            f"rule special{layer} overrides usual{layer}"
            f" if x{layer} = high then fee{layer} = 100 / size{layer}",
        ]
    return ["ask urgent: yes/no", *lines], cuts


def plant(kind, lines, layer, cut):
    """Returns the attribute that is now at fault."""
    size, x, fee = f"size{layer}", f"x{layer}", f"fee{layer}"
    if kind == "table_gap":
        lines[lines.index(f"  >= {cut}, no -> middle", 7 * layer)] = f"  > {cut}, no -> middle"
        return x
    lines.append(
        {
            "conflict": f"if {size} = {cut + 0.125} and {x} = middle then {fee} = 11",
            "never_fires": f"if {x} = high and {size} * 2 < {cut} then {fee} = 12",
            "subsumed": f"if {x} = middle and {size} > {cut + 1} then {fee} = 10",
            "overridden": f"rule weak if {x} = low and {size} < 5 then {fee} = 1\n"
            f"rule strong overrides weak if {size} < 9 then {fee} = 2",
            "error": f"if {x} = low then {fee} = 1 / ({size} - {cut - 1.25})",
            "unused_input": f"ask spare{layer}: date",
        }[kind]
    )
    return f"spare{layer}" if kind == "unused_input" else fee


KINDS = ["conflict", "never_fires", "subsumed", "overridden", "error", "table_gap", "unused_input"]


@pytest.mark.parametrize("seed", range(21))
def test_it_finds_each_planted_fault_and_nothing_else(seed):
    random = Random(seed)
    lines, cuts = sound_rule_set(random)
    if seed < 3:
        assert whyso.loads("\n".join(lines)).check().findings == ()
    kinds = [KINDS[seed % 7], KINDS[(seed % 7 + 1 + seed // 7) % 7]]
    layers = random.sample(range(len(cuts)), 2)
    planted = {
        (kind, plant(kind, lines, layer, cuts[layer])) for kind, layer in zip(kinds, layers, strict=True)
    }
    kb = whyso.loads("\n".join(lines))
    findings = kb.check().findings
    assert {(f.kind, f.attribute) for f in findings} == planted
    for finding in findings:
        assert finding.severity == "fault"
        if finding.kind in ("conflict", "error"):
            with pytest.raises(whyso.ModelError, match=r"makes fee|division by zero"):
                kb.query(finding.goal, given=finding.case)
        elif finding.kind == "table_gap":
            assert kb.query(finding.goal, given=finding.case)[finding.goal].to_dict() == {
                "value": None,
                "missing": [],
            }


def test_it_finds_one_wrong_cell_among_a_thousand_rows():
    random = Random(0)
    bands = [f">= {low} and < {low + 10}" for low in range(0, 100, 10)]
    rows = [f"  {', '.join(cells)} -> {random.randrange(1000)}" for cells in product(bands, repeat=3)]
    rows[345] = rows[345].replace(">= 30 and < 40", ">= 31 and < 41")
    heading = [*(f"ask {name}: number from 0 to 99" for name in "abc"), "table x given a, b, c"]
    findings = whyso.loads("\n".join(heading + rows)).check(seconds=600).findings
    assert [(f.kind, f.case["a"], f.case["c"]) for f in findings] == [
        ("table_gap", 30, 50),
        ("conflict", 40, 50),
    ]
