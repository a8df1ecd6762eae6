"""Card sources: JSON folders and files, servers, tables and mappings. All give a `CardSet`."""

from balance.cards.formats.sources import CardSource, looks_like_cards, read_card_set

__all__ = ["CardSource", "looks_like_cards", "read_card_set"]
