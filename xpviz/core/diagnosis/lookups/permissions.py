"""Finds which RBAC permission is missing, when the error does not say."""

from collections.abc import Iterator

from xpviz.core.diagnosis.patterns import DENIED_VERB, Extractor
from xpviz.core.graph.reader import GraphReader
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import Category, Cause, Hint
from xpviz.core.tree.drafts import DraftNode

_NOT_ALLOWED = Extractor(r"is not allowed to \[([\w, ]++)\] resource (\w++)(?:/status)?([\w.-]*+)")
_NOT_HELD = Extractor(r"APIGroups:\[([^]]*+)\], Resources:\[([^]]*+)\],[^}]*?Verbs:\[([^]]*+)\]")
_USER = Extractor(r"[Uu]ser <quoted>")
_EVERY_VERB = "get, list, watch, create, update, patch and delete"


def denied_access(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    if cause.category is not Category.RBAC or node.record is None:
        return
    message = cause.evidence
    if node.role is Role.MANAGED and (user := _USER.first(message)):
        yield Hint(f"The provider acts as {user}.")
    if rules := _NOT_HELD.all(message):
        missing = [f"{_words(r[3])} on {_resource(_words(r[2]), _words(r[1]))}" for r in rules]
        yield Hint(f"It can grant only permissions that it has, and it lacks {listed(missing)}.")
    if rules or DENIED_VERB.search(message) or node.role not in PARENT_ROLES:
        return
    if cause.statement.startswith("Crossplane may not"):
        return
    # An informer without `list` permission only times out. The denial is in an earlier event.
    events = [event.message for event in reader.events(node.record) if event.type == "Warning"]
    resources = [
        *(
            f"{f[2]}{f[3]}".rstrip(".")
            for each in (message, *events)
            for f in _NOT_ALLOWED.all(each)
        ),
        *(_resource(f[2], f[3]) for each in events for f in DENIED_VERB.all(each)),
    ]
    if resources:
        which = listed(list(dict.fromkeys(resources)))
        yield Hint(f"Crossplane was refused {which}, on which it needs {_EVERY_VERB}.")
        return
    # Crossplane has access to the kinds of providers and XRDs by default.
    built_in = [child for child in node.children if child.role is Role.RESOURCE]
    suspects = [child for child in built_in if child.record is None] or built_in
    if kinds := sorted({str(child.id.group_kind) for child in suspects}):
        yield Hint(f"Crossplane probably lacks access to {listed(kinds)}. It needs {_EVERY_VERB}.")


def _resource(plural: str, group: str) -> str:
    return f"{plural}.{group}".rstrip(".")


def _words(quoted: str) -> str:
    return ", ".join(quoted.replace("\\", "").replace('"', " ").split())
