"""Where the Axes go, so that the text around them stays within their part of the figure."""

from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from matplotlib.axes import Axes
from matplotlib.gridspec import SubplotSpec
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.transforms import Bbox

_LEAST_SHARE = 0.2  # of the room, which the data keep however much text there is
_MOST_STRETCHED = 1.6
_SUPTITLE = 0.35


class Margins(NamedTuple):
    """In inches."""

    left: float
    right: float
    top: float
    bottom: float


def inches(ax: Axes) -> tuple[float, float]:
    """The size of the figure, or subfigure, that holds the Axes."""
    figure = ax.figure
    return figure.bbox.width / figure.dpi, figure.bbox.height / figure.dpi


@dataclass(frozen=True)
class _Locator:
    """Unlike a position, a locator outlasts `tight_layout()` and follows a resized figure."""

    ax: Axes
    height: float
    margins: Margins

    def __call__(self, *_: object) -> Bbox:
        room, (wide, tall), margins = cell(self.ax), inches(self.ax), self.margins
        width = max(room.width - (margins.left + margins.right) / wide, _LEAST_SHARE * room.width)
        spare = room.height - (margins.top + margins.bottom) / tall
        least = min(self.height / tall, _LEAST_SHARE * room.height)
        height = max(min(spare, _MOST_STRETCHED * self.height / tall), least)
        left, top = room.x0 + margins.left / wide, room.y1 - margins.top / tall
        return Bbox.from_bounds(left, top - height, width, height)

    def get_subplotspec(self) -> SubplotSpec | None:
        """`tight_layout()` warns of a locator that lacks this."""
        return self.ax.get_subplotspec()


def place(ax: Axes, height: float, margins: Margins) -> Bbox:
    """Put the Axes within their cell, and return their box. `height` is the one they would like.

    Where the figure has a layout engine, the placing is left to it.
    """
    locator = _Locator(ax, height, margins)
    engine = cast(Any, ax.get_figure(root=True)).get_layout_engine()
    if not (
        isinstance(engine, ConstrainedLayoutEngine | TightLayoutEngine) and ax.get_subplotspec()
    ):
        ax.set_axes_locator(locator)
    return locator()


def cell(ax: Axes) -> Bbox:
    """The part of the figure that a plot may fill, its labels included."""
    spec = ax.get_subplotspec()
    if spec is None:
        return Bbox.unit() if len(ax.figure.axes) == 1 else ax.get_position(original=True)
    rows, columns = spec.get_gridspec().get_geometry()
    bottoms, tops, lefts, rights = spec.get_gridspec().get_grid_positions(cast(Any, ax.figure))
    across = [0, *(rights[:-1] + lefts[1:]) / 2, 1]
    top = 1 - _SUPTITLE / inches(ax)[1] if ax.figure.get_suptitle() else 1
    down = [top, *(bottoms[:-1] + tops[1:]) / 2, 0]
    if spec.get_topmost_subplotspec() is not spec:
        across[0], across[columns], down[0], down[rows] = lefts[0], rights[-1], tops[0], bottoms[-1]
    wide, tall = spec.colspan, spec.rowspan
    return Bbox.from_extents(
        across[wide.start], down[tall.stop], across[wide.stop], down[tall.start]
    )
