"""Reading what `-f` names: files, folders, archives and standard input."""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from xpviz.core.graph.contents import LeftOut
from xpviz.core.objects.words import counted, listed
from xpviz.core.redaction.readable import printable
from xpviz.errors import UserError
from xpviz.sources.files import archives, parsing
from xpviz.sources.files.documents import Dump, add_documents
from xpviz.sources.files.parsing import Unreadable

__all__ = ["Dump", "read_dump"]

log = logging.getLogger(__name__)

Progress = Callable[[str, float], None]

_DUMP_SUFFIX = re.compile(r"\.(?:ya?ml|json)(?:\.(?:gz|bz2|xz))?\Z", re.IGNORECASE)
_ARCHIVE_SUFFIX = re.compile(r"\.(?:tar(?:\.\w+)?|tgz|zip)\Z", re.IGNORECASE)
_KIND = re.compile(rb"""\bkind["']?\s{0,9}:\s{0,9}["']?([A-Za-z0-9]{1,63})""")


def read_dump(paths: Iterable[str], progress: Progress) -> Dump:
    dump = Dump()
    for path in paths:
        _Reader(dump, progress).read(path)
    for left in dump.left_out:
        log.warning("%s is left out: %s", left.file, left.reason)
    return dump


class _Reader:
    """Adds one path to a dump. If `-f` names a file that cannot be read, that is an error."""

    def __init__(self, dump: Dump, progress: Progress) -> None:
        self._dump = dump
        self._progress = progress
        self._found = False
        self._errors: list[Unreadable] = []
        self._unopened: list[str] = []

    def read(self, path: str) -> None:
        name = "standard input" if path == "-" else path
        if path != "-" and Path(path).is_dir():
            self._folder(path)
        elif archives.is_archive(name, raw := _content(path, name)):
            self._archive(name, raw)
        else:
            self._add(name, archives.decompressed(name, raw), alone=True)
        if not self._found:
            raise self._no_objects_error(name)

    def _folder(self, path: str) -> None:
        def cannot_list(error: OSError) -> None:
            self._leave_out(Unreadable(error.filename, str(error.strerror)))

        for folder, folders, files in os.walk(path, onerror=cannot_list):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for file in (Path(folder, name) for name in sorted(files)):
                if not self._wants(file.name) or (os.path.exists(file) and not file.is_file()):
                    continue
                try:
                    content = archives.decompressed(str(file), _content(str(file), str(file)))
                except Unreadable as error:
                    self._leave_out(error)
                else:
                    self._add_or_leave_out(str(file), content)

    def _archive(self, name: str, raw: bytes) -> None:
        bytes_left = parsing.MAX_BYTES
        for member in archives.members(name, raw):
            if not self._wants(member.path):
                continue
            if member.size > bytes_left:
                raise archives.unpacks_too_large(name)
            file = f"{name}/{PurePosixPath(member.path.lstrip('/'))}"
            content = archives.decompressed(file, member.read())
            bytes_left -= len(content)
            if bytes_left < 0:
                raise archives.unpacks_too_large(name)
            self._add_or_leave_out(file, content)

    def _wants(self, path: str) -> bool:
        if any(part.startswith(".") and part != ".." for part in PurePosixPath(path).parts):
            return False
        if _ARCHIVE_SUFFIX.search(path):
            self._unopened.append(path)
        return bool(_DUMP_SUFFIX.search(path))

    def _add(self, name: str, content: bytes, alone: bool) -> None:
        documents = parsing.parse(name, content, lambda done: self._progress(name, done))
        found = add_documents(self._dump, documents, name, alone)
        if alone and not found:
            parsing.refuse_known_text(name, content)
        self._found |= found

    def _add_or_leave_out(self, name: str, content: bytes) -> None:
        try:
            self._add(name, content, alone=False)
        except Unreadable as error:
            self._leave_out(error, _kinds_named(content))

    def _leave_out(self, error: Unreadable, kinds: frozenset[str] | None = None) -> None:
        self._errors.append(error)
        self._dump.left_out.append(LeftOut(printable(error.file), printable(error.reason), kinds))

    def _no_objects_error(self, name: str) -> UserError:
        if self._errors:
            first, *others = self._errors
            more = f" ({counted(len(others), 'more file')} cannot be read either)"
            return UserError(f"{first}{more if others else ''}")
        advice = "Give the output of `kubectl get … -o yaml` or `crossplane trace -o json`."
        if self._unopened:
            advice = f"An archive is opened only when -f names it: {listed(self._unopened)}."
        return UserError(f"{name}: holds no Kubernetes objects. {advice}")


def _content(path: str, name: str) -> bytes:
    try:
        if path == "-":
            raw = sys.stdin.buffer.read(parsing.MAX_BYTES + 1)
        elif Path(path).stat().st_size > parsing.MAX_BYTES:
            raise parsing.too_large(name)
        else:
            with open(path, "rb") as file:
                raw = file.read(parsing.MAX_BYTES + 1)
    except OSError as error:
        raise Unreadable(name, str(error.strerror)) from error
    if len(raw) > parsing.MAX_BYTES:
        raise parsing.too_large(name)
    return raw


def _kinds_named(content: bytes) -> frozenset[str]:
    """The kinds that an unparsable file may hold. Removing zero bytes also handles UTF-16."""
    named = {kind.decode() for kind in _KIND.findall(content.replace(b"\0", b""))}
    return frozenset(named | {kind.removesuffix("List") for kind in named}) - {"", "List"}
