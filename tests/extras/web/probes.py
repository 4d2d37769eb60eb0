"""Jobs that report on their worker, or go wrong in it."""

import os
import signal


def identity(kb):
    return os.getpid(), id(kb)


def variable(_, name):
    return os.environ.get(name)


def spin(_, started):
    """In one call to compiled code, during which Python handles no signal."""
    started.write_text(str(os.getpid()))
    sum(range(10**15))


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def allocate(_, gigabytes):
    return len(bytes(gigabytes << 30))


def fail(_):
    raise TimeoutError("a defect")
