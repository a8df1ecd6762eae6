"""The parts of a page, and their rendering. Every text is escaped by the template."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from typing import Any, ClassVar, Literal, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from balance.display import prose
from balance.plots.graphs import Graph
from balance.plots.pictures import dark_rules, picture
from balance.plots.tidy import Plot, Tidy, whole
from balance.reporting import components

Tone = Literal["good", "warning", "bad", "plain"]

_PICTURE_INCHES = 9.2
_WIDE_PICTURE_INCHES = 11
_PHONE_INCHES = 4.4
_SVG_ID = re.compile(r'(?:(?<= id=")|(?<=href="#)|(?<=url\(#))[hmp][0-9a-f]{10}')


@dataclass(frozen=True)
class Text:
    """A sentence of explanation; as an `assumption`, what the results beside it rest on."""

    kind: ClassVar[str] = "text"
    text: str
    assumption: bool = False


@dataclass(frozen=True)
class Code:
    kind: ClassVar[str] = "code"
    text: str
    folded_as: str = ""


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar[str] = "bullets"
    items: Sequence[str]
    folded_as: str = ""


class Table:
    """A table that sorts and searches. A named index is shown; `folded` tables open on a click."""

    kind = "table"

    def __init__(self, caption: str, table: pd.DataFrame | Tidy, *, folded: bool = False) -> None:
        self.caption, self.folded = caption, folded
        self.total = len(table.data if isinstance(table, Tidy) else table)
        self.html = components.table_html(table)


class Picture:
    """A plot with its whole table folded under it. Given its `graph`, it can be explored."""

    kind = "picture"

    def __init__(
        self, plot: Plot, data: object, graph: Graph | None = None, **options: Any
    ) -> None:
        self.name, self.wide = plot.__name__, graph is not None
        inches = _WIDE_PICTURE_INCHES if self.wide else _PICTURE_INCHES
        self.svg = picture(plot, data, format="svg", width=inches, **options).decode()
        self.html, self.for_phones = Markup(self.svg), Markup()
        if graph is not None and graph.nodes:
            self.html = components.graph_html(graph, self.svg)
        elif self.name != "route":  # which can only shrink
            narrow = picture(plot, data, format="svg", width=_PHONE_INCHES, **options)
            # A pattern cannot be borrowed from the hidden twin, so each has ids of its own.
            self.for_phones = Markup(_SVG_ID.sub(r"\g<0>-narrow", narrow.decode()))
        table = whole(plot, data, **options)
        self.table = Table(table.caption, table, folded=True)


class Issue(NamedTuple):
    severity: str
    code: str
    problem: str
    reason: str
    fix: str
    changes: Sequence[str]  # each in words
    call: str  # the same changes, as code
    file: str


@dataclass(frozen=True)
class Issues:
    kind: ClassVar[str] = "issues"
    items: Sequence[Issue]


Block = Text | Code | Bullets | Picture | Table | Issues


class Section:
    """A titled run of blocks. Empty tables are dropped, and a section with no blocks with them."""

    def __init__(self, title: str, blocks: Iterable[Block]) -> None:
        self.title = title
        self.blocks = [block for block in blocks if not isinstance(block, Table) or block.total]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    verdict: str
    remarks: str  # which follow it on the page, as what the audit found
    tone: Tone
    method: str
    sections: Sequence[Section] = field(default=())

    def html(self) -> str:
        sections = [section for section in self.sections if section.blocks]
        blocks = (block for section in sections for block in section.blocks)
        pictures = "".join(block.svg for block in blocks if isinstance(block, Picture))
        script = components.script()
        return _template().render(
            page=self,
            sections=sections,
            prose=prose,
            style=Markup(components.style() + dark_rules(pictures)),
            script=Markup(script),
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )


@cache
def _template() -> Template:
    return Environment(
        loader=PackageLoader("balance.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template("report.html")
