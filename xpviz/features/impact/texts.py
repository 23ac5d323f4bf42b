"""Reads the manifests that are sent as text: by the page, the API or MCP."""

from xpviz.core.objects.fields import Manifest, mapping, text
from xpviz.errors import UserError
from xpviz.sources.files import parsing
from xpviz.sources.files.documents import Dump, add_documents

MAX_BYTES = 2 * 1024**2
_IDENTITY = (("apiVersion",), ("kind",), ("metadata", "name"))


def read_manifests(body: bytes, name: str) -> list[Manifest]:
    dump = Dump()
    if len(body) > MAX_BYTES:
        raise UserError(f"{name} is larger than the limit of {MAX_BYTES // 1024**2} MB")
    documents = parsing.parse(name, body, lambda _: None)
    # The file reader would skip these with a log message, which the viewer cannot see.
    for document in documents:
        if mapping(document, "spec") and not all(text(document, *path) for path in _IDENTITY):
            raise UserError(f"{name} has a manifest without apiVersion, kind or metadata.name")
    if not add_documents(dump, documents, name, True):
        parsing.refuse_known_text(name, body)
    return [*dump.objects, *dump.single_objects]
