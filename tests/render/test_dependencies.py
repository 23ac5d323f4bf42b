from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import Relation
from xpviz.core.tree.tree import Link, Node, Tree
from xpviz.render.dependencies import dependencies_of
from xpviz.render.outline import Folding
from xpviz.render.scene import scene


def id(name):
    return ResourceId("example.org", "Thing", "shop", name)


def node(name, parent=None, **links):
    return Node(
        id(name),
        Role.MANAGED,
        Health.HEALTHY,
        "",
        parents=(id(parent),) if parent else (),
        links=tuple(Link(Relation[key.upper()], id(target)) for key, target in links.items()),
    )


MEMBERS = (
    node("app", composition="revision"),
    node("db", "app", reference="vpc", config="config", usage="usage", definition="crd"),
)
OUTSIDE = (
    node("config", input="secret"),
    node("usage", protects="db", user="job"),
    *map(node, ("crd", "job", "revision", "secret", "vpc")),
)


def names(nodes):
    return [each.id.name for each in nodes]


def test_references_and_usages_are_drawn_and_the_rest_is_listed():
    tree = Tree(MEMBERS, OUTSIDE)
    arrows, drawn, listed = dependencies_of(tree)
    assert [f"{a.source.name} {a.verb} {a.link.target.name}" for a in arrows] == [
        "db refers to vpc",
        "usage protects db",
        "usage is on behalf of job",
    ]
    assert names(drawn) == ["usage", "job", "vpc"]
    assert names(listed) == ["config", "crd", "revision", "secret"]
    assert scene(tree, Folding(), dependencies=True).listed == listed


def test_the_way_to_a_cause_is_drawn():
    cause = Cause(id("secret"), Category.CREDENTIALS, "It is missing", seen_at=id("db"))
    drawn = scene(Tree(MEMBERS, OUTSIDE, (cause,)), Folding(), dependencies=True)
    assert names(drawn.listed) == ["crd", "revision"]
    assert drawn.culprit == id("secret")


def test_what_only_a_folded_node_refers_to_is_listed():
    folding = Folding(collapsed=frozenset([id("app")]))
    assert scene(Tree(MEMBERS, OUTSIDE), folding, dependencies=True).listed == list(OUTSIDE)
