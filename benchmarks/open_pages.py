"""An open page without a browser. It asks of the server what live.js and page.js ask."""

import asyncio
import html
import json
import re
import time
from contextlib import suppress
from pathlib import Path

import aiohttp

from benchmarks.product import BROWSER_HEADERS

_LIVE_JS = (Path(__file__).parents[1] / "static/js/live.js").read_text("utf-8")
SILENCE, OLDEST_PAGE, COUNTS_DELAY = (
    int(re.findall(rf"const {name} = ([\d_]+);", _LIVE_JS)[0]) / 1000
    for name in ("SILENCE", "OLDEST_PAGE", "COUNTS_DELAY")
)
LONGEST_FETCH = 30


class OpenPage:
    def __init__(self, session: aiohttp.ClientSession, origin: str, path: str) -> None:
        self.fetches = self.failures = 0
        self.opened = asyncio.Event()
        self._session, self._origin, self._path = session, origin, path
        self._data: dict[str, str] = {}
        self._wanted = asyncio.Event()
        self._counts_timer: asyncio.TimerHandle | None = None
        self._fetched_at = 0.0

    async def run(self) -> None:
        """Until cancelled. After any failure it loads the page and connects again."""
        while True:
            with suppress(aiohttp.ClientError, TimeoutError):
                await self._fetch()
                await self._stay_connected()
            self.failures += 1
            await asyncio.sleep(1)

    # Pacing: when to fetch

    def _receive(self, message: dict[str, object]) -> None:
        changed = message.get("changed")
        if changed is None:
            self.opened.set()
            if str(message.get("version")) != self._data["version"]:
                self._update()
        elif changed == "counts":
            loop = asyncio.get_running_loop()
            self._counts_timer = self._counts_timer or loop.call_later(COUNTS_DELAY, self._update)
        elif changed != "pulse" or time.monotonic() - self._fetched_at > OLDEST_PAGE:
            self._update()

    def _update(self) -> None:
        if self._counts_timer:
            self._counts_timer.cancel()
        self._counts_timer = None
        self._wanted.set()

    async def _refresh(self) -> None:
        while await self._wanted.wait():
            self._wanted.clear()
            started = time.monotonic()
            await self._fetch()
            if self._wanted.is_set():
                await asyncio.sleep(time.monotonic() - started)

    # Transport

    async def _stay_connected(self) -> None:
        url = self._origin + self._data["socket"]
        async with self._session.ws_connect(url, origin=self._origin, compress=15) as socket:
            await socket.send_str(f'{{"follow": {self._data["follow"]}}}')
            tasks = [asyncio.create_task(job) for job in (self._listen(socket), self._refresh())]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
            finally:
                for task in tasks:
                    task.cancel()

    async def _listen(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        while (message := await socket.receive(SILENCE)).type is aiohttp.WSMsgType.TEXT:
            self._receive(json.loads(message.data))

    async def _fetch(self) -> None:
        url = self._origin + self._path
        async with (
            asyncio.timeout(LONGEST_FETCH),
            self._session.get(url, headers=BROWSER_HEADERS, raise_for_status=True) as reply,
        ):
            (tag,) = re.findall(r'<div id="app"[^>]*>', await reply.text("utf-8"))
        pairs = re.findall(r'data-([\w-]+)="([^"]*)"', tag)
        self._data = {name: html.unescape(value) for name, value in pairs}
        self._fetched_at = time.monotonic()
        self.fetches += 1
