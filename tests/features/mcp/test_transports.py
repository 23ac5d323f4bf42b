"""The SDK's client, against real processes. It is imported late, because that is slow."""

import asyncio
import json
import os
import signal
import sys

import psutil
import pytest

from tests.features.mcp.test_tools import SHOP, broken_shop
from tests.support.server import Server, eventually
from xpviz.features.mcp.tools import TOOLS


@pytest.fixture
def dump(tmp_path):
    path = tmp_path / "dump.json"
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": broken_shop()}))
    return path


def on_stdio(*arguments, **env):
    from mcp import StdioServerParameters

    arguments = ["-m", "xpviz", "mcp", *map(str, arguments)]
    return StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | env)


def check(server, mode="auto", before_closing=lambda: None):
    from mcp import Client

    async def talk():
        async with Client(server, mode=mode) as client:
            asked = [await client.call_tool("why", {"target": name}) for name in ("shop", "shopp")]
            tools = (await client.list_tools()).tools
            before_closing()
            return tools, *asked

    tools, found, mistaken = asyncio.run(talk())
    assert [tool.name for tool in tools if tool.annotations.read_only_hint] == list(TOOLS)
    assert all(each["type"] for tool in tools for each in tool.input_schema["properties"].values())
    assert not found.is_error
    assert "BucketAlreadyExists" in found.content[0].text
    assert len(found.model_dump_json()) < 4000
    assert mistaken.is_error
    assert SHOP in mistaken.content[0].text


def test_a_file_is_answered_on_stdio_and_a_signal_leaves_nothing_behind(dump, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    env = {"TMPDIR": str(temporary), "XPVIZ_DATA_DIR": str(tmp_path / "data")}

    def hang_up():
        assert list(temporary.glob("*/xpviz.sqlite3"))
        (process,) = (p for p in psutil.Process().children() if str(dump) in p.cmdline())
        process.send_signal(signal.SIGHUP)
        eventually(lambda: not list(temporary.iterdir()))

    check(on_stdio("-f", dump, **env), "legacy", hang_up)
    assert set(tmp_path.rglob("*")) == {dump, temporary}


def test_a_server_under_a_path_is_asked_over_http_and_through_stdio(dump):
    env = os.environ | {"XPVIZ_PUBLIC_URL": "http://localhost/tools/xpviz"}
    with Server("-f", dump, env=env) as server:
        for mode in ("auto", "legacy"):
            check(f"{server.url}/tools/xpviz/mcp", mode)
        check(on_stdio("--server", f"{server.url}/tools/xpviz"))
