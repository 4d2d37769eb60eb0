"""Fuzzy rules over columns: degrees of membership, and the numbers that they come to."""
