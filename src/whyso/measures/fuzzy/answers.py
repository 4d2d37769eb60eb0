"""An answer is a degree, or one for each value. A defuzzified number is a certain goal."""

from whyso.measures.answers import ReportReader

READER = ReportReader("degree")
