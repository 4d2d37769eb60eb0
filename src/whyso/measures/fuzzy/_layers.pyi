import numpy as np
from numpy.typing import NDArray

from whyso.measures.fuzzy.shapes import Numbers

def centroids(places: NDArray[np.intc], lines: Numbers, strengths: Numbers, values: Numbers) -> None: ...
