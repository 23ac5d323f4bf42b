"""What a user types to name an object: an id, TYPE/NAME as kubectl takes it, or only a name."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES, Kind, Role
from xpviz.errors import UserError

FORMS = "is neither Kind.group/namespace/name nor TYPE/NAME"
# Each version of a kind serves the same objects, so the version is ignored.
_VERSIONED = regex(r"([^.]+)\.v\d+(?:(?:alpha|beta)\d+)?(?:\.(.*))?")


class NoSuchTarget(UserError):
    """The object or its kind does not exist now. `why --wait` waits for it."""


class Target(NamedTuple):
    typed: str
    type: str
    namespace: str
    name: str

    @classmethod
    def parse(cls, typed: str) -> "Target":
        parts = typed.split("/")
        if len(parts) > 3 or not all(parts):
            raise UserError(f"{typed!r} {FORMS}")
        type, namespace, *_ = *parts[:-1], "", ""
        return cls(typed, type, namespace, parts[-1])

    def places(self, given: Sequence[str], default: str = "") -> list[Sequence[str]]:
        """The namespaces to search in each attempt: first the default, like kubectl, then all."""
        if self.namespace or given:
            return [[self.namespace] if self.namespace else given]
        return [[default or "default"], [""]] if self.type else [[""]]

    def pick(self, found: Mapping[ResourceId, Role]) -> ResourceId:
        exact = [
            id
            for id in found
            if str(id) == self.typed and (id.group or len(found) == 1 or id.namespace)
        ]
        # An XR's resources often have its name, so a name alone means the topmost object.
        ranks = [ROOT_ROLES] if self.type else [{Role.CLAIM}, {Role.XR}]
        by_role = ([id for id in found if found[id] in roles] for roles in ranks)
        choices = sorted(exact or next(filter(None, by_role), list(found)))
        if len(choices) > 1:
            ids = "".join(f"\n  {id}" for id in choices[:20])
            raise UserError(
                f"{self.typed} could be any of {len(choices)}; give one of these ids:{ids}"
            )
        return choices[0]

    def not_found(self, source: str, given: Sequence[str]) -> NoSuchTarget:
        where = f" in {', '.join(given)}" if given and not self.namespace else ""
        if self.type:
            return NoSuchTarget(f"{source} has no {self.typed}{where}")
        return NoSuchTarget(
            f"{source} has no claim or XR named {self.name}{where}, and {self.typed!r} {FORMS}"
        )


def kinds_named(type: str, served: Collection[Kind], source: str) -> list[Kind]:
    typed = type.lower()
    kinds = [kind for kind in served if _is_named(kind, typed)]
    if not kinds and (versioned := _VERSIONED.fullmatch(typed)):
        unversioned = f"{versioned[1]}.{versioned[2] or ''}"
        kinds = [kind for kind in served if _is_named(kind, unversioned)]
    if not kinds:
        from difflib import get_close_matches

        close = get_close_matches(typed, {kind.id.kind.lower() for kind in served}, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise NoSuchTarget(f"{source} has no kind {type}.{hint}")
    return kinds


def _is_named(kind: Kind, typed: str) -> bool:
    name, dot, group = typed.partition(".")
    singular = kind.id.kind.lower()
    # A file may not give the plural. Then any regular English plural is accepted.
    plurals = (
        [kind.plural] if kind.plural else [f"{singular}s", f"{singular}es", f"{singular[:-1]}ies"]
    )
    return name in (singular, *plurals, *kind.short_names) and (
        not dot or f"{kind.id.group}.".startswith(f"{group}.")
    )
