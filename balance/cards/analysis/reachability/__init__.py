"""What can ever happen in a game, why the rest cannot, and what it all rests on."""

from balance.cards.analysis.reachability.depths import Reachability, reachability

__all__ = ["Reachability", "reachability"]
