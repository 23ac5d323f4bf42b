"""The resources that a script for function-python or function-pythonic names."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from math import inf

from xpviz.core.compositions.entries import ANY, Entry, Pattern, Step, UnreadableError
from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import GroupKind

_LOOPS = (ast.For, ast.AsyncFor, ast.While, ast.ListComp, ast.DictComp, ast.GeneratorExp)
_CONDITIONS = (ast.If, ast.IfExp, ast.Try, ast.Match, *_LOOPS)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_PLACEHOLDER = regex(r"\{[^{}]*\}|%[-0-9.]*[sd]")
_ONLY_READS = ("ready", "observed", "status", "conditions", "connection", "connection_details")
_MAX_HOPS = 3


def read_entries(step: Step, _composes: GroupKind) -> Iterator[Entry]:
    try:
        with warnings.catch_warnings(action="ignore"):
            script = _Script(ast.parse(step.code))
    except (SyntaxError, ValueError, MemoryError) as error:
        raise UnreadableError("its script is not valid Python") from error
    entries = sorted(script.entries(), key=lambda entry: entry.name_line)
    # A script also reads a resource, or sets more of its fields, after it has made it.
    seen = {entry.name for entry in entries if not entry.kind.unknown}
    for entry in entries:
        if not entry.kind.unknown or entry.name not in seen:
            yield entry
        if entry.name.literal and not entry.conditional:
            seen.add(entry.name)


class _Script:
    def __init__(self, module: ast.Module) -> None:
        self._nodes = list(ast.walk(module))
        self._parents = {c: node for node in self._nodes for c in ast.iter_child_nodes(node)}
        names = (n for n in self._nodes if isinstance(n, ast.Name))
        bound = Counter(n.id for n in names if isinstance(n.ctx, ast.Store))
        bound.update(n.arg for n in self._nodes if isinstance(n, ast.arg))
        self._once = {
            node.targets[0].id: node
            for node in self._nodes
            if isinstance(node, ast.Assign)
            and isinstance(node.targets[0], ast.Name)
            and bound[node.targets[0].id] == 1
        }
        """The assignment of each variable that has only one."""
        self._first_exit = cache(_first_exit)
        self._text = cache(self._evaluate)

    def entries(self) -> Iterator[Entry]:
        for node in self._nodes:
            if isinstance(node, ast.Subscript) and self._holds_resources(node.value):
                name = self._text(node.slice)
            elif isinstance(node, ast.Attribute) and _is_pythonic(node.value):
                name = node.attr
            else:
                continue
            if entry := self._entry(node):
                yield replace(entry, name=Pattern.of(name), name_line=node.lineno)

    def _holds_resources(self, node: ast.expr) -> bool:
        match self._followed(node):
            case ast.Attribute(ast.Attribute(ast.Name(holder), "desired"), "resources"):
                return holder not in ("req", "request")
            case other:
                return _is_pythonic(other)

    def _followed(self, node: ast.expr) -> ast.expr:
        return (
            self._once[node.id].value
            if isinstance(node, ast.Name) and node.id in self._once
            else node
        )

    def _entry(self, node: ast.expr) -> Entry | None:
        ancestors: list[ast.AST] = [node]
        while ancestors[-1] in self._parents:
            ancestors.append(self._parents[ancestors[-1]])
        statement = next(each for each in ancestors if isinstance(each, ast.stmt))
        use = ancestors[1]
        reads = isinstance(use, ast.Attribute) and use.attr in _ONLY_READS
        if reads or not isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr):
            return None
        block = self._block(statement)
        kind, version = self._type_of(block, use if isinstance(use, ast.Call) else None, node)
        function = next((each for each in ancestors if isinstance(each, _FUNCTIONS)), None)
        helper = function is None or function.name != "compose"
        skipped = function is not None and self._first_exit(function) < statement.lineno
        return Entry(
            kind=kind,
            api_version=version,
            conditional=helper or any(isinstance(n, _CONDITIONS) for n in ancestors) or skipped,
            looped=any(isinstance(each, _LOOPS) for each in ancestors),
            first=block[0].lineno,
            last=block[-1].end_lineno or block[-1].lineno,
        )

    def _block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statement, with its neighbours that build the same resource."""
        bodies = (value for _, value in ast.iter_fields(self._parents[statement]))
        body: list[ast.stmt] = next(b for b in bodies if isinstance(b, list) and statement in b)
        first = last = body.index(statement)
        used = _names(statement) - {"self", "rsp", "req"}
        while first and _target(body[first - 1]) in used and _builds(body[first - 1]):
            first -= 1
        own = _target(statement)
        while own in used and last + 1 < len(body) and _continues(body[last + 1], own):
            last += 1
        return body[first : last + 1]

    def _type_of(
        self, block: list[ast.stmt], call: ast.Call | None, named: ast.expr
    ) -> tuple[Pattern, Pattern]:
        found: dict[str, str] = {}
        if call and call.func is named:
            # The order of the two has changed between releases of function-pythonic.
            for value in map(self._text, call.args[:2]):
                if value[:1] != ANY:
                    found["kind" if value[:1].isupper() else "apiVersion"] = value
            found |= {key.arg or "": self._text(key.value) for key in call.keywords}
        for statement in block:
            match statement:
                case ast.Assign([ast.Attribute(ast.Name() | ast.Attribute(attr="resource"), key)]):
                    found.setdefault(key, self._text(statement.value))
                case ast.Expr(ast.Call(args=[*_, given])):
                    found = self._fields(self._followed(given)) | found
        return Pattern.of(found.get("kind", ANY)), Pattern.of(found.get("apiVersion", ANY))

    def _fields(self, value: ast.expr) -> dict[str, str]:
        if not isinstance(value, ast.Dict):
            return {}
        pairs = zip(value.keys, value.values, strict=True)
        return {self._text(key): self._text(item) for key, item in pairs if key}

    def _evaluate(self, node: ast.expr, hops: int = 0) -> str:
        match node:
            case ast.Constant(str(value)):
                return value
            case ast.JoinedStr(parts):
                return _bounded("".join(self._text(part, hops) for part in parts))
            case ast.FormattedValue(inner, -1, None):
                return self._text(inner, hops)
            case ast.BinOp(left, ast.Add(), right):
                return _bounded(self._text(left, hops) + self._text(right, hops))
            case ast.BinOp(ast.Constant(str(form)), ast.Mod()) | ast.Call(
                ast.Attribute(ast.Constant(str(form)), "format")
            ):
                return _PLACEHOLDER.sub(ANY, form)
            case ast.Name(name) if name in self._once and hops < _MAX_HOPS:
                return self._text(self._once[name].value, hops + 1)
        return ANY


def _bounded(text: str) -> str:
    return text if len(text) < 500 else ANY


def _is_pythonic(node: ast.expr) -> bool:
    match node:
        case ast.Attribute(ast.Name("self"), "resources"):
            return True
    return False


def _first_exit(function: ast.AST) -> float:
    exits = (node for node in ast.walk(function) if isinstance(node, ast.Return | ast.Continue))
    return min((node.lineno for node in exits), default=inf)


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _target(statement: ast.stmt) -> str:
    """The variable that a statement assigns, or of which it changes a part."""
    node: ast.AST = statement
    if isinstance(statement, ast.Assign):
        node = statement.targets[0]
    elif isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
        updates = isinstance(call.func, ast.Attribute) and _names(call.func) == {"resource"}
        node = call.args[0] if updates and call.args else call.func
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _builds(statement: ast.stmt) -> bool:
    """Whether it builds a plain value, and not another resource."""
    nodes = ast.walk(statement)
    return not any(isinstance(n, ast.Attribute) and n.attr == "resources" for n in nodes)


def _continues(statement: ast.stmt, variable: str) -> bool:
    if isinstance(statement, ast.If | ast.For):
        return all(_continues(inner, variable) for inner in statement.body)
    rebinds = isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)
    return _target(statement) == variable and not rebinds
