"""The HTML of a panel. It all comes from one autoescaped template, so a game's text stays text."""

from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Template

from balance.errors import DataError
from balance.reporting import components


def asset(name: str) -> str:
    return files("balance.widgets").joinpath(name).read_text(encoding="utf-8")


@cache
def _macros() -> Any:
    return Template(asset("panel.html"), autoescape=True, trim_blocks=True).module


def html(macro: str, *arguments: object, **keywords: object) -> str:
    """What the macro of this name in panel.html makes of its arguments."""
    return str(getattr(_macros(), macro)(*arguments, **keywords))


def style_sheet() -> str:
    return f"<style>{components.style()}{asset('panel.css')}</style>"


def explained(error: Exception) -> str:
    """An error as a sentence. One that the data did not cause keeps its type."""
    return str(error) if isinstance(error, DataError) else f"{type(error).__name__}: {error}"
