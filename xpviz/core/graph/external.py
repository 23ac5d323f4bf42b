"""Identifying the external resource that a managed resource manages."""

from functools import lru_cache

from xpviz.core.fields.management import observes_only
from xpviz.core.graph.details import Managed
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, mapping
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.references import Reference

# Most names are unique only within a parent: a region, a project, a database, a DNS zone. No list
# of such fields could be complete, so every string field counts as a parent unless it matches this.
_SETTING = regex(
    r"(?i:class|size|version|tier|description|comment|policy|acl|sku|skuName|mode|window|value"
    r"|content|body|data|password|displayName|title|plan|edition|engine|encoding|charset|collation"
    r"|period|duration|timeout|retention|deadline|ttl|level|state|status|visibility|image|runtime"
    r"|handler|schedule|cidr|cidrBlock|cidrRange|kmsKeyId|kmsKeyArn|lcCollate|lcCType|tablespace)\Z"
    r"|(?:instance|machine|node|storage|volume|disk|replication)Type\Z"
)
# An id that the external system assigned needs no parent: an ARN, a full path, or `vpc-0a1b…`.
_ASSIGNED = regex(r"arn:aws|/subscriptions/|projects/[^/]+/|[a-z]+-0[0-9a-f]{16}\Z")
# These providers fill in the annotation, and never use it.
_IGNORES_EXTERNAL_NAME = ("nop.crossplane.io", "http.crossplane.io", "ansible.crossplane.io")
# These write to the resource's own namespace unless it names another.
_IN_CLUSTER = ("helm.crossplane.io", "kubernetes.crossplane.io")


def external_key(
    id: ResourceId, name: str, spec: Manifest, managed: Managed, wraps: ResourceId | None
) -> int:
    """A hash that is equal for two managed resources that write to one external resource.

    It is 0 if the external resource is not known, or if the managed resource writes nothing.
    A cluster-scoped and a namespaced resource can have equal keys. They then use two different
    provider configs that have the same name.
    """
    group, wanted = without_scope(id.group), mapping(spec, "forProvider")
    if not name or group in _IGNORES_EXTERNAL_NAME or observes_only(spec):
        return 0
    fields = mapping(spec, "initProvider") | wanted if "initProvider" in spec else wanted
    parents = {
        key: value
        for key, value in fields.items()
        if value and type(value) in _identifying_types(key)
    }
    if _ASSIGNED.match(name):
        parents = {"region": parents.get("region")}
    else:
        for reference in managed.references:
            if reference.field in fields and not _is_resolved(reference, fields):
                return 0
    if group == "postgresql.sql.crossplane.io":
        # Here `owner` is a setting. Elsewhere it is a parent, such as a repository's owner.
        parents.pop("owner", None)
    if group in _IN_CLUSTER and not (wraps and wraps.namespace):
        parents.setdefault("namespace", id.namespace)
    config = (managed.config_name, id.namespace if managed.config_kind == "ProviderConfig" else "")
    return hash((group, id.kind, name, config, wraps, frozenset(parents.items())))


def _is_resolved(reference: Reference, fields: Manifest) -> bool:
    """A reference to one resource may name a parent. A list of them does not."""
    stem = reference.stem
    values = (value for key, value in fields.items() if key.startswith(stem))
    return reference.field.endswith("Refs") or any(v and not isinstance(v, dict) for v in values)


@lru_cache(maxsize=1024)
def without_scope(group: str) -> str:
    return group.replace(".m.", ".")


@lru_cache(maxsize=4096)
def _identifying_types(field: str) -> tuple[type, ...]:
    if _SETTING.search(field):
        return ()
    return (str, int) if field.endswith(("Id", "ID", "Number")) else (str,)
