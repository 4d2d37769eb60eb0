from whyso.measures.probability.junction._memory import Budget
from whyso.measures.probability.junction.stages import Cliques, Graph, Plan

def plan(graph: Graph, cliques: Cliques, budget: Budget) -> Plan: ...
