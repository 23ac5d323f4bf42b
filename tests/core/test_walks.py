from xpviz.core.tree.walks import bfs_edges, discover

NEIGHBORS = {"a": "dcb", "b": "e", "c": "ea", "d": "d", "e": "", "unreached": "a"}


def test_each_node_is_asked_once_and_no_source_is_reached_again():
    assert list(bfs_edges("ba", dict(NEIGHBORS).pop)) == [("b", "e"), ("a", "d"), ("a", "c")]


def test_a_discovered_graph_has_every_edge_in_order():
    graph = discover("ba", dict(NEIGHBORS).pop)
    assert list(graph)[:2] == ["b", "a"]
    assert {node: "".join(graph[node]) for node in graph} | {"unreached": "a"} == NEIGHBORS
