"""The CPU time that `whyso lsp` takes to answer about a file of 2,000 lines, each time after a keystroke.

    python benchmarks/editor.py

The server runs in a thread of this process, behind pipes. A time includes the protocol and the load.
"""

from __future__ import annotations

import gc
import json
import os
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Thread
from time import process_time
from typing import Any

import whyso
from whyso.apps.lsp.server import serve

LINES, ROUNDS = 2000, 7
SECTION = """ask income_{n}: number from 0 "What is income {n}?"
ask band_{n}: one of low, high "Which band is {{income_{n}}} in?"

rule usual_{n} "Paid below {{limit}}"
  if income_{n} < limit and band_{n} = low
  then award_{n} = limit - income_{n} * 0.5
rule high_{n} overrides usual_{n}
  if band_{n} = high and income_{n} > 10
  then award_{n} = 1
default award_{n} = 0

table fee_{n} given income_{n}, band_{n}
  < 100,  any  -> 1
  >= 100, low  -> 2
  >= 100, high -> award_{n}

test "section {n}"
  given income_{n} = 5, band_{n} = high
  expect fee_{n} = 1

"""
CHANCES = """ask seen_{n}: yes/no "Was sign {n} seen?"
chance cause_{n}: mild 0.7, severe 0.3
chance seen_{n} given cause_{n}, cause_0_{n}
  mild,   yes -> 0.5
  mild,   no  -> 0.1
  severe, yes -> 0.9
  severe, no  -> 0.6
chance cause_0_{n}: 0.2
if cause_{n} = severe and limit > 3 then alarm_{n} with chance 0.8

"""
FUZZY = """ask heat_{n}: number from 0 to 100 "How hot is room {n}?"
  term cold = trapezoid(0, 0, 10, 20)
  term hot = ramp(20, limit)
let fan_{n}: number from 0 to 10
  term slow = triangle(0, 2, 5)
  term fast = triangle(5, 8, 10)

if heat_{n} is cold then fan_{n} is slow
if heat_{n} is very hot then fan_{n} is fast with weight 0.8

"""
FACTS = """fact wage(person_{n}) = 1{n}
fact parent(person_{n}, child_{n})
fact region(person_{n}) = north
if parent(P, C) and wage(P) < limit then helped_{n}(C)
"""


def repeated(section: str) -> str:
    return "".join(section.format(n=n) for n in range(LINES // section.count("\n")))


MODELS = {
    "rules": repeated(SECTION),
    "chances": repeated(CHANCES),
    "fuzzy": repeated(FUZZY),
    "facts": repeated(FACTS),
    "table": "ask a: number\nask b: one of low, high\ntable fee given a, b\n"
    + "".join(f"  {n // 2}, {('low', 'high')[n % 2]} -> limit + {n}\n" for n in range(LINES)),
    "lets": "let step_0 = limit\n"
    + "".join(f"let step_{n + 1} = max(step_{n // 2}, limit) + {n}\n" for n in range(LINES)),
}


class Client:
    def __init__(self) -> None:
        (server_in, to_server), (from_server, server_out) = os.pipe(), os.pipe()
        self._out, self._in = os.fdopen(to_server, "wb"), os.fdopen(from_server, "rb")
        streams = os.fdopen(server_in, "rb"), os.fdopen(server_out, "wb")
        self._thread = Thread(target=serve, args=(whyso.Limits(), *streams))
        self._thread.start()

    def send(self, method: str, params: object, **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._out.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._out.flush()

    def receive(self, key: str) -> Any:
        """That part of the next message that has it."""
        while True:
            headers = dict(line.split(b": ") for line in iter(self._in.readline, b"\r\n"))
            message = json.loads(self._in.read(int(headers[b"Content-Length"])))
            if "error" in message:
                raise RuntimeError(message["error"])
            if key in message:
                return message[key]

    def close(self) -> None:
        self._out.close()
        self._thread.join()


def times(client: Client, path: Path, text: str) -> dict[str, float]:
    document = {"uri": path.as_uri()}
    at = {"textDocument": document, "position": {"line": 0, "character": 7}}
    requests = {
        "errors": None,
        "hover": at,
        "definition": at,
        "references": at | {"context": {"includeDeclaration": True}},
        "completion": at | {"position": {"line": text.count("\n"), "character": 5}},
        "rename": at | {"newName": "ceiling"},
        # The name of a built-in function, so the edited model has to be loaded as well.
        "rename (two loads)": at | {"newName": "ceil"},
    }
    client.send(
        "textDocument/didOpen", {"textDocument": document | {"languageId": "kb", "version": 0, "text": text}}
    )
    client.receive("params")
    found: dict[str, list[float]] = {method: [] for method in requests}
    for version, (method, params) in enumerate([*requests.items()] * ROUNDS, 1):
        change = {
            "textDocument": document | {"version": version},
            "contentChanges": [{"text": f"{text} # {version}"}],
        }
        start = process_time()
        client.send("textDocument/didChange", change)
        assert not client.receive("params")["diagnostics"]
        if params:
            client.send(f"textDocument/{method.split()[0]}", params, id=version)
            assert client.receive("result")
        found[method].append(1000 * (process_time() - start))
    client.send("textDocument/didClose", {"textDocument": document})
    client.receive("params")
    return {method: median(each) for method, each in found.items()}


def main() -> None:
    # As the `whyso` command does.
    gc.set_threshold(200_000)
    client = Client()
    try:
        client.send("initialize", {"capabilities": {}}, id=0)
        client.receive("result")
        for name, text in MODELS.items():
            with TemporaryDirectory() as folder:
                found = times(client, Path(folder, "model.kb"), f"fact limit = 500\n{text}goal limit")
            print(f"{name:8}", *(f"{method} {ms:.0f} ms" for method, ms in found.items()), sep="  ")
    finally:
        client.close()


if __name__ == "__main__":
    main()
