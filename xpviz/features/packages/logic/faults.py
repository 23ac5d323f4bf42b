"""What is wrong with the installed packages, whether or not a tree relies on them."""

from collections.abc import Iterator

from xpviz.core.diagnosis import commands, finished
from xpviz.core.diagnosis.lookups import with_lookups
from xpviz.core.diagnosis.rules.packages import fault_of
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import resolve_node


def package_faults(reader: GraphReader) -> list[Cause]:
    """Uses the same wording as the trees' causes, so that both are grouped as one problem."""
    faults = [
        cause
        for kind in names.PACKAGES
        for package in _applied(reader, kind)
        for cause in fault_of(package.id, reader)
    ]
    # Usually the package reports an unresolved dependency too, and the Lock would repeat it.
    if not any("dependenc" in cause.evidence for cause in faults):
        faults += _unresolved_locks(reader)
    faults += _unhealthy_policies(reader)
    nodes = (resolve_node(reader, each.resource, reader.look(each.resource)) for each in faults)
    return [with_lookups(finished(c), node, reader) for c, node in zip(faults, nodes, strict=True)]


def _applied(reader: GraphReader, kind: GroupKind) -> list[Record]:
    """The objects of a kind, except manifests that were never applied to a cluster."""
    return [each for each in reader.indexed("kind", kind, "") if each.created or each.conditions]


def _unresolved_locks(reader: GraphReader) -> Iterator[Cause]:
    for lock in _applied(reader, names.LOCK):
        if (resolved := lock.condition("Resolved")).false:
            yield Cause(
                lock.id,
                Category.PACKAGE_UNHEALTHY,
                "Crossplane cannot resolve the packages' dependencies",
                evidence=resolved.words,
                advice="Install a version of the dependency that every package accepts, or remove "
                "the package that needs it.",
                command=commands.describe(lock.id),
                since=resolved.changed,
            )


def _unhealthy_policies(reader: GraphReader) -> Iterator[Cause]:
    for policy in _applied(reader, names.ACTIVATION_POLICY):
        if (healthy := policy.condition("Healthy")).false:
            yield Cause(
                policy.id,
                Category.KIND_NOT_INSTALLED,
                f"{policy.id.label} is not healthy",
                evidence=healthy.words,
                advice="A kind that it fails to activate has no CRD, so no object of that kind can "
                "be created.",
                command=commands.describe(policy.id),
                since=healthy.changed,
            )
