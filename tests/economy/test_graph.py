import networkx as nx

from tests.economy.sketch import building, economy

GAME = economy(
    building("BREW", check={"grain": 5}, sup={"grain": 2}, add={"beer": 3}, keep={"beer": 9}),
    building("grain", add={"grain": 1}, upgrade_target="FARM"),
    building("FARM", cost={"gold": 7}, add={"grain": 4}),
)


def test_each_operation_is_an_edge_attribute():
    graph = GAME.graph()
    assert graph.edges[("key", "grain"), ("building", "BREW")] == {"check": 5, "sup": 2}
    assert graph.edges[("building", "BREW"), ("key", "beer")] == {"add": 3, "keep": 9}
    assert graph.edges[("key", "gold"), ("building", "FARM")] == {"cost": 7}


def test_it_stays_bipartite_with_upgrades_and_shared_names():
    graph = GAME.graph()
    assert all(tail[0] != head[0] for tail, head in graph.edges)
    assert graph.nodes["building", "grain"]["upgrade_target"] == "FARM"
    assert graph.nodes["key", "beer"]["pool"]
    assert not graph.nodes["key", "grain"]["pool"]


def test_it_can_be_written_as_graphml(tmp_path):
    nx.write_graphml(GAME.graph(), tmp_path / "game.graphml")
    assert len(nx.read_graphml(tmp_path / "game.graphml")) == 6
