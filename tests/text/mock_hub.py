"""A small model hub and a SOCKS5 proxy, both on loopback."""

import hashlib
import select
import socket
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c" * 40
CONTENT = {"weights.bin": bytes(range(256)) * 1600, "vocab.txt": b"[UNK]\nowl\n"}
_REFUSALS = {
    "gated": (401, {"X-Error-Code": "GatedRepo"}),
    "bad-token": (401, {"X-Error-Message": "Invalid credentials in Authorization header"}),
    "unknown": (401, {"X-Error-Code": "RepoNotFound"}),
    "busy": (503, {}),
}


class Hub(BaseHTTPRequestHandler):
    """`server.fault` names how it misbehaves. It keeps every request in `server.requests`."""

    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        body, server = self.answer(), self.server
        cut = server.cuts.pop(0) if server.cuts and len(body) > 1000 else None
        self.wfile.write((body[::-1] if server.fault == "garbled" else body)[:cut])
        if cut and server.fault == "stalled":
            server.closing.wait()

    def answer(self):
        server, fault = self.server, self.server.fault
        server.requests.append((self.command, self.path, self.headers))
        if fault == "silent" or (fault == "slow" and len(server.requests) <= 2):
            server.closing.wait(None if fault == "silent" else server.delay)
        content = server.content.get(self.path.rpartition("/")[2])
        if content is None:
            return self.reply(404, {"X-Error-Code": "EntryNotFound"})
        if fault in _REFUSALS:
            return self.reply(*_REFUSALS[fault])
        if server.limited.get(self.command):
            server.limited[self.command] -= 1
            return self.reply(429, {"Retry-After": "1"})
        about = {"X-Repo-Commit": server.commit, "ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
        if fault in ("renamed", "stored-elsewhere") and not self.path.startswith("/moved"):
            if fault == "renamed":
                return self.reply(307, {"Location": f"/moved{self.path}"})
            linked = {"X-Linked-Etag": about["ETag"], "X-Linked-Size": len(content)}
            return self.reply(302, {"Location": f"/moved{self.path}", **about, **linked})
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * (fault != "no-ranges")
        length = None if fault == "no-length" else len(content) - start
        self.reply(206 if start else 200, {} if fault == "portal" else about, length)
        return content[start:]

    def reply(self, status, headers, length=0):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": length}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        return b""

    def log_message(self, *_):
        pass


class Socks(socketserver.StreamRequestHandler):
    """Carries connections to the mock hub and nowhere else, noting each in `server.requests`."""

    rbufsize = 0

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        self.server.requests.append(self.request.recv(512))
        if self.server.fault:
            self.wfile.write(b"\5\4\0\1" + bytes(6))  # host unreachable
            return
        with socket.create_connection(self.server.hub) as far:
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            other = {self.request: far, far: self.request}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@contextmanager
def serving(handler, **fields):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    vars(server).update(requests=[], fault=None, closing=threading.Event(), **fields)
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.closing.set()
        server.shutdown()
        server.server_close()


def mock_hub():
    return serving(Hub, content=dict(CONTENT), commit=COMMIT, cuts=[], limited={}, delay=0)
