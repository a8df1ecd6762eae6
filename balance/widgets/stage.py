"""The tabs, the controls of the open view, and its picture."""

from collections.abc import Callable, Sequence

import ipywidgets

from balance.errors import DataError, suggest
from balance.widgets.controls.parts import Buttons, Item, box, button, mark, styled, text
from balance.widgets.markup import html
from balance.widgets.views.pages import Page
from balance.widgets.views.view import Tab, View, controls_of

_BLANK = b'<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>'


class Stage(ipywidgets.Box):
    """Its height is fixed and its one `image` lasts, so drawing moves nothing on the page."""

    def __init__(self, tabs: Sequence[Tab], on_change: Callable[[], object]) -> None:
        self._tabs, self._on_change = tabs, on_change
        self._last_open = {tab.name: tab.views[0] for tab in tabs}
        self.view: View = tabs[0].views[0]
        self.tab_bar, self.view_bar = Buttons("tabs", self._picked), Buttons("views", self._picked)
        self.image = styled(ipywidgets.Image(value=_BLANK, format="svg+xml"), "picture")
        self.page = text("page")
        self._canvas = box("canvas", self.image, self.page)
        self._controls = {
            control: box("control", text("control-caption", html("caption", caption)), control)
            for control, caption in controls_of(tabs).items()
        }
        for control in self._controls:
            control.observe(lambda _: on_change(), "value")
        self._hint = text("hint")
        self._toolbar = box("toolbar", self.view_bar, *self._controls.values(), self._hint)
        self.fit = button("Fit", "See a tall picture whole, or at full size", self._fit, "fit")
        super().__init__([box("top", self.tab_bar, self.fit), self._toolbar, self._canvas])
        styled(self, "stage")

    def select(self, name: str) -> None:
        """Open a tab, or a view in any tab."""
        views = {view.name: view for tab in self._tabs for view in tab.views} | self._last_open
        if name not in views:
            fix = suggest(name, views) or f"Choose one of {', '.join(self._last_open)}."
            raise DataError(f"there is no view {name!r}", fix=fix)
        view = views[name]
        tab = next(tab for tab in self._tabs if view in tab.views)
        self.view = self._last_open[tab.name] = view
        self.tab_bar.show([Item(each.name, each.title, marked=each is tab) for each in self._tabs])
        siblings = [Item(each.name, each.title, marked=each is view) for each in tab.views]
        self.view_bar.show(siblings)
        mark(self.view_bar, "hidden", len(siblings) == 1)
        mark(self._toolbar, "hidden", len(siblings) == 1 and not view.controls)
        self._hint.value = html("caption", view.hint) if view.hint else ""
        for control, holder in self._controls.items():
            mark(holder, "hidden", control not in view.controls.values())

    def show(self, page: Page) -> None:
        if page.pictures:
            self.image.value = page.svg
        self.page.value = page.html
        mark(self.image, "hidden", not page.pictures)
        mark(self.fit, "hidden", not page.pictures)

    def dim(self, stale: bool) -> None:
        """Fade what is shown, if it stays out of date for more than a moment."""
        mark(self._canvas, "stale", stale)

    def _fit(self) -> None:
        fitted = self.fit.description == "Fit"
        self.fit.description = "Enlarge" if fitted else "Fit"
        mark(self.image, "fitted", fitted)

    def _picked(self, name: str) -> None:
        self.select(name)
        self._on_change()
