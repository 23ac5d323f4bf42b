"""Finds the features that an object uses and that Crossplane v2 removed."""

import re
from collections.abc import Iterator

import orjson

from xpviz.core.diagnosis import commands
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, mappings, strings, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES, Role
from xpviz.core.objects.words import counted, listed
from xpviz.features.upgrade.logic.checks import Blocker, Check
from xpviz.features.upgrade.logic.coverage import (
    CONTROLLER_CONFIG,
    CORE_KINDS,
    STORE_CONFIG,
)

PUBLISH = "publishConnectionDetailsTo"
_PUBLISH_BYTES = PUBLISH.encode()
# As in v2's own validation of spec.package: the host must have a dot.
_REGISTRY = re.compile(r"[^./]+(\.[^./]+)+/")
_TAG_OR_DIGEST = re.compile(r"(?::[^/:@]+|@sha256[^/]+)\Z")
_IMAGE = re.compile(r"[^/\s]+(?:/[a-z0-9_.-]+)+(?::[\w.-]{1,128})?(?:@sha256:[0-9a-f]+)?")
_UID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
LAST_MINOR = 20
# v2 still parses these, and exits unless they are switched off.
_SWITCHES = {
    "--enable-external-secret-stores": Check.SECRET_STORE,
    "--enable-composition-webhook-schema-validation": Check.DEPLOYMENT,
}
# v2 exits if it is given one of these, whatever the value.
_FLAGS = {
    "--registry": Check.REGISTRY,
    "-r": Check.REGISTRY,
    "--enable-composition-functions": Check.DEPLOYMENT,
    "--enable-composition-functions-extra-resources": Check.DEPLOYMENT,
    "--enable-composition-revisions": Check.DEPLOYMENT,
    "--enable-environment-configs": Check.DEPLOYMENT,
}
_V1_TAG = re.compile(r":v(1\.(\d{1,4}))\.\d")


def find_blockers(id: ResourceId, role: Role, source: bytes) -> list[Blocker]:
    """`source` is the manifest as JSON. Most objects are skipped without parsing it."""
    if role not in ROOT_ROLES and id.kind == STORE_CONFIG.kind and not id.namespace:
        return list(_store_config(id, orjson.loads(source)))
    if id.group_kind in CORE_KINDS or id.group == names.PACKAGE_METADATA_GROUP:
        return list(_core_object(id, orjson.loads(source)))
    if id.group_kind == names.DEPLOYMENT and b"crossplane" in source:
        return list(_deployment(id, orjson.loads(source)))
    # Check every role, because a claim cannot always be recognised from its manifest.
    if _PUBLISH_BYTES in source:
        return list(_publishes_to_store(id, role, orjson.loads(source)))
    return []


def _deployment(id: ResourceId, manifest: Manifest) -> Iterator[Blocker]:
    """Checks the version and the flags of Crossplane's own Deployment."""
    labelled = text(manifest, "metadata", "labels", "app") == "crossplane"
    for container in mappings(mapping(manifest, "spec", "template", "spec"), "containers"):
        args = [*strings(container, "command"), *strings(container, "args")]
        image, starts_core = text(container, "image"), {"core", "start"} <= set(args)
        if not (starts_core or (labelled and "crossplane" in image + text(container, "name"))):
            continue
        for flag, check in _refused_flags(args):
            yield Blocker(check, id, f"Runs with {flag}, with which v2 does not start.")
        if (version := _V1_TAG.search(image)) and int(version[2]) < LAST_MINOR:
            reason = f"Runs v{version[1]}. Only v1.{LAST_MINOR} can be upgraded to v2."
            yield Blocker(Check.DEPLOYMENT, id, reason)


def _refused_flags(args: list[str]) -> Iterator[tuple[str, Check]]:
    for arg, following in zip(args, [*args[1:], ""], strict=False):
        flag, equals, value = arg.partition("=")
        if flag in _FLAGS:
            yield flag, _FLAGS[flag]
        elif flag in _SWITCHES and (value if equals else following).lower() != "false":
            yield flag, _SWITCHES[flag]


def _core_object(id: ResourceId, manifest: Manifest) -> Iterator[Blocker]:
    kind, spec = id.group_kind, mapping(manifest, "spec")
    if kind in (names.COMPOSITION, names.REVISION):
        yield from _composition(id, spec)
    elif kind == CONTROLLER_CONFIG:
        command = _convert_command(id, "deployment-runtime")
        yield Blocker(Check.CONTROLLER_CONFIG, id, "Crossplane v2 has no such kind.", command)
    elif kind == names.LOCK:
        yield from _lock(id, manifest)
    elif kind in names.PACKAGES:
        yield from _unqualified(id, text(spec, "package"), "Its package")
        yield from _malformed(id, text(spec, "package"))
        if config := text(spec, "controllerConfigRef", "name"):
            patch = commands.patch_spec(
                id, controllerConfigRef=None, runtimeConfigRef={"name": config}
            )
            yield Blocker(Check.CONTROLLER_CONFIG, id, f"Uses ControllerConfig {config}.", patch)
    elif kind in names.PACKAGE_REVISIONS and text(spec, "desiredState") != "Inactive":
        yield from _unqualified(id, text(spec, "image"), "This active revision's image")
    elif id.group == names.PACKAGE_METADATA_GROUP:
        for entry in mappings(spec, "dependsOn"):
            fields = ("package", "provider", "configuration", "function")
            for image in filter(_lacks_registry, (text(entry, field) for field in fields)):
                yield Blocker(Check.REGISTRY, id, f"Depends on {image}, which names no registry.")


def _composition(id: ResourceId, spec: Manifest) -> Iterator[Blocker]:
    yield from _patch_and_transform(id, spec)
    # It may be in a base, in a patch's field path or in the text of a function's template.
    if _PUBLISH_BYTES in orjson.dumps(spec):
        yield Blocker(Check.SECRET_STORE, id, f"Its templates use {PUBLISH}.", _edit_command(id))
    # The API server fills in `default` on every Composition of 1.x.
    field = "publishConnectionDetailsWithStoreConfigRef"
    if (store := text(spec, field, "name")) not in ("", "default"):
        command = commands.patch_spec(id, **{field: None})
        yield Blocker(Check.SECRET_STORE, id, f"Its XRs publish to StoreConfig {store}.", command)


def _patch_and_transform(id: ResourceId, spec: Manifest) -> Iterator[Blocker]:
    check, mode = Check.PATCH_AND_TRANSFORM, text(spec, "mode")
    legacy_fields = [field for field in ("resources", "patchSets") if spec.get(field)]
    if not mode and spec.get("pipeline") and not legacy_fields:
        reason = "Has a pipeline but no mode, which 1.x treats as Resources."
        yield Blocker(check, id, reason, commands.patch_spec(id, mode="Pipeline"))
    elif mode in ("", "Resources"):
        templates = counted(len(mappings(spec, "resources")), "resource template")
        command = _convert_command(id, "pipeline-composition")
        yield Blocker(check, id, f"Mode Resources, with {templates}.", command)
    # A revision cannot be edited, and its XRs never used these fields.
    elif legacy_fields and id.group_kind == names.COMPOSITION:
        reason = f"Mode Pipeline, but it still has {listed(legacy_fields)}. Remove what is unused."
        yield Blocker(check, id, reason, commands.patch_spec(id, **dict.fromkeys(legacy_fields)))


def _publishes_to_store(id: ResourceId, role: Role, manifest: Manifest) -> Iterator[Blocker]:
    for path in (("spec",), ("spec", "forProvider", "manifest", "spec")):
        target = mapping(manifest, *path, PUBLISH)
        if target and not (role is Role.XR and _is_own_uid(text(target, "name"), manifest)):
            store = text(target, "configRef", "name") or "default"
            reason = f"Sets {'.'.join(path)}.{PUBLISH}, with StoreConfig {store}."
            yield Blocker(Check.SECRET_STORE, id, reason, _edit_command(id))


def _is_own_uid(name: str, xr: Manifest) -> bool:
    """Crossplane fills in the field on every XR, with its uid as the name. Exports strip uids."""
    uid = text(xr, "metadata", "uid")
    return name == uid if uid else bool(_UID.fullmatch(name))


def _store_config(id: ResourceId, manifest: Manifest) -> Iterator[Blocker]:
    spec = mapping(manifest, "spec")
    type = text(spec, "type") or "Kubernetes"
    configured = any(spec.get(field) is not None for field in ("kubernetes", "plugin", "vault"))
    if id.name != "default" or type != "Kubernetes" or configured:
        reason = f"A {type} store, not the default that Crossplane creates."
        yield Blocker(Check.SECRET_STORE, id, reason, commands.show(id))


def _lock(id: ResourceId, manifest: Manifest) -> Iterator[Blocker]:
    for package in mappings(manifest, "packages"):
        source = text(package, "source")
        yield from _unqualified(id, source, "The locked package")
        for dependency in mappings(package, "dependencies"):
            if _lacks_registry(image := text(dependency, "package")):
                reason = f"{source} depends on {image}, which names no registry."
                yield Blocker(Check.REGISTRY, id, reason)


def _unqualified(id: ResourceId, image: str, subject: str) -> Iterator[Blocker]:
    if _lacks_registry(image):
        repository = re.sub(r":[^/]*\Z", "", image.partition("@")[0])
        # Only the user knows which registry was the default (--registry), so no patch is offered.
        command = _edit_command(id) if id.group_kind in names.PACKAGES else ""
        reason = f"{subject} {image} names no registry."
        yield Blocker(Check.REGISTRY, id, reason, command, repository)


def _malformed(id: ResourceId, image: str) -> Iterator[Blocker]:
    if not image or _lacks_registry(image):
        return
    if not _IMAGE.fullmatch(image):
        reason = f"Its package {image} is not an image name."
        yield Blocker(Check.REGISTRY, id, reason, _edit_command(id))
    elif not _TAG_OR_DIGEST.search(image):
        reason = f"Its package {image} has no tag or digest."
        yield Blocker(Check.REGISTRY, id, reason, _edit_command(id))


def _lacks_registry(image: str) -> bool:
    return bool(image) and not _REGISTRY.match(image)


def _edit_command(id: ResourceId) -> str:
    return commands.on(id, "edit")


def _convert_command(id: ResourceId, target: str) -> str:
    convert = f"crossplane beta convert {target} old.yaml -o new.yaml"
    return f"{commands.show(id)} > old.yaml && {convert}"
