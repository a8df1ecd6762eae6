"""Loops that cannot start, and loops that give more than they take."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from balance.economy.analysis.matrix import net_matrix
from balance.economy.analysis.plan import Plan, in_words
from balance.economy.analysis.startable import never_starting
from balance.economy.spec import Building
from balance.findings import Finding
from balance.formatting import listing, number

# A smaller share of a loop's flow is the rounding of amounts to six decimals.
_LEAST_GAIN = 1e-5
_LOOPS_PER_TANGLE = 5
_WAITS_SHOWN = 6


def loops_that_cannot_start(plan: Plan) -> Iterable[Finding]:
    """Buildings that wait for one another's output, or for their own."""
    stuck = never_starting(plan, plan.setup.buildings)
    for members, keys in _tangles(plan, stuck):
        # A loop that only waits for something outside itself is not the cause.
        waiting = never_starting(plan, members, among=keys)
        if not waiting:
            continue
        waits = [
            f"{plan.title(name)} waits for {listing(sorted(lacking))}"
            for name, lacking in waiting.items()
        ]
        shown = "; ".join(waits[:_WAITS_SHOWN] + ["and so on"] * (len(waits) > _WAITS_SHOWN))
        first = _best_to_start(plan, waiting)
        costs, needs = plan.types[first].amounts("cost"), plan.needs(first)
        paid = plan.is_paid(first)
        seed = {key: needs.get(key, 0) + paid * costs.get(key, 0) for key in sorted(waiting[first])}
        message = (
            f"A loop cannot start, as it needs its own output. In it, {shown}. "
            f"Put at least {in_words(seed)} in [start], which lets {plan.title(first)} take a "
            "first turn, or add a producer outside the loop."
        )
        file = plan.setup.file or plan.types[first].file
        yield Finding("warning", "loop-cannot-start", listing(waiting, 3), message, file)


def _best_to_start(plan: Plan, waiting: Mapping[str, set[str]]) -> str:
    """The building that lacks the fewest keys, and whose output the most others wait for."""
    awaited = Counter(key for keys in waiting.values() for key in keys)

    def rank(name: str) -> tuple[int, int]:
        return len(waiting[name]), -sum(awaited[key] for key in plan.types[name].amounts("add"))

    return min(waiting, key=rank)


def something_from_nothing(plan: Plan) -> Iterable[Finding]:
    """Mixes of buildings that return all their inputs and more.

    A building with no input is a source, such as a mine, and is no part of any loop.
    """
    inputs = {
        name: {key for key, amount in building.amounts("sup").items() if amount > 0}
        for name, building in plan.types.items()
    }
    for members, keys in _tangles(plan, inputs):
        closed = [plan.types[name] for name in members if inputs[name] <= keys]
        for _ in range(_LOOPS_PER_TANGLE):
            turns, gains = _free_gain(closed)
            if not gains:
                break
            mix = (f"{number(count)} × {plan.title(name)}" for name, count in turns.items())
            message = (
                f"A loop makes something from nothing. A tick of {listing(mix)} gives back every "
                f"input and {in_words(gains)} more. Unless such growth is meant, lower an output "
                "or add an input from outside the loop."
            )
            file = plan.types[next(iter(turns))].file
            yield Finding("warning", "something-from-nothing", listing(turns, 3), message, file)
            closed = [building for building in closed if building.id not in turns]


def _tangles(plan: Plan, inputs: Mapping[str, set[str]]) -> list[tuple[list[str], set[str]]]:
    """The buildings and keys of each set of loops that run into one another, in data order."""
    graph = nx.DiGraph()
    for name, keys in inputs.items():
        outputs = (key for key, amount in plan.types[name].amounts("add").items() if amount > 0)
        graph.add_edges_from((("key", key), ("building", name)) for key in keys)
        graph.add_edges_from((("building", name), ("key", key)) for key in outputs)
    position = {name: at for at, name in enumerate(inputs)}
    tangles = [
        (
            sorted((name for kind, name in nodes if kind == "building"), key=position.__getitem__),
            {name for kind, name in nodes if kind == "key"},
        )
        for nodes in nx.strongly_connected_components(graph)
        if len(nodes) > 1
    ]
    return sorted(tangles, key=lambda tangle: position[tangle[0][0]])


def _free_gain(buildings: Sequence[Building]) -> tuple[dict[str, float], dict[str, float]]:
    """The counts of the most gainful mix that loses no key, and what it gains."""
    if not buildings:
        return {}, {}
    keys = list(dict.fromkeys(effect.key for each in buildings for effect in each.effects))
    matrix = net_matrix(buildings, keys)
    largest = abs(matrix).max(axis=1).toarray().ravel()
    scaled = sparse.diags_array(1 / np.where(largest > 0, largest, 1)) @ matrix
    best = linprog(
        -scaled.sum(axis=0),
        A_ub=sparse.vstack([-scaled, np.ones((1, len(buildings)))]),
        b_ub=[0] * len(keys) + [1],
    )
    if not best.success or best.x.max() <= 0:
        return {}, {}
    counts = np.where(best.x > 1e-9, best.x, 0)
    counts /= counts[counts > 0].min()
    gains, flows = matrix @ counts, abs(matrix) @ counts
    return (
        {each.id: counts[at] for at, each in enumerate(buildings) if counts[at]},
        {key: gains[at] for at, key in enumerate(keys) if gains[at] > _LEAST_GAIN * flows[at]},
    )
