"""The files that let `crossplane render` run one XR's pipeline as the cluster does."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson

from xpviz.core.building.masking import is_hidden
from xpviz.core.compositions.requirements import ENVIRONMENT_CONFIG, Requirement, requirements_of
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping, mappings, string_map, text, without
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import counted, listed
from xpviz.core.redaction import MASK
from xpviz.core.tree.drafts import Relation
from xpviz.core.tree.sources import Read, UsedComposition, composition_of
from xpviz.core.tree.tree import Node, Tree
from xpviz.errors import UserError
from xpviz.features.compositions.logic.revision import own_labels, spec_of
from xpviz.render.manifests import to_yaml

Select = Callable[[Requirement], tuple[list[Manifest], bool]]
"""Returns the objects of a requirement's kind and namespace, and whether the list is complete."""

_REQUIRED = "required-resources.yaml"
_ENVIRONMENT = "environment.json"
# `-e` is --extra-resources in 1.x and --required-resources in 2.x.
_FLAGS = {
    "observed-resources.yaml": "--observed-resources ",
    _REQUIRED: "-e ",
    _ENVIRONMENT: f"--context-files {names.EXTENSIONS_GROUP}/environment=",
}


@dataclass
class RenderInputs:
    xr: Node
    files: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What is missing, or differs from the cluster."""
    command: str = ""

    def add(self, name: str, manifests: Iterable[Manifest], always: bool = False) -> None:
        if (written := "---\n".join(map(to_yaml, manifests))) or always:
            self.files[name] = written


def xr_for(tree: Tree, id: ResourceId) -> Node:
    """An XR itself, a claim's XR, or the XR that composes a resource."""
    node = tree.by_id[id]
    related = tree.children[id] if node.role is Role.CLAIM else map(tree.by_id.get, node.parents)
    xr = next((each for each in (node, *related) if each and each.role is Role.XR), None)
    if xr is None:
        if node.role is Role.CLAIM:
            raise UserError(f"{id.label} is not bound to an XR")
        raise UserError(f"{id.label} is not an XR, and no XR composes it")
    return xr


def render_inputs(tree: Tree, node: Node, read: Read, select: Select) -> RenderInputs:
    xr, used = read(node.id), composition_of(node, read)
    if not xr or not mapping(xr, "spec"):
        raise UserError(f"cannot read {node.id.label}: {node.message or 'there is no manifest'}")
    if used is None:
        if not (node.revision or node.composition):
            raise UserError(f"{node.id.label} has not selected a Composition")
        what = f"revision {node.revision}" if node.revision else f"Composition {node.composition}"
        raise UserError(f"cannot read {what}, which {node.id.label} uses")
    inputs = RenderInputs(node, notes=[used.doubt] if used.doubt else [])
    composition = _composition(used, xr, node)
    inputs.add("xr.yaml", [_xr(xr, composition, inputs.notes)])
    inputs.add("composition.yaml", [composition])
    inputs.add("functions.yaml", _functions(composition, read, inputs.notes), always=True)
    inputs.add("observed-resources.yaml", _observed(tree, node, read, inputs.notes))
    required = {
        ResourceId.of(each): _without_server_fields(each)
        for requirement in requirements_of(composition, xr)
        for each in _required(requirement, read, select, inputs.notes)
    }
    inputs.add(_REQUIRED, required.values())
    if mapping(composition, "spec", "environment"):
        inputs.files[_ENVIRONMENT] = _environment(composition, xr, read, inputs.notes)
    definitions = (link.target for link in node.links if link.relation is Relation.DEFINITION)
    if xrd := next(filter(None, map(read, definitions)), None):
        inputs.add("xrd.yaml", [_as_authored(xrd, mapping(xrd, "spec"))])
    else:
        inputs.notes.append("The XRD could not be read.")
    inputs.notes += _limitations(composition, inputs.files)
    is_v2 = bool(node.id.namespace or mapping(xr, "spec", "crossplane"))
    _add_readme(inputs, used, is_v2)
    return inputs


def _without_server_fields(manifest: Manifest) -> Manifest:
    metadata = without(mapping(manifest, "metadata"), "managedFields", "resourceVersion")
    return manifest | {"metadata": metadata}


def _as_authored(manifest: Manifest, spec: Manifest, **metadata: Any) -> Manifest:
    """An object as its author would write it."""
    metadata = {"name": text(manifest, "metadata", "name")} | metadata
    typed = {key: manifest.get(key) for key in ("apiVersion", "kind")}
    return typed | {"metadata": {key: each for key, each in metadata.items() if each}, "spec": spec}


def _composition(used: UsedComposition, xr: Manifest, node: Node) -> Manifest:
    spec = spec_of(used.manifest)
    if mappings(spec, "pipeline"):
        spec.setdefault("mode", "Pipeline")
    # `render` refuses a Composition that lacks a label of the XR's selector.
    crossplane_spec = mapping(xr, "spec", "crossplane") or mapping(xr, "spec")
    labels = own_labels(string_map(used.manifest, "metadata", "labels"))
    labels |= string_map(crossplane_spec, "compositionSelector", "matchLabels")
    typed = {"apiVersion": f"{names.EXTENSIONS_GROUP}/v1", "kind": names.COMPOSITION.kind}
    return _as_authored(typed, spec, name=node.composition or used.revision, labels=labels)


def _xr(xr: Manifest, composition: Manifest, notes: list[str]) -> Manifest:
    wanted = mapping(composition, "spec", "compositeTypeRef")
    version = text(wanted, "apiVersion")
    if GroupKind.of(wanted) == GroupKind.of(xr) and version != xr["apiVersion"]:
        notes.append(f"The XR was read as {xr['apiVersion']}, and is written as {version}.")
        xr = xr | {"apiVersion": version}
    xr = _without_server_fields(xr)
    # Crossplane runs no pipeline for an XR that is paused or being deleted.
    metadata = without(xr["metadata"], "deletionTimestamp", "deletionGracePeriodSeconds")
    if text(metadata, "annotations", names.PAUSED) == "true":
        metadata["annotations"] = without(metadata["annotations"], names.PAUSED)
    if metadata != xr["metadata"]:
        notes.append("The XR is paused or being deleted. Its file leaves that out.")
    return xr | {"metadata": metadata}


def _functions(composition: Manifest, read: Read, notes: list[str]) -> Iterator[Manifest]:
    steps = mappings(composition, "spec", "pipeline")
    for name in dict.fromkeys(text(step, "functionRef", "name") for step in steps):
        function = read(names.FUNCTION.named(name)) if name else None
        if function and (package := text(function, "spec", "package")):
            yield _as_authored(function, {"package": package})
        else:
            notes.append(f"Function {name} is absent or was not read. Add it to functions.yaml.")


def _observed(tree: Tree, xr: Node, read: Read, notes: list[str]) -> Iterator[Manifest]:
    unread = []
    for child in tree.children[xr.id]:
        manifest = None if is_hidden(child.id) or not child.uid else read(child.id)
        owners = mappings(manifest, "metadata", "ownerReferences")
        if any(each.get("controller") and text(each, "uid") != xr.uid for each in owners):
            notes.append(f"{child.id.label} is left out, because something else controls it.")
        elif manifest and text(manifest, "metadata", "annotations", names.RESOURCE_NAME):
            yield _without_server_fields(manifest)
        elif child.health is not Health.MISSING:
            unread.append(child.id.kind if is_hidden(child.id) else child.id.label)
    if unread:
        notes.append(
            "The functions will not see these composed resources, which were not read or have no "
            f"composition resource name: {listed(unread, most=20)}."
        )


def _required(
    requirement: Requirement, read: Read, select: Select, notes: list[str]
) -> list[Manifest]:
    step = f'Step "{requirement.step}"'
    if requirement.kind is None:
        notes.append(f"{step} may require resources that xpviz cannot identify. Pass them with -e.")
        return []
    if requirement.kind == names.SECRET:
        notes.append(f"{step} requires a Secret, which xpviz never exports. Pass it with -e.")
        return []
    if requirement.name:
        id = requirement.kind.named(requirement.name, requirement.namespace)
        if not (found := read(id)):
            notes.append(f"{step} requires {id}, which is absent or was not read.")
        return [found] if found else []
    candidates, complete = select(requirement)
    labelled = [
        each
        for each in candidates
        if set(requirement.labels) <= string_map(each, "metadata", "labels").items()
    ]
    labels = ", ".join(f"{key}={value}" for key, value in requirement.labels)
    which = f"each {requirement.kind}" + (f" with {labels}" if labels else "")
    if not complete:
        notes.append(f"{step} requires {which}. xpviz may not have read them all.")
    elif not labelled:
        notes.append(f"{step} requires {which}, and there is none.")
    return labelled


def _environment(composition: Manifest, xr: Manifest, read: Read, notes: list[str]) -> str:
    """Before 1.18, Crossplane itself merged the EnvironmentConfigs that the XR lists."""
    data = mapping(composition, "spec", "environment", "defaultData")
    for ref in mappings(xr, "spec", "environmentConfigRefs"):
        id = ENVIRONMENT_CONFIG.named(text(ref, "name"))
        if not (config := read(id)):
            notes.append(f"{id.label} is absent or was not read.")
        data = _merged(data, mapping(config, "data"))
    if mappings(composition, "spec", "environment", "patches"):
        notes.append(f"The patches in spec.environment are not applied to {_ENVIRONMENT}.")
    typed = {"apiVersion": "internal.crossplane.io/v1alpha1", "kind": "Environment"}
    return orjson.dumps(data | typed, option=orjson.OPT_INDENT_2).decode() + "\n"


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


def _limitations(composition: Manifest, files: dict[str, str]) -> Iterator[str]:
    if text(composition, "spec", "mode") != "Pipeline":
        yield (
            "`render` runs only pipelines, and this Composition is in Resources mode. Convert it "
            "with `crossplane beta convert pipeline-composition` of 1.x, and add "
            "function-patch-and-transform to functions.yaml."
        )
    for step in mappings(composition, "spec", "pipeline"):
        if mappings(step, "credentials"):
            yield (
                f'Step "{text(step, "step")}" needs credentials, which xpviz never exports. '
                "Pass their Secrets with --function-credentials."
            )
    for name, content in files.items():
        if count := len(MASK.findall(content)):
            yield f"{name} has {counted(count, 'redacted value')}."


def _add_readme(inputs: RenderInputs, used: UsedComposition, is_v2: bool) -> None:
    flags = [f"{flag}{name}" for name, flag in _FLAGS.items() if name in inputs.files]
    base = " ".join(["crossplane render xr.yaml composition.yaml functions.yaml", *flags])
    with_xrd = f"{base} --xrd xrd.yaml" if "xrd.yaml" in inputs.files else base
    inputs.command = with_xrd if is_v2 else base
    if inputs.command != with_xrd:
        inputs.notes.append("With version 2 of the CLI, add --xrd xrd.yaml to the command.")
    which = f"revision {used.revision}" if used.revision else "its Composition"
    parts = [
        f"The redacted inputs of {inputs.xr.id}, with {which}.",
        f"Run this in this folder. It needs Docker.\n\n    {inputs.command}",
        "The functions get no connection details, because `render` cannot pass any.",
        "\n".join(f"- {note}" for note in inputs.notes),
    ]
    inputs.files["README.txt"] = "\n\n".join(filter(None, parts)) + "\n"
