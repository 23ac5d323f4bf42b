"""Reads a Composition or a revision into its steps and their entries."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from xpviz.core.compositions import go_entries, kcl, python
from xpviz.core.compositions.entries import Entry, Language, Listing, Pattern, Step, UnreadableError
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, mapping, mappings, strings, text
from xpviz.core.objects.ids import GroupKind

ADDS_NOTHING = regex(
    r"auto-?ready|environment-?configs|extra-?resources|sequencer|cel-filter|status-transformer"
    r"|tag-manager"
)
"""Searched for in a function's name and package, and in the API group of its input."""
# Keyed by the first label of the input's API group.
_LANGUAGES = {
    "pt": Language.PATCHES,
    "conditional-pt": Language.PATCHES,
    "gotemplating": Language.GO,
    "krm": Language.KCL,
    "python": Language.PYTHON,
    "pythonic": Language.PYTHON,
    "cue": Language.CUE,
}
_EXTERNAL_SOURCES = {
    "FileSystem": "its template is in the function's file system",
    "Environment": "its template is in the environment",
}


def read_steps(manifest: Manifest, packages: Mapping[str, str] | None = None) -> tuple[Step, ...]:
    """`packages` has each Function's package, which identifies one that has an unusual name."""
    composes = GroupKind.of(mapping(manifest, "spec", "compositeTypeRef"))
    return tuple(_with_entries(step, composes) for step in read_code(manifest, packages))


def read_code(manifest: Manifest, packages: Mapping[str, str] | None = None) -> list[Step]:
    """The steps without their entries, which take much longer to find."""
    spec = mapping(manifest, "spec")
    steps = mappings(spec, "pipeline")
    # Crossplane ignores whichever list the mode does not name.
    if (text(spec, "mode") or ("Pipeline" if steps else "Resources")) == "Resources":
        return [Step("", "", Listing.EXACT, Language.PATCHES, input=spec)]
    return [_step(step, packages or {}) for step in steps]


def _step(fields: Manifest, packages: Mapping[str, str]) -> Step:
    given, function = mapping(fields, "input"), text(fields, "functionRef", "name")
    group = text(given, "apiVersion").partition(".")[0]
    language = _LANGUAGES.get(group)
    step = Step(text(fields, "step"), function, Listing.UNKNOWN, language, input=given)
    match language:
        case Language.PATCHES:
            return replace(step, listing=Listing.EXACT)
        case Language.GO:
            code = text(given, "inline", "template")
            code = code or "\n---\n".join(strings(given, "inline", "templates"))
            if reason := _EXTERNAL_SOURCES.get(text(given, "source")):
                return replace(step, reason=reason)
        case Language.KCL:
            code = text(given, "spec", "source")
            # The source is either code or a single word: the address to fetch the code from.
            if len(code.split()) == 1 and "=" not in code.partition("?")[0]:
                return replace(step, reason=f"its code is fetched from {code.strip()}")
        case Language.PYTHON:
            code = text(given, "script") or text(given, "composite")
            if group == "pythonic" and (given.get("inlined") or "\n" not in code):
                code = ""
        case Language.CUE:
            code = text(given, "script") or text(given, "export", "value")
            return replace(step, code=code, reason="xpviz does not read CUE")
        case _ if ADDS_NOTHING.search(f"{packages.get(function) or function} {group}"):
            return replace(step, listing=Listing.NONE)
        case _:
            return replace(step, reason=f"xpviz does not know what {function or 'it'} makes")
    if not code.strip():
        return replace(step, reason="its code is not in the Composition")
    return replace(step, listing=Listing.TEMPLATE, code=code)


def _with_entries(step: Step, composes: GroupKind) -> Step:
    if step.language is None or step.listing is Listing.UNKNOWN:
        return step
    try:
        entries = tuple(dict.fromkeys(_READERS[step.language](step, composes)))
    except UnreadableError as error:
        return replace(step, listing=Listing.UNKNOWN, reason=str(error))
    except RecursionError:
        return replace(step, listing=Listing.UNKNOWN, reason="its code is nested too deeply")
    return replace(step, entries=entries)


def templates_of(step: Step) -> Iterable[Entry]:
    """The entries of a patch-and-transform step, or those that a KCL step goes on to patch."""
    holder = mapping(step.input, "spec") if step.language is Language.KCL else step.input
    for index, entry in enumerate(mappings(holder, "resources")):
        name, kind, version = (
            Pattern.of(value) if (value := text(entry, *path)) else Pattern()
            for path in (("name",), ("base", "kind"), ("base", "apiVersion"))
        )
        conditional = bool(entry.get("condition") or step.input.get("condition"))
        amends = not entry.get("base")
        yield Entry(name, kind, version, conditional, index=index, fields=entry, amends=amends)


def _kcl_entries(step: Step, composes: GroupKind) -> Iterable[Entry]:
    if text(step.input, "spec", "target") == "PatchResources":
        yield from templates_of(step)
    yield from kcl.read_entries(step, composes)


_READERS: dict[Language, Callable[[Step, GroupKind], Iterable[Entry]]] = {
    Language.PATCHES: lambda step, _: templates_of(step),
    Language.GO: go_entries.read_entries,
    Language.KCL: _kcl_entries,
    Language.PYTHON: python.read_entries,
}
