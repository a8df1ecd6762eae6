"""Why a matter or a reaction is blocked: one step back, and where the blockage begins."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping

import networkx as nx

from balance.cards.analysis.reachability.closure import Closure, copies_lacking
from balance.cards.names import card_name, equation, equations, matter_name
from balance.cards.rules import Rules
from balance.cards.rules.firing import by_product, by_reactant, sound_reactions
from balance.cards.rules.supply import fits_in_hand, shortfall
from balance.cards.spec import CardSet, Matter, Reaction
from balance.formatting import listing

Item = tuple[str, str]  # ("matter" or "reaction", id)


class Reasons:
    """Sentences about what a closure leaves out."""

    def __init__(self, cards: CardSet, rules: Rules, reached: Closure) -> None:
        self.cards, self.rules, self.reached = cards, rules, reached
        self.makers = by_product(sound_reactions(cards))

    def of_matter(self, matter: Matter) -> str:
        """Why it is neither built nor yielded."""
        unmade = "no reaction yields it"
        if makers := self.makers.get(matter.id):
            unmade = (
                f"every reaction that yields it is blocked ({equations(self.cards, makers, 2)})"
            )
        return f"{self._unbuilt(matter)}, and {unmade}."

    def of_reaction(self, reaction: Reaction) -> str:
        """All that it lacks."""
        if not self.cards.is_sound(reaction):
            return self._unsound(reaction)
        sentences = [self.unsupplied(each) for each in self.absent_conditions(reaction)]
        if absent := self.absent_reactants(reaction):
            names = listing([matter_name(self.cards, matter) for matter in absent])
            sentences.append(f"It needs {names}, which cannot be reached.")
        elif lacking := self.copies_lacking(reaction):
            sentences.append(f"Together its reactants take {self._too_few(lacking)}.")
        return " ".join(sentences)

    def absent_conditions(self, reaction: Reaction) -> list[str]:
        """Its conditions that nothing supplies."""
        return [each for each in reaction.conditions if each not in self.reached.supply.conditions]

    def absent_reactants(self, reaction: Reaction) -> list[str]:
        """Its reactants that are blocked."""
        reachable = self.reached.matters
        return [each for each in dict.fromkeys(reaction.reactants) if each not in reachable]

    def copies_lacking(self, reaction: Reaction) -> dict[str, int]:
        """The copies that its reactants need together, where the deck has fewer."""
        reached = self.reached
        return copies_lacking(self.cards, reaction, reached.first_maker, reached.supply.copies)

    def copies_to_build(self, matter: Matter) -> dict[str, int]:
        """The copies that it needs, where the deck has fewer and more would let it be built."""
        copies = self.reached.supply.copies
        return (
            shortfall(matter.needs, copies) if copies and fits_in_hand(matter, self.rules) else {}
        )

    def _unbuilt(self, matter: Matter) -> str:
        copies = self.reached.supply.copies
        if copies is None:
            return "It is not among the starting matters"
        if not matter.composition:
            return "It has no composition"
        if unknown := [card for card in matter.needs if card not in copies]:
            return f"Its composition names {listing(map(repr, unknown))}, which no card is called"
        causes = []
        if lacking := shortfall(matter.needs, copies):
            causes.append(self._too_few(lacking))
        if not fits_in_hand(matter, self.rules):
            causes.append(f"{len(matter.composition)} cards (a hand holds {self.rules.hand_size})")
        return f"It takes {' and '.join(causes)}"

    def _too_few(self, lacking: Mapping[str, int]) -> str:
        return listing(
            f"{count} {card_name(self.cards, card)} "
            f"(the deck has {self.cards.cards[card].copies or 'none'})"
            for card, count in lacking.items()
        )

    def unsupplied(self, condition: str) -> str:
        """Why a condition is absent."""
        if not self.reached.supply.conditions_on_cards:
            return f"{condition} is not among the given conditions."
        return f"No card in the deck supplies {condition}."

    def _unsound(self, reaction: Reaction) -> str:
        if not reaction.reactants or not reaction.products:
            return f"It has no {'products' if reaction.reactants else 'reactants'}."
        named = dict.fromkeys((*reaction.reactants, *reaction.products))
        unknown = [repr(matter) for matter in named if matter not in self.cards.matters]
        return f"It names {listing(unknown)}, which no matter is called."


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
