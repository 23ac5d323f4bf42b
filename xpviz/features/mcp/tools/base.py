"""The base classes of tools, and their common parameters."""

from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from xpviz.cli.api import Api
from xpviz.core.objects.fields import Manifest
from xpviz.features.mcp.answers import MAX_ANSWER_BYTES, Answer

PAGE_SIZE = 200
"""More rows than fit in an answer."""
NEXT_PAGE = "Ask again with offset={offset}."
TARGET = (
    "An id from another answer (Kind.group/namespace/name), kind/name or kind/namespace/name "
    "with a kind as kubectl takes it, or only the name of a claim, XR or managed resource."
)

Text = Annotated[str, Field(max_length=2000)]
Target = Annotated[Text, Field(min_length=1, description=TARGET)]
Timestamp = Annotated[
    Text, Field(description="A past time, such as 2026-01-31T09:30:00Z. By default, now.")
]
Offset = Annotated[int, Field(ge=0, le=2**30, description="For the next page of an answer.")]


class Tool(BaseModel):
    """The fields are a tool's parameters, and the docstring is its description for a model."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)

    name: ClassVar[str]
    max_bytes: ClassVar[int] = MAX_ANSWER_BYTES

    cluster: Text = Field("", description="The cluster's name. Needed only if there are several.")

    def run(self, api: Api, answer: Answer) -> None:
        raise NotImplementedError


class FleetTool(Tool):
    """A tool that covers all clusters, unless one is named."""

    cluster: Text = Field("", description="Only this cluster. By default, all.")

    def run_on_fleet(self, api: Api, answer: Answer) -> Manifest:
        """Returns the API's reply, which says which clusters are incomplete."""
        raise NotImplementedError
