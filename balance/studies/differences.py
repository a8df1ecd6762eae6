"""What differs between the data of two models, and where the new things stand among the old."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from balance.display import data_text
from balance.formatting import listing, split_id
from balance.model import Model
from balance.montecarlo.metrics import Metrics

_Row = tuple[str, str, object, object]
_COLUMNS = [
    "kind",
    "name",
    "new",
    "mean",
    "low",
    "high",
    "rank",
    "best_rank",
    "worst_rank",
    "among",
]


def changed_data(before: Model[Any], after: Model[Any]) -> pd.DataFrame:
    """By name: `change` (changed, added or removed), `before` and `after`.

    A building, card, matter or reaction that one side lacks takes one row, not one for each
    of its numbers.
    """
    old, new = _values(before), _values(after)
    rows: list[_Row] = [
        (name, "changed", old[name], value)
        for name, value in new.items()
        if name in old and not _same(old[name], value)
    ]
    rows += [(name, "added", None, value) for name, value in _extra(after, new, before, old)]
    rows += [(name, "removed", value, None) for name, value in _extra(before, old, after, new)]
    table = pd.DataFrame(rows, columns=["name", "change", "before", "after"], dtype=object)
    return table.set_index("name")


def _values(model: Model[Any]) -> dict[str, object]:
    parameters = {name: parameter.value for name, parameter in model.parameter_specs.items()}
    # An edit that loosens a target should not pass for one that meets it.
    targets = {f"targets.{name}": bounds.describe() for name, bounds in model.targets.items()}
    return {**parameters, **model.facts(), **targets}


def _same(one: object, other: object) -> bool:
    """A tuple is an order of things. Who joins or leaves it is told in other rows."""
    if isinstance(one, tuple) and isinstance(other, tuple):
        common = set(one) & set(other)
        return [each for each in one if each in common] == [
            each for each in other if each in common
        ]
    return bool(one == other or (one != one and other != other))


def _extra(
    model: Model[Any], values: Mapping[str, object], other: Model[Any], known: Mapping[str, object]
) -> Iterator[tuple[str, object]]:
    """What `model` has and `other` lacks, gathered under the thing that it belongs to."""
    names = [name for name in values if name not in known]
    if not names:
        return
    things = {str(identifier) for _, identifier in model.graph().nodes - other.graph().nodes}
    parts: dict[str, list[str]] = {}
    for name in names:
        owner, _ = split_id(name, things)
        if not owner:
            yield name, values[name]
        elif _tells(model, name, values[name], owner):
            parts.setdefault(owner, []).append(
                f"{name[len(owner) + 1 :]} {data_text(values[name])}"
            )
    yield from ((owner, listing(part.strip() for part in own)) for owner, own in parts.items())


def _tells(model: Model[Any], name: str, value: object, owner: str) -> bool:
    """Whether a value helps to say what a new thing is. Blanks and the scenario's luck do not."""
    is_luck = name in model.parameter_specs and model.parameter_specs[name].luck
    return value == value and value not in (None, "", 0, owner) and not is_luck


def rankings(model: Model[Any], old: Metrics, new: Metrics, summary: pd.DataFrame) -> pd.DataFrame:
    """By metric, every thing of each kind that has new ones, the strongest first.

    `best_rank` and `worst_rank` are where the ends of its interval fall among the others' means.
    """
    tables = []
    for kind, column in model.ranked_by:
        block, metrics = new.blocks[column], new.names[new.spans[column]]
        is_new = [metric not in old.positions for metric in metrics]
        if any(is_new):
            nodes = model.graph().nodes
            names = [nodes[kind, id]["name"] for id in block.subjects or ()]
            table = summary.loc[metrics].assign(kind=kind, name=names, new=is_new)
            tables.append(_ranked(table.dropna(subset="mean")))
    empty = pd.DataFrame(columns=_COLUMNS, index=pd.Index([], name="metric")).astype({"new": bool})
    return pd.concat(tables)[_COLUMNS] if tables else empty


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    table = table.sort_values("mean", ascending=False, kind="stable")
    rising = table["mean"].to_numpy()[::-1]

    def rank(column: str) -> pd.Series:
        above = len(rising) - rising.searchsorted(table[column], side="right")
        return 1 + above - (table["mean"] > table[column])

    return table.assign(
        rank=rank("mean"), best_rank=rank("high"), worst_rank=rank("low"), among=len(table)
    )


def rank_text(row: Any) -> str:
    """'2 of 25 (1 to 4)', for a row of `rankings`."""
    doubt = f" ({row.best_rank} to {row.worst_rank})" * int(row.best_rank != row.worst_rank)
    return f"{row.rank} of {row.among}{doubt}"
