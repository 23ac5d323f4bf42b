"""A page's warnings about its data, as sentences for an export."""

from collections.abc import Iterator

from xpviz.core.objects.fields import format_time
from xpviz.core.objects.words import counted, listed
from xpviz.store.models import Cluster
from xpviz.store.permissions import is_limited


def known_at(cluster: Cluster) -> float:
    """The time that the stored rows describe."""
    return cluster.as_of if cluster.state != "live" and cluster.as_of else cluster.now


def caveats(cluster: Cluster) -> list[str]:
    found = [*_staleness(cluster), *unread(cluster)]
    if cluster.origin in ("file", "demo"):
        found.append("This is demo data." if cluster.origin == "demo" else "This is from a file.")
    if cluster.namespaces:
        found.append(f"xpviz watches only {listed(cluster.namespaces)}.")
    if is_limited():
        found.append("This export includes only what its author may see.")
    return found


def unread(cluster: Cluster) -> Iterator[str]:
    if cluster.state == "syncing" and not cluster.as_of:
        yield "The first sync is still running, so this is partial."
    if kinds := cluster.unreadable_kinds:
        count = counted(len(kinds), "kind")
        yield f"{count} cannot be read, so this may be incomplete: {listed(kinds)}."
    if cluster.left_out:
        yield f"{counted(len(cluster.left_out), 'file')} cannot be read, so this may be incomplete."


def _staleness(cluster: Cluster) -> Iterator[str]:
    last = cluster.as_of and f"last read at {format_time(int(cluster.as_of))}"
    if cluster.state == "stale":
        why = cluster.trouble or "the watcher has stopped reporting"
        yield f"The data is stale: {why}. The cluster was {last or 'never read in full'}."
    elif cluster.state == "syncing" and last:
        yield f"The data may be stale: xpviz is reading the cluster again. It was {last}."
