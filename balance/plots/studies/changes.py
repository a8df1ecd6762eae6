"""Before and after: a comparison, and a tuning."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from balance.naming import Naming
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.ranking import Ranking, draw_ranking
from balance.plots.drawing.rows import ROWS, Rows, Scale, row_limit, target_key, worst_first
from balance.plots.drawing.theme import VERMILION
from balance.plots.tidy import Cell, Tidy, brief, drawn_from, measures, target_text
from balance.studies.comparison import Comparison
from balance.studies.tuning.result import Tuning
from balance.targets import Bounds

_SIZE = "size"


def _moves(study: object) -> Tidy:
    """The metrics that have a target or that moved, in the order of the study's own table."""
    study = inputs.made_by(study, Comparison, "balance.compare()")
    targets = {**study.before.targets, **study.after.targets}
    table = study.table[study.table["significant"] | study.table.index.isin(list(targets))]
    rows, naming = table.to_dict("index"), Naming(study.after, study.before)

    def side(column: str) -> Cell:
        def words(metric: str) -> str:
            row = rows[metric]
            return study.value_text(metric, row[column], (row["high"] - row["low"]) / 2)

        return words

    def change(metric: str) -> str:
        row = rows[metric]
        return row["note"] or study.difference_text(
            metric, row["difference"], row["low"], row["high"]
        )

    judged = [
        target_text(targets.get(id), row["after"], study.is_share(id)) for id, row in rows.items()
    ]
    columns = {"before": "before", "after": "after", "change": "difference"}
    data = measures(table, columns, name=list(map(naming.metric, rows)), target=judged)
    words = {"before": side("before"), "after": side("after"), "change": change}
    return Tidy("Every metric that moved", data.assign(metric=table.index), words=words)


@drawn_from(_moves)
def comparison(study: Comparison, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """The metrics with a target, and those that moved beyond noise."""
    table, frame = _moves(study), Frame(ax)
    heading = Heading(
        "What the change moved", inputs.study_verdict(study), inputs.study_footnote(study)
    )
    data = table.data
    if data.empty:
        return frame.say(heading, " ".join([inputs.study_verdict(study), *study.details]))
    # So that they fit on one scale with the rates, amounts are set against their larger value.
    larger = data[["before", "after"]].abs().max(axis=1).replace(0, 1)
    unit = larger.mask(np.array([study.is_share(metric) for metric in data.index]), 1)
    bars = {f"{_SIZE}{end}": data[f"change{end}"] / unit for end in ("", "_low", "_high")}
    targeted = data["target"] != ""
    ranking = Ranking(
        replace(
            table, data=data.assign(**bars), main=_SIZE, score=table.scores + len(data) * targeted
        ),
        ["change", "before", "after", "target"],
        "rates: in points; amounts: of the larger value",
        alarms=list(study.targets.index[~study.targets["after_met"]]),
        keep=list(data.index[targeted | data[["before", "after"]].isna().any(axis=1)][: ROWS // 2]),
    )
    return draw_ranking(frame, heading, ranking, rows)


def _targets(study: object) -> Tidy:
    study = inputs.made_by(study, Tuning, "balance.tune()")
    table, naming = study.table, Naming(study.model)
    judged = [
        target_text(study.targets[id], mean, study.is_share(id))
        for id, mean in table["mean"].items()
    ]
    names = list(map(naming.metric, table.index))
    data = measures(table, {"before": "before", "after": "mean"}, name=names, target=judged)

    def side(column: str) -> Cell:
        parts = [column, f"{column}_low", f"{column}_high"]
        return lambda metric: brief(*data.loc[metric, parts], share=study.is_share(metric))

    words = {column: side(column) for column in ("before", "after")}
    return Tidy("Every target", data, words=words, score=2 * ~table["met"] + ~table["before_met"])


@drawn_from(_targets)
def tuning(study: Tuning, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """Each target's metric before and after the tuning, against the range that it allows."""
    targets, frame = _targets(study), Frame(ax)
    shown, rest = worst_first(targets.scores, row_limit(frame, rows))
    table = study.table.loc[shown]
    others = f" {len(rest):,} more targets are not drawn." * bool(rest)
    heading = Heading(
        "Tuning: each target before and after",
        inputs.study_verdict(study),
        f"{inputs.study_footnote(study)} Each row has its own scale.{others}",
        [Key("before", frame.theme.baseline), Key("after", frame.theme.main), target_key(frame)],
    )
    columns = {each: list(map(targets.cell(each), shown)) for each in ("before", "after", "target")}
    values = table[["before", "before_low", "before_high", "mean", "low", "high", "min", "max"]]
    scaled = values.div(values.abs().max(axis=1).replace(0, 1), axis=0)
    names = list(targets.data.loc[shown, "name"])
    chart = Rows(frame, heading, names, columns, Scale.around(scaled), 0.38)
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
