"""The purchases of played runs, read from their market."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from balance.economy.engine.kernels.market import NOTHING, PLAYER, RECEIPT, Market
from balance.economy.engine.kernels.tables import Table
from balance.economy.rules import Rules


class Receipts(NamedTuple):
    """In the order of each run. Its last may be a wait that did not end."""

    runs: NDArray[np.int64]
    rows: Table
    bought: NDArray[np.bool_]


def receipts_of(market: Market, numbers: NDArray[np.int64]) -> Receipts:
    """`numbers` has a number for the run in each lane."""
    runs = np.asarray(market.runs)[: len(numbers)]
    counts = runs["receipts"]
    most = counts.max()
    rows = np.zeros((len(runs), most + 1), RECEIPT)
    rows[:, :most] = market.receipts[: len(runs), :most]
    rows["tick"][:, most], rows["waited"][:, most] = (
        runs["stopped"],
        runs["stopped"] - runs["since"],
    )
    rows["ware"][:, most], rows["obstacle"][:, most] = runs["wanted"], runs["obstacle"]
    rows["buyer"][:, most] = PLAYER
    kept = np.arange(most + 1) < counts[:, None]
    kept[:, most] = runs["wanted"] != NOTHING
    lanes, places = np.nonzero(kept)
    return Receipts(numbers[lanes], rows[kept], places < most)


def purchases_table(rules: Rules, receipts: Iterable[Receipts]) -> pd.DataFrame:
    empty = Receipts(np.zeros(0, np.int64), np.zeros(0, RECEIPT), np.zeros(0, bool))
    runs, rows, bought = map(np.concatenate, zip(empty, *receipts, strict=True))
    buildings = tuple(rules.blueprints)
    # The last name of a list is that of the position -1.
    buyers = (*(event.label for event in rules.events), "player")
    obstacles = (*rules.setup.catalogue.keys, *buildings, "")
    return pd.DataFrame(
        {
            "run": runs,
            "tick": rows["tick"].astype(np.int64),
            "building": pd.Index(buildings, dtype=str).take(rows["ware"]),
            "buyer": pd.Index(buyers, dtype=str).take(rows["buyer"]),
            "waited": rows["waited"].astype(np.int64),
            "waited_for": pd.Index(obstacles, dtype=str).take(rows["obstacle"]),
            "bought": bought,
        }
    )
