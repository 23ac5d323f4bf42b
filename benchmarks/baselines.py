"""What the API server and kubectl take, for the targets to be multiples of."""

import asyncio
import subprocess
import time
from contextlib import suppress
from statistics import median

import aiohttp
import orjson

from benchmarks import objects
from benchmarks.access import Access
from benchmarks.memory import Meter
from benchmarks.stage import Figures, Stage
from tests.support.apiserver import CROSSPLANE_KINDS, plural_of, program

EVERYTHING = "managed,composite,deployments,services,configmaps"
PAGE = 500
GETS_PER_ROUND = 7
WARMING_TRIES = 3


def get_one(stage: Stage) -> Figures:
    def get(number: int) -> float:
        where = ("-n", objects.namespace(number))
        return _kubectl(stage, 1, "apps.example.org", f"app-{number}", *where)[0]

    get(0)  # Fills kubectl's record of discovery.
    numbers = stage.random.choices(stage.healthy, k=GETS_PER_ROUND * stage.effort.rounds)
    return {"seconds": median(map(get, numbers))}


def get_all(stage: Stage) -> Figures:
    seconds, peak = _kubectl(stage, stage.size.objects, EVERYTHING, "-A")
    return {"seconds": seconds, "peak": peak}


def bare_list(stage: Stage) -> Figures:
    return {"seconds": time_list(stage, stage.size.idle_kinds, stage.effort.rounds)}


def time_list(stage: Stage, idle_kinds: int, rounds: int) -> float:
    """The median, after one list that fills the server's caches."""
    access, paths = Access.to(stage.server), _paths(idle_kinds)

    async def once() -> float:
        started = time.monotonic()
        async with access.session() as session:
            counts = await asyncio.gather(*(_count(session, path) for path in paths))
        assert sum(counts) >= stage.size.objects, f"listed only {sum(counts)} objects"
        return time.monotonic() - started

    for _ in range(WARMING_TRIES):
        # The first list of a kind can time out while the server fills its cache.
        with suppress(aiohttp.ClientResponseError):
            asyncio.run(once())
            break
    return median(asyncio.run(once()) for _ in range(rounds))


def _paths(idle_kinds: int) -> list[str]:
    config = f"ClusterProviderConfig.{objects.FAMILY}"
    kinds = (objects.APP, *objects.MANAGED_KINDS, config, *objects.idle(idle_kinds))
    versions = dict.fromkeys(kinds, "v1") | {k: v for k, (v, _) in CROSSPLANE_KINDS.items()}
    paths = ["/apis/apps/v1/deployments", "/api/v1/services", "/api/v1/configmaps"]
    for kind, version in versions.items():
        name, _, group = kind.partition(".")
        paths.append(f"/apis/{group}/{version}/{plural_of(name)}")
    return paths


async def _count(session: aiohttp.ClientSession, path: str) -> int:
    count, query = 0, {"limit": str(PAGE)}
    while True:
        async with session.get(path, params=query, raise_for_status=False) as reply:
            body = await reply.read()
        if reply.status == 429:  # The server's cache of this kind is still filling.
            await asyncio.sleep(0.2)
            continue
        reply.raise_for_status()
        page = orjson.loads(body)
        count += len(page["items"])
        if not (token := page["metadata"].get("continue")):
            return count
        query["continue"] = token


def _kubectl(stage: Stage, expected: int, *arguments: str) -> tuple[float, float]:
    """Seconds for the whole process, and its peak memory."""
    options = (f"--kubeconfig={stage.kubeconfig}", f"--cache-dir={stage.server.folder / 'cache'}")
    command = [program("kubectl"), *options, "get", *arguments]
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        meter = Meter(process.pid)
        listing, _ = process.communicate()
    seconds = time.monotonic() - started
    meter.stop()
    assert process.returncode == 0, f"kubectl get {arguments[0]} failed"
    assert listing.count("app-") >= expected, f"kubectl listed too few {arguments[0]}"
    return seconds, meter.peak()
