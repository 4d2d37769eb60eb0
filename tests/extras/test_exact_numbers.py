"""Exact numbers over MCP, and from the frames of optional libraries."""

import json
import subprocess
import sys
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from oracles.arithmetic import Trial, as_json, as_printed

import whyso


def test_mcp_keeps_every_digit(tmp_path):
    """Lines are written by hand, since the SDK's client would turn the numbers into floats."""
    trial, model = Trial(0, 12), tmp_path / "m.kb"
    model.write_text(trial.model)
    command = [sys.executable, "-m", "whyso", "mcp", model, *trial.goals]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def call(method, params):
            server.stdin.write(f'{{"jsonrpc": "2.0", "id": 1, "method": "{method}", "params": {params}}}\n')
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"]

        client = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "t", "version": "1"},
        }
        call("initialize", json.dumps(client))
        server.stdin.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        for case, wanted in trial:
            reply = call("tools/call", f'{{"name": "query", "arguments": {{"given": {as_json(case)}}}}}')
            answers = json.loads(reply["content"][0]["text"], parse_float=Decimal)["answers"]
            assert {goal: answer["value"] for goal, answer in answers.items()} == as_printed(wanted)


@pytest.mark.parametrize(
    "convert", [lambda t: t, pa.Table.to_pandas, lambda t: t.to_pandas(types_mapper=pd.ArrowDtype)]
)
@pytest.mark.parametrize("places", [2, 18])
def test_decimal_and_float32_columns(convert, places):
    kb = whyso.loads(f"ask x: number\nask z: number\nlet ok = x - 1234 = 1e-{places} and z * 3 = 0.3")
    long = pa.array([1234 + Decimal(f"1e-{places}"), Decimal(1234)], pa.decimal128(38, places))
    scored = kb.score(convert(pa.table({"x": long, "z": pa.array([0.1, 0.1], pa.float32())})), "ok")
    assert pa.table(scored)["ok"].to_pylist() == [True, False]
