"""What the server sends on the WebSocket."""

from pydantic import BaseModel


class Subscribed(BaseModel):
    """The subscription is in place."""

    version: int


class Patch(BaseModel):
    """The new HTML of a subscribed URL."""

    url: str
    patch: list[str | list[int]]
    """New lines as text, and each run of known lines as `[start, end]`."""


class Fetch(BaseModel):
    """A subscribed URL now gives an error, so the browser must fetch it itself."""

    fetch: str


class Changed(BaseModel):
    """A topic that has no URL has changed. `pulse` comes every 5 s."""

    changed: str
