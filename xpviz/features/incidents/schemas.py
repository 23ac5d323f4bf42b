"""The API's replies about incidents."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from xpviz.core.tree.causes import Category
from xpviz.features.history.api import Change
from xpviz.features.incidents.actions import ActionType
from xpviz.render.schemas import Cause, Id, OrNull, Reply, Time, read
from xpviz.web.listings import Limited, Listing


class Incident(Reply):
    id: str
    problem: str = read("example.problem", "The `id` of its problem.")
    category: Category
    summary: str = read("title")
    began: Time
    began_exact: bool = Field(description="If false, it began at this time or earlier.")
    ended: Time | None
    ended_exact: bool = Field(description="If false, it is open, or ended after `last_seen`.")
    last_seen: Time | None = Field(description="Set only if xpviz did not see it end.")
    brief: bool = Field(description="It was over within five minutes.")
    only_warns: bool = Field(description="The problem was only a warning in every tree.")
    peak_tree_count: int = Field(description="The most trees that had it at one time.")
    tree_count: int = Field(description="The trees that have it now.")
    preceded_by: Change | None = Field(description="The change just before. It may be unrelated.")


class Incidents(Listing):
    items: list[Incident]


class Member(Reply):
    id: Id = read("root")
    in_tree: bool = Field(description="False for a package or an Operation.")
    owner: OrNull[str]
    began: Time
    ended: Time | None
    last_seen: Time | None = Field(description="Set if it is unreadable, or ended in a gap.")
    deleted: bool
    returns: int = Field(description="How often the problem came back.")


class Reach(Reply):
    at: Time
    count: int


class Period(Reply):
    start: Time
    end: Time


class Action(Reply):
    id: str
    type: ActionType
    at: Time
    user: OrNull[str] = Field(description="Null if login was off, or if the name is hidden.")
    text: str
    until: Time | None
    outgrown: Time | None = Field(description="When a tenant's silence ended early.")
    undone: Time | None
    undone_by: OrNull[str]


class NewAction(BaseModel):
    model_config = ConfigDict(extra="forbid")

    type: ActionType
    text: str = ""
    until: str = Field("", description="For a silence: an RFC 3339 time.")
    duration: str = Field("", description="For a silence, in place of `until`: such as `4h`.")


class AlertMessage(Reply):
    route: str
    title: str
    state: Literal["waiting", "failing", "delivered", "abandoned"]
    queued: Time
    finished: Time | None
    error: OrNull[str]


class WholeIncident(Limited, Incident):
    cause: Cause | None = Field(description="Null if you may not list what the cause names.")
    ended_after: Change | None = Field(description="The change just before it ended.")
    trees: list[Member] = Field(description="In the order in which they got the problem.")
    reach: list[Reach]
    unwatched: list[Period]
    caveats: list[str]
    actions: list[Action]
    acknowledged: bool
    silenced_until: Time | None
    alerts: list[AlertMessage] = Field(description="Empty unless you are an administrator.")
    earlier: str | None = Field(description="The previous incident of the same problem.")
    later: str | None
