"""One call of a tool, from its arguments to its answer."""

from collections.abc import Mapping
from typing import Protocol

from pydantic import ValidationError

from xpviz.cli.api import Api, gaps_in
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.words import listed
from xpviz.errors import UserError
from xpviz.features.mcp.answers import Answer, commas, labelled
from xpviz.features.mcp.tools.base import FleetTool, Tool

_INCOMPLETE = "Caution: this answer may be out of date or incomplete. The `gap` line says why."
_LIMITED = "It covers only what the caller may list."


class Clusters(Protocol):
    """The clusters that the caller may query. Both methods may block or raise UserError."""

    def names(self) -> list[str]: ...

    def api(self, name: str) -> Api:
        """An empty name selects the routes that cover all clusters."""


def call(tool_class: type[Tool], arguments: Mapping[str, object], clusters: Clusters) -> Answer:
    try:
        return _answer(_validate(tool_class, arguments), clusters)
    except UserError as error:
        answer = Answer(tool_class.max_bytes)
        answer.error(str(error))
        return answer


def _validate(tool_class: type[Tool], arguments: Mapping[str, object]) -> Tool:
    try:
        # Some models send null for a parameter that they do not use.
        return tool_class.model_validate({k: v for k, v in arguments.items() if v is not None})
    except ValidationError as error:
        errors = (f"{commas(*each['loc'])}: {each['msg']}" for each in error.errors())
        usage = f"`{tool_class.name}` takes {commas(*tool_class.model_fields)}."
        raise UserError("\n".join((usage, *errors))) from None


def _answer(tool: Tool, clusters: Clusters) -> Answer:
    answer, names = Answer(tool.max_bytes), clusters.names()
    if isinstance(tool, FleetTool) and not tool.cluster and len(names) > 1:
        reply = tool.run_on_fleet(clusters.api(""), answer)
        gaps = [f"{each['cluster']} ({each['reason']})" for each in reply["incomplete"]]
        _warn(answer, labelled("clusters that are not fully covered", listed(gaps, 10)), reply)
        return answer
    if not (tool.cluster in names if tool.cluster else len(names) == 1):
        raise UserError(f"`cluster` must be one of: {listed(names, 50) or 'there is none yet'}.")
    api = clusters.api(tool.cluster or names[0])
    state = api.get("")
    gaps = gaps_in(state)
    if namespaces := state["namespaces"]:
        gaps.append(f"only these namespaces are read: {listed(namespaces, 5)}")
    if state["source"] == "file":
        answer.add(f"From files, as of {state['as_of']}.")
    _warn(answer, "; ".join(gaps), state)
    try:
        tool.run(api, answer)
    except UserError as error:
        # An object may be missing only because it could not be read.
        raise UserError("\n".join((str(error), *(f"gap: {gap}" for gap in gaps)))) from error
    return answer


def _warn(answer: Answer, gaps: str, reply: Manifest) -> None:
    if gaps:
        answer.add(f"gap: {gaps}")
        answer.note(_INCOMPLETE)
    if reply["limited"]:
        answer.note(_LIMITED)
