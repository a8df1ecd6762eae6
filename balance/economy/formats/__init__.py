"""The formats in which games keep their buildings. All of them load into one `Catalogue`."""

from balance.economy.formats.catalogue import BuildingSource, read_catalogue

__all__ = ["BuildingSource", "read_catalogue"]
