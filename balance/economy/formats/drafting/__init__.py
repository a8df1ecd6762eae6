"""Drafts the mapping for files that do not load as they are, from what their records hold."""

from balance.economy.formats.drafting.draft import MappingDraft, draft_mapping

__all__ = ["MappingDraft", "draft_mapping"]
