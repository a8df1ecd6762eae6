"""Why a matter or a reaction is blocked, one step back."""

from collections.abc import Mapping

from balance.cards.analysis.closure import Closure, by_product, copies_lacking, sound_reactions
from balance.cards.analysis.names import card_name, equations, matter_name
from balance.cards.analysis.supply import fits_in_hand, shortfall
from balance.cards.rules import Rules
from balance.cards.spec import CardSet, Matter, Reaction
from balance.formatting import listing


class Reasons:
    """Sentences about what a closure leaves out."""

    def __init__(self, cards: CardSet, rules: Rules, reached: Closure) -> None:
        self.cards, self.rules, self.reached = cards, rules, reached
        self.makers = by_product(sound_reactions(cards))
        self._deck_effects = {
            effect for card in cards.cards.values() if card.copies for effect in card.effects
        }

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
        sentences = [self._unsupplied(each) for each in self.absent_conditions(reaction)]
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

    def _unsupplied(self, condition: str) -> str:
        if condition in self._deck_effects:
            return f"{condition} is not among the given conditions."
        return f"No card in the deck supplies {condition}."

    def _unsound(self, reaction: Reaction) -> str:
        if not reaction.reactants or not reaction.products:
            return f"It has no {'products' if reaction.reactants else 'reactants'}."
        named = dict.fromkeys((*reaction.reactants, *reaction.products))
        unknown = [repr(matter) for matter in named if matter not in self.cards.matters]
        return f"It names {listing(unknown)}, which no matter is called."
