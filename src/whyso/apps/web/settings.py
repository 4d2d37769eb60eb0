"""The server's options, and the limits on one request."""

from __future__ import annotations

import hashlib
import os
import re
import sys
from ipaddress import ip_network
from pathlib import Path
from typing import NamedTuple

import whyso

# Several requests run at once, so each gets less memory than a command would.
SERVING_LIMITS = whyso.Limits(memory_mb=1024)
MEGABYTE = 2**20
MOST_BODY_BYTES = MEGABYTE
MOST_PUBLIC_BODY_BYTES = 2**16
MOST_PUBLIC_RECORD_BYTES = 2**18
MOST_FOR_EACH_VISITOR = 20
PUBLIC_KEEP_DAYS = 30
LOOPBACK = ("127.0.0.1", "::1")
URL = re.compile(r"https?://[\w.:\[\]-]+(/[\w~-][\w.~-]*)*/?", re.ASCII)
MOST_GOALS = 100
LONGEST_GOAL = 500
SHORTEST_TOKEN = 16
# Scoring a table or checking the model may take this many times `Settings.seconds`.
HEAVY_TIME_FACTOR = 6
MAKE_TOKEN = """export WHYSO_TOKEN=$(python -c "import secrets; print(secrets.token_urlsafe())")"""


class Quotas(NamedTuple):
    """The limits of a public server. The first two are for each network address."""

    requests_per_minute: int = 300
    """How many requests one address may make in a minute."""
    starts_per_day: int = 100
    """How many consultations one address may start in a day."""
    most_consultations: int = 100_000
    """How many consultations are kept in all."""


class Settings(NamedTuple):
    """The options of `whyso serve`, for `create_app`."""

    model: Path
    """The model's file."""
    goals: tuple[str, ...] = ()
    """What consultations seek. By default, the model's own goals."""
    ask: tuple[str, ...] | None = None
    """The only findings to ask under chance, as for `KnowledgeBase.consult`."""
    confidence: float | None = None
    """When a consultation stops asking, as for `KnowledgeBase.consult`."""
    database: Path | None = None
    """The file that keeps consultations."""
    token: str = ""
    """The secret that clients must give.

    Without one, only requests that are addressed to loopback are answered, unless the server is public.
    """
    reload: bool = False
    """Whether the model is read again when its files change."""
    seconds: float = 10
    """The time limit of one request."""
    upload_mb: int = 20
    """The size limit of an uploaded table."""
    limits: whyso.Limits = SERVING_LIMITS
    """The sizes past which a job is refused."""
    public: bool = False
    """Whether to offer only the interview, to anyone."""
    quotas: Quotas = Quotas()
    """The limits of a public server."""
    keep_days: int | None = None
    """How long a consultation is kept after its last change. 0 is until it is deleted."""
    url: str = ""
    """The address at which people reach the server, where a proxy stands in front of it."""
    proxies: tuple[str, ...] = LOOPBACK
    """The addresses whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed."""

    def check(self) -> None:
        if self.token and len(self.token) < SHORTEST_TOKEN:
            cause = f"a token of under {SHORTEST_TOKEN} characters could be guessed"
            raise whyso.Error(cause, hint=f"make one with: {MAKE_TOKEN}")
        if not 0 < self.seconds <= 86_400:
            cause = f"a request cannot be given {self.seconds:g} seconds"
            raise whyso.Error(cause, hint="give --seconds a number above 0, up to a day")
        if self.upload_mb < 1:
            raise whyso.Error(f"no table fits in {self.upload_mb} MB", hint="give --upload-mb 1 or more")
        if not 0 <= self.days_kept <= 36_500:
            hint = "give --keep-days up to 36500, or 0 to keep them until they are deleted"
            raise whyso.Error(f"consultations cannot be kept for {self.keep_days} days", hint=hint)
        for name, most in self.quotas._asdict().items():
            option = f"--{name.replace('_', '-')}"
            if not 1 <= most <= 10**12:
                raise whyso.Error(f"{option} cannot be {most}", hint="give a number from 1 to 10^12")
            if not self.public and most != Quotas._field_defaults[name]:
                raise whyso.Error(f"{option} limits only a public server", hint="add --public")
        self._check_proxy()

    def _check_proxy(self) -> None:
        if self.url and not URL.fullmatch(self.url):
            hint = "give --url as people will type it, such as https://example.org/refunds"
            raise whyso.Error(f'"{self.url}" is not an address to serve at', hint=hint)
        if self.url and not (self.token or self.public):
            hint = f"add --public, or give it a token first: {MAKE_TOKEN}"
            raise whyso.Error(f"at {self.url}, anyone could read the model's files", hint=hint)
        for proxy in self.proxies:
            try:
                ip_network(proxy)
            except ValueError:
                hint = "give --proxy an address such as 10.0.0.5, or a network such as 10.0.0.0/24"
                raise whyso.Error(f'"{proxy}" is not the address of a proxy', hint=hint) from None

    @property
    def days_kept(self) -> int:
        usual = PUBLIC_KEEP_DAYS if self.public else 0
        return usual if self.keep_days is None else self.keep_days

    @property
    def prefix(self) -> str:
        """What comes before each of the server's paths in `url`, such as `/refunds`."""
        return "/".join(["", *self.url.rstrip("/").split("/")[3:]])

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
