"""Run tests on the oldest release of each dependency that pyproject.toml allows.

    python tools/oldest.py                                   # the tests of `make test`
    python tools/oldest.py --extra owl tests/extras/test_ontologies.py

Other arguments go to pytest. The environment is kept in build/oldest, so a second run is quick:
change a bound in pyproject.toml and run again to find the true one.
"""

import argparse
import re
import subprocess
import sys
import venv
from pathlib import Path

from requirements import PROJECT, requirements

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / "build" / "oldest"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
BASE_TESTS = ["--ignore", "tests/extras", "--ignore", "tests/peers"]
# PyTorch takes gigabytes, so only the release that .ci/run uses is ever installed.
TORCH = "torch==2.13.0"


def oldest(requirement):
    """`polars>=1.30` becomes `polars==1.30`, so a bound must name a release. Others are left free."""
    return TORCH if re.match(r"torch\b", requirement) else requirement.replace(">=", "==")


def install(*arguments):
    command = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments]
    subprocess.run(command, cwd=ROOT, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--extra", action="append", default=[], choices=PROJECT["optional-dependencies"])
    parser.add_argument("--fresh", action="store_true", help="start anew, as is needed when a kernel changes")
    options, for_pytest = parser.parse_known_args()
    installed = ENVIRONMENT / "installed"
    if options.fresh or not installed.exists():
        venv.create(ENVIRONMENT, clear=True, with_pip=True)
        install("--no-deps", "--editable", ".")
        installed.touch()
    extras = [requirement for extra in ("test", *options.extra) for requirement in requirements(extra)]
    pins = list(dict.fromkeys(map(oldest, [*PROJECT["dependencies"], *extras])))
    print(*pins, flush=True)
    install(*pins)
    return subprocess.run([PYTHON, "-m", "pytest", "-q", *(for_pytest or BASE_TESTS)], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
