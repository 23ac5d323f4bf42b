"""The API's replies about trees. The part that the commands share is in `render.schemas`."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from xpviz.core.compositions.entries import Language
from xpviz.core.compositions.patches import Side
from xpviz.core.fields.compare import State
from xpviz.core.graph.creation import Doubt
from xpviz.core.health import Health
from xpviz.features.history.api import Change
from xpviz.features.trees.logic.bars import WaitReason
from xpviz.render.schemas import (
    BareTree,
    CodeLine,
    Count,
    Id,
    Node,
    OrNull,
    Reply,
    Time,
    TreeHealth,
    Usual,
    read,
)
from xpviz.web.listings import Listing


class HealthSince(Reply):
    since: Time | None = Field(description="When the tree's health last changed.")
    since_exact: bool = Field(description="If false, the change may be older than `since`.")


class TreeSummary(HealthSince, TreeHealth):
    kind: str = read("root.id.kind")
    namespace: OrNull[str] = read("root.id.namespace")
    name: str = read("root.id.name")
    node_count: Count = read("nodes")
    summary: str | None = Field(description="The summary of the first cause.")
    warning_count: Count = read("warnings")


class Trees(Listing):
    items: list[TreeSummary]
    rooted_elsewhere: dict[Health, int] = Field(
        description="The matching trees that have a node in `namespace`, and their root elsewhere."
    )


BarIds = Annotated[list[Id], BeforeValidator(lambda bars: [bar.node.id for bar in bars])]


class Wait(Reply):
    reason: WaitReason
    began: Time
    ended: Time | None = Field(description="Null while it lasts.")
    on: BarIds = Field(description="What it waited for. The one that finished last is first.")


class Bar(Reply):
    id: Id = read("node.id")
    parents: list[Id] = read("node.parents")
    hidden: bool = Field(description="You may not list it, so it has no times.")
    health: Health = read("node.health")
    created: Time | None = read("node.created")
    started: Time | None = Field(description="When it stopped waiting, and began to be created.")
    ready: Time | None = Field(description="When it was first Ready, if that is known.")
    open: bool = Field(description="It is still being created.")
    seconds: float | None = Field(description="From its creation until Ready, or so far.")
    from_history: bool = Field(description="If false, the times are its own timestamps.")
    doubt: Doubt | None = Field(description="Why its times may not be those of the first creation.")
    later: Time | None = Field(description="When it joined, if that was after the tree's creation.")
    waits: list[Wait]
    critical: bool
    usual: Usual | None


class Waterfall(Reply):
    root: Id
    as_of: Time
    watched: bool = Field(description="If false, this is from the last state that xpviz saw.")
    count: int
    items: list[Bar]
    critical_path: BarIds = Field(description="Each node delayed a later one. The root is last.")
    complete: bool = Field(description="If false, some times are hidden or lost.")


class ExternalLink(Reply):
    title: str
    url: str


class Tree(HealthSince, BareTree):
    watched: bool = Field(
        description="If false, xpviz was not watching, and the nodes are as it last saw them."
    )
    last_known_health: Health = Field(
        description="Differs from `health`, which is `unknown`, if xpviz was not watching at `at`."
    )
    preceded_by: Change | None = Field(description="The change just before. It may be unrelated.")
    flapping: list[Id]
    external_links: list[ExternalLink] = Field(description="The root's links to portals.")


class Event(Reply):
    type: str
    reason: str
    message: str
    count: int
    first: Time
    last: Time


class ComparedField(Reply):
    path: str
    wanted: Any
    observed: Any = Field(description="Null if the provider does not report it.")
    differs: bool
    state: State
    note: OrNull[str] = Field(description="Why unequal values do not count as a difference.")
    manager: str | None = read("writer.manager", "The field manager's own name.", default=None)
    writer: str | None = read("writer.name", "A readable name for the manager.", default=None)
    written: Time | None = read(
        "writer.time", "When that manager last changed any of its fields.", default=None
    )


class Patch(Reply):
    type: str
    path: str = Field(description="Where it is written in the step's input.")
    patch_set: OrNull[str]
    reads: Side
    from_fields: list[str]
    writes: Side
    to_field: OrNull[str]
    transforms: list[str]
    required: bool


class Block(Reply):
    step: OrNull[str] = read("step.name", "Null in Resources mode.")
    function: OrNull[str] = read("step.function")
    language: Language = read("step.language")
    name: Id = read("entry.name", "The composition resource name. `*` is a computed part.")
    conditional: bool = read("entry.conditional")
    looped: bool = read("entry.looped")
    first_line: OrNull[int] = read("entry.first")
    last_line: OrNull[int] = read("entry.last")
    path: OrNull[str] = Field(description="For patch-and-transform, such as `resources[2]`.")
    lines: list[CodeLine] = Field(description="The line that names the resource is marked.")
    truncated: bool
    patches: list[Patch]


class Source(Reply):
    xr: Id = read("xr.id")
    composition: OrNull[str] = read("xr.composition")
    revision: OrNull[str] = Field(description="Null if the XR's revision was not read.")
    revision_number: OrNull[int]
    step: OrNull[str] = Field(description="Null unless all of `blocks` are in one step.")
    certain: bool = Field(description="If true, there is exactly one block.")
    note: OrNull[str] = Field(description="Why it is not certain.")
    blocks: list[Block] = Field(description="The blocks that may have made it, most likely first.")
    amendments: list[Block] = Field(description="Entries that only patch it.")


class Resource(Node):
    root: Id
    watched: bool = Field(
        description="If false, xpviz was not watching, and the node is as it last saw it."
    )
    events: list[Event]
    external_links: list[ExternalLink]
    manifest: dict[str, Any] | None = Field(
        description="Redacted. Null for an absent object, and if none was kept for `at`."
    )
    manifest_exact: bool | None = Field(
        description="If false, it is the last one kept before `at`, and may have changed since."
    )
    source: Source | None = Field(
        description="Null if no XR composes it, or if you may not list CompositionRevisions."
    )
    fields: list[ComparedField] = Field(description="Those that differ come first.")
    reports_values: bool | None = Field(
        description="Whether a provider reports any value that the spec sets."
    )
