"""The topics that a page can follow. Each write announces the topics that it changed."""

from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId

WRITES = "writes"
"""The channel layer's group on which each write's topics are announced."""

EVERYTHING = "everything"
PULSE = "pulse"
"""Sent every few seconds, so that a page knows that its socket works even if nothing changes."""
COUNTS = "counts"
TREES = "trees"
COMPOSITIONS = "compositions"
TIMELINE = "timeline"
INCIDENTS = "incidents"
OPERATIONS = "operations"
PACKAGES = "packages"
MANIFESTS = "manifests"
"""An object was created or deleted, or any of its fields changed."""
SPECS = "specs"
"""An object was created or deleted, or its spec changed."""


def tree(root: ResourceId) -> str:
    return f"tree:{root}"


def namespace(name: str) -> str:
    return f"namespace:{name}"


def resource(id: ResourceId) -> str:
    return f"resource:{id}"


def subject(topic: str) -> str:
    """The id that a topic is about, if it is about one tree or one object."""
    family, _, id = topic.partition(":")
    return id if family in ("tree", "resource") else ""


def namespace_in(topic: str) -> str | None:
    return topic.partition(":")[2] if topic.startswith("namespace:") else None


def sections(id: ResourceId) -> list[str]:
    """The topic of the Operations or Packages pages, if those pages show the object."""
    if id.group == names.OPERATIONS_GROUP:
        return [OPERATIONS]
    listed = id.group_kind in (names.MRD, names.ACTIVATION_POLICY) or id.kind in names.CONFIG_KINDS
    return [PACKAGES] if listed or id.group == names.PACKAGE_GROUP else []
