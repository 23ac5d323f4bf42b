"""The base of every JSON reply, and the reply for a tree.

A model is the only declaration of its reply: the API, the OpenAPI description and `-o json` all
come from it. A field is read from the attribute of the same name, unless `read` names another.
Users depend on these fields, so add new ones but do not change or remove any.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
)

from xpviz.core.building.masking import is_hidden
from xpviz.core.diagnosis.errors import ParsedError, parse
from xpviz.core.fields.management import Mark
from xpviz.core.health import Health
from xpviz.core.health.states import Unassessed
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree import tree as trees
from xpviz.core.tree.causes import Category, Confidence
from xpviz.core.tree.drafts import Relation

T = TypeVar("T")

Id = Annotated[str, BeforeValidator(lambda id: str(id))]
"""A ResourceId or a GroupKind, as text."""
Time = Annotated[str, BeforeValidator(format_time)]
Count = Annotated[int, BeforeValidator(lambda items: len(items))]
OrNull = Annotated[T | None, BeforeValidator(lambda value: value or None)]
"""An empty value or a zero becomes null."""
ConditionStatus = Literal["True", "False", "Unknown"]


def read(path: str, description: str | None = None, **options: Any) -> Any:
    """A field that is read from another attribute, such as `id.kind`."""
    return Field(validation_alias=AliasPath(*path.split(".")), description=description, **options)


def call_with(argument: str) -> BeforeValidator:
    """For a field that is read from a method. `Reply.of` must be given the method's argument."""
    return BeforeValidator(lambda method, info: method(info.context[argument]))


class _Attributes:
    """Looks up an attribute in `values` first, and then in each of `sources`."""

    def __init__(self, sources: tuple[object, ...], values: Mapping[str, object]) -> None:
        self.__dict__.update(values)
        self._sources = sources

    def __getattr__(self, name: str) -> object:
        for source in self._sources:
            if (value := getattr(source, name, self)) is not self:
                return value
        raise AttributeError(name)


class Reply(BaseModel):
    model_config = ConfigDict(
        from_attributes=True, defer_build=True, json_schema_serialization_defaults_required=True
    )

    @classmethod
    def of(cls, /, *sources: object, **values: object) -> Self:
        """Read the fields from `sources`. `values` add to their attributes, or replace them."""
        return cls.model_validate(_Attributes(sources, values), context=values)

    def document(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)


class Condition(Reply):
    type: str
    status: ConditionStatus
    reason: str
    message: str
    last_transition: Time | None = read("changed")
    stale: bool = Field(description="It describes an earlier generation of the object.")


class Wrapped(Reply):
    id: Id
    kind: str = read("id.kind")
    name: str = read("id.name")
    health: Health = read("status.health")
    summary: str = read("status.summary")
    unassessed: Unassessed | None = read("status.unassessed")


class Delivery(Reply):
    tool: str
    id: str | None = read("by", "Null for an unread Application whose namespace is not known.")
    kind: str = read("by.kind")
    namespace: OrNull[str] = read("by.namespace")
    name: str = read("by.name")
    status: str
    message: str
    revision: OrNull[str]
    health: OrNull[str] = Field(description="An Application's health, as Argo CD reports it.")
    resource_status: OrNull[str] = Field(description="An Application's status for this root alone.")
    url: Annotated[OrNull[str], call_with("cluster")]
    read: bool = Field(description="If false, `status` only says why it could not be read.")

    @field_validator("id", mode="before")
    @classmethod
    def _null_without_namespace(cls, id: ResourceId) -> str | None:
        return str(id) if id.namespace else None


class PolicyResult(Reply):
    policy: str
    rule: str
    result: Literal["fail", "error", "warn"]
    severity: str
    category: str
    source: str
    message: str


class Node(Reply):
    id: Id
    group: str = read("id.group")
    kind: str = read("id.kind")
    namespace: OrNull[str] = read("id.namespace")
    name: str = read("id.name")
    hidden: Annotated[bool, BeforeValidator(is_hidden)] = read(
        "id", "You may not list it, so only its kind and health are given."
    )
    uid: OrNull[str]
    role: Role
    health: Health
    unassessed: Unassessed | None = Field(
        description="Why xpviz cannot assess it. `health` then follows what Crossplane reports."
    )
    synced: ConditionStatus | None
    ready: ConditionStatus | None
    summary: str
    message: str
    stale: bool
    conditions: list[Condition]
    resource_name: OrNull[str] = Field(description="Its name within the Composition.")
    external_name: OrNull[str]
    composition: OrNull[str]
    revision: OrNull[str]
    revision_number: OrNull[int]
    wraps: Wrapped | None
    orphan: bool
    notes: list[str]
    created: Time | None
    deliveries: list[Delivery] = Field(description="The GitOps objects that apply this root.")
    policy_results: list[PolicyResult] = read("violations", "The results that did not pass.")
    health_rule: OrNull[str] = Field(description="The custom rule that decided its health.")
    marks: list[Mark]
    differing: list[str] = Field(description="The fields whose observed value is not as wanted.")
    facts: Annotated[dict[str, str], BeforeValidator(lambda pairs: dict(pairs))] = Field(
        description="Its `size`, `version`, `range` and `region`, if it has them."
    )


class Arrow(Reply):
    parent: Id = Field(serialization_alias="from")
    child: Id = Field(serialization_alias="to")


class Edge(Arrow):
    type: Literal["claims", "composes"]


class Link(Reply):
    source: Id = Field(serialization_alias="from")
    target: Id = Field(serialization_alias="to")
    type: Relation = read("relation")
    label: str
    guess: bool


class ErrorParts(Reply):
    form: str = Field(description="Such as aws, azure, google, grpc, kubernetes, sql or http.")
    operation: OrNull[str]
    code: OrNull[str]
    status: OrNull[int] = Field(description="The HTTP status.")
    field: OrNull[str] = Field(description="The first field that the error names.")
    sentence: str


def _parsed(evidence: str) -> ParsedError | None:
    error = parse(evidence)
    return error if error.form else None


class Usual(Reply):
    median_seconds: int = read("median")
    nine_in_ten_seconds: int = read("nine_in_ten", "Nine in ten are Ready within this time.")
    sample_count: int = read("samples")
    namespace: OrNull[str] = Field(description="Where the samples are from. Null means all.")


class CodeLine(Reply):
    number: int | None = Field(description="Null for patch-and-transform, which has no text.")
    text: str
    marked: bool


class Excerpt(Reply):
    composition: str
    revision: OrNull[str] = Field(description="Null if only the Composition was read.")
    revision_number: OrNull[int]
    step: OrNull[str]
    place: OrNull[str] = Field(description="Such as `line 51` or `resources[2].patches[0]`.")
    line: int | None
    lines: list[CodeLine]
    certain: bool
    note: OrNull[str]


class Cause(Reply):
    resource: Id
    category: Category
    summary: Annotated[str, call_with("now")]
    evidence: str
    excerpt: str
    error: Annotated[ErrorParts | None, BeforeValidator(_parsed)] = Field(
        validation_alias=AliasChoices(AliasPath("plain", "evidence"), "evidence"),
        description="The parts of the evidence, if it is an error in a known form.",
    )
    next: str
    command: OrNull[str]
    caution: OrNull[str]
    confidence: Confidence
    limit: OrNull[str]
    since: Time | None
    affected: list[Id]
    source: Excerpt | None = Field(description="The part of the Composition that the error names.")
    usual: Annotated[Usual | None, BeforeValidator(lambda found: next(iter(found), None))] = Field(
        description="How long its kind takes to create, if it is being created and that is known."
    )

    @field_validator("excerpt")
    @classmethod
    def _default_to_evidence(cls, excerpt: str, info: ValidationInfo) -> str:
        return excerpt or info.data["evidence"]


def _count(why: Unassessed) -> BeforeValidator:
    return BeforeValidator(lambda nodes: sum(node.unassessed is why for node in nodes))


class TreeHealth(Reply):
    root: Id = read("root.id")
    health: Health
    not_understood_count: Annotated[int, _count(Unassessed.NOT_UNDERSTOOD)] = read(
        "unassessed", "Nodes whose status xpviz does not understand."
    )
    not_read_count: Annotated[int, _count(Unassessed.NOT_READ)] = read(
        "unassessed", "Composed Secrets that xpviz has not read."
    )


class BareTree(TreeHealth):
    """A tree without the fields that need history, as the commands print it."""

    nodes: list[Node]
    edges: list[Edge]
    dependencies: list[Node]
    links: list[Link]
    causes: list[Cause]
    warnings: list[Cause]

    @classmethod
    def of_tree(cls, tree: trees.Tree, *sources: object, **values: object) -> Self:
        nodes = (*tree.nodes, *tree.dependencies)
        links = [Link.of(link, source=node.id) for node in nodes for link in node.links]
        return cls.of(tree, *sources, links=links, **values)


def tree_document(tree: trees.Tree, now: float, cluster: str = "") -> dict[str, Any]:
    return BareTree.of_tree(tree, now=now, cluster=cluster).document()
