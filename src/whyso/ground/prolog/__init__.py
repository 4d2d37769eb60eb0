"""Tabled resolution of logic programs, into the same ground graph as any other rules."""
