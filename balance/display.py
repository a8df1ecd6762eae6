"""The tidy summary that an object shows when it ends a notebook cell."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING

import pandas as pd
from markupsafe import Markup, escape

from balance.formatting import NO_VALUE, exact, number, whole_if_possible

if TYPE_CHECKING:
    from jinja2 import Template

_ROWS_SHOWN = 12
_MOST_ROWS = 500  # a notebook is saved with all that it shows
_PROBLEMS_SHOWN = 5

# The classes keep MathJax away from a `$` in a name. Colours are inherited, to suit any theme.
_CARD = """\
{% set plain = "text-align:left;padding-right:1em" %}
{% macro table(header, rows) %}<table style="margin:.3em 0;table-layout:auto">
<thead><tr>{% for cell in header %}<th style="{{ plain }}">{{ cell }}</th>{% endfor %}</tr>
</thead><tbody>{% for row in rows %}
<tr>{% for cell in row %}<td style="{{ plain }}">{{ cell }}</td>{% endfor %}</tr>{% endfor %}
</tbody></table>{% endmacro %}
{% macro findings(rows) %}{% for row in rows %}
<div style="margin-top:.6em"><b>{{ prose(row.problem) }}</b> {{ prose(row.reason) }}
<small style="opacity:.7">{{ severity_text(row.severity) }} · {{ row.code }}</small>
{% if row.fix or row.changes %}<div>→ {{ prose(row.fix) }}
{% if row.changes %}<code>{{ replace_call(row.changes) }}</code>{% endif %}</div>{% endif %}
</div>{% endfor %}{% endmacro %}
{% macro folded(title) %}<details style="margin-top:.5em">
<summary style="cursor:pointer;opacity:.7">{{ title }}</summary>{{ caller() }}</details>
{% endmacro %}
<div class="tex2jax_ignore mathjax_ignore" style="max-width:62em;line-height:1.45;
 border-left:3px solid #0072b2;padding:.2em 0 .2em .9em">
<div style="font-weight:600;font-size:1.1em">{{ title }}</div>
{% if subtitle %}<div style="opacity:.7">{{ subtitle }}</div>{% endif %}
{% for line in lines %}<div style="margin-top:.35em">{{ prose(line) }}</div>{% endfor %}
{% for caption, header, rows, total in tables %}
{% if caption %}<div style="margin-top:.7em;font-weight:600">{{ caption }}</div>{% endif %}
{{ table(header, rows[:rows_shown]) }}
{% if total > rows_shown %}{% call folded((total - rows_shown) ~ " more") %}
{{ table(header, rows[rows_shown:]) }}
{% if total > rows|length %}The DataFrame has all {{ total }} rows.{% endif %}
{% endcall %}{% endif %}
{% endfor %}
{{ findings(problems[:problems_shown]) }}
{% if problems[problems_shown:] %}{% call folded(problems[problems_shown:]|length ~ " more") %}
{{ findings(problems[problems_shown:]) }}{% endcall %}{% endif %}
{% if assumptions %}{% call folded("Assumed (" ~ assumptions|length ~ ")") %}
<ul>{% for line in assumptions %}<li>{{ prose(line) }}</li>{% endfor %}</ul>{% endcall %}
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


def severity_text(severity: str) -> str:
    """What readers call a finding of this severity."""
    return "note" if severity == "info" else severity


def replace_call(changes: Mapping[str, float]) -> str:
    """The call that makes these changes, as it would be typed."""
    values = {str(name): whole_if_possible(value) for name, value in changes.items()}
    return f".replace({json.dumps(values, ensure_ascii=False)})"


def data_text(value: object) -> str:
    """A value of the game's own data as text, unrounded."""
    return exact(value) if isinstance(value, float) else cell_text(value)


def cell_text(value: object) -> str:
    """One table cell as text."""
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA:
        return NO_VALUE
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, float):
        return number(value)
    if isinstance(value, list | tuple):
        return ", ".join(map(cell_text, value))
    return str(value)


def table_text(table: pd.DataFrame, most_rows: int) -> tuple[list[str], list[tuple[str, ...]]]:
    """The header and the first rows as text. A named index is a column."""
    top = table.head(most_rows).reset_index(drop=table.index.names == [None], allow_duplicates=True)
    columns = (map(cell_text, column.tolist()) for _, column in top.items())
    return [str(column) for column in top.columns], list(zip(*columns, strict=True))


def summary_html(
    title: str,
    subtitle: str = "",
    lines: Iterable[str] = (),
    tables: Mapping[str, pd.DataFrame] | None = None,
    assumptions: Iterable[str] = (),
    problems: pd.DataFrame | None = None,
) -> str:
    """A card of sentences, captioned tables and findings. What is long is folded.

    All text is escaped, and empty tables are left out.
    """
    return _template().render(
        prose=prose,
        replace_call=replace_call,
        severity_text=severity_text,
        title=title,
        subtitle=_unbroken(subtitle),
        lines=lines,
        tables=[
            (caption, *table_text(table, _MOST_ROWS), len(table))
            for caption, table in (tables or {}).items()
            if not table.empty
        ],
        rows_shown=_ROWS_SHOWN,
        problems=[] if problems is None else list(problems.itertuples()),
        problems_shown=_PROBLEMS_SHOWN,
        assumptions=list(assumptions),
    )
