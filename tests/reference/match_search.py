"""The search bot in plain Python."""

from collections import Counter
from copy import copy, deepcopy

from balance.cards.bots import Greedy
from tests.reference.streams import derive

GUESSES, CANDIDATES, EVIDENCE, WON = 24, 8, 200, 1000


class Search:
    """One decision, given greedy's `scores` for the legal moves."""

    def __init__(self, players, match, scores, luck):
        self.players, self.match, self.scores, self.luck = players, match, scores, luck
        self.game, self.rules = match.game, match.rules

    def move(self):
        plans = self.candidates()
        if len(plans) == 1:
            return plans[0][0]
        totals = [
            sum(self.roll_out(self.imagine(derive(self.luck, n)), plan) for n in range(GUESSES))
            for plan in plans
        ]
        totals[0] += EVIDENCE
        return plans[totals.index(max(totals))][0]

    def candidates(self):
        """Each is a list of moves, after which greedy plays on."""
        scores = self.scores
        ranked = sorted(scores, key=lambda m: (scores[m], self.players.lot(m, self.luck)))[::-1]
        moves = ranked[:1] + [move for move in ranked[1:3] if scores[move] > 6000]
        for mulligan in (move for move in scores if move.action == "mulligan"):
            moves += [mulligan, mulligan._replace(cards=self.least_missed(moves[0]))]
        moves += [move for move in scores if move.action == "oxygen"]
        plans = [[m] for m in dict.fromkeys(moves) if m.cards or m.action != "mulligan"]
        sequence = self.best_sequence()
        return [*plans[: CANDIDATES - 1], sequence] if len(sequence) > 1 else plans[:CANDIDATES]

    def least_missed(self, move):
        """The cards that help least towards any prospect, once `move` is made."""
        hand, picked = Counter(self.match.player.hand), []
        if move.action != "mulligan":
            takes_matter = move.action not in ("crystallise", "extract")
            hand -= Counter([*move.cards, *self.match.composition(takes_matter and move.matter)])
        for _ in range(self.rules.mulligan):
            left = {
                id: self.promise(hand - Counter([id])) - 0.001 * self.players.worth[id]
                for id, card in self.game.cards.items()
                if hand[id] and not card.actions
            }
            if left:
                picked.append(max(left, key=left.get))
                hand -= Counter(picked[-1:])
        return tuple(sorted(picked))

    def promise(self, hand):
        seen, total = self.rules.mulligan / self.game.card_set.deck_size, 0.0
        for needs, harm, _ in self.players.prospects:
            chance = 1.0
            for card, needed in needs.items():
                for lacking in range(1, needed - hand[card] + 1):
                    chance *= min(seen * self.game.cards[card].copies / lacking, 1.0)
            total += chance * harm
        return total

    def best_sequence(self):
        """Of equally damaging sequences on the weakest enemy, the first of the shortest."""
        match = self.match
        enemies = [s for s, p in enumerate(match.players) if p.health and not match.is_ally(s)]
        target = min(enemies, key=lambda s: match.players[s].health - due(match, s)[0])
        return max(sequences(match, target), key=lambda found: due(found[1], target))[0]

    def imagine(self, luck):
        real, match = self.match, copy(self.match)
        match.players, match.used = deepcopy(real.players), set(real.used)
        match.luck, match.shuffles, match.history, match.counts = luck, 0, [], Counter()
        match.seen, match.possible = set(), set()
        others = [seat for seat in range(len(real.players)) if seat != real.seat]
        match.discard = [*real.deck, *(c for s in others for c in real.players[s].hand.elements())]
        match.shuffle()
        match.discard = list(real.discard)
        for seat in others:
            match.players[seat].hand = Counter()
            match.draw(seat, real.players[seat].hand.total())
        return match

    def roll_out(self, match, plan):
        seat, turns, value, plan = match.seat, 0, 0, list(plan)
        while match.winners is None and turns < len(match.players):
            bot = self.players.bots[match.seat]
            tastes = bot if isinstance(bot, Greedy) else "greedy"
            move = plan.pop(0) if plan else self.players.choose(tastes, match)
            if move.action != "end":
                match.make(move)
                continue
            match.history.append((match.round, match.seat, move))
            match.end_turn()
            if not turns:
                value = self.value(match, seat)
                match.deck.reverse()
            match.next_turn()
            turns += 1
        return value + self.value(match, seat)

    def value(self, match, seat):
        ours, theirs = [], []
        for other, player in enumerate(match.players):
            at_next, in_all = due(match, other)
            standing = 300 + 100 * player.health + 35 * player.hand.total()
            standing -= 75 * min(in_all, player.health + 1) + 70 * (at_next >= player.health)
            side = ours if self.game.team[other] == self.game.team[seat] else theirs
            side.append(standing if player.health else 0)
        if not any(ours) or not any(theirs):
            return WON if any(ours) else -WON
        lead = sum(ours) // len(ours) - sum(theirs) // len(theirs)
        return WON * lead // (400 + abs(lead))


def due(match, seat):
    """The damage at a seat's next settlement, and in all."""
    zone, cardless_too = match.players[seat].zone, match.rules.cardless_products_damage
    blows = [(match.game.points[e.matter], e) for e in zone.matters if e.cards or cardless_too]
    return sum(p for p, _ in blows), sum(p * each.settlements_left for p, each in blows)


def sequences(match, target):
    """Every sequence of plays on a seat, shortest first, with the match as it would leave it."""
    found = [([], match)]
    for plays, state in found:
        buildable = state.game.built_from(state.player.hand)
        for move, after in state.legal_plays(target, buildable).items():
            found.append(([*plays, move], state.supposing(move, after)))
    return found
