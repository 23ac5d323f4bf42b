"""Which topics a viewer may hear of. Even that something has changed is worth knowing."""

from collections.abc import Iterable
from contextlib import suppress

from xpviz.core.ids import ResourceId
from xpviz.store import topics, trees
from xpviz.store.sight import is_limited
from xpviz.store.trees import TreeFilter
from xpviz.store.visibility import may_list


def followable(cluster: str, asked: Iterable[str]) -> set[str]:
    return {topic for topic in asked if not is_limited() or _may_follow(cluster, topic)}


def _may_follow(cluster: str, topic: str) -> bool:
    if subject := topics.subject(topic):
        with suppress(ValueError):
            id = ResourceId.parse(subject)
            return may_list(cluster, id.group_kind, id.namespace)
        return False
    if (namespace := topics.namespace_in(topic)) is not None:
        return trees.matching(cluster, TreeFilter(namespace)).exists()
    return True
