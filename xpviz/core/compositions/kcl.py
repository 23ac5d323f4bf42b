"""The resources that KCL code writes out as objects."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from xpviz.core.compositions.entries import ANY, Entry, Pattern, Step, UnreadableError
from xpviz.core.compositions.kcl_syntax import ASSIGNS, Token, assignments, parse
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import text
from xpviz.core.objects.ids import GroupKind

META_GROUP = "meta.krm.kcl.dev"

_ANNOTATION = "krm.kcl.dev/composition-resource-name"
_INTERPOLATION = regex(r"\$\{([^{}]*)\}")
_PLACEHOLDER = regex(r"\{[^{}]*\}")
_SCHEMA = regex(r"(?:\w+\.)?([A-Z]\w*)")
_MAX_HOPS, _MAX_STEPS = 5, 300_000
_Arguments = dict[str, str]
"""The arguments of a call, by the names of the lambda's parameters."""


def read_entries(step: Step, composes: GroupKind) -> Iterator[Entry]:
    target = text(step.input, "spec", "target")
    if target == "XR":
        return
    code = _Code(parse(step.code))
    for block in code.objects(code.root):
        kind, version = code.type_of(block)
        name, name_line = code.name_of(block)
        own = kind.text == composes.kind or (kind.unknown and not _field(block, "spec"))
        if version.text.startswith(f"{META_GROUP}/") or (own and not name_line):
            continue
        if kind.text == composes.kind and target != "Resources":
            continue
        words = code.keywords_around(block, set())
        yield Entry(
            name,
            kind,
            version,
            conditional=bool(words),
            looped=bool(words & {"for", "lambda", "schema"}),
            first=block.line,
            last=block.last,
            name_line=name_line,
            amends=target.startswith("Patch"),
        )


def _field(block: Token, name: str) -> list[tuple[Token, list[Token]]]:
    """The assignments to a field, and to fields inside it: `spec.region = ...`."""
    pairs = assignments(block)
    return [(key, value) for key, value in pairs if _key(key).partition(".")[0] == name]


def _key(token: Token) -> str:
    return token.string or token.text


def _schema(block: Token) -> str:
    before = block.before()
    found = before and before.statement == block.statement and _SCHEMA.fullmatch(before.text)
    return found[1] if found else ""


def _is_lambda_body(block: Token) -> bool:
    statement = block.parent.statements[block.statement] if block.parent else []
    return any(token.text == "lambda" for token in statement)


class _Code:
    def __init__(self, root: Token) -> None:
        self.root = root
        self._steps = 0
        self._uses: defaultdict[str, list[Token]] = defaultdict(list)
        self._values: defaultdict[str, list[list[Token]]] = defaultdict(list)
        self._local: set[str] = set()
        """Parameters and loop variables, which hide a global of the same name."""
        self._lambdas: dict[str, tuple[list[str], Token]] = {}
        for key, value in assignments(root):
            self._values[key.text].append(value)
        for token in root.walk():
            self._uses[token.text].append(token)
            if token.text in ("lambda", "for") and token.parent:
                self._declare(token, token.parent.items[token.position + 1 : token.position + 60])

    def _declare(self, keyword: Token, after: list[Token]) -> None:
        names: dict[int, str] = {}
        for token in after:
            if token.text in ("in", "->") or (token.text == "{" and token.items[1:2] != []):
                break
            names.setdefault(token.statement, token.text)
        self._local.update(names.values())
        if keyword.text == "lambda" and keyword.parent:
            ends = keyword.parent.statements
            bodies = [t for t in after if t.text == "{" and t is ends[t.statement][-1]]
            name = keyword.parent.statements[keyword.statement][0].text
            if bodies:
                self._lambdas[name] = (list(names.values()), bodies[0])
                self._local.update(key.text for key, _ in assignments(bodies[0]))

    def objects(self, inside: Token) -> Iterator[Token]:
        """The outermost objects that look like a resource."""
        for token in inside.items:
            keys = {_key(key).partition(".")[0] for key, _ in assignments(token)}
            typed = _schema(token) or {"apiVersion", "kind"} <= keys
            whole = {"metadata", "spec"} <= keys or (typed and keys & {"metadata", "spec"})
            if token.text == "{" and whole and not (_is_lambda_body(token) and not typed):
                yield token
            elif not keys & {"spec", "status"} or _is_lambda_body(token):
                yield from self.objects(token)

    def type_of(self, block: Token) -> tuple[Pattern, Pattern]:
        kinds, versions = (
            [self._text(value, {}) for _, value in _field(block, key)]
            for key in ("kind", "apiVersion")
        )
        # A schema that the code itself defines can have any name.
        before = block.before()
        imported = _schema(block) if before and "." in before.text else ""
        return _only(kinds or [imported or ANY]), _only(versions)

    def name_of(self, block: Token) -> tuple[Pattern, int]:
        """The annotation decides. Without one, function-kcl uses `metadata.name`."""
        annotated: list[tuple[str, int]] = []
        named: list[tuple[str, int]] = []
        for key, value in _field(block, "metadata"):
            for path, found, line in self._leaves(_key(key), value, {}, 0):
                at = line if block.line <= line <= block.last else key.line
                if path == f"metadata.annotations.{_ANNOTATION}":
                    annotated.append((found, at))
                elif path == "metadata.name":
                    named.append((found, at))
                elif path in ("metadata", "metadata.annotations"):
                    named.append((ANY, at))
        if not annotated and self._annotates_later:
            return Pattern(), 0
        names = annotated or named
        return _only([name for name, _ in names]), names[0][1] if names else 0

    @cached_property
    def _annotates_later(self) -> bool:
        """Whether the code adds the annotation to objects that it has already built."""
        mentions = (each for quote in "\"'" for each in self._uses[f"{quote}{_ANNOTATION}{quote}"])
        return any(map(self._adds_later, mentions))

    def _adds_later(self, annotation: Token) -> bool:
        block = annotation.parent
        while block and block.parent:
            if _field(block, "metadata") and not _is_lambda_body(block):
                return not (_schema(block) or _field(block, "kind") or _field(block, "spec"))
            block = block.parent
        return False

    def _leaves(
        self, path: str, value: list[Token], bound: _Arguments, hops: int
    ) -> Iterator[tuple[str, str, int]]:
        """The fields under `metadata`. One that cannot be followed is given as ANY."""
        self._count_step()
        if path not in ("metadata", "metadata.annotations"):
            yield path, self._text(value, bound), value[0].line
            return
        for part in _split(value, "|"):
            texts = [token.text for token in part]
            inner = self._global(texts[0]) if len(part) == 1 else None
            if hops > _MAX_HOPS or "if" in texts:
                yield path, ANY, part[0].line
            elif texts[-1] == "{":
                for key, item in assignments(part[-1]):
                    yield from self._leaves(f"{path}.{_key(key)}", item, bound, hops)
                for statement in part[-1].statements:
                    if statement[0].text == "**" and statement[1:]:
                        yield from self._leaves(path, statement[1:], bound, hops + 1)
            elif texts[1:] == ["(", ".", "annotations"]:
                found = self._leaves("metadata", part[:2], bound, hops + 1)
                yield from (leaf for leaf in found if leaf[0] != "metadata.name")
            elif texts[1:] == ["("] and texts[0] in self._lambdas:
                names, body = self._lambdas[texts[0]]
                given = (self._text(each, bound) for each in part[1].statements)
                arguments = dict(zip(names, given, strict=False))
                for key, _ in assignments(body):
                    arguments.pop(key.text, None)
                for result in body.statements[-1:]:
                    yield from self._leaves(path, result, arguments, hops + 1)
            elif inner:
                yield from self._leaves(path, inner, {}, hops + 1)
            else:
                yield path, ANY, part[0].line

    def _count_step(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise UnreadableError("its code is too large to follow")

    def _global(self, name: str) -> list[Token] | None:
        values = self._values.get(name, [])
        return values[0] if len(values) == 1 and name not in self._local else None

    def _text(self, value: list[Token], bound: _Arguments, hops: int = 0) -> str:
        self._count_step()
        if hops > _MAX_HOPS or any(token.text in ("if", "or", "and", "=") for token in value):
            return ANY
        joined = "".join(self._term(part, bound, hops) for part in _split(value[:40], "+"))
        return joined if len(joined) < 500 and len(value) <= 40 else ANY

    def _term(self, part: list[Token], bound: _Arguments, hops: int) -> str:
        def variable(name: str) -> str:
            if name in bound:
                return bound[name]
            value = self._global(name) if hops < 3 else None
            return self._text(value, {}, hops + 1) if value else ANY

        string, rest = part[0].string, [token.text for token in part[1:]]
        if string is None:
            return ANY if rest else variable(part[0].text)
        string = _INTERPOLATION.sub(lambda found: variable(found[1].strip()), string)
        if rest == [".", "format", "("]:
            given = (self._text(each, bound, hops + 1) for each in part[-1].statements)
            return _PLACEHOLDER.sub(lambda at: next(given, ANY) if at[0] == "{}" else ANY, string)
        return ANY if rest else string

    def keywords_around(self, token: Token, followed: set[str]) -> set[str]:
        """The keywords that decide whether, and how often, an object is among the items."""
        words = set()
        while (parent := token.parent) is not None:
            statement = parent.statements[token.statement]
            texts = [each.text for each in statement]
            words.update(texts)
            self._count_step(1 + len(parent.items) // 100)
            if parent.text in ("[", "("):
                words.update(each.text for each in parent.items if each.text == "for")
            column = statement[0].column
            for earlier in reversed(parent.statements[: token.statement]):
                if earlier[-1].text == ":" and earlier[0].column < column:
                    words.add(earlier[0].text)
                column = min(column, earlier[0].column)
            if parent is self.root and texts[1:2] and texts[1] in ASSIGNS:
                words |= self._keywords_at_uses(texts[0], followed)
            token = parent
        return words & {"if", "elif", "else", "for", "lambda", "schema"}

    def _keywords_at_uses(self, name: str, followed: set[str]) -> set[str]:
        if name in followed or name == "items":
            return set()
        followed.add(name)
        root = self.root
        uses = (
            use
            for use in self._uses[name]
            if use.parent is not root or root.statements[use.statement][0] is not use
        )
        return {word for use in uses for word in self.keywords_around(use, followed)}


def _split(tokens: list[Token], sign: str) -> list[list[Token]]:
    return [
        list(part) for is_sign, part in groupby(tokens, lambda t: t.text == sign) if not is_sign
    ]


def _only(values: list[str]) -> Pattern:
    return Pattern.of(values[0]) if len(set(values)) == 1 and values[0] else Pattern()
