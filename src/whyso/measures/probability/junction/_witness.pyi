import numpy as np
from numpy.typing import NDArray

from whyso.measures.probability.junction.stages import Graph, Ints, Plan, Tables

WORLDS: int

class Witnesses:
    def __init__(
        self, tables: Tables, graph: Graph, plan: Plan, bucket_starts: Ints, bucket_factors: Ints
    ) -> None: ...
    def draw(self, eighths: int, items: Ints, digests: NDArray[np.uint64]) -> None: ...
