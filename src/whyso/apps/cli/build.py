"""`whyso build`: make a Bayesian network from a joint table."""

from __future__ import annotations

import sys
from argparse import Namespace

import whyso
from whyso.apps.cli.inputs import read_limits
from whyso.formats.loader import suffix_of
from whyso.formats.output import write_text
from whyso.learn.joint import build_network


def run(arguments: Namespace) -> int:
    limits, output = read_limits(arguments), arguments.output
    order = [name.strip() for name in arguments.order.split(",") if name.strip()]
    text = build_network(
        arguments.table, order, weight=arguments.weight, tolerance=arguments.tolerance, limits=limits
    )
    if output is None:
        sys.stdout.write(text)
    elif suffix_of(output) == ".kb":
        write_text(output, text)
    else:
        whyso.loads(text, limits=limits).save(output)
    return 0
