"""A stub of GitHub's API, for what neither Gitea nor the emulator has: ETags, rate limits and sub-issues."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Stub:
    """A path's answers are given in turn, and the last one stays. Each is a status, headers and a document."""

    def __init__(self):
        self.answers = {}
        self.requests = []
        self.exchanges = []  # each with its method, its whole path, what was sent, and a reply that succeeded
        self.url = ""

    def answer(self, request):
        sent = request.rfile.read(int(request.headers.get("Content-Length") or 0))
        path = request.path.removeprefix("/repos/o/r")
        waiting = (
            self.answers.get(f"{request.command} {path}")
            or self.answers.get(path)
            or self.answers.get(path.partition("?")[0])
            or [(404, {}, {})]
        )
        status, headers, document = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        is_same = "ETag" in headers and headers["ETag"] == request.headers.get("If-None-Match")
        status, headers, body = (
            (304, {}, b"") if is_same else (status, headers, json.dumps(document).encode())
        )
        self.exchanges.append(
            (request.command, request.path, json.loads(sent or "null"), document if status < 300 else None)
        )
        self.requests.append((request.command, path, status))
        request.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            request.send_header(name, value)
        request.end_headers()
        request.wfile.write(body)


@contextlib.contextmanager
def serving():
    made = Stub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            made.answer(self)

        do_POST = do_PATCH = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        made.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield made
        server.shutdown()
