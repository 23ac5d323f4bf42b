"""A loopback proxy in front of an `ApiServer`, for the faults that a real one will not produce."""

import contextlib
import http.client
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_RELAYED = ("Content-Type", "ETag", "Retry-After")


class FaultProxy:
    """Use as `with FaultProxy(apiserver) as proxy`, and give `proxy.url` to `kubeconfig`."""

    def __init__(self, upstream):
        self.upstream, self.trust = upstream, upstream.trust()
        self.paths = []
        self.callers = []
        """The address that each of `paths` came from."""
        self._noting = threading.Lock()
        self.relayed = bytearray()
        """Every byte of every reply."""
        self.intercept = lambda path, headers: None
        """May change the headers, or return (status, headers, body) to answer instead."""
        self.watches = set()
        """The open ones."""
        self.asked_watches = set()
        """Also those that are still on their way to the server."""
        self.mutes_new_watches = False
        self.drops_events_of = None
        """Watches whose path holds this open and end as they should, and carry nothing."""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.request_queue_size = 512
        self._server.server_bind()
        self._server.server_activate()
        self._server.proxy = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self.cut()

    def watching(self, part):
        return [watch for watch in list(self.watches) if part in watch.path]

    def note(self, path, caller):
        with self._noting:
            self.paths.append(path)
            self.callers.append(caller)

    def count(self, part):
        return sum(part in path for path in list(self.paths))

    def reset(self):
        self.intercept, self.mutes_new_watches = lambda path, headers: None, False
        self.drops_events_of = None

    def silence(self, part=""):
        """Watches stay open and carry nothing more, as when a NAT forgets them."""
        for watch in list(self.asked_watches):
            if part in watch.path:
                watch.silent = True

    def cut(self, part=""):
        """Open watches break off in mid-stream."""
        for watch in self.watching(part):
            self.watches.discard(watch)
            for end in watch.ends:
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(end, socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    silent = False

    def handle(self):
        with contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()

    def do_GET(self):
        proxy = self.server.proxy
        if "watch=true" in self.path:
            proxy.asked_watches.add(self)
        try:
            self._relay()
        finally:
            proxy.asked_watches.discard(self)
            proxy.watches.discard(self)

    def _relay(self):
        proxy, headers = self.server.proxy, dict(self.headers)
        proxy.note(self.path, self.client_address)
        headers.pop("Accept-Encoding", None)
        if answer := proxy.intercept(self.path, headers):
            status, extra, body = answer
            self._reply(status, extra, [body])
            return
        server = proxy.upstream
        upstream = http.client.HTTPSConnection("127.0.0.1", server.port, context=proxy.trust)
        with contextlib.closing(upstream):
            upstream.request("GET", self.path, headers=headers)
            self.ends = (self.connection, upstream.sock)
            reply = upstream.getresponse()
            if "watch=true" in self.path and reply.status == 200:
                if proxy.mutes_new_watches:
                    self.silent = True
                proxy.watches.add(self)
            kept = {name: value for name in _RELAYED if (value := reply.getheader(name))}
            self._reply(reply.status, kept, iter(lambda: reply.read1(65536), b""))

    def _reply(self, status, headers, chunks):
        self.send_response(status)
        for name, value in {**headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        if status == 304:
            return
        for chunk in chunks:
            part = self.server.proxy.drops_events_of
            if not self.silent and not (part and part in self.path and "watch=true" in self.path):
                self.server.proxy.relayed += chunk
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        if self.silent:
            self.close_connection = True
            self.rfile.read()
        else:
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass
