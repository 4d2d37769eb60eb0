"""Chances: ground graph to factor graph to junction tree."""
