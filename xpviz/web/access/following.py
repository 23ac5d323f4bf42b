"""Which topics a viewer may subscribe to. Even the fact that an object changed can be secret."""

from collections.abc import Iterable
from contextlib import suppress

from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.store import topics
from xpviz.store.permissions import is_limited
from xpviz.store.queries import trees
from xpviz.store.queries.trees import TreeFilter
from xpviz.store.visibility import may_list

# A viewer who may list the kind can use the page, even if they may see no tree.
_SECTIONS = {
    topics.COMPOSITIONS: names.COMPOSITION,
    topics.OPERATIONS: names.OPERATION,
    topics.PACKAGES: names.PROVIDER,
}


def allowed_topics(cluster: str, requested: Iterable[str]) -> set[str]:
    if not is_limited():
        return set(requested)
    return {topic for topic in requested if _may_follow(cluster, topic)}


def _may_follow(cluster: str, topic: str) -> bool:
    if subject := topics.subject(topic):
        with suppress(ValueError):
            id = ResourceId.parse(subject)
            return may_list(cluster, id.group_kind, id.namespace)
        return False
    if topic in _SECTIONS and may_list(cluster, _SECTIONS[topic]):
        return True
    return trees.matching(cluster, TreeFilter(topics.namespace_in(topic))).exists()
