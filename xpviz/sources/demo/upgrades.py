"""Two stores move to a revision that renames an entry. Later, their provider is upgraded."""

from collections.abc import Iterator

from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.words import MINUTE
from xpviz.sources.demo import compositions, kinds, trees
from xpviz.sources.demo.builders import (
    Manifests,
    TimedManifests,
    child_name,
    composite,
    condition,
    managed,
    manifest,
)
from xpviz.sources.demo.installation import provider

_STORES = (("team-a", "assets"), ("payments", "receipts"))
_GOOD, _MISTYPED, _BAD = "v2.1.1", "v2.20", "v2.2.0"
_UNAVAILABLE = (
    "post establish runtime hook failed for package: provider package deployment is unavailable "
    "with message: Deployment does not have minimum availability."
)
_DENIED = (
    "observe failed: failed to observe the resource: [{0 reading S3 Bucket (%s) tags: operation "
    "error S3 Control: ListTagsForResource, https response error StatusCode: 403, AccessDenied: "
    "not authorized to perform: s3:ListTagsForResource  []}]"
)


def scenario(start: float) -> Iterator[TimedManifests]:
    yield from ((start, _pinned(*store)) for store in _STORES)
    yield from ((start + 20 * MINUTE, trees.storage(*store)) for store in _STORES)
    yield -88 * MINUTE, _provider(_GOOD, _MISTYPED)
    yield -82 * MINUTE, _provider(_GOOD, _MISTYPED, _BAD)
    yield from ((-81 * MINUTE, _denied(*store)) for store in _STORES)
    yield -62 * MINUTE, _provider(_GOOD, _MISTYPED, _BAD, _GOOD)
    yield from ((-61 * MINUTE, trees.storage(*store)) for store in _STORES)


def _pinned(namespace: str, name: str) -> Manifests:
    bucket = managed(
        kinds.BUCKET,
        child_name(name, "data"),
        namespace,
        {"forceDestroy": True},
        external_name=child_name(name, "bucket"),
    )
    xr = manifest(kinds.STORAGE, name, namespace, spec={"region": "eu-west-1"})
    revision = compositions.STORAGE_FIRST
    return composite(xr, revision, {"data": bucket}, compositionUpdatePolicy="Manual")


def _denied(namespace: str, name: str) -> Manifests:
    """The new version needs a permission that these teams' roles lack."""
    return trees.storage(namespace, name, bucket_error=_DENIED % child_name(name, "bucket"))


def _provider(*versions: str) -> Manifests:
    """The provider and its revisions, after it was upgraded through `versions`."""
    numbers = {version: number for number, version in enumerate(versions, start=1)}
    objects: list[Manifest] = []
    for version in dict.fromkeys((*versions[:-3:-1], _GOOD)):
        package, revision = provider("provider-aws-s3", version, "s3.aws.")
        state = "Inactive" if objects else "Active"
        revision["spec"] |= {"revision": numbers[version], "desiredState": state}
        if version == _MISTYPED and not objects:
            reason = "UnhealthyPackageRevision"
            message = f'Package runtime health is "False" with message: {_UNAVAILABLE}'
            package["status"]["conditions"][1] = condition("Healthy", False, reason, message)
            revision["status"]["conditions"][1] = condition(
                "RuntimeHealthy", False, reason, _UNAVAILABLE
            )
        objects += [revision] if objects else [package, revision]
    return objects
