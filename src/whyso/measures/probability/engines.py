"""Chooses the engine of inference for a part of the chance model."""

from whyso.evaluate.inference import ChanceModel, Inference
from whyso.measures.probability.network import Network


def inference_for(model: ChanceModel) -> Inference:
    """Every model is lowered to a discrete factor graph, and answered by a sparse junction tree."""
    return Network(model)
