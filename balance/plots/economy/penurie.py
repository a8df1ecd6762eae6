"""Which buildings go short, and of what."""

from collections import defaultdict
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes

from balance.formatting import counted
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading
from balance.plots.drawing.ranking import SLIGHT_SHARE, Ranking, draw_ranking
from balance.plots.drawing.words import told_apart

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

_SLIGHT = 0.001  # a second key that is missing more rarely than this is not named


def penurie_rates(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The share of its turns that each building misses, and the keys it lacks, the worst first."""
    played, before = inputs.economy_results(result, baseline)
    frame = Frame(ax)
    table = _rates(played)
    short, turnless = int((table["mean"] > 0).sum()), int(table["mean"].isna().sum())
    summary = f"{short:,} of {counted(len(table), 'building')} went short at least once."
    heading = Heading(
        "Penurie: turns missed for want of an input",
        summary + f" {turnless:,} never had a turn." * bool(turnless),
        inputs.footnote(played),
    )
    if turnless == len(table):
        return frame.say(heading, "No building ever had a turn. plots.state_shares shows why.")
    missing: dict[str, list[str]] = defaultdict(list)
    for building, key, rate in played.shortages[["building", "key", "rate"]].to_numpy():
        if rate >= _SLIGHT or not missing[building]:
            missing[building].append(key)
    for building in table.index[table["mean"].isna()]:
        missing[building] = ["never had a turn"]
    ranking = Ranking(
        table,
        "penurie",
        baseline=before and _rates(before),
        targets=inputs.targets_on(played, "penurie_rate", table.index),
        columns={"missing": lambda building: ", ".join(missing[building])},
        axis="share of turns missed",
        usual_rows=12,
    )
    return draw_ranking(frame, heading, ranking, rows)


def _rates(result: "EconomyResult") -> pd.DataFrame:
    """The buildings of the scenario, and any other that has a target."""
    table = inputs.measure(result.buildings, "penurie_rate")
    wanted = {*result.setup.buildings, *inputs.targets_on(result, "penurie_rate", table.index)}
    table = table[table.index.isin(wanted)]
    # One that never had a turn is worse off than one that hardly goes short.
    return table.assign(score=table["mean"].fillna(SLIGHT_SHARE))


def shortage_causes(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """For each building and key, the share of the building's turns in which the key was missing."""
    played, before = inputs.economy_results(result, baseline)
    frame = Frame(ax)
    heading = Heading(
        "Shortages: which building lacks which key",
        "Every missing key counts, so one missed turn may be in several rows.",
        inputs.footnote(played),
    )
    table, earlier = _shortages(played), _shortages(before) if before else None
    seen = table["mean"] > 0
    if earlier is not None:
        seen |= earlier["mean"].reindex(table.index) > 0
    if not seen.any():
        return frame.say(heading, "No building ever lacked a key in its turn.")
    ranking = Ranking(
        table[seen],
        "missing",
        baseline=earlier,
        targets=inputs.targets_on(played, "shortage_rate", table.index[seen]),
        axis="share of the building's turns",
    )
    return draw_ranking(frame, heading, ranking, rows)


def _shortages(result: "EconomyResult") -> pd.DataFrame:
    """Every pair that could be short, so that one which a change has cured keeps its row."""
    table = result.estimate.block("shortage_rate")
    names = told_apart(result.buildings["name"].to_dict())
    pairs = list(table.index)
    table = table.assign(name=[f"{names[building]} lacks {key}" for building, key in pairs])
    return table.set_axis([f"{building}.{key}" for building, key in pairs])
