"""Adds the lines of Compositions to a tree as it is shown. They are never stored with it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, mapping
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.tree import Node, Tree

Read = Callable[[ResourceId], Manifest | None]
"""Returns None for an object that was not read, or that the viewer may not list."""

MAX_EXCERPTS = 20


class UsedComposition(NamedTuple):
    manifest: Manifest
    revision: str
    """Empty if the manifest is the Composition itself."""
    doubt: str = ""


def composition_of(xr: Node, read: Read) -> UsedComposition | None:
    """Return the XR's revision, or else its Composition. A dump often has only the Composition."""
    if xr.revision and mapping(revision := read(names.REVISION.named(xr.revision)), "spec"):
        return UsedComposition(revision or {}, xr.revision)
    if xr.composition and mapping(latest := read(names.COMPOSITION.named(xr.composition)), "spec"):
        why = "The XR has no revision"
        if xr.revision:
            why = f"xpviz has not read revision {xr.revision}"
        doubt = f"{why}. This is the Composition, which may differ."
        return UsedComposition(latest or {}, "", doubt)
    return None


def with_excerpts(tree: Tree, read: Read) -> Tree:
    """If a cause's error names a line or a patch, attach that part of the XR's revision to it."""
    read, remaining = cache(read), MAX_EXCERPTS

    def with_excerpt(cause: Cause) -> Cause:
        nonlocal remaining
        xr = tree.by_id.get(cause.resource)
        if not (remaining and xr and xr.role is Role.XR and cause.evidence):
            return cause
        # Most trees never need these modules, which are slow to import for a command.
        from xpviz.core.compositions.failures import failing_part, names_a_place

        used = composition_of(xr, read) if names_a_place(cause.evidence) else None
        if not used or not (found := failing_part(cause.evidence, used.manifest)):
            return cause
        remaining -= 1
        source = replace(
            found,
            composition=xr.composition,
            revision=used.revision,
            revision_number=xr.revision_number if used.revision else 0,
            certain=found.certain and not used.doubt,
            note=f"{found.note} {used.doubt}".strip(),
        )
        return replace(cause, source=source)

    causes, warnings = (tuple(map(with_excerpt, each)) for each in (tree.causes, tree.warnings))
    if remaining == MAX_EXCERPTS:
        return tree
    return replace(tree, causes=causes, warnings=warnings)
