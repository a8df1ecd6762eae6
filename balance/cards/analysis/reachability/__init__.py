"""What can ever happen in a game, why the rest cannot, and what it all rests on."""

from balance.cards.analysis.reachability.depths import Reachability, likely_start, reachability

__all__ = ["Reachability", "likely_start", "reachability"]
