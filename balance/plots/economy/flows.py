"""What flows from building to building, in a plan or in play: a Sankey picture."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from balance.economy.planning.plans import total
from balance.errors import DataError
from balance.formatting import counted, number, rounded
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading
from balance.plots.drawing.network import RIBBON_GAP, WIDE, draw_network, laid_out
from balance.plots.drawing.text import told_apart
from balance.plots.graphs import Graph, GraphLink, GraphNode
from balance.plots.tidy import Tidy, drawn_from

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

_THINNEST, _USUAL, _THICKEST = 0.014, 0.14, 0.28  # inches
_USUAL_FLOW = 0.85  # the quantile that is drawn at the usual width
_BALANCED = 0.005  # a smaller share of a resource's flow is no input or output of the whole
_MOST_NODES = 200


class _Producer(NamedTuple):
    name: str
    copies: float  # 0 if they change during a run
    made: Mapping[str, float]
    used: Mapping[str, float]


def _planned(plan: pd.DataFrame) -> Iterator[_Producer]:
    if "flows" not in plan.attrs:
        fix = "Pass what economy.ratios() or economy.most() returns, or a result."
        raise DataError("this table is not a plan", fix=fix)
    rates: dict[tuple[str, str, str], dict[str, float]] = defaultdict(dict)
    for flow in plan.attrs["flows"]:
        rates[flow["building"], flow["recipe"], flow["direction"]][flow["key"]] = flow["rate"]
    names, twice = told_apart(plan["name"].to_dict()), plan.index[plan.index.duplicated()]
    for id, recipe, copies in plan[["recipe", "count"]].itertuples():
        name = f"{names[id]}: {recipe}" if recipe and id in twice else names[id]
        yield _Producer(name, copies, rates[id, recipe, "out"], rates[id, recipe, "in"])


def _played(result: "EconomyResult") -> Iterator[_Producer]:
    """Each resource's measured flow, shared among the buildings by what their work would give."""
    rules, buildings = result.rules, result.buildings
    names, steps = told_apart(buildings["name"].to_dict()), []
    worked = buildings["ok_turns"].to_dict()
    for id in rules.setup.buildings:
        units = rules.units_of(id)
        ways = [rules.rates(unit, mode) for unit in units for mode in unit.modes]
        share = worked[id] / len(ways) / len(units[0].lines)
        sides = [total((amounts, share) for amounts in side) for side in zip(*ways, strict=True)]
        steady = not any(unit.is_paid or len(unit.entry.levels) > 1 for unit in units)
        copies = sum(unit.entry.count.middle for unit in units) * steady
        steps.append(_Producer(names[id], copies, *sides))
    made, used = (result.resources[f"{side}_per_tick"].to_dict() for side in ("made", "used"))
    weights = total((step.made, 1) for step in steps), total((step.used, 1) for step in steps)
    for step in steps:
        yield step._replace(
            made={key: made[key] * x / weights[0][key] for key, x in step.made.items() if x},
            used={key: used[key] * x / weights[1][key] for key, x in step.used.items() if x},
        )


def _routed(steps: list[_Producer]) -> Iterator[tuple[Hashable, Hashable, str, float]]:
    """`tail, head, resource, rate`. A resource is a node if it comes in, goes out or mixes."""
    makers: dict[str, dict[Hashable, float]] = defaultdict(dict)
    users: dict[str, dict[Hashable, float]] = defaultdict(dict)
    for position, step in enumerate(steps):
        for key in {**step.used, **step.made}:
            if net := step.made.get(key, 0) - step.used.get(key, 0):
                (makers if net > 0 else users)[key]["step", position] = abs(net)
    for key in {**users, **makers}:
        tails, heads = makers[key], users[key]
        made, used = sum(tails.values()), sum(heads.values())
        if abs(made - used) > _BALANCED * max(made, used):
            (heads if made > used else tails)["out" if made > used else "in", key] = abs(
                made - used
            )
        if len(tails) > 1 and len(heads) > 1:
            yield from ((tail, ("mixed", key), key, rate) for tail, rate in tails.items())
            yield from ((("mixed", key), head, key, rate) for head, rate in heads.items())
        else:
            yield from ((a, b, key, min(tails[a], heads[b])) for a in tails for b in heads)


def _amount(value: float) -> str:
    return number(value if value >= 100 else rounded(value, 3))


@inputs.shared
def flow_graph(data: object) -> Graph:
    """The buildings of a plan or a result, joined by ribbons as wide as their flows."""
    is_plan = isinstance(data, pd.DataFrame)
    steps = list(
        _planned(data) if isinstance(data, pd.DataFrame) else _played(inputs.economy_result(data))
    )
    flows = list(_routed(steps))
    usual = float(np.quantile([rate for *_, rate in flows] or [1], _USUAL_FLOW))
    links = []
    ends: dict[Any, tuple[list[GraphLink], list[GraphLink]]] = defaultdict(lambda: ([], []))
    through: dict[Any, float] = defaultdict(float)
    for tail, head, key, rate in flows:
        width = min(max(_USUAL * rate / usual, _THINNEST), _THICKEST)
        links.append(GraphLink(tail, head, amount=f"{_amount(rate)} {key} a tick", width=width))
        for side, end in enumerate((head, tail)):
            ends[end][side].append(links[-1])
            through[end] += rate

    def node(id: tuple[str, Any]) -> GraphNode:
        kind, which = id
        via = [link.tail for link in ends[id][0]]
        height = max(sum(link.width for link in side) for side in ends[id])
        if kind == "step":
            step = steps[which]
            text = f"{_amount(step.copies)} × {step.name}" if step.copies else step.name
            details = [
                f"{_amount(x)} {'a tick' if key == step.name else key}"
                for key, x in step.made.items()
            ]
            return GraphNode(text, "step", details, via=via, width=0.85, height=height)
        spare = kind == "out" and any(which in step.used for step in steps)
        rate = [
            f"{_amount(through[id] / (1 + (kind == 'mixed')))} {'left over' if spare else 'a tick'}"
        ]
        return GraphNode(
            which, "source" if kind == "in" else "thing", rate, via=via, width=0.85, height=height
        )

    outside = "from outside" if is_plan else "from outside or from stock"
    return Graph(
        {id: node(id) for id in ends},
        links,
        {"source": outside, "step": "building", "thing": "resource"},
    )


def _flows(data: object) -> Tidy:
    table = flow_graph(data).table()
    return replace(table, caption="Every flow", data=table.data.drop(columns="link"))


@drawn_from(_flows)
def flow(data: object, *, ax: Axes | None = None) -> Axes:
    """The flows of a plan from `economy.ratios()`, or the mean flows of a result, in each tick."""
    graph = flow_graph(data)
    footnote = "A ribbon's width follows its amount, within limits."
    if not isinstance(data, pd.DataFrame):
        shared = "Means, shared among the buildings by the time that they worked."
        footnote = inputs.footnote(inputs.economy_result(data), f"{shared} {footnote}")
    heading = Heading("What flows in a tick", "", footnote)
    if not 0 < len(graph.nodes) <= _MOST_NODES:
        many = f"{counted(len(graph.nodes), 'node')} are too many to draw; see this plot's table."
        return Frame(ax).say(heading, many if graph.nodes else "Nothing flows.")
    frame = Frame(ax, max(WIDE, laid_out(graph, RIBBON_GAP).size[0] + 0.3))
    return draw_network(frame, heading, graph, RIBBON_GAP)
