"""An expansion's new cards or matters among the old."""

from matplotlib.axes import Axes

from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading, Key
from balance.plots.drawing.ranking import Ranking, draw_ranking
from balance.plots.drawing.rows import ROWS
from balance.plots.drawing.theme import VERMILION
from balance.plots.tidy import Tidy, drawn_from, measures
from balance.studies.comparison import Comparison
from balance.studies.newcomers import rank_text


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
