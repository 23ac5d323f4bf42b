"""Lets a view that writes announce its topics, as a watcher does."""

from collections.abc import Callable

listeners: list[Callable[[str, set[str]], None]] = []
"""The server adds its `Announcer`, which also reaches the other replicas."""


def announce(cluster: str, touched: set[str]) -> None:
    for listener in listeners:
        listener(cluster, touched)
