"""Card sources: folders, one JSON file, a dict, or a server. All give an equal `CardSet`."""

from balance.cards.formats.sources import CardSource, looks_like_cards, read_card_set

__all__ = ["CardSource", "looks_like_cards", "read_card_set"]
