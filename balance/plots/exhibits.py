"""How reports and the panel show a plot. Each game's folder lists its `EXHIBITS`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from balance.plots.graphs import Graph
from balance.plots.tidy import Plot


def never(_: object) -> bool:
    return False


class Exhibit(NamedTuple):
    """A plot of a result. The panel gives it a control for each option that it takes."""

    plot: Plot
    topic: str  # its tab in the panel, and its section in a report
    title: str = ""  # of its button; without one, it has no view of its own in the panel
    caption: str = ""  # what a report says above it
    applies: Callable[[Any], object] = lambda model: True
    reported: Callable[[Any], object] = lambda result: True  # whether it has anything to tell
    needs_play: bool = True  # or else it also draws a game that cannot be played
    rows: int | None = None  # in the panel, where a tall plot must stay within the stage
    graph: Callable[..., Graph] | None = None  # the same thing, to be explored
    beneath: "Exhibit | None" = None  # what the panel draws under it
