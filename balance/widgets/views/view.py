"""What a view is, what it is given to draw, and the views of a game's listed plots."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import ipywidgets

from balance.errors import DataError
from balance.model import Model
from balance.plots.exhibits import Exhibit
from balance.result import Result
from balance.widgets.parts import close_tree
from balance.widgets.views.content import Content, Drawing, Form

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
    render: Callable[[Scene], Content | None]
    needs: Needs = Needs.ESTIMATE
    controls: Mapping[str, ipywidgets.Widget] = field(default_factory=dict)
    hint: str = ""
    aside: Sequence[ipywidgets.Widget] = ()  # large controls, which stand above the sliders
    applies: Callable[[Model[Any]], object] = lambda _: True  # or else it is not listed


class Tab(NamedTuple):
    """Views that answer the same question."""

    name: str
    title: str
    views: Sequence[PanelView]

    def applies(self, model: Model[Any]) -> bool:
        return any(view.applies(model) for view in self.views)


class Kit(NamedTuple):
    """All that a panel must know of a kind of game."""

    tabs: Sequence[Tab]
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


def tabs_of(
    titles: Mapping[str, str],
    exhibits: Iterable[Exhibit],
    controls: Mapping[str, tuple[str, ipywidgets.Widget]],
    own: Mapping[str, Sequence[PanelView]],
) -> list[Tab]:
    """A tab for each topic in `titles` that has views: the game's `own`, after its exhibits.

    `controls` has a caption and a widget for each option that the user may give a plot.
    """
    tooltip = f"Up to {_MOST_ROWS} rows, and not only the worst"
    more = ipywidgets.Checkbox(description="More rows", tooltip=tooltip, indent=False)
    controls = {**controls, "rows": ("", more)}
    views: dict[str, list[PanelView]] = {topic: [] for topic in titles}
    for exhibit in exhibits:
        if exhibit.title:
            views[exhibit.topic].append(_view_of(exhibit, controls))
    tabs = (Tab(topic, titles[topic], [*views[topic], *own.get(topic, ())]) for topic in titles)
    return [tab for tab in tabs if tab.views]


def _view_of(exhibit: Exhibit, controls: Mapping[str, tuple[str, ipywidgets.Widget]]) -> PanelView:
    options = signature(exhibit.plot).parameters
    taken = {name: control for name, control in controls.items() if name in options}
    if "key" in taken:  # Its menu reaches every row.
        taken.pop("rows", None)

    def render(scene: Scene) -> Content | None:
        chosen = {name: widget.value for name, (_, widget) in taken.items() if widget.value != ""}
        if chosen.pop("rows", False):
            chosen["rows"] = _MOST_ROWS
        first = _drawing(exhibit, scene, chosen)
        played = (scene.result, first.options.get("baseline"))
        if "run" in chosen and not all(has_played(each, chosen["run"]) for each in played if each):
            return None
        if exhibit.graph:
            graph = partial(exhibit.graph, first.data, **first.options)
            return Content((first,), graph=graph, opens_as=Form.GRAPH)
        beneath = [_drawing(exhibit.beneath, scene, {})] if exhibit.beneath else []
        return Content((first, *beneath))

    captioned = dict(taken.values())
    return PanelView(
        exhibit.plot.__name__, exhibit.title, render, controls=captioned, applies=exhibit.applies
    )


def _drawing(exhibit: Exhibit, scene: Scene, chosen: Mapping[str, Any]) -> Drawing:
    """With the untouched game behind it."""
    data: object = scene.played if exhibit.needs_play else scene.result or scene.model
    baseline: object = scene.baseline
    if not (exhibit.needs_play or (scene.result and baseline)):
        baseline = scene.original
    options, taken = (
        {"baseline": baseline, "rows": exhibit.rows},
        signature(exhibit.plot).parameters,
    )
    return Drawing(
        exhibit.plot, data, {n: v for n, v in (options | dict(chosen)).items() if n in taken}
    )


def choice(anything: str, options: Iterable[tuple[str, str]]) -> ipywidgets.Dropdown:
    """A menu of (label, value). The first entry, `anything`, has an empty value."""
    return ipywidgets.Dropdown(options=[(anything, ""), *options])


def run_number(runs: int) -> ipywidgets.BoundedIntText:
    return ipywidgets.BoundedIntText(0, min=0, max=runs - 1, continuous_update=True)


def has_played(result: Result, run: int) -> bool:
    """Whether the estimate has come as far as this run."""
    return result.deterministic or run < result.runs
