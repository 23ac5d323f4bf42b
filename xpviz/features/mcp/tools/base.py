"""What a tool is, and the parameters that several tools have."""

from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from xpviz.cli.api import Api
from xpviz.core.objects.fields import Manifest
from xpviz.features.mcp.answers import ROOM, Answer

PAGE = 200
"""More rows than an answer has room for."""
NEXT_PAGE = "Ask again with offset={offset}."
TARGET = (
    "An id from another answer (Kind.group/namespace/name), kind/name or kind/namespace/name "
    "with a kind as kubectl takes it, or only the name of a claim, XR or managed resource."
)

Words = Annotated[str, Field(max_length=2000)]
Target = Annotated[Words, Field(min_length=1, description=TARGET)]
Moment = Annotated[
    Words, Field(description="A past moment, such as 2026-01-31T09:30:00Z. By default, now.")
]
Offset = Annotated[
    int,
    Field(ge=0, le=2**30, description="Where to go on, if an answer says that it left some out."),
]


class Tool(BaseModel):
    """The fields are a tool's parameters, and the docstring is its description for a model."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)

    name: ClassVar[str]
    room: ClassVar[int] = ROOM

    cluster: Words = Field("", description="The cluster's name. Needed only if there are several.")

    def run(self, api: Api, answer: Answer) -> None:
        raise NotImplementedError


class FleetTool(Tool):
    """It covers all clusters, unless one is named."""

    cluster: Words = Field("", description="Only this cluster. By default, all.")

    def run_on_fleet(self, api: Api, answer: Answer) -> Manifest:
        """Returns the API's reply, which says which clusters are incomplete."""
        raise NotImplementedError
