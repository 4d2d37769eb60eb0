"""The server's options, and the limits on one request."""

from __future__ import annotations

import hashlib
import os
import sys
from pathlib import Path
from typing import NamedTuple

import whyso

SERVING_LIMITS = whyso.Limits(memory_mb=1024)
MEGABYTE = 2**20
MOST_BODY_BYTES = MEGABYTE
MOST_GOALS = 100
LONGEST_GOAL = 500
SHORTEST_TOKEN = 16
# Scoring a table or checking the model may take this many times `Settings.seconds`.
HEAVY_TIME_FACTOR = 6
MAKE_TOKEN = """export WHYSO_TOKEN=$(python -c "import secrets; print(secrets.token_urlsafe())")"""


class Settings(NamedTuple):
    model: Path
    goals: tuple[str, ...] = ()
    ask: tuple[str, ...] | None = None
    confidence: float | None = None
    database: Path | None = None
    token: str = ""
    """Without one, only requests that are addressed to loopback are answered."""
    reload: bool = False
    seconds: float = 10
    upload_mb: int = 20
    limits: whyso.Limits = SERVING_LIMITS

    def check(self) -> None:
        if self.token and len(self.token) < SHORTEST_TOKEN:
            cause = f"a token of under {SHORTEST_TOKEN} characters could be guessed"
            raise whyso.Error(cause, hint=f"make one with: {MAKE_TOKEN}")
        if not 0 < self.seconds <= 86_400:
            cause = f"a request cannot be given {self.seconds:g} seconds"
            raise whyso.Error(cause, hint="give --seconds a number above 0, up to a day")
        if self.upload_mb < 1:
            raise whyso.Error(f"no table fits in {self.upload_mb} MB", hint="give --upload-mb 1 or more")

    @property
    def database_path(self) -> Path:
        """By default outside the model's folder, so that people's answers are not published with it."""
        if self.database:
            return self.database
        which = hashlib.sha256(os.fsencode(self.model.resolve())).hexdigest()[:8]
        return _data_folder() / "whyso" / f"{self.model.name}-{which}.db"


def _data_folder() -> Path:
    if named := os.environ.get("XDG_DATA_HOME") or os.environ.get("LOCALAPPDATA"):
        return Path(named)
    return Path.home() / ("Library/Application Support" if sys.platform == "darwin" else ".local/share")
