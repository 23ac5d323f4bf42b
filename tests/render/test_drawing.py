from itertools import combinations, pairwise
from random import Random
from xml.etree import ElementTree

import pygraphviz
import pytest

from tests.support.objects import failing, id_of, managed, obj, ref, xr
from tests.support.one_shot import tree_of
from xpviz.core.building.masking import hidden_id, masked, scope_of
from xpviz.core.health import Health
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Node
from xpviz.render import diagrams, svg
from xpviz.render.icons import icon_of
from xpviz.render.layout import NODE_WIDTH, positions
from xpviz.render.markdown import markdown
from xpviz.render.outline import Folding, outline
from xpviz.render.scene import scene
from xpviz.render.svg_file import svg_file
from xpviz.render.view import View

APP = "App.example.org/team-a/shop"
VIEW = View(0)
HOSTILE = 'a"] --> b; <b>&amp; \\N `x` %%{init}%% |\\'


def wide(size, broken=()):
    queues = [
        managed(f"Queue.sqs.aws.m.upbound.io/team-a/q{n:03}", failing() if n in broken else None)
        for n in range(size)
    ]
    return tree_of([xr(APP, *queues), *queues], APP)


def shown(items):
    return [item.node.id.name if item.node else item.hidden for item in items]


def test_healthy_siblings_fold_and_failing_ones_never_do():
    tree = wide(499, broken=(7, 300))
    assert shown(outline(tree, Folding())) == ["shop", "q007", "q300", 497]
    assert len(outline(tree, Folding(unfolded=frozenset([tree.root.id])))) == 500
    assert shown(outline(tree, Folding(selected=tree.nodes[1].id)))[1] == "q000"


def test_a_small_tree_is_whole_unless_asked_otherwise():
    tree = wide(3, broken=[1])
    assert shown(outline(tree, Folding())) == ["shop", "q000", "q001", "q002"]
    assert shown(outline(tree, Folding(only_problems=True))) == ["shop", "q001", 2]
    [root] = outline(tree, Folding(collapsed=frozenset([tree.root.id])))
    assert (root.hidden, root.hidden_health) == (3, "failing")


@pytest.mark.parametrize("size", [5, 200])
def test_nodes_stand_in_order_and_apart(size):
    root, *children = scene(wide(size, broken=range(size)), Folding()).boxes
    assert all(child.x > root.x + NODE_WIDTH for child in children)
    assert all(a.x + NODE_WIDTH < b.x or a.y + a.height < b.y for a, b in combinations(children, 2))


def test_hundreds_of_siblings_make_a_block_and_not_a_line():
    drawn = scene(wide(299), Folding(fold_above=None))
    assert 1 < drawn.width / drawn.height < 3


@pytest.mark.parametrize("seed", range(8))
def test_no_two_boxes_of_a_large_tree_overlap(seed):
    random, shape, trail = Random(seed), [(-1, 70)], [0]
    for index in range(1, 300):
        del trail[max(1, len(trail) - random.choice([0, 0, 1, 1, 1, 2])) :]
        shape.append((trail[-1], random.choice([50, 70, 90])))
        trail.append(index)
    shape += [(0, random.choice([50, 70, 90])) for _ in range(seed * 15)] + [(0, 70)]
    shape.append((len(shape) - 1, 70))
    placed = zip(positions(tuple(shape)), shape, strict=True)
    boxes = sorted((x, y, h) for (x, y, _), (_, h) in placed)
    assert min(y for _, y, _ in boxes) == 0
    assert all(x < right or y + h <= below for (x, y, h), (right, below, _) in pairwise(boxes))


def test_a_change_of_status_moves_nothing():
    places = [
        [(box.x, box.y) for box in scene(wide(6, broken), Folding()).boxes] for broken in ((), (2,))
    ]
    assert places[0] == places[1]


def test_a_cycle_is_drawn_once():
    inner = xr("App.example.org/team-a/zone", refs=[ref(obj(APP))])
    drawn = scene(tree_of([xr(APP, inner), inner], APP), Folding())
    assert (len(drawn.boxes), len(drawn.curves)) == (2, 2)


@pytest.fixture
def hostile():
    queue = managed(
        f"Queue.sqs.aws.m.upbound.io/team-a/{HOSTILE}", failing("create failed: ```\n# @all")
    )
    return tree_of([xr(APP, queue), queue], APP), id_of(queue)


def test_names_stay_text_in_svg(hostile):
    drawing = ElementTree.fromstring(svg_file([hostile[0]], VIEW))
    assert [g.get("data-id") for g in drawing.iterfind(".//*[@data-id]")] == [APP, str(hostile[1])]


def test_names_stay_text_in_dot(hostile):
    graph = pygraphviz.AGraph(string=diagrams.dot([hostile[0]], VIEW))
    assert (len(graph.nodes()), len(graph.edges())) == (2, 1)
    drawing = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    assert HOSTILE in [element.text for element in drawing.iter()]


def test_names_stay_text_in_mermaid_and_markdown(hostile):
    source = diagrams.mermaid([hostile[0]], VIEW).replace("<br/>", "")
    assert source.count("-->") == 1
    assert not any(mark in source for mark in ("<b", "%%", "`", "\\", "&"))
    assert "````text\ncreate failed: ```\n# @all\n````" in markdown([hostile[0]], VIEW)


def test_a_node_that_may_not_be_listed_is_drawn_as_hidden():
    tree = wide(1)
    shown = masked(tree, {scope_of(tree.root.id)}, lambda id: hidden_id(id.group_kind, "1"))
    drawing = ElementTree.fromstring(svg_file([shown], VIEW))
    [node] = [g for g in drawing.iterfind(".//*[@data-id]") if "masked" in g.get("class")]
    assert node.find("*[@class='name']").text == "Hidden"


SORTS = {
    "database": "Instance.rds.aws.m.upbound.io Cluster.rds.aws.upbound.io"
    " Cluster.postgresql.cnpg.io"
    " FlexibleServer.dbforpostgresql.azure.upbound.io DatabaseInstance.sql.gcp.upbound.io"
    " DBSystem.unseen.example.org",
    "bucket": "BucketVersioning.s3.aws.upbound.io Account.storage.azure.upbound.io",
    "network": "SubnetGroup.rds.aws.upbound.io RouteTable.ec2.aws.upbound.io"
    " VPC.example.org Service",
    "identity": "Role.postgresql.sql.crossplane.io ServiceAccount Group.iam.aws.upbound.io",
    "policy": "SecurityGroupRule.ec2.aws.upbound.io BucketPolicy.s3.aws.upbound.io",
    "queue": "Topic.pubsub.gcp.upbound.io Namespace.servicebus.azure.upbound.io",
    "cluster": "Cluster.eks.aws.upbound.io KubernetesCluster.containerservice.azure.upbound.io"
    " Cluster.unseen.example.org",
    "workload": "Deployment.apps CronJob.batch Service.cloudrun.gcp.upbound.io",
    "machine": "Instance.ec2.aws.upbound.io LinuxVirtualMachine.compute.azure.upbound.io",
    "other": "Widget.example.org Thing.things.storage.io lower",
}


@pytest.mark.parametrize("sort", SORTS)
def test_the_icon_follows_the_words_of_the_kind_and_the_group(sort):
    for kind in SORTS[sort].split():
        node = Node(GroupKind.parse(kind).named("a"), Role.MANAGED, Health.HEALTHY, "")
        assert (kind, icon_of(node).name) == (kind, sort)


def test_only_trouble_gets_a_pill_and_a_healthy_node_says_what_it_is():
    values = {"region": "eu-west-1", "size": 20}
    parts = [
        managed("Disk.example.org/team-a/fine", for_provider=values),
        managed("Disk.example.org/team-a/full", failing()),
    ]
    unread = ref(obj("Disk.example.org/team-a/unread"))
    drawing = svg.draw(scene(tree_of([xr(APP, *parts, refs=[unread]), *parts], APP), Folding()))
    _, fine, full, absent = ElementTree.fromstring(f"<g>{drawing}</g>").iterfind(".//*[@data-id]")
    assert fine.find("*[@class='quiet']").text == "✓ Synced, Ready"
    assert fine.find("*[@class='values']").text == "size 20 · eu-west-1"
    assert fine.find("g") is None
    assert [text.text for text in full.iterfind("g/text")] == ["✕ Not synced", "◐ Not ready"]
    assert absent.find("*[@class='quiet']") is None
