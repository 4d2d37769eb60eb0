"""The time and memory of large jobs, and of those at which whyso is slow.

    python benchmarks/scale.py [NAME...]

Linux only. Each job is one run of a whole process, start-up included. Times are CPU seconds on all cores, and
memory is the resident peak. Status 2 is a refusal. The tables need about 2 GB of temporary space.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import permutations, product
from pathlib import Path

from limits import python, show, write

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
MILLION = 1_000_000


def whyso(*words):
    return ["-m", "whyso", *map(str, words)]


def query(folder, name, lines, *options):
    return whyso("query", write(folder / name, lines), *options)


def claims(folder, rows, suffix):
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    table = pl.DataFrame({"delay": random.integers(0, 300, rows), "age": random.integers(0, 100, rows)})
    getattr(table.with_row_index("claim"), f"write_{suffix}")(path := folder / f"claims.{suffix}")
    return whyso("score", EXAMPLES / "refund.kb", path, "-o", f"refunds.{suffix}")


def population(folder, people):
    """Four people to a household on average, in no order."""
    import numpy as np
    import polars as pl

    random, homes = np.random.default_rng(0), people // 4
    pl.DataFrame({"household": range(homes)}).write_csv(folder / "homes.csv")
    columns = {
        "household": random.integers(0, homes, people),
        "born": np.datetime64("2026-01-01") - random.integers(0, 30_000, people),
        "employed": random.random(people) < 0.5,
        "wage": random.integers(0, 300_000, people) / 100,
    }
    pl.DataFrame(columns).write_csv(folder / "people.csv")
    options = "--with member=people.csv --on household --given claimed=2026-05-01 --goal benefit -o out.csv"
    return whyso("score", EXAMPLES / "household.kb", "homes.csv", *options.split())


def decision_table(folder, rows):
    lines = [f"  >= {n} and < {n + 1} -> {n % 97}" for n in range(rows)]
    return query(folder, "m.kb", ["ask x: number", "table fee given x", *lines], "--given", "x=7")


def first_table(folder, rows):
    lines = [
        "ask x: number",
        "table fee given x first",
        *(f"  < {n} -> {n}" for n in range(rows)),
        "  any -> 0",
    ]
    return whyso("check", write(folder / "m.kb", lines))


def sway(folder, people):
    lines = [
        f"0.1::s(P) :- between(1,{people},P).",
        f"0.15::s(P) :- between(1,{people},P), between(1,{people},Q), P\\=Q, s(Q).",
        "evidence(s(1)). evidence(s(2),false). query(s(_)).",
    ]
    return query(folder, "m.pl", lines)


def closure(folder, nodes):
    edges = [f"0.3::e({a},{b})." for a, b in permutations(range(nodes), 2)]
    return query(folder, "m.pl", [*edges, "p(X,Y) :- e(X,Y).", "p(X,Y) :- p(X,Z), p(Z,Y).", "query(p(0,1))."])


def endless(folder):
    return query(
        folder, "m.pl", ["0.5::h(N).", "g(N) :- h(N).", "g(N) :- \\+h(N), M is N+1, g(M).", "query(g(0))."]
    )


def program(folder, model, *statements):
    write(folder / "m.kb", model)
    return ["-c", "\n".join(["import whyso", "kb = whyso.load('m.kb')", *statements])]


def join(folder, orders, products):
    model = ["ask all order(O)", "ask item(O): number", *(f"fact stocked({n})" for n in range(products))]
    model += ["if stocked(P) then sold(P) = count(O where order(O) and item(O) = P)"]
    case = f"{{'order': [{{'item': n % {products}}} for n in range({orders})]}}"
    return program(folder, model, f"kb.query('sold', given={case}).to_dict()")


def rivals(folder, count):
    model = [f"ask a{n}: yes/no\nif a{n} then fee = {n}" for n in range(count)]
    return program(folder, model, "talk = kb.consult('fee')", "while talk.question: talk = talk.answer('no')")


def watch(folder, nodes):
    model = [f"fact edge({n}, {(n + 1) % nodes})" for n in range(nodes)]
    model += ["if edge(A, B) then path(A, B)", "if path(A, B) and edge(B, C) then path(A, C)"]
    return program(folder, model, "kb.memory().on('path', appears=id)")


def utilities(folder, causes):
    names = [f"c{n}" for n in range(causes)]
    rows = [f"  {', '.join(row)} -> {n}" for n, row in enumerate(product(["yes", "no"], repeat=causes + 1))]
    model = [*(f"chance {name}: 0.3" for name in names), f"table gain given act, {', '.join(names)}", *rows]
    return query(folder, "m.kb", [*model, "decide act: yes/no maximising gain", "goal act"])


JOBS = {
    "csv 1M": (claims, MILLION, "csv"),
    "csv 10M": (claims, 10 * MILLION, "csv"),
    "parquet 10M": (claims, 10 * MILLION, "parquet"),
    "people 10M": (population, 10 * MILLION),
    "table 10,000": (decision_table, 10_000),
    "check first 800": (first_table, 800),
    "sway 9": (sway, 9),
    "closure 12": (closure, 12),
    "endless": (endless,),
    "join 2,000 x 200": (join, 2000, 200),
    "rivals 300": (rivals, 300),
    "watch 90,000": (watch, 300),
    "utilities 4,096": (utilities, 11),
}


def main():
    print(f"{'':22} exit   CPU s      MB")
    for name, (prepare, *sizes) in JOBS.items():
        if name.startswith(tuple(sys.argv[1:] or [""])):
            # A child starts with its parent's peak memory, so the tables are made in another process.
            with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
                run = python(Path(folder), *pool.submit(prepare, Path(folder), *sizes).result())
                show(name, run, run.message[:120])


if __name__ == "__main__":
    main()
