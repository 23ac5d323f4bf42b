from pydantic import Field

from xpviz.core.fields.management import Mark
from xpviz.core.health import Health
from xpviz.core.health.states import Unassessed
from xpviz.core.objects.kinds import Role
from xpviz.render.schemas import Id, OrNull, Reply, Time, read
from xpviz.web.listings import Listing
from xpviz.web.serving.notices import Error


class QueryError(Error):
    """A mistake in `q`, from the character at `start` until `end`."""

    start: int
    end: int


class Hit(Reply):
    id: Id
    root: Id | None
    health: Health | None
    unassessed: Unassessed | None


class Hits(Listing):
    items: list[Hit]


class FoundIn(Reply):
    field: str
    value: str


class ListedResource(Hit):
    kind: str = read("id.kind")
    group: str = read("id.group")
    namespace: OrNull[str] = read("id.namespace")
    name: str = read("id.name")
    role: Role
    tree_health: Health | None
    owner: OrNull[str] = Field(description="From a label of its root.")
    summary: OrNull[str] = Field(description="Null, like `message`, if it is healthy.")
    message: OrNull[str]
    marks: list[Mark]
    external_name: OrNull[str]
    created: Time | None
    fields: dict[str, str | None] = Field(
        description="By column. An observed value is preferred, and a list is joined by commas."
    )
    wanted: dict[str, str] = Field(description="By column, where it is not the observed value.")
    found_in: FoundIn | None = Field(description="Where a word was found, if not in a name.")


class ValueCount(Reply):
    value: str | None
    count: int


class Answer(Reply):
    columns: list[str]
    counts: list[ValueCount] = Field(description="The commonest values of `count_by`.")
    value_count: int = Field(description="How many values `count_by` has.")
    notes: list[str] = Field(description="Such as that no resource has one of the fields.")


class Resources(Answer, Listing):
    caveats: list[str] = Field(description="Why the answer may be out of date or incomplete.")
    items: list[ListedResource]
