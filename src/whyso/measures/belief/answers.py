"""An answer is an interval from belief to plausibility for each value, and the sources' conflict."""

from __future__ import annotations

from whyso.evaluate import logic
from whyso.evaluate.answers import Share
from whyso.explain.phrases import probability_text
from whyso.language.types import Type
from whyso.measures.answers import Fields, ReportReader, listing, spans
from whyso.measures.belief.frames import FIELDS
from whyso.tables.columns import Column


class BeliefReader(ReportReader):
    single_fields = ("conflict",)

    def absent(self, declared: Type) -> Column:
        return logic.constant(None)

    def wording(self, subject: str, fields: Fields) -> str:
        if fields["belief"] is None:
            return super().wording(subject, fields)
        bars = spans(fields["belief"], fields["plausibility"])
        text = listing(subject, "belief to plausibility", bars, fields["pignistic"] or fields["belief"])
        return f"{text}; conflict {probability_text(fields['conflict'])}" if bars else text

    def bars(self, fields: Fields) -> list[Share]:
        conflict = "(conflict)", fields["conflict"], probability_text(fields["conflict"])
        return [*spans(fields["belief"], fields["plausibility"]), conflict]


READER = BeliefReader(*FIELDS, "conflict", support="plausibility")
