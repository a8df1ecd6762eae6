"""What a view is, and what it is given to draw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import ipywidgets
from matplotlib.axes import Axes

from balance import plots
from balance.errors import DataError
from balance.model import Model
from balance.result import Result
from balance.widgets.controls.parts import close_tree

_INCHES = 7.8


class Needs(Enum):
    """What a view waits for."""

    DATA = auto()  # drawn at once, before any play
    ESTIMATE = auto()  # drawn from the quick estimate, and again as it is refined
    ALL_RUNS = auto()


class UnplayableError(DataError):
    """The game is too thin to play, which is no fault in a panel."""


@dataclass(frozen=True)
class Scene:
    """The edited game and, if it differs, the untouched one."""

    model: Model[Any]
    original: Model[Any] | None
    result: Result | None
    baseline: Result | None
    unplayable: str | None

    @property
    def played(self) -> Result:
        if self.result is None:
            raise UnplayableError(self.unplayable or "It has not been played.")
        return self.result


class Page(NamedTuple):
    """What a view shows: an SVG picture, or HTML."""

    picture: bytes = b""
    html: str = ""


@dataclass(frozen=True, eq=False)
class View:
    """One picture or page. `render` runs on the panel's thread, so it makes no widgets.

    It may return None to wait for more runs. The view is drawn again when the `value` of one of
    its `controls`, which are given by caption, changes.
    """

    name: str
    title: str
    render: Callable[[Scene], Page | None]
    needs: Needs = Needs.ESTIMATE
    controls: Mapping[str, ipywidgets.Widget] = field(default_factory=dict)


class Tab(NamedTuple):
    """Views that answer the same question."""

    name: str
    title: str
    views: Sequence[View]


class Kit(NamedTuple):
    """All that a panel must know of a kind of game."""

    tabs: Sequence[Tab]
    names: Mapping[str, str]  # the subjects of metrics in the game's own words, by id
    headline: Callable[[Result], list[str]]  # the metrics to watch beside the targets

    def keeping(self, names: Sequence[str]) -> "Kit":
        """The kit with these tabs alone. The controls of the others are closed."""
        tabs = {tab.name: tab for tab in self.tabs}
        if not names or not set(names) <= set(tabs):
            raise DataError(f"tabs should be some of {', '.join(tabs)}, not {names!r}")
        for view in (view for tab in self.tabs if tab.name not in names for view in tab.views):
            for control in view.controls.values():
                close_tree(control)
        return self._replace(tabs=[tabs[name] for name in dict.fromkeys(names)])


def drawn(plot: Callable[..., Axes], data: object, **options: Any) -> Page:
    """A plot as a page. An SVG is sharp at any size and on any screen."""
    return Page(plots.picture(plot, data, format="svg", width=_INCHES, **options))


def compared(name: str, title: str, plot: Callable[..., Axes]) -> View:
    """The view of a plot that takes a result, with the untouched game behind it."""
    return View(name, title, lambda scene: drawn(plot, scene.played, baseline=scene.baseline))


def choice(anything: str, options: Mapping[str, str]) -> ipywidgets.Dropdown:
    """A menu of ids under their names. Its value is None for the entry `anything`."""
    return ipywidgets.Dropdown(
        options=[(anything, None), *((name, id) for id, name in options.items())]
    )


def run_number(runs: int) -> ipywidgets.BoundedIntText:
    return ipywidgets.BoundedIntText(0, min=0, max=runs - 1, continuous_update=True)


def has_played(result: Result, run: int) -> bool:
    """Whether the estimate has come as far as this run."""
    return result.deterministic or run < result.runs
