"""Reachability by going over every reaction again until nothing changes."""

from collections import Counter

from balance.cards.rules.damage import damage_type


def buildable(cards, rules, matter):
    in_two_goes = damage_type(matter, rules) and not matter.is_illegal_attack
    room = rules.hand_size + bool(in_two_goes and rules.actions.open and rules.actions.complete)
    return 0 < len(matter.composition) <= room and in_deck(cards, matter.composition)


def in_deck(cards, wanted):
    return all(
        card in cards.cards and count <= cards.cards[card].count
        for card, count in Counter(wanted).items()
    )


def reachable(cards, rules):
    """The depths of the reachable matters, and those of the reachable reactions."""
    matters = {id: 0 for id, matter in cards.matters.items() if buildable(cards, rules, matter)}
    conditions = {each for card in cards.cards.values() if card.count > 0 for each in card.effects}
    reactions, yielded = {}, set()
    while True:
        before = dict(matters), dict(reactions)
        for id, reaction in cards.reactions.items():
            if not cards.is_sound(reaction) or not set(reaction.conditions) <= conditions:
                continue
            built = [cards.matters[each] for each in reaction.reactants if each not in yielded]
            together = [card for matter in built for card in matter.composition]
            if set(reaction.reactants) <= set(matters) and in_deck(cards, together):
                reactions[id] = 1 + max(matters[each] for each in reaction.reactants)
                yielded.update(reaction.products)
                for product in reaction.products:
                    matters[product] = min(reactions[id], matters.get(product, reactions[id]))
        if (matters, reactions) == before:
            return matters, reactions
