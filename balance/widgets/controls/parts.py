"""Small widgets that know nothing of games.

Their looks are in panel.css. A game's text goes only into buttons, options and escaped HTML:
the description of any other widget is handed to MathJax.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import ipywidgets

WidgetT = TypeVar("WidgetT", bound=ipywidgets.DOMWidget)


def styled(widget: WidgetT, classes: str) -> WidgetT:
    """`widget` with these CSS classes, which are given without their prefix."""
    for name in classes.split():
        widget.add_class(f"bal-{name}")
    return widget


def mark(widget: ipywidgets.DOMWidget, name: str, on: bool) -> None:
    """Give `widget` a CSS class, or take it away."""
    (widget.add_class if on else widget.remove_class)(f"bal-{name}")


def box(classes: str, *children: ipywidgets.Widget) -> ipywidgets.Box:
    return styled(ipywidgets.Box(children), classes)


def text(classes: str, html: str = "") -> ipywidgets.HTML:
    return styled(ipywidgets.HTML(html), classes)


def button(
    label: str, tooltip: str, action: Callable[[], object], classes: str
) -> ipywidgets.Button:
    widget = styled(ipywidgets.Button(description=label, tooltip=tooltip), classes)
    widget.on_click(lambda _: action())
    return widget


def close_tree(widget: ipywidgets.Widget) -> None:
    """Close a widget and all that it holds, which ipywidgets would keep for ever."""
    attached = (getattr(widget, name, None) for name in ("layout", "style"))
    for part in (*getattr(widget, "children", ()), *filter(None, attached)):
        close_tree(part)
    ipywidgets.Widget.close(widget)


class ListButton(NamedTuple):
    """One button of a list."""

    key: str
    label: str
    tooltip: str = ""
    marked: bool = False
    names: tuple[str, ...] = ()  # all that its thing is called, for a search


class Buttons(ipywidgets.Box):
    """A list of buttons that changes. Spare ones are hidden and reused, so nothing flickers."""

    def __init__(self, classes: str, on_pick: Callable[[str], object]) -> None:
        super().__init__()
        styled(self, classes)
        self.items: Sequence[ListButton] = ()
        self._on_pick = on_pick

    def show(self, items: Sequence[ListButton]) -> None:
        if items == self.items:
            return
        self.items = items
        added = [self._button(place) for place in range(len(self.children), len(items))]
        for place, widget in enumerate((*self.children, *added)):
            with widget.hold_sync():
                mark(widget, "hidden", place >= len(items))
                if place < len(items):
                    widget.description = items[place].label
                    widget.tooltip = items[place].tooltip or items[place].label
                    mark(widget, "marked", items[place].marked)
        self.children += tuple(added)

    def _button(self, place: int) -> ipywidgets.Button:
        def pick() -> None:
            # A click may arrive after the list has shrunk.
            if place < len(self.items):
                self._on_pick(self.items[place].key)

        return button("", "", pick, "item")
