"""What `check` and `test` find in the model."""

from __future__ import annotations

from typing import Any

import whyso


def check(kb: whyso.KnowledgeBase, seconds: float) -> dict[str, Any]:
    report = kb.check(seconds=seconds)
    cases = [finding.case_text for finding in report.findings]
    found = report.to_dict()
    return found | {
        "findings": [f | {"case": case} for f, case in zip(found["findings"], cases, strict=True)]
    }


def test(kb: whyso.KnowledgeBase) -> dict[str, Any]:
    return kb.test().to_dict()
