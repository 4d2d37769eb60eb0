"""Show that input past each default limit is refused, and that ten times the input costs about ten times.

    python benchmarks/limits.py [NAME...]

Linux only. Each run is `whyso query` under the equivalents of `ulimit -v` and `timeout`. Times are CPU
seconds and memory is the resident peak. Growth is counted over and above a run on a model of one line.
Exits 0 only when every growth is within its bar, and every refusal has status 2, takes at most 5 s and 1 GB,
and gives a line of the source. A file that is too large to read has no line, so it is only named.
"""

import argparse
import gzip
import itertools
import os
import random
import re
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

ADDRESS_SPACE = 8 << 30
TIMEOUT = 100
MOST_GROWTH = 20
MOST_SECONDS = 5
MOST_MEGABYTES = 1024

Lines = Iterator[str]


class Run(NamedTuple):
    status: int
    seconds: float
    megabytes: float
    message: str


def confine() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    signal.alarm(TIMEOUT)


def query(model: Path) -> Run:
    return python(model.parent, "-m", "whyso", "query", model.name)


def python(folder: Path, *arguments: str) -> Run:
    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=confine,
    ) as child:
        assert child.stderr
        message = child.stderr.read().partition("\n")[0]
        _, status, usage = os.wait4(child.pid, 0)
    return Run(
        os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, message
    )


def write(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


# Past a limit.


def large_file(path: Path) -> Path:
    with path.open("wb") as file:
        file.truncate(600 << 20)
    return path


def large_when_unpacked(path: Path) -> Path:
    path.write_bytes(gzip.compress(b"\n" * (1 << 20)) * 10_000)
    return path


def chain_of_files(path: Path) -> Path:
    for depth in range(100):
        write(path.with_name(f"used{depth}.kb"), [f'use "used{depth + 1}.kb"'])
    return write(path, ['use "used0.kb"'])


def lattice(side: int) -> Lines:
    """A Markov network whose cliques have `side` variables or more."""
    for x, y in itertools.product(range(side), repeat=2):
        yield f"chance v{x}_{y}: 0.4"
        for u, v in ((x + 1, y), (x, y + 1)):
            if u < side and v < side:
                yield f"factor v{x}_{y}, v{u}_{v}\n  yes, yes -> 3\n  yes, no -> 1\n  no, any -> 2"
    yield "goal v0_0"


def wide_table(parents: int) -> Lines:
    yield from (f"chance p{n}: 0.5" for n in range(parents))
    yield "chance effect given " + ", ".join(f"p{n}" for n in range(parents))
    yield "  " + ", ".join(["any"] * parents) + " -> 0.5"


def overlapping_sources(count: int) -> Lines:
    yield "let fault: one of " + ", ".join(f"f{n}" for n in range(count))
    yield from (f"rule r{n} then fault != f{n} with mass 0.5" for n in range(count))


def holding(*lines: str) -> Callable[[Path], Path]:
    return lambda path: write(path, lines)


def filled_in(root: str, child: str, around: str = "{}", comma: str = ", ") -> Callable[[Path], Path]:
    """Many tables that the reader must fill in, each of which is just within the limit."""
    parents = [f"p{n}" for n in range(23)]
    lines = [*map(root.format, parents), *(child.format(f"c{n}", comma.join(parents)) for n in range(200))]
    return holding(around.format("\n".join(lines)))


PAIRS = "if X in 1 to 1000 and Y in 1 to 1000"
TRIPLES = f"{PAIRS} and Z in 1 to 1000"
REFUSALS: dict[str, Callable[[Path], Path]] = {
    "file_mb.kb": large_file,
    "file_mb.kb.gz": large_when_unpacked,
    "use_depth.kb": chain_of_files,
    "nesting.kb": holding("let x = " + "(" * 100_000 + "1" + ")" * 100_000),
    "nesting.pl": holding("p(" + "f(" * 100_000 + "a" + ")" * 100_000 + ").", "query(p(_))."),
    "recursion.kb": holding("fact step(0)", "if step(N) then step(N + 1)", "goal step"),
    "recursion.pl": holding("p(N) :- M is N + 1, p(M).", "query(p(0))."),
    "grounding_facts.kb": holding(f"{TRIPLES} then p(X, Y, Z)", "goal p"),
    "grounding_chances.kb": holding(f"{TRIPLES} then p with chance 0.1", "goal p"),
    "grounding.pl": holding(
        "0.1::p :- between(1, 1000, X), between(1, 1000, Y), between(1, 1000, Z).", "query(p)."
    ),
    "grounding_misses.kb": holding(f"{TRIPLES} and X + Y + Z = 5 then p(X, Y, Z)", "goal p"),
    "grounding_inputs.kb": holding("ask k: number", f"{TRIPLES} and X + Y + Z > k then p", "goal p"),
    "grounding_count.kb": holding(f"let n = count(X where {TRIPLES.removeprefix('if ')})"),
    "grounding_rising.kb": holding(
        "if X in 1 to 1000 and Y in X to 1000 and Z in Y to 1000 then p with chance 0.1"
    ),
    "grounding_people.kb": holding(
        *(f"fact person(p{n})" for n in range(1000)),
        "if person(X) and person(Y) and X != Y and person(Z) then p with certainty 0.1",
    ),
    "grounding_every.kb": holding(
        f"{PAIRS} and every(Z < X + Y where Z in 1 to 1000) then p with chance 0.1"
    ),
    "grounding_calls.kb": holding(
        f"{PAIRS} and q(X, Y) then p", "if Z in 1 to 1000 and Z > X + Y then q(X, Y) with chance 0.1"
    ),
    "grounding_range.pl": holding("p :- between(1, 1000000000, X), X < 0."),
    "grounding_calls.pl": holding(
        "p :- between(1, 1000, X), between(1, 1000, Y), q(X, Y).",
        "q(X, Y) :- between(1, 1000, Z), Z > X + Y.",
    ),
    "grounding_findall.pl": holding("0.5::p(X) :- between(1, 40, X).", "q :- findall(X, p(X), _)."),
    "grounding_closure.pl": holding(
        "0.1::e(X, Y) :- between(1, 25, X), between(1, 25, Y).",
        "p(X, Y) :- e(X, Y) ; p(X, Z), p(Z, Y).",
        "query(p(1, 2)).",
    ),
    "recursion_words.pl": holding("w([]). w([H|T]) :- (H = a ; H = b), w(T).", "query(w(_))."),
    "recursion_trees.pl": holding("t(leaf). t(fork(A, B)) :- t(A), t(B).", "query(t(_))."),
    "states.uai": holding("MARKOV 1 8000000 0"),
    "states.dsc": holding('belief network "n"', "node a { type: discrete[999999]; }"),
    "states.dne": holding("bnet n { node a { kind = NATURE; discrete = TRUE; numstates = 20000000; }; };"),
    "tables.kb": filled_in("chance {}: 0.5", "chance {} given {}\n  " + ", ".join(["any"] * 23) + " -> 0.5"),
    "tables.bif": filled_in(
        "variable {0} {{ type discrete [2] {{ a, b }}; }} probability ({0}) {{ table 0.5, 0.5; }}",
        "variable {0} {{ type discrete [2] {{ a, b }}; }} probability ({0} | {1}) {{ default 0.5, 0.5; }}",
        around="network n {{}}\n{}",
    ),
    "tables.net": filled_in(
        'node {0} {{ states = ("a" "b"); }} potential ({0}) {{ }}',
        'node {0} {{ states = ("a" "b"); }} potential ({0} | {1}) {{ }}',
        around="net {{}}\n{}",
        comma=" ",
    ),
    "tables.dne": filled_in(
        "node {} {{ kind = NATURE; discrete = TRUE; states = (a, b); }};",
        "node {} {{ kind = NATURE; discrete = TRUE; states = (a, b); parents = ({}); }};",
        around="bnet n {{\n{}\n}};",
    ),
    "memory_mb_table.kb": holding(*wide_table(40)),
    "memory_mb_tree.kb": holding(*lattice(40)),
    "focal_sets.kb": holding(*overlapping_sources(40)),
}


# Within the limits.


def rules(count: int) -> Lines:
    yield "fact level = 7"
    yield "fact r0"
    yield from (f"if r{n // 2} and level < {n + 8} then r{n}" for n in range(1, count))


def facts(count: int) -> Lines:
    yield from (f"fact parent(p{n // 2}, p{n})" for n in range(1, count))
    yield "if parent(X, Y) and parent(Y, Z) then grandparent(X, Z)"
    yield "goal grandparent"


def nodes(count: int) -> Lines:
    yield "chance n0: 0.5\nchance n1: 0.5"
    for n in range(2, count):
        yield f"chance n{n} given n{n - 1}, n{n - 2}\n  yes, yes -> 0.9\n  yes, no -> 0.6\n  no, any -> 0.2"


def sources(count: int) -> Lines:
    rng = random.Random(0)
    values = [f"f{n}" for n in range(8)]
    yield "let fault: one of " + ", ".join(values)
    for n in range(count):
        yield f"rule r{n} then fault in {{{', '.join(rng.sample(values, 4))}}} with mass 0.01"


USUAL_SIZES = {rules: 3_000, facts: 20_000, nodes: 1_000, sources: 1_000}


def show(name: str, run: Run, remark: str) -> None:
    print(f"{name:22} {run.status:4} {run.seconds:7.2f} {run.megabytes:7.0f}  {remark}", flush=True)


def refuses(folder: Path, name: str) -> bool:
    run = query(REFUSALS[name](folder / name))
    show(name, run, run.message[:120])
    is_placed = re.match(re.escape(name) if name.startswith("file_mb") else r"\S+:\d+:\d+: ", run.message)
    is_quick = run.seconds <= MOST_SECONDS and run.megabytes <= MOST_MEGABYTES
    return run.status == 2 and is_quick and bool(is_placed)


def grows_in_proportion(folder: Path, family: Callable[[int], Lines], size: int) -> bool:
    idle, usual, tenfold = (
        query(write(folder / "model.kb", lines))
        for lines in (["chance p: 0.5"], family(size), family(10 * size))
    )
    time = (tenfold.seconds - idle.seconds) / max(usual.seconds - idle.seconds, 0.01)
    memory = (tenfold.megabytes - idle.megabytes) / max(usual.megabytes - idle.megabytes, 1)
    show(f"{size:,} {family.__name__}", usual, usual.message)
    show(
        f"{10 * size:,} {family.__name__}",
        tenfold,
        tenfold.message or f"time x{time:.1f}, memory x{memory:.1f}",
    )
    return usual.status == tenfold.status == 0 and max(time, memory) <= MOST_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only the runs whose names start so")
    names = tuple(parser.parse_args().names or [""])
    print(f"{'':22} exit   CPU s      MB")
    with tempfile.TemporaryDirectory() as place:
        folder = Path(place)
        passed = [refuses(folder, name) for name in REFUSALS if name.startswith(names)]
        passed += [
            grows_in_proportion(folder, family, size)
            for family, size in USUAL_SIZES.items()
            if family.__name__.startswith(names)
        ]
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
