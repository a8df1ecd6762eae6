"""A whole match in plain Python, written from the rules. Seats count from 0."""

from collections import Counter
from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from balance import limits
from balance.cards.rules.damage import damage_points, damage_type
from balance.cards.rules.supply import deck_copies, deck_supply, is_elemental_metal
from tests.reference.reactions import Engine, Zone
from tests.reference.streams import derive, label_key

ATTACKING = ("attack", "assist", "complete")


class Move(NamedTuple):
    action: str
    target: int
    matter: str | None = None
    cards: tuple = ()  # spent beside the matter's own, sorted


@dataclass
class Player:
    health: int
    hand: Counter = field(default_factory=Counter)
    zone: Zone = field(default_factory=Zone)
    opened: str | None = None


class Game:
    """What all matches of a game share."""

    def __init__(self, cards, rules):
        self.cards, self.matters, self.rules = cards.cards, cards.matters, rules
        self.engine = Engine(cards, rules)
        self.team = rules.team_of
        self.kind = {id: damage_type(matter, rules) for id, matter in self.matters.items()}
        self.points = {id: damage_points(matter, rules) for id, matter in self.matters.items()}
        self.metals = {id for id, each in self.matters.items() if is_elemental_metal(each, cards)}
        self.buildable = deck_supply(cards, rules, deck_copies(cards)).matters
        self.card_set = cards
        self.card_key = {id: label_key("card", id) for id in self.cards}
        self.matter_key = {id: label_key("matter", id) for id in self.matters}

    def built_from(self, hand, among=None):
        return [
            matter
            for matter in (self.buildable if among is None else among)
            if all(hand.get(card, 0) >= n for card, n in self.matters[matter].needs.items())
        ]


class Match:
    def __init__(self, game, seed, run):
        self.game, self.rules = game, game.rules
        self.luck = derive(label_key("match", seed), run)
        self.players = [Player(self.full_health(seat)) for seat in range(self.rules.players)]
        self.deck, self.shuffles = [], 0
        self.discard = [id for id, card in game.cards.items() for _ in range(card.copies)]
        self.round, self.seat, self.winners = 1, 0, None
        self.history = []  # of (round, seat, move)
        self.seen, self.possible = set(), set()  # cards held or usable by turn, and reactions
        self.counts = Counter()  # by (what, subject)
        for seat, cards in enumerate(self.rules.deals):
            self.draw(seat, cards)
        self.dealt = [set(player.hand) for player in self.players]
        self.begin_turn()

    @property
    def player(self):
        return self.players[self.seat]

    def is_ally(self, other):
        return self.game.team[other] == self.game.team[self.seat]

    def shuffle(self):
        key = derive(self.luck, self.shuffles)
        tickets = [
            (derive(derive(key, self.game.card_key[card]), nth), card)
            for card, copies in Counter(self.discard).items()
            for nth in range(copies)
        ]
        self.deck = [card for _, card in sorted(tickets, reverse=True)]
        self.discard, self.shuffles = [], self.shuffles + 1

    def draw(self, seat, wanted):
        for _ in range(wanted):
            if self.players[seat].hand.total() < self.rules.hand_size and (
                self.deck or self.discard
            ):
                if not self.deck:
                    self.shuffle()
                self.take(seat, self.deck.pop())

    def take(self, seat, card):
        self.players[seat].hand[card] += 1
        self.counts["drawn", card] += 1

    def turn_draw(self):
        is_short = self.round == 1 and self.seat < 2
        return self.with_extra_draw(self.rules.first_round_draw if is_short else self.rules.draw)

    def with_extra_draw(self, cards):
        return max(cards + self.rules.seats[self.seat].extra_draw, 0)

    def full_health(self, seat):
        return max(self.rules.health + self.rules.seats[seat].extra_health, 1)

    def begin_turn(self):
        self.used, self.attacks = set(), 0
        if self.rules.draw_at == "start":
            self.draw(self.seat, self.turn_draw())

    # The legal moves.

    def legal_moves(self):
        """Each move, with the target's zone as it would be afterwards if that changes."""
        moves = {Move("end", self.seat): None}
        buildable = self.game.built_from(self.player.hand)
        for target, player in enumerate(self.players):
            if player.health:
                moves.update(self.plays(target, buildable))
                moves.update(self.element_moves(target))
                if self.is_ally(target) and (
                    player.health < self.full_health(target) or self.rules.heal_above_start
                ):
                    healers = [m for m in buildable if "heal" in self.game.matters[m].special]
                    moves.update({Move("heal", target, matter): None for matter in healers})
        moves.update(self.own_moves(buildable))
        return {move: zone for move, zone in moves.items() if self.allows(move.action)}

    def allows(self, action):
        rules = self.rules
        is_spent = limits.HAND > rules.max_attacks <= self.attacks
        if action in ATTACKING and (is_spent or self.round < rules.first_attack_round):
            return False
        return action == "end" or rules.actions.allows(action, self.seat + 1)

    def supposing(self, move, after):
        """A copy in which a play has left the hand, and the target's zone is `after`."""
        other = copy(self)
        other.players = [replace(player) for player in self.players]
        other.player.hand = self.player.hand - Counter(self.from_hand(move))
        waiting = [] if self.rules.discard_unused_conditions else after.conditions
        other.players[move.target].zone = Zone(after.matters, waiting)
        other.attacks += move.action in ATTACKING
        return other

    def legal_plays(self, target, matters):
        return {m: zone for m, zone in self.plays(target, matters) if self.allows(m.action)}

    def plays(self, target, buildable):
        zone, engine = self.players[target].zone, self.game.engine
        lying = [instance.matter for instance in zone.matters]
        if self.is_ally(target):
            if not any(self.game.kind[matter] for matter in lying):
                return
            buildable = [matter for matter in buildable if matter not in self.game.metals]
        for matter in [*(buildable if len(lying) < limits.ZONE else []), None]:
            choices = {(): None} if matter else {}
            for reaction in engine.reactions_among([*lying, matter] if matter else lying):
                if reaction.conditions and (matter is None or matter in reaction.reactants):
                    rest = self.player.hand - Counter(self.composition(matter))
                    if cards := engine.condition_cards(reaction, rest):
                        choices[tuple(sorted(cards))] = None
            for cards in choices:
                after = self.play_out(target, matter, cards)[0]
                if action := self.judge(target, matter, cards, after):
                    yield Move(action, target, matter, cards), after

    def composition(self, matter):
        return list(self.game.matters[matter].composition) if matter else []

    def play_out(self, target, matter, conditions):
        """The zone after a play, the reactions that fired and the cards that they discarded."""
        zone, engine = self.players[target].zone.for_an_action(), self.game.engine
        if matter:
            zone.matters.append(engine.new_instance(matter, self.seat, self.composition(matter)))
        zone.conditions += conditions
        zone.fired, discarded = engine.react(zone, defence=self.is_ally(target))
        return zone, zone.fired, discarded

    def judge(self, target, matter, conditions, after):
        if self.is_ally(target):
            return "defend" if self.defended(target, after) else None
        damaging = [each for each in after.matters if each.is_new and self.game.kind[each.matter]]
        if any(each.has_old_roots for each in damaging):
            return "assist"
        if matter is None:
            return None
        if self.game.kind[matter] and not self.game.matters[matter].is_illegal_attack:
            return "attack"
        waiting = len(self.players[target].zone.conditions) + len(conditions)
        if conditions and len(after.conditions) < waiting and any(e.is_product for e in damaging):
            return "attack"
        return None if conditions or self.game.kind[matter] else "covert"

    def defended(self, target, after):
        before = Counter(each.matter for each in self.players[target].zone.matters)
        gone = before - Counter(each.matter for each in after.matters if not each.is_new)
        return [matter for matter in gone.elements() if self.game.kind[matter]]

    def element_moves(self, target):
        player, hand = self.players[target], self.player.hand
        if player.opened is None:
            for card in hand:
                if self.game.cards[card].is_atom and not self.is_ally(target):
                    yield Move("open", target, None, (card,)), None
            return
        has_room = len(player.zone.matters) < limits.ZONE
        for matter in self.game.built_from(hand + Counter([player.opened])):
            cards = self.composition(matter)
            if player.opened in cards and len(cards) > 1 and self.game.kind[matter]:
                is_legal = not self.game.matters[matter].is_illegal_attack
                if target == self.seat:
                    yield Move("dispel", target, matter), None
                elif is_legal and has_room and not self.is_ally(target):
                    yield Move("complete", target, matter), self.play_out(target, matter, ())[0]

    def own_moves(self, buildable):
        if self.player.hand and self.rules.mulligan and "mulligan" not in self.used:
            yield Move("mulligan", self.seat), None
        for matter in buildable:
            if self.game.matters[matter].name == "O2" and "oxygen" not in self.used:
                yield Move("oxygen", self.seat, matter), None
        for card in self.player.hand:
            effects = self.game.cards[card].effects
            for matter in {instance.matter for instance in self.player.zone.matters}:
                if "CRYSTALLIZE" in effects and self.game.matters[matter].solubility == "soluble":
                    yield Move("crystallise", self.seat, matter, (card,)), self.without(matter)[0]
                if "EXTRACT" in effects:
                    yield Move("extract", self.seat, matter, (card,)), self.without(matter)[0]

    def without(self, matter):
        """One's own zone less its oldest instance of a matter, and that instance."""
        zone = self.player.zone
        oldest = next(each for each in zone.matters if each.matter == matter)
        return Zone([each for each in zone.matters if each is not oldest], zone.conditions), oldest

    # What a move does.

    def from_hand(self, move):
        """The cards that a move takes from the hand."""
        if move.action in ("crystallise", "extract"):
            return list(move.cards)
        cards = [*self.composition(move.matter), *move.cards]
        if move.action in ("complete", "dispel"):
            cards.remove(self.players[move.target].opened)
        return cards

    def make(self, move):
        self.history.append((self.round, self.seat, move))
        if move.action == "end":
            self.end_turn()
            self.next_turn()
            return
        spent, target = self.from_hand(move), self.players[move.target]
        self.player.hand -= Counter(spent)
        self.used.add(move.action)
        self.attacks += move.action in ATTACKING
        self.counts["uses", move.action] += 1
        if move.action != "mulligan":
            self.counts.update(("played", card) for card in spent)
        if move.matter and move.action not in ("crystallise", "extract"):
            self.counts["built", move.matter] += 1
        if move.action in ("complete", "dispel"):
            spent.append(target.opened)
            target.opened = None
        if move.action in ("attack", "covert", "assist", "defend", "complete"):
            self.make_play(move)
        elif move.action == "open":
            target.opened = move.cards[0]
        else:
            self.discard += spent
            self.take_effect(move)

    def make_play(self, move):
        zone, fired, discarded = self.play_out(move.target, move.matter, move.cards)
        self.discard += discarded
        if self.rules.discard_unused_conditions:
            self.discard, zone.conditions = self.discard + zone.conditions, []
        self.counts.update(("fired", reaction) for reaction in fired)
        self.counts.update(
            ("landed", each.matter)
            for each in zone.matters
            if each.is_new and self.game.kind[each.matter]
        )
        if move.action == "defend":
            self.counts.update(("defended", matter) for matter in self.defended(move.target, zone))
        self.players[move.target].zone = zone

    def take_effect(self, move):
        if move.action == "heal":
            self.players[move.target].health += 1
        elif move.action == "mulligan":
            self.draw(self.seat, len(move.cards))
        elif move.action == "oxygen":
            self.draw(self.seat, self.rules.oxygen_draw)
        elif move.action in ("crystallise", "extract"):
            self.player.zone, instance = self.without(move.matter)
            self.counts["cleared", move.matter] += 1
            for card in sorted(instance.cards, key=list(self.game.cards).index):
                if move.action == "extract" and self.player.hand.total() < self.rules.hand_size:
                    self.take(self.seat, card)
                else:
                    self.discard.append(card)

    def end_turn(self):
        self.counts.update(("idle_turns", card) for card in self.player.hand.elements())
        self.settle()
        if self.player.health and self.rules.draw_at == "end":
            self.draw(self.seat, self.turn_draw())

    def next_turn(self):
        if self.winners:
            return
        living = [seat for seat, player in enumerate(self.players) if player.health]
        later = [seat for seat in living if seat > self.seat]
        if not later and self.round == self.rules.max_rounds:
            self.winners = []
            return
        self.seat, self.round = (later[0], self.round) if later else (living[0], self.round + 1)
        self.begin_turn()

    def settle(self):
        player, game = self.player, self.game
        for each in sorted(player.zone.matters, key=lambda i: game.kind[i.matter] != "GENERAL"):
            if each.cards or self.rules.cardless_products_damage:
                lost = min(game.points[each.matter], player.health)
                player.health -= lost
                self.counts["damage", each.matter] += lost
                self.counts["seat_damage", f"seat{each.source + 1}"] += lost
                if not player.health:
                    self.put_out(each.source)
                    return
        for each in list(player.zone.matters):
            each.settlements_left -= 1
            if not each.settlements_left:
                player.zone.matters.remove(each)
                self.discard += each.cards

    def put_out(self, source):
        player, team = self.player, self.game.team
        self.counts["kills", f"seat{source + 1}"] += 1
        self.discard += [*player.hand.elements(), *player.zone.cards()]
        self.discard += [player.opened] if player.opened else []
        self.players[self.seat] = Player(0)
        seats = list(range(len(self.players)))
        teams_left = {team[seat] for seat in seats if self.players[seat].health}
        if len(teams_left) == 1:
            self.winners = [seat for seat in seats if team[seat] in teams_left]
            return
        for seat in seats[source:] + seats[:source]:
            if team[seat] == team[source] and self.players[seat].health:
                self.draw(seat, self.rules.kill_draw)
