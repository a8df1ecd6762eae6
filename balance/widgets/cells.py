"""Running a cell again wipes its panel off the page, and ipywidgets would keep it for ever."""

from weakref import WeakKeyDictionary

import ipywidgets
from IPython.core.getipython import get_ipython

# For each panel: the id of the cell that opened it, and the id of that run of the cell.
_OPENED_BY: WeakKeyDictionary[ipywidgets.Widget, tuple[str, str]] = WeakKeyDictionary()


def succeed_earlier(panel: ipywidgets.Widget) -> None:
    """Close the panels that earlier runs of the running cell opened."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    if cell := request.get("metadata", {}).get("cellId"):
        run = request["header"]["msg_id"]
        for earlier, (its_cell, its_run) in list(_OPENED_BY.items()):
            if its_cell == cell and its_run != run:
                del _OPENED_BY[earlier]
                earlier.close()
        _OPENED_BY[panel] = cell, run
