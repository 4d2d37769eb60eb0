"""Neural predicates, as in DeepProbLog (Manhaeve and others, 2018)."""

from whyso.language.extras import require_extra

require_extra("neural", "a neural predicate", "torch")

from whyso.learn.neural.model import NeuralModel  # noqa: E402

__all__ = ["NeuralModel"]
