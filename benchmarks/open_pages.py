"""An open page without a browser. It asks of the server what live.js and page.js ask."""

import asyncio
import html
import json
import re
from contextlib import suppress
from pathlib import Path

import aiohttp

from benchmarks.product import BROWSER_HEADERS

_LIVE_JS = (Path(__file__).parents[1] / "static/js/live.js").read_text("utf-8")
SILENCE = int(re.findall(r"const SILENCE = ([\d_]+);", _LIVE_JS)[0]) / 1000
MAX_FETCH_SECONDS = 30


class OpenPage:
    def __init__(self, session: aiohttp.ClientSession, origin: str, path: str) -> None:
        self.fetches = self.failures = 0
        """`fetches` counts each new HTML of the page, whether fetched or sent over the socket."""
        self.opened = asyncio.Event()
        self._session, self._origin, self._path = session, origin, path

    async def run(self) -> None:
        """Until cancelled. After any failure it loads the page and connects again."""
        while True:
            with suppress(aiohttp.ClientError, TimeoutError):
                await self._stay_connected(await self._fetch())
            self.failures += 1
            await asyncio.sleep(1)

    async def _stay_connected(self, data: dict[str, str]) -> None:
        url = self._origin + data["socket"]
        async with self._session.ws_connect(url, origin=self._origin, compress=15) as socket:
            await socket.send_json(self._subscription(data))
            while (received := await socket.receive(SILENCE)).type is aiohttp.WSMsgType.TEXT:
                message = json.loads(received.data)
                if "version" in message:
                    self.opened.set()
                elif "fetch" in message:
                    await socket.send_json(self._subscription(await self._fetch()))
                elif message.get("url") == self._path:
                    self.fetches += 1

    def _subscription(self, data: dict[str, str]) -> dict[str, object]:
        same = {name: data[name] for name in ("counts", "position", "version")}
        return {"follow": json.loads(data["follow"]), "page": self._path, **same}

    async def _fetch(self) -> dict[str, str]:
        url = self._origin + self._path
        async with (
            asyncio.timeout(MAX_FETCH_SECONDS),
            self._session.get(url, headers=BROWSER_HEADERS, raise_for_status=True) as reply,
        ):
            (tag,) = re.findall(r'<div id="app"[^>]*>', await reply.text("utf-8"))
        self.fetches += 1
        pairs = re.findall(r'data-([\w-]+)="([^"]*)"', tag)
        return {name: html.unescape(value) for name, value in pairs}
