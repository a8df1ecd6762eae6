"""One parameter as a slider and a box to type in."""

import math
import re
from collections.abc import Callable
from typing import Any

import ipywidgets

from balance.errors import DataError
from balance.model import Model, Parameter
from balance.widgets.controls.parts import box, button, mark, styled, text
from balance.widgets.markup import html

_LEAST_STEPS = 40
_HEADROOM = 0.25
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def written(value: float) -> str:
    """A parameter's value as one would type it."""
    return "unset" if math.isnan(value) else f"{value:.15g}"


def change_text(name: str, parameter: Parameter, value: float) -> str:
    """'3 → 4  Pompe: count'."""
    return f"{written(parameter.value)} → {written(value)}  {parameter.label or name}"


def read_number(typed: str, name: str) -> float:
    """A number with a decimal point or comma, and perhaps spaces between its thousands."""
    digits = "".join(typed.split())
    if _THOUSANDS_OR_DECIMALS.fullmatch(digits):
        fix = f"Write {digits.replace(',', '')} or {digits.replace(',', '.')}."
        raise DataError(f"{typed!r} can be read in two ways", place=name, fix=fix)
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        raise DataError(f"should be a number, not {typed!r}", place=name) from None


class Slider(ipywidgets.Box):
    """It only asks for changes; `show` tells it the value in force.

    The handle counts whole steps. A browser rounds a handle to its step and reports that as a
    move, which would otherwise change a value that lies between two steps.
    """

    def __init__(
        self,
        name: str,
        game: Model[Any],
        on_move: Callable[[str, float], object],
        on_type: Callable[[str, str], object],
        on_unpin: Callable[[str], object],
    ) -> None:
        parameter = game.parameter_specs[name]
        self.name, self._parameter, self._value = name, parameter, parameter.value
        self._on_move, self._on_type = on_move, on_type
        self._step, self._showing = _step(game, name), False
        low, high = self._ends(parameter.value)
        self.handle = ipywidgets.IntSlider(self._position(self._value), low, high, readout=False)
        self.field = styled(ipywidgets.Text(placeholder="unset", continuous_update=False), "number")
        was = f"↺ {written(parameter.value)}"
        self.undo = button(was, "Back to the game's own value", lambda: on_type(name, ""), "undo")
        self.unpin = button("×", "Unpin", lambda: on_unpin(name), "unpin")
        label = text("label", html("label", parameter.label or name, name))
        super().__init__(
            [box("row", label, self.undo, self.unpin), box("row", self.handle, self.field)]
        )
        styled(self, "slider")
        if reason := game.fixed_in_files([name]).get(name):
            self.handle.disabled = self.field.disabled = True
            self.children += (text("label", html("caption", f"A change {reason}")),)
        self.show(parameter.value)
        self.handle.observe(self._moved, "value")
        self.field.observe(self._typed, "value")

    def show(self, value: float, changed: bool = False) -> None:
        """Show `value`, with a longer span if it needs one."""
        self._value, self._showing = value, True
        try:
            self._place_handle(value)
            self.field.value = "" if math.isnan(value) else written(value)
            mark(self, "changed", changed)
        finally:
            self._showing = False

    def _place_handle(self, value: float) -> None:
        handle, position = self.handle, self._position(value)
        if handle.value == position:
            return
        low, high = self._ends(value)
        # In this order the handle is never outside its span, where a browser would move it.
        handle.min, handle.max = min(low, handle.min), max(high, handle.max)
        handle.value = position
        handle.min, handle.max = low, high

    def _ends(self, value: float) -> tuple[int, int]:
        parameter = self._parameter
        low, high = parameter.span
        for held in (parameter.value, value):
            if held > high:
                high = min(held + _HEADROOM * (held - low), parameter.high)
            elif held < low:
                low = max(held - _HEADROOM * (high - held), parameter.low)
        return self._position(low), self._position(high)

    def _position(self, value: float) -> int:
        return round((self._parameter.span[0] if math.isnan(value) else value) / self._step)

    def _moved(self, _: object) -> None:
        position, parameter = self.handle.value, self._parameter
        if self._showing or position == self._position(self._value):
            return
        value = min(max(float(written(position * self._step)), parameter.low), parameter.high)
        if not math.isnan(parameter.value) and position == self._position(parameter.value):
            value = parameter.value
        self._on_move(self.name, value)

    def _typed(self, _: object) -> None:
        if not self._showing:
            self._on_type(self.name, self.field.value)


def _step(game: Model[Any], name: str) -> float:
    """The largest power of ten that leaves enough steps, or the finest that the files can hold."""
    parameter = game.parameter_specs[name]
    low, high = parameter.span
    power = math.floor(math.log10((high - low or 1) / _LEAST_STEPS))
    if parameter.whole:
        return 10.0 ** max(power, 0)
    for step in (10.0**each for each in range(power, 1)):
        value = float(written((math.ceil(low / step) + 1) * step))
        if value <= parameter.high and not game.unwritable({name: value}):
            return step
    return 10.0**power
