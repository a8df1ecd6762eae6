"""The random and greedy bots in plain Python, and whole matches between them."""

from collections import Counter, namedtuple

from balance.cards.bots import TASTES, Greedy
from balance.cards.engine.worth import partners, prospects
from balance.cards.rules import ACTIONS
from balance.cards.rules.supply import deck_copies, deck_supply
from tests.reference.match import Game, Match
from tests.reference.match_search import Search
from tests.reference.streams import MASK, below, derive

HEALTH, DEADLY, CARD = 200, 600, 6
Tastes = namedtuple("Tastes", TASTES)


class Players:
    """Plays matches of one game: `Players(cards, rules).play(("greedy", "random"), seed, run)`."""

    def __init__(self, cards, rules, bots=()):
        self.game, self.bots = Game(cards, rules), bots
        supply = deck_supply(cards, rules, deck_copies(cards))
        self.prospects, self.partners = prospects(cards, rules, supply), partners(cards, supply)
        self.worth, self.parts = card_worths(self.game, self.prospects, cards.deck_size)
        total = sum(self.worth[id] * card.copies for id, card in cards.cards.items())
        self.average_worth = total // cards.deck_size

    def play(self, bots, seed, run):
        match, self.bots = Match(self.game, seed, run), bots
        while match.winners is None:
            match.make(self.choose(bots[match.seat], match))
        return match

    def choose(self, bot, match):
        luck = derive(derive(match.luck, 2**40), len(match.history))
        self.note_usable(match, moves := match.legal_moves())
        scores = self.scores(match, moves, bot if isinstance(bot, Greedy) else Greedy())
        if bot == "random":
            return self.random(match, moves, luck)
        return (
            Search(self, match, scores, luck).move() if bot == "search" else self.best(scores, luck)
        )

    def note_usable(self, match, moves):
        turn = match.round, match.seat
        used = {card for move in moves if move.action != "open" for card in match.from_hand(move)}
        match.seen |= {("held", card, turn) for card in match.player.hand}
        match.seen |= {("usable", card, turn) for card in used}
        self.note_possible(match, moves)

    def note_possible(self, match, moves):
        match.possible.update(*(after.fired for after in moves.values() if after))

    def lot(self, move, luck):
        key = self.game.matter_key.get(move.matter, 0)
        key += sum(self.game.card_key[card] for card in move.cards)
        action = (*ACTIONS, "end").index(move.action)
        return derive(derive(luck, action * 4 + move.target), key & MASK)

    def random(self, match, moves, luck):
        move = max(moves, key=lambda move: self.lot(move, luck))
        if move.action != "mulligan":
            return move
        hand = sorted(match.player.hand.elements(), key=list(self.game.cards).index)
        count = 1 + below(luck, min(match.rules.mulligan, len(hand)))
        cards = [hand.pop(below(derive(luck, picked), len(hand))) for picked in range(count)]
        return move._replace(cards=tuple(sorted(cards)))

    def scores(self, match, moves, tastes):
        """Greedy's liking for each move, with the cards of its mulligan filled in."""
        tastes, scores = Tastes(*tastes.percents), {}
        for move, after in moves.items():
            if move.action == "mulligan":
                move = move._replace(cards=self.dead_cards(match, tastes))
            scores[move] = self.score(match, move, after, tastes)
        return scores

    def best(self, scores, luck):
        best = max(scores.values())
        return max((m for m in scores if scores[m] == best), key=lambda m: self.lot(m, luck))

    def score(self, match, move, after, tastes):
        if move.action == "end":
            return 0
        if move.action == "mulligan":
            return 5000 if move.cards else -1
        spent, harm = match.from_hand(move), self.outcome(match.players[move.target], after)[0]
        worth = sum(self.worth[card] for card in spent)
        gain = self.gain(match, move, after, tastes)
        if move.action in ("attack", "covert", "assist"):
            gain += (
                self.sequel_gain(match, move, after, tastes) * min(tastes.setting_up, 100) // 100
            )
        lays_a_part = move.action == "covert" and harm >= 0 and self.partners[move.matter]
        if lays_a_part or (move.action == "open" and worth):
            gain += max(tastes.setting_up - 100, 0) // 2
        if gain > 0:
            return 6000 + gain
        surplus = self.surplus(match, tastes)
        if move.action == "oxygen" and match.rules.oxygen_draw >= len(spent):
            return 4000
        if move.action == "open" and surplus > 0 and tastes.setting_up:
            return -1 if spent[0] in self.parts else 3000 + worth
        if move.action == "dispel" and len(spent) <= surplus + 1:
            return 2000 - worth
        is_junk = worth <= len(spent) * self.average_worth
        if move.action == "covert" and harm >= 0 and len(spent) <= surplus and is_junk:
            return 1000 - worth
        return -1

    def sequel_gain(self, match, move, after, tastes):
        brought = [each.matter for each in after.matters if each.is_new]
        wanted = {partner for matter in brought for partner in self.partners[matter]}
        if not wanted and not after.fired:
            return 0
        later = match.supposing(move, after)
        hand, waiting = later.player.hand, later.players[move.target].zone.conditions
        held = {"", *(effect for card in hand for effect in self.game.cards[card].effects)}
        useful = {matter for matter, condition in wanted if condition in held or waiting}
        matters = self.game.built_from(hand, useful)
        sequels = later.legal_plays(move.target, matters) if matters or after.fired else {}
        self.note_possible(match, sequels)
        assists = [(each, zone) for each, zone in sequels.items() if each.action == "assist"]
        return max([0, *(self.gain(later, each, zone, tastes) for each, zone in assists)])

    def gain(self, match, move, after, tastes):
        spent, target = match.from_hand(move), match.players[move.target]
        price = sum(CARD + self.worth[card] for card in spent) * tastes.hoarding // 100
        harm, lethal = self.outcome(target, after)
        harm = HEALTH * harm + DEADLY * lethal
        if move.action in ("attack", "covert", "assist", "complete"):
            return harm * tastes.attack // 100 - min(target.health, 20) - price
        regained = 2 * CARD * len(match.composition(move.matter)) * (move.action == "extract")
        return (
            (HEALTH if move.action == "heal" else -harm) * tastes.defence // 100 + regained - price
        )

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

    def surplus(self, match, tastes):
        usual = match.with_extra_draw(match.rules.draw)
        coming = usual if match.rules.draw_at == "start" else match.turn_draw()
        hoarded = (tastes.hoarding + 50) // 100 - 1
        return match.player.hand.total() + coming - match.rules.hand_size - hoarded

    def dead_cards(self, match, tastes):
        kept, dead = Counter(match.player.hand), []
        while kept and len(dead) < match.rules.mulligan:
            worths = {c: self.worth[c] // kept[c] for c in self.game.cards if c in kept}
            worst = min(worths, key=worths.get)
            if worths[worst] >= self.average_worth and self.surplus(match, tastes) <= 0:
                break
            kept -= Counter([worst])
            dead.append(worst)
        return tuple(sorted(dead))


def card_worths(game, prospects, deck):
    """Each card's worth, and the cards that owe most of it to combinations."""
    promise, as_part = Counter(), Counter()
    for needs, harm, is_combination in prospects:
        for held in needs:
            chance = 10**9
            for card, needed in (Counter(needs) - Counter([held])).items():
                seen = min(game.cards[card].copies * game.rules.hand_size, 2 * deck)
                for copy in range(1, needed + 1):
                    chance = chance * seen // (2 * deck * copy)
            promise[held] += harm * chance
            as_part[held] += harm * chance * is_combination
    best = max([1, *promise.values()])
    worths = {}
    for id, card in game.cards.items():
        least = 20 if {"CRYSTALLIZE", "EXTRACT"} & set(card.effects) else 3 if card.effects else 0
        worths[id] = max(20 * promise[id] // best, least)
    return worths, {id for id in promise if 2 * as_part[id] > promise[id]}
