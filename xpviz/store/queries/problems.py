"""Problems: trees, packages and Operations, grouped by the cause that they share."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from django.db.models import QuerySet

from xpviz.core.building.masking import hidden_cause, hidden_id, hidden_statement
from xpviz.core.diagnosis.problems import title_of
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import counted
from xpviz.core.tree.causes import COUNTING, FREEZING, Category, Cause
from xpviz.core.tree.kubectl import cause_in_cluster
from xpviz.store import codec
from xpviz.store.models import CrossNamespaceMember, ProblemOccurrence
from xpviz.store.permissions import is_limited
from xpviz.store.queries import trees
from xpviz.store.visibility import UNKNOWN_KIND, masks_nodes, may_list, select, select_problems

Summary = TypeVar("Summary", bound="ProblemSummary")

# How many problems of each sort the overview shows.
MAX_LARGEST, MAX_OUTSIDE_TREES, MAX_WARNINGS = 4, 8, 4


class _Occurrence(NamedTuple):
    """A row after masking. The fields are in the order by which a problem sorts its rows."""

    in_tree: bool
    warning: bool
    root: str
    namespace: str
    first_seen: float
    key: str
    category: str
    title: str


@dataclass(frozen=True)
class ProblemSummary:
    problem: str
    """The problem's key."""
    category: str
    title: str
    tree_count: int
    warning_count: int
    """How many of the trees have the problem only as a warning."""
    resource_count: int
    """How many packages and Operations have the problem. They do not count as trees."""
    began: float

    @property
    def only_warns(self) -> bool:
        return self.warning_count == self.tree_count and not self.resource_count

    @property
    def freezes(self) -> bool:
        return self.category in FREEZING

    @property
    def sort_key(self) -> tuple[int, int, float, str]:
        """Largest first. Warnings and pauses come after failures, and unreadable objects last."""
        return tier(self.category, self.only_warns), -self.tree_count, self.began, self.problem


@dataclass(frozen=True)
class Group(ProblemSummary):
    """A problem in one cluster, without the details that take more queries."""

    namespace_count: int
    occurrences: list[_Occurrence]


@dataclass(frozen=True)
class Problem(Group):
    example: Cause
    roots: list[ResourceId]
    resources: list[ResourceId]

    @property
    def reach(self) -> str:
        if not self.tree_count:
            return reach_outside_trees(self.resources, self.resource_count)
        trees = counted(self.tree_count, "tree")
        if self.tree_count == 1 or not self.namespace_count:
            return trees
        return f"{trees} in {counted(self.namespace_count, 'namespace')}"


def reach_outside_trees(resources: list[ResourceId], count: int) -> str:
    groups = {id.group for id in resources}
    if groups == {names.OPERATIONS_GROUP}:
        return counted(count, "Operation")
    packages = groups and all(id.group_kind in names.PACKAGES for id in resources)
    return counted(count, "package" if packages else "resource")


def problem_key(cause: Cause) -> str:
    return key_of(cause.category, cause.problem)


def grouped(
    cluster: str, key: str = "", category: str = "", namespaces: Sequence[str] = ()
) -> list[Group]:
    groups = [
        Group(
            problem=rows[0].key,
            category=rows[0].category,
            title=rows[0].title,
            tree_count=len({row.root for row in rows if row.in_tree}),
            resource_count=len({row.root for row in rows if not row.in_tree}),
            namespace_count=len({row.namespace for row in rows} - {""}),
            warning_count=len({row.root for row in rows if row.warning}),
            began=min(row.first_seen for row in rows),
            occurrences=rows,
        )
        for rows in _by_problem(cluster, [key] if key else None, namespaces).values()
        if category in ("", rows[0].category)
    ]
    return sorted(groups, key=lambda group: group.sort_key)


def for_overview(problems: Sequence[Summary]) -> list[Summary]:
    """The largest problems, and some warnings and problems outside trees, in the given order."""
    outside = [each for each in problems if each.resource_count]
    warnings = [each for each in problems if each.warning_count and not each.resource_count]
    chosen = (*problems[:MAX_LARGEST], *outside[:MAX_OUTSIDE_TREES], *warnings[:MAX_WARNINGS])
    keys = {each.problem for each in chosen}
    return [each for each in problems if each.problem in keys]


def detailed(cluster: str, groups: Iterable[Group], most_roots: int) -> list[Problem]:
    """Add an example and some trees to each group. A problem that has cleared since is left out."""
    wanted = {group.problem: group for group in groups}
    if not wanted:
        return []
    listed = {
        key: heapq.nsmallest(most_roots + group.resource_count, group.occurrences)
        for key, group in wanted.items()
    }
    # A tree's cause is the better example, because it includes what the tree's resources report.
    examples = _examples(
        cluster, [next((row for row in rows if row.in_tree), rows[0]) for rows in listed.values()]
    )
    found = []
    for key in filter(examples.__contains__, wanted):
        group, example = wanted[key], examples[key]
        if problem_key(example) == key:
            group = replace(group, title=title_of(example))
        roots, resources = (
            [*dict.fromkeys(ResourceId.parse(r.root) for r in listed[key] if r.in_tree == in_tree)]
            for in_tree in (True, False)
        )
        found.append(Problem(**vars(group), example=example, roots=roots, resources=resources))
    return found


def cause_in(cluster: str, root: str, key: str) -> Cause | None:
    """A problem's current cause in one tree, or in another tree if that one has recovered."""
    rows = _by_problem(cluster, [key]).get(key, [])
    rows.sort(key=lambda row: (row.root != root, not row.in_tree, row.root))
    return _examples(cluster, rows[:1]).get(key)


def count(cluster: str) -> int:
    if masks_nodes(cluster):
        return len(_by_problem(cluster))
    return len({key for key, _ in select(ProblemOccurrence, cluster, "problem", totals="COUNT(*)")})


def tree_count(cluster: str, key: str) -> int:
    """How many trees have a problem. Trees in which its cause is masked are not counted."""
    rows = select_problems(cluster, "in_tree", problem=key)
    return sum(in_tree for (in_tree,), hidden_kind in rows if hidden_kind is None)


def most_common(cluster: str, roots: QuerySet[Any, Any]) -> tuple[str, int] | None:
    """The key of the problem that most of these trees have, and how many have it."""
    wanted = set(roots.values_list("root", flat=True))
    counts = {
        key: len({row.root for row in rows if not row.warning} & wanted)
        for key, rows in sorted(_by_problem(cluster).items())
    }
    return next(iter((+Counter(counts)).most_common(1)), None)


def key_of(category: Category, title: str) -> str:
    return codec.digest(f"{category} {title}")


def tier(category: str, only_warns: bool) -> int:
    """A sort key. Warnings and pauses can affect a whole kind, but must not outrank a failure."""
    if category == Category.UNREADABLE:
        return 2
    return int(only_warns or category == Category.PAUSED)


def _by_problem(
    cluster: str, keys: list[str] | None = None, namespaces: Sequence[str] = ()
) -> dict[str, list[_Occurrence]]:
    """Occurrences by problem key. Causes that are masked for the same kind become one problem."""
    columns = "in_tree, warning, root, namespace, first_seen, problem, category, title"
    # Masking changes keys, so it must come before the filter.
    equal = {} if keys is None or masks_nodes(cluster) else {"problem": keys}
    found: dict[str, list[_Occurrence]] = defaultdict(list)
    # These trees have a member in one of the namespaces, and their root elsewhere.
    rooted_elsewhere = set()
    if namespaces:
        members = select(CrossNamespaceMember, cluster, "root", namespace=list(namespaces))
        rooted_elsewhere = {root for (root,) in members}
    for values, hidden_kind in select_problems(cluster, columns, **equal):
        row = _Occurrence(*values)
        is_excluded = row.namespace not in namespaces and row.root not in rooted_elsewhere
        if namespaces and row.in_tree and is_excluded:
            continue
        if hidden_kind:
            title, category = hidden_statement(hidden_kind), Category.UNREADABLE
            key = key_of(category, title)
            row = row._replace(key=key, category=category.value, title=title)
        found[row.key].append(row)
    return found if keys is None else {key: found[key] for key in keys if key in found}


def _examples(cluster: str, rows: list[_Occurrence]) -> dict[str, Cause]:
    """The cause of each row, by the key of its problem."""
    flags, found = trees.kubectl_flags(cluster), {}
    roots = [row.root for row in rows]
    causes = {
        (root, key): (cause, hidden_kind)
        for (root, key, cause), hidden_kind in select_problems(
            cluster, "root, problem, cause", root=roots
        )
    }
    for row in rows:
        stored, hidden_kind = causes.get((row.root, row.key), ("", None))
        # A loop or a conflict can name other trees, so it is masked even with `whole_trees`.
        masks = masks_nodes(cluster) or (is_limited() and row.category in COUNTING)
        if stored and not hidden_kind and not (row.in_tree and masks):
            cause = codec.decode_cause(stored).revealing_only(
                lambda id: may_list(cluster, id.group_kind, id.namespace)
            )
            found[row.key] = cause_in_cluster(cause, flags)
        elif masks:
            found[row.key] = _masked_example(cluster, row)
    return found


def _masked_example(cluster: str, row: _Occurrence) -> Cause:
    """Read the cause from the masked tree, because even a visible cause can list hidden nodes."""
    whole = trees.containing(cluster, ResourceId.parse(row.root)) if row.in_tree else None
    causes = (*whole.tree.causes, *whole.tree.warnings) if whole else ()
    unknown = hidden_id(UNKNOWN_KIND, "")
    matching = (each for each in causes if problem_key(each) == row.key)
    return next(matching, None) or hidden_cause(unknown, Cause(unknown, Category.UNREADABLE, ""))
