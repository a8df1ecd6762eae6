"""A plot as the bytes of a PNG or of a small SVG, for reports and widgets."""

import re
from collections.abc import Callable
from functools import lru_cache
from io import BytesIO
from numbers import Real
from threading import Lock
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

from balance.errors import DataError
from balance.plots.drawing.text import missing_from_fonts

WIDTH = 8.5
LIGHT_BACKGROUND = "#ffffff"
DARK_BACKGROUND = "#111111"  # JupyterLab's

_PAINT = re.compile(r'(fill|stroke)(: |=")(#[0-9a-f]{6})')
# Matplotlib reads these from its global settings alone, so they are set while an SVG is written.
_SVG_SETTINGS: dict[Any, str] = {"svg.fonttype": "none", "svg.hashsalt": "balance"}
_SVG_LOCK = Lock()
_METADATA = "Creator", "Date", "Format", "Type"
# None is wider than the font that the text was measured in.
_BROWSER_FONTS = "'Segoe UI', 'Helvetica Neue', Arial, 'DejaVu Sans', sans-serif"
_NEEDLESS = re.compile(
    r"""(?<=^<g)\ id="[^"]*"
    | font-family:\ [^;"]+(;\ )?
    | \ transform="rotate\(-?0\ [^"]+"
    | (?<=\d\.\d\d)\d+""",
    re.VERBOSE,
)


class FittingFigure(Figure):
    """A figure for one plot, which takes the height that the plot needs."""

    def _repr_svg_(self) -> str | None:
        """Where this machine has no font for a name, a notebook lets the browser draw the text."""
        texts = (text.get_text() for ax in self.axes for text in (ax.title, *ax.texts))
        return svg_of(self) if any(map(missing_from_fonts, texts)) else None


def picture(
    plot: Callable[..., Axes],
    data: object,
    *,
    format: str = "png",
    width: float = WIDTH,
    dpi: float = 110,
    dark: bool = False,
    **options: Any,
) -> bytes:
    """Draw `plot(data, **options)`, `width` inches wide and as tall as it needs.

    Pyplot is not involved, any thread may call it, and the same data give the same bytes. An SVG
    keeps its text as text, and can stand inside an HTML page as it is.
    """
    if format not in ("png", "svg"):
        raise DataError(f"format should be 'png' or 'svg', not {format!r}")
    for name, value, least, most in (("width", width, 3, 40), ("dpi", dpi, 30, 600)):
        if not isinstance(value, Real) or not least <= float(value) <= most:
            raise DataError(f"{name} should be from {least} to {most}, not {value!r}")
    background = DARK_BACKGROUND if dark else LIGHT_BACKGROUND
    figure = FittingFigure((width, 4), dpi, facecolor=background)
    plot(data, ax=figure.add_axes((0, 0, 1, 1), facecolor=background), **options)
    return svg_of(figure).encode() if format == "svg" else _saved(figure, format="png", dpi=dpi)


def _saved(figure: Figure, **options: Any) -> bytes:
    """The whole figure as it is, whatever the user's settings for `savefig`."""
    file = BytesIO()
    figure.savefig(
        file, bbox_inches=figure.bbox_inches, facecolor="auto", transparent=False, **options
    )
    return file.getvalue()


def svg_of(figure: Figure) -> str:
    """Its text stays text, and it can stand inside an HTML page as it is."""
    with _SVG_LOCK:
        earlier = {name: matplotlib.rcParams[name] for name in _SVG_SETTINGS}
        matplotlib.rcParams.update(_SVG_SETTINGS)
        try:
            svg = _saved(figure, format="svg", metadata=dict.fromkeys(_METADATA))
        finally:
            matplotlib.rcParams.update(earlier)
    return _slimmed(svg.decode())


def _slimmed(svg: str) -> str:
    """Without the prologue, the groups' ids, needless digits, and a list of fonts on each text."""
    svg = svg[svg.index("<svg") :].replace("<svg", f'<svg font-family="{_BROWSER_FONTS}"', 1)
    return re.sub(r">\s+<", "><", re.sub(r"<[^>]+>", lambda tag: _slim_tag(tag[0]), svg))


@lru_cache(maxsize=2048)  # Most tags are the same from one move of a slider to the next.
def _slim_tag(tag: str) -> str:
    return " ".join(_NEEDLESS.sub("", tag).split())


def dark_rules(svg: str) -> str:
    """CSS that repaints light pictures for a dark theme, which only the browser can know of."""
    rules = []
    for paint, joint, colour in dict.fromkeys(_PAINT.findall(svg)):
        selector = f'[style*="{paint}: {colour}"]' if joint == ": " else f'[{paint}="{colour}"]'
        rules.append(f"{selector}{{{paint}:{_darkened(colour)}!important}}")
    return f"@media screen and (prefers-color-scheme: dark){{{''.join(rules)}}}"


def _darkened(colour: str) -> str:
    """Greys and pale tints swap light for dark. A strong colour stays, or orange would be brown."""
    channels, floor = np.array(to_rgb(colour)), np.array(to_rgb(DARK_BACKGROUND))
    most, least = channels.max(), channels.min()
    channels += (1 - most - least) * (1 - (most - least))
    return to_hex(tuple(floor + channels * (1 - floor)))
