"""Rows into a DataFrame that keeps its columns and their types even when empty."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd


def table(
    rows: Iterable[Sequence[Any]], columns: Mapping[str, Any], index: str | None = None
) -> pd.DataFrame:
    """`columns` maps names to types. With `index`, each row begins with its label."""
    types = {index: str, **columns} if index else columns
    values = list(zip(*rows, strict=True)) or [()] * len(types)
    series = {
        name: pd.Series(list(column), dtype=kind)
        for (name, kind), column in zip(types.items(), values, strict=True)
    }
    frame = pd.DataFrame(series)
    return frame.set_index(index) if index else frame
