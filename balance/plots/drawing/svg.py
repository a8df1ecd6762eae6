"""A figure as a small SVG, and its colours for a dark page."""

import re
from functools import lru_cache
from io import BytesIO
from threading import Lock
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

from balance.plots.drawing.theme import DARK_BACKGROUND

_PAINT = re.compile(r'(fill|stroke)(: |=")(#[0-9a-f]{6})')
# Matplotlib reads these from its global settings alone, so they are set while an SVG is written.
_SVG_SETTINGS: dict[Any, str] = {"svg.fonttype": "none", "svg.hashsalt": "balance"}
_SVG_LOCK = Lock()
# None is wider than the font that the text was measured in.
_BROWSER_FONTS = "'Segoe UI', 'Helvetica Neue', Arial, 'DejaVu Sans', sans-serif"
_NEEDLESS = re.compile(
    r"""(?<=^<g)\ id="[^"]*"
    | font-family:\ [^;"]+(;\ )?
    | \ transform="rotate\(-?0\ [^"]+"
    | (?<=\d\.\d\d)\d+""",
    re.VERBOSE,
)


def svg_of(figure: Figure) -> str:
    """Its text stays text, and it can stand inside an HTML page as it is."""
    file = BytesIO()
    with _SVG_LOCK:
        earlier = {name: matplotlib.rcParams[name] for name in _SVG_SETTINGS}
        matplotlib.rcParams.update(_SVG_SETTINGS)
        try:
            figure.savefig(
                file,
                format="svg",
                metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")),
                bbox_inches=figure.bbox_inches,
                facecolor="auto",
                transparent=False,
            )
        finally:
            matplotlib.rcParams.update(earlier)
    return _slimmed(file.getvalue().decode())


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
