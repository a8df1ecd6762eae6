"""The legal moves of the seat whose turn it is. They follow from its hand and what is public.

A *play* puts a matter and condition cards into a zone. It is judged by trying it out on a copy.
"""

from balance.cards.engine.arrays import NONE, WORD_BITS, Ints, Record, includes, lowest_bit, row
from balance.cards.engine.game import (
    ASSIST,
    ATTACK,
    ATTACKING,
    COMPLETE,
    COVERT,
    CRYSTALLISE,
    DEFEND,
    DISPEL,
    END_TURN,
    EXTRACT,
    HEAL,
    MULLIGAN,
    OPEN,
    OXYGEN,
    Game,
)
from balance.cards.engine.reactions import choose_conditions, has_reactants, may_react, react
from balance.cards.engine.state import (
    Match,
    MatchEvent,
    are_allies,
    has_force,
    list_hand,
    note_once,
)
from balance.cards.engine.zones import (
    TRIAL,
    add_condition,
    add_held_card,
    add_matter,
    copy_held_cards,
    copy_zone,
    instances,
    oldest,
    remove_matter,
    room_left,
)
from balance.montecarlo.compiling import helper


@helper
def list_moves(game: Game, match: Match) -> None:
    """Fill `match.moves`. Ending the turn comes first; a move may be listed more than once.

    A mulligan is listed without cards, for whoever chooses it to add them.
    """
    seat = match.now.seat
    match.now.moves = 0
    offer(match, END_TURN, seat, NONE)
    list_hand(match)
    if not match.players[seat].hand:
        return
    buildable = match.now.buildable = list_buildable(game, match, match.buildable)
    for target in range(len(game.seats)):
        if match.players[target].health:
            offer_plays(game, match, target, match.buildable[:buildable])
            if are_allies(game, seat, target):
                _offer_heals(game, match, target, buildable)
    _offer_exchanges(game, match, buildable)
    if match.zones.fill[seat].matters:
        _offer_tricks(game, match)
    for target in range(len(game.seats)):
        if match.players[target].opened != NONE:
            _offer_completions(game, match, target)
        elif match.players[target].health and not are_allies(game, seat, target):
            _offer_openings(game, match, target)


@helper
def list_buildable(game: Game, match: Match, matters: Ints) -> int:
    """List the matters that the hand can build, and count them."""
    hand, count = match.hands[match.now.seat], 0
    out_of_reach = game.out_of_reach
    for word in range(len(game.buildable)):
        bits = game.buildable[word]
        for card in range(len(hand)):
            bits &= ~out_of_reach[card, hand[card], word]
        while bits:
            bit = lowest_bit(bits)
            matters[count] = word * WORD_BITS + bit
            bits &= bits - 1
            count += 1
    return count


@helper
def _offer_heals(game: Game, match: Match, target: int, buildable: int) -> None:
    is_hurt = match.players[target].health < game.seats[target].health
    if allows(game, match, HEAL) and (is_hurt or game.rules.heal_above_start):
        for at in range(buildable):
            if game.matters[match.buildable[at]].heals:
                offer(match, HEAL, target, match.buildable[at])


@helper
def _offer_exchanges(game: Game, match: Match, buildable: int) -> None:
    """Mulligan and oxygen, which are each allowed once a turn."""
    now = match.now
    if allows(game, match, MULLIGAN) and game.rules.mulligan and not now.used >> MULLIGAN & 1:
        offer(match, MULLIGAN, now.seat, NONE)
    if allows(game, match, OXYGEN) and not now.used >> OXYGEN & 1:
        for at in range(buildable):
            if game.matters[match.buildable[at]].is_oxygen:
                offer(match, OXYGEN, now.seat, match.buildable[at])


@helper
def _offer_tricks(game: Game, match: Match) -> None:
    for card in match.in_hand[: match.now.in_hand]:
        if game.cards[card].crystallises and allows(game, match, CRYSTALLISE):
            _offer_removals(game, match, CRYSTALLISE, card)
        if game.cards[card].extracts and allows(game, match, EXTRACT):
            _offer_removals(game, match, EXTRACT, card)


@helper
def _offer_removals(game: Game, match: Match, action: int, card: int) -> None:
    zones, seat = match.zones, match.now.seat
    for at in range(zones.fill[seat].matters):
        matter = zones.instances[seat, at].matter
        fits = action == EXTRACT or game.matters[matter].is_soluble != 0
        if fits and oldest(zones, seat, matter) == at:
            move = offer(match, action, seat, matter)
            add_card(move, card)
            copy_zone(zones, seat, zones, TRIAL)
            copy_held_cards(zones, seat, zones, TRIAL)
            remove_matter(zones, TRIAL, at)
            record_outcome(game, match, move)


@helper
def _offer_openings(game: Game, match: Match, target: int) -> None:
    if allows(game, match, OPEN):
        for card in match.in_hand[: match.now.in_hand]:
            if game.cards[card].is_atom:
                add_card(offer(match, OPEN, target, NONE), card)


@helper
def _offer_completions(game: Game, match: Match, target: int) -> None:
    """Complete an enemy's opened card, or dispel one's own, with at least one card of the hand."""
    seat, opened = match.now.seat, match.players[target].opened
    action = DISPEL if target == seat else COMPLETE
    if not allows(game, match, action):
        return
    if action == COMPLETE and (
        are_allies(game, seat, target) or not room_left(match.zones, target)
    ):
        return
    match.hands[seat, opened] += 1
    buildable = list_buildable(game, match, match.supposed)
    match.hands[seat, opened] -= 1
    for matter in match.supposed[:buildable]:
        built = game.matters[matter]
        if built.phase and built.cards > 1 and includes(game.chemistry.composition, matter, opened):
            if action == DISPEL:
                offer(match, DISPEL, target, matter)
            elif built.attacks_alone:
                note_possible(match, run_trial(game, match, target, matter, 0))
                record_outcome(game, match, offer(match, COMPLETE, target, matter))


@helper
def offer_plays(game: Game, match: Match, target: int, matters: Ints) -> None:
    """List the plays into one zone: of these matters, which the hand builds, and of conditions."""
    zones, defence = match.zones, are_allies(game, match.now.seat, target)
    if defence and not _damaging_before(game, match, target, zones.fill[target].next_serial):
        return
    supplied, due = _conditions_in_hand(game, match), damage_due(game, match, target)[0]
    for at in range(len(matters) if room_left(zones, target) else 0):
        matter = matters[at]
        if defence and not game.matters[matter].defends:
            continue
        if may_react(game.chemistry, zones, target, matter):
            _try_play(game, match, target, matter, 0)
        elif not defence:
            _offer_inert(game, match, target, matter, due)
        if game.helpful[matter] & supplied:
            _suppose_built(game, match, target, matter, 1)
            _try_conditions(game, match, target, matter, matter, supplied)
            _suppose_built(game, match, target, matter, -1)
    for at in range(zones.fill[target].matters if supplied else 0):
        lying = zones.instances[target, at].matter
        if oldest(zones, target, lying) == at:
            _try_conditions(game, match, target, NONE, lying, supplied)


@helper
def _offer_inert(game: Game, match: Match, target: int, matter: int, due: int) -> None:
    """A play that fires nothing needs no trial. `due` is the damage that the target faces next."""
    played, health = game.matters[matter], match.players[target].health
    action = _plain_action(played)
    if action != NONE and allows(game, match, action):
        move = offer(match, action, target, matter)
        move.harm = played.points * game.chemistry.lasts[matter]
        move.due = due + played.points
        move.lethal = int(move.due >= health) - int(due >= health)


@helper
def _plain_action(played: Record) -> int:
    """What it is to play a matter on an enemy, for its own sake."""
    return ATTACK if played.attacks_alone else NONE if played.phase else COVERT


@helper
def run_trial(game: Game, match: Match, target: int, matter: int, conditions: int) -> int:
    """Play on a copy of a zone, with the first `conditions` chosen cards; the reactions fired."""
    zones, seat = match.zones, match.now.seat
    copy_zone(zones, target, zones, TRIAL)
    if not game.rules.cardless_products_damage:
        _bring_cards(game, match, target, matter)
    if matter != NONE:
        add_matter(zones, TRIAL, matter, seat, game.chemistry.lasts[matter])
    for at in range(conditions):
        add_condition(zones, TRIAL, zones.chosen[at])
    fired = react(game.chemistry, zones, TRIAL, are_allies(game, seat, target))
    match.now.reacted += fired
    return fired


@helper
def _bring_cards(game: Game, match: Match, target: int, matter: int) -> None:
    """Give the trial zone the target's cards, and those of the matter that is about to enter."""
    copy_held_cards(match.zones, target, match.zones, TRIAL)
    if matter != NONE:
        for card in row(game.chemistry.composition, matter):
            add_held_card(match.zones, TRIAL, card, match.zones.fill[TRIAL].next_serial)


@helper
def _conditions_in_hand(game: Game, match: Match) -> int:
    """As a sieve. The hand may be a supposed one, which has lost cards since it was listed."""
    supplied = 0
    for card in match.in_hand[: match.now.in_hand]:
        supplied |= game.chemistry.supplied[card] * (match.hands[match.now.seat, card] > 0)
    return supplied


@helper
def _suppose_built(game: Game, match: Match, target: int, matter: int, change: int) -> None:
    """Count a matter as in the zone and its cards as gone from the hand; -1 undoes it."""
    match.zones.present[target, matter] += change
    for card in row(game.chemistry.composition, matter):
        match.hands[match.now.seat, card] -= change


@helper
def _try_conditions(
    game: Game, match: Match, target: int, matter: int, reactant: int, supplied: int
) -> None:
    """Try `matter`, or none, with the condition cards of each reaction of `reactant`."""
    hand = match.hands[match.now.seat]
    for reaction in row(game.conditioned, reactant):
        lacking = game.chemistry.needed[reaction] & ~supplied
        if not lacking and has_reactants(game.chemistry, match.zones, target, reaction):
            conditions = choose_conditions(game.chemistry, match.zones, reaction, hand)
            if conditions != NONE:
                _try_play(game, match, target, matter, conditions)


@helper
def _try_play(game: Game, match: Match, target: int, matter: int, conditions: int) -> None:
    # Listed first, since the trial overwrites the chosen cards, and struck off if it is illegal.
    move = offer(match, NONE, target, matter)
    for at in range(conditions):
        add_card(move, match.zones.chosen[at])
    fired = run_trial(game, match, target, matter, conditions)
    if are_allies(game, match.now.seat, target):
        move.action = _judge_defence(game, match, target)
    else:
        move.action = _judge_offence(game, match, target, matter, conditions)
    if move.action != NONE and allows(game, match, move.action):
        record_outcome(game, match, move)
        note_possible(match, fired)
        move.reacts = fired > 0
    else:
        match.now.moves -= 1


@helper
def _judge_defence(game: Game, match: Match, target: int) -> int:
    serial = match.zones.fill[target].next_serial
    left = _damaging_before(game, match, TRIAL, serial)
    return DEFEND if left < _damaging_before(game, match, target, serial) else NONE


@helper
def _damaging_before(game: Game, match: Match, zone: int, serial: int) -> int:
    """How many of a zone's damaging matters are older than `serial`."""
    count = 0
    for instance in instances(match.zones, zone):
        count += instance.serial < serial and game.matters[instance.matter].phase > 0
    return count


@helper
def _judge_offence(game: Game, match: Match, target: int, matter: int, conditions: int) -> int:
    first_new = match.zones.fill[target].next_serial
    yields_damage = False
    for instance in instances(match.zones, TRIAL):
        if instance.serial >= first_new and game.matters[instance.matter].phase:
            if instance.ancestor < first_new:
                return ASSIST
            yields_damage |= instance.serial > first_new
    if matter == NONE:
        return NONE
    action, fill = _plain_action(game.matters[matter]), match.zones.fill
    if not conditions or action == ATTACK:
        return action
    spent = fill[target].conditions + conditions - fill[TRIAL].conditions
    return ATTACK if spent > 0 and yields_damage else NONE


@helper
def allows(game: Game, match: Match, action: int) -> bool:
    """Whether the rules let the seat whose turn it is take an action."""
    now, allowed = match.now, game.seats[match.now.seat].allowed
    if now.attacks >= game.rules.max_attacks or now.in_round < game.rules.first_attack_round:
        allowed &= ~ATTACKING
    return allowed >> action & 1 == 1


@helper
def offer(match: Match, action: int, target: int, matter: int) -> Record:
    """Add a move to the list, and return it for its details to be filled in."""
    move = match.moves[match.now.moves]
    move.action, move.target, move.matter = action, target, matter
    move.count = move.harm = move.lethal = move.reacts = 0
    match.now.moves += 1
    return move


@helper
def add_card(move: Record, card: int) -> None:
    move.cards[move.count] = card
    move.count += 1


@helper
def record_outcome(game: Game, match: Match, move: Record) -> None:
    """Tell the bots how the trial zone, where the move was tried, differs from the target's."""
    next_before, all_before = damage_due(game, match, move.target)
    next_after, all_after = damage_due(game, match, TRIAL)
    health = match.players[move.target].health
    move.harm, move.due = all_after - all_before, next_after
    move.lethal = int(next_after >= health) - int(next_before >= health)


@helper
def damage_due(game: Game, match: Match, zone: int) -> tuple[int, int]:
    """What a zone's matters would deal at its next settlement, and in all."""
    at_next = in_all = 0
    for instance in instances(match.zones, zone):
        if has_force(game, match, zone, instance):
            points = game.matters[instance.matter].points
            at_next += points
            in_all += points * instance.settlements_left
    return at_next, in_all


@helper
def note_possible(match: Match, fired: int) -> None:
    """Note the reactions of the latest trial, which was of a legal move."""
    for at in range(fired):
        note_once(match, MatchEvent.POSSIBLE, match.zones.fired[at])
