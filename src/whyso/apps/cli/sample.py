"""`whyso sample`: draw cases from a model."""

from __future__ import annotations

import sys
from argparse import Namespace

from whyso.apps.cli.inputs import load_case, load_model
from whyso.apps.cli.tables import printed_notes


def run(arguments: Namespace) -> int:
    kb = load_model(arguments)
    case, output = load_case(arguments, kb), arguments.output or sys.stdout.buffer
    with printed_notes():
        kb.sample(arguments.rows, *arguments.goals, given=case, seed=arguments.seed, output=output)
    return 0
