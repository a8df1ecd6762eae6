"""The tidy summary that an object shows when it ends a notebook cell."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

import pandas as pd
from markupsafe import Markup, escape

from balance.formatting import NO_VALUE, exact, number

if TYPE_CHECKING:
    from jinja2 import Template

_ROWS_SHOWN = 12
_PROBLEMS_SHOWN = 5

# The classes keep MathJax away from a `$` in a name. Colours are inherited, to suit any theme.
_CARD = """\
<div class="tex2jax_ignore mathjax_ignore" style="max-width:62em;line-height:1.45;
 border-left:3px solid #0072b2;padding:.2em 0 .2em .9em">
<div style="font-weight:600;font-size:1.1em">{{ title }}</div>
{% if subtitle %}<div style="opacity:.7">{{ subtitle }}</div>{% endif %}
{% for line in lines %}<div style="margin-top:.35em">{{ line }}</div>{% endfor %}
{% for caption, header, rows, hidden in tables %}
{% if caption %}<div style="margin-top:.7em;font-weight:600">{{ caption }}</div>{% endif %}
<table style="margin:.3em 0;table-layout:auto">
<thead><tr>{% for cell in header %}<th style="text-align:left">{{ cell }}</th>{% endfor %}</tr>
</thead><tbody>{% for row in rows %}
<tr>{% for cell in row %}<td style="text-align:left">{{ cell }}</td>{% endfor %}</tr>{% endfor %}
</tbody></table>
{% if hidden %}<div style="opacity:.7">and {{ hidden }} more</div>{% endif %}
{% endfor %}
{% for lead, reasons, mend in problems %}
<div style="margin-top:.5em"><b>{{ prose(lead) }}</b> {{ prose(reasons) }} {{ prose(mend) }}</div>
{% endfor %}
{% if more_problems %}<div style="opacity:.7">and {{ more_problems }} more</div>{% endif %}
{% if assumptions %}<details style="margin-top:.5em">
<summary style="cursor:pointer;opacity:.7">Assumed ({{ assumptions|length }})</summary>
<ul>{% for line in assumptions %}<li>{{ prose(line) }}</li>{% endfor %}</ul></details>
{% endif %}</div>"""


@cache
def _template() -> "Template":
    from jinja2 import Template

    return Template(_CARD, autoescape=True)


def _unbroken(text: str) -> str:
    return text.replace(" %", "\u00a0%")


def prose(sentence: str) -> Markup:
    """Escaped text in which a `setting` is set as code, and a number keeps its % beside it."""
    escaped = str(escape(_unbroken(sentence)))
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escaped))


def data_text(value: object) -> str:
    """A value of the game's own data as text, unrounded."""
    return exact(value) if isinstance(value, float) else cell_text(value)


def cell_text(value: object) -> str:
    """One table cell as text."""
    if value is None or value is pd.NA:
        return NO_VALUE
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, float):
        return number(value)
    if isinstance(value, list | tuple):
        return ", ".join(map(cell_text, value))
    return str(value)


def table_text(table: pd.DataFrame, most_rows: int) -> tuple[list[str], list[list[str]]]:
    """The header and the first rows as text. A named index is a column."""
    top = table.head(most_rows).reset_index(drop=table.index.names == [None], allow_duplicates=True)
    rows = [[cell_text(value) for value in row] for row in top.itertuples(index=False)]
    return [str(column) for column in top.columns], rows


def message_parts(message: str) -> tuple[str, str, str]:
    """A finding's first sentence, which is the problem; its reasons; and its last, the mend."""
    lead, *reasons = re.split(r"(?<=[.]) (?![a-z]+ )", _unbroken(message))
    mend = reasons.pop() if reasons else ""
    return lead, " ".join(reasons), mend


def summary_html(
    title: str,
    subtitle: str = "",
    lines: Iterable[str] = (),
    tables: Mapping[str, pd.DataFrame] | None = None,
    assumptions: Iterable[str] = (),
    problems: Sequence[str] = (),
) -> str:
    """A card of sentences and captioned tables. All text is escaped; empty tables are left out."""
    shown = []
    for caption, table in (tables or {}).items():
        if table.empty:
            continue
        header, rows = table_text(table, _ROWS_SHOWN)
        shown.append((caption, header, rows, len(table) - len(rows)))
    return _template().render(
        prose=prose,
        title=title,
        subtitle=_unbroken(subtitle),
        lines=lines,
        tables=shown,
        problems=[message_parts(problem) for problem in problems[:_PROBLEMS_SHOWN]],
        more_problems=len(problems[_PROBLEMS_SHOWN:]),
        assumptions=list(assumptions),
    )
