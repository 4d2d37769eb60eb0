"""Backward chaining: from goals to the ground graph, by tabled resolution of `.kb` rules."""
