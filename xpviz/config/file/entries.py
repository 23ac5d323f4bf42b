"""A value in a YAML file, with its line and path for error messages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NoReturn, TypeVar

import yaml

from xpviz.errors import UserError

T = TypeVar("T")


@dataclass(frozen=True)
class Entry:
    """Scalars stay text, so YAML does not convert `True`, `on` or `1.10`."""

    file: str
    node: yaml.Node
    path: str = ""

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_null(self) -> bool:
        return self.node.tag.endswith(":null")

    def refuse(self, cause: str) -> NoReturn:
        place = f"{self.file}:{self.node.start_mark.line + 1}"
        raise UserError(": ".join(filter(None, (place, self.path, cause))))

    def fields(self, known: Sequence[str], required: Sequence[str] = ()) -> dict[str, "Entry"]:
        if not self.is_mapping and not self.is_null:
            self.refuse(f"expected a mapping; the valid keys are {', '.join(known)}")
        found: dict[str, Entry] = {}
        for key_node, value in self.node.value if self.is_mapping else ():
            at_key = Entry(self.file, key_node, self.path)
            key = at_key.text()
            if key in found:
                at_key.refuse(f"{key} is given twice")
            if key not in known:
                close = get_close_matches(key, known, n=1)
                hint = f"did you mean {close[0]}?" if close else f"use {', '.join(known)}"
                at_key.refuse(f"unknown key {key!r}; {hint}")
            found[key] = Entry(self.file, value, f"{self.path}.{key}".lstrip("."))
        for key in required:
            if key not in found:
                self.refuse(f"{key} is required")
        return found

    def items(self) -> list["Entry"]:
        if self.is_null:
            return []
        if not isinstance(self.node, yaml.SequenceNode):
            self.refuse("expected a list, with a dash before each entry")
        return [Entry(self.file, v, f"{self.path}[{i}]") for i, v in enumerate(self.node.value)]

    def one_or_more(self) -> list["Entry"]:
        found = self.items() if isinstance(self.node, yaml.SequenceNode) else [self]
        return found or self.refuse("the list is empty")

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            self.refuse("expected text; put it in quotes if it begins with { or [")
        if self.is_null or not self.node.value:
            self.refuse("has no value")
        return str(self.node.value)

    def parsed(self, parse: Callable[[str], T]) -> T:
        """`parse` reports a bad value by raising ValueError."""
        try:
            return parse(self.text())
        except ValueError as error:
            self.refuse(str(error))

    def choice(self, *choices: str) -> str:
        """One of `choices`, written in any case."""
        written = self.text()
        chosen = next((choice for choice in choices if choice.lower() == written.lower()), None)
        return chosen or self.refuse(f"{written!r} is not one of {', '.join(choices)}")

    def matching(self, check: Callable[[str], object], expected: str) -> str:
        return (
            self.text() if check(self.text()) else self.refuse(f"{self.text()!r} is not {expected}")
        )
