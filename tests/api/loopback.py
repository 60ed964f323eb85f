"""A site on loopback, whose pages a test sets, and which notes each request."""

import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


def article(name, extra="", links=()):
    anchors = "".join(f"<li><a href='{to}'>to {to}</a>" for to in links)
    return (
        f"<!doctype html><html lang=en><title>{name}</title><nav><a href='/'>Home</a></nav>"
        f"<main><h1>{name}</h1><p>This is the page called {name}, and it says enough to be worth "
        f"keeping.</p>{extra}</main><footer><ul>{anchors}</ul></footer>"
    )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.log.append((self.path, self.headers))
        reply = self.server.pages.get(self.path, Reply("no", 404))
        if isinstance(reply, list):
            reply = reply.pop(0) if reply[1:] else reply[0]
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        time.sleep(reply.delay)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        own = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
        for name, value in (own | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages, self.log = {}, []
        self.base = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def url(self, path="/"):
        return self.base + path

    def add(self, count, delay=0):
        """Adds /p/0 and so on, each linked from /, and gives their URLs."""
        paths = [f"/p/{n}" for n in range(count)]
        self.pages |= {path: Reply(article(f"Page {path}"), delay=delay) for path in paths}
        self.pages["/"] = article("Home", links=paths)
        return [self.url(path) for path in paths]

    def sitemap(self, paths):
        entries = "".join(f"<url><loc>{self.url(path)}</loc></url>" for path in paths)
        self.pages["/sitemap.xml"] = f"<urlset>{entries}</urlset>"

    def hits(self, prefix=""):
        return [path for path, _ in self.log if path.startswith(prefix)]
