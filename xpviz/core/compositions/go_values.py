"""Evaluates a Go template's pipeline, as far as that is possible without its input."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from xpviz.core.compositions.entries import ANY
from xpviz.core.objects.caching import regex

NAME_ANNOTATION = "gotemplating.fn.crossplane.io/composition-resource-name"
STRING = r'"(?>(?:[^"\\\n]|\\.)*)"|`[^`]*+`|\'(?:[^\'\\\n]|\\.)\''
_MAX_LENGTH = 2000

Value = Any
"""A string, in which ANY stands for what is computed, or a list or a dict of values."""

_WORD = regex(rf"{STRING}|:=|\)[.\w]*+|[(|,=]|[^\s()|,=:\"`]++")
_VERB = regex(r"%[-+# 0-9.\[\]*]*+[a-zA-Z%]")


def words_of(action: str) -> list[str]:
    return _WORD.findall(action)


def evaluate(
    words: list[str], variables: Mapping[str, Value], include: Callable[[str, Value], str]
) -> Value:
    """`variables` has the dot under "."."""

    def pipeline(rest: Iterator[str]) -> Value:
        piped: list[Value] = []
        function, arguments = "", list[Value]()
        for word in rest:
            if word.startswith(")"):
                return _select(call(function, arguments + piped), word[1:])
            if word == "|":
                piped, function, arguments = [call(function, arguments + piped)], "", []
            elif word[0].isalpha() and not function and not arguments:
                function = word
            else:
                arguments.append(pipeline(rest) if word == "(" else _operand(word, variables))
        return call(function, arguments + piped)

    def call(function: str, arguments: list[Value]) -> Value:
        if function == "include" and len(arguments) == 2:
            return include(as_text(arguments[0]), arguments[1])
        value = _call(function, arguments)
        return ANY if isinstance(value, str) and len(value) > _MAX_LENGTH else value

    return pipeline(iter(words))


def as_text(value: Value) -> str:
    return value if isinstance(value, str) else ANY


def _operand(word: str, variables: Mapping[str, Value]) -> Value:
    if word[0] in '"`':
        return word[1:-1] if word[0] == "`" or "\\" not in word else ANY
    if word.isdecimal():
        return word
    name, _, path = word.partition(".")
    return _select(variables.get(name or ".", ANY), path)


def _select(value: Value, path: str) -> Value:
    for key in filter(None, path.split(".")):
        value = value.get(key, ANY) if isinstance(value, dict) else ANY
    return value


def _call(function: str, arguments: list[Value]) -> Value:
    texts = [as_text(argument) for argument in arguments]
    match function, texts:
        case "" | "toString", [_]:
            return arguments[0]
        case "setResourceNameAnnotation", [name]:
            return f"{NAME_ANNOTATION}: {name}"
        case "printf", [form, *values] if ANY not in form:
            rest = iter(values)
            return _VERB.sub(lambda verb: _formatted(verb[0], rest, "[" in form), form)
        case "print", _:
            # Go puts a space between two operands if neither is a string.
            return (ANY if sum(map(str.isdecimal, texts)) > 1 else "").join(texts)
        case "quote" | "squote" | "toJson", [value]:
            return f'"{value}"'
        case "lower", [value]:
            return value.lower()
        case "trim", [value]:
            return value.strip()
        case "indent" | "nindent", [width, value] if width.isdecimal() and len(width) < 3:
            indented = f"\n{value}".replace("\n", "\n" + " " * int(width))
            return indented if function == "nindent" else indented[1:]
        case "list" | "tuple", _:
            return arguments
        case "dict", _ if ANY not in "".join(texts[::2]):
            return dict(zip(texts[::2], arguments[1::2], strict=False))
    return ANY


def _formatted(verb: str, values: Iterator[str], reordered: bool) -> str:
    if verb == "%%":
        return "%"
    value = next(values, ANY)
    return value if verb in ("%s", "%d", "%v") and not reordered else ANY
