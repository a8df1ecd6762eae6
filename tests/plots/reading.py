"""Reads back what a plot drew, by the roles of its artists."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from balance.plots.pictures import FittingFigure


def draw(plot, *data, width=8.5, **options):
    figure = FittingFigure((width, 4))
    FigureCanvasAgg(figure)
    ax = figure.add_axes((0, 0, 1, 1))
    assert plot(*data, ax=ax, **options) is ax
    return ax


def texts(ax, role=None):
    return [text.get_text() for text in ax.texts if role in (None, text.get_gid())]


def words(ax):
    return " ".join([ax.get_title(), *texts(ax)])


def by_row(ax, role):
    """A column's cells, by the names of their rows."""
    names = texts(ax, "row")
    return {names[t.get_position()[1]]: t.get_text() for t in ax.texts if t.get_gid() == role}


def extents(ax, role):
    """`left, right, bottom, top` of each shape."""
    paths = [path for each in ax.collections if each.get_gid() == role for path in each.get_paths()]
    shapes = [shape for path in paths for shape in _pieces(path)]
    corners = [(*shape.min(axis=0), *shape.max(axis=0)) for shape in shapes]
    return np.array(corners).reshape(-1, 4)[:, [0, 2, 1, 3]]


def _pieces(path):
    pieces = np.split(np.arange(len(path)), np.flatnonzero(path.codes == path.MOVETO)[1:])
    return [path.vertices[piece[path.codes[piece] != path.CLOSEPOLY]] for piece in pieces]


def ends(ax, role="bars"):
    """Where each bar that starts from zero ends."""
    return list(extents(ax, role)[:, :2].sum(axis=1))


def lines(ax, role):
    return [line.get_xydata() for line in ax.lines if line.get_gid() == role]


def text_faults(figure):
    """Texts that leave the figure or run into one another."""
    figure.canvas.draw()
    shown = []
    for ax in figure.axes:
        low, high = ax.get_xlim()
        ticks = ax.get_xticklabels() if ax.xaxis.get_visible() else []
        shown += [ax.title, *ax.texts, *(t for t in ticks if low <= t.get_position()[0] <= high)]
    boxes = [(text.get_text(), Text.get_window_extent(text).padded(-1.5)) for text in shown]
    corners = np.array([box.extents for _, box in boxes])
    before = (corners[:, None, :2] < corners[None, :, 2:]).all(axis=2)
    faults = [(boxes[a][0], boxes[b][0]) for a, b in np.argwhere(np.triu(before & before.T, 1))]
    page = figure.bbox
    return faults + [
        t for t, box in boxes if not (page.contains(*box.min) and page.contains(*box.max))
    ]
