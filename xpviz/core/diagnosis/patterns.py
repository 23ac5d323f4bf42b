"""Patterns that classify an error message, for when the objects alone do not show the cause."""

import re
from functools import lru_cache

from xpviz.core.objects.caching import regex
from xpviz.core.tree.drafts import producer_key

_CLIP_LENGTH = 2000
_ERROR_LINES = ("\nError: ", "│ Error: ")
# Names such as `rate-limit-db`, `roles/unauthorized` and `"forbidden"` must not match a pattern.
_NAME = regex(r"(?<![\w.])[\w.]++(?:[-/][\w.]++)+|(?<=[\"'(])[a-z0-9.]++(?=\\?[\"')])")
_NOT_NAMES = frozenset({"in-use", "i/o", "rate-limited", "rate-limiting"})


def clipped(message: str, part: int = _CLIP_LENGTH) -> str:
    """Shorten a long message to its start, its end and one `Error:` line between them."""
    if len(message) <= 3 * part:
        return message
    starts = (message.find(marker, part, -part) for marker in _ERROR_LINES)
    middle = [message[start : start + part] for start in starts if start >= 0]
    return "\n".join([message[:part], *middle[:1], message[-part:]])


@lru_cache(maxsize=64)
def _without_names(message: str) -> str:
    return _NAME.sub(lambda name: name[0] if name[0] in _NOT_NAMES else "…", message).lower()


class MessagePattern:
    """Lower-case patterns for one type of error. They never match inside a name."""

    def __init__(self, *patterns: str) -> None:
        self._pattern = regex("|".join(patterns))

    def fits(self, message: str) -> bool:
        return bool(self._pattern.search(_without_names(clipped(message))))


class Extractor:
    """A pattern with groups that extract parts of a message. `<quoted>` matches a quoted name."""

    def __init__(self, pattern: str) -> None:
        # A message that was nested in another has its quotes escaped.
        self._pattern = regex(pattern.replace("<quoted>", r"\\?\"([^\"\\]{0,300})\\?\""))

    def search(self, message: str) -> re.Match[str] | None:
        return self._pattern.search(clipped(message))

    def first(self, message: str) -> str:
        """Return the first group, or an empty string if there is no match."""
        found = self.search(message)
        return found[1] if found else ""

    def all(self, message: str) -> list[re.Match[str]]:
        return list(self._pattern.finditer(clipped(message)))


NO_SUCH_KIND = MessagePattern(
    r"no matches for kind|failed to get restmapping",
    r"could not find the requested resource|ensure crds are installed",
)
KUBERNETES_RBAC = MessagePattern(
    r"is forbidden: user \\?\"|is not allowed to \[",
    r"attempting to grant rbac permissions|cannot set (?:blockownerdeletion|an ownerref)",
    r"failed waiting for \S{1,80} informer to sync",
)
REJECTED = MessagePattern(
    r"admission webhook \S{1,80} denied|validatingadmissionpolicy|violates podsecurity",
    r"failed calling webhook|exceeded quota|\" is invalid: |\" is forbidden: ",
    r"field not declared in schema|failed to create typed patch|strict decoding error",
    r"error validating data|invalid (?:resource name|namespace) \\?\"",
)
WRITE_CONFLICT = MessagePattern(
    r"object has been modified|providerconfigusage.{0,200} already exists"
)
PIPELINE_UNCHECKED = r"does not have a valid function pipeline: pipeline status unknown"
# A race between two controllers, or between two attempts of one controller.
RACE = MessagePattern(
    r"object has been modified|[\"…] already exists|pipeline status unknown",
)
IN_USE = MessagePattern(r"is in-use by")
HAS_DEPENDANTS = MessagePattern(
    r"dependencyviolation|deleteconflict|notempty|inuse|scopelocked|not empty|in use|being used",
    r"has (?:a )?dependen|objects depend on|nested resources|still using|still contains",
    r"still (?:has|attached|associated|referenced)|(?:deletion|termination).?protection",
    r"force_destroy|has .{0,30}attached|being accessed by",
)
CONFIG_UNUSABLE = MessagePattern(
    r"provider ?config|credentials secret|(?:get|extract|unmarshal|parse)(?: \w+)? credentials",
    r"kubeconfig|rest config|terraform setup|cluster unreachable",
)
UNREACHABLE = MessagePattern(
    r"code = unavailable|connection refused|no such host|no endpoints available|i/o timeout",
    r"no children to pick from|produced zero addresses|connection timed out|no route to host",
)

DENIED_VERB = Extractor(r"cannot (\w++) resource <quoted> in API group <quoted>")
PIPELINE_STEP = Extractor(r"[Pp]ipeline step <quoted>")
_NOT_FOUND = Extractor(r"(?<![\w.])([A-Za-z]{1,63}+)[\w.]{0,200}+ <quoted> not found")
_KEY_NOT_FOUND = Extractor(r"find key \S{1,253} in (Secret|ConfigMap) [^\s/]{1,63}/([\w.-]+)")


def objects_not_found(message: str) -> list[tuple[str, str]]:
    """`("secret", "db")` for `secrets "db" not found`: the keys of `DraftTree.producers`."""
    found = [*_NOT_FOUND.all(message), *_KEY_NOT_FOUND.all(message)]
    return [producer_key(match[1], match[2]) for match in found]
