"""A plot as the bytes of a PNG or an SVG, for reports and widgets.

While an SVG is written, `svg.fonttype` and `svg.hashsalt` are set in `rcParams`, and then restored.
"""

from collections.abc import Callable
from io import BytesIO
from numbers import Real
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from balance.errors import DataError
from balance.plots.drawing.frame import WIDTH, FittingFigure
from balance.plots.drawing.svg import svg_of
from balance.plots.drawing.theme import DARK_BACKGROUND, LIGHT_BACKGROUND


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
    return _png(figure) if format == "png" else svg_of(figure).encode()


def _png(figure: Figure) -> bytes:
    canvas, file = FigureCanvasAgg(figure), BytesIO()
    canvas.draw()
    size = canvas.get_width_height()
    image = Image.frombuffer("RGBA", size, bytes(canvas.buffer_rgba()), "raw", "RGBA", 0, 1)
    image.convert("RGB").save(file, "png", compress_level=1)
    return file.getvalue()
