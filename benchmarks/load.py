"""Open pages and a stream of changes, from another process so as not to delay the stopwatch."""

import asyncio
import multiprocessing
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection

import aiohttp

from benchmarks import objects
from benchmarks.access import Access
from benchmarks.changes import Stream
from benchmarks.open_pages import OpenPage
from benchmarks.stage import Figures, Stage

CHANGES_PER_SECOND = 50
TREE_PAGES, NAMESPACE_PAGES, OVERVIEWS = 15, 4, 1
"""In every twenty open pages."""
MAX_OPENING_SECONDS = 300


@contextmanager
def load(stage: Stage, pages: int, spare: int | None = None) -> Iterator[Figures]:
    """Changes every healthy tree but `spare`. The figures are filled in when the block ends."""
    twenties = pages // 20
    paths = [
        *map(objects.tree_page, stage.random.choices(stage.healthy, k=TREE_PAGES * twenties)),
        *map(objects.namespace_page, range(NAMESPACE_PAGES * twenties)),
        *["/c/test/"] * (OVERVIEWS * twenties),
    ]
    trees = [number for number in stage.healthy if number != spare]
    context = multiprocessing.get_context("spawn")
    here, there = context.Pipe()
    arguments = (there, Access.to(stage.server), stage.xpviz.url, paths, trees)
    process = context.Process(target=_main, args=arguments, daemon=True)
    process.start()
    there.close()
    figures: Figures = {}
    try:
        here.recv()
        yield figures
        here.send("stop")
        figures |= here.recv()
    finally:
        process.kill()
        process.join()


def _main(pipe: Connection, access: Access, url: str, paths: list[str], trees: list[int]) -> None:
    asyncio.run(_run(pipe, access, url, paths, trees))


async def _run(
    pipe: Connection, access: Access, url: str, paths: list[str], trees: list[int]
) -> None:
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_reader(pipe.fileno(), stopping.set)
    async with (
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as web,
        access.session() as cluster,
        asyncio.TaskGroup() as group,
    ):
        pages, tasks = [OpenPage(web, url, path) for path in paths], []
        async with asyncio.timeout(MAX_OPENING_SECONDS):
            for page in pages:
                tasks.append(group.create_task(page.run()))
                await page.opened.wait()
        pipe.send("open")
        stream, started = Stream(cluster, trees), time.monotonic()
        before = sum(page.fetches for page in pages)
        await stream.run(CHANGES_PER_SECOND, stopping)
        seconds = time.monotonic() - started
        figures = {
            "pages": len(pages),
            "changes_per_second": stream.written / seconds,
            "fetches_per_second": (sum(page.fetches for page in pages) - before) / seconds,
            "page_failures": sum(page.failures for page in pages),
        }
        for task in tasks:
            task.cancel()
        await stream.repair_all()
        pipe.send(figures)
