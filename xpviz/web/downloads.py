"""Replies that a browser saves as a file."""

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header

FORMATS = {"csv": ("text/csv", "csv"), "markdown": ("text/markdown", "md")}


def attachment(content: str | bytes, content_type: str, filename: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename) or ""}
    return HttpResponse(content, content_type, headers=headers)


def check_format(format: str) -> None:
    if format not in FORMATS:
        raise Http404(f"There is no export as {format}. The formats are {', '.join(FORMATS)}.")


def download(text: str, name: str, format: str) -> HttpResponse:
    """Text in one of the `FORMATS`. `name` has no suffix."""
    content_type, suffix = FORMATS[format]
    return attachment(text, f"{content_type}; charset=utf-8", f"{name}.{suffix}")
