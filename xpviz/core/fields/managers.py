"""Who wrote a field, according to `metadata.managedFields`."""

from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from xpviz.core.fields.paths import Path, value_at
from xpviz.core.objects import names
from xpviz.core.objects.caching import RECENT, regex
from xpviz.core.objects.fields import Manifest, mapping, mappings, moment, text, without
from xpviz.core.redaction.managed_fields import item_index


class Controller(Enum):
    """The part of Crossplane that a field manager stands for."""

    CROSSPLANE = auto()
    COMPOSITION = auto()
    CLAIM = auto()
    PROVIDER = auto()
    RESOLVER = auto()


class Writer(NamedTuple):
    manager: str
    time: float | None
    """When this manager last changed any of its fields."""
    name: str
    """The name to show, such as `Argo CD`."""
    controller: Controller | None = None

    @property
    def fills_in(self) -> bool:
        """Whether it only adds to what a person or a Composition has written."""
        return self.controller in (Controller.PROVIDER, Controller.RESOLVER, Controller.CROSSPLANE)


_TOOLS = {
    "argocd": "Argo CD",
    "argo-cd": "Argo CD",
    "kustomize-controller": "Flux",
    "helm-controller": "Flux",
    "flux": "Flux",
    "helm": "Helm",
    "terraform": "Terraform",
    "hashicorp": "Terraform",
    "pulumi": "Pulumi",
    "kyverno": "Kyverno",
    "mozilla": "a web console",
    "kube-controller-manager": "Kubernetes",
    "kubectl-client-side-apply": "kubectl apply",
    "kubectl-last-applied": "kubectl apply",
}
_PROVIDER = regex(r"(?:crossplane-|upjet-)?(?:[a-z0-9]+-)?provider(?:-.*)?")
# The API server gives this name to the fields that an object had before its first apply.
_UNKNOWN = ("before-first-apply", "ancient-changes")


def writer_of(manifest: Manifest, path: Path) -> Writer | None:
    """Several managers share a field if they set the same value. The latest is returned."""
    owners = _owners(manifest, path)
    return _writer(max(owners, key=_time), manifest, path) if owners else None


def writer_of_edit(old: Manifest, new: Manifest, path: Path) -> Writer | None:
    """Return who changed a field from `old` to `new`, or None if that is not known."""
    times = {(entry.get("manager"), entry.get("time")) for entry in _entries(old)}
    active = [
        each for each in _entries(new) if (each.get("manager"), each.get("time")) not in times
    ]
    if value_at(new, path) is None:
        # Nobody owns a removed field. Its last owner need not be the one who removed it.
        return _writer(active[0], new, path) if len(active) == 1 else None
    owners = _owners(new, path)
    candidates = [entry for entry in owners if entry in active] or owners
    if owners is not candidates or not _lost_item(value_at(old, path), value_at(new, path)):
        return _writer(max(candidates, key=_time), new, path) if candidates else None
    return None


def editor(old: Manifest, new: Manifest, paths: Iterable[Path]) -> Writer | None:
    """Return the writer that changed most of these fields."""
    writers = Counter(filter(None, (writer_of_edit(old, new, path) for path in paths)))
    return max(writers, key=writers.__getitem__, default=None)


def author_of(manifest: Manifest) -> Writer | None:
    """Return who created the object: the first writer that does not just fill in fields."""
    entries = sorted(_entries(manifest), key=_time)
    writers = (_writer(entry, manifest, ("spec",)) for entry in entries if entry.get("fieldsV1"))
    return next((writer for writer in writers if writer and not writer.fills_in), None)


def last_edit(entries: list[Manifest], created: float | None) -> Writer | None:
    """The latest write after creation by anyone but Crossplane and its providers."""
    latest = None
    for entry in entries:
        name = _external_tool(text(entry, "manager"))
        if name and (time := _time(entry)) > ((latest.time if latest else created) or 0):
            # A change to metadata alone is not an edit. A Secret's entries have no fields, so every
            # write to a Secret counts.
            fields = mapping(entry, "fieldsV1")
            if not entry.get("subresource") and (fields.keys() - {"f:metadata"} or not fields):
                latest = Writer(entry["manager"], time, name)
    return latest


@lru_cache(maxsize=RECENT)
def _external_tool(manager: str) -> str:
    own = manager in _UNKNOWN or _controller(manager, {"spec": {"forProvider": {}}}, ())
    return "" if own else _tool(manager, scales=False)


def without_managers(manifest: Manifest) -> Manifest:
    metadata = mapping(manifest, "metadata")
    if "managedFields" not in metadata:
        return manifest
    return manifest | {"metadata": without(metadata, "managedFields")}


def _entries(manifest: Manifest) -> list[Manifest]:
    return mappings(manifest, "metadata", "managedFields")


def _time(entry: Manifest) -> float:
    return moment(entry, "time") or 0


def _lost_item(old: Any, new: Any) -> bool:
    """Whether a list of maps lost an item. Each item has its own owner, so no owner changes."""
    lists = isinstance(old, list) and isinstance(new, list)
    return lists and len(new) < len(old) and all(isinstance(item, dict) for item in old)


def _owners(manifest: Manifest, path: Path) -> list[Manifest]:
    depths = [(_depth(entry, manifest, path), entry) for entry in _entries(manifest)]
    deepest = max((depth for depth, _ in depths), default=0)
    return [entry for depth, entry in depths if depth and depth == deepest]


def _depth(entry: Manifest, value: Any, path: Path) -> int:
    """Return how many steps of `path` an entry matches. 0 if it owns neither field nor parent."""
    fields = mapping(entry, "fieldsV1")
    for depth, key in enumerate(path):
        if not fields:
            return depth
        if isinstance(key, int):
            item = [value_at(value, (key,))]
            name = next((each for each in fields if item_index(each, item) == 0), "")
        else:
            name = f"f:{key}"
        if name not in fields:
            return 0
        fields, value = mapping(fields, name), value_at(value, (key,))
    return len(path)


def _writer(entry: Manifest, manifest: Manifest, path: Path) -> Writer | None:
    manager = text(entry, "manager")
    if manager in _UNKNOWN:
        return None
    controller = _controller(manager, manifest, path)
    match controller:
        case Controller.COMPOSITION:
            name = _composition(manifest)
        case Controller.CLAIM:
            name = "its claim"
        case Controller.CROSSPLANE:
            name = "Crossplane"
        case Controller.RESOLVER:
            name = "the provider's reference resolution"
        case Controller.PROVIDER if path[:2] == ("spec", "forProvider"):
            name = "the provider's late initialisation"
        case Controller.PROVIDER:
            name = "the provider"
        case None:
            name = _tool(manager, scales=entry.get("subresource") == "scale")
    return Writer(manager, moment(entry, "time"), name, controller)


def _controller(manager: str, manifest: Manifest, path: Path) -> Controller | None:
    if manager.startswith("apiextensions.crossplane.io/composed"):
        return Controller.COMPOSITION
    if manager == "apiextensions.crossplane.io/claim":
        return Controller.CLAIM
    if manager.startswith("apiextensions.crossplane.io/"):
        return Controller.CROSSPLANE
    if manager.startswith("managed.crossplane.io/"):
        return Controller.RESOLVER if "resolver" in manager else Controller.PROVIDER
    if manager == "crossplane":
        # Without server-side apply, Crossplane 1.x makes all of its writes under this name.
        if is_crossplane_field(path):
            return Controller.CROSSPLANE
        if text(manifest, "metadata", "annotations", names.RESOURCE_NAME):
            return Controller.COMPOSITION
        return Controller.CLAIM if mapping(manifest, "spec", "claimRef") else Controller.CROSSPLANE
    is_provider = _PROVIDER.fullmatch(manager) and not _known_tool(manager)
    if is_provider and "forProvider" in mapping(manifest, "spec"):
        return Controller.PROVIDER
    return None


def is_crossplane_field(path: Path) -> bool:
    """Whether it is one of the fields that Crossplane adds to the schema of each XR and claim."""
    return len(path) > 1 and path[0] == "spec" and path[1] in names.CROSSPLANE_FIELDS


def _composition(manifest: Manifest) -> str:
    for owner in mappings(manifest, "metadata", "ownerReferences"):
        if owner.get("controller") is True:
            return f"the Composition of {text(owner, 'kind')} {text(owner, 'name')}"
    return "a Composition"


def _known_tool(manager: str) -> str:
    name = manager.lower().removesuffix(".exe")
    for start, tool in _TOOLS.items():
        if name == start or name.startswith(f"{start}-"):
            return tool
    return name.replace("-", " ", 1) if name.partition("-")[0] == "kubectl" else ""


def _tool(manager: str, scales: bool) -> str:
    if scales and manager == "kube-controller-manager":
        return "an autoscaler"
    return _known_tool(manager) or manager
