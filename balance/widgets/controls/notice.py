"""What a panel has to say, over a corner of the picture."""

from collections.abc import Callable

import ipywidgets

from balance.widgets.controls.parts import button, mark, styled, text
from balance.widgets.markup import explained, html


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
