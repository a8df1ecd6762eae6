"""An economy compiled into one table of rules, which the engine and every analysis read.

- `recipes`: what each type of building needs, makes, stores and costs, and how long that takes.
- `units`: a `[[build]]` at one of its levels, with its lines and its rates.
- `triggers`: orders and events, as conditions and actions.
- `table`: `Rules`, which holds them all, and says what to expect of the whole colony.
- `bounds`: what no run can pass, whatever its luck.
"""

from balance.economy.rules.recipes import ROLES, Blueprint, Output, Recipe
from balance.economy.rules.table import Rules, fill_first, run_order
from balance.economy.rules.units import Mode, Rates, Unit
from balance.economy.spec import Role

__all__ = [
    "ROLES",
    "Blueprint",
    "Mode",
    "Output",
    "Rates",
    "Recipe",
    "Role",
    "Rules",
    "Unit",
    "fill_first",
    "run_order",
]
