import numpy as np
from numpy.typing import NDArray

from whyso.measures.fuzzy.shapes import Numbers

IMPLICATIONS: dict[str, int]
AGGREGATIONS: dict[str, int]
METHODS: dict[str, int]

def by_outline(
    method: int,
    aggregation: int,
    rules: NDArray[np.intc],
    edges: Numbers,
    first: Numbers,
    last: Numbers,
    strengths: Numbers,
    values: Numbers,
) -> None: ...
def by_quadrature(
    method: int,
    aggregation: int,
    rules: NDArray[np.intc],
    edges: Numbers,
    nodes: Numbers,
    weights: Numbers,
    degrees: Numbers,
    strengths: Numbers,
    values: Numbers,
) -> None: ...
