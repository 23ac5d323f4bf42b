"""MCP's messages, for the tests that post them without the SDK's client."""

import json

HEADERS = {"Accept": "application/json, text/event-stream"}


def tool_call(name, arguments):
    params = {"name": name, "arguments": arguments}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


def post(client, url, body, **headers):
    return client.post(url, body, "application/json", headers=HEADERS | headers)


def answer_in(response):
    """The text of a tool's answer, and whether it is an error."""
    result = response.json()["result"]
    return result["content"][0]["text"], result["isError"]
