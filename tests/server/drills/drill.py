"""`xpviz serve` under a fault. Each drill checks three things.

During it, pages answer and say what is stale. After it, they equal a fresh read of the cluster.
And what was recorded before it reads the same. `REAL_WAITS=1` keeps the product's own waits.
"""

import asyncio
import contextlib
import html
import itertools
import json
import os
import re
import time

from tests.sources.cluster.objects import BROKEN, QUEUE, READY, compose, config_map, id_of, managed
from tests.support.apiserver import Refused
from tests.support.paths import ROOT
from tests.support.server import Server, eventually
from xpviz.core.fields.managers import without_managers
from xpviz.core.graph.reader import Thresholds
from xpviz.core.redaction import Redactor
from xpviz.render.schemas import tree_document
from xpviz.sources.cluster.credentials import find_credential_source
from xpviz.sources.one_shot import read_cluster

KEY = "the key of every drill"
HASTE = {
    "credentials.REREAD_FILES": 0.5,
    "grace": 0.5,
    "longest_delay": 0.5,
    "longest_delay_when_forbidden": 0.5,
    "failure_timeout": 2,
    "discovery": 0.5,
    "discovery_retry": 0.2,
}
REAL_WAITS = bool(os.environ.get("REAL_WAITS"))
SECONDS = 200 if REAL_WAITS else 90
PAGES = ("", "trees", "problems", "timeline", "compositions", "packages", "search?q=shop")

_serial = itertools.count()


class Drill:
    """Use as `with Drill(...) as drill`, then `with drill.fault() as cast` around each fault."""

    def __init__(self, server, ns, kubeconfig, data_dir, haste=None, scoped=True, faults=None):
        self.server, self.ns, self.served = server, ns, None
        self._namespaces = [ns] if scoped else []
        self._arguments = ["--kubeconfig", kubeconfig, "--data-dir", data_dir]
        self._arguments += ["-n", ns] if scoped else []
        self._env = os.environ | {
            "PYTHONPATH": str(ROOT),
            "HASTE": json.dumps({} if REAL_WAITS else HASTE | (haste or {})),
            "XPVIZ_SECRET_KEY": KEY,
            **(faults.env if faults else {}),
        }
        self._module = "tests.server.drills.faulty" if faults else "tests.server.drills.hasty"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.served.__exit__()

    def start(self, *more, ready=True):
        if self.served:
            self.served.__exit__()
        self.served = Server(
            *self._arguments, *more, env=self._env, ready=ready, module=self._module
        )

    def api(self, path=""):
        return self.served.api(f"test/{path}".rstrip("/"))

    def health(self, manifest):
        tree = self.api(f"trees/{id_of(manifest)}")
        return tree and tree["health"]

    @contextlib.contextmanager
    def fault(self, kind=QUEUE, version="v1"):
        """Gives a `Cast` with some history. The block breaks things, disturbs it, and repairs."""
        cast = Cast(self.server, self.ns, kind, version)
        self.await_truth()
        for status, health in ((BROKEN, "failing"), (READY, "healthy")):
            self.server.patch_status(cast.changed, status)
            self.until(lambda health=health: self.health(cast.shop) == health)
        recorded = self._timeline()
        moments = [entry["at"] for entry in recorded if entry["tree"] == id_of(cast.shop)][:2]
        past = self._past(cast, moments)
        assert {tree["health"] for tree in past} == {"healthy", "failing"}

        yield cast

        self.await_truth()
        assert "notice-stale" not in self.served.get("/c/test/")[1]
        timeline = self._timeline()
        assert [entry for entry in recorded if entry not in timeline] == []
        assert self._past(cast, moments) == past
        news = {entry["resource"] for entry in timeline if entry not in recorded}
        assert news >= {id_of(cast.changed), id_of(cast.doomed)}
        cast.clear()

    def says_stale(self, cast, why):
        """Every page has the last known state, and says that it is stale and why."""
        self.until(lambda: re.search(why, self.api()["reason"] or ""))
        for page in self._pages(cast):
            assert 'data-state="stale"' in page
            assert "This page shows the cluster as it was at" in page
            assert re.search(why, page, re.IGNORECASE)
        assert self.api()["state"] == "stale"
        tree = self.api(f"trees/{id_of(cast.shop)}")
        assert (tree["health"], tree["watched"]) == ("healthy", False)

    def says_unreadable(self, cast, why):
        """Every page says that a kind cannot be read, and its objects are unknown, not gone."""

        def message():
            return next(
                (u["message"] for u in self.api()["unreadable"] if u["kind"] == cast.kind), ""
            )

        self.until(lambda: why in message() and self.health(cast.changed) == "unknown")
        overview, *others = self._pages(cast)
        assert why in overview
        assert all("cannot be read" in page for page in others)

    def until(self, check):
        # Each look costs the server a request.
        return eventually(lambda: check() or time.sleep(0.1), SECONDS)

    def await_truth(self):
        """Wait until the API gives the trees and manifests that `xpviz trace` would read now."""
        deadline = time.monotonic() + SECONDS
        self.until(lambda: self.api()["state"] == "live")
        while True:
            fresh = asyncio.run(self._fresh_read())
            if not (wrong := list(_differences(self._shown(fresh["manifests"]), fresh))):
                break
            assert time.monotonic() < deadline, "\n".join(wrong)
            time.sleep(0.3)
        self.until(lambda: (self.api()["state"], self.api()["unreadable"]) == ("live", []))

    async def _fresh_read(self):
        login = find_credential_source(str(self.server.kubeconfig()), None)
        redactor = Redactor(KEY.encode())
        async with read_cluster(login, self._namespaces, redactor, Thresholds()) as reading:
            trees = await reading.trees()
        held = reading.cache.manifests
        members = (node.id for tree in trees for node in tree.nodes)
        documents = (tree_document(tree, reading.now, "test") for tree in trees)
        return {
            "trees": {document["root"]: _timeless(document) for document in documents},
            "manifests": {
                str(id): held.get(id) and without_managers(json.loads(held[id])) for id in members
            },
        }

    def _shown(self, ids):
        roots = [item["root"] for item in self.api("trees?limit=1000")["items"]]
        return {
            "trees": {root: _timeless(self.api(f"trees/{root}")) for root in roots},
            "manifests": {id: (self.api(f"resources/{id}") or {}).get("manifest") for id in ids},
        }

    def _pages(self, cast):
        for path in (*PAGES, f"ns/{self.ns}", f"tree/{id_of(cast.shop)}"):
            status, page = self.served.get(f"/c/test/{path}")
            assert status == 200, path
            yield html.unescape(page)

    def _timeline(self):
        entries, path = [], f"timeline?namespace={self.ns}&limit=1000"
        while page := self.api(f"{path}&offset={len(entries)}")["items"]:
            entries += page
        return entries

    def _past(self, cast, moments):
        return [self.api(f"trees/{id_of(cast.shop)}?at={moment}") for moment in moments]


class Cast:
    """Objects for one fault, of which some will change, go, come, or be made again."""

    def __init__(self, server, ns, kind, version):
        self._server, self._ns, self._suffix = server, ns, next(_serial)
        self.kind = kind
        self.changed, self.doomed, self.reborn, self.newcomer = (
            managed(f"{name}-{self._suffix}", ns, kind=kind)
            | {"apiVersion": f"{kind.partition('.')[2]}/{version}"}
            for name in ("changed", "doomed", "reborn", "newcomer")
        )
        self.settings = config_map(f"settings-{self._suffix}", ns)
        self.shop = compose(server, f"shop-{self._suffix}", ns, self.changed, self.settings)
        server.create_all([self.doomed, self.reborn])

    def disturb(self):
        server = self._server
        server.patch_status(self.changed, BROKEN)
        server.patch(self.settings, {"data": {"level": "debug"}})
        server.delete(self.doomed)
        server.delete(self.reborn)
        server.create_all([self.reborn, self.newcomer])

    def clear(self):
        for manifest in (self.shop, self.changed, self.settings, self.reborn, self.newcomer):
            with contextlib.suppress(Refused):
                self._server.delete(manifest)


def _timeless(tree):
    """What a read with no history can know. A cause's summary counts the seconds."""
    if tree is None:
        return None
    # The fresh read has a kubeconfig of its own, and may name none in its commands.
    tree = json.loads(re.sub(r" --(context|kubeconfig) [\w/.-]+", "", json.dumps(tree)))
    for cause in tree["causes"]:
        cause["next"] = re.sub(r"\AThe trouble began .*\n", "", cause["next"] or "")
    kept = {name: tree[name] for name in ("health", "edges", "links")}
    for name in ("nodes", "dependencies"):
        # The API adds fields of its own, which are empty for somebody who may see everything.
        kept[name] = [{key: value for key, value in node.items() if value} for node in tree[name]]
    for name in ("causes", "warnings"):
        kept[name] = [
            {**cause, "summary": re.sub(r"\d+", "", cause["summary"])} for cause in tree[name]
        ]
    return kept


def _differences(shown, fresh, path=""):
    if isinstance(shown, list) and isinstance(fresh, list):
        shown, fresh = dict(enumerate(shown)), dict(enumerate(fresh))
    if isinstance(shown, dict) and isinstance(fresh, dict):
        for key in shown | fresh:
            yield from _differences(shown.get(key, ...), fresh.get(key, ...), f"{path} {key}")
    elif shown != fresh:
        yield f"{path}: shows {shown!r:.200}, where a fresh read has {fresh!r:.200}"
