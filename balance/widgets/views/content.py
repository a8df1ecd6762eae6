"""What a view shows: HTML, or plots. Plots can also be read as tables, and some as a graph."""

import re
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from balance.plots.graphs import Graph
from balance.plots.pictures import dark_rules, picture
from balance.plots.tidy import Plot, whole
from balance.reporting.components import graph_html, table_html
from balance.widgets.parts import html

_PIXELS_A_POINT = 4 / 3
_SIZE = re.compile(r'viewBox="0 0 ([\d.]+) ([\d.]+)"')


class Form(StrEnum):
    """The ways to look at the content of a view."""

    PICTURE = "Picture"
    TABLE = "Table"
    GRAPH = "Graph"


class Drawing(NamedTuple):
    plot: Plot
    data: object
    options: Mapping[str, Any]


class Shown(NamedTuple):
    """Content in one of its `forms`, ready for the browser."""

    svg: bytes = b""
    html: str = ""
    form: Form | None = None
    forms: tuple[Form, ...] = ()


class Content(NamedTuple):
    """Plots, to stand one below the other, and HTML after them. Only the form in view is made."""

    drawings: tuple[Drawing, ...] = ()
    html: str = ""
    graph: Callable[[], Graph] | None = None
    opens_as: Form = Form.PICTURE

    def shown(self, form: Form | None, inches: float) -> Shown:
        if not self.drawings:
            return Shown(html=self.html)
        forms = tuple(each for each in Form if self.graph or each is not Form.GRAPH)
        form = form if form in forms else self.opens_as
        if form is Form.GRAPH and self.graph and (graph := self.graph()).nodes:
            return Shown(b"", f"{graph_html(graph)}{self.html}", form, forms)
        if form is Form.TABLE:
            tables = (whole(plot, data, **options) for plot, data, options in self.drawings)
            parts = (html("table", table.caption, table_html(table)) for table in tables)
            return Shown(b"", "".join(parts) + self.html, form, forms)
        pictures = (
            picture(plot, data, format="svg", width=inches, **options)
            for plot, data, options in self.drawings
        )
        return Shown(_as_one(pictures), self.html, form, forms)


def drawn(plot: Plot, data: object, **options: Any) -> Content:
    """One plot, and nothing else."""
    return Content((Drawing(plot, data, options),))


def _as_one(pictures: Iterable[bytes]) -> bytes:
    """One SVG, which is sharp on any screen and follows the notebook's theme."""
    parts, width, top = [], 0.0, 0.0
    for svg in map(bytes.decode, pictures):
        parts.append(f'<g transform="translate(0 {top:.2f})">{svg}</g>')
        width, height = (float(side) * _PIXELS_A_POINT for side in _SIZE.findall(svg)[0])
        top += height
    body = "".join(parts)
    start = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.2f} {top:.2f}">'
    return f"{start}<style>{dark_rules(body)}</style>{body}</svg>".encode()
