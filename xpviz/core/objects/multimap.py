from collections.abc import Collection, Hashable, Set
from typing import Generic, TypeVar

Value = TypeVar("Value", bound=Hashable)


class MultiMap(Generic[Value]):
    """Maps keys to sets of values. Most keys have one value, which is kept without a container.

    Several values are kept as the keys of a dict, which takes about half the memory of a large set.
    """

    def __init__(self) -> None:
        self._entries: dict[Hashable, Value | dict[Value, None]] = {}

    def get(self, key: Hashable) -> Collection[Value]:
        entry = self._entries.get(key)
        if entry is None:
            return ()
        return entry if isinstance(entry, dict) else (entry,)

    def keys_among(self, keys: Set[Hashable]) -> set[Hashable]:
        return self._entries.keys() & keys

    def add(self, key: Hashable, value: Value) -> None:
        entry = self._entries.setdefault(key, value)
        if isinstance(entry, dict):
            entry[value] = None
        elif entry != value:
            self._entries[key] = {entry: None, value: None}

    def discard(self, key: Hashable, value: Value) -> None:
        entry = self._entries.get(key)
        if isinstance(entry, dict):
            entry.pop(value, None)
        if entry == value or (isinstance(entry, dict) and not entry):
            del self._entries[key]

    def compact(self, key: Hashable) -> None:
        """A dict doubles in size after enough values have come and gone, unless it is copied."""
        if isinstance(entry := self._entries.get(key), dict):
            self._entries[key] = dict(entry)
