"""Reactions as graphs: a neighbourhood, and a route."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from balance.cards.analysis.reachability import Reachability
from balance.cards.analysis.reachability.routes import cheapest_route
from balance.cards.firing import by_product, by_reactant
from balance.cards.names import card_name, find_matters
from balance.cards.spec import CardSet, Reaction
from balance.formatting import counted
from balance.plots import inputs
from balance.plots.drawing.frame import WIDTH, Frame, Heading, Key
from balance.plots.drawing.network import WIDE, Arrow, Box, draw_network, require_radius
from balance.plots.drawing.rows import MISSED
from balance.plots.drawing.theme import GREEN, ORANGE, VERMILION, Theme
from balance.plots.drawing.words import told_apart

# Its side of the focus (-1 upstream, 0, 1 downstream), its kind and its id. What lies on both
# sides is drawn twice, so that every arrow points to the right.
Node = tuple[int, str, str]

_REACTIONS_A_STEP = 8


def reachability_of(data: object) -> Reachability:
    """A reachability, given as itself, by a game or by a result."""
    return data if isinstance(data, Reachability) else inputs.card_game(data).reachability()


def reaction_graph(
    data: object, focus: str | None = None, radius: int = 1, *, ax: Axes | None = None
) -> Axes:
    """The reactions that yield a matter and those that use it, `radius` reactions deep.

    `focus` is a matter or a reaction, by id or name; by default, the matter in most reactions.
    """
    reach = reachability_of(data)
    require_radius(radius)
    cards = reach.card_set
    centre = _busiest(cards) if focus is None else _find(reach, focus)
    frame = Frame(ax, WIDE if radius > 1 else WIDTH)
    if centre is None:
        return frame.say(Heading("Reactions"), "This game has no reactions.")
    walk = _Walk(reach)
    edges = [edge for side in (-1, 1) for edge in walk.edges(centre, side, radius)]
    nodes = dict.fromkeys([centre, *(node for edge in edges for node in edge)])
    names = told_apart(reach.matters["name"].to_dict())
    boxes = {node: _box(frame.theme, reach, names, node, radius) for node in nodes}
    arrows = [_arrow(frame.theme, boxes, *edge) for edge in edges]

    row = (reach.matters if centre[1] == "matter" else reach.reactions).loc[centre[2]]
    remarks = [
        "It is the matter in most reactions." * (focus is None),
        f"It lies at depth {row['depth']}." if row["reachable"] else f"Blocked: {row['reason']}",
        f"{counted(walk.left_out, 'more reaction')} not shown." * bool(walk.left_out),
        "No reaction yields it or uses it." * (not edges),
    ]
    legend = _legend(frame.theme)
    if any(box.dashed for box in boxes.values()):
        legend.append(Key(f"{MISSED} blocked", VERMILION, line="--"))
    title = f"What leads to {boxes[centre].text}, and what follows from it"
    heading = Heading(title, " ".join(filter(None, remarks)), f"{cards.name}: exact.", legend)
    return draw_network(frame, heading, boxes, arrows)


def _busiest(cards: CardSet) -> Node | None:
    uses = Counter(
        matter
        for reaction in cards.reactions.values()
        for matter in dict.fromkeys((*reaction.reactants, *reaction.products))
        if matter in cards.matters
    )
    return (0, "matter", uses.most_common(1)[0][0]) if uses else None


def _find(reach: Reachability, focus: str) -> Node:
    matters, reactions = reach.matters["name"], reach.reactions["name"]
    is_matter = focus in (*matters.index, *matters)
    if not is_matter and focus in (*reactions.index, *reactions):
        return 0, "reaction", inputs.find(focus, reactions, "reaction")
    return 0, "matter", inputs.find(focus, matters, "matter")


class _Walk:
    """Goes outwards from a focus, taking a few reactions at each step."""

    def __init__(self, reach: Reachability) -> None:
        self.reactions = reach.card_set.reactions
        self.beside = {
            -1: by_product(self.reactions.values()),
            1: by_reactant(self.reactions.values()),
        }
        self.depths = reach.reactions["depth"].dropna().to_dict()
        self.left_out = 0

    def edges(self, centre: Node, side: int, radius: int) -> Iterator[tuple[Node, Node]]:
        """The edges on one side, each from left to right."""
        seen: set[str] = set()
        frontier = [centre]
        if centre[1] == "reaction":
            seen.add(centre[2])
            frontier = self._far_side(self.reactions[centre[2]], side)
            yield from (_directed(centre, matter, side) for matter in frontier)
            radius -= 1
        for _ in range(min(radius, len(self.reactions))):
            found = {
                reaction.id: matter
                for matter in frontier
                for reaction in self.beside[side].get(matter[2], ())
                if reaction.id not in seen
            }
            seen.update(found)
            frontier = []
            for id in self._few(found):
                step = (side, "reaction", id)
                beyond = self._far_side(self.reactions[id], side)
                yield _directed(found[id], step, side)
                yield from (_directed(step, matter, side) for matter in beyond)
                frontier += beyond

    def _few(self, ids: Iterable[str]) -> list[str]:
        """The shallowest, with up to half of the places kept for blocked ones."""
        blocked = [id for id in ids if id not in self.depths]
        open_ = sorted((id for id in ids if id in self.depths), key=self.depths.__getitem__)
        kept = open_[: _REACTIONS_A_STEP - min(len(blocked), _REACTIONS_A_STEP // 2)]
        kept += blocked[: _REACTIONS_A_STEP - len(kept)]
        self.left_out += len(blocked) + len(open_) - len(kept)
        return kept

    @staticmethod
    def _far_side(reaction: Reaction, side: int) -> list[Node]:
        matters = reaction.products if side > 0 else reaction.reactants
        return [(side, "matter", matter) for matter in dict.fromkeys(matters)]


def _directed(near: Node, far: Node, side: int) -> tuple[Node, Node]:
    return (near, far) if side > 0 else (far, near)


def _box(
    theme: Theme, reach: Reachability, names: Mapping[str, str], node: Node, radius: int
) -> Box:
    side, kind, id = node
    matter = kind == "matter"
    table = reach.matters if matter else reach.reactions
    reachable = id in table.index and table.at[id, "reachable"]
    colour = (GREEN if matter else theme.main) if reachable else VERMILION
    note = f"depth {table.at[id, 'depth']}" if reachable else f"{MISSED} blocked"
    if reachable and not matter:
        note = "shadowed" if table.at[id, "shadowed_by"] else ""
    return Box(
        names.get(id, id) if matter else table.at[id, "name"],
        theme.tint(colour, 0.14),
        colour,
        round=matter,
        dashed=not reachable,
        heavy=side == 0,
        note=note,
        note_room=0.5 if note or matter else 0,
        width=1.0 if matter else 2.0 if radius == 1 else 1.3,
    )


def _arrow(theme: Theme, boxes: Mapping[Node, Box], tail: Node, head: Node) -> Arrow:
    blocked = boxes[tail if tail[1] == "reaction" else head].dashed
    return Arrow(tail, head, VERMILION, "--") if blocked else Arrow(tail, head, theme.quiet)


def _legend(theme: Theme) -> list[Key]:
    return [Key("matter", GREEN, marker="o"), Key("reaction", theme.main, marker="s")]


def route(
    game: object,
    matter: str,
    *,
    start: Iterable[str] | None = None,
    conditions: Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The cheapest route to a matter, from the cards on the left to the matter on the right.

    `start` and `conditions` are those of `game.reachability`. A blocked matter is a `DataError`.
    """
    model = inputs.card_game(game)
    cards = model.card_set
    steps = cheapest_route(cards, model.rules, matter, start, conditions)
    (target,) = find_matters(cards, [matter])
    frame = Frame(ax, WIDE if len(steps) > 5 else WIDTH)
    names = told_apart({id: each.name for id, each in cards.matters.items()})
    boxes, arrows = _route_graph(frame.theme, cards, names, steps, target)
    spent = int(steps["cards"].sum())
    reactions = int(steps.loc[steps["action"] == "react", "times"].sum())
    heading = Heading(
        f"The cheapest route to {names[target]}",
        f"It takes {counted(spent, 'card')} and {counted(reactions, 'reaction')}.",
        f"{cards.name}: exact; fewest cards first, then fewest steps.",
        [Key("cards", ORANGE, marker="s"), *_legend(frame.theme)],
    )
    return draw_network(frame, heading, boxes, arrows, gap=0.2)


def _route_graph(
    theme: Theme, cards: CardSet, names: Mapping[str, str], steps: pd.DataFrame, target: str
) -> tuple[dict[Any, Box], list[Arrow]]:
    """A box for each step, and one for each of its outputs that the route goes on to use."""
    used = {target, *(matter for needed in steps["inputs"] for matter in needed)}
    boxes: dict[Any, Box] = {}
    arrows: list[Arrow] = []
    latest: dict[str, tuple[int, str]] = {}
    for step in steps.itertuples():
        if step.action != "start":
            spent = Counter(card_name(cards, card) for card in step.spent)
            hand = " + ".join(f"{n} {card}" if n > 1 else card for card, n in spent.items())
            text, colour = (step.name, theme.main) if step.action == "react" else (hand, ORANGE)
            note = f"{step.times} times" if step.times > 1 else ""
            boxes[step.Index] = Box(
                text,
                theme.tint(colour, 0.14),
                colour,
                note=note,
                note_room=0.5 * bool(note),
                width=1.25,
            )
            arrows += [
                Arrow(latest[m], step.Index, theme.quiet) for m in dict.fromkeys(step.inputs)
            ]
        for matter in filter(used.__contains__, dict.fromkeys(step.outputs)):
            node = latest[matter] = step.Index, matter
            fill = theme.tint(GREEN, 0.14)
            boxes[node] = Box(names[matter], fill, GREEN, round=True, heavy=matter == target)
            arrows += [Arrow(step.Index, node, theme.quiet)] * (step.action != "start")
    return boxes, arrows
