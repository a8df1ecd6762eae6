"""The parts of a page, and their rendering. Every text is escaped by the template."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes

from balance import plots
from balance.display import prose, table_text

Tone = Literal["good", "warning", "bad", "plain"]

_MOST_ROWS = 250
_PICTURE_INCHES = 9.2
_WIDE_PICTURE_INCHES = 11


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


class Picture:
    kind = "picture"

    def __init__(
        self, plot: Callable[..., Axes], data: object, *, wide: bool = False, **options: Any
    ) -> None:
        self.name, self.wide = plot.__name__, wide
        inches = _WIDE_PICTURE_INCHES if wide else _PICTURE_INCHES
        svg = plots.picture(plot, data, format="svg", width=inches, **options)
        self.svg = svg.decode()


class Table:
    """A DataFrame as text. A named index is shown; `folded` tables open on a click."""

    kind = "table"

    def __init__(self, caption: str, table: pd.DataFrame, *, folded: bool = False) -> None:
        self.caption, self.folded, self.total = caption, folded, len(table)
        self.header, self.rows = table_text(table, _MOST_ROWS)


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
        self.blocks = [block for block in blocks if not isinstance(block, Table) or block.rows]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    verdict: str
    tone: Tone
    method: str
    sections: Sequence[Section] = field(default=())

    def html(self) -> str:
        environment = Environment(
            loader=PackageLoader("balance.reporting"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        sections = [section for section in self.sections if section.blocks]
        template = environment.get_template("report.html")
        return template.render(page=self, sections=sections, prose=prose)
