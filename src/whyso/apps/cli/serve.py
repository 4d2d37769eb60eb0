"""`whyso serve`: a model as web pages and an HTTP API."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

import whyso
from whyso.apps.cli.inputs import comma_list, flag, read_limits
from whyso.apps.cli.readers import add_extractor_options, completer, load_extractor
from whyso.language.extras import require_extra

WEB_MODULES = ("fastapi", "uvicorn", "jinja2", "python_multipart", "pebble")
QUOTAS = {
    "requests_per_minute": "how many pages one network address may ask for (default: 300)",
    "starts_per_day": "how many consultations one network address may start (default: 100)",
    "most_consultations": "how many may be stored before new ones are refused (default: 100000)",
}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a knowledge base or a network, by its suffix")
    text = "what the pages seek; the model's own goals if there is none"
    parser.add_argument("goals", nargs="*", metavar="GOAL", help=text)
    parser.add_argument(
        "--port", type=int, default=8000, metavar="N", help="0 is any free one (default: 8000)"
    )
    text = (
        "where to listen; beyond loopback it needs --public or a token in WHYSO_TOKEN (default: %(default)s)"
    )
    parser.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help=text)
    text = "the SQLite file for consultations; by default, one for this model in your data folder"
    parser.add_argument("--db", type=Path, metavar="PATH", help=text)
    text = "the only findings to ask for under chance"
    parser.add_argument("--ask", action="extend", type=comma_list, metavar="A,B", help=text)
    text = "stop asking about a goal once its leading value is this sure"
    parser.add_argument("--confidence", type=float, metavar="P", help=text)
    parser.add_argument("--reload", action="store_true", help="pick up edits to the model's files")
    text = "how long one request may compute; a table gets six times as long (default: %(default)s)"
    parser.add_argument("--seconds", type=float, default=10, metavar="N", help=text)
    text = "the largest table that may be uploaded (default: %(default)s)"
    parser.add_argument("--upload-mb", type=int, default=20, metavar="N", help=text)
    text = "offer only the interview, its result and its report, to anyone"
    parser.add_argument("--public", action="store_true", help=text)
    text = "delete a consultation N days after its last change; 0 is never (default: 30 if public, or else 0)"
    parser.add_argument("--keep-days", type=int, metavar="N", help=text)
    for name, text in QUOTAS.items():
        parser.add_argument(flag(name), type=int, metavar="N", help=f"if public, {text}")
    text = "behind a proxy, the address that people use, such as https://example.org/refunds"
    parser.add_argument("--url", default="", help=text)
    text = "the address or network of a proxy that is not on loopback, whose X-Forwarded-For is believed"
    parser.add_argument("--proxy", action="append", default=[], metavar="ADDRESS", help=text)
    parser.add_argument("--chat", action="store_true", help="add a page for a chat in free text")
    add_extractor_options(parser)


def run(arguments: Namespace) -> int:
    require_extra("web", "serving", *WEB_MODULES)
    from whyso.apps.web.pages import PAGES
    from whyso.apps.web.server import serve
    from whyso.apps.web.settings import LOOPBACK, SERVING_LIMITS, Quotas, Settings

    settings = Settings(
        model=Path(arguments.model),
        goals=tuple(arguments.goals),
        ask=None if arguments.ask is None else tuple(arguments.ask),
        confidence=arguments.confidence,
        database=arguments.db,
        token=os.environ.get("WHYSO_TOKEN", ""),
        reload=arguments.reload,
        seconds=arguments.seconds,
        upload_mb=arguments.upload_mb,
        limits=read_limits(arguments, SERVING_LIMITS),
        public=arguments.public,
        quotas=Quotas(**{n: most for n in QUOTAS if (most := getattr(arguments, n)) is not None}),
        keep_days=arguments.keep_days,
        url=arguments.url,
        proxies=(*LOOPBACK, *arguments.proxy),
    )
    pages = list(PAGES)
    if arguments.chat:
        extractor = load_extractor(arguments)
        from whyso.apps.web.pages.chat import ChatPage

        pages.insert(1, ChatPage(extractor, {}, completer(extractor, arguments)).page)
    elif arguments.llm or arguments.llm_url or arguments.reword:
        raise whyso.Error("only the chat uses a language model", hint="add --chat")
    serve(settings, arguments.host, arguments.port, pages)
    return 0
