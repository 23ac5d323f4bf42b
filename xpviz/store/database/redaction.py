"""Redacting stored rows again, after the rules or the secret key have changed."""

import base64
import logging
import re
import zlib
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

import orjson
from django.apps import apps
from django.conf import settings
from django.db import connection

from xpviz.core.building.secret_tracker import hidden_in_manifest
from xpviz.core.redaction import MASK, Redactor, randomness
from xpviz.core.redaction.diffs import mask_diff
from xpviz.core.redaction.known_secrets import (
    MAX_SECRET_LENGTH,
    MIN_SECRET_LENGTH,
    KnownSecrets,
    hide_all,
    is_shared,
)
from xpviz.core.tree.changes import ChangeData, ChangeType
from xpviz.store.codec import as_json
from xpviz.store.database import space
from xpviz.store.models import (
    Change,
    Cluster,
    CurrentTree,
    IncidentMember,
    NodeVersion,
    OperationRun,
    PastManifest,
    Resource,
)
from xpviz.store.models.cluster import present_redaction
from xpviz.store.rewriting import (
    UNCOMPARABLE,
    Redactors,
    each_row,
    empty_log,
    rewrite,
    save,
    save_manifest,
)

log = logging.getLogger(__name__)

# The ways in which a value can be delimited in a message.
_WORDS = (
    re.compile(r"\S++"),
    re.compile(r"[^\s\"'`\\]++"),
    re.compile(r"[^\s\"'`\\:=,;@()\[\]{}]++"),
    re.compile(r"(?<=[\"'`])[^\"'`\\\n]++"),
)


def outdated() -> list[str]:
    rows = Cluster.with_former.exclude(redaction=present_redaction())
    return list(rows.values_list("name", flat=True))


def redact_again(clusters: list[str]) -> None:
    """No watcher may write to these clusters meanwhile. If interrupted, it reruns at next start."""
    for cluster in clusters:
        log.info("Redacting the stored rows of %s again", cluster)
        _ClusterRedaction(cluster).run()
    if clusters:
        _vacuum()
        Cluster.with_former.filter(name__in=clusters).update(redaction=present_redaction())


class _ClusterRedaction:
    def __init__(self, cluster: str) -> None:
        self._cluster = cluster
        self._redactor = Redactor(settings.SECRET_KEY.encode())
        members = NodeVersion.objects.filter(cluster=cluster).exclude(root="")
        self._roots: dict[str, str] = dict(members.values_list("rid", "root").distinct())
        self._random_secrets = KnownSecrets()
        self._secrets_by_root: dict[str, KnownSecrets] = defaultdict(KnownSecrets)
        self._masks_by_root: dict[str, set[str]] = defaultdict(set)
        """The masks in stored rows. Only the digests of their values are known."""
        self._redact_cached = lru_cache(maxsize=20_000)(self._redact_text)

    def run(self) -> None:
        """Manifests are rewritten last, because they show which values to hide elsewhere."""
        resources = Resource.objects.filter(cluster=self._cluster)
        for row in each_row(resources):
            self._redactor.redact(orjson.loads(row.manifest))
            self._learn(row.rid, self._redactor.secrets, row.manifest)
        past = PastManifest.objects.filter(cluster=self._cluster)
        for row in each_row(past):
            source = zlib.decompress(row.compressed).decode()
            self._redactor.redact(orjson.loads(source))
            self._learn(row.rid, self._redactor.secrets, source)
        with_diffs = (ChangeType.SPEC, ChangeType.REPLACED)
        edits = Change.objects.filter(cluster=self._cluster, type__in=with_diffs)
        for row in each_row(edits, "-pk"):
            save(row, data=self._with_masked_diff(row.rid, row.data))
        for row in each_row(IncidentMember.objects.filter(cluster=self._cluster)):
            for column in ("change", "remedy"):
                if (copy := getattr(row, column)) and copy.data.diff:
                    data = self._with_masked_diff(row.root, copy.data)
                    save(row, **{column: replace(copy, data=data)})
        # A secret found in one row may be in the title of an earlier row, so allow two passes.
        for _ in range(2):
            count = sum(len(values.masks) for values in self._secrets_by_root.values())
            rewrite(self._cluster, Redactors(self._redact_cached, self._hide_known))
            if count == sum(len(values.masks) for values in self._secrets_by_root.values()):
                break
        for row in each_row(resources):
            manifest = self._redact_manifest(row.rid, row.manifest).decode()
            save_manifest(row, manifest, digest=UNCOMPARABLE)
        for row in each_row(past):
            redacted = self._redact_manifest(row.rid, zlib.decompress(row.compressed))
            save(row, compressed=zlib.compress(redacted))
        self._redact_other_columns()

    def _with_masked_diff(self, id: str, data: ChangeData) -> ChangeData:
        known = KnownSecrets(self._secrets_by_root[self._root_of(id)].masks)
        diff = mask_diff(data.diff or [], known, self._redactor.digest)
        self._learn(id, known.masks, " ".join(diff))
        return replace(data, diff=diff)

    def _root_of(self, id: str) -> str:
        return self._roots.get(id, id)

    def _learn(self, id: str, values: dict[str, str], stored: str = "") -> None:
        if values:
            self._secrets_by_root[self._root_of(id)].add(values)
            self._random_secrets.add(
                {value: values[value] for value in values if randomness.is_random(value)}
            )
        if masks := MASK.findall(stored):
            self._masks_by_root[self._root_of(id)].update(masks)

    def _secrets_for(self, id: str) -> list[KnownSecrets]:
        own = self._secrets_by_root.get(self._root_of(id))
        return [known for known in (own, self._random_secrets) if known]

    def _hide_known(self, text: str, about: str) -> str:
        return hide_all(self._secrets_for(about), text)

    def _redact_text(self, text: str, about: str) -> str:
        self._learn_from_digests(text, about)
        redacted: str = self._redactor.redact({"message": text})["message"]
        self._learn(about, self._redactor.secrets)
        return self._hide_known(redacted, about)

    def _learn_from_digests(self, text: str, about: str) -> None:
        """Learn each word of `text` whose digest matches a mask in the tree's manifests."""
        if not (masks := self._masks_by_root.get(self._root_of(about))):
            return
        digest = self._redactor.digest
        words = {word for pattern in _WORDS for word in pattern.findall(text)}
        for word in words | {word.rstrip(".,:;)") for word in words}:
            if (
                MIN_SECRET_LENGTH <= len(word) <= MAX_SECRET_LENGTH
                and is_shared(word)
                and not word.isspace()
            ):
                encoded = base64.b64encode(word.encode()).decode()
                if digest(word) in masks or (
                    randomness.is_unusual(word) and digest(encoded) in masks
                ):
                    self._learn(about, self._redactor.masks_of([word]))

    def _redact_manifest(self, id: str, source: str | bytes) -> bytes:
        fields = self._redactor.redact(orjson.loads(source))
        self._learn_from_digests(orjson.dumps(fields.get("status")).decode(), id)
        return hidden_in_manifest(orjson.dumps(fields), self._secrets_for(id))

    def _redact_search(self, words: str, about: str) -> str:
        """External names are indexed in lower case."""
        values = self._secrets_by_root.get(self._root_of(about))
        for value, mask in values.masks.items() if values else ():
            words = words.replace(value.lower(), mask) if randomness.is_random(value) else words
        return words

    def _redact_other_columns(self) -> None:
        for tree in each_row(CurrentTree.objects.filter(cluster=self._cluster)):
            labels = {key: self._hide_known(value, "") for key, value in tree.labels.items()}
            save(tree, search=self._redact_search(tree.search, tree.root), labels=labels)
        replaced = OperationRun.objects.filter(cluster=self._cluster).exclude(manifest="")
        for run in each_row(replaced):
            fields = orjson.dumps(self._redactor.redact(orjson.loads(run.manifest)))
            save(run, manifest=hidden_in_manifest(fields, self._secrets_for("")).decode())
        row = Cluster.with_former.get(name=self._cluster)
        columns = ("trouble", "unreadable", "integrations")
        messages = {name: as_json(getattr(row, name)) for name in columns}
        save(row, **self._redactor.redact(messages))


def _vacuum() -> None:
    """Both databases keep a row's old content in free space until they reuse that space."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            space.enable_incremental_vacuum()
        else:
            for model in apps.get_app_config("store").get_models():
                cursor.execute(f'VACUUM (FULL, ANALYZE) "{model._meta.db_table}"')
    empty_log()
