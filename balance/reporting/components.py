"""A table that sorts and searches, and a graph that pans, zooms and focuses.

Both are plain HTML that is whole without script. Wherever `script()` has run once and `style()`
is on the page, they come alive as they are inserted, in a report or in a widget.
"""

import json
import math
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd
from markupsafe import Markup, escape

from balance.display import table_text
from balance.formatting import NO_VALUE
from balance.plots.drawing.network import RIBBON_GAP, NodeText, laid_out
from balance.plots.drawing.text import POINTS
from balance.plots.graphs import DASHES, Graph
from balance.plots.tidy import Tidy, heading_of

MOST_ROWS = 20_000

_LONG_CELL = 28  # characters
_GAP = 0.3
_MOST_LAID_OUT = 200  # nodes of a flow; Graphviz takes seconds over more
_FIRST_NUMBER = re.compile(r"[<✓✗ ]*([-+]?\d[\d,]*(?:\.\d+)?)(?:$|[ %])")


def _asset(name: str) -> str:
    return files("balance.reporting").joinpath("templates", name).read_text(encoding="utf-8")


@cache
def script() -> str:
    """One JavaScript module: DataTables, as the package itables ships it, and our two elements."""
    library = files("itables").joinpath("html", "dt_bundle.js").read_text(encoding="utf-8")
    # The braces keep our names apart from the library's.
    module = f"{library}\n;{{\n{_asset('table.js')}\n{_asset('graph.js')}}}\n"
    return module.replace("</script", "<\\/script").replace("<!--", "\\x3c!--")


def style() -> str:
    """The CSS of both. It takes `--text`, `--quiet`, `--paper`, `--line` and `--accent`."""
    return _asset("components.css")


def table_html(table: Tidy | pd.DataFrame) -> Markup:
    """Every row, up to `MOST_ROWS`. A DataFrame's named index is its first column."""
    values, changed = pd.DataFrame(), []
    if isinstance(table, Tidy):
        values, table = (
            table.frame().rename(columns=heading_of),
            table.in_words().reset_index(drop=True),
        )
        changed = list(values.get("changed", ()))
        changed = [] if all(changed) else changed  # Marking every row tells nothing.
    header, rows = table_text(table, MOST_ROWS)
    columns = [
        _cells(title, texts, _order(texts, values.get(title)))
        for title, texts in zip(header, zip(*rows, strict=True), strict=False)
    ]
    starts = ('<tr class="bal-changed">' if each else "<tr>" for each in changed or [0] * len(rows))
    body = "</tr>\n".join(map("".join, zip(starts, *columns, strict=False))) + "</tr>" * bool(rows)
    head = "".join(f"<th>{escape(title)}</th>" for title in header)
    cut = f"<p>The first {len(rows)} of {len(table)} rows. In Python the table is whole.</p>"
    return Markup(
        f'<balance-table><div class="bal-scroll"><table>\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{body}\n</tbody></table></div>\n{cut * (len(table) > len(rows))}</balance-table>"
    )


def _cells(title: str, texts: Sequence[str], orders: Sequence[str] | None) -> list[str]:
    """A long column holds few different cells, and each is written once."""

    @cache
    def cell(text: str, order: str) -> str:
        content = str(escape(text))
        if title == "status" and ("met" in text or "missed" in text):
            tone = "bad" if "missed" in text else "good"
            content = f'<span class="bal-tag bal-{tone}">{content}</span>'
        attributes = f' data-order="{order}"' if order else ""
        kind = "code" if title == "in code" else "long" if len(text) > _LONG_CELL else ""
        attributes += f' class="bal-{kind}-cell"' if kind else ""
        return f"<td{attributes}>{content}</td>"

    return list(map(cell, texts, orders or [""] * len(texts)))


def _order(cells: Sequence[str], values: pd.Series | None) -> list[str] | None:
    """What a column sorts by: its numbers, or those that its words start with. None for text."""
    if values is not None and values.dtype.kind in "if":
        numbers = values.to_numpy(float, na_value=math.nan).tolist()
    else:
        found = {cell: _FIRST_NUMBER.match(cell) for cell in set(cells)}
        if 2 * sum(map(bool, found.values())) <= len(found.keys() - {"", NO_VALUE}):
            return None
        numbers = [
            float(each[1].replace(",", "")) if (each := found[cell]) else math.nan for cell in cells
        ]
    # Words in the place of a number, such as "never", sort above every number, and blanks below.
    ends = [-1e99 if cell in ("", NO_VALUE) else 1e99 for cell in cells]
    return [f"{x if math.isfinite(x) else end:.9g}" for x, end in zip(numbers, ends, strict=False)]


def graph_html(graph: Graph, fallback: str = "") -> Markup:
    """`fallback` is the SVG that stands in its place without script."""
    data = json.dumps(_graph_data(graph), ensure_ascii=False, separators=(",", ":"))
    script = '<script type="application/json">' + data.replace("<", "\\u003c") + "</script>"
    return Markup(f'<balance-graph>{script}<div class="bal-still">{fallback}</div></balance-graph>')


def _points(inches: Sequence[float]) -> list[float]:
    return [round(each * POINTS, 1) for each in inches]


def _graph_data(graph: Graph) -> dict[str, Any]:
    """Nodes are known by their position, and lengths are in points."""
    numbers = {id: number for number, id in enumerate(graph.nodes)}
    texts = map(NodeText.of, graph.nodes.values())
    nodes = [
        {
            "text": node.text,
            "lines": fitted.lines,
            "details": fitted.details,
            "note": node.note or "",
            "classes": node.kind + " troubled" * node.troubled + " blocked" * node.blocked,
            "size": _points(fitted.size),
            "via": [numbers[each] for each in node.via if each in numbers],
        }
        for node, fitted in zip(graph.nodes.values(), texts, strict=True)
    ]
    links = {
        link: {
            "tail": numbers[link.tail],
            "head": numbers[link.head],
            "role": link.role,
            "amount": link.amount,
            "troubled": bool(link.missed) or graph.is_blocked(link),
            "minor": link.minor,
            "width": round(link.width * POINTS, 1),
        }
        for link in graph.links
    }
    plain, focus = graph.plain(), graph.focus
    if plain.is_small or (plain.is_flow and len(nodes) <= _MOST_LAID_OUT):
        layout = laid_out(plain, RIBBON_GAP if plain.is_flow else _GAP)
        for id, (x, y) in zip(plain.nodes, layout.centres, strict=True):
            nodes[numbers[id]]["at"] = _points((x, -y))
        for link, curve, tip in zip(plain.links, layout.curves, layout.tips, strict=True):
            links[link]["curve"] = [_points((x, -y)) for x, y in (*curve, tip)]
    elif focus is None:
        focus = graph.likely_focus()
    for id, number in numbers.items():  # last, as they may wait for a simulation
        nodes[number]["facts"] = [*graph.facts(id)]
    return {
        "nodes": nodes,
        "links": list(links.values()),
        "kinds": graph.kinds,
        "dashes": DASHES,
        "focus": numbers.get(focus),
    }
