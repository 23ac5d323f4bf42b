"""The resources that a Go template prints, one for each YAML document."""

from collections.abc import Iterator

from xpviz.core.compositions.entries import ANY, Entry, Pattern, Step
from xpviz.core.compositions.go_outline import Line, outline
from xpviz.core.compositions.go_values import NAME_ANNOTATION
from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import GroupKind

META_GROUP = "meta.gotemplating.fn.crossplane.io"

_VALUE = r"""["']?: *+("[^"]*"|'[^']*'|(?>(?:(?! #)[^,}])*))"""
_NAME = regex(NAME_ANNOTATION.replace(".", r"\.") + _VALUE)
_FIELD = regex(r"""["']?(\w+)""" + _VALUE)
_SEPARATOR = regex(r"---(?:\s|$)")


def read_entries(step: Step, composes: GroupKind) -> Iterator[Entry]:
    for document in documents(outline(step)):
        yield from _entries(document, composes)


def documents(lines: list[Line]) -> Iterator[list[Line]]:
    """Two branches may each hold a whole resource, with no `---` between them."""
    document: list[Line] = []
    named = False
    for line in lines:
        separates = _SEPARATOR.match(line.text)
        key = line.text.partition(":")[0]
        typed = named and key in ("apiVersion", "kind")
        if separates or (typed and any(each.text.startswith(f"{key}:") for each in document)):
            if document:
                yield document
            document, named = [], False
        if not separates and not line.text.lstrip().startswith("#"):
            document.append(line)
            named = named or NAME_ANNOTATION in line.text
    if document:
        yield document


def _pattern(value: str) -> Pattern:
    value = value.strip().strip("\"'")
    return Pattern.of(value) if value and value[0] not in "|>*&" else Pattern()


def _entries(document: list[Line], composes: GroupKind) -> Iterator[Entry]:
    margin = min(len(line.text) - len(line.text.lstrip()) for line in document)
    top: dict[str, list[tuple[Line, Pattern]]] = {}
    names, section = [], ""
    for line in document:
        if found := _FIELD.match(line.text, margin):
            section = found[1]
            top.setdefault(section, []).append((line, _pattern(found[2])))
        # A manifest inside the spec may have the annotation too.
        if section in ("metadata", "") and (found := _NAME.search(line.text)):
            names.append((line, _pattern(found[1])))
    kind, version = (_only(top.get(key, [])) for key in ("kind", "apiVersion"))
    if version.text.startswith(f"{META_GROUP}/"):
        return
    if not names:
        computed = any(line.text[margin] in f"{ANY}{{" for line in document)
        if Entry(kind=kind, api_version=version).may_be(composes) and "status" in top:
            return
        if kind.text == composes.kind or not (computed or "metadata" in top):
            return
    anchor = top["kind"][0][0] if "kind" in top else document[0]
    # The block is in the named template that has the kind, which may call others.
    depth = len(anchor.numbers) - 1
    numbers = [
        line.numbers[depth]
        for line in document
        if line.numbers[:depth] == anchor.numbers[:depth] and len(line.numbers) > depth
    ]
    for line, name in names or [(anchor, Pattern())]:
        named_at = line.numbers[min(depth, len(line.numbers) - 1)] if names else 0
        yield Entry(
            name,
            kind,
            version,
            conditional=line.conditional or anchor.conditional,
            looped=line.looped or anchor.looped,
            first=min(numbers),
            last=max(numbers),
            name_line=named_at,
        )


def _only(values: list[tuple[Line, Pattern]]) -> Pattern:
    patterns = {pattern for _, pattern in values}
    return patterns.pop() if len(patterns) == 1 else Pattern()
