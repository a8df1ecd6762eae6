import networkx as nx

from tests.cards.analysis.games import chemistry, game


def test_every_edge_joins_a_thing_and_a_step():
    graph = chemistry().graph()
    side = nx.get_node_attributes(graph, "bipartite")
    assert all(side[tail] != side[head] for tail, head in graph.edges)
    assert sum(kind == "reaction" for kind, _ in graph) == len(chemistry().reactions)


def test_edges_count_their_roles():
    graph = game("A Fire:1:HEAT", "a=A,A b", "a a > a b | HEAT").graph()
    assert {(tail, head): roles for tail, head, roles in graph.edges(data=True)} == {
        (("card", "Fire"), ("supply", "Fire")): {"card": 1},
        (("supply", "Fire"), ("condition", "HEAT")): {"effect": 1},
        (("card", "A"), ("build", "a")): {"composition": 2},
        (("build", "a"), ("matter", "a")): {"product": 1},
        (("matter", "a"), ("reaction", "r1")): {"reactant": 2},
        (("condition", "HEAT"), ("reaction", "r1")): {"condition": 1},
        (("reaction", "r1"), ("matter", "a")): {"product": 1},
        (("reaction", "r1"), ("matter", "b")): {"product": 1},
    }


def test_what_is_not_defined_is_marked_and_all_survives_graphml():
    graph = game("A", "氧=A", "氧 > ghost").graph()
    again = nx.parse_graphml("\n".join(nx.generate_graphml(graph)))
    assert [each["name"] for each in again.nodes.values() if not each["defined"]] == ["ghost"]
    assert list(again.nodes.values()) == list(graph.nodes.values())
