"""Before and after: a comparison, the newcomers of an expansion, and a tuning."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.captions import Captions
from balance.formatting import number
from balance.plots import inputs
from balance.plots.drawing.frame import VERMILION, Frame, Heading, Key
from balance.plots.drawing.rows import (
    ROWS,
    Ranking,
    RowChart,
    Scale,
    draw_ranking,
    row_limit,
    target_key,
    worst_first,
)
from balance.plots.tidy import Cell, Tidy, brief, drawn_from, measures, signed_text, target_text
from balance.studies.comparison import Comparison
from balance.studies.differences import rank_text
from balance.studies.tuning import Tuning
from balance.targets import Bounds

_SIZE = "size"
_OF_EACH_KIND = 3  # rows that are drawn however many targets there are


def _moves(study: object) -> Tidy:
    """What the study's own table leads with, then the unit costs, then all else that moved."""
    study = inputs.made_by(study, Comparison, "balance.compare()")
    targets = {**study.before.targets, **study.after.targets}
    table = study.table[study.table["significant"] | (study.table["about"] != "")]
    rows, captions = table.to_dict("index"), Captions(study.after, study.before)
    ranked = {row.Index: row for row in study.rankings.itertuples() if row.new}

    judged = [
        target_text(targets.get(id), row["after"], study.is_share(id)) for id, row in rows.items()
    ]
    columns = {"before": "before", "after": "after", "change": "difference"}
    names = list(map(captions.metric, rows))
    data = measures(table, columns, name=names, target=judged, about=table["about"])
    data = data.assign(metric=table.index)
    costs, leads = _cost_rows(study), data["about"] != ""
    if len(costs):
        data = pd.concat([data[leads], costs, data[~leads]]).fillna({"target": "", "metric": ""})

    def side(column: str) -> Cell:
        def words(id: str) -> str:
            if id not in rows:
                return number(data.at[id, column])
            if id in ranked:
                return study.ranked_text(ranked[id]) if column == "after" else "new"
            row = rows[id]
            return study.value_text(id, row[column], (row["high"] - row["low"]) / 2)

        return words

    def change(id: str) -> str:
        if id not in rows:
            exact = data.at[id, "change"]
            return signed_text(exact, exact, exact, share=False)
        if id in ranked:
            new = ranked[id]
            value = study.ranked_text(new).partition(" (")[0]
            return f"{value}, rank {new.rank} of {new.among}"
        row = rows[id]
        return row["note"] or study.difference_text(id, row["difference"], row["low"], row["high"])

    words = {"before": side("before"), "after": side("after"), "change": change}
    return Tidy("Every metric that moved", data, words=words)


def _cost_rows(study: Comparison) -> pd.DataFrame:
    costs, words = study.unit_costs, study.describe_unit_costs()
    names = [f"{product}: {material} in one unit" for product, material in words.index]
    change = dict.fromkeys(
        ["change", "change_low", "change_high"], costs["after"] - costs["before"]
    )
    return costs.assign(name=names, about="unit cost", **change).set_axis(names)


def _bars(study: Comparison, data: pd.DataFrame) -> dict[str, pd.Series]:
    """So that they fit on one scale with the rates, amounts are set against their larger value."""
    is_share = np.array([id in study.table.index and study.is_share(id) for id in data.index])
    unit = data[["before", "after"]].abs().max(axis=1).replace(0, 1).mask(is_share, 1)
    # A new card's lift is a difference already.
    lifts = study.rankings.reindex(data.index[is_share & data["before"].isna()])
    return {
        f"{_SIZE}{end}": (data[f"change{end}"] / unit).fillna(lifts[column].astype(float))
        for end, column in (("", "mean"), ("_low", "low"), ("_high", "high"))
    }


@drawn_from(_moves)
def comparison(study: Comparison, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """Targets, goals, end products, new things and unit costs; then all else that moved."""
    table, frame = _moves(study), Frame(ax)
    heading = Heading(
        "What the change moved", inputs.study_verdict(study), inputs.study_footnote(study)
    )
    data = table.data
    if data.empty:
        said = " ".join([study.verdict, *study.details])
        return frame.say(heading, Captions(study.model).told(said, study.metrics.names))
    firsts = data[data["about"] != ""].groupby("about").head(_OF_EACH_KIND)
    ranking = Ranking(
        replace(table, data=data.assign(**_bars(study, data)), main=_SIZE),
        ["change", "before", "after", "target"],
        "rates: in points; amounts: of the larger value",
        alarms=list(study.targets.index[~study.targets["after_met"]]),
        keep=list(firsts.index),
    )
    return draw_ranking(frame, heading, ranking, rows)


def _targets(study: object) -> Tidy:
    study = inputs.made_by(study, Tuning, "balance.tune()")
    table, captions = study.table, Captions(study.model)
    judged = [
        target_text(study.targets[id], mean, study.is_share(id))
        for id, mean in table["mean"].items()
    ]
    names = list(map(captions.metric, table.index))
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
    chart = RowChart(frame, heading, names, columns, Scale.around(scaled), 0.38)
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


def _ranked(study: object, kind: str = "card") -> Tidy:
    study = inputs.made_by(study, Comparison, "balance.compare()")
    columns = dict(study.after.ranked_by)
    title = (
        columns[inputs.known(kind, columns, "kind of thing")].replace("_", " ") if columns else kind
    )
    table = study.rankings[study.rankings["kind"] == kind]
    ranks, new = list(map(rank_text, table.itertuples())), ["new" * each for each in table["new"]]
    data = measures(table, {title: "mean"}, rank=ranks, status=new)
    points = [title] if any(map(study.is_share, table.index)) else []
    return Tidy(f"Every {kind}", data, title, points=points)


@drawn_from(_ranked)
def newcomers(
    study: Comparison, kind: str = "card", *, ax: Axes | None = None, rows: int | None = None
) -> Axes:
    """The new cards by win lift or, with `kind="matter"`, the new matters by damage."""
    table, frame = _ranked(study, kind), Frame(ax)
    new = list(table.data.index[table.data["status"] != ""])
    heading = Heading(
        f"New {kind}s among the old",
        f"By {table.main}, after the change.",
        inputs.study_footnote(study),
        [Key("new", VERMILION), Key("old", frame.theme.main)] if new else [],
    )
    if not new:
        return frame.say(heading, f"The change adds no {kind}.")
    axis = f"{table.main}, in points" if table.points else f"{table.main} in a match"
    ranking = Ranking(
        table, [table.main, "rank", "status"], axis, alarms=new, keep=new[: ROWS // 2]
    )
    return draw_ranking(frame, heading, ranking, rows)
