"""What a view is, and what it is given to draw."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import ipywidgets
from matplotlib.axes import Axes

from balance.errors import DataError
from balance.model import Model
from balance.result import Result
from balance.widgets.controls.parts import close_tree
from balance.widgets.views.pages import PlotPage, drawn

_MOST_ROWS = 200


class Needs(Enum):
    """What a view waits for."""

    DATA = auto()  # drawn at once, before any play
    ESTIMATE = auto()  # drawn from the quick estimate, and again as it is refined
    ALL_RUNS = auto()  # slow: worked out once, on a thread of its own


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


@dataclass(frozen=True, eq=False)
class PanelView:
    """One picture or page. `render` runs on the panel's thread, so it makes no widgets.

    It may return None to wait for more runs. The view is drawn again when the `value` of one of
    its `controls`, which are given by caption, changes.
    """

    name: str
    title: str
    render: Callable[[Scene], PlotPage | None]
    needs: Needs = Needs.ESTIMATE
    controls: Mapping[str, ipywidgets.Widget] = field(default_factory=dict)
    hint: str = ""
    aside: Sequence[ipywidgets.Widget] = ()  # large controls, which stand above the sliders


class Tab(NamedTuple):
    """Views that answer the same question."""

    name: str
    title: str
    views: Sequence[PanelView]
    applies: Callable[[Model[Any]], bool] = lambda _: True  # or else it is not listed


class Kit(NamedTuple):
    """All that a panel must know of a kind of game."""

    tabs: Sequence[Tab]
    names: Mapping[str, str]  # the subjects of metrics in the game's own words, by id
    headline: Sequence[str]  # the metrics to watch beside the targets
    aliases: Mapping[str, Sequence[str]]  # every name of each thing, by id
    # A game with what was chosen in the views, as a report tells of it.
    as_chosen: Callable[[Model[Any]], Model[Any]] = lambda model: model

    def keeping(self, names: Sequence[str]) -> "Kit":
        """The kit with these tabs alone. The controls of the others are closed."""
        tabs = {tab.name: tab for tab in self.tabs}
        if not names or not set(names) <= set(tabs):
            raise DataError(f"tabs should be some of {', '.join(tabs)}, not {names!r}")
        kept = self._replace(tabs=[tabs[name] for name in dict.fromkeys(names)])
        for control in controls_of(self.tabs).keys() - controls_of(kept.tabs).keys():
            close_tree(control)
        return kept


def controls_of(tabs: Sequence[Tab]) -> dict[ipywidgets.Widget, str]:
    """Each control once, since views may share one, with its caption. Those without come last."""
    named = [entry for tab in tabs for view in tab.views for entry in view.controls.items()]
    return {control: caption for caption, control in sorted(named, key=lambda each: not each[0])}


def ranking(
    name: str,
    title: str,
    plot: Callable[..., Axes],
    more: ipywidgets.Checkbox,
    usual: int | None = None,
) -> PanelView:
    """The view of a plot of rows, with the untouched game behind it."""

    def render(scene: Scene) -> PlotPage:
        return drawn(plot, scene.played, baseline=scene.baseline, rows=rows(more, usual))

    return PanelView(name, title, render, controls={"": more})


def more_rows_box() -> ipywidgets.Checkbox:
    tooltip = f"Up to {_MOST_ROWS} rows, and not only the worst"
    return ipywidgets.Checkbox(description="More rows", tooltip=tooltip, indent=False)


def rows(more: ipywidgets.Checkbox, usual: int | None = None) -> int | None:
    """The rows to draw. A `usual` number keeps a tall plot within the stage."""
    return _MOST_ROWS if more.value else usual


def choice(anything: str, options: Iterable[tuple[str, str]]) -> ipywidgets.Dropdown:
    """A menu of (label, value). The first entry, `anything`, has an empty value."""
    return ipywidgets.Dropdown(options=[(anything, ""), *options])


def run_number(runs: int) -> ipywidgets.BoundedIntText:
    return ipywidgets.BoundedIntText(0, min=0, max=runs - 1, continuous_update=True)


def has_played(result: Result, run: int) -> bool:
    """Whether the estimate has come as far as this run."""
    return result.deterministic or run < result.runs
