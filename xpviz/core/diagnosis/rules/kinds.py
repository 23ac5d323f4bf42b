"""Composed kinds that the cluster does not serve."""

from xpviz.core.diagnosis import commands, patterns
from xpviz.core.diagnosis.outcomes import Outcome
from xpviz.core.diagnosis.patterns import Extractor
from xpviz.core.diagnosis.rules.composing import errors_of
from xpviz.core.diagnosis.rules.packages import unhealthy_provider_of
from xpviz.core.graph import packages
from xpviz.core.graph.details import Definition
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import GroupKind
from xpviz.core.tree.causes import Category, Cause
from xpviz.core.tree.drafts import DraftNode

_KIND = Extractor(r"no matches for kind <quoted> in (?:version|group) <quoted>")
_GROUP = Extractor(r"(?:server APIs: |no matches for )([\w.-]++)/v\d")
_CORE_VERSION = regex(r"v\d\w*")


def not_served(node: DraftNode, reader: GraphReader) -> Outcome:
    for message in errors_of(node, reader):
        if patterns.NO_SUCH_KIND.fits(message):
            return [unserved(kind_in(message), node, message, reader)]
    return []


def kind_in(message: str) -> GroupKind:
    """Return the kind that a message names. Its name or its group may be empty."""
    found = _KIND.search(message)
    if found is None:
        return GroupKind(_GROUP.first(message), "")
    group = found[2].partition("/")[0]
    return GroupKind("" if _CORE_VERSION.fullmatch(group) else group, found[1])


def kind_text(kind: GroupKind) -> str:
    if kind.kind:
        return str(kind)
    return f"the API group {kind.group}" if kind.group else "a kind"


def unserved(kind: GroupKind, node: DraftNode, message: str, reader: GraphReader) -> Cause:
    definition = packages.definition_of(reader, kind, names.MRD)
    if definition and isinstance(definition.detail, Definition) and not definition.detail.active:
        return Cause(
            definition.id,
            Category.KIND_NOT_INSTALLED,
            f"{kind} is installed but not activated",
            evidence=message,
            advice=f"Add {definition.id.name} to a ManagedResourceActivationPolicy, "
            "or activate it directly.",
            command=commands.patch_spec(definition.id, state="Active"),
            caution="a definition cannot be made inactive again.",
        )
    if broken := unhealthy_provider_of(kind.group, message, reader):
        return broken
    problem = f"The cluster does not serve {kind_text(kind)}"
    return Cause(
        node.id,
        Category.KIND_NOT_INSTALLED,
        f"{problem}, which {node.id.label} needs",
        evidence=message,
        advice="Install the provider or CRD that defines it, or correct the apiVersion in the "
        "Composition.",
        command=commands.kubectl("api-resources", f"--api-group={kind.group}"),
        problem=problem,
    )
