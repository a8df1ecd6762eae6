"""A game's graph as GraphML, for yEd, Gephi or Cytoscape."""

import re
from collections.abc import Hashable, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from balance.errors import DataError, Source
from balance.files.writing import write_file
from balance.model import Model

_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def save_graphml(model_or_graph: object, path: Source, overwrite: bool = False) -> Path:
    """Write `model.graph()`, or any networkx graph, so that `networkx.read_graphml` reads it.

    The node `("building", "B_MINE")` gets the id `building:B_MINE`, and its name as its `label`.
    """
    graph = model_or_graph.graph() if isinstance(model_or_graph, Model) else model_or_graph
    if not isinstance(graph, nx.Graph):
        cause = f"GraphML is written from a model or a graph, not from a {type(graph).__name__}"
        raise DataError(cause, fix="Pass what balance.load() returns, or its graph().")
    ids = _ids(graph)
    plain = type(graph)()
    plain.graph.update(_plain(graph.graph))
    for node, attributes in graph.nodes(data=True):
        label = {"label": attributes.get("name", ids[node])}
        plain.add_nodes_from([(ids[node], _plain(label | attributes))])
    plain.add_edges_from((ids[a], ids[b], _plain(data)) for a, b, data in graph.edges(data=True))
    file = BytesIO()
    nx.write_graphml_xml(plain, file, infer_numeric_types=True)
    return write_file(path, file.getvalue(), overwrite=overwrite)


def _text(value: object) -> str:
    return _NOT_XML.sub(" ", str(value))


def _ids(graph: nx.Graph) -> dict[Hashable, str]:
    """A text for each node, and no two alike."""
    nodes: dict[str, Hashable] = {}
    for node in graph:
        text = _text(":".join(map(str, node)) if isinstance(node, tuple) else node)
        while text in nodes:
            text += "'"
        nodes[text] = node
    return {node: text for text, node in nodes.items()}


def _plain(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    """GraphML holds numbers, truth values and text, and has no word for None."""
    values = {
        _text(name): value.item() if isinstance(value, np.generic) else value
        for name, value in attributes.items()
        if value is not None
    }
    return {
        name: value if isinstance(value, int | float) else _text(value)
        for name, value in values.items()
    }
