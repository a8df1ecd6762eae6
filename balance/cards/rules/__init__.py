"""The rules of a match, and what follows from them. The engine and the analyses share these."""

from balance.cards.rules.settings import ACTIONS, AnyDamage, Damage, Lasts, Rules, read_rules

__all__ = ["ACTIONS", "AnyDamage", "Damage", "Lasts", "Rules", "read_rules"]
