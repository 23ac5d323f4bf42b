"""Links to other sites. Values from a cluster are encoded, and cannot set the scheme or domain."""

import re
from collections.abc import Callable, Collection, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import quote

from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.placeholders import Path, Template, text_at

IDENTITY_WORDS = ("cluster", "group", "kind", "namespace", "name")
WORDS = (*IDENTITY_WORDS, "id", "uid", "externalName")

_PLACEHOLDER = "\0"
_ORIGIN = regex(r"https?://([^/?#]*)", re.IGNORECASE)
_FIXED_HOST = regex(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d+)?")
_SUBDOMAIN = regex(rf"[\w.{_PLACEHOLDER}-]+(?:\.[\w-]+){{2}}(?::\d+)?")
_DNS_LABEL = regex(r"[A-Za-z0-9-]+")


class UrlTemplate(NamedTuple):
    template: Template
    in_host: frozenset[Path]

    @classmethod
    def parse(
        cls, source: str, words: Collection[str] = WORDS, paths: bool = True
    ) -> "UrlTemplate":
        if re.search(r"[\s\\]", source) or not source.isprintable():
            raise ValueError("a URL has no spaces, control characters or backslashes; encode them")
        template = Template.parse(source, words, paths)
        origin = _ORIGIN.match(template.fill(lambda _: _PLACEHOLDER))
        if origin is None:
            raise ValueError(f"{source!r} does not begin with http:// or https://")
        host = origin[1]
        if _PLACEHOLDER in host and not _SUBDOMAIN.fullmatch(host):
            raise ValueError(
                "a placeholder in the host must be followed by a fixed domain, "
                "as in https://{cluster}.example.org/"
            )
        if _PLACEHOLDER not in host and not _FIXED_HOST.fullmatch(host):
            raise ValueError("the URL needs a host name, with no user or password before it")
        placeholders = [piece for piece in template.pieces if not isinstance(piece, str)]
        return cls(template, frozenset(placeholders[: host.count(_PLACEHOLDER)]))

    def fill(self, value_of: Callable[[Path], str]) -> str:
        """Return the URL, or an empty string if a value is absent, redacted or not valid there."""

        def encoded(path: Path) -> str:
            value = value_of(path)
            invalid = path in self.in_host and not _DNS_LABEL.fullmatch(value)
            if invalid or value in (".", "..") or "<redacted:" in value:
                return ""
            return quote(value, safe="")

        return self.template.fill(encoded)


class LinkRule(NamedTuple):
    title: str
    kinds: tuple[str, ...]
    """Patterns of the form `Kind.group`, in which `*` matches any text."""
    url: UrlTemplate

    def covers(self, id: ResourceId) -> bool:
        return any(fnmatchcase(str(id.group_kind), pattern) for pattern in self.kinds)


class ExternalLink(NamedTuple):
    title: str
    url: str


def placeholder_values(cluster: str, id: ResourceId, manifest: Manifest) -> Callable[[Path], str]:
    words = id._asdict() | {
        "cluster": cluster,
        "id": str(id),
        "uid": text(manifest, "metadata", "uid"),
        "externalName": text(manifest, "metadata", "annotations", names.EXTERNAL_NAME),
    }
    return lambda path: words[path[0]] if len(path) == 1 else text_at(manifest, path)


def external_links(
    rules: Iterable[LinkRule], cluster: str, id: ResourceId, manifest: Manifest
) -> list[ExternalLink]:
    value_of = placeholder_values(cluster, id, manifest)
    filled = (ExternalLink(r.title, r.url.fill(value_of)) for r in rules if r.covers(id))
    return [link for link in dict.fromkeys(filled) if link.url]
