"""A manifest that the user gave, paired with the live one."""

from dataclasses import dataclass
from functools import cached_property

from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.features.compositions.logic.diff import compare
from xpviz.features.compositions.logic.revision import canonical
from xpviz.features.impact.logic.normalising import has_masks, normalised, with_equal_masks
from xpviz.features.impact.logic.results import Impact, ManifestChange


@dataclass(frozen=True)
class Proposal:
    manifest: Manifest
    live: Manifest
    """Empty if there is none, or if it cannot be read."""
    gap: str
    """Why the live object may not have been read. Empty if its kind was read completely."""
    same_key: bool
    """Whether both were redacted with one key, so that their masks can be compared."""

    @property
    def id(self) -> ResourceId:
        return ResourceId.of(self.manifest)

    @cached_property
    def old(self) -> Manifest:
        return self.comparable(self.live) if self.live else {}

    @cached_property
    def new(self) -> Manifest:
        return self.comparable(self.manifest, self.live)

    def comparable(self, manifest: Manifest, live: Manifest | None = None) -> Manifest:
        plain = normalised(manifest, live)
        return plain if self.same_key else with_equal_masks(plain)

    def impact(self) -> Impact:
        """The part of the impact that does not depend on the kind: whether and how it changes."""
        if not self.live and self.gap:
            message = f"xpviz cannot tell whether it exists, or how it changes. {self.gap}"
            return Impact(self.id, ManifestChange.UNKNOWN, gaps=[message])
        if not self.live:
            return Impact(self.id, ManifestChange.NEW)
        same = canonical(self.old) == canonical(self.new)
        change = ManifestChange.UNCHANGED if same else ManifestChange.CHANGED
        impact = Impact(self.id, change, compare(self.old, self.new))
        if not self.same_key and has_masks(self.new):
            impact.gaps.append("Redacted values are not compared, so one of them may differ.")
        return impact
