"""Before and after: a comparison, and a tuning."""

import numpy as np
from matplotlib.axes import Axes

from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.ranking import Ranking, brief, draw_ranking
from balance.plots.drawing.rows import Rows, Scale, row_limit, target_key, target_text, worst_first
from balance.plots.drawing.theme import VERMILION
from balance.studies.comparison import Comparison
from balance.studies.tuning.result import Tuning
from balance.targets import Bounds


def comparison(study: object, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """The metrics with a target, then those that moved beyond noise, the largest change first."""
    study = inputs.made_by(study, Comparison, "balance.compare()")
    frame = Frame(ax)
    heading = Heading("What the change moved", study.verdict, inputs.study_footnote(study))
    targets = {**study.before.targets, **study.after.targets}
    table = study.table[study.table["significant"] | study.table.index.isin(list(targets))]
    if table.empty:
        return frame.say(heading, " ".join([study.verdict, *study.details]))
    # So that they fit on one scale with the rates, amounts are set against their larger value.
    larger = table[["before", "after"]].abs().max(axis=1).replace(0, 1)
    unit = larger.mask(np.array([study.is_share(metric) for metric in table.index]), 1)
    bars = table[["difference", "low", "high"]].div(unit, axis=0)
    missed = table.index.isin(study.targets.index[~study.targets["after_met"]])

    score = table["size"].fillna(0) + table.index.isin(list(targets))

    def versions(metric: str) -> str:
        row = table.loc[metric]
        error = (row["high"] - row["low"]) / 2
        return " → ".join(
            study.value_text(metric, row[side], error) for side in ("before", "after")
        )

    def change(metric: str) -> str:
        row = table.loc[metric]
        return row["note"] or study.difference_text(metric, *row[["difference", "low", "high"]])

    def judged(metric: str) -> str:
        return target_text(targets.get(metric), table.at[metric, "after"], study.is_share(metric))

    ranking = Ranking(
        bars.assign(mean=bars["difference"], name=table.index, score=score, alarm=missed),
        "",
        columns={"target": judged, "change": change, "before → after": versions},
        keep=list(targets),
        axis="rates: in points; amounts: of the larger value",
    )
    return draw_ranking(frame, heading, ranking, rows)


def tuning(study: object, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """Each target's metric before and after the tuning, against the range that it allows."""
    study = inputs.made_by(study, Tuning, "balance.tune()")
    frame, table = Frame(ax), study.table
    trouble = 2 * ~table["met"] + ~table["before_met"]
    shown, rest = worst_first(trouble, row_limit(frame, rows))
    table = table.loc[shown]
    others = f" {len(rest):,} more targets are not shown." * bool(rest)
    heading = Heading(
        "Tuning: each target before and after",
        study.verdict,
        f"{inputs.study_footnote(study)} Each row has its own scale.{others}",
        [Key("before", frame.theme.baseline), Key("after", frame.theme.main), target_key(frame)],
    )
    shares = [study.is_share(metric) for metric in table.index]
    bounds = [study.targets[metric] for metric in table.index]

    def words(*columns: str) -> list[str]:
        values = table[list(columns)].to_numpy(float)
        return [brief(*row, share=share) for row, share in zip(values, shares, strict=True)]

    columns = {
        "before": words("before", "before_low", "before_high"),
        "after": words("mean", "low", "high"),
        "target": list(map(target_text, bounds, table["mean"], shares)),
    }
    values = table[["before", "before_low", "before_high", "mean", "low", "high", "min", "max"]]
    scaled = values.div(values.abs().max(axis=1).replace(0, 1), axis=0)
    chart = Rows(frame, heading, list(table.index), columns, Scale.around(scaled), 0.38)
    frame.ax.xaxis.set_visible(False)
    chart.targets([_bounds(*row) for row in scaled[["min", "max"]].to_numpy()], target_key(frame))
    colours = [frame.theme.main if met else VERMILION for met in table["met"]]
    chart.bars(scaled["before"], frame.theme.baseline, "baseline", thickness=0.32, shift=-0.18)
    chart.bars(scaled["mean"], colours, thickness=0.32, shift=0.18)
    chart.intervals(scaled["before_low"], scaled["before_high"], -0.18)
    chart.intervals(scaled["low"], scaled["high"], 0.18)
    return frame.ax


def _bounds(least: float, most: float) -> Bounds:
    return Bounds(min=None if np.isnan(least) else least, max=None if np.isnan(most) else most)
