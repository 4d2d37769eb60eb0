"""The compiled evaluator of certain nodes. `evaluate.evaluation` defines what it must compute."""
