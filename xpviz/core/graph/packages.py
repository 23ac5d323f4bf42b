"""Finding the provider that serves a managed kind, and the config that a resource uses."""

from xpviz.core.graph.details import Managed, Package
from xpviz.core.graph.graph import package_of
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import family_of

_CONFIG_RELATED_KINDS = (*names.CONFIG_KINDS, "ProviderConfigUsage")


def config_of(reader: GraphReader, resource: ResourceId, managed: Managed) -> ResourceId:
    known = reader.shared(_config_group, resource.group, managed.config_kind)
    group = known or _group_in_error(reader, resource, managed) or family_of(resource.group)
    kind = GroupKind(group, managed.config_kind)
    namespace = "" if kind.kind == "ClusterProviderConfig" else resource.namespace
    return reader.graph.scoped(kind.named(managed.config_name, namespace))


def _config_group(reader: GraphReader, group: str, kind: str) -> str:
    """Return the longest suffix of the resource's group that serves the config's kind."""
    return next((suffix for suffix in _suffixes(group) if _has_configs(reader, suffix, kind)), "")


def _group_in_error(reader: GraphReader, resource: ResourceId, managed: Managed) -> str:
    record = reader.get(resource)
    error = record.condition("Synced").message if record else ""
    named = (g for g in _suffixes(resource.group) if f"{managed.config_kind}.{g} " in error)
    return next(named, "") if error else ""


def _suffixes(group: str) -> list[str]:
    labels = group.split(".")
    return [".".join(labels[at:]) for at in range(len(labels) - 1)]


def _has_configs(reader: GraphReader, group: str, kind: str) -> bool:
    """Whether a group serves a config kind. In a file, a related kind or a revision may show it."""
    if any(reader.kind(GroupKind(group, name)) for name in (kind, *_CONFIG_RELATED_KINDS)):
        return True
    revisions = (record.detail for record in reader.indexed("installs", group))
    return any(isinstance(r, Package) and GroupKind(group, kind) in r.configs for r in revisions)


def definition_of(reader: GraphReader, kind_id: GroupKind, among: GroupKind) -> Record | None:
    """The XRD or ManagedResourceDefinition of a kind."""
    found = [
        record for record in reader.indexed("defines", kind_id) if record.id.group_kind == among
    ]
    if found or not reader.kind(among):
        return next(iter(found), None)
    kind = reader.kind(kind_id)
    if kind and kind.plural and among == names.MRD:
        reader.look(among.named(kind.resource))
    else:
        reader.covers(among)
    return None


def provider_of(reader: GraphReader, group: str) -> tuple[ResourceId, bool] | None:
    """Return the revision or Provider that serves an API group, and whether that is a guess."""
    known = reader.covers(names.PROVIDER_REVISION) & reader.covers(names.PROVIDER)
    installers = [
        r for r in reader.indexed("installs", group) if r.id.group_kind == names.PROVIDER_REVISION
    ]
    if installers:
        # A new revision that never started lists no groups, but the old revision still does.
        package = package_of(max(installers, key=_is_active))
        return active_revision(reader, package) or package, False
    providers = reader.indexed("kind", names.PROVIDER, "")
    expected = usual_names(group)
    for name in expected:
        for provider in providers:
            if package_name(provider).removesuffix("-m").replace("-upjet", "") == name:
                return active_revision(reader, provider.id) or provider.id, True
    # A cluster with no Providers at all runs its providers in another way, so none is missing.
    revisions = reader.indexed("kind", names.PROVIDER_REVISION, "")
    all_list_groups = all(
        isinstance(r.detail, Package) and r.detail.groups for r in revisions if _is_active(r)
    )
    if known and revisions and all_list_groups:
        return names.PROVIDER.named(expected[0]), True
    return None


def active_revision(reader: GraphReader, package: ResourceId) -> ResourceId | None:
    return next((r.id for r in reader.indexed("revisions", package) if _is_active(r)), None)


def _is_active(revision: Record) -> bool:
    return isinstance(revision.detail, Package) and revision.detail.active


def package_name(package: Record) -> str:
    return split_image(image_of(package))[0].rpartition("/")[2] or package.id.name


def image_of(package: Record) -> str:
    return package.detail.image if isinstance(package.detail, Package) else ""


def usual_names(group: str) -> list[str]:
    """`provider-aws-s3`, then `provider-aws`, for `s3.aws.upbound.io`."""
    family = family_of(group)
    vendor = family.partition(".")[0]
    base = f"provider-{'terraform' if vendor == 'tf' else vendor}"
    if family == group:
        return [base, f"provider-family-{vendor}"]
    return [f"{base}-{group.partition('.')[0]}", base]


def split_image(image: str) -> tuple[str, str]:
    """Return the source and the tag, or the digest if there is no tag. A port is not a tag."""
    rest, _, digest = image.partition("@")
    source, colon, tag = rest.rpartition(":")
    return (source, tag) if colon and "/" not in tag else (rest, digest)
