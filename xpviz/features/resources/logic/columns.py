"""Columns: the properties of an object that a query can filter on, show, sort by and count."""

import re
from dataclasses import dataclass

from xpviz.core.fields import flat
from xpviz.core.objects import names
from xpviz.features.resources.logic.values import Cell

BUILT_IN = {
    "kind": "Instance, or Instance.rds",
    "namespace": "Where it is",
    "name": "Its name",
    "health": "Its own health",
    "tree": "The health of its tree",
    "root": "The name of its tree's root",
    "owner": "The owner label of its root",
    "composition": "The Composition that it uses or comes from",
    "provider": "The provider that serves it",
    "cluster": "The name of its cluster",
}
MAX_COLUMNS = 20
_SEGMENTS = r"[\w$@-][\w$@./-]*+"
PATH = _SEGMENTS + r"""(?>(?:\[(?:"[^"]*"|'[^']*'|[^\[\]]*)\][\w$@./-]*+)*)"""

_LABEL = re.compile(r"(?:label:|metadata\.labels\.)(.+)")
_BRACKETS = re.compile(r"""\[(?:"([^"]*)"|'([^']*)'|([^\[\]]*))\]""")
_LISTED = re.compile(r"(?:\[[^\]]*\]|[^,\s])+")
# `flat` leaves these out, so every object would seem to lack them.
_NOT_INDEXED = re.compile(
    r"metadata\.(?:uid|finalizers|generation|generatename|resourceversion)"
    r"|metadata\.(?:ownerreferences|managedfields)(?:\..*)?|(?:.*\.)?(?:resource|object)refs(?:\..*)?"
)
_ALIASES = {
    "metadata.name": "name",
    "metadata.namespace": "namespace",
}
_SHORT_FIELDS = {
    "created": "metadata.creationTimestamp",
    "external-name": f"metadata.annotations.{names.EXTERNAL_NAME}",
}
_SECTIONS = {
    "spec.forprovider.": flat.FOR_PROVIDER + flat.BOTH,
    "forprovider.": flat.FOR_PROVIDER + flat.BOTH,
    "status.atprovider.": flat.AT_PROVIDER + flat.BOTH,
    "atprovider.": flat.AT_PROVIDER + flat.BOTH,
    "spec.": flat.SPEC,
}
_ANYWHERE = "".join(flat.SECTIONS)


class BadColumn(ValueError):
    """The message is shown to the user."""


@dataclass(frozen=True)
class Column:
    name: str
    """As the user wrote it."""
    built_in: str = ""
    """One of `BUILT_IN`, or `label`, or `is`. Empty for a field of the manifest."""
    key: str = ""
    """A label's key, or a field's name as it is stored."""
    sections: str = _ANYWHERE

    def cell(self, stored: str) -> Cell:
        """Parse the field's values from their stored text."""
        if stored and stored[0] in self.sections and stored[1:].isprintable():
            return Cell((stored[1:],))
        found = [each for each in flat.values_in(stored) if each[0] in self.sections]
        known = [(s, v.removesuffix(flat.DECIMAL)) for s, v in found if flat.REDACTED not in v]
        values, others = [value for _, value in known], []
        if len(known) > 1:
            observed = [value for s, value in known if s in (flat.AT_PROVIDER, flat.BOTH)]
            wanted = [value for s, value in known if s != flat.AT_PROVIDER]
            if observed:
                values, others = observed, [] if set(wanted) == set(observed) else wanted
        return Cell(tuple(values), tuple(others), flat.DECIMAL in stored, len(known) < len(found))


def field(name: str) -> Column:
    """Parse the left side of a comparison."""

    def segment(brackets: re.Match[str]) -> str:
        if (bare := brackets[3]) and bare.isdecimal():
            raise BadColumn(f"Leave out {brackets[0]}: a list matches if any of its items does.")
        return "" if bare in ("", "*") else f".{brackets[1] or brackets[2] or bare or ''}"

    path = _BRACKETS.sub(segment, _SHORT_FIELDS.get(name, name))
    if label := _LABEL.fullmatch(path):
        return Column(name, "label", label[1])
    if (path := path.casefold()) in _ALIASES:
        return Column(name, _ALIASES[path])
    if _NOT_INDEXED.fullmatch(path):
        raise BadColumn(f"xpviz cannot query {name}. It is only in each resource's manifest.")
    if f"{path}.".startswith("status.conditions."):
        raise BadColumn(
            "Name a condition by its type: conditions.Ready or conditions.Ready.reason."
        )
    for prefix, sections in _SECTIONS.items():
        if path.startswith(prefix):
            return Column(name, "", path.removeprefix(prefix), sections)
    return Column(name, "", path)


def column(name: str) -> Column:
    if name.lower() in BUILT_IN:
        return Column(name, name.lower())
    if not name.isprintable() or not re.fullmatch(PATH, name.removeprefix("label:")):
        raise BadColumn(
            f"{name[:80]!r} is not a column. Write a field such as region or tags.team, "
            f"label:KEY, or one of {', '.join(BUILT_IN)}."
        )
    return field(name)


def as_written(name: str) -> str:
    """Escape a stored field's name for use in a query or a list of columns."""
    if name.lower() in BUILT_IN or name in _SHORT_FIELDS:
        return f"{name}[*]"
    first, _, rest = name.partition(".")
    return name if re.fullmatch(_SEGMENTS, name) else f'{first}["{rest}"]'


def columns(listed: str) -> list[Column]:
    """Parse a comma-separated list of column names."""
    found = list(dict.fromkeys(_LISTED.findall(listed)))
    if len(found) > MAX_COLUMNS:
        raise BadColumn(f"Choose at most {MAX_COLUMNS} columns.")
    return list(map(column, found))
