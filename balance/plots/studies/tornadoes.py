"""Which parameters move a metric most."""

import math

import pandas as pd
from matplotlib.axes import Axes

from balance.captions import Captions
from balance.formatting import counted, number
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.rows import RowChart, Scale, row_limit
from balance.plots.drawing.theme import ORANGE
from balance.plots.tidy import Cell, Tidy, drawn_from, signed_text
from balance.studies.sensitivities import Sensitivity

_TITLES = {"down": "lowered", "up": "raised"}
_SHIFTS = {"down": -0.18, "up": 0.18}


def _swings(study: object) -> Tidy:
    study = inputs.made_by(study, Sensitivity, "balance.sensitivity()")
    table, share, captions = study.table, study.is_share(study.metric), Captions(study.model)

    def effect(side: str) -> Cell:
        parts = [side, f"{side}_effect", f"{side}_low", f"{side}_high"]
        return lambda name: _effect(*table.loc[name, parts], share=share)

    data = pd.DataFrame({"name": table.index.map(captions.setting), "now": table["value"]})
    for side, title in _TITLES.items():
        parts = {"": "effect", "_low": "low", "_high": "high"}
        data = data.assign(**{title + end: table[f"{side}_{part}"] for end, part in parts.items()})
    words = {title: effect(side) for side, title in _TITLES.items()}
    return Tidy("Every parameter tried", data.assign(parameter=table.index), words=words)


@drawn_from(_swings)
def tornado(study: Sensitivity, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """How far the metric moves when each parameter goes down and up, the widest swing first."""
    swings, frame, share = _swings(study), Frame(ax), study.is_share(study.metric)
    title = f"What moves {Captions(study.model).metric(study.metric)}"
    footnote = inputs.study_footnote(study)
    if not (study.table["swing"] > 0).any():
        return frame.say(Heading(title, "", footnote), inputs.study_verdict(study))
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
    columns = {
        each: list(map(swings.cell(each), table.index)) for each in ("now", *_TITLES.values())
    }
    ends = table[[f"{side}_{part}" for side in keys for part in ("effect", "low", "high")]]
    scale = Scale.around(ends, "change, in points" if share else "change", share)
    heading = Heading(title, subtitle, footnote, list(keys.values()))
    chart = RowChart(frame, heading, list(swings.data["name"][:limit]), columns, scale, 0.34)
    for side, key in keys.items():
        effects, shift = table[f"{side}_effect"], _SHIFTS[side]
        chart.bars(effects, key.colour, side, thickness=0.34, shift=shift, hatch=key.hatch)
        chart.intervals(table[f"{side}_low"], table[f"{side}_high"], shift)
    return frame.ax


def _effect(value: float, effect: float, low: float, high: float, *, share: bool) -> str:
    return (
        "" if math.isnan(value) else f"at {number(value)}: {signed_text(effect, low, high, share)}"
    )
