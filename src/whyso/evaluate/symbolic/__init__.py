"""Values as formulas over an open case. `check` and the measures describe nodes to z3 with these."""
