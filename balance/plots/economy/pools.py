"""How full the pools are."""

from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes

from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.ranking import Ranking, draw_ranking, estimates
from balance.plots.drawing.theme import ORANGE

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult


def pool_saturation(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The share of ticks in which each pool is full, with its waste, its fill and its dry spells.

    The pools that waste the largest share of their inflow come first.
    """
    played, before = inputs.economy_results(result, baseline)
    frame = Frame(ax)
    heading = Heading(
        "Pool saturation: how often each pool is full",
        "The pools that waste most of their inflow come first.",
        inputs.footnote(played, "Dry: ticks in which a building missed it."),
    )
    table, resources = _pools(played), played.resources
    if table.empty:
        return frame.say(heading, "This colony has no pool: every key is a stock, with no cap.")
    ranking = Ranking(
        table,
        "full",
        baseline=before and _pools(before),
        targets=inputs.targets_on(played, "saturation_rate", table.index),
        columns={
            "wasted": estimates(resources, "waste_rate"),
            "dry": estimates(resources, "dry_rate"),
            "mean fill": estimates(resources, "fill"),
        },
        axis="share of ticks full",
        up_to=1,
        mark=Key("share of inflow wasted", ORANGE, marker="D"),
    )
    return draw_ranking(frame, heading, ranking, rows)


def _pools(result: "EconomyResult") -> pd.DataFrame:
    pools = result.resources[result.resources["pool"]]
    waste = pools["waste_rate"]
    score = waste.fillna(0) + 1e-9 * pools["saturation_rate"]
    return inputs.measure(pools, "saturation_rate", mark=waste, score=score)
