"""The cells of the built-in columns. Each includes the aliases that a query can use."""

from collections.abc import Iterable

from xpviz.core.graph.details import Package
from xpviz.core.graph.graph import package_of
from xpviz.core.graph.packages import package_name, usual_names
from xpviz.core.graph.records import Record
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.features.resources.logic.query import MARKS
from xpviz.features.resources.logic.values import Cell


def text(value: str) -> Cell:
    return Cell((value,) if value else ())


def kind(value: str) -> Cell:
    """`Instance` and `instances` name the kind in every group, and `Instance.rds` in some."""
    name, *labels = value.split(".")
    words = (name, f"{name}s", f"{name}es", f"{name.removesuffix('y')}ies")
    ends = [labels[:count] for count in range(len(labels) + 1)]
    return Cell((value,), tuple(".".join([word, *end]) for word in words for end in ends))


def namespace(value: str) -> Cell:
    return Cell((value,)) if value else Cell((), ("_cluster",))


def health(value: str, warned: bool = False) -> Cell:
    if not value:
        return Cell()
    return Cell((value,), ("warnings",) * warned if Health(value).fine else ("problems",))


def attributes(role: str, marks: str, is_root: bool) -> Cell:
    """The values that `is:` matches."""
    marked = (word for word, mark in MARKS.items() if mark in marks.split())
    return Cell((role, *marked, *["root"] * is_root))


def provider(group: str, packages: Iterable[Record]) -> Cell:
    """`packages` are Providers and their revisions. The usual names match even without them."""
    usual, installers, alike = usual_names(group), [], []
    for record in packages:
        if record.id.group_kind == names.PROVIDER:
            if package_name(record).removesuffix("-m").replace("-upjet", "") in usual:
                alike.append(record.id.name)
        elif isinstance(record.detail, Package) and group in record.detail.groups:
            installers += [package_of(record).name, package_name(record)]
    known = installers or sorted(alike, key=len, reverse=True)
    short = (name.removeprefix("provider-") for name in (*known, *usual))
    return Cell(tuple(known[:1]), (*known, *usual, *short))
