"""From each blocked matter and reaction back to where the blockage begins."""

from collections import defaultdict, deque
from collections.abc import Iterable

import networkx as nx

from balance.cards.analysis.closure import by_reactant, sound_reactions
from balance.cards.analysis.names import equation, matter_name
from balance.cards.analysis.reasons import Reasons
from balance.cards.spec import CardSet

Item = tuple[str, str]  # ("matter" or "reaction", id)


def name_of(cards: CardSet, item: Item) -> str:
    """A matter's name, or a reaction's equation."""
    kind, id = item
    return matter_name(cards, id) if kind == "matter" else equation(cards, cards.reactions[id])


class Roots:
    """The nearest root of everything blocked.

    A root is blocked for a reason of its own, or stands for a circle of matters that each wait
    for another.
    """

    def __init__(self, reasons: Reasons) -> None:
        self._reasons = reasons
        cards, reached = reasons.cards, reasons.reached
        self._users = by_reactant(sound_reactions(cards))
        self.blocked: list[Item] = [
            *[("matter", id) for id in cards.matters if id not in reached.matters],
            *[("reaction", id) for id in cards.reactions if id not in reached.reactions],
        ]
        self.root: dict[Item, Item] = {}
        self.waits_for: dict[Item, Item] = {}  # the next item on the way to the root
        self.behind: dict[Item, list[Item]] = defaultdict(list)  # what each root holds up
        self._follow(filter(self._has_own_cause, self.blocked))
        self.circles = self._circles()  # the matters of each circle, by its root
        self._follow(self.circles)

    def _has_own_cause(self, item: Item) -> bool:
        (kind, id), reasons = item, self._reasons
        if kind == "matter":
            matter = reasons.cards.matters[id]
            return id not in reasons.makers or bool(reasons.copies_to_build(matter))
        reaction = reasons.cards.reactions[id]
        return (
            not reasons.cards.is_sound(reaction)
            or bool(reasons.absent_conditions(reaction))
            or not reasons.absent_reactants(reaction)
        )

    def _held_up_by(self, item: Item) -> list[Item]:
        (kind, id), cards = item, self._reasons.cards
        if kind == "matter":
            return [("reaction", reaction.id) for reaction in self._users.get(id, ())]
        reaction, reachable = cards.reactions[id], self._reasons.reached.matters
        products = reaction.products if cards.is_sound(reaction) else ()
        return [("matter", product) for product in products if product not in reachable]

    def _follow(self, roots: Iterable[Item]) -> None:
        queue = deque(roots)
        self.root.update({root: root for root in queue})
        while queue:
            item = queue.popleft()
            for later in self._held_up_by(item):
                if later not in self.root:
                    self.root[later], self.waits_for[later] = self.root[item], item
                    self.behind[self.root[item]].append(later)
                    queue.append(later)

    def _circles(self) -> dict[Item, list[str]]:
        """What is left has no root upstream, so it begins at groups that nothing leads into."""
        left = [item for item in self.blocked if item not in self.root]
        edges = [(item, later) for item in left for later in self._held_up_by(item)]
        groups = nx.condensation(nx.DiGraph([edge for edge in edges if edge[1] not in self.root]))
        circles = sorted(
            sorted(id for kind, id in groups.nodes[group]["members"] if kind == "matter")
            for group, ways_in in groups.in_degree
            if not ways_in
        )
        return {("matter", matters[0]): matters for matters in circles}
