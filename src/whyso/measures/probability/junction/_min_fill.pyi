from whyso.measures.probability.junction._memory import Budget
from whyso.measures.probability.junction.stages import Cliques, Floats, Graph

def min_fill(
    graph: Graph, weights: Floats, biases: Floats, most_rows: float, most_effort: float, budget: Budget
) -> tuple[Cliques | None, float, int]: ...
