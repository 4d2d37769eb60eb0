"""An answer is a certainty, or one for each value that has any."""

from whyso.measures.answers import ReportReader

READER = ReportReader("certainty", lists_zeros=False)
