"""The panel's part in the browser, panel.js: all that plain widgets cannot do."""

from collections.abc import Callable, Mapping
from typing import Any

import anywidget
import traitlets

from balance.reporting import components
from balance.widgets.controls.parts import styled
from balance.widgets.markup import asset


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
