"""Certainty factors, as in MYCIN."""
