"""Where the new things of an expansion stand among the old."""

from typing import Any

import pandas as pd

from balance.model import Model
from balance.montecarlo.metrics import Metrics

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


def rankings(model: Model[Any], old: Metrics, new: Metrics, summary: pd.DataFrame) -> pd.DataFrame:
    """By metric, every thing of each kind that has new ones, the strongest first.

    `best_rank` and `worst_rank` are where the ends of its interval fall among the others' means.
    """
    tables = []
    for kind, column in model.ranked_by:
        block = new.blocks[column]
        is_new = [metric not in old.positions for metric in block.names]
        if any(is_new):
            nodes = model.graph().nodes
            names = [nodes[kind, id]["name"] for id in block.subjects or ()]
            table = summary.loc[block.names].assign(kind=kind, name=names, new=is_new)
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
