"""The release's files, and how today's answers are compared with them."""

import json
from pathlib import Path

import pytest

import whyso

RELEASED = Path(__file__).parent


def read(name):
    return json.loads((RELEASED / name).read_text("utf-8"))


def near(expected):
    """Equal to `expected`, except that floats may differ in their last digits."""
    if isinstance(expected, dict):
        return {key: near(value) for key, value in expected.items()}
    return pytest.approx(expected, rel=1e-9, abs=1e-12) if isinstance(expected, float) else expected


def assert_answers_as_released(name):
    kb, released = whyso.load(RELEASED / "examples" / name), read("answers.json")[name]
    assert {test["name"]: test["passed"] for test in kb.test().to_dict()["tests"]} == released["tests"]
    for case in released["cases"]:
        assert {"given": case["given"]} | kb.query(given=case["given"]).to_dict() == near(case)
