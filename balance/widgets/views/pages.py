"""What a view shows: HTML, or plots as one SVG that follows the notebook's theme."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from balance import plots
from balance.plots.drawing.svg import dark_rules

_INCHES = 7.8
_PIXELS_A_POINT = 4 / 3
_SIZE = re.compile(r'viewBox="0 0 ([\d.]+) ([\d.]+)"')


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
        return f"{start}<style>{dark_rules(body)}</style>{body}</svg>".encode()


def drawn(plot: Callable[..., Axes], data: object, **options: Any) -> Page:
    """A plot as a page. An SVG is sharp at any size and on any screen."""
    return Page((plots.picture(plot, data, format="svg", width=_INCHES, **options),))


def stacked(*pages: Page) -> Page:
    """The pictures of several pages on one."""
    return Page(tuple(picture for page in pages for picture in page.pictures))
