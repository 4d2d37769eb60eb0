"""Packages that the base install leaves out."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from whyso.language.errors import MissingExtra


def require_extra(extra: str, purpose: str, *modules: str, otherwise: str = "") -> None:
    """Refuse unless these top-level modules are installed. None of them is imported."""
    if absent := [name for name in modules if find_spec(name) is None]:
        hint = f'install it with: pip install "whyso[{extra}]"'
        hint += f"; or {otherwise}, which needs no more" if otherwise else ""
        raise MissingExtra(f"{purpose} needs {absent[0]}, which is not installed", hint=hint)


def import_extra(extra: str, purpose: str, module: str, otherwise: str = "") -> Any:
    require_extra(extra, purpose, module.partition(".")[0], otherwise=otherwise)
    return import_module(module)
