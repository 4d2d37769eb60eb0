"""The pipeline reaches a measure only through its folder, and an engine only through the seam."""

import subprocess
import sys

import polars as pl
import pytest
from pytest import approx

import whyso
from whyso.evaluate.inference import Inference, Posterior
from whyso.language.model import Measure
from whyso.measures import MEASURES, MeasureFolder
from whyso.measures.probability import engines
from whyso.measures.probability.network import Network

ALARM = """
ask earthquake_zone: yes/no
chance burglary: 0.1
if burglary then alarm with chance 0.9
if earthquake_zone then alarm with chance 0.2
if alarm then call with chance 0.8
if probability(burglary) > 0.5 then send_police
"""


class OpaquePosterior(Posterior):
    """It has the methods of the seam, and no others."""

    def __init__(self, inference, inner):
        super().__init__(inference, inner.evaluation, inner.log_weight)
        self._inner = inner

    fallible = property(lambda self: self._inner.fallible)

    def number(self, readout):
        return self._inner.number(readout)

    def distribution(self, readout):
        return self._inner.distribution(readout)

    def report(self, readout, declared, row):
        return self._inner.report(readout, declared, row)

    def error(self, readout, declared, row):
        return None

    def possible_values(self, readout):
        return self._inner.possible_values(readout)

    def faulty_outcomes(self, readout):
        return self._inner.faulty_outcomes(readout)

    def faulty_evidence(self):
        return self._inner.faulty_evidence()


class OpaqueInference(Inference):
    nbytes = 0

    def __init__(self, model):
        super().__init__(model)
        self._inner = Network(model)
        self.needs, self.width = self._inner.needs, self._inner.width

    def run(self, evaluation):
        return OpaquePosterior(self, self._inner.run(evaluation))

    def rules_out(self, evaluation, assumptions):
        return self._inner.rules_out(evaluation, assumptions)


def test_another_engine_needs_only_the_seam(monkeypatch):
    case = {"earthquake_zone": True, "call": True}
    explanation = str(whyso.loads(ALARM).query("burglary", given=case)["burglary"].explain())
    monkeypatch.setattr(engines, "inference_for", OpaqueInference)
    kb = whyso.loads(ALARM)

    answers = kb.query("burglary", "send_police", given=case)
    assert [type(step) for step in answers.plan.inferences] == [OpaqueInference]
    assert answers["burglary"].probability == approx(0.092 / (0.092 + 0.18))
    assert answers["send_police"].value is False
    assert str(answers["burglary"].explain()) == explanation

    waiting = kb.query("call")["call"]
    assert (waiting.probability, waiting.missing) == (None, ["earthquake_zone"])

    scored = kb.score(pl.DataFrame({"earthquake_zone": [True, False], "call": [True, True]}), "burglary")
    assert list(scored["burglary"]) == approx([0.092 / (0.092 + 0.18), 1])

    with pytest.raises(whyso.CaseError, match=r"no chance of .*alarm = no"):
        kb.query("burglary", given={**case, "alarm": False})


@pytest.mark.parametrize("measure", [measure for measure in Measure if measure is not Measure.CERTAIN])
def test_each_measure_has_every_part(measure):
    folder = MeasureFolder(MEASURES[measure].name)
    assert all(isinstance(getattr(whyso.Answer, field), property) for field in folder.answers.fields)
    assert not folder.explanation.__abstractmethods__
    if measure is not Measure.CHANCE:
        assert folder.explanation.calculus is folder.grounding
        assert folder.formulas.__module__ == f"whyso.measures.{folder.name}.formulas"


def imported_by(rule, then):
    script = (
        "import sys, whyso;"
        f"answer = whyso.loads('ask a: yes/no\\n{rule}').query('b', given={{'a': True}})['b']; {then};"
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return done.stdout.split()


@pytest.mark.parametrize(
    ("words", "folder"),
    [("chance", "probability"), ("certainty", "certainty"), ("weight", "fuzzy"), ("mass", "belief")],
)
def test_a_query_imports_its_own_measure_and_no_explanation(words, folder):
    modules = imported_by(f"if a then b with {words} 0.5", "answer.to_dict(); str(answer)")
    folders = {each.name for each in MEASURES.values() if f"whyso.measures.{each.name}" in modules}
    assert folders == {folder}
    unneeded = ("explanation", "explain.proofs", "formulas", "symbolic")
    assert [name for name in modules if name.startswith("whyso") and name.endswith(unneeded)] == []


def test_explaining_plain_rules_imports_no_measure():
    modules = imported_by("if a then b", "str(answer.explain())")
    assert [name for name in modules if name.startswith("whyso.measures.")] == []
