"""Many boxes, lines or markers as one artist. A `role` becomes the artist's gid."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.path import Path
from numpy.typing import ArrayLike, NDArray


def _points(*coordinates: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Shapes by corner by (x, y), and which of them have all their numbers."""
    columns = np.broadcast_arrays(*(np.atleast_1d(np.asarray(c, float)) for c in coordinates))
    points = np.stack(columns, axis=1).reshape(-1, len(coordinates) // 2, 2)
    return points, np.isfinite(points).all(axis=(1, 2))


def boxes(
    ax: Axes,
    xs: tuple[ArrayLike, ArrayLike],
    ys: tuple[ArrayLike, ArrayLike],
    colours: str | list[str],
    role: str,
    **style: Any,
) -> None:
    """Rectangles between pairs of `xs` and of `ys`. One with a missing number is left out."""
    (left, right), (low, high) = xs, ys
    corners, known = _points(left, low, right, low, right, high, left, high)
    if known.any():
        # Hundreds of boxes are drawn far sooner as one path, which can have but one colour.
        alike = isinstance(colours, str)
        groups = [corners[known]] if alike else corners[known, np.newaxis]
        paths = [Path.make_compound_path_from_polys(group) for group in groups]
        faces = colours if alike else list(np.array(colours)[known])
        style = {"linewidths": 0, "zorder": 2, **style}
        drawn = PathCollection(paths, facecolors=faces, gid=role, **style)
        ax.add_collection(drawn, autolim=False)


def segments(
    ax: Axes,
    xs: tuple[ArrayLike, ArrayLike],
    ys: tuple[ArrayLike, ArrayLike],
    colour: str,
    role: str,
    **style: Any,
) -> None:
    """Straight lines from the first of `xs` and `ys` to the second."""
    ends, known = _points(xs[0], ys[0], xs[1], ys[1])
    if known.any():
        style = {"linewidths": 1.1, "zorder": 3, **style}
        path = Path(ends[known].reshape(-1, 2), [Path.MOVETO, Path.LINETO] * int(known.sum()))
        drawn = PathCollection([path], facecolors="none", edgecolors=colour, gid=role, **style)
        ax.add_collection(drawn, autolim=False)


def curve(ax: Axes, x: ArrayLike, y: ArrayLike, colour: str, role: str, **style: Any) -> None:
    """A line through points."""
    style = {"linewidth": 1.4, "zorder": 3, **style}
    ax.add_artist(Line2D(np.asarray(x, float), np.asarray(y, float), c=colour, gid=role, **style))


def markers(
    ax: Axes, x: ArrayLike, y: ArrayLike, marker: str, colour: str, role: str, **style: Any
) -> None:
    """A marker at each point."""
    style = {"markersize": 5, "zorder": 4, "clip_on": False, **style}
    if np.size(x):
        curve(ax, x, y, colour, role, marker=marker, linestyle="none", **style)
