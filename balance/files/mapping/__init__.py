"""A mapping picks nodes out of trees: its rules name files by globs, and values by paths."""

from balance.files.mapping.jsonpath import path_to, quoted
from balance.files.mapping.rules import (
    DRAFT_FILE,
    MAPPING_FILE,
    OUR_FILES,
    WHERE,
    FileMapping,
    Rule,
)
from balance.files.mapping.values import Scope, Value, numbered_scopes

__all__ = [
    "DRAFT_FILE",
    "MAPPING_FILE",
    "OUR_FILES",
    "WHERE",
    "FileMapping",
    "Rule",
    "Scope",
    "Value",
    "numbered_scopes",
    "path_to",
    "quoted",
]
