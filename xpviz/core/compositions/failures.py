"""Finds the line or the patch that a function's error is about."""

from collections.abc import Callable
from dataclasses import replace

from xpviz.core.compositions.entries import ANY, Language, Pattern, Step, UnreadableError
from xpviz.core.compositions.excerpts import CodeLine, Excerpt
from xpviz.core.compositions.go_entries import documents
from xpviz.core.compositions.go_outline import outline
from xpviz.core.compositions.patches import Patch, patches_of, read_patch, yaml_lines
from xpviz.core.compositions.steps import read_code, templates_of
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, mappings
from xpviz.core.objects.words import shortened
from xpviz.core.redaction import MASK

CONTEXT = 2
_MAX_LINE, _MAX_MESSAGE, _MAX_PATCH_LINES = 300, 20_000, 14

_NUMBER = r"(\d{1,7})"
_STEP = regex(r'[Pp]ipeline step \\?"([^"\\]*)')
_GO = regex(rf'manifests:{_NUMBER}(?::\d+)?(?:: executing \\?"[^"]*" at <(.{{1,500}}?)>: )?')
_GO_NAMED = regex(r'(?:function|variable) \\?"([^"\\]+)')
_RENDERED = regex(
    rf"yaml: line {_NUMBER}(?: \(document {_NUMBER}, line \d+\) near: '(.{{0,200}}?)': )?"
)
_KCL = regex(rf"(?:\bprog\.k|__main__)(?::|, line ){_NUMBER}")
_PYTHON = regex(rf"<string>\\?\"?, line {_NUMBER}")
_PATCH = regex(rf'(?:"(\w+)" )?(environment )?patch at index {_NUMBER}')
_RESOURCE = regex(rf'composed resource "([^"]*)"|resource template at index {_NUMBER}')
_TRANSFORM = regex(rf"transform at index {_NUMBER}")
_OTHER_REVISION = "The error may come from another revision."


def names_a_place(message: str) -> bool:
    """Whether a message names a line or a patch. This is quick, and needs no revision."""
    message = message[:_MAX_MESSAGE]
    return any(each.search(message) for each in (_GO, _RENDERED, _KCL, _PYTHON, _PATCH))


def failing_part(message: str, composition: Manifest) -> Excerpt | None:
    message = message[:_MAX_MESSAGE]
    name = found[1] if (found := _STEP.search(message)) else ""
    step = next((step for step in read_code(composition) if step.name == name), None)
    if step is None or step.language not in _FINDERS:
        return None
    if step.reason:
        excerpt: Excerpt | None = Excerpt(note=f"The line cannot be shown: {step.reason}.")
    else:
        excerpt = _FINDERS[step.language](message, step)
    return excerpt and replace(excerpt, step=step.name)


def _in_go_template(message: str, step: Step) -> Excerpt | None:
    if "cannot decode manifest" in message and (rendered := _RENDERED.search(message)):
        return _in_output(step, *rendered.groups(""))
    # An error in an included template comes after that of its caller.
    excerpts = []
    for found in reversed(list(_GO.finditer(message))[:20]):
        named = _GO_NAMED.search(message, found.end())
        quoted = (found[2] or (named[1] if named else "")).replace('\\"', '"')
        excerpts.append(_at_line(step, int(found[1]), quoted.strip("{}").removesuffix("...")))
    return next((each for each in excerpts if each.certain), excerpts[0] if excerpts else None)


def _in_kcl(message: str, step: Step) -> Excerpt | None:
    if not (found := _KCL.search(message)):
        return None
    _, _, after = message.partition(f"{found[1]} |")
    quoted = after.replace("\\n", "\n").partition("\n")[0].partition(" |")[0]
    return _at_line(step, int(found[1]), quoted)


def _in_python(message: str, step: Step) -> Excerpt | None:
    """The last frame in the script is the nearest to the fault."""
    numbers = _PYTHON.findall(message)
    return _at_line(step, int(numbers[-1]), "") if numbers else None


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _at_line(step: Step, number: int, quoted: str) -> Excerpt:
    """`quoted` is the code that the error repeats, if any. It confirms the line."""
    lines, quoted = step.lines, _without_spaces(MASK.split(quoted)[0])
    # An error at the end of the text is on the line after the last line break.
    number -= number == len(lines) + 1 and not quoted
    # Redaction turns a value of several lines into one line, which moves all that follows it.
    masked = next((n for n, line in enumerate(lines[:number], 1) if MASK.search(line)), number)
    if not quoted:
        if not 0 < number <= len(lines):
            return Excerpt(note=f"The code has no line {number}. {_OTHER_REVISION}")
        note = "A redacted value above may have had more lines, so the real line may be earlier."
        return _excerpt_around(step, number, note=note if masked < number else "")
    compact = list(map(_without_spaces, lines))
    # An action can span several lines.
    matching = [
        n + 1
        for n, line in enumerate(compact)
        if 0 <= "".join(compact[n : n + 8]).find(quoted) < len(line)
    ]
    if number in matching:
        return _excerpt_around(step, number)
    if len(moved := [n for n in matching if masked <= n < number]) == 1:
        return _excerpt_around(step, moved[0], shift=number - moved[0])
    if not matching:
        return Excerpt(note=f"This step does not contain the quoted code. {_OTHER_REVISION}")
    note = f"The error names line {number}, but the code that it quotes is here. {_OTHER_REVISION}"
    return _excerpt_around(step, min(matching, key=lambda n: abs(n - number)), note=note)


def _excerpt_around(step: Step, number: int, shift: int = 0, note: str = "") -> Excerpt:
    first = max(number - CONTEXT, 1)
    lines = tuple(
        CodeLine(n + shift, shortened(line, _MAX_LINE), n == number)
        for n, line in enumerate(step.lines[first - 1 : number + CONTEXT], first)
    )
    line = number + shift
    return Excerpt(place=f"line {line}", line=line, lines=lines, certain=not note, note=note)


def _in_output(step: Step, number: str, document: str, near: str) -> Excerpt:
    """A YAML error has a line number in the rendered output, so search for the text it quotes."""
    note = f"The error's line {number} is in the rendered YAML, not in the template."
    try:
        printed = list(documents(outline(step)))
    except (UnreadableError, RecursionError):
        printed = []
    start = near.removesuffix("...")

    def fits(line: str) -> bool:
        known = line.partition(ANY)[0]
        if not (near and known):
            return False
        return Pattern.of(line).fits(near) or (start != near and known[:80] == start[: len(known)])

    matching = [
        (n, line) for n, each in enumerate(printed, 1) for line in each if fits(line.text.strip())
    ]
    # The number of a document can be trusted only if all before it are printed exactly once.
    before = (line for each in printed[: int(document or 0)] for line in each[:1])
    if not any(line.conditional or line.looped for line in before):
        matching = [(n, line) for n, line in matching if str(n) == document] or matching
    if len(numbers := {line.numbers[-1] for _, line in matching}) != 1:
        return Excerpt(note=f"{note} xpviz cannot tell which line printed it.")
    note += " This line probably printed it, and the fault may be just above."
    return _excerpt_around(step, numbers.pop(), note=note)


def _in_patches(message: str, step: Step) -> Excerpt | None:
    message = message.replace('\\"', '"')
    if not (found := _PATCH.search(message)):
        return None
    patches: list[Patch] = []
    if found[2]:
        listed = enumerate(mappings(step.input, "environment", "patches"))
        patches = [read_patch(fields, f"environment.patches[{n}]") for n, fields in listed]
    elif resource := _RESOURCE.search(message):
        for entry in templates_of(step):
            # Crossplane calls an entry without a name "resource 1".
            name = f"resource {entry.index + 1}" if entry.name.unknown else entry.name.text
            if resource[1] == name or resource[2] == str(entry.index):
                patches = patches_of(step, entry)
    patch = next(iter(patches[int(found[3]) :]), None)
    if patch is None or found[1] not in (None, patch.type):
        return Excerpt(note=f"There is no such patch at index {found[3]}. {_OTHER_REVISION}")
    transform = _TRANSFORM.search(message, found.end())
    note = f'It is in patch set "{patch.patch_set}".' if patch.patch_set else ""
    lines = _patch_lines(patch, int(transform[1]) if transform else None)
    return Excerpt(place=patch.path, lines=lines, certain=True, note=note)


def _patch_lines(patch: Patch, failing: int | None) -> tuple[CodeLine, ...]:
    """Mark the failing transform or, if there is none, the fields that the patch reads."""
    fields = {key: value for key, value in patch.fields.items() if key != "transforms"}
    lines = [(line, failing is None and "fromFieldPath" in line) for line in yaml_lines(fields)]
    transforms = mappings(patch.fields, "transforms")
    lines += [("transforms:", False)] if transforms else []
    for index, transform in enumerate(transforms):
        written = yaml_lines([transform])
        most = _MAX_PATCH_LINES if index == failing else 3
        cut = ["  …"] if len(written) > most else []
        lines += [(line, index == failing) for line in (*written[:most], *cut)]
    return tuple(CodeLine(None, shortened(line, _MAX_LINE), mark) for line, mark in lines[:60])


_FINDERS: dict[Language | None, Callable[[str, Step], Excerpt | None]] = {
    Language.GO: _in_go_template,
    Language.KCL: _in_kcl,
    Language.PYTHON: _in_python,
    Language.PATCHES: _in_patches,
}
