"""Which buildings go short, and of what."""

from collections import defaultdict

from matplotlib.axes import Axes

from balance.formatting import counted
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading
from balance.plots.drawing.rows import SLIGHT_SHARE, Ranking, draw_ranking
from balance.plots.drawing.text import told_apart
from balance.plots.tidy import Tidy, compared, drawn_from, measures

_SLIGHT = 0.001  # a second resource that is missing more rarely than this is not named


@inputs.shared
def _rates(result: object) -> Tidy:
    """The buildings of the scenario, and any other that has a target."""
    played = inputs.economy_result(result)
    targets = inputs.targets_on(played, "penurie_rate", played.buildings.index)
    buildings = played.buildings[played.buildings.index.isin({*played.setup.buildings, *targets})]
    missing: dict[str, list[str]] = defaultdict(list)
    for building, key, rate in played.shortages[["building", "key", "rate"]].to_numpy():
        if rate >= _SLIGHT or not missing[building]:
            missing[building].append(key)
    rates = buildings["penurie_rate"]
    missing |= {building: ["never active"] for building in rates.index[rates.isna()]}
    columns = {
        "penurie": "penurie_rate",
        "missing": "missing",
        "working": "uptime",
        "cycles": "cycles",
        "ticks worked": "ok_turns",
        "ticks starved": "penurie_turns",
        "first penurie, tick": "first_penurie",
    }
    return Tidy(
        "Every building",
        measures(buildings.assign(missing=[", ".join(missing[id]) for id in rates.index]), columns),
        "penurie",
        shares=("penurie", "working"),
        # One that was never active is worse off than one that hardly goes short.
        score=rates.fillna(SLIGHT_SHARE),
        targets=targets,
    )


@drawn_from(_rates)
def penurie_rates(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The share of the time that each building is short, and what it lacks, worst first."""
    played = inputs.economy_result(result)
    frame, table = Frame(ax), compared(_rates, played, baseline)
    rates = table.data["penurie"]
    short, inactive = int((rates > 0).sum()), int(rates.isna().sum())
    summary = f"{short:,} of {counted(len(rates), 'building')} went short at least once."
    heading = Heading(
        "Shortage rates: time short of an input",
        summary + f" {inactive:,} never became active." * bool(inactive),
        inputs.footnote(played),
    )
    if inactive == len(rates):
        return frame.say(heading, "No building was ever active. plots.state_shares shows why.")
    ranking = Ranking(table, ["penurie", "missing"], "share of the time short", usual_rows=12)
    return draw_ranking(frame, heading, ranking, rows)


def _shortages(result: object) -> Tidy:
    """Every pair that could be short, so that one which a change has fixed keeps its row."""
    played = inputs.economy_result(result)
    pairs = played.estimate.block("shortage_rate")
    names = told_apart(played.buildings["name"].to_dict())
    labels = [f"{names[building]} lacks {key}" for building, key in pairs.index]
    pairs = pairs.set_axis([f"{building}.{key}" for building, key in pairs.index])
    return Tidy(
        "Every shortage",
        measures(pairs, {"missing": "mean"}, name=labels),
        "missing",
        shares=["missing"],
        score=pairs["mean"],
        targets=inputs.targets_on(played, "shortage_rate", pairs.index),
        sparse=True,
    )


@drawn_from(_shortages)
def shortage_causes(
    result: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """For each building and resource, the share of the time that the building lacked it."""
    played = inputs.economy_result(result)
    frame, table = Frame(ax), compared(_shortages, played, baseline)
    heading = Heading(
        "Shortages: which building lacks what",
        "Every missing resource counts, so one shortage may be in several rows.",
        inputs.footnote(played),
    )
    if table.data.empty:
        return frame.say(heading, "No building ever lacked a resource.")
    ranking = Ranking(table, ["missing"], "share of the time", name_room=0.45)
    return draw_ranking(frame, heading, ranking, rows)
