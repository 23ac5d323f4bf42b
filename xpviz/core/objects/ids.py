"""The ids of kinds and objects. They have no API version, since one object has several."""

from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from xpviz.core.objects.caching import intern, regex
from xpviz.core.objects.fields import Manifest, text

# The limit for each part of an id, in bytes, because the database indexes ids. A real name has at
# most 253 bytes, but a reference may hold any text.
MAX_PART_LENGTH = 400
NAMESPACE_NAME = regex(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?")


class GroupKind(NamedTuple):
    group: str
    kind: str

    def __str__(self) -> str:
        return f"{self.kind}.{self.group}" if self.group else self.kind

    @classmethod
    def parse(cls, value: str) -> "GroupKind":
        kind, _, group = value.partition(".")
        return cls(group, kind)

    @classmethod
    def of(cls, manifest: Manifest) -> "GroupKind":
        """Return the kind of an object or a reference, from its `apiVersion` and `kind`."""
        return _parse_kind(text(manifest, "apiVersion"), text(manifest, "kind"))

    def named(self, name: str, namespace: str = "") -> "ResourceId":
        return ResourceId(self.group, self.kind, namespace and _id_part(namespace), _id_part(name))


class ResourceId(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        kind = f"{self.kind}.{self.group}" if self.group else self.kind
        return f"{kind}/{self.namespace}/{self.name}" if self.namespace else f"{kind}/{self.name}"

    @property
    def group_kind(self) -> GroupKind:
        return _kind(self.group, self.kind)

    @property
    def label(self) -> str:
        """The name to use in a sentence."""
        return f"{self.kind} {self.name}"

    @classmethod
    def parse(cls, value: str) -> "ResourceId":
        """Read `Kind.group/namespace/name` or `Kind.group/name`."""
        kind, _, rest = value.partition("/")
        namespace, slash, name = rest.partition("/")
        if not slash:
            namespace, name = "", rest
        if not kind or not name:
            raise ValueError(f"{value!r} is not a resource id such as Kind.group/namespace/name")
        return cls(*GroupKind.parse(kind), namespace, name)

    @classmethod
    def of(cls, manifest: Manifest) -> "ResourceId":
        metadata = manifest.get("metadata")
        return GroupKind.of(manifest).named(text(metadata, "name"), text(metadata, "namespace"))

    @classmethod
    def referenced(cls, ref: Manifest) -> "ResourceId":
        return GroupKind.of(ref).named(text(ref, "name"), text(ref, "namespace"))


def version_of(manifest: Manifest) -> str:
    return intern(text(manifest, "apiVersion").rpartition("/")[2])


# There are few kinds and many ids, so all ids of a kind share one value.
_kind = lru_cache(maxsize=4096)(GroupKind)


@lru_cache(maxsize=4096)
def _parse_kind(api_version: str, kind: str) -> GroupKind:
    return _kind(_id_part(api_version.rpartition("/")[0]), _id_part(kind.replace(".", "%2E")))


def _id_part(value: str) -> str:
    """Escape slashes, so that the id can be parsed again. A reference or a file may have them."""
    if len(value) * 4 <= MAX_PART_LENGTH and "/" not in value:
        return intern(value)
    return intern(bounded(value.replace("/", "%2F"), MAX_PART_LENGTH))


def bounded(value: str, most_bytes: int) -> str:
    """Shorten a value that is too long. A digest keeps different values different."""
    if len(value) * 4 <= most_bytes or len(whole := value.encode(errors="replace")) <= most_bytes:
        return value
    start = whole[: most_bytes - 17].decode(errors="ignore")
    return f"{start}-{blake2b(whole, digest_size=8).hexdigest()}"
