"""The reaction engine in plain Python, written from the rules."""

from collections import Counter
from dataclasses import dataclass, field, replace

from balance import limits
from balance.cards.rules.damage import settlements

ROUNDS = 32


@dataclass(eq=False)
class Instance:
    matter: str
    source: int
    settlements_left: int
    cards: list
    is_new: bool = True  # it came with the action under way
    is_product: bool = False
    has_old_roots: bool = False  # something that was there before went into it


@dataclass
class Zone:
    matters: list = field(default_factory=list)  # oldest first
    conditions: list = field(default_factory=list)
    fired: list = field(default_factory=list)  # by the action that made it so

    def for_an_action(self):
        """A copy, in which everything counts as having been there before."""
        matters = [replace(each, is_new=False, has_old_roots=True) for each in self.matters]
        return Zone(matters, list(self.conditions))

    def cards(self):
        return [card for each in self.matters for card in each.cards] + self.conditions


class Engine:
    def __init__(self, cards, rules):
        self.cards, self.rules = cards, rules
        sign = -1 if rules.priority == "highest" else 1
        self.reactions = sorted(
            filter(cards.is_sound, cards.reactions.values()),
            key=lambda reaction: (sign * reaction.priority, reaction.id),
        )
        self.by_reactant = {matter: [] for matter in cards.matters}
        for rank, reaction in enumerate(self.reactions):
            for matter in set(reaction.reactants):
                self.by_reactant[matter].append(rank)

    def new_instance(self, matter, source, cards):
        return Instance(matter, source, settlements(self.cards.matters[matter], self.rules), cards)

    def reactions_among(self, matters):
        """The reactions whose reactants are all there, in the order in which they would fire."""
        present = Counter(matters)
        for rank in sorted({rank for matter in present for rank in self.by_reactant[matter]}):
            reactants = self.reactions[rank].reactants
            if all(present[matter] >= reactants.count(matter) for matter in reactants):
                yield self.reactions[rank]

    def condition_cards(self, reaction, available):
        """The cards to spend on a reaction's conditions, or None if some are lacking."""
        needed, chosen = set(reaction.conditions), []
        for condition in reaction.conditions:
            if not any(condition in card.effects for card in chosen):
                suppliers = [
                    card
                    for card in self.cards.cards.values()
                    if condition in card.effects and card.id in available
                ]
                if not suppliers:
                    return None
                chosen.append(
                    max(suppliers, key=lambda c: (len(needed & {*c.effects}), -len({*c.effects})))
                )
        return [card.id for card in chosen]

    def next_reaction(self, zone):
        for reaction in self.reactions_among(each.matter for each in zone.matters):
            if self.condition_cards(reaction, zone.conditions) is not None:
                return reaction
        return None

    def react(self, zone, defence=False):
        """Change the zone. Returns the reactions fired and the cards discarded."""
        fired, discarded = [], []
        while len(fired) < ROUNDS and (reaction := self.next_reaction(zone)):
            size = len(zone.matters) - len(reaction.reactants) + len(reaction.products)
            if size > limits.ZONE and not defence:
                break
            discarded += self.fire(zone, reaction, defence)
            fired.append(reaction.id)
        return fired, discarded

    def fire(self, zone, reaction, defence):
        spent = self.condition_cards(reaction, zone.conditions)
        for card in spent:
            zone.conditions.remove(card)
        wanted, reactants = list(reaction.reactants), []
        for instance in list(zone.matters):
            if instance.matter in wanted:
                wanted.remove(instance.matter)
                zone.matters.remove(instance)
                reactants.append(instance)
        loose = [card for instance in reactants for card in instance.cards]
        if defence:
            return spent + loose
        products = [self.new_instance(each, reactants[-1].source, []) for each in reaction.products]
        for product in products:
            product.is_product = True
            product.has_old_roots = any(instance.has_old_roots for instance in reactants)
            for card in self.cards.matters[product.matter].composition:
                if card in loose:
                    loose.remove(card)
                    product.cards.append(card)
        products[0].cards += loose
        zone.matters += products
        return spent
