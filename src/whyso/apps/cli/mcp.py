"""`whyso mcp`: a model as tools for an assistant, over standard input and output."""

from __future__ import annotations

from argparse import Namespace

import whyso
from whyso.apps.cli.inputs import load_case, load_model
from whyso.language.extras import require_extra


def run(arguments: Namespace) -> int:
    require_extra("mcp", "offering tools", "mcp")
    if arguments.case == "-":
        raise whyso.Error("the calls come from standard input, so the case cannot", hint="name a file")
    from whyso.apps.mcp import KnowledgeServer

    kb = load_model(arguments)
    KnowledgeServer(kb, arguments.goals, load_case(arguments, kb)).run()
    return 0
