"""The random and greedy bots in plain Python, and whole matches between them."""

from collections import Counter

from balance.cards.damage import settlements
from balance.cards.rules import ACTIONS
from tests.reference.match import Game, Match
from tests.reference.streams import MASK, below, derive

HEALTH, DEADLY, CARD = 200, 600, 6


class Players:
    """Plays matches of one game: `Players(cards, rules).play(("greedy", "random"), seed, run)`."""

    def __init__(self, cards, rules):
        self.game = Game(cards, rules)
        self.worth = card_worths(self.game, cards.deck_size)
        total = sum(self.worth[id] * card.copies for id, card in cards.cards.items())
        self.average_worth = total // cards.deck_size

    def play(self, bots, seed, run):
        match = Match(self.game, seed, run)
        while match.winners is None:
            match.make(self.choose(bots[match.seat], match))
        return match

    def choose(self, bot, match):
        luck = derive(derive(match.luck, 2**40), len(match.history))
        return getattr(self, bot)(match, luck)

    def lot(self, move, luck):
        key = self.game.matter_key.get(move.matter, 0)
        key += sum(self.game.card_key[card] for card in move.cards)
        action = (*ACTIONS, "end").index(move.action)
        return derive(derive(luck, action * 4 + move.target), key & MASK)

    def random(self, match, luck):
        move = max(match.legal_moves(), key=lambda move: self.lot(move, luck))
        if move.action != "mulligan":
            return move
        hand = sorted(match.player.hand.elements(), key=list(self.game.cards).index)
        count = 1 + below(luck, min(match.rules.mulligan, len(hand)))
        cards = [hand.pop(below(derive(luck, picked), len(hand))) for picked in range(count)]
        return move._replace(cards=tuple(sorted(cards)))

    def greedy(self, match, luck):
        scores = {}
        for move, after in match.legal_moves().items():
            if move.action == "mulligan":
                move = move._replace(cards=self.dead_cards(match))
            scores[move] = self.score(match, move, after)
        best = max(scores.values())
        return max((m for m in scores if scores[m] == best), key=lambda m: self.lot(m, luck))

    def score(self, match, move, after):
        if move.action == "end":
            return 0
        if move.action == "mulligan":
            return 5000 if move.cards else -1
        spent = match.from_hand(move)
        worth = sum(self.worth[card] for card in spent)
        harm, lethal = self.outcome(match.players[move.target], after)
        gain = self.gain(match, move, HEALTH * harm + DEADLY * lethal) - CARD * len(spent) - worth
        if gain > 0:
            return 6000 + gain
        surplus = self.surplus(match)
        if move.action == "oxygen" and match.rules.oxygen_draw >= len(spent):
            return 4000
        if move.action == "open" and surplus > 0:
            return 3000 + worth
        if move.action == "dispel" and len(spent) <= surplus + 1:
            return 2000 - worth
        is_junk = worth <= len(spent) * self.average_worth
        if move.action == "covert" and harm >= 0 and len(spent) <= surplus and is_junk:
            return 1000 - worth
        return -1

    def gain(self, match, move, harm):
        if move.action in ("attack", "covert", "assist", "complete"):
            return harm - min(match.players[move.target].health, 20)
        if move.action == "extract":
            return 2 * CARD * len(match.composition(move.matter)) - harm
        return HEALTH if move.action == "heal" else -harm

    def outcome(self, player, after):
        """The change in the damage to come, and in whether the next settlement is deadly."""
        if after is None:
            return 0, 0
        points = self.game.points

        def in_force(zone):
            cardless_too = self.game.rules.cardless_products_damage
            return [each for each in zone.matters if each.cards or cardless_too]

        def in_all(zone):
            return sum(points[each.matter] * each.settlements_left for each in in_force(zone))

        def is_deadly(zone):
            return sum(points[each.matter] for each in in_force(zone)) >= player.health

        return in_all(after) - in_all(player.zone), is_deadly(after) - is_deadly(player.zone)

    def surplus(self, match):
        coming = match.rules.draw if match.rules.draw_at == "start" else match.turn_draw()
        return match.player.hand.total() + coming - match.rules.hand_size

    def dead_cards(self, match):
        kept, dead = Counter(match.player.hand), []
        while kept and len(dead) < match.rules.mulligan:
            worths = {c: self.worth[c] // kept[c] for c in self.game.cards if c in kept}
            worst = min(worths, key=worths.get)
            if worths[worst] >= self.average_worth and self.surplus(match) <= 0:
                break
            kept -= Counter([worst])
            dead.append(worst)
        return tuple(sorted(dead))


def card_worths(game, deck):
    promise = Counter()
    for id in game.buildable:
        matter = game.matters[id]
        if game.kind[id] and not matter.is_illegal_attack:
            for held in matter.needs:
                chance = 10**9
                for card, needed in (Counter(matter.composition) - Counter([held])).items():
                    seen = min(game.cards[card].copies * game.rules.hand_size, 2 * deck)
                    for copy in range(1, needed + 1):
                        chance = chance * seen // (2 * deck * copy)
                promise[held] += game.points[id] * settlements(matter, game.rules) * chance
    best = max([1, *promise.values()])
    worths = {}
    for id, card in game.cards.items():
        least = 20 if {"CRYSTALLIZE", "EXTRACT"} & set(card.effects) else 3 if card.effects else 0
        worths[id] = max(20 * promise[id] // best, least)
    return worths
