"""The Secret behind a provider config, and the keys that a Secret or a ConfigMap has."""

from collections.abc import Iterator

from xpviz.core.diagnosis import patterns
from xpviz.core.diagnosis.lookups.similarity import most_similar
from xpviz.core.diagnosis.patterns import Extractor
from xpviz.core.diagnosis.rules.inputs import not_found
from xpviz.core.graph.details import Config, Data, Managed
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import ACCESS_CATEGORIES, Category, Cause, Hint, Overrules
from xpviz.core.tree.drafts import DraftNode, Relation

_KEY_IN_POD = Extractor(r"find key (\S{1,253}) in (Secret|ConfigMap) ([^\s/]{1,63})/([\w.-]+)")
_ABOUT_INPUT = Extractor(r"(?i)secret|config.?map|password|\bkey\b|credential")
_MAX_KEYS = 6


def keys(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    """Report a missing key. Most providers read it as empty, and fail later."""
    wanted: list[tuple[ResourceId, str, ResourceId]] = []
    if found := _KEY_IN_POD.search(cause.evidence):
        id = GroupKind("", found[2]).named(found[4], found[3])
        if node.role is not Role.MANAGED:
            reader.look(id)
            wanted.append((id, found[1], node.id))
    holders = node.needed(Relation.CONFIG) if _blames_config(cause) else []
    for holder in (*holders, *([node] if _ABOUT_INPUT.search(cause.evidence) else [])):
        if isinstance(holder.detail, Config | Managed) and _uses_secrets(holder.detail):
            wanted += [(id, key, holder.id) for id, key in holder.detail.keys]
    for id, key, user in wanted:
        record = reader.get(id)
        if record and isinstance(record.detail, Data) and key not in record.detail.keys:
            has = most_similar(key, record.detail.keys) or listed(record.detail.keys, _MAX_KEYS)
            yield Hint(
                f"{id.label} has no key {key}, which {user.label} reads. It has {has}.", (id, user)
            )


def config_credentials(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    if not _blames_config(cause) or any(keys(cause, node, reader)):
        return
    for config in node.needed(Relation.CONFIG):
        detail, own = config.detail, config.id.namespace
        if not isinstance(detail, Config):
            continue
        secrets = [found.id for found in config.needed(Relation.INPUT)]
        missing = (found.id for found in not_found(config.needed(Relation.INPUT), cause.evidence))
        if foreign := next((id for id in missing if own not in ("", id.namespace)), None):
            text = (
                f"{config.id.label} names namespace {foreign.namespace}, but most providers let a "
                f"namespaced config read only its own. Put {foreign.label} in namespace {own}, or "
                "use a ClusterProviderConfig."
            )
            yield Hint(text, (config.id, foreign), Overrules.ALL)
        elif not _uses_secrets(detail):
            text = f"{config.id.label} has the credentials source {detail.source}"
            if detail.source not in ("None", "Environment", "Filesystem"):
                text += ", so the identity is that of the provider's Pod"
            yield Hint(f"{text}.", (config.id,))
        elif secrets and cause.resource not in secrets:
            read = listed([_where(id, detail) for id in secrets])
            yield Hint(f"{config.id.label} reads {read}.", (config.id, *secrets))


def _where(id: ResourceId, config: Config) -> str:
    read = [key for holder, key in config.keys if holder == id]
    what = f"key {listed(read)} of {id.label}" if read else id.label
    return f"{what} in namespace {id.namespace}" if id.namespace else what


def _uses_secrets(holder: Config | Managed) -> bool:
    """A config may name a Secret that its source does not use."""
    return isinstance(holder, Managed) or not holder.source or "Secret" in holder.source


def _blames_config(cause: Cause) -> bool:
    if cause.category is Category.PROVIDER_ERROR:
        return patterns.UNREACHABLE.fits(cause.evidence)
    return cause.category in ACCESS_CATEGORIES
