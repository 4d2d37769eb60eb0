"""Middleware that checks the host, origin, token and size of a request, and adds security headers."""

from __future__ import annotations

import hashlib
import hmac
import re
import secrets
from collections.abc import Callable
from urllib.parse import quote

from fastapi import Request
from fastapi.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whyso.apps.web.refusals import Refusal
from whyso.apps.web.settings import MEGABYTE, MOST_BODY_BYTES, Settings

LOOPBACK_HOST = re.compile(rb"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?", re.IGNORECASE)
UPLOAD_PATHS = ("/table", "/api/score")
VISITOR_COOKIE = "whyso_visitor"
YEAR = 365 * 86_400
POLICY = (
    b"default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
PAGE_HEADERS = [*HEADERS, (b"content-security-policy", POLICY), (b"referrer-policy", b"same-origin")]


class Guard:
    def __init__(
        self, app: ASGIApp, settings: Settings, refuse: Callable[[Request, Refusal], Response]
    ) -> None:
        self._app = app
        self._refuse = refuse
        self._token = _bytes(settings.token)
        self._most_upload_bytes = settings.upload_mb * MEGABYTE
        # Browsers share cookies among the ports of a host, so each token has a cookie of its own.
        self._pass = hmac.new(self._token, b"pass", "sha256").hexdigest()
        self._pass_cookie = f"whyso_pass_{hashlib.sha256(self._pass.encode()).hexdigest()[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, path = dict(scope["headers"]), scope["path"]
        added = HEADERS if path.startswith("/api/") else PAGE_HEADERS
        most = self._most_upload_bytes if path in UPLOAD_PATHS else MOST_BODY_BYTES
        received = 0

        async def receive_bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise _too_large(most)
            return message

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            app = self._admitted(scope, headers)
            if int(headers.get(b"content-length", 0)) > most:
                raise _too_large(most)
        except Refusal as refusal:
            app = self._refuse(Request(scope), refusal)
        return await app(scope, receive_bounded, send_guarded)

    def _admitted(self, scope: Scope, headers: dict[bytes, bytes]) -> ASGIApp:
        host, origin = headers.get(b"host", b""), headers.get(b"origin")
        # Against DNS rebinding: another site can point its name at this machine, but cannot know a token.
        if not (self._token or LOOPBACK_HOST.fullmatch(host)):
            hint = "use localhost or 127.0.0.1; to serve under another name, set WHYSO_TOKEN"
            raise Refusal(403, "this server answers only requests that are addressed to loopback", hint)
        if origin is not None and origin.partition(b"://")[2].lower() != host.lower():
            hint = "use this server's own pages, or call it from a program; a proxy must pass Host on"
            raise Refusal(403, "the request comes from a page of another site", hint)
        if not self._token or scope["path"].startswith("/static/"):
            return self._app
        request = Request(scope)
        if scope["method"] == "GET" and self._is_token(_bytes(request.query_params.get("token", ""))):
            # The token leaves the address bar, so that it is not passed on by accident.
            onward = RedirectResponse("/" + quote(scope["path"].lstrip("/")), 303)
            _set_cookie(request, onward, self._pass_cookie, self._pass)
            return onward
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        if (scheme.lower() == b"bearer" and self._is_token(bearer)) or hmac.compare_digest(
            _bytes(request.cookies.get(self._pass_cookie, "")), self._pass.encode()
        ):
            return self._app
        hint = 'open the link that ends in ?token=..., or send the header "Authorization: Bearer TOKEN"'
        raise Refusal(401, "this server needs its token", hint)

    def _is_token(self, offered: bytes) -> bool:
        return hmac.compare_digest(offered, self._token)


class Visitor:
    """A browser, known by a cookie, which lists its own consultations. Only the cookie's digest is stored."""

    def __init__(self, request: Request) -> None:
        self._request = request
        known = request.cookies.get(VISITOR_COOKIE, "")
        self._secret = known if re.fullmatch(r"[A-Za-z0-9_-]{32}", known) else secrets.token_urlsafe(24)
        self.key = hashlib.sha256(self._secret.encode()).hexdigest()

    def remembered(self, response: Response) -> Response:
        _set_cookie(self._request, response, VISITOR_COOKIE, self._secret)
        return response


def _set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    is_secure = request.scope["scheme"] == "https"
    response.set_cookie(name, value, max_age=YEAR, httponly=True, samesite="lax", secure=is_secure)


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _too_large(most: int) -> Refusal:
    hint = 'send less; a table may be as large as --upload-mb allows, and "whyso score" takes any size'
    return Refusal(413, f"the request holds more than {most // MEGABYTE} MB", hint)
