"""The column of sliders, with the search box above it and the changes below."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

import ipywidgets

from balance.model import Model
from balance.widgets.controls.parts import Buttons, Item, box, button, close_tree, styled, text
from balance.widgets.controls.search import Search
from balance.widgets.controls.slider import Slider, read_number, written
from balance.widgets.markup import html


class Editor(Protocol):
    """What the sidebar's controls act on."""

    def set(self, name: str, value: float) -> None: ...

    def reset(self, name: str | None = None) -> None: ...

    def attempt(self, action: Callable[[], object]) -> None: ...


class Sidebar(ipywidgets.Box):
    """`sliders` are by parameter, in the order shown. `likeliest` are offered first."""

    def __init__(
        self,
        original: Model[Any],
        likeliest: Iterable[str],
        editor: Editor,
        on_report: Callable[[], object],
    ) -> None:
        self._specs, self._editor = original.parameter_specs, editor
        self.sliders: dict[str, Slider] = {}
        names = dict.fromkeys([*likeliest, *self._specs])
        self._offers = [Item(name, self._label(name), name) for name in names]
        prompt = f"Search {len(self._specs):,} parameters to pin"
        self.search = Search(prompt, self._unpinned, lambda name: self.pin([name]))
        self.changes = Buttons("changes", self._reset)
        self.reset_all = button("Reset all", "Back to the untouched game", self._reset, "action")
        self.report = button("Write a report", "Into the folder reports", on_report, "action main")
        self._pinned, self._caption = box("sliders"), text("changes-caption")
        actions = box("actions", self.reset_all, self.report)
        super().__init__([self.search, self._pinned, self._caption, self.changes, actions])
        styled(self, "sidebar")
        self.show(original, {})

    def pin(self, names: Iterable[str]) -> None:
        """Put sliders for these parameters at the top."""
        added = {
            name: Slider(name, self._specs[name], self._moved, self._typed, self.unpin)
            for name in dict.fromkeys(names)
            if name not in self.sliders
        }
        self.sliders = added | self.sliders
        self.show(self._model, self._changes)
        self._list_sliders()

    def unpin(self, name: str) -> None:
        """Take a slider away. Its change stays in the list."""
        if slider := self.sliders.pop(name, None):
            self._list_sliders()
            close_tree(slider)

    def show(self, model: Model[Any], changes: Mapping[str, float]) -> None:
        """Bring the sliders and the list into line with the `model` that `changes` made."""
        self._model, self._changes = model, changes
        for name, slider in self.sliders.items():
            value = model.parameter_specs.get(name, self._specs[name]).value
            slider.show(changes.get(name, value), changed=name in changes)
        self.changes.show([self._change(name, value) for name, value in changes.items()])
        caption = f"Changes ({len(changes)})" if changes else "No changes yet"
        self._caption.value = html("caption", caption)
        self.reset_all.disabled = not changes

    def _list_sliders(self) -> None:
        self._pinned.children = tuple(self.sliders.values())
        self.search.refresh()

    def _unpinned(self) -> list[Item]:
        return [offer for offer in self._offers if offer.key not in self.sliders]

    def _label(self, name: str) -> str:
        return self._specs[name].label or name

    def _change(self, name: str, value: float) -> Item:
        step = f"{written(self._specs[name].value)} → {written(value)}"
        return Item(name, f"{step}  {self._label(name)}", f"Reset {name}")

    def _moved(self, name: str, value: float) -> None:
        self._editor.attempt(lambda: self._editor.set(name, value))

    def _typed(self, name: str, typed: str) -> None:
        if typed.strip():
            self._editor.attempt(lambda: self._editor.set(name, read_number(typed, name)))
        else:
            self._reset(name)

    def _reset(self, name: str | None = None) -> None:
        self._editor.attempt(lambda: self._editor.reset(name))
