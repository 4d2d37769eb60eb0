"""Belief functions over columns, kept as the few sets that hold mass."""
