"""What a view shows: HTML, or plots as one SVG that follows the notebook's theme."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb

from balance import plots
from balance.plots.drawing.theme import DARK_BACKGROUND

_INCHES = 7.8
_PIXELS_A_POINT = 4 / 3
_SIZE = re.compile(r'viewBox="0 0 ([\d.]+) ([\d.]+)"')
_PAINT = re.compile(r'(fill|stroke)(: |=")(#[0-9a-f]{6})')


class Page(NamedTuple):
    """One SVG picture or several, to stand one below the other; or else HTML."""

    pictures: tuple[bytes, ...] = ()
    html: str = ""

    @property
    def svg(self) -> bytes:
        """The pictures as one."""
        parts, width, top = [], 0.0, 0.0
        for picture in map(bytes.decode, self.pictures):
            parts.append(f'<g transform="translate(0 {top:.2f})">{picture}</g>')
            width, height = (float(side) * _PIXELS_A_POINT for side in _SIZE.findall(picture)[0])
            top += height
        body = "".join(parts)
        start = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.2f} {top:.2f}">'
        return f"{start}{_dark_style(body)}{body}</svg>".encode()


def drawn(plot: Callable[..., Axes], data: object, **options: Any) -> Page:
    """A plot as a page. An SVG is sharp at any size and on any screen."""
    return Page((plots.picture(plot, data, format="svg", width=_INCHES, **options),))


def stacked(*pages: Page) -> Page:
    """The pictures of several pages on one."""
    return Page(tuple(picture for page in pages for picture in page.pictures))


def _dark_style(svg: str) -> str:
    """The kernel cannot know the theme, so the picture carries its colours for a dark one too."""
    rules = []
    for paint, joint, colour in dict.fromkeys(_PAINT.findall(svg)):
        selector = f'[style*="{paint}: {colour}"]' if joint == ": " else f'[{paint}="{colour}"]'
        rules.append(f"{selector}{{{paint}:{_darkened(colour)}!important}}")
    return f"<style>@media (prefers-color-scheme: dark){{{''.join(rules)}}}</style>"


def _darkened(colour: str) -> str:
    """Greys and pale tints swap light for dark. A strong colour stays, or orange would be brown."""
    channels, floor = np.array(to_rgb(colour)), np.array(to_rgb(DARK_BACKGROUND))
    most, least = channels.max(), channels.min()
    channels += (1 - most - least) * (1 - (most - least))
    return to_hex(tuple(floor + channels * (1 - floor)))
