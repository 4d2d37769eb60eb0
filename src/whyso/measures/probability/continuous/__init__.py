"""Exact inference on a model that has quantities with distributions. `numerical` answers what it declines."""
