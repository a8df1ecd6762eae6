"""Facilities kept as ScriptableObject assets in a Unity project."""

from balance.economy.formats.unity.facilities import read_assets
from balance.economy.formats.unity.search import explain_no_facilities

__all__ = ["explain_no_facilities", "read_assets"]
