"""Compressed files and archives. They are unpacked in memory, and never written to disk."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple

from xpviz.sources.files import parsing
from xpviz.sources.files.parsing import Unreadable

MAX_MEMBERS = 1_000_000
# Limits time, not memory: a tar file must be unpacked even to skip logs and other files.
MAX_TOTAL_BYTES = 16 * 1024**3

_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}
_OTHER_FORMATS = {b"\x28\xb5\x2f\xfd": "Zstandard", b"7z\xbc\xaf": "7-Zip", b"Rar!\x1a": "RAR"}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
# RuntimeError is how zipfile reports a password, or a compression that it lacks.
_UNPACK_ERRORS = (
    *(OSError, EOFError, ValueError, RuntimeError),
    *(zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile),
)


class Member(NamedTuple):
    path: str
    size: int
    read: Callable[[], bytes]
    """Call it before taking the next member."""


def is_archive(name: str, raw: bytes) -> bool:
    header = _call_unpacker(name, _stream(raw).read, tarfile.BLOCKSIZE)
    return raw.startswith(_ZIP) or header[257:265] in (tarfile.POSIX_MAGIC, tarfile.GNU_MAGIC)


def decompressed(name: str, raw: bytes) -> bytes:
    for magic, format in _OTHER_FORMATS.items():
        if raw.startswith(magic):
            raise Unreadable(name, f"a {format} file, which xpviz cannot open. Unpack it first.")
    if not raw.startswith(tuple(_COMPRESSIONS)):
        return raw
    # Seeking unpacks the data and discards it, so a file that is too large uses no memory.
    if _call_unpacker(name, _stream(raw).seek, parsing.MAX_BYTES + 1) > parsing.MAX_BYTES:
        raise unpacks_too_large(name)
    content: bytes = _call_unpacker(name, _stream(raw).read)
    return content


def members(name: str, raw: bytes) -> Iterator[Member]:
    """The regular files, in the archive's order."""
    found = _zip_members(raw) if raw.startswith(_ZIP) else _tar_members(raw)
    count = total = 0
    while member := _call_unpacker(name, next, found, None):
        count, total = count + 1, total + member.size
        if count > MAX_MEMBERS:
            raise Unreadable(name, f"holds more than the limit of {MAX_MEMBERS:,} files")
        if total > MAX_TOTAL_BYTES:
            limit = MAX_TOTAL_BYTES // 1024**3
            raise Unreadable(name, f"unpacks to more than the limit of {limit} GB")
        if member.size:
            yield member._replace(read=partial(_call_unpacker, name, member.read))


def unpacks_too_large(name: str) -> Unreadable:
    limit = parsing.MAX_BYTES // 1024**2
    return Unreadable(name, f"unpacks to more than the limit of {limit:,} MB of YAML and JSON")


def _stream(raw: bytes) -> IO[bytes]:
    file = io.BytesIO(raw)
    opens = (open for magic, open in _COMPRESSIONS.items() if raw.startswith(magic))
    stream: IO[bytes] = next(opens, lambda file: file)(file)
    return stream


def _tar_members(raw: bytes) -> Iterator[Member]:
    stream = _stream(raw)
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for entry in archive:
            file = archive.extractfile(entry) if entry.isreg() else None
            yield Member(entry.name, entry.size if file else 0, file.read if file else bytes)
        # tarfile treats a damaged header as the end, but only zeros follow the real end.
        # A truncated compressed stream raises an error when it is read to its end.
        rest = stream.read(tarfile.RECORDSIZE + tarfile.BLOCKSIZE)
        if any(rest) or not (rest or raw.startswith(tuple(_COMPRESSIONS))):
            raise tarfile.ReadError("it is damaged or cut short")


def _zip_members(raw: bytes) -> Iterator[Member]:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        for entry in archive.infolist():
            yield Member(entry.filename, entry.file_size, partial(_zip_content, archive, entry))


def _zip_content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as file:
        return file.read(entry.file_size)


def _call_unpacker(name: str, step: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return step(*arguments)
    except _UNPACK_ERRORS as error:
        raise Unreadable(name, f"cannot be unpacked: {error}") from error
