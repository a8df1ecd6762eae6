"""JSON, TOML and YAML files as trees, each of which is edited without touching its layout."""

from balance.files.documents.json_tree import JsonTree
from balance.files.documents.toml_tree import TomlTree
from balance.files.documents.yaml_tree import YamlTree

__all__ = ["JsonTree", "TomlTree", "YamlTree"]
