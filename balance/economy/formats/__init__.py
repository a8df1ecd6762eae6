"""The way from any source of buildings to a `Catalogue`, and back.

1. `sources` chooses a source's files, and opens them as trees.
2. Each record becomes a `Statement`, in one of two ways. Where its fields have fixed names,
   `layouts` reads them: in `json_files`, in `unity` and in a long sheet. Anywhere else `mapped`
   follows a mapping: the user's own, or the one that the titles of a wide sheet stand for.
3. `assembly` joins the statements into buildings, whose `quantities` know their places, and
   `catalogue` links those up.
4. `export` writes changed numbers in those places.
"""

from balance.economy.formats.catalogue import BuildingSource, read_catalogue

__all__ = ["BuildingSource", "read_catalogue"]
