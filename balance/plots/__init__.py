"""Plots. Each is `plots.<name>(data, *, ax=None, ...)` and returns its Axes.

The folders `economy`, `cards` and `studies` list their own. Each is imported on first use, so that
the report of one kind of game does not wait for the other.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from balance.plots.pictures import picture as picture
from balance.plots.tidy import table as table

if TYPE_CHECKING:
    from balance.plots.cards import *  # noqa: F403
    from balance.plots.economy import *  # noqa: F403
    from balance.plots.studies import *  # noqa: F403

_FOLDERS = "economy", "cards", "studies"


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name.isidentifier() and find_spec(f"{__name__}.{name}"):
        return import_module(f"{__name__}.{name}")
    for folder in map(__getattr__, () if name.startswith("_") else _FOLDERS):
        if name in folder.__all__:
            return getattr(folder, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    plots = (name for folder in map(__getattr__, _FOLDERS) for name in folder.__all__)
    return sorted(["picture", "table", *plots])
