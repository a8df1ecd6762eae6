"""How a game plays for someone who pursues its goals: its pace, its walls and its best plan."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.economy.strategy.answers import PLAYERS, RUNS
from balance.economy.strategy.timeline import BestPlan
from balance.formatting import counted, number
from balance.plots import inputs
from balance.plots.drawing import shapes
from balance.plots.drawing.frame import GREEN, ORANGE, PURPLE, VERMILION, Frame, Heading, Key
from balance.plots.drawing.rows import (
    Ranking,
    RowChart,
    Scale,
    baseline_key,
    draw_ranking,
    row_limit,
    target_key,
)
from balance.plots.drawing.text import MISSED, told_apart
from balance.plots.tidy import Tidy, brief, compared, drawn_from, measures
from balance.result import Result

_BAND = "80 % of runs"
_WALLS = 8
_MOST_ROWS = 30


def _pacing(game: object) -> Tidy:
    """A result has one player. An economy is played by all three."""
    if isinstance(game, Result):
        goals = inputs.economy_result(game).goals
        goals = goals.assign(goal=goals.index, player="", name=goals.index)
    else:
        goals = inputs.economy(game).pacing(progress=False).reset_index()
        goals["name"] = goals["goal"] + ": " + goals["player"].map(PLAYERS)
        goals = goals.set_index("name", drop=False).rename_axis(None)
    data = measures(goals, {"tick": "reached_tick", "reached": "reached_rate"})
    data = data.assign(p10=goals["p10"], median=goals["median"], p90=goals["p90"])
    spread, targets = Tidy("", data).spread("tick"), inputs.economy(game).targets

    def tick(id: str) -> str:
        mean, low, high = spread.loc[id]
        return f"{MISSED} never" if math.isnan(mean) else brief(mean, low, high, share=False)

    own = _own_player(game)
    judged = goals.loc[goals["player"].isin(["", own]), "goal"].items()
    bounds = {id: targets.get(f"reached_tick.{goal}") for id, goal in judged}
    return Tidy(
        "When each goal is reached",
        data,
        "tick",
        shares=["reached"],
        words={"tick": tick},
        targets={id: each for id, each in bounds.items() if each},
    )


def _own_player(game: object) -> str:
    player = inputs.economy(game).scenario.player
    return (player and player.bot) or ""


@drawn_from(_pacing)
def pacing(game: object, *, ax: Axes | None = None, baseline: object = None) -> Axes:
    """When each goal is reached by the best plan, the sensible player and the careless one.

    Given a result in place of an economy, it shows that result's own player, and searches nothing.
    """
    economy, frame = inputs.economy(game), Frame(ax)
    title, theme = "Pacing: when each goal is reached", frame.theme
    if not economy.setup.goals:
        return frame.say(Heading(title), "This scenario has no [[goal]].")
    table = compared(_pacing, game, baseline)
    data, end = table.data, economy.setup.ticks
    if isinstance(game, Result):
        footnote, colours = inputs.footnote(game), [theme.main] * len(data)
    else:
        footnote = (
            f"{economy.name}: up to {RUNS} runs each, seed 0, 95 % intervals. The best plan "
            "pursues one goal; the two players meet the goals in order."
        )
        colours = [GREEN, theme.main, PURPLE] * len(economy.setup.goals)
    median, first, last = (np.minimum(data[column], end) for column in ("median", "p10", "p90"))
    never = np.isinf(data["median"])
    middle = Key("half of the runs", theme.text, marker="o")
    legend = [middle, Key(_BAND, theme.tint(theme.main, 0.6))] * bool((first < last).any())
    legend += [Key("most runs never reach it", VERMILION, hatch="////")] * bool(never.any())
    legend += [target_key(frame)] * bool(table.targets)
    bounds = [table.targets.get(id) for id in data.index]
    before = [] if table.baseline is None else table.baseline.data["median"].reindex(data.index)
    legend += [baseline_key(frame)] * bool(len(before))
    columns = {name: list(map(table.cell(name), data.index)) for name in ("tick", "reached")}
    columns["target"] = list(map(table.judged, data.index))
    reach = [*last, *before, *(edge for each in bounds if each for edge in (each.low, each.high))]
    heading, scale = Heading(title, "", footnote, legend), Scale.around(reach, "tick")
    names, steady = list(data["name"]), baseline is not None
    chart = RowChart(frame, heading, names, columns, scale, name_room=0.36, steady=steady)

    chart.targets(bounds, target_key(frame))
    if len(before):
        chart.behind(np.minimum(before, end))
    tints = [theme.tint(each, 0.6) for each in colours]
    chart.bars(median.where(~never), tints, "way", thickness=0.12)
    chart.bars(last.where(~never), tints, "band", starts=first)
    chart.bars(median.where(never), VERMILION, "never", hatch="////")
    chart.marks(median.where(~never), middle)
    return frame.ax


def _played(game: object) -> Result:
    """A result as it is; an economy as its own player plays it, or else the sensible one."""
    if isinstance(game, Result):
        return inputs.economy_result(game)
    economy = inputs.economy(game)
    return (economy if economy.scenario.player else economy.played_by(bot="greedy")).simulate(RUNS)


def _walls(game: object) -> Tidy:
    result = inputs.economy_result(_played(game))
    waits, names = result.walls, result.buildings["name"].to_dict()
    waits = waits.set_axis(waits["building"] + " " + waits["copy"].astype(str))
    copies = waits["copy"].map(lambda copy: f" no. {copy}" * (copy > 1))
    keys = result.model.catalogue.keys
    causes = [cause if cause in keys else names.get(cause, cause) for cause in waits["waited_for"]]
    ends = [" (never bought)" * (rate < 0.5) for rate in waits["bought_rate"]]
    waits = waits.assign(name=waits["building"].map(told_apart(names)) + copies, cause=causes)
    waits["cause"] += pd.Series(ends, waits.index, str)
    columns = {"wait": "waited", "from tick": "since", "in runs": "rate", "waited for": "cause"}
    return Tidy(
        "Every wait for a purchase",
        measures(waits, columns),
        "wait",
        ["in runs"],
        score=waits["waited"] * waits["rate"],
    )


@drawn_from(_walls)
def walls(
    game: object, *, ax: Axes | None = None, baseline: object = None, rows: int | None = None
) -> Axes:
    """The player's longest waits between two purchases, and what it waited for."""
    result, frame = _played(game), Frame(ax)
    table = compared(_walls, result, baseline)
    heading = Heading("Walls: the longest waits for a purchase", "", inputs.footnote(result))
    if table.data.empty:
        return frame.say(heading, "No player waited for a purchase in these runs.")
    columns = [
        "wait",
        "from tick",
        *["in runs"] * bool((table.data["in runs"] < 1).any()),
        "waited for",
    ]
    ranking = Ranking(table, columns, "ticks since the purchase before", usual_rows=_WALLS)
    return draw_ranking(frame, heading, ranking, rows)


def _steps(plan: object) -> Tidy:
    steps = inputs.made_by(plan, BestPlan, "economy.best_plan()").steps
    columns = {"tick": "tick", "waited": "waited", "waited for": "waited_for"}
    return Tidy("Every purchase", measures(steps, columns))


@drawn_from(_steps)
def best_plan(plan: object, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """A timeline of the plan: a row for each building, and a dot for each copy that is bought."""
    best, frame = inputs.made_by(plan, BestPlan, "economy.best_plan()"), Frame(ax)
    title, footnote = f"The best plan for {best.goal}", f"{best.model.name}. {best.method}"
    if not best.plan:
        return frame.say(Heading(title, "", footnote), best.verdict)
    steps, theme = best.steps, frame.theme
    order = list(dict.fromkeys(best.plan))
    shown = order[: row_limit(frame, rows, _MOST_ROWS)]
    steps = steps[steps["building"].isin(shown)]
    kinds = steps.groupby("building", sort=False)
    longest = (
        steps.sort_values("waited", ascending=False, kind="stable").groupby("building").head(1)
    )
    waits = {
        step.building: f"{round(step.waited):,}"
        + f" for {best.named(step.waited_for)}" * bool(step.waited_for)
        for step in longest.itertuples()
        if step.waited >= 0.5
    }
    columns = {
        "bought": [f"{count:,}" for count in kinds.size()],
        "first tick": list(map(number, kinds["tick"].min())),
        "longest wait": [waits.get(name, "") for name in shown],
    }
    paid = Key("bought", theme.text, marker="o")
    saving, building = (
        Key("waiting for it", theme.tint(ORANGE, 0.6)),
        Key("being built", theme.tint(theme.main, 0.6)),
    )
    legend = [saving, paid, building, Key("goal", theme.quiet, line="--")]
    more = f" {counted(len(order) - len(shown), 'later building')} not drawn." * (order != shown)
    heading = Heading(title, best.verdict + more, footnote, legend)
    names = list(told_apart(kinds["name"].first().to_dict()).values())
    chart = RowChart(
        frame, heading, names, columns, Scale.around([best.tick, *steps["tick"]], "tick")
    )

    y, tick = steps["building"].map(shown.index).to_numpy(float), steps["tick"]
    ready = tick + [best.model.rules.blueprints[name].build_ticks for name in steps["building"]]
    shapes.boxes(frame.ax, (tick, ready), (y - 0.25, y + 0.25), building.colour, "building")
    shapes.boxes(
        frame.ax, (tick - steps["waited"], tick), (y - 0.12, y + 0.12), saving.colour, "waiting"
    )
    edge = {"markeredgecolor": theme.background, "markeredgewidth": 0.5, "markersize": 4.5}
    shapes.markers(frame.ax, tick, y, paid.marker, paid.colour, "bought", **edge)
    chart.rule(best.tick, "--", "goal")
    return frame.ax


def _values(values: object) -> Tidy:
    table = inputs.table_from(values, "economy.building_values()", ["bought", "delay", "instead"])
    names = table["name"].to_dict()
    instead = [", ".join(names.get(each, each) for each in others) for others in table["instead"]]
    needed = np.isinf(table["delay"])
    data = measures(table, {"delay": "delay", "bought": "bought"}, **{"bought instead": instead})

    def delay(id: str) -> str:
        return (
            "needed" if needed[id] else brief(*table.loc[id, ["delay", "low", "high"]], share=False)
        )

    # What the goal needs is no choice, and comes after all that is.
    score = (table["delay"] + (table["bought"] > 0)).where(~needed, 0.5)
    return Tidy("What each building is worth", data, "delay", words={"delay": delay}, score=score)


@drawn_from(_values)
def building_values(values: object, *, ax: Axes | None = None, rows: int | None = None) -> Axes:
    """The ticks that the best plan loses without each building."""
    table, frame = _values(values), Frame(ax)
    facts = inputs.made_by(values, pd.DataFrame, "economy.building_values()").attrs
    sure = (
        "Each plan is proved best."
        if facts.get("proved")
        else "From the best plans found, not proved."
    )
    title = f"What each building is worth for {facts.get('goal', 'the goal')}"
    heading = Heading(title, facts.get("verdict", ""), f"{facts.get('game', 'Searched')}. {sure}")
    if not (bought := min(int((table.data["bought"] > 0).sum()), _MOST_ROWS)):
        return frame.say(heading, facts.get("verdict", "The best plan buys nothing."))
    ranking = Ranking(table, ["delay", "bought", "bought instead"], "ticks lost without it")
    return draw_ranking(frame, heading, ranking, rows or row_limit(frame, None, bought))
