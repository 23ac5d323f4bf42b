"""The alerting configuration: which problems are sent where, and after how long."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from xpviz.core.objects.names import CLUSTER_SCOPED_SLUG

STALE = "stale"
"""The name, in `ignore`, of the alert for a stale cluster."""


@dataclass(frozen=True)
class Address:
    """An Apprise URL, or the environment variable that holds one."""

    place: str
    """Its file and line, for error messages."""
    url: str = field(default="", repr=False)
    variable: str = ""


@dataclass(frozen=True)
class Route:
    name: str
    addresses: tuple[Address, ...]
    threshold: float
    clusters: tuple[str, ...] = ("*",)
    namespaces: tuple[str, ...] = ("*",)
    ignored: frozenset[str] = frozenset()

    def covers_cluster(self, name: str, origin: str) -> bool:
        """A file never raises alerts. The demo does only if the route has its exact name."""
        if origin != "cluster":
            return origin == "demo" and name in self.clusters
        return any(fnmatchcase(name, pattern) for pattern in self.clusters)

    def covers(self, namespace: str, category: str) -> bool:
        if category in self.ignored:
            return False
        if not namespace:
            return CLUSTER_SCOPED_SLUG in self.namespaces or "*" in self.namespaces
        return any(fnmatchcase(namespace, pattern) for pattern in self.namespaces)


@dataclass(frozen=True)
class Alerting:
    routes: tuple[Route, ...] = ()
    clear_after: float = 60
    interval: float = 10
    burst: int = 20
