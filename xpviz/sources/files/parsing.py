"""Parsing YAML and JSON, with limits on size, nesting and aliases."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import orjson
import yaml

from xpviz.errors import UserError

MAX_BYTES = 1024**3
MAX_NESTING = 200
MAX_ALIAS_EXPANSION = 1_000_000

Progress = Callable[[float], None]

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"-?(?:0|[1-9]\d{0,17})\Z")
_DECIMAL = re.compile(r"-?\d{1,18}\.\d{1,18}(?:[eE][-+]?\d{1,2})?\Z")
_JSON_START = re.compile(r'\s*+(?:\[\s*+)?\{\s*+["}]')
# A comment, a shell's prompt, or the warnings that `2>&1` mixes in.
_BEFORE_JSON = re.compile(
    r'(?:(?://|/\*|\$ |Warning: |[EWI]\d{4} ).*\n)+(?=\s*+(?:\[\s*+)?\{\s*+")'
)
_TOO_DEEP_JSON = "nested more than about 1,000 levels deep"
_PASTE_HINTS = (
    (re.compile(r"^ *\t"), "Indent with spaces, not tabs."),
    (re.compile(r"^```"), "Remove the Markdown fence around it."),
    (re.compile(r"(?:^ *|:)\xa0"), "Replace the no-break spaces with plain ones."),
    (re.compile(r"(?::|^ *-) +\*\*"), "Put quotes around a value that begins with *."),
)
# Text that kubectl or Crossplane's CLI prints for people, with the advice for each.
_CLI_OUTPUT = (
    (
        re.compile(r"^Name: +\S.*\n(?:Namespace|Labels|Annotations):", re.MULTILINE),
        "this is the text of `kubectl describe`, not YAML. "
        "Run `kubectl get` with the same arguments and `-o yaml`.",
    ),
    (
        re.compile(r"^NAME .*(?: RESOURCE| SYNCED| HEALTHY) .* STATUS\s*$", re.MULTILINE),
        "this is the table of `crossplane trace`. Run it again with `-o json`.",
    ),
    (
        re.compile(r"^(?:NAMESPACE|NAME|LAST SEEN) {2,}[A-Z]", re.MULTILINE),
        "this is the table of `kubectl get`. Run it again with `-o yaml`.",
    ),
    (
        re.compile(r"\A\s*digraph\b"),
        "this is a DOT graph. Run `crossplane trace` again with `-o json`.",
    ),
    (
        re.compile(r"\A\s*(?:error: |Error from server|crossplane: error: )"),
        "this starts with an error from the command that wrote it. Fix that, and run it again.",
    ),
)
_HEAD_SIZE = 8192
_NOT_SPACE = re.compile(r"\S")
# An alias of a long text counts as one more value for each of this many characters.
_VALUE_SIZE = 64


class Unreadable(UserError):
    """One file cannot be read. The other files of its folder or archive are still read."""

    def __init__(self, file: str, cause: str, line: int = 0) -> None:
        self.file, self.reason = file, f"line {line}: {cause}" if line else cause
        super().__init__(f"{file}{',' if line else ':'} {self.reason}")


class _ParseError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


@dataclass(slots=True)
class _Collection:
    """A mapping or a sequence whose end has not been read yet."""

    container: Any
    start: Any
    values_before: int
    key: str | None = None
    merged: bool = False


def too_large(name: str) -> Unreadable:
    return Unreadable(name, f"larger than the limit of {MAX_BYTES // 1024**2:,} MB")


def parse(name: str, raw: bytes, progress: Progress) -> list[Any]:
    """The documents of a YAML or JSON file."""
    encoding = json.detect_encoding(raw)
    try:
        source = raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw[: error.start].count(b"\n") + 1
        raise Unreadable(name, f"not {encoding.upper()} text. Save it as UTF-8.", line) from error
    try:
        return _parse(source, progress)
    except _ParseError as error:
        refuse_known_text(name, raw)
        raise Unreadable(name, error.cause, error.line) from error


def refuse_known_text(name: str, raw: bytes) -> None:
    """Raises if the file is a table, a description or an error that a command printed."""
    head = raw[:_HEAD_SIZE].decode(json.detect_encoding(raw), errors="replace")
    for pattern, advice in _CLI_OUTPUT:
        if pattern.search(head):
            raise Unreadable(name, advice)


def _parse(source: str, progress: Progress) -> list[Any]:
    # JSON documents joined by `---` are YAML.
    if not _JSON_START.match(source) or "\n---" in source:
        return _yaml(source, progress)
    try:
        return _json(source)
    except json.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise _ParseError(error.lineno, _TOO_DEEP_JSON) from error
        raise _ParseError(error.lineno, f"not valid JSON: {error.msg}") from error


def _json(source: str) -> list[Any]:
    try:
        return [orjson.loads(source)]
    except orjson.JSONDecodeError as error:
        if "after document" not in error.msg and "surrogate" not in error.msg:
            raise
    # `jq '.items[]'` and `kubectl get -w -o json` write one value after another.
    decoder = json.JSONDecoder(parse_int=_plain_scalar)
    documents, position = [], 0
    while found := _NOT_SPACE.search(source, position):
        try:
            document, position = decoder.raw_decode(source, found.start())
        except RecursionError as error:
            raise _ParseError(source.count("\n", 0, found.start()) + 1, _TOO_DEEP_JSON) from error
        documents.append(document)
    return documents


def _yaml(source: str, progress: Progress) -> list[Any]:
    try:
        return list(_documents(source, progress))
    except yaml.MarkedYAMLError as error:
        if before := _BEFORE_JSON.match(source[:_HEAD_SIZE]):
            start = before[0].count("\n") + 1
            raise _ParseError(
                1, f"remove the text above the JSON, which begins at line {start}"
            ) from error
        line = error.problem_mark.line if error.problem_mark else 0
        raise _ParseError(
            line + 1, f"not valid YAML: {error.problem}{_hint(source, line)}"
        ) from error
    except yaml.reader.ReaderError as error:
        line = source.encode()[: error.position].count(b"\n") + 1
        raise _ParseError(line, f"not valid YAML: {error.reason}") from error


def _hint(source: str, line: int) -> str:
    """Advice for characters that come from copy and paste, which the parser does not name."""
    lines = source.split("\n", line + 1)[max(line - 1, 0) : line + 1]
    hints = (hint for pattern, hint in _PASTE_HINTS if any(map(pattern.search, lines)))
    return next((f". {hint}" for hint in hints), "")


def _documents(source: str, progress: Progress) -> Iterator[Any]:
    """Builds values directly from the parser's events.

    `yaml.load` is several times slower, crashes the process on deep nesting, cannot limit aliases,
    and turns timestamps into objects.
    """
    stack: list[_Collection] = []
    anchors: dict[str, tuple[Any, int]] = {}
    count = expanded = 0
    events: Iterator[Any] = yaml.parse(source, Loader=_LOADER)
    for event in events:
        event_type = type(event)
        if event_type is yaml.ScalarEvent:
            count += 1
            is_key = stack and stack[-1].key is None and type(stack[-1].container) is dict
            value = event.value if is_key or not event.implicit[0] else _plain_scalar(event.value)
            if event.anchor:
                anchors[event.anchor] = (value, 1 + len(event.value) // _VALUE_SIZE)
        elif event_type is yaml.MappingStartEvent or event_type is yaml.SequenceStartEvent:
            if len(stack) >= MAX_NESTING:
                raise _error_at(event, f"nested more than {MAX_NESTING} levels deep")
            stack.append(
                _Collection({} if event_type is yaml.MappingStartEvent else [], event, count)
            )
            count += 1
            if len(stack) <= 3:
                progress(event.start_mark.index / len(source))
            continue
        elif event_type is yaml.MappingEndEvent or event_type is yaml.SequenceEndEvent:
            ended = stack.pop()
            value = ended.container
            if ended.start.anchor:
                length = event.end_mark.index - ended.start.start_mark.index
                size = count - ended.values_before + length // _VALUE_SIZE
                anchors[ended.start.anchor] = (value, size)
        elif event_type is yaml.AliasEvent:
            if event.anchor not in anchors:
                # The message leaves out the alias, which may be a password that begins with *.
                raise _error_at(event, "an alias has no complete anchor. Quote it if it is text.")
            value, size = anchors[event.anchor]
            count, expanded = count + size, expanded + size
            if expanded > MAX_ALIAS_EXPANSION:
                cause = f"aliases expand to more than {MAX_ALIAS_EXPANSION:,} values"
                raise _error_at(event, cause)
        else:
            continue
        if stack:
            _add(stack[-1], value, event)
        else:
            yield value


def _add(parent: _Collection, value: Any, event: Any) -> None:
    container, key = parent.container, parent.key
    if type(container) is list:
        container.append(value)
    elif key is None:
        if isinstance(value, dict | list):
            raise _error_at(event, "a key must be text. Is this an unrendered template?")
        parent.key = str(value)
        # If two dumps were joined without `---`, the second would replace the first.
        if value in ("apiVersion", "kind", "items") and _is_duplicate_key(parent):
            cause = f"`{value}` appears twice in one document. Put a line `---` between dumps."
            raise _error_at(event, cause)
    else:
        parent.key = None
        if key == "<<":
            _merge(container, value if isinstance(value, list) else [value], event)
            parent.merged = True
        else:
            container[key] = value


def _is_duplicate_key(parent: _Collection) -> bool:
    return parent.key in parent.container and "metadata" in parent.container and not parent.merged


def _merge(container: dict[str, Any], sources: list[Any], event: Any) -> None:
    """YAML's merge key: the mapping's own entries win, then those of the earlier source."""
    for source in sources:
        if not isinstance(source, dict):
            raise _error_at(event, "`<<` takes a mapping or a list of mappings")
        for key, value in source.items():
            container.setdefault(key, value)


def _error_at(event: Any, cause: str) -> _ParseError:
    return _ParseError(event.start_mark.line + 1, cause)


def _plain_scalar(scalar: str) -> Any:
    if scalar in _CONSTANTS:
        return _CONSTANTS[scalar]
    if scalar[0] in "-0123456789":
        if _INTEGER.match(scalar):
            return int(scalar)
        if _DECIMAL.match(scalar):
            return float(scalar)
    return scalar
