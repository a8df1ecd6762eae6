"""Small widgets that know nothing of games, and the panel's HTML.

Their looks are in panel.css. A game's text goes only into buttons, options and the autoescaped
macros of panel.html: the description of any other widget is handed to MathJax.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

import anywidget
import ipywidgets
import traitlets
from jinja2 import Template

from balance.errors import DataError
from balance.reporting import components

WidgetT = TypeVar("WidgetT", bound=ipywidgets.DOMWidget)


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


class Notice(ipywidgets.Box):
    """It stays until it is dismissed, or the next change is made."""

    def __init__(self) -> None:
        self.body = text("notice-text")
        super().__init__([self.body, button("×", "Dismiss", self.show, "unpin")])
        styled(self, "notice hidden")

    def show(self, markup: str = "") -> None:
        self.body.value = markup
        mark(self, "hidden", not markup)

    def say(self, title: str, detail: str = "", *, error: bool = False) -> None:
        self.show(html("message", title, detail, error))

    def attempt(self, action: Callable[[], object], failure: str) -> None:
        """Do what a control asks, and show its error, which ipywidgets or a thread would lose."""
        try:
            action()
        except Exception as error:
            self.say(failure, explained(error), error=True)


class Browser(anywidget.AnyWidget):
    """It is not seen. A click on HTML with `data-action` calls that one of `actions`.

    `width` is the room for a picture, in pixels, and `report` the page that a link opens.
    """

    _esm = asset("panel.js")
    width = traitlets.Float(0).tag(sync=True)
    report = traitlets.Bytes().tag(sync=True)

    def __init__(self, actions: Mapping[str, Callable[[Any], object]]) -> None:
        super().__init__()
        # The script is large, so it is sent to a page that asks, and not stored in each panel.
        self._actions = {**actions, "script": lambda _: self.send(components.script())}
        styled(self, "hidden").on_msg(self._received)

    def _received(self, _: object, message: Mapping[str, Any], __: object) -> None:
        self._actions[message["action"]](message.get("value"))
