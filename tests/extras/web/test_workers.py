"""Worker processes are stopped on time, replaced when they die, and never left behind."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from extras.web import probes

import whyso
from whyso.apps.web.refusals import Refusal
from whyso.apps.web.workers import Workers

REFUND = Path(__file__).parents[3] / "examples" / "refund.kb"
# It has no `if __name__ == "__main__"`, and would start again in any worker that imported it.
SCRIPT = """
import asyncio, sys
from pathlib import Path
import whyso
from extras.web import probes
from whyso.apps.web.workers import Workers

async def main():
    workers = Workers(whyso.Limits())
    await workers.run(whyso.Bundle.of(sys.argv[1]), 2, False, probes.spin, Path("pid"))

print("started", flush=True)
asyncio.run(main())
"""


@pytest.fixture
def run():
    workers, bundle = Workers(whyso.Limits(memory_mb=1)), whyso.Bundle.of(REFUND)
    with asyncio.Runner() as runner:
        yield lambda job, *rest, seconds=60: runner.run(workers.run(bundle, seconds, False, job, *rest))
        runner.run(workers.close())


def status_of(pid):
    """Its state and its parent."""
    with suppress(OSError):
        state, parent, *_ = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return state, int(parent)
    return "gone", 0


def children_of(pid):
    return [int(path.name) for path in Path("/proc").glob("[0-9]*") if status_of(path.name)[1] == pid]


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def wait_for_end(*pids):
    wait_until(lambda: all(status_of(pid)[0] in ("gone", "Z") for pid in pids))


def test_a_worker_keeps_its_knowledge_and_outlives_a_defect(run):
    first = run(probes.identity)
    with pytest.raises(RuntimeError, match="TimeoutError: a defect"):
        run(probes.fail)
    assert run(probes.identity) == first


def test_a_worker_does_not_see_the_token(run, monkeypatch):
    monkeypatch.setenv("WHYSO_TOKEN", "a-token-for-this-test-only")
    assert run(probes.variable, "WHYSO_TOKEN") is None


def test_a_late_job_is_really_stopped(run, tmp_path):
    pid, _ = run(probes.identity)
    with pytest.raises(Refusal, match="more than 1 seconds"):
        run(probes.spin, tmp_path / "pid", seconds=1)
    assert status_of(pid)[0] == "gone"
    assert run(probes.identity)[0] != pid


def test_a_worker_that_dies_in_a_job_is_answered_for_and_replaced(run):
    pid, _ = run(probes.identity)
    with pytest.raises(Refusal, match="stopped short"):
        run(probes.die)
    assert run(probes.identity)[0] != pid


def test_a_worker_that_dies_while_idle_costs_no_request(run):
    pid, _ = run(probes.identity)
    os.kill(pid, signal.SIGKILL)
    wait_for_end(pid)
    assert run(probes.identity)[0] != pid


def test_a_worker_has_only_so_much_memory(run):
    with pytest.raises(Refusal, match="want of memory"):
        run(probes.allocate, 4)
    assert run(probes.allocate, 1) == 2**30


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_server(serve, stop):
    server = serve("refund.kb")
    server.start()
    children = children_of(server.process.pid)
    assert children
    server.process.send_signal(stop)
    wait_for_end(server.process.pid, *children)
    assert stop == signal.SIGKILL or server.log.read_text() == ""


def test_a_busy_worker_ends_without_its_server_and_runs_none_of_the_users_files(tmp_path):
    script, folder = tmp_path / "script.py", tmp_path / "work"
    script.write_text(SCRIPT)
    folder.mkdir()
    (folder / "signal.py").write_text("print('imported from the current folder', flush=True)")
    path = os.pathsep.join([str(Path(__file__).parents[2]), str(Path(whyso.__file__).parents[1])])
    with subprocess.Popen(
        [sys.executable, script, REFUND],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as server:
        wait_until((folder / "pid").exists)
        children = children_of(server.pid)
        server.kill()
        output = server.communicate(timeout=60)[0]
    wait_for_end(*children)
    assert children and output.count("started") == 1 and "imported" not in output
