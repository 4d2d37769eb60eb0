"""What must hold under every measure: a table, a consultation and an explanation agree with a query."""

import warnings

import pandas as pd
import pytest

import whyso
from whyso.language.types import shown


def one(text, goal, **given):
    return whyso.loads(text, "m.kb").query(goal, given=given)[goal]


def refusal(text, goal, **given):
    with pytest.raises(whyso.Error) as caught:
        one(text, goal, **given).to_dict()
    return str(caught.value)


def columns_of(answer):
    """The cells that `score` must give for an answer."""
    cells = {}
    for place, field in enumerate(answer.fields):
        figure = getattr(answer, field)
        entries = {f"={shown(v)}": n for v, n in figure.items()} if isinstance(figure, dict) else {"": figure}
        for suffix, number in entries.items():
            cells[f"{field}({answer.goal}{suffix})" if place else answer.goal + suffix] = number
    return cells


def assert_scores_as_queried(kb, goals, cases):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        scores = kb.score(pd.DataFrame(cases, dtype=object), *goals, errors="column").to_dict("records")
    for case, row in zip(cases, scores, strict=True):
        try:
            answers = kb.query(*goals, given=case)
        except whyso.Error as error:
            assert row["error"] == "; ".join(problem.cause for problem in error.problems)
            continue
        assert pd.isna(row["error"])
        for answer in answers.values():
            for name, wanted in columns_of(answer).items():
                if wanted is None:
                    assert name not in row or pd.isna(row[name]), (name, case)
                else:
                    assert row[name] == pytest.approx(wanted, abs=1e-9), (name, case)


def assert_consults_as_queried(kb, goals, case):
    """Whatever the consultation leaves unasked must make no difference."""
    answers = kb.query(*goals, given=case)
    talk = kb.consult(*goals)
    while question := talk.question:
        assert str(question.why)
        talk = talk.answer(case.get(question.name))
    for goal, answer in answers.items():
        assert columns_of(talk.answers[goal]) == pytest.approx(columns_of(answer), abs=1e-9), (goal, case)
        assert str(answer.explain())
