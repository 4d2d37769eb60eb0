"""Files, goals and the keys of a case, read into checked knowledge."""

from whyso.formats.loader import FORMATS, read, read_text
from whyso.formats.references import read_goal, read_instance

__all__ = ["FORMATS", "read", "read_goal", "read_instance", "read_text"]
