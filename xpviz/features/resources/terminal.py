"""The text that `xpviz get` prints, from the API's reply."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.text import Text

from xpviz.core.objects.fields import Manifest, mapping, mappings, number, strings, text
from xpviz.core.objects.words import counted, shortened

_MAX_VALUE_WIDTH = 80
_FINE = ("healthy", "present")
_STYLES = {"failing": "red", "missing": "red", "progressing": "yellow", "paused": "blue"}


def table(reply: Manifest) -> Iterator[Text]:
    items = mappings(reply, "items")
    if not items:
        return
    kinds = {(text(item, "kind"), text(item, "group")) for item in items}
    names = [kind for kind, _ in kinds]
    rows = [_row(item, names.count(text(item, "kind")) > 1) for item in items]
    chosen = {name.upper() for name in strings(reply, "columns")}
    heads = [h for h in rows[0] if h in chosen or any(row[h] for row in rows)]
    states = (text(item, "tree_health" if _is_root(item) else "health") for item in items)
    lines = _aligned([heads, *([row[head] or "-" for head in heads] for row in rows)])
    for line, style in zip(lines, ["bold", *(_STYLES.get(s, "") for s in states)], strict=True):
        yield Text(line, style)


def counts(reply: Manifest, column: str) -> Iterator[Text]:
    found = mappings(reply, "counts")
    rows = [[_value(text(each, "value")) or "-", text(each, "count")] for each in found]
    head, *lines = _aligned([[column.upper(), "COUNT"], *rows])
    yield from (Text(head, "bold"), *map(Text, lines))


def left_out(reply: Manifest, only_counts: bool) -> str:
    if only_counts:
        more = number(reply, "value_count") - len(mappings(reply, "counts"))
        return f"{counted(more, 'more value')}; -o csv has all" if more > 0 else ""
    more = number(reply, "count") - len(mappings(reply, "items"))
    return f"{counted(more, 'more resource')} beyond --limit" if more > 0 else ""


def _row(item: Manifest, with_group: bool) -> dict[str, str]:
    health, tree = text(item, "health"), text(item, "tree_health")
    if item.get("unassessed") and health == "present":
        health = "not assessed"
    if _is_root(item) and tree not in (*_FINE, health):
        health = f"{health} (tree {tree})"
    kind, _, rest = text(item, "root").partition("/")
    row = {
        "CLUSTER": text(item, "cluster"),
        "NAMESPACE": text(item, "namespace"),
        "KIND": text(item, "id").partition("/")[0] if with_group else text(item, "kind"),
        "NAME": text(item, "name"),
        "HEALTH": health,
    }
    for name in mapping(item, "fields"):
        wanted = _value(text(item, "wanted", name))
        value = _value(text(item, "fields", name)) + (wanted and f" (wanted {wanted})")
        row.setdefault(name.upper(), value)
    row["ROOT"] = rest and f"{kind.partition('.')[0]}/{rest.rpartition('/')[2]}"
    return row | {"OWNER": text(item, "owner"), "FOUND IN": text(item, "found_in", "field")}


def _is_root(item: Manifest) -> bool:
    return item.get("root") == item.get("id")


def _value(value: str) -> str:
    return shortened(" ".join(value.split()), _MAX_VALUE_WIDTH)


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(cell_len, column)) + 3 for column in zip(*rows, strict=True)]
    return [
        "".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]
