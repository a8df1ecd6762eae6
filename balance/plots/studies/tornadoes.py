"""Which parameters move a metric most."""

import math

import pandas as pd
from matplotlib.axes import Axes

from balance.formatting import counted, number
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.ranking import signed_text
from balance.plots.drawing.rows import Rows, Scale, row_limit
from balance.plots.drawing.theme import ORANGE
from balance.studies.sensitivities import Sensitivity

_SHIFTS = {"down": -0.18, "up": 0.18}


def tornado(study: object, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """How far the metric moves when each parameter goes down and up, the widest swing first."""
    study = inputs.made_by(study, Sensitivity, "balance.sensitivity()")
    frame, share = Frame(ax), study.is_share(study.metric)
    title, footnote = f"What moves {study.metric}", inputs.study_footnote(study)
    if not (study.table["swing"] > 0).any():
        return frame.say(Heading(title, "", footnote), study.verdict)
    limit = row_limit(frame, rows, 12, 0.25)
    table, rest = study.table.iloc[:limit], study.table.iloc[limit:]
    keys = {"down": Key("lowered", ORANGE, hatch="////"), "up": Key("raised", frame.theme.main)}
    subtitle = " ".join(study.details)
    if len(rest):
        swing = rest["swing"].max() * (100 if share else 1)
        largest = number(swing, swing / 10) + " points" * share
        subtitle += (
            f" The swing of {counted(len(rest), 'other parameter')} is up to about {largest}."
        )
    columns = {"now": [number(value) for value in table["value"]]}
    columns |= {key.label: _effects(table, side, share) for side, key in keys.items()}
    ends = table[[f"{side}_{part}" for side in keys for part in ("effect", "low", "high")]]
    scale = Scale.around(ends, "change, in points" if share else "change", share)
    heading = Heading(title, subtitle, footnote, list(keys.values()))
    chart = Rows(frame, heading, list(table.index), columns, scale, 0.34)
    for side, key in keys.items():
        effects, shift = table[f"{side}_effect"], _SHIFTS[side]
        chart.bars(effects, key.colour, side, thickness=0.34, shift=shift, hatch=key.hatch)
        chart.intervals(table[f"{side}_low"], table[f"{side}_high"], shift)
    return frame.ax


def _effects(table: pd.DataFrame, side: str, share: bool) -> list[str]:
    rows = table[[side, f"{side}_effect", f"{side}_low", f"{side}_high"]].to_numpy(float)
    return [
        "" if math.isnan(value) else f"at {number(value)}: {signed_text(effect, low, high, share)}"
        for value, effect, low, high in rows
    ]
