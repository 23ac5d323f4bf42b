"""The reply of the routes that write a command's text for `--server`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, Self

from django.core.exceptions import BadRequest
from django.http import Http404
from pydantic import Field

from xpviz.core.objects.targets import NoSuchTarget
from xpviz.errors import UserError
from xpviz.render.printout import Output, Printout
from xpviz.web.listings import Limited

Program = Literal["xpviz", "kubectl xpviz"]
TAGS = ["commands"]


class Printed(Limited):
    text: str = Field(description="What the command writes to standard output.")
    styles: list[tuple[int, int, str]] = Field(description="Start, end and style of parts of it.")
    warnings: list[str] = []
    status: int = Field(0, description="The exit status, unless there is an `error`.")
    error: str = Field("", description="Why the command exits 2 after it has printed `text`.")
    waiting: str = Field("", description="What `why --wait` would wait for.")
    states: dict[str, str] = Field({}, description="For `trace --watch`: each node's state.")

    @classmethod
    def of_output(cls, output: Output, **values: object) -> Self:
        return cls.of(Printout.of(output), **values)


@contextmanager
def as_http_errors() -> Iterator[None]:
    """Turns a command's errors into 404 and 400, for code that also runs in the server."""
    try:
        yield
    except NoSuchTarget as error:
        raise Http404(str(error)) from error
    except UserError as error:
        raise BadRequest(str(error)) from error
