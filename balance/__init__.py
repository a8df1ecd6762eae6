"""Load a game's own data, play it thousands of times, and see what to fix.

Names are imported on first use, so that `import balance` costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from balance.errors import DataError
from balance.examples import example

if TYPE_CHECKING:
    from balance import plots
    from balance.cards.bots import Greedy
    from balance.cards.model import CardGame, load_cards, tournament
    from balance.economy.model import Economy, load_economy
    from balance.files.tables.saving import save_tables
    from balance.loading import load
    from balance.reporting import report
    from balance.studies import compare, sensitivity, sweep, tune
    from balance.widgets import explore

__version__ = "0.1.0"

__all__ = [
    "CardGame",
    "DataError",
    "Economy",
    "Greedy",
    "compare",
    "example",
    "explore",
    "load",
    "load_cards",
    "load_economy",
    "plots",
    "report",
    "save_tables",
    "sensitivity",
    "sweep",
    "tournament",
    "tune",
]

_HOMES = {
    "CardGame": "cards.model",
    "Economy": "economy.model",
    "Greedy": "cards.bots",
    "compare": "studies",
    "explore": "widgets",
    "load": "loading",
    "load_cards": "cards.model",
    "load_economy": "economy.model",
    "report": "reporting",
    "save_tables": "files.tables.saving",
    "sensitivity": "studies",
    "sweep": "studies",
    "tournament": "cards.model",
    "tune": "studies",
}


def __getattr__(name: str) -> Any:
    if name in ("plots", "widgets"):
        return import_module(f"balance.{name}")
    if name in _HOMES:
        return getattr(import_module(f"balance.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'balance' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "widgets"]
