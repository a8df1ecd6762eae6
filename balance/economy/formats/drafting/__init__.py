"""Drafts the mapping for files that do not load as they are, from what their records hold."""

from balance.economy.formats.drafting.draft import Draft, draft_mapping

__all__ = ["Draft", "draft_mapping"]
