import networkx as nx
import numpy as np
import pytest

import balance
from balance.graphml import save_graphml


@pytest.mark.parametrize("game", ["outpost", "chemistry"])
def test_a_game_reads_back_whole(tmp_path, game):
    model = balance.load(balance.example(game))
    read = nx.read_graphml(save_graphml(model, tmp_path / "图 1.graphml"))
    graph = nx.relabel_nodes(model.graph(), ":".join)
    assert read.is_directed()
    assert dict(read.nodes) == {
        id: {**data, "label": data["name"]} for id, data in graph.nodes.items()
    }
    assert dict(read.edges) == dict(graph.edges)


def test_awkward_names_and_values_survive(tmp_path):
    graph = nx.DiGraph()
    graph.add_node(("a:b", "c"), name='<b>"é" & \x07', size=np.int64(3), unset=None, tags=["x"])
    graph.add_edge(("a:b", "c"), ("a", "b:c"), weight=np.float64(0.5))
    read = nx.read_graphml(save_graphml(graph, tmp_path / "g.graphml"))
    name = '<b>"é" &  '
    assert read.nodes["a:b:c"] == {"name": name, "label": name, "size": 3, "tags": "['x']"}
    assert list(read.edges(data="weight")) == [("a:b:c", "a:b:c'", 0.5)]


def test_a_file_is_replaced_only_on_request(tmp_path):
    path = tmp_path / "g.graphml"
    path.write_bytes(b"mine")
    with pytest.raises(balance.DataError, match="already exists"):
        save_graphml(nx.path_graph(2), path)
    assert path.read_bytes() == b"mine"
    assert len(nx.read_graphml(save_graphml(nx.path_graph(2), path, overwrite=True))) == 2


def test_only_a_model_or_a_graph_is_taken(tmp_path):
    with pytest.raises(balance.DataError, match="not from a str"):
        save_graphml("colony", tmp_path / "g.graphml")
