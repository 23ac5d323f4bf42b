import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.test import Client

from xpviz.cli.main import main
from xpviz.cli.server import Server, ServerError


@pytest.fixture
def command(capfd):
    """Runs a command in this process: its exit status, output and errors."""

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit:
            status = exit.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def served(db, command, monkeypatch):
    """Runs a command with --server against the test's database, with no socket between them."""
    client = Client(headers={"Host": "localhost"})

    def request(_server, path, query, _seconds):
        given = {name: value for name, value in query.items() if value not in (None, "")}
        reply = client.get(f"/api/v1/{path}", given)
        if reply.status_code != 200:
            raise ServerError(str(reply.json()["detail"]), reply.status_code)
        return reply.content

    monkeypatch.setattr(Server, "_request", request)
    return lambda *arguments: command(*arguments, "--server", "http://localhost")


@pytest.fixture
def stub():
    """A server for the replies that xpviz would not send. `replies` are used up in order."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append((self.path, self.headers.get("Authorization")))
            is_state = self.path.endswith("/clusters/c")
            status, body, *headers = (200, server.state) if is_state else server.replies.pop(0)
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies, server.state = [], [], {"name": "c", "state": "live"}
        server.flags = ["--server", f"http://127.0.0.1:{server.server_port}", "--cluster", "c"]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
