"""The tabs, the controls of the open view, and its picture."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from balance.errors import DataError, suggest
from balance.model import Model
from balance.widgets.parts import Buttons, ListButton, box, button, html, mark, styled, text
from balance.widgets.views.content import Content, Form, Shown
from balance.widgets.views.view import PanelView, Tab, controls_of

_BLANK = b'<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>'
_PIXELS_AN_INCH = 100  # The smallest text of a plot is then 11 pixels high.
_LEAST_INCHES, _USUAL_INCHES, _MOST_INCHES = 4.4, 7.8, 9.0


class ViewStage(ipywidgets.Box):
    """Its height is fixed and its one `image` lasts, so drawing moves nothing on the page.

    `aside` holds the controls that are too large for its toolbar, for the sidebar to show.
    """

    def __init__(
        self, tabs: Sequence[Tab], model: Model[Any], on_change: Callable[[], object]
    ) -> None:
        self._tabs, self._model, self._on_change = tabs, model, on_change
        self._last_open = {
            tab.name: next((view for view in tab.views if view.applies(model)), tab.views[0])
            for tab in tabs
        }
        self._forms: dict[PanelView, Form] = {}  # those that the user chose
        self._inches = _USUAL_INCHES
        self.view: PanelView = tabs[0].views[0]
        self.tab_bar, self.view_bar = Buttons("tabs", self._picked), Buttons("views", self._picked)
        self.form_bar = Buttons("views", self._form_picked)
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
        self.fit = button("Fit", "See a tall picture whole, or at full size", self._fit, "plain")
        forms = box("forms", self.fit, self.form_bar)
        aside = [control for tab in tabs for view in tab.views for control in view.aside]
        above = [holder for control, holder in self._controls.items() if control not in aside]
        self.aside = box("aside", *(self._controls[control] for control in aside))
        toolbar = box("toolbar", self.view_bar, *above, forms, self._hint)
        super().__init__([self.tab_bar, toolbar, self._canvas])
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
        self.offer_tabs(self._model)
        siblings = [each for each in tab.views if each is view or each.applies(self._model)]
        self.view_bar.show([ListButton(v.name, v.title, marked=v is view) for v in siblings])
        mark(self.view_bar, "hidden", len(siblings) == 1)
        self._hint.value = html("caption", view.hint) if view.hint else ""
        for control, holder in self._controls.items():
            mark(holder, "hidden", control not in view.controls.values())

    def offer_tabs(self, model: Model[Any]) -> None:
        """List the open tab, and those that have something to show of this model."""
        self._model = model
        tabs = [tab for tab in self._tabs if self.view in tab.views or tab.applies(model)]
        self.tab_bar.show([ListButton(t.name, t.title, marked=self.view in t.views) for t in tabs])

    def resize(self, pixels: float) -> None:
        """Plots are drawn for the room that they have, and not shrunk to fit it."""
        inches = round(min(max(pixels / _PIXELS_AN_INCH, _LEAST_INCHES), _MOST_INCHES), 1)
        if inches != self._inches:
            self._inches = inches
            self._on_change()

    def prepared(self, content: Content, view: PanelView) -> Shown:
        """The content as the user wants to see it. This is the slow part of showing it."""
        return content.shown(self._forms.get(view), self._inches)

    def show(self, shown: Shown) -> None:
        if shown.svg:
            self.image.value = shown.svg
        focus = getattr(self.view.controls.get("Focus"), "value", "")
        place = f"{self.view.name} {shown.form} {focus}"
        self.page.value = html("placed", place, shown.html) if shown.html else ""
        self.form_bar.show(
            [ListButton(form, form, marked=form is shown.form) for form in shown.forms]
        )
        mark(self.image, "hidden", not shown.svg)
        mark(self.fit, "hidden", not shown.svg)
        mark(self.form_bar, "hidden", not shown.forms)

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

    def _form_picked(self, form: str) -> None:
        self._forms[self.view] = Form(form)
        self._on_change()
