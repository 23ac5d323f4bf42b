"""The current state of the trees, and the tables that index it."""

from django.db import models

from xpviz.store.models.rows import Row


class CurrentTree(Row):
    """A whole tree. It repeats the open `NodeVersion` and `Verdict` rows, with newer messages."""

    root = models.TextField()
    namespace = models.TextField()
    kind = models.TextField()
    name = models.TextField()
    health = models.TextField()
    rank = models.IntegerField()
    since = models.FloatField(null=True)
    since_exact = models.BooleanField()
    node_count = models.IntegerField()
    digest = models.TextField()
    """Of `data` and `labels`. If it is empty, the next write of the tree skips nothing."""
    shape = models.TextField(db_default="")
    """A digest of the members' ids and links, the whole dependencies, and the deliveries."""
    labels = models.JSONField(default=dict)
    """The root's labels."""
    search = models.TextField()
    data = models.TextField()

    id_columns = {"root": ("kind", "namespace")}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cluster", "root"], name="tree_root")]
        indexes = [
            # Every page counts trees. This index lets it do so without reading the large rows.
            models.Index(fields=["cluster", "namespace", "kind", "health", "node_count", "root"]),
            models.Index(fields=["cluster", "rank", "name", "root"]),
            models.Index(fields=["cluster", "namespace", "rank", "name", "root"]),
        ]


class CrossNamespaceMember(Row):
    """A tree has members of one kind in a namespace that is not its root's."""

    root = models.TextField()
    namespace = models.TextField()
    rid = models.TextField()
    """The first of those members. A viewer who may list it may list them all."""
    kind = models.TextField()
    """The root's kind."""
    health = models.TextField()
    """The tree's health."""
    member_kind = models.TextField()
    root_namespace = models.TextField()

    id_columns = {"root": ("kind", "root_namespace"), "rid": ("member_kind", "namespace")}

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "root"]),
            models.Index(fields=["cluster", "namespace", "health", "kind", "root"]),
        ]


class ProblemOccurrence(Row):
    """One tree, package or Operation has one problem."""

    root = models.TextField()
    in_tree = models.BooleanField(db_default=True)
    """If false, `root` is the package or Operation that has the problem."""
    namespace = models.TextField()
    problem = models.TextField()
    category = models.TextField()
    title = models.TextField()
    warning = models.BooleanField()
    first_seen = models.FloatField()
    cause = models.TextField()
    kind = models.TextField()

    id_columns = {"root": ("kind", "namespace")}

    class Meta:
        indexes = [
            models.Index(fields=["cluster", "root"]),
            models.Index(fields=["cluster", "problem", "in_tree", "kind", "namespace"]),
        ]


class ProblemSource(Row):
    """A cause names or quotes objects of this kind and namespace.

    The cause is masked for a viewer who may not list them.
    """

    occurrence = models.ForeignKey(ProblemOccurrence, models.CASCADE, related_name="sources")
    position = models.IntegerField()
    """A masked cause names the first kind that the viewer may not list."""
    source_kind = models.TextField()
    source_namespace = models.TextField()


class Placement(Row):
    """The revision that an XR uses, and the worst health of the XR and its descendants.

    An XR without a controller has a row for each tree that lists it, so count distinct `rid`s.
    """

    rid = models.TextField()
    root = models.TextField()
    kind = models.TextField()
    composition = models.TextField()
    revision = models.TextField()
    health = models.TextField()
    update_policy = models.TextField()
    revision_selector = models.JSONField(default=dict)
    modern = models.BooleanField()
    namespace = models.TextField()
    root_kind = models.TextField()
    root_namespace = models.TextField()

    id_columns = {"root": ("root_kind", "root_namespace"), "rid": ("kind", "namespace")}

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["cluster", "rid", "root"], name="placement_in_tree")
        ]
        indexes = [
            models.Index(fields=["cluster", "root"]),
            models.Index(fields=["cluster", "composition"]),
        ]


class TreeDependency(Row):
    """A tree depends on a package, an XRD, a Composition, a config or an object that it names."""

    root = models.TextField()
    target = models.TextField()
    kind = models.TextField()
    namespace = models.TextField()
    target_kind = models.TextField()
    target_namespace = models.TextField()

    id_columns = {"root": ("kind", "namespace"), "target": ("target_kind", "target_namespace")}

    class Meta:
        indexes = [
            # Without `target`, SQLite would scan the other index to find a tree's targets.
            models.Index(fields=["cluster", "root", "target"]),
            models.Index(fields=["cluster", "target", "root"]),
        ]
