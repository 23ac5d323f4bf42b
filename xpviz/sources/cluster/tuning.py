"""How long the cluster source waits, and how much it asks for at once. Times are in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    page_size: int = 500

    watch: int = 21
    """A quiet watch and a dead one look the same until the server ends it, so watches are short."""
    long_watch: tuple[int, int] = (100, 130)
    """The shortest and longest watch of a kind that is beyond `most_short_idle_watches`."""
    most_short_idle_watches: int = 30
    """Providers can serve 900 kinds that nothing uses, which are too many to renew often."""
    most_narrow_watches: int = 64
    """Each watch holds a connection. Further single objects and sets of Pods are polled."""
    poll: float = 14
    slack: float = 6
    """How late the server may end a watch, before the watch counts as silent."""

    grace: float = 4
    """How long a kind may go unwatched before the cluster is stale."""
    failure_timeout: float = 20
    """How long a kind may fail before it is unreadable. It answers 429 while its cache fills."""
    longest_delay: float = 15
    longest_delay_when_forbidden: float = 60
    """A user who may read one namespace can be refused hundreds of kinds, all day long."""

    discovery: float = 10
    """Discovery is also the check that the server still answers."""
    discovery_retry: float = 2
    etcd_check: float = 7
    login: float = 10
    """After this long, pages say that xpviz is waiting for credentials."""
    pause: float = 10
    """After a longer pause of this process, its watches may be dead or far behind."""
