"""Whose rights the store is being read with. `visibility` applies them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from xpviz.core.ids import ResourceId
from xpviz.core.masking import Scope


class Sight(Protocol):
    """One viewer's rights in one cluster."""

    @property
    def whole_trees(self) -> bool:
        """Whoever sees a root sees the status and causes of all that is under it."""

    def allowed(self, scopes: Iterable[Scope]) -> set[Scope]:
        """Those that the viewer may list. It raises if that cannot be found out."""

    def alias(self, id: ResourceId) -> ResourceId:
        """The steady stand-in for an id that the viewer may not know."""


class UncheckedRead(Exception):
    """A query went round `visibility` on behalf of somebody whose rights are limited."""


_sights: ContextVar[Callable[[str], Sight] | None] = ContextVar("sights", default=None)


@contextmanager
def limited_to(sights: Callable[[str], Sight] | None) -> Iterator[None]:
    """`sights` takes a cluster's name. With None, everything is seen."""
    token = _sights.set(sights)
    try:
        yield
    finally:
        _sights.reset(token)


def sight_in(cluster: str) -> Sight | None:
    sights = _sights.get()
    return sights(cluster) if sights else None


def is_limited() -> bool:
    return _sights.get() is not None
