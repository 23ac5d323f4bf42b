"""The Resources page's state, which is all in its URL, and the links that change it."""

from dataclasses import dataclass, replace
from urllib.parse import urlencode

from django.http import QueryDict

from xpviz.features.resources.logic.query import quoted, tokens


@dataclass(frozen=True)
class State:
    path: str
    q: str = ""
    columns: str = ""
    sort: str = ""
    count_by: str = ""

    @classmethod
    def of(cls, path: str, given: QueryDict) -> "State":
        names = ("q", "columns", "sort", "count_by")
        return cls(path, *(given.get(name, "").strip() for name in names))

    @classmethod
    def of_trees(cls, path: str, given: QueryDict) -> "State":
        """From the filters of a list of trees."""
        health, kind, label, text = (
            given.get(name, "").strip() for name in ("health", "kind", "label", "q")
        )
        terms = [
            "is:root",
            health and f"tree:{','.join(map(quoted, health.split(',')))}",
            kind and f"kind:{quoted(kind)}",
            label and f"label:{quoted(label)}",
            *(f"member:{quoted(word)}" for word in text.split()),
        ]
        return cls(path, " ".join(filter(None, terms)))

    @property
    def parameters(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value and name != "path"}

    @property
    def terms(self) -> list[str]:
        return [token[0] for token in tokens(self.q)]

    def url(self, **changes: str) -> str:
        changed = replace(self, **changes)
        return f"{changed.path}?{urlencode(changed.parameters, safe=':,/*')}".removesuffix("?")

    def toggling(self, term: str, **changes: str) -> str:
        """The URL with the term taken out of the query if it is there, and otherwise added."""
        others = [each for each in self.terms if each != term]
        return self.url(q=" ".join(others if term in self.terms else [*others, term]), **changes)

    def with_columns(self, names: list[str]) -> str:
        # An empty parameter would bring back the default columns, so use "," for none.
        return self.url(columns=",".join(names) or ",")
