"""Stores which trees have which problems."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

from xpviz.core.building import masking
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import without_numbers
from xpviz.core.tree.causes import Category, Cause
from xpviz.store import codec, topics
from xpviz.store.bulk import Values, chunks
from xpviz.store.models import ProblemOccurrence, ProblemSource
from xpviz.store.queries.problems import problem_key
from xpviz.store.rewriting import move_alerts
from xpviz.watcher.writing.batch import Batch
from xpviz.watcher.writing.history import Records, Trees
from xpviz.watcher.writing.observations import FoundProblem, Observation, Sources


def write_problems(batch: Batch, trees: Trees, records: Records, withdrawn: bool = False) -> None:
    table = batch.table(ProblemOccurrence)
    stored = table.find("root", trees, "problem", "first_seen", "warning", in_tree=True)
    known = {(row["root"], row["problem"]): row["first_seen"] for row in stored}
    found: dict[tuple[str, str], tuple[Values, Sources]] = {}
    problems: dict[str, dict[str, FoundProblem]] = defaultdict(dict)
    for tree in filter(None, trees.values()):
        for cause in (*tree.causes, *tree.warnings):
            key = (str(tree.root.id), problem_key(cause))
            # Work in progress is not a problem.
            if cause.category is not Category.IN_PROGRESS and key not in found:
                row = occurrence_row(batch, tree.root.id, cause, known.get(key))
                row |= {"in_tree": True, "warning": cause not in tree.causes}
                found[key] = row, as_sources(masking.sources_of(tree, cause))
                problems[key[0]][key[1]] = FoundProblem(cause, row["warning"], found[key][1])
    if found.keys() != known.keys():
        batch.topics.add(topics.COUNTS)
    lost = [row["id"] for row in stored if (row["root"], row["problem"]) not in found]
    new_keys = _changed_keys(lost, found, known) if lost and batch.unwatched else {}
    replace_occurrences(batch, stored, list(found.values()))
    before = {(row["root"], row["problem"], row["warning"]) for row in stored}
    after = {(*key, row["warning"]) for key, (row, _) in found.items()}
    differing = {root for root, _, _ in before ^ after}
    if batch.unwatched and not batch.baseline:
        # A tree that -n left out has come back with no stored problems, and with an incident.
        differing.update(map(str, trees))
    for root, now in trees.items() if differing else ():
        if str(root) in differing:
            labels = records[root].labels if root in records else {}
            observation = Observation(
                root, True, problems[str(root)], now, labels, new_keys, withdrawn
            )
            batch.observations.append(observation)
    for old_key, new_key in new_keys.items():
        if not ProblemOccurrence.objects.filter(cluster=batch.cluster, problem=old_key).exists():
            move_alerts(batch.cluster, old_key, new_key)


def _changed_keys(
    lost: list[int],
    found: Mapping[tuple[str, str], tuple[Values, Sources]],
    known: Container[tuple[str, str]],
) -> dict[str, str]:
    """After an upgrade, one fault may have another key. Keep its age, and map old keys to new."""
    new = {_identity(row): row for key, (row, _) in found.items() if key not in known}
    new_keys = {}
    for ids in chunks(lost) if new else ():
        for old in ProblemOccurrence.objects.filter(id__in=ids).values():
            if row := new.get(_identity(dict(old))):
                row["first_seen"] = min(row["first_seen"], old["first_seen"])
                new_keys[old["problem"]] = row["problem"]
    return new_keys


def _identity(row: Values) -> tuple[str, ResourceId, str]:
    cause = codec.decode_cause(row["cause"])
    return row["root"], cause.resource, without_numbers((cause.plain or cause).evidence)


def occurrence_row(
    batch: Batch, root: ResourceId, cause: Cause, first_seen: float | None
) -> Values:
    evidence = min(cause.since or batch.now, batch.now) if batch.unwatched else batch.now
    return {
        "root": str(root),
        "problem": problem_key(cause),
        "category": cause.category.value,
        "title": cause.problem,
        "first_seen": evidence if first_seen is None else first_seen,
        "cause": codec.encode(cause),
    }


def as_sources(ids: Iterable[ResourceId]) -> Sources:
    return list(dict.fromkeys((str(id.group_kind), id.namespace) for id in ids))


def replace_occurrences(
    batch: Batch, old: Sequence[Values], new: Sequence[tuple[Values, Sources]]
) -> None:
    """Delete the `old` rows and insert the `new` ones, each with its sources."""
    occurrences, sources = batch.table(ProblemOccurrence), batch.table(ProblemSource)
    sources.delete(old, by="occurrence_id")
    occurrences.delete(old)
    occurrences.insert([row for row, _ in new])
    inserted = occurrences.find("root", (row["root"] for row, _ in new), "problem", "in_tree")
    ids = {_key(row): row["id"] for row in inserted}
    sources.insert(
        [
            {
                "occurrence_id": ids[_key(row)],
                "position": position,
                "source_kind": kind,
                "source_namespace": namespace,
            }
            for row, pairs in new
            for position, (kind, namespace) in enumerate(pairs)
        ]
    )


def _key(row: Values) -> tuple[str, str, bool]:
    return row["root"], row["problem"], row["in_tree"]
