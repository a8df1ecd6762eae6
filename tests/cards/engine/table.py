"""A match on the compiled engine that a test plays one move at a time. Seats count from 0."""

from collections import Counter

import numpy as np

from balance.cards.engine.arrays import NONE
from balance.cards.engine.game import MOVES, SEARCH
from balance.cards.engine.matches import play_matches
from balance.cards.engine.search import new_thoughts, search_move
from balance.cards.engine.simulation import MatchSimulation
from balance.cards.engine.state import CARD_MASK, new_match
from balance.montecarlo.streams import label_key
from tests.reference.match import Move


class Table:
    def __init__(self, cards, rules, bots="greedy", seed=0, run=0):
        self.cards, self.matters = list(cards.cards), list(cards.matters)
        self.full_deck = +Counter({id: card.copies for id, card in cards.cards.items()})
        self.game = MatchSimulation(cards, rules, bots).game
        self.match, self._thoughts = new_match(self.game), new_thoughts(self.game)
        self.match.now["pauses"] = True
        self._rest = (
            label_key("match", seed),
            np.array([run]),
            np.zeros((1, len(self.match.counts)), np.int64),
            np.zeros((0, 0, 0, 0), np.int64),
            np.zeros((0, 0, 0), np.int64),
        )
        self._go_on(NONE)

    def _go_on(self, chosen):
        """Make the move at this place in the list, or none, and list the moves again."""
        self.match.now["chosen"] = chosen
        play_matches(self.game, self.match, *self._rest)

    def _named(self, move):
        cards = sorted(self.cards[card] for card in move["cards"][: move["count"]])
        matter = self.matters[move["matter"]] if move["matter"] >= 0 else None
        return Move(MOVES[move["action"]], int(move["target"]), matter, tuple(cards))

    def legal_moves(self, action=None):
        self._go_on(NONE)
        listed = map(self._named, self.match.moves[: self.match.now["moves"]])
        moves = (move._replace(cards=()) if move.action == "mulligan" else move for move in listed)
        return {move for move in moves if action in (None, move.action)}

    def bots_move(self):
        self._go_on(NONE)
        if self.game.seats["bot"][self.seat] == SEARCH:
            search_move(self.game, self.match, self._thoughts)
        return self._named(self.match.moves[self.match.now["chosen"]])

    def make(self, move):
        record = self.match.moves[0]
        record["action"], record["target"] = MOVES.index(move.action), move.target
        record["matter"] = self.matters.index(move.matter) if move.matter else -1
        record["count"] = len(move.cards)
        record["cards"][: len(move.cards)] = [self.cards.index(card) for card in move.cards]
        self._go_on(0)

    def play(self, action, target, matter=None, cards=""):
        """Make a move, which must be legal."""
        move = Move(action, target, matter, tuple(sorted(cards.split())))
        assert (move._replace(cards=()) if action == "mulligan" else move) in self.legal_moves()
        self.make(move)
        assert self.all_cards() == self.full_deck

    def end_turn(self):
        self.play("end", self.seat)

    def set_hands(self, *hands):
        """Give the first seats these hands, as 'H H O', and the others none; from the deck."""
        wanted = [Counter(hand.split()) for hand in hands]
        unseen = sum(map(self.hand, self.seats), self.deck)
        assert sum(wanted, Counter()) <= unseen
        self.match.hands[:] = self.match.players["hand"][:] = 0
        for seat, hand in enumerate(wanted):
            self.match.hands[seat] = [hand[card] for card in self.cards]
            self.match.players["hand"][seat] = hand.total()
            unseen -= hand
        self.stack_deck(list(unseen.elements()))

    def stack_deck(self, cards):
        """Make these cards the deck, with the first on top."""
        self.match.now["deck"] = len(cards)
        self.match.deck[: len(cards)] = [
            position * (CARD_MASK + 1) + self.cards.index(card)
            for position, card in enumerate(cards)
        ]

    @property
    def seats(self):
        return range(len(self.match.players))

    @property
    def seat(self):
        return int(self.match.now["seat"])

    @property
    def round(self):
        return int(self.match.now["in_round"])

    @property
    def finished(self):
        return bool(self.match.now["finished"])

    @property
    def health(self):
        """Of each seat; it can be written to."""
        return self.match.players["health"]

    @property
    def deck(self):
        tickets = self.match.deck[: self.match.now["deck"]]
        return Counter(self.cards[ticket & CARD_MASK] for ticket in tickets.tolist())

    @property
    def discard(self):
        return self._counted(self.match.zones.discard)

    def hand(self, seat):
        return self._counted(self.match.hands[seat])

    def opened(self, seat):
        card = self.match.players["opened"][seat]
        return self.cards[card] if card >= 0 else None

    def conditions(self, seat):
        return self._counted(self.match.zones.conditions[seat])

    def instances(self, seat):
        """Oldest first: matter, source, settlements left, sorted cards."""
        zones, fill = self.match.zones, self.match.zones.fill[seat]
        held = {}
        for card, holder in zones.held[seat, : fill["cards"]].tolist():
            held.setdefault(holder, []).append(self.cards[card])
        return [
            (self.matters[matter], source, left, sorted(held.get(serial, [])))
            for matter, source, left, serial, _ in zones.instances[seat, : fill["matters"]].tolist()
        ]

    def zone(self, seat):
        return [instance[0] for instance in self.instances(seat)]

    def count(self, event, subject=0):
        return self.match.counts[self.match.first_count[event] + subject]

    def all_cards(self):
        cards = self.deck + self.discard
        for seat in self.seats:
            cards += self.hand(seat) + self.conditions(seat)
            cards.update(card for *_, held in self.instances(seat) for card in held)
            cards.update(filter(None, [self.opened(seat)]))
        return cards

    def _counted(self, copies):
        assert copies.min() >= 0
        return +Counter(dict(zip(self.cards, copies.tolist(), strict=True)))
